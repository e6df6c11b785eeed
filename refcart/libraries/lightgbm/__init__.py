"""LightGBM."""

from refcart.libraries.library import BOOSTER_CLAIM, Library
from refcart.libraries.lightgbm import adapter

LIBRARIES = [
    Library(
        name="lightgbm",
        title="LightGBM",
        claim=BOOSTER_CLAIM,
        dialect=adapter.DIALECT,
        late_rules=("abandons_columns",),
    )
]
