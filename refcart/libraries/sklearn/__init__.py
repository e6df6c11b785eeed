"""scikit-learn."""

from refcart.libraries.library import Library
from refcart.libraries.sklearn import adapter

_DENSE = Library(
    name="sklearn",
    title="scikit-learn",
    claim="Its guide says that it uses an optimised version of CART.",
    dialect=adapter.dialect(adapter.NEWEST),
    dialect_of_release=adapter.dialect,
)
LIBRARIES = [_DENSE, _DENSE._replace(name="sklearn-sparse", arguments=("--sparse",))]
