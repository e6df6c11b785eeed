"""A model of rpart's cross-validation, with each of its defects there switched on or off."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from refcart.auditing.case import AuditCase
from refcart.auditing.defects.context import DefectContext, best_tried
from refcart.auditing.node.options import NodeOptions, root_of
from refcart.auditing.pruning.cp_stop import Exceeds, comparison, mean_of
from refcart.auditing.results.departures import is_within
from refcart.auditing.results.findings import Finding
from refcart.auditing.ties.choices import Choose, Outcomes
from refcart.auditing.ties.lawful import LawfulTrees, Move
from refcart.cart.growing.candidates import Candidate
from refcart.cart.pruning.folds import held_out_rows
from refcart.cart.pruning.losses import LossSums, loss_sums, predictions
from refcart.cart.pruning.selection import Estimate, path_of
from refcart.cart.tree import Summary, Tree
from refcart.data.table import Rows
from refcart.exact import Exact, SquareRoot, enclose
from refcart.formats.reading import read_number
from refcart.libraries.rpart.float_defects import can_meet_nan, cuts_with_no_nan
from refcart.libraries.rpart.pruning_defects import complexities

_DEFECTS = frozenset(["transposed", "first-row", "approximate", "nan", "stranded"])
_MOST_TREES_PER_FOLD = 40
_MOST_TOTALS = 20_000


class _FoldTrees(LawfulTrees):
    """The trees that rpart may grow on a fold's training rows, given some defects of its search."""

    def __init__(self, root: NodeOptions, defects: frozenset[str]) -> None:
        super().__init__(root)
        self._defects = defects

    def options(self, at: NodeOptions) -> Sequence[Candidate | None]:
        if any(at.stops_before_search()):
            return [None]
        best = at.best_surely_tried()
        if not (best and best.merit):
            return [None]
        if "nan" not in self._defects or not can_meet_nan(at):
            return best.candidates
        # Any cut whose score may be NaN may have been skipped.
        sure = best_tried(at, cuts_with_no_nan(at))
        least = sure.merit if sure else 0
        cuts = (cut for j in range(len(at.case.seen)) for cut in at.surely_tried(j))
        merits = [(at.sample.merit(cut.left, cut.right), cut) for cut in cuts]
        merits.sort(key=lambda pair: pair[0], reverse=True)
        return [*(cut for merit, cut in merits if merit and merit >= least), *[None] * (not least)]

    def move(self, at: NodeOptions, candidate: Candidate) -> Move | None:
        split, table = candidate.split, at.case.table
        if isinstance(split.threshold, Fraction) and table.columns[split.column].kind == "numeric":
            split = replace(split, op="<", threshold=Fraction(float(split.threshold)))
        if "stranded" in self._defects:
            split = replace(split, missing="stay")
        divides = all(map(len, split.divide(table.X, at.node.rows)))
        return Move(self, at, candidate, split) if divides else None


