"""The losses that held-out rows may have in a fold tree that is not seen [audit.selection]."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from refcart.auditing.bounds.precision import rounded
from refcart.auditing.node.options import NodeOptions, heavier_sides, unseen_sides
from refcart.auditing.node.thresholds import (
    allowed_thresholds,
    allows_any_threshold,
    is_computed_exactly,
)
from refcart.auditing.ties.lawful import Move
from refcart.cart.criteria.base import ClassCriterion, Tally
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.pruning.losses import LossSums, loss_sums, predictions
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split, Surrogate
from refcart.data.table import Cells, Rows

_MOST_ROWS = 200


@dataclass(frozen=True)
class HeldOut:
    rows: Rows
    inclusive: bool | None
    """Whether a value equal to a threshold goes with the lower ones; None if that is unknown."""

    def leaf_losses(self, at: NodeOptions, rows: Rows) -> list[LossSums]:
        """The loss of `rows` under each value that the node may predict."""
        if not len(rows):
            return [LossSums()]
        sample, tally = at.sample, at.node.tally
        options = [[each] for each in predictions(sample, tally)]
        if sample.settings.held_out_loss != "class_probability":
            options = [lawful_values(at, *output) for output in sample.outputs(tally)]
        return [loss_sums(sample, predicted, sample, rows) for predicted in product(*options)]

    def ways(
        self, at: NodeOptions, candidate: Candidate, split: Split, rows: Rows
    ) -> Iterator[tuple[Rows, Rows]]:
        """Each way to divide `rows`, under any lawful threshold and default side."""
        X = at.case.seen
        for variant in self._thresholds(at, candidate, split, rows):
            sides = variant.sides(X, rows)
            defaults: list[Side] = ["left"]
            if (sides == UNKNOWN).any():
                left, right = candidate.left, candidate.right
                defaults = unseen_sides(at, left, right)
                if at.settings.missing == "surrogate":
                    defaults = heavier_sides(at, left.weight, right.weight)
            for side in defaults:
                placed = np.where(sides == UNKNOWN, LEFT if side == "left" else RIGHT, sides)
                yield rows[placed == LEFT], rows[placed == RIGHT]

    def _thresholds(
        self, at: NodeOptions, candidate: Candidate, split: Split, rows: Rows
    ) -> Iterator[Split]:
        if isinstance(candidate.yes, frozenset) or candidate.yes[1] == math.inf:
            yield split
            return
        dialect = at.case.dialect
        lower, upper = (Fraction(rounded(value, dialect.input)) for value in candidate.yes)
        cells = at.case.seen[split.column][rows].tolist()
        between = sorted({Fraction(cell) for cell in cells if lower < cell < upper})
        cuts = set()
        for inclusive in [True, False] if self.inclusive is None else [self.inclusive]:
            exact, (low, high) = allowed_thresholds(at, split.column, lower, upper, inclusive)
            is_free = allows_any_threshold(at, split.column)
            if not is_free and is_computed_exactly(dialect, exact, upper - lower):
                cuts.add((bisect_right if inclusive else bisect_left)(between, exact))
            else:
                cuts.update(range(bisect_left(between, low), bisect_right(between, high) + 1))
        for count in sorted(cuts):
            yield replace(split, threshold=[lower, *between][count])


def lawful_values(at: NodeOptions, criterion: Any, tally: Tally) -> list[Any]:
    """Each value that the node may predict in one output: tied labels, or tied medians."""
    if isinstance(criterion, ClassCriterion):
        losses = criterion.expected_losses(tally)
        allowed = min(losses) + at.label_slack * at.sample.total_weight
        return [label for label, loss in enumerate(losses) if loss <= allowed]
    if criterion.medians(tally):
        error = at.parent_frame.weight_error / at.sample.weight_unit
        ends = sorted({*criterion.medians(tally, -error), *criterion.medians(tally, error)})
        middles = {Fraction(a + b, 2) for a in ends for b in ends}
        return [middle * criterion.target_unit for middle in middles]
    return [criterion.value(tally)]


def surrogates_are_unambiguous(move: Move, lacking: Rows) -> bool:
    """Whether every lawful list of surrogates places the `lacking` rows as the reference's does.

    To be safe, the answer is no if there are categorical columns, casts or rounded weights.
    """
    at, split, finder = move.at, move.split, move.surrogate_finder
    case, X = at.case, at.sample.table.X
    others = [j for j in range(len(X)) if j != split.column]
    if at.node.n > _MOST_ROWS or at.frame.weight_error or case.dialect.has_gap:
        return False
    if case.dialect.input == "float32" or any(
        case.table.columns[j].kind == "categorical" for j in others
    ):
        return False
    ranked = finder.ranked
    if len({best.agreement for best in ranked}) < len(ranked):
        return False
    if any(best.adjusted <= case.dialect.surrogate_floor for best in ranked):
        return False
    unplaced = np.ones(len(lacking), dtype=bool)
    for best in split.surrogates:
        cells = X[best.split.column]
        answers = best.split.answers(cells[lacking])
        rivals = _as_good(finder, best, cells[np.concatenate([at.node.rows, lacking])])
        if any((rival.answers(cells[lacking]) != answers)[unplaced].any() for rival in rivals):
            return False
        unplaced &= answers == UNKNOWN
    return finder.left != finder.right or not unplaced.any()


def _as_good(finder: SurrogateFinder, best: Surrogate, cells: Cells) -> Iterator[Split]:
    """The cuts between these values that agree at least as much as this surrogate."""
    for value in {cell for cell in cells.tolist() if cell == cell}:
        for cut in (Split(best.split.column, op, value) for op in ("<=", ">")):
            if finder.measure(cut).agreement >= best.agreement:
                yield cut
