"""A boosted model against its data, round by round [boost.rounds]."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, cast

from refcart.auditing.boosting.doubts import explained
from refcart.auditing.boosting.gradients import Round, rounds
from refcart.auditing.boosting.grown import Grown, Harm
from refcart.auditing.boosting.recipe import Training
from refcart.auditing.boosting.trees import Judged, judge_tree, worded
from refcart.auditing.boosting.working import working
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Group, Report, note
from refcart.auditing.tree.other_rows import other_rows_notice
from refcart.formats.ensemble import Indices
from refcart.parallel import Workers

_TASKS = 25
_MOST_CELLS = 2**22
_PARTS = ("splits", "stops", "order", "limits", "numbers", "consistency", "start", "predictions")


class _Batches:
    """The rounds in batches. Each is made only when its turn comes, since margins are large."""

    def __init__(self, training: Training, alone: bool) -> None:
        self._training, ensemble = training, training.ensemble
        self._rounds = -(-len(ensemble.trees) // ensemble.trees_per_round)
        most = _MOST_CELLS // training.y.size
        self._size = 1 if alone else max(1, min(self._rounds // _TASKS, most))

    def __len__(self) -> int:
        return -(-self._rounds // self._size)

    def __iter__(self) -> Iterator[list[Round]]:
        made = rounds(self._training)
        return iter(lambda: list(islice(made, self._size)), [])


def audit_boosted(training: Training, tolerance: Fraction, workers: Workers) -> Report:
    audit = partial(_audit, tolerance=tolerance, workers=workers)
    report = audit(training)
    return explained(training, report, audit) if report.counts["wrong"] else report


def _audit(training: Training, tolerance: Fraction, workers: Workers) -> Report:
    harm = Harm.of(training, next(rounds(training)), tolerance)
    report = Report(notes=list(training.notes), workings=partial(working, training, harm))
    report.dialect = training.dialect()
    unworded: dict[tuple[str, Verdict], dict[int, Indices]] = defaultdict(dict)
    for index, each in _judged(training, harm, workers, report):
        report.add(each.report)
        for key, nodes in each.unworded.items():
            unworded[key][index] = nodes
    for key, nodes_of in unworded.items():
        report.groups.append(Group(*key, partial(_worded, training, harm, key[0], nodes_of)))
    report.nodes = sum(len(tree.left) for tree in training.ensemble.trees)
    for part, finding in training.findings:
        if "unchecked" not in note(report, [finding]):
            report.covered.append(part)
    whys = (each.why for each in training.obstacles if each.why)
    note(report, [Finding("boost.scope", "unchecked", "out-of-scope", why) for why in whys])
    report.covered = [part for part in _PARTS if part in report.covered]
    if _seem_other_rows(report.noted):
        note(report, [other_rows_notice("from its first tree on")])
    elif _disagrees_throughout(training, report.noted):
        report.notes.append(
            "Most leaves of the first tree disagree. Unless the model is at fault, it had other "
            "targets, weights, starting margins or settings than these."
        )
    return report


def _judge_rounds(training: Training, harm: Harm, batch: list[Round]) -> list[dict[int, Judged]]:
    return [{k: judge_tree(Grown(training, r, k, harm)) for k in r.leaves} for r in batch]


def _judged(
    training: Training, harm: Harm, workers: Workers, report: Report
) -> Iterator[tuple[int, Judged]]:
    """It ends where a fault runs on into the next round [boost.after-fault]."""
    batches: Any = _Batches(training, alone=workers.jobs == 1 and workers.scheduler is None)
    results = workers.map(partial(_judge_rounds, training, harm), batches, "Auditing rounds")
    was_wrong = False
    with warnings.catch_warnings(), closing(cast(Any, results)):
        warnings.filterwarnings("ignore", module="joblib")  # It minds work that is left unread.
        for trees in (each for batch in results for each in batch):
            is_wrong = any(each.report.counts["wrong"] for each in trees.values())
            if is_wrong and was_wrong:
                note(report, [_after_fault(min(trees))])
                return
            was_wrong = is_wrong
            yield from trees.items()


def _after_fault(first: int) -> Finding:
    why = (
        f"The round of tree {first} disagrees too. Its gradients rest on the faulty round before "
        "it, so neither it nor any later round was judged."
    )
    return Finding("boost.after-fault", "unchecked", "unsound-tree", why)


def _worded(
    training: Training, harm: Harm, rule: str, nodes_of: dict[int, Indices]
) -> Iterator[Finding]:
    """Few people read ties and roundings, so their rounds are gone through again to word them."""
    for round_ in islice(rounds(training), max(nodes_of) // training.ensemble.trees_per_round + 1):
        for index in sorted(round_.leaves.keys() & nodes_of.keys()):
            yield from worded(Grown(training, round_, index, harm), rule, nodes_of[index])


def _seem_other_rows(findings: Sequence[Finding]) -> bool:
    """No one damaged number makes the first root's own sums wrong, and a leaf's too."""
    wrong = [f for f in findings if f.verdict == "wrong" and f.tree in ("tree", "tree 0")]
    at_root = (f for f in wrong if f.node == 0 and f.rule in ("boost.count", "boost.cover"))
    return any(at_root) and any(f.node for f in wrong)


def _disagrees_throughout(training: Training, findings: Sequence[Finding]) -> bool:
    wrong = sum((f.rule, f.verdict, f.tree) == ("boost.value", "wrong", "tree 0") for f in findings)
    return 2 * wrong > int((training.ensemble.trees[0].left < 0).sum())