class Fold:
    """One fold of rpart's cross-validation."""

    def __init__(self, case: AuditCase, held: Rows) -> None:
        self.case = case
        self.held = held
        self.sample = case.sample.without(held)
        root = root_of(case, self.sample)
        self._slack = root.arithmetic.alpha_slack + case.arithmetic.alpha_slack
        self._trees = cache(partial(_FoldTrees, root))
        self._numbers = cache(lambda node: (mean_of(node), node.prune_risk))
        can_act = {
            "nan": case.settings.criterion == "entropy",
            "stranded": case.settings.max_surrogates == 0,
        }
        self._search_defects = {defect for defect in can_act if can_act[defect]}

    def losses(self, alpha: Exact | None, defects: frozenset[str], choose: Choose) -> LossSums:
        """The loss of the held-out rows in a tree that is pruned at `alpha`. None is infinity."""
        tree = self._trees(defects & self._search_defects).grow(choose)
        exceeds = comparison(choose, self._slack)
        kept = self._complexities(tree, "approximate" in defects, exceeds)
        pruned = tree.cut(lambda t: alpha is not None and t in kept and exceeds(kept[t], alpha))
        total, reaching = LossSums(), dict(pruned.route(self.case.seen, self.held))
        for index, rows in reaching.items():
            node = pruned.nodes[index]
            for child in node.children or ():
                rows = np.setdiff1d(rows, reaching.get(child, ()), assume_unique=True)
            if len(rows):
                total = total.plus(self._leaf(node.measured, rows, defects, choose))
        return total

    def _complexities(self, tree: Tree, approximate: bool, exceeds: Exceeds) -> dict[int, Exact]:
        """The α at which each split is pruned."""
        nodes = tree.nodes
        if not approximate:
            path, inner = path_of(tree), (t for t, node in enumerate(nodes) if node.children)
            return {t: path[path.last_step_split(t) + 1].alpha for t in inner}
        # The child with the lower mean goes left, and the order matters to rpart's estimates.
        means, risks = zip(*(self._numbers(node.measured) for node in nodes), strict=True)
        shape = [p[::-1] if p and means[p[1]] < means[p[0]] else p for p in tree.shape]
        return complexities(shape, risks, self.case.alpha or Fraction(0), exceeds, True)

    def _leaf(self, node: Summary, rows: Rows, defects: frozenset[str], choose: Choose) -> LossSums:
        sample, predicted = self.sample, predictions(self.sample, node.tally)
        if sample.table.task == "regression":
            return loss_sums(sample, predicted, sample, rows)
        criterion: Any = sample.criterion
        expected = criterion.expected_losses(node.tally)
        labels = [k for k, loss in enumerate(expected) if loss == min(expected)]
        label, matrix = labels[choose(len(labels))], sample.settings.loss
        if matrix is None or "transposed" not in defects:
            return loss_sums(sample, [label], sample, rows)
        total = LossSums()
        for truth, weight in zip(sample.y[rows].tolist(), sample.weights[rows], strict=True):
            loss = criterion.costs.factors[truth] * matrix[label][truth]
            weighted = weight * sample.weight_unit * loss
            total = total.plus(LossSums(weighted, weighted * loss))
        return total


def _folds(context: DefectContext) -> list[Fold]:
    return [
        Fold(context.case, held)
        for held in held_out_rows(context.case.sample, context.case.folds or ())
    ]


def _alphas(context: DefectContext, defects: frozenset[str]) -> Iterator[Exact | None]:
    """The α at which the fold trees are pruned, for each row of the table."""
    numbers = (read_number(step.alpha) for step in context.case.answer.path or ())
    alphas = [max(a, Fraction(0)) for a in numbers if isinstance(a, Fraction)]
    yield from (enclose(SquareRoot(a * b))[0] for a, b in pairwise(alphas))
    yield 10 * alphas[-1] if "first-row" in defects else None


def defective_totals(
    folds: Sequence[Fold], alpha: Exact | None, defects: frozenset[str] = _DEFECTS
) -> set[LossSums]:
    """The held-out losses that rpart may find at `alpha`; none, if there are too many."""
    totals = {LossSums()}
    for fold in folds:
        own = set(Outcomes(partial(fold.losses, alpha, defects), _MOST_TREES_PER_FOLD))
        totals = {total.plus(each) for total in totals for each in own}
        if len(totals) > _MOST_TOTALS:
            return set()
    return totals


def _gives_row(context: DefectContext, j: int, defects: frozenset[str]) -> bool:
    """Whether cross-validation with these defects can give row `j` of the reported table."""
    totals = defective_totals(context.once(_folds), list(_alphas(context, defects))[j], defects)
    assert context.case.answer.selection is not None
    row, arithmetic = context.case.answer.selection.rows[j], context.case.arithmetic
    risk_slack, square_slack = arithmetic.estimate_slacks
    for total in totals:
        model = Estimate.of(total, arithmetic.root_weight)
        square = model.se_squared if row.se_squared is None else read_number(row.se_squared)
        if is_within(read_number(row.risk), model.risk, model.risk, risk_slack) and is_within(
            square, model.se_squared, model.se_squared, square_slack
        ):
            return True
    return False


def needs(defect: str, context: DefectContext, finding: Finding) -> bool:
    """Whether the model reproduces the finding's row of the table, because of this defect."""
    if not (finding.rule.startswith("select.") and finding.cause == "wrong-number"):
        return False

    def gives(defects: frozenset[str]) -> bool:
        return context.once(_gives_row, finding.item, defects)

    alone = frozenset([defect])
    return gives(_DEFECTS) and (
        not gives(_DEFECTS - alone) or (gives(alone) and not gives(frozenset()))
    )
