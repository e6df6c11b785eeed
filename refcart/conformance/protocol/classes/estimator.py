"""An estimator that holds its tree as scikit-learn's do, as an adapter function."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from refcart.conformance.protocol.classes.calling import guarded
from refcart.conformance.protocol.classes.parameters import name_of, takes
from refcart.conformance.protocol.messages import NoAnswer
from refcart.errors import RefcartError
from refcart.libraries.sklearn import adapter


class EstimatorAdapter:
    """`factory(criterion=..., max_depth=...)` gives an estimator with `fit`, and then `tree_`."""

    def __init__(self, factory: Callable[..., Any]) -> None:
        try:
            from sklearn import __version__ as version
        except ImportError:
            raise RefcartError(
                'An estimator needs scikit-learn: pip install ".[sklearn]"'
            ) from None
        self._factory = factory
        self._version: str = version
        self.__name__ = name_of(factory)

    def capabilities(self) -> dict[str, Any]:
        """scikit-learn's handshake, without what the factory or its estimators do not take."""
        hello = adapter.hello(self._version, False)
        models = {name: self._probe(name) for name in hello["criteria"]}
        criteria = [name for name, model in models.items() if model is not None]
        if not criteria:
            raise RefcartError(f"{self.__name__}(criterion=...) gives no estimator.")
        classifies = any(name in adapter.CLASS_CRITERIA for name in criteria)
        settings = [s for s in hello["settings"] if classifies or s != "class_weight"]
        model = models[criteria[0]]
        able = {
            "weights": takes(model.fit, "sample_weight"),
            "predict": hasattr(model, "predict"),
            "path": hasattr(model, "cost_complexity_pruning_path"),
        }
        return {
            "criteria": criteria,
            "settings": [name for name in settings if takes(self._factory, name)],
            "supports": [word for word, can in able.items() if can],
            "dialect": hello["dialect"],
        }

    def _probe(self, criterion: str) -> Any:
        """The estimator for this criterion, if there is one that suits its task."""
        try:
            model = self._factory(criterion=criterion)
        except (KeyError, ValueError, NotImplementedError):
            return None
        suits = hasattr(model, "predict_proba") == (criterion in adapter.CLASS_CRITERIA)
        return model if suits else None

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        settings = request["settings"]
        y = np.array(request["y"])
        try:
            given = adapter.parameters(settings, y, self._version)
            X = adapter.matrix(request["X"], False)
        except adapter.Unsupported as why:
            return {"unsupported": str(why)}
        model = self._factory(**{name: given[name] for name in settings})
        if getattr(model, "random_state", 0) is None:
            # The path is found by a second fit, which must break ties in the same way.
            model.random_state = 0
        weights = {"sample_weight": np.array(request["weights"])} if request["weights"] else {}
        model.fit(X, y, **weights)
        reply: dict[str, Any] = {"tree": adapter.tree_document(model, self._version)}
        if hasattr(model, "cost_complexity_pruning_path"):
            path = model.cost_complexity_pruning_path(X, y, **weights)
            reply["path"] = adapter.path_document(path)
        if request["queries"]:
            reply["predictions"] = model.predict(adapter.matrix(request["queries"], False))
        return reply


def holds_a_tree(factory: Callable[..., Any], timeout: float) -> bool:
    """Whether it takes a criterion by scikit-learn's name, and then holds its tree in that way."""
    for criterion in (*adapter.CLASS_CRITERIA, "squared_error", "absolute_error", "poisson"):
        with contextlib.suppress(NoAnswer), guarded(timeout):
            model = factory(criterion=criterion)
            model.fit(np.array([[0.0], [1.0]]), np.array([1, 2]))
            return hasattr(getattr(model, "tree_", None), "children_left")
    return False
