"""The running totals of a verification."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from refcart.auditing.results.findings import RANKED, Verdict
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.ladders.catalogue import LADDERS
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.dimensions import DIMENSIONS
from refcart.conformance.results.verification import (
    STATUSES,
    FindingKind,
    Reach,
    RuleUse,
    Status,
    Tested,
)
from refcart.conformance.running.coverage import Answers
from refcart.conformance.running.outcomes import Outcome, why_to_stop
from refcart.conformance.running.plan import Plan
from refcart.conformance.shrinking.edits import complexity
from refcart.conformance.shrinking.traits import Traits

STARTS = 3
_MOST_REASONS = 20


class Occurrence(NamedTuple):
    name: str
    digest: str | None
    traits: Traits


class Start(NamedTuple):
    """A case to shrink."""

    outcome: Outcome
    traits: Traits
    size: tuple[float, ...]

    @property
    def plainness(self) -> tuple[object, ...]:
        return len(self.traits.sizes), len(self.traits.features), self.size


@dataclass
class Occurrences:
    """Where one kind of finding was seen."""

    each: list[Occurrence] = field(default_factory=list)
    unseen: Counter[str] = field(default_factory=Counter)
    """How many of those the baseline never saw, though it lists this kind."""
    new: int = 0
    """How many cases fail the run by themselves."""
    fails: bool = False
    in_baseline: bool = False
    smallest: dict[object, list[Start]] = field(default_factory=dict)
    """For each kind of needs, the few smallest cases: of those that fail the run, if any do."""
    may_shrink: bool = True
    """Not a new failure of a kind in the baseline, which could shrink into the known one."""

    @property
    def cases(self) -> list[str]:
        return [each.name for each in self.each if each.digest is None]

    @property
    def properties(self) -> dict[str, list[str]]:
        """The digests of the generated cases, by property."""
        digests: dict[str, list[str]] = {}
        for each in self.each:
            if each.digest is not None:
                digests.setdefault(each.name, []).append(each.digest)
        return digests


class Totals:
    def __init__(self, plan: Plan, capabilities: Capabilities) -> None:
        self.plan = plan
        self.capabilities = capabilities
        self.tests: dict[tuple[str, str], Tested] = {}
        self.checks: Counter[tuple[str, Verdict]] = Counter()
        self.kinds: dict[FindingKind, Occurrences] = defaultdict(Occurrences)
        self.unchecked: Counter[str] = Counter()
        self.answers = Answers()
        """Of the golden and generated cases. Replayed and large ones are no fair sample."""
        self._reached: dict[str, Reach] = {}
        """By ladder."""
        self.covered: Counter[str] = Counter()
        self.rule_costs: dict[str, RuleUse] = {}
        self.generated = 0
        self.restarts = 0
        self.stopped: str | None = None
        self.specimen: Outcome | None = None

    def test(self, name: str, source: Any) -> Tested:
        new = Tested(name=name, source=source, counts={}, failures=[], excused=[], unsupported={})
        return self.tests.setdefault((source, name), new)

    def count(self, test: Tested, status: Status) -> None:
        test.counts[status] = test.counts.get(status, 0) + 1
        self.generated += test.source == "property"

    def add(self, outcome: Outcome) -> None:
        test = self.test(outcome.name, outcome.source)
        self.count(test, outcome.status)
        self.checks.update(outcome.checks)
        for cost in outcome.rule_costs:
            use = self.rule_costs.setdefault(cost.key, RuleUse(rule=cost.rule, cases=0, share=0.0))
            use.cases, use.share = use.cases + 1, max(use.share, cost.share)
        if outcome.ladder_case:
            self._climbed(outcome)
        elif outcome.source != "file":
            self.answers.add(outcome.uses)
        if outcome.status in RANKED:
            self.covered.update(word for word, given in outcome.uses.items() if given)
        if outcome.digest and outcome.status not in ("unsupported", "unchecked"):
            test.digests.append(outcome.digest)
        for kind, message in outcome.kinds.items():
            if kind.status == "unchecked":
                self.unchecked[f"{kind.rule}:{kind.cause}"] += 1
            elif kind.status == "unsupported":
                reason = message if len(test.unsupported) < _MOST_REASONS else "Other reasons."
                test.unsupported[reason] = test.unsupported.get(reason, 0) + 1
            elif self.plan.is_reported(kind):
                self._sighted(kind, outcome, test)
        if self.specimen is None and _makes_a_specimen(outcome):
            self.specimen = outcome
        self.restarts += outcome.restarts
        self.stopped = why_to_stop(self.plan, outcome, self.restarts)

    def _climbed(self, outcome: Outcome) -> None:
        assert outcome.ladder_case is not None
        reach = self._reached.setdefault(outcome.name, Reach(largest=0))
        if outcome.status in RANKED and outcome.ladder_case.size >= reach.largest:
            reach.largest, reach.stopped = outcome.ladder_case.size, None
        elif outcome.ladder_case.size > reach.largest:
            reach.stopped = "declined" if outcome.status == "unsupported" else outcome.status
        reach.stopped = outcome.ends_ladder or reach.stopped

    def sizes(self) -> dict[str, Reach]:
        """In each dimension, of the ladder that came furthest."""
        sizes: dict[str, Reach] = {}
        for ladder in (each for each in LADDERS if each.name in self._reached):
            reach, dimension = self._reached[ladder.name], ladder.dimension
            if reach.largest == self.capabilities.most(dimension):
                reach = Reach(largest=reach.largest, stopped="its stated maximum")
            sizes[dimension] = max(sizes.get(dimension, reach), reach, key=lambda r: r.largest)
        return {dimension: sizes[dimension] for dimension in DIMENSIONS if dimension in sizes}

    def _sighted(self, kind: FindingKind, outcome: Outcome, test: Tested) -> None:
        assert outcome.problem is not None
        seen, plan = self.kinds[kind], self.plan
        traits = Traits.of(outcome.problem, self.capabilities)
        seen.each.append(Occurrence(outcome.name, outcome.digest, traits))
        if outcome.fails(plan, kind):
            seen.smallest = seen.smallest if seen.fails else {}
            seen.fails, seen.new = True, seen.new + 1
            seen.may_shrink = not plan.baseline.entries(kind)
            _add_once(test.failures, kind.name)
        elif plan.is_bad(kind):
            seen.in_baseline = True
            _add_once(test.excused, kind.name)
            if outcome.digest and plan.baseline.cannot_tell(kind, outcome.digest):
                seen.unseen[outcome.name] += 1
            if seen.fails:
                return
        _keep_if_small(seen.smallest.setdefault(traits.kind, []), outcome, traits)

    def counts(self) -> dict[Status, int]:
        tests = self.tests.values()
        return {status: sum(test.counts.get(status, 0) for test in tests) for status in STATUSES}

    def rules(self) -> dict[str, dict[Verdict, int]]:
        rules: dict[str, dict[Verdict, int]] = {}
        for (rule, verdict), count in sorted(self.checks.items()):
            rules.setdefault(rule, {})[verdict] = count
        return rules


def _add_once(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)


def _keep_if_small(starts: list[Start], outcome: Outcome, traits: Traits) -> None:
    assert outcome.problem is not None
    if len(starts) < STARTS or len(outcome.problem.y) <= starts[-1].size[0]:
        starts.append(Start(outcome, traits, complexity(CaseData.of(outcome.problem))))
        starts.sort(key=lambda start: start.size)
        del starts[STARTS:]


def _makes_a_specimen(outcome: Outcome) -> bool:
    splits = sum(count for (rule, _), count in outcome.checks.items() if rule == "split.optimal")
    is_small = outcome.problem is not None and len(outcome.problem.y) <= 14
    return outcome.status in RANKED[:3] and 3 <= splits <= 6 and is_small
