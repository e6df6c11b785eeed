"""A fit on a terminal in the words, and on the scales, of rpart or scikit-learn [claim.like]."""

from fractions import Fraction

from refcart.cart.fitting import Fit, deferred_importances, pruning_alpha
from refcart.cart.importance import as_shares
from refcart.cart.splits import LEFT, RIGHT
from refcart.cart.tree import Node
from refcart.exact import brief_text, decimal_text, simplify
from refcart.render.terminal.fit import FitView
from refcart.render.terminal.table import Cell, Lines, Row, joined, section
from refcart.render.terminal.tree import Outline
from refcart.worked.claims.formulas import improve

_LIST_WIDTH = 60


class _RpartOutline(Outline):
    def _cells(self, index: int, node: Node, weighted: bool) -> Row:
        sample, rows = node.measured.sample, node.measured.rows
        gain: Cell = "*"
        if node.split and self._children(index):
            sides = node.split.answers(sample.table.X[node.split.column][rows])
            gain = improve(sample, rows, [rows[sides == side] for side in (LEFT, RIGHT)]).value
        loss = simplify(node.measured.prune_risk * self.tree.root.weight)
        shares = (decimal_text(share, 4) for share in node.shares or ())
        return {
            **self._first_cells(index, "split", ">n"),
            "loss" if node.shares else "deviance": loss,
            "yval": self._value(node)[0],
            "(yprob)": f"({joined(shares, _LIST_WIDTH, ' ')})" if node.shares else "",
            "improve": gain,
        }


class _RpartView(FitView):
    outline = _RpartOutline

    def _path(self) -> Lines:
        """The table of `printcp`: from the root to the pruned tree, whose CP is `cp`."""
        path, alpha = self.fit.path, pruning_alpha(self.fit.sample) or Fraction(0)
        last, root, risks = path.at(alpha).index, path.risks[0], path.step_risks
        yield from section("The cp table")
        yield f"Root node error: {self.writer.cell(root)}"
        rows: list[Row] = [
            {
                ">": str(number),
                "CP": path.over_root_risk(max(step.alpha, alpha)) if root else "",
                ">nsplit": str(step.leaves - 1),
                "rel error": path.over_root_risk(risks.deferred(step.index)) if root else "",
                "tree": f"T_{step.index}",
            }
            for number, step in enumerate(reversed(path[last:]), 1)
        ]
        yield from self.writer.table(rows)

    def _importances(self) -> Lines:
        yield from section("Variable importance")
        totals = deferred_importances(self.fit.tree, "surrogate")
        shares = [decimal_text(each, 3) for each in as_shares(totals)]
        yield from self._by_column({"variable.importance": totals, "share": shares}, totals)

    def _swaps(self) -> str:
        """rpart's measure credits surrogates too, and ties between those are not followed."""
        return "A tie could change the order of importance." * self.fit.ties.may_depend_on_seed


class _SklearnOutline(Outline):
    def _cells(self, index: int, node: Node, weighted: bool) -> Row:
        row = self._first_cells(index, "split", ">samples")
        row |= {self.tree.criterion: node.impurity, "value": self._value(node)[0]}
        if node.shares:
            counts = (brief_text(share * node.weight, 6) for share in node.shares)
            row |= {"value": f"[{joined(counts, _LIST_WIDTH)}]", "class": row["value"]}
        return row


class _SklearnView(FitView):
    outline = _SklearnOutline

    def _path(self) -> Lines:
        path = self.fit.path
        yield from section("cost_complexity_pruning_path, with each α once")
        yield from self._by_step(
            lambda k: {"ccp_alphas": path[k].alpha, "impurities": path.step_risks.deferred(k)}
        )

    def _importances(self) -> Lines:
        yield from section("Importance of the columns")
        shares = as_shares(self.fit._decreases)
        yield from self._by_column({"feature_importances_": shares}, shares)


def view_of(fit: Fit) -> type[FitView]:
    """The view in the words of the fit's library. Neither has words for several outputs."""
    if fit.like is None or len(fit.table.targets) > 1:
        return FitView
    return {"rpart": _RpartView, "sklearn": _SklearnView}[fit.like]
