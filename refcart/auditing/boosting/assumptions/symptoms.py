"""Where a model disagrees with its data. One damaged number looks unlike a wrong setting."""

from collections.abc import Iterable, Iterator

from refcart.auditing.boosting.checks.one_tree import judge_tree
from refcart.auditing.boosting.rounds import Round
from refcart.auditing.boosting.training import SettingKind, Training
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report

VALUE, COUNT = "boost.value", "boost.count"
SIZES = ("boost.cover", COUNT)
NUMBERS = (VALUE, *SIZES, "boost.gain", "boost.inner-value", "boost.consistent", "boost.start")


def wrong_findings(report: Report) -> list[Finding]:
    return [each for each in report.noted if each.verdict == "wrong"]


def wrong_numbers(report: Report) -> list[Finding]:
    return [each for each in wrong_findings(report) if each.rule in NUMBERS]


def wrong_in_round(training: Training, round_: Round) -> Iterator[Finding]:
    for index in round_.leaves:
        yield from wrong_findings(judge_tree(training, round_, index).report)


def tree_index(finding: Finding) -> int:
    return int(finding.tree.removeprefix("tree "))


def in_first_round(training: Training, findings: Iterable[Finding]) -> tuple[int, list[Finding]]:
    """The number of the first round that has any of these findings, and those that it has."""
    size = training.ensemble.trees_per_round
    numbered = [(tree_index(f) // size, f) for f in findings if f.node is not None]
    first = min((number for number, _ in numbered), default=0)
    return first, [each for number, each in numbered if number == first]


def assumed_names(training: Training, *kinds: SettingKind) -> str:
    """The library's names for the assumed settings of these kinds, as far as they can matter."""
    has_levels = any(each.levels for each in training.bins)
    listed = (kind for kind in kinds if kind in training.assumed)
    return ", ".join(training.assumed[kind] for kind in listed if has_levels or kind != "levels")


class Symptoms:
    """What the wrong numbers look like, in the first round that has any."""

    def __init__(self, training: Training, wrong: list[Finding]) -> None:
        number, found = in_first_round(training, wrong)
        trees, size = training.ensemble.trees, training.ensemble.trees_per_round
        values, sizes = ([f for f in found if f.rule in rules] for rules in ([VALUE], SIZES))
        self.root_sizes = [each for each in sizes if each.node == 0 and len(sizes) > 1]
        """The findings that a root has other rows or weights than the data."""
        so_far = [*trees[: number * size], *(trees[tree_index(each)] for each in found)]
        self.only_roots = "steps" in training.assumed and all(len(t.left) == 1 for t in so_far)
        """No tree so far has a split, so nothing has confirmed the assumed penalties."""
        is_misrouted = bool(sizes) and not self.root_sizes
        self.is_one_change = is_misrouted or (len(found) == 1 and not self.only_roots)
        """One number is wrong; or the root has its rows and a node below has not."""
        self.only_leaves = trees[0].gain is not None and values == found and not self.only_roots
        """Only leaves are wrong, and the gains confirm the gradients."""
        self.is_first_round = not number
        most = 2 * len(values) > max(sum(tree.n_leaves for tree in trees[:size]), 2)
        self.is_throughout = self.is_first_round and (most or any(self.root_sizes))
        """The model disagrees from its start: at most of its first leaves, or at a root."""
