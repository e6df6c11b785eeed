"""The text of scikit-learn's `export_graphviz` [listing.graphviz]."""

import html
import re

from refcart.errors import InputError, located
from refcart.worked.listings.model import Lines, Listed, ListedNode
from refcart.worked.listings.programs.parsing import (
    ConditionSyntax,
    add_numbered,
    numbered_nodes,
    read_size,
    read_task,
)
from refcart.worked.listings.programs.sklearn_text import SEVERAL_OUTPUTS, SKLEARN
from refcart.worked.printed import read_output

SOURCE = "scikit-learn's export_graphviz"
_NODE = re.compile(r'(\d{1,9}) \[label=(?:"((?:[^"\\]|\\.)*)"|<(.*)>)(?:, fillcolor=\S+)?\] ?;?')
_EDGE = re.compile(r"(\d{1,9}) -> (\d{1,9})(?: \[.*\])? ?;?")
_CONDITION = ConditionSyntax([r"(.+) (<=) (\S+)"], "is not one of export_graphviz's splits.")
_LAYOUT = ("node [", "edge [", "graph [", "{rank=same")
# Friedman's criterion has the impurity and the best splits of squared error.
_CRITERIA = {"friedman_mse": "squared_error", "impurity": None, "": None}

recognises = _NODE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    listed = Listed(SKLEARN)
    nodes: dict[int, ListedNode] = {}
    children: dict[int, list[int]] = {}
    labels = []
    for number, line in lines:
        if found := _NODE.fullmatch(line):
            labels.append((number, found[1], add_numbered(nodes, int(found[1])), _fields(found)))
        elif found := _EDGE.fullmatch(line):
            children.setdefault(int(found[1]), []).append(int(found[2]))
        elif not line.startswith(_LAYOUT):
            listed.unread.append((number, line))
    listed.nodes = numbered_nodes(nodes, children, 0)
    for number, key, node, fields in labels:
        with located(f"line {number}"):
            if re.fullmatch(r"(node )?#\d+", fields[0]) and fields.pop(0).split("#")[1] != key:
                raise InputError(f"Node {key} is labelled with another number.")
            if node.children and fields:
                yes, (left, right) = _CONDITION.read(fields.pop(0)), node.children
                left.condition, right.condition = yes, yes.opposite
            _read_numbers(listed, node, fields)
    read_task(listed, [node for node in listed.nodes if not node.truncated])
    return listed


def _fields(found: re.Match[str]) -> list[str]:
    """The lines of a node's label, which is either quoted text or HTML."""
    if found[3] is None:
        text = found[2].replace('\\"', '"').replace("\\n", "\n")
    else:
        text = re.sub("<SUB>(.*?)</SUB>", r"[\1]", found[3]).replace("<br/>", "\n")
        text = html.unescape(text.replace("&le;", "<="))
    # A long list is wrapped.
    return re.sub(r"\[[\d\s.,e+-]+\]", lambda each: each[0].replace("\n", ", "), text).split("\n")


def _read_numbers(listed: Listed, node: ListedNode, fields: list[str]) -> None:
    """With `label="none"` the numbers have no names, so they are identified by their order."""
    if fields == ["(...)"] and not node.children:
        node.truncated = True
        return
    names = [re.match(r"(?:(\w+) = )?(.*)", each).groups("") for each in fields]  # type: ignore[union-attr]
    texts = [text for _, text in names]
    value = next((k for k, text in enumerate(texts) if text.startswith("[")), len(texts) - 1)
    if value not in (1, 2) or len(texts) > value + 2:
        raise InputError("A node must have its samples and its value.")
    if texts[value].startswith("[["):
        raise InputError(SEVERAL_OUTPUTS)
    if value == 2:
        node.add_numbers({"impurity": texts[0]})
        if criterion := _CRITERIA.get(names[0][0], names[0][0]):
            listed.settings["criterion"] = criterion
    if texts[value - 1].endswith("%"):
        node.add_numbers({"share of the rows": texts[value - 1]})
    else:
        node.n = read_size(texts[value - 1])
    if not texts[value].startswith("["):
        node.value = read_output(texts[value])
        return
    numbers = map(read_output, texts[value].strip("[]").replace(",", " ").split())
    (node.weights if node.n else node.shares).extend(numbers)
    node.label = next(iter(texts[value + 1 :]), None)
