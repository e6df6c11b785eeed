"""R's tree."""

from refcart.libraries.library import Library

LIBRARIES = [
    Library(
        name="r-tree",
        title="tree",
        claim="Its manual cites Breiman, Friedman, Olshen and Stone.",
        dialect={"zero_gain": "stop", "limits": "weight", "relative_gain_floor": 1e-6},
        program="Rscript",
        install="apt-get install r-base-core r-cran-jsonlite, and in R: install.packages('tree')",
    )
]
