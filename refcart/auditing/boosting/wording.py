"""The text of a split, and of the working behind a finding: G, H, the penalties and the gain."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from refcart.auditing.boosting.formulas import PartSums, StepFormulas
from refcart.auditing.boosting.search.any_rows import BinCandidate, Gain
from refcart.auditing.boosting.tree import BoostedTree
from refcart.exact import brief_text, decimal_text

_DIGITS = 9
_LISTED_LEVELS = 8


def number(value: Fraction | float) -> str:
    return brief_text(value, _DIGITS)


def with_decimal(value: Fraction) -> str:
    """The number, followed by its decimal if it is written as a fraction."""
    text = number(value)
    if "/" not in text:
        return text
    decimal = decimal_text(value, 6)
    return f"{text} {'=' if Fraction(decimal) == value else '≈'} {decimal}"


def as_stored(tree: BoostedTree, value: Any) -> str:
    """The shortest decimal that gives the library's own float."""
    return str(np.dtype(tree.traits.arithmetic).type(value))


def node_number(tree: BoostedTree, node: int) -> int:
    """The library's own number. LightGBM numbers its leaves apart, so they follow its splits."""
    return node if tree.training.ensemble.library == "LightGBM" else tree.stored.id_of(node)


def _levels(tree: BoostedTree, column: int, codes: Any) -> str:
    known = tree.training.ensemble.categories.get(column, ())
    names = [str(known[int(c)]) if 0 <= c < len(known) else f"{c:g}" for c in sorted(codes)]
    more = [f"{len(names) - _LISTED_LEVELS} more"] * (len(names) > _LISTED_LEVELS)
    return f"{{{', '.join(names[:_LISTED_LEVELS] + more)}}}"


def condition(tree: BoostedTree, node: int, left: bool = True) -> str:
    """The condition of the rows that go left at this node, or of those that go right."""
    stored, column = tree.stored, int(tree.column[node])
    name = tree.training.names[column]
    if (levels := stored.levels.get(node)) is not None:
        listed = _levels(tree, column, levels.right if levels.others_left else levels.left)
        text = f"{name} {'in' if left != levels.others_left else 'not in'} {listed}"
    else:
        is_strict = stored.strict is not None and stored.strict[node]
        sign = (("<=", "<") if left else (">", ">="))[int(is_strict)]
        text = f"{name} {sign} {as_stored(tree, stored.threshold[node])}"
    has_missing = np.isnan(tree.training.X[tree.rows(node), column]).any()
    return text + " or missing" * bool(has_missing and stored.missing_left[node] == left)


def path(tree: BoostedTree, node: int) -> tuple[str, ...]:
    """The conditions from the root down to the node."""
    steps = pairwise([*reversed(tree.ancestors(node)), node])
    return tuple(condition(tree, up, tree.stored.left[up] == down) for up, down in steps)


def candidate_condition(tree: BoostedTree, candidate: BinCandidate) -> str:
    bins, name = tree.bins[candidate.column], tree.training.names[candidate.column]
    present = candidate.bins[candidate.bins < bins.size]
    missing = " or missing" * (len(present) < len(candidate.bins))
    if bins.levels is not None:
        return f"{name} in {_levels(tree, candidate.column, bins.values[present])}{missing}"
    codes = bins.codes[candidate.rows]
    above, cut = codes[(codes > present[-1]) & (codes < bins.size)], bins.values[present[-1]]
    if not len(above):
        return f"{name} is not missing"
    if bins.kind == "midpoints":
        return f"{name} <= {as_stored(tree, (cut + bins.values[above.min()]) / 2)}{missing}"
    return f"{name} {'<=' if tree.stored.strict is None else '<'} {as_stored(tree, cut)}{missing}"


def sums(part: PartSums, side: str = "") -> str:
    rows = "1 row" if part.n == 1 else f"{part.n:,} rows"
    return f"G{side} = {number(-part.S)}, H{side} = {number(part.W)} ({rows})"


def gain_needed(least: Fraction) -> str:
    return f"split must gain {f'at least {number(least)}' if least else 'more than 0'}."


def _penalties(formulas: StepFormulas) -> str:
    text = f"λ = {number(formulas.penalty.l2)}"
    text += f", α = {number(formulas.penalty.l1)}" if formulas.penalty.l1 else ""
    return text + (f", steps of at most {number(formulas.max_step)}" if formulas.max_step else "")


def _shrunk(formulas: StepFormulas, side: str = "") -> str:
    return f"T(G{side})" if formulas.penalty.l1 else f"G{side}"


def value_working(formulas: StepFormulas, part: PartSums, rate: Fraction, offset: float) -> str:
    value = rate * formulas.step(part.S, part.W)
    scale, factor = (f", η = {number(rate)}", "η ") if rate != 1 else ("", "")
    start = f", to which the starting score {offset!r} is added" if offset else ""
    return (
        f"{sums(part)}, {_penalties(formulas)}{scale}, so -{factor}{_shrunk(formulas)}/(H + λ) = "
        f"{with_decimal(value)}{start}"
    )


def gain_working(tree: BoostedTree, gain: Gain) -> str:
    formulas, added = tree.formulas, tree.bins[gain.column].added_l2
    terms = [f"{_shrunk(formulas, side)}²/(H{side} + λ)" for side in ("_L", "_R", "")]
    formula = "" if formulas.max_step else "{} + {} - {} = ".format(*terms)
    return (
        f"{sums(gain.left, '_L')}; {sums(gain.right, '_R')}; {_penalties(formulas)}"
        + (f", and {number(added)} more in the children" if added else "")
        + f". The gain is {formula}{'{} + {} - {}'.format(*map(number, gain.scores))}"
        + f" = {with_decimal(gain.exact)}"
    )
