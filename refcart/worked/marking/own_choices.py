"""A student's own counts, splits and cuts, which change what later questions are about."""

import copy
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from refcart.cart.growing.candidates import Candidate, candidates, group
from refcart.cart.pruning.path import Shape, top_down
from refcart.data.table import Rows
from refcart.worked.claims import pruning
from refcart.worked.claims.context import ClaimContext, FileContext
from refcart.worked.claims.nodes import class_counts
from refcart.worked.claims.quantities import QUANTITIES
from refcart.worked.claims_file import as_list
from refcart.worked.marking.own_numbers import Sources
from refcart.worked.marking.scheme import judge_alone
from refcart.worked.printed import read_number
from refcart.worked.ties import partition

_Variants = Iterator[tuple[ClaimContext, Sources]]

# These need nothing but the class counts of a node, or of its children.
_OF_A_NODE = {"impurity", "share", "shares", "label", "rule", "rows", "deviance"}
_OF_CHILDREN = {"split_impurity", "decrease", "gain_ratio", "split_information", "twoing"}
_OF_CHILDREN |= {"split_deviance", "deviance_reduction", "improve", "accuracy", "error_rate"}


def step_of(context: ClaimContext) -> int:
    """The k of the T_k that a claim is about."""
    if context.claim.leaves is None:
        return context.claim.step or 0
    return pruning.path_step(context, context.tree).index


def nodes_answered(context: ClaimContext) -> set[int]:
    """The indices of the nodes that the answer names."""
    return set(map(context.tree.index_of, as_list(context.claim.printed)))


def parent_rows(context: ClaimContext) -> Rows | None:
    """The rows of the parent, if the claim is about a node that `where` picks."""
    if (where := as_list(context.claim.where)) and context.claim.split is None:
        return context.with_keys(where=where[:-1]).rows
    return None


class OwnChoices:
    """The student's wrong counts, splits and cuts. Right ones need no record."""

    def __init__(self) -> None:
        self._counts: dict[bytes, tuple[list[Fraction], Sources]] = {}
        self._splits: dict[bytes, Candidate] = {}
        self._split_sources: Sources = frozenset()
        self.links: dict[int, tuple[set[int], Sources]] = {}
        """The nodes that were cut from each T_k."""
        self.best_tree: tuple[int, Sources] | None = None
        """The leaves of the tree that was taken for the one of least risk."""

    def remember(self, asked: ClaimContext, own: ClaimContext, sources: Sources) -> None:
        """Record a wrong choice. `own` is the question as the earlier choices change it."""
        claim = asked.claim
        if not sources:
            return
        if claim.quantity == "counts" and asked.has_table:
            self._remember_counts(asked, sources)
        elif claim.quantity == "best_split" and claim.among is None:
            self._remember_split(own, sources)
        elif claim.quantity == "weakest_link" and claim.pruned is None:
            k, named = step_of(asked), nodes_answered(asked)
            shape = self.pruned_before(asked, k)[0]
            if shape and named <= {t for t in top_down(shape) if shape[t]}:
                self.links[k] = named, sources
        elif claim.quantity == "chosen_subtree" and not asked.settings.se_rule:
            self.best_tree = int(read_number(claim.printed)), sources

    def _remember_counts(self, context: ClaimContext, sources: Sources) -> None:
        printed, width = as_list(context.claim.printed), len(context.sample.table.targets[0].levels)
        of_children = all(isinstance(each, list) for each in printed)
        nodes = context.children if of_children else [context.rows]
        for rows, texts in zip(nodes, printed if of_children else [printed], strict=False):
            counts = list(map(read_number, texts))
            if len(counts) == width and min(counts) >= 0 and any(counts):
                self._counts[rows.tobytes()] = counts, sources

    def _remember_split(self, context: ClaimContext, sources: Sources) -> None:
        sample, rows = context.sample, context.rows
        question = context.question(str(context.claim.printed))
        children = partition(question.children(sample.table, rows))
        if judge_alone(context).holds:
            return
        for each in candidates(sample, group(sample, rows, question.column)):
            if partition(each.split.divide(sample.table.X, rows)) == children:
                self._splits[rows.tobytes()] = each
                self._split_sources |= sources
                return

    def variants_of(self, context: ClaimContext, grows_a_tree: bool) -> _Variants:
        """The question as each kind of the student's own choices changes it, with its sources."""
        claim = context.claim
        keys = QUANTITIES[claim.quantity].keys
        if self._counts and context.has_table and context.settings.task == "classification":
            yield from self._on_own_counts(context)
        if self._splits and grows_a_tree:
            own = context.with_keys()
            own.shared = FileContext(context.shared.source, dict(self._splits))
            yield own, self._split_sources
        if self.links and claim.step and "pruned" in keys:
            shape, sources = self.pruned_before(context, claim.step)
            if shape and sources:
                cut = [
                    name for name, pair in zip(context.tree.names, shape, strict=True) if not pair
                ]
                yield context.with_keys(step=None, pruned=[*cut, *(claim.pruned or ())]), sources
        of_the_best = claim.estimates is not None and claim.leaves is None and "leaves" in keys
        if self.best_tree and of_the_best:
            yield context.with_keys(leaves=self.best_tree[0]), self.best_tree[1]

    def _on_own_counts(self, context: ClaimContext) -> _Variants:
        claim, settings = context.claim, context.settings
        of_children = claim.quantity in _OF_CHILDREN and claim.split is not None
        is_plain = not (settings.priors or settings.loss or settings.class_weight)
        if not is_plain or not (of_children or claim.quantity in _OF_A_NODE):
            return
        nodes = context.children if of_children else [context.rows]
        counts, sources = zip(*(self._own_counts(context, rows) for rows in nodes), strict=True)
        if any(sources):
            texts = [list(map(str, each)) for each in counts]
            no_node = dict.fromkeys(("where", "node", "row", "at_depth", "split"))
            own = context.with_keys(counts=texts if of_children else texts[0], **no_node)
            own.shared = copy.copy(context.shared)
            classes = list(map(str, context.sample.table.targets[0].levels))
            own.shared.file = replace(context.shared.file, classes=classes)
            yield own, frozenset().union(*sources)

    def _own_counts(self, context: ClaimContext, rows: Rows) -> tuple[list[Fraction], Sources]:
        return self._counts.get(rows.tobytes(), (class_counts(context.sample, rows), frozenset()))

    def counts_by_subtraction(self, context: ClaimContext) -> Iterator[Sources]:
        """Yield the sources, if the answer is the parent's counts minus the sibling's."""
        if (parent := parent_rows(context)) is not None:
            whole, above = self._own_counts(context, parent)
            other, beside = self._own_counts(context, np.setdiff1d(parent, context.rows))
            rest = [a - b for a, b in zip(whole, other, strict=True)]
            if rest == list(map(read_number, as_list(context.claim.printed))):
                yield above | beside

    def pruned_before(self, context: ClaimContext, k: int) -> tuple[Shape | None, Sources]:
        """The student's own T_k. Where they named no link, the weakest ones are cut."""
        tree, sources = context.tree, frozenset[str]()
        if tree.branch_totals and not k:
            return None, sources
        cut = {t for t in range(len(tree.shape)) if not tree.path[0].keeps_split(t)}
        for step in range(min(k, len(tree.shape))):
            weakest = set(pruning.least(pruning.links(tree, tree.subtree(cut))))
            named, own = self.links.get(step, (weakest, frozenset()))
            cut, sources = cut | named, sources | own
        return tree.subtree(cut), sources
