"""What the ties of a grown tree could change [split.tie-summary] [importance.ties]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, count, pairwise

from refcart.cart.engines import Engine
from refcart.cart.growing.search import Best, best_of
from refcart.cart.importance import decrease_terms
from refcart.cart.pruning.path import Shape, Step
from refcart.cart.ties.importance_bounds import ImportanceBounds
from refcart.cart.ties.summary import TieSummary, summary_of, topmost
from refcart.cart.tree import Summary, Tree
from refcart.data.table import is_missing
from refcart.exact import Exact, Number
from refcart.exact.sums import deferred_total


class TieEffects:
    """The ties of T_max, or of the tree at `step` of its path, which pruning at `alpha` gives."""

    def __init__(self, grown: Tree, engine: Engine, step: Step | None, alpha: Exact | None) -> None:
        self._grown, self._engine, self._alpha = grown, engine, alpha
        self._sample = grown.root.measured.sample
        self._shape: Shape = grown.shape
        if step:
            self._shape = [
                c if c and step.keeps_split(k) else None for k, c in enumerate(self._shape)
            ]
        self._grown_ties = list(compress(count(), grown.of_each_node("is_tied")))
        self._tied = {index for index in self._grown_ties if self._shape[index]}

    @cached_property
    def summary(self) -> TieSummary:
        found = summary_of(self._shape, self._tied, list(self._grown.of_each_node("n")).__getitem__)
        return found if found.tied else replace(found, caveat=self._caveat())

    def _caveat(self) -> str | None:
        # No branch below a node can outlast an α that is its whole risk.
        risks = (self._grown.nodes[index].measured.prune_risk for index in self._grown_ties)
        is_full = self._grown.n_leaves == self._sample.settings.max_leaf_nodes
        if any(is_full or risk > (self._alpha or 0) for risk in risks):
            return "ties in the branches that were pruned away could change what is kept"
        if is_full and len(set(gains := list(self._gains()))) < len(gains):
            return "two nodes have the same ΔR, and max_leaf_nodes may take either first"
        if self._sample.settings.missing == "surrogate" and self._shape[0] and self._has_missing():
            return "ties between surrogates were not looked for"
        return None

    def _has_missing(self) -> bool:
        return any(is_missing(cells).any() for cells in self._sample.table.X)

    def _gains(self) -> Iterator[Exact]:
        """The ΔR of each node that was split, or that only `max_leaf_nodes` stopped."""
        for node in self._grown.nodes:
            if node.stop in (None, "max_leaf_nodes") and (best := self._best(node.measured)):
                yield self._sample.decrease(best.candidates[0].left, best.candidates[0].right)

    def _best(self, node: Summary) -> Best | None:
        sample, engine = self._sample, self._engine
        columns = engine.leading_columns(sample, node.rows)
        return best_of(engine.best_in_column(sample, node.rows, j, None) for j in columns)

    def swaps(self, order: Sequence[int]) -> list[tuple[int, int]] | None:
        """The neighbours in this order of importance that a tie could swap.

        None if a tie could also change which splits are kept, so that any may be.
        """
        if not self.summary.may_depend_on_seed:
            return []
        is_full = self._grown.n_leaves == self._sample.settings.max_leaf_nodes
        if self._alpha is not None or is_full or not self._tied:
            return None
        tops = [self._grown.nodes[index] for index in topmost(self._shape, self._tied)]
        bounds = ImportanceBounds([(node.depth, node.measured) for node in tops], self._best)
        sure = self._sure_totals()
        return [(a, b) for a, b in pairwise(order) if bounds.may_swap(a, b, sure)]

    def _sure_totals(self) -> list[Number]:
        """Each column's decrease at the splits that are neither ties nor below one."""
        nodes, above = self._grown.nodes, [0] * (0 not in self._tied)
        for index in above:
            above += [child for child in self._shape[index] or () if child not in self._tied]
        splits = [(nodes[k].measured.rows, split) for k in above if (split := nodes[k].split)]
        terms = decrease_terms(self._sample, self._sample.table.X, splits)
        return list(map(deferred_total, terms))
