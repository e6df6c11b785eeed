"""Labels inside the boxes of a chart, clear of their edges and of every point."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from refcart.render.pictures.canvas import literal

_SIZE = 9
_CLEARANCE = 6
"""The pixels between a label and an edge, or the centre of a point."""
_STEPS = 24


def label_boxes(
    figure: Figure, axes: Axes, boxes: Sequence[tuple[str, Bbox]], points: NDArray[np.float64]
) -> None:
    """Label each box. A label is turned upright if it must be, or left out if it cannot fit."""
    figure.draw_without_rendering()  # The layout decides how large each box is.
    to_pixels = axes.transData
    pixels = to_pixels.transform(points)
    for text, box in boxes:
        room = box.transformed(to_pixels).padded(-_CLEARANCE)
        if min(room.width, room.height) < _SIZE:
            continue
        label = axes.text(0, 0, text, size=_SIZE, ha="center", va="center", **literal())
        label.set_in_layout(False)
        for rotation in (0, 90):
            label.set_rotation(rotation)
            if spot := _free_spot(room, label.get_window_extent(), pixels):
                label.set_position(tuple(to_pixels.inverted().transform(spot)))
                break
        else:
            label.remove()


def _free_spot(room: Bbox, label: Bbox, points: NDArray[np.float64]) -> tuple[float, float] | None:
    """The first free centre, from the top left."""
    if label.width > room.width or label.height > room.height:
        return None
    half = np.array(label.size) / 2
    xs = np.linspace(room.x0 + half[0], room.x1 - half[0], _STEPS)
    ys = np.linspace(room.y1 - half[1], room.y0 + half[1], _STEPS)
    for y, x in product(ys, xs):
        if not (np.abs(points - (x, y)) < half + _CLEARANCE).all(axis=1).any():
            return x, y
    return None
