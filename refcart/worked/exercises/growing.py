"""Questions on choosing a split, and on growing a tree [exercise.topics]."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from refcart.cart.fitting import Fit
from refcart.cart.growing.candidates import Candidate, candidates, group
from refcart.cart.growing.search import best_in_column
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.cart.tree import Node, Summary
from refcart.data.table import Rows
from refcart.exact import Exact
from refcart.worked.claims import formulas
from refcart.worked.claims.nodes import class_counts
from refcart.worked.exercises.draft import QuizDraft, UnsuitableTable, cell_text, measure

_MOST_COLUMNS_COMPARED = 4
_MOST_CUTS_COMPARED = 3


def _all_candidates(sample: Sample, rows: Rows) -> Iterator[Candidate]:
    for column in range(len(sample.table.columns)):
        yield from candidates(sample, group(sample, rows, column))


def _losses(sample: Sample, rows: Rows, splits: Sequence[Candidate]) -> list[Exact]:
    """Minus each split's decrease of the node's impurity."""
    share = formulas.probability(sample, rows)
    return [-sample.decrease(each.left, each.right) / share for each in splits]


def one_split(draft: QuizDraft, random: Random) -> None:
    sample, root = draft.fit.sample, draft.fit.unpruned.root.measured
    splits = _splits_to_compare(draft)
    losses = _losses(sample, root.rows, splits)
    if len(splits) < 2 or not min(losses):
        raise UnsuitableTable(
            "There must be two ways to split the rows, and one must lower the impurity."
        )
    draft.compare(losses)
    draft.is_clear &= all(losses)
    draft.steps += [] if draft.has_classes else [root.value]
    draft.ask_impurity("impurity", root.impurity, root.n)
    for each in splits:
        _ask_about_split(draft, each.split)
    names = [sample.table.columns[each.column].name for each in splits]
    among, winner = [draft.condition(each.split) for each in splits], losses.index(min(losses))
    if len(set(names)) == len(names):
        draft.ask("best_column", names[winner], names, among=among)
    else:
        draft.ask("best_split", among[winner], among, among=among)


def _splits_to_compare(draft: QuizDraft) -> list[Candidate]:
    """The best split of each of the best columns; or the best few, if one column has them all."""
    sample = draft.fit.sample
    found = (best_in_column(sample, sample.rows, j) for j in range(len(sample.table.columns)))
    bests = sorted(filter(None, found), key=lambda best: -best.merit)[:_MOST_COLUMNS_COMPARED]
    draft.is_clear &= len(bests) > 1 and all(len(best.candidates) == 1 for best in bests)
    if len(bests) > 1:
        return sorted((best.candidates[0] for best in bests), key=lambda each: each.column)
    every = list(_all_candidates(sample, sample.rows))
    ranked = sorted(every, key=lambda each: -sample.merit(each.left, each.right))
    return [each for each in every if each in ranked[:_MOST_CUTS_COMPARED]]


def _ask_about_split(draft: QuizDraft, split: Split) -> None:
    sample, root = draft.fit.sample, draft.fit.unpruned.root.measured
    children = [Summary(sample, rows) for rows in split.divide(sample.table.X, root.rows)]
    sides = dict(
        zip((draft.condition(split), draft.condition(split, "right")), children, strict=True)
    )
    for where, child in sides.items():
        if draft.has_classes:
            draft.ask("counts", list(map(int, class_counts(sample, child.rows))), where=where)
        else:
            draft.ask("mean", child.value, where=where)
    for where, child in sides.items():
        draft.ask_impurity("impurity", child.impurity, child.n, where=where)
    weighted = formulas.total(*(child.risk for child in children))
    for quantity, value in (("split_impurity", weighted), ("decrease", root.risk - weighted)):
        draft.ask_impurity(quantity, value, root.n, split=draft.condition(split))
    draft.is_clear &= bool(weighted) and min(child.n for child in children) > 1


def whole_tree(draft: QuizDraft, random: Random) -> None:
    tree, sample = draft.fit.unpruned, draft.fit.sample
    if not (tree.root.split and tree.root.children):
        raise UnsuitableTable("No split lowers the impurity of these rows.")
    for node in tree.nodes:
        _check_clarity(draft, node)
    draft.is_clear &= 3 + draft.has_classes <= tree.n_leaves <= 5 or bool(sample.settings.max_depth)
    children = [tree.nodes[child] for child in tree.root.children]
    gain = formulas.total(tree.root.risk, *(-child.risk for child in children))
    offered = [draft.condition(each.split) for each in _all_candidates(sample, sample.rows)]
    draft.ask_impurity("impurity", tree.root.impurity, tree.root.n)
    draft.ask("best_split", draft.condition(tree.root.split), offered)
    draft.ask_impurity("decrease", gain, tree.root.n, node=0)
    if inner := [child for child in children if child.split]:
        child = max(inner, key=lambda each: each.n)
        _ask_about_child(draft, child, offered, random)
    draft.is_clear &= bool(inner) or sample.settings.max_depth == 1
    draft.ask("leaves", Fraction(tree.n_leaves))
    if sample.settings.max_depth is None:
        draft.ask("depth", Fraction(tree.depth))
    elif draft.has_classes:
        right = sum(node.n * max(node.shares) for node in tree.nodes if node.is_leaf)
        draft.ask("accuracy", Fraction(right, tree.root.n))
    else:
        left_over = sum(measure(node.measured) for node in tree.nodes if node.is_leaf)
        draft.ask("residual_deviance", left_over)
    _ask_for_predictions(draft, random)


def _check_clarity(draft: QuizDraft, node: Node) -> None:
    sample, rows = draft.fit.sample, node.measured.rows
    draft.steps += [measure(node.measured), *([] if draft.has_classes else [node.value])]
    if node.split:
        losses = _losses(sample, rows, list(_all_candidates(sample, rows)))
        draft.compare(losses)
        draft.is_clear &= min(losses) < 0
    elif draft.has_classes:
        draft.is_clear &= node.shares.count(max(node.shares)) == 1
    draft.is_clear &= node.stop not in ("no_split", "zero_gain") or not draft.has_classes


def _ask_about_child(draft: QuizDraft, child: Node, offered: list[str], random: Random) -> None:
    """Ask for a child's split. A row names the child, since its condition is an answer."""
    assert child.split
    sample, rows = draft.fit.sample, child.measured.rows
    answer = draft.condition(child.split)
    own = (draft.condition(each.split) for each in _all_candidates(sample, rows))
    choices = sorted({*offered, *own})
    draft.ask("best_split", answer, choices, row=random.choice(rows.tolist()) + 1, at_depth=1)


