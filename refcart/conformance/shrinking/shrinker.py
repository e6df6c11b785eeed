"""Searching for the smallest case that shows a finding, with a bounded effort."""

import contextlib
import math
import time
from collections.abc import Callable, Collection, Sequence
from itertools import cycle, islice

from msgspec.structs import replace

from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import note
from refcart.conformance.bisection import first_true
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.families import FAMILIES
from refcart.conformance.generators.schedule import PlannedCase
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.dimensions import OF_THE_TABLE
from refcart.conformance.protocol.messages import NoAnswer
from refcart.conformance.results.verification import TROUBLES, Boundary, FindingKind
from refcart.conformance.running.judgement import Judgement
from refcart.conformance.running.judging import FOLLOW_UPS, judge
from refcart.conformance.running.outcomes import Outcome
from refcart.conformance.running.plan import Plan
from refcart.conformance.shrinking.edits import complexity, shrunk
from refcart.conformance.shrinking.traits import SMALL
from refcart.formats.documents import Problem

# Effort is counted in rows, not seconds, so that the result is the same on every machine.
_EFFORT_PER_CASE = 8
_EFFORT_PER_KIND = 12_000
_EFFORT_PER_RUN = 40_000
_EFFORT_IF_PASSING = 400
_LARGE = 32
_EDITS_IF_LARGE = 24
"""Bisection has shown that a large case needs its size, so few edits are left to try."""
_BISECTED_CELLS = 3_000_000
_CELLS_PER_NODE = 100
"""A node takes about as long to audit as so many cells."""
_RESTARTS = 12
_FRESH_CASES = 200
_FEW_QUERIES = 30
_NOT_BY_ROWS = ("columns", "levels", "outputs", "queries", "total_weight")
_LIKE_ROWS = ("rows", "values", "cells", "class_count", "total_weight", "nodes")
_OTHER_STYLES = 6


class _OutOfBudget(Exception):
    """The effort, the time or the restarts have run out."""


