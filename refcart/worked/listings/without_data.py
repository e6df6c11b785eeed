"""Judging a listing by its own numbers [listing.without-data]."""

from dataclasses import replace
from fractions import Fraction

from refcart.worked.listings import consistency
from refcart.worked.listings.assumptions import Assumptions
from refcart.worked.listings.cp_table import cp_results
from refcart.worked.listings.model import Listed
from refcart.worked.listings.tree_numbers import tree_results
from refcart.worked.results import Result, about, uncheckable
from refcart.worked.risk_tree import RiskTree


def judge_alone(listed: Listed, assumed: Assumptions) -> tuple[list[Result], RiskTree | None]:
    """The results, and the tree's risks if the listing gives them."""
    results, tree, n = list[Result](), None, None
    if listed.nodes:
        if n := listed.nodes[0].n:
            may_strand = assumed.given.get("missing") == "surrogate"
            results += consistency.NodeSums(listed, assumed, may_strand).results()
        else:
            results += consistency.labels_by_weight(listed, assumed.classes)
        results.append(about("why the leaves stop", uncheckable("It needs the rows.")))
        tree = printed_risks(listed, assumed)
    results += cp_results(listed, tree, int(n.value) if n else None, assumed.counts_rows)
    return [*results, *tree_results(listed, {}, [])], tree


def printed_risks(listed: Listed, assumed: Assumptions) -> RiskTree | None:
    """The nodes' risks, from their printed losses or else from the leaves' class weights."""
    root = listed.nodes[0]
    has_squares = assumed.settings.criterion == "squared_error" and not assumed.weighted
    if not root.n or not (root.loss or has_squares):
        return _risks_of_weights(listed, assumed)
    losses = list(filter(None, map(consistency.printed_loss, listed.nodes)))
    if len(losses) < len(listed.nodes):
        return None
    spans = [loss.times(1 / root.n.value) for loss in losses]
    errors = [] if assumed.counts_rows else [span.high - span.middle for span in spans]
    return RiskTree([], listed.shape, [span.middle for span in spans], root.n.value, errors=errors)


def _risks_of_weights(listed: Listed, assumed: Assumptions) -> RiskTree | None:
    nodes = listed.nodes
    is_summary = nodes[0].weights and nodes[0].shares
    if is_summary and (not assumed.counts_rows or any(node.remaining for node in nodes)):
        return None
    counts = {
        index: [weight.value for weight in node.weights]
        for index, node in enumerate(nodes)
        if not node.children
    }
    if not all(any(each) and min(each) >= 0 for each in counts.values()):
        return None
    # The printed weights have the class weights in them already.
    settings = replace(assumed.settings, class_weight=None)
    tree = RiskTree.of_counts([], listed.shape, counts, None, settings)
    # Rounded weights make the path inexact, though no bound on its risks is worked out.
    is_rounded = any(count % 1 for each in counts.values() for count in each)
    return replace(tree, errors=[Fraction(0)] * len(nodes)) if is_rounded else tree
