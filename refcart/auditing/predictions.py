"""Judging what a tree says about new rows, against its own structure [audit.predictions]."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.numbers import judge_shares, per_output, ratio_bound
from refcart.auditing.precision import as_cast, as_given
from refcart.auditing.report import Finding, passed
from refcart.auditing.sides import unseen_sides
from refcart.auditing.verdicts import is_within
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Sides
from refcart.cart.table import Cells, Rows
from refcart.exact import brief_text
from refcart.formats.reading import read_number

_RULE = "predict.route"


def judge_predictions(tree: Followed, queries: Sequence[Cells]) -> Iterator[tuple[int, Finding]]:
    """Findings, each with the leaf that its query should reach."""
    answer, precision = tree.case.answer, tree.case.dialect.input
    given = [as_given(cells, precision) for cells in queries]
    count = len(given[0])
    parts = {
        "predictions": answer.predictions,
        "probabilities": None if tree.case.arithmetic.is_regression else answer.probabilities,
        "leaves": answer.leaves,
        "decision_paths": answer.decision_paths,
    }
    reached = _leaves(tree, [as_cast(cells, precision) for cells in given], count)
    uncast = _leaves(tree, given, count) if precision == "float32" else reached
    for name, reported in parts.items():
        if reported is None:
            continue
        if len(reported) != count:
            message = f"There are {len(reported)} {name} for {count} queries."
            yield (
                0,
                Finding(_RULE, "wrong", "wrong-length", message, str(len(reported)), str(count)),
            )
            continue
        for row, said in enumerate(reported):
            yield (
                reached[row][0],
                _query(tree, name, said, reached[row], uncast[row], given, row).about(row),
            )


def _query(
    tree: Followed,
    name: str,
    said: Any,
    leaves: list[int],
    uncast: list[int],
    queries: Sequence[Cells],
    row: int,
) -> Finding:
    rule = "predict.value" if name == "probabilities" else _RULE
    verdicts = [_agreement(tree, name, said, leaf) for leaf in leaves]
    if set(verdicts) == {"exact"}:
        return passed(rule)
    cells = ", ".join(
        "missing" if (v := each[row]) != v else brief_text(_plain(v)) for each in queries
    )
    node = tree.nodes[leaves[0]]
    expected = {"predictions": node.value, "probabilities": node.shares, "leaves": leaves[0]}
    exact = str(expected.get(name, _way_to(tree, leaves[0])))
    message = (
        f"For the row ({cells}), {name} gives {said}; "
        f"the tree sends it to node {leaves[0]}, which gives {exact}."
    )
    if "exact" in verdicts:
        return Finding(
            rule, "tie", "equal-sides", f"{message} It may go either way.", str(said), exact
        )
    if "rounding" in verdicts:
        return Finding(rule, "rounding", "float-error", message, str(said), exact)
    if any(_agreement(tree, name, said, leaf) in ("exact", "rounding") for leaf in uncast):
        return Finding(rule, "rounding", "input-cast", message, str(said), exact)
    if "unchecked" in verdicts:
        return Finding(rule, "unchecked", "unjudged-leaf", message, str(said), exact)
    return Finding(rule, "wrong", "wrong-prediction", message, str(said), exact)


def _plain(cell: Any) -> Any:
    return float(cell) if isinstance(cell, np.floating) else cell


def _way_to(tree: Followed, place: int) -> list[int]:
    way = [place]
    while way[-1]:
        way.append(tree.parents[way[-1]])
    return way[::-1]


def _agreement(tree: Followed, name: str, said: Any, leaf: int) -> str:
    """How well one answer fits one leaf. The leaf's own numbers are judged elsewhere."""
    node, targets = tree.nodes[leaf], tree.case.table.targets
    if name in ("leaves", "decision_paths"):
        fits = said == leaf if name == "leaves" else sorted(said) == sorted(_way_to(tree, leaf))
        return "exact" if fits else "wrong"
    if said == (node.value if name == "predictions" else node.shares):
        return "exact"
    if not len(tree.rows(leaf)) or (name == "predictions" and node.value is None):
        return "unchecked"
    if name == "probabilities":
        verdicts = {f.verdict for f in judge_shares(tree.choices(leaf), _RULE, "Its", said)}
    else:
        values = (per_output(each, len(targets), "A prediction") for each in (said, node.value))
        verdicts = {_same_value(tree, leaf, *each) for each in zip(targets, *values, strict=True)}  # type: ignore[misc]
    return max(verdicts, key=("exact", "rounding", "unchecked", "wrong").index)


def _same_value(tree: Followed, leaf: int, target: Any, said: Any, value: Any) -> str:
    if target.levels:
        place = target.place_of(said)
        return "exact" if place is not None and place == target.place_of(value) else "wrong"
    observed, stored = read_number(said), read_number(value)
    if observed == stored:
        return "exact"
    slack, doubt = ratio_bound(tree.choices(leaf))()
    if not isinstance(stored, float) and is_within(observed, stored, stored, slack):
        return "rounding"
    return "unchecked" if doubt else "wrong"


def _leaves(tree: Followed, X: Sequence[Cells], count: int) -> list[list[int]]:
    """The nodes at which each query may end; more than one where a side is open."""
    ends: list[list[int]] = [[] for _ in range(count)]
    waiting = [(0, np.arange(count))]
    while waiting:
        place, rows = waiting.pop()
        children, staying = tree.shape[place], rows
        if children:
            sides, also = _sides(tree, place, X, rows)
            staying = rows[sides == UNKNOWN]
            for child, side in zip(children, (LEFT, RIGHT), strict=True):
                if len(going := rows[(sides == side) | (also == side)]):
                    waiting.append((child, going))
        for row in staying.tolist():
            ends[row].append(place)
    return ends


def _sides(tree: Followed, place: int, X: Sequence[Cells], rows: Rows) -> tuple[Sides, Sides]:
    """Each row's side, and another that is as lawful [predict.unseen]."""
    split = tree.split(place)
    sides = split.sides(X, rows)
    unlisted = np.zeros(len(rows), dtype=bool)
    if tree.case.table.columns[split.column].kind == "categorical" and split.right_levels is None:
        # The document does not say whether a level that the node never had counts as missing.
        had = tree.case.seen[split.column][tree.rows(place)]
        unlisted = ~np.isin(X[split.column][rows], had)
    also = np.where(unlisted & (sides != UNKNOWN), 1 - sides, sides).astype(np.int8)
    unknown = sides == UNKNOWN
    if unknown.any() and split.missing != "stay":
        tallies = (tree.choices(child).node.tally for child in tree.shape[place] or ())
        open_sides = unseen_sides(tree.choices(place), *tallies)
        for each, side in ((sides, open_sides[0]), (also, open_sides[-1])):
            each[unknown] = LEFT if side == "left" else RIGHT
    return sides, also
