"""What may be sent to an implementation [protocol.offers]."""

import math
import sys
from collections.abc import Iterator
from dataclasses import fields
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from refcart.auditing.case import settings_under
from refcart.cart.criteria import CRITERIA
from refcart.cart.engines import FAST
from refcart.cart.sample import Sample
from refcart.cart.settings import OF_BOOSTING, Settings, task_of
from refcart.conformance.protocol.dimensions import DIMENSIONS, OF_THE_TABLE, OF_THE_TREE
from refcart.conformance.protocol.messages import (
    INPUTS,
    NEED_A_TREE,
    PARTS,
    QUERIED,
    SUPPORTS,
    AdapterError,
    Handshake,
    NoAnswer,
)
from refcart.exact import nearest_double
from refcart.formats.documents import Dialect, Problem
from refcart.formats.reading import read_number, read_problem
from refcart.formats.writing import column_document

SETTINGS = tuple(setting.name for setting in fields(Settings))

_LABELS = {name: f"{name} (the setting)" if name in INPUTS else name for name in SETTINGS[1:]}

EVERYTHING = (*CRITERIA, *_LABELS.values(), *INPUTS.values(), *PARTS)
"""All that a handshake can offer, as a report names it."""

_MEASURED = (*OF_THE_TABLE, *OF_THE_TREE)

FLOAT32_MAX = (2 - 2.0**-23) * 2.0**127

_REAL_SETTINGS = (
    *("min_weight_fraction_leaf", "min_risk", "min_impurity_decrease"),
    *("ccp_alpha", "cp", "se_rule", "class_weight", "priors", "loss"),
    *OF_BOOSTING,
)
_COUNT_SETTINGS = (
    *("min_samples_split", "min_samples_leaf", "max_depth", "max_leaf_nodes"),
    *("max_surrogates", "min_samples_surrogate"),
)


class Capabilities:
    """A handshake, without the words that this release does not know."""

    def __init__(self, handshake: Handshake) -> None:
        self.handshake = handshake
        self.dialect = handshake.dialect or Dialect()
        self.criteria = [name for name in CRITERIA if name in handshake.criteria]
        self.shows_tree = handshake.shows_tree
        unused = () if self.shows_tree else NEED_A_TREE
        self.settings = [s for s in SETTINGS[1:] if s in handshake.settings and s not in unused]
        self.supports = [w for w in SUPPORTS if w in handshake.supports and w not in unused]
        self.unknown = [
            *(name for name in handshake.criteria if name not in CRITERIA),
            *(name for name in handshake.settings if name not in SETTINGS),
            *(word for word in handshake.supports if word not in SUPPORTS),
            *(name for name in handshake.maxima if name not in _MEASURED),
        ]
        self._maxima = {name: n for name, n in handshake.maxima.items() if name in _MEASURED}
        if not self.criteria:
            raise AdapterError(
                f"The adapter offers none of the criteria: {', '.join(CRITERIA)}. "
                f"It offers {handshake.criteria}."
            )
        if not self.shows_tree and "predict" not in self.supports:
            raise AdapterError(
                'The adapter shows no tree, so its handshake needs "predict" in `supports`.'
            )

    def under(self, dialect: Dialect | None) -> "Capabilities":
        """The same offers under another dialect."""
        return Capabilities(replace(self.handshake, dialect=dialect))

    @property
    def offered(self) -> list[str]:
        settings = (_LABELS[name] for name in self.settings)
        return [*self.criteria, *settings, *(INPUTS.get(w, w) for w in self.supports)]

    @property
    def surrogate_setting(self) -> dict[str, Any]:
        """The setting that turns surrogates on, or nothing if the adapter has no such setting."""
        return {"missing": "surrogate"} if "missing" in self.settings else {}

    def used_by(self, problem: Problem) -> list[str]:
        """The criterion, settings and kinds of input that a problem uses, named as in `offered`."""
        inputs = (INPUTS[word] for word in _inputs_of(problem))
        settings = (_LABELS[name] for name in problem.settings if name in _LABELS)
        return [problem.settings["criterion"], *settings, *inputs]

    def parts_due(self, problem: Problem) -> list[str]:
        """The offered parts that the reply to this problem must have."""
        # Queries of None will be made once the tree is known, so they count too.
        settings, queried = problem.settings, problem.queries != [] or not self.shows_tree
        due = dict.fromkeys(QUERIED, queried) | {
            "probabilities": queried and task_of(settings["criterion"]) == "classification",
            "selection": bool(problem.folds),
            "unpruned": bool(settings.get("ccp_alpha") or settings.get("cp")),
        }
        return [word for word in PARTS if word in self.supports and due.get(word, True)]

    def has(self, *words: str) -> bool:
        """Whether any of these is offered. `missing` and `categorical` mean those of `supports`."""
        return any(word in (self.supports if word in SUPPORTS else self.settings) for word in words)

    def criteria_for(self, task: str | None) -> list[str]:
        return [name for name in self.criteria if task in (None, task_of(name))]

    def most(self, dimension: str) -> int:
        """The adapter's stated maximum in this dimension, or else a huge number."""
        return self._maxima.get(dimension, sys.maxsize)

    def excess(self, problem: Problem) -> str | None:
        """The first of the stated maxima that the problem is past, in words [protocol.maxima]."""
        sizes = {name: of(problem) for name, of in OF_THE_TABLE.items() if name in self._maxima}
        if self._maxima.keys() & OF_THE_TREE and all(n <= self.most(k) for k, n in sizes.items()):
            tree = FAST.grow(self.sample(problem))
            sizes = {"depth": tree.depth, "nodes": len(tree.nodes)}
        past = (name for name, size in sizes.items() if size > self.most(name))
        return next((f"more than {self.most(name):,} {DIMENSIONS[name]}" for name in past), None)

    def takes_queries(self, criterion: str) -> bool:
        classes = task_of(criterion) == "classification"
        return any(word in self.supports for word in QUERIED if classes or word != "probabilities")

    def settings_for(self, given: dict[str, Any]) -> Settings:
        return settings_under(self.dialect, given, task_of(given["criterion"]))

    def sample(self, problem: Problem) -> Sample:
        """The exact table under the dialect's settings. Raises InputError if it is not valid."""
        return Sample(read_problem(problem), self.settings_for(problem.settings))

    def sendable(self, problem: Problem) -> Problem:
        """A stored problem as it can be sent. Raises NoAnswer if it needs what is not offered."""
        problem = _in_doubles(problem)
        # First, since another criterion's settings need not be valid under this dialect.
        if (criterion := problem.settings["criterion"]) in CRITERIA.keys() - self.criteria:
            raise NoAnswer("unsupported", f"The adapter does not offer {criterion}.")
        self.sample(problem)
        settings = dict(problem.settings)
        for name in problem.settings.keys() - {"criterion", *self.settings}:
            without = {key: value for key, value in settings.items() if key != name}
            if self.settings_for(without) == self.settings_for(settings):
                settings = without
        problem = replace(problem, settings=settings)
        if not self.takes_queries(settings["criterion"]):
            problem = replace(problem, queries=[])
        elif problem.queries and "missing" not in self.supports:
            problem = replace(problem, queries=[row for row in problem.queries if None not in row])
        for need in self._unmet(problem):
            raise NoAnswer("unsupported", f"The adapter does not offer {need}.")
        return problem

    def _unmet(self, problem: Problem) -> Iterator[str]:
        taken = ("criterion", *self.settings)
        yield from (f"the setting {name}" for name in problem.settings if name not in taken)
        needed = _inputs_of(problem) + ["selection"] * (problem.folds is not None)
        yield from (word for word in needed if word not in self.supports)
        for precision, values in (
            (self.dialect.input, [problem.X, problem.queries]),
            (self.dialect.target, [problem.y, problem.weights]),
            (self.dialect.output, problem.y),
        ):
            largest = _largest(values)
            if not largest <= (FLOAT32_MAX if precision == "float32" else math.inf):
                yield "numbers beyond the range of float32"
            elif largest == math.inf:
                yield "numbers beyond the range of a double"
        if excess := self.excess(problem):
            yield excess


