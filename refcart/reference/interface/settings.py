"""Checking the settings that a caller gives."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from refcart.errors import InputError, one_of, unknown_name
from refcart.exact.arguments import (
    any_number,
    number_from_zero,
    positive_number,
    risk_limit,
    whole_number,
)
from refcart.reference.nodes import FOR_CLASSES, FOR_NUMBERS
from refcart.reference.settings import Settings

PER_CLASS = ("class_weight", "priors", "loss")
_RISKS = ("min_risk", "min_impurity_decrease", "ccp_alpha")
_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(_RISKS, risk_limit),
    **dict.fromkeys(["max_surrogates", "max_depth"], whole_number),
    **dict.fromkeys(["min_samples_surrogate", "max_leaf_nodes"], partial(whole_number, least=1)),
    "min_weight_fraction_leaf": partial(number_from_zero, most=Fraction(1, 2)),
    "learning_rate": positive_number,
    "base_score": any_number,
}


def read_settings(given: Mapping[str, Any]) -> Settings:
    for name in given.keys() - Settings._fields:
        raise unknown_name("setting", name, Settings._fields)
    s = Settings(**{name: _read(name, given) for name in given if given[name] is not None})
    for name in ("min_samples_split", "min_samples_leaf") if s.limits == "rows" else ():
        whole_number(name, getattr(s, name) or 0)
    base = s.log_base if s.criterion in FOR_CLASSES else "e"
    for name in _RISKS:
        if getattr(getattr(s, name), "base", base) != base:
            raise InputError(f"{name} must be rational, or have logarithms in base {base}.")
    for name in ("reg_lambda", "reg_alpha", "learning_rate", "base_score"):
        if s.criterion != "second_order" and getattr(s, name) != Settings._field_defaults[name]:
            raise InputError(f"{name} needs the criterion second_order.")
    if s.missing == "surrogate" and (s.reg_lambda or s.reg_alpha):
        raise InputError("reg_lambda and reg_alpha cannot be used with surrogates.")
    if s.ccp_alpha is not None and s.cp is not None:
        raise InputError("Give ccp_alpha or cp, not both.")
    return s


def _read(name: str, given: Mapping[str, Any]) -> Any:
    classifies = given.get("criterion") not in FOR_NUMBERS
    choices: Any = {
        "criterion": (*FOR_CLASSES, *FOR_NUMBERS),
        "log_base": (2, "e", 10),
        "categorical": ("subset", "one_vs_rest"),
        "missing": ("best_side", "surrogate"),
        "limits": ("rows", "weight"),
        "zero_gain": ("split", "stop"),
        "prune_risk": [c for c in FOR_CLASSES if c != "twoing"] if classifies else FOR_NUMBERS,
        "cv_loss": ("zero_one", "class_probability") if classifies else ("squared", "absolute"),
    }.get(name)
    if name in PER_CLASS:  # These are checked later, when the classes are known.
        return given[name]
    if choices:
        return one_of(name, given[name], choices)
    read: Callable[[str, Any], Any] = _READERS.get(name, number_from_zero)
    return read(name, given[name])
