"""Formulas kept as steps, so that they can be redone with rounded steps [claim.intermediate]."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias

from refcart.exact import Number, decimal_text
from refcart.exact.real import round_with
from refcart.worked.printed import Printed

Key: TypeAlias = tuple[str, str]


def fingerprint(value: Number | str | None) -> str:
    """A key that is the same for equal values, even if their logarithms differ in base."""
    return str(value) if isinstance(value, str | None) else decimal_text(value, 40)


@dataclass(frozen=True, eq=False)
class FormulaStep:
    """An exact value, and how an author gets it from the steps before."""

    kind: str
    value: Any
    parts: Sequence["FormulaStep"] = ()
    formula: Callable[..., Any] = field(default=lambda: None, repr=False)

    @classmethod
    def of(cls, kind: str, formula: Callable[..., Any], *parts: "FormulaStep") -> "FormulaStep":
        return cls(kind, formula(*(part.value for part in parts)), parts, formula)

    @cached_property
    def key(self) -> Key:
        """Two claims are about one step if they give the same kind of thing the same value."""
        return self.kind, fingerprint(self.value)

    def earlier(self) -> Iterator["FormulaStep"]:
        for part in self.parts:
            yield part
            yield from part.earlier()

    @property
    def height(self) -> int:
        return 1 + max((part.height for part in self.parts), default=0)


class Quoted(NamedTuple):
    """A step as another claim of the file printed it."""

    claim: int
    printed: Printed


class Rounding(NamedTuple):
    """One way of working by hand: the steps of one stage all get the same decimal places."""

    stage: str
    places: int
    truncates: bool = False

    def apply(self, value: Number) -> Fraction:
        scale, half = 10**self.places, Fraction(0 if self.truncates else 1, 2)

        def cut(v: Fraction) -> Fraction:
            return Fraction(math.floor(abs(v) * scale + half), scale if v > 0 else -scale)

        result = round_with(value, cut)
        if self.truncates and value and not result:
            raise ArithmeticError("To cut a step down to 0 is to leave it out, and is no rounding.")
        return result

    def __str__(self) -> str:
        verb = "cut off after" if self.truncates else "rounded to"
        return f"{self.stage} {verb} {self.places} place{'s' * (self.places != 1)}"


_OWN_TERMS = "the formula's terms"
_STAGES = {
    _OWN_TERMS: frozenset[str](),
    "impurities and risks": frozenset({"impurity", "risk", "standard_deviation"}),
    "means": frozenset({"mean"}),
    "shares": frozenset({"share", "weight"}),
    "logarithms": frozenset({"log"}),
    "all products": frozenset({"term"}),
}
_STAGES["all of the steps"] = frozenset(
    {"split_impurity", "decrease", "split_information", "sum_of_squares", "branch_risk"}
).union(*_STAGES.values())
_MOST_PLACES = 30
_MOST_QUOTATIONS = 16


def stated_roundings(places: Sequence[int]) -> list[Rounding]:
    """If the author is known to round to these places, every stage is tried [claim.roundings]."""
    return [Rounding(*way) for way in product(_STAGES, places, (False, True))]


def usual_roundings(step: FormulaStep, printed: Printed) -> list[Rounding]:
    """The roundings tried by default. They are few, since each lets some wrong numbers pass."""
    places = printed.places
    if places is None or not 2 <= places <= _MOST_PLACES:
        return []
    if Rounding(_OWN_TERMS, places).apply(step.value) == step.value:
        return []
    ways = [Rounding(stage, places) for stage in (_OWN_TERMS, "impurities and risks", "means")]
    if places > 2:
        ways.append(Rounding("means", 2))
        if step.kind == "impurity":
            ways.append(Rounding("shares", 2))
        if step.kind == "split_impurity":
            ways.append(Rounding(_OWN_TERMS, places, truncates=True))
    return ways


def explanation(
    step: FormulaStep,
    printed: Printed,
    quoted: Mapping[Key, Sequence[Quoted]],
    ways: Sequence[Rounding],
) -> str | None:
    """How `printed` follows from rounded earlier steps, or None if it does not."""
    keys = [key for key in dict.fromkeys(each.key for each in step.earlier()) if key in quoted]
    choices = islice(product(*(quoted[key] for key in keys)), _MOST_QUOTATIONS)
    quotations = [dict(zip(keys, choice, strict=True)) for choice in choices if choice]
    for rounding in (None, *ways):
        for quotation in (*quotations, {}):
            if how := _replay(step, printed, quotation, rounding):
                return how
    return None


def _replay(
    last: FormulaStep, printed: Printed, quotation: Mapping[Key, Quoted], rounding: Rounding | None
) -> str | None:
    """Redo the formula with these quoted and rounded steps, and say so if it gives `printed`."""
    used: dict[int, str] = {}

    def written(step: FormulaStep, is_own_term: bool) -> Any:
        if quotation and (quoted := quotation.get(step.key)):
            used[quoted.claim] = quoted.printed.text
            return quoted.printed.value
        value = worked(step)
        if rounding is None:
            return value
        is_cut = (
            is_own_term if rounding.stage == _OWN_TERMS else step.kind in _STAGES[rounding.stage]
        )
        return rounding.apply(value) if is_cut else value

    def worked(step: FormulaStep) -> Any:
        parts = (written(part, step is last) for part in step.parts)
        return step.formula(*parts) if step.parts else step.value

    try:
        value = worked(last)
    except ArithmeticError:
        return None
    fit = printed.fit(value)
    # An author who rounds the steps does not then truncate the result.
    if not fit or (fit == "truncated" and rounding and not rounding.truncates):
        return None
    causes = [f"{text} (claim {claim})" for claim, text in sorted(used.items())]
    causes += [str(rounding)] if rounding else []
    result = decimal_text(value, len(printed.text) + 2)
    return f"With {', '.join(causes)}, the formula gives {result}." if causes else None
