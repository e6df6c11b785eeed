"""A library's confirmed findings, and what its `reproducer.py` needs to write up a new one.

`findings.toml` lists the findings that have been confirmed without refcart, by how much they matter
with default settings and ordinary data.
"""

from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from refcart.cart.settings import task_of
from refcart.formats.documents import Dialect, Problem
from refcart.libraries.library import Library

Kind: TypeAlias = Literal["bug", "choice", "rounding"]


class Settled(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """One confirmed finding. `title`, `text` and `source` are Markdown."""

    kind: Kind
    title: str
    text: str
    source: str
    """The manual's sentence, or the line of source."""
    explains: tuple[str, ...] = ()
    """Labels of known defects, causes of `harmful` findings, and phrases of messages."""
    code: str
    """A reproducer. It sets `got`, which is the quantity that `shows` names."""
    shows: str
    expected: str
    got: str
    release: str = ""
    """The one on which the reproducer gave `got`, if it is not the file's."""
    only: str | None = None
    """The library that it is about, if the folder holds several."""

    @property
    def output(self) -> str:
        return f"{self.shows}: expected {self.expected}, got {self.got}"


class _File(msgspec.Struct, forbid_unknown_fields=True):
    release: str
    setup: str
    """The lines that begin every reproducer."""
    finding: list[Settled]


def settled_findings(library: Library) -> list[Settled]:
    """The library's findings, each with its release and a whole program that prints `output`."""
    file = msgspec.toml.decode(library.script.with_name("findings.toml").read_bytes(), type=_File)
    own = [each for each in file.finding if each.only in (None, library.name)]
    for each in own:
        printing = library.printing(f"{each.shows}: expected {each.expected}, got", "got")
        each.code = "\n".join([file.setup, each.code, printing])
        each.release = each.release or file.release
    return own


class Subject(NamedTuple):
    """A finding to reproduce, and the implementation that showed it."""

    problem: Problem
    rule: str
    unpruned: bool
    """Whether the finding is in the tree before pruning."""
    name: str
    version: str
    dialect: Dialect | None

    @property
    def classifies(self) -> bool:
        return task_of(self.problem.settings["criterion"]) == "classification"

    @property
    def about_queries(self) -> bool:
        return self.rule in ("predict.route", "predict.value") and bool(self.problem.queries)

    @property
    def about_path(self) -> bool:
        return self.rule.startswith(("prune.", "select.")) and self.rule != "prune.subtree"


def numpy_array(cells: Any) -> str:
    """Python source for an array of these cells."""
    return f"np.array({cells})".replace("None", "np.nan")


def keywords(given: dict[str, Any]) -> str:
    """Python source for these keyword arguments."""
    return ", ".join(f"{name}={value!r}" for name, value in given.items())
