"""The data that a model was fitted on, read as scikit-learn reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from refcart.data.table import Column, Label
from refcart.errors import InputError
from refcart.formats.ensemble_rows import check_lengths, doubles, read_weights
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.sklearn.adapter import categorical_columns, class_lists, has_classes


@dataclass(frozen=True)
class TrainingRows:
    X: NDArray[Any]
    """Doubles, or the cells as they were given if the model has categorical columns."""
    y: NDArray[Any]
    """A column for each output."""
    weights: NDArray[Any] | None
    names: Sequence[str]
    sparse: bool
    coded: bool = False
    """Whether the model takes a level's index in place of the level, as a forest's trees do."""

    def as_input(self, rows: NDArray[Any]) -> Any:
        """The rows as sparse or dense as in the fit, since that decides which code runs."""
        from scipy.sparse import csr_matrix

        return csr_matrix(rows) if self.sparse else rows


class Encoding:
    """How one tree reads rows: a categorical column as the indices of its sorted levels."""

    def __init__(self, tree: Any, training: TrainingRows) -> None:
        self._training = training
        self.levels = {j: _sorted_levels(training, j) for j in categorical_columns(tree)}
        self.columns = tuple(
            Column(name, "categorical", tuple(map(_label, self.levels[j])))
            if j in self.levels
            else Column(name)
            for j, name in enumerate(training.names)
        )

    def numbers(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """The rows as doubles, with each level as its index."""
        rows = rows.copy() if self.levels else rows
        for j, levels in self.levels.items():
            indices = {level: index for index, level in enumerate(levels)}
            rows[:, j] = [indices.get(cell, np.nan) for cell in rows[:, j].tolist()]
        return doubles(rows, "X")

    def call(self, method: Callable[..., Any], rows: NDArray[Any]) -> Any:
        """Call a method of the tree, such as `apply`, with the rows in the form that it takes."""
        if self._training.sparse or not self._training.coded:
            return method(self._training.as_input(rows))
        # A forest checks its rows once, and hands them to its trees as float32.
        with np.errstate(over="ignore"):
            coded = self.numbers(rows).astype(np.float32)
        return method(coded, check_input=False)


def _sorted_levels(training: TrainingRows, column: int) -> list[Any]:
    """A column's levels. To scikit-learn NaN is missing, and None is the last level."""
    cells = {cell for cell in training.X[:, column].tolist() if cell == cell}
    try:
        return [*sorted(cells - {None}), *cells & {None}]
    except TypeError:
        raise InputError(f"Column {training.names[column]!r} mixes text and numbers.") from None


def _label(level: Any) -> Label:
    if isinstance(level, float):
        return int(level) if level.is_integer() else float(level)
    return level if isinstance(level, int) else str(level)


def read_training(model: Any, inputs: Inputs) -> TrainingRows:
    """Read the user's data, and refuse any that cannot be those of the fit."""
    X, y, names = inputs.X, inputs.y, inputs.names
    if hasattr(X, "columns"):
        names = [str(name) for name in getattr(model, "feature_names_in_", X.columns)]
        X = _in_fitted_order(model, X)
    trees = getattr(model, "estimators_", [model])
    cells = _objects(X) if any(map(categorical_columns, trees)) else doubles(X, "X")
    if cells.shape[1:] != (width := model.n_features_in_,):
        raise InputError(f"X has shape {cells.shape}, and the model was fitted on {width} columns.")
    targets = np.asarray(y) if has_classes(model) else doubles(y, "y")
    weights = read_weights(inputs.weights, len(cells))
    check_lengths(len(cells), targets, weights)
    targets = targets.reshape(len(cells), -1)
    if targets.shape[1] != trees[-1].n_outputs_:
        raise InputError(
            f"y has {targets.shape[1]} outputs, which is not what the model was fitted on."
        )
    names = names or [f"x{j}" for j in range(width)]
    return TrainingRows(cells, targets, weights, names, sparse=hasattr(X, "toarray"))


def targets_of(model: Any, training: TrainingRows) -> tuple[tuple[Column, ...], list[Any]]:
    """The outputs, with each class as its index in the model's own `classes_`."""
    given = list(training.y.T)
    names = ["y"] if len(given) == 1 else [f"y{k}" for k in range(len(given))]
    if not has_classes(model):
        return tuple(map(Column, names)), given
    targets, indices = [], []
    for name, labels, classes in zip(names, given, class_lists(model), strict=True):
        if (strange := labels[~np.isin(labels, classes)]).size:
            raise InputError(f"y has the class {strange.tolist()[0]!r}, which the model never saw.")
        targets.append(Column(name, "categorical", tuple(classes.tolist())))
        indices.append(np.searchsorted(classes, labels).astype(float))
    return tuple(targets), indices


def _in_fitted_order(model: Any, frame: Any) -> Any:
    if not hasattr(model, "feature_names_in_"):
        return frame
    fitted = list(model.feature_names_in_)
    if absent := [name for name in fitted if name not in frame.columns]:
        raise InputError(f"The model was fitted on a column {absent[0]!r}, which X lacks.")
    return frame[fitted]


def _objects(X: Any) -> NDArray[np.object_]:
    if not hasattr(X, "columns"):
        return np.asarray(X, dtype=object)
    # Column by column, since a frame would first give all its columns one type.
    return np.stack([np.asarray(X[name]).astype(object) for name in X.columns], axis=1)
