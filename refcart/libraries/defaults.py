"""The `like` option: another library's default settings [claim.like]."""

from collections.abc import Mapping
from typing import Any

from refcart.errors import one_of
from refcart.libraries import BUNDLED
from refcart.libraries.rpart import defaults as rpart
from refcart.libraries.sklearn import defaults as sklearn

_DEFAULTS = {"rpart": rpart.settings, "sklearn": sklearn.settings}


def settings_like(library: str | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` settings, which name the criterion, with the library's defaults for the rest."""
    if library is None:
        return dict(given)
    return _DEFAULTS[one_of("library", library, _DEFAULTS)](given)


def importance_like(library: str | None) -> str:
    """The library's kind of importance: [importance.decrease] or [importance.surrogate]."""
    declared = BUNDLED[library].dialect.get("importance") if library in BUNDLED else None
    return "surrogate" if declared == "surrogate" else "decrease"
