"""A chart of what each split of one column would gain at one node."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from refcart.cart.growing.candidates import candidates, group
from refcart.cart.splits import Split
from refcart.cart.tree import Summary
from refcart.data.table import Column
from refcart.errors import InputError
from refcart.exact import Exact
from refcart.render.document import plain
from refcart.render.drawing.colours import ACCENT, MAIN, PALETTE, QUIET
from refcart.render.pictures.canvas import floats, literal, new_chart
from refcart.render.text import clipped
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import condition

_MOST_BARS = 25
_MOST_DOTS = 100


class _Point(NamedTuple):
    split: Split
    gain: Exact


def decrease_chart(node: Summary, index: int, column: int, notation: Notation) -> Figure:
    sample, columns, words = node.sample, node.sample.table.columns, notation.words
    groups, criterion = group(sample, node.rows, column), sample.criterion_class
    own_merit = not criterion.merit_is_decrease
    probability = 1 if own_merit else sample.probability(node.tally)
    points = [
        _Point(each.split, sample.merit(each.left, each.right) / probability)
        for each in candidates(sample, groups)
    ]
    if not points:
        raise InputError(f"Node {index} has no admissible split on {columns[column].name!r}.")
    best = max(points, key=lambda point: point.gain)
    symbol = "merit" if own_merit else words.decrease if groups.whole.n == node.n else "ΔR / p(t)"
    question = clipped(plain(condition(best.split, columns)), 36)
    title = f"Node {index}: the best on this column is {question}"
    title += f"\n{notation.stated(symbol, best.gain).text}"
    measure = f"{criterion.name} merit" if own_merit else f"decrease in {criterion.name}, {symbol}"
    if columns[column].kind == "numeric":
        figure, axes = new_chart(title)
        _by_threshold(axes, points, best.gain)
        axes.set_xlabel(f"threshold on {clipped(columns[column].name, 60)}", **literal())
        axes.set_ylabel(measure)
    else:
        figure, axes = new_chart(title, 1.8 + 0.28 * min(len(points), _MOST_BARS))
        _by_levels(axes, points, best.gain, columns)
        cut = f" (the best {_MOST_BARS} of {len(points):,})" if len(points) > _MOST_BARS else ""
        axes.set_xlabel(measure + cut)
    return figure


def _by_threshold(axes: Axes, points: Sequence[_Point], best: Exact) -> None:
    finite = [point for point in points if point.split.threshold != math.inf]
    for side, colour in ((None, MAIN), ("right", MAIN), ("left", PALETTE[2])):
        if own := [point for point in finite if point.split.missing == side]:
            style = "o-" if len(own) <= _MOST_DOTS else "-"
            label = side and f"missing rows go {side}"
            axes.plot(*_coordinates(own), style, color=colour, lw=1, ms=4, label=label)
    if len(finite) < len(points):
        level = floats([points[-1].gain])[0]
        axes.axhline(level, color=QUIET, ls="--", lw=1, label="present against missing")
    winners = [point for point in finite if point.gain == best]
    axes.plot(*_coordinates(winners), "o", ms=12, mfc="none", mec=ACCENT, mew=1.6, clip_on=False)
    axes.set_ylim(bottom=0)
    if points[0].split.missing:
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)


def _coordinates(points: Sequence[_Point]) -> tuple[list[float], list[float]]:
    return floats(p.split.threshold or 0 for p in points), floats(p.gain for p in points)


def _by_levels(
    axes: Axes, points: Sequence[_Point], best: Exact, columns: Sequence[Column]
) -> None:
    if len(points) > _MOST_BARS:
        points = sorted(points, key=lambda point: point.gain, reverse=True)[:_MOST_BARS]
    colours = [ACCENT if point.gain == best else MAIN for point in points]
    axes.barh(range(len(points)), floats(point.gain for point in points), color=colours)
    labels = [clipped(plain(condition(point.split, columns)), 48) for point in points]
    axes.set_yticks(range(len(points)), labels, **literal())
    axes.invert_yaxis()
