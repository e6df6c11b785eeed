"""The values that the columns of both sides can take."""

from collections.abc import Sequence

import numpy as np

from refcart.comparing.boxes import InputDomain
from refcart.comparing.cuts import LARGEST, MemberTree, shortened
from refcart.formats.ensemble import Ensemble, Floats
from refcart.formats.ensemble_rows import InputColumns

_MOST_WHOLE = 1000
_FIRST_TREES = 10


def domain_of(
    columns: InputColumns,
    X: Floats | None,
    guides: Sequence[Ensemble],
    whole: set[int],
    doubles: bool,
    missing: bool,
) -> InputDomain:
    """[compare.domain]"""
    width = len(columns.names)
    if X is None:  # The first splits stand in for the data.
        column, cut = _cuts(guides[:1], _FIRST_TREES)
        typical = np.array([_middle(cut[column == j]) for j in range(width)])
    else:
        typical = np.array([_middle(X[:, j]) for j in range(width)])
    levels = {j: np.arange(max(len(each), 1), dtype=float) for j, each in columns.levels.items()}
    listed: dict[int, set[float]] = {j: set() for j in whole}
    for guide in guides:
        for tree in guide.predicting:
            for node, each in tree.levels.items():
                if (j := int(tree.column[node])) in listed or guide.has_categorical_splits:
                    listed.setdefault(j, set()).update(each.left, each.right)
    if unnamed := listed.keys() - levels.keys():
        column, cut = _cuts(guides, None)
        for j in unnamed:
            given = () if X is None else np.unique(X[abs(X[:, j]) < LARGEST, j])
            levels[j] = _with_whole_numbers(np.array([*listed[j], *given]), cut[column == j])
    typical = shortened(typical)
    for j, codes in levels.items():
        typical[j] = codes[abs(codes - typical[j]).argmin()]
    return InputDomain(typical, levels, doubles, missing)


def _with_whole_numbers(levels: Floats, cuts: Floats) -> Floats:
    """The levels, and a whole number from each run of others that the splits could tell apart."""
    levels = levels[abs(levels) < LARGEST]
    near = np.floor(np.concatenate([levels, cuts, [0]]))
    whole = np.concatenate([near, near + 1, np.arange(min(near.max(), _MOST_WHOLE))])
    return np.unique(np.concatenate([levels, whole[whole >= 0]]))


def _cuts(guides: Sequence[Ensemble], most_trees: int | None) -> tuple[Floats, Floats]:
    """The column and the inputs at which each split turns."""
    found = [np.zeros((2, 0))]
    for guide in guides:
        for k in range(len(guide.predicting))[:most_trees]:
            member = MemberTree(guide, k)
            nodes = np.setdiff1d(member.inner, list(member.tree.levels)).astype(np.intp)
            found.append(np.array([member.tree.column[nodes], member.cut[nodes]]))
            if most_trees is None:
                more = member.more_cuts.items()
                found += [np.array([0 * each + member.tree.column[n], each]) for n, each in more]
    column, cut = np.hstack(found)
    return column[abs(cut) < LARGEST], cut[abs(cut) < LARGEST]


def _middle(values: Floats) -> float:
    values = np.sort(values[abs(values) < LARGEST])
    return float(values[len(values) // 2]) if len(values) else 0.0
