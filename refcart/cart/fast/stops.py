"""The reasons to stop that need no search, for all the nodes of one depth [stop.justified]."""

import math

import numpy as np

from refcart.cart.fast.segments import Flags, Indices, Segments
from refcart.cart.fast.targets import Targets
from refcart.cart.tree import Stop


def stops_before_search(
    targets: Targets, nodes: Segments, rows: Indices, depth: int
) -> dict[Stop, Flags]:
    """Where each holds, in order [stop.pure] [stop.max-depth] [stop.min-samples-split]."""
    sample, settings = targets.sample, targets.sample.settings
    outputs = (numbers.take(rows) for numbers in targets.numbers)
    stops: dict[Stop, Flags] = {
        "pure": np.logical_and.reduce([nodes.least(y) == nodes.greatest(y) for y in outputs])
    }
    if settings.max_depth is not None:
        stops["max_depth"] = np.full(len(nodes), depth >= settings.max_depth)
    if least := settings.min_samples_split:
        sizes = nodes.sizes
        if settings.limits == "weight":
            sizes, least = nodes.sums(targets.weights.take(rows)), least / sample.weight_unit
        stops["min_samples_split"] = sizes.astype(object) < math.ceil(least)
    if settings.min_risk is not None:
        each = np.split(targets.rows[rows], nodes.starts[1:])
        stops["min_risk"] = np.array([sample.risk(own) < settings.min_risk for own in each])
    return stops
