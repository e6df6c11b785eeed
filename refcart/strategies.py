"""Hypothesis strategies for small problems of the kinds that `refcart verify` generates.

A table is drawn as a list of rows, so Hypothesis shrinks it by deleting rows and by making their
cells plain. Limits are drawn afterwards, and are aimed at whatever table is left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from refcart.conformance.generators import tables
from refcart.conformance.generators.case_data import CaseData, Feature
from refcart.conformance.generators.families import FAMILIES, Family
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import (
    GROWTH_LIMITS,
    LIMITS,
    PRUNING_LIMITS,
    fittable,
    with_choices,
    with_costs,
    with_limits,
)
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import PROTOCOL, fit_request, read_handshake
from refcart.errors import InputError, one_of

__all__ = ["PROPERTIES", "problems"]

_FAMILIES = {family.name: family for family in FAMILIES}

PROPERTIES = tuple(_FAMILIES)

_LEVELS = 5
_FOLDS = 4


@dataclass(frozen=True)
class _Shape:
    """The sizes and features of a property's tables. Every size can shrink to 1."""

    rows: tuple[int, int] = (6, 16)
    """The usual least, and the most."""
    columns: tuple[int, int] = (1, 3)
    values: int = 12
    """The greatest cell, and the greatest numeric target."""
    always: Sequence[str] = ()
    """Features that it has wherever they are offered. The others come now and then."""
    limits: Sequence[str] = LIMITS
    limit_counts: tuple[int, int] = (0, 2)


_SHAPES = {
    "small": _Shape((1, 12), limit_counts=(0, 0)),
    "limits": _Shape(limit_counts=(1, 2)),
    "hard-numbers": _Shape((2, 9), (1, 2), always=("hard",)),
    "pruning": _Shape((6, 24), limits=PRUNING_LIMITS, limit_counts=(0, 1)),
    "noise": _Shape((12, 28), (1, 1), 60, limit_counts=(0, 0)),
    "combined": _Shape((8, 16), (2, 3), limit_counts=(2, 4)),
    "best-first": _Shape((8, 16), (1, 2), 30, limits=("max_leaf_nodes",), limit_counts=(1, 1)),
    "wide": _Shape((3, 8), (4, 35)),
    "large": _Shape((20, 130), (1, 2), 200),
    "long": _Shape((33, 320), (1, 1), 1_000),
    "missing": _Shape(always=("missing",)),
    "levels": _Shape(always=("levels",)),
    "costs": _Shape(always=("costs",)),
    "selection": _Shape(always=("selection",), limits=GROWTH_LIMITS),
    "fold-trees": _Shape((6, 12), always=("selection",), limit_counts=(1, 1)),
    "outputs": _Shape((3, 12), always=("outputs",)),
}
"""The other properties need a construction, such as a chain or a mirror image."""


class _Row(NamedTuple):
    cells: tuple[int, ...]
    targets: tuple[int, ...]
    weight: float
    fold: int


def problems(
    criteria: Sequence[str] = ("gini", "squared_error"),
    settings: Sequence[str] = (),
    supports: Sequence[str] = (),
    dialect: Mapping[str, Any] | None = None,
    *,
    properties: Sequence[str] = (),
) -> st.SearchStrategy[dict[str, Any]]:
    """Requests to fit, as spec/protocol.md defines them, that use only what is offered.

    The arguments are those of a handshake. `properties` keeps to some of `PROPERTIES`.
    """
    words = {"criteria": criteria, "settings": settings, "supports": supports, "dialect": dialect}
    capabilities = Capabilities(read_handshake({"protocol": PROTOCOL, "name": "", **words}))
    if capabilities.unknown:
        raise InputError(
            f"{capabilities.unknown[0]!r} is not a criterion, a setting or a word to support."
        )
    for name in properties:
        one_of("property", name, _FAMILIES)
    names = [name for name in properties or PROPERTIES if _FAMILIES[name].criteria(capabilities)]
    if not names:
        raise InputError(f"Nothing that is offered suits {', '.join(properties)}.")
    return st.one_of([_requests(_FAMILIES[name], capabilities) for name in names])


@st.composite
def _requests(draw: st.DrawFn, family: Family, capabilities: Capabilities) -> dict[str, Any]:
    criterion = draw(st.sampled_from(family.criteria(capabilities)))
    source = RandomSource(lambda low, high: draw(st.integers(low, high)), capabilities, criterion)
    if shape := _SHAPES.get(family.name):
        data = _with_settings(draw, source, shape, _table(draw, source, shape))
    else:
        source.number = draw(st.integers(0, max(0, family.series(capabilities) - 1)))
        data = _thinned(draw, family.draw(source))
    return fit_request(replace(data, queries=[]).problem(), 0)


