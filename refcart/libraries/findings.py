"""The findings in a library that have been confirmed without refcart, from its `findings.toml`.

The file lists them by how much they matter with default settings and ordinary data.
"""

from typing import Literal, TypeAlias

import msgspec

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
