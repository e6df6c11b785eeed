"""The settings of spec/cart.md, with their defaults."""

from fractions import Fraction
from typing import Any, NamedTuple

from refcart.exact import Exact, LogBase


class Settings(NamedTuple):
    """None means no limit, or the default that the spec states."""

    criterion: str = "gini"
    log_base: LogBase = 2
    categorical: str = "subset"
    missing: str = "best_side"
    max_surrogates: int | None = None
    min_samples_surrogate: int = 1
    class_weight: Any = None
    priors: Any = None
    loss: Any = None
    limits: str = "rows"
    min_samples_split: Fraction | None = None
    min_samples_leaf: Fraction | None = None
    min_weight_fraction_leaf: Fraction | None = None
    max_depth: int | None = None
    min_risk: Exact | None = None
    min_impurity_decrease: Exact | None = None
    max_leaf_nodes: int | None = None
    zero_gain: str = "split"
    prune_risk: str | None = None
    ccp_alpha: Exact | None = None
    cp: Fraction | None = None
    cv_loss: str | None = None
    se_rule: Fraction = Fraction(1)
    reg_lambda: Fraction = Fraction(0)
    reg_alpha: Fraction = Fraction(0)
    learning_rate: Fraction = Fraction(1)
    base_score: Fraction = Fraction(0)
