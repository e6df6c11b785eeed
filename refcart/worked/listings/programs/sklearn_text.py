"""The text of scikit-learn's `export_text` [listing.sklearn]."""

import re

from refcart.errors import InputError, located
from refcart.libraries.dialects import named_dialect
from refcart.worked.listings.model import Lines, Listed, ListedCondition, ListedNode, Program
from refcart.worked.printed import read_output

SOURCE = "scikit-learn's export_text"
SEVERAL_OUTPUTS = "A listing with several outputs cannot be checked; use refcart audit."
SKLEARN = Program("scikit-learn", named_dialect("sklearn"), numbers_only=True)
_LINE = re.compile(r"((?:\| ?)*)\|[-–—]+ (.*)")
_CLASS = re.compile(r"(?:weights: \[([^\]]*)\] )?class: (.+)")
_VALUE = re.compile(r"value: \[([^\]]*)\]")
_CUT = re.compile(r"(.+) (<=|>) (\S+)")

recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    """A node is named by the line of the condition that leads to it."""
    listed = Listed(SKLEARN, nodes=[ListedNode("root")])
    path, ended = [0], set()
    for number, line in lines:
        if not line.startswith("|"):
            listed.unread.append((number, line))
            continue
        with located(f"line {number}"):
            found = _LINE.fullmatch(line)
            if not found or (depth := found[1].count("|")) >= len(path):
                raise InputError("This is not a line of export_text, or it is too deep.")
            del path[depth + 1 :]
            node = listed.nodes[path[-1]]
            is_leaf = _read_leaf(node, found[2])
            if path[-1] in ended or len(node.children) > (0 if is_leaf else 1):
                raise InputError("The node above has two branches already, or is a leaf.")
            if is_leaf:
                ended.add(path[-1])
                listed.unread += [(number, line)] if node.truncated else []
                continue
            node.children.append(len(listed.nodes))
            path.append(len(listed.nodes))
            listed.nodes.append(ListedNode(f"line {number}", read_condition(found[2])))
    for index, node in enumerate(listed.nodes):
        if index not in ended and len(node.children) != 2:
            raise InputError(f"A branch is missing below {node.name}. Is the listing whole?")
    _read_task(listed)
    return listed


def _read_leaf(node: ListedNode, text: str) -> bool:
    if found := _CLASS.fullmatch(text):
        node.label = found[2]
        node.weights = [read_output(each) for each in found[1].split(",")] if found[1] else []
    elif found := _VALUE.fullmatch(text):
        if "," in found[1]:
            raise InputError(SEVERAL_OUTPUTS)
        node.value = read_output(found[1])
    else:
        node.truncated = text.startswith("truncated branch of depth")
        return node.truncated
    return True


def read_condition(text: str) -> ListedCondition:
    if not (found := _CUT.fullmatch(text)):
        raise InputError(f"{text!r} is neither a split nor a leaf.")
    threshold = None if found[3] == "inf" else read_output(found[3])
    return ListedCondition(text, found[1], "<=" if found[2] == "<=" else ">", found[3], threshold)


def _read_task(listed: Listed) -> None:
    leaves = [node for node in listed.nodes if not node.children and not node.truncated]
    if len({(leaf.label is None, len(leaf.weights)) for leaf in leaves}) > 1:
        raise InputError("The leaves are not all of one form.")
    if leaves:
        listed.task = "regression" if leaves[0].label is None else "classification"
