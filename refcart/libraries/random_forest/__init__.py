"""R's randomForest."""

from refcart.libraries.library import FOREST_CLAIM, Library

LIBRARIES = [
    Library(
        name="randomforest",
        title="randomForest",
        claim=FOREST_CLAIM,
        dialect={"splits_pure": True, "centred_targets": True, "inherited_sums": True},
        program="Rscript",
        install="apt-get install r-base-core r-cran-jsonlite r-cran-randomforest",
    )
]
