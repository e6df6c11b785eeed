"""`refcart.compare`"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from refcart import limits
from refcart.comparing import difference_kinds as kinds
from refcart.comparing import probes
from refcart.comparing.agreement import Judge, Run
from refcart.comparing.difference_kinds import DifferingRow
from refcart.comparing.domain import InputDomain, columns_and_rows, domain_of
from refcart.comparing.loading import side_of, with_equal_rounds
from refcart.comparing.pairing import NoProof
from refcart.comparing.probes import ProbeGroup, Probes
from refcart.comparing.proof import Proof, prove
from refcart.comparing.results import KINDS, Comparison, Difference, Kind
from refcart.comparing.side import Side, SideRunner
from refcart.errors import one_of
from refcart.formats.ensemble import Flags
from refcart.parallel import Progress, Workers

IGNORABLE = ("double input", "missing values")
_CHECKED_SPLITS, _CHECKED_TREES = 100, 5
"""How much is probed even with a proof, to check that each side runs as it was read."""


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
    difference says how many rows of `X` it affects. `ignore` may name "double input" and
    "missing values": they are then looked for only in `X`. Set `precision` to "float32" if a
    function holds its leaves in float32 and its results do not show that.
    """
    sides = side_of(model), side_of(other)
    return Comparer(sides, X, ignore, precision, Workers(jobs, scheduler, progress)).comparison()


