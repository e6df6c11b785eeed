"""What the probes share: a way to ask about a table, and the keys that were found so far."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from msgspec.structs import replace

from refcart.auditing.bounds.precision import as_cast
from refcart.auditing.results.findings import Finding, reaches
from refcart.cart.settings import task_of
from refcart.conformance.generators.case_data import CaseData, Feature, features_of, float_cells
from refcart.conformance.generators.queries import Query
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import NoAnswer
from refcart.conformance.running.judgement import Judgement
from refcart.conformance.running.judging import ask
from refcart.data.table import Task
from refcart.errors import InputError
from refcart.formats.documents import Answer, Dialect, Problem
from refcart.formats.reading import read_number, read_problem, read_rows, read_shape, read_split

Keys: TypeAlias = Mapping[str, Any]

REGRESSION: Task = "regression"
CLASSES: Task = "classification"
_USUAL = ("squared_error", "gini", "entropy")
_MOST_RESTARTS = 8
"""An adapter that keeps crashing or hanging is asked no more."""


class CannotTell(Exception):
    """The implementation gave no answer that a probe can read."""


UNREADABLE = (CannotTell, NoAnswer, InputError)
"""A probe tells nothing if its table cannot be sent, or if the answer is missing or malformed."""


def table(x: Sequence[Any], y: Sequence[Any], weights: Any = None, **settings: Any) -> CaseData:
    """`x` is a column, a list of columns, or a string with a letter for each row's level."""
    if isinstance(x, str):
        levels = [ord(letter) - ord("a") for letter in x]
        features = [Feature(levels, "categorical", max(levels) + 1)]
    else:
        features = features_of(x if isinstance(x[0], list) else [x])
    return CaseData(features, [list(y)], settings, weights and float_cells(weights))


