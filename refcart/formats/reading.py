"""From parsed documents to exact numbers, splits and tables."""

import json
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np

from refcart.cart.pruning.path import Shape
from refcart.cart.settings import Settings, task_of
from refcart.cart.splits import Split, Surrogate
from refcart.data.inputs import number_cells
from refcart.data.table import Cells, Column, Table
from refcart.errors import InputError
from refcart.exact import Exact, parse_exact, to_rational
from refcart.formats.documents import (
    ColumnDocument,
    FitDocument,
    Name,
    NodeDocument,
    Problem,
    QuestionDocument,
    SplitDocument,
    TreeDocument,
)
from refcart.formats.files import convert, parse_json

_NOT_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}

MULTIWAY = "A multiway tree, such as that of ID3, C4.5 or CHAID, is not CART, which splits in two."


def read_number(written: object) -> Exact | float:
    """The exact value; a float only if it is not finite [number.text]."""
    if isinstance(written, str):
        return _NOT_FINITE.get(written.lower()) or parse_exact(written)
    if not isinstance(written, int | float):
        raise InputError(f"{written!r} is not a number.")
    return (
        written if isinstance(written, float) and not math.isfinite(written) else Fraction(written)
    )


def parse_fit_document(data: bytes, source: str) -> FitDocument:
    try:
        # Decoding into NodeDocuments would drop `children`, which shows a multiway tree.
        parsed = parse_json(data, source) if b'"children"' in data else _with_typed_nodes(data)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        parsed = parse_json(data, source)  # It takes NaN too, and says what else is wrong.
    return read_fit_document(parsed, source)


def _with_typed_nodes(data: bytes | msgspec.Raw) -> dict[str, Any]:
    """Parsed JSON whose nodes are NodeDocuments: dicts take three times the time and memory."""

    def parsed(key: str, raw: msgspec.Raw) -> Any:
        if key == "nodes":
            return msgspec.json.decode(raw, type=list[NodeDocument])
        return _with_typed_nodes(raw) if key in ("tree", "unpruned") else json.loads(bytes(raw))

    parts = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    return {key: parsed(key, raw) for key, raw in parts.items()}


def read_fit_document(data: Any, source: str) -> FitDocument:
    """Check parsed JSON, which has a tree under the key `tree` or is itself a tree."""
    refuse_multiway(data)
    if isinstance(data, dict) and "tree" not in data:
        data = {**data, "tree": convert(data, TreeDocument, source)}
    elif isinstance(data, dict):
        data = {**data, "tree": convert(data["tree"], TreeDocument, f"The tree in {source}")}
    return convert(data, FitDocument, source)


def refuse_multiway(answer: Any) -> None:
    """Raise if a node in parsed JSON has more than two children [document.multiway]."""
    tree = answer.get("tree", answer) if isinstance(answer, dict) else None
    nodes = tree.get("nodes", [tree]) if isinstance(tree, dict) else None
    for index, node in enumerate(nodes if isinstance(nodes, list) else ()):
        children = node.get("children") if isinstance(node, dict) and "left" not in node else None
        if isinstance(children, list | dict) and len(children) > 2:
            raise InputError(f"Node {index} has {len(children)} children. {MULTIWAY}")


def read_shape(nodes: Sequence[NodeDocument]) -> Shape:
    """The children of each node. It is an error if the nodes do not form exactly one tree."""
    if not nodes:
        raise InputError("The tree has no nodes.")
    shape: list[tuple[int, int] | None] = [None] * len(nodes)
    reached, order = [True] + [False] * (len(nodes) - 1), [0]
    for index in order:
        node = nodes[index]
        if node.split is None and node.left is None and node.right is None:
            if node.value is None:
                raise InputError(f"Node {index} is a leaf without a value.")
            continue
        if node.split is None or node.left is None or node.right is None:
            raise InputError(f"Node {index} must have all of split, left and right, or none.")
        shape[index] = children = node.left, node.right
        for child in children:
            if not 0 <= child < len(nodes):
                raise InputError(
                    f"Node {index} has child {child}, out of range: the last is {len(nodes) - 1}."
                )
            if reached[child]:
                raise InputError(
                    f"Node {index} has child {child}, which is reached already: "
                    "the nodes have a cycle or share a child."
                )
            reached[child] = True
        order += children
    if len(order) < len(nodes):
        raise InputError(f"Node {reached.index(False)} cannot be reached from the root.")
    return shape


