"""The text of rpart's `summary` [listing.rpart-summary]."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations

from refcart.data.table import Label, Table
from refcart.errors import InputError, located
from refcart.worked.listings.model import (
    Lines,
    Listed,
    ListedCondition,
    ListedNode,
    SummarySplit,
    TableView,
)
from refcart.worked.listings.names import column_named
from refcart.worked.listings.programs import r_text, rpart
from refcart.worked.listings.programs.parsing import NUMBER, read_count, read_size
from refcart.worked.printed import R_DIGITS, Printed, read_output
from refcart.worked.tables import with_levels

SOURCE = "rpart's summary"
_NODE = re.compile(r"Node number (\d{1,10}): (\d+) observations?(?:, complexity param=(\S+))?")
_CLASS = re.compile(r"predicted class=(.*?) expected loss=(\S+)(?: P\(node\) ?=(\S+))?")
_MEAN = re.compile(r"mean=(\S+), MSE=(\S+)")
_SONS = re.compile(
    r"left son=(\d{1,10}) \((\d+) obs\) right son=(\d{1,10}) \((\d+) obs\)(?:, (\d+) obs\D+)?"
)
_SPLIT = re.compile(
    rf"(?P<column>.+?) (?:< ?(?P<cut>{NUMBER}) to the (?P<side>left|right)"
    r"|splits as (?P<levels>[LR-]+)), (?:improve= ?(?P<improve>\S+), \((?P<missing>\d+) missing\)"
    r"|agree= ?(?P<agree>\S+), adj= ?(?P<adj>\S+), \((?P<split>\d+) split\))"
)
_OTHER_OUTPUT = ("node), split", "1) root", "Classification tree", "Regression tree", "Call:", "n=")
_MOST_LEVELS_TO_PERMUTE = 4
_MOST_PLACEMENTS = 24

recognises = _NODE.fullmatch


def set_apart(lines: Lines) -> list[Lines]:
    """The lines that belong to no summary, and then each summary. All get the call as line 0."""
    starts = [k for k, (_, line) in enumerate(lines) if line.startswith("Node number 1:")]
    if not starts:
        return [lines]
    call = (0, r_text.call_and_rest(lines)[0])
    rest, summaries, end = [call], [], 0
    for first in starts:
        heads = (k for k in range(end, first) if lines[k][1] == "Call:")
        start = max(heads, default=end)
        rest += lines[end:start]
        later = (k for k in range(first, len(lines)) if lines[k][1].startswith(_OTHER_OUTPUT))
        end = min([next(later, len(lines)), *(k for k in starts if k > first)])
        summaries.append([call, *lines[start:end]])
    return [[*rest, *lines[end:]], *summaries]


def read(lines: Lines, digits: int | None) -> Listed:
    listed = Listed(rpart.RPART._replace(views=_views))
    call, lines = r_text.call_and_rest(lines)
    first = next((k for k, (_, line) in enumerate(lines) if recognises(line)), len(lines))
    _read_nodes(listed, lines[first:], digits or R_DIGITS)
    rpart.read_around_tree(listed, call, _without_importances(listed, lines[:first]))
    return listed


def _without_importances(listed: Listed, lines: Lines) -> Lines:
    """Read the importances, and return the other lines. R prints names, then their numbers."""
    start = next((k for k, (_, line) in enumerate(lines) if line == "Variable importance"), None)
    if start is None:
        return lines
    block = [(number, line) for number, line in lines[start + 1 :] if line]
    known = {each.condition.column for node in listed.nodes for each in node.summary_splits}
    spaced = "".join(f"{re.escape(name)}(?!\\S)|" for name in sorted(known, key=len, reverse=True))
    for (_, heading), (number, line) in zip(block[::2], block[1::2], strict=False):
        names = re.findall(rf"{spaced}\S+", heading)
        with located(f"line {number}"):
            if len(names) != len(line.split()):
                raise InputError("There must be one importance for each name above.")
            listed.importances += zip(names, map(read_count, line.split()), strict=True)
    return [*lines[:start], *block[len(block) // 2 * 2 :]]


def _read_nodes(listed: Listed, lines: Lines, digits: int) -> None:
    nodes: dict[int, ListedNode] = {}
    sons: dict[int, Printed] = {}
    for number, line in lines:
        with located(f"line {number}"):
            if found := _NODE.fullmatch(line):
                node = r_text.add_node(nodes, key := int(found[1]))
                node.complexity = read_output(found[3]) if found[3] else None
                node.n = read_size(found[2], read_count)
            elif found := _SONS.fullmatch(line):
                if (int(found[1]), int(found[3])) != (2 * key, 2 * key + 1):
                    raise InputError(f"{found[1]} and {found[3]} are not the sons of {node.name}.")
                sons |= {int(found[k]): read_count(found[k + 1]) for k in (1, 3)}
                node.remaining, node.surrogates = read_count(found[5]) if found[5] else None, []
            elif not _read_numbers(node, line, digits):
                listed.unread.append((number, line))
    listed.nodes = _linked(nodes, sons)


def _read_numbers(node: ListedNode, line: str, digits: int) -> bool:
    """Add the line's numbers to the node, and return whether the line is of a known form."""
    if line.startswith(("class counts:", "probabilities:")):
        numbers = map(read_output, line.partition(":")[2].split())
        (node.weights if line[0] == "c" else node.shares).extend(numbers)
        return True
    if found := _CLASS.fullmatch(line):
        node.label = found[1]
        node.add_numbers({"expected loss": found[2], "P(node)": found[3]})
    elif found := _MEAN.fullmatch(line):
        node.value = read_output(found[1])
        node.add_numbers({"MSE": found[2]})
    elif (found := _SPLIT.fullmatch(line)) and node.surrogates is not None:
        (node.primaries if found["improve"] else node.surrogates).append(_split(found, digits))
    return bool(found)


