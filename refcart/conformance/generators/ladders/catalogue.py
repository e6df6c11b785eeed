"""The list of ladders. A ladder is a series of cases that grow in one dimension."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from refcart.cart.criteria import CRITERIA
from refcart.cart.criteria.base import Criterion
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.follow_ups import HISTORY
from refcart.conformance.generators.ladders import large_trees, tall, wide
from refcart.conformance.generators.ladders.source import LadderSource
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import QUERIED
from refcart.formats.documents import Problem

_Test = Callable[[type[Criterion]], bool]


def _is_searched_fast(criterion: type[Criterion]) -> bool:
    """Whether the fast search, which large tables need, takes this criterion on targets ≥ 1."""
    allowed = not criterion.domain or criterion.domain.holds(np.array([1.0, 1e9])).all()
    return criterion.estimate_slope is not None and bool(allowed)


def _is_usual(criterion: type[Criterion]) -> bool:
    """Gini, entropy and squared error: they are the quickest to fit, and their cuts seldom tie."""
    return criterion.strictly_concave and not criterion.domain


def _is_for_classes(criterion: type[Criterion]) -> bool:
    return criterion.task == "classification"


@dataclass(frozen=True)
class Ladder:
    name: str
    dimension: str
    """What its sizes count: one of `DIMENSIONS`."""
    sizes: Sequence[int]
    """Rising. A size may come several times, for cases of different styles."""
    build: Callable[[LadderSource], CaseData]
    suits: _Test = lambda criterion: True
    """The criteria under which its tables grow the trees that they are built for."""
    needs: Sequence[str] = ()
    """It needs one of these to be offered, if there are any."""
    relations: Sequence[str] = ()
    least: int = 2
    """The smallest size that it can build."""
    numbers_first: bool = False
    """Whether the largest case goes to regression, and not to classes."""
    exponent: int = 2
    """The time of a simple, sound program may grow as this power of the size."""

    def criteria(self, capabilities: Capabilities) -> list[str]:
        """The offered criteria that it can use; none if it does not apply."""
        if self.needs and not capabilities.has(*self.needs):
            return []
        offered = (CRITERIA[name] for name in capabilities.criteria)
        suited = [each for each in offered if _is_searched_fast(each) and self.suits(each)]
        # The first criterion in this order gets the largest case.
        usual = sorted(
            filter(_is_usual, suited),
            key=lambda each: (each.has_logarithms, _is_for_classes(each) == self.numbers_first),
        )
        return [each.name for each in usual or suited]

    def sizes_for(self, capabilities: Capabilities) -> list[int]:
        """Its sizes below the adapter's stated maximum, and then that maximum [protocol.maxima]."""
        most = capabilities.most(self.dimension)
        within = [size for size in self.sizes if size < most]
        return within + [most] * min(3, len(self.sizes) - len(within)) * (most >= self.least)

    def problem(self, capabilities: Capabilities, seed: int, number: int, size: int) -> Problem:
        """The case of this size. `number` chooses its criterion and its style."""
        source = LadderSource(
            size, f"{seed}/{self.name}", number, capabilities, self.criteria(capabilities)
        )
        data = self.build(source)
        queries = data.queries if capabilities.takes_queries(data.criterion) else []
        if queries is None:
            # Rows of the table itself, so that no second fit is needed.
            rows = source.likely_indices(8 if len(data.features) < 100 else 3, data.n_rows)
            queries = [[each.cells[row] for each in data.features] for row in rows]
        return replace(data, queries=queries[: capabilities.most("queries")]).problem()


def _sizes(around: Sequence[int], at: Sequence[int] = (), past: Sequence[int] = ()) -> list[int]:
    """Just under, at and just over each of `around`; at and over each of `at`; and `past`."""
    under = [size - 1 for size in around]
    return sorted([*under, *around, *at, *(size + 1 for size in (*around, *at)), *past])


def _powers(low: int, high: int) -> list[int]:
    return [2**bits for bits in range(low, high + 1)]


# The largest sizes come only a few times, as each costs as much as fifty small cases. A fault that
# begins at some size shows at all larger ones. The exact sizes catch a mishandled last block.
_VALUES = (
    *(1_099, 1_285, 1_406, 3_003, 4_444, 4_599, 5_001, 5_210, 6_007, 8_192, 8_193, 10_000),
    *(10_001, 12_347, 16_385, 20_011, 32_769, 65_535, 65_536, 65_537, 65_537, 66_003, 66_222),
    *(70_005, 100_003),
)
_ROWS = (1_203, 1_500, 2_049, 2_345, 4_096, 4_097, 4_300, 5_102, 5_303, 10_001, 16_390, 33_001)
_ORDERS = [size for size in (70, 300, 1_100, 4_200) for _ in tall.ORDERS]
# In small steps at first, as trying every subset takes twice as long with each level.
_LEVELS = (*range(8, 36), 53, 54, 101, 129, 513, 1_025)
_WEIGHTS = (1_001, 10**6 + 1, 2**25 + 6, 2**26 + 7, 2**28 + 3, 2**33 + 5, 2**34, 2**35 + 1)

