"""A fit on a terminal in the words, and on the scales, of rpart or scikit-learn [claim.like]."""

from collections.abc import Sequence
from fractions import Fraction

from refcart.cart.fitting import Fit, deferred_importances, pruning_alpha
from refcart.cart.importance import as_shares
from refcart.cart.splits import LEFT, RIGHT
from refcart.cart.tree import Node
from refcart.exact import brief_text, decimal_text, simplify
from refcart.render.terminal.fit import FitView
from refcart.render.terminal.table import Cell, Lines, joined, section
from refcart.render.terminal.tree import Outline
from refcart.worked.claims.formulas import improve

_LIST_WIDTH = 60


class _RpartOutline(Outline):
    def _headings(self) -> Sequence[str]:
        loss = "loss" if self.tree.targets[0].levels else "deviance"
        return ">node", "split", ">n", loss, "yval", "(yprob)", "improve"

    def _cells(self, index: int, node: Node, weighted: bool) -> list[Cell]:
        sample, rows = node.measured.sample, node.measured.rows
        gain: Cell = "*"
        if node.split and self._children(index):
            sides = node.split.answers(sample.table.X[node.split.column][rows])
            gain = improve(sample, rows, [rows[sides == side] for side in (LEFT, RIGHT)]).value
        loss = simplify(node.measured.prune_risk * self.tree.root.weight)
        shares = (decimal_text(share, 4) for share in node.shares or ())
        yprob = f"({joined(shares, _LIST_WIDTH, ' ')})" if node.shares else ""
        first = super()._cells(index, node, weighted)[:3]
        return [*first, loss, self._value(node)[0], yprob, gain]


class _RpartView(FitView):
    outline = _RpartOutline

    def _path(self) -> Lines:
        """As `printcp`: from the root to the pruned tree, whose CP is the setting `cp`."""
        path, alpha = self.fit.path, pruning_alpha(self.fit.sample) or Fraction(0)
        last, root = path.at(alpha).index, path.risks[0]
        yield from section("The cp table")
        yield f"Root node error: {self.writer.cell(root)}"
        rows: list[list[Cell]] = [
            [
                str(number),
                path.over_root_risk(max(step.alpha, alpha)) if root else "",
                str(step.leaves - 1),
                path.over_root_risk(path.step_risks.deferred(step.index)) if root else "",
                f"T_{step.index}",
            ]
            for number, step in enumerate(reversed(path[last:]), 1)
        ]
        yield from self.writer.table([">", "CP", ">nsplit", "rel error", "tree"], rows)

    def _importances(self) -> Lines:
        yield from section("Variable importance")
        totals = deferred_importances(self.fit.tree, "surrogate")
        shares = [decimal_text(each, 3) for each in as_shares(totals)]
        yield from self._by_column({"variable.importance": totals, "share": shares}, totals)

    def _swaps(self) -> str:
        """This measure credits surrogates too, whose ties are not followed."""
        return "A tie could change the order of importance." * self.fit.ties.may_depend_on_seed


class _SklearnOutline(Outline):
    def _headings(self) -> Sequence[str]:
        return ">node", "split", ">samples", self.tree.criterion, "value", "class"

    def _cells(self, index: int, node: Node, weighted: bool) -> list[Cell]:
        first, value = super()._cells(index, node, weighted)[:3], self._value(node)[0]
        if not node.shares:
            return [*first, node.impurity, value, ""]
        counts = (brief_text(share * node.weight, 6) for share in node.shares)
        return [*first, node.impurity, f"[{joined(counts, _LIST_WIDTH)}]", value]


class _SklearnView(FitView):
    outline = _SklearnOutline

    def _path(self) -> Lines:
        path = self.fit.path
        yield from section("cost_complexity_pruning_path, with each α once")
        rows: dict[int, list[Cell]] = {
            k: [path[k].alpha, path.step_risks.deferred(k)] for k in self._steps()
        }
        yield from self._by_step(["ccp_alphas", "impurities"], rows)

    def _importances(self) -> Lines:
        yield from section("Importance of the columns")
        shares = as_shares(self.fit._decreases)
        yield from self._by_column({"feature_importances_": shares}, shares)


def view_of(fit: Fit) -> type[FitView]:
    """With several outputs, neither library has words of its own."""
    if fit.like is None or len(fit.table.targets) > 1:
        return FitView
    return {"rpart": _RpartView, "sklearn": _SklearnView}[fit.like]
