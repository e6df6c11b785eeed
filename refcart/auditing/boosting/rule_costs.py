"""What LightGBM's own rules cost against plain CART on the same bins [boost.rules]."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.results.findings import RuleCost

_ESTIMATED_ROWS = (
    "leaf_count",
    "boost.counts",
    "by LightGBM's estimate from the Hessians, a side has too few",
)
_ABANDONED = "abandons_columns", "boost.columns", "the column gained nothing at a node above"


def rule_costs(search: TreeSearch) -> Iterator[RuleCost]:
    """The cost at each node where plain CART has a better split than LightGBM's rules allow."""
    tree, least = search.tree, search.tree.min_gain
    if not tree.traits.counts_from_hessians or tree.settings.columns_drawn is not None:
        return
    plain = search.estimates.best_by_count
    taken = np.where(tree.is_leaf, search.scores + float(least), search.split_scores)
    is_better = plain.max(axis=0) > np.maximum(taken, search.best) * (1 + 2.0**-30 + OWN_ERROR)
    for node in np.flatnonzero(is_better & ~(tree.is_leaf & tree.is_full)).tolist():
        column = plain[:, node].argmax()
        gain = search.gain(best := search.best_of(tree.rows(node), [column], "plain")[0])
        loss = gain.exact - (least if tree.is_leaf[node] else search.own_gain(node).exact)
        is_candidate = search.estimates.best[column, node] >= plain[column, node]
        key, rule, why = _ABANDONED if is_candidate else _ESTIMATED_ROWS
        cost = loss / tree.sums.root_hessian
        message = (
            f"{wording.candidate_condition(tree, best)} leaves {gain.left.n} and {gain.right.n} "
            f"rows, and is better by a gain of {wording.number(loss)} "
            f"(ΔR = {wording.with_decimal(cost)}), but {why}."
        )
        risk = float(tree.round.starting_risks[tree.stored.output] * tree.weights.sum())
        yield RuleCost(key, rule, node, cost, loss / risk if risk else 0.0, message, tree.name)
