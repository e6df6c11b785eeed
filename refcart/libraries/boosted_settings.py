"""The settings of XGBoost or LightGBM: those given, those that the model states, and the rest."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting.assumptions.reading import LONG_DECIMAL_ERROR, read_off_leaves
from refcart.auditing.boosting.training import STEP_SETTINGS, SettingKind, Training
from refcart.errors import InputError, one_of
from refcart.exact import to_rational
from refcart.formats.ensemble import Ensemble


class Parameters:
    """A library's settings by its own names. One that is not `known` is `assumed`, by default."""

    def __init__(
        self,
        table: Mapping[str, tuple[Any, ...]],
        stated: Mapping[str, Any],
        given: Mapping[str, Any],
    ) -> None:
        """`table` has each setting's default, then its other names. `given` overrides `stated`."""
        names = {alias: name for name, row in table.items() for alias in (name, *row[1:])}
        for name in given:
            one_of("setting of this library", name, names)
        self.given = {names[name]: value for name, value in given.items() if value is not None}
        self.known = {name: stated[name] for name in table if name in stated} | self.given
        self.assumed = {name: row[0] for name, row in table.items() if name not in self.known}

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
        if len(given) < (due := ensemble.n_rounds):
            raise InputError(f"{name} lists {len(given):,} values, for {due:,} rounds.")
        self.known[name] = given[0]
        return [_number(name, each, 0) for each in given]

    def limit(self, name: str) -> int | None:
        """A whole number, or None if the setting is 0 or less, which means no limit."""
        return max(int(self.number(name, None)), 0) or None

    def has_nonzero(self, name: str) -> bool:
        """Whether the setting, which may be a list, holds any number but 0."""
        return any(character in "123456789" for character in self.text(name))

    def assume_shape(self, ensemble: Ensemble, depth: str, leaves: str | None = None) -> None:
        """Take the model's deepest tree, and its largest, to be at the limits with these names."""
        most = {depth: max((tree.depth for tree in ensemble.trees), default=0)}
        if leaves and most[depth]:
            most[leaves] = max(tree.n_leaves for tree in ensemble.trees)
        self.assumed |= {name: n for name, n in most.items() if name in self.assumed and n}


def _number(name: str, value: Any, least: int | None) -> Fraction:
    try:
        number = to_rational(str(value) if isinstance(value, float | np.floating) else value)
    except InputError:
        raise InputError(f"{name} must be a number, not {value!r}.") from None
    if abs(number) > 10**38 or (least is not None and number < least):
        raise InputError(f"{name} cannot be {value}.")
    return number


def with_assumptions(
    training: Training, own: Parameters, kinds: Mapping[SettingKind, str], main: Collection[str]
) -> Training:
    """Add what was assumed, and what can be read off the leaves [boost.assumed].

    `kinds` has the library's names for each kind of setting. Notes name only the `main` settings.
    """
    left = {kind: [n for n in each.split() if n in own.assumed] for kind, each in kinds.items()}
    doubts = {kind: ", ".join(each) for kind, each in left.items() if each}
    rate = kinds["learning_rate"]  # A model states only its last round's values.
    if training.rates or rate not in own.given:
        doubts["rates"] = rate
    if own.given.keys() <= set(kinds["margins"].split()) and rate not in own.assumed:
        doubts["earlier_rounds"] = "a callback, or training that was continued"
    training = replace(training, assumed={**doubts, **training.assumed})
    if not (assumed := {k: v for k, v in own.assumed.items() if k in main}):
        return training
    names = {kind: kinds[kind] for kind in STEP_SETTINGS[:3]}
    if (
        training.knows("steps")
        and not training.knows("gradients")
        and names.keys() & training.assumed
    ):
        why = f"Without {', '.join(names.values())}, the gains cannot be compared with the values."
        training = training.without("steps", why)
    settings = read_off_leaves(training).settings
    read = {
        name: f"{float(getattr(settings, field)):.7g}"
        for field, name in names.items()
        if getattr(settings, field) != getattr(training.settings, field)
    }
    notes = []
    if read:
        is_long = settings.setting_error >= LONG_DECIMAL_ERROR
        error = f", to within {LONG_DECIMAL_ERROR:g} of each" if is_long else ""
        notes.append(f"Read off the first leaves, and assumed{error}: {_listed(read)}.")
    rest = {name: value for name, value in assumed.items() if name not in read}
    notes.append(
        f"The model does not state its settings. Assumed: {_listed(rest)}. Give any setting "
        "that had another value."
    )
    return replace(training, settings=settings, notes=[*training.notes, *notes])


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items())
