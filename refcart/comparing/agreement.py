"""Whether two sides agree on some rows, within what rounding explains [compare.agree]."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from refcart.comparing.outputs import SideOutput, joined, labels_of
from refcart.comparing.side import SideRunner
from refcart.formats.ensemble import UNIT_ROUNDOFF, Ensemble, Flags, Floats, as_float32
from refcart.formats.ensemble_rows import indices_among, label_key
from refcart.parallel import Progress

_CHUNK = 20_000
_UNKNOWN_TERMS = 1000
_LINK_ROUNDINGS = 8


@dataclass(frozen=True)
class Run:
    """Rows that went through both sides, and how the predictions compare on each."""

    rows: Floats
    outputs: tuple[SideOutput, SideOutput]
    refused: Flags
    """The second side raised an error on the row, and the first did not."""
    gap: Floats
    """The widest gap between the numbers of the two sides."""
    differs: Flags
    """The sides differ by more than rounding."""
    relabelled: Flags
    """The labels differ, for whatever reason."""
    only_labels: Flags
    """The labels differ, and the probabilities do not."""

    def take(self, rows: Any) -> "Run":
        one, other = (each.take(rows) for each in self.outputs)
        flags = self.refused, self.gap, self.differs, self.relabelled, self.only_labels
        return Run(self.rows[rows], (one, other), *(each[rows] for each in flags))


class Judge:
    """Runs rows through both sides, and compares the predictions.

    What each side's output means, and its precision, are decided on the first rows that it runs.
    """

    def __init__(self, runners: Sequence[SideRunner], is_float32: bool, tell: Progress) -> None:
        self.runners, self._is_float32, self._tell = runners, is_float32, tell
        sides = [each.side for each in runners]
        named_first = sorted(sides, key=lambda side: not side.has_labels)
        self.classes = next((each.classes for each in named_first if each.classes), None)
        self._ensembles = [each.ensemble for each in sides if each.ensemble]
        self._gives_labels: list[bool] = []
        self._by_index = [False, False]
        self._unit = self._extent = 0.0
        self.notes: list[str] = []

    def run(self, rows: Floats, label: str | None = None) -> Run:
        results = []
        for start in range(0, max(len(rows), 1), _CHUNK):
            results.append([runner(rows[start : start + _CHUNK]) for runner in self.runners])
            if label:
                self._tell(label, min(start + _CHUNK, len(rows)), len(rows))
        outputs = [joined([each[k][0] for each in results]) for k in (0, 1)]
        first, second = (np.concatenate([each[k][1] for each in results]) for k in (0, 1))
        ran = ~first & ~second
        if not self._gives_labels:
            self._interpret([each.take(ran) for each in outputs])
        one, other = (self._as_meant(each, k) for k, each in enumerate(outputs))
        run = self.judged(rows, one, other)
        flags = {name: getattr(run, name) * ran for name in ("gap", "relabelled", "only_labels")}
        refused = second & ~first
        return replace(run, refused=refused, differs=run.differs & ran | refused, **flags)

    def _interpret(self, outputs: Sequence[SideOutput]) -> None:
        """Decide whether each side gives labels, indices or numbers, and in what precision."""
        self._gives_labels = [False, False]
        known = set(map(label_key, self.classes or ()))
        for k, (values, labels) in enumerate(outputs):
            side = self.runners[k].side
            if values is not None and labels is None and outputs[1 - k].labels is not None:
                is_whole = values.shape[1] == 1 and bool((values == values.round()).all())
                self._gives_labels[k] = is_whole
                labels = labels_of(values) if is_whole else None
            if labels is not None and self.classes and not side.has_labels:
                given = set(map(label_key, side.classes or set(labels.tolist())))
                self._by_index[k] = not given <= known and given <= set(map(str, range(len(known))))
            if values is None or self._gives_labels[k]:
                self.notes.append(f"Only labels were compared, as {side.name} gives nothing else.")
                continue
            self._extent = max(self._extent, abs(values[np.isfinite(values)]).max(initial=0))
            self._is_float32 |= bool(side.splits and side.splits.stored == "float32")
            if side.ensemble is None or side.ensemble.may_cast_predictions:
                self._is_float32 |= _are_float32s(values)
        self._unit = UNIT_ROUNDOFF["float32" if self._is_float32 else "float64"]

    def _as_meant(self, output: SideOutput, k: int) -> SideOutput:
        """Turn the output of side `k` into labels, if it was found to mean labels."""
        if self._gives_labels[k] and output.values is not None:
            whole = np.nan_to_num(output.values, nan=-1, posinf=-1, neginf=-1)
            output = SideOutput(None, labels_of(whole.astype(np.int64)))
        if self._by_index[k] and self.classes and output.labels is not None:
            named = dict(enumerate(self.classes))
            labels = [named.get(each, each) for each in output.labels.tolist()]
            output = output._replace(labels=np.array(labels, dtype=object))
        return output

    def judged(self, rows: Floats, one: SideOutput, other: SideOutput) -> Run:
        gap, none = np.zeros(len(rows)), np.zeros(len(rows), bool)
        by_values = relabelled = unexplained = none
        if one.values is not None and other.values is not None:
            gap, by_values = self._value_gaps(rows, one.values, other.values)
        elif one.labels is None or other.labels is None:
            by_values = ~none  # One gives numbers, and the other words.
        if one.labels is not None and other.labels is not None:
            relabelled = _keys(one.labels) != _keys(other.labels)
            unexplained = relabelled.copy()
            unexplained[relabelled] = ~self._are_ties(
                rows[relabelled], one.take(relabelled), other.take(relabelled)
            )
        has_both = one.values is not None and other.values is not None
        only_labels = unexplained & ~by_values & has_both
        return Run(rows, (one, other), none, gap, by_values | unexplained, relabelled, only_labels)

    def _value_gaps(self, rows: Floats, x: Floats, y: Floats) -> tuple[Floats, Flags]:
        """Each row's widest gap, and whether some gap is more than rounding explains."""
        if self.classes and {x.shape[1], y.shape[1]} == {1, 2}:
            x, y = x[:, -1:], y[:, -1:]
        if x.shape != y.shape:
            return np.full(len(rows), np.inf), np.ones(len(rows), bool)
        gaps = np.where((x == y) | np.isnan(x) & np.isnan(y), 0, abs(x - y))
        gaps = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf)
        size = np.nan_to_num(np.minimum(abs(x), abs(y)), posinf=0)
        differs = np.asarray((gaps > self._allowed(None, size)).any(axis=1))
        # Only these rows need the sizes of their own leaves, which take time.
        differs[differs] = (gaps[differs] > self._allowed(rows[differs], size[differs])).any(axis=1)
        return gaps.max(axis=1), differs

    def _allowed(self, rows: Floats | None, size: Floats) -> Floats:
        """How far rounding can take two predictions apart; without the rows, a lower bound."""
        size = np.maximum(size, 1.0) if self.classes else size
        if self._ensembles:
            errors = [_error(each, rows, size, self._unit) for each in self._ensembles]
            return np.asarray(errors[0] + errors[-1])
        trees = next((each.side.splits for each in self.runners if each.side.splits), None)
        terms = len(trees.predicting) + 3 if trees else _UNKNOWN_TERMS
        return 2 * terms * self._unit * np.maximum(size, _extent(trees) if trees else self._extent)

    def _are_ties(self, rows: Floats, one: SideOutput, other: SideOutput) -> Flags:
        """Whether rounding could decide between the two labels.

        An exact tie in a single tree is no excuse, since nothing is added up there.
        """
        shares = one.values if one.values is not None else other.values
        is_lone = {len(each.predicting) for each in self._ensembles} == {1}
        if shares is None or not self.classes or shares.shape[1] != len(self.classes):
            return np.zeros(len(rows), bool)
        a, b = (indices_among(_keys(each.labels), self.classes) for each in (one, other))
        gap = abs(shares[np.arange(len(a)), a] - shares[np.arange(len(a)), b])
        is_near = gap <= 2 * self._allowed(rows, shares).max(axis=1, initial=0)
        return np.asarray(is_near & (a >= 0) & (b >= 0) & ~(is_lone & (gap == 0)))


