"""Two sides, written with the same codes for levels and the same scores [compare.pairing]."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refcart.comparing.pairs import UNITS
from refcart.comparing.side import Side
from refcart.formats.ensemble import Ensemble, FloatTree, Levels
from refcart.formats.ensemble_rows import InputColumns, label_key


class NoProof(Exception):
    """Its text says why."""


def aligned(sides: Sequence[Side], columns: InputColumns) -> tuple[Ensemble, Ensemble]:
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
    return _with_like_scores(one, other), _with_like_scores(other, one)


def _recoded(ensemble: Ensemble, columns: InputColumns) -> Ensemble:
    codes = {j: columns.codes_among(j, own) for j, own in ensemble.categories.items()}
    codes = {j: each for j, each in codes.items() if (each != np.arange(len(each))).any()}

    def recoded(tree: FloatTree) -> FloatTree:
        levels = dict(tree.levels)
        for node in np.flatnonzero(np.isin(tree.column, list(codes)) & (tree.left >= 0)).tolist():
            goes_left = tree.goes_left(node, codes[tree.column[node]])
            left = frozenset(map(float, np.flatnonzero(goes_left)))
            levels[node] = Levels(left, frozenset(), False)
        return replace(
            tree,
            levels=levels,
            zero_is_missing=None
            if tree.zero_is_missing is None
            else tree.zero_is_missing & ~np.isin(tree.column, list(codes)),
        )

    return replace(ensemble, trees=list(map(recoded, ensemble.trees))) if codes else ensemble


def _by_label(ensemble: Ensemble, own: list[str], every: list[str]) -> Ensemble:
    """A lone tree, with a share of 1 for the label of each leaf."""
    tree = ensemble.trees[0]
    if len(ensemble.trees) > 1 or ensemble.link != "identity" or tree.value.shape[1] != len(own):
        raise NoProof("one of them has only labels, and the other works its own out.")
    value = np.array(own)[tree.value.argmax(axis=1)][:, None] == np.array(every)
    tree = replace(tree, value=value.astype(np.float64), scale=1.0)
    return replace(ensemble, trees=[tree], base=np.zeros(len(every)))


def _with_like_scores(own: Ensemble, other: Ensemble) -> Ensemble:
    """Two shares that sum to 1 are cut down to the second, if the other side keeps only that."""
    trees = own.predicting
    if not (own.classes and own.link == "identity" and (len(own.base), len(other.base)) == (2, 1)):
        return own
    for tree in trees:
        shares = tree.value[tree.left < 0]
        if shares.shape[1] != 2 or (abs(shares.sum(axis=1) - 1) > 8 * UNITS[own.stored]).any():
            return own
    seconds = [replace(tree, value=tree.value[:, 1:]) for tree in trees]
    return replace(own, trees=seconds, base=own.base[1:])
