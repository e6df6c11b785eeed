"""The text of rpart's `print` and `printcp` [listing.rpart]."""

import re
from collections.abc import Sequence
from itertools import pairwise

from refcart.errors import InputError, located
from refcart.libraries.dialects import named_dialect
from refcart.libraries.rpart import defaults
from refcart.worked.listings.model import CpRow, Lines, Listed, Program
from refcart.worked.listings.programs import r_text
from refcart.worked.listings.programs.parsing import (
    NUMBER,
    ConditionSyntax,
    read_count,
    read_tree_numbers,
)
from refcart.worked.printed import R_DIGITS, read_output

SOURCE = "rpart's print and printcp"
RPART = Program(
    "rpart",
    named_dialect("rpart"),
    defaults=defaults.settings,
    drops_rows="empty rows",
    digits=R_DIGITS,
)
_TABLE_HEADER = re.compile(r"CP nsplit rel error( xerror xstd)?")
_CONDITION = ConditionSyntax(
    [rf"([^=]+?) ?(<|>=) ?({NUMBER})", "(.*?) ?(=) ?(.*)"], "is not one of rpart's splits."
)
_ROW = re.compile(rf"\d+ {NUMBER} \d+ {NUMBER}( {NUMBER} {NUMBER})?", re.ASCII)
_ROOT_ERROR = re.compile(r"Root node error: (\S+)/([1-9]\d*) = (\S+)", re.ASCII)
_TREE_NUMBERS = {r"n ?= ?(\d+)(?: \((\d+) \D+\))?": ["rows", "deleted rows"]}
_CONTROLS = {
    "minsplit": "min_samples_split",
    "minbucket": "min_samples_leaf",
    "maxdepth": "max_depth",
    "maxsurrogate": "max_surrogates",
}


def recognises(line: str) -> object:
    return r_text.NODE.fullmatch(line) or _TABLE_HEADER.fullmatch(line)


def read(lines: Lines, digits: int | None) -> Listed:
    listed = Listed(RPART)
    call, lines = r_text.call_and_rest(lines)
    listed.nodes, lines = r_text.read_nodes(lines, digits or R_DIGITS, _CONDITION)
    read_around_tree(listed, call, lines)
    return listed


def read_around_tree(listed: Listed, call: str, lines: Lines) -> None:
    """Read what is printed besides the nodes: the call, the number of rows and the cp table."""
    if any(re.search("(Rates|Survival) regression tree", line) for _, line in lines):
        raise InputError("Only rpart's methods anova and class can be checked.")
    width = 0
    for number, line in lines:
        with located(f"line {number}"):
            if found := _TABLE_HEADER.fullmatch(line):
                if listed.cp_table:
                    raise InputError("There are two tables. Give each its own listing.")
                width = 6 if found[1] else 4
            elif width and line[:1].isdigit():
                listed.cp_table.append(_row(line.split(), width, len(listed.cp_table) + 1))
            else:
                width = 0 if line and listed.cp_table else width
                _read_line(listed, number, line)
    if any(a.splits.value >= b.splits.value for a, b in pairwise(listed.cp_table)):
        raise InputError("In the table, nsplit must rise from row to row.")
    r_text.read_kind_of_tree(listed, lines)
    _read_call(listed, call)


def _read_line(listed: Listed, number: int, line: str) -> None:
    if line.startswith("Root node error"):
        if not (found := _ROOT_ERROR.fullmatch(line)):
            raise InputError("The root node error must be of the form 17/81 = 0.20988.")
        listed.root_error = list(map(read_output, found.groups()))
    elif _ROW.fullmatch(line):
        raise InputError("This looks like a row of printcp, with no header `CP nsplit ...`.")
    else:
        read_tree_numbers(listed, number, line, _TREE_NUMBERS)


def _row(words: Sequence[str], width: int, number: int) -> CpRow:
    if len(words) != width or not re.fullmatch(r"\d{1,9}", words[2], re.ASCII):
        raise InputError(f"A row of the table must have its number and {width - 1} values.")
    if words[0] != str(number):
        raise InputError(f"This is row {number} of the table, but it is numbered {words[0]}.")
    return CpRow(read_output(words[1]), read_count(words[2]), *map(read_output, words[3:]))


def _read_call(listed: Listed, call: str) -> None:
    r_text.read_call(listed, call, _CONTROLS)
    if re.search(r"""\bsplit ?= ?["']i""", call):
        listed.settings["criterion"] = "entropy"
    if re.fullmatch(NUMBER, cp := r_text.argument(call, "cp") or "0.01", re.ASCII):
        listed.cp = read_output(cp).value
    if "omit" in (r_text.argument(call, "na.action") or ""):
        listed.program = listed.program._replace(drops_rows="incomplete rows")
    for name, usual in (("cost", None), ("usesurrogate", "2"), ("surrogatestyle", "0")):
        if r_text.argument(call, name) not in (None, usual):
            listed.unsupported = name
