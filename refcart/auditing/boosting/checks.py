"""What the checks of one tree have in common."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.columns import Columns
from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.boosting.grown import Grown
from refcart.auditing.boosting.search import BinCandidate, BinSearch, Gain
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding, Verdict
from refcart.formats.ensemble import Flags, Floats, Indices

Screened: TypeAlias = tuple[Indices, NDArray[np.str_]]
"""The nodes that a check applies to, and each one's verdict, or "" if doubles cannot tell."""

_FLAT = 2.0**-40
_MOST_RIVALS = 8


def screened(nodes: Indices, exact: Any, **others: Any) -> Screened:
    return nodes, np.select([exact, *others.values()], ["exact", *others], "")


class Context:
    def __init__(self, grown: Grown) -> None:
        self.grown = grown
        self.inner = grown.inner[grown.n[grown.inner] > 0]
        self.leaves = grown.leaves[grown.n[grown.leaves] > 0]

    @cached_property
    def search(self) -> BinSearch:
        return BinSearch(self.grown)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.search)

    @cached_property
    def is_full(self) -> bool:
        return len(self.grown.leaves) >= (self.grown.recipe.max_leaves or math.inf)

    @cached_property
    def greatest_gains(self) -> Floats:
        """For each node, a bound on the gain of its best candidate."""
        return self.columns.best * (1 + SCREEN) - self.search.scores * (1 - SCREEN)

    @cached_property
    def is_flat(self) -> Flags:
        """Where no candidate gains or loses anything that a double could show [boost.flat]."""
        least = np.minimum(_FLAT * self.search.scores, self.grown.cheap)
        return np.asarray(abs(self.greatest_gains) <= least)

    def own_gain(self, node: int) -> Gain:
        rows = map(self.grown.rows, self.grown.children(node))
        return self.search.gain(int(self.grown.tree.column[node]), *rows)

    def gain_of(self, node: int, candidate: BinCandidate) -> Gain:
        sides = self.search.divided(self.grown.rows(node), candidate)
        return self.search.gain(candidate.column, *sides)

    def sure_gains(self, node: int) -> Iterator[tuple[BinCandidate, Gain]]:
        """The best candidates of the columns, that the library had however it rounds."""
        sure = sorted(self.columns.sure_leaders(node), key=lambda each: each.merit, reverse=True)
        return ((each, self.gain_of(node, each)) for each in sure[:_MOST_RIVALS])

    def finding(
        self,
        rule: str,
        node: int,
        verdict: Verdict,
        cause: str,
        message: str,
        observed: str = "",
        exact: str = "",
        loss: Fraction | None = None,
    ) -> Finding:
        """A `loss` is in the units of a gain. A costly one is at least `harmful`."""
        grown, cost = self.grown, None
        if verdict in ("rounding", "unchecked") and cause in CAUSES:
            message += f" {CAUSES[cause]}"
        if loss is not None:
            cost = loss / (grown.for_splits.root_hessian or 1)
            if verdict in ("rounding", "unchecked") and loss > grown.cheap[node]:
                verdict = "harmful"
        where = wording.node_number(grown, node), wording.path(grown, node), grown.name
        return Finding(rule, verdict, cause, message, observed, exact, cost, *where)

    def near_a_limit(
        self, rule: str, node: int, message: str, said: tuple[str, str], loss: Fraction, column: int
    ) -> Finding:
        """A better candidate was passed over, and rounding may have kept it from being one."""
        bins = self.search.bins[column]
        if bins.merged is not None and self.search.limits.estimates_rows:
            message += " Without its bins, LightGBM's estimate of the rows cannot be rebuilt."
            return self.finding(rule, node, "unchecked", "unknown-bins", message, *said)
        if self.grown.habits.counts_from_hessians or bins.levels is not None:
            message += " Whether it is a candidate hangs on a number within rounding of its limit."
            return self.finding(rule, node, "rounding", "candidate-limit", message, *said)
        cause = "min-gap" if bins.blurred is not None and bins.blurred.any() else "weight-limit"
        return self.finding(rule, node, "rounding", cause, message, *said, loss)


def by_rounding(error: float, cause: str = "float-error") -> tuple[Verdict, str]:
    """The verdict on a departure that is within this bound."""
    return ("rounding", cause) if math.isfinite(error) else ("unchecked", "lost-weight")


class RoundCheck(NamedTuple):
    rule: str
    part: str
    """The part of the report that it covers."""
    screen: Callable[[Context], Screened]
    judge: Callable[[Context, int], Finding]
    """In exact arithmetic. It gives the same verdict as the screen, where that gives one."""
    decides: bool = False
    """Whether a node is undecided if this is `unchecked` [audit.decided]."""
