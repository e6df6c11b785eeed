"""`refcart.compare`"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from refcart import limits
from refcart.comparing import kinds, probes, wording
from refcart.comparing.aligning import NoProof, aligned
from refcart.comparing.boxes import InputDomain
from refcart.comparing.domain import domain_of
from refcart.comparing.kinds import DifferingRow
from refcart.comparing.loading import side_of, with_equal_rounds
from refcart.comparing.probes import ProbeGroup, Probes
from refcart.comparing.proof import Proof, prove
from refcart.comparing.results import KINDS, Comparison, Difference, Kind
from refcart.comparing.running import Judge, Run, Runner
from refcart.comparing.side import Side
from refcart.errors import InputError, LimitError, unknown_name
from refcart.formats.ensemble import Flags, Floats
from refcart.formats.ensemble_rows import InputColumns, label_key, plain_name, read_rows
from refcart.parallel import Progress, Workers, no_progress

IGNORABLE = ("double input", "missing values")
_PRECISIONS = ("float64", "float32")
_CHECKED_SPLITS, _CHECKED_TREES = 100, 5
"""What is probed beside a proof, to see that each side runs as it was read."""


def compare(
    model: Any,
    other: Any,
    X: Any = None,
    *,
    ignore: Collection[str] = (),
    precision: Literal["float64", "float32"] = "float64",
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Find out whether two models are the same function: by a proof, or else by probes.

    Each is a fitted model, the path of its file, or a function from rows to predictions. Each
    difference says how many rows of `X` it touches. `ignore` may name "double input" and
    "missing values": they are then looked for only in `X`. `precision` declares that a function
    holds its leaves in float32, where its results do not show that.
    """
    sides = side_of(model), side_of(other)
    return compare_sides(sides, X, ignore, precision, Workers(jobs, scheduler, progress))


def compare_sides(
    sides: Sequence[Side], X: Any, ignore: Collection[str], precision: str, workers: Workers
) -> Comparison:
    ignore = [
        re.sub("[-_]", " ", kind) for kind in ([ignore] if isinstance(ignore, str) else ignore)
    ]
    for kind in ignore:
        if kind not in IGNORABLE:
            raise unknown_name("kind to ignore", kind, IGNORABLE)
    if precision not in _PRECISIONS:
        raise unknown_name("precision", precision, _PRECISIONS)
    with np.errstate(all="ignore"):
        return _Comparer(
            with_equal_rounds(sides), X, ignore, precision == "float32", workers
        ).comparison()


def names_of(sides: Sequence[Side]) -> Sequence[str] | None:
    named = [list(map(plain_name, side.names)) for side in sides if side.names]
    if named[1:] and named[0] != named[1] and sorted(named[0]) == sorted(named[1]):
        raise InputError(
            f"{sides[0].name} and {sides[1].name} take their columns in different orders: "
            f"{', '.join(named[0])}; and {', '.join(named[1])}."
        )
    return next((side.names for side in sides if side.names), None)


def width_of(sides: Sequence[Side]) -> int | None:
    widths = [side.width for side in sides if side.width]
    if len(set(widths)) > 1:
        raise InputError(
            f"{sides[0].name} takes {widths[0]:,} columns, and {sides[1].name} {widths[1]:,}."
        )
    if widths and widths[0] > limits.COMPARED_COLUMNS:
        raise LimitError(
            f"The models take {widths[0]:,} columns; the limit is {limits.COMPARED_COLUMNS:,}."
        )
    return widths[0] if widths else None


def _rows_for(sides: Sequence[Side], X: Any) -> tuple[InputColumns, Floats | None]:
    """The columns, with the levels of both sides, and the user's rows."""
    guides = [side.splits for side in sides if side.splits]
    least = max((each.n_columns for each in guides), default=None)
    known: dict[int, dict[str, Any]] = {}
    for j, levels in (pair for each in guides for pair in each.categories.items()):
        for level in levels:
            known.setdefault(j, {}).setdefault(label_key(level), level)
    width = width_of(sides) or (least if X is None else None)
    columns, rows = read_rows(
        X, width, names_of(sides), {j: [*each.values()] for j, each in known.items()}
    )
    if rows is None and not guides:
        raise InputError("The splits of neither side can be read, so give some rows to start from.")
    if least and least > len(columns.names):
        raise InputError(
            f"A tree splits on column {least - 1}, and the last is {len(columns.names) - 1}."
        )
    return columns, rows


