"""OpenCV's machine learning module."""

from refcart.libraries.library import Library
from refcart.libraries.opencv import adapter

LIBRARIES = [
    Library(
        name="opencv",
        title="OpenCV",
        claim="Its manual says that its trees are those of Breiman, Friedman, Olshen and Stone.",
        dialect=adapter.DIALECT,
    )
]
