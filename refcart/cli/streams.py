"""Standard streams and signals, set up so that a failed write is reported and workers stop."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any, TextIO

from refcart.errors import RefcartError


class _Output(io.FileIO):
    """Standard output, where a failed write is a RefcartError and not a bug."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            discard(self)
            if isinstance(error, BrokenPipeError):
                raise
            cause = error.strerror if sys.__stdout__ else "it is closed"
            raise RefcartError(f"Cannot write to standard output: {cause}.") from None


def prepare() -> None:
    """Set up the streams and the signals. Call it only where refcart owns the process."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    output = sys.__stdout__
    if sys.stdout is None:
        sys.stdout = _buffered(os.open(os.devnull, os.O_RDONLY), "utf-8", by_line=False)
    elif output and sys.stdout is output and not output.isatty():
        # Under PYTHONUNBUFFERED, Python drops the rest of a write that is only partly done.
        sys.stdout = _buffered(output.fileno(), output.encoding, output.write_through)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _end)


def _buffered(descriptor: int, encoding: str, by_line: bool) -> TextIO:
    file = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
    return io.TextIOWrapper(file, encoding, line_buffering=by_line)


def _end(number: int, _frame: object) -> None:
    """Exit by an exception, which stops workers and adapters and removes half-written files."""
    raise SystemExit(128 + number)


def discard(stream: Any) -> None:
    """Send the rest of a broken stream nowhere. Python flushes it once more as it exits."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(text: str) -> None:
    """Print to standard error. If that fails, the exit status must still be the right one."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)
