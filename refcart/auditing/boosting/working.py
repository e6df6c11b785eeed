"""The working of any one node, on request [boost.working]."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.bins import at_midpoints
from refcart.auditing.boosting.checks.numbers import LeafValueCheck
from refcart.auditing.boosting.checks.one_tree import checks_of
from refcart.auditing.boosting.checks.stops import StopCheck
from refcart.auditing.boosting.gradients import round_of
from refcart.auditing.boosting.search.any_rows import BinCandidate, BinSearch
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.errors import InputError


@np.errstate(all="ignore")
def working(training: Training, index: int, node: int | str) -> str:
    """The text on one node of the tree with this index. "L3" is the library's leaf 3."""
    if not 0 <= index < (count := len(training.ensemble.trees)):
        raise InputError(f"There is no tree {index}: they run from 0 to {count - 1}.")
    tree = BoostedTree(training, round_of(training, index), index)
    names = {str(wording.node_number(tree, each)): each for each in range(len(tree.is_leaf))}
    last = max(map(int, names))
    names |= {f"L{tree.stored.id_of(leaf)}": leaf for leaf in tree.leaves.tolist()}
    if str(node) not in names:
        raise InputError(f"Tree {index} has no node {node}. Its last is {last}.")
    return "\n".join(_lines(TreeSearch(tree), names[str(node)]))


def _lines(search: TreeSearch, node: int) -> Iterator[str]:
    tree, training = search.tree, search.tree.training
    number, own = wording.node_number(tree, node), tree.stored.id_of(node)
    leaf = f" (leaf {own})" if own != number else ""
    output = f", for output {tree.stored.output}" * (len(training.y) > 1)
    where = " and ".join(wording.path(tree, node)) or "the root"
    yield f"Node {number}{leaf} of {tree.name}, in round {tree.round.number + 1}{output}: {where}."
    for aspect, reason in training.unknowns:
        yield f"Not known: {reason or f'the {aspect}, since a setting was assumed.'}"
    if not tree.n[node]:
        yield "No row reaches it."
    elif training.knows("gradients") and tree.value_sums.gradients.is_in_range:
        yield (_value if tree.is_leaf[node] else _split)(search, node)
        if training.knows("search"):
            yield from (_why_a_leaf if tree.is_leaf[node] else _other_splits)(search, node)
        for finding in (check.judge(node) for check in checks_of(search) if node in check.nodes()):
            is_notable = finding.verdict in ("wrong", "harmful", "unchecked")
            yield f"[{finding.rule}] {finding.verdict}." + f" {finding.message}" * is_notable


def _value(search: TreeSearch, node: int) -> str:
    stored = search.tree.stored
    scaled = f" The model multiplies it by the learning rate, {stored.scale!r}."
    value = wording.as_stored(search.tree, stored.value[node, 0])
    working = LeafValueCheck(search).exactly(node)[1]
    return f"Its value is stored as {value}. {working}." + scaled * (stored.scale != 1)


def _why_a_leaf(search: TreeSearch, node: int) -> Iterator[str]:
    tree, settings, rows = search.tree, search.tree.settings, search.tree.rows(node)
    tried, gain = [j for j in search.columns if search.tried[j, node]], None
    for best in search.best_of(rows, tried)[:1]:
        yield _candidate(search, "Its best candidate", best)
        gain = search.gain(best).exact
    if tree.depth[node] == settings.max_depth:
        yield f"It is not split because its depth, {settings.max_depth}, is the limit."
    elif len(rows) < settings.min_rows_to_split:
        yield f"It is not split because a node needs {settings.min_rows_to_split} rows for that."
    elif gain is None:
        yield from _no_candidate(search, node, len(tried) < len(search.columns))
    elif gain <= 0 or gain < tree.min_gain:
        yield f"It is not split because a {wording.gain_needed(tree.min_gain)}"
    elif StopCheck(search).may_have_waited[node]:
        yield f"It is not split because the tree had {settings.max_leaves} leaves before its turn."
    elif gain <= tree.traits.gain_floor:
        yield f"It is not split because the library ignores gains up to {tree.traits.gain_floor}."


def _no_candidate(search: TreeSearch, node: int, has_fewer_columns: bool) -> Iterator[str]:
    tree, rules = search.tree, search.rules
    needs = [f"H of at least {wording.number(tree.min_hessian)}"] * bool(tree.min_hessian)
    if rules.min_rows > 1:
        estimated = ", as estimated from the Hessians" * rules.estimates_rows
        needs.append(f"{rules.min_rows} rows{estimated}")
    columns = " of a column that was still tried" * has_fewer_columns
    enough = " and ".join(needs) or "a row"
    yield f"It is not split because no cut{columns} leaves each child {enough}."
    free = BinSearch(tree)
    free.rules = rules._replace(min_rows=1, min_hessian=0.0)
    for best in free.best_of(tree.rows(node), search.columns, "plain")[:1]:
        yield _candidate(search, "Without limits, the best", best)


def _split(search: TreeSearch, node: int) -> str:
    tree, gains = search.tree, search.tree.stored.gain
    stored = "" if gains is None else f" It is stored as {wording.as_stored(tree, gains[node])}."
    gain = wording.gain_working(tree, search.own_gain(node))
    return f"It is split by {wording.condition(tree, node)}: {gain}.{stored}"


def _other_splits(search: TreeSearch, node: int) -> Iterator[str]:
    """The best split on another column, and any better one inside a bin [boost.bins]."""
    tree, rows = search.tree, search.tree.rows(node)
    for best in search.best_of(rows, (j for j in search.columns if j != tree.column[node]))[:1]:
        yield _candidate(search, "The best on another column", best)
    binned = [j for j, bins in enumerate(tree.bins) if bins.kind == "edges"]
    bins = [
        at_midpoints(tree.training.X[:, j]) if j in binned else b for j, b in enumerate(tree.bins)
    ]
    plain = BinSearch(BoostedTree(replace(tree.training, bins=bins), tree.round, tree.index))
    for best in plain.best_of(rows, (j for j in binned if j in plain.columns), "plain")[:1]:
        if best.split_score > search.own_split_score(node):
            yield _candidate(plain, "Plain CART, which has no bins, does better. Its best", best)


def _candidate(search: BinSearch, subject: str, candidate: BinCandidate) -> str:
    gain = wording.gain_working(search.tree, search.gain(candidate))
    return f"{subject} is {wording.candidate_condition(search.tree, candidate)}: {gain}."
