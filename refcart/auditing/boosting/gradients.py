"""Each round's margins, gradients and Hessians, from the model's own earlier rounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting.training import Training
from refcart.formats.ensemble import UNIT_ROUNDOFF, Floats, Indices

DOUBLE = UNIT_ROUNDOFF["float64"]
_EXP_ERROR = 2.0**-48
"""The relative error of `numpy.exp`, with much to spare."""
_LEAST_HESSIAN = 2e-16
_FEW_ROWS = 32


class Margins(NamedTuple):
    """The library's margins before a round lie between these. Both are outputs by rows."""

    low: Any
    high: Any

    def middle(self, outputs: int | slice) -> tuple[Floats, Floats]:
        """The middle of the interval, and its distance from the further end."""
        low, high = (end[outputs].astype(np.float64) for end in self)
        middle = (low + high) / 2
        return middle, np.maximum(high - middle, middle - low)


@dataclass(frozen=True, eq=False)
class Gradients:
    """For each row, S = -g and W = h. Each lies on a grid, so that no sum of them rounds."""

    S: Floats
    S_error: Floats
    """How far the library's own number, or the true one, may be from S."""
    W: Floats
    W_error: Floats
    exact_S: list[Fraction] | None
    """S without the grid. A small table has it under squared error, for a readable working."""

    @cached_property
    def is_in_range(self) -> bool:
        """Whether refcart's own doubles can neither overflow nor underflow."""
        totals = abs(self.S).sum(), self.W.sum(), self.S_error.sum()
        return all(each == 0 or 1e-100 < each < 1e100 for each in totals)

    @cached_property
    def has_equal_hessians(self) -> bool:
        return not self.W_error.any() and bool(np.ptp(self.W) == 0)

    def total(self, rows: Indices) -> Fraction:
        """Σ S over these rows."""
        if self.exact_S is None:
            return Fraction(self.S[rows].sum())
        return Fraction(sum(self.exact_S[row] for row in rows))


@np.errstate(all="ignore")
def gradients(
    training: Training, margins: Margins, output: int, w: Floats, first_order: bool = False
) -> Gradients:
    """Those of one output under the weights w. With `first_order`, h = w [bound.gradients]."""
    settings, y, exact = training.settings, training.y[output], None
    cast = 4 * UNIT_ROUNDOFF[training.traits.gradients]
    if settings.loss == "squared":
        (p, error), first_order = margins.middle(output), True
        if len(y) <= _FEW_ROWS and np.isfinite([w, y, p]).all():
            exact = [Fraction(w[k]) * (Fraction(y[k]) - Fraction(p[k])) for k in range(len(y))]
    else:
        p, error = _probability(training, margins, output)
    S = settings.slope * w * (y - p)
    S_error = settings.slope * w * error + cast * abs(S)
    W, W_error = w, np.zeros(len(w))
    if not first_order:
        factor = settings.hessian_factor * settings.slope**2 * w
        W = factor * p * (1 - p)
        W_error = factor * error * (1 + error) + cast * W + _LEAST_HESSIAN * np.maximum(w, 1)
    return Gradients(*_on_grid(S, S_error), *_on_grid(W, W_error), exact)


def _on_grid(values: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Round to multiples of a power of two, so coarse that the sizes add up to under 2^53 of it."""
    step = np.ldexp(1.0, np.frexp(abs(values).sum())[1] - 52)
    rounded = np.rint(values / step) * step
    return rounded, error + abs(rounded - values)


def _probability(training: Training, margins: Margins, output: int) -> tuple[Floats, Floats]:
    """p, and how far the library's own may be from it."""
    u = UNIT_ROUNDOFF[training.traits.arithmetic] + _EXP_ERROR
    if training.settings.loss == "logistic":
        margin, shift = (training.settings.slope * each for each in margins.middle(output))
        p, shift = 1 / (1 + np.exp(-margin)), shift + 2 * DOUBLE * abs(margin)
        roundings: Any = 6
    else:
        margin, shifts = margins.middle(slice(None))
        top = margin.max(axis=0)
        powers = np.exp(margin - top)
        p, shift = powers[output] / powers.sum(axis=0), 2 * shifts.max(axis=0)
        roundings = len(margin) + 8 + 2 * (top - margin.min(axis=0))
    return p, p * ((1 - p + u) * np.expm1(shift) * np.exp(shift) + roundings * u) + 4 * DOUBLE


class Round(NamedTuple):
    number: int
    margins: Margins
    leaves: dict[int, Indices]
    """For the index of each of its trees, the leaf that each row reaches."""
    starting_risks: Floats
    """For each output, the risk before the first round, per unit of weight [boost.harm]."""


def rounds(training: Training) -> Iterator[Round]:
    """The rounds in order. Both ends of the margins are added up as the library does it."""
    ensemble, width = training.ensemble, training.traits.arithmetic
    start, error = np.broadcast_to(training.start, training.y.shape), training.start_error
    if error:
        error += 2 * UNIT_ROUNDOFF[width] * float(abs(start).max())
    margins = Margins((start - error).astype(width), (start + error).astype(width))
    risks = np.nan_to_num([_risk(training, margins, output) for output in range(len(start))])
    for number, first in enumerate(range(0, len(ensemble.trees), ensemble.trees_per_round)):
        trees = dict(enumerate(ensemble.trees[first : first + ensemble.trees_per_round], first))
        leaves = {k: tree.leaves(training.X) for k, tree in trees.items()}
        yield Round(number, margins, leaves, risks)
        leaves_hold_start = not number and training.lone_root_values is not None
        margins = Margins(*(end * (not leaves_hold_start) for end in margins))
        with np.errstate(all="ignore"):
            for k, tree in trees.items():
                added = (tree.scale * tree.value[:, 0]).astype(width)[leaves[k]]
                for end in margins:
                    end[tree.output] += added


def round_of(training: Training, tree: int) -> Round:
    """The round that holds the tree with this index."""
    return next(islice(rounds(training), tree // training.ensemble.trees_per_round, None))


@np.errstate(all="ignore")
def _risk(training: Training, margins: Margins, output: int) -> float:
    own = gradients(training, margins, output, training.weights)
    S, W = own.S[own.W > 0], own.W[own.W > 0]
    risk = (W * (S / W - S.sum() / W.sum()) ** 2).sum()
    if np.ptp(y := training.y[output][training.weights > 0]) == 0:
        risk += (S**2 / W).sum() + W.sum() * y[0] ** 2  # With one target, its size is the scale.
    return float(risk / training.weights.sum())
