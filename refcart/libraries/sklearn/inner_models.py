"""The models inside a wrapper, each with the rows and targets that it saw [model.wrappers]."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np


class InnerModel(NamedTuple):
    name: str
    model: Any
    template: Any
    """The unfitted model that it is a clone of."""
    y: Any
    rows: Any = None
    """Those of X and of the weights that it got, if not all."""


Lister: TypeAlias = Callable[[Any, Any, Any], Iterator[InnerModel]]
"""Lists the models inside a wrapper, given X and y."""


class CountError(Exception):
    """The wrapper holds another number of models than its parameters and the data call for."""


def lister_of(model: Any) -> Lister | None:
    """That of the wrapper class that the fitted model is, or derives from."""
    kinds = (kind.__name__ for kind in type(model).__mro__ if kind.__module__.startswith("sklearn"))
    known = (_WRAPPERS[kind] for kind in kinds if kind in _WRAPPERS)
    return next((lister for attribute, lister in known if hasattr(model, attribute)), None)


def lost_rows(model: Any) -> str | None:
    """Why the rows of a calibration's models cannot be recovered, if they cannot."""
    if not hasattr(model, "calibrated_classifiers_"):
        return None
    if isinstance(cv := model.cv, str):  # "prefit", which FrozenEstimator has replaced.
        return "Its estimator was fitted earlier: audit that with its own rows."
    if not model.ensemble or type(model.estimator).__name__ == "FrozenEstimator":
        return None
    draws = getattr(cv, "shuffle", hasattr(cv, "random_state"))
    if draws and not isinstance(getattr(cv, "random_state", None), Integral):
        return "Its folds were drawn at random: give cv an integer random_state."
    if isinstance(cv, Iterator):
        return "Its folds came from a generator, which is spent: give cv a list."
    if "Group" in type(cv).__name__:
        return "Its folds depend on groups, which it does not keep: give cv a list."
    return None


def _paired(name: str, held: list[Any], due: list[Any]) -> Iterator[tuple[str, Any, Any]]:
    """Each model that the wrapper holds, with its name and its entry in `due`."""
    if len(held) != len(due):
        raise CountError(f"{name} holds {len(held)} models, and should hold {len(due)}.")
    return zip((f"{name}[{k}]" for k in range(len(held))), held, due, strict=True)


def _indices(y: Any) -> Any:
    return np.unique(np.ravel(y), return_inverse=True)[1]


def _of_calibration(model: Any, X: Any, y: Any) -> Iterator[InnerModel]:
    from sklearn.model_selection import check_cv
    from sklearn.utils import _safe_indexing

    pairs = model.calibrated_classifiers_
    is_frozen = type(model.estimator).__name__ == "FrozenEstimator"
    folds = [None] * (len(pairs) if is_frozen else 1)
    if model.ensemble and not is_frozen:
        folds = [train for train, _ in check_cv(model.cv, y, classifier=True).split(X, y)]
    # Temperature scaling hands on the indices of labels that are text.
    is_coded = model.method == "temperature" and isinstance(np.ravel(y)[0], str) and not is_frozen
    labels = _indices(y) if is_coded else y
    for name, pair, rows in _paired("calibrated_classifiers_", pairs, folds):
        own = labels if rows is None else _safe_indexing(labels, rows)
        yield InnerModel(f"{name}.estimator", pair.estimator, model.estimator, own, rows)


def _of_voting(model: Any, X: Any, y: Any) -> Iterator[InnerModel]:
    kept = [template for _, template in model.estimators if template != "drop"]
    labels = _indices(y) if hasattr(model, "le_") else np.ravel(y)
    for name, inner, template in _paired("estimators_", model.estimators_, kept):
        yield InnerModel(name, inner, template, labels)


def _of_one_vs_rest(model: Any, X: Any, y: Any) -> Iterator[InnerModel]:
    from sklearn.preprocessing import LabelBinarizer

    return _of_outputs(model, X, LabelBinarizer().fit_transform(y))


def _of_outputs(model: Any, X: Any, y: Any) -> Iterator[InnerModel]:
    columns = list(np.asarray(y).reshape(len(y), -1).T)
    for name, inner, own in _paired("estimators_", model.estimators_, columns):
        yield InnerModel(name, inner, model.estimator, own)


def _of_transformed_target(model: Any, X: Any, y: Any) -> Iterator[InnerModel]:
    from sklearn.utils import check_array

    # The transformer works in the type that it is given, which may be float32.
    given = check_array(y, ensure_2d=False)
    targets = np.asarray(model.transformer_.transform(given.reshape(len(given), -1)))
    own = targets.ravel() if given.ndim == 1 and targets.size == len(given) else targets
    yield InnerModel("regressor_", model.regressor_, model.regressor, own)


_WRAPPERS: dict[str, tuple[str, Lister]] = {
    "CalibratedClassifierCV": ("calibrated_classifiers_", _of_calibration),
    "VotingClassifier": ("estimators_", _of_voting),
    "VotingRegressor": ("estimators_", _of_voting),
    "OneVsRestClassifier": ("estimators_", _of_one_vs_rest),
    "MultiOutputClassifier": ("estimators_", _of_outputs),
    "MultiOutputRegressor": ("estimators_", _of_outputs),
    "TransformedTargetRegressor": ("regressor_", _of_transformed_target),
}
"""For each class, an attribute that only a fit sets, and a function that lists its models."""
