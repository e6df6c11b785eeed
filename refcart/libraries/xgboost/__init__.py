"""XGBoost."""

from refcart.libraries.library import BOOSTER_CLAIM, Library
from refcart.libraries.xgboost import adapter

LIBRARIES = [
    Library(
        name="xgboost",
        title="XGBoost",
        claim=BOOSTER_CLAIM,
        dialect=adapter.DIALECT,
    )
]
