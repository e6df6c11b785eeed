"""A comparison on a terminal: the verdict, how it was reached, and each kind of difference."""

from collections.abc import Iterator
from typing import Any

from refcart.comparing.results import Comparison, Difference
from refcart.render.text import counted, safe

_HEADLINES = {
    ("same", "proof"): "The same function, by proof.",
    ("rounding", "proof"): "The same function apart from rounding, by proof.",
    ("same", "probes"): "No probe found a difference. This is not a proof.",
    ("rounding", "probes"): "No probe found a difference apart from rounding. This is not a proof.",
}
_MOST_CELLS = 40


def comparison_lines(found: Comparison) -> Iterator[str]:
    kinds = ", ".join(each.kind for each in found.differences)
    how = "tree by tree" if found.method == "proof" else "by probes"
    yield _HEADLINES.get((found.verdict, found.method), f"Different, compared {how}: {kinds}.")
    yield from (safe(f"{name}: {side}") for name, side in zip("AB", found.sides, strict=True))
    given = "" if found.n_rows is None else f" and {counted(found.n_rows, 'given row')}"
    yield safe(f"Covered: {found.covered[0].lower()}{found.covered[1:]}")
    yield f"Run through both: {counted(found.n_probes, 'generated row')}{given}."
    yield from map(safe, found.notes)
    for each in [*found.differences, *filter(None, [found.rounding])]:
        yield ""
        yield from map(safe, _difference(each, found))


def _difference(each: Difference, found: Comparison) -> Iterator[str]:
    rows = (
        "" if each.touched is None else f", on {each.touched:,} of the {found.n_rows:,} given rows"
    )
    yield f"{each.kind}{rows}"
    yield f"  {each.message}"
    if each.kind == "rounding" and (each.labels is None or each.labels[0] == each.labels[1]):
        return
    if each.where:
        yield f"  at:  {each.where}"
    cells = [f"{name} = {cell}" for name, cell in zip(found.columns, each.row, strict=True)]
    more = [f"and {len(cells) - _MOST_CELLS:,} more in `row`"] if cells[_MOST_CELLS:] else []
    yield f"  row: {', '.join(cells[:_MOST_CELLS] + more)}"
    for name, value, label in zip("AB", each.predictions, each.labels or (None, None), strict=True):
        yield f"  {name}:   {_prediction(value, label)}"


def _prediction(value: Any, label: Any) -> str:
    return str(value) if label is None or label == value else f"{label}, with {value}"