def read_split(document: SplitDocument, columns: Sequence[Column], index: int) -> Split:
    """The split of node `index`. A surrogate's agreement is 0 where the document gives none."""
    try:
        surrogates = tuple(
            Surrogate(_question(each, columns), _share(each.agreement), _share(each.adjusted))
            for each in document.surrogates or ()
        )
        return _question(document, columns, missing=document.missing, surrogates=surrogates)
    except InputError as error:
        raise type(error)(f"Node {index}: {error}") from None


def _share(written: object) -> Fraction:
    number = None if written is None else read_number(written)
    return number if isinstance(number, Fraction) else Fraction(0)


def _question(document: QuestionDocument, columns: Sequence[Column], **rest: Any) -> Split:
    if not 0 <= document.column < len(columns):
        raise InputError(
            f"unknown column {document.column}; the data have columns 0 to {len(columns) - 1}."
        )
    column = columns[document.column]
    if document.op != "in":
        if column.kind == "categorical":
            raise InputError(f"column {column.name!r} is categorical, so its op must be 'in'.")
        threshold = None if document.threshold is None else read_number(document.threshold)
        if not isinstance(threshold, Fraction | float):
            raise InputError(f"op {document.op} needs a threshold that is a rational.")
        return Split(document.column, document.op, threshold, **rest)
    if column.kind == "numeric":
        raise InputError(f"column {column.name!r} is numeric, so its op cannot be 'in'.")
    if document.levels is None:
        raise InputError("op 'in' needs levels.")
    yes = _level_indices(column, document.levels)
    no = None if document.right_levels is None else _level_indices(column, document.right_levels)
    if no and yes & no:
        raise InputError("a level is in both levels and right_levels.")
    return Split(document.column, "in", None, yes, no, **rest)


def _level_indices(column: Column, levels: Sequence[Name]) -> frozenset[int]:
    return frozenset(column.known_index(level, f"level of {column.name}:") for level in levels)


def read_column(document: ColumnDocument) -> Column:
    fractions = set(document.fractions or ())
    levels = (to_rational(a) if k in fractions else a for k, a in enumerate(document.levels or ()))
    return Column(document.name, document.kind, tuple(levels))


def read_problem(problem: Problem) -> Table:
    """The table of a problem. Its classes are 0 up to the greatest in `y` or in the settings."""
    if not problem.y or len(problem.X) != len(problem.y):
        raise InputError("X and y must have the same number of rows, and at least one.")
    if problem.weights is not None and len(problem.weights) != len(problem.y):
        raise InputError("weights must have one entry for each row.")
    X = read_rows(problem.X, len(problem.columns))
    columns = tuple(_with_levels(*pair) for pair in zip(problem.columns, X, strict=True))
    targets = [row if isinstance(row, list) else [row] for row in problem.y]
    y = read_rows(targets, len(targets[0]))
    names = ["y"] if len(y) == 1 else [f"y{k}" for k in range(len(y))]
    outputs = tuple(Column(name) for name in names)
    if task_of(problem.settings.get("criterion", Settings.criterion)) == "classification":
        listed = [problem.settings.get(name) for name in ("priors", "loss", "class_weight")]
        least = max((len(each) for each in listed if isinstance(each, list)), default=0)
        outputs = tuple(
            Column(name, "categorical", tuple(range(max(least, _level_count(name, cells)))))
            for name, cells in zip(names, y, strict=True)
        )
    weights = None if problem.weights is None else number_cells(problem.weights)
    return Table(columns, X, outputs, y, weights)


def read_rows(rows: Sequence[Sequence[Any]], width: int) -> list[Cells]:
    """Rows of written numbers, such as a problem's queries, as one array for each column."""
    if any(len(row) != width for row in rows):
        raise InputError(f"Every row must have {width} entries.")
    return [number_cells([row[j] for row in rows]) for j in range(width)]


def _with_levels(document: ColumnDocument, cells: Cells) -> Column:
    if document.kind == "numeric":
        return Column(document.name)
    count = max(len(document.levels or ()), _level_count(document.name, cells))
    return Column(document.name, document.kind, tuple(range(count)))


def _level_count(name: str, indices: Cells) -> int:
    present = indices[indices == indices]
    if np.any(present < 0) or np.any(present % 1) or np.any(present > 10**6):
        raise InputError(f"The entries of {name} must be indices: 0, 1, 2, ...")
    return int(present.max(initial=-1)) + 1
