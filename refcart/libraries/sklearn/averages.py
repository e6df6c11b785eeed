"""What an ensemble makes of its trees: the mean, the vote and the importances."""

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
from refcart.libraries.sklearn.adapter import has_classes
from refcart.libraries.sklearn.parameters import problem_of
from refcart.libraries.sklearn.training import Encoding, TrainingRows

DOUBLE = FORMATS["float64"]


class Prediction(NamedTuple):
    """One tree's numbers for one row: each output's value, or each output's shares in turn."""

    exact: list[Fraction]
    reported: list[float]


class _Mean(NamedTuple):
    exact: Fraction
    reported: Fraction
    """The exact mean of what the trees reported. Their own errors are judged in their audits."""
    error: Fraction


def predicted_numbers(model: Any, rows: Any, **keywords: Any) -> Any:
    """A column for each output of a regressor, or for each class of each output."""
    if not has_classes(model):
        return model.predict(rows, **keywords).reshape(rows.shape[0], -1)
    shares = model.predict_proba(rows, **keywords)
    return np.hstack(shares) if isinstance(shares, list) else shares


def _for_all_classes(tree: Any, numbers: Any, classes: list[int]) -> Any:
    """A tree that was given only the rows that it drew may not know every class."""
    if len(classes) != 1:
        return numbers
    widened = np.zeros((len(numbers), classes[0]), dtype=numbers.dtype)
    widened[:, tree.classes_.astype(int)] = numbers
    return widened


def reported_numbers(tree: Any, training: TrainingRows, rows: Any, classes: list[int]) -> Any:
    numbers = Encoding(tree, training).call(partial(predicted_numbers, tree), rows)
    return _for_all_classes(tree, numbers, classes)


def leaf_predictions(
    tree: Any, training: TrainingRows, voted: NDArray[Any], classes: list[int]
) -> list[Prediction]:
    encoding = Encoding(tree, training)
    table, settings = problem_of(tree, training, encoding)
    sample = Sample(table, Settings.of(settings))
    leaves, reached = (encoding.call(tree.apply, rows) for rows in (training.X, voted))
    reported = encoding.call(partial(predicted_numbers, tree), voted)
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
    both = (_for_all_classes(tree, each, classes) for each in (np.array(exact, object), reported))
    return list(map(Prediction, *(each.tolist() for each in both)))


def _as_tuple(numbers: Any) -> tuple[Any, ...]:
    return numbers if isinstance(numbers, tuple) else (numbers,)


def _means(predictions: Sequence[Prediction]) -> Iterator[_Mean]:
    """[ensemble.mean]"""
    count = len(predictions)
    exacts, reports = (zip(*part, strict=True) for part in zip(*predictions, strict=True))
    for exact, floats in zip(exacts, reports, strict=True):
        reported, unit = as_integers(np.nan_to_num(floats), "predictions")
        error = 2 * DOUBLE.unit * unit * np.abs(reported).sum() + DOUBLE.tiny
        yield _Mean(sum(exact) / Fraction(count), unit * reported.sum() / count, error)


def judge_votes(
    model: Any,
    training: TrainingRows,
    voted: Rows,
    targets: Sequence[Column],
    by_tree: Sequence[Sequence[Prediction]],
) -> Iterator[Finding]:
    rows = training.as_input(training.X[voted])
    labels = model.predict(rows).reshape(len(voted), -1).tolist()
    for index, numbers in enumerate(predicted_numbers(model, rows).tolist()):
        row, means = voted[index] + 1, list(_means([tree[index] for tree in by_tree]))
        yield from (_judge_mean(row, *pair) for pair in zip(numbers, means, strict=True))
        for target, label in zip(targets, labels[index], strict=True):
            if count := len(target.levels):
                yield _judge_vote(row, target, label, means[:count])
                del means[:count]


def _judge_mean(row: int, observed: float, mean: _Mean) -> Finding:
    verdict: Verdict = "wrong"
    if observed == nearest_double(mean.exact):
        verdict = "exact"
    elif mean.reported - mean.error <= observed <= mean.reported + mean.error:
        verdict = "rounding"
    message = f"Row {row} gets {observed!r}; the mean of its leaves is {brief_text(mean.exact)}."
    cause = "float-error" if verdict == "rounding" else "mismatch"
    return Finding("ensemble.mean", verdict, cause, message, repr(observed), exact_text(mean.exact))


def _judge_vote(row: int, target: Column, label: Any, means: Sequence[_Mean]) -> Finding:
    """[ensemble.vote]"""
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


def judge_leaves(forest: Any, training: TrainingRows, voted: Rows) -> Iterator[Finding]:
    """A forest's `apply` and `decision_path` are those of its trees, side by side."""
    from scipy.sparse import hstack

    encoding, rows = Encoding(forest, training), training.X[voted]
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
    """[ensemble.importances]"""
    rule, observed, width = (
        "ensemble.importances",
        forest.feature_importances_,
        forest.n_features_in_,
    )
    if np.shape(observed) != (width,):
        message = f"feature_importances_ has the shape {np.shape(observed)}, for {width} columns."
        yield mismatch(rule, message, np.size(observed), width)
        return
    by_tree = np.array([tree.feature_importances_ for tree in forest.estimators_])
    columns = [list(map(Fraction, each)) for each in np.nan_to_num(by_tree).T.tolist()]
    sizes = [sum(map(abs, each), Fraction(0)) for each in columns]
    whole, growth = (
        sum(map(sum, columns), Fraction(0)),
        2 * (len(by_tree) + width + 1) * DOUBLE.unit,
    )
    has_splits = any(tree.tree_.node_count > 1 for tree in forest.estimators_)
    if not np.isfinite(by_tree).all() or (has_splits and abs(whole) <= 2 * growth * sum(sizes)):
        yield unchecked_finding(rule, "The trees' importances have no sum to take shares of.")
        return
    whole, size = whole or Fraction(1), sum(sizes)
    for j, number in enumerate(np.asarray(observed).tolist()):
        share = sum(columns[j]) / whole
        error = 2 * growth * (sizes[j] + abs(share) * size) / abs(whole) + 2 * DOUBLE.tiny
        yield judge_near(rule, f"feature_importances_[{j}]", number, share, error)


def judge_near(rule: str, what: str, observed: float, exact: Fraction, error: Fraction) -> Finding:
    """A double against the exact number, from which rounding can move it by `error`."""
    if observed == nearest_double(exact):
        return passed(rule)
    message = f"{what} is {observed!r}; from the trees it is {brief_text(exact)}."
    if exact - error <= observed <= exact + error:
        return Finding(rule, "rounding", "float-error", message, repr(observed), exact_text(exact))
    return mismatch(rule, message, repr(observed), exact_text(exact))
