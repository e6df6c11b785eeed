"""Findings on departures from the exact result, given a rounding bound [audit.verdicts]."""

import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from refcart.auditing.bounds.precision import FORMATS, rounded
from refcart.auditing.bounds.sums import FORMULA_ROUNDINGS
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.exact import Exact, Number, brief_text, divide, exact_text, nearest_double
from refcart.formats.documents import Precision
from refcart.formats.reading import read_number

Bound: TypeAlias = Callable[[], tuple[Fraction, str | None]]
"""Returns how far a number may be out, and why that bound does not hold, if it does not."""

CAUSES = {
    "float-error": "Rounding in the declared arithmetic could be the reason.",
    "cancellation": (
        "Rounding could be the reason: the node's impurity is smaller than the error that "
        "subtracting sums as large as these can make."
    ),
    "purity-epsilon": "Its impurity is under the dialect's purity epsilon, which is absolute.",
    "gain-floor": "The gain is under the dialect's floor, or within rounding of it.",
    "input-cast": "The values on either side of the best cut are one number after the input cast.",
    "min-gap": "The values on either side of the best cut are closer than the dialect's least gap.",
    "weight-limit": "A weight is on its limit, to within the rounding of sums of weights.",
    "poisson-epsilon": "A sum of targets is under the dialect's epsilon, or within rounding of it.",
    "no-bound": "No rounding bound holds for this criterion, or for so many rows.",
    "overflow": "The declared arithmetic can overflow on these numbers, so no bound holds.",
    "lost-weight": "Some rows are so light that the declared arithmetic can lose them.",
    "rule-boundary": "Rounding may have brought one of the dialect's rules into play.",
    "unknown-bins": "The column is binned, and the better cut may be no edge: give the bins.",
    "too-many-subsets": (
        "A column has too many levels to try every subset, so a better split may exist unseen."
    ),
}


def excused(fault: Finding, cause: str | None = None, doubt: str | None = None) -> Finding:
    """`fault` stays `wrong` unless the precision explains it by `cause`, or no bound holds.

    `doubt` says why none does. harm.py weighs the cost of what is excused.
    """
    if not (reason := cause or doubt):
        return fault
    is_rounding = cause not in (None, "lost-weight", "unknown-bins")
    verdict: Verdict = "rounding" if is_rounding else "unchecked"
    message = f"{fault.message} {CAUSES[reason]}"
    return replace(fault, verdict=verdict, cause=reason, message=message)


def share_of_risk(risk: Exact, cost: Exact) -> str:
    share = nearest_double(divide(cost, risk)) if risk else 0.0
    return f"{100 * share:.3g}% of the node's risk"


def is_correctly_rounded(observed: Exact | float, exact: Number, precision: Precision) -> bool:
    if observed == exact or observed == (double := nearest_double(exact)):
        return True
    return precision == "float32" and observed == rounded(double, precision)


def is_within(observed: Exact | float, low: Number, high: Number, slack: Fraction) -> bool:
    """Whether a finite number is no further than `slack` outside an interval."""
    if isinstance(observed, float):
        return False
    return observed + slack >= low and observed - slack <= high


def fixed_bound(slack: Fraction, doubt: str | None) -> Bound:
    return lambda: (slack, doubt)


def judge_number(
    rule: str,
    what: str,
    written: object,
    exact: Number,
    precision: Precision,
    bound: Bound,
) -> Finding:
    """Judge a reported number against the exact one. `bound` is called only if needed."""
    observed = read_number(written)
    if is_correctly_rounded(observed, exact, precision):
        return passed(rule)
    text = shown(written)
    message = f"{what} is reported as {text}; exactly it is {brief_text(exact)}."
    doubt, is_explained = None, _is_a_few_roundings_off(observed, exact, precision)
    if not is_explained:
        slack, doubt = bound()
        is_explained = not doubt and is_within(observed, exact, exact, slack)
    if is_explained:
        return Finding(rule, "rounding", "float-error", message, text, exact_text(exact))
    fault = Finding(rule, "wrong", "wrong-number", message, text, exact_text(exact))
    return excused(fault, doubt=doubt)


def _is_a_few_roundings_off(observed: Exact | float, exact: Number, precision: Precision) -> bool:
    """Every bound allows this much [bound.sums], and most numbers need no more."""
    if not isinstance(observed, Fraction):
        return False
    slack = FORMULA_ROUNDINGS // 2 * FORMATS[precision].unit * abs(observed)
    return is_within(observed, exact, exact, slack)


def wrong_length(rule: str, what: str, observed: int, due: int, per: str) -> Finding:
    message = f"There are {observed} {what} for {due} {per}."
    return Finding(rule, "wrong", "wrong-length", message, str(observed), str(due))


def shown(written: object) -> str:
    """A reported value as it was written, except that hex floats become decimals."""
    if isinstance(written, list):
        return f"[{', '.join(map(shown, written))}]"
    if isinstance(written, str) and re.fullmatch(r"-?0x[\da-f.]+p[+-]?\d+", written):
        return brief_text(read_number(written))
    return str(written)
