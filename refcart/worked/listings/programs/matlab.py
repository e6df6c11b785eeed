"""The text of MATLAB's `view` [listing.matlab]."""

import re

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
    in_preorder,
)
from refcart.worked.printed import read_output

SOURCE = "MATLAB's view"
_MATLAB = Program(
    "MATLAB",
    Dialect(zero_gain="stop"),
    gaps="MATLAB scores a split with missing values in its own way, and leaves their rows behind.",
    most_levels=10,
)
_LINE = re.compile(
    r"%? ?(?P<node>\d{1,9}) (?:(?P<kind>class|fit) = |if (?P<yes>.+) then node (?P<left>\d{1,9}) "
    r"elseif (?P<no>.+) then node (?P<right>\d{1,9}) else )(?P<value>.+)"
)
_CUT = re.compile(rf"(.+?)(<|>=)({NUMBER})", re.ASCII)
_LEVELS = re.compile(r"(.+?)(?: in \{(.*)\}|=(.*))")

recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    listed = Listed(_MATLAB)
    matches: dict[int, tuple[int, re.Match[str]]] = {}
    for number, line in lines:
        if not (found := _LINE.fullmatch(line)):
            listed.unread.append((number, line))
        elif matches.setdefault(int(found["node"]), (number, found))[0] != number:
            raise InputError(f"Node {found['node']} comes twice. Give each tree its own listing.")
    inner = {key: found for key, (_, found) in matches.items() if not found["kind"]}
    children = {key: [int(found["left"]), int(found["right"])] for key, found in inner.items()}
    nodes = {key: ListedNode(f"node {key}") for key in matches}
    listed.nodes = in_preorder(nodes, children, 1)
    is_regression = any(found["kind"] == "fit" for _, found in matches.values())
    listed.task = "regression" if is_regression else "classification"
    for key, (number, found) in matches.items():
        with located(f"line {number}"):
            if is_regression:
                nodes[key].value = read_output(found["value"])
            else:
                nodes[key].label = found["value"]
            for child, side in zip(children.get(key, ()), ("yes", "no"), strict=False):
                nodes[child].condition = _condition(found[side])
    return listed


def _condition(text: str) -> ListedCondition:
    if (cut := _CUT.fullmatch(text)) and "=" not in cut[1]:
        return cut_at(text, *cut.groups())
    if not (found := _LEVELS.fullmatch(text)):
        raise InputError(f"{text!r} is not one of MATLAB's splits.")
    return ListedCondition(text, found[1], "=", found[2] or found[3] or "", separator=" ")
