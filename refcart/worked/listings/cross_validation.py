"""The `xerror` and `xstd` of rpart's table, where its folds are given [listing.xerror]."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from refcart.auditing.following import Followed
from refcart.auditing.pruning.selection import TableJudge
from refcart.cart.pruning.selection import Estimate
from refcart.exact import SquareRoot, enclose
from refcart.libraries.rpart.selection_defects import Fold, defective_totals
from refcart.worked.listings.model import CpRow, Listed
from refcart.worked.listings.printed_numbers import within
from refcart.worked.results import Result, Slip, about, doubted

_KNOWN = Slip("known_defect", "It is what rpart prints, by the defects of its cross-validation.")
_GAPS = "It depends on the surrogates of the folds' trees, which are not printed."
_PRUNED = "It depends on the CP that this row had before the tree was pruned."
_OPEN_TIES = "The folds' trees have more ties than can be tried."


def with_folds(tree: Followed, listed: Listed, results: Sequence[Result]) -> list[Result]:
    """The results of the cp table, with those of xerror and xstd judged on the case's folds."""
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
            subject, result = f"row {k + 1}, {what}", doubted(result, doubt)
            # An xstd that contradicts its xerror stays wrong, whatever the folds leave open.
            if result.status != "uncheckable" or found[subject].status != "wrong":
                found[subject] = about(subject, result)
    return list(found.values())


class _CrossValidation:
    """`tree` has the folds in its case. `cps` has the CP of each row, as exactly as it is known."""

    def __init__(self, tree: Followed, table: Sequence[CpRow], cps: Sequence[Fraction]) -> None:
        self._table, self._case = table, tree.case
        self._root = enclose(tree.options(0).node.prune_risk)[0]
        self._alphas = [cp * self._root for cp in cps]
        self._judge = TableJudge(tree, list(reversed(self._alphas)))

    def results(self, k: int) -> list[Result]:
        """Row k's results (from 0), under the reference's fold trees, any lawful, or rpart's."""
        row, judge, j = self._table[k], self._judge, len(self._table) - 1 - k
        reference = self._against(row, judge.reference[j])
        if all(result.holds for result in reference):
            return reference
        tied = self._closest(row, judge.lawful_estimates(j))
        if tied and tied[1].holds:
            note = "It follows from another choice among the ties in the folds' trees."
            return [replace(result, notes=(note,)) for result in tied]
        if (own := self._closest(row, self._of_rpart(k))) and own[1].holds:
            return [r if r.holds else replace(r, slips=(_KNOWN,)) for r in reference]
        assert row.xerror
        doubt = _OPEN_TIES if judge.is_open(j, row.xerror.interval.times(self._root)) else None
        return [doubted(result, doubt) for result in tied or reference]

    def _against(self, row: CpRow, estimate: Estimate) -> list[Result]:
        assert row.xerror and row.xstd
        slack, root = self._judge.risk_slack / self._root, self._root
        return [
            within(row.xerror, estimate.risk / root, slack),
            within(row.xstd, SquareRoot(estimate.se_squared / root**2), slack),
        ]

    def _closest(self, row: CpRow, estimates: Iterable[Estimate]) -> list[Result]:
        """The results under an estimate that gives xerror, and xstd too if any does; or none."""
        every = (self._against(row, each) for each in estimates)
        return max((own for own in every if own[0].holds), key=lambda own: own[1].holds, default=[])

    @cached_property
    def _folds(self) -> list[Fold]:
        case = replace(self._case)
        case.alpha = self._alphas[-1]
        return [Fold(case, held) for held in self._judge.folds]

    def _of_rpart(self, k: int) -> list[Estimate]:
        """What our model of rpart's defects gives for row k."""
        above = self._alphas[k - 1] if k else 100 * self._alphas[0]
        totals = defective_totals(self._folds, enclose(SquareRoot(self._alphas[k] * above))[0])
        return [Estimate.of(total, self._judge.weight) for total in totals]
