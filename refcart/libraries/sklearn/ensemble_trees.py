"""Auditing one tree of an ensemble, under its parameters and on the rows that it drew."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.results.findings import OTHER_ROWS, Finding, Verdict, passed
from refcart.auditing.results.report import Group, Report
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.data.table import Column, Rows
from refcart.libraries.boosted_inputs import AuditOptions
from refcart.libraries.reports import mismatch, record
from refcart.libraries.sklearn.adapter import class_lists, has_classes
from refcart.libraries.sklearn.attributes import parameter_faults, shape_faults
from refcart.libraries.sklearn.parameters import TREE_PARAMETERS, is_same, problem_of
from refcart.libraries.sklearn.reader import for_all_classes, predicted_numbers
from refcart.libraries.sklearn.sampling import Draw, Sampler
from refcart.libraries.sklearn.training import Encoding, TrainingRows
from refcart.libraries.sklearn.trees import audit_tree


class EnsembleContext(NamedTuple):
    """What the audits of all the trees have in common."""

    template: Any
    """An unfitted tree with the parameters that the ensemble gives to each."""
    training: TrainingRows
    """With each class as its index, which is how the trees know it."""
    targets: tuple[Column, ...]
    sampler: Sampler
    checked_rows: Rows
    """Those on which the ensemble's predictions are checked."""
    options: AuditOptions

    @property
    def classes(self) -> list[int]:
        """The number of classes of each output. Empty in a regression."""
        return [len(target.levels) for target in self.targets if target.levels]


class MemberAudit(NamedTuple):
    report: Report
    differences: list[Finding]
    """How it differs from what the ensemble asks. They name no tree, so that equal ones group."""
    predictions: Any
    """The exact numbers of the leaves that the checked rows reach. None if it has faults."""
    has_other_rows: bool = False
    """Whether its counts or sums suggest that it was grown on other data."""
    counted: Sequence[tuple[str, Verdict]] = ()
    """The rules and verdicts of the ties and roundings that `report` counts, and does not list."""


@dataclass
class Member:
    """One tree. Few people read its ties and roundings, so a second audit lists them if asked."""

    context: EnsembleContext
    name: str
    tree: Any
    columns: Any
    """Those that the ensemble gives it when it predicts."""
    draw: Draw

    def groups(self, counted: Sequence[tuple[str, Verdict]]) -> list[Group]:
        return [Group(*key, partial(self._findings, key)) for key in counted]

    def _findings(self, key: tuple[str, Verdict]) -> Iterator[Finding]:
        return (finding for finding in self._listed if (finding.rule, finding.verdict) == key)

    @cached_property
    def _listed(self) -> list[Finding]:
        return _listed(_audit_either_way(self)[0], self)


def audit_member(member: Member) -> MemberAudit:
    if faults := list(_shape_faults(member)):
        return MemberAudit(
            Report(nodes=member.tree.tree_.node_count, undecided_roots=1), faults, None
        )
    differences = [*_differences(member), *parameter_faults(member.tree)]
    whole, tree, training = _audit_either_way(member)
    # A whole report holds on to its data, which is too much to keep or send for every tree.
    counted = list(dict.fromkeys((group.rule, group.verdict) for group in whole.groups))
    kept = replace(
        whole, noted=[f for f in whole.noted if (f.rule, f.verdict) not in counted], groups=[]
    )
    whole.groups.clear()  # They refer back to the report, which would keep its data in memory.
    report = replace(kept, noted=_listed(kept, member))
    # The ensemble gives this notice once for all its trees.
    has_other_rows = bool(report.checks.pop(("audit.other-rows", "wrong"), 0)) and not differences
    if not any(each.rule == "ensemble.parameters" for each in differences):
        record(report, "parameters", [passed("ensemble.parameters")])
    predictions = _exact_predictions(member, tree, training)
    return MemberAudit(report, differences, predictions, has_other_rows, counted)


def _audit_either_way(member: Member) -> tuple[Report, Any, TrainingRows]:
    """Audit the tree on each set of rows that it may have had, until one is not `wrong`.

    Returns that report, or else the first, with its tree and its rows.
    """
    context, tree = member.context, copy(member.tree)
    vars(tree).update(_parameters(context.template), random_state=member.draw.seed)
    ways = _possible_trainings(member)
    audits = ((audit_tree(tree, training, context.options), tree, training) for training in ways)
    first = next(audits)
    return next((each for each in chain([first], audits) if each[0].verdict != "wrong"), first)


