"""The settings of spec/cart.md, checked once and held exactly."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias

from refcart.cart.criteria import CRITERIA
from refcart.cart.criteria.base import Criterion
from refcart.data.table import Task
from refcart.errors import InputError, one_of, unknown_name
from refcart.exact import Exact, LogBase, LogSum, rational_text
from refcart.exact.arguments import (
    any_number,
    number_from_zero,
    positive_number,
    risk_limit,
    whole_number,
)

PerClass: TypeAlias = tuple[Fraction, ...] | Mapping[Any, Fraction]
"""A number for each class: in the order of the classes, or by label."""

_Reader: TypeAlias = Callable[[str, Any], Any]

_SYNONYMS = {
    **dict.fromkeys(["gini_index"], "gini"),
    **dict.fromkeys(["information", "information_gain", "log_loss"], "entropy"),
    **dict.fromkeys(["anova", "mse", "rss", "sse", "variance"], "squared_error"),
    **dict.fromkeys(["mae"], "absolute_error"),
}


def _one_of(choices: Collection[object]) -> _Reader:
    return partial(one_of, choices=choices)


_at_least_one = partial(whole_number, least=1)
_up_to_half = partial(number_from_zero, most=Fraction(1, 2))


def per_class(name: str, value: Any) -> PerClass:
    if hasattr(value, "items"):
        return {label: number_from_zero(name, number) for label, number in value.items()}
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must give a number for each class, not {value!r}.")
    return tuple(number_from_zero(name, number) for number in value)


def _class_weight(name: str, value: Any) -> PerClass | str:
    return "balanced" if isinstance(value, str) and value == "balanced" else per_class(name, value)


def _priors(name: str, value: Any) -> PerClass:
    priors = per_class(name, value)
    total = sum(priors.values() if isinstance(priors, Mapping) else priors, Fraction(0))
    if total != 1:
        hint = " A float is not the decimal that it prints as: write '0.1' or Fraction(1, 10)."
        raise InputError(
            f"priors must sum to exactly 1, not {rational_text(total)}."
            + (hint if abs(total - 1) < Fraction(1, 10**12) else "")
        )
    return priors


def _loss(name: str, value: Any) -> tuple[tuple[Fraction, ...], ...]:
    rows = list(value) if isinstance(value, Iterable) else [value]
    rows = [list(r) if isinstance(r, Iterable) and not isinstance(r, str) else [] for r in rows]
    if not rows or any(len(row) != len(rows) for row in rows):
        raise InputError("loss must be a square matrix: a row and a column for each class.")
    matrix = tuple(tuple(number_from_zero(name, entry) for entry in row) for row in rows)
    if any(row[k] or not any(row) for k, row in enumerate(matrix)):
        raise InputError("loss must have 0 on its diagonal, and a number above 0 in every row.")
    return matrix


def risks_for(*tasks: Task) -> list[str]:
    """The criteria that have a risk of their own, and so can be a `prune_risk` [prune.risk]."""
    suited = (criterion for criterion in CRITERIA.values() if criterion.task in tasks)
    return [criterion.name for criterion in suited if criterion.measured_by() is criterion]


def _prune_risk(name: str, value: Any) -> object:
    return one_of(name, value, risks_for("classification", "regression"))


def _setting(default: Any, read: _Reader, help: str, task: Task | None = None) -> Any:
    return field(default=default, metadata={"read": read, "help": help, "task": task})


OF_BOOSTING = ("reg_lambda", "reg_alpha", "learning_rate", "base_score")

_LOSSES: dict[str, Task] = {
    "squared": "regression",
    "absolute": "regression",
    "zero_one": "classification",
    "class_probability": "classification",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None stands for the default. Numbers may be given as text, which keeps decimals exact."""

    criterion: str = _setting(
        "gini", lambda _, name: criterion_named(name), "The impurity that splits decrease."
    )
    log_base: LogBase = _setting(
        2, _one_of([2, "e", 10]), "The base of entropy's logarithm: 2, e or 10."
    )
    categorical: Literal["subset", "one_vs_rest"] = _setting(
        "subset",
        _one_of(["subset", "one_vs_rest"]),
        "How a categorical column is split: subset or one_vs_rest.",
    )
    missing: Literal["best_side", "surrogate"] = _setting(
        "best_side",
        _one_of(["best_side", "surrogate"]),
        "How rows with a missing value are sent down the tree: best_side or surrogate.",
    )
    max_surrogates: int | None = _setting(None, whole_number, "The most surrogates kept at a node.")
    min_samples_surrogate: int = _setting(
        1, _at_least_one, "The fewest rows that a surrogate sends each way."
    )
    class_weight: PerClass | Literal["balanced"] | None = _setting(
        None,
        _class_weight,
        "A factor for each class's row weights; balanced evens out the classes' row counts.",
        "classification",
    )
    priors: PerClass | None = _setting(
        None, _priors, "The prior of each class; they sum to 1.", "classification"
    )
    loss: tuple[tuple[Fraction, ...], ...] | None = _setting(
        None, _loss, "The loss matrix; its rows are the true classes.", "classification"
    )
    limits: Literal["rows", "weight"] = _setting(
        "rows", _one_of(["rows", "weight"]), "What the min_samples limits count: rows or weight."
    )
    min_samples_split: Fraction | None = _setting(
        None, number_from_zero, "The fewest rows that a node needs to be split."
    )
    min_samples_leaf: Fraction | None = _setting(
        None, number_from_zero, "The fewest rows that a split leaves in each child."
    )
    min_weight_fraction_leaf: Fraction | None = _setting(
        None, _up_to_half, "The least share of the total weight in each child."
    )
    max_depth: int | None = _setting(
        None, whole_number, "The greatest depth of a node; the root has depth 0."
    )
    min_risk: Exact | None = _setting(
        None, risk_limit, "A node whose risk R(t) is below this is a leaf."
    )
    min_impurity_decrease: Exact | None = _setting(
        None, risk_limit, "The least decrease in risk (ΔR) that a split must make."
    )
    max_leaf_nodes: int | None = _setting(
        None, _at_least_one, "Grow best first, up to this many leaves."
    )
    zero_gain: Literal["split", "stop"] = _setting(
        "split",
        _one_of(["split", "stop"]),
        "What a node does when its best ΔR is 0: split or stop.",
    )
    prune_risk: str | None = _setting(
        None,
        _prune_risk,
        "The criterion that measures risk in pruning. By default, the one that grew the tree.",
    )
    ccp_alpha: Exact | None = _setting(None, risk_limit, "Prune at this α, the cost of one leaf.")
    cp: Fraction | None = _setting(
        None, number_from_zero, "Prune at α = cp times the root's risk, as rpart does."
    )
    cv_loss: str | None = _setting(
        None,
        _one_of(_LOSSES),
        "The loss that scores held-out rows: squared, absolute, zero_one or class_probability.",
    )
    se_rule: Fraction = _setting(
        Fraction(1),
        number_from_zero,
        "Choose the smallest tree within this many standard errors of the best.",
    )
    reg_lambda: Fraction = _setting(
        Fraction(0), number_from_zero, "For the criterion second_order: the L2 penalty λ."
    )
    reg_alpha: Fraction = _setting(
        Fraction(0), number_from_zero, "For the criterion second_order: the L1 penalty α."
    )
    learning_rate: Fraction = _setting(
        Fraction(1), positive_number, "For the criterion second_order: the factor η on each value."
    )
    base_score: Fraction = _setting(
        Fraction(0),
        any_number,
        "For the criterion second_order: the prediction b that the tree adds to.",
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is setting.default:
                continue
            read = setting.metadata["read"]
            value = setting.default if value is None else read(setting.name, value)
            object.__setattr__(self, setting.name, value)
            if value is not None and setting.metadata["task"] not in (None, self.task):
                raise InputError(f"{setting.name} needs classes, and so another criterion.")
        self._check_together()

    def _check_together(self) -> None:
        if CRITERIA[self.pruning_criterion].task != self.task:
            allowed = ", ".join(risks_for(self.task))
            raise InputError(f"prune_risk for {self.task} must be one of: {allowed}.")
        if _LOSSES[self.held_out_loss] != self.task:
            allowed = ", ".join(name for name, task in _LOSSES.items() if task == self.task)
            raise InputError(f"cv_loss for {self.task} must be one of: {allowed}.")
        for name in OF_BOOSTING if not self.criterion_class.is_penalised else ():
            if getattr(self, name) != getattr(Settings, name):
                raise InputError(f"{name} needs the criterion second_order.")
        if self.missing == "surrogate" and (self.reg_lambda or self.reg_alpha):
            raise InputError("reg_lambda and reg_alpha cannot be used with surrogates.")
        if self.ccp_alpha is not None and self.cp is not None:
            raise InputError("Give ccp_alpha or cp, not both.")
        for name in ("min_samples_split", "min_samples_leaf"):
            limit = getattr(self, name)
            if self.limits == "rows" and limit is not None and limit.denominator != 1:
                raise InputError(f"{name} counts rows, so it must be a whole number.")
        for name in ("min_risk", "min_impurity_decrease", "ccp_alpha"):
            limit = getattr(self, name)
            base = "e" if self.task == "regression" else self.log_base
            if isinstance(limit, LogSum) and limit.base != base:
                raise InputError(f"{name} must be rational, or have logarithms in base {base}.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        """Settings by name, with a clear error for a name that does not exist."""
        known = [setting.name for setting in fields(cls)]
        for name in given:
            if name not in known:
                raise unknown_name("setting", name, known)
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """The criterion, and every setting that differs from its default."""
        values = ((setting, getattr(self, setting.name)) for setting in fields(self))
        return {s.name: value for s, value in values if value != s.default or s.name == "criterion"}

    @property
    def criterion_class(self) -> type[Criterion]:
        return CRITERIA[self.criterion]

    @property
    def task(self) -> Task:
        return self.criterion_class.task

    @property
    def least_decrease(self) -> Exact | None:
        """No split may raise the risk [stop.min-impurity-decrease]."""
        if self.min_impurity_decrease is None and self.criterion_class.is_penalised:
            return Fraction(0)
        return self.min_impurity_decrease

    @property
    def pruning_criterion(self) -> str:
        """[prune.risk]"""
        return self.prune_risk or self.criterion

    @property
    def held_out_loss(self) -> str:
        """[select.loss]"""
        return self.cv_loss or ("squared" if self.task == "regression" else "zero_one")


def criterion_named(name: object) -> str:
    """A criterion's own name, given that or a usual synonym [claim.synonyms]."""
    if not isinstance(name, str) or (own := _SYNONYMS.get(name, name)) not in CRITERIA:
        raise unknown_name("criterion", name, CRITERIA)
    return own


def task_of(criterion: str) -> Task:
    return CRITERIA[criterion_named(criterion)].task


def default_criterion(task: Task) -> str:
    return "squared_error" if task == "regression" else "gini"
