"""The text of Spark's `toDebugString`, and the table as Spark bins it [listing.spark]."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice, product

import numpy as np

from refcart.data.table import Cells, Column, Table, is_missing, nearest_doubles
from refcart.errors import InputError, located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import Lines, Listed, ListedNode, Program, TableView
from refcart.worked.listings.names import column_named
from refcart.worked.listings.programs.parsing import (
    ConditionSyntax,
    add_branch,
    indented_nodes,
    is_leaf,
    read_count,
)
from refcart.worked.printed import read_output

SOURCE = "Spark's toDebugString"
_LINE = re.compile(r"(If|Else) \((feature \d+ (?:<=|>|in|not in) .+)\)|Predict: (\S+)")
_CONDITION = ConditionSyntax(
    [r"(feature \d+) (<=|>) (.*\d)", r"(feature \d+) (in|not in) \{*(.*?)\}*"],
    "is not one of Spark's splits.",
    {"in": "=", "not in": "!="},
)
_HEADING = re.compile(r"DecisionTree(Classification|Regression|Model classifier|Model regressor)")
_TREE_NUMBERS = {
    r"depth[= ](\d+)": "depth",
    r"(?:numNodes=|with )(\d+)": "nodes",
    r"numClasses=(\d+)": "classes",
    r"numFeatures=(\d+)": "columns",
}

_USUAL_BINS = (32, 16, 8, 4, 64, 128, 10, 20, 50, 100, 200, 10**9)
"""The default first, and then the values that people choose most."""
_OTHER_BINS = range(2, 257)
_MOST_BINNINGS = 4
_UNKNOWN_BINS = "Spark's bins are not known, so it was only compared with the listed thresholds."

recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    """`If` and `Else` say where a line belongs, so the indentation is not needed."""
    listed, root = Listed(_SPARK), ListedNode("root")
    node, awaiting_else = root, list[ListedNode]()
    for number, line in lines:
        if not (found := _LINE.fullmatch(line)):
            _read_heading(listed, number, line)
            continue
        with located(f"line {number}"):
            is_else = found[1] == "Else"
            if is_else != is_leaf(node) or (is_else and not awaiting_else):
                raise InputError("This line does not follow from those above. Give one whole tree.")
            if found[3]:
                node.value = read_output(found[3])
            elif is_else:
                node = add_branch(awaiting_else.pop(), number, _CONDITION.read(found[2]))
            else:
                awaiting_else.append(node)
                node = add_branch(node, number, _CONDITION.read(found[2]))
    listed.nodes = list(indented_nodes(root))
    # Spark prints a class as a number, such as 1.0.
    are_whole = not any(each.value.value % 1 for each in listed.nodes if each.value)
    listed.task = listed.task or ("classification" if are_whole else "regression")
    for each in listed.nodes:
        if each.value and listed.task == "classification":
            each.label, each.value = each.value.text, None
    return listed


def _read_heading(listed: Listed, number: int, line: str) -> None:
    if not (found := _HEADING.search(line)):
        listed.unread.append((number, line))
        return
    listed.task = "classification" if "lassifi" in found[1] else "regression"
    for pattern, what in _TREE_NUMBERS.items():
        listed.tree_numbers += [(what, read_count(text)) for text in re.findall(pattern, line)]


def _views(listed: Listed, table: Table, wrong_subjects: str) -> Iterator[TableView]:
    """Each value is replaced by the top of its bin, so that the table's cuts are Spark's."""
    if any(is_missing(cells).any() for cells in table.X):
        raise InputError("Spark takes no missing values. Give the rows that it was fitted to.")
    columns, X = zip(*map(_indexed, table.columns, table.X), strict=True)
    table = replace(table, columns=columns, X=X)
    target, y = table.targets[0], table.y[0]
    labellings = [(target, y)] if not target.levels or not isinstance(target.levels[0], str) else []
    labellings += [_by_frequency(target, y)] if target.levels else []
    for edges, assumed in islice(_binnings(listed, table), _MOST_BINNINGS):
        binned = [_binned(cells, edges[j]) if j in edges else cells for j, cells in enumerate(X)]
        for target, y in labellings:
            seen = replace(table, X=binned, targets=(target,), y=[y])
            yield TableView(seen, assumed, split_doubt=None if assumed else _UNKNOWN_BINS)


def _indexed(column: Column, cells: Cells) -> tuple[Column, Cells]:
    """Renumber levels from 0: words as StringIndexer does, and numbers as VectorIndexer does."""
    if not column.levels or column.levels[0] == 0:
        return column, nearest_doubles(cells)
    if isinstance(column.levels[0], str):
        return _by_frequency(column, cells)
    return Column(column.name, "categorical", tuple(range(len(column.levels)))), cells


def _by_frequency(column: Column, cells: Cells) -> tuple[Column, Cells]:
    counts = np.bincount(cells.astype(np.intp), minlength=len(column.levels))
    order = sorted(range(len(counts)), key=lambda k: (-counts[k], str(column.levels[k])))
    indices = np.argsort(order)[cells.astype(np.intp)].astype(float)
    return Column(column.name, "categorical", tuple(range(len(order)))), indices


def _binnings(
    listed: Listed, table: Table
) -> Iterator[tuple[dict[int, list[float]], dict[str, str]]]:
    """The bin edges for each `maxBins` that explains the listed thresholds, or all but one."""
    used: defaultdict[int, set[float]] = defaultdict(set)
    for node in listed.nodes:
        if (cut := node.condition) and cut.op == "<=" and cut.threshold:
            used[column_named(cut.column, table.columns)].add(float(cut.threshold.value))
    numeric = [j for j, column in enumerate(table.columns) if not column.levels]
    tallies = {j: np.unique(table.X[j], return_counts=True) for j in numeric}
    # One threshold may be miscopied, and then it is wrong.
    for allowed, choices in product((0, 1), (_USUAL_BINS, _OTHER_BINS)):
        is_found = False
        for bins in dict.fromkeys(min(each, table.n_rows) for each in choices):
            misses = (used[j] - set(_edges(*tallies[j], bins)) for j in used if j in tallies)
            if sum(map(len, misses)) == allowed:
                is_found = True
                yield {j: _edges(*tallies[j], bins) for j in numeric}, {"maxBins": str(bins)}
        if is_found:
            return
    yield {j: sorted(used[j]) for j in numeric}, {}


def _edges(values: Cells, counts: Cells, bins: int) -> list[float]:
    """Midpoints, each where the rows below come nearest to the next multiple of n / bins."""
    midpoints: list[float] = ((values[:-1] + values[1:]) / 2).tolist()
    if len(values) <= bins:
        return midpoints
    below, edges = list(accumulate(counts.tolist())), []
    # Spark adds its stride up in doubles, and that decides where two cuts are equally near.
    target = stride = below[-1] / bins
    for midpoint, here, further in zip(midpoints, below, below[1:], strict=False):
        if abs(here - target) < abs(further - target):
            edges.append(midpoint)
            target += stride
    return edges


def _binned(cells: Cells, edges: list[float]) -> Cells:
    return np.array([*edges, cells.max()])[np.searchsorted(edges, cells)]


_SPARK = Program("Spark", Dialect(zero_gain="stop", threshold="lower"), views=_views)
