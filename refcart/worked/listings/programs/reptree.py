"""The rows that Weka's REPTree holds out, and its leaves' numbers on them [listing.reptree]."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from refcart.auditing.following import Followed
from refcart.data.table import Rows, Table, is_missing, nearest_doubles
from refcart.errors import InputError
from refcart.exact import nearest_double
from refcart.worked.listings.model import Listed, ListedNode, TableView
from refcart.worked.listings.printed_numbers import within
from refcart.worked.listings.programs.parsing import NUMBER
from refcart.worked.printed import read_output
from refcart.worked.results import Result, doubted, statement

NUMBERS = ("n", "error", "held-out n", "held-out error")
_OTHER_ROWS = (
    "REPTree held out other rows than refcart finds. Give the table in the same order, and the "
    "line of Weka's output that has its options."
)


def read_task(listed: Listed) -> None:
    """Make it a regression tree if the labels or the errors are not whole numbers."""
    leaves = [node for node in listed.nodes if node.label is not None]
    if not all(re.fullmatch(NUMBER, leaf.label or "", re.ASCII) for leaf in leaves):
        return
    numbers = [dict(leaf.other_numbers, label=read_output(leaf.label or "")) for leaf in leaves]
    parts = {what for each in numbers for what, printed in each.items() if printed.value % 1}
    if "label" in parts or ("error" in parts and "n" not in parts):
        listed.task = "regression"
        for leaf in leaves:
            leaf.value, leaf.label = read_output(leaf.label or ""), None


class _JavaRandom:
    """The generator that the documentation of java.util.Random specifies."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ 0x5DEECE66D) % 2**48

    def below(self, bound: int) -> int:
        while True:
            self._state = (self._state * 0x5DEECE66D + 11) % 2**48
            bits = self._state >> 17
            if bound & (bound - 1) == 0:
                return bound * bits >> 31
            if bits - bits % bound + bound <= 2**31:
                return bits % bound


def _held_out(table: Table, folds: int, seed: int) -> Rows:
    """The first fold of the rows, once they are shuffled, and stratified if they have classes."""
    order, random = list(range(table.n_rows)), _JavaRandom(seed)
    for last in range(len(order) - 1, 0, -1):
        other = random.below(last + 1)
        order[last], order[other] = order[other], order[last]
    if table.task == "classification":
        labels, gathered = table.y[0].tolist(), 0
        while gathered < len(order):
            label = labels[order[gathered]]
            for later in range(gathered, len(order)):
                if labels[order[later]] == label:
                    order[gathered], order[later] = order[later], order[gathered]
                    gathered += 1
        order = order[::folds]
    return np.array(order[: -(-table.n_rows // folds)], dtype=np.intp)


def views(listed: Listed, table: Table, wrong_subjects: str) -> Iterator[TableView]:
    table = replace(table, X=list(map(nearest_doubles, table.X)))
    leaves = [dict(node.other_numbers) for node in listed.nodes if node.other_numbers]
    grown, held = (sum(leaf[what].value for leaf in leaves) for what in ("n", "held-out n"))
    rows, assumed = np.arange(0), {}
    # One miscopied count must not make an unpruned tree look pruned.
    if held and grown < table.n_rows:
        folds = int(Fraction(listed.options.get("N", 0))) or round(
            table.n_rows / (table.n_rows - grown)
        )
        if not 2 <= folds <= table.n_rows:
            folds = 3
        seed = int(Fraction(listed.options.get("S", 1)))
        rows, assumed = _held_out(table, folds, seed), {"folds": str(folds), "seed": str(seed)}
    if len(rows) == table.n_rows:
        raise InputError("The table has too few rows for REPTree to hold some out.")
    growing = table.take(np.setdiff1d(np.arange(table.n_rows), rows))
    yield TableView(growing, assumed, partial(_leaf_results, table.take(rows)))
    if (
        len(rows)
        and len(set(re.findall(r"(line \d+|root), [\w -]*(?:n|error)\b", wrong_subjects))) > 1
    ):
        yield TableView(growing, assumed, partial(_leaf_results, table.take(rows)), _OTHER_ROWS)


def _reaching(held: Table, tree: Followed, index: int) -> Rows:
    rows, way = np.arange(held.n_rows), tree.way_to(index)
    for parent, child in pairwise(way):
        split = replace(tree.split(parent), missing=None)
        if isinstance(split.threshold, Fraction):
            split = replace(split, op="<", threshold=nearest_double(split.threshold))
        rows = split.divide(held.X, rows)[child != tree.nodes[parent].left]
    return rows


def _leaf_results(
    held: Table, tree: Followed, index: int, node: ListedNode, classes: Mapping[str | None, int]
) -> Iterator[Result]:
    """A leaf predicts from its growing and held-out rows; its errors use the growing rows' mean."""
    if node.children:
        return
    at, rows = tree.options(index), _reaching(held, tree, index)
    weights = [Fraction(1) if held.weights is None else Fraction(held.weights[row]) for row in rows]
    others = list(zip(map(Fraction, held.y[0][rows].tolist()), weights, strict=True))
    exact: list[Any] = [at.node.weight]
    results = []
    if node.value:
        mean, total = at.node.value, sum(weight * y for y, weight in others)
        overall = (mean * at.node.weight + total) / (at.node.weight + sum(weights))
        results.append(node.about("value", within(node.value, overall, at.value_error(0))))
        squares = sum((weight * (y - mean) ** 2 for y, weight in others), Fraction(0))
        exact += [at.node.impurity, sum(weights), squares / (sum(weights) or 1)]
    else:
        counts = at.sample.class_weights(at.node.tally)
        votes = [c + sum(w for y, w in others if y == k) for k, c in enumerate(counts)]
        best, label = votes.index(max(votes)), classes[node.label]
        truth = str(at.case.table.targets[0].levels[best])
        results.append(
            node.about("class", statement(votes[label] == votes[best], truth), node.label)
        )
        errors = sum(weight for y, weight in others if y != label)
        exact += [at.node.weight - counts[label], sum(weights), errors]
    for (what, printed), value in zip(node.other_numbers, exact, strict=True):
        results.append(node.about(what, within(printed, Fraction(value), at.frame.g * value)))
    gaps = any(is_missing(cells).any() for cells in held.X)
    doubt = "Weka sends a part of a held-out row with a missing value down each branch."
    yield from (doubted(result, doubt if gaps else None) for result in results)
