"""Whether each split was the best candidate, and gained enough."""

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, by_rounding, screened
from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.boosting.search import BinCandidate, Gain
from refcart.auditing.results.findings import Finding, passed
from refcart.formats.ensemble import Flags, Indices

_BEST, _ENOUGH = "boost.split", "boost.min-gain"


def _with_two_sides(at: Context) -> Indices:
    tree, n, nodes = at.grown.tree, at.grown.n, at.inner
    return nodes[(n[tree.left[nodes]] > 0) & (n[tree.right[nodes]] > 0)]


def _is_idle(at: Context) -> Flags:
    """Where neither the split nor any candidate gains anything."""
    return np.asarray(at.is_flat & (at.search.merits >= at.columns.best * (1 - 2.0**-40)))


def _screen_best(at: Context) -> Screened:
    nodes, survey, tried = _with_two_sides(at), at.search.survey, at.columns.tried
    is_close, has_twin = ((each & tried)[:, nodes].any(axis=0) for each in survey[2:])
    is_idle = _is_idle(at)[nodes]
    is_clear = ~is_close & ~is_idle
    return screened(nodes, is_clear & ~has_twin, tie=is_clear, rounding=is_idle)


def _judge_best(at: Context, node: int) -> Finding:
    grown, own = at.grown, wording.question(at.grown, node)
    if _is_idle(at)[node]:
        message = f"No candidate gains anything, so rounding chose {own}."
        return at.finding(_BEST, node, "rounding", "float-error", message, own)
    merit = at.search.own_merit(node)
    rivals = [each for each in at.columns.leaders(node) if each.merit >= merit]
    best = next((each for each in rivals if not _is_own(at, node, each)), None)
    if best is None:
        return passed(_BEST)
    gain, better = at.own_gain(node), at.gain_of(node, best)
    said = own, wording.rival(grown, node, best)
    if best.merit == merit or better.exact <= gain.exact:
        message = f"{own} ties with {said[1]}: {wording.gain_working(grown, gain)}."
        return at.finding(_BEST, node, "tie", "tied-splits", message, *said, 0 * merit)
    message, loss = _comparison(at, said, gain, better), better.exact - gain.exact
    if loss <= (error := gain.merit_error + better.merit_error):
        return at.finding(_BEST, node, *by_rounding(error), message, *said, loss)
    for each, other in at.sure_gains(node):
        if other.exact - gain.exact > gain.merit_error + other.merit_error:
            said = own, wording.rival(grown, node, each)
            found = _comparison(at, said, gain, other), *said, other.exact - gain.exact
            return at.finding(_BEST, node, "wrong", "not-optimal", *found)
    return at.near_a_limit(_BEST, node, message, said, loss, best.column)


def _is_own(at: Context, node: int, candidate: BinCandidate) -> bool:
    if candidate.column != at.grown.tree.column[node]:
        return False
    side = at.search.divided(at.grown.rows(node), candidate)[0]
    return any(np.array_equal(side, at.grown.rows(child)) for child in at.grown.children(node))


def _comparison(at: Context, said: tuple[str, str], own: Gain, better: Gain) -> str:
    return (
        f"The split {said[0]} gains {wording.number(better.exact - own.exact)} less than "
        f"{said[1]}. Its own working: {wording.gain_working(at.grown, own)}. That of the better "
        f"one: {wording.gain_working(at.grown, better)}."
    )


def _must_gain(at: Context) -> Flags:
    """Pruning spares a split that has another below it."""
    tree, is_leaf = at.grown.tree, at.grown.is_leaf
    return np.asarray((is_leaf[tree.left] & is_leaf[tree.right]) | (not at.grown.recipe.prunes))


def _screen_enough(at: Context) -> Screened:
    nodes, search = _with_two_sides(at), at.search
    if at.grown.habits.first_order_splits and not at.grown.limits[0]:
        nodes = nodes[:0]  # No split can lose.
    least = float(at.grown.limits[0]) * _must_gain(at)[nodes]
    gains = search.merits[nodes] * (1 - SCREEN) - search.scores[nodes] * (1 + SCREEN)
    is_idle = _is_idle(at)[nodes] & (least == 0)
    return screened(nodes, (gains > least * (1 + SCREEN)) & ~is_idle, rounding=is_idle)


def _judge_enough(at: Context, node: int) -> Finding:
    grown, gain = at.grown, at.own_gain(node)
    least = grown.limits[0] * bool(_must_gain(at)[node])
    is_idle = _is_idle(at)[node] and not least
    if gain.exact > 0 and gain.exact >= least and not is_idle:
        return passed(_ENOUGH)
    own = wording.question(grown, node)
    limit = f"at least {wording.number(least)}" if least else "more than 0"
    message = f"A split must gain {limit}. For {own}: {wording.gain_working(grown, gain)}."
    said, loss = (own, "a leaf"), max(least - gain.exact, 0 * least)
    if is_idle or least - gain.exact <= gain.error + at.search.limit_error:
        return at.finding(_ENOUGH, node, *by_rounding(gain.error), message, *said, loss)
    if not node and grown.habits.root_gain_is_merit:
        return passed(_ENOUGH)
    return at.finding(_ENOUGH, node, "wrong", "late-stop", message, *said, loss)


SPLIT_CHECKS = (
    RoundCheck(_BEST, "splits", _screen_best, _judge_best, decides=True),
    RoundCheck(_ENOUGH, "splits", _screen_enough, _judge_enough),
)
