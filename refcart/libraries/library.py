"""The records in which a library's folder describes its adapter and its model files."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from refcart.errors import InputError, RefcartError

if TYPE_CHECKING:
    from refcart.auditing.defects.labelling import Defect
    from refcart.formats.ensemble import Ensemble, Floats
    from refcart.formats.ensemble_rows import InputColumns
    from refcart.libraries.findings import Subject

BOOSTER_CLAIM = (
    "It is a gradient booster and never claimed to be CART. One round is set up to act like CART, "
    "so a finding is a difference, which need not be a bug."
)
FOREST_CLAIM = "It is a random forest. One tree is grown, on all the rows and all the columns."


class Language(NamedTuple):
    name: str
    markdown: str
    """How Markdown names the language of the reproducers."""
    adapter: str
    printing: str


_LANGUAGES = {
    "python": Language("Python", "py", "adapter.py", "print({})"),
    "Rscript": Language("R", "r", "adapter.R", 'cat({}, "\\n")'),
    "node": Language("JavaScript", "js", "adapter.cjs", "console.log({});"),
    "java": Language("Java", "sh", "Adapter.java", "echo {}"),
}
"""By the program that runs the adapter."""


class Library(NamedTuple):
    """Every record is read at start-up, so defects and reproducers are imported only when used."""

    name: str
    """Its name on the command line."""
    title: str
    """Its name in its adapter's handshake."""
    claim: str
    """Whether it says that it is CART, for the conformance table."""
    dialect: Mapping[str, Any]
    """The dialect of its newest release. A test compares it with the adapter's handshake."""
    dialect_of_release: Callable[[str], Mapping[str, Any]] | None = None
    late_rules: tuple[str, ...] = ()
    """Keys of `dialect` that refcart's first release took for defects, and so did not declare."""
    arguments: tuple[str, ...] = ()
    program: str = "python"
    """The program that runs the adapter."""
    options: tuple[str, ...] = ()
    """Options for that program. `arguments` are for the adapter."""
    install: str = ""
    """How to install that program on Debian."""
    runs_by_default: bool = True
    """Whether `refcart conformance` runs it without being asked to."""
    folder: str = ""

    @property
    def script(self) -> Path:
        return Path(__file__).with_name(self.folder) / self.language.adapter

    @property
    def language(self) -> Language:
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
        module = f"{__package__}.{self.folder}.defects"
        return import_module(module).DEFECTS if find_spec(module) else {}

    def reproduction(self, subject: Subject) -> str | None:
        """A few lines in the library's own language, which show any finding without refcart."""
        module = f"{__package__}.{self.folder}.reproducer"
        return "\n".join(import_module(module).lines(subject)) if find_spec(module) else None

    def printing(self, text: str, variable: str | None) -> str:
        """A line in the library's language that prints the text, and then the variable if given."""
        words = ", ".join(filter(None, [json.dumps(text), variable]))
        if self.language.markdown == "sh":
            words = shlex.quote(text) + (f' "${variable}"' if variable else "")
        return self.language.printing.format(words)


class Runtime(NamedTuple):
    """A model that a program has loaded, and can run."""

    title: str
    """The program and its release."""
    predict: Callable[[Floats, InputColumns, Ensemble | None], Any]
    """Takes rows, their columns, and the model's trees if they can be read."""
    width: int | None
    gives_labels: bool = False
    """Whether a classifier's output has its labels, as well as its probabilities."""
    names: Sequence[str] | None = None
    integer_columns: frozenset[int] = frozenset()


class FileFormat(NamedTuple):
    title: str
    signature: bytes
    """A regular expression that is found in every such file."""
    read: Callable[[bytes, str], Ensemble]
    """Takes the file's content, and its name for messages."""
    package: str = ""
    """The package that runs such a file, if any does."""
    load: Callable[[bytes, Ensemble | None], Runtime] | None = None
    has_labels: bool = False
    """Whether the file names its classes, and does not only number them."""


def release_of(package: str) -> str:
    return f"{package.replace('sklearn', 'scikit-learn')} {import_module(package).__version__}"
