"""The search of a program that tries only cuts of a column's sorted levels [dialect.sorted-levels].

Without a limit on the children, the best subset is such a cut, and the usual search serves.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from refcart.auditing.bounds.precision import FORMATS
from refcart.cart.criteria.base import Tally
from refcart.cart.engines import PLAIN, Engine
from refcart.cart.growing import growth
from refcart.cart.growing.candidates import (
    Candidate,
    Groups,
    admissible,
    group,
    unlimited_candidates,
    with_missing_rows,
)
from refcart.cart.growing.search import Best, best_among
from refcart.cart.sample import Sample
from refcart.data.table import Cells, Rows
from refcart.formats.documents import Dialect


def engine_under(dialect: Dialect, sample: Sample, engine: Engine) -> Engine:
    """`engine`, or one that searches categorical columns as the dialect does."""
    kinds = map(sample.candidate_set.kind, range(len(sample.table.columns)))
    if not (_may_miss_subsets(dialect, sample) and "subset" in kinds):
        return engine

    def search(sample: Sample, rows: Rows, column: int, cells: Cells | None) -> Best | None:
        if sample.candidate_set.kind(column) != "subset" or not _sorts(sample, rows):
            return engine.best_in_column(sample, rows, column, cells)
        cuts = tried_cuts(dialect, sample, rows, column, cells)
        fit = (c for c in cuts if admissible(sample, c.left) and admissible(sample, c.right))
        return best_among(sample, fit)

    return PLAIN._replace(grow=partial(growth.grow, search=search), best_in_column=search)


def tried_cuts(
    dialect: Dialect, sample: Sample, rows: Rows, column: int, cells: Cells | None
) -> Iterator[Candidate]:
    """The splits that the dialect's search is sure to try, admissible or not."""
    source, groups = sample.candidate_set, group(sample, rows, column, cells)
    restricted = _may_miss_subsets(dialect, sample) and source.kind(column) == "subset"
    if not (restricted and _sorts(sample, rows)):
        return unlimited_candidates(sample, groups)
    largest = np.abs(sample.table.y[0][rows]).max() if sample.table.task == "regression" else 1
    least_gap = 8 * len(rows) * FORMATS[dialect.arithmetic].unit * Fraction(largest)
    levels = frozenset(map(int, groups.values))
    return with_missing_rows(source, groups, sorted_cuts(sample, groups, least_gap), levels)


def _may_miss_subsets(dialect: Dialect, sample: Sample) -> bool:
    rows, weight = sample.least_child
    limited = rows > 1 or weight > 0 or sample.criterion_class.needs_positive_target
    return dialect.sorted_levels and limited


def _sorts(sample: Sample, rows: Rows) -> bool:
    return sample.criterion.sorts_levels(sample.tally(rows))


def sorted_cuts(
    sample: Sample, groups: Groups, least_gap: Fraction
) -> Iterator[tuple[frozenset[int], frozenset[int], Tally]]:
    """The cuts of the sorted levels between keys that differ by more than `least_gap`.

    Each is given by its levels on either side, and the tally of the first side.
    """
    tallies = dict(zip(map(int, groups.values), groups.tallies, strict=True))
    keys = {level: sample.criterion.level_key(own, groups.whole) for level, own in tallies.items()}
    order, left = sorted(keys, key=keys.__getitem__), groups.present - groups.present
    for count, level in enumerate(order[:-1], start=1):
        left += tallies[level]
        if keys[order[count]] - keys[level] > least_gap:
            yield frozenset(order[:count]), frozenset(order[count:]), left
