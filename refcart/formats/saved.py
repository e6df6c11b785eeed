"""Saving a tree to a file, and loading an equal tree from it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

import msgspec

from refcart.cart.fitting import Fit, fit_of
from refcart.cart.pruning.path import depths
from refcart.cart.settings import task_of
from refcart.cart.splits import Split
from refcart.cart.tree import Node, Stop, StoredSummary, Tree
from refcart.data.table import Column
from refcart.errors import InputError, located, unknown_name
from refcart.exact import Exact, rational_text
from refcart.formats.documents import (
    NodeDocument,
    QuestionDocument,
    Reading,
    SplitDocument,
    TreeDocument,
)
from refcart.formats.files import FORMAT, indented, read_bytes, write_whole
from refcart.formats.reading import (
    parse_fit_document,
    read_column,
    read_number,
    read_shape,
    read_split,
)
from refcart.formats.writing import EXACT_DIALECT, settings_document, tree_document


def save(tree: Tree | Fit, path: str | Path) -> None:
    """Write a tree, or a fit's chosen tree, as JSON. If that fails, the file is left as it was."""
    if not isinstance(tree := fit_of(tree), Tree | Fit):
        raise InputError(
            f"save takes a Tree, a Fit or an estimator of ours, and then a path; not {tree!r:.60}."
        )
    write_tree(tree, path, Reading())


def write_tree(tree: Tree | Fit, path: str | Path, reading: Reading) -> None:
    """Save a tree, with a fit's settings for `audit` and the `reading` options for `predict`."""
    document: dict[str, Any] = {"format": FORMAT}
    if reading != Reading():
        document["reading"] = reading
    if isinstance(tree, Fit):
        fit, settings, tree = tree, tree.settings, tree.chosen_tree
        if fit.selection:
            settings = replace(settings, ccp_alpha=fit.path[fit.selection.chosen].alpha, cp=None)
        document |= {"dialect": EXACT_DIALECT, "settings": settings_document(settings)}
    # Encode first and indent later, so that the nodes' documents are freed in between.
    encoded = msgspec.json.encode(document | msgspec.structs.asdict(tree_document(tree)))
    write_whole(path, indented(encoded))


def load(path: str | Path) -> Tree:
    """The tree that `save` wrote, or the `tree` of `refcart fit --json`."""
    return load_with_reading(path)[0]


def load_with_reading(path: str | Path) -> tuple[Tree, Reading | None]:
    document = parse_fit_document(read_bytes(path), str(path))
    with located(path):
        return tree_of(document.tree), document.reading


def tree_of(document: TreeDocument) -> Tree:
    if not (document.columns and document.targets and document.criterion):
        raise InputError("A saved tree needs criterion, columns and targets; this lacks some.")
    columns = tuple(map(read_column, document.columns))
    targets = tuple(map(read_column, document.targets))
    classes = task_of(document.criterion) == "classification"
    if any(bool(target.levels) != classes for target in targets):
        raise InputError(f"The targets do not suit the criterion {document.criterion}.")
    depth = depths(read_shape(document.nodes))
    nodes = [_node(node, k, depth[k], columns, targets) for k, node in enumerate(document.nodes)]
    return Tree(nodes, columns, targets, document.criterion)


def _node(
    node: NodeDocument, index: int, depth: int, columns: Sequence[Column], targets: Sequence[Column]
) -> Node:
    split = None if node.split is None else read_split(node.split, columns, index)
    try:
        if node.split and split:
            split = _restored(split, node.split, columns)
        stop: Any = node.stop
        if stop not in (None, *get_args(Stop)):
            raise unknown_name("stop", stop, get_args(Stop))
        return Node(_summary(node, targets), depth, split, node.left, node.right, stop)
    except InputError as error:
        raise type(error)(f"Node {index}: {error}") from None


def _restored(split: Split, document: SplitDocument, columns: Sequence[Column]) -> Split:
    if split.missing == "stay":
        raise InputError("every row must reach a leaf, so missing cannot be 'stay'.")
    surrogates = tuple(
        replace(each, split=_with_threshold(each.split, written, columns))
        for each, written in zip(split.surrogates, document.surrogates or (), strict=True)
    )
    return replace(_with_threshold(split, document, columns), surrogates=surrogates)


def _with_threshold(split: Split, document: QuestionDocument, columns: Sequence[Column]) -> Split:
    """An ordered split is stored as its left levels. Restore its threshold [split.ordered]."""
    column = columns[split.column]
    if column.kind != "ordered" or split.levels is None or document.threshold is None:
        return split
    threshold = math.inf if document.threshold == "inf" else _rational(document.threshold)
    cut = replace(split, op="<=" if 0 in split.levels else ">", threshold=threshold, levels=None)
    if cut.level_sides(column) != split.level_sides(column):
        raise InputError("its threshold and its levels disagree.")
    return cut


def _summary(node: NodeDocument, targets: Sequence[Column]) -> StoredSummary:
    for name in ("n", "value", "impurity", "risk", *(["shares"] if targets[0].levels else [])):
        if getattr(node, name) is None:
            raise InputError(f"{name} is missing. A saved tree needs it at every node.")
    n = _rational(node.n)
    if n.denominator != 1:
        raise InputError(f"n must be a whole number, not {rational_text(n)}.")
    return StoredSummary(
        int(n),
        n if node.weight is None else _rational(node.weight),
        _for_outputs(_value, node.value, targets),
        _for_outputs(_shares, node.shares, targets) if targets[0].levels else None,
        _exact(node.impurity),
        _exact(node.risk),
    )


def _for_outputs(read: Any, written: Any, targets: Sequence[Column]) -> Any:
    if len(targets) == 1:
        return read(written, targets[0])
    if not isinstance(written, list) or len(written) != len(targets):
        raise InputError(f"value and shares need an entry for each of {len(targets)} outputs.")
    return tuple(map(read, written, targets))


def _value(written: Any, target: Column) -> Any:
    if not target.levels:
        return _rational(written)
    if isinstance(written, list) or (index := target.index_of(written)) is None:
        raise unknown_name("class", written, target.levels)
    return target.levels[index]


def _shares(written: Any, target: Column) -> tuple[Fraction, ...]:
    if not isinstance(written, list) or len(written) != len(target.levels):
        raise InputError(f"shares needs a number for each of {len(target.levels)} classes.")
    return tuple(map(_rational, written))


def _exact(written: object) -> Exact:
    if isinstance(number := read_number(written), float):
        raise InputError(f"{written!r} is not a finite number.")
    return number


def _rational(written: object) -> Fraction:
    if not isinstance(number := _exact(written), Fraction):
        raise InputError(f"{written!r:.60} is not a rational.")
    return number
