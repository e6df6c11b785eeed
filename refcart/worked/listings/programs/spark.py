"""The text of Spark's `toDebugString` [listing.spark]."""

import re

from refcart.errors import InputError, located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import (
    Lines,
    Listed,
    ListedNode,
    Program,
)
from refcart.worked.listings.programs import spark_bins
from refcart.worked.listings.programs.parsing import (
    ConditionSyntax,
    add_branch,
    indented_nodes,
    is_leaf,
    read_count,
)
from refcart.worked.printed import read_output

SOURCE = "Spark's toDebugString"
_SPARK = Program("Spark", Dialect(zero_gain="stop", threshold="lower"), views=spark_bins.views)
_LINE = re.compile(r"(If|Else) \((feature \d+ (?:<=|>|in|not in) .+)\)|Predict: (\S+)")
_CONDITION = ConditionSyntax(
    [r"(feature \d+) (<=|>) (.*\d)", r"(feature \d+) (in|not in) \{*(.*?)\}*"],
    "is not one of Spark's splits.",
    {"in": "=", "not in": "!="},
)
_HEADING = re.compile(r"DecisionTree(Classification|Regression|Model classifier|Model regressor)")
_TREE_NUMBERS = {
    r"depth[= ](\d+)": "depth",
    r"(?:numNodes=|with )(\d+)": "nodes",
    r"numClasses=(\d+)": "classes",
    r"numFeatures=(\d+)": "columns",
}


recognises = _LINE.fullmatch


def read(lines: Lines, digits: int | None) -> Listed:
    """`If` and `Else` say where a line belongs, so the indentation is not needed."""
    listed, root = Listed(_SPARK), ListedNode("root")
    node, awaiting_else = root, list[ListedNode]()
    for number, line in lines:
        if not (found := _LINE.fullmatch(line)):
            _read_heading(listed, number, line)
            continue
        with located(f"line {number}"):
            is_else = found[1] == "Else"
            if is_else != is_leaf(node) or (is_else and not awaiting_else):
                raise InputError("This line does not follow from those above. Give one whole tree.")
            if found[3]:
                node.value = read_output(found[3])
            elif is_else:
                node = add_branch(awaiting_else.pop(), number, _CONDITION.read(found[2]))
            else:
                awaiting_else.append(node)
                node = add_branch(node, number, _CONDITION.read(found[2]))
    listed.nodes = list(indented_nodes(root))
    # Spark prints a class as a number, such as 1.0.
    are_whole = not any(each.value.value % 1 for each in listed.nodes if each.value)
    listed.task = listed.task or ("classification" if are_whole else "regression")
    for each in listed.nodes:
        if each.value and listed.task == "classification":
            each.label, each.value = each.value.text, None
    return listed


def _read_heading(listed: Listed, number: int, line: str) -> None:
    if not (found := _HEADING.search(line)):
        listed.unread.append((number, line))
        return
    listed.task = "classification" if "lassifi" in found[1] else "regression"
    for pattern, what in _TREE_NUMBERS.items():
        listed.tree_numbers += [(what, read_count(text)) for text in re.findall(pattern, line)]
