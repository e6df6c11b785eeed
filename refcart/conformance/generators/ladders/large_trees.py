"""Tables that grow a deep or a large tree, and small tables with many queries or folds."""

from dataclasses import replace

import numpy as np

from refcart.conformance.generators.case_data import CaseData, float_cells
from refcart.conformance.generators.ladders.source import LadderSource


def depth(source: LadderSource) -> CaseData:
    """Alternating targets, which are split off one at a time from one end."""
    cut = source.sometimes("max_depth")
    links = source.size + 2 * cut
    # Two rows with the same x keep the cut at the other end from tying.
    x = np.r_[0, np.arange(links + 1)] * source.in_rotation((1, -1))
    data = source.shuffled_rows(source.table([x], np.arange(links + 2) % 2))
    data = replace(data, queries=[[float(each)] for each in x[[0, 2, links // 2, -1]]])
    return data.with_settings(max_depth=source.size) if cut else data


def nodes(source: LadderSource) -> CaseData:
    """A leaf for each run of equal targets, so that the number of nodes is known."""
    leaves = (source.size + 1) // 2
    names = source.offered("max_leaf_nodes", "ccp_alpha", "cp") if source.size < 1_500 else []
    limit = source.pick_evenly("limit", ("", "", *names))
    runs = leaves + leaves // 2 * (limit == "max_leaf_nodes")
    if source.classes:
        y = np.repeat(np.arange(runs) % 2, source.random.choice((1, 1, 2, 4), runs))
    else:
        # Nearly even steps give a balanced tree, with half of its nodes at one depth.
        y = np.cumsum(source.random.randint(30 if runs > 1_500 else 1, 32, runs))
    data = source.shuffled_rows(source.table([np.arange(len(y))], y))
    data = replace(
        data, queries=[[float(rank)] for rank in [0, *source.likely_indices(12, len(y))]]
    )
    if limit == "max_leaf_nodes":
        return data.with_settings(max_leaf_nodes=max(2, leaves))
    # About half of the links are weaker than this.
    alpha = (0.77 if source.classes else 170.3) / len(y)
    root = 0.5 if source.classes else float(y.var())
    return (
        data.with_settings(**{limit: alpha / root if limit == "cp" else alpha}) if limit else data
    )


def waiting_leaves(source: LadderSource) -> CaseData:
    """Pairs of rows, far apart. Best-first growth queues them all, each with its own small gain."""
    count = source.size
    # The strongest pair beside the weakest makes the split that frees them the last one.
    gaps = np.array([count, 1, *(2 + source.random.permutation(count - 2))])
    # Room for half of the pairs, for all but the weakest, or for the strongest alone.
    most = source.in_rotation((count + (count + 1) // 2, 2 * count - 1, count + 1))
    starts = np.arange(count) * 4 * count
    y = np.column_stack([starts, starts + gaps]).ravel()
    return source.shuffled_rows(source.table([np.arange(len(y))], y, max_leaf_nodes=max(2, most)))


def queries(source: LadderSource) -> CaseData:
    """Many rows to predict. Neighbours reach different leaves, and half lie on a threshold."""
    n = 6
    y = source.labels(np.array([1, 2, 0, 2, 1, 2])) if source.classes else np.arange(1, n + 1) ** 2
    if source.only_two_classes:
        y = np.arange(n) % 2
    rows = np.cumsum(source.random.randint(1, n - 1, source.size)) % n
    x = rows + source.random.randint(0, 2, source.size) / 2
    x[-1] = n - 1
    if source.offered("missing") and source.number % 2:
        x[:-1][source.random.random_sample(source.size - 1) < 0.1] = np.nan
    # One row outweighs all the others, so the heavier side is not the one with more rows.
    heavy = source.offered("weights") and source.number % 4 < 2
    data = source.table([np.arange(n)], y, weights=1 + 9 * (np.arange(n) == 0) if heavy else None)
    return replace(data, queries=[[each] for each in float_cells(x)])


def folds(source: LadderSource) -> CaseData:
    """A fold for nearly every row. The row that is mispredicted is in the last fold."""
    n = source.size + 4
    x = np.arange(n) % 4
    y = (x >= 2).astype(int)
    chosen = source.likely_indices(1 + (n > 20))
    y[chosen] = 1 - y[chosen]
    data = source.table([x], y if source.classes else 3 * y + x)
    return replace(data, folds=[row % source.size for row in range(n)])
