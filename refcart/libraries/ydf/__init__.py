"""Yggdrasil Decision Forests."""

from refcart.libraries.library import Library
from refcart.libraries.ydf import adapter

LIBRARIES = [
    Library(
        name="ydf",
        title="YDF",
        claim="Its learner is named CartLearner. It is run with no pruning.",
        dialect=adapter.DIALECT,
    )
]
