"""A chart of how a tree divides the plane of two columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from refcart.cart.sample import Sample
from refcart.cart.splits import LEFT, RIGHT, Split
from refcart.cart.tree import Node, Tree
from refcart.data.table import Column
from refcart.render.drawing.colours import QUIET, of_class, tint
from refcart.render.pictures.canvas import floats, label_boxes, legend, literal, new_chart
from refcart.render.text import clipped
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import by_output

_Interval: TypeAlias = tuple[float, float]
_Region: TypeAlias = tuple[list[_Interval], ...]
"""The intervals that it covers on each axis. The level with index k covers k - 1/2 to k + 1/2."""

_MOST_POINTS = 3_000
_MOST_IN_LEGEND = 16
_MARKERS = "os^Dv<>PX"  # One more than the colours, so that 72 classes differ.


def partition_chart(
    sample: Sample, tree: Tree, plane: Sequence[int], title: str, notation: Notation
) -> Figure:
    """Draw the tree's regions and the rows, both coloured by the first output."""
    figure, axes = new_chart(title, 5.2)
    target, rows = tree.targets[0], sample.rows[:: math.ceil(len(sample.rows) / _MOST_POINTS)]
    cells = [np.array(floats(sample.table.X[j][sample.rows].tolist())) for j in plane]
    whole = tuple(_extent(tree.columns[j], own) for j, own in zip(plane, cells, strict=True))
    for axis, j, (extent,) in zip((axes.xaxis, axes.yaxis), plane, whole, strict=True):
        _label_axis(axis, tree.columns[j])
        (axes.set_xlim if axis is axes.xaxis else axes.set_ylim)(extent)
    y = np.array(floats(sample.table.y[0][rows].tolist()))
    scale = ScalarMappable(Normalize(y.min(), y.max()), "viridis")
    regions = list(_regions(tree, plane, whole))
    named = _fill(axes, regions, tree, scale, replace(notation, digits=4))
    spots = [_jittered(tree.columns[j], sample.table.X[j][rows].tolist(), j) for j in plane]
    dots: dict[str, Any] = {"s": 30 if len(rows) < 200 else 7, "edgecolors": "black", "lw": 0.3}
    handles: list[Any] = []
    labels = [clipped(level, 24) for level in target.levels[:_MOST_IN_LEGEND]]
    for k in range(len(target.levels)):
        marker, colour = _MARKERS[k % len(_MARKERS)], of_class(k)
        axes.scatter(spots[0][y == k], spots[1][y == k], marker=marker, color=colour, **dots)
        handles += [Line2D([], [], marker=marker, color=colour, ls="")] * (k < len(labels))
    if not target.levels:
        axes.scatter(spots[0], spots[1], c=scale.to_rgba(y), **dots)
        figure.colorbar(scale, ax=axes).set_label(clipped(target.name, 50), **literal())
    if any(node.split for node, _ in regions):
        handles.append(Patch(facecolor="white", edgecolor=QUIET, hatch="//"))
        labels.append("split on\nother columns")
    if handles:
        legend(figure, handles, labels, clipped(target.name, 24) if target.levels else "")
    label_boxes(figure, axes, named, np.column_stack(spots))
    return figure


def _extent(column: Column, cells: NDArray[np.float64]) -> list[_Interval]:
    if column.levels:
        return [(-0.5, len(column.levels) - 0.5)]
    known = cells[~np.isnan(cells)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    margin = (high - low) / 20 or abs(low) / 20 or 1.0
    return [(low - margin, high + margin)]


def _label_axis(axis: Any, column: Column) -> None:
    axis.set_label_text(clipped(column.name, 50), **literal())
    if column.levels:
        indices = range(0, len(column.levels), math.ceil(len(column.levels) / 20))
        slant = (
            {"rotation": 45, "ha": "right"} if axis.axis_name == "x" and len(indices) > 5 else {}
        )
        labels = [clipped(column.levels[k], 18) for k in indices]
        axis.set_ticks(indices, labels, **slant, **literal())


def _jittered(column: Column, cells: list[Any], seed: int) -> NDArray[np.float64]:
    """Rows of one level are scattered a little, so that they do not hide each other."""
    spots = np.array(floats(cells))
    jitter = np.random.default_rng(seed).uniform(-0.3, 0.3, len(spots))
    return spots + jitter if column.levels else spots


def _regions(tree: Tree, plane: Sequence[int], whole: _Region) -> Iterator[tuple[Node, _Region]]:
    """Each leaf, and each node that asks about a third column, with its part of the plane."""

    def divide(node: Node, region: _Region) -> Iterator[_Region | None]:
        if not node.split or node.split.column not in plane:
            yield from (None, None)
            return
        axis = plane.index(node.split.column)
        for side in (LEFT, RIGHT):
            allowed = _intervals(node.split, tree.columns[node.split.column], side)
            overlaps = ((max(a, c), min(b, d)) for (a, b), (c, d) in product(region[axis], allowed))
            own = [(low, high) for low, high in overlaps if low < high]
            yield (region[0], own) if axis else (own, region[1])

    reached = ((tree.nodes[index], region) for index, region in tree.walk(whole, divide))
    return (
        (node, own) for node, own in reached if not node.split or node.split.column not in plane
    )


def _intervals(split: Split, column: Column, side: int) -> list[_Interval]:
    """The intervals of an axis that go to `side`. A level that the node lacked goes to neither."""
    if not column.levels:
        cut = math.inf if split.threshold == math.inf else floats([split.threshold or 0])[0]
        return [(-math.inf, cut) if side == LEFT else (cut, math.inf)]
    intervals: list[_Interval] = []
    answers = split.answers(np.arange(len(column.levels), dtype=float))
    for k in np.flatnonzero(answers == side).tolist():
        joins = intervals and intervals[-1][1] == k - 0.5
        intervals.append((intervals.pop()[0] if joins else k - 0.5, k + 0.5))
    return intervals


def _fill(
    axes: Axes,
    regions: Sequence[tuple[Node, _Region]],
    tree: Tree,
    scale: ScalarMappable,
    notation: Notation,
) -> list[tuple[str, Bbox]]:
    """Paints the regions, and gives each leaf's boxes with what it predicts."""
    target = tree.targets[0]
    boxes, colours, undecided, named = [], [], [], []
    for node, region in regions:
        value = by_output(node.value, tree.targets)[0]
        if target.levels:
            text, colour = clipped(value, 14), tint(of_class(target.levels.index(value)), 0.25)
        else:
            shade = scale.to_rgba(np.array(floats([value])))[0]
            text, colour = notation.brief(value).text, tint(to_hex(shade), 0.45)
        for (left, right), (bottom, top) in product(*region):
            box = [(left, bottom), (right, bottom), (right, top), (left, top)]
            if node.split:
                undecided.append(box)
                continue
            boxes.append(box)
            colours.append(colour)
            named.append((text, Bbox.from_extents(left, bottom, right, top)))
    lines = 0.8 if len(boxes) < 100 else 0.2
    axes.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors="black", lw=lines))
    axes.add_collection(PolyCollection(undecided, facecolors="white", edgecolors=QUIET, hatch="//"))
    return named
