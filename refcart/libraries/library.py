"""The record that describes one bundled library."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from refcart.errors import InputError, RefcartError

if TYPE_CHECKING:
    from refcart.auditing.defects.labelling import Defect
    from refcart.libraries.reproducing import Subject

BOOSTER_CLAIM = (
    "It is a gradient booster and never claimed to be CART. One round is set up to act like CART, "
    "so a finding is a difference, which need not be a bug."
)
FOREST_CLAIM = "It is a random forest. One tree is grown, on all the rows and all the columns."

_PRINTING = {"py": "print({})", "r": 'cat({}, "\\n")', "js": "console.log({});"}
_LANGUAGES = {"python": "Python", "Rscript": "R", "node": "JavaScript", "java": "Java"}


class Library(NamedTuple):
    """Every record is read at start-up, so defects and reproducers are imported only when used."""

    name: str
    """Its name on the command line."""
    title: str
    """Its name in its adapter's handshake."""
    package: str
    """The package with its adapter, `findings.toml`, and any `defects.py` and `reproducer.py`."""
    claim: str
    """Whether it says that it is CART, for the conformance table."""
    dialect: Mapping[str, Any]
    """The dialect of its newest release. A test compares it with the adapter's handshake."""
    dialect_of_release: Callable[[str], Mapping[str, Any]] | None = None
    late_rules: tuple[str, ...] = ()
    """Keys of `dialect` that refcart's first release took for defects, and so did not declare."""
    adapter: str = "adapter.py"
    arguments: tuple[str, ...] = ()
    program: str = "python"
    """The program that runs the adapter."""
    options: tuple[str, ...] = ()
    """Options for that program. `arguments` are for the adapter."""
    install: str = ""
    """How to install that program on Debian."""
    language: str = "py"
    """The language of its reproducers, as Markdown names it."""
    runs_by_default: bool = True
    """Whether `refcart conformance` runs it without being asked to."""

    @property
    def script(self) -> Path:
        return Path(__file__).with_name(self.package.rpartition(".")[2]) / self.adapter

    @property
    def adapter_language(self) -> str:
        return _LANGUAGES[self.program]

    def command(self, python: str | None = None) -> list[str]:
        """The command that starts the adapter. One in Python runs under `python` if given."""
        if self.program == "python":
            found = shutil.which(python) if python else sys.executable
            if found is None:
                raise InputError(f"There is no Python interpreter at {python}.")
        elif python:
            raise InputError(
                f"The {self.name} adapter runs under {self.program}, so it takes no Python."
            )
        elif (found := shutil.which(self.program)) is None:
            raise RefcartError(
                f"The {self.name} adapter needs {self.program}. On Debian or Ubuntu: {self.install}"
            )
        return [found, *self.options, str(self.script), *self.arguments]

    def defects(self) -> Mapping[str, Defect]:
        """The known defects of all its releases, by label."""
        module = f"{self.package}.defects"
        return import_module(module).DEFECTS if find_spec(module) else {}

    def reproduction(self, subject: Subject) -> str | None:
        """A few lines in the library's own language, which show any finding without refcart."""
        module = f"{self.package}.reproducer"
        return "\n".join(import_module(module).lines(subject)) if find_spec(module) else None

    def printing(self, text: str, variable: str | None) -> str:
        """A line in the library's language that prints the text, and then the variable if given."""
        if self.language == "sh":
            return f"echo {shlex.quote(text)}" + (f' "${variable}"' if variable else "")
        return _PRINTING[self.language].format(
            ", ".join(filter(None, [json.dumps(text), variable]))
        )
