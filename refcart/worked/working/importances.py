"""The working of each column's importance, split by split."""

from dataclasses import dataclass, replace
from fractions import Fraction

from refcart.cart.engines import FAST
from refcart.cart.fitting import Fit, pruning_step
from refcart.cart.importance import surrogate_importance
from refcart.cart.splits import Split
from refcart.exact import Exact, Number, simplify
from refcart.formats.details import importances
from refcart.worked.ties import Grow, TieBreaks
from refcart.worked.working.scope import MOST_LISTED, Scope

# Each way of breaking ties grows the tree again.
_MOST_ROWS_TO_REGROW = 200


@dataclass(frozen=True)
class SurrogateCredit:
    split: Split
    adjusted: Fraction
    credit: Exact


@dataclass(frozen=True)
class SplitCredit:
    """What one split adds to the importances."""

    node: int
    split: Split
    risk: Exact
    left_risk: Exact
    right_risk: Exact
    risk_decrease: Exact
    """[importance.decrease]"""
    credit: Exact | None
    """ΔR · W(root), on the rows that have the column [importance.surrogate]."""
    surrogates: tuple[SurrogateCredit, ...]


@dataclass(frozen=True)
class Importances:
    """The importances after any pruning by `ccp_alpha` or `cp`, in the order of the columns."""

    splits: tuple[SplitCredit, ...]
    """All of them, or the greatest of very many."""
    n_splits: int
    decrease: tuple[Number, ...]
    total: Exact
    share: tuple[Number, ...]
    surrogate: tuple[Number, ...] | None
    """Given if the tree has surrogates."""
    tied_shares: tuple[tuple[Number, ...], ...] | None
    """Other shares that were found by breaking ties otherwise. None if the problem is too large."""


def importances_of(fit: Fit, scope: Scope) -> Importances:
    kinds, step = importances(fit), pruning_step(fit)
    inner = [t for t, pair in enumerate(fit.unpruned.shape) if pair]
    credits = [
        _credit(fit, t, "surrogate" in kinds) for t in inner if not step or step.keeps_split(t)
    ]
    listed = credits
    if not scope.fits(len(credits)):
        greatest = sorted(credits, key=lambda each: each.risk_decrease)[-MOST_LISTED // 2 :]
        listed = sorted(greatest, key=lambda each: each.node)
    small = len(fit.sample.rows) <= _MOST_ROWS_TO_REGROW and len(inner) <= MOST_LISTED
    return Importances(
        splits=tuple(listed),
        n_splits=len(credits),
        decrease=tuple(kinds["decrease"]),
        total=simplify(sum((each.risk_decrease for each in credits), Fraction(0))),
        share=tuple(kinds["share"]),
        surrogate=tuple(kinds["surrogate"]) if "surrogate" in kinds else None,
        tied_shares=_tied_shares(fit, tuple(kinds["share"])) if small else None,
    )


def _credit(fit: Fit, index: int, by_surrogates: bool) -> SplitCredit:
    sample, nodes = fit.sample, fit.unpruned.nodes
    node = nodes[index]
    assert node.split and node.children
    rows, split = node.measured.rows, node.split
    left, right = (nodes[child].risk for child in node.children)
    credit: Exact | None = None
    surrogates: tuple[SurrogateCredit, ...] = ()
    if by_surrogates:
        alone = [(rows, replace(split, surrogates=()))]
        credit = surrogate_importance(sample, sample.table.X, alone)[split.column]
        surrogates = tuple(
            SurrogateCredit(each.split, each.adjusted, simplify(credit * each.adjusted))
            for each in split.surrogates
        )
    decrease = simplify(node.risk - left - right)
    return SplitCredit(index, split, node.risk, left, right, decrease, credit, surrogates)


def _tied_shares(fit: Fit, own: tuple[Number, ...]) -> tuple[tuple[Number, ...], ...]:
    def shares(grow: Grow) -> tuple[Number, ...]:
        return tuple(Fit(fit.sample, FAST._replace(grow=grow)).importances())

    found = [own]
    for each in TieBreaks(shares, len(fit.sample.rows), predicts=True):
        found += [each] * (each not in found)
    return tuple(found[1:])
