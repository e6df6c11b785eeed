"""Each fault is the plain CART with one thing wrong."""

from . import (  # noqa: F401 - they register themselves
    candidates,
    criteria,
    levels,
    missing,
    numbers,
    priors,
    pruning,
    selection,
    stops,
)
