"""One tree of an ensemble, against the ensemble's parameters and on the rows that it drew."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.results.findings import OTHER_ROWS, Finding, Verdict, passed
from refcart.auditing.results.report import Group, Report
from refcart.data.table import Column, Rows
from refcart.libraries.reports import mismatch, record
from refcart.libraries.sklearn.adapter import class_lists, has_classes
from refcart.libraries.sklearn.attributes import parameter_faults, shape_faults
from refcart.libraries.sklearn.averages import Prediction, leaf_predictions
from refcart.libraries.sklearn.parameters import TREE_PARAMETERS, is_same
from refcart.libraries.sklearn.sampling import Draw, Sampler
from refcart.libraries.sklearn.training import TrainingRows
from refcart.libraries.sklearn.trees import Options, audit_tree


class Member(NamedTuple):
    name: str
    tree: Any
    columns: Any
    """Those that the ensemble gives it when it predicts."""
    draw: Draw


class Shared(NamedTuple):
    """What the audits of all the trees have in common."""

    template: Any
    """An unfitted tree with the parameters that the ensemble gives to each."""
    training: TrainingRows
    """With each class as its index, which is how the trees know it."""
    targets: tuple[Column, ...]
    sampler: Sampler
    voted: Rows
    options: Options

    @property
    def classes(self) -> list[int]:
        """How many each output has. Empty in a regression."""
        return [len(target.levels) for target in self.targets if target.levels]


class Audited(NamedTuple):
    report: Report
    differences: list[Finding]
    """From what the ensemble asks of it. They do not name the tree, so that they can be grouped."""
    predictions: list[Prediction] | None
    has_other_rows: bool = False
    """Whether the data, and not one of the differences, seem to be why its sums disagree."""
    counted: Sequence[tuple[str, Verdict]] = ()
    """The rules and verdicts of the ties and roundings that `report` counts, and does not list."""


class Unworded:
    """A tree's ties and roundings. Few people read them, so it is audited again to word them."""

    def __init__(self, shared: Shared, member: Member) -> None:
        self._shared = shared
        self._member = member

    def groups(self, counted: Sequence[tuple[str, Verdict]]) -> list[Group]:
        return [Group(*key, partial(self._findings, key)) for key in counted]

    def _findings(self, key: tuple[str, Verdict]) -> Iterator[Finding]:
        return (finding for finding in self._listed if (finding.rule, finding.verdict) == key)

    @cached_property
    def _listed(self) -> list[Finding]:
        return _listed(_audit_either_way(self._shared, self._member)[0], self._member)


def audit_member(shared: Shared, member: Member) -> Audited:
    if faults := list(_shape_faults(shared, member)):
        return Audited(Report(nodes=member.tree.tree_.node_count, undecided_roots=1), faults, None)
    differences = [*_differences(shared.template, member), *parameter_faults(member.tree)]
    whole, tree, training = _audit_either_way(shared, member)
    # A whole report holds on to its data, which is too much to keep or send for every tree.
    counted = list(dict.fromkeys((group.rule, group.verdict) for group in whole.groups))
    worded = replace(
        whole, noted=[f for f in whole.noted if (f.rule, f.verdict) not in counted], groups=[]
    )
    whole.groups.clear()  # They refer back to the report, which would keep its data in memory.
    report = replace(worded, noted=_listed(worded, member))
    # The ensemble gives this notice once for all its trees.
    has_other_rows = bool(report.checks.pop(("audit.other-rows", "wrong"), 0)) and not differences
    if not any(each.rule == "ensemble.parameters" for each in differences):
        record(report, "parameters", [passed("ensemble.parameters")])
    voted = shared.training.X[np.ix_(shared.voted, member.columns)]
    predictions = leaf_predictions(tree, training, voted, shared.classes)
    return Audited(report, differences, predictions, has_other_rows, counted)


def _audit_either_way(shared: Shared, member: Member) -> tuple[Report, Any, TrainingRows]:
    """The audit on the first way that is not `wrong`, or else on the first, and what it was of."""
    tree = copy(member.tree)
    vars(tree).update(_parameters(shared.template), random_state=member.draw.seed)
    ways = _trainings(shared, member)
    audits = ((audit_tree(tree, training, shared.options), tree, training) for training in ways)
    first = next(audits)
    return next((each for each in chain([first], audits) if each[0].verdict != "wrong"), first)


def _listed(report: Report, member: Member) -> list[Finding]:
    return [each.within(member.name) for each in report.listed() if each.cause != OTHER_ROWS]


def _parameters(template: Any) -> dict[str, Any]:
    given = vars(template)
    return {
        name: given[name] for name in TREE_PARAMETERS if name in given and name != "random_state"
    }


def _shape_faults(shared: Shared, member: Member) -> Iterator[Finding]:
    """With one of these, the tree cannot be held against the data."""
    tree, drawn = member.tree, member.draw.columns
    if faults := list(shape_faults(tree)):
        yield from faults
        return
    if not np.array_equal(member.columns, drawn) or tree.n_features_in_ != len(drawn):
        message = "The tree has other columns than its seed and the ensemble's parameters draw."
        yield mismatch("ensemble.samples", message)
    if has_classes(tree) != bool(shared.classes) or tree.n_outputs_ != shared.training.y.shape[1]:
        yield mismatch("model.attributes", "The tree has other outputs than the ensemble.")
    elif not _has_known_classes(tree, shared.classes) or not _trainings(shared, member):
        yield mismatch("model.attributes", "The tree has other classes than the ensemble.")


def _has_known_classes(tree: Any, counts: list[int]) -> bool:
    pairs = zip(class_lists(tree), counts, strict=True) if counts else ()
    return all(np.isin(classes, np.arange(count)).all() for classes, count in pairs)


def _has_its_classes(tree: Any, training: TrainingRows) -> bool:
    pairs = zip(class_lists(tree), training.y.T, strict=True) if has_classes(tree) else ()
    return all(np.isin(labels, classes).all() for classes, labels in pairs)


def _differences(template: Any, member: Member) -> Iterator[Finding]:
    """[ensemble.parameters]"""
    tree = member.tree
    own, due = _parameters(tree), _parameters(template)
    own["the class"], due["the class"] = type(tree).__name__, type(template).__name__
    for name in due:
        if not is_same(own[name], due[name]):
            message = f"The tree has {name} {own[name]!r}, and the ensemble asks for {due[name]!r}."
            yield mismatch("ensemble.parameters", message, own[name], due[name])
    if tree.random_state != member.draw.seed:
        message = "The tree has another seed than the ensemble's random_state gives it."
        yield mismatch("ensemble.seeds", message)


def _trainings(shared: Shared, member: Member) -> list[TrainingRows]:
    """The ways in which the tree may have been given its rows, the likelier first."""
    whole, rows = shared.training, member.draw.rows
    weighted = replace(
        whole,
        X=whole.X[:, member.draw.columns],
        weights=shared.sampler.weights(member.draw, whole.y),
        names=[whole.names[j] for j in member.draw.columns],
    )
    ways = [weighted]
    if not whole.coded:
        # Under metadata routing, bagging repeats the rows where it would weight them.
        ways.append(replace(weighted, X=weighted.X[rows], y=whole.y[rows], weights=None))
        if member.tree.tree_.n_node_samples[0] > len(np.unique(rows)):
            ways.reverse()
    return [each for each in ways if _has_its_classes(member.tree, each)]