class Shrinker:
    """Shrinks each finding of a run. They all draw on one budget of effort and restarts."""

    def __init__(self, connection: Connection, plan: Plan, deadline: float) -> None:
        self.connection = connection
        self.plan = plan
        self.deadline = deadline
        self.restarts = min(_RESTARTS, plan.restarts)
        self.cells: float = _BISECTED_CELLS
        self.kinds_at: dict[PlannedCase, Collection[FindingKind]] = {}
        """One fault often gives several kinds of finding, which then share their bisection."""
        self._effort = _EFFORT_PER_RUN

    def smallest(
        self, kind: FindingKind, starts: Sequence[Outcome], shrinks: bool, kinds_to_go: int
    ) -> "Smallest":
        """The smallest failing case that was met. A replayed file is shown as it is."""
        first, is_bad = starts[0], self.plan.fails_on(kind)
        allowed = min(_EFFORT_PER_KIND, self._effort // kinds_to_go)
        search = Smallest(self, kind, first, allowed := allowed if is_bad else _EFFORT_IF_PASSING)
        with contextlib.suppress(_OutOfBudget):
            again = kind.status != "timeout" and search.shows(search.best.problem, free=True)
            if again and shrinks and first.source != "file" and (is_bad or not first.ladder_case):
                search.run(starts)
        self._effort -= allowed - search.effort
        return search

    def judged(self, kind: FindingKind, problem: Problem) -> Judgement:
        judgement = judge(self.connection, problem, [kind.rule])
        self.restarts -= judgement.restarts
        return judgement


class Smallest:
    """The search for one finding's smallest case."""

    def __init__(self, shrinker: Shrinker, kind: FindingKind, first: Outcome, effort: int) -> None:
        self.effort = effort
        self._shared, self._kind = shrinker, kind
        self._capabilities = shrinker.connection.capabilities
        self.best = _as_first_seen(kind, first, self._capabilities)
        self._least: tuple[float, ...] = (math.inf,)
        self._dimension: str | None = None
        """The dimension of the ladder, if the search began with a ladder's case."""
        self._passing: set[int] = set()
        """The sizes at which some case did not show the finding."""
        self._bisected = (0, 0)
        """The size at which bisection ended, and the rows of that case."""
        self._edits = 0

    def run(self, starts: Sequence[Outcome]) -> None:
        with contextlib.suppress(_OutOfBudget):
            if ladder_case := starts[0].ladder_case:
                self._bisect(ladder_case)
            self._shrink(self.best.problem)
            if not ladder_case:
                self._try_other_starts(starts)
        self._drop_queries()

    def boundary(self) -> Boundary | None:
        """None if the case has become small in the ladder's dimension, or has left the ladder."""
        if self._dimension is None:
            return None
        size, rows = self._bisected
        if measure := OF_THE_TABLE.get(self._dimension):
            size = round(measure(self.best.problem))
        elif rows != len(self.best.problem.y):
            return None
        below = max((each for each in self._passing if each < size), default=None)
        if below is None or size <= (SMALL if self._dimension in _LIKE_ROWS else 3):
            return None
        return Boundary(dimension=self._dimension, fails_from=size, passes_at=below)

    def _bisect(self, start: PlannedCase) -> None:
        ladder, smallest = start.ladder, start
        self._dimension = ladder.dimension

        def fails(planned: PlannedCase) -> bool:
            nonlocal smallest
            if shown := self._kind in self._kinds_at(planned):
                smallest = planned
            elif ladder.dimension != "cells":  # A table has only about as many as were asked for.
                self._passing.add(planned.size)
            return shown

        with contextlib.suppress(_OutOfBudget):
            search_sizes(start, ladder.least, fails)
        if smallest != start and (problem := self._build(smallest)):
            before, self._least = self._least, (math.inf,)
            if not self.shows(problem, free=True):
                self._least, smallest = before, start
        self._bisected = smallest.size, len(self.best.problem.y)

    def _build(self, planned: PlannedCase) -> Problem | None:
        return planned.problem(self._capabilities, self._shared.plan.seed)

    def _kinds_at(self, planned: PlannedCase) -> Collection[FindingKind]:
        shared, follows = self._shared, self._kind.rule in FOLLOW_UPS
        if follows or planned not in shared.kinds_at:
            if min(shared.cells, shared.restarts) < 0 or time.time() >= shared.deadline:
                raise _OutOfBudget
            if (problem := self._build(planned)) is None:
                return ()
            judgement = shared.judged(self._kind, problem)
            shared.cells -= OF_THE_TABLE["cells"](problem) + _CELLS_PER_NODE * judgement.n_nodes
            shared.kinds_at[planned] = set(judgement.findings(self._kind.is_minor))
        return shared.kinds_at[planned]

    def _try_other_starts(self, starts: Sequence[Outcome]) -> None:
        for start in starts[1:]:
            if len(self.best.problem.y) > SMALL and start.problem and not start.ladder_case:
                self._shrink(start.problem)
        # Some faults need a shape, such as depth, that dropping rows destroys. Try new cases.
        names = {*(start.name for start in starts), "deep", "small"}
        families = [f for f in FAMILIES if f.name in names and f.criteria(self._capabilities)]
        for number, family in enumerate(islice(cycle(families), _FRESH_CASES), start=1):
            if len(self.best.problem.y) <= SMALL:
                return
            problem = self._build(PlannedCase(family.name, -number))
            if problem and len(problem.y) < len(self.best.problem.y) and self.shows(problem):
                self._shrink(problem)

    def _shrink(self, problem: Problem) -> None:
        """Queries are made anew for each smaller table, unless it is their number that matters."""
        queries = problem.queries
        if not queries or self.shows(replace(problem, queries=[])):
            queries = []
        elif self._dimension != "queries" or len(queries) <= _FEW_QUERIES:
            queries = None
        start = CaseData.of(replace(problem, queries=queries))
        keep_rows = self._is_large and self._dimension not in _NOT_BY_ROWS
        shrunk(start, self._capabilities, lambda data: self.shows(data.problem()), keep_rows)

    @property
    def _is_large(self) -> bool:
        return self._bisected[0] > _LARGE

    def _drop_queries(self) -> None:
        problem = self.best.problem
        if queries := problem.queries:
            singles = [[row] for row in queries] if self._dimension != "queries" else []
            for kept in (queries[:0], *singles):
                if self.shows(replace(problem, queries=kept), free=True):
                    return

    def _spend(self, problem: Problem) -> None:
        spent = self._edits >= _EDITS_IF_LARGE if self._is_large else self.effort <= 0
        if spent or time.time() >= self._shared.deadline:
            raise _OutOfBudget
        self._edits += 1
        self.effort -= 0 if self._is_large else _EFFORT_PER_CASE + len(problem.y)

    def shows(self, problem: Problem, *, free: bool = False) -> bool:
        """Whether the case has the finding. If so, it is kept if it is the simplest so far.

        A `free` case is not charged to the effort.
        """
        kind = self._kind
        if not free:
            self._spend(problem)
        if self._shared.restarts < 0 and (not free or kind.status in TROUBLES):
            raise _OutOfBudget
        judgement = self._shared.judged(kind, problem)
        if kind not in judgement.findings(kind.is_minor):
            if measure := OF_THE_TABLE.get(self._dimension or ""):
                self._passing.add(round(measure(problem)))
            return False
        least = complexity(CaseData.of(judgement.problem))
        if least < self._least:
            self.best, self._least = judgement, least
        return True


def _as_first_seen(kind: FindingKind, first: Outcome, capabilities: Capabilities) -> Judgement:
    """A judgement rebuilt from the first outcome. It stands if the finding cannot be repeated."""
    assert first.problem is not None
    judgement, message = Judgement(first.problem, capabilities), first.kinds[kind]
    if kind.status in ("error", "crash", "timeout", "malformed"):
        judgement.no_answer = NoAnswer(kind.status, message)
    elif kind.status not in ("unsupported", "not_run"):
        message += (
            " It did not happen again, so the implementation is not deterministic, "
            "or its reply depends on earlier requests."
        )
        finding = Finding(kind.rule, kind.status, kind.cause, message, known=kind.known)
        note(judgement.report, [finding])
    return judgement


def search_sizes(start: PlannedCase, least: int, fails: Callable[[PlannedCase], bool]) -> None:
    """Call `fails` on ever smaller cases. The caller keeps the best, and may raise to stop.

    It ends at a size that fails, where the one below passes or is less than `least`.
    """
    planned = _smallest_of_style(start, least, fails)
    # A fault may show at a smaller size under another style, or another criterion.
    for number in range(_OTHER_STYLES):
        other = planned._replace(number=number, size=planned.size - 1)
        if other.size >= least and number != planned.number and fails(other):
            planned = _smallest_of_style(other, least, fails)


def _smallest_of_style(
    failing: PlannedCase, least: int, fails: Callable[[PlannedCase], bool]
) -> PlannedCase:
    def fails_at(size: int) -> bool:
        return fails(failing._replace(size=size))

    # From below, since a fault in the last block comes and goes as the size grows.
    low, high = least - 1, failing.size
    past_round = {base**power + 1 for base in (2, 10) for power in range(high.bit_length())}
    for size in sorted(size for size in {least, *past_round} if low < size < high):
        if fails_at(size):
            high = size
            break
        low = size
    for _ in range(2):  # The boundary is most often at the round size itself.
        if high - low <= 1 or not fails_at(high - 1):
            return failing._replace(size=high)
        high -= 1
    return failing._replace(size=first_true(fails_at, low, high))
