"""A class with `fit` and `predict`, as an implementation that only predicts [protocol.classes]."""

from collections.abc import Iterator, Mapping
from typing import Any

from refcart.cart.criteria import CRITERIA
from refcart.cart.settings import task_of
from refcart.conformance.protocol.capabilities import SETTINGS
from refcart.conformance.protocol.classes.calling import (
    UnusableClass,
    guarded,
    predictions_of,
    probabilities_of,
)
from refcart.conformance.protocol.classes.estimator import EstimatorAdapter, holds_a_tree
from refcart.conformance.protocol.classes.parameters import OFF, Factory, ModelMaker, off_value
from refcart.conformance.protocol.classes.trials import Choice, Trials
from refcart.conformance.protocol.connection import FunctionConnection
from refcart.conformance.protocol.messages import AdapterError, NoAnswer
from refcart.libraries.sklearn import adapter as sklearn

_LADDERS_SHARE = 0.1
"""Its share of the usual time for ladders. Plain Python would spend minutes on them."""


class ClassAdapter:
    """Answers requests by fitting the class. Its handshake is guessed, except what is `given`."""

    def __init__(self, factory: Factory, given: Mapping[str, Any], timeout: float) -> None:
        self._maker, self._timeout = ModelMaker(factory), timeout
        trials = Trials(self._maker, timeout)
        self._form, found = trials.form, trials.criteria()
        named = [name for name in given.get("criteria", found) if name in CRITERIA]
        self._choices = {name: found.get(name, trials.spelt(name)) for name in named}
        if not found and "criteria" not in given:
            raise AdapterError(
                f"refcart cannot tell by which criterion {self._maker.name} splits. "
                'Say so, as in criteria=["gini"].'
            )
        self.handshake = {**self._offers(trials), **given, "shows_tree": False}
        self.handshake["supports"] = [*dict.fromkeys([*self.handshake["supports"], "predict"])]
        wanted = [*self.handshake["settings"], *({"weights"} & {*self.handshake["supports"]})]
        for name in (name for name in wanted if name not in self._maker.known):
            raise UnusableClass(
                f"{self._maker.name} has no parameter that refcart knows as {name}. "
                "Give a function that takes it by that name and makes a model."
            )
        self.assumptions = [*self._assumptions(trials, "criteria" not in given)]
        self.__name__ = self._maker.name

    def _offers(self, trials: Trials) -> dict[str, Any]:
        known, model_class = self._maker.known, self._maker.model_class
        settings = [name for name in SETTINGS if name in OFF and name in known]
        supports = ["weights"] if "weights" in known else []
        if choice := self._for_classes():
            supports += ["probabilities"] * trials.gives_probabilities(choice[0])
            ways = ("balanced", {0: 1.0, 1: 2.0}) if "class_weight" in known else ()
            if ways and all(trials.takes(choice[0] | {"class_weight": way}) for way in ways):
                settings.append("class_weight")
        name = getattr(model_class, "__name__", self._maker.name)
        offers = {"name": name, "criteria": [*self._choices], "settings": settings}
        if any(base.__module__.startswith("sklearn.tree") for base in model_class.__mro__):  # type: ignore[union-attr]
            from sklearn import __version__ as version

            offers["dialect"] = sklearn.dialect(version)
        return offers | {"supports": supports}

    def _for_classes(self) -> list[Choice]:
        return [how for name, how in self._choices.items() if task_of(name) == "classification"]

    def _assumptions(self, trials: Trials, guesses_criteria: bool) -> Iterator[str]:
        known, name = self._maker.known, self.handshake["name"]
        renamed = [
            f"{known[each].name} for {each}"
            for each in self.handshake["settings"]
            if each in known and known[each].name != each
        ]
        yield f"{name} was given {', and '.join([str(self._form), *renamed])}."
        unasked = [criterion for criterion, how in self._choices.items() if "criterion" not in how]
        if unasked and guesses_criteria:
            yield f"It was taken to split by {' and '.join(unasked)}. If not, give criteria=[...]."
        for meant in ("some_size", "some_gain"):
            if each := known.get(meant):
                yield (
                    f"{each.name} can mean several things, so it was set to "
                    f"{off_value(meant, each.default)} and not tested."
                )
        if self._maker.unknown:
            yield f"Left as they are: {', '.join(self._maker.unknown)}."
        has_method = hasattr(self._maker.model_class, "predict_proba") and self._for_classes()
        if has_method and not trials.gives_probabilities(self._for_classes()[0]):
            yield "predict_proba was not tested: it does not give a share for each class."

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        X, y, queries, settings = (request[key] for key in ("X", "y", "queries", "settings"))
        criterion = settings["criterion"]
        given = self._limits(settings) | self._choices[criterion]
        given |= {"weights": request["weights"]} if request["weights"] else {}
        with guarded(self._timeout):
            model = self._maker.fitted(self._form, X, y, given)
            reply = {"predictions": predictions_of(self._form, model, queries)}
            if "probabilities" in self.handshake["supports"] and isinstance(y[0], int):
                reply["probabilities"] = probabilities_of(self._form, model, queries, max(y) + 1)
        return reply

    def _limits(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The request's limits, as scikit-learn takes them. Most classes follow its conventions."""
        limits = {name: value for name, value in settings.items() if name != "criterion"}
        counts_rows = self.handshake.get("dialect", {}).get("limits", "rows") == "rows"
        for name, least in sklearn.MINIMUMS.items():
            if limits.get(name, least) < least and name.startswith("max"):
                raise NoAnswer("unsupported", f"A class is not given {name} below {least}.")
            if name in limits and counts_rows:
                limits[name] = max(limits[name], least)
        if 0 in (limits.get("ccp_alpha"), limits.get("cp")):
            raise NoAnswer("unsupported", "A class may take pruning at 0 for no pruning.")
        if isinstance(factors := limits.get("class_weight"), list):
            limits["class_weight"] = dict(enumerate(factors))
        return limits


def class_connection(
    factory: Factory, given: dict[str, Any], timeout: float, shows_tree: bool | None
) -> FunctionConnection:
    """A connection to a class. `given` has the parts of the handshake that the user gave."""
    if shows_tree or (shows_tree is None and holds_a_tree(factory, timeout)):
        estimator = EstimatorAdapter(factory)
        return FunctionConnection(estimator, estimator.capabilities() | given, timeout)
    adapter = ClassAdapter(factory, given, timeout)
    connection = FunctionConnection(adapter, adapter.handshake, timeout)
    connection.assumptions = adapter.assumptions
    connection.ladder_timeout = _LADDERS_SHARE * timeout
    return connection
