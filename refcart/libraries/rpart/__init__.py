"""R's rpart."""

from refcart.libraries.library import Library

LIBRARIES = [
    Library(
        name="rpart",
        title="rpart",
        claim=(
            "Its manual says that it follows Breiman, Friedman, Olshen and Stone in most details."
        ),
        dialect={
            "zero_gain": "stop",
            "missing": "surrogate",
            "max_surrogates": 5,
            "min_samples_surrogate": 2,
            "prune_risk": "misclassification",
            "always_prunes": True,
            "zero_weight": "count",
            "unseen": "more_rows",
            "importance": "surrogate",
            "relative_gain_floor": 1e-10,
            "surrogate_floor": 1e-10,
            "sorted_levels": True,
            "cp_stop": "estimate",
            "tied_majority": "stay",
        },
        late_rules=("sorted_levels", "cp_stop", "tied_majority"),
        program="Rscript",
        install="apt-get install r-base-core r-cran-rpart r-cran-jsonlite",
    )
]
