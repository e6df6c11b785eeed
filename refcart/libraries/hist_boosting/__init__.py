"""scikit-learn's histogram booster."""

from refcart.libraries.hist_boosting import adapter
from refcart.libraries.library import BOOSTER_CLAIM, Library

LIBRARIES = [
    Library(
        name="hist-boosting",
        title="HistGradientBoosting",
        claim=BOOSTER_CLAIM,
        dialect=adapter.DIALECT,
    )
]
