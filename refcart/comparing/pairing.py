"""Putting two models into the same terms, and pairing their trees [compare.pairing]."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refcart.comparing.cuts import MemberTree
from refcart.comparing.side import Side
from refcart.formats.ensemble import UNIT_ROUNDOFF, Ensemble, FloatTree, Levels
from refcart.formats.ensemble_rows import InputColumns, indices_among, label_key


class NoProof(Exception):
    """The models cannot be compared tree by tree. The message says why."""


def aligned(sides: Sequence[Side], columns: InputColumns) -> tuple[Ensemble, Ensemble]:
    """Both sides' ensembles, with the same codes for levels and the same scores."""
    for side in sides:
        if side.ensemble is None:
            raise NoProof(f"the trees of {side.name} cannot be read. {side.why_unreadable}".strip())
    one, other = (_recoded(side.ensemble, columns) for side in sides if side.ensemble)
    if one.link == "identity" and bool(one.classes) != bool(other.classes):
        raise NoProof("only one of them is known to be a classifier.")
    keys = [list(map(label_key, side.classes or ())) for side in sides]
    if not all(side.has_shares for side in sides):
        every = sorted({*keys[0], *keys[1]})
        return _by_label(one, keys[0], every), _by_label(other, keys[1], every)
    if all(side.has_labels for side in sides) and all(keys) and keys[0] != keys[1]:
        raise NoProof("they name their classes differently.")
    return _with_same_scores(one, other), _with_same_scores(other, one)


def _recoded(ensemble: Ensemble, columns: InputColumns) -> Ensemble:
    """The ensemble, rewritten to take the codes that both sides share for levels."""
    codes = {j: indices_among(columns.levels[j], own) for j, own in ensemble.categories.items()}
    codes = {j: each for j, each in codes.items() if (each != np.arange(len(each))).any()}

    def recoded(tree: FloatTree) -> FloatTree:
        levels, is_recoded = dict(tree.levels), np.isin(tree.column, list(codes))
        for node in np.flatnonzero(is_recoded & (tree.left >= 0)).tolist():
            goes_left = tree.goes_left(node, codes[tree.column[node]].astype(np.float64))
            left = frozenset(map(float, np.flatnonzero(goes_left)))
            levels[node] = Levels(left, frozenset(), False)
        zeros = None if tree.zero_is_missing is None else tree.zero_is_missing & ~is_recoded
        return replace(tree, levels=levels, zero_is_missing=zeros)

    return replace(ensemble, trees=list(map(recoded, ensemble.trees))) if codes else ensemble


def _by_label(ensemble: Ensemble, own: list[str], every: list[str]) -> Ensemble:
    """A single tree, in which each leaf has a share of 1 for its label, among `every` label."""
    tree = ensemble.trees[0]
    if len(ensemble.trees) > 1 or ensemble.link != "identity" or tree.value.shape[1] != len(own):
        raise NoProof("one of them has only labels, and the other works its own out.")
    value = np.array(own)[tree.value.argmax(axis=1)][:, None] == np.array(every)
    tree = replace(tree, value=value.astype(np.float64), scale=1.0)
    return replace(ensemble, trees=[tree], base=np.zeros(len(every)))


def _with_same_scores(own: Ensemble, other: Ensemble) -> Ensemble:
    """Keep only the second of two shares that sum to 1, if the other side has only that one."""
    trees = own.predicting
    if not (own.classes and own.link == "identity" and (len(own.base), len(other.base)) == (2, 1)):
        return own
    for tree in trees:
        shares = tree.leaf_values
        if (
            shares.shape[1] != 2
            or (abs(shares.sum(axis=1) - 1) > 8 * UNIT_ROUNDOFF[own.stored]).any()
        ):
            return own
    seconds = [replace(tree, value=tree.value[:, 1:]) for tree in trees]
    return replace(own, trees=seconds, base=own.base[1:])


def paired_trees(one: Ensemble, other: Ensemble) -> list[tuple[MemberTree, MemberTree]]:
    """Give each tree of `one` a partner.

    The first choice is a lookalike at the same index, then any lookalike, then a tree of the same
    output, and then any tree.
    """
    sizes = len(one.predicting), len(other.predicting)
    if sizes[0] != sizes[1] or not sizes[0]:
        raise NoProof(f"they have {sizes[0]:,} and {sizes[1]:,} trees.")
    if (one.link, len(one.base), one.median) != (other.link, len(other.base), other.median):
        raise NoProof("they make their predictions from their trees in different ways.")
    if one.median and [t.scale for t in one.trees] != [t.scale for t in other.trees]:
        raise NoProof("they weigh their trees differently.")
    firsts, seconds = ([MemberTree(each, k) for k in range(sizes[0])] for each in (one, other))
    fingerprints = {member: _fingerprint(member) for member in (*firsts, *seconds)}
    partners = {
        a: b for a, b in zip(firsts, seconds, strict=True) if fingerprints[a] == fingerprints[b]
    }
    for key in (fingerprints.__getitem__, lambda member: member.tree.output, lambda member: 0):
        free, taken = defaultdict(list), set(partners.values())
        for b in reversed([b for b in seconds if b not in taken]):
            free[key(b)].append(b)
        partners |= {a: free[key(a)].pop() for a in firsts if a not in partners and free[key(a)]}
    return [(a, partners[a]) for a in firsts]


def _fingerprint(member: MemberTree) -> object:
    """Equal for most trees that are the same, and unequal for most others."""
    tree = member.tree
    total = abs(member.scale * tree.leaf_values).sum()
    return tree.output, len(tree.left), int(tree.column[member.inner].sum()), f"{total:.3e}"