class Prober:
    """Keeps the connection under the keys found so far, starting from the `assumed` ones."""

    def __init__(self, connection: Connection, assumed: Keys) -> None:
        self.connection, self.offers = connection, connection.capabilities
        self.found: dict[str, Any] = dict(assumed)
        self.evidence: dict[str, str] = {}
        """For each key that was found, and for each whose probe fitted no value."""
        self._restarts = connection.restarts + _MOST_RESTARTS
        self._asked: dict[str, Judgement] = {}
        offered = sorted(self.offers.criteria, key=lambda name: name not in _USUAL)
        self.criteria = {task_of(name): name for name in reversed(offered)}
        """For each task that is offered, its most usual criterion."""
        connection.use(Dialect(**assumed))

    @property
    def dialect(self) -> Dialect:
        return self.connection.capabilities.dialect

    @property
    def with_surrogates(self) -> dict[str, Any] | None:
        """The settings under which it uses surrogates; None if it never does."""
        if self.dialect.missing == "surrogate":
            return {}
        return self.offers.surrogate_setting or None

    def declare(self, keys: Keys, evidence: str) -> None:
        self.found |= keys
        self.evidence |= dict.fromkeys(keys, evidence)
        self.connection.use(Dialect(**self.found))

    def withdraw(self, key: str) -> None:
        del self.found[key], self.evidence[key]
        self.connection.use(Dialect(**self.found))

    def problem(self, data: CaseData, task: Task | None = None) -> Problem:
        """The table as a request for this task; by default regression, if that is offered."""
        task = task or (REGRESSION if REGRESSION in self.criteria else CLASSES)
        if task not in self.criteria:
            raise CannotTell
        data = data.with_settings(criterion=data.settings.get("criterion", self.criteria[task]))
        return self.connection.capabilities.sendable(data.problem())

    def _answer(self, problem: Problem, queries: list[Query]) -> Answer:
        if self.connection.restarts > self._restarts:
            raise CannotTell
        if self.offers.shows_tree:
            return self.connection.ask(replace(problem, queries=[]))
        answer = self.connection.ask(replace(problem, queries=queries))
        if len(answer.predictions or ()) != len(queries):
            raise CannotTell
        return answer

    def ends(self, data: CaseData, queries: list[Query] | None = None) -> list[Any]:
        """The leaf of each query (by default, each row); or its prediction, if no tree is shown."""
        problem = self.problem(data)
        answer = self._answer(problem, queries := queries or problem.X)
        if not self.offers.shows_tree:
            shares: list[Any] = answer.probabilities or [None] * len(queries)
            return list(map(repr, zip(answer.predictions or (), shares, strict=False)))
        return _leaves(answer, problem, queries, self.dialect)

    def splits(self, data: CaseData) -> bool:
        """Whether it makes any split at all."""
        if self.offers.shows_tree:
            return len(self._answer(self.problem(data), []).tree.nodes) > 1
        return len(set(self.ends(data))) > 1

    def first_value(self, data: CaseData) -> Fraction:
        """What it predicts for the first row, in a regression."""
        problem = self.problem(data, REGRESSION)
        answer = self._answer(problem, query := problem.X[:1])
        values: Sequence[Any] = answer.predictions or ()
        if self.offers.shows_tree:
            values = [answer.tree.nodes[_leaves(answer, problem, query, self.dialect)[0]].value]
        if isinstance(number := read_number(values[0]), Fraction):
            return number
        raise CannotTell

    def root(self, y: Sequence[float], task: Task) -> dict[str, Fraction]:
        """The `value` and the `impurity` that it gives for a table that cannot be split."""
        answer = self._answer(self.problem(table([0] * len(y), y), task), [[0.0]])
        node = answer.tree.nodes[0] if answer.tree.nodes else None
        value = node.value if node else next(iter(answer.predictions or ()), None)
        shares = node.shares if node else next(iter(answer.probabilities or ()), None)
        numbers = {
            "value": value if task == REGRESSION else shares and shares[-1],
            "impurity": node and (node.risk if node.impurity is None else node.impurity),
        }
        read = {key: read_number(n) for key, n in numbers.items() if n is not None}
        return {key: number for key, number in read.items() if isinstance(number, Fraction)}

    def departures(self, problem: Problem, rules: tuple[str, ...], keys: Keys) -> list[Finding]:
        """The findings under `rules` that are harmful or worse, if `keys` are declared too."""
        if (name := repr((problem, rules))) not in self._asked:
            if self.connection.restarts > self._restarts:
                raise CannotTell
            # Queries cost a second request, and a tree that is shown needs none to be judged.
            is_queried = "predict." in rules or not self.offers.shows_tree
            sent = problem if is_queried else replace(problem, queries=[])
            self._asked[name] = ask(self.connection, sent)
        if self._asked[name].no_answer:
            raise CannotTell
        # A tree with surrogates is malformed where there should be none.
        if (judged := self._asked[name].under(replace(self.dialect, **keys))).no_answer:
            return [Finding("protocol.reply", "wrong", "malformed", str(judged.no_answer))]
        return [
            finding
            for finding in judged.report.noted
            if reaches(finding.verdict, "harmful") and finding.cause != "unknown-bins"
            if finding.rule.startswith((*rules, "predict.lawful"))
        ]

    def is_wrong(self, data: CaseData, rules: tuple[str, ...], keys: Keys) -> bool:
        found = self.departures(self.problem(data), rules, keys)
        return any(finding.verdict == "wrong" for finding in found)


def _leaves(answer: Answer, problem: Problem, queries: list[Query], dialect: Dialect) -> list[int]:
    """The leaf of each query, or the inner node whose split gives it no side."""
    nodes, columns = answer.tree.nodes, read_problem(problem).columns
    X = [as_cast(cells, dialect.input) for cells in read_rows(queries, len(columns))]
    shape, ends = read_shape(nodes), np.zeros(len(queries), dtype=int)
    waiting = [(0, np.arange(len(queries)))]
    for index, rows in waiting:
        ends[rows] = index
        if (children := shape[index]) and (question := nodes[index].split):
            parts = read_split(question, columns, index).divide(X, rows)
            waiting += zip(children, parts, strict=True)
    return ends.tolist()