class Comparer:
    """One comparison: it tries a proof, runs rows through both sides, and gathers the result."""

    @np.errstate(all="ignore")
    def __init__(
        self, sides: Sequence[Side], X: Any, ignore: Iterable[str], precision: str, workers: Workers
    ) -> None:
        named = [ignore] if isinstance(ignore, str) else ignore
        ignore = [one_of("kind to ignore", re.sub("[-_]", " ", str(k)), IGNORABLE) for k in named]
        self._is_float32 = one_of("precision", precision, ("float64", "float32")) == "float32"
        self._sides = sides = with_equal_rounds(sides)
        self._workers = workers
        self._notes = [note for side in sides for note in side.notes]
        self._columns, self._X = columns_and_rows(sides, X)
        self._domain = self._domain_of(ignore)
        sample = probes.mixtures(np.empty((0, len(self._columns.names))), self._domain)[:3]
        if self._X is not None and len(self._X):
            sample = self._domain.filled(self._X[:3])
        self._runners = [SideRunner(side, self._columns, sample) for side in sides]

    def _domain_of(self, ignore: Collection[str]) -> InputDomain:
        """Choose the rows to compare, and add a note for each kind of row that is left out."""
        sides, notes = self._sides, self._notes
        if ignore:
            notes.append(f"Ignored, but for the given rows: {', '.join(ignore)}.")
        refusing = [side.name for side in sides if side.splits and not side.splits.takes_missing]
        if refusing:
            notes.append(f"Missing values were not compared: {refusing[0]} takes none.")
        if never_missing := sorted(sides[0].never_missing | sides[1].never_missing):
            names = ", ".join(self._columns.names[j] for j in never_missing)
            notes.append(f"Rows that lack {names} were not compared: a tree has no side for them.")
            if self._X is not None:
                self._X = self._X[~np.isnan(self._X[:, never_missing]).any(axis=1)]
        doubles, missing = (kind not in ignore for kind in IGNORABLE)
        missing = missing and not refusing
        return domain_of(sides, self._columns, self._X, doubles, missing)

    @np.errstate(all="ignore")
    def comparison(self) -> Comparison:
        try:
            proof = prove(self._sides, self._columns, self._domain, self._workers)
            return self._compared(proof)
        except NoProof as why:
            self._notes.insert(0, f"There is no proof, as {why}")
            return self._compared(None)

    def _compared(self, proof: Proof | None) -> Comparison:
        """Run the probes, the witnesses and the user's rows. Raises `NoProof` if they refute it."""
        domain, width = self._domain, len(self._columns.names)
        groups, covered = self._probe_groups(proof)
        made = Probes.of(groups, width)
        parts = [
            made.rows,
            np.array([each.row for each in proof.witnesses] if proof else []).reshape(-1, width),
            probes.mixtures(made.rows, domain),
            np.empty((0, width)) if self._X is None else self._X,
        ]
        judge = Judge(self._runners, self._is_float32, self._workers.tell)
        every, ends = judge.run(np.vstack(parts), "Running rows"), np.cumsum([0, *map(len, parts)])
        probed, witnessed, _, own = (every.take(slice(*ends[k : k + 2])) for k in range(4))
        if proof:
            found = kinds.from_proof(proof, witnessed, domain)
            if proof.witnesses and not found:
                raise NoProof("their trees do not pair up.")
            if not found and (every.differs & ~every.only_labels).any():
                raise NoProof("one of them does not run as its trees say.")
        else:
            found = kinds.from_probes(made, probed, judge, domain)
        # Every row that differs gets a kind. The user's come first, as they make better examples.
        touched = self._classify(own, found, proof, judge)
        rest = every.take(slice(ends[3]))
        if found:
            rest = rest.take(rest.only_labels | rest.refused)
        self._classify(rest, found, proof, judge)
        differences = [
            self._difference(kind, row, kinds.described(kind, row, proof), touched.get(kind))
            for kind in KINDS
            if (row := found.get(kind))
        ]
        if error := self._runners[0].error:
            self._notes.append(
                f"Rows with missing values were not compared: {self._sides[0].name} raised {error}"
            )
        return Comparison(
            "proof" if proof else "probes",
            differences,
            self._rounding(every, own, proof),
            self._columns.names,
            (self._sides[0].title, self._sides[1].title),
            proof.covered if proof else covered,
            [*self._notes, *judge.notes],
            None if self._X is None else len(self._X),
            int(ends[3]),
        )

    def _probe_groups(self, proof: Proof | None) -> tuple[list[ProbeGroup], str]:
        """The probes, and a sentence that says what they cover."""
        most = min(limits.PROBED_SPLITS, limits.PROBE_CELLS // (8 * len(self._columns.names)) + 1)
        groups, said = [], []
        for k, side in enumerate(self._sides[: 1 if proof else 2]):
            if trees := side.splits:
                sizes = (_CHECKED_SPLITS, _CHECKED_TREES) if proof else (most, len(trees.trees) + 1)
                own, count = probes.at_splits(trees, k, self._domain, *sizes, self._workers)
                groups += own
                total = sum(len(tree.inner) for tree in trees.predicting)
                said.append(f"{count:,} of the {total:,} splits of {side.name}")
        if not groups and self._X is not None and len(self._X):
            for k, runner in enumerate(self._runners):
                groups += probes.by_bisection(runner, self._X, k, self._domain)
            said = ["the steps that bisection found between the given rows"]
        return groups, f"Probes at {', and at '.join(said)}."

    def _classify(
        self, run: Run, found: dict[Kind, DifferingRow], proof: Proof | None, judge: Judge
    ) -> dict[Kind, Flags]:
        """Sort the rows that differ by kind, and add an example of each new kind to `found`."""
        rows = kinds.of_rows(run, found, proof, judge, self._domain)
        for kind in rows.keys() - found.keys():
            found[kind] = DifferingRow(run.take([kinds.clearest(run, rows[kind], self._domain)]))
        return rows

    def _rounding(self, every: Run, own: Run, proof: Proof | None) -> Difference | None:
        """The example of a gap that rounding explains, if there is any such gap."""

        def rounded(run: Run) -> Flags:
            return ((run.gap > 0) | run.relabelled) & ~run.differs

        if not (rounded(every).any() or (proof and proof.is_rounded and not every.differs.all())):
            return None
        run = own if (rounded(own) & own.relabelled).any() else every
        best = int(np.lexsort((run.gap, run.relabelled, ~run.differs))[-1])
        gap = every.gap[~every.differs].max()
        message = f"Predictions differ by up to {gap:.2g}, which the declared precision explains."
        if ties := int((rounded(own) & own.relabelled).sum()):
            message += f" It breaks a tie between classes on {ties:,} of the given rows."
        elif run.relabelled[best]:
            message += " It can break a tie between classes."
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
