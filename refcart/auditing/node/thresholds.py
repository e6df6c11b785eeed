"""Where a threshold lies between the two values that it separates [dialect.threshold]."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refcart.auditing.bounds.precision import coarsest
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import is_correctly_rounded, is_within, unexplained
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


def judge_threshold(at: NodeOptions, split: Split, rule: str) -> Iterator[Finding]:
    """Nothing for a split of present from missing, whose threshold has no neighbours."""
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
        doubt = "overflow" if at.doubt == "overflow" else None
        yield unexplained(doubt, rule, "misplaced-threshold", message, observed, exact_text(exact))
