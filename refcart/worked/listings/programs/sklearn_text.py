"""The text of scikit-learn's `export_text` [listing.sklearn]."""

import re

from refcart.errors import InputError, located
from refcart.libraries.dialects import named_dialect
from refcart.worked.listings.model import Lines, Listed, ListedNode, Program
from refcart.worked.listings.programs.parsing import (
    ConditionSyntax,
    add_branch,
    indented_nodes,
    is_leaf,
    read_task,
)
from refcart.worked.printed import read_output

SOURCE = "scikit-learn's export_text"
SEVERAL_OUTPUTS = "A listing with several outputs cannot be checked; use refcart audit."
SKLEARN = Program("scikit-learn", named_dialect("sklearn"), numbers_only=True)
_LINE = re.compile(r"((?:\| ?)*)\|[-–—]+ (.*)")
_CLASS = re.compile(r"(?:weights: \[([^\]]*)\] )?class: (.+)")
_VALUE = re.compile(r"value: \[([^\]]*)\]")
_CONDITION = ConditionSyntax([r"(.+) (<=|>) (\S+)"], "is neither a split nor a leaf.")

recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    listed, path = Listed(SKLEARN), [ListedNode("root")]
    for number, line in lines:
        if not line.startswith("|"):
            listed.unread.append((number, line))
            continue
        with located(f"line {number}"):
            found = _LINE.fullmatch(line)
            if not found or (depth := found[1].count("|")) >= len(path):
                raise InputError("This is not a line of export_text, or it is too deep.")
            del path[depth + 1 :]
            node, was_leaf = path[-1], is_leaf(path[-1])
            _read_leaf(node, found[2])
            if was_leaf or len(node.children) > (0 if is_leaf(node) else 1):
                raise InputError("The node above has two branches already, or is a leaf.")
            if not is_leaf(node):
                path.append(add_branch(node, number, _CONDITION.read(found[2])))
            elif node.truncated:
                listed.unread.append((number, line))
    listed.nodes = list(indented_nodes(path[0]))
    leaves = [node for node in listed.nodes if not node.children and not node.truncated]
    read_task(listed, leaves)
    return listed


def _read_leaf(node: ListedNode, text: str) -> None:
    """Fill in the node, if the text is that of a leaf."""
    if found := _CLASS.fullmatch(text):
        node.label = found[2]
        node.weights = [read_output(each) for each in found[1].split(",")] if found[1] else []
    elif found := _VALUE.fullmatch(text):
        if "," in found[1]:
            raise InputError(SEVERAL_OUTPUTS)
        node.value = read_output(found[1])
    else:
        node.truncated = text.startswith("truncated branch of depth")
