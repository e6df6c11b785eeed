"""The data and the settings of a boosted model, as the audit needs them from every library."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting.inference import INFERRED, LONG_ERROR, inferred
from refcart.auditing.boosting.recipe import Loss, Obstacle, Training, Unsure
from refcart.data.table import Column, Table, nearest_doubles
from refcart.errors import InputError, unknown_name
from refcart.exact import to_rational
from refcart.formats.ensemble import Ensemble, Floats
from refcart.formats.ensemble_rows import label_key, read_rows
from refcart.libraries.arrays import check_lengths, doubles, read_weights

_MANY_VALUES = 4096


class Inputs(NamedTuple):
    """What the user gave."""

    X: Any
    y: Any
    weights: Any
    settings: Mapping[str, Any]
    tolerance: Fraction
    names: Sequence[str] | None = None

    @classmethod
    def of(cls, table: Table, settings: Mapping[str, Any], tolerance: Fraction) -> "Inputs":
        X = {c.name: _plain(c, cells) for c, cells in zip(table.columns, table.X, strict=True)}
        y = [_plain(*pair) for pair in zip(table.targets, table.y, strict=True)]
        weights = None if table.weights is None else nearest_doubles(table.weights)
        return cls(X, y[0] if len(y) == 1 else np.column_stack(y), weights, settings, tolerance)


def _plain(column: Column, cells: Any) -> Any:
    """Doubles, or the levels themselves. An ordered column is its indices."""
    numbers = nearest_doubles(cells)
    if column.kind != "categorical":
        return numbers
    codes = np.nan_to_num(numbers, nan=-1).astype(np.intp)
    return np.array([*column.levels, None], dtype=object)[codes]


class InputCells(NamedTuple):
    X: Floats
    """As the trees see them."""
    names: list[str]
    y: Any
    weights: Floats
    notes: list[str]


def read_cells(ensemble: Ensemble, inputs: Inputs, absent_is_missing: bool = False) -> InputCells:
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
    """The audit takes the cast like the bins, for a rule. So it says where that matters."""
    for name, x in zip(names, X.T, strict=True):
        values = np.unique(x)
        if 2 * (left := len(np.unique(as_single(values)))) <= len(values) and left < _MANY_VALUES:
            yield (
                f"The cast to float32 leaves {left:,} of the {len(values):,} values of {name}. "
                "Cuts between the others were not tried."
            )


def targets(y: Any, loss: Loss, outputs: int, classes: Sequence[Any] | None = None) -> Floats:
    """Outputs by rows. Without `classes`, labels are their own indices, or else are sorted."""
    y = y.reshape(len(y), -1)
    if loss == "squared" or (loss == "logistic" and y.shape[1] > 1):
        numbers = doubles(y, "y").T
    else:
        indices = _indices(y[:, 0], max(outputs, 2), classes, shares=outputs == 1)
        numbers = indices[None] if outputs == 1 else (indices == np.arange(outputs)[:, None]) * 1.0
    if len(numbers) != outputs or y.shape[1] not in (1, outputs):
        raise InputError(f"y has {y.shape[1]} outputs, which is not what the model was fitted on.")
    return np.ascontiguousarray(numbers)


def _indices(y: Any, count: int, classes: Sequence[Any] | None, shares: bool) -> Floats:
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


def as_single(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def starting_margins(given: Any, shape: tuple[int, ...]) -> Floats:
    """Outputs by rows, from the library's own form."""
    margins = doubles(given, "The starting margins")
    if margins.size != shape[0] * shape[1]:
        raise InputError(f"The starting margins need {shape[0]} numbers for each row.")
    return margins.reshape(shape[::-1]).T


