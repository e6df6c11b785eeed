"""Whether each leaf had a reason to be one, and was not passed over."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, by_rounding, screened
from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.boosting.search import BinCandidate, Gain
from refcart.auditing.results.findings import Finding, passed
from refcart.formats.ensemble import Flags, Indices

_RULE = "boost.stop"
_FEW_ROWS = 16


def may_wait(at: Context) -> Flags:
    """Where a leaf's turn may not have come before the tree was full."""
    grown = at.grown
    waits = np.full(len(grown.is_leaf), at.is_full)
    if at.is_full and not grown.recipe.best_first and len(grown.inner):
        turns = np.argsort(grown.top_down)
        waits &= turns > turns[grown.inner].max()
    return waits


def _looks_below(at: Context) -> bool:
    recipe = at.grown.recipe
    return recipe.prunes and bool(recipe.min_gain) and recipe.columns_drawn is None


def _screen(at: Context) -> Screened:
    least = 0.0 if _looks_below(at) else float(at.grown.limits[0]) * (1 - SCREEN)
    return screened(at.leaves, (may_wait(at) | (at.greatest_gains < least))[at.leaves])


def _judge(at: Context, node: int) -> Finding:
    grown, least, rows = at.grown, at.grown.limits[0], at.grown.rows(node)
    if may_wait(at)[node] or at.greatest_gains[node] < 0:
        return passed(_RULE)
    if at.is_flat[node] and (not grown.habits.first_order_splits or _is_spent(at, rows, node)):
        of = at.search.sums.of
        if least or np.ptp(of.S[rows]) == np.ptp(of.W[rows]) == 0:
            return passed(_RULE)
        if len(rows) > _FEW_ROWS:
            message = "Its best candidate gains less than a double could show."
            return at.finding(_RULE, node, "rounding", "float-error", message, "a leaf")
    best = at.columns.leaders(node)[0]
    gain = at.gain_of(node, best)
    if gain.exact < least or (gain.exact <= 0 and not grown.habits.first_order_splits):
        return _judge_pruned(at, node) if _looks_below(at) else passed(_RULE)
    message, said = _early(at, node, best, gain)
    floor = max(least, Fraction(_floor(at, gain)))
    if gain.exact - floor <= gain.error + at.search.limit_error:
        cause = "gain-floor" if gain.exact <= floor > least else "float-error"
        loss = _branch_loss(at, node, gain.exact - least)
        return at.finding(_RULE, node, *by_rounding(gain.error, cause), message, *said, loss)
    for each, other in at.sure_gains(node):
        if other.exact - floor > other.error + at.search.limit_error:
            message, said = _early(at, node, each, other)
            loss = other.exact - least
            return at.finding(_RULE, node, "wrong", "early-stop", message, *said, loss)
    return at.near_a_limit(_RULE, node, message, said, gain.exact - least, best.column)


def _floor(at: Context, gain: Gain) -> float:
    """scikit-learn's tree has an epsilon for each unit of weight."""
    habits = at.grown.habits
    return habits.gain_floor * float(gain.left.W + gain.right.W if habits.first_order_splits else 1)


def _early(at: Context, node: int, best: BinCandidate, gain: Gain) -> tuple[str, tuple[str, str]]:
    grown, question = at.grown, wording.rival(at.grown, node, best)
    message = f"This leaf at depth {grown.depth[node]} has no reason to stop. For {question}: "
    limit = f", and the least gain is {wording.number(grown.limits[0])}" * bool(grown.limits[0])
    return f"{message}{wording.gain_working(grown, gain)}{limit}.", ("a leaf", question)


def _gain_bound(at: Context, rows: Indices) -> float:
    """All the splits of these rows together gain no more than this."""
    S, W = (each[rows] for each in (at.search.sums.of.S, at.search.sums.of.W))
    squares = float((S[W > 0] ** 2 / W[W > 0]).sum()) * (1 + len(rows) * SCREEN)
    return squares - float(np.nan_to_num(at.search.formulas.score(S.sum(), W.sum())))


def _is_spent(at: Context, rows: Indices, node: int) -> bool:
    return bool(_gain_bound(at, rows) <= at.grown.cheap[node])


def _growth(at: Context, node: int, least: float) -> Iterator[tuple[Gain, bool]]:
    """The splits that exact growth makes below a leaf, each with whether no tie leads to it.

    A branch is left out if all that it could gain is no more than `least`.
    """
    search, recipe = at.search, at.grown.recipe
    waiting = [(at.grown.rows(node), int(at.grown.depth[node]), True)]
    for rows, depth, is_sure in waiting:
        if depth == recipe.max_depth or len(rows) < recipe.min_rows_to_split:
            continue
        if _gain_bound(at, rows) <= least:
            continue
        if not (leaders := search.leaders(rows, search.columns, "library")):
            continue
        sides = search.divided(rows, leaders[0])
        gain = search.gain(leaders[0].column, *sides)
        if gain.exact > 0 or at.grown.habits.first_order_splits:
            yield gain, is_sure
            near = (c for c in leaders if leaders[0].merit - c.merit <= 4 * gain.merit_error)
            others = (search.divided(rows, each)[0] for each in near)
            is_sure &= all(any(np.array_equal(o, side) for side in sides) for o in others)
            is_sure &= gain.exact > gain.error + at.grown.habits.gain_floor
            waiting += [(side, depth + 1, is_sure) for side in sides]


def _branch_loss(at: Context, node: int, first: Fraction) -> Fraction:
    """A stop costs its branch, which is grown only until that is costly [audit.harmful]."""
    cheap, least, total = at.grown.cheap[node], at.grown.limits[0], Fraction(0)
    if first > cheap or least or _is_spent(at, at.grown.rows(node), node):
        return first
    for gain, _ in _growth(at, node, 0.0):
        if (total := total + gain.exact) > cheap:
            break
    return max(total, first)


def _judge_pruned(at: Context, node: int) -> Finding:
    """Pruning keeps every split above one that gains enough."""
    least, found = at.grown.limits[0], passed(_RULE)
    for gain, is_sure in _growth(at, node, float(least) * (1 - SCREEN)):
        if gain.exact - least > gain.error + at.search.limit_error:
            message = (
                f"Pruning removed a branch below this leaf in which a split gains more than "
                f"{wording.number(least)}: {wording.gain_working(at.grown, gain)}."
            )
            if is_sure:
                return at.finding(_RULE, node, "wrong", "pruned-too-much", message, "a leaf")
            message += " But a tie above that split may have gone another way."
            found = at.finding(_RULE, node, "unchecked", "open-ties", message, "a leaf")
    return found


STOP_CHECK = RoundCheck(_RULE, "stops", _screen, _judge, decides=True)
