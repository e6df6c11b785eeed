"""Judging predictions for new rows against the tree's own structure [audit.predictions]."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from refcart.auditing.bounds.precision import as_cast, as_given
from refcart.auditing.bulk.splits import Splits
from refcart.auditing.following import Followed
from refcart.auditing.node.numbers import judge_all_shares, judge_value, per_output
from refcart.auditing.node.options import unseen_ways
from refcart.auditing.results.departures import is_within, shown, wrong_length
from refcart.auditing.results.findings import BEST_TO_WORST, Finding, Verdict, passed
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side
from refcart.data.table import Cells, Rows
from refcart.exact import brief_text
from refcart.formats.reading import read_number

_RULE = "predict.route"


def judge_predictions(
    tree: Followed, queries: Sequence[Cells], splits: Splits | None
) -> Iterator[tuple[int, Finding]]:
    """Judge each query. Each finding comes with the leaf that the query should reach."""
    answer, precision = tree.case.answer, tree.case.dialect.input
    given = [as_given(cells, precision) for cells in queries]
    count = len(given[0])
    parts = {
        "predictions": answer.predictions,
        "probabilities": None if tree.case.arithmetic.is_regression else answer.probabilities,
        "leaves": answer.leaves,
        "decision_paths": answer.decision_paths,
    }
    reached = ends_of(tree, [as_cast(cells, precision) for cells in given], count, splits)
    uncast = cache(lambda: ends_of(tree, given, count) if precision == "float32" else reached)
    for name, reported in parts.items():
        if reported is None:
            continue
        if len(reported) != count:
            yield 0, wrong_length(_RULE, name, len(reported), count, "queries")
            continue
        for row, said in enumerate(reported):
            leaves = reached[row]
            verdicts = {agreement(tree, name, said, leaf) for leaf in leaves}
            finding = passed(_rule_of(name))
            if verdicts != {"exact"}:
                query = [x[row] for x in given]
                finding = _departure(tree, name, said, leaves[0], verdicts, uncast()[row], query)
            yield leaves[0], finding.about(row)


def _rule_of(name: str) -> str:
    return "predict.value" if name == "probabilities" else _RULE


def _departure(
    tree: Followed,
    name: str,
    said: Any,
    leaf: int,
    verdicts: set[Verdict],
    uncast: list[int],
    query: list[Any],
) -> Finding:
    """`verdicts` are those at `leaf`, and at any other leaf that the query may reach."""
    rule, node = _rule_of(name), tree.nodes[leaf]
    expected = {"predictions": node.value, "probabilities": node.shares, "leaves": leaf}
    observed, exact = shown(said), shown(expected.get(name, tree.way_to(leaf)))
    message = (
        f"For the row ({', '.join(map(cell_text, query))}), {name} gives {observed}; "
        f"the tree sends it to node {leaf}, which gives {exact}."
    )
    if "exact" in verdicts:
        message += " It may go either way."
        return Finding(rule, "tie", "equal-sides", message, observed, exact)
    if "rounding" in verdicts:
        return Finding(rule, "rounding", "float-error", message, observed, exact)
    if any(agreement(tree, name, said, each) in ("exact", "rounding") for each in uncast):
        return Finding(rule, "rounding", "input-cast", message, observed, exact)
    if "harmful" in verdicts:
        return Finding(rule, "harmful", "float-error", message, observed, exact)
    if "unchecked" in verdicts:
        return Finding(rule, "unchecked", "unjudged-leaf", message, observed, exact)
    return Finding(rule, "wrong", "wrong-prediction", message, observed, exact)


def cell_text(cell: Any) -> str:
    if cell != cell:
        return "missing"
    return brief_text(float(cell) if isinstance(cell, float) else cell).removesuffix(".0")


def agreement(tree: Followed, name: str, said: Any, leaf: int) -> Verdict:
    """How well one answer fits one leaf. The leaf's own numbers are judged elsewhere."""
    node, targets = tree.nodes[leaf], tree.case.table.targets
    if name in ("leaves", "decision_paths"):
        fits = said == leaf if name == "leaves" else sorted(said) == sorted(tree.way_to(leaf))
        return "exact" if fits else "wrong"
    if said == (node.value if name == "predictions" else node.shares):
        return "exact"
    if not len(tree.rows(leaf)) or (name == "predictions" and node.value is None):
        return "unchecked"
    if name == "probabilities":
        verdicts = {f.verdict for f in judge_all_shares(tree, leaf, said)}
    else:
        values = (per_output(each, len(targets), "A prediction") for each in (said, node.value))
        pairs = enumerate(zip(*values, strict=True))
        verdicts = {_same_value(tree, leaf, output, *pair) for output, pair in pairs}
    return max(verdicts, key=BEST_TO_WORST.index)


def _same_value(tree: Followed, leaf: int, output: int, said: Any, value: Any) -> Verdict:
    if (target := tree.case.table.targets[output]).levels:
        index = target.index_of(said)
        return "exact" if index is not None and index == target.index_of(value) else "wrong"
    observed, stored, at = read_number(said), read_number(value), tree.options(leaf)
    if observed == stored:
        return "exact"
    slack = at.value_error(output)
    is_near = not isinstance(stored, float) and is_within(observed, stored, stored, slack)
    if not (is_near or at.numbers_doubt):
        return "wrong"
    if judge_value(tree, leaf, output, said).verdict == "harmful":
        return "harmful"
    return "rounding" if is_near else "unchecked"


def ends_of(
    tree: Followed, X: Sequence[Cells], count: int, splits: Splits | None = None
) -> list[list[int]]:
    """The nodes at which each query may end; more than one where a side is open."""
    sure = splits.sure_leaves(X) if splits else np.full(count, -1)
    ends = [[leaf] if leaf >= 0 else [] for leaf in sure.tolist()]
    waiting = [(0, np.flatnonzero(sure < 0))] if (sure < 0).any() else []
    while waiting:
        index, rows = waiting.pop()
        staying = rows
        if children := tree.shape[index]:
            *going, staying = _parts(tree, index, X, rows)
            waiting += [each for each in zip(children, going, strict=True) if len(each[1])]
        for row in staying.tolist():
            ends[row].append(index)
    return ends


def _parts(tree: Followed, index: int, X: Sequence[Cells], rows: Rows) -> list[Rows]:
    """The rows that may go left, go right and stay. One may be in several [predict.unseen]."""
    split = tree.split(index)
    sides = split.sides(X, rows)
    unplaced, may_go = sides == UNKNOWN, {"left": sides == LEFT, "right": sides == RIGHT}
    if tree.case.table.columns[split.column].kind == "categorical" and split.right_levels is None:
        # The document does not say whether a level that the node never had counts as missing.
        had = tree.case.seen[split.column][tree.rows(index)]
        unlisted = ~np.isin(X[split.column][rows], had) & ~unplaced
        may_go = {side: each | unlisted for side, each in may_go.items()}
    ways: list[Side | None] = [None]
    if unplaced.any() and split.missing != "stay":
        ways = unseen_ways(tree.options(index), *tree.child_tallies(index))
    going = [rows[each | unplaced & (side in ways)] for side, each in may_go.items()]
    return [*going, rows[unplaced & (None in ways)]]
