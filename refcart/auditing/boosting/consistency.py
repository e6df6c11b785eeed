"""A tree's own numbers against each other, where its gradients are unknown [boost.consistent]."""

from fractions import Fraction

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, screened
from refcart.auditing.boosting.recipe import unit
from refcart.auditing.results.findings import Finding, passed

_RULE = "boost.consistent"
_ROUNDINGS = 32


def _screen(at: Context) -> Screened:
    grown, tree = at.grown, at.grown.tree
    applies = tree.cover is not None and tree.gain is not None and grown.rate > 0
    applies &= not (grown.recipe.max_step or grown.offset or grown.l2_below.any())
    nodes = grown.inner[int(grown.habits.root_is_zero) :] if applies else grown.inner[:0]
    return screened(nodes, np.zeros(len(nodes), dtype=bool))


def _score(at: Context, node: int) -> Fraction:
    """(H + λ) s², from its own cover and value."""
    grown, tree = at.grown, at.grown.tree
    assert tree.cover is not None
    if grown.is_leaf[node] or tree.unscaled is None:
        step = Fraction(tree.value[node, 0]) / grown.rate
    else:
        step = Fraction(tree.unscaled[node])
    return (Fraction(tree.cover[node]) + grown.recipe.l2) * step**2


def _judge(at: Context, node: int) -> Finding:
    grown, cover, gain = at.grown, at.grown.tree.cover, at.grown.tree.gain
    assert cover is not None and gain is not None
    nodes = [*grown.children(node), node]
    values = grown.tree.value[nodes, 0][grown.is_leaf[nodes]]
    if not np.isfinite([*cover[nodes], gain[node], *values]).all():
        return _wrong(at, node, "A gain, a cover or a value here is not a finite number.")
    digits = grown.habits.printed_digits
    error = _ROUNDINGS * unit("float32") + 3 * grown.recipe.setting_error
    error += 2 * 10.0 ** (1 - digits) if digits else 0
    left, right, whole = (Fraction(cover[each]) for each in nodes)
    if abs(left + right - whole) > error * whole:
        said = (wording.stored(grown, each) for each in cover[nodes])
        return _wrong(
            at, node, "The covers of its children are {} and {}, and its own is {}.".format(*said)
        )
    if min(left, right) < grown.recipe.min_hessian * (1 - Fraction(error)):
        least = wording.number(grown.recipe.min_hessian)
        return _wrong(at, node, f"The cover of a child is under the least H, which is {least}.")
    scores = [_score(at, each) for each in nodes]
    due = scores[0] + scores[1] - scores[2]
    if abs(due - Fraction(gain[node])) <= error * sum(scores):
        return passed(_RULE)
    return _wrong(
        at,
        node,
        f"Its gain is reported as {wording.stored(grown, gain[node])}. With a step s, a node "
        "scores (H + λ) s², so the stored values and covers give "
        f"{'{} + {} - {}'.format(*map(wording.number, scores))} = {wording.number(due)}.",
    )


def _wrong(at: Context, node: int, message: str) -> Finding:
    return at.finding(_RULE, node, "wrong", "mismatch", message)


CONSISTENCY_CHECK = RoundCheck(_RULE, "consistency", _screen, _judge)
