"""What the charts share: the figure, labels, and the step from exact numbers to floats."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from refcart.errors import LimitError
from refcart.exact import Number, nearest_double

_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK KR", "Noto Sans JP", "Noto Sans KR", "IPAexGothic"),
    *("NanumGothic", "Hiragino Sans", "Apple SD Gothic Neo", "Yu Gothic", "Malgun Gothic"),
)
_LARGEST = 1e300

_LABEL_SIZE = 9
_CLEARANCE = 6
"""The pixels between a label and an edge, or the centre of a point."""
_SPOTS_TRIED = 24


def new_chart(title: str, height: float = 4.4) -> tuple[Figure, Axes]:
    """A figure that pyplot does not know of, so no window or backend is involved."""
    figure = Figure(figsize=(7.2, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title, **literal())
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


@cache
def literal() -> dict[str, Any]:
    """Properties for a user's text: never read as TeX, and with fonts for Japanese and Korean."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], title: str) -> None:
    """Add a legend of users' labels.

    They are set afterwards, since Matplotlib drops a label that starts with `_`.
    """
    box = figure.legend(handles, ["label"] * len(handles), loc="outside right upper", title=title)
    box.get_title().set(**literal())
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, **literal())


def floats(values: Iterable[Number | int | float]) -> list[float]:
    rounded = [value if isinstance(value, float) else nearest_double(value) for value in values]
    if any(abs(value) > _LARGEST for value in rounded):
        raise LimitError(f"A chart cannot show numbers beyond ±{_LARGEST:g}. Rescale the data.")
    return rounded


def label_boxes(
    figure: Figure, axes: Axes, boxes: Sequence[tuple[str, Bbox]], points: NDArray[np.float64]
) -> None:
    """Label each box. A label is turned upright if it must be, or left out if it cannot fit."""
    figure.draw_without_rendering()  # The layout decides how large each box is.
    to_pixels = axes.transData
    pixels = to_pixels.transform(points)
    for text, box in boxes:
        room = box.transformed(to_pixels).padded(-_CLEARANCE)
        if min(room.width, room.height) < _LABEL_SIZE:
            continue
        label = axes.text(0, 0, text, size=_LABEL_SIZE, ha="center", va="center", **literal())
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
    xs = np.linspace(room.x0 + half[0], room.x1 - half[0], _SPOTS_TRIED)
    ys = np.linspace(room.y1 - half[1], room.y0 + half[1], _SPOTS_TRIED)
    for y, x in product(ys, xs):
        if not (np.abs(points - (x, y)) < half + _CLEARANCE).all(axis=1).any():
            return x, y
    return None
