"""The plain and the fast search. They give the same answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from refcart.cart.growing import growth, search
from refcart.cart.growing.search import Best, ColumnSearch
from refcart.cart.sample import Sample
from refcart.cart.tree import Tree
from refcart.data.table import Cells, Rows
from refcart.errors import one_of

# Up to these sizes the plain search is the quicker, as it has nothing to set up.
FEW_CELLS = 120
FEW_ROWS = 80
_FEW_LEVELS = 10


class Engine(NamedTuple):
    grow: Callable[[Sample], Tree]
    best_in_column: ColumnSearch
    leading_columns: Callable[[Sample, Rows], Sequence[int]]
    """Some columns, in rising order, that include every one with a best split of these rows."""


def filter_pays(sample: Sample) -> bool:
    """Whether the fast search applies to this sample, and is the quicker."""
    rows, columns = sample.rows, range(len(sample.table.columns))
    is_large = len(rows) * len(columns) > FEW_CELLS
    return _has_estimate(sample) and (
        is_large or any(_has_many_subsets(sample, rows, j) for j in columns)
    )


def _has_many_subsets(sample: Sample, rows: Rows, column: int) -> bool:
    source = sample.candidate_set
    return source.kind(column) == "subset" and source.count(rows, column) >= 2**_FEW_LEVELS


def _has_estimate(sample: Sample) -> bool:
    return sample.criterion_class.estimate_slope is not None


def _grow(sample: Sample) -> Tree:
    if not filter_pays(sample):
        return growth.grow(sample)
    from refcart.cart.fast.growth import grow

    return grow(sample)


def _best_in_column(
    sample: Sample, rows: Rows, column: int, cells: Cells | None = None
) -> Best | None:
    is_small = len(rows) <= FEW_ROWS and not _has_many_subsets(sample, rows, column)
    if is_small or not _has_estimate(sample):
        return search.best_in_column(sample, rows, column, cells)
    from refcart.cart.fast.search import best_in_column

    return best_in_column(sample, rows, column, cells)


def _every_column(sample: Sample, rows: Rows) -> Sequence[int]:
    return range(len(sample.table.columns))


def _leading_columns(sample: Sample, rows: Rows) -> Sequence[int]:
    if len(rows) * len(sample.table.columns) <= 4 * FEW_CELLS or not _has_estimate(sample):
        return _every_column(sample, rows)
    from refcart.cart.fast.search import leading_columns

    return leading_columns(sample, rows)


PLAIN = Engine(growth.grow, search.best_in_column, _every_column)
FAST = Engine(_grow, _best_in_column, _leading_columns)

_ENGINES = {"fast": FAST, "plain": PLAIN}


def engine_named(name: str) -> Engine:
    return _ENGINES[one_of("search", name, _ENGINES)]
