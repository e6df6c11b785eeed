"""The libraries that refcart knows. Each has a folder, whose `__init__.py` holds its record."""

from importlib import import_module
from typing import TYPE_CHECKING

from refcart.errors import one_of
from refcart.libraries.library import Library
from refcart.libraries.sklearn.adapter import release

if TYPE_CHECKING:
    from refcart.auditing.defects.labelling import Defect

_FOLDERS = (
    *("sklearn", "rpart", "r_tree", "mlpack", "opencv", "ydf", "weka", "spark", "ml_cart"),
    *("ranger", "random_forest", "xgboost", "lightgbm", "hist_boosting"),
)

BUNDLED: dict[str, Library] = {
    library.name: library._replace(folder=folder)
    for folder in _FOLDERS
    for library in import_module(f"{__name__}.{folder}").LIBRARIES
}


def library_named(name: str) -> Library:
    return BUNDLED[one_of("adapter", name, BUNDLED)]


def library_titled(title: str) -> Library | None:
    """Find a library by its name in a handshake or a document. "rpart (my build)" is rpart too."""
    return next((each for each in BUNDLED.values() if each.title == title.split(" (")[0]), None)


def bundled_command(name: str, python: str | None = None) -> list[str]:
    return library_named(name).command(python)


def defects_of(title: str | None, version: str | None) -> dict[str, "Defect"]:
    """The known defects of one release of a library."""
    library, number = library_titled(title or ""), release(version or "")
    return {
        label: defect
        for label, defect in (library.defects().items() if library else ())
        if not defect.releases
        or release(defect.releases[0]) <= number < release(defect.releases[1])
    }