LADDERS = (
    Ladder(
        "values",
        "values",
        _sizes([*_powers(5, 12), 1_000], [100, 500], _VALUES),
        tall.distinct_values,
        least=4,
    ),
    Ladder(
        "depth",
        "depth",
        _sizes([32, 64], past=[16, 17, 30, 51, 101, 128, 129, 257, 513, 1_025]),
        large_trees.depth,
        _is_usual,
        exponent=3,
    ),
    Ladder(
        "rows",
        "rows",
        _sizes(_powers(7, 8), [64, 512, 1_000, 1_024], [*_ROWS, 66_001]),
        tall.rows,
        least=8,
    ),
    Ladder(
        "nodes",
        "nodes",
        [63, 65, 127, 129, 255, 257, 301, 513, 601, 1_025, 2_051, 8_195],
        large_trees.nodes,
        _is_usual,
        numbers_first=True,
        least=3,
    ),
    Ladder("orders", "rows", [*_ORDERS, 16_500, 33_000], tall.orders, least=8),
    Ladder(
        "columns",
        "columns",
        _sizes(_powers(3, 6), [128, 256], [12, 50, 75, 100, 101, 301, 513, 1_025, 1_101, 4_097]),
        wide.columns,
    ),
    Ladder(
        "waiting-leaves",
        "waiting_leaves",
        _sizes([], [8, 16, 32, 64], [31, 40, 101, 129, 150, 257, 300, 1_025]),
        large_trees.waiting_leaves,
        lambda criterion: _is_usual(criterion) and not _is_for_classes(criterion),
        ("max_leaf_nodes",),
    ),
    Ladder(
        "criteria",
        "values",
        _sizes([], [64, 128, 256, 1_024], [33, 513, 700, 1_500, 2_049, 2_500, 4_097, 5_003]),
        tall.distinct_values,
        lambda criterion: not _is_usual(criterion),
        least=4,
    ),
    Ladder(
        "class-counts",
        "class_count",
        _sizes([256], [128], [1_000, 1_025, 4_097, 10_001, 32_768, 65_537]),
        tall.class_counts,
        least=12,
    ),
    Ladder(
        "missing-rows",
        "rows",
        [50, 90, 180, 350, 360, 700, 1_400, 1_450, 5_600, 5_700, 14_000],
        tall.missing_rows,
        needs=("missing",),
        least=8,
    ),
    Ladder("cells", "cells", _powers(11, 17), wide.cells, least=16),
    Ladder(
        "classes",
        "classes",
        _sizes(_powers(3, 6), [128, 256], [12, 21, 50, 101, 300, 513, 1_025]),
        wide.classes,
        _is_for_classes,
        least=3,
    ),
    Ladder(
        "many-levels",
        "levels",
        _sizes([64, 256], past=_LEVELS),
        wide.levels,
        _is_usual,
        ("categorical", "ordered"),
    ),
    Ladder(
        "sparse-levels",
        "levels",
        _sizes([32, 64, 256], past=[17, 129, 1_025, 65_537]),
        wide.sparse_levels,
        needs=("categorical",),
        exponent=1,
    ),
    Ladder(
        "many-subsets",
        "levels",
        [8, 9, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 16, 17],
        wide.unsortable_levels,
        _is_for_classes,
        ("categorical",),
    ),
    Ladder(
        "many-outputs",
        "outputs",
        _sizes([4, 8, 16], [32], [11, 35, 65, 129, 257]),
        wide.outputs,
        needs=("outputs",),
    ),
    Ladder(
        "surrogates",
        "columns",
        [6, 9, 17, 33, 65, 66, 129, 257],
        wide.surrogates,
        needs=("missing",),
    ),
    Ladder(
        "queries",
        "queries",
        _sizes([64, 256], [32, 128, 1_024], [101, 513, 1_001, 2_049, 4_096, 4_097, 10_001]),
        large_trees.queries,
        needs=tuple(QUERIED),
        least=1,
    ),
    Ladder(
        "folds",
        "folds",
        [5, 10, 11, 16, 17, 33, 65, 129, 257],
        large_trees.folds,
        needs=("selection",),
    ),
    Ladder(
        "total-weight",
        "total_weight",
        _sizes([2**8, 2**16], [2**15, 2**24, 2**31, 2**32], _WEIGHTS),
        tall.total_weight,
        needs=("weights",),
        least=16,
        exponent=0,
    ),
    Ladder(
        "histories",
        "rows",
        [8, 20, 40, 140, 300, 1_100, 4_200],
        tall.with_everything,
        relations=(HISTORY,),
        least=6,
    ),
)
"""The costliest come first, so that workers finish together."""
