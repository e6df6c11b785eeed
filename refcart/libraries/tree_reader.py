"""One of refcart's own trees as an ensemble [readers.own]."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.cart.pruning.path import Shape
from refcart.cart.splits import LEFT, UNKNOWN, Split
from refcart.cart.tree import Tree
from refcart.data.table import Column
from refcart.exact.floats import double_at_least, double_at_most
from refcart.formats.ensemble import Ensemble, FloatTree, Levels, NotPlainTrees


def from_tree(tree: Tree) -> Ensemble:
    """Read a tree. Raises `NotPlainTrees` if it does something that an ensemble cannot hold."""
    ensemble = splits_and_values(tree)
    classes, floats = ensemble.classes, ensemble.trees[0]
    if classes and len(tree.targets) > 1:
        raise NotPlainTrees("This classifier has several outputs.")
    if any(map(uses_surrogates, filter(None, tree.of_each_node("split")))):
        raise NotPlainTrees("This tree sends missing values by surrogates.")
    if classes:
        likeliest = floats.value.argmax(axis=1)
        nodes = zip(tree.of_each_node("value"), likeliest, floats.left < 0, strict=True)
        if any(is_leaf and label != classes[k] for label, k, is_leaf in nodes):
            raise NotPlainTrees("The label of some leaf is not its likeliest class.")
    return ensemble


def uses_surrogates(split: Split) -> bool:
    return bool(split.surrogates) or split.missing == "stay"


def splits_and_values(tree: Tree) -> Ensemble:
    """The tree without its surrogates and labels, and with all its outputs side by side."""
    classes = tree.targets[0].levels
    values = tree.of_each_node("shares" if classes else "value")
    values = map(np.hstack, values) if classes and tree.targets[1:] else values
    splits, weights = (list(tree.of_each_node(name)) for name in ("split", "weight"))
    return from_nodes(tree.shape, splits, weights, list(values), tree.columns, classes)


def from_nodes(
    shape: Shape,
    splits: Sequence[Split | None],
    weights: Sequence[Any],
    values: Sequence[Any],
    columns: Sequence[Column],
    classes: tuple[Any, ...],
) -> Ensemble:
    """An ensemble of one tree. Each of the first four lists has an entry for each node."""
    size = len(shape)
    left, right, column = (np.full(size, -1, np.intp) for _ in range(3))
    threshold, missing_left, levels = np.zeros(size), np.zeros(size, bool), {}
    for index, (split, children) in enumerate(zip(splits, shape, strict=True)):
        if split is None or children is None:
            continue
        is_left = weights[children[0]] >= weights[children[1]]  # [predict.unseen]
        is_left = split.missing == "left" if split.missing else is_left
        is_swapped = split.op in (">", ">=") and not columns[split.column].levels
        left[index], right[index] = children[::-1] if is_swapped else children
        column[index], missing_left[index] = split.column, is_left != is_swapped
        if columns[split.column].levels:
            levels[index] = _levels(split, columns[split.column], is_left)
        else:
            threshold[index] = _last_left(split)
    value = np.array(values, dtype=np.float64).reshape(size, -1)
    return Ensemble(
        "refcart",
        [FloatTree(left, right, column, threshold, missing_left, value, levels=levels)],
        len(columns),
        np.zeros(value.shape[1]),
        classes=classes or None,
        names=tuple(each.name for each in columns),
        categories={j: c.levels for j, c in enumerate(columns) if not _has_numbers(c)},
    )


def _has_numbers(column: Column) -> bool:
    """Whether the column's cells are numbers, so that any levels need no codes."""
    return all(isinstance(level, int | float) for level in column.levels)


def _levels(split: Split, column: Column, unseen_left: bool) -> Levels:
    indices = np.arange(len(column.levels), dtype=np.float64)
    codes = np.array(column.levels, np.float64) if _has_numbers(column) else indices
    sides = split.answers(indices)
    left, right = codes[sides == LEFT], codes[(sides != LEFT) & (sides != UNKNOWN)]
    return Levels(frozenset(left.tolist()), frozenset(right.tolist()), unseen_left)


def _last_left(split: Split) -> float:
    """The greatest double on the lower side of the threshold."""
    threshold = split.threshold
    assert threshold is not None
    if split.op in ("<=", ">"):
        return double_at_most(threshold) if isinstance(threshold, Fraction) else threshold
    first = double_at_least(threshold) if isinstance(threshold, Fraction) else threshold
    return float(np.nextafter(first, -np.inf))
