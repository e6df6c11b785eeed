"""Weka's SimpleCart and REPTree."""

import os

from refcart.libraries.library import Library

# CLASSPATH comes first, so that it can name another weka.jar than Debian's.
_JARS = (os.environ.get("CLASSPATH"), "/usr/share/java/weka.jar", "/usr/share/java/gson.jar")

_SIMPLE_CART = Library(
    name="weka-simplecart",
    title="Weka SimpleCart",
    claim="Its manual cites Breiman, Friedman, Olshen and Stone. It is run with no pruning.",
    dialect={"zero_gain": "stop", "leaf_size": "after_search", "min_gap_ulps": 1},
    arguments=("SimpleCart",),
    program="java",
    options=("-Dweka.packageManager.offline=true", "-cp", os.pathsep.join(filter(None, _JARS))),
    install="apt-get install default-jdk-headless weka cup libgoogle-gson-java",
)
LIBRARIES = [
    _SIMPLE_CART,
    _SIMPLE_CART._replace(
        name="weka-reptree",
        title="Weka REPTree",
        claim="It does not call itself CART, but grows the same way. It is run with no pruning.",
        dialect={"zero_gain": "stop", "leaf_size": "after_search", "gain_floor": 1e-6},
        arguments=("REPTree",),
    ),
]
