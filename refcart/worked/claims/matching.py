"""A claim's printed text against one exact number, or a list of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from refcart.exact import Number, brief_text
from refcart.worked.claims.context import ClaimContext
from refcart.worked.results import STATUSES, Result, compared, worst


def best(results: Iterable[Result]) -> Result:
    """The first of those with the best status."""
    return min(results, key=lambda result: STATUSES.index(result.status))


def number(context: ClaimContext, text: object, value: Number) -> Result:
    return best(compared(printed, value) for printed in context.readings(text))


def numbers(context: ClaimContext, texts: Sequence[object], values: Sequence[Number]) -> Result:
    """A list has the status of its worst entry."""
    results = [number(context, text, value) for text, value in zip(texts, values, strict=False)]
    result = Result(status=worst(each.status for each in results), exact=listed(values))
    if len(texts) != len(values):
        return replace(result, status="wrong", notes=(f"There are {len(values)} entries.",))
    return result


def listed(values: Iterable[Number]) -> str:
    return f"({', '.join(map(brief_text, values))})"
