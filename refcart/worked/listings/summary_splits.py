"""The primary and surrogate splits of rpart's summary, on a node's rows [listing.offers]."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.node.missing import agreement_bound
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.thresholds import expected_threshold
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import UNKNOWN, Split
from refcart.data.table import Rows, is_missing, nearest_doubles
from refcart.exact import Exact, enclose
from refcart.worked.claims import formulas
from refcart.worked.listings.model import ListedCondition, ListedNode, SummarySplit
from refcart.worked.listings.names import split_column, split_of_levels
from refcart.worked.listings.printed_numbers import within
from refcart.worked.printed import Printed
from refcart.worked.results import Result, compared, statement

OUTSIDE = statement(False, "none", "It lies outside the node's values.")
"""The result of a threshold that divides no rows."""
_MOST_CUTS = 50


def _best_reading(
    at: NodeOptions, condition: ListedCondition, score: Callable[[Split], Any]
) -> tuple[Split, Result | None]:
    """The best split that the condition can stand for, and the result of its threshold."""
    if (printed := condition.threshold) is None:
        return split_of_levels(condition, condition.opposite, at.case.table.columns), None
    j = split_column(condition, at.case.table.columns)
    cells = at.case.seen[j][at.node.rows]
    values = np.unique(nearest_doubles(cells[~is_missing(cells)]))
    taken = Split(j, "<" if condition.op == "<" else ">=", printed.value)
    # Doubles only find the few cuts that are near; each is then judged exactly.
    low, high = np.searchsorted(
        values, [float(min(max(end, -1e308), 1e308)) for end in printed.interval]
    )
    cuts = []
    for k in range(max(low, 1), min(high + 1, len(values)))[:_MOST_CUTS]:
        lower, upper = Fraction(values[k - 1]), Fraction(values[k])
        midpoint, error = expected_threshold(at.case.dialect, lower, upper, False)
        cuts.append((replace(taken, threshold=midpoint), within(printed, midpoint, error)))
    return max(cuts, key=lambda cut: (cut[1].holds, score(cut[0])), default=(taken, OUTSIDE))


def _results(
    node: ListedNode, kind: str, split: SummarySplit, results: dict[str, Result | None]
) -> Iterator[Result]:
    texts = {"threshold": split.condition.operand, "rank": split.condition.text}
    for what, result in results.items():
        if result:
            yield node.about(f"{what} of {kind} {split.condition.column}", result, texts.get(what))


def primary_results(at: NodeOptions, node: ListedNode, own: Split) -> Iterator[Result]:
    def children(split: Split) -> tuple[Rows, Rows]:
        return replace(split, missing=None, surrogates=()).divide(at.case.seen, at.node.rows)

    def merit(split: Split) -> Exact:
        parts = children(split)
        divides = all(map(len, parts))
        return at.sample.merit(*map(at.sample.tally, parts)) if divides else Fraction(0)

    bests = filter(None, at.columns if len(node.primaries) > 1 else ())
    found = [(best.merit, best.candidates[0].split) for best in bests]
    ranking = sorted(found, key=lambda pair: pair[0], reverse=True)
    for rank, each in enumerate(node.primaries):
        split, threshold = _best_reading(at, each.condition, merit) if rank else (own, None)
        lacking = np.count_nonzero(is_missing(at.case.seen[split.column][at.node.rows]))
        results = {
            "threshold": threshold,
            "improve": _improve(at, each.numbers["improve"], children(split)),
            "missing": compared(each.numbers["missing"], Fraction(int(lacking))),
            "rank": _rank(at, merit(split) + at.merit_slack, ranking, rank) if rank else None,
        }
        yield from _results(node, "primary split", each, results)


def _improve(at: NodeOptions, printed: Printed, children: Sequence[Rows]) -> Result:
    if not (all(map(len, children)) and at.node.risk):
        return compared(printed, Fraction(0))
    exact = formulas.improve(at.sample, at.node.rows, children).value
    error = at.decrease_error(*map(at.sample.tally, children))
    is_share = at.sample.table.task == "regression"
    scale = 2 / enclose(at.node.risk)[0] if is_share else at.arithmetic.root_weight
    return within(printed, exact, error * scale)


def _rank(at: NodeOptions, score: Any, ranking: Sequence[tuple[Any, Split]], rank: int) -> Result:
    """The k-th split of a list must be as good as the best split of the k-th best column."""
    if rank >= len(ranking) or score >= ranking[rank][0]:
        return Result(status="exact")
    better = at.condition(ranking[rank][1])
    return statement(False, better, f"That is the better split for place {rank + 1} of this list.")


def with_listed_surrogates(
    at: NodeOptions, node: ListedNode, own: Split
) -> tuple[Split, list[Result]]:
    """The split as rpart sends rows down it, and the results of its surrogates."""
    finder, kept = SurrogateFinder(at.sample, at.node.rows, own), []
    ranking = [(each.agreement, each.split) for each in finder.ranked]
    error = agreement_bound(at, finder.left, finder.right)[0]
    unplaced = at.node.rows[finder.sides == UNKNOWN]
    every: list[Result] = []
    for rank, each in enumerate(node.surrogates or ()):
        split, threshold = _best_reading(at, each.condition, lambda s: finder.measure(s).agreement)
        kept.append(surrogate := finder.measure(split))
        placed = split.answers(at.case.seen[split.column][unplaced]) != UNKNOWN
        unplaced = unplaced[~placed]
        results = {
            "threshold": threshold,
            "agree": within(each.numbers["agree"], surrogate.agreement, error),
            "adj": within(each.numbers["adj"], surrogate.adjusted, error),
            "rows split": compared(each.numbers["rows split"], Fraction(int(placed.sum()))),
            "rank": _rank(at, surrogate.agreement + error, ranking, rank),
        }
        every += _results(node, "surrogate", each, results)
    # If the sides weigh the same, rpart leaves the other rows where they are.
    is_even = finder.left == finder.right
    if node.remaining:
        every.append(
            node.about("remaining", compared(node.remaining, Fraction(len(unplaced) * is_even)))
        )
    return replace(
        own, surrogates=tuple(kept), missing="stay" if is_even else finder.majority
    ), every
