"""Reading the learning rate η and the penalties λ and α off a model's numbers [boost.assumed]."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting.formulas import StepFormulas
from refcart.auditing.boosting.gradients import Round, rounds
from refcart.auditing.boosting.training import STEP_SETTINGS, Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.cart.criteria.second_order import Penalty
from refcart.formats.ensemble import Floats

LONG_DECIMAL_ERROR = 1e-4
"""The relative error that is allowed for settings that are not short decimals."""

_RATE, _L2, _L1, _MAX_STEP = range(4)
"""The entries of a *guess*, which is an array with a value for each of `STEP_SETTINGS`."""
_ROUNDS, _FITTED_TREES, _ITERATIONS = 10, 3, 25
_SHORT_DIGITS, _AGREEMENT, _NOISE, _NUDGE = 4, 1e-5, 1e-7, 1e-6


def _current_guess(training: Training) -> Floats:
    return np.array([float(getattr(training.settings, name)) for name in STEP_SETTINGS])


def _free_entries(training: Training, among: int) -> list[list[int]]:
    """Each set of assumed settings among the first few, the smallest sets first."""
    assumed = [k for k in range(among) if STEP_SETTINGS[k] in training.assumed]
    return [list(each) for size in (1, 2, 3) for each in combinations(assumed, size)]


def _as_settings(guess: Floats, entries: Iterable[int]) -> dict[Any, Fraction]:
    """The entries as decimals, but for α, which must be a double."""
    return {STEP_SETTINGS[k]: Fraction(guess[k] if k == _L1 else str(guess[k])) for k in entries}


def _rounded(guess: Floats, digits: int) -> Floats:
    return np.array([float(f"{each:.{digits}g}") for each in guess])


def _trees(training: Training, among: Iterable[Round]) -> Iterator[BoostedTree]:
    return (BoostedTree(training, each, index) for each in among for index in each.leaves)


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

    def fitted(self, guess: Floats, free: list[int]) -> Floats:
        """The guess, with its `free` entries fitted by least squares.

        For a leaf v, the equation v W = η S - λ v - η α sign(S) is linear in η, λ and ηα.
        """
        S, W, value = self.only(self.value != 0)
        known = np.array([guess[0], guess[1], guess[0] * guess[2]])
        terms = np.column_stack([S, -value, -np.sign(S)]) / (W + 1)[:, None]
        known[free] = 0
        rest = value * W / (W + 1) - terms @ known
        known[free] = np.linalg.lstsq(terms[:, free], rest, rcond=None)[0]
        l1 = known[2] / known[0] if _L1 in free else guess[2]
        return np.maximum([known[0], known[1], l1], 0)


def _leaves_by_tree(training: Training, among: Iterable[Round]) -> Iterator[_Leaves]:
    for tree in _trees(training, among):
        part = tree.value_sums.at(tree.leaves)
        leaves = _Leaves(part.S, part.W, tree.stored.leaf_values[:, 0] - tree.offset)
        if np.isfinite(leaves).all() and leaves.value.any():
            yield leaves


@np.errstate(all="ignore")
def rates_by_round(training: Training) -> list[Fraction]:
    """Each round's median of value / step, over its larger leaves, which rounding moves least."""
    (_, l2, l1, max_step), rates = _current_guess(training), []
    formulas = StepFormulas(Penalty(l2, l1), max_step)
    for round_ in rounds(training):
        rate = np.nan
        if trees := list(_leaves_by_tree(training, [round_])):
            S, W, value = np.hstack(trees)
            is_large = abs(value) >= np.median(abs(value[value != 0]))
            rate = np.median((value / formulas.step(S, W))[is_large])
        rates.append(
            Fraction(f"{rate:.7g}") if 0 < rate < np.inf else training.settings.learning_rate
        )
    return rates


@np.errstate(all="ignore")
def read_off_leaves(training: Training) -> Training:
    """The training with other values for those that were assumed, if they fit two more leaves."""
    first = _leaves_by_tree(training, islice(rounds(training), _ROUNDS))
    if not training.knows("gradients") or not (trees := [t for t in first if len(t.S) > 1]):
        return training
    leaves = _Leaves(*np.hstack(trees))
    assumed = best = _current_guess(training)[:_MAX_STEP]
    for free in _free_entries(training, _MAX_STEP):
        fewest = 2 if free == [_RATE] else len(free) + 3  # A few leaves fit some penalty by chance.
        for guess in _guesses(trees[:_FITTED_TREES], assumed, free):
            least = max(leaves.count_agreeing(best) + 2, len(trees[0].S) / 2, fewest)
            if guess[_RATE] > 0 and leaves.count_agreeing(guess) >= least:
                best = _shortest(leaves.only(leaves.misfit(guess) <= _AGREEMENT), guess, free)
    if best is assumed:
        return training
    is_long = bool((_rounded(best, _SHORT_DIGITS) != best).any())
    error = max(training.settings.setting_error, LONG_DECIMAL_ERROR * is_long)
    return training.with_settings(**_as_settings(best, range(3)), setting_error=error)


