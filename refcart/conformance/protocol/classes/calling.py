"""Loading a user's class, and running it quietly, in limited time, on its kind of data."""

import io
import re
import runpy
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from refcart.conformance.protocol.messages import NoAnswer
from refcart.errors import InputError, unknown_name


class UnusableClass(InputError):
    """It cannot be called as a model at all."""


class _OutOfTime(BaseException):
    """No `except Exception` in the class can swallow it."""


@contextmanager
def guarded(seconds: float) -> Iterator[None]:
    """Whatever goes wrong inside becomes NoAnswer, and whatever is printed is dropped."""
    sink = io.StringIO()
    try:
        with (
            redirect_stdout(sink),
            redirect_stderr(sink),
            warnings.catch_warnings(action="ignore"),
            _limited(seconds),
        ):
            yield
    except _OutOfTime:
        raise NoAnswer("timeout", f"It did not return within {seconds:g} seconds.") from None
    except NotImplementedError as error:
        raise NoAnswer("unsupported", str(error) or _described(error)) from None
    except (NoAnswer, UnusableClass):
        raise
    except (Exception, SystemExit) as error:
        raise NoAnswer("error", _described(error)) from None


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Limit the processor time, since test runners use the alarm signal. It needs POSIX."""
    if not hasattr(signal, "SIGVTALRM") or threading.current_thread() != threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _described(error: BaseException) -> str:
    """The exception as text, with the last line of the user's own code that ran."""
    frames = [
        frame
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0]
        not in ("refcart", "contextlib", "numpy", "pandas", "collections", "statistics")
    ]
    text = f"{type(error).__name__}: {error}"
    if not frames:
        return text
    code = frames[-1].f_code
    return f"{text} (in {code.co_name}, {Path(code.co_filename).name} line {frames[-1].f_lineno})"


class DataForm(NamedTuple):
    """The containers in which a class is given its data."""

    container: str
    row_by_row: bool
    """Whether `predict` takes one row at a time."""

    def table(self, rows: list[list[Any]]) -> Any:
        cells = np.array(rows, dtype=float)  # None becomes NaN.
        if self.container == "pandas frames":
            import pandas as pd

            return pd.DataFrame(cells, columns=[f"x{j}" for j in range(len(rows[0]))])
        return cells.tolist() if self.container == "lists" else cells

    def column(self, cells: list[Any]) -> Any:
        if self.container == "pandas frames":
            import pandas as pd

            return pd.Series(cells, name="y")
        return list(cells) if self.container == "lists" else np.array(cells)

    def answers(self, method: Any, queries: list[list[Any]]) -> list[Any]:
        """What `predict` or `predict_proba` gives for each query, as plain data."""
        table = self.table(queries)
        if not self.row_by_row:
            answers = method(table)
        elif self.container == "pandas frames":
            answers = [method(row) for _, row in table.iterrows()]
        else:
            answers = [method(row) for row in table]
        if answers is None:
            raise NoAnswer("malformed", "predict returned None.")
        return [*map(_plain, answers.to_numpy() if hasattr(answers, "to_numpy") else answers)]

    def __str__(self) -> str:
        return self.container + ", predicting one row at a time" * self.row_by_row


FORMS = [
    DataForm(container, row_by_row)
    for container in ("NumPy arrays", "lists", "pandas frames")
    for row_by_row in (False, True)
]


def _plain(answer: Any) -> Any:
    if isinstance(answer, tuple):
        return list(answer)
    return answer.tolist() if hasattr(answer, "tolist") else answer


def predictions_of(form: DataForm, model: Any, queries: list[list[Any]]) -> list[Any]:
    """The model's prediction for each query. An array of shape (n, 1) is flattened."""
    answers = form.answers(model.predict, queries)
    values = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in answers]
    if None in values:
        raise NoAnswer("error", f"predict gives None for the row {queries[values.index(None)]}.")
    return values


def probabilities_of(
    form: DataForm, model: Any, queries: list[list[Any]], classes: int
) -> list[Any]:
    """A row may be a list in the order of `classes_`, or a mapping from classes to shares."""
    order = getattr(model, "classes_", None)

    def by_class(shares: Any) -> Any:
        if isinstance(shares, list) and order is not None and len(shares) == len(order):
            shares = dict(zip(order, shares, strict=True))
        if isinstance(shares, Mapping):
            return [_plain(shares.get(k, 0)) for k in range(classes)]
        return shares

    return [by_class(each) for each in form.answers(model.predict_proba, queries)]


def names_a_class(word: str) -> bool:
    """Whether a word of the command line has the form `homework.py:MyTree`."""
    return bool(re.fullmatch(r".+\.py:\w+", word))


def load_class(reference: str) -> Any:
    """The file is run, as an import would run it."""
    file, name = reference.rsplit(":", 1)
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}.")
    sys.path.insert(0, str(Path(file).resolve().parent))
    try:
        with redirect_stdout(sys.stderr):
            names = runpy.run_path(file, run_name=f"{Path(file).stem} (verified)")
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Running {file} failed with {type(error).__name__}: {error}. Code that should not "
            'run on import belongs under `if __name__ == "__main__":`.'
        ) from None
    if name not in names:
        classes = [key for key, value in names.items() if isinstance(value, type)]
        raise unknown_name(f"class in {file}:", name, classes)
    return names[name]
