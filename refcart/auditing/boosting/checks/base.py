"""The form of every check: a quick screen of all the nodes, and an exact judge of the rest."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Aspect
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding, Verdict
from refcart.formats.ensemble import Flags, Indices


class NodeCheck(ABC):
    """One rule of spec/boosting.md, on one tree [boost.screen]."""

    rule: str
    needs: Aspect | None = "search"
    """What must be known of the training for this check to be made."""
    decides = False
    """Whether a node is undecided if this check is `unchecked` [audit.decided]."""

    def __init__(self, search: TreeSearch) -> None:
        self.search, self.tree, self.settings = search, search.tree, search.tree.settings

    def applies(self) -> bool:
        """Whether this tree has the check at all."""
        return True

    def nodes(self) -> Indices:
        """The nodes to check."""
        return self.tree.reached(self.tree.inner)

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        """The nodes whose verdict is clear in doubles, by that verdict. None has two."""
        return {}

    @abstractmethod
    def judge(self, node: int) -> Finding:
        """The finding in exact arithmetic. If the screen gave a verdict, this gives the same."""

    def finding(
        self,
        node: int,
        verdict: Verdict,
        cause: str,
        message: str,
        observed: str = "",
        exact: str = "",
        loss: Fraction | None = None,
    ) -> Finding:
        """A finding at this node. `loss` is in the units of a gain; a large one is `harmful`."""
        tree, cost = self.tree, None
        if verdict in ("rounding", "unchecked"):
            message += f" {CAUSES[cause]}" if cause in CAUSES else ""
            verdict = "harmful" if loss is not None and loss > tree.tolerated[node] else verdict
        if loss is not None:
            cost = loss / (tree.sums.root_hessian or 1)
        where = wording.node_number(tree, node), wording.path(tree, node), tree.name
        return Finding(self.rule, verdict, cause, message, observed, exact, cost, *where)

    def within_bound(
        self, node: int, bound: float, *rest: Any, cause: str = "float-error"
    ) -> Finding:
        """The finding on a departure that is within this bound. An infinite one decides nothing."""
        if math.isfinite(bound):
            return self.finding(node, "rounding", cause, *rest)
        return self.finding(node, "unchecked", "lost-weight", *rest)

    def near_a_limit(
        self, node: int, column: int, message: str, said: tuple[str, str], loss: Fraction
    ) -> Finding:
        """The finding on a better cut of this column, which rounding may have made inadmissible."""
        bins = self.tree.bins[column]
        if bins.merged is not None and self.search.rules.estimates_rows:
            message += " Without its bins, LightGBM's estimate of the rows cannot be rebuilt."
            return self.finding(node, "unchecked", "unknown-bins", message, *said)
        if self.tree.traits.counts_from_hessians or bins.levels is not None:
            message += " Whether it is a candidate hangs on a number within rounding of its limit."
            return self.finding(node, "rounding", "candidate-limit", message, *said)
        has_gap = bins.may_be_missed is not None and bins.may_be_missed.any()
        cause = "min-gap" if has_gap else "weight-limit"
        return self.finding(node, "rounding", cause, message, *said, loss)
