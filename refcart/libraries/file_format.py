"""What a library's folder says of its model files: how to recognise, read and run them."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from refcart.formats.ensemble import Ensemble, Floats
from refcart.formats.ensemble_rows import InputColumns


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
