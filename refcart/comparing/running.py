"""Running rows through both sides, and telling rounding from a difference [compare.agree]."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refcart.comparing.cuts import nearest_single
from refcart.comparing.outputs import Output, joined, labels_of, output_of
from refcart.comparing.pairs import UNITS
from refcart.comparing.side import Call, Side
from refcart.errors import InputError, RefcartError
from refcart.formats.ensemble import Ensemble, Flags, Floats, Indices
from refcart.formats.ensemble_rows import InputColumns, label_key
from refcart.parallel import Progress

_CHUNK = 20_000
_UNKNOWN_TERMS = 1000
_LINK_ROUNDINGS = 8


class Runner:
    """A side, with the way of passing rows that it takes."""

    def __init__(self, side: Side, columns: InputColumns, sample: Floats) -> None:
        self.side, self._columns, errors = side, columns, []
        self.error: str | None = None
        """What it raised on missing values, if it did."""
        for call in side.calls:
            try:
                self._blank = self._called(call, sample).take([0])
            except Exception as error:  # The user's code may raise anything.
                errors.append(error)
            else:
                self._call = call
                return
        first = errors[1] if columns.levels and errors[1:] else errors[0]
        raise self._failure(first) from first

    def _called(self, call: Call, rows: Floats) -> Output:
        # With three rows or more, a list of a session's outputs is not taken for one of rows.
        padded = rows if len(rows) > 2 else rows[[0, -1, -1]]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
            return output_of(call(padded, self._columns), len(padded)).take(slice(len(rows)))

    def _failure(self, error: Exception) -> RefcartError:
        return InputError(f"Cannot run {self.side.name} on these rows. {_text(error)}")

    def __call__(self, rows: Floats) -> tuple[Output, Flags]:
        """The predictions, and which rows were refused for their missing values."""
        has_nan = np.asarray(np.isnan(rows).any(axis=1))
        parts, refused = [self._blank.take(slice(0))], has_nan & False
        for is_nan in (False, True):
            if not len(own := rows[has_nan == is_nan]):
                continue
            try:
                parts.append(self._called(self._call, own))
            except Exception as error:
                if not is_nan:
                    raise self._failure(error) from error
                self.error, refused = _text(error), has_nan
                parts.append(self._blank.take([0] * len(own)))
        return joined(parts).take(np.argsort(np.argsort(has_nan, kind="stable"))), refused

    def changes(self, rows: Floats) -> Callable[[Floats], Flags]:
        """A test of whether it predicts something else for other rows than for these."""

        def predicted(rows: Floats) -> Any:
            values, labels = self(rows)[0]
            return np.reshape(labels, (-1, 1)) if values is None else values  # type: ignore[arg-type]

        before = predicted(rows)
        return lambda others: (predicted(others) != before).any(axis=1)


def _text(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]


@dataclass(frozen=True)
class Run:
    """Rows that went through both sides."""

    rows: Floats
    outputs: tuple[Output, Output]
    refused: Flags
    """By the second side alone."""
    gap: Floats
    differs: Flags
    """By more than rounding."""
    relabelled: Flags
    only_labels: Flags
    """The labels differ, and the probabilities do not."""

    def take(self, rows: Any) -> "Run":
        one, other = (each.take(rows) for each in self.outputs)
        flags = self.refused, self.gap, self.differs, self.relabelled, self.only_labels
        return Run(self.rows[rows], (one, other), *(each[rows] for each in flags))


class Judge:
    """What the two sides' outputs mean, and their precision, is settled on the first rows."""

    def __init__(self, runners: Sequence[Runner], is_single: bool, tell: Progress) -> None:
        self.runners, self._is_single, self._tell = runners, is_single, tell
        sides = [each.side for each in runners]
        named_first = sorted(sides, key=lambda side: not side.has_labels)
        self.classes = next((each.classes for each in named_first if each.classes), None)
        self._ensembles = [each.ensemble for each in sides if each.ensemble]
        self._gives_labels: list[bool] | None = None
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
        if self._gives_labels is None:
            self._settle([each.take(~first & ~second) for each in outputs])
        one, other = (self._meant(each, k) for k, each in enumerate(outputs))
        run = self.judged(rows, one, other)
        ran = ~first & ~second
        flags = {name: getattr(run, name) * ran for name in ("gap", "relabelled", "only_labels")}
        refused = second & ~first
        return replace(run, refused=refused, differs=run.differs & ran | refused, **flags)

    def _settle(self, outputs: Sequence[Output]) -> None:
        self._gives_labels = [False, False]
        known = set(map(label_key, self.classes or ()))
        for k, (output, side) in enumerate(
            zip(outputs, (r.side for r in self.runners), strict=True)
        ):
            values, labels = output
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
            self._is_single |= bool(side.splits and side.splits.stored == "float32")
            if side.ensemble is None or side.ensemble.may_cast_predictions:
                self._is_single |= _are_singles(values)
        self._unit = UNITS["float32" if self._is_single else "float64"]

    def _meant(self, output: Output, k: int) -> Output:
        if self._gives_labels and self._gives_labels[k] and output.values is not None:
            whole = np.nan_to_num(output.values, nan=-1, posinf=-1, neginf=-1)
            output = Output(None, labels_of(whole.astype(np.int64)))
        if self._by_index[k] and self.classes and output.labels is not None:
            named = dict(enumerate(self.classes))
            labels = [named.get(each, each) for each in output.labels.tolist()]
            output = output._replace(labels=np.array(labels, dtype=object))
        return output

    def judged(self, rows: Floats, one: Output, other: Output) -> Run:
        gap, by_values, none = (
            np.zeros(len(rows)),
            np.zeros(len(rows), bool),
            np.zeros(len(rows), bool),
        )
        if one.values is not None and other.values is not None:
            gap, by_values = self._value_gaps(rows, one.values, other.values)
        elif one.labels is None or other.labels is None:
            by_values = ~none  # One gives numbers, and the other words.
        relabelled = unexplained = none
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
        """How far rounding can take two predictions apart. Without the rows, a part of that."""
        size = np.maximum(size, 1.0) if self.classes else size
        if self._ensembles:
            errors = [_error(each, rows, size, self._unit) for each in self._ensembles]
            return np.asarray(errors[0] + errors[-1])
        guide = next((each.side.splits for each in self.runners if each.side.splits), None)
        terms = len(guide.predicting) + 3 if guide else _UNKNOWN_TERMS
        return 2 * terms * self._unit * np.maximum(size, _extent(guide) if guide else self._extent)

    def _are_ties(self, rows: Floats, one: Output, other: Output) -> Flags:
        """Whether rounding could choose between the two labels. A lone tree adds nothing up."""
        shares = one.values if one.values is not None else other.values
        is_lone = {len(each.predicting) for each in self._ensembles} == {1}
        if shares is None or not self.classes or shares.shape[1] != len(self.classes):
            return np.zeros(len(rows), bool)
        a, b = (self._indices(each.labels) for each in (one, other))
        gap = abs(shares[np.arange(len(a)), a] - shares[np.arange(len(a)), b])
        is_near = gap <= 2 * self._allowed(rows, shares).max(axis=1, initial=0)
        return np.asarray(is_near & (a >= 0) & (b >= 0) & ~(is_lone & (gap == 0)))

    def _indices(self, labels: Any) -> Indices:
        known = {label_key(each): k for k, each in enumerate(self.classes or ())}
        return np.array([known.get(key, -1) for key in _keys(labels)], np.intp)


def _are_singles(values: Floats) -> bool:
    """Whether they were made in float32. Short numbers, such as 1 and 2.5, do not show that."""
    values = values[np.isfinite(values)]
    are_short = np.frexp(values)[0] * 2**12 % 1 == 0
    return bool((values == nearest_single(values)).all() and not are_short.all())


def _keys(labels: Any) -> Any:
    keys = {label: label_key(label) for label in set(labels.tolist())}
    return np.array([keys.get(label, "nan") for label in labels.tolist()], dtype=object)


def _error(ensemble: Ensemble, rows: Floats | None, size: Floats, unit: float) -> Floats:
    """The most that a program errs by, if it adds these trees in any order."""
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
    """For each score, the sum of the sizes of its terms."""
    trees = [replace(t, value=abs(t.value), scale=abs(t.scale)) for t in ensemble.predicting]
    return replace(ensemble, trees=trees, base=abs(ensemble.base)).scores(rows)


def _extent(ensemble: Ensemble) -> float:
    """The most that the sizes of a score's terms can sum to."""
    leaves = (abs(t.scale * t.value[t.left < 0]).max() for t in ensemble.predicting)
    return float(abs(ensemble.base).max() + sum(leaves))
