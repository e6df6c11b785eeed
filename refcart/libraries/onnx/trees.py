"""The trees in the attributes of ONNX's three tree operators [readers.onnx-graph]."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from refcart import limits
from refcart.errors import LimitError
from refcart.formats.ensemble import Flags, Floats, FloatTree, Indices, Levels

_NAMES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER")
_LEQ, _LT, _GTE, _GT, _EQ, _NEQ, _MEMBER, _LEAF = range(8)
_MODES = {f"BRANCH_{name}".encode(): k for k, name in enumerate(_NAMES)} | {b"LEAF": _LEAF}


class Nodes(NamedTuple):
    """The nodes of all the trees, and the weights of the leaves. Nodes may share a child."""

    roots: Indices
    ids: Indices
    mode: Indices
    column: Indices
    threshold: Floats
    yes: Indices
    no: Indices
    missing_yes: Flags
    members: Mapping[int, frozenset[float]]
    leaf: Indices
    target: Indices
    weight: Floats


def numbers(attributes: Mapping[str, Any], name: str) -> Floats:
    """An attribute's floats. From opset 3, they may be given as a tensor of doubles."""
    listed = attributes.get(f"{name}_as_tensor", attributes.get(name, ()))
    return np.asarray(listed, dtype=np.float64).ravel()


def listed_nodes(attributes: Mapping[str, Any], prefix: str) -> Nodes:
    """Read `TreeEnsembleRegressor` or `TreeEnsembleClassifier`, which number nodes by tree."""
    trees, ids = attributes["nodes_treeids"], attributes["nodes_nodeids"]
    stride = int(ids.max()) + 1
    order = np.argsort(keys := trees * stride + ids, kind="stable")
    ordered = keys[order]
    if (ordered[1:] == ordered[:-1]).any():
        raise ValueError("two nodes of a tree have the same id")

    def find(tree: Indices, node: Indices) -> Indices:
        wanted = tree * stride + node
        found = order[np.minimum(np.searchsorted(ordered, wanted), len(order) - 1)]
        if (ids[found] != node).any() or (trees[found] != tree).any():
            raise ValueError("it names a node that it does not have")
        return found

    mode = np.fromiter(map(_MODES.__getitem__, attributes["nodes_modes"]), np.intp)
    yes, no = (
        find(trees, np.where(mode == _LEAF, ids, attributes[f"nodes_{side}nodeids"]))
        for side in ("true", "false")
    )
    return Nodes(
        np.sort(np.unique(trees, return_index=True)[1]),
        ids,
        mode,
        attributes["nodes_featureids"],
        numbers(attributes, "nodes_values"),
        yes,
        no,
        attributes.get("nodes_missing_value_tracks_true", 0 * ids) > 0,
        {},
        find(attributes[f"{prefix}_treeids"], attributes[f"{prefix}_nodeids"]),
        attributes[f"{prefix}_ids"],
        numbers(attributes, f"{prefix}_weights"),
    )


def indexed_nodes(attributes: Mapping[str, Any]) -> Nodes:
    """Read opset 5's `TreeEnsemble`, which has separate lists of splits and of leaves."""
    mode, target = attributes["nodes_modes"].astype(np.intp), attributes["leaf_targetids"]
    if ((mode < 0) | (mode >= _LEAF)).any():
        raise ValueError("a node has an unknown mode")

    def padded(values: Any, filler: Any = 0) -> Any:
        return np.concatenate([values, np.full(len(target), filler)])

    yes, no = (
        attributes[f"nodes_{side}nodeids"] + len(mode) * attributes[f"nodes_{side}leafs"]
        for side in ("true", "false")
    )
    listed = numbers(attributes, "membership_values")
    sets = np.split(listed, np.flatnonzero(np.isnan(listed)) + 1)
    members = (frozenset(each[~np.isnan(each)].tolist()) for each in sets)
    return Nodes(
        attributes["tree_roots"],
        np.concatenate([np.arange(len(mode)), np.arange(len(target))]),
        padded(mode, _LEAF),
        padded(attributes["nodes_featureids"]),
        padded(numbers(attributes, "nodes_splits")),
        padded(yes),
        padded(no),
        padded(attributes.get("nodes_missing_value_tracks_true", 0 * mode)) > 0,
        dict(zip(np.flatnonzero(mode == _MEMBER).tolist(), members, strict=False)),
        len(mode) + np.arange(len(target)),
        target,
        numbers(attributes, "leaf_weights"),
    )


