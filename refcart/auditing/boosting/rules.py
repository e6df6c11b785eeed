"""What LightGBM's own rules cost against plain CART on the same bins [boost.rules]."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context
from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.results.rule_costs import RuleCost

_COUNTS = (
    "leaf_count",
    "boost.counts",
    "by LightGBM's estimate from the Hessians, a side has too few",
)
_ABANDONED = "abandons_columns", "boost.columns", "the column gained nothing at a node above"


def rule_costs(at: Context) -> Iterator[RuleCost]:
    grown, search = at.grown, at.search
    if not grown.habits.counts_from_hessians or grown.recipe.columns_drawn is not None:
        return
    by_rows, least = search.survey.by_rows, grown.limits[0]
    taken = np.where(grown.is_leaf, search.scores + float(least), search.merits)
    is_better = by_rows.max(axis=0) > np.maximum(taken, at.columns.best) * (1 + 2.0**-30 + SCREEN)
    for node in np.flatnonzero(is_better & ~(grown.is_leaf & at.is_full)).tolist():
        column = int(by_rows[:, node].argmax())
        best = search.leaders(grown.rows(node), [column], "plain")[0]
        gain = at.gain_of(node, best)
        loss = gain.exact - (least if grown.is_leaf[node] else at.own_gain(node).exact)
        is_offered = search.survey.best[column, node] >= by_rows[column, node]
        key, rule, why = _ABANDONED if is_offered else _COUNTS
        cost = loss / search.sums.root_hessian
        message = (
            f"{wording.rival(grown, node, best)} leaves {gain.left.n} and {gain.right.n} rows, and "
            f"is better by a gain of {wording.number(loss)} (ΔR = {wording.result(cost)}), "
            f"but {why}."
        )
        risk = grown.harm.risks[grown.tree.output] * grown.training.weights.sum()
        share = float(loss) / risk if risk else 0.0
        yield RuleCost(key, rule, node, cost, share, message, grown.name)
