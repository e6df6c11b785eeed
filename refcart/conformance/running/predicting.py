"""Judging an implementation that only predicts: choosing queries, and finding a lawful tree."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from refcart.auditing.bounds.precision import as_cast
from refcart.auditing.case import AuditCase
from refcart.auditing.results.departures import wrong_length
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.results.report import Report, note
from refcart.auditing.witness.judge import RULE, SearchOutcome, Witness, Witnesses
from refcart.auditing.witness.leaves import Predicted
from refcart.auditing.witness.refutation import Refutation
from refcart.conformance.generators.queries import Query, in_input_format, prediction_queries
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.data.table import Rows
from refcart.formats.documents import Answer, Problem
from refcart.formats.reading import read_rows

NO_LAWFUL_TREE = "no-lawful-tree"

_ENOUGH_QUERIES = 30
"""A case with more queries than this is a test of many queries, and gets no others."""
_UNDECIDED = (
    "No lawful tree was found that gives these predictions, but not all could be tried: there are "
    "too many ties, or no rounding bound holds on these numbers."
)
_HARM = "Each tree that may give these predictions does harm. In one of them: "


class UnseenTree:
    """The tree behind some predictions. `audit(answer, queries=...)` judges a guess at it."""

    def __init__(self, case: AuditCase, audit: Callable[..., Report]) -> None:
        self._case, self._audit = case, audit
        self._witnesses = Witnesses(case)
        self._predicted: Predicted
        self._count = 0
        """How many of the queries the last search had."""

    def queries(self, problem: Problem, capabilities: Capabilities) -> list[Query]:
        """The case's own queries, and those that tell lawful trees apart [protocol.predictions]."""
        given = in_input_format(problem.queries or [], problem, self._case.dialect)
        if len(given) > _ENOUGH_QUERIES:
            return given
        made = prediction_queries(self._witnesses.exact, problem, capabilities.has("missing"))
        most = capabilities.most("queries")
        if len(made) + len(given) > most:
            room = np.linspace(0, len(made) - 1, max(most - len(given), 0))
            made = [made[int(index)] for index in room]
        return made + [query for query in given if query not in made]

    def judged(self, queries: list[Query], reply: Answer) -> Witness:
        """The reply with a tree that gives it, if one was found, and the report on that."""
        predictions = reply.predictions or []
        shares = None if self._case.arithmetic.is_regression else reply.probabilities
        for name, part in (("predictions", predictions), ("probabilities", shares)):
            if part is not None and len(part) != len(queries):
                return _without_tree(
                    reply, wrong_length(RULE, name, len(part), len(queries), "queries")
                )
        columns = read_rows(queries, len(self._case.seen))
        X = [as_cast(cells, self._case.dialect.input) for cells in columns]
        self._predicted = Predicted(X, predictions, shares)
        result = self._found(len(queries))
        if not result.is_complete and self._case.table.n_rows < len(queries):
            # The first queries are the rows. They leave less open, and may rule out every tree.
            fewer = self._found(self._case.table.n_rows)
            result = fewer if fewer.is_refuted else result
        if result.is_refuted:
            message = "No lawful tree gives these predictions."
            return _without_tree(reply, Finding(RULE, "wrong", NO_LAWFUL_TREE, message))
        if result.witness is None or not result.witness.answer.predictions:
            return _without_tree(reply, Finding(RULE, "unchecked", "search-cut-short", _UNDECIDED))
        answer, report = result.witness
        for index, finding in enumerate(report.noted):
            if finding.verdict == "harmful":
                report.noted[index] = replace(finding, message=_HARM + finding.message)
        if not report.counts["unchecked"]:
            note(report, [passed(RULE)])
        answer.predictions, answer.probabilities = reply.predictions, reply.probabilities
        return Witness(answer, report)

    def _found(self, count: int) -> SearchOutcome:
        self._count = count
        return self._witnesses.find(self._predicted, np.arange(count), self._audited)

    def _audited(self, answer: Answer, queries: Rows) -> Report:
        return self._audit(answer, queries=[cells[queries] for cells in self._predicted.X])

    @cached_property
    def refutation(self) -> Refutation:
        """The evidence, once `judged` has found that no lawful tree gives the reply."""
        return Refutation(self._witnesses, self._predicted, self._count, self._audited)


def _without_tree(reply: Answer, finding: Finding) -> Witness:
    note(report := Report(), [finding])
    return Witness(reply, report)