def trees_of(nodes: Nodes, n_scores: int, scale: float) -> list[FloatTree]:
    """Separate the nodes into trees, and add up the weights of each leaf."""
    if len({len(each) for each in nodes[1:8]}) > 1 or len({len(each) for each in nodes[9:]}) > 1:
        raise ValueError("its lists of nodes differ in length")
    if ((nodes.target < 0) | (nodes.target >= n_scores)).any():
        raise ValueError("a leaf adds to an output that the model does not have")
    origin, tree, first = _unfolded(nodes)
    order = np.argsort(tree, kind="stable")
    starts = np.searchsorted(tree[order], np.arange(len(nodes.roots) + 1))
    local = np.empty_like(order)
    local[order] = np.arange(len(order)) - starts[tree[order]]
    by_leaf = np.argsort(nodes.leaf, kind="stable")
    offsets = np.concatenate([[0], np.bincount(nodes.leaf, minlength=len(nodes.mode)).cumsum()])
    trees = []
    for start, end in pairwise(starts):
        own, child = origin[order[start:end]], first[order[start:end]]
        counts = (offsets[own + 1] - offsets[own]) * (child < 0)
        at = np.repeat(np.arange(len(own)), counts)
        weights = by_leaf[np.arange(len(at)) + (offsets[own] - counts.cumsum() + counts)[at]]
        targets = nodes.target[weights]
        output = int(targets.min()) if len(targets) else 0
        value = np.zeros((len(own), int(targets.max(initial=0)) - output + 1))
        np.add.at(value, (at, targets - output), nodes.weight[weights])
        value[child >= 0] = np.nan
        yes, no = (np.where(child < 0, -1, local[child + k]) for k in (0, 1))
        trees.append(_tree(nodes, own, yes, no, value, output, scale))
    return trees


def _unfolded(nodes: Nodes) -> tuple[Indices, Indices, Indices]:
    """Copy each node once for every path to it.

    Returns, for each copy, its original, its tree, and its first child or -1.
    """
    level, tree, total = nodes.roots, np.arange(len(nodes.roots)), 0
    most = min(max(100 * len(nodes.mode), 10**5), len(nodes.mode) + limits.UNFOLDED_NODES)
    parts: list[tuple[Indices, Indices, Indices]] = []
    while len(level):
        total += len(level)
        if level.min() < 0:
            raise ValueError("it names a node that it does not have")
        if total > most or len(parts) > len(nodes.mode):
            raise LimitError(
                f"The ONNX trees have a cycle, or share branches that make over {most:,} nodes."
            )
        inner = nodes.mode[level] != _LEAF
        parts.append((level, tree, np.where(inner, total + 2 * (inner.cumsum() - 1), -1)))
        level = np.column_stack([nodes.yes[level[inner]], nodes.no[level[inner]]]).ravel()
        tree = np.repeat(tree[inner], 2)
    origin, tree, first = (np.concatenate(each) for each in zip(*parts, strict=True))
    return origin, tree, first


def _tree(
    nodes: Nodes, own: Indices, yes: Indices, no: Indices, value: Floats, output: int, scale: float
) -> FloatTree:
    mode, threshold = nodes.mode[own], nodes.threshold[own]
    is_swapped = (mode == _GTE) | (mode == _GT) | (mode == _NEQ)
    levels = {}
    for node in np.flatnonzero((mode >= _EQ) & (mode != _LEAF)).tolist():
        listed = nodes.members[own[node]] if mode[node] == _MEMBER else [float(threshold[node])]
        levels[node] = Levels(frozenset(listed), frozenset(), False)
    return FloatTree(
        np.where(is_swapped, no, yes),
        np.where(is_swapped, yes, no),
        nodes.column[own],
        threshold,
        (nodes.missing_yes[own] | (mode == _NEQ)) != is_swapped,  # NaN is unequal to everything.
        value,
        output,
        scale,
        strict=(mode == _LT) | (mode == _GTE),
        levels=levels,
        ids=nodes.ids[own],
    )
