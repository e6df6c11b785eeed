"""What the charts share: the figure, users' text, and the step from exact numbers to floats."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from refcart.errors import LimitError
from refcart.exact import Number, nearest_double

_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK KR", "Noto Sans JP", "Noto Sans KR", "IPAexGothic"),
    *("NanumGothic", "Hiragino Sans", "Apple SD Gothic Neo", "Yu Gothic", "Malgun Gothic"),
)
_LARGEST = 1e300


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
