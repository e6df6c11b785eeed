"""Where a threshold lies between the two values that it separates [dialect.threshold]."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bounds.precision import coarsest, rounded
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import excused, is_correctly_rounded, is_within
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.splits import LEFT, RIGHT, Split
from refcart.exact import brief_text, exact_text
from refcart.formats.documents import Dialect


def expected_threshold(
    dialect: Dialect, lower: Fraction, upper: Fraction, inclusive: bool
) -> tuple[Fraction, Fraction]:
    """Where the dialect puts the threshold, and how far rounding can move it [bound.threshold].

    `inclusive` says that a value on the threshold goes with the lower ones.
    """
    precision = coarsest(dialect.input, dialect.arithmetic)
    slack = 2 * (precision.unit * max(-lower, upper) + precision.tiny)
    if dialect.threshold == "midpoint":
        return (lower + upper) / 2, slack
    if dialect.threshold == "any":
        return (lower + upper) / 2, (upper - lower) / 2
    # A strict test cannot sit on the lower value, so it sits on the next.
    return lower if inclusive and dialect.threshold == "lower" else upper, slack


def allowed_thresholds(
    at: NodeOptions, column: int, lower: Fraction, upper: Fraction, inclusive: bool
) -> tuple[Fraction, Interval]:
    """The dialect's threshold between two values, and the range that rounding can move it in."""
    dialect = at.case.dialect
    if allows_any_threshold(at, column):
        return (lower + upper) / 2, Interval(lower, upper)
    exact, slack = expected_threshold(dialect, lower, upper, inclusive)
    low, high = exact - slack, exact + slack
    if lower < exact < upper and is_computed_exactly(dialect, exact, upper - lower):
        # Every formula gives this midpoint, so a value on it goes the program's one way.
        return exact, Interval(exact, high) if inclusive else Interval(low, exact)
    return exact, Interval(low, high)


def allows_any_threshold(at: NodeOptions, column: int) -> bool:
    return at.case.dialect.threshold == "any" or at.case.table.columns[column].kind == "ordered"


def is_computed_exactly(dialect: Dialect, threshold: Fraction, gap: Fraction) -> bool:
    """Whether both numbers are floats, so that every formula gives this threshold."""
    formats = dialect.input, dialect.arithmetic
    return all(rounded(each, form) == each for each in (threshold, gap) for form in formats)


def judge_threshold(at: NodeOptions, split: Split, rule: str) -> Iterator[Finding]:
    """Judge where the threshold lies. A split of present from missing rows has none to judge."""
    dialect, rows = at.case.dialect, at.node.rows
    if split.column in at.case.bins:
        return  # It is an edge [dialect.bins].
    if dialect.zero_weight_cuts:
        rows = np.concatenate([rows, at.weightless])
    cells = at.case.seen[split.column][rows]
    sides = split.answers(cells)
    low_side, high_side = (LEFT, RIGHT) if split.op in ("<=", "<") else (RIGHT, LEFT)
    below, above = cells[sides == low_side], cells[sides == high_side]
    if not (len(below) and len(above)) or split.threshold is None or dialect.threshold == "any":
        return
    lower, upper = Fraction(below.max()), Fraction(above.min())
    exact, slack = expected_threshold(dialect, lower, upper, split.op in ("<=", ">"))
    if is_correctly_rounded(split.threshold, exact, dialect.input):
        yield passed(rule)
        return
    observed = brief_text(split.threshold)
    message = (
        f"The threshold between {brief_text(lower)} and {brief_text(upper)} is {observed}; "
        f"the dialect's ({dialect.threshold}) is {brief_text(exact)}."
    )
    if is_within(split.threshold, exact, exact, slack):
        yield Finding(rule, "rounding", "float-error", message, observed, exact_text(exact))
    else:
        fault = Finding(rule, "wrong", "misplaced-threshold", message, observed, exact_text(exact))
        yield excused(fault, doubt="overflow" if at.doubt == "overflow" else None)