def _exact_predictions(member: Member, tree: Any, training: TrainingRows) -> Any:
    """For each checked row, the exact numbers of its leaf, in the order of `predicted_numbers`."""
    context, encoding = member.context, Encoding(tree, training)
    table, settings = problem_of(tree, training, encoding)
    sample = Sample(table, Settings.of(settings))
    checked = context.training.X[np.ix_(context.checked_rows, member.columns)]
    leaves, reached = (encoding.call(tree.apply, rows) for rows in (training.X, checked))
    reported = encoding.call(partial(predicted_numbers, tree), checked)
    leaves, by_leaf = leaves[sample.rows], {}
    for leaf, own in dict(zip(reached.tolist(), reported, strict=True)).items():
        rows = sample.rows[leaves == leaf]
        # Any median is right, and a leaf without rows is already wrong: take the tree's word.
        if settings["criterion"] == "absolute_error" or not len(rows):
            by_leaf[leaf] = [Fraction(number) for number in np.nan_to_num(own)]
        else:
            tally = sample.tally(rows)
            numbers = _as_tuple(sample.shares(tally) or sample.value(tally))
            by_leaf[leaf] = [number for each in numbers for number in _as_tuple(each)]
    exact = np.array([by_leaf[leaf] for leaf in reached.tolist()], object)
    return for_all_classes(tree, exact, context.classes)


def _as_tuple(numbers: Any) -> tuple[Any, ...]:
    return numbers if isinstance(numbers, tuple) else (numbers,)


def _listed(report: Report, member: Member) -> list[Finding]:
    return [each.within(member.name) for each in report.listed() if each.cause != OTHER_ROWS]


def _parameters(template: Any) -> dict[str, Any]:
    given = vars(template)
    return {
        name: given[name] for name in TREE_PARAMETERS if name in given and name != "random_state"
    }


def _shape_faults(member: Member) -> Iterator[Finding]:
    """The faults that make it impossible to audit the tree against the data."""
    context, tree, drawn = member.context, member.tree, member.draw.columns
    if faults := list(shape_faults(tree)):
        yield from faults
        return
    if not np.array_equal(member.columns, drawn) or tree.n_features_in_ != len(drawn):
        message = "The tree has other columns than its seed and the ensemble's parameters draw."
        yield mismatch("ensemble.samples", message)
    if has_classes(tree) != bool(context.classes) or tree.n_outputs_ != context.training.y.shape[1]:
        yield mismatch("model.attributes", "The tree has other outputs than the ensemble.")
    elif not _has_known_classes(tree, context.classes) or not _possible_trainings(member):
        yield mismatch("model.attributes", "The tree has other classes than the ensemble.")


def _has_known_classes(tree: Any, counts: list[int]) -> bool:
    pairs = zip(class_lists(tree), counts, strict=True) if counts else ()
    return all(np.isin(classes, np.arange(count)).all() for classes, count in pairs)


def _has_its_classes(tree: Any, training: TrainingRows) -> bool:
    pairs = zip(class_lists(tree), training.y.T, strict=True) if has_classes(tree) else ()
    return all(np.isin(labels, classes).all() for classes, labels in pairs)


def _differences(member: Member) -> Iterator[Finding]:
    """How the tree differs from what the ensemble's parameters ask for [ensemble.parameters]."""
    tree, template = member.tree, member.context.template
    own, due = _parameters(tree), _parameters(template)
    own["the class"], due["the class"] = type(tree).__name__, type(template).__name__
    for name in due:
        if not is_same(own[name], due[name]):
            message = f"The tree has {name} {own[name]!r}, and the ensemble asks for {due[name]!r}."
            yield mismatch("ensemble.parameters", message, own[name], due[name])
    if tree.random_state != member.draw.seed:
        message = "The tree has another seed than the ensemble's random_state gives it."
        yield mismatch("ensemble.seeds", message)


def _possible_trainings(member: Member) -> list[TrainingRows]:
    """The ways in which the tree may have been given its rows, the likelier first."""
    whole, rows = member.context.training, member.draw.rows
    weighted = replace(
        whole,
        X=whole.X[:, member.draw.columns],
        weights=member.context.sampler.weights(member.draw, whole.y),
        names=[whole.names[j] for j in member.draw.columns],
    )
    ways = [weighted]
    if not whole.coded:
        # Under metadata routing, bagging repeats the rows where it would weight them.
        ways.append(replace(weighted, X=weighted.X[rows], y=whole.y[rows], weights=None))
        if member.tree.tree_.n_node_samples[0] > len(np.unique(rows)):
            ways.reverse()
    return [each for each in ways if _has_its_classes(member.tree, each)]