def _are_float32s(values: Floats) -> bool:
    """Whether the values were computed in float32. Short ones, such as 2.5, are no evidence."""
    values = values[np.isfinite(values)]
    are_short = np.frexp(values)[0] * 2**12 % 1 == 0
    return bool((values == as_float32(values)).all() and not are_short.all())


def _keys(labels: Any) -> Any:
    return np.array(list(map(cache(label_key), labels.tolist())), dtype=object)


def _error(ensemble: Ensemble, rows: Floats | None, size: Floats, unit: float) -> Floats:
    """A bound on the error of a program that adds these trees in any order."""
    share = (len(ensemble.predicting) + 3) * unit
    if ensemble.link == "identity":
        if rows is not None and not ensemble.classes:
            size = np.maximum(size, _sizes(ensemble, rows)[:, -size.shape[1] :])
        return share * size + ensemble.base_error
    least = _LINK_ROUNDINGS * unit * size
    if rows is None:
        return least
    scores, moved = ensemble.scores(rows), share * _sizes(ensemble, rows) + ensemble.base_error
    if ensemble.link == "softmax":
        spread = np.expm1(2 * abs(ensemble.slope) * moved)
    else:
        spread = abs(ensemble.linked(scores + moved) - ensemble.linked(scores - moved))
    return np.asarray(least + spread.max(axis=1, keepdims=True))


def _sizes(ensemble: Ensemble, rows: Floats) -> Floats:
    """For each score, the sum of the absolute values of its terms."""
    trees = [replace(t, value=abs(t.value), scale=abs(t.scale)) for t in ensemble.predicting]
    return replace(ensemble, trees=trees, base=abs(ensemble.base)).scores(rows)


def _extent(ensemble: Ensemble) -> float:
    """An upper bound on `_sizes`, for every row."""
    leaves = (abs(t.scale * t.leaf_values).max() for t in ensemble.predicting)
    return float(abs(ensemble.base).max() + sum(leaves))
