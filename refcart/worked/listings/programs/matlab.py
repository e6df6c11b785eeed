"""The text of MATLAB's `view` [listing.matlab]."""

import re

from refcart.errors import located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import Lines, Listed, ListedNode, Program
from refcart.worked.listings.programs.parsing import (
    NUMBER,
    ConditionSyntax,
    add_numbered,
    numbered_nodes,
)
from refcart.worked.printed import read_output

SOURCE = "MATLAB's view"
_MISSING = "MATLAB scores a split with missing values in its own way, and leaves their rows behind."
_MATLAB = Program(
    "MATLAB",
    Dialect(zero_gain="stop"),
    missing_doubt=_MISSING,
    most_levels=10,
)
_LINE = re.compile(
    r"%? ?(?P<node>\d{1,9}) (?:(?P<kind>class|fit) = |if (?P<yes>.+) then node (?P<left>\d{1,9}) "
    r"elseif (?P<no>.+) then node (?P<right>\d{1,9}) else )(?P<value>.+)"
)
_CONDITION = ConditionSyntax(
    [rf"([^=]+?)(<|>=)({NUMBER})", r"(.+?) (in) \{(.*)\}", r"(.+?)(=)(.*)"],
    "is not one of MATLAB's splits.",
    {"in": "="},
    separator=" ",
)

recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    listed = Listed(_MATLAB, "classification")
    nodes: dict[int, ListedNode] = {}
    children, matches = {}, []
    for number, line in lines:
        if not (found := _LINE.fullmatch(line)):
            listed.unread.append((number, line))
            continue
        matches.append((number, add_numbered(nodes, int(found["node"])), found))
        if found["yes"]:
            children[int(found["node"])] = int(found["left"]), int(found["right"])
        elif found["kind"] == "fit":
            listed.task = "regression"
    listed.nodes = numbered_nodes(nodes, children, 1)
    for number, node, found in matches:
        with located(f"line {number}"):
            if listed.task == "regression":
                node.value = read_output(found["value"])
            else:
                node.label = found["value"]
            for child, side in zip(node.children, ("yes", "no"), strict=False):
                child.condition = _CONDITION.read(found[side])
    return listed
