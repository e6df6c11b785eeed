"""The edits that make a failing table smaller and its numbers simpler, and their order."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, pairwise
from random import Random
from typing import Any

from refcart.cart.settings import default_criterion
from refcart.conformance.generators.case_data import RISK_LIMITS, CaseData, Feature, ranks, swapped
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import LIMITS, with_limits
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.shrinking.traits import plainest_criterion
from refcart.errors import InputError

_Edits = Iterator[CaseData]
_MOST_ROWS_UNLIMITED = 600
"""Without its limits, a larger table may grow a tree of thousands of nodes."""
_MANY = 40
"""More columns or outputs are left only where bisection has shown that their number matters."""
_FEW_ROWS = 5
"""Costly searches for a row to drop are not worth it at this size."""


def complexity(data: CaseData) -> tuple[float, ...]:
    """A key that sorts simpler cases first. Each accepted edit lowers it, so shrinking ends."""
    cells = [cell for feature in data.features for cell in feature.cells]
    limits = [value for value in data.settings.values() if isinstance(value, int | float)]
    numbers = [*cells, *(y for output in data.targets for y in output), *limits]
    numbers = [n for n in (*numbers, *(w - 1 for w in data.weights or ())) if n is not None]
    extras = len(data.settings) + len(data.targets) + bool(data.weights) + bool(data.folds)
    extras += data.criterion != default_criterion(data.criterion_class.task)
    return (
        data.n_rows,
        len(data.features),
        extras + sum(feature.kind != "numeric" for feature in data.features),
        cells.count(None) + sum(feature.levels for feature in data.features),
        sum(len(repr(float(number)).removesuffix(".0")) for number in numbers),
        sum(math.log1p(abs(number)) for number in numbers),
        _in_order(data) != list(range(data.n_rows)),
        len(data.queries or ()),
    )


def shrunk(
    data: CaseData,
    capabilities: Capabilities,
    fails: Callable[[CaseData], bool],
    keep_rows: bool = False,
) -> CaseData:
    """The simplest case that edits reach while `fails` holds. `fails` may raise to stop early."""
    tried = set[str]()

    def improves(candidate: CaseData) -> bool:
        if complexity(candidate) >= least or not _is_valid(candidate, capabilities):
            return False
        if (text := repr(candidate)) in tried:
            return False
        tried.add(text)
        return fails(candidate)

    def plain_criterion(each: CaseData) -> _Edits:
        yield each.with_settings(criterion=plainest_criterion(each.criterion, capabilities))

    passes = [_sorted, _fewer_settings, plain_criterion, _fewer_parts]
    rounds: list[Sequence[Callable[[CaseData], _Edits]]] = [
        [*passes, _fewer_rows, _plain_columns, _plain_cells, _plain_settings],
        [_merged_rows, _fewer_pairs, partial(_fewer_rows_with_new_limits, capabilities)],
    ]
    if keep_rows:
        rounds = [[*passes, _plain_columns]]
    least, stage = complexity(data), 0
    while stage < len(rounds):
        before = data
        for edits in rounds[stage]:
            start = 0
            # After an edit works, go on from the same place among the edits of the new case.
            while found := next(
                ((k, c) for k, c in islice(enumerate(edits(data)), start, None) if improves(c)),
                None,
            ):
                start, data = found
                least = complexity(data)
        stage = stage + 1 if data is before else 0
    return data


def _is_valid(data: CaseData, capabilities: Capabilities) -> bool:
    try:
        if not data.can_be_fitted or not capabilities.sample(problem := data.problem()):
            return False
        return not capabilities.excess(problem)
    except InputError:
        return False


def _in_order(data: CaseData) -> list[int]:
    columns = [*(feature.cells for feature in data.features), *data.targets]
    keys = [[math.inf if x is None else x for x in row] for row in zip(*columns, strict=True)]
    return sorted(range(data.n_rows), key=keys.__getitem__)


def _sorted(data: CaseData) -> _Edits:
    yield data.take(_in_order(data))


def _fewer_settings(data: CaseData) -> _Edits:
    for name in data.settings:
        if name != "criterion" and (name not in LIMITS or data.n_rows <= _MOST_ROWS_UNLIMITED):
            yield data.with_settings(**{name: None})
    yield replace(data, weights=None)
    yield replace(data, folds=None).with_settings(cv_loss=None, se_rule=None)


def _fewer_parts(data: CaseData) -> _Edits:
    features = data.features
    if 2 < len(features) <= _MANY:
        yield from (replace(data, features=[feature]) for feature in features)
    for j in range(len(features) if 1 < len(features) <= _MANY else 0):
        yield replace(data, features=features[:j] + features[j + 1 :])
    if len(data.targets) > _MANY:
        return
    yield from (replace(data, targets=[output]) for output in data.targets)
    for k in range(len(data.targets) if len(data.targets) > 2 else 0):
        yield replace(data, targets=data.targets[:k] + data.targets[k + 1 :])


def _without(data: CaseData, gone: Any) -> CaseData:
    return data.take([row for row in range(data.n_rows) if row not in gone])


def _runs(n: int) -> Iterator[range]:
    """Halves, then quarters, down to single rows."""
    size = n // 2
    while size:
        yield from (range(start, start + size) for start in range(0, n, size))
        size //= 2


def _fewer_rows(data: CaseData) -> _Edits:
    """Runs of rows left out; each time also with the limits scaled to the rows that remain."""
    for gone in _runs(data.n_rows):
        yield (rest := _without(data, gone))
        before, after = sum(data.row_weights), sum(rest.row_weights)
        moved = {
            name: data.settings[name] * before / after
            for name in (*RISK_LIMITS, "min_weight_fraction_leaf")
            if after and name in data.settings
        }
        if moved:
            yield rest.with_settings(**moved)
        for name in ("max_depth", "max_leaf_nodes", "min_samples_split", "min_samples_leaf"):
            if data.settings.get(name, 0) > 2:
                yield rest.with_settings(**{name: max(2, data.settings[name] - len(gone))})


def _merged_rows(data: CaseData) -> _Edits:
    """A weighted row's weight added to the next row's."""
    for row, (own, following) in enumerate(pairwise(data.weights or ())):
        heavier = swapped(data.weights or (), row + 1, own + following)
        yield _without(replace(data, weights=heavier), [row])


def _fewer_pairs(data: CaseData) -> _Edits:
    if 3 < data.n_rows <= 20:
        pairs = sorted(combinations(range(data.n_rows), 2), key=lambda pair: pair[1] - pair[0])
        yield from (_without(data, pair) for pair in pairs)


def _fewer_rows_with_new_limits(capabilities: Capabilities, data: CaseData) -> _Edits:
    names = [name for name in LIMITS if name in data.settings]
    if not names or data.n_rows <= _FEW_ROWS:
        return
    source = RandomSource(Random(0).randint, capabilities, data.criterion)
    for gone in islice([*_runs(data.n_rows)] * 3, 100):
        rest = _without(data, gone).with_settings(**dict.fromkeys(names))
        if _is_valid(rest, capabilities):
            yield with_limits(source, rest, names)


def _floats(indices: list[Any], unit: float = 1.0) -> list[Any]:
    return [None if index is None else float(f"{index * unit:.15g}") for index in indices]


def _plainer_together(cells: list[Any]) -> Iterator[list[Any]]:
    """The same order in plainer numbers: whole, from 0, on a power of ten, with fewer digits."""
    present = [cell for cell in cells if cell is not None]
    low, spread = min(present, default=0), max(present, default=0) - min(present, default=0)
    yield _floats(ranks(cells))
    if 0 < spread < math.inf:
        unit = 10.0 ** math.floor(math.log10(spread))
        yield _floats(ranks(cells), unit)
        yield _floats([None if cell is None else cell - low for cell in cells])
        yield [None if k is None else _rounded(low, 1) + k for k in _floats(ranks(cells), unit)]
    for digits in (1, 2, 3, 6, 9, 12):
        yield [None if cell is None else _rounded(cell, digits) for cell in cells]


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _plain_columns(data: CaseData) -> _Edits:
    for j, feature in enumerate(data.features):
        if feature.kind == "numeric":
            yield from (data.with_cells(j, cells) for cells in _plainer_together(feature.cells))
            continue
        indices = ranks(feature.cells)
        yield data.with_feature(j, Feature(_floats(indices)))
        yield data.with_feature(j, Feature(indices, feature.kind, max(2, len({*indices} - {None}))))
    for k, output in enumerate(data.targets if not data.has_classes else ()):
        for cells in _plainer_together(output):
            yield data.with_target(k, cells)
    if data.weights:
        for cells in _plainer_together([0.0, *data.weights]):
            yield replace(data, weights=cells[1:])


def _plainer(value: Any, whole: bool, first: int = 0) -> list[Any]:
    if value is None:
        return [0 if whole else 0.0]
    if whole:
        return list(dict.fromkeys((0, 1, value // 2, max(0, value - 1))))
    near = [float(round(value)), _rounded(value, 1), _rounded(value, 3), float(value // 2)]
    return list(dict.fromkeys((float(first), 1.0, 2.0, *near)))


def _plain_cells(data: CaseData) -> _Edits:
    for k, output in enumerate(data.targets):
        for cells in _one_plainer(output, data.has_classes):
            yield data.with_target(k, cells)
    for cells in _one_plainer(data.weights or [], whole=False, first=1):
        yield replace(data, weights=cells)
    for j, feature in enumerate(data.features):
        for cells in _one_plainer(feature.cells, feature.kind != "numeric"):
            yield data.with_cells(j, cells)


def _one_plainer(cells: list[Any], whole: bool, first: int = 0) -> Iterator[list[Any]]:
    """Each value made plainer in all its rows at once, and then in one row."""
    for value in dict.fromkeys(cells):
        for plain in _plainer(value, whole, first):
            yield [plain if cell == value else cell for cell in cells]
    for row, value in enumerate(cells):
        yield swapped(cells, row, _plainer(value, whole, first)[0])


def _plain_settings(data: CaseData) -> _Edits:
    for name in LIMITS:
        value = data.settings.get(name)
        if isinstance(value, int):
            least = 2 if name in ("max_leaf_nodes", "min_samples_split") else 1
            for plain in (least, value // 2, value - 1):
                yield data.with_settings(**{name: max(least, plain)})
        elif value is not None:
            for digits in (1, 2, 3, 5, 8, 11, 13):
                yield data.with_settings(**{name: _rounded(value, digits)})
