"""The text of Weka's SimpleCart and REPTree [listing.weka]."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from refcart.errors import InputError, located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import (
    NUMBER,
    Lines,
    Listed,
    ListedCondition,
    ListedNode,
    Program,
    cut_at,
    read_count,
)
from refcart.worked.listings.programs import reptree

SOURCE = "Weka's SimpleCart and REPTree"
_GAPS = "Weka sends a part of a row with a missing value down each branch."
# Both apply their least leaf size after the search, so it does not limit the best split.
_SIMPLE_CART = Program("Weka's SimpleCart", Dialect(zero_gain="stop"), gaps=_GAPS, most_levels=4)
_REPTREE = Program(
    "Weka's REPTree",
    Dialect(zero_gain="stop"),
    class_criterion="entropy",
    gaps=_GAPS,
    views=reptree.views,
)
_PAIR = rf"({NUMBER})/({NUMBER})"
_CART_LEAF = re.compile(rf"(.*?): (.+)\({_PAIR}\)", re.ASCII)
_REP_LEAF = re.compile(rf"(?:(.*?) )?: (.+) \({_PAIR}\) \[{_PAIR}\]", re.ASCII)
_CUT = re.compile(rf"(.+) (<|>=) ({NUMBER})", re.ASCII)
_LEVELS = re.compile(r"(.+?)(?:(!?=)\((.*)\)| (=) (.+))")
_TOTAL = re.compile(r"(Number of Leaf Nodes|Size of the [Tt]ree) ?: (\d+)")
_OPTIONS = re.compile(r"Options: |Scheme: ?weka\S+")


@dataclass
class _IndentedNode:
    node: ListedNode
    line: tuple[int, str]
    below: list["_IndentedNode"] = field(default_factory=list)


def recognises(line: str) -> object:
    is_cart_leaf = _CART_LEAF.fullmatch(line) and not re.search(r" \([^(]*$", line)
    return is_cart_leaf or _REP_LEAF.fullmatch(line)


def read(lines: Lines, digits: int | None) -> Listed:
    """A node is named by the line of the condition that leads to it."""
    is_rep = any(_REP_LEAF.fullmatch(line) for _, line in lines)
    listed = Listed(_REPTREE if is_rep else _SIMPLE_CART, "classification")
    last = max(k for k, (_, line) in enumerate(lines) if recognises(line))
    first = min(k for k, (_, line) in enumerate(lines) if recognises(line))
    while first and _condition(lines[first - 1][1].lstrip("| ")):
        first -= 1
    root = _branches([line for line in lines[first : last + 1] if line[1]], is_rep)
    size = _add(listed, root)
    for number, line in (*lines[:first], *lines[last + 1 :]):
        if found := _TOTAL.fullmatch(line):
            listed.totals.append(("leaves" if line[0] == "N" else "nodes", read_count(found[2])))
        elif _OPTIONS.match(line):
            listed.options = dict(re.findall(r"-([A-Z]) (-?[\d.]+)", line))
        else:
            listed.unread.append((number, line))
    listed.size = size
    if is_rep:
        reptree.read_task(listed)
    elif Fraction(listed.options.get("C", 1)) != 1:
        listed.unsupported = "-C"
    return listed


def _branches(lines: Lines, is_rep: bool) -> _IndentedNode:
    path = [_IndentedNode(ListedNode("root"), lines[0])]
    for number, line in lines:
        text = line.lstrip("| ")
        depth = line[: len(line) - len(text)].count("|")
        leaf = (_REP_LEAF if is_rep else _CART_LEAF).fullmatch(text)
        with located(f"line {number}"):
            if depth >= len(path) or path[depth].node.label is not None:
                raise InputError("This line is too deep.")
            if text := (leaf[1] if leaf else text):
                if not (condition := _condition(text)):
                    raise InputError(f"{text!r} is not one of Weka's splits. Give one tree alone.")
                path[depth + 1 :] = [
                    _IndentedNode(ListedNode(f"line {number}", condition), (number, line))
                ]
                path[depth].below.append(path[-1])
            elif len(lines) > 1:
                raise InputError("A leaf needs its condition, unless it is the whole tree.")
            if leaf:
                names = reptree.NUMBERS if is_rep else ("right", "errors")
                path[-1].node.label = leaf[2]
                path[-1].node.state(dict(zip(names, leaf.groups()[2:], strict=True)))
    return path[0]


def _condition(text: str) -> ListedCondition | None:
    if cut := _CUT.fullmatch(text):
        return cut_at(text, *cut.groups())
    if not (found := _LEVELS.fullmatch(text)):
        return None
    op, levels = found[2] or found[4], found[3] or found[5] or ""
    return ListedCondition(text, found[1], "=" if op == "=" else "!=", levels, separator=")|(")


def _add(listed: Listed, root: _IndentedNode) -> int:
    """Returns Weka's count of nodes. A branch for each level becomes a chain of splits in two."""
    waiting: list[tuple[ListedNode | None, _IndentedNode]] = [(None, root)]
    size = 0
    while waiting:
        parent, branch = waiting.pop()
        node, below = branch.node, [each for each in branch.below if not _is_empty(each.node)]
        size += 1 + len(branch.below) - len(below)
        listed.unread += [each.line for each in branch.below if _is_empty(each.node)]
        if parent:
            parent.children.append(len(listed.nodes))
        listed.nodes.append(node)
        if node.label is None and len(below) < 2:
            raise InputError(f"A branch is missing below {node.name}. Is the listing whole?")
        if len(below) > 2:
            first = below[0].node.condition
            if not first or first.op != "=":
                raise InputError(f"There are too many branches below {node.name}.")
            rest = ListedNode(f"the branches after {below[0].node.name}", first.opposite)
            node.is_multiway = rest.is_multiway = True
            below[1:], size = [_IndentedNode(rest, branch.line, below[1:])], size - 1
        waiting += [(node, each) for each in reversed(below)]
    return size


def _is_empty(node: ListedNode) -> bool:
    """Whether it is the branch of a level that no growing row has."""
    is_level = node.condition is not None and node.condition.op == "="
    return is_level and any(what == "n" and not printed.value for what, printed in node.stated)
