"""A tree of refcart's, or any program's tree document, as a side [readers.document]."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart import limits
from refcart.cart.settings import task_of
from refcart.cart.tree import Tree
from refcart.comparing.outputs import SideOutput
from refcart.comparing.side import Side
from refcart.data.inputs import has_default_names
from refcart.data.table import Column
from refcart.errors import InputError, LimitError, located
from refcart.exact import nearest_double
from refcart.formats.documents import Dialect, FitDocument, NodeDocument, TreeDocument
from refcart.formats.ensemble import TO_FLOAT32, Floats
from refcart.formats.ensemble_rows import InputColumns, label_key
from refcart.formats.reading import read_column, read_number, read_shape, read_split
from refcart.formats.saved import tree_of
from refcart.libraries.tree_reader import from_nodes, splits_and_values, uses_surrogates


def of_tree(tree: Tree, name: str) -> Side:
    """One of refcart's trees, which routes the rows itself."""
    side = Side.read(name, tree, program="refcart", has_labels=True)
    splits = side.splits or splits_and_values(tree)
    classes = splits.classes if len(tree.targets) == 1 else None
    labels = np.array(list(tree.of_each_node("value")), dtype=object) if classes else None

    def call(rows: Floats, columns: InputColumns) -> SideOutput:
        return SideOutput(splits.trees[0].value, labels).take(tree.apply(columns.cells(rows)))

    names = None if has_default_names(tree.columns) else splits.names
    return replace(
        side, splits=splits, calls=[call], classes=classes, width=splits.n_columns, names=names
    )


def of_document(document: FitDocument, name: str) -> Side:
    with located(name):
        if document.dialect is None or document.dialect.input == "exact":
            with suppress(InputError):  # It may lack what a saved tree has.
                return of_tree(tree_of(document.tree), name)
        return _of_foreign(document.tree, document.dialect or Dialect(), name)


def _of_foreign(document: TreeDocument, dialect: Dialect, name: str) -> Side:
    nodes, shape, columns = document.nodes, read_shape(document.nodes), _columns(document)
    classes, has_shares = _classes(document)
    splits = [read_split(n.split, columns, k) if n.split else None for k, n in enumerate(nodes)]
    sizes = [_size(node, dialect) or 0 for node in nodes]
    leaves = {k: _value(node, classes, has_shares) for k, node in enumerate(nodes) if not shape[k]}
    width, *other_widths = set(map(len, leaves.values()))
    if other_widths:
        raise InputError("Its leaves differ in their number of outputs.")
    values = [leaves.get(k, [np.nan] * width) for k in range(len(nodes))]
    ensemble = from_nodes(shape, splits, sizes, values, columns, classes)
    levels, never_missing = dict(ensemble.trees[0].levels), set()
    for k, (split, children) in enumerate(zip(splits, shape, strict=True)):
        if not (split and children):
            continue
        if uses_surrogates(split) or not (split.missing or all(sizes[c] for c in children)):
            never_missing.add(split.column)
        if k in levels and split.right_levels is None and not document.columns:
            levels[k] = levels[k]._replace(others_left=False)  # No level is known to be new.
    ensemble = replace(
        ensemble,
        library="document",
        trees=[replace(ensemble.trees[0], levels=levels)],
        steps=(TO_FLOAT32,) * (dialect.input == "float32"),
        stored="float32" if "float32" in (dialect.output, dialect.arithmetic) else "float64",
        names=ensemble.names if document.columns and not has_default_names(columns) else None,
    )
    side = Side.of(name, ensemble, has_labels=True, has_shares=has_shares)
    width_given = side.width if document.columns else None
    return replace(side, width=width_given, never_missing=frozenset(never_missing)).run_by_refcart()


def _columns(document: TreeDocument) -> list[Column]:
    """The document's columns. Where it lists no levels, they are those that its splits name."""
    splits = [
        each
        for node in document.nodes
        if node.split
        for each in (node.split, *(node.split.surrogates or ()))
    ]
    width = max((each.column for each in splits), default=0) + 1
    if width > limits.COMPARED_COLUMNS:
        raise LimitError(f"It has {width:,} columns; the limit is {limits.COMPARED_COLUMNS:,}.")
    columns = list(map(read_column, document.columns or ())) or [
        Column(f"x{j}") for j in range(width)
    ]
    named: dict[int, set[Any]] = {}
    for each in splits:
        if each.op == "in" and 0 <= each.column < len(columns) and not columns[each.column].levels:
            named.setdefault(each.column, set()).update(each.levels or (), each.right_levels or ())
    for j, levels in named.items():
        columns[j] = Column(columns[j].name, "categorical", tuple(sorted(levels, key=label_key)))
    return columns


def _classes(document: TreeDocument) -> tuple[tuple[Any, ...], bool]:
    """The document's classes, if any, and whether each leaf's label has its greatest share."""
    leaves = [node for node in document.nodes if node.split is None]
    listed = read_column(document.targets[0]).levels if document.targets else ()
    is_classifier = listed or (
        document.criterion and task_of(document.criterion) == "classification"
    )
    if not (
        is_classifier or leaves[0].shares or not all(_is_number(each.value) for each in leaves)
    ):
        return (), True
    if any(isinstance(each.value, list) for each in leaves):
        raise InputError("A document of a classifier with several outputs cannot be compared.")
    seen = {each.value for each in leaves}
    count = len(leaves[0].shares or ())
    classes = listed or (tuple(range(count)) if seen <= set(range(count)) else _sorted(seen))
    keys = list(map(label_key, classes))
    if strange := [each for each in seen if label_key(each) not in keys]:
        raise InputError(f"A leaf has the label {strange[0]!r}, which is none of its classes.")
    has_shares = all(
        len(each.shares or ()) == len(classes)
        and np.argmax(_floats(each.shares)) == keys.index(label_key(each.value))
        for each in leaves
    )
    return classes, has_shares


def _sorted(labels: set[Any]) -> tuple[Any, ...]:
    return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))


def _is_number(value: Any) -> bool:
    with suppress(InputError):
        return not isinstance(value, bool) and bool(_floats(value))
    return False


def _floats(written: Any) -> list[float]:
    return [
        nearest_double(n) if isinstance(n := read_number(each), Fraction) else float(n)
        for each in (written if isinstance(written, list) else [written])
    ]


def _value(node: NodeDocument, classes: tuple[Any, ...], has_shares: bool) -> list[float]:
    if classes and not has_shares:
        return [float(label_key(each) == label_key(node.value)) for each in classes]
    return _floats(node.shares if classes else node.value)


def _size(node: NodeDocument, dialect: Dialect) -> Any:
    """The node's weight or count. A value that a split never saw goes to the larger child."""
    written = node.n if dialect.unseen == "more_rows" or node.weight is None else node.weight
    return None if written is None or dialect.unseen == "any" else read_number(written)
