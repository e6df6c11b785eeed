"""Naming the kind of each difference, and choosing a row that shows it [compare.kinds]."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from refcart.comparing.agreement import Judge, Run
from refcart.comparing.boxes import FLOAT32S
from refcart.comparing.domain import InputDomain
from refcart.comparing.outputs import classified
from refcart.comparing.probes import Probes
from refcart.comparing.proof import Proof
from refcart.comparing.results import KINDS, Kind
from refcart.comparing.tree_pairs import BY_NEED
from refcart.formats.ensemble import Ensemble, Flags, Floats, Indices, as_float32

_EXAMINED = 300
_CAUSES: dict[Kind, str] = {
    "leaf values": "They give different values to the same rows.",
    "float32 input": "They send some rows of float32s different ways.",
    "double input": "They send some doubles different ways: those close to a threshold.",
    "missing values": "They treat missing values differently.",
    "labels": "They give the same probabilities, and different labels.",
}


class DifferingRow(NamedTuple):
    """The example that the report gives of one kind of difference."""

    run: Run
    """It has one row."""
    where: str | None = None
    n_splits: int | None = None
    """At how many splits the probes showed this kind."""


def _needs(rows: Floats, domain: InputDomain) -> Indices:
    """The need of each row: whether it has only float32s, or has a double, or has NaN."""
    is_double = rows != domain.rounded(rows)
    return np.where(np.isnan(rows).any(axis=1), 2, is_double.any(axis=1).astype(np.intp))


def clearest(run: Run, among: Flags, domain: InputDomain) -> int:
    """The best example among these rows.

    Float32s come before doubles and NaN, then a changed label comes first, and then a wide gap.
    """
    rows = np.flatnonzero(among)
    keys = -run.gap[rows], ~run.relabelled[rows], _needs(run.rows[rows], domain), ~run.differs[rows]
    return int(rows[np.lexsort(keys)[0]])


def from_proof(proof: Proof, run: Run, domain: InputDomain) -> dict[Kind, DifferingRow]:
    """An example of each kind among the proof's witnesses.

    A row on which two trees differ counts only if the other trees do not make up for it.
    """
    found, kinds = {}, np.array([each.kind for each in proof.witnesses], dtype=object)
    for kind in KINDS:
        if not (own := kinds == kind).any():
            continue
        shown = own & run.differs & ~run.only_labels
        if not shown.any():
            shown[own] = proof.sums_differ(run.rows[own])
        if shown.any():
            best = clearest(run, shown, domain)
            found[kind] = DifferingRow(run.take([best]), proof.witnesses[best].where)
    return found


def from_probes(
    probes: Probes, run: Run, judge: Judge, domain: InputDomain
) -> dict[Kind, DifferingRow]:
    """An example of each kind among the probes.

    A double or NaN is blamed only where the float32s on both sides of the split agree.
    """
    differs = run.differs & ~run.only_labels
    columns = np.array([each.column for each in probes.groups], np.intp)[probes.group]
    cells = run.rows[np.arange(len(columns)), columns]
    is_nan = np.isnan(cells)
    is_double = ~is_nan & (cells != as_float32(cells)) & ~domain.has_levels(columns)
    beside_differ = differs[probes.first].astype(int) + differs[probes.first + 1]
    plain = differs & (_needs(run.rows, domain) == FLOAT32S)
    examined = np.flatnonzero(plain & (beside_differ < 2))
    examined = examined[:: len(examined) // _EXAMINED + 1]
    rerouted, revalued = np.zeros_like(plain), np.zeros_like(plain)
    rerouted[examined] = _are_rerouted(examined, probes, run, judge)
    # Beside a faulty split, the probes of every other split with the same cut differ too.
    cuts = columns + 1j * np.nan_to_num(cells)
    revalued[examined] = ~np.isin(cuts[examined], cuts[rerouted])
    shown: dict[Kind, Flags] = {
        "leaf values": revalued if rerouted.any() else plain,
        "float32 input": rerouted,
        "double input": differs & is_double & (beside_differ == 0),
        "missing values": differs & is_nan & (beside_differ == 0),
    }
    found = {}
    for kind, rows in shown.items():
        if rows.any():
            best = clearest(run, rows, domain)
            side, tree, node = probes.groups[probes.group[best]][3:]
            where = f"tree {tree}{' of the other' * side}, beside node {node}"
            splits = {probes.groups[k][3:] for k in np.unique(probes.group[rows]).tolist()}
            count = sum(each[0] == side for each in splits) if kind in BY_NEED[1:] else None
            found[kind] = DifferingRow(
                run.take([best]), *((where, count) if tree is not None else ())
            )
    return found


def _are_rerouted(rows: Indices, probes: Probes, run: Run, judge: Judge) -> Flags:
    """Whether the sides agree once one of them crosses the split, in all its trees or in one."""
    found, own = np.zeros(len(rows), bool), run.take(rows)
    groups = [probes.groups[k] for k in probes.group[rows]]
    for twins in (probes.first[rows], probes.first[rows] + 1):
        for side, runner in enumerate(judge.runners):
            across = [run.outputs[side].take(twins)]
            if len(rows) and (trees := runner.side.ensemble) and not trees.median:
                crossing = [each.tree if each.side == side else None for each in groups]
                scores = _scores_across(trees, crossing, own.rows, run.rows[twins])
                across.append(classified(trees.linked(scores), trees.classes))
            for output in across:
                found |= ~judge.judged(own.rows, output, own.outputs[1 - side]).differs
    return found


def _scores_across(
    ensemble: Ensemble, trees: list[int | None], rows: Floats, twins: Floats
) -> Floats:
    """The scores of the rows, if for each row the given tree saw its twin across the split."""
    scores = ensemble.scores(rows)
    for index in set(trees) - {None}:
        own, tree = np.array(trees) == index, ensemble.trees[index or 0]
        before, after = (
            tree.value[tree.leaves(ensemble.seen(each[own]))] for each in (rows, twins)
        )
        scores[own, tree.outputs] += tree.scale * (after - before)
    return scores


def of_rows(
    run: Run, found: Collection[Kind], proof: Proof | None, judge: Judge, domain: InputDomain
) -> dict[Kind, Flags]:
    """The rows of each kind, among rows that were not made for a particular split.

    Each row that differs is run again with its NaN filled, and then cast to float32.
    """
    kinds = np.full(len(run.rows), None, dtype=object)
    kinds[run.only_labels], kinds[run.refused] = "labels", "missing values"

    def unsorted() -> Indices:
        return np.flatnonzero(run.differs & np.equal(kinds, None))  # type: ignore[call-overload]

    if proof and "leaf values" in found:
        kinds[(rows := unsorted())[proof.in_changed_leaves(run.rows[rows])]] = "leaf values"
    plain = [kind for kind in ("float32 input", "leaf values") if kind in found]
    filled = domain.filled(run.rows)
    for kind, before, after in (
        ("missing values", run.rows, filled),
        ("double input", filled, domain.rounded(filled)),
    ):
        rows = unsorted()
        rows = rows[(before[rows] != after[rows]).any(axis=1)]
        if len(rows) and (kind in found or not plain):
            kinds[rows[~judge.run(after[rows]).differs]] = kind
    rest = unsorted()
    # With no difference found on float32s, a row's own NaN or doubles are the likelier cause.
    for need, kind in enumerate(BY_NEED[1:], 1):
        if kind in found and not plain:
            kinds[rest[_needs(run.rows[rest], domain) >= need]] = kind
    kinds[unsorted()] = [*plain, "leaf values"][0]
    return {kind: kinds == kind for kind in KINDS if (kinds == kind).any()}


def described(kind: Kind, example: DifferingRow, proof: Proof | None) -> str:
    said = [_CAUSES[kind]]
    if proof and (count := proof.unlike(kind)):
        splits = sum(len(pair.one.inner) for pair in proof.pairs)
        leaves = splits + len(proof.pairs)
        of = f"{leaves:,} leaves" if kind == "leaf values" else f"{splits:,} splits"
        said.append(f"They differ so in {count:,} of {of}.")
    elif example.n_splits:
        said.append(f"Probes show it at {example.n_splits:,} split{'s' * (example.n_splits > 1)}.")
    if not example.run.differs[0]:
        said.append("On this row it is no more than the rounding of the sum could hide.")
    return " ".join(said)
