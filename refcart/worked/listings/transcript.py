"""Dividing a console transcript into the output of each tree [listing.transcript]."""

import re
from collections.abc import Iterator
from itertools import groupby

from refcart.worked.listings.model import Lines

# What knitr and reprex put before each line of output. Their code has no prompt.
_COMMENT = re.compile(r"(##|#>)( |$)")
_PROMPT = re.compile(r"(>{1,3}|R>|scala>|In \[\d*\]:)( |$)")
_CONTINUATION = re.compile(r"(\+|\.\.\.:?)( |$)")
_ASSIGNMENT = re.compile(r"([\w.]+) ?(?:<-|=) ?(?:\w+::)?([\w.]+) ?\((.*)")
_SHOWING = re.compile(
    r"(?:(?:\w+::)?(printcp|summary|print|view)(?:\.\w+)? ?\( ?)?([\w.]+)(\$cptable)?(?: ?[,)].*)?"
)


def trees_in(lines: Lines) -> list[Lines]:
    """The lines of each tree. The command that fitted it, if that is shown, is their line 0."""
    calls: dict[str, str] = {}
    current: dict[str, tuple[set[str], list[tuple[int, str]]]] = {}
    trees: list[Lines] = []
    for commands, output in _exchanges(lines):
        name, how = "", ""
        for command in commands:
            if found := _ASSIGNMENT.match(command):
                current.pop(found[1], None)
                calls[found[1]] = _call(found[2], found[3], calls)
            elif found := _SHOWING.fullmatch(command):
                name, how = found[2], "printcp" if found[3] else found[1] or "print"
        if not name or name not in current or how in current[name][0]:
            current[name] = set(), [(0, calls[name])] if calls.get(name) else []
            trees.append(current[name][1])
        current[name][0].add(how)
        current[name][1].extend(output)
    return trees


def _call(function: str, arguments: str, calls: dict[str, str]) -> str:
    """A pruned tree has the call of the tree that it was pruned from."""
    if function.startswith(("prune", "snip")):
        return calls.get(re.split("[ ,)]", arguments.strip())[0], "")
    return f"{function}({arguments}" if function in ("rpart", "tree") else ""


def _exchanges(lines: Lines) -> Iterator[tuple[list[str], Lines]]:
    """Each run of commands, and the output that follows it."""
    commands: list[str] = []
    for is_command, run in groupby(_marked(lines), key=lambda line: line[2]):
        if is_command:
            commands = _statements(line for _, line, _ in run)
        else:
            yield commands, [(number, line) for number, line, _ in run]


def _marked(lines: Lines) -> Iterator[tuple[int, str, bool]]:
    """Each line without its prefix, and whether it is input."""
    is_knitted = sum(bool(_COMMENT.match(line)) for _, line in lines) > 2
    is_input = False
    for number, line in lines:
        if found := _COMMENT.match(line):
            is_input = False
        elif found := _PROMPT.match(line) or (_CONTINUATION.match(line) if is_input else None):
            is_input = True
        elif line:
            is_input = is_knitted and not re.match(r"\d+\) ", line)
        yield number, line[found.end() if found else 0 :], is_input


def _statements(lines: Iterator[str]) -> list[str]:
    """A statement goes on for as long as a bracket is open."""
    statements = [""]
    for line in lines:
        for piece in line.partition("#")[0].split(";"):
            statements[-1] = f"{statements[-1]} {piece}".strip()
            if statements[-1].count("(") <= statements[-1].count(")"):
                statements.append("")
    return statements
