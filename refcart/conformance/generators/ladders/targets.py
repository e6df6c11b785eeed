"""Targets along the ranks of one column, whose trees stay small however many rows there are."""

import math
from typing import Any, NamedTuple

import numpy as np

from refcart.conformance.generators.ladders.source import Array, LadderSource

FEW_STEPS = 9


class Target(NamedTuple):
    y: Array
    """In the order of the column's values."""
    settings: dict[str, Any]


def stairs(source: LadderSource, n: int, cuts: Any) -> Array:
    """A target that changes before each of the ranks in `cuts`, and nowhere else."""
    cuts = sorted({cut for cut in cuts if 0 < cut < n})
    rises = source.random.randint(1, 3, len(cuts) + 1)
    levels = np.cumsum(rises) % (3 if source.classes else 7)
    if source.only_two_classes:
        levels = np.arange(len(levels)) % 2
    return np.repeat(levels, np.diff([0, *cuts, n]))


def steps(source: LadderSource, n: int) -> Target:
    """A few steps at arbitrary ranks. A search that samples or bins the values misses most."""
    cuts = [
        *source.likely_indices(4, n),
        *(source.random.random_sample(FEW_STEPS - 5) * n).astype(int),
    ]
    # The largest step is near the middle, where the product of the two sizes is greatest.
    middle, y = n // 2 + n // 97, stairs(source, n, cuts)
    y[middle:] += 3 if source.classes else 7
    return Target(source.labels(y), {})


def block_edges(source: LadderSource, n: int) -> Target:
    """Every cut is on the edge of a block, or next to one, for all block sizes up to n/8."""
    most = max(2, n // 4)
    block = source.pick_evenly("block", (2, 2, 10))
    block **= int(math.log(most, block))
    cuts = np.arange(block, n + 1, block)[-FEW_STEPS:] + source.pick_evenly("offset", (0, 0, 1, -1))
    return Target(stairs(source, n, cuts.tolist()), {})


def ends(source: LadderSource, n: int) -> Target:
    """The very last cut is the best while the node is still large, and so is the very first."""
    if source.classes:
        y = np.zeros(n, dtype=int)
        y[0], y[-1] = 2, 1
        return Target(y.clip(0, source.capabilities.most("classes") - 1), {})
    # Outliers that are split off one by one, so that nodes of n, n - 1, ... rows all end in one.
    y = steps(source, n).y
    least = 8 * (n if source.criterion_class.centre == "median" else math.isqrt(n))
    for power, rank in enumerate((0, n - 3, n - 2, n - 1)):
        y[rank % n] = least * 3**power
    return Target(y, {})


def one_limit(source: LadderSource, limits: dict[str, Any], name: str = "limit") -> dict[str, Any]:
    """One of these limits that the adapter offers, or none. `name` seeds the choice."""
    offered = source.offered(*limits)
    return {(chosen := source.pick_evenly(name, offered)): limits[chosen]} if offered else {}


def _cutting_limit(source: LadderSource, n: int) -> dict[str, Any]:
    """A limit that keeps the tree of a noisy table small, if one is offered."""
    limits = {
        "max_depth": 3,
        "max_leaf_nodes": 7,
        "min_samples_leaf": n // 6 + 1,
        "min_weight_fraction_leaf": 0.15,
    }
    return one_limit(source, limits)


def noise(source: LadderSource, n: int) -> Target:
    """Every row counts, and many cuts come close to the best: no shortcut finds it."""
    trend, limit = steps(source, n), _cutting_limit(source, n)
    if not limit:
        return trend
    if not source.classes:
        return Target(source.random.randint(0, 4_000, n) / 8 + trend.y, limit)
    drawn = source.labels(source.random.randint(0, source.pick_evenly("classes", (2, 3, 5)), n))
    return Target(np.where(source.random.random_sample(n) < 0.9, drawn, trend.y), limit)


def ramp(source: LadderSource, n: int) -> Target:
    """A slow trend. The neighbours of the best cut are worse by about 1/n², as in a near tie."""
    limit = _cutting_limit(source, n)
    if not limit:
        return block_edges(source, n)
    if not source.classes:
        return Target(np.arange(n), limit)
    return Target(np.diff(np.arange(n + 1) ** 2 // (2 * n)), limit)


def limited_ends(source: LadderSource, n: int) -> Target:
    """`ends` under a large size limit, which the best admissible cut meets exactly."""
    limits = {"min_samples_leaf": n // 2 - n // 16, "min_samples_split": max(2, n - 1)}
    return Target(ends(source, n).y, one_limit(source, limits, "size limit"))
