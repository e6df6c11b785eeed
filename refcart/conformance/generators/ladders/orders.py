"""Rows in the orders that sorting algorithms treat specially. An order lists each row's rank."""

from collections.abc import Callable

import numpy as np

from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.ladders import targets
from refcart.conformance.generators.ladders.source import Array, LadderSource
from refcart.conformance.generators.ladders.tall import in_order, rising_values
from refcart.conformance.generators.ladders.targets import Target


def _ordered(source: LadderSource, order: Array) -> CaseData:
    styles = (targets.steps, targets.noise, targets.ends)
    target = source.pick_evenly("target", styles)(source, source.size)
    return in_order(source, [rising_values(source, source.size)], target, order)


def _with_strays(source: LadderSource, order: Array, rows: list[int]) -> CaseData:
    """Only the rows that are out of order have another target, so they decide the first cuts."""
    y = np.zeros(source.size, dtype=int)
    y[order[rows]] = 1
    return in_order(source, [rising_values(source, source.size)], Target(y, {}), order)


def _last_row_astray(source: LadderSource, rising: bool) -> CaseData:
    n = source.size
    order = np.append(np.delete(np.arange(n), n // 3), n // 3)
    return _with_strays(source, order if rising else n - 1 - order, [n - 1])


def _one_swap(source: LadderSource) -> CaseData:
    """Sorted, but for two rows in the later half: neighbours, or far apart."""
    n, order = source.size, np.arange(source.size)
    row = source.pick_evenly("row", (1 << (n - 1).bit_length() - 1, n * 7 // 9))
    other = row - source.pick_evenly("distance", (1, n // 4, 1))
    order[[row, other]] = other, row
    return _with_strays(source, order, [row])


def _first_row_astray(source: LadderSource) -> CaseData:
    return _with_strays(source, np.roll(np.arange(source.size), 1), [0])


def _jittered(source: LadderSource) -> CaseData:
    """No row is far from where it belongs, which invites an insertion sort with a bounded reach."""
    reach = source.pick_evenly("reach", (3, 40))
    return _ordered(
        source, np.argsort(np.arange(source.size) + reach * source.random.rand(source.size))
    )


def _against_quicksort(source: LadderSource) -> CaseData:
    """Musser's median-of-three killer, which drives an introsort into its heapsort."""
    half = source.size // 4 * 2
    odd = np.arange(1, half, 2)
    first, even = np.column_stack([odd, odd + half]).ravel(), np.arange(2, 2 * half + 1, 2)
    return _ordered(source, np.r_[first - 1, even - 1, 2 * half : source.size])


def _runs_across_blocks(source: LadderSource) -> CaseData:
    """Sorted, in long runs of equal values. The targets change on block edges, inside the runs."""
    n = source.size
    block = 1 << max(1, (n // 4).bit_length() - 1)
    x = (np.arange(n) + block // 2) // block
    y = targets.stairs(source, n, range(block, n, block))
    return in_order(source, [x], Target(y, {}), np.arange(n))


ORDERS: tuple[Callable[[LadderSource], CaseData], ...] = (
    lambda source: _last_row_astray(source, rising=True),
    lambda source: _ordered(source, np.arange(source.size)[::-1]),
    lambda source: _ordered(source, np.r_[0 : source.size : 2, np.arange(1, source.size, 2)[::-1]]),
    lambda source: _ordered(source, np.arange(source.size)),
    lambda source: _ordered(source, np.argsort(np.arange(source.size) % 5, kind="stable")),
    lambda source: _last_row_astray(source, rising=False),
    _first_row_astray,
    _one_swap,
    _jittered,
    _against_quicksort,
    _runs_across_blocks,
)
"""The first five: nearly sorted, reversed, rising then falling, sorted, and five sorted runs.
Their number is a prime, so that each meets every criterion in turn."""


def orders(source: LadderSource) -> CaseData:
    return ORDERS[source.number % len(ORDERS)](source)
