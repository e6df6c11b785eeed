"""Whether each split keeps to the limits, and lies where the library puts its thresholds."""

from collections.abc import Iterator

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.search.cuts import estimated_rows, has_rows
from refcart.auditing.boosting.search.histograms import histogram_of_rows
from refcart.auditing.results.findings import Finding, Verdict, passed, worst_finding
from refcart.formats.ensemble import Flags, Indices


class ShapeCheck(NodeCheck):
    rule, needs = "boost.shape", None

    def applies(self) -> bool:
        return bool(self.settings.max_depth or self.settings.max_leaves)

    def nodes(self) -> Indices:
        return self.tree.inner

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        has_room = len(self.tree.leaves) <= (self.settings.max_leaves or np.inf)
        is_shallow = self.tree.depth[nodes] < (self.settings.max_depth or np.inf)
        return {"exact": is_shallow & (has_room | (nodes > 0))}

    def judge(self, node: int) -> Finding:
        tree, settings = self.tree, self.settings
        if (depth := tree.depth[node]) >= (settings.max_depth or np.inf):
            message = f"The node is split at depth {depth}, and the limit is {settings.max_depth}."
        elif not node and (leaves := len(tree.leaves)) > (settings.max_leaves or np.inf):
            message = f"The tree has {leaves} leaves, and the limit is {settings.max_leaves}."
        else:
            return passed(self.rule)
        own = wording.condition(tree, node)
        return self.finding(node, "wrong", "late-stop", message, own, "a leaf")


class ChildrenCheck(NodeCheck):
    rule, needs = "boost.children", "rows"

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        tree, sides = self.tree, self.tree.children[:, nodes]
        holds = tree.n[sides].min(axis=0) >= max(self.settings.min_rows, 1)
        holds &= tree.n[nodes] >= self.settings.min_rows_to_split
        if tree.training.knows("gradients"):
            holds &= tree.sums.nodes.W[sides].min(axis=0) > float(tree.min_hessian)
        return {"exact": holds}

    def judge(self, node: int) -> Finding:
        own = wording.condition(self.tree, node)
        faults = self._faults(node, f"The split {own} leaves")
        found = (self.finding(node, *each, own, "an admissible split") for each in faults)
        return worst_finding([passed(self.rule), *found])

    def _faults(self, node: int, leaves: str) -> Iterator[tuple[Verdict, str, str]]:
        """The verdict, cause and message of each limit that the split breaks."""
        tree, settings = self.tree, self.settings
        if not (fewest := min(map(len, tree.sides(node)))):
            yield "wrong", "empty-child", f"{leaves} a child without rows."
        elif fewest < settings.min_rows and not self._may_estimate_enough(node):
            message = f"{leaves} {fewest} rows in a child, and needs {settings.min_rows}."
            yield "wrong", "small-child", message
        elif tree.n[node] < (least := settings.min_rows_to_split):
            yield "wrong", "late-stop", f"A node needs {least} rows to be split, and it has fewer."
        for part in (
            map(tree.sums.part, tree.sides(node)) if tree.training.knows("gradients") else ()
        ):
            if (lacking := tree.min_hessian - part.W) > 0:
                limit = f"the least H is {wording.number(tree.min_hessian)}"
                message = f"{leaves} a child with {wording.sums(part)}, and {limit}."
                if lacking <= part.W_error + tree.min_hessian_error:
                    yield "rounding", "weight-limit", message
                else:
                    yield "wrong", "small-child", message

    def _may_estimate_enough(self, node: int) -> bool:
        """Whether LightGBM may have estimated enough rows for both children [boost.counts]."""
        tree, column = self.tree, self.tree.column[node]
        if not (tree.traits.counts_from_hessians and tree.training.knows("gradients")):
            return tree.traits.counts_from_hessians
        histogram = histogram_of_rows(tree, tree.rows(node), column)
        (low,), (high,) = estimated_rows(histogram, tree.bins[column], "certain")
        for rows in tree.sides(node):
            is_in = np.isin(histogram.codes, tree.bins[column].codes[rows])
            if has_rows(high[is_in].sum(), low[is_in].sum(), tree.n[node], self.settings.min_rows):
                return True
        return False


class ThresholdCheck(NodeCheck):
    rule, needs = "boost.threshold", None

    def nodes(self) -> Indices:
        """The splits on columns whose edges are known, or whose midpoints are."""
        tree, nodes, knows_rows = self.tree, super().nodes(), self.tree.training.knows("rows")
        is_known = [
            knows_rows if each.kind == "midpoints" else bool(each.edges) for each in tree.bins
        ]
        return np.extract(np.take(is_known, tree.column[nodes]), nodes)

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        tree, is_edge = self.tree, np.zeros(len(nodes), dtype=bool)
        for column in np.unique(tree.column[nodes]).tolist():
            own = tree.column[nodes] == column
            if tree.bins[column].edges is not None:
                is_edge[own] = tree.bins[column].allows(tree.stored.threshold[nodes[own]])
        return {"exact": is_edge}

    def judge(self, node: int) -> Finding:
        tree, column, threshold = (
            self.tree,
            self.tree.column[node],
            self.tree.stored.threshold[node],
        )
        if tree.bins[column].kind != "midpoints":
            if self.screen(np.array([node]))["exact"][0]:
                return passed(self.rule)
            due = "an edge of one of the column's bins"
        else:
            below, above = (tree.training.X[rows, column] for rows in tree.sides(node))
            if np.isnan(below).all() or np.isnan(above).all():
                return passed(self.rule)
            low, high = np.nanmax(below), np.nanmin(above)
            middle = np.dtype(tree.traits.arithmetic).type(low / 2 + high / 2)
            if threshold == (high if middle == low and tree.stored.strict is not None else middle):
                return passed(self.rule)
            due = f"{wording.as_stored(tree, middle)}, the midpoint of the values on either side"
        own = wording.condition(tree, node)
        message = f"The threshold of {own} is not {due}."
        return self.finding(node, "wrong", "misplaced-threshold", message, own, due)


class UnseenMissingCheck(NodeCheck):
    rule, needs = "boost.unseen", "rows"

    def applies(self) -> bool:
        return self.tree.traits.unseen_to_more_rows

    def nodes(self) -> Indices:
        """The splits on columns that had no missing values."""
        nodes, has_missing = super().nodes(), [each.has_missing for each in self.tree.bins]
        return np.extract(~np.take(has_missing, self.tree.column[nodes]), nodes)

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        left, right = self.tree.n[self.tree.children[:, nodes]]
        return {"exact": self.tree.stored.missing_left[nodes] == (left > right)}

    def judge(self, node: int) -> Finding:
        left, right = map(len, self.tree.sides(node))
        flags = self.tree.stored.missing_left[node], left > right
        side, due = ("left" if flag else "right" for flag in flags)
        if side == due:
            return passed(self.rule)
        message = f"A missing value goes {side}, and the children have {left} and {right} rows."
        return self.finding(node, "wrong", "wrong-side", message, side, due)
