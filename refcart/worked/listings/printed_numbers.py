"""Judging one number that a program printed, which stands for an interval [listing.floats]."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.node.harm import LAST_DIGITS
from refcart.auditing.results.departures import fixed_bound, judge_number
from refcart.auditing.results.findings import Finding
from refcart.exact import Number, decimal_text, enclose
from refcart.formats.writing import written
from refcart.worked.printed import Printed
from refcart.worked.results import Result, Status, compared, doubted, noted


def fails(finding: Finding) -> bool:
    return finding.verdict in ("harmful", "wrong", "unchecked")


def failed(result: Result, finding: Finding) -> Result:
    """The `wrong` result; or `uncheckable`, if the audit has no error bound to judge it by."""
    return doubted(result, finding.message if finding.verdict == "unchecked" else None)


def audited(printed: Printed, value: Number, judge: Callable[[str], Finding]) -> Result:
    """If `value` is outside the printed interval, the audit's `judge` gets the nearer end."""
    result = compared(printed, value)
    if result.holds:
        return result
    exact = enclose(value)[0]
    nearest = min(printed.interval, key=lambda end: abs(end - exact))
    if fails(finding := judge(written(nearest))):
        return failed(result, finding)
    is_other = finding.verdict == "tie" and abs(nearest - exact) > LAST_DIGITS * abs(exact)
    note = "It is another median." if is_other else "Floating point explains the difference."
    return replace(result, status="rounded", notes=(note,))


def within(printed: Printed, value: Number, error: Fraction) -> Result:
    """`audited`, for a number that floating point may have moved by up to `error`."""
    exact, high = enclose(value)
    bound = fixed_bound(error + high - exact, None)
    return audited(printed, value, lambda x: judge_number("", "It", x, exact, "exact", bound))


def derived(printed: Printed, span: Interval, sources: str, advice: str = "") -> Result:
    """A number against the interval that other printed numbers give [listing.without-data].

    `sources` names those numbers, and `advice` is added to a `wrong` result.
    """
    result, gives = compared(printed, span.middle), "the exact value"
    if span.low != span.high:
        status: Status = "intermediate" if span.meets(printed.interval) else "wrong"
        result = replace(result, status=status, exact=None)
        gives = f"about {decimal_text(span.middle, len(printed.text) + 1)}"
    elif result.holds:
        return result
    result = noted(result, f"{sources} give {gives}.")
    return noted(result, advice) if advice and not result.holds else result
