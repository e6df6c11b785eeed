"""CART in exact arithmetic, and a verifier for everyone else's CART."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "1.0.0"

# Names are loaded on first use, so that the command line and the pytest plugin start quickly.
_HOMES = {
    "CheckReport": ".worked.results",
    "Column": ".data.table",
    "Comparison": ".comparing.results",
    "Difference": ".comparing.results",
    "Exercise": ".render.exercises",
    "Explanation": ".render.working",
    "Finding": ".auditing.results.findings",
    "Report": ".auditing.results.report",
    "TieSummary": ".cart.ties.summary",
    "Fit": ".cart.fitting",
    "InputError": ".errors",
    "LimitError": ".errors",
    "LogSum": ".exact",
    "Marks": ".worked.marking.marks",
    "Node": ".cart.tree",
    "Picture": ".render.pictures.picture",
    "RefcartError": ".errors",
    "Settings": ".cart.settings",
    "Split": ".cart.splits",
    "Tree": ".cart.tree",
    "UndecidedError": ".errors",
    "VerdictError": ".errors",
    "Verification": ".conformance.results.verification",
    "audit": ".models",
    "exercise": ".render.exercises",
    "explain": ".render.working",
    "check": ".worked.checking",
    "compare": ".comparing.api",
    "fit": ".fitting",
    "load": ".formats.saved",
    "mark": ".worked.marking.marks",
    "plot": ".render.pictures",
    "save": ".formats.saved",
    "verify": ".conformance.api",
}

__all__ = ["reference", *_HOMES]

# These need scikit-learn, which `from refcart import *` must not.
_HOMES |= {"ExactTreeClassifier": ".estimators", "ExactTreeRegressor": ".estimators"}

if TYPE_CHECKING:
    from refcart import reference as reference
    from refcart.auditing.results.findings import Finding as Finding
    from refcart.auditing.results.report import Report as Report
    from refcart.cart.fitting import Fit as Fit
    from refcart.cart.settings import Settings as Settings
    from refcart.cart.splits import Split as Split
    from refcart.cart.ties.summary import TieSummary as TieSummary
    from refcart.cart.tree import Node as Node
    from refcart.cart.tree import Tree as Tree
    from refcart.comparing.api import compare as compare
    from refcart.comparing.results import Comparison as Comparison
    from refcart.comparing.results import Difference as Difference
    from refcart.conformance.api import verify as verify
    from refcart.conformance.results.verification import Verification as Verification
    from refcart.data.table import Column as Column
    from refcart.errors import InputError as InputError
    from refcart.errors import LimitError as LimitError
    from refcart.errors import RefcartError as RefcartError
    from refcart.errors import UndecidedError as UndecidedError
    from refcart.errors import VerdictError as VerdictError
    from refcart.estimators import ExactTreeClassifier as ExactTreeClassifier
    from refcart.estimators import ExactTreeRegressor as ExactTreeRegressor
    from refcart.exact import LogSum as LogSum
    from refcart.fitting import fit as fit
    from refcart.formats.saved import load as load
    from refcart.formats.saved import save as save
    from refcart.models import audit as audit
    from refcart.render.exercises import Exercise as Exercise
    from refcart.render.exercises import exercise as exercise
    from refcart.render.pictures import plot as plot
    from refcart.render.pictures.picture import Picture as Picture
    from refcart.render.working import Explanation as Explanation
    from refcart.render.working import explain as explain
    from refcart.worked.checking import check as check
    from refcart.worked.marking.marks import Marks as Marks
    from refcart.worked.marking.marks import mark as mark
    from refcart.worked.results import CheckReport as CheckReport


def __getattr__(name: str) -> Any:
    if name == "reference":
        return import_module("refcart.reference")
    if name not in _HOMES:
        raise AttributeError(f"module 'refcart' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
