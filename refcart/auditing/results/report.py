"""What an audit found [audit.verdicts]."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from refcart.auditing.results.baseline import read_baseline
from refcart.auditing.results.findings import (
    RANKED,
    Finding,
    RuleCost,
    Verdict,
    reaches,
    worst,
    worst_first,
)
from refcart.auditing.results.gate import Gate
from refcart.cart.ties.summary import TieSummary
from refcart.display import Displayed
from refcart.errors import InputError, VerdictError
from refcart.formats.documents import Dialect

LISTED_PER_GROUP = 100
"""A report's document lists every failure, and this many findings of each lesser group."""


@dataclass
class Group:
    """Findings of one rule and verdict that were counted in bulk, and are written on demand."""

    rule: str
    verdict: Verdict
    findings: Callable[[], Iterator[Finding]]


def _within(group: Group, name: str | None) -> Iterator[Finding]:
    return (finding.within(name) for finding in group.findings())


@dataclass
class Report(Displayed):
    checks: Counter[tuple[str, Verdict]] = field(default_factory=Counter)
    """How many checks of each rule had each verdict."""
    node_verdicts: list[Verdict] = field(default_factory=list)
    """The worst verdict at each node of `tree`."""
    covered: list[str] = field(default_factory=list)
    """The parts that were audited: splits, stops, numbers, path, ..."""
    noted: list[Finding] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    nodes: int = 0
    decided: int = 0
    """The nodes whose split, or whose stop and value, has a verdict."""
    undecided_roots: int = 0
    dialect: Dialect | None = None
    """The dialect that the verdicts assume."""
    ties: TieSummary | None = None
    """How many splits were ties, if that is known."""
    rule_costs: list[RuleCost] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was assumed, and where a check is weaker than usual."""
    workings: Callable[[int, int | str], str] | None = field(default=None, compare=False)

    def working(self, tree: int, node: int | str) -> str:
        """Why a node of a boosted model has its value, and its split or none [boost.working].

        Trees count from 0 in the order of training. `"L3"` is the leaf that the library calls 3.
        """
        if self.workings is None:
            raise InputError("Only the audit of one gradient-boosted model has workings.")
        return self.workings(tree, node)

    def add(self, other: "Report", name: str | None = None) -> None:
        """Merge in the report on another part of the same model, which may have a `name` there."""
        self.checks += other.checks
        self.noted += [finding.within(name) for finding in other.noted]
        self.groups += [replace(g, findings=partial(_within, g, name)) for g in other.groups]
        self.rule_costs += [replace(each, tree=name or each.tree) for each in other.rule_costs]
        self.notes += [each for each in other.notes if each not in self.notes]
        self.covered += [part for part in other.covered if part not in self.covered]
        self.ties = _ties_of_both(self, other)
        self.nodes += other.nodes
        self.decided += other.decided
        self.undecided_roots += other.undecided_roots
        self.dialect = self.dialect or other.dialect

    @property
    def verdict(self) -> Verdict:
        """The worst verdict, or `unchecked` if too few nodes were decided [audit.decided]."""
        verdict = worst(verdict for _, verdict in +self.checks)
        return verdict if self.is_decided or reaches(verdict, "harmful") else "unchecked"

    @property
    def is_decided(self) -> bool:
        return not self.undecided_roots and 2 * self.decided >= self.nodes > 0

    @property
    def passed(self) -> bool:
        """Whether `raise_for_verdict()` would return without raising."""
        return Gate().passes(self)

    @property
    def counts(self) -> dict[Verdict, int]:
        """How many checks had each verdict."""
        counts = dict.fromkeys((*RANKED, "unchecked"), 0)
        for (_, verdict), count in self.checks.items():
            counts[verdict] += count
        return counts

    @cached_property
    def findings(self) -> list[Finding]:
        """Every finding, the worst first."""
        return worst_first([*self.noted, *(f for group in self.groups for f in group.findings())])

    def listed(self, most: int = LISTED_PER_GROUP) -> list[Finding]:
        """Every failure, and up to `most` lesser findings of each rule and verdict."""
        seen: Counter[tuple[str, Verdict]] = Counter()
        bulk = (finding for group in self.groups for finding in islice(group.findings(), most))
        listed = []
        for finding in worst_first([*self.noted, *bulk]):
            seen[finding.rule, finding.verdict] += 1
            if seen[finding.rule, finding.verdict] <= most or reaches(finding.verdict, "harmful"):
                listed.append(finding)
        return listed

    def raise_for_verdict(
        self,
        fail_on: str = "harmful",
        *,
        strict: bool = False,
        baseline: str | Path | None = None,
        allow_known: bool = False,
    ) -> None:
        """Raise VerdictError if a check is `fail_on` or worse, or if too little was decided.

        With `strict`, any `unchecked` fails too. A finding does not fail if the `baseline` file
        lists it, or with `allow_known` if it is a known defect of the library.
        """
        known = read_baseline(baseline)
        gate = Gate(fail_on, strict, known, allow_known)
        if not gate.passes(self):
            raise VerdictError(gate.text(self))

    def __str__(self) -> str:
        return Gate().text(self)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items() if count)
        return f"<Report: {self.verdict} ({counts})>"


def _ties_of_both(one: Report, other: Report) -> TieSummary | None:
    if one.ties and other.ties:
        return one.ties + other.ties
    known, rest = (one.ties, other) if one.ties else (other.ties, one)
    if known and rest.nodes:
        caveat = known.caveat or "the ties of some trees were not counted"
        return replace(known, caveat=caveat, is_complete=False)
    return known


def note(report: Report, findings: Iterable[Finding]) -> set[Verdict]:
    """Count these checks, and keep those that are not `exact`. Returns their verdicts."""
    verdicts = set()
    for finding in findings:
        report.checks[finding.rule, finding.verdict] += 1
        verdicts.add(finding.verdict)
        if finding.verdict != "exact":
            report.noted.append(finding)
    return verdicts
