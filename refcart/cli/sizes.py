"""Warnings that some exact output will be huge, given before it is computed."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from math import lcm, log2

from refcart.cart.fitting import Fit
from refcart.cli.output import warn
from refcart.exact import Exact, exact_text
from refcart.exact.sums import total

_HUGE = 10**7
"""In characters."""
_FEW_STEPS = 100
_SAMPLED_LEAVES = 300
_BYTES_PER_LINK = 70
_LONG_STEPS_SHOWN = 4
"""The steps from the middle of the path that a shortened table has."""


def warn_of_exact_path(fit: Fit, remedy: str, every_step: bool = True) -> None:
    if len(fit.path) <= _FEW_STEPS:
        return
    size = _path_size(fit)
    if not every_step:
        size = size // len(fit.path) * _LONG_STEPS_SHOWN
    # A few very long numbers take as long as many shorter ones.
    if size > (_HUGE if every_step else _HUGE // 100):
        warn(
            f"The exact risks along the path are long: roughly {size / 10**6:,.1f} MB, which may "
            f"take minutes. {remedy} rounds them, and is quick."
        )


def warn_of_links(fit: Fit) -> None:
    size = _BYTES_PER_LINK * sum(step.leaves - 1 for step in fit.path)
    if size > _HUGE:
        warn(
            f"The links of every step make roughly {size // 10**6:,} MB. "
            "`refcart explain --step K` shows those of one step."
        )


def _path_size(fit: Fit) -> int:
    """Roughly the characters in the exact risks of the whole path, and of its selection.

    Each is a sum over a tree's leaves, whose denominators multiply unless they share factors.
    """
    path = fit.path
    middle = path[len(path) // 2]
    inner = (pair for node, pair in enumerate(path.shape) if pair and middle.keeps_split(node))
    leaves = [c for pair in inner for c in pair if not (path.shape[c] and middle.keeps_split(c))]
    spread = islice(leaves, 0, None, len(leaves) // _SAMPLED_LEAVES + 1)
    sample = [path.risks[leaf] for leaf in spread]
    half, whole = _length_of_sum(sample[::2]), _length_of_sum(sample)
    length = whole * (len(leaves) / max(len(sample), 1)) ** log2(max(whole / half, 1))
    # A held-out risk sums squares over every fold, and its SE² their squares.
    folds = (fit.selection.folds or 1) if fit.selection else 0
    return int(len(path) * length * (1 + 3 * min(folds, 10)))


def _length_of_sum(terms: Sequence[Exact]) -> int:
    fractions = [term for term in terms if isinstance(term, Fraction)]
    if len(fractions) < len(terms):
        return len(exact_text(total(terms)))
    return 1 + lcm(*(term.denominator for term in fractions)).bit_length() * 6 // 10
