"""Auditing a boosted model against its data, round by round [boost.rounds]."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any, cast

import numpy as np

from refcart.auditing.boosting.assumptions.retrying import under_other_settings
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.checks.one_tree import TreeResult, judge_tree
from refcart.auditing.boosting.gradients import Round, rounds
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.auditing.boosting.working import working
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Group, Report, note
from refcart.auditing.tree.other_rows import other_rows_notice
from refcart.formats.ensemble import Indices
from refcart.parallel import Workers

_TASKS = 25
_MOST_CELLS = 2**22
_PARTS = {
    "splits": {"split", "min-gain"},
    "stops": {"stop"},
    "order": {"order"},
    "limits": {"shape", "threshold", "children", "unseen"},
    "numbers": {"count", "value", "inner-value", "gain", "cover", "targets"},
    "consistency": {"consistent"},
    "start": {"start"},
    "predictions": {"predictions"},
}
"""The parts that a report may cover, each with the rules that check it."""


def audit_boosted(training: Training, workers: Workers) -> Report:
    audit = partial(_audit, workers=workers)
    report = audit(training)
    if report.counts["wrong"] and training.assumed:
        return under_other_settings(training, report, audit)
    return report


def _audit(training: Training, workers: Workers) -> Report:
    report = Report(notes=list(training.notes), workings=partial(working, training))
    report.dialect = training.dialect()
    counted: dict[tuple[type[NodeCheck], Verdict], dict[int, Indices]] = defaultdict(dict)
    for index, result in _results(training, workers, report):
        report.add(result.report)
        for key, nodes in result.only_counted.items():
            counted[key][index] = nodes
    for (kind, verdict), nodes_of in counted.items():
        report.groups.append(
            Group(kind.rule, verdict, partial(_findings, training, kind, nodes_of))
        )
    report.nodes = sum(len(tree.left) for tree in training.ensemble.trees)
    note(report, training.findings)
    reasons = (each.reason for each in training.unknowns if each.reason)
    note(report, [Finding("boost.scope", "unchecked", "out-of-scope", why) for why in reasons])
    checked = {rule.removeprefix("boost.") for rule, _ in report.checks}
    report.covered = [part for part, rules in _PARTS.items() if rules & checked]
    _suggest_other_data(training, report)
    return report


class _Batches:
    """The rounds in batches. Each is made only when its turn comes, since margins are large."""

    def __init__(self, training: Training, workers: Workers) -> None:
        self._training, self._size = training, 1
        if workers.jobs != 1 or workers.scheduler is not None:
            most = _MOST_CELLS // training.y.size
            self._size = max(1, min(training.ensemble.n_rounds // _TASKS, most))

    def __len__(self) -> int:
        return -(-self._training.ensemble.n_rounds // self._size)

    def __iter__(self) -> Iterator[list[Round]]:
        made = rounds(self._training)
        return iter(lambda: list(islice(made, self._size)), [])


def _judge_batch(training: Training, batch: list[Round]) -> list[dict[int, TreeResult]]:
    return [{k: judge_tree(training, each, k) for k in each.leaves} for each in batch]


def _results(
    training: Training, workers: Workers, report: Report
) -> Iterator[tuple[int, TreeResult]]:
    """Each tree's index and result, until two rounds in a row are wrong [boost.after-fault]."""
    batches: Any = _Batches(training, workers)
    results = workers.map(partial(_judge_batch, training), batches, "Auditing rounds")
    was_wrong = False
    with warnings.catch_warnings(), closing(cast(Any, results)):
        warnings.filterwarnings("ignore", module="joblib")  # It warns of results that go unread.
        for trees in (each for batch in results for each in batch):
            is_wrong = any(each.report.counts["wrong"] for each in trees.values())
            if is_wrong and was_wrong:
                why = (
                    f"The round of tree {min(trees)} disagrees too. Its gradients rest on the "
                    "faulty round before it, so neither it nor any later round was judged."
                )
                note(report, [Finding("boost.after-fault", "unchecked", "unsound-tree", why)])
                return
            was_wrong = is_wrong
            yield from trees.items()


def _findings(
    training: Training, kind: type[NodeCheck], nodes_of: dict[int, Indices]
) -> Iterator[Finding]:
    """The findings that the screen only counted. Few are ever read, so they are made on demand."""
    for round_ in islice(rounds(training), max(nodes_of) // training.ensemble.trees_per_round + 1):
        for index in sorted(round_.leaves.keys() & nodes_of.keys()):
            check = kind(TreeSearch(BoostedTree(training, round_, index)))
            yield from map(np.errstate(all="ignore")(check.judge), nodes_of[index].tolist())


def _suggest_other_data(training: Training, report: Report) -> None:
    """Say so if the first tree disagrees more widely than one damaged number could explain."""
    wrong = [f for f in report.noted if f.verdict == "wrong" and f.tree == "tree 0"]
    at_root = (f for f in wrong if f.node == 0 and f.rule in ("boost.count", "boost.cover"))
    if any(at_root) and any(f.node for f in wrong):
        note(report, [other_rows_notice("from its first tree on")])
    elif 2 * sum(f.rule == "boost.value" for f in wrong) > training.ensemble.trees[0].n_leaves:
        report.notes.append(
            "Most leaves of the first tree disagree. Unless the model is at fault, it had other "
            "targets, weights, starting margins or settings than these."
        )