def _ask_for_predictions(draft: QuizDraft, random: Random) -> None:
    """Ask about two rows, new ones and in different leaves if possible."""
    table, tree = draft.fit.table, draft.fit.unpruned
    by_leaf: dict[int, tuple[bool, dict[str, Any]]] = {}
    known = set(zip(*(cells.tolist() for cells in table.X), strict=True))
    for _ in range(30):
        cells = [random.choice(column.tolist()) for column in table.X]
        if (leaf := _unambiguous_leaf(draft.fit, cells)) is not None and not by_leaf.get(
            leaf, [False]
        )[0]:
            pairs = zip(table.columns, cells, strict=True)
            row = {column.name: cell_text(column, cell) for column, cell in pairs}
            by_leaf[leaf] = tuple(cells) not in known, row
    draft.is_clear &= len(by_leaf) > 1
    for leaf in sorted(by_leaf, key=lambda leaf: not by_leaf[leaf][0])[:2]:
        value, classes = tree.nodes[leaf].value, table.targets[0].levels
        draft.ask("prediction", str(value) if classes else value, classes, row=by_leaf[leaf][1])


def _unambiguous_leaf(fit: Fit, cells: Sequence[Any]) -> int | None:
    """The leaf of a row, or None if that depends on where in a gap a threshold is put."""
    nodes, index = fit.unpruned.nodes, 0
    while (split := nodes[index].split) and (children := nodes[index].children):
        cell, column = cells[split.column], fit.table.X[split.column]
        left, right = (column[nodes[child].measured.rows].tolist() for child in children)
        if split.levels is None:
            sides = [cell <= max(left), cell >= min(right)]
        else:
            sides = [cell in left, cell in right]
        if not any(sides):
            return None
        index = children[sides.index(True)]
    return index
