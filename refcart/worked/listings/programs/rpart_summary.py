"""The text of rpart's `summary` [listing.rpart-summary]."""

import re

from refcart.errors import InputError, located
from refcart.worked.listings.model import (
    Lines,
    Listed,
    ListedCondition,
    ListedNode,
    SummarySplit,
)
from refcart.worked.listings.programs import r_text, rpart, rpart_levels
from refcart.worked.listings.programs.parsing import (
    NUMBER,
    read_count,
    read_size,
)
from refcart.worked.printed import R_DIGITS, Printed, read_output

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
    listed = Listed(rpart.RPART._replace(views=rpart_levels.views))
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


class _NodeReader:
    def __init__(self, digits: int) -> None:
        self._digits = digits
        self._nodes: dict[int, ListedNode] = {}
        self._sons: dict[int, Printed] = {}
        self._key = 0

    def read(self, line: str) -> bool:
        """Read a line, and return whether it is a part of a node."""
        if found := _NODE.fullmatch(line):
            self._key = int(found[1])
            node = r_text.add_node(self._nodes, self._key)
            node.complexity = read_output(found[3]) if found[3] else None
            node.n = read_size(found[2], read_count)
            return True
        node = self._nodes[self._key]
        if found := _CLASS.fullmatch(line):
            node.label = found[1]
            node.add_numbers({"expected loss": found[2], "P(node)": found[3]})
        elif found := _MEAN.fullmatch(line):
            node.value = read_output(found[1])
            node.add_numbers({"MSE": found[2]})
        elif line.startswith(("class counts:", "probabilities:")):
            numbers = map(read_output, line.partition(":")[2].split())
            (node.weights if line[0] == "c" else node.shares).extend(numbers)
        elif found := _SONS.fullmatch(line):
            if (int(found[1]), int(found[3])) != (2 * self._key, 2 * self._key + 1):
                raise InputError(f"{found[1]} and {found[3]} are not the sons of {node.name}.")
            self._sons |= {int(found[k]): read_count(found[k + 1]) for k in (1, 3)}
            node.remaining, node.surrogates = read_count(found[5]) if found[5] else None, []
        elif (found := _SPLIT.fullmatch(line)) and node.surrogates is not None:
            (node.primaries if found["improve"] else node.surrogates).append(self._split(found))
        return bool(found) or line.startswith(("class counts:", "probabilities:"))

    def _split(self, found: re.Match[str]) -> SummarySplit:
        text = found.string[: found.end("side" if found["cut"] else "levels")]
        op = {"left": "<", "right": ">="}.get(found["side"], "marked L")
        threshold = read_output(found["cut"]) if found["cut"] else None
        operand = found["cut"] or found["levels"]
        condition = ListedCondition(text, found["column"], op, operand, threshold)
        if found["improve"]:
            numbers = {"improve": read_output(found["improve"], self._digits)}
            return SummarySplit(condition, numbers | {"missing": read_count(found["missing"])})
        numbers = {what: read_output(found[what]) for what in ("agree", "adj")}
        return SummarySplit(condition, numbers | {"rows split": read_count(found["split"])})

    def finish(self) -> list[ListedNode]:
        """The linked nodes. A node's split is the first of its primary splits."""
        nodes = self._nodes
        for key in self._sons.keys() - nodes.keys():
            raise InputError(f"Node {key} is a son, but is not there. Is the listing whole?")
        in_order = r_text.linked(nodes)
        for key, node in nodes.items():
            has_classes = node.label is not None or node.shares or node.weights
            if has_classes if node.value else not 0 < len(node.shares) == len(node.weights):
                raise InputError(f"Node {key} needs a mean, or class counts and probabilities.")
            node.truncated = bool(node.complexity and not node.children)
            if node.children and not node.primaries:
                raise InputError(f"Node {key} has sons, but no primary split.")
            if key > 1:
                primary = nodes[key // 2].primaries[0].condition
                node.condition = primary.opposite if key % 2 else primary
                node.other_numbers.append(("n as a son", self._sons[key]))
        return in_order
