"""Predictions that no lawful tree gives, as a report shows them."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from refcart.auditing.results.departures import shown
from refcart.auditing.results.findings import Finding
from refcart.auditing.tree.predictions import cell_text
from refcart.auditing.witness.refutation import Refutation
from refcart.conformance.results.verification import Example, LawfulAnswer, QueryAnswer
from refcart.conformance.running.judgement import Judgement
from refcart.exact import brief_text
from refcart.formats.reading import read_number

_MOST_CELLS = 10


def with_answers(example: Example, judgement: Judgement, finding: Finding) -> Finding:
    """Add the queries that show the finding to its example, and return it with them named."""
    assert judgement.all_queries is not None
    refutation, case = judgement.unseen.refutation, example.case
    example.answers = [_answer(refutation, k, judgement.all_queries[k]) for k in refutation.queries]
    given = case.input.queries or []
    added = [answer.query for answer in example.answers if answer.query not in given]
    case.input = structs.replace(case.input, queries=given + added)
    last = example.answers[-1]
    lawful = " or ".join(
        [each.text for each in last.lawful] + ["perhaps others"] * (not last.is_all)
    )
    if len(example.answers) == 1:
        case.catches = f"For {_row(last.query)} it predicts {last.observed}. Lawful trees give"
    else:
        pairs = " and ".join(f"{a.observed} for {_row(a.query)}" for a in example.answers)
        case.catches = (
            f"It predicts {pairs}. No one lawful tree gives them all: "
            "for the last, those that give the rest give"
        )
    case.catches += f" {lawful or 'something else'}."
    return replace(finding, message=case.catches, observed=last.observed, exact=lawful)


def _answer(refutation: Refutation, index: int, query: list[Any]) -> QueryAnswer:
    predicted, (alternatives, is_all) = refutation.predicted, refutation.alternatives(index)
    observed = _observed(predicted.predictions[index])
    if predicted.probabilities:
        observed += f" with probabilities {_observed(predicted.probabilities[index])}"
    lawful = [
        LawfulAnswer(
            text=_exact(value) + (f" with probabilities {_exact(shares)}" if shares else ""),
            path=list(path),
            rows=(rows + 1).tolist(),
        )
        for value, shares, path, rows in alternatives
    ]
    return QueryAnswer(query=query, observed=observed, lawful=lawful, is_all=is_all)


def _observed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_observed, value))}]"
    return shown(value).removesuffix(".0")


def _exact(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_exact, value))}]"
    return brief_text(read_number(value))


def _row(query: list[Any]) -> str:
    cells = ["missing" if cell is None else cell_text(cell) for cell in query[:_MOST_CELLS]]
    return f"the row ({', '.join(cells + ['…'] * (len(query) > _MOST_CELLS))})"
