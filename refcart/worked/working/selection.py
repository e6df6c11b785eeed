"""The working of the choice of a tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from refcart.cart.engines import FAST
from refcart.cart.fitting import Fit
from refcart.cart.pruning.selection import Selection, cross_validate
from refcart.cart.sample import Sample
from refcart.exact.sums import exactly, if_short
from refcart.worked.working.pruning import Subtree, small_end, subtree
from refcart.worked.working.scope import Scope

_MOST_FOLDS = 20
# The loss of each fold is found by growing its tree again.
_MOST_ROWS_TO_REGROW = 200


@dataclass(frozen=True)
class HeldOutRisk:
    """One tree's held-out risk [select.risk] [select.standard-error] [select.se-rule]."""

    tree: Subtree
    loss: Fraction
    """Σ w e"""
    squared_loss: Fraction
    """Σ w e²"""
    risk: Fraction
    se_squared: Fraction
    excess: Fraction
    """Its risk less the best tree's."""
    within: bool
    """Whether `excess`² is at most k² SE(best)²."""


@dataclass(frozen=True)
class FoldWorking:
    rows: tuple[int, ...]
    losses: tuple[Fraction, ...]
    """Its part of Σ w e, for each tree that is listed."""


@dataclass(frozen=True)
class Choice:
    """The working of the choice of a tree by its held-out risk."""

    n_folds: int | None
    """None for a validation set."""
    weight: Fraction
    """N, the weight of all held-out rows."""
    folds: tuple[FoldWorking, ...]
    """Given for a small table."""
    trees: tuple[HeldOutRisk, ...]
    """The whole path; or the small end of a long one, and the trees around the best and chosen."""
    length: int
    best: int
    chosen: int
    se_rule: Fraction
    allowance_squared: Fraction
    """k² SE(best)²"""

    def tree(self, index: int) -> HeldOutRisk:
        return next(judged for judged in self.trees if judged.tree.index == index)


def choice_of(fit: Fit, selection: Selection, scope: Scope) -> Choice:
    held = fit.held_out if isinstance(fit.held_out, Sample) else fit.sample
    weight = held.root_weight
    best, chosen = selection.best, selection.chosen
    least, square = _estimate(selection, best, held)
    allowance = selection.se_rule**2 * square
    around = {j + step for j in (best, chosen) for step in (-1, 0, 1)}
    listed = sorted({*small_end(fit.path, scope), *(j for j in around if 0 <= j < len(fit.path))})
    trees = []
    for j in listed:
        risk, se_squared = _estimate(selection, j, held)
        squared_loss = (se_squared * weight + risk * risk) * weight
        excess = Fraction(0) if j == best else if_short(-1 * least + risk)
        numbers = risk * weight, squared_loss, risk, se_squared, excess
        trees.append(HeldOutRisk(subtree(fit.path, j), *numbers, excess * excess <= allowance))
    return Choice(
        n_folds=selection.folds,
        weight=weight,
        folds=tuple(_folds(fit, listed, weight, scope)),
        trees=tuple(trees),
        length=len(fit.path),
        best=best,
        chosen=chosen,
        se_rule=selection.se_rule,
        allowance_squared=allowance,
    )


def _estimate(selection: Selection, j: int, held: Sample) -> tuple[Any, ...]:
    """A tree's risk and SE². On a large table a long one is deferred, and acts as a Fraction."""
    settle = exactly if len(held.rows) <= _MOST_ROWS_TO_REGROW else if_short
    return tuple(map(settle, selection.risk_and_square(j)))


def _folds(fit: Fit, listed: list[int], weight: Fraction, scope: Scope) -> Iterator[FoldWorking]:
    if not isinstance(fit.held_out, list) or not scope.fits(len(fit.held_out), _MOST_FOLDS):
        return
    if not scope.fits(len(fit.sample.rows), _MOST_ROWS_TO_REGROW):
        return
    alphas = [step.alpha for step in fit.path]
    for rows in fit.held_out:
        alone = cross_validate(fit.sample, alphas, [rows], FAST.grow).rows
        yield FoldWorking(tuple(rows.tolist()), tuple(alone[j].risk * weight for j in listed))
