"""The columns that a program cuts only at the edges of its bins [dialect.bins]."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from refcart.cart.growing.candidates import Candidate
from refcart.data.table import Cells, Rows, Table, is_missing
from refcart.errors import InputError
from refcart.formats.documents import Answer, Numeral
from refcart.formats.reading import read_number


class Bins:
    """The bins of one column: those of the answer, or else those that its thresholds show."""

    def __init__(self, given: Cells, seen: Cells, answer: Answer, column: int) -> None:
        stated = answer.bins[column] if answer.bins else None
        self.are_known = stated is not None
        """Whether the answer gives the edges."""
        edges = _thresholds(answer, column) if stated is None else [(e, True) for e in stated]
        present = ~is_missing(seen)
        values, ranks = np.unique(seen[present], return_inverse=True)
        rising = values.tolist()
        starts = {
            (bisect_right if inclusive else bisect_left)(rising, read_number(edge))
            for edge, inclusive in edges
        }
        self.cells = np.full(len(seen), math.nan)
        """Each row's bin."""
        self.cells[present] = np.searchsorted(sorted(starts), ranks, side="right")
        self._given = given
        self._of_value = dict(zip(given.tolist(), self.cells.tolist(), strict=True))

    def separate(self, cut: Candidate) -> bool:
        """Whether the values on either side of the cut are in different bins."""
        assert isinstance(cut.yes, tuple)
        return bool(self._of_value[cut.yes[0]] != self._of_value.get(cut.yes[1]))

    def between_values(self, rows: Rows, cuts: Iterable[Candidate]) -> Iterator[Candidate]:
        """Cuts between the bins of these rows, as cuts between their values."""
        values_in = cache(lambda: self._values_by_bin(rows))
        for cut in cuts:
            assert isinstance(cut.yes, tuple)
            below, above = (values_in().get(each, [math.inf]) for each in cut.yes)
            yield cut._replace(yes=(max(below), min(above)))

    def least_values(self, rows: Rows, bins: Iterable[object]) -> list[float]:
        values = self._values_by_bin(rows)
        return [min(values[each]) for each in bins]

    def _values_by_bin(self, rows: Rows) -> dict[object, list[float]]:
        values: dict[object, list[float]] = {}
        for own, value in zip(self.cells[rows].tolist(), self._given[rows].tolist(), strict=True):
            values.setdefault(own, []).append(value)
        return values


def binned_columns(
    table: Table, seen: Sequence[Cells], most: int | None, answer: Answer
) -> dict[int, Bins]:
    """The numeric columns that have more distinct values than there are bins."""
    if most is None:
        return {}
    if answer.bins is not None and len(answer.bins) != len(seen):
        raise InputError(f"bins must have one entry for each of the {len(seen)} columns.")
    return {
        j: Bins(table.X[j], cells, answer, j)
        for j, cells in enumerate(seen)
        if table.columns[j].kind == "numeric" and len(np.unique(cells[~is_missing(cells)])) > most
    }


def _thresholds(answer: Answer, column: int) -> list[tuple[Numeral, bool]]:
    """The tree's thresholds on a column, each with whether a value on it counts as below it."""
    splits = (node.split for node in (answer.unpruned or answer.tree).nodes if node.split)
    return [
        (split.threshold, split.op in ("<=", ">"))
        for split in splits
        if split.column == column and split.threshold is not None
    ]
