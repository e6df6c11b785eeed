"""The data that the user gives with a fitted model, and how a boosting library reads them."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from refcart.data.table import Column, Table, nearest_doubles
from refcart.errors import InputError
from refcart.formats.ensemble import Ensemble, Floats, as_float32
from refcart.formats.ensemble_rows import (
    check_lengths,
    decoded,
    doubles,
    label_key,
    read_rows,
    read_weights,
)
from refcart.parallel import SERIAL, Workers

_MANY_VALUES = 4096


class AuditOptions(NamedTuple):
    """How each tree is audited. A boosted model has only the tolerance."""

    tolerance: Fraction
    path: bool = False
    search: str = "fast"
    delivered_only: bool = False
    probed_splits: int = 200
    seed_caveat: str | None = None
    """Why another seed would give another tree, even if this one had no ties."""


class Inputs(NamedTuple):
    """What the user gave with the model, as it was given."""

    X: Any
    y: Any
    weights: Any
    settings: Mapping[str, Any]
    options: AuditOptions
    workers: Workers = SERIAL
    names: Sequence[str] | None = None

    @classmethod
    def of(cls, table: Table, settings: Mapping[str, Any], tolerance: Fraction) -> "Inputs":
        X = {c.name: _as_array(c, cells) for c, cells in zip(table.columns, table.X, strict=True)}
        y = [_as_array(*pair) for pair in zip(table.targets, table.y, strict=True)]
        weights = None if table.weights is None else nearest_doubles(table.weights)
        options = AuditOptions(tolerance)
        return cls(X, y[0] if len(y) == 1 else np.column_stack(y), weights, settings, options)


def _as_array(column: Column, cells: Any) -> Any:
    """A column as doubles, or as its levels if it is categorical. An ordered one gives indices."""
    numbers = nearest_doubles(cells)
    return decoded(numbers, column.levels) if column.kind == "categorical" else numbers


class InputCells(NamedTuple):
    X: Floats
    """As the trees see them."""
    names: list[str]
    y: Any
    weights: Floats
    notes: list[str]


def read_cells(ensemble: Ensemble, inputs: Inputs, absent_is_missing: bool = False) -> InputCells:
    """The data as arrays. With `absent_is_missing`, what a sparse matrix leaves out is NaN."""
    X = inputs.X
    if hasattr(X, "toarray"):
        dense, stored = doubles(X, "X"), X.tocoo()
        X = np.full(dense.shape, np.nan if absent_is_missing else 0.0)
        X[stored.row, stored.col] = dense[stored.row, stored.col]
    known = {column: list(levels) for column, levels in ensemble.categories.items()}
    columns, cells = read_rows(X, ensemble.n_columns, ensemble.names or inputs.names, known)
    if cells is None:
        raise InputError("Give the rows that the model was trained on.")
    y, weights = np.asarray(inputs.y), read_weights(inputs.weights, len(cells))
    weights = np.ones(len(cells)) if weights is None else weights.astype(np.float64)
    check_lengths(len(cells), y, weights)
    if weights.ndim > 1 or (weights < 0).any() or not weights.any():
        raise InputError("Each row needs one weight of 0 or more, and some weight must be above 0.")
    seen = np.asfortranarray(ensemble.seen(cells))
    is_cast = any(step.width for step in ensemble.steps)
    notes = list(_merged_by_cast(cells, columns.names)) if is_cast else []
    return InputCells(seen, columns.names, y, weights, notes)


def _merged_by_cast(X: Floats, names: Sequence[str]) -> Iterator[str]:
    """A note for each column that loses half its values in the cast, which the audit accepts."""
    for name, x in zip(names, X.T, strict=True):
        values = np.unique(x)
        if 2 * (left := len(np.unique(as_float32(values)))) <= len(values) and left < _MANY_VALUES:
            yield (
                f"The cast to float32 leaves {left:,} of the {len(values):,} values of {name}. "
                "Cuts between the others were not tried."
            )


def targets(y: Any, loss: str | None, outputs: int, classes: Sequence[Any] | None = None) -> Floats:
    """The targets as outputs by rows. Under a loss that is not rebuilt, they are not read."""
    if loss is None:
        return np.zeros((outputs, len(y)))
    y = y.reshape(len(y), -1)
    if loss == "squared" or (loss == "logistic" and y.shape[1] > 1):
        numbers = doubles(y, "y").T
    else:
        indices = _class_indices(y[:, 0], max(outputs, 2), classes, shares=outputs == 1)
        numbers = indices[None] if outputs == 1 else (indices == np.arange(outputs)[:, None]) * 1.0
    if len(numbers) != outputs or y.shape[1] not in (1, outputs):
        raise InputError(f"y has {y.shape[1]} outputs, which is not what the model was fitted on.")
    return np.ascontiguousarray(numbers)


def _class_indices(y: Any, count: int, classes: Sequence[Any] | None, shares: bool) -> Floats:
    """Each label's index in `classes`. Without those, it is its own index, or else its rank."""
    if any(label is None or label != label for label in y.tolist()):
        raise InputError("y holds a missing value.")
    if classes is None and y.dtype.kind in "iufb":
        is_share = shares and 0 <= y.min() <= y.max() <= 1
        if is_share or np.isin(y, np.arange(count)).all():
            return y.astype(np.float64)  # type: ignore[no-any-return]
    labels, inverse = np.unique(y, return_inverse=True)
    if classes is None and len(labels) != count:
        raise InputError(f"y has {len(labels):,} classes, and the model has {count}.")
    known = {label_key(each): k for k, each in enumerate(labels if classes is None else classes)}
    if strange := [each for each in labels.tolist() if label_key(each) not in known]:
        raise InputError(f"y has the class {strange[0]!r}, which the model never saw.")
    return np.array([known[label_key(each)] for each in labels.tolist()], np.float64)[inverse]


def starting_margins(given: Any, shape: tuple[int, ...]) -> Floats:
    """`base_margin` or `init_score`, as outputs by rows."""
    margins = doubles(given, "The starting margins")
    if margins.size != shape[0] * shape[1]:
        raise InputError(f"The starting margins need {shape[0]} numbers for each row.")
    return margins.reshape(shape[::-1]).T
