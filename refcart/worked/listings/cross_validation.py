"""The `xerror` and `xstd` of rpart's table, where its folds are given [listing.xerror]."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.following import Followed
from refcart.auditing.pruning.selection import TableJudge
from refcart.cart.pruning.losses import LossSums
from refcart.cart.pruning.selection import Estimate
from refcart.exact import SquareRoot, enclose
from refcart.libraries.rpart.selection_defects import Fold, defective_totals
from refcart.worked.listings.model import CpRow, Listed
from refcart.worked.listings.printed_numbers import within
from refcart.worked.results import Result, Slip, doubted

_KNOWN = Slip("known_defect", "It is what rpart prints, by the defects of its cross-validation.")
_GAPS = "It depends on the surrogates of the folds' trees, which are not printed."
_PRUNED = "It depends on the CP that this row had before the tree was pruned."
_OPEN_TIES = "The folds' trees have more ties than can be tried."


def with_folds(tree: Followed, listed: Listed, results: Sequence[Result]) -> list[Result]:
    """The results of the table, with those of xerror and xstd worked out."""
    table, found = listed.cp_table, {result.subject: result for result in results}
    # rpart does not cross-validate a tree that has no split.
    if len(table) < 2 or not table[0].xerror or not tree.options(0).node.prune_risk:
        return list(results)
    of_cps = [found[f"row {k}, CP"] for k in range(1, len(table) + 1)]
    pairs = zip(of_cps, table, strict=True)
    cps = [
        r.exact if r.holds and isinstance(r.exact, Fraction) else row.cp.value for r, row in pairs
    ]
    if any(cp < 0 for cp in cps) or cps != sorted(cps, reverse=True):
        return list(results)
    judge = _CrossValidation(tree, table, cps)
    for k in range(len(table)):
        doubt = _GAPS if any(tree.case.has_missing) else None
        doubt = _PRUNED if of_cps[k].status == "uncheckable" else doubt
        for what, result in zip(("xerror", "xstd"), judge.results(k), strict=True):
            subject = f"row {k + 1}, {what}"
            if (result := doubted(result, doubt)).status != "uncheckable" or found[
                subject
            ].status != "wrong":
                found[subject] = replace(result, subject=subject)
    return list(found.values())


class _CrossValidation:
    """`tree` has the folds in its case. `cps` has the CP of each row, as exactly as it is known."""

    def __init__(self, tree: Followed, table: Sequence[CpRow], cps: Sequence[Fraction]) -> None:
        self._table, self._case = table, tree.case
        self._root = enclose(tree.options(0).node.prune_risk)[0]
        self._alphas = [cp * self._root for cp in cps]
        self._judge = TableJudge(tree, list(reversed(self._alphas)))

    def results(self, k: int) -> list[Result]:
        """Of row k, from 0: against the reference's fold trees, any lawful ones, or rpart's."""
        row, judge, j = self._table[k], self._judge, len(self._table) - 1 - k
        reference = self._against(row, judge.reference[j])
        if all(result.holds for result in reference):
            return reference
        outcomes = judge.outcomes(j)
        lawful = (LossSums(o.total.low, o.squares.low) for o in outcomes if o.is_single)
        tied = list(self._fitting(row, lawful))
        if tied and tied[0][1].holds:
            note = "It follows from another choice among the ties in the folds' trees."
            return [replace(result, notes=(note,)) for result in tied[0]]
        if any(own[1].holds for own in self._fitting(row, self._of_rpart(k))):
            return [r if r.holds else replace(r, slips=(_KNOWN,)) for r in reference]
        assert row.xerror
        printed = row.xerror.interval.times(self._root * judge.weight)
        is_open = any(not o.is_single and Interval(*o.total).meets(printed) for o in outcomes)
        doubt = _OPEN_TIES if is_open or judge.is_incomplete else None
        return [doubted(result, doubt) for result in (tied[0] if tied else reference)]

    def _against(self, row: CpRow, estimate: Estimate) -> list[Result]:
        assert row.xerror and row.xstd
        slack, root = self._judge.risk_slack / self._root, self._root
        return [
            within(row.xerror, estimate.risk / root, slack),
            within(row.xstd, SquareRoot(estimate.se_squared / root**2), slack),
        ]

    def _fitting(self, row: CpRow, totals: Iterable[LossSums]) -> Iterator[list[Result]]:
        """The results under each total that gives xerror, first those that give xstd too."""
        every = (self._against(row, Estimate.of(total, self._judge.weight)) for total in totals)
        return iter(
            sorted((own for own in every if own[0].holds), key=lambda own: not own[1].holds)
        )

    @cached_property
    def _folds(self) -> list[Fold]:
        case = replace(self._case)
        case.alpha = self._alphas[-1]
        return [Fold(case, held) for held in self._judge.folds]

    def _of_rpart(self, k: int) -> set[LossSums]:
        above = self._alphas[k - 1] if k else 100 * self._alphas[0]
        return defective_totals(self._folds, enclose(SquareRoot(self._alphas[k] * above))[0])
