"""Passing rows to one side, and catching what it raises [compare.running]."""

from collections.abc import Callable
from typing import Any

import numpy as np

from refcart.comparing.outputs import SideOutput, joined, output_of
from refcart.comparing.side import Call, Side
from refcart.errors import InputError, RefcartError
from refcart.formats.ensemble import Flags, Floats
from refcart.formats.ensemble_rows import InputColumns
from refcart.libraries.sklearn.reader import ignoring_names


class Runner:
    """Runs a side by the first of its calls that works on some sample rows."""

    def __init__(self, side: Side, columns: InputColumns, sample: Floats) -> None:
        self.side, self._columns, errors = side, columns, []
        self.error: str | None = None
        """The error that it raised on rows with missing values, if any."""
        for call in side.calls:
            try:
                self._blank = self._called(call, sample).take([0])
            except Exception as error:  # The user's code may raise anything.
                errors.append(error)
            else:
                self._call = call
                return
        # With levels that are text, the first call is not really tried.
        first = errors[1] if columns.levels and errors[1:] else errors[0]
        raise self._failure(first) from first

    def _called(self, call: Call, rows: Floats) -> SideOutput:
        # With three rows or more, a list of a session's outputs is not taken for one of rows.
        padded = rows if len(rows) > 2 else rows[[0, -1, -1]]
        with ignoring_names():
            return output_of(call(padded, self._columns), len(padded)).take(slice(len(rows)))

    def _failure(self, error: Exception) -> RefcartError:
        return InputError(f"Cannot run {self.side.name} on these rows. {_text(error)}")

    def __call__(self, rows: Floats) -> tuple[SideOutput, Flags]:
        """The predictions, and which rows were refused for their missing values."""
        has_nan = np.asarray(np.isnan(rows).any(axis=1))
        parts, refused = [self._blank.take(slice(0))], has_nan & False
        for is_nan in (False, True):
            if not len(own := rows[has_nan == is_nan]):
                continue
            try:
                parts.append(self._called(self._call, own))
            except Exception as error:
                if not is_nan:
                    raise self._failure(error) from error
                self.error, refused = _text(error), has_nan
                parts.append(self._blank.take([0] * len(own)))
        return joined(parts).take(np.argsort(np.argsort(has_nan, kind="stable"))), refused

    def changes(self, rows: Floats) -> Callable[[Floats], Flags]:
        """A test of whether other rows get other predictions than these do."""

        def predicted(rows: Floats) -> Any:
            values, labels = self(rows)[0]
            return np.reshape(labels, (-1, 1)) if values is None else values  # type: ignore[arg-type]

        before = predicted(rows)
        return lambda others: (predicted(others) != before).any(axis=1)


def _text(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
