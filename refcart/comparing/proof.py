"""Comparing two ensembles tree by tree [compare.proof]."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from refcart.comparing.boxes import FLOAT32S
from refcart.comparing.domain import InputDomain
from refcart.comparing.pairing import NoProof, aligned, paired_trees
from refcart.comparing.results import Kind
from refcart.comparing.side import Side
from refcart.comparing.tree_pairs import Match, Pair, PairWitness, need_of
from refcart.formats.ensemble import UNIT_ROUNDOFF, Ensemble, Flags, Floats
from refcart.formats.ensemble_rows import InputColumns
from refcart.parallel import Workers

_BATCH = 8
_WITNESSES = 12


@dataclass
class Proof:
    """The result of comparing each pair of trees. With no witnesses, the models are the same."""

    pairs: list[Pair]
    matches: list[Match]
    base_gap: Floats
    """Where the starting scores differ by more than rounding, by how much."""
    is_rounded: bool
    """Whether some leaves or starting scores differ, but only by rounding."""
    witnesses: list[PairWitness] = field(default_factory=list)

    @property
    def covered(self) -> str:
        """A sentence that says which rows the proof holds for."""
        domain, count = self.pairs[0].domain, len(self.pairs)
        inputs = ["float32s", *["doubles"] * domain.doubles]
        inputs += ["missing values"] * (domain.missing and not domain.never_missing)
        listed = " and ".join(filter(None, [", ".join(inputs[:-1]), inputs[-1]]))
        return f"Every row of {listed}, in {count:,} pair{'s' * (count > 1)} of trees."

    def unlike(self, kind: Kind) -> int:
        """How many leaves or splits could cause this kind of difference."""
        return sum(match.unlike[kind] for match in self.matches)

    def suspects(self) -> list[tuple[Pair, Match]]:
        """The pairs that matching alone did not show to be the same."""
        return [each for each in zip(self.pairs, self.matches, strict=True) if each[1].suspected]

    def in_changed_leaves(self, rows: Floats) -> Flags:
        """Whether each row meets a leaf or a starting score that differs between the sides."""
        found = np.full(len(rows), self.base_gap.any())
        for pair, match in self.suspects():
            if match.unlike["leaf values"]:
                a, b = pair.one.leaves(rows), pair.other.leaves(rows)
                found |= (match.partner[a] == b) & pair.differ(a, b)
        return found

    def sums_differ(self, rows: Floats) -> Flags:
        """Whether, on each row, the differences between the trees fail to cancel in the sum."""
        one, other = self.pairs[0].one.ensemble, self.pairs[0].other.ensemble
        gap = np.tile(self.base_gap, (len(rows), 1))
        count = np.full(len(rows), int(self.base_gap.any()))
        size = count * abs(one.base * one.slope).max()
        for pair, _ in self.suspects():
            a, b = pair.one.leaves(rows), pair.other.leaves(rows)
            differ, gaps = pair.differ(a, b), pair.gaps(a, b)
            gap[differ, pair.outputs] += gaps[differ]
            size += differ * (abs(pair.values[0][a]) + abs(gaps)).max(axis=1)
            count += differ
        if one.link == "softmax":  # It does not see what is added to every score.
            gap -= gap[:, :1]
        unit = max(UNIT_ROUNDOFF[one.stored], UNIT_ROUNDOFF[other.stored])
        noise = (count > 1) * ((count + 4) * unit * size + one.base_error + other.base_error)
        may_hide = one.median or one.link == "step"
        return np.asarray((abs(gap).max(axis=1) > noise) & (not may_hide))


def prove(
    sides: Sequence[Side], columns: InputColumns, domain: InputDomain, workers: Workers
) -> Proof:
    """Raises `NoProof` if the trees cannot be read, paired or walked."""
    one, other = aligned(sides, columns)
    pairs = [Pair(a, b, domain) for a, b in paired_trees(one, other)]
    matches = list(workers.map(Pair.match, pairs, "Matching trees"))
    gap = other.base * other.slope - one.base * one.slope
    is_wide = ~(abs(gap) <= _base_slack(one, other))
    is_rounded = bool(gap.any()) or any(match.is_rounded for match in matches)
    proof = Proof(pairs, matches, np.where(is_wide, gap, 0), is_rounded)
    if is_wide.any():
        proof.witnesses.append(
            PairWitness("leaf values", FLOAT32S, domain.typical, "the starting score")
        )
    _walk(proof, workers)
    return proof


def _witnesses(suspect: tuple[Pair, Match]) -> tuple[list[PairWitness], bool] | None:
    return Pair.witnesses(*suspect)


def _walk(proof: Proof, workers: Workers) -> None:
    """Collect witnesses from the suspect pairs, until there are enough of each kind.

    The batches have a fixed size, so that the result does not depend on the number of workers.
    """
    waiting = proof.suspects()
    total, tell, was_too_long = len(waiting), workers.tell, False
    while waiting:
        batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
        for result in workers.results(_witnesses, batch):
            was_too_long |= result is None
            proof.witnesses += result[0] if result else []
            proof.is_rounded |= bool(result and result[1])
        counts = Counter(each.kind for each in proof.witnesses if each.need == need_of(each.kind))
        shown = {kind for kind, count in counts.items() if count >= _WITNESSES}
        waiting = [each for each in waiting if not each[1].sought <= shown]
        tell("Walking trees", total - len(waiting), total)
    if was_too_long and not proof.witnesses:
        raise NoProof("their trees are too unlike in shape to be walked together.")


def _base_slack(one: Ensemble, other: Ensemble) -> Floats:
    """How far rounding can take the two starting scores apart [compare.rounding]."""
    size = np.maximum(abs(one.base * one.slope), abs(other.base * other.slope))
    if one.library == other.library and (one.stored, one.slope) == (other.stored, other.slope):
        return 0 * size
    unit = max(UNIT_ROUNDOFF[one.stored], UNIT_ROUNDOFF[other.stored])
    return np.asarray(3 * unit * size + one.base_error + other.base_error)
