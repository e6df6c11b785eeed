"""The best subsets of a column's levels, without trying them all [split.sorted-levels]."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress, groupby
from typing import Any, overload

from refcart import limits
from refcart.cart.criteria.base import Tally
from refcart.cart.growing import tight_sides
from refcart.cart.growing.candidates import Candidate, Groups, admissible
from refcart.cart.growing.value_pairs import best_masks, has_value_pairs
from refcart.cart.sample import Sample
from refcart.cart.splits import Side
from refcart.exact import Exact


class Members:
    """A node's levels, with its missing rows as one more. A *mask* has a bit for each on a side.

    The lowest level is bit 0 and the missing rows are bit 1. So the masks of left sides are odd,
    and rise in the order of [split.ties].
    """

    def __init__(self, sample: Sample, groups: Groups) -> None:
        self.sample = sample
        self.groups = groups
        self.whole = groups.whole
        self.tallies = list(groups.tallies)
        self._levels = [int(value) for value in groups.values]
        self._every_level = frozenset(self._levels)
        if groups.missing:
            self.tallies.insert(1, groups.missing)
            self._levels.insert(1, -1)

    def left(self, mask: int) -> int:
        """The left side of the split that has this side."""
        return mask if mask & 1 else mask ^ (2 ** len(self.tallies) - 1)

    def candidate(self, mask: int) -> Candidate:
        flags = [bit == "1" for bit in reversed(f"{self.left(mask):b}")]
        left = _total(list(compress(self.tallies, flags)))
        yes = frozenset(compress(self._levels, flags))
        missing: Side | None = "left" if -1 in yes else "right" if self.groups.missing else None
        asked = self.groups.column, yes - {-1}, self._every_level, missing
        return Candidate(*asked, left, self.whole - left, self.sample.candidate_set)

    def admits(self, side: Tally) -> bool:
        return admissible(self.sample, side) and admissible(self.sample, self.whole - side)

    def merit(self, side: Tally) -> Exact:
        return self.sample.criterion.merit(side, self.whole - side)

    def cuts(self, keys: Sequence[Any]) -> Iterator[tuple[int, Tally]]:
        """Sort the members by `keys`. Yield the mask and tally below each change of key."""
        order = sorted(range(len(keys)), key=keys.__getitem__)
        mask, side = 0, self.whole - self.whole
        for _, run in groupby(order, keys.__getitem__):
            if mask:
                yield mask, side
            for bit in run:
                mask, side = mask | 1 << bit, side + self.tallies[bit]

    def keys(self) -> list[Fraction]:
        return [self.sample.criterion.level_key(tally, self.whole) for tally in self.tallies]


def _total(tallies: list[Tally]) -> Tally:
    """The sum, added in pairs, since a tally under absolute error grows with its rows."""
    while len(tallies) > 1:
        odd = tallies[len(tallies) // 2 * 2 :]
        tallies = [*map(Tally.__add__, tallies[::2], tallies[1::2]), *odd]
    return tallies[0]


class Subsets(Sequence[Candidate]):
    """Candidates that are made from their masks when read: half a million of them may tie."""

    def __init__(self, members: Members, masks: Any) -> None:
        self._members = members
        self._masks = masks

    def __len__(self) -> int:
        return len(self._masks)

    @overload
    def __getitem__(self, index: int) -> Candidate: ...
    @overload
    def __getitem__(self, index: slice) -> list[Candidate]: ...
    def __getitem__(self, index: int | slice) -> Candidate | list[Candidate]:
        if isinstance(index, slice):
            return [self._members.candidate(int(mask)) for mask in self._masks[index]]
        return self._members.candidate(int(self._masks[index]))


def best_subsets(sample: Sample, groups: Groups) -> Sequence[Candidate] | None:
    """The best admissible subsets, in the order of ties; None if every subset must be tried."""
    sorts = sample.criterion.sorts_levels(groups.whole)
    if not (sorts or has_value_pairs(sample)):
        return None
    members = Members(sample, groups)
    try:
        found = _by_sorting(members) if sorts else _by_value_pairs(members)
    except tight_sides.TooMuchWorkError:
        return None
    return None if found is None else Subsets(members, found)


def _by_sorting(members: Members) -> list[int] | None:
    cuts = list(members.cuts(members.keys()))
    best = _greatest(members, [side for _, side in cuts])
    masks = [cuts[k][0] for k in best if members.admits(cuts[k][1])]
    return sorted(map(members.left, masks)) or _under_limits(members, cuts)


def _by_value_pairs(members: Members) -> list[int] | None:
    """[split.value-pairs]. It is quicker without the limits, which the best often meet anyway."""
    sample, (rows, weight) = members.sample, members.sample.least_child

    def is_enough(mask: int) -> bool:
        side = [each for bit, each in enumerate(members.tallies) if mask >> bit & 1]
        return sum(each.n for each in side) >= rows and sum(each.weight for each in side) >= weight

    found = best_masks(sample, members.tallies, 0, 0)
    allowed = [mask for mask in found if is_enough(mask) and is_enough(~mask)]
    if allowed and (allowed == found or len(found) <= limits.TIED_SUBSETS):
        return _first_ties(members, allowed)
    return _first_ties(members, best_masks(sample, members.tallies, rows, math.ceil(weight)))


def _first_ties(members: Members, masks: list[int]) -> list[int] | None:
    """Long lists of ties are left to the search that tries every subset, where that can."""
    can_try_all = len(members.groups.values) <= limits.SUBSET_LEVELS
    return (
        None if len(masks) > limits.TIED_SUBSETS and can_try_all else masks[: limits.TIED_SUBSETS]
    )


def _greatest(members: Members, sides: Sequence[Tally]) -> list[int]:
    """The indices of the sides with the greatest merit."""
    merits = list(map(members.merit, sides))
    most = max(merits, default=None)
    return [k for k, merit in enumerate(merits) if merit == most]


def _under_limits(members: Members, cuts: list[tuple[int, Tally]]) -> list[int] | None:
    """[split.tight-sides]"""
    sample, whole = members.sample, members.whole
    can_try_all = len(members.groups.values) <= limits.SUBSET_LEVELS
    if not cuts and can_try_all:
        return None
    most_work = 2 ** len(members.tallies) // 4 if can_try_all else limits.SUBSET_STATES
    search = tight_sides.TightSearch(sample, members.tallies, whole, most_work)
    allowed = [(mask, search.point(side)) for mask, side in cuts if members.admits(side)]
    points = search.corners([point for _, point in allowed]) if cuts else []
    best = {points[k] for k in _greatest(members, list(map(search.tally, points)))}
    if cuts and not best:
        return []
    if not best or members.merit(search.tally(min(best))) == sample.criterion.baseline(whole):
        return None if can_try_all else search.first_admissible()
    masks = search.masks(best) | {mask for mask, point in allowed if point in best}
    return _first_ties(members, sorted(set(map(members.left, masks))))
