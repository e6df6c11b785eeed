"""Whether tied surrogates can change where an unseen split sends rows [audit.selection]."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.ties.lawful import Move
from refcart.cart.growing.surrogates import Imitation
from refcart.cart.splits import UNKNOWN, Split, Surrogate
from refcart.data.table import Cells, Rows

_MOST_ROWS = 200


def surrogates_are_unambiguous(move: Move, lacking: Rows) -> bool:
    """Whether every lawful list of surrogates places the `lacking` rows as the reference's does.

    To be safe, the answer is no if there are categorical columns, casts or rounded weights.
    """
    at, split, imitation = move.at, move.split, move.imitation
    case, X = at.case, at.sample.table.X
    others = [j for j in range(len(X)) if j != split.column]
    if at.node.n > _MOST_ROWS or at.frame.weight_error or case.dialect.has_gap:
        return False
    if case.dialect.input == "float32" or any(
        case.table.columns[j].kind == "categorical" for j in others
    ):
        return False
    ranked = imitation.ranked
    if len({best.agreement for best in ranked}) < len(ranked):
        return False
    if any(best.adjusted <= case.dialect.surrogate_floor for best in ranked):
        return False
    unplaced = np.ones(len(lacking), dtype=bool)
    for best in split.surrogates:
        cells = X[best.split.column]
        answers = best.split.answers(cells[lacking])
        rivals = _as_good(imitation, best, cells[np.concatenate([at.node.rows, lacking])])
        if any((rival.answers(cells[lacking]) != answers)[unplaced].any() for rival in rivals):
            return False
        unplaced &= answers == UNKNOWN
    return imitation.left != imitation.right or not unplaced.any()


def _as_good(imitation: Imitation, best: Surrogate, cells: Cells) -> Iterator[Split]:
    """The cuts between these values that agree at least as much as this surrogate."""
    for value in {cell for cell in cells.tolist() if cell == cell}:
        for cut in (Split(best.split.column, op, value) for op in ("<=", ">")):
            if imitation.measure(cut).agreement >= best.agreement:
                yield cut
