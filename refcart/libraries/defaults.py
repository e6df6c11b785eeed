"""`like`: one library's defaults in a single option [claim.like]."""

from collections.abc import Mapping
from typing import Any

from refcart.errors import unknown_name
from refcart.libraries import BUNDLED
from refcart.libraries.rpart import defaults as rpart
from refcart.libraries.sklearn import defaults as sklearn

_DEFAULTS = {"rpart": rpart.settings, "sklearn": sklearn.settings}


def settings_like(library: str | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, which names the criterion, with the library's default for each other setting."""
    if library is None:
        return dict(given)
    if not isinstance(library, str) or library not in _DEFAULTS:
        raise unknown_name("library", library, _DEFAULTS)
    return _DEFAULTS[library](given)


def importance_like(library: str | None) -> str:
    """`decrease` [importance.decrease] or `surrogate` [importance.surrogate]."""
    declared = BUNDLED[library].dialect.get("importance") if library in BUNDLED else None
    return "surrogate" if declared == "surrogate" else "decrease"
