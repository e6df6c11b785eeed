"""The text of Weka's SimpleCart and REPTree [listing.weka]."""

import re
from fractions import Fraction

from refcart.errors import InputError, located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import Lines, Listed, ListedNode, Program
from refcart.worked.listings.programs import reptree
from refcart.worked.listings.programs.parsing import (
    NUMBER,
    ConditionSyntax,
    add_branch,
    indented_nodes,
    is_leaf,
    read_tree_numbers,
)

SOURCE = "Weka's SimpleCart and REPTree"
_MISSING = "Weka sends a part of a row with a missing value down each branch."
# Both apply their least leaf size after the search, so it does not limit the best split.
_SIMPLE_CART = Program(
    "Weka's SimpleCart", Dialect(zero_gain="stop"), missing_doubt=_MISSING, most_levels=4
)
_REPTREE = Program(
    "Weka's REPTree",
    Dialect(zero_gain="stop"),
    class_criterion="entropy",
    missing_doubt=_MISSING,
    views=reptree.views,
)
_PAIR = rf"({NUMBER})/({NUMBER})"
_CART_LEAF = re.compile(rf"(.*?): (.+)\({_PAIR}\)", re.ASCII)
_REP_LEAF = re.compile(rf"(?:(.*?) )?: (.+) \({_PAIR}\) \[{_PAIR}\]", re.ASCII)
_CONDITION = ConditionSyntax(
    [rf"(.+) (<|>=) ({NUMBER})", r"(.+?)(!?=)\((.*)\)", "(.+?) (=) (.+)"],
    "is not one of Weka's splits. Give one tree alone.",
    separator=")|(",
)
_TREE_NUMBERS = {
    r"Number of Leaf Nodes ?: (\d+)": ["leaves"],
    r"Size of the [Tt]ree ?: (\d+)": ["nodes"],
}
_OPTIONS = re.compile(r"Options: |Scheme: ?weka\S+")


def recognises(line: str) -> object:
    is_cart_leaf = _CART_LEAF.fullmatch(line) and not re.search(r" \([^(]*$", line)
    return is_cart_leaf or _REP_LEAF.fullmatch(line)


def read(lines: Lines, digits: int | None) -> Listed:
    is_rep = any(_REP_LEAF.fullmatch(line) for _, line in lines)
    listed = Listed(_REPTREE if is_rep else _SIMPLE_CART, "classification")
    leaves = [k for k, (_, line) in enumerate(lines) if recognises(line)]
    first, end = leaves[0], leaves[-1] + 1
    while first and _CONDITION.match(lines[first - 1][1].lstrip("| ")):
        first -= 1
    root = _read_branches(listed, [line for line in lines[first:end] if line[1]], is_rep)
    listed.nodes = list(map(_in_two, indented_nodes(root)))
    for number, line in (*lines[:first], *lines[end:]):
        if _OPTIONS.match(line):
            listed.options = dict(re.findall(r"-([A-Z]) (-?\d*\.?\d+)", line))
        else:
            read_tree_numbers(listed, number, line, _TREE_NUMBERS)
    if is_rep:
        reptree.read_task(listed)
    elif Fraction(listed.options.get("C", 1)) != 1:
        listed.unsupported = "-C"
    return listed


def _read_branches(listed: Listed, lines: Lines, is_rep: bool) -> ListedNode:
    """The root of the tree that these lines show. A node may have more than two children."""
    path = [ListedNode("root")]
    for number, line in lines:
        text = line.lstrip("| ")
        depth = line[: len(line) - len(text)].count("|")
        leaf = (_REP_LEAF if is_rep else _CART_LEAF).fullmatch(text)
        with located(f"line {number}"):
            if depth >= len(path) or is_leaf(path[depth]):
                raise InputError("This line is too deep.")
            if text := (leaf[1] if leaf else text):
                path[depth + 1 :] = [add_branch(path[depth], number, _CONDITION.read(text))]
                listed.size = len(lines) + 1
            elif len(lines) > 1:
                raise InputError("A leaf needs its condition, unless it is the whole tree.")
            if leaf:
                names = reptree.NUMBERS if is_rep else ("right", "errors")
                path[-1].label = leaf[2]
                path[-1].add_numbers(dict(zip(names, leaf.groups()[2:], strict=True)))
        if _is_empty(path[-1]):
            path[depth].children.pop()
            listed.unread.append((number, line))
    return path[0]


def _in_two(node: ListedNode) -> ListedNode:
    """A node with a branch for each level keeps its first; the others go under one new child."""
    if len(node.children) > 2:
        first, *others = node.children
        if not first.condition or first.condition.op != "=":
            raise InputError(f"There are too many branches below {node.name}.")
        rest = ListedNode(f"the branches after {first.name}", first.condition.opposite, others)
        node.children, node.is_multiway, rest.is_multiway = [first, rest], True, True
    return node


def _is_empty(node: ListedNode) -> bool:
    """Whether it is the branch of a level that no growing row has."""
    is_level = node.condition is not None and node.condition.op == "="
    return is_level and any(
        what == "n" and not printed.value for what, printed in node.other_numbers
    )
