"""What a side predicts for some rows, in one form."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from refcart.formats.ensemble import Floats


class SideOutput(NamedTuple):
    values: Floats | None
    """Rows by numbers: predictions, or the probabilities of the classes."""
    labels: NDArray[np.object_] | None = None

    def take(self, rows: Any) -> "SideOutput":
        return SideOutput(*(None if each is None else each[rows] for each in self))

    def shown(self, row: int) -> Any:
        if self.values is None:
            return self.label(row)
        return self.values[row].tolist() if self.values.shape[1] > 1 else float(self.values[row, 0])

    def label(self, row: int) -> Any:
        return None if self.labels is None else self.labels[row]


def joined(parts: Sequence[SideOutput]) -> SideOutput:
    return SideOutput(
        *(None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True))
    )


def output_of(given: Any, n_rows: int) -> SideOutput:
    """Read whatever a function returns: an array, a list, or the outputs of an ONNX session."""
    if isinstance(given, SideOutput):
        return given
    if isinstance(given, list | tuple) and len(given) <= 2 < n_rows:
        parts = [output_of(each, n_rows) for each in given]
        return SideOutput(parts[-1].values, labels_of(given[0])) if parts[1:] else parts[0]
    if isinstance(given, list) and given and isinstance(given[0], Mapping):
        given = [list(each.values()) for each in given]
    array = np.asarray(given)
    if array.shape[:1] != (n_rows,):
        raise ValueError(f"it gave an array of shape {array.shape} for {n_rows:,} rows")
    if array.dtype.kind in "OUST" and any(isinstance(each, str | bytes) for each in array.flat):
        return SideOutput(None, labels_of(array.reshape(n_rows)))
    return SideOutput(array.reshape(n_rows, -1).astype(np.float64))


def labels_of(given: Any) -> NDArray[np.object_]:
    return np.array(np.ravel(given).tolist(), dtype=object)


def classified(values: Floats, classes: Sequence[Any] | None) -> SideOutput:
    """Add the likeliest class of each row, which is the first on a tie."""
    if classes is None:
        return SideOutput(values)
    if values.shape[1] == 1 and len(classes) == 2:
        values = np.hstack([1 - values, values])
    return SideOutput(values, np.array(classes, dtype=object)[values.argmax(axis=1)])
