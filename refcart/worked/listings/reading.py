"""Choosing the parser for a pasted text. A new format needs only a module in `_PARSERS`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType

from refcart.errors import InputError, located
from refcart.libraries.xgboost.dump import is_dump
from refcart.worked.listings.model import Lines, Listed
from refcart.worked.listings.programs import (
    graphviz,
    matlab,
    r_text,
    r_tree,
    rpart,
    rpart_summary,
    sklearn_text,
    spark,
    weka,
)
from refcart.worked.listings.transcript import trees_in
from refcart.worked.printed import check_length

_PARSERS = (r_tree, rpart_summary, rpart, graphviz, sklearn_text, spark, matlab, weka)
"""Each has `recognises(line)`, `read(lines, digits)` and `SOURCE`. The first that fits is used."""
_QUOTED = re.compile(r"""(?:Out ?\[\d+\]:\s*)?(['"])(.*)\1""")
"""A notebook shows text that was not printed on one line, in quotation marks."""
WHAT_IS_READ = (
    f"These listings are read: {'; '.join(each.SOURCE for each in _PARSERS)}; XGBoost's dump."
)


def _lines(text: str) -> Lines:
    if quoted := _QUOTED.fullmatch(text.strip()):
        text = re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], quoted[2])
    plain = (" ".join(line.replace("−", "-").split()) for line in text.splitlines())
    return list(enumerate(plain, 1))


def _parts(lines: Lines) -> Iterator[tuple[ModuleType | None, Lines]]:
    """Each listing's parser and lines. A summary of rpart is apart from its tree's `print`."""
    for tree in trees_in(lines):
        for part in rpart_summary.set_apart(tree):
            output = [line for number, line in part if number]
            fitting = (each for each in _PARSERS if any(map(each.recognises, output)))
            parser = next(fitting, None)
            yield r_tree if parser is rpart and r_tree.is_lone_root(part) else parser, part


def is_listing(text: str) -> bool:
    if "[[listing]]" in text:
        return False
    return is_dump(text) or any(parser for parser, _ in _parts(_lines(text)))


def _read(parser: ModuleType, lines: Lines, digits: int | None) -> Listed:
    """Parse again if R printed fewer digits, as in 1130.000 for 1126.05 [listing.digits]."""
    listed: Listed = parser.read(lines, digits)
    if digits or not listed.nodes or not listed.program.digits:
        return listed
    if (shown := r_text.digits_shown(listed.nodes)) >= listed.program.digits:
        return listed
    shorter: Listed = parser.read(lines, shown)
    return listed if shorter == listed else replace(shorter, digits=shown)


def read_listings(text: str, digits: int | None) -> list[Listed]:
    """One for each tree in the text. Lines that belong to none are left unread in the first."""
    lines = _lines(text)
    for number, line in lines:
        with located(f"line {number}"):
            check_length(line)
    parts = list(_parts(lines))
    if not (trees := [_read(parser, part, digits) for parser, part in parts if parser]):
        raise InputError(f"This is not from a program that refcart knows. {WHAT_IS_READ}")
    trees[0].unread += [line for parser, part in parts if not parser for line in part]
    for tree in trees:
        tree.unread = [(k, line) for k, line in tree.unread if k and re.search("[0-9]", line)]
    return trees
