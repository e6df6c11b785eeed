"""What scikit-learn's trees do when they are given no options."""

from collections.abc import Mapping
from typing import Any

from refcart.cart.settings import Settings


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults. Levels go one against the rest, as under the usual one-hot encoding."""
    # At `ccp_alpha=0` it does not prune at all, whereas T(0) loses the branches that gain nothing.
    alpha = Settings.of(given).ccp_alpha or None
    return {"log_base": 2, "categorical": "one_vs_rest", **given, "ccp_alpha": alpha}