def _split(found: re.Match[str], digits: int) -> SummarySplit:
    text = found.string[: found.end("side" if found["cut"] else "levels")]
    op = {"left": "<", "right": ">="}.get(found["side"], "marked L")
    threshold = read_output(found["cut"]) if found["cut"] else None
    condition = ListedCondition(
        text, found["column"], op, found["cut"] or found["levels"], threshold
    )
    if found["improve"]:
        numbers = {"improve": read_output(found["improve"], digits)}
        return SummarySplit(condition, numbers | {"missing": read_count(found["missing"])})
    numbers = {what: read_output(found[what]) for what in ("agree", "adj")}
    return SummarySplit(condition, numbers | {"rows split": read_count(found["split"])})


def _linked(nodes: dict[int, ListedNode], sons: Mapping[int, Printed]) -> list[ListedNode]:
    """`sons` has each node's n as its parent prints it. A node's split is its first primary one."""
    for key in sons.keys() - nodes.keys():
        raise InputError(f"Node {key} is a son, but is not there. Is the listing whole?")
    in_order = r_text.linked(nodes)
    for key, node in nodes.items():
        has_classes = node.label is not None or node.shares or node.weights
        if has_classes if node.value else not 0 < len(node.shares) == len(node.weights):
            raise InputError(f"Node {key} needs a mean, or class counts and probabilities.")
        node.truncated = bool(node.complexity and not node.children)
        if node.children and not node.primaries:
            raise InputError(f"Node {key} has sons, but no primary split.")
    for key in nodes.keys() - {1}:
        primary = nodes[key // 2].primaries[0].condition
        nodes[key].condition = primary.opposite if key % 2 else primary
        nodes[key].other_numbers.append(("n as a son", sons[key]))
    return in_order


def _views(listed: Listed, table: Table, wrong_subjects: str) -> Iterator[TableView]:
    """Guess the order of levels that `splits as LRL` refers to. By default R sorts them."""
    names = {each.column for each in listed.conditions if each.is_of_levels}
    by_column = {column_named(name, table.columns): name for name in sorted(names)}
    sorted_orders = {
        j: _sorted_orders(listed, name, table.columns[j].levels)
        for j, name in by_column.items()
        if table.columns[j].kind == "categorical"
    }
    for j, orders in sorted_orders.items():
        table = _with_order(table, j, orders[0])
    yield TableView(table)
    for j in (j for j in sorted_orders if by_column[j] in wrong_subjects):
        yield from (TableView(_with_order(table, j, order)) for order in sorted_orders[j][1:])
        name, levels = table.columns[j].name, table.columns[j].levels
        as_met = [*(levels[int(cell)] for cell in table.X[j] if cell == cell), *levels]
        orders = [sorted(levels, key=str), list(dict.fromkeys(as_met))]
        if len(levels) <= _MOST_LEVELS_TO_PERMUTE:
            orders = list(map(list, permutations(levels)))[1:]
        for order in orders:
            assumed = {f"levels of {name}": ", ".join(map(str, order))}
            yield TableView(_with_order(table, j, order), assumed)


def _sorted_orders(listed: Listed, name: str, levels: Sequence[Label]) -> list[list[Label]]:
    """The sorted levels, with each placement of the levels that R's factor has and no row has.

    Such a level is a dash in every split of the column.
    """
    if all(isinstance(level, str) for level in levels):
        levels = sorted(levels, key=lambda level: str(level).casefold())
    marks = [each.operand for each in listed.conditions if each.column == name]
    dashes = [k for k, own in enumerate(zip(*marks, strict=False)) if set(own) == {"-"}]
    orders = []
    for absent in islice(
        combinations(dashes, max(0, len(marks[0]) - len(levels))), _MOST_PLACEMENTS
    ):
        orders.append(order := list(levels))
        for k in absent:
            order.insert(k, f"(absent {k + 1})")
    return orders or [list(levels)]


def _with_order(table: Table, j: int, levels: Sequence[Label]) -> Table:
    columns, X = list(table.columns), list(table.X)
    columns[j], X[j] = with_levels(columns[j], X[j], levels)
    return replace(table, columns=tuple(columns), X=X)
