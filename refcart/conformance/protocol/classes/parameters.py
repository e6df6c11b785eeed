"""What the parameters of a class mean, by their usual names, and making a model with them."""

import contextlib
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from refcart.conformance.protocol.capabilities import SETTINGS
from refcart.conformance.protocol.classes.calling import DataForm, UnusableClass

Factory: TypeAlias = Callable[..., Any]

REQUIRED = inspect.Parameter.empty
NO_LIMIT = 10**6

_NAMES = {
    "criterion": "criterion criteria impurity impurity_measure impurity_function impurity_type "
    "split_criterion splitting_criterion metric measure mode method",
    "task": "task task_type tree_type problem problem_type ml_task type kind",
    "classifies": "classifier classification is_classifier is_classification",
    "regresses": "regressor regression is_regressor is_regression",
    "max_depth": "max_depth maximum_depth depth_limit max_tree_depth depth_max max_height depth",
    "min_samples_split": "min_samples_split min_sample_split min_split min_split_size "
    "min_split_samples min_samples_to_split min_size_split min_rows_split",
    "min_samples_leaf": "min_samples_leaf min_sample_leaf min_leaf min_leaf_size min_leaf_samples "
    "minimum_leaf_size min_samples_per_leaf min_samples_in_leaf min_data_in_leaf min_bucket "
    "min_rows_leaf",
    "max_leaf_nodes": "max_leaf_nodes max_leaves max_leafs max_num_leaves num_leaves",
    "min_impurity_decrease": "min_impurity_decrease",
    "ccp_alpha": "ccp_alpha",
    "weights": "sample_weight sample_weights weights weight w",
    "classes": "n_classes num_classes",
    "columns": "max_features n_features num_features n_feats mtry",
    "seed": "random_state seed random_seed",
    # These may count the node or a child, and the gain may be scaled or not.
    "some_size": "min_size min_samples min_node_size leaf_size node_size min_rows min_instances",
    "some_gain": "min_gain min_info_gain min_information_gain min_impurity min_impurity_split "
    "min_split_gain min_improvement min_variance_reduction",
}
_MEANINGS = {name.replace("_", ""): of for of, names in _NAMES.items() for name in names.split()}

SPELLINGS = {
    "gini": "gini gini_index gini_impurity Gini",
    "entropy": "entropy info_gain information_gain infogain Entropy",
    "misclassification": "misclassification error classification_error misclassification_error",
    "twoing": "twoing",
    "squared_error": "squared_error mse variance variance_reduction var sse rss MSE",
    "absolute_error": "absolute_error mae MAE",
    "poisson": "poisson",
}
TASK_WORDS = {
    "classification": ("classification", "classifier", "class", "classify"),
    "regression": ("regression", "regressor", "reg", "regress"),
}
_VAGUE = ("metric", "measure", "mode", "method", "loss", "type", "kind")
"""These name the criterion or the task only if their default does."""

OFF: dict[str, float] = {
    "max_depth": NO_LIMIT,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "max_leaf_nodes": NO_LIMIT,
    "min_risk": 0.0,
    "min_impurity_decrease": 0.0,
    "min_weight_fraction_leaf": 0.0,
    "ccp_alpha": 0.0,
    "cp": 0.0,
    "some_size": 1,
    "some_gain": 0.0,
}
"""The value at which each limit does nothing."""
_WRAPPING = "Give a function that makes a model, such as lambda max_depth=None: {}(...)."


def meaning(name: str, default: Any) -> str | None:
    """refcart's name for a parameter, such as `max_depth` for `maxDepth`; None if it has none."""
    meant = _MEANINGS.get(name.replace("_", "").lower(), name if name in SETTINGS else None)
    if name in _VAGUE and isinstance(default, str):
        is_criterion = any(default in words.split() for words in SPELLINGS.values())
        meant = "criterion" if is_criterion else None
    if name == "depth" and default in (0, 1):
        return None  # A node's own depth, in a class that is its own child.
    if (meant in ("criterion", "task") or name in _VAGUE) and isinstance(default, str):
        is_task = default.lower() in {word for words in TASK_WORDS.values() for word in words}
        return "task" if is_task else meant
    is_set_otherwise = meant in ("criterion", "task") and default not in (REQUIRED, None)
    return None if is_set_otherwise or (name in _VAGUE and default is None) else meant


def off_value(meant: str, default: Any) -> Any:
    """A default that plainly means no limit is kept, since that is what users run."""
    if default is None or default == math.inf:
        return default
    is_number = isinstance(default, int | float)
    return min(default, OFF[meant]) if is_number and meant == "some_gain" else OFF[meant]


def defaults_of(function: Factory) -> dict[str, Any]:
    """Each parameter that can be given by name, with its default or REQUIRED."""
    return {
        each.name: each.default
        for each in _parameters(function)
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def constructor_defaults(factory: Factory) -> dict[str, Any]:
    """`defaults_of` a factory, with those that it takes through `**keywords`.

    Those are the parameters of its base classes, and the attributes that a keyword sets.
    """
    defaults = defaults_of(factory)
    if _passes_keywords_on(factory):
        with contextlib.suppress(Exception):
            model = factory()
            for base in type(model).__mro__:
                defaults = defaults_of(base) | defaults
                if not _passes_keywords_on(base):
                    break
            known = {k: v for k, v in vars(model).items() if k not in defaults and meaning(k, v)}
            defaults |= {name: value for name, value in known.items() if _sets(factory, name)}
    return defaults


def _sets(factory: Factory, name: str) -> bool:
    try:
        return bool(getattr(factory(**{name: 7}), name) == 7)
    except Exception:
        return False


def _passes_keywords_on(function: Factory) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _parameters(function))


