"""A finished picture, and the programs that turn it into a file."""

import importlib.util
import io
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from refcart.errors import InputError, RefcartError
from refcart.formats.files import write_whole
from refcart.render.drawing import Drawing
from refcart.render.drawing.dot import dot_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 130


class Picture(ABC):
    """A picture that can be saved, and that shows itself in a notebook."""

    formats: ClassVar[tuple[str, ...]]

    @classmethod
    def format_of(cls, file: str | Path) -> str:
        """The format that a file's suffix names, if this machine can make it."""
        format = Path(file).suffix.lower().removeprefix(".")
        if format not in cls.formats:
            suffixes = ", ".join(f".{each}" for each in cls.formats)
            raise InputError(f"Cannot draw this picture as {file}. Its suffixes are {suffixes}.")
        cls.require(format)
        return format

    @classmethod
    @abstractmethod
    def require(cls, format: str) -> None:
        """Raise an error that says what to install, if this format needs something missing."""

    @abstractmethod
    def _bytes(self, format: str) -> bytes: ...

    def save(self, file: str | Path) -> None:
        write_whole(file, self._bytes(self.format_of(file)))

    def _repr_svg_(self) -> str:
        self.require("svg")
        return self._bytes("svg").decode()


class Diagram(Picture):
    """A tree. `dot` is its source for Graphviz."""

    formats = ("svg", "png", "pdf", "dot", "gv")

    def __init__(self, drawing: Drawing) -> None:
        self.dot = dot_source(drawing)

    @classmethod
    def require(cls, format: str) -> None:
        if format not in ("dot", "gv") and not shutil.which("dot"):
            raise RefcartError(
                "Drawing a tree needs Graphviz's program `dot`: apt install graphviz, "
                "brew install graphviz or winget install graphviz. A .dot file needs nothing."
            )

    def _bytes(self, format: str) -> bytes:
        if format in ("dot", "gv"):
            return self.dot.encode()
        command = ["dot", f"-T{format}", *[f"-Gdpi={_DOTS_PER_INCH}"] * (format == "png")]
        done = subprocess.run(command, input=self.dot.encode(), capture_output=True, check=False)
        if done.returncode:
            raise RefcartError(f"dot failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout


class Chart(Picture):
    """A chart. Its `figure` is Matplotlib's, and may be changed before it is saved."""

    formats = ("svg", "png", "pdf")

    def __init__(self, figure: "Figure") -> None:
        self.figure = figure

    @classmethod
    def require(cls, format: str) -> None:
        if not importlib.util.find_spec("matplotlib"):
            raise RefcartError('This picture needs Matplotlib. In a clone: pip install ".[plot]"')

    def _bytes(self, format: str) -> bytes:
        import matplotlib

        file = io.BytesIO()
        # Text stays text in an SVG, and the same chart gives the same bytes.
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "refcart"}):
            self.figure.savefig(file, format=format, dpi=_DOTS_PER_INCH, metadata=undated)
        return file.getvalue()
