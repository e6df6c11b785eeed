"""The user's data as another library's model reads them: doubles, with a code for each level."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from refcart.data.cells import Series, is_absent
from refcart.data.frames import InputFrame, default_names, dense, frame_of
from refcart.errors import InputError
from refcart.formats.ensemble import Floats, Indices


def label_key(label: Any) -> str:
    """Text that is equal for one label written in different types: True, 1, 1.0 and "1"."""
    is_whole = isinstance(label, Real | np.bool_) and float(label).is_integer()
    return str(int(label)) if is_whole else str(label)


def indices_among(labels: Iterable[Any], known: Iterable[Any]) -> Indices:
    """The index of each label among the `known` ones, or -1."""
    indices = {label_key(label): k for k, label in enumerate(known)}
    return np.array([indices.get(label_key(label), -1) for label in labels], np.intp)


def decoded(codes: Any, levels: Iterable[Any], missing: Any = None) -> Any:
    """An array of objects: the level that each code stands for, or `missing` for NaN."""
    return np.array([*levels, missing], dtype=object)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


@dataclass(frozen=True)
class InputColumns:
    names: list[str]
    levels: dict[int, list[Any]] = field(default_factory=dict)
    """For a column of codes, what they stand for."""

    def cells(self, rows: Floats) -> Any:
        """An array of objects, with each code replaced by its level."""
        cells = rows.astype(object)
        for j, levels in self.levels.items():
            cells[:, j] = decoded(rows[:, j], levels, np.nan)
        return cells

    def frame(self, rows: Floats, names: Sequence[str] | None = None) -> Any:
        """A pandas data frame, in which the columns of codes are categorical."""
        import pandas

        frame = pandas.DataFrame(rows, columns=list(names or self.names))
        for j, levels in self.levels.items():
            codes = np.nan_to_num(rows[:, j], nan=-1).astype(np.intp)
            frame.isetitem(j, pandas.Categorical.from_codes(codes, levels))
        return frame


def read_rows(
    X: Any, width: int | None, names: Sequence[str] | None, known: dict[int, list[Any]]
) -> tuple[InputColumns, Floats | None]:
    """Read X for models that have this width, these names and the `known` levels.

    The rows are None if X is.
    """
    if X is None:
        if width is None:
            raise InputError("Neither side says what columns it takes. Give some rows.")
        return InputColumns(list(names or default_names("x", width)), known), None
    frame = frame_of(X, "X")
    series = _model_columns(frame, width, names)
    if not frame.n_rows:
        raise InputError("X has no rows.")
    levels = {j: list(each) for j, each in known.items()}
    for j, each in enumerate(series):
        if j not in levels and _has_text(each):
            declared = X.dtypes.get(each.name) if hasattr(X, "iloc") and X.ndim == 2 else None
            levels[j] = list(getattr(declared, "categories", []))
    cells = [_codes(s, levels[j]) if j in levels else _numbers(s) for j, s in enumerate(series)]
    own = [each.name for each in series] if frame.named or not names else list(names)
    return InputColumns(own, levels), np.column_stack(cells)


def plain_name(name: str) -> str:
    """LightGBM writes a space in a name as an underscore."""
    return re.sub(r"\s", "_", name)


def _model_columns(
    frame: InputFrame, width: int | None, names: Sequence[str] | None
) -> list[Series]:
    """The columns that the model takes: by name if both have names, and otherwise all, in order."""
    if names and frame.named:
        by_name = {plain_name(each.name): each for each in frame.series}
        by_name |= {each.name: each for each in frame.series}
        if lacking := [name for name in names if name not in by_name]:
            if list(names) not in (default_names("x", len(names)), default_names("f", len(names))):
                raise InputError(f"The data lack the model's column {lacking[0]!r}.")
        else:
            return [by_name[name] for name in names]
    if width not in (None, len(frame.series)):
        listed = ", ".join(each.name for each in frame.series[:30])
        raise InputError(
            f"The model takes {width} columns, and the data have {len(frame.series)}: {listed}. "
            "Leave out the target, and any other that the model does not take."
        )
    return frame.series


def _has_text(series: Series) -> bool:
    return series.values.dtype.kind in "OUST" and any(isinstance(x, str) for x in series.values)


def _numbers(series: Series) -> Floats:
    cells: Any = series.values
    if cells.dtype == object:
        cells = [np.nan if is_absent(cell) else cell for cell in cells]
    try:
        return np.asarray(cells, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Column {series.name} is neither numbers nor text: {error}.") from None


def _codes(series: Series, levels: list[Any]) -> Floats:
    """The index of each cell in `levels`, to which any new levels are added."""
    cells, codes = series.values.tolist(), {label_key(level): k for k, level in enumerate(levels)}
    present = {cell for cell in cells if not is_absent(cell)}
    new = sorted((cell for cell in present if label_key(cell) not in codes), key=label_key)
    if levels and not frozenset(present) - frozenset(range(len(levels))) and new:
        return _numbers(series)  # They are codes already.
    codes |= {label_key(level): k for k, level in enumerate(new, len(levels))}
    levels += new
    return np.array(
        [np.nan if is_absent(cell) else codes[label_key(cell)] for cell in cells], float
    )


def doubles(data: Any, name: str) -> NDArray[np.float64]:
    """A dense array of the data. Only X may hold NaN, and nothing may be infinite."""
    data = dense(data, name) if hasattr(data, "toarray") else data
    try:
        if hasattr(data, "iloc"):
            data = data.to_numpy(dtype=float, na_value=np.nan)
        numbers = np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold the numbers that the model saw: {error}") from None
    if np.isinf(numbers).any() or (name != "X" and np.isnan(numbers).any()):
        raise InputError(f"{name} holds a number that is not finite.")
    return numbers


def read_weights(given: Any, count: int) -> NDArray[Any] | None:
    """The rows' weights. Float32s stay so, since ensembles work on them in that precision."""
    if given is None:
        return None
    weights = doubles(given, "weights")
    if weights.ndim == 0:
        return np.full(count, weights)
    return weights.astype(np.float32) if np.asarray(given).dtype == np.float32 else weights


def check_lengths(n_rows: int, y: NDArray[Any], weights: NDArray[Any] | None) -> None:
    for name, given in (("y", y), ("weights", weights)):
        if given is not None and given.shape[:1] != (n_rows,):
            raise InputError(f"X has {n_rows:,} rows, and {name} has shape {given.shape}.")
