"""The order of the generated cases. A shorter run is the start of a longer one."""

from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import NamedTuple

from refcart.conformance.generators.families import FAMILIES, Family
from refcart.conformance.generators.ladders.catalogue import LADDERS, Ladder
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.formats.documents import Problem

PROPERTIES: dict[str, Family | Ladder] = {each.name: each for each in (*FAMILIES, *LADDERS)}

SMALL_CASES = 1_050
"""The cases of a round that go by the families' shares. Series and ladders come on top."""
_REDRAWS = 10
_BEFORE_LADDERS = 700
"""Small cases come first: most faults show there, and are the quickest to shrink there."""


class PlannedCase(NamedTuple):
    """Names one generated case. `problem` builds it."""

    name: str
    """The name of its property."""
    number: int
    size: int = 0
    """For a ladder's case."""
    climb: tuple[str, int] | None = None
    """For a ladder's case: the ladder and the round."""

    @property
    def ladder(self) -> Ladder:
        ladder = PROPERTIES[self.name]
        assert isinstance(ladder, Ladder)
        return ladder

    def problem(self, capabilities: Capabilities, seed: int) -> Problem | None:
        """The case, or None if none could be drawn within the adapter's maxima."""
        own = PROPERTIES[self.name]
        if isinstance(own, Ladder):
            problems = iter([own.problem(capabilities, seed, self.number, self.size)])
        else:
            random = Random(f"{seed}/{self.number}" + ("" if own.share else f"/{own.name}"))
            problems = (own.problem(random, capabilities, self.number) for _ in range(_REDRAWS))
        return next((each for each in problems if not capabilities.excess(each)), None)


def rounds(capabilities: Capabilities) -> Iterator[list[PlannedCase]]:
    """An endless sequence of rounds of cases. The default run is the first round."""
    offered = [family for family in FAMILIES if family.criteria(capabilities)]
    # Each family is spread evenly, so that a short run has a bit of each.
    spread = [(k / family.share, family) for family in offered for k in range(family.share)]
    families = cycle(family for _, family in sorted(spread, key=lambda pair: pair[0]))
    small = (PlannedCase(family.name, number) for number, family in enumerate(families))
    for round_ in count():
        once = [*_series(offered, capabilities, round_), *_ladders(capabilities, round_)]
        first = list(islice(small, _BEFORE_LADDERS))
        yield [*first, *once, *islice(small, SMALL_CASES - _BEFORE_LADDERS)]


def _series(
    families: list[Family], capabilities: Capabilities, round_: int
) -> Iterator[PlannedCase]:
    for family in families:
        cases = family.series(capabilities)
        yield from (PlannedCase(family.name, round_ * cases + k) for k in range(cases))


def _ladders(capabilities: Capabilities, round_: int) -> Iterator[PlannedCase]:
    """Each ladder's cases. They are numbered from the largest, so the largest differ in style."""
    for ladder in LADDERS:
        sizes = ladder.sizes_for(capabilities) if ladder.criteria(capabilities) else []
        for k, size in enumerate(sizes, start=1):
            yield PlannedCase(
                ladder.name, (round_ + 1) * len(sizes) - k, size, (ladder.name, round_)
            )
