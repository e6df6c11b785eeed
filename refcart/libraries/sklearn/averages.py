"""What an ensemble computes from its trees: the mean, the vote and the importances."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.bounds.precision import FORMATS
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.data.table import Column, Rows, as_integers
from refcart.exact import brief_text, exact_text, nearest_double
from refcart.libraries.reports import mismatch, unchecked_finding
from refcart.libraries.sklearn.ensemble_trees import EnsembleContext, Member
from refcart.libraries.sklearn.reader import for_all_classes, predicted_numbers
from refcart.libraries.sklearn.training import Encoding, TrainingRows

DOUBLE = FORMATS["float64"]
_LEAST_DOUBLE = Fraction(1, 2**1074)


class _Mean(NamedTuple):
    exact: Fraction
    reported: Fraction
    """The exact mean of what the trees reported. Their own errors are judged in their audits."""
    error: Fraction


class TreeSums:
    """For each row, the sums of the numbers that some of the trees report for it."""

    def __init__(self, context: EnsembleContext, asked: Iterable[tuple[Member, Rows]]) -> None:
        whole = context.training
        shape = len(whole.y), sum(context.classes) or whole.y.shape[1]
        self.trees = np.zeros(len(whole.y), dtype=int)
        self.floats = np.zeros(shape)
        self._multiples = np.zeros((2, *shape), dtype=object)  # Integers add faster than fractions.
        for member, rows in (pair for pair in asked if len(pair[1])):
            tree, own = member.tree, replace(whole, X=whole.X[:, member.columns])
            numbers = Encoding(tree, own).call(partial(predicted_numbers, tree), own.X[rows])
            numbers = for_all_classes(tree, numbers, context.classes)
            integers, unit = as_integers(np.nan_to_num(numbers), "predictions")
            self.trees[rows] += 1
            self.floats[rows] += numbers
            self._multiples[:, rows] += np.stack([integers, abs(integers)]) * (
                unit // _LEAST_DOUBLE
            )

    def exactly(self, row: int) -> Any:
        """The sums of the row's numbers, and those of their absolute values."""
        return self._multiples[:, row] * _LEAST_DOUBLE


def judge_votes(model: Any, members: Sequence[Member], leaves: Sequence[Any]) -> Iterator[Finding]:
    """Judge the predictions, given the exact numbers of each tree's leaves [ensemble.mean]."""
    context, count = members[0].context, Fraction(len(members))
    checked, training = context.checked_rows, context.training
    rows = training.as_input(training.X[checked])
    labels = model.predict(rows).reshape(len(checked), -1).tolist()
    sums = TreeSums(context, ((member, checked) for member in members))
    exacts = np.sum(leaves, axis=0) / count
    for index, numbers in enumerate(predicted_numbers(model, rows).tolist()):
        row, (totals, sizes) = checked[index] + 1, sums.exactly(checked[index])
        errors = 2 * DOUBLE.unit * sizes + DOUBLE.tiny
        means = list(map(_Mean, exacts[index], totals / count, errors))
        for number, (exact, reported, error) in zip(numbers, means, strict=True):
            what, source = f"Row {row} gets", "the mean of its leaves"
            yield judge_near("ensemble.mean", what, number, exact, error, source, reported)
        for target, label in zip(context.targets, labels[index], strict=True):
            if n_classes := len(target.levels):
                yield _judge_vote(row, target, label, means[:n_classes])
                del means[:n_classes]


def _judge_vote(row: int, target: Column, label: Any, means: Sequence[_Mean]) -> Finding:
    """Judge the class that is predicted for one row [ensemble.vote]."""
    most = max(mean.exact for mean in means)
    winners = [name for name, mean in zip(target.levels, means, strict=True) if mean.exact == most]
    own = means[target.levels.index(label)] if label in target.levels else None
    verdict: Verdict = "wrong"
    if label in winners:
        verdict = "exact" if len(winners) == 1 else "tie"
    elif own and all(own.reported + own.error >= mean.reported - mean.error for mean in means):
        verdict = "rounding"
    exact = " or ".join(map(str, winners))
    message = f"Row {row} gets the class {label}; the greatest mean share is that of {exact}."
    cause = {"tie": "tie", "rounding": "float-error"}.get(verdict, "mismatch")
    return Finding("ensemble.vote", verdict, cause, message, str(label), exact)


def judge_leaves(forest: Any, training: TrainingRows, checked_rows: Rows) -> Iterator[Finding]:
    """Check that a forest's `apply` and `decision_path` are those of its trees, side by side."""
    from scipy.sparse import hstack

    encoding, rows = Encoding(forest, training), training.X[checked_rows]
    given, trees = training.as_input(rows), forest.estimators_
    leaves = np.stack([encoding.call(tree.apply, rows) for tree in trees], axis=1)
    paths = hstack([encoding.call(tree.decision_path, rows) for tree in trees])
    observed = forest.decision_path(given)[0]
    for name, agrees in (
        ("apply", np.array_equal(forest.apply(given), leaves)),
        ("decision_path", observed.shape == paths.shape and not (observed != paths).nnz),
    ):
        message = f"The forest's {name} gives other nodes than its trees do."
        yield passed("ensemble.leaves") if agrees else mismatch("ensemble.leaves", message)


def judge_importances(forest: Any) -> Iterator[Finding]:
    """Judge a forest's importances against those of its trees [ensemble.importances]."""
    rule = "ensemble.importances"
    observed, width = forest.feature_importances_, forest.n_features_in_
    if np.shape(observed) != (width,):
        message = f"feature_importances_ has the shape {np.shape(observed)}, for {width} columns."
        yield mismatch(rule, message, np.size(observed), width)
        return
    by_tree = np.array([tree.feature_importances_ for tree in forest.estimators_])
    columns = [list(map(Fraction, each)) for each in np.nan_to_num(by_tree).T.tolist()]
    sizes = [sum(map(abs, each), Fraction(0)) for each in columns]
    whole, size = sum(map(sum, columns), Fraction(0)), sum(sizes)
    growth = 2 * (len(by_tree) + width + 1) * DOUBLE.unit
    has_splits = any(tree.tree_.node_count > 1 for tree in forest.estimators_)
    if not np.isfinite(by_tree).all() or (has_splits and abs(whole) <= 2 * growth * size):
        yield unchecked_finding(rule, "The trees' importances have no sum to take shares of.")
        return
    whole = whole or Fraction(1)
    for j, number in enumerate(np.asarray(observed).tolist()):
        share = sum(columns[j]) / whole
        error = 2 * growth * (sizes[j] + abs(share) * size) / abs(whole) + 2 * DOUBLE.tiny
        yield judge_near(rule, f"feature_importances_[{j}] is", number, share, error)


def judge_near(
    rule: str,
    what: str,
    observed: float,
    exact: Fraction,
    error: Fraction,
    source: str = "from the trees it",
    centre: Fraction | None = None,
) -> Finding:
    """Judge a double. Rounding explains up to `error` from `centre`, or else from `exact`."""
    if observed == nearest_double(exact):
        return passed(rule)
    centre = exact if centre is None else centre
    message = f"{what} {observed!r}; {source} is {brief_text(exact)}."
    if centre - error <= observed <= centre + error:
        return Finding(rule, "rounding", "float-error", message, repr(observed), exact_text(exact))
    return mismatch(rule, message, repr(observed), exact_text(exact))
