"""mlpack."""

from refcart.libraries.library import Library
from refcart.libraries.mlpack import adapter

LIBRARIES = [
    Library(
        name="mlpack",
        title="mlpack",
        claim="It offers a decision tree, and does not call it CART. It is run from Python.",
        dialect=adapter.DIALECT,
    )
]
