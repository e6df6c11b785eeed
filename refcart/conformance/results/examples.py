"""A failing case as a report shows it: its tree, and what was done beside what was due."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from refcart.auditing.following import Followed
from refcart.auditing.results.departures import shown
from refcart.auditing.results.findings import Finding
from refcart.auditing.tree.predictions import cell_text
from refcart.auditing.witness.refutation import Refutation
from refcart.cart.growing.growth import decide
from refcart.cart.growing.search import best_splits
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.cart.tree import Summary
from refcart.conformance.results.verification import (
    Decision,
    DrawnNode,
    Example,
    LawfulAnswer,
    QueryAnswer,
)
from refcart.conformance.running.judgement import Judgement
from refcart.data.table import Rows
from refcart.errors import InputError
from refcart.exact import brief_text, decimal_text
from refcart.formats.documents import Case
from refcart.formats.files import FORMAT
from refcart.formats.reading import read_number

_ABOUT_ONE_NODE = ("split.", "stop.", "missing.best-side", "missing.present-only")
_MOST_CELLS = 10


def example_of(judgement: Judgement, name: str, finding: Finding | None) -> Example:
    rules, catches = ([finding.rule], finding.message) if finding else ([], "")
    case = Case(format=FORMAT, name=name, rules=rules, catches=catches, input=judgement.problem)
    if judgement.no_answer or not (verdicts := judgement.report.node_verdicts):
        return Example(case=case, tree=[])
    tree = judgement.followed()
    drawn = [
        DrawnNode(
            text=_text(tree, index),
            rows=len(tree.counted(index)),
            verdict=verdict,
            children=list(tree.shape[index] or ()),
        )
        for index, verdict in enumerate(verdicts)
    ]
    example = Example(case=case, tree=drawn)
    if finding and finding.node is not None and _is_local(finding):
        _add_decisions(example, judgement.followed(finding.tree), finding.node)
    return example


def _is_local(finding: Finding) -> bool:
    """Whether the right decision depends only on the node's own rows."""
    return finding.rule.startswith(_ABOUT_ONE_NODE) and finding.rule != "stop.max-leaf-nodes"


def _text(tree: Followed, index: int) -> str:
    if tree.shape[index]:
        return tree.split(index).condition(tree.case.table.columns)
    value = tree.nodes[index].value
    shown = ", ".join(map(_number_text, value if isinstance(value, list) else [value]))
    return f"{'class' if tree.case.table.task == 'classification' else 'value'} {shown}"


def _number_text(written: object) -> str:
    try:
        number = read_number(written)
    except InputError:
        return ascii(written)
    return str(number) if isinstance(number, float) else decimal_text(number)


def _add_decisions(example: Example, tree: Followed, index: int) -> None:
    sample, rows = tree.case.sample, tree.rows(index)
    if not len(rows):
        return
    split = tree.split(index) if tree.shape[index] else None
    example.observed = _leaf(rows, "a leaf")
    if split:
        left, right = map(tree.rows, tree.shape[index] or ())
        example.observed = _division(sample, split, left, right)
    search = tree.case.engine.best_in_column
    decision = decide(Summary(sample, rows), tree.depths[index], search)
    if isinstance(decision, str):
        example.exact = _leaf(rows, f"a leaf: {decision}")
    elif best := best_splits(sample, rows, search):
        # Of the splits that tie, the nearest to the observed one makes the difference plainest.
        splits = [candidate.split for candidate in best.candidates]
        nearest = next((s for s in splits if split and s.column == split.column), splits[0])
        example.exact = _division(sample, nearest, *nearest.divide(sample.table.X, rows))


def _leaf(rows: Rows, text: str) -> Decision:
    return Decision(text=text, left=(rows + 1).tolist(), right=None, decrease=None)


def _division(sample: Sample, split: Split, left: Rows, right: Rows) -> Decision:
    # Under surrogates, a split is judged on the rows that have its column.
    judged = [left, right]
    if sample.settings.missing == "surrogate":
        cells = sample.table.X[split.column]
        judged = [rows[cells[rows] == cells[rows]] for rows in judged]
    decrease = sample.decrease(*map(sample.tally, judged)) if all(map(len, judged)) else None
    return Decision(
        text=split.condition(sample.table.columns),
        left=(left + 1).tolist(),
        right=(right + 1).tolist(),
        decrease=None if decrease is None else brief_text(decrease),
    )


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
