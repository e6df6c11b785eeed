"""Comparing two ensembles tree by tree [compare.proof]."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from refcart.comparing.aligning import NoProof
from refcart.comparing.boxes import SINGLES, InputDomain
from refcart.comparing.cuts import MemberTree
from refcart.comparing.pairs import UNITS, Match, Pair, PairWitness, need_of, sought
from refcart.comparing.results import Kind
from refcart.formats.ensemble import Ensemble, Flags, Floats
from refcart.parallel import Workers, no_progress

_BATCH = 8
_WITNESSES = 12


@dataclass
class Proof:
    """With no witnesses, the two ensembles are the same function."""

    pairs: list[Pair]
    matches: list[Match]
    base_gap: Floats
    """Where the starting scores differ by more than rounding, by how much."""
    is_rounded: bool
    witnesses: list[PairWitness] = field(default_factory=list)

    def unlike(self, kind: Kind) -> int:
        return sum(match.unlike[kind] for match in self.matches)

    def suspects(self) -> list[tuple[Pair, Match]]:
        return [each for each in zip(self.pairs, self.matches, strict=True) if each[1].suspected]

    def in_changed_leaves(self, rows: Floats) -> Flags:
        found = np.full(len(rows), self.base_gap.any())
        for pair, match in self.suspects():
            if match.unlike["leaf values"]:
                a, b = pair.one.leaves(rows), pair.other.leaves(rows)
                found |= (match.partner[a] == b) & pair.differ(a, b)
        return found

    def sums_differ(self, rows: Floats) -> Flags:
        """Whether the trees' differences on each row do not cancel, however small they are."""
        one, other = self.pairs[0].one.ensemble, self.pairs[0].other.ensemble
        gap = np.tile(self.base_gap, (len(rows), 1))
        count = np.full(len(rows), int(self.base_gap.any()))
        size = count * abs(one.base * one.slope).max()
        for pair, _ in self.suspects():
            a, b = pair.one.leaves(rows), pair.other.leaves(rows)
            differ, gaps = pair.differ(a, b), pair.gaps(a, b)
            first = min(pair.one.tree.output, pair.other.tree.output)
            gap[differ, first : first + gaps.shape[1]] += gaps[differ]
            size += differ * (abs(pair.added(pair.one)[a]) + abs(gaps)).max(axis=1)
            count += differ
        if one.link == "softmax":  # It does not see what is added to every score.
            gap -= gap[:, :1]
        unit = max(UNITS[one.stored], UNITS[other.stored])
        noise = (count > 1) * ((count + 4) * unit * size + one.base_error + other.base_error)
        hides = one.median or one.link == "step"
        return np.asarray((abs(gap).max(axis=1) > noise) & (not hides))


def prove(one: Ensemble, other: Ensemble, domain: InputDomain, workers: Workers) -> Proof:
    pairs = [Pair(a, b, domain) for a, b in _paired(one, other)]
    matches = list(workers.map(_match, pairs, "Matching trees"))
    gap = other.base * other.slope - one.base * one.slope
    is_wide = ~(abs(gap) <= _base_slack(one, other))
    is_rounded = bool(gap.any()) or any(match.is_rounded for match in matches)
    proof = Proof(pairs, matches, np.where(is_wide, gap, 0), is_rounded)
    if is_wide.any():
        proof.witnesses.append(
            PairWitness("leaf values", SINGLES, domain.typical, "the starting score")
        )
    _walk(proof, workers)
    return proof


def _match(pair: Pair) -> Match:
    with np.errstate(all="ignore"):
        return pair.match()


def _witnesses(each: tuple[Pair, Match]) -> tuple[list[PairWitness], bool] | None:
    with np.errstate(all="ignore"):
        return each[0].witnesses(each[1])


def _walk(proof: Proof, workers: Workers) -> None:
    """In batches of a fixed size, so that the witnesses do not depend on the workers."""
    waiting = proof.suspects()
    total, tell, was_too_long = len(waiting), workers.progress or no_progress, False
    while waiting:
        batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
        for result in replace(workers, progress=None).map(_witnesses, batch, ""):
            was_too_long |= result is None
            proof.witnesses += result[0] if result else []
            proof.is_rounded |= bool(result and result[1])
        counts = Counter(each.kind for each in proof.witnesses if each.need == need_of(each.kind))
        shown = {kind for kind, count in counts.items() if count >= _WITNESSES}
        waiting = [each for each in waiting if not sought(each[1]) <= shown]
        tell("Walking trees", total - len(waiting), total)
    if was_too_long and not proof.witnesses:
        raise NoProof("their trees are too unlike in shape to be walked together.")


def _base_slack(one: Ensemble, other: Ensemble) -> Floats:
    size = np.maximum(abs(one.base * one.slope), abs(other.base * other.slope))
    if one.library == other.library and (one.stored, one.slope) == (other.stored, other.slope):
        return 0 * size
    unit = max(UNITS[one.stored], UNITS[other.stored])
    return np.asarray(3 * unit * size + one.base_error + other.base_error)


def _paired(one: Ensemble, other: Ensemble) -> list[tuple[MemberTree, MemberTree]]:
    """[compare.pairing]"""
    sizes = len(one.predicting), len(other.predicting)
    if sizes[0] != sizes[1] or not sizes[0]:
        raise NoProof(f"they have {sizes[0]:,} and {sizes[1]:,} trees.")
    if (one.link, len(one.base), one.median) != (other.link, len(other.base), other.median):
        raise NoProof("they make their predictions from their trees in different ways.")
    if one.median and [t.scale for t in one.trees] != [t.scale for t in other.trees]:
        raise NoProof("they weigh their trees differently.")
    firsts, seconds = ([MemberTree(each, k) for k in range(sizes[0])] for each in (one, other))
    prints = {member: _fingerprint(member) for member in (*firsts, *seconds)}
    partners = {a: b for a, b in zip(firsts, seconds, strict=True) if prints[a] == prints[b]}
    for key in (prints.__getitem__, lambda member: member.tree.output, lambda member: 0):
        free, taken = defaultdict(list), set(partners.values())
        for b in reversed([b for b in seconds if b not in taken]):
            free[key(b)].append(b)
        partners |= {a: free[key(a)].pop() for a in firsts if a not in partners and free[key(a)]}
    return [(a, partners[a]) for a in firsts]


def _fingerprint(member: MemberTree) -> object:
    """Equal for most trees that are the same, and unequal for most others."""
    tree = member.tree
    total = abs(member.scale * tree.value[tree.left < 0]).sum()
    return tree.output, len(tree.left), int(tree.column[member.inner].sum()), f"{total:.3e}"
