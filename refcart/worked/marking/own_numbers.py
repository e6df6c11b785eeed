"""A formula worked again from a student's own earlier numbers [mark.follow-through]."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple, TypeAlias

from refcart.exact import Number
from refcart.worked.claims.steps import FormulaStep, Key, explanation, usual_roundings
from refcart.worked.printed import Printed

Sources: TypeAlias = frozenset[str]
"""The ids of the wrong answers that something rests on."""

_MOST_VERSIONS = 200
_COARSEST_ROUNDED = Fraction(1, 100)
# Past this many places, a spreadsheet's number shows the noise of its doubles.
_MOST_PLACES = 12


class OwnNumber(NamedTuple):
    value: Number
    sources: Sources = frozenset()


class OwnNumbers:
    def __init__(self) -> None:
        self._given: defaultdict[Key, list[OwnNumber]] = defaultdict(list)

    def add(self, step: FormulaStep, typed: Printed, sources: Sources) -> None:
        values = [typed.value]
        if sources and typed.value and 0 < typed.unit <= _COARSEST_ROUNDED:
            # The student may have gone on with more digits than they wrote down.
            values += [typed.value - typed.unit / 2, typed.value + typed.unit / 2]
        given = self._given[step.key]
        given += [own for value in values if (own := OwnNumber(value, sources)) not in given]

    def reworked(self, step: FormulaStep) -> Iterator[tuple[FormulaStep, Sources]]:
        """Work `step` again, taking each earlier step either exactly or as the student gave it."""
        if not any(self._given.get(each.key) for each in step.earlier()):
            yield step, frozenset()
            return
        for choice in islice(product(*map(self.given_or_reworked, step.parts)), _MOST_VERSIONS):
            parts, sources = zip(*choice, strict=True)
            with suppress(ArithmeticError, TypeError):
                yield FormulaStep.of(step.kind, step.formula, *parts), frozenset().union(*sources)

    def given_or_reworked(self, step: FormulaStep) -> list[tuple[FormulaStep, Sources]]:
        """The student's own answers for `step` itself, and then each way to rework it."""
        given = self._given.get(step.key, ())
        own = [(FormulaStep(step.kind, each.value), each.sources) for each in given]
        return [*own, *self.reworked(step)]


def matches(step: FormulaStep, printed: Printed, precision: int | None) -> bool:
    """Whether `printed` is the step's value: by any status that holds, or to the places asked."""
    if printed.fit(step.value) or explanation(step, printed, {}, usual_roundings(step, printed)):
        return True
    half = Fraction(1, 2 * 10 ** (_MOST_PLACES if precision is None else precision))
    return bool(printed.unit) and printed.value - half <= step.value <= printed.value + half
