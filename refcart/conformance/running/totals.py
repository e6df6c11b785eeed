"""The running totals of a verification."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from refcart.auditing.results.baseline import FirstWrong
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
from refcart.conformance.running.outcomes import Outcome, Standing, why_to_stop
from refcart.conformance.running.plan import Plan
from refcart.conformance.shrinking.edits import complexity
from refcart.conformance.shrinking.traits import Traits

STARTS = 3
"""How many cases of a finding are kept to start shrinking from."""
_MOST_REASONS = 20


class Occurrence(NamedTuple):
    name: str
    digest: str | None
    traits: Traits


class Start(NamedTuple):
    """A case from which shrinking may start."""

    outcome: Outcome
    traits: Traits
    size: tuple[float, ...]

    @property
    def plainness(self) -> tuple[object, ...]:
        return len(self.traits.sizes), len(self.traits.features), self.size


@dataclass
class Occurrences:
    """The cases in which one kind of finding was seen."""

    each: list[Occurrence] = field(default_factory=list)
    unseen: Counter[str] = field(default_factory=Counter)
    """By property, the cases that the baseline never saw, though it lists this kind."""
    failing: Counter[Standing] = field(default_factory=Counter)
    """How many of the cases fail the run, as `new` or as `worse` than the baseline says."""
    fails: bool = False
    in_baseline: bool = False
    smallest: dict[object, list[Start]] = field(default_factory=dict)
    """The few smallest cases for each `Traits.kind`. If any fail the run, only those are kept."""


class RunTotals:
    def __init__(self, plan: Plan, capabilities: Capabilities) -> None:
        self.plan = plan
        self.capabilities = capabilities
        self.tests: dict[tuple[str, str], Tested] = {}
        self.counts = dict.fromkeys(STATUSES, 0)
        self.checks: Counter[tuple[str, Verdict]] = Counter()
        self.kinds: dict[FindingKind, Occurrences] = defaultdict(Occurrences)
        self.unchecked: Counter[str] = Counter()
        self.answers = Answers()
        """Of the golden and the small generated cases. The others are not a fair sample."""
        self._reached: dict[str, Reach] = {}
        """By ladder."""
        self.covered: Counter[str] = Counter()
        self.rule_costs: dict[str, RuleUse] = {}
        self.first_wrong: dict[str, FirstWrong] = {}
        self.generated = 0
        self.restarts = 0
        self.stopped: str | None = None
        self.specimen: Outcome | None = None

    def count(self, name: str, source: Any, status: Status, cases: int = 1) -> Tested:
        new = Tested(name=name, source=source, counts={}, failures=[], excused=[], unsupported={})
        test = self.tests.setdefault((source, name), new)
        test.counts[status] = test.counts.get(status, 0) + cases
        self.counts[status] += cases
        self.generated += cases * (source == "property")
        return test

    def add(self, outcome: Outcome) -> None:
        test = self.count(outcome.name, outcome.source, outcome.status)
        self.checks.update(outcome.checks)
        for cost in outcome.rule_costs:
            use = self.rule_costs.setdefault(cost.key, RuleUse(rule=cost.rule, cases=0, share=0.0))
            use.cases, use.share = use.cases + 1, max(use.share, cost.share)
        if outcome.ladder_case:
            self._add_size(outcome, outcome.ladder_case.size)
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
                self._add_finding(kind, outcome, test)
        if now := outcome.first_wrong:
            # Two replayed cases may have one name, and then the baseline must allow for both.
            before = self.first_wrong.get(case := outcome.digest or outcome.name, now)
            self.first_wrong[case] = max(before, now, key=lambda each: each.badness)
        if self.specimen is None and _makes_a_specimen(outcome):
            self.specimen = outcome
        self.restarts += outcome.restarts
        self.stopped = why_to_stop(self.plan, outcome, self.restarts)

    def _add_size(self, outcome: Outcome, size: int) -> None:
        reach = self._reached.setdefault(outcome.name, Reach(largest=0))
        if outcome.status in RANKED and size >= reach.largest:
            reach.largest, reach.stopped = size, None
        elif size > reach.largest:
            reach.stopped = "declined" if outcome.status == "unsupported" else outcome.status
        reach.stopped = outcome.ends_ladder or reach.stopped

    def sizes(self) -> dict[str, Reach]:
        """For each dimension, the reach of the ladder that came furthest in it."""
        sizes: dict[str, Reach] = {}
        for ladder in (each for each in LADDERS if each.name in self._reached):
            reach, dimension = self._reached[ladder.name], ladder.dimension
            if reach.largest == self.capabilities.most(dimension):
                reach = Reach(largest=reach.largest, stopped="its stated maximum")
            sizes[dimension] = max(sizes.get(dimension, reach), reach, key=lambda r: r.largest)
        return {dimension: sizes[dimension] for dimension in DIMENSIONS if dimension in sizes}

    def _add_finding(self, kind: FindingKind, outcome: Outcome, test: Tested) -> None:
        assert outcome.problem is not None
        seen, traits = self.kinds[kind], Traits.of(outcome.problem, self.capabilities)
        seen.each.append(Occurrence(outcome.name, outcome.digest, traits))
        standing = outcome.standing(self.plan.baseline, kind) if self.plan.fails_on(kind) else None
        if standing in ("new", "worse"):
            seen.smallest, seen.fails = seen.smallest if seen.fails else {}, True
            seen.failing[standing] += 1
            add_once(test.failures, kind.name)
        elif standing:
            seen.in_baseline = True
            add_once(test.excused, kind.name)
            if standing == "unseen":
                seen.unseen[outcome.name] += 1
            if seen.fails:
                return
        starts = seen.smallest.setdefault(traits.kind, [])
        if len(starts) < STARTS or len(outcome.problem.y) <= starts[-1].size[0]:
            starts.append(Start(outcome, traits, complexity(CaseData.of(outcome.problem))))
            starts.sort(key=lambda start: start.size)
            del starts[STARTS:]

    def rules(self) -> dict[str, dict[Verdict, int]]:
        rules: dict[str, dict[Verdict, int]] = {}
        for (rule, verdict), count in sorted(self.checks.items()):
            rules.setdefault(rule, {})[verdict] = count
        return rules


def add_once(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)


def _makes_a_specimen(outcome: Outcome) -> bool:
    """Whether it passed and is small enough to show in a report as an example."""
    splits = sum(count for (rule, _), count in outcome.checks.items() if rule == "split.optimal")
    is_small = outcome.problem is not None and len(outcome.problem.y) <= 14
    return outcome.status in RANKED[:3] and 3 <= splits <= 6 and is_small
