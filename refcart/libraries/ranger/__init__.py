"""R's ranger."""

from refcart.libraries.library import FOREST_CLAIM, Library

LIBRARIES = [
    Library(
        name="ranger",
        title="ranger",
        claim=FOREST_CLAIM,
        dialect={},
        program="Rscript",
        install="apt-get install r-base-core r-cran-jsonlite r-cran-ranger",
    )
]
