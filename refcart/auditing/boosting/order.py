"""Whether a full tree can have been grown best first [boost.order]."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, by_rounding, screened
from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.results.findings import Finding, passed, worst_finding

_RULE = "boost.order"


class _Turns:
    """A split is too early if it gains less than every node on the way from its fork to a leaf."""

    def __init__(self, at: Context) -> None:
        grown, search = at.grown, at.search
        self._grown = grown
        own = search.merits * (1 + SCREEN) - search.scores * (1 - SCREEN)
        self._high = np.where(grown.is_leaf, at.greatest_gains, own).tolist()
        low = search.merits * (1 - SCREEN) - search.scores * (1 + SCREEN)
        self._low = np.where(grown.is_leaf, np.inf, low).tolist()
        self._weakest = list(range(len(low)))
        for node in reversed(grown.top_down[1:]):
            parent = grown.parents[node]
            rivals = self._weakest[parent], self._weakest[node]
            self._weakest[parent] = min(rivals, key=self._low.__getitem__)

    def overtaking(self, leaf: int) -> Iterator[tuple[int, list[int]]]:
        """Each split that doubles do not clear, with the inner nodes on the way to the leaf."""
        chain, least = [leaf], self._high[leaf]
        for fork in self._grown.ancestors(leaf):
            weakest = self._weakest[sum(self._grown.children(fork)) - chain[-1]]
            if self._low[weakest] <= least:
                yield weakest, chain[1:]
            chain.append(fork)
            least = min(least, self._high[fork])


def _screen(at: Context) -> Screened:
    if not (at.is_full and at.grown.recipe.best_first):
        return screened(at.leaves[:0], np.zeros(0, dtype=bool))
    leaves = at.leaves[at.greatest_gains[at.leaves] > float(at.grown.limits[0])]
    leaves, turns = leaves[~at.is_flat[leaves]], _Turns(at)
    is_clear = [next(turns.overtaking(leaf), None) is None for leaf in leaves.tolist()]
    return screened(leaves, np.array(is_clear, dtype=bool))


def _judge(at: Context, leaf: int) -> Finding:
    pairs = _Turns(at).overtaking(leaf)
    return worst_finding([passed(_RULE), *(_judge_pair(at, leaf, *pair) for pair in pairs)])


def _judge_pair(at: Context, leaf: int, split: int, between: list[int]) -> Finding:
    grown, best = at.grown, at.columns.leaders(leaf)[0]
    gain, taken, way = at.gain_of(leaf, best), at.own_gain(split), [*map(at.own_gain, between)]
    loss = min(each.exact for each in (gain, *way)) - taken.exact
    if loss < 0:
        return passed(_RULE)
    said = "a leaf", wording.rival(grown, leaf, best)
    message = (
        f"Node {wording.node_number(grown, split)} was split for a gain of "
        f"{wording.result(taken.exact)}, and this leaf was not. For {said[1]}: "
        f"{wording.gain_working(grown, gain)}."
    )
    if not loss:
        return at.finding(_RULE, leaf, "tie", "tied-nodes", message, *said, loss)
    for each in (gain, *way):
        if each.exact - taken.exact <= (error := each.error + taken.error):
            return at.finding(_RULE, leaf, *by_rounding(error), message, *said, loss)
    if any(sure.exact - taken.exact > sure.error + taken.error for _, sure in at.sure_gains(leaf)):
        return at.finding(_RULE, leaf, "wrong", "out-of-order", message, *said, loss)
    return at.near_a_limit(_RULE, leaf, message, said, loss, best.column)


ORDER_CHECK = RoundCheck(_RULE, "order", _screen, _judge)