class Parameters:
    """A library's settings by its own names: those given, then the model's own, then defaults."""

    def __init__(
        self,
        table: Mapping[str, tuple[Any, ...]],
        stated: Mapping[str, Any],
        given: Mapping[str, Any],
    ) -> None:
        """`table` has each setting's default, and then its other names."""
        names = {alias: name for name, row in table.items() for alias in (name, *row[1:])}
        for name in given.keys() - names.keys():
            raise unknown_name("setting of this library", name, names)
        self.given = {names[name]: value for name, value in given.items() if value is not None}
        self.known = {name: stated[name] for name in table if name in stated} | self.given
        self.assumed = {name: row[0] for name, row in table.items() if name not in self.known}
        self.has_schedule = False

    def __getitem__(self, name: str) -> Any:
        return self.known[name] if name in self.known else self.assumed[name]

    def text(self, name: str) -> str:
        return str(self[name]).lower()

    def flag(self, name: str) -> bool:
        return self.text(name) not in ("0", "false", "", "none")

    def number(self, name: str, least: int | None = 0) -> Fraction:
        return _number(name, self[name], least)

    def take_schedule(self, name: str, ensemble: Ensemble) -> list[Fraction]:
        """A value for each round, if a list was given. The setting itself is then the first."""
        given = self.given.get(name)
        if isinstance(given, str) and "," in given:
            given = [each.strip() for each in given.strip("[]").split(",")]
        if not isinstance(given, list | tuple | np.ndarray):
            return []
        if len(given) < (due := -(-len(ensemble.trees) // ensemble.trees_per_round)):
            raise InputError(f"{name} lists {len(given):,} values, for {due:,} rounds.")
        self.known[name], self.has_schedule = given[0], True
        return [_number(name, each, 0) for each in given]

    def limit(self, name: str) -> int | None:
        """None where it is 0 or less, which means no limit."""
        return max(int(self.number(name, None)), 0) or None

    def lists_any(self, name: str) -> bool:
        return any(character in "123456789" for character in self.text(name))

    def assume_shape(self, ensemble: Ensemble, depth: str, leaves: str | None = None) -> None:
        """The model's deepest tree, and its largest, are taken to be at the limits."""
        most = {depth: max((tree.depth for tree in ensemble.trees), default=0)}
        if leaves and most[depth]:
            most[leaves] = max(int((tree.left < 0).sum()) for tree in ensemble.trees)
        self.assumed |= {name: n for name, n in most.items() if name in self.assumed and n}

    def unsure(self, names: Mapping[Unsure, str], rate: str, continued: bool) -> dict[Unsure, str]:
        """Of these settings, those that were assumed. A model keeps only its last ones."""
        left = {kind: [n for n in own.split() if n in self.assumed] for kind, own in names.items()}
        unsure = {kind: ", ".join(own) for kind, own in left.items() if own}
        if self.has_schedule or rate not in self.given:
            unsure["rates"] = rate
        if self.given.keys() <= set(names["margins"].split()) and rate not in self.assumed:
            unsure["earlier"] = "a callback, or training that was continued"
        return unsure | ({"continued": ""} if continued else {})


def _number(name: str, value: Any, least: int | None) -> Fraction:
    try:
        number = to_rational(str(value) if isinstance(value, float | np.floating) else value)
    except InputError:
        raise InputError(f"{name} must be a number, not {value!r}.") from None
    if abs(number) > 10**38 or (least is not None and number < least):
        raise InputError(f"{name} cannot be {value}.")
    return number


def with_assumptions(
    training: Training, parameters: Parameters, of_leaves: Sequence[str], told: Collection[str]
) -> Training:
    """Read what can be read off the leaves, and say what was assumed [boost.assumed].

    `of_leaves` names the learning rate, λ and α. `told` are the settings worth naming.
    """
    if not (assumed := {k: v for k, v in parameters.assumed.items() if k in told}):
        return training
    names = dict(zip(INFERRED, of_leaves, strict=True))
    if training.hides("gradients") and not training.hides("steps") and assumed.keys() & of_leaves:
        why = f"Without {', '.join(of_leaves)}, the gains cannot be held against the values."
        training = replace(training, obstacles=[*training.obstacles, Obstacle(why, "steps")])
    recipe = inferred(training, [field for field in names if names[field] in assumed])
    read = {
        name: f"{float(getattr(recipe, field)):.7g}"
        for field, name in names.items()
        if getattr(recipe, field) != getattr(training.recipe, field)
    }
    notes = []
    if read:
        error = f", to within {LONG_ERROR:g} of each" * (recipe.setting_error >= LONG_ERROR)
        notes.append(f"Read off the first leaves, and assumed{error}: {_listed(read)}.")
    rest = {name: value for name, value in assumed.items() if name not in read}
    notes.append(
        f"The model does not state its settings. Assumed: {_listed(rest)}. Give each setting "
        "that was another."
    )
    return replace(training, recipe=recipe, notes=[*training.notes, *notes])


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items())
