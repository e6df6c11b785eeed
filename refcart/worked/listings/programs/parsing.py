"""What the parsers share: reading conditions and numbers, and linking nodes into a tree."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from refcart.errors import InputError
from refcart.worked.listings.model import Listed, ListedCondition, ListedNode
from refcart.worked.printed import Printed, read_output

NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"


class ConditionSyntax(NamedTuple):
    """How one program prints the condition of a branch."""

    patterns: Sequence[str]
    """Tried in order. Each has three groups: the column, the operator and the operand."""
    error: str
    """What is said of a text that matches none."""
    operators: Mapping[str, str] = {}
    """The meaning of each operator that is not written as in `OPPOSITES`."""
    separator: str = ","

    def match(self, text: str) -> re.Match[str] | None:
        return next(filter(None, (re.fullmatch(p, text, re.ASCII) for p in self.patterns)), None)

    def read(self, text: str) -> ListedCondition:
        if not (found := self.match(text)):
            raise InputError(f"{text!r} {self.error}")
        column, op, operand = found.groups()
        threshold = read_output(operand) if op[0] in "<>" and operand != "inf" else None
        op = self.operators.get(op, op)
        return ListedCondition(text, column, op, operand, threshold, self.separator)


def read_count(text: str) -> Printed:
    """A number that was rounded to a whole one, even if that is 0 or 1."""
    return replace(read_output(text), unit=Fraction(1))


def read_size(text: str, read: Callable[[str], Printed] = read_output) -> Printed:
    """A node's n, which cannot be 0."""
    if not (n := read(text)).value:
        raise InputError("A node must have rows.")
    return n


def read_tree_numbers(
    listed: Listed,
    number: int,
    line: str,
    forms: Mapping[str, Sequence[str]],
    read: Callable[[str], Printed] = read_count,
) -> None:
    """Add the line's numbers to `listed`, or else the line itself as unread.

    `forms` has each pattern that the line may match, with a name for each of its groups.
    """
    for pattern, names in forms.items():
        if found := re.fullmatch(pattern, line):
            pairs = zip(names, found.groups(), strict=True)
            listed.tree_numbers += [(name, read(text)) for name, text in pairs if text]
            return
    listed.unread.append((number, line))


def read_task(listed: Listed, nodes: Sequence[ListedNode]) -> None:
    """Set the task by the nodes that have numbers, which must all have the same kinds of them."""
    forms = [(not node.n, not node.value, len(node.shares), len(node.weights)) for node in nodes]
    for node, form in zip(nodes, forms, strict=True):
        if form != forms[0]:
            raise InputError(
                f"The nodes are not all of one form: {node.name} does not have as many class "
                f"shares, weights or means as {nodes[0].name}."
            )
        listed.task = "regression" if node.value else "classification"


def add_branch(parent: ListedNode, number: int, condition: ListedCondition) -> ListedNode:
    """Add a child that is named by the line of its condition, and return it."""
    parent.children.append(ListedNode(f"line {number}", condition))
    return parent.children[-1]


def is_leaf(node: ListedNode) -> bool:
    """In an indented listing, only a leaf has a label or a value."""
    return node.label is not None or node.value is not None or node.truncated


def indented_nodes(root: ListedNode) -> Iterator[ListedNode]:
    """The nodes in preorder. The caller may change a node's children before they are visited."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if len(node.children) != 2 and not is_leaf(node):
            raise InputError(f"A branch is missing below {node.name}. Is the listing whole?")
        waiting += reversed(node.children)


def add_numbered(nodes: dict[int, ListedNode], key: int) -> ListedNode:
    """Add a node that is named by the program's number for it, and return it."""
    if key in nodes:
        raise InputError(f"Node {key} comes twice. Give each tree its own listing.")
    return nodes.setdefault(key, ListedNode(f"node {key}"))


def numbered_nodes(
    nodes: Mapping[int, ListedNode], children: Mapping[int, Sequence[int]], root: int
) -> list[ListedNode]:
    """Link nodes that name their children by number, and return them in preorder."""
    ordered: dict[int, ListedNode] = {}
    waiting = [root]
    while waiting:
        key = waiting.pop()
        if key not in nodes or (key in children and len(children[key]) != 2):
            raise InputError(f"Node {key}, or a branch of it, is missing. Is the listing whole?")
        if key in ordered:
            raise InputError(f"Two branches lead to node {key}.")
        ordered[key] = nodes[key]
        waiting += reversed(children.get(key, ()))
    if stray := {*nodes, *children} - ordered.keys():
        raise InputError(f"No branch leads to node {min(stray)}.")
    for key, pair in children.items():
        nodes[key].children = [nodes[child] for child in pair]
    return list(ordered.values())
