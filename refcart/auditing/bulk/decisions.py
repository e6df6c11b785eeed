"""The checks of node/split.py and node/leaf.py, for all the nodes that plainly pass them."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.bounds.precision import as_cast
from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.bulk.numbers import Check, code
from refcart.auditing.bulk.splits import NOT_GIVEN
from refcart.auditing.bulk.survey import Survey
from refcart.auditing.results.departures import is_correctly_rounded
from refcart.cart.fast.segments import Array, Flags
from refcart.cart.ratios import quotients
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, midpoint
from refcart.cart.stops import BEFORE_SEARCH, STOPS, in_force


def leaf_checks(survey: Survey) -> Iterator[Check]:
    leaf, reasons = ~survey.splits.is_inner, survey.stop.copy()
    reasons[(reasons == 0) & survey.no_split & _above_cap(survey)] = "no_split"
    stated = np.array([node.stop for node in survey.tree.nodes], dtype=object)
    agrees = (stated == reasons) | (stated == np.array(None))
    for reason in set(reasons[leaf].tolist()):
        rule = STOPS[reason].rule if reason else "stop.justified"
        yield Check(rule, code(leaf & (reasons == reason), agrees & bool(reason)))


def _above_cap(survey: Survey) -> Flags | bool:
    """Which nodes are shallow enough to be split [dialect.depth-cap]."""
    cap = survey.tree.case.dialect.depth_cap
    return cap is None or np.array(survey.tree.depths) < cap


def split_checks(survey: Survey, bounds: BulkBounds) -> Iterator[Check]:
    settings, inner = survey.sample.settings, survey.splits.is_inner
    may_split = (survey.stop == 0) & _above_cap(survey)
    lawful = code(inner, may_split & survey.admissible & survey.passes_limits)
    applies = {
        "split.admissible": True,
        "split.min-samples-leaf": settings.min_samples_leaf,
        "split.min-weight-fraction-leaf": settings.min_weight_fraction_leaf,
    }
    yield from (Check(rule, lawful) for rule, is_set in applies.items() if is_set)
    for stop, _ in in_force(survey.sample, *BEFORE_SEARCH, "decrease"):
        yield Check(stop.rule, lawful)
    if not survey.tree.case.random_splits:
        sole = survey.optimal & ~survey.tied
        has_side = inner & sole & survey.lacking & (settings.missing == "best_side")
        yield Check("missing.best-side", code(has_side, sole))
        yield Check("split.optimal", code(inner & ~has_side, sole, survey.optimal))
    if survey.tree.case.dialect.threshold != "any":
        between = inner & ~np.isnan(survey.lower) & ~np.isnan(survey.upper)
        yield Check("split.threshold", code(between, _thresholds_are_exact(survey, between)))
    yield from _missing_checks(survey, bounds)


def _thresholds_are_exact(survey: Survey, between: Flags) -> Flags:
    """Which thresholds are the dialect's own, correctly rounded [dialect.threshold]."""
    splits, dialect = survey.splits, survey.tree.case.dialect
    lower, upper = survey.lower, survey.upper
    if dialect.threshold != "midpoint":
        lower = upper = np.where(splits.inclusive & (dialect.threshold == "lower"), lower, upper)
    # Correctly rounded: a sum that is too small to halve exactly was not rounded itself.
    expected = np.where(lower == upper, lower, (lower + upper) / 2)
    exact: Flags = splits.threshold == expected
    exact |= splits.threshold == as_cast(expected, dialect.input)
    rounded = between & splits.is_rounded
    for column in np.unique(splits.column[rounded]).tolist():
        own = (rounded & (splits.column == column)).nonzero()[0]
        cells = splits.cells_at(column, np.append(lower[own], upper[own])).tolist()
        thresholds = map(splits.exact_threshold, own.tolist())
        exact[own] = [
            is_correctly_rounded(threshold, midpoint(a, b), dialect.input)
            for threshold, a, b in zip(thresholds, cells, cells[len(own) :], strict=False)
        ]
    return exact


def _missing_checks(survey: Survey, bounds: BulkBounds) -> Iterator[Check]:
    """Check the side that missing values go to [missing.majority] [predict.unseen]."""
    splits, unseen = survey.splits, survey.tree.case.dialect.unseen
    stated = splits.is_inner & (splits.missing != NOT_GIVEN)
    if survey.sample.settings.missing == "surrogate":
        applies = stated & (splits.missing != UNKNOWN)
        yield Check("missing.majority", _heavier_side(survey, bounds, applies))
        return
    if unseen == "heavier":
        yield Check("predict.unseen", _heavier_side(survey, bounds, stated & ~survey.lacking))
    elif unseen == "more_rows":
        left, right = survey.n[splits.children]
        yield Check(
            "predict.unseen", _larger_side(survey, stated & ~survey.lacking, left - right, RIGHT)
        )


def _heavier_side(survey: Survey, bounds: BulkBounds, applies: Flags) -> Array:
    left, right = survey.branches.sums[0][survey.splits.children]
    lead = quotients(left - right, 1, survey.sample.weight_unit)
    lead[(left != right) & (np.abs(lead) <= bounds.sides)] = np.nan
    return _larger_side(survey, applies, lead, LEFT)


def _larger_side(survey: Survey, applies: Flags, lead: Array, on_tie: int) -> Array:
    """`lead` is by how much the left child is the larger; NaN where that is in doubt."""
    left, right = survey.splits.missing == LEFT, survey.splits.missing == RIGHT
    tied, usual = (left | right) & (lead == 0), survey.splits.missing == on_tie
    return code(applies, left & (lead > 0) | right & (lead < 0) | tied & usual, tied & ~usual)
