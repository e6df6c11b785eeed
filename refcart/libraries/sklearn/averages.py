"""What an ensemble computes from its trees: the mean, the vote and the importances."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from refcart.auditing.bounds.precision import FORMATS
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.data.table import Column, Rows, as_integers
from refcart.exact import brief_text, exact_text, nearest_double
from refcart.libraries.reports import mismatch, unchecked_finding
from refcart.libraries.sklearn.parameters import problem_of
from refcart.libraries.sklearn.reader import for_all_classes, predicted_numbers
from refcart.libraries.sklearn.training import Encoding, TrainingRows

DOUBLE = FORMATS["float64"]


class Prediction(NamedTuple):
    """One tree's numbers for one row, in the order of `predicted_numbers`."""

    exact: list[Fraction]
    reported: list[float]


class _Mean(NamedTuple):
    exact: Fraction
    reported: Fraction
    """The exact mean of what the trees reported. Their own errors are judged in their audits."""
    error: Fraction


def reported_numbers(tree: Any, training: TrainingRows, rows: Any, classes: list[int]) -> Any:
    """What one tree of an ensemble predicts for these rows."""
    numbers = Encoding(tree, training).call(partial(predicted_numbers, tree), rows)
    return for_all_classes(tree, numbers, classes)


def leaf_predictions(
    tree: Any, training: TrainingRows, checked_rows: NDArray[Any], classes: list[int]
) -> list[Prediction]:
    """What one tree predicts for each row, and the exact numbers of the leaf that it reaches."""
    encoding = Encoding(tree, training)
    table, settings = problem_of(tree, training, encoding)
    sample = Sample(table, Settings.of(settings))
    leaves, reached = (encoding.call(tree.apply, rows) for rows in (training.X, checked_rows))
    reported = encoding.call(partial(predicted_numbers, tree), checked_rows)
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
    exact = [by_leaf[leaf] for leaf in reached.tolist()]
    both = (for_all_classes(tree, each, classes) for each in (np.array(exact, object), reported))
    return list(map(Prediction, *(each.tolist() for each in both)))


def _as_tuple(numbers: Any) -> tuple[Any, ...]:
    return numbers if isinstance(numbers, tuple) else (numbers,)


def _means(predictions: Sequence[Prediction]) -> Iterator[_Mean]:
    """The mean over the trees of each number predicted for one row [ensemble.mean]."""
    count = len(predictions)
    exacts, reports = (zip(*part, strict=True) for part in zip(*predictions, strict=True))
    for exact, floats in zip(exacts, reports, strict=True):
        reported, unit = as_integers(np.nan_to_num(floats), "predictions")
        error = 2 * DOUBLE.unit * unit * np.abs(reported).sum() + DOUBLE.tiny
        yield _Mean(sum(exact) / Fraction(count), unit * reported.sum() / count, error)


def judge_votes(
    model: Any,
    training: TrainingRows,
    checked_rows: Rows,
    targets: Sequence[Column],
    by_tree: Sequence[Sequence[Prediction]],
) -> Iterator[Finding]:
    rows = training.as_input(training.X[checked_rows])
    labels = model.predict(rows).reshape(len(checked_rows), -1).tolist()
    for index, numbers in enumerate(predicted_numbers(model, rows).tolist()):
        row, means = checked_rows[index] + 1, list(_means([tree[index] for tree in by_tree]))
        for number, (exact, reported, error) in zip(numbers, means, strict=True):
            what, source = f"Row {row} gets", "the mean of its leaves"
            yield judge_near("ensemble.mean", what, number, exact, error, source, reported)
        for target, label in zip(targets, labels[index], strict=True):
            if count := len(target.levels):
                yield _judge_vote(row, target, label, means[:count])
                del means[:count]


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
