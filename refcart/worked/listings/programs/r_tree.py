"""The text of `print` and `summary` from R's package tree [listing.r-tree]."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from refcart.cart.settings import Settings
from refcart.errors import located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import RESIDUALS, Lines, Listed, Program
from refcart.worked.listings.programs import r_text
from refcart.worked.listings.programs.parsing import NUMBER, ConditionSyntax, read_tree_numbers
from refcart.worked.printed import read_output

SOURCE = "print and summary of R's tree"
_DIGITS = 4
_CONDITION = ConditionSyntax(
    ["(.*?)(:) (.*)", rf"(.+?) (<|>) ({NUMBER})"],
    "is not one of tree's splits.",
    {":": "=", ">": ">="},
)
_OWN_NODE = re.compile(rf"\d+\) (?:\S+ > {NUMBER} |[^\s=<>]+: |.* \( [\d .e-]+ \))", re.ASCII)
_TREE_NUMBERS = {
    r"Number of terminal nodes: (\S+)": ["leaves"],
    r"Residual mean deviance: (\S+) = (\S+) / (\S+)": [
        "residual mean deviance",
        "residual deviance",
        "degrees of freedom",
    ],
    r"Misclassification error rate: (\S+) = (\S+) / (\S+)": ["error rate", "errors", "weight"],
}
_QUARTILES = "Min. 1st Qu. Median Mean 3rd Qu. Max."


def _defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The given settings, with the defaults of `tree.control`."""
    stated = Settings.of(given)
    split, leaf = stated.min_samples_split, stated.min_samples_leaf
    split = split or max(Fraction(10), 2 * (leaf or Fraction(0)))
    return {"min_samples_split": split, "min_samples_leaf": min(5, split // 2), **given}


_TREE = Program(
    "R's tree",
    Dialect(zero_gain="stop", limits="weight", sorted_levels=True),
    defaults=_defaults,
    class_criterion="entropy",
    drops_rows="incomplete rows",
    digits=_DIGITS,
)


def recognises(line: str) -> object:
    headings = ("node), split, n, deviance, yval, (yprob)", "Number of terminal nodes:")
    return line.startswith(headings) or _OWN_NODE.match(line)


def is_lone_root(lines: Lines) -> bool:
    """Whether it is a regression tree of one node. rpart's differs only by an `n=` above it."""
    texts = [line for _, line in lines]
    is_alone = sum(bool(r_text.NODE.fullmatch(line)) for line in texts) == 1
    of_rpart = any(line.startswith(("n=", "rpart(", "CP ")) for line in texts)
    return is_alone and not of_rpart and "node), split, n, deviance, yval" in texts


def read(lines: Lines, digits: int | None) -> Listed:
    listed, digits = Listed(_TREE), digits or _DIGITS
    call, lines = r_text.call_and_rest(lines)
    listed.nodes, lines = r_text.read_nodes(lines, digits, _CONDITION)
    r_text.read_kind_of_tree(listed, lines)
    r_text.read_call(listed, call, {"minsize": "min_samples_split", "mincut": "min_samples_leaf"})
    for node in listed.nodes:
        if node.shares and node.loss:
            node.other_numbers, node.loss = [("deviance", node.loss)], None
        if node.n and node.n.value % 1:
            listed.unshown_keys = ["weights"]
    if re.search(r"""\bsplit ?= ?["']g""", call):
        listed.settings["criterion"] = "gini"
    if "pass" in (r_text.argument(call, "na.action") or ""):
        listed.unsupported = "na.pass"
    _read_summary(listed, lines, digits)
    return listed


def _read_summary(listed: Listed, lines: Lines, digits: int) -> None:
    for (_, above), (number, line) in zip([(0, ""), *lines], lines, strict=False):
        forms = {" ".join([r"(\S+)"] * 6): RESIDUALS} if above == _QUARTILES else _TREE_NUMBERS
        if line != _QUARTILES:
            with located(f"line {number}"):
                read_tree_numbers(listed, number, line, forms, partial(read_output, digits=digits))
