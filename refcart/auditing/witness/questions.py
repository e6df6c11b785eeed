"""The thresholds that a program may use for a cut. They differ on new values in the cut's gap."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from refcart.auditing.bounds.precision import rounded
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.thresholds import allowed_thresholds
from refcart.cart.candidate_set import Cell
from refcart.cart.growing.candidates import Candidate
from refcart.cart.splits import Split
from refcart.data.table import Cells

_OPS = {("<=", True): "<=", ("<=", False): "<", (">", True): ">", (">", False): ">="}


def questions(
    at: NodeOptions, candidate: Candidate, cells: Cells, inclusive: bool
) -> Iterator[Split]:
    """One split for each way that the candidate may divide `cells` and the rows of weight zero."""
    if isinstance(candidate.yes, frozenset) or candidate.yes[1] == math.inf:
        yield candidate.split
    else:
        yield from with_thresholds(at, candidate.split, candidate.yes, cells, inclusive)


def in_the_gap(at: NodeOptions, candidate: Candidate, cells: Cells) -> NDArray[np.bool_]:
    """Which cells lie strictly between the two training values that the candidate separates."""
    if isinstance(candidate.yes, frozenset):
        return np.zeros(len(cells), dtype=bool)
    return _between(cells, *(rounded(value, at.case.dialect.input) for value in candidate.yes))


def _between(cells: Cells, lower: Cell, upper: Cell) -> NDArray[np.bool_]:
    return (cells > float(lower)) & (cells < float(upper))


def with_thresholds(
    at: NodeOptions, split: Split, gap: tuple[Cell, Cell], cells: Cells, inclusive: bool
) -> Iterator[Split]:
    """`inclusive` says that a value on a threshold goes with the lower ones."""
    lower, upper = (rounded(value, at.case.dialect.input) for value in gap)
    if lower == upper or math.isinf(lower) or math.isinf(upper):
        return  # The cast has closed the gap, or overflowed.
    weightless = at.case.seen[split.column][at.weightless]
    offered = weightless[_between(weightless, lower, upper) & at.case.dialect.zero_weight_cuts]
    cells = np.concatenate([cells, weightless])
    for low, high in pairwise(Fraction(v) for v in (lower, *np.unique(offered).tolist(), upper)):
        yield from _in_gap(at, split, low, high, cells, inclusive)


def _in_gap(
    at: NodeOptions, split: Split, lower: Fraction, upper: Fraction, cells: Cells, inclusive: bool
) -> Iterator[Split]:
    exact, allowed = allowed_thresholds(at, split.column, lower, upper, inclusive)
    values = [*map(Fraction, sorted(set(cells[_between(cells, lower, upper)].tolist())))]
    inside = (value for value in (lower, *values, upper) if allowed.low <= value <= allowed.high)
    op, counts = _OPS[split.op, inclusive], set()
    for threshold in (exact, *inside, *allowed):
        below = (bisect_right if inclusive else bisect_left)([lower, *values, upper], threshold)
        if 0 < below < len(values) + 2 and below not in counts:
            counts.add(below)
            yield replace(split, op=op, threshold=threshold)  # type: ignore[arg-type]
