"""A judged case as a report shows it: the tree, and the two decisions side by side."""

from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.growth import decide
from refcart.cart.growing.search import best_splits
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.cart.tree import Summary
from refcart.conformance.results.verification import Decision, DrawnNode, Example
from refcart.conformance.running.judgement import Judgement
from refcart.data.table import Rows
from refcart.errors import InputError
from refcart.exact import brief_text, decimal_text
from refcart.formats.documents import Case
from refcart.formats.files import FORMAT
from refcart.formats.reading import read_number

_ABOUT_ONE_NODE = ("split.", "stop.", "missing.best-side", "missing.present-only")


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