class _Comparer:
    def __init__(
        self,
        sides: Sequence[Side],
        X: Any,
        ignore: Collection[str],
        is_single: bool,
        workers: Workers,
    ) -> None:
        self._sides, self._is_single, self._workers = sides, is_single, workers
        self._notes = [note for side in sides for note in side.notes]
        self._columns, self._X = _rows_for(sides, X)
        self._domain = self._domain_of(ignore)
        sample = probes.mixtures(np.empty((0, len(self._columns.names))), self._domain)[:3]
        if self._X is not None and len(self._X):
            sample = np.where(np.isnan(self._X[:3]), self._domain.typical, self._X[:3])
        self._runners = [Runner(side, self._columns, sample) for side in sides]

    def _domain_of(self, ignore: Collection[str]) -> InputDomain:
        """It also notes what is left out."""
        sides, notes = self._sides, self._notes
        if ignore:
            notes.append(f"Ignored, but for the given rows: {', '.join(ignore)}.")
        if refusing := [
            side.name for side in sides if side.splits and not side.splits.takes_missing
        ]:
            notes.append(f"Missing values were not compared: {refusing[0]} takes none.")
        if complete := sorted(sides[0].never_missing | sides[1].never_missing):
            names = ", ".join(self._columns.names[j] for j in complete)
            notes.append(f"Rows that lack {names} were not compared: a tree has no side for them.")
            if self._X is not None:
                self._X = self._X[~np.isnan(self._X[:, complete]).any(axis=1)]
        domain = domain_of(
            self._columns,
            self._X,
            [side.splits for side in sides if side.splits],
            {j for side in sides for j in side.integer_columns},
            doubles="double input" not in ignore,
            missing="missing values" not in ignore and not refusing,
        )
        return replace(domain, complete=frozenset(complete))

    def comparison(self) -> Comparison:
        try:
            return self._by(
                prove(*aligned(self._sides, self._columns), self._domain, self._workers)
            )
        except NoProof as why:
            self._notes.insert(0, f"There is no proof, as {why}")
            return self._by(None)

    def _by(self, proof: Proof | None) -> Comparison:
        domain, width = self._domain, len(self._columns.names)
        groups, covered = self._groups(proof)
        made = Probes.of(groups, width)
        parts = [
            made.rows,
            np.array([each.row for each in proof.witnesses] if proof else []).reshape(-1, width),
            probes.mixtures(made.rows, domain),
            np.empty((0, width)) if self._X is None else self._X,
        ]
        judge = Judge(self._runners, self._is_single, self._workers.progress or no_progress)
        whole, ends = judge.run(np.vstack(parts), "Running rows"), np.cumsum([0, *map(len, parts)])
        probed, witnessed, _, own = (whole.take(slice(*ends[k : k + 2])) for k in range(4))
        if proof:
            found = kinds.from_proof(proof, witnessed, domain)
            if proof.witnesses and not found:
                raise NoProof("their trees do not pair up.")
            if not found and (whole.differs & ~whole.only_labels).any():
                raise NoProof("one of them does not run as its trees say.")
        else:
            found = kinds.from_probes(made, probed, judge, domain)
        # Every row that differs is accounted for, the user's first.
        touched = self._account(own, found, proof, judge)
        rest = whole.take(slice(ends[3]))
        if found:
            rest = rest.take(rest.only_labels | rest.refused)
        self._account(rest, found, proof, judge)
        differences = [
            self._difference(
                kind, found[kind], wording.cause(kind, found[kind], proof), touched.get(kind)
            )
            for kind in KINDS
            if kind in found
        ]
        if error := self._runners[0].error:
            self._notes.append(
                f"Rows with missing values were not compared: {self._sides[0].name} raised {error}"
            )
        return Comparison(
            "proof" if proof else "probes",
            differences,
            self._rounding(whole, own, proof),
            self._columns.names,
            (self._sides[0].title, self._sides[1].title),
            wording.proved(proof, domain) if proof else covered,
            [*self._notes, *judge.notes],
            None if self._X is None else len(self._X),
            int(ends[3]),
        )

    def _groups(self, proof: Proof | None) -> tuple[list[ProbeGroup], str]:
        """The probes, and what they cover."""
        most = min(limits.PROBED_SPLITS, limits.PROBE_CELLS // (8 * len(self._columns.names)) + 1)
        groups, said = [], []
        for k, side in enumerate(self._sides[: 1 if proof else 2]):
            if guide := side.splits:
                sizes = (_CHECKED_SPLITS, _CHECKED_TREES) if proof else (most, len(guide.trees) + 1)
                own, count = probes.at_splits(guide, k, self._domain, *sizes, self._workers)
                groups += own
                said.append(wording.probed(count, guide, side.name))
        if not groups and self._X is not None and len(self._X):
            groups = list(self._searched(self._X))
            said = ["the steps that bisection found between the given rows"]
        return groups, f"Probes at {', and at '.join(said)}."

    def _searched(self, X: Floats) -> Iterator[ProbeGroup]:
        for k, runner in enumerate(self._runners):
            yield from probes.by_search(runner.changes, X, k, self._domain)

    def _account(
        self, run: Run, found: dict[Kind, DifferingRow], proof: Proof | None, judge: Judge
    ) -> dict[Kind, Flags]:
        """The rows of each kind. One that is new joins `found`."""
        rows = kinds.of_rows(run, found, proof, judge, self._domain)
        for kind in rows.keys() - found.keys():
            found[kind] = DifferingRow(run.take([kinds.clearest(run, rows[kind], self._domain)]))
        return rows

    def _rounding(self, whole: Run, own: Run, proof: Proof | None) -> Difference | None:
        def rounded(run: Run) -> Flags:
            return ((run.gap > 0) | run.relabelled) & ~run.differs

        if not (rounded(whole).any() or (proof and proof.is_rounded and not whole.differs.all())):
            return None
        run = own if (rounded(own) & own.relabelled).any() else whole
        best = int(np.lexsort((run.gap, run.relabelled, ~run.differs))[-1])
        relabelled = int((rounded(own) & own.relabelled).sum())
        message = wording.rounding(
            whole.gap[~whole.differs].max(), relabelled, bool(run.relabelled[best])
        )
        return self._difference("rounding", DifferingRow(run.take([best])), message, rounded(own))

    def _difference(
        self,
        kind: Kind | Literal["rounding"],
        example: DifferingRow,
        message: str,
        rows: Flags | None,
    ) -> Difference:
        (one, other), refused = example.run.outputs, bool(example.run.refused[0])
        has_labels = one.labels is not None and other.labels is not None and not refused
        return Difference(
            kind,
            message,
            self._columns.cells(example.run.rows)[0].tolist(),
            (one.shown(0), self._runners[1].error if refused else other.shown(0)),
            (one.label(0), other.label(0)) if has_labels else None,
            None if self._X is None else 0 if rows is None else int(rows.sum()),
            example.where,
        )