def _inputs_of(problem: Problem) -> list[str]:
    uses = {
        "weights": problem.weights is not None,
        "categorical": any(column.kind == "categorical" for column in problem.columns),
        "ordered": any(column.kind == "ordered" for column in problem.columns),
        "missing": any(None in row for row in problem.X),
        "outputs": isinstance(problem.y[0], list),
    }
    return [word for word, used in uses.items() if used]


def _largest(values: Any) -> float:
    if isinstance(values, list):
        return max(map(_largest, values), default=0.0)
    return float(abs(values or 0))


def _in_doubles(problem: Problem) -> Problem:
    """Each real number as the nearest double, and each count, class and level as an integer."""
    criterion = problem.settings.get("criterion", "gini")
    columns = [column_document(column) for column in read_problem(problem).columns]
    settings = {"criterion": criterion}
    for name, value in problem.settings.items():
        if name in _REAL_SETTINGS + _COUNT_SETTINGS and value != "balanced":
            value = _numbers(value, whole=name in _COUNT_SETTINGS)
        if value is not None:
            settings[name] = value

    def rows(given: list[list[Any]]) -> list[list[Any]]:
        whole = [column.kind != "numeric" for column in problem.columns]
        return [[_numbers(*pair) for pair in zip(row, whole, strict=False)] for row in given]

    return replace(
        problem,
        columns=columns,
        X=rows(problem.X),
        y=_numbers(problem.y, whole=task_of(criterion) == "classification"),
        weights=_numbers(problem.weights, whole=False),
        settings=settings,
        queries=None if problem.queries is None else rows(problem.queries),
    )


def _numbers(written: Any, whole: bool) -> Any:
    if written is None:
        return None
    if isinstance(written, list):
        return [_numbers(each, whole) for each in written]
    number = read_number(written)
    if whole and isinstance(number, Fraction) and number.denominator == 1:
        return int(number)
    if isinstance(number, float):
        return None if math.isnan(number) else number
    return written if isinstance(written, float) else nearest_double(number)
