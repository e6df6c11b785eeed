"""Spark MLlib."""

from refcart.libraries.library import Library
from refcart.libraries.spark import adapter

LIBRARIES = [
    Library(
        name="spark",
        title="Spark MLlib",
        claim=(
            "It chooses among binned thresholds by design, and never claimed to be exact CART. "
            "It is run with a bin for each value."
        ),
        dialect=adapter.DIALECT,
        runs_by_default=False,
    )
]
