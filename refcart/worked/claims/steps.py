"""A formula as its steps, so that it can be worked again from rounded ones [claim.intermediate]."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias

from refcart.exact import Number, decimal_text
from refcart.exact.real import round_with
from refcart.worked.printed import Printed

Key: TypeAlias = tuple[str, Number]


@dataclass(frozen=True, eq=False)
class Step:
    """An exact value, and how an author gets it from the steps before."""

    kind: str
    value: Any
    parts: Sequence["Step"] = ()
    formula: Callable[..., Any] = field(default=lambda: None, repr=False)

    @classmethod
    def of(cls, kind: str, formula: Callable[..., Any], *parts: "Step") -> "Step":
        return cls(kind, formula(*(part.value for part in parts)), parts, formula)

    @property
    def key(self) -> Key:
        """Two claims are about one step if they give the same kind of thing the same value."""
        return self.kind, self.value

    def earlier(self) -> Iterator["Step"]:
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
    """One way of working by hand: these kinds of step are all cut to the same places."""

    what: str = ""
    kinds: frozenset[str] = frozenset()
    places: int = 0
    truncates: bool = False

    def apply(self, value: Number) -> Fraction:
        scale, half = 10**self.places, Fraction(0 if self.truncates else 1, 2)

        def cut(v: Fraction) -> Fraction:
            return Fraction(math.floor(abs(v) * scale + half), scale if v > 0 else -scale)

        result = round_with(value, cut)
        if self.truncates and value and not result:
            raise _LeftOut
        return result

    def __str__(self) -> str:
        verb = "cut off after" if self.truncates else "rounded to"
        return f"{self.what} {verb} {self.places} place{'s' * (self.places != 1)}"


class _LeftOut(ArithmeticError):
    """Truncation left nothing of a step. That is an omission, not a rounding."""


_INPUTS = frozenset({"share", "weight", "mean"})
_TERMS = frozenset({"term"})
_RESULTS = frozenset(
    {"impurity", "split_impurity", "decrease", "split_information", "sum_of_squares"}
    | {"risk", "branch_risk", "link_strength", "cv_risk"}
)
_SINGLE = {"shares and means": _INPUTS, "earlier results": _RESULTS}
_STAGES = _SINGLE | {
    "logarithms": frozenset({"log"}),
    "terms": _TERMS,
    "terms and earlier results": _TERMS | _RESULTS,
    "every step": _INPUTS | _TERMS | _RESULTS | {"log"},
}
_FEWEST_PLACES = 2
_MOST_PLACES = 30
_MOST_QUOTATIONS = 16


def roundings(printed: Printed, stated: Sequence[int] | None) -> list[Rounding]:
    """The ways of rounding that are tried [claim.roundings]."""
    own = printed.places
    if stated is None:
        if own is None or own > _MOST_PLACES:
            return []
        places = [own] if own >= _FEWEST_PLACES else []
        shorter = [d for d in (2, 3) if d < own]
    else:
        places, shorter = list(stated), []
    return [
        Rounding(what, kinds, d, truncates)
        for truncates in (False, True)
        for d in places
        for what, kinds in _STAGES.items()
    ] + [Rounding(what, kinds, d) for d in shorter for what, kinds in _SINGLE.items()]


def explanation(
    step: Step, printed: Printed, quoted: Mapping[Key, Sequence[Quoted]], ways: Sequence[Rounding]
) -> str | None:
    """How `printed` follows from rounded earlier steps, or None if it does not."""
    keys = [key for key in dict.fromkeys(each.key for each in step.earlier()) if key in quoted]
    choices = islice(product(*(quoted[key] for key in keys)), _MOST_QUOTATIONS)
    quotations = [dict(zip(keys, choice, strict=True)) for choice in choices if choice]
    for rounding in (Rounding(), *ways):
        for quotation in (*quotations, {}):
            if how := _Replay(quotation, rounding).explain(step, printed):
                return how
    return None


class _Replay:
    def __init__(self, quotation: Mapping[Key, Quoted], rounding: Rounding) -> None:
        self._quotation = quotation
        self._rounding = rounding
        self._used: dict[int, str] = {}

    def explain(self, step: Step, printed: Printed) -> str | None:
        try:
            value = self._worked(step)
        except ArithmeticError:
            return None
        fit, rounding = printed.fit(value), self._rounding
        # An author who rounds the steps does not then truncate the result.
        if not fit or (fit == "truncated" and rounding.kinds and not rounding.truncates):
            return None
        causes = [f"{text} (claim {claim})" for claim, text in sorted(self._used.items())]
        causes += [str(rounding)] if rounding.kinds else []
        result = decimal_text(value, len(printed.text) + 2)
        return f"With {', '.join(causes)}, the formula gives {result}." if causes else None

    def _worked(self, step: Step) -> Any:
        return step.formula(*map(self._written, step.parts)) if step.parts else step.value

    def _written(self, step: Step) -> Any:
        if self._quotation and (quoted := self._quotation.get(step.key)):
            self._used[quoted.claim] = quoted.printed.text
            return quoted.printed.value
        value = self._worked(step)
        return self._rounding.apply(value) if step.kind in self._rounding.kinds else value
