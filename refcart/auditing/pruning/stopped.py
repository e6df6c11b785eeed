"""Judging the pruning of a tree whose growth may have stopped early [dialect.cp-stop]."""

from collections.abc import Iterator
from fractions import Fraction

from msgspec import structs

from refcart.auditing.following import Followed
from refcart.auditing.pruning.cp_stop import stopped_growths
from refcart.auditing.pruning.path import judge_path
from refcart.auditing.pruning.subtree import benefits_in, indices_in, inner_nodes, judge_pruning
from refcart.auditing.ties.lawful import Inner, LawfulTrees
from refcart.cart.pruning.path import top_down
from refcart.exact import Exact
from refcart.formats.documents import TreeDocument


def as_far_as_grown(tree: Followed, grown: Followed) -> Followed:
    """`grown`, cut where growth may have stopped early if that explains `tree` better."""
    if not (tree.case.estimates_cp and grown.is_sound) or not (least := _faults(tree, grown)):
        return grown
    closest = grown
    for other in _stopped_trees(grown):
        if indices_in(tree, other) and (faults := _faults(tree, other)) < least:
            closest, least = other, faults
        if not least:
            break
    return closest


def _faults(tree: Followed, grown: Followed) -> int:
    pairs, path = judge_pruning(tree, grown), tree.case.answer.path
    findings = [*(finding for _, finding in pairs), *(judge_path(grown, path) if path else ())]
    return sum(finding.verdict in ("harmful", "wrong") for finding in findings)


def _stopped_trees(grown: Followed) -> Iterator[Followed]:
    lawful, alpha = LawfulTrees(grown.options(0)), grown.case.alpha or Fraction(0)
    shown = dict.fromkeys(map(grown.options, grown.leaves)) | inner_nodes(grown)
    for inner in dict.fromkeys(map(frozenset, stopped_growths(lawful, alpha, shown))):
        shape = [pair if grown.options(k) in inner else None for k, pair in enumerate(grown.shape)]
        indices = {old: new for new, old in enumerate(top_down(shape))}
        nodes = [
            structs.replace(grown.nodes[old], left=indices[pair[0]], right=indices[pair[1]])
            if (pair := shape[old])
            else structs.replace(grown.nodes[old], split=None, left=None, right=None, value=0)
            for old in indices
        ]
        yield Followed(grown.case, TreeDocument(nodes=nodes), grown.name)


def stopped_leaves(tree: Followed) -> tuple[set[int], bool]:
    """The leaves of a pruned tree that the early stop explains, and whether that list is whole."""
    if not tree.is_sound:
        return set(), False
    root, alpha, shown = tree.options(0), tree.alpha or Fraction(0), inner_nodes(tree)
    growths = stopped_growths(LawfulTrees(root), alpha, shown)
    leaves = {index: tree.options(index) for index in tree.leaves}

    def given_by(inner: Inner) -> set[int]:
        benefits = benefits_in(inner, root, alpha + root.arithmetic.alpha_slack)
        return {index for index, at in leaves.items() if benefits[at] <= 0}

    fitting = (inner for inner in growths if shown.keys() <= inner.keys())
    return set().union(*map(given_by, fitting)), growths.is_complete


def least_estimate(tree: Followed, index: int, alpha: Exact) -> Exact:
    """A lower bound on the node's estimate, whatever grew below the leaves before it."""
    estimate = tree.options(0).node.prune_risk
    for node in tree.way_to(index)[1:]:
        parent = tree.parents[node]
        first = (tree.shape[parent] or (node,))[0]
        risk = tree.options(parent).node.prune_risk
        bound = risk if node == first else risk - tree.options(first).node.prune_risk
        estimate = min(estimate, bound) - alpha
    return estimate
