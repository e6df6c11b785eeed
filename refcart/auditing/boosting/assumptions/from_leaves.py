"""Reading the learning rate η and the penalties λ and α off a model's leaves [boost.assumed]."""

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting.rounds import Round, rounds
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.cart.criteria.second_order import Penalty
from refcart.formats.ensemble import Floats

READABLE = ("learning_rate", "l2", "l1")
"""The settings that can be read off the leaves. A *guess* is an array of their three values."""
LONG_DECIMAL_ERROR = 1e-4
"""The relative error that is allowed for settings that are not short decimals."""

_ROUNDS, _FITTED_TREES = 10, 3
_SHORT_DIGITS, _AGREEMENT, _NOISE = 4, 1e-5, 1e-7


class _Leaves(NamedTuple):
    S: Floats
    W: Floats
    value: Floats

    def misfit(self, guess: Floats) -> Floats:
        """The relative distance of each leaf from its value under these settings."""
        due = guess[0] * Penalty(*guess[1:]).step(self.S, self.W)
        return np.asarray(abs(due - self.value) / (abs(self.value) + abs(self.value).mean()))

    def count_agreeing(self, guess: Floats) -> int:
        return int((self.misfit(guess) <= _AGREEMENT).sum())

    def only(self, some: Any) -> "_Leaves":
        return _Leaves(*(each[some] for each in self))

    def fitted(self, guess: Floats, free: tuple[int, ...]) -> Floats:
        """The guess, with its `free` entries fitted by least squares.

        For a leaf v, the equation v W = η S - λ v - η α sign(S) is linear in η, λ and ηα.
        """
        S, W, value = self.only(self.value != 0)
        known = np.array([guess[0], guess[1], guess[0] * guess[2]])
        terms = np.column_stack([S, -value, -np.sign(S)]) / (W + 1)[:, None]
        known[list(free)] = 0
        rest = value * W / (W + 1) - terms @ known
        known[list(free)] = np.linalg.lstsq(terms[:, free], rest, rcond=None)[0]
        l1 = known[2] / known[0] if 2 in free else guess[2]
        return np.maximum([known[0], known[1], l1], 0)


def _leaves_by_tree(training: Training, among: Iterable[Round]) -> Iterator[_Leaves]:
    for round_ in among:
        for tree in (BoostedTree(training, round_, k) for k in round_.leaves):
            part = tree.value_sums.at(tree.leaves)
            leaves = _Leaves(part.S, part.W, tree.stored.leaf_values[:, 0] - tree.offset)
            if np.isfinite(leaves).all() and leaves.value.any():
                yield leaves


@np.errstate(all="ignore")
def rates_by_round(training: Training) -> list[Fraction]:
    """Each round's median of value / step, over its larger leaves, which rounding moves least."""
    given, rates = training.settings, []
    penalty, most = Penalty(float(given.l2), float(given.l1)), float(given.max_step) or np.inf
    for round_ in rounds(training):
        rate = np.nan
        if trees := list(_leaves_by_tree(training, [round_])):
            S, W, value = np.hstack(trees)
            steps = np.clip(penalty.step(S, W), -most, most)
            rate = np.median((value / steps)[abs(value) >= np.median(abs(value[value != 0]))])
        rates.append(Fraction(f"{rate:.7g}") if 0 < rate < np.inf else given.learning_rate)
    return rates


@np.errstate(all="ignore")
def read_off_leaves(training: Training, unknown: Collection[str]) -> Training:
    """The training with other values for `unknown`, if those explain at least two more leaves."""
    first = _leaves_by_tree(training, islice(rounds(training), _ROUNDS))
    if not training.knows("gradients") or not (trees := [t for t in first if len(t.S) > 1]):
        return training
    leaves = _Leaves(*np.hstack(trees))
    assumed = best = np.array([float(getattr(training.settings, name)) for name in READABLE])
    open_ = [k for k, name in enumerate(READABLE) if name in unknown]
    for free in (each for size in (1, 2, 3) for each in combinations(open_, size)):
        fewest = 2 if free == (0,) else len(free) + 3  # A few leaves fit some penalty by chance.
        for guess in _guesses(trees[:_FITTED_TREES], assumed, free):
            least = max(leaves.count_agreeing(best) + 2, len(trees[0].S) / 2, fewest)
            if guess[0] > 0 and leaves.count_agreeing(guess) >= least:
                best = _shortest(leaves.only(leaves.misfit(guess) <= _AGREEMENT), guess, free)
    if best is assumed:
        return training
    rate, l2, l1 = (Fraction(repr(float(each))) for each in best)
    is_long = any(float(f"{each:.{_SHORT_DIGITS}g}") != each for each in best)
    error = max(training.settings.setting_error, LONG_DECIMAL_ERROR * is_long)
    l1 = Fraction(float(l1))
    return training.with_settings(learning_rate=rate, l2=l2, l1=l1, setting_error=error)


def _guesses(trees: list[_Leaves], assumed: Floats, free: tuple[int, ...]) -> Iterator[Floats]:
    """A damaged leaf spoils a fit that it is in, so each half of a tree is fitted too."""
    for tree in trees:
        for part in (slice(None), slice(0, None, 2), slice(1, None, 2)):
            yield tree.only(part).fitted(assumed, free)


def _shortest(leaves: _Leaves, guess: Floats, free: tuple[int, ...]) -> Floats:
    """The shortest decimals that fit these leaves about as well as any values do."""
    guess = leaves.fitted(guess, free)
    enough = max(2 * leaves.misfit(guess).mean(), _NOISE)
    for digits in range(1, _SHORT_DIGITS + 1):
        short = np.array([float(f"{round(each, 2 + digits):.{digits}g}") for each in guess])
        short = np.where(np.isin(range(3), free), short, guess)
        if leaves.misfit(short).mean() <= enough:
            return short
    return np.array([float(f"{each:.7g}") for each in guess])