def _guesses(trees: list[_Leaves], assumed: Floats, free: list[int]) -> Iterator[Floats]:
    """A damaged leaf spoils a fit that it is in, so each half of a tree is fitted too."""
    for tree in trees:
        for part in (slice(None), slice(0, None, 2), slice(1, None, 2)):
            yield tree.only(part).fitted(assumed, free)


def _shortest(leaves: _Leaves, guess: Floats, free: list[int]) -> Floats:
    """The shortest decimals that fit these leaves about as well as any values do."""
    guess = leaves.fitted(guess, free)
    enough = max(2 * leaves.misfit(guess).mean(), _NOISE)
    for digits in range(1, _SHORT_DIGITS + 1):
        short = guess.copy()
        short[free] = _rounded(guess[free].round(2 + digits), digits)
        if leaves.misfit(short).mean() <= enough:
            return short
    return _rounded(guess, 7)


def fit_few_leaves(training: Training, gain_is_wrong: bool) -> Iterator[dict[Any, Fraction]]:
    """Other values of the assumed settings, under which the first leaves and gains all agree.

    The two leaves of a first split often mirror each other. A smaller η then gives the same leaves
    as a penalty does, and only the gain shows which it was. But some values fit almost any one
    gain, so they must be short decimals, unless the η that was read off the leaves is not.
    """
    split = (
        tree for tree in _trees(training, islice(rounds(training), _ROUNDS)) if len(tree.inner)
    )
    trees, start = list(islice(split, _FITTED_TREES)), _current_guess(training)

    @np.errstate(all="ignore")
    def misfits(guess: Floats) -> Floats:
        errors = np.hstack([0, *(_misfits(tree, guess) for tree in trees)])
        return np.asarray(np.nan_to_num(errors, nan=1).clip(-1e6, 1e6))

    if abs(misfits(start)).max() <= _AGREEMENT:
        return
    for free in (each for each in _free_entries(training, 4) if gain_is_wrong or each == [_RATE]):
        guess = start.copy()
        if _MAX_STEP in free:  # A limit on steps shows only where it binds.
            guess[_MAX_STEP] = abs(trees[0].stored.leaf_values - trees[0].offset).max() / 2
        may_be_long = free == [_RATE] or _rounded(start, 2)[_RATE] != start[_RATE]
        guess[free] = _rounded(
            _least_squares(misfits, guess, free).round(9), 7 if may_be_long else 3
        )
        if abs(misfits(guess)).max() <= _AGREEMENT:
            yield _as_settings(guess, free)


def _misfits(tree: BoostedTree, guess: Floats) -> Floats:
    """The relative errors of the tree's leaves and gains, under η, λ, α and a limit on steps."""
    rate, l2, l1, max_step = guess
    formulas, (S, W, *_) = StepFormulas(Penalty(l2, l1), max_step), tree.sums.nodes
    leaves, scores = tree.stored.leaf_values[:, 0] - tree.offset, formulas.score(S, W)
    of_leaves = (rate * formulas.step(S, W)[tree.leaves] - leaves) / abs(leaves).max()
    if tree.stored.gain is None:
        return np.asarray(of_leaves)
    gains = scores[tree.children].sum(axis=0) - scores
    return np.append(of_leaves, (gains / tree.stored.gain - 1)[tree.inner])


def _least_squares(misfits: Callable[[Floats], Floats], guess: Floats, free: list[int]) -> Floats:
    """The best values of 0 or more for the `free` entries, by the Gauss-Newton method."""
    for _ in range(_ITERATIONS):
        now = misfits(guess)
        slopes = np.array([misfits(guess + _NUDGE * np.eye(4)[k]) - now for k in free]) / _NUDGE
        guess[free] = np.maximum(guess[free] - np.linalg.lstsq(slopes.T, now, rcond=None)[0], 0)
    return guess[free]
