"""One fit of a user's class, with a request's settings under the class's own names."""

from typing import Any, NamedTuple

from refcart.conformance.protocol.classes import parameters
from refcart.conformance.protocol.classes.calling import DataForm, UnusableClass
from refcart.conformance.protocol.classes.parameters import OFF, REQUIRED, Factory

_WRAPPING = "Give a function that makes a model, such as lambda max_depth=None: {}(...)."


class Parameter(NamedTuple):
    name: str
    default: Any
    of_fit: bool
    """Whether `fit` takes it, and not the constructor."""


class ModelMaker:
    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self.name = parameters.name_of(factory)
        self.known: dict[str, Parameter] = {}
        """The parameters that refcart understands, by refcart's name for each."""
        self.unknown: list[str] = []
        self._read(parameters.constructor_defaults(factory), of_fit=False)
        self.model_class: type | None = None

    def _read(self, defaults: dict[str, Any], of_fit: bool) -> None:
        for name, default in defaults.items():
            meant = parameters.meaning(name, default)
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
        taken = [*parameters.defaults_of(model.fit).items()]
        if not parameters.takes_two(model.fit):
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
                keywords[name] = parameters.off_value(meant, default)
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
