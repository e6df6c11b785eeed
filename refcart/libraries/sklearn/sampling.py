"""The seed, columns, rows and weights that an ensemble's parameters give each of its trees.

They are worked out from the parameters and the given weights, as the installed release does it.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import comb, factorial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from refcart.auditing.results.findings import Finding
from refcart.data.table import Rows
from refcart.errors import InputError
from refcart.libraries.reports import mismatch, unchecked_finding
from refcart.libraries.sklearn.adapter import release
from refcart.libraries.sklearn.parameters import class_factors
from refcart.libraries.sklearn.training import TrainingRows

_SEEDS = 2**31 - 1
_LEAST_CHANCE = Fraction(1, 10**6)


class Draw(NamedTuple):
    """What one tree of an ensemble was given."""

    seed: int
    """The tree's `random_state`."""
    columns: NDArray[np.intp]
    rows: Rows
    """With repeats."""


def is_bagging(model: Any) -> bool:
    return hasattr(model, "bootstrap_features")


def _seeds(model: Any) -> list[Any]:
    """The seed that the ensemble gives to each tree [ensemble.seeds]."""
    if isinstance(model.random_state, Integral):
        count = len(model.estimators_)
        return list(np.random.RandomState(int(model.random_state)).randint(_SEEDS, size=count))
    if is_bagging(model):
        return list(model._seeds)
    return [tree.random_state for tree in model.estimators_]


def judge_repeats(model: Any) -> Iterator[Finding]:
    """Without a `random_state`, check only that the seeds do not repeat [ensemble.seeds]."""
    count = len(model.estimators_)
    if not (repeats := count - len({tree.random_state for tree in model.estimators_})):
        return
    message = f"{repeats:,} of the {count:,} trees repeat the seed of another tree."
    chance = Fraction(comb(count, 2), _SEEDS) ** repeats / factorial(repeats)
    if chance < _LEAST_CHANCE or len(set(map(id, model.estimators_))) < count:
        yield mismatch("ensemble.seeds", message, f"{count - repeats} seeds", f"{count} seeds")
    else:
        yield unchecked_finding(
            "ensemble.seeds", f"{message} Among so many trees that can be chance."
        )


class Sampler:
    """Draws a tree's columns, rows and weights from its seed [ensemble.samples]."""

    def __init__(self, model: Any, training: TrainingRows) -> None:
        from sklearn import __version__ as version

        self._bagging, self._bootstrap = is_bagging(model), model.bootstrap
        self._count, self._width = training.X.shape
        self._draws_by_weight = release(version) >= ((1, 8) if self._bagging else (1, 9))
        class_weight = getattr(model, "class_weight", None)
        self._rebalances = class_weight == "balanced_subsample" and model.bootstrap
        self._weights = self._row_weights(class_weight, training)
        self._chances = None
        if self._draws_by_weight and (self._bagging or model.bootstrap):
            self._chances, self._weights = self._weights, None
        self._size = self._sample_size(model.max_samples)
        if self._bagging:
            share = model.max_features
            self._drawn_width = share if isinstance(share, Integral) else int(share * self._width)
            self._repeats_columns = model.bootstrap_features

    def _row_weights(self, kind: Any, training: TrainingRows) -> NDArray[Any] | None:
        """The given weights times the class weights."""
        weights = training.weights
        if kind is None or self._rebalances:
            return weights
        if isinstance(kind, str) and self._draws_by_weight:
            factors = np.prod([_balanced(labels, weights) for labels in training.y.T], axis=0)
        else:
            factors = class_factors("balanced" if isinstance(kind, str) else kind, training.y)
        return factors if weights is None else weights * factors  # type: ignore[no-any-return]

    def _sample_size(self, limit: Any) -> int:
        if limit is None or isinstance(limit, Integral):
            return self._count if limit is None else int(limit)
        total = self._count if self._chances is None else self._chances.sum()
        rounds = not (self._draws_by_weight or self._bagging)
        return max(1, int(round(limit * total) if rounds else limit * total))

    def draw(self, seed: int) -> Draw:
        random, columns = np.random.RandomState(seed), np.arange(self._width)
        if not (self._bagging or self._bootstrap):
            return Draw(seed, columns, np.arange(self._count))
        if self._bagging:
            count = max(1, int(self._drawn_width))
            columns = _uniform(random, self._width, count, self._repeats_columns)
            seed = np.random.RandomState(seed).randint(_SEEDS)
        if self._chances is None:
            return Draw(seed, columns, _uniform(random, self._count, self._size, self._bootstrap))
        chances = self._chances / self._chances.sum()
        return Draw(seed, columns, random.choice(self._count, self._size, self._bootstrap, chances))

    def weights(self, draw: Draw, y: NDArray[Any]) -> NDArray[Any]:
        """The weights that the tree was fitted with, rounded to the type of the given ones."""
        weights = np.ones(self._count) if self._weights is None else self._weights.copy()
        weights *= np.bincount(draw.rows, minlength=self._count)
        if self._rebalances:
            weights *= class_factors("balanced", y, draw.rows)
        return weights


def draws_of(model: Any, training: TrainingRows) -> tuple[Sampler, list[Draw], bool]:
    """What each tree drew, and whether `estimators_samples_` agrees.

    Weights of 1 mean the same as none, but draw other rows. The fit may have had either.
    """
    first, weights = _draws(model, training), training.weights
    if first[2] or not (weights is None or (weights == 1).all()):
        return first
    other = np.ones(len(training.X)) if weights is None else None
    second = _draws(model, replace(training, weights=other))
    return second if second[2] else first


def _draws(model: Any, training: TrainingRows) -> tuple[Sampler, list[Draw], bool]:
    try:
        sampler = Sampler(model, training)
        draws = [sampler.draw(seed) for seed in _seeds(model)]
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"No rows can be drawn with these parameters and weights: {error}"
        ) from None
    return sampler, draws, _is_as_recorded(model, draws)


def _is_as_recorded(model: Any, draws: list[Draw]) -> bool:
    """Whether `estimators_samples_` has these rows. Bagging lists only those of its last fit."""
    try:
        recorded = model.estimators_samples_
    except ValueError:
        return False
    due = draws[-len(recorded) :] if is_bagging(model) and model.warm_start else draws
    pairs = zip(recorded, due, strict=False)
    return len(recorded) == len(due) and all(np.array_equal(rows, d.rows) for rows, d in pairs)


def _balanced(labels: NDArray[Any], weights: NDArray[Any] | None) -> Any:
    """Each row's factor, under which every class weighs the same."""
    classes = np.unique(labels, return_inverse=True)[1]
    totals = np.bincount(classes, weights)
    return (totals.sum() / (len(totals) * totals))[classes]


def _uniform(random: np.random.RandomState, among: int, count: int, repeats: bool) -> Any:
    from sklearn.utils.random import sample_without_replacement

    if repeats:
        return random.randint(0, among, count)
    return sample_without_replacement(among, count, random_state=random)
