"""Each node's weights and targets in fixed point, so that running sums are exact.

Every node has a scale of its own, which brings its weight to MASS and its targets into [0, 1].
So nothing overflows, and no node's error depends on another's size.
"""

import numpy as np

from refcart.cart.fast.layers import Layer
from refcart.cart.fast.segments import Array, Segments
from refcart.cart.fast.targets import Targets

MASS = 2**50


def even_weights(nodes: Segments) -> Array:
    """The weight of a row in each node, where all are equal."""
    return MASS // nodes.sizes.astype(np.int64)


def rounded_weights(targets: Targets, layer: Layer) -> Array:
    """Positive integers that sum to about MASS in each node [fast.weights]."""
    nodes = layer.nodes
    if targets.masses is None:
        return nodes.spread(even_weights(nodes))
    masses = targets.masses.take(layer.rows)
    shares = _quotients(masses, nodes.spread(nodes.greatest(masses)))
    scaled: Array = shares * nodes.spread(MASS / nodes.sums(shares))
    return scaled.astype(np.int64) + 1


def rounded_targets(targets: Targets, layer: Layer, *, shift: bool) -> list[Array]:
    """Each output in [0, 1], by one scale for all outputs and a shift for each [fast.targets]."""
    nodes = layer.nodes
    outputs = [numbers.take(layer.rows) for numbers in targets.numbers]
    if shift:
        outputs = [y - nodes.spread(nodes.least(y)) for y in outputs]
    widths = np.maximum.reduce([nodes.greatest(y) for y in outputs])
    widths[widths == 0] = 1
    return [_quotients(y, nodes.spread(widths)) for y in outputs]


def _quotients(parts: Array, wholes: Array) -> Array:
    """Correctly rounded, for doubles and for Python integers of any length."""
    with np.errstate(under="ignore"):
        return np.asarray(parts / wholes, dtype=np.float64)