def takes(function: Factory, name: str) -> bool:
    """Whether it can be given this keyword."""
    return name in defaults_of(function) or _passes_keywords_on(function)


def _parameters(function: Factory) -> list[inspect.Parameter]:
    try:
        return [*inspect.signature(function).parameters.values()]
    except ValueError:  # Compiled code may not say.
        return []


def as_factory(given: Any) -> Factory | None:
    """What makes models, from a class, an instance or a factory. None for a request's function."""
    if isinstance(given, type):
        return given
    if hasattr(given, "fit") and (hasattr(given, "predict") or not callable(given)):
        return _like(given)
    if not callable(given):
        return None
    if isinstance(given, partial) and isinstance(given.func, type):
        return given
    parameters = _parameters(given)
    first = next((each for each in parameters if each.kind <= each.VAR_POSITIONAL), None)
    if first is None:
        return given if inspect.isroutine(given) and not inspect.isbuiltin(given) else None
    meant = meaning(first.name, first.default)
    is_setting = (
        first.name == "criterion" or meant in OFF or (meant and first.default is not REQUIRED)
    )
    return given if is_setting else None


def _like(model: Any) -> Factory:
    """A factory for this model's class, with its arguments except those that the cases vary."""
    kept = {
        name: getattr(model, name)
        for name in defaults_of(type(model))
        if hasattr(model, name) and not inspect.ismethod(getattr(model, name))
    }
    varied = (*OFF, "class_weight")
    model_class: Factory = type(model)
    return partial(model_class, **{k: v for k, v in kept.items() if meaning(k, v) not in varied})


def name_of(factory: Factory) -> str:
    factory = factory.func if isinstance(factory, partial) else factory
    return getattr(factory, "__name__", type(factory).__name__)


def takes_two(function: Factory) -> bool:
    """Whether it takes two arguments by position, or does not say."""
    kinds = [each.kind for each in _parameters(function)]
    positional = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
    return (
        positional >= 2
        or inspect.Parameter.VAR_POSITIONAL in kinds
        or not inspect.ismethod(function)
    )


class Parameter(NamedTuple):
    name: str
    default: Any
    of_fit: bool
    """Whether `fit` takes it, and not the constructor."""


class ModelMaker:
    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self.name = name_of(factory)
        self.known: dict[str, Parameter] = {}
        """The parameters that refcart understands, by refcart's name for each."""
        self.unknown: list[str] = []
        self._read(constructor_defaults(factory), of_fit=False)
        self.model_class: type | None = None

    def _read(self, defaults: dict[str, Any], of_fit: bool) -> None:
        for name, default in defaults.items():
            meant = meaning(name, default)
            if meant and meant not in self.known and (of_fit or meant != "weights"):
                self.known[meant] = Parameter(name, default, of_fit)
            elif default is REQUIRED:
                where = f"{self.name}.fit" if of_fit else self.name
                raise UnusableClass(
                    f"{where} needs the argument {name!r}, and refcart cannot tell what to give. "
                    + _WRAPPING.format(self.name)
                )
            elif not of_fit:
                self.unknown.append(name)

    def _read_fit(self, model: Any) -> None:
        """Read the parameters of `fit`. A factory's class is known only once it makes a model."""
        for method in ("fit", "predict"):
            if not callable(getattr(model, method, None)):
                raise UnusableClass(
                    f"{type(model).__name__} has no method {method}. A class is verified through "
                    "fit(X, y) and predict(X): add them, or write an adapter."
                )
        taken = [*defaults_of(model.fit).items()]
        if not takes_two(model.fit):
            names = ", ".join(name for name, _ in taken)
            raise UnusableClass(
                f"{type(model).__name__}.fit({names}) does not take a table and its targets. "
                "A class is verified through fit(X, y) and predict(X)."
            )
        self._read(dict(taken[2:]), of_fit=True)
        self.model_class = type(model)

    def fitted(
        self, form: DataForm, X: list[list[Any]], y: list[Any], given: dict[str, Any]
    ) -> Any:
        """A fitted model. `given` uses refcart's names; each limit that it lacks is turned off."""
        model = self._factory(**self._keywords(X, y, given, of_fit=False))
        if self.model_class is None:
            self._read_fit(model)
        if "weights" in given:
            given = given | {"weights": form.column(given["weights"])}
        model.fit(form.table(X), form.column(y), **self._keywords(X, y, given, of_fit=True))
        return model

    def _keywords(
        self, X: list[list[Any]], y: list[Any], given: dict[str, Any], of_fit: bool
    ) -> dict[str, Any]:
        keywords = {}
        for meant, (name, default, is_of_fit) in self.known.items():
            if is_of_fit != of_fit:
                continue
            if meant in given:
                keywords[name] = given[meant]
            elif meant in OFF:
                keywords[name] = off_value(meant, default)
            elif meant == "seed":
                keywords[name] = 0
            elif meant == "columns" and default is not None:
                keywords[name] = len(X[0])
            elif meant == "classes" and default is not None:
                keywords[name] = len(set(y))
            elif meant == "weights" and default is REQUIRED:
                keywords[name] = [1.0] * len(y)
            elif meant == "class_weight":
                keywords[name] = None
        return keywords
