"""The text of `print` and `summary` from R's package tree [listing.r-tree]."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from refcart.cart.settings import Settings
from refcart.errors import InputError, located
from refcart.formats.documents import Dialect
from refcart.worked.listings.model import (
    NUMBER,
    RESIDUALS,
    Lines,
    Listed,
    ListedCondition,
    Program,
    cut_at,
)
from refcart.worked.listings.programs import r_text
from refcart.worked.printed import read_output

SOURCE = "print and summary of R's tree"
_DIGITS = 4
_CUT = re.compile(rf"(.+?) (<|>) ({NUMBER})", re.ASCII)
_OWN_NODE = re.compile(rf"\d+\) (?:\S+ > {NUMBER} |[^\s=<>]+: |.* \( [\d .e-]+ \))", re.ASCII)
_TOTALS = {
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
    """Those of `tree.control`."""
    stated = Settings.of(given)
    split, leaf = stated.min_samples_split, stated.min_samples_leaf
    split = split or max(Fraction(10), 2 * (leaf or Fraction(0)))
    return {"min_samples_split": split, "min_samples_leaf": min(5, split // 2), **given}


_TREE = Program(
    "R's tree",
    Dialect(zero_gain="stop", limits="weight", sorted_levels=True),
    defaults=_defaults,
    class_criterion="entropy",
    drops="incomplete rows",
    digits=_DIGITS,
)


def recognises(line: str) -> object:
    headings = ("node), split, n, deviance, yval, (yprob)", "Number of terminal nodes:")
    return line.startswith(headings) or _OWN_NODE.match(line)


def is_meant(lines: Lines) -> bool:
    """A regression tree of one node looks like rpart's, but for the `n=` above it."""
    texts = [line for _, line in lines]
    is_alone = sum(bool(r_text.NODE.fullmatch(line)) for line in texts) == 1
    of_rpart = any(line.startswith(("n=", "rpart(", "CP ")) for line in texts)
    return is_alone and not of_rpart and "node), split, n, deviance, yval" in texts


def read(lines: Lines, digits: int | None) -> Listed:
    listed, digits = Listed(_TREE), digits or _DIGITS
    call, lines = r_text.call_and_rest(lines)
    listed.nodes, lines = r_text.read_nodes(lines, digits, _condition)
    r_text.read_task(listed, lines)
    r_text.read_call(listed, call, {"minsize": "min_samples_split", "mincut": "min_samples_leaf"})
    for node in listed.nodes:
        if node.shares and node.loss:
            node.stated, node.loss = [("deviance", node.loss)], None
        if node.n and node.n.value % 1:
            listed.hidden = ["weights"]
    if re.search(r"""\bsplit ?= ?["']g""", call):
        listed.settings["criterion"] = "gini"
    if "pass" in (r_text.argument(call, "na.action") or ""):
        listed.unsupported = "na.pass"
    _read_summary(listed, lines, digits)
    return listed


def _condition(text: str) -> ListedCondition:
    column, colon, levels = text.partition(": ")
    if colon:
        return ListedCondition(text, column, "=", levels)
    if not (cut := _CUT.fullmatch(text)):
        raise InputError(f"{text!r} is not one of tree's splits.")
    return cut_at(text, cut[1], "<" if cut[2] == "<" else ">=", cut[3])


def _read_summary(listed: Listed, lines: Lines, digits: int) -> None:
    for (_, above), (number, line) in zip([(0, ""), *lines], lines, strict=False):
        forms = {" ".join([r"(\S+)"] * 6): RESIDUALS} if above == _QUARTILES else _TOTALS
        for pattern, names in forms.items():
            if found := re.fullmatch(pattern, line):
                with located(f"line {number}"):
                    numbers = [read_output(text, digits) for text in found.groups()]
                listed.totals += zip(names, numbers, strict=True)
                break
        else:
            listed.unread += [] if line == _QUARTILES else [(number, line)]
