"""Which cases a verification runs. They depend only on the plan and the handshake."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from refcart.auditing.results.baseline import NO_BASELINE, Baseline
from refcart.auditing.results.findings import RANKED
from refcart.conformance.generators.schedule import (
    PROPERTIES,
    PlannedCase,
    rounds,
)
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.results.verification import TROUBLES, FindingKind
from refcart.errors import InputError, one_of
from refcart.formats.documents import Case

EXAMPLES = 1_500
"""The default number of cases, if a run is limited to properties that are not ladders."""
RESTARTS = 30


@dataclass(frozen=True, kw_only=True)
class Plan:
    stored: Sequence[Case] = ()
    """The golden and the replayed cases."""
    examples: int | None = None
    """How many cases to generate. None means as many as `seconds` allow, or else one round."""
    properties: Sequence[str] = ()
    """If any are named, the cases of the others are left out."""
    seed: int = 0
    seconds: float | None = None
    fail_on: str = "wrong"
    fail_fast: bool = False
    baseline: Baseline = NO_BASELINE
    restarts: int = RESTARTS
    judges_coverage: bool = True
    """Whether the run fails if what the handshake offers is not given."""
    discovers: bool = False
    """Whether the dialect is found by probes first."""
    spare_core: bool = False
    """Whether a long run with one job may start a second copy of an adapter that is a program."""

    def __post_init__(self) -> None:
        one_of("verdict to fail on", self.fail_on, RANKED[1:])
        for name in self.properties:
            one_of("property", name, PROPERTIES)
        if self.examples is not None and self.examples < 0:
            raise InputError(f"examples must be 0 or more, not {self.examples}.")
        if self.seconds is not None and not 0 < self.seconds < 1e9:
            raise InputError(f"The time must be a number of seconds above 0, not {self.seconds}.")
        if self.restarts < 0:
            raise InputError(f"restarts must be 0 or more, not {self.restarts}.")

    def fails_on(self, kind: FindingKind) -> bool:
        """Whether a finding of this kind fails the run, unless the baseline lists it."""
        return kind.status in (*TROUBLES, *RANKED[RANKED.index(self.fail_on) :])

    def is_reported(self, kind: FindingKind) -> bool:
        return kind.status == "harmful" or self.fails_on(kind)

    def generated(self, capabilities: Capabilities) -> Iterator[PlannedCase]:
        wanted, every = self.properties or PROPERTIES, rounds(capabilities)
        first = [planned for planned in next(every) if planned.name in wanted]
        if not first or (self.examples is None and self.seconds is None):
            return iter(first)
        later = (planned for planned in chain.from_iterable(every) if planned.name in wanted)
        return islice(chain(first, later), self.examples)