def _usually(least: int) -> st.SearchStrategy[int]:
    """Mostly `least`, but it shrinks to 1."""
    return st.integers(1, 8 * least).map(lambda drawn: min(drawn, least))


def _uses(draw: st.DrawFn, shape: _Shape, word: str) -> bool:
    return word in shape.always or draw(st.integers(0, 3)) == 3


def _integers(count: int, most: int) -> st.SearchStrategy[tuple[int, ...]]:
    """A tuple of `count` integers from 0 to `most`, made with a single draw."""
    if count == 1:
        return st.tuples(st.integers(0, most))
    drawn = st.binary(min_size=count, max_size=count)
    return drawn.map(lambda each: tuple(byte * (most + 1) // 256 for byte in each))


def _rows(source: RandomSource, shape: _Shape) -> st.SearchStrategy[_Row]:
    """A row with everything that the table might use, so that using less shifts no later draw.

    It takes four draws, since Hypothesis cannot delete an item of a list that takes more.
    """
    return st.builds(
        _Row,
        _integers(shape.columns[1], shape.values),
        _integers(1 + source.capabilities.has("outputs"), 3 if source.classes else shape.values),
        st.sampled_from((1.0, 2.0, 3.0, 0.5, 0.0, 0.1, 20.0)),
        st.integers(0, _FOLDS - 1),
    )


def _table(draw: st.DrawFn, source: RandomSource, shape: _Shape) -> CaseData:
    least = draw(_usually(shape.rows[0]))
    rows = draw(st.lists(_rows(source, shape), min_size=least, max_size=shape.rows[1]))
    width = max(draw(_usually(shape.columns[0])), draw(st.integers(1, shape.columns[1])))
    uses = {
        word: source.capabilities.has(word) and _uses(draw, shape, word)
        for word in ("weights", "missing", "outputs", "selection")
    }
    columns = [[row.cells[j] for row in rows] for j in range(width)]
    features = [_feature(draw, source, shape, cells, uses["missing"]) for cells in columns]
    targets = [[row.targets[k] for row in rows] for k in range(1 + uses["outputs"])]
    weights = [row.weight for row in rows] if uses["weights"] else None
    data = fittable(source.table(features, *targets, weights=weights))
    folded = replace(data, folds=[row.fold for row in rows])
    return folded if uses["selection"] and folded.can_be_fitted else data


def _feature(
    draw: st.DrawFn, source: RandomSource, shape: _Shape, cells: list[Any], missing: bool
) -> Feature:
    cells = [None if missing and cell > 0.8 * shape.values else cell for cell in cells]
    kinds: list[Any] = source.offered("categorical", "ordered")
    if kinds and _uses(draw, shape, "levels"):
        levels = [None if cell is None else cell % _LEVELS for cell in cells]
        return Feature(levels, draw(st.sampled_from(kinds)), _LEVELS)
    shift, unit = draw(st.sampled_from((0, shape.values // 2))), draw(st.sampled_from((1, 4, 10)))
    return Feature([None if cell is None else (cell - shift) / unit for cell in cells])


def _with_settings(
    draw: st.DrawFn, source: RandomSource, shape: _Shape, data: CaseData
) -> CaseData:
    if "hard" in shape.always:
        data = fittable(tables.with_hard_numbers(source, data))
        assume(data.can_be_fitted)
    data = with_costs(source, data, 65 if "costs" in shape.always else 10)
    data = with_choices(source, data)
    offered = source.offered(*shape.limits)
    fewest, most = (min(count, len(offered)) for count in shape.limit_counts)
    if not most:
        return data
    names = st.lists(st.sampled_from(offered), min_size=fewest, max_size=most, unique=True)
    return with_limits(source, data, draw(names))


def _thinned(draw: st.DrawFn, data: CaseData) -> CaseData:
    """The table with a few rows left out, so that Hypothesis can shrink it by leaving out more."""
    kept = draw(st.tuples(*[st.integers(0, 100)] * data.n_rows))
    thinner = data.take([row for row, stays in enumerate(kept) if stays] or [0])
    # Priors and losses are given for the very classes that have weight.
    has_costs = data.settings.keys() & {"priors", "loss"}
    return thinner if thinner.can_be_fitted and not has_costs else data
