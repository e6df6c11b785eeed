"""npm's ml-cart."""

from refcart.libraries.library import Library

LIBRARIES = [
    Library(
        name="ml-cart",
        title="ml-cart",
        claim="It describes itself as a CART implementation.",
        dialect={"zero_gain": "stop", "threshold": "any"},
        program="node",
        install="apt-get install nodejs npm && npm install ml-cart",
    )
]
