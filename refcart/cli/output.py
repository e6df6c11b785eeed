"""Where commands print: results on standard output, warnings and progress on standard error."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from refcart.cli.streams import tell
from refcart.errors import InputError
from refcart.formats.files import to_json
from refcart.parallel import Progress, no_progress
from refcart.render.text import WIDTH, safe

_NOT_TEXT = re.compile(
    r"\.(pdf|e?ps|dvi|epub|rtf|(doc|xls|ppt)[xm]?|od[tsp]|pages|numbers|ipynb|png|jpe?g|gif|svg|"
    r"webp|tiff?|parquet|feather|arrow|pkl|pickle|joblib|rds|zip|gz|bz2|xz)",
    re.IGNORECASE,
)
"""Suffixes under which our text would be a broken file."""


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes in a string. Rich honours NO_COLOR."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = max(made.width, WIDTH)
    return made


def print_json(document: Any) -> None:
    """One document, in UTF-8 whatever the locale."""
    print_bytes(to_json(document).encode())


def print_bytes(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def print_lines(lines: Iterable[str | Text]) -> None:
    """Print without wrapping. Only styled lines go through Rich, which is slow."""
    styled = console()
    for line in lines:
        if isinstance(line, Text):
            styled.print(line, soft_wrap=True)
        else:
            print(line)


def terminal_width() -> int | None:
    return console().width if sys.stdout.isatty() else None


def check_destinations(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None] = (),
    binary: Collection[Path | None] = (),
) -> None:
    """Refuse, before any work, files that cannot be written or would overwrite one another.

    All are written as text, but for those in `binary`, whose suffix the caller checks.
    """
    paths, read = [path for path in outputs if path], [path for path in inputs if path]
    for index, path in enumerate(paths):
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.realpath(path))):
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        if any(_is_same_file(path, other) for other in read):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        if any(_is_same_file(path, other) for other in paths[:index]):
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
    for path in paths:
        if path not in binary and _NOT_TEXT.fullmatch(path.suffix):
            raise InputError(
                f"Cannot write {path}: this output is text, not a {path.suffix} file. Choose a "
                "suffix that --help names, and convert the file afterwards."
            )


def _is_same_file(output: Path, other: Path) -> bool:
    """Whether writing `output` would overwrite `other`, which is `-` for standard input.

    A device, such as /dev/null, may be named twice.
    """
    with suppress(OSError):
        status = os.fstat(0) if str(other) == "-" else other.stat()
        return os.path.samestat(output.stat(), status) and output.is_file()
    return os.path.realpath(output) == os.path.realpath(other)


def warn(*messages: str) -> None:
    for message in messages:
        tell(f"Warning: {safe(message)}")


@contextmanager
def busy(label: str) -> Iterator[None]:
    """Show on a terminal that work of unknown length is going on."""
    with progress_bar() as progress:
        progress(label, 0, 0)
        yield


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn("{task.completed:,}/{task.total:,}"),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as display:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = display.add_task(safe(label), total=total or None)
            if total:
                display.update(tasks[label], completed=done, total=total, visible=done < total)

        yield show
