"""The rows on which two models are compared: the columns, and their values [compare.domain]."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from refcart import limits
from refcart.comparing.cuts import LARGEST, MemberTree, shortened
from refcart.comparing.side import Side
from refcart.errors import InputError, LimitError
from refcart.formats.ensemble import Ensemble, Flags, Floats, Indices, as_float32
from refcart.formats.ensemble_rows import InputColumns, label_key, plain_name, read_rows

_MOST_WHOLE = 1000
_FIRST_TREES = 10


@dataclass(frozen=True)
class InputDomain:
    typical: Floats
    """A row of float32s. Each row that is made differs from it only where it must."""
    levels: Mapping[int, Floats]
    """For a categorical column, the only numbers that it takes, in order."""
    doubles: bool
    """Whether a cell may be a double that is not a float32."""
    missing: bool
    never_missing: frozenset[int]
    """The columns that have no NaN even if `missing` is set."""

    def has_levels(self, columns: Indices) -> Flags:
        return np.isin(columns, list(self.levels))

    def filled(self, rows: Floats) -> Floats:
        """The rows with the typical value in place of each NaN."""
        return np.where(np.isnan(rows), self.typical, rows)

    def rounded(self, rows: Floats) -> Floats:
        """The rows with each numeric cell cast to float32."""
        return np.where(self.has_levels(np.arange(rows.shape[1])), rows, as_float32(rows))


def names_of(sides: Sequence[Side]) -> Sequence[str] | None:
    """The names of the columns, if either side has them."""
    named = [list(map(plain_name, side.names)) for side in sides if side.names]
    if named[1:] and named[0] != named[1] and sorted(named[0]) == sorted(named[1]):
        raise InputError(
            f"{sides[0].name} and {sides[1].name} take their columns in different orders: "
            f"{', '.join(named[0])}; and {', '.join(named[1])}."
        )
    return next((side.names for side in sides if side.names), None)


def width_of(sides: Sequence[Side]) -> int | None:
    """The number of columns, if either side says."""
    widths = [side.width for side in sides if side.width]
    if len(set(widths)) > 1:
        raise InputError(
            f"{sides[0].name} takes {widths[0]:,} columns, and {sides[1].name} {widths[1]:,}."
        )
    if widths and widths[0] > limits.COMPARED_COLUMNS:
        raise LimitError(
            f"The models take {widths[0]:,} columns; the limit is {limits.COMPARED_COLUMNS:,}."
        )
    return widths[0] if widths else None


def columns_and_rows(sides: Sequence[Side], X: Any) -> tuple[InputColumns, Floats | None]:
    """The columns, with the levels of both sides; and the user's rows as doubles, if given."""
    ensembles = [side.splits for side in sides if side.splits]
    least = max((each.n_columns for each in ensembles), default=None)
    known: dict[int, dict[str, Any]] = {}
    for j, levels in (pair for each in ensembles for pair in each.categories.items()):
        for level in levels:
            known.setdefault(j, {}).setdefault(label_key(level), level)
    width = width_of(sides) or (least if X is None else None)
    columns, rows = read_rows(
        X, width, names_of(sides), {j: [*each.values()] for j, each in known.items()}
    )
    if rows is None and not ensembles:
        raise InputError("The splits of neither side can be read, so give some rows to start from.")
    if least and least > len(columns.names):
        raise InputError(
            f"A tree splits on column {least - 1}, and the last is {len(columns.names) - 1}."
        )
    return columns, rows


def domain_of(
    sides: Sequence[Side], columns: InputColumns, X: Floats | None, doubles: bool, missing: bool
) -> InputDomain:
    width, ensembles = len(columns.names), [side.splits for side in sides if side.splits]
    if X is None:  # The first splits stand in for the data.
        column, cut = _cuts(ensembles[:1], _FIRST_TREES)
        typical = np.array([_middle(cut[column == j]) for j in range(width)])
    else:
        typical = np.array([_middle(X[:, j]) for j in range(width)])
    levels = {j: np.arange(max(len(each), 1), dtype=float) for j, each in columns.levels.items()}
    listed: dict[int, set[float]] = {j: set() for side in sides for j in side.integer_columns}
    for trees in ensembles:
        for tree in trees.predicting:
            for node, each in tree.levels.items():
                if (j := int(tree.column[node])) in listed or trees.has_categorical_splits:
                    listed.setdefault(j, set()).update(each.left, each.right)
    if unnamed := listed.keys() - levels.keys():
        column, cut = _cuts(ensembles, None)
        for j in unnamed:
            given = () if X is None else np.unique(X[abs(X[:, j]) < LARGEST, j])
            levels[j] = _with_whole_numbers(np.array([*listed[j], *given]), cut[column == j])
    typical = shortened(typical)
    for j, codes in levels.items():
        typical[j] = codes[abs(codes - typical[j]).argmin()]
    return InputDomain(
        typical, levels, doubles, missing, sides[0].never_missing | sides[1].never_missing
    )


def _with_whole_numbers(levels: Floats, cuts: Floats) -> Floats:
    """The levels, and enough other whole numbers to stand for all that the splits tell apart."""
    levels = levels[abs(levels) < LARGEST]
    near = np.floor(np.concatenate([levels, cuts, [0]]))
    whole = np.concatenate([near, near + 1, np.arange(min(near.max(), _MOST_WHOLE))])
    return np.unique(np.concatenate([levels, whole[whole >= 0]]))


def _cuts(ensembles: Sequence[Ensemble], most_trees: int | None) -> tuple[Floats, Floats]:
    """The column and the cut of each numeric split. With all the trees, their other cuts too."""
    found = [np.zeros((2, 0))]
    for trees in ensembles:
        for k in range(len(trees.predicting))[:most_trees]:
            member = MemberTree(trees, k)
            nodes = np.setdiff1d(member.inner, list(member.tree.levels)).astype(np.intp)
            found.append(np.array([member.tree.column[nodes], member.cut[nodes]]))
            if most_trees is None:
                more = member.more_cuts.items()
                found += [np.array([0 * each + member.tree.column[n], each]) for n, each in more]
    column, cut = np.hstack(found)
    return column[abs(cut) < LARGEST], cut[abs(cut) < LARGEST]


def _middle(values: Floats) -> float:
    """The upper median of the finite values, or 0."""
    values = np.sort(values[abs(values) < LARGEST])
    return float(values[len(values) // 2]) if len(values) else 0.0
