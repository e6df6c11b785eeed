"""What R's packages rpart and tree both print: a call, and a numbered line for each node."""

import re
from collections.abc import Iterator

from refcart.errors import InputError, located
from refcart.worked.listings.model import Lines, Listed, ListedNode
from refcart.worked.listings.programs.parsing import (
    NUMBER,
    ConditionSyntax,
    add_numbered,
    read_size,
    read_task,
)
from refcart.worked.printed import Printed, read_output

NODE = re.compile(r"(\d{1,10})\) (.*)", re.ASCII)
_CALL = re.compile(r"(?:\w+::)?(?:rpart|tree|snip\.tree)\(")
_AFTER_CALL = ("Variables actually", "Number of", "Root node", "CP nsplit", "n=", "1) root")
_SIZE = re.compile(rf"\d+(?:\.\d\d?|e\+\d+)? {NUMBER}", re.ASCII)
_CUT = re.compile(rf".+? ?(?:<|>=?) ?{NUMBER}(?= |\Z)", re.ASCII)
_FEWEST_DIGITS = 2
_UNSHOWN = {"prior": "priors", "loss": "loss", "weights": "weights"}


def call_and_rest(lines: Lines) -> tuple[str, Lines]:
    """The last call that has a formula, and the lines that belong to no call.

    R wraps a call anywhere, so a line of it can look like a node. The list of the variables that
    were used is left out too, since it only repeats the tree's splits.
    """
    calls, rest, open_brackets, in_names = [""], [], 0, False
    for number, line in lines:
        if _CALL.match(line):
            calls.append("")
            open_brackets = 0
        elif not line or open_brackets <= 0 or line.startswith(_AFTER_CALL):
            open_brackets = 0
            in_names = line.startswith("Variables actually") or (in_names and line[:1] == "[")
            rest += [] if in_names else [(number, line)]
            continue
        calls[-1] += f" {line}"
        open_brackets += line.count("(") - line.count(")")
    return max(reversed(calls), key=lambda call: "~" in call).strip(), rest


def _pieces(text: str, separators: str) -> Iterator[str]:
    """Cut before each separator that is outside brackets and quotes, up to a closing bracket."""
    depth, start = 0, 0
    for found in re.finditer(r"`[^`]*`|\"[^\"]*\"|'[^']*'|.", text):
        depth += (found[0] in "([") - (found[0] in ")]")
        if depth < 0:
            text = text[: found.start()]
            break
        if not depth and found[0] in separators:
            yield text[start : found.start()].strip()
            start = found.start()
    yield text[start:].strip()


def argument(call: str, name: str) -> str | None:
    """The text that is given for `name`, however deep in the call."""
    found = re.search(rf"[(,] ?{re.escape(name)} ?= ?", call)
    return found and next(_pieces(call[found.end() :], ","))


def read_call(listed: Listed, call: str, controls: dict[str, str]) -> None:
    """Read the formula, and the arguments that are literals. `controls` maps some to settings."""
    for name, setting in controls.items():
        if found := re.fullmatch(r"(\d{1,9})L?", argument(call, name) or "", re.ASCII):
            listed.settings[setting] = found[1]
    listed.unshown_keys = [key for name, key in _UNSHOWN.items() if argument(call, name)]
    formulas = (each for each in _pieces(call.partition("(")[2], ",") if "~" in each)
    formula = re.sub("^,? ?(formula ?= ?)?", "", next(formulas, ""))
    response, *terms = _pieces(formula, "~")
    if len(terms) != 1 or re.match(r"(as\.)?formula\(", response):
        return
    listed.response, listed.columns = response, []
    for term in filter(None, _pieces(terms[0][1:], "+-")):
        if (name := term.lstrip("+- ")) not in ("0", "1"):
            (listed.dropped if term[0] == "-" else listed.columns).append(name)


def read_nodes(
    lines: Lines, digits: int, syntax: ConditionSyntax
) -> tuple[list[ListedNode], Lines]:
    """The tree that `print` shows, and the other lines."""
    nodes: dict[int, ListedNode] = {}
    starred, rest = set(), []
    for number, line in lines:
        if not (found := NODE.fullmatch(line)):
            rest.append((number, line))
            continue
        with located(f"line {number}"):
            node = add_node(nodes, key := int(found[1]))
            condition = _read_node(node, key == 1, found[2].removesuffix("*").strip(), digits)
            node.condition = syntax.read(condition) if key > 1 else None
        starred |= {key} if line.endswith("*") else set()
    in_order = linked(nodes)
    for key, node in nodes.items():
        if starred and key not in starred and not node.children:
            raise InputError(f"Node {key} has neither children nor a *. Is the listing whole?")
    return in_order, rest


def add_node(nodes: dict[int, ListedNode], key: int) -> ListedNode:
    if not key:
        raise InputError("R numbers its nodes from 1.")
    return add_numbered(nodes, key)


def _read_node(node: ListedNode, is_root: bool, text: str, digits: int) -> str:
    """Fill in the node's numbers from its line, and return the text of its condition."""
    if text.endswith(")") and "(" in text:
        text, _, shares = text[:-1].rpartition("(")
        node.shares = [read_output(share, max(digits, 7)) for share in shares.split()]
    words = text.split()
    # A level and a label may both hold spaces and digits. After a threshold there is no doubt.
    cut = _CUT.match(text)
    starts = [1] if is_root else [len(cut[0].split())] if cut else []
    for start in (*starts, *range(len(words) - 3, 0, -1)):
        if len(words) > start + 2 and _SIZE.fullmatch(" ".join(words[start : start + 2])):
            break
    else:
        raise InputError("A node's line must have its split, n, loss or deviance, and yval.")
    node.n, node.loss = read_size(words[start]), read_output(words[start + 1], digits)
    if node.shares:
        node.label = " ".join(words[start + 2 :])
    else:
        node.value = read_output(" ".join(words[start + 2 :]), digits)
    return " ".join(words[:start])


def linked(nodes: dict[int, ListedNode]) -> list[ListedNode]:
    """The nodes in order of their numbers, where the children of node k are 2k and 2k + 1."""
    for key in sorted(nodes.keys() - {1}):
        for other in (key // 2, key ^ 1):
            if other not in nodes:
                raise InputError(f"Node {key} is there, but node {other} is not.")
        nodes[key // 2].children.append(nodes[key])
    return [nodes[key] for key in sorted(nodes)]


def digits_shown(nodes: list[ListedNode]) -> int:
    """The fewest significant digits that these nodes can have been printed with."""
    digits = [_FEWEST_DIGITS]
    for node in nodes:
        improvements = [each.numbers["improve"] for each in node.primaries]
        others = [printed for what, printed in node.other_numbers if what != "n as a son"]
        for printed in filter(None, [node.loss, node.value, *improvements, *others]):
            digits.append(len(_significant(printed).rstrip("0")))
    # Shares are not padded: even the shortest has all its digits.
    shares = [share for node in nodes if not node.weights for share in node.shares if share.value]
    return max(*digits, min((len(_significant(share)) for share in shares), default=0))


def _significant(printed: Printed) -> str:
    return re.sub(r"[eE].*|\D", "", printed.text).lstrip("0")


def read_kind_of_tree(listed: Listed, lines: Lines) -> None:
    """Set the task by the nodes, or by the heading if there are none."""
    read_task(listed, listed.nodes)
    for _, line in lines if not listed.nodes else ():
        if line.startswith(("Classification tree", "Regression tree")):
            listed.task = "classification" if line[0] == "C" else "regression"
