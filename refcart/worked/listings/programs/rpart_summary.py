"""The text of rpart's `summary` [listing.rpart-summary]."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations

from refcart.data.table import Table
from refcart.errors import InputError, located
from refcart.worked.listings.binding import column_named, with_level_order
from refcart.worked.listings.model import (
    NUMBER,
    Lines,
    Listed,
    ListedCondition,
    ListedNode,
    Offer,
    View,
    cut_at,
    read_count,
)
from refcart.worked.listings.programs import r_text, rpart
from refcart.worked.printed import R_DIGITS, Printed, read_output

SOURCE = "rpart's summary"
_MOST_LEVELS_TO_PERMUTE = 4
_MOST_WAYS = 24
_NODE = re.compile(r"Node number (\d{1,10}): (\d+) observations?(?:, complexity param=(\S+))?")
_CLASS = re.compile(r"predicted class=(.*?) expected loss=(\S+)(?: P\(node\) ?=(\S+))?")
_MEAN = re.compile(r"mean=(\S+), MSE=(\S+)")
_SONS = re.compile(
    r"left son=(\d{1,10}) \((\d+) obs\) right son=(\d{1,10}) \((\d+) obs\)(?:, (\d+) obs\D+)?"
)
_OFFER = re.compile(
    rf"(?P<column>.+?) (?:< ?(?P<cut>{NUMBER}) to the (?P<side>left|right)"
    r"|splits as (?P<levels>[LR-]+)), (?:improve= ?(?P<improve>\S+), \((?P<missing>\d+) missing\)"
    r"|agree= ?(?P<agree>\S+), adj= ?(?P<adj>\S+), \((?P<split>\d+) split\))"
)
_OTHER_OUTPUT = ("node), split", "1) root", "Classification tree", "Regression tree", "Call:", "n=")

recognises = _NODE.fullmatch


def set_apart(lines: Lines) -> list[Lines]:
    """Each summary, and what is left. They share their call, as line 0."""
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
    listed = Listed(rpart.RPART._replace(views=_level_orders))
    call, lines = r_text.call_and_rest(lines)
    first = next((k for k, (_, line) in enumerate(lines) if recognises(line)), len(lines))
    reader = _NodeReader(digits or R_DIGITS)
    for number, line in lines[first:]:
        with located(f"line {number}"):
            listed.unread += [] if reader.read(line) else [(number, line)]
    listed.nodes = reader.finish()
    rpart.read_around_tree(listed, call, _without_importances(listed, lines[:first]))
    return listed


def _without_importances(listed: Listed, lines: Lines) -> Lines:
    """R wraps them into pairs of lines: names, and their numbers."""
    start = next((k for k, (_, line) in enumerate(lines) if line == "Variable importance"), None)
    if start is None:
        return lines
    block = [(number, line) for number, line in lines[start + 1 :] if line]
    known = {offer.condition.column for node in listed.nodes for offer in node.offers}
    spaced = "".join(f"{re.escape(name)}(?!\\S)|" for name in sorted(known, key=len, reverse=True))
    for (_, heading), (number, line) in zip(block[::2], block[1::2], strict=False):
        names = re.findall(rf"{spaced}\S+", heading)
        with located(f"line {number}"):
            if len(names) != len(line.split()):
                raise InputError("There must be one importance for each name above.")
            listed.importances += zip(names, map(read_count, line.split()), strict=True)
    return [*lines[:start], *block[len(block) // 2 * 2 :]]


class _NodeReader:
    def __init__(self, digits: int) -> None:
        self._digits = digits
        self._nodes: dict[int, ListedNode] = {}
        self._sons: dict[int, Printed] = {}
        self._heap = 0

    def read(self, line: str) -> bool:
        """Whether the line is a part of a node."""
        if found := _NODE.fullmatch(line):
            self._heap = r_text.new_number(found[1], self._nodes)
            node = self._nodes[self._heap] = ListedNode(f"node {self._heap}")
            node.n = read_count(found[2])
            node.complexity = read_output(found[3]) if found[3] else None
            if not node.n.value:
                raise InputError("A node must have rows.")
            return True
        node = self._nodes[self._heap]
        if found := _CLASS.fullmatch(line):
            node.label = found[1]
            node.state({"expected loss": found[2], "P(node)": found[3]})
        elif found := _MEAN.fullmatch(line):
            node.value = read_output(found[1])
            node.state({"MSE": found[2]})
        elif line.startswith(("class counts:", "probabilities:")):
            numbers = map(read_output, line.partition(":")[2].split())
            (node.weights if line[0] == "c" else node.shares).extend(numbers)
        elif found := _SONS.fullmatch(line):
            if (int(found[1]), int(found[3])) != (2 * self._heap, 2 * self._heap + 1):
                raise InputError(f"{found[1]} and {found[3]} are not the sons of {node.name}.")
            self._sons |= {int(found[k]): read_count(found[k + 1]) for k in (1, 3)}
            node.remaining, node.surrogates = read_count(found[5]) if found[5] else None, []
        elif (found := _OFFER.fullmatch(line)) and node.surrogates is not None:
            (node.competitors if found["improve"] else node.surrogates).append(self._offer(found))
        return bool(found) or line.startswith(("class counts:", "probabilities:"))

    def _offer(self, found: re.Match[str]) -> Offer:
        column, text = (
            found["column"],
            found.string[: found.end("side" if found["cut"] else "levels")],
        )
        if found["cut"]:
            condition = cut_at(text, column, "<" if found["side"] == "left" else ">=", found["cut"])
        else:
            condition = ListedCondition(text, column, "marked L", found["levels"])
        if found["improve"]:
            numbers = {"improve": read_output(found["improve"], self._digits)}
            return Offer(condition, numbers | {"missing": read_count(found["missing"])})
        numbers = {what: read_output(found[what]) for what in ("agree", "adj")}
        return Offer(condition, numbers | {"rows split": read_count(found["split"])})

    def finish(self) -> list[ListedNode]:
        """A node's split is the first of its primary splits."""
        nodes = self._nodes
        for heap in self._sons.keys() - nodes.keys():
            raise InputError(f"Node {heap} is a son, but is not there. Is the listing whole?")
        in_order = r_text.linked(nodes)
        for heap, node in nodes.items():
            if not node.value and not 0 < len(node.shares) == len(node.weights):
                raise InputError(f"Node {heap} needs a mean, or class counts and probabilities.")
            node.truncated = bool(node.complexity and not node.children)
            if node.children and not node.competitors:
                raise InputError(f"Node {heap} has sons, but no primary split.")
            if heap > 1:
                primary = nodes[heap // 2].competitors[0].condition
                node.condition = primary.opposite if heap % 2 else primary
                node.stated.append(("n as a son", self._sons[heap]))
        return in_order


def _level_orders(listed: Listed, table: Table, complaints: str) -> Iterator[View]:
    """`splits as LRL` does not name the levels. R sorts them, unless it was given their order."""
    names = {each.column for each in listed.conditions if each.is_of_levels}
    marked = {column_named(name, table.columns): name for name in sorted(names)}
    free = [j for j in marked if table.columns[j].kind == "categorical"]
    for j in free:
        levels = table.columns[j].levels
        if all(isinstance(level, str) for level in levels):
            order = sorted(range(len(levels)), key=lambda k: str(levels[k]).casefold())
            table = with_level_order(table, j, order)
    with_rows, absent = table, {j: _absent_levels(listed, marked[j], table, j) for j in free}
    likeliest = {j: ways[0] for j, ways in absent.items()}
    table = _with_absent_levels(with_rows, likeliest)
    yield View(table)
    for j in (j for j in free if marked[j] in complaints):
        for other in absent[j][1:]:
            yield View(_with_absent_levels(with_rows, likeliest | {j: other}))
        column = table.columns[j]
        indices = range(len(column.levels))
        as_met = dict.fromkeys([*(int(cell) for cell in table.X[j] if cell == cell), *indices])
        orders = [sorted(indices, key=lambda k: str(column.levels[k])), list(as_met)]
        if len(indices) <= _MOST_LEVELS_TO_PERMUTE:
            orders = list(map(list, permutations(indices)))[1:]
        for order in orders:
            levels_text = ", ".join(str(column.levels[k]) for k in order)
            yield View(with_level_order(table, j, order), {f"levels of {column.name}": levels_text})


def _absent_levels(listed: Listed, name: str, table: Table, j: int) -> list[tuple[int, ...]]:
    """An R factor keeps the levels that no row has. Each way to find them among the dashes."""
    marks = [each.operand for each in listed.conditions if each.column == name]
    dashes = [k for k, own in enumerate(zip(*marks, strict=False)) if set(own) == {"-"}]
    surplus = max(0, len(marks[0]) - len(table.columns[j].levels))
    return list(islice(combinations(dashes, surplus), _MOST_WAYS)) or [()]


def _with_absent_levels(table: Table, absent: Mapping[int, Sequence[int]]) -> Table:
    """`absent` has, for some columns, the indices of the levels that no row has."""
    for j, indices in absent.items():
        columns, own = list(table.columns), table.columns[j].levels
        columns[j] = replace(columns[j], levels=(*own, *(f"(absent {k + 1})" for k in indices)))
        order = list(range(len(own)))
        for added, k in enumerate(indices, len(own)):
            order.insert(k, added)
        table = with_level_order(replace(table, columns=tuple(columns)), j, order)
    return table
