"""The result of a verification. The terminal, JSON, JUnit and HTML are all views of it."""

from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from refcart.auditing.results.baseline import FirstWrong
from refcart.auditing.results.documents import FindingDocument
from refcart.auditing.results.findings import RANKED, Finding, Verdict
from refcart.conformance.protocol.messages import Handshake, NoAnswerKind
from refcart.display import Displayed
from refcart.errors import VerdictError
from refcart.formats.documents import Case, Document, Numeral

Status: TypeAlias = Verdict | NoAnswerKind | Literal["not_run"]
"""What became of a case."""

TROUBLES: tuple[Status, ...] = ("error", "crash", "timeout", "malformed")
"""The ways in which no tree comes back for valid input [protocol.trouble]."""
STATUSES: tuple[Status, ...] = (*RANKED, "unchecked", "unsupported", *TROUBLES, "not_run")


class FindingKind(NamedTuple):
    """What findings are grouped by. A known defect never shares a group with an unknown one."""

    rule: str
    cause: str
    status: Status
    known: str | None

    @classmethod
    def of(cls, finding: Finding) -> "FindingKind":
        return cls(finding.rule, finding.cause, finding.verdict, finding.known)

    @property
    def name(self) -> str:
        return ":".join(part for part in self if part)

    @property
    def is_failure(self) -> bool:
        return self.status == "wrong" or self.status in TROUBLES

    @property
    def is_minor(self) -> bool:
        """A large tree has many ties and roundings, so the audit only counts them unless asked."""
        return self.status in ("tie", "rounding")


class Decision(Document, kw_only=True):
    """What is done at a node. Rows are counted from 1; a leaf has them all in `left`."""

    text: str
    left: list[int]
    right: list[int] | None
    decrease: str | None


class DrawnNode(Document, kw_only=True):
    text: str
    rows: int
    verdict: Verdict
    children: list[int]


class LawfulAnswer(Document, kw_only=True):
    """What some lawful tree gives for a query, and from which leaf. Rows are counted from 1."""

    text: str
    path: list[str]
    rows: list[int]


class QueryAnswer(Document, kw_only=True):
    """One of the queries whose answers, together, no lawful tree gives."""

    query: list[Numeral | None]
    observed: str
    lawful: list[LawfulAnswer]
    """The answers of the lawful trees that match the other queries."""
    is_all: bool
    """Whether every such tree was tried."""


class Example(Document, kw_only=True):
    """A case, with the implementation's tree and its verdicts."""

    case: Case
    tree: list[DrawnNode]
    observed: Decision | None = None
    exact: Decision | None = None
    answers: list[QueryAnswer] = []  # noqa: RUF012  (msgspec copies an empty default)
    """For an implementation that only predicts."""

    @property
    def decisions_differ(self) -> bool:
        return bool(self.observed and self.exact) and self.observed != self.exact


class Boundary(Document, kw_only=True):
    """The least size at which a finding showed, and the nearest below at which it did not."""

    dimension: str
    fails_from: int
    passes_at: int


class Reach(Document, kw_only=True):
    """The largest size that was checked in one dimension."""

    largest: int

    stopped: str | None = None
    """Why larger ones were not: slow, failed, declined, and so on."""


class FindingGroup(Document, kw_only=True):
    """Findings of one kind and likely cause, with the smallest case that shows one."""

    name: str
    rule: str
    cause: str
    status: Status
    known: str | None
    fails: bool
    """Whether it fails the run: it reaches `fail_on`, and the baseline does not excuse it all."""
    in_baseline: bool
    count: int
    """How many cases show it."""
    cases: list[str]
    """The golden and replayed ones among them."""
    properties: list[str]
    """The properties whose generated cases show it."""
    generated: dict[str, list[str]] = {}  # noqa: RUF012  (msgspec copies an empty default)
    """The digests of those cases, by property, if the finding is bad enough to fail a run."""
    needs: list[str] = []  # noqa: RUF012
    """What the smallest case still has: settings, kinds of input, hard numbers, or size."""
    boundary: Boundary | None = None
    finding: FindingDocument
    example: Example
    file: str | None = None
    """Where its case was saved."""
    explained_by: dict[str, Any] = {}  # noqa: RUF012
    """The keys of a dialect under which its case would not fail, and which the probes found."""
    hint: str | None = None


class Tested(Document, kw_only=True):
    """A golden or replayed case, or all the generated cases of a property."""

    name: str
    source: Literal["vetting", "golden", "file", "property"]
    counts: dict[Status, int]
    failures: list[str]
    """The names of the groups of findings that make it fail."""
    excused: list[str]
    """The names of the groups that would fail it, but are in the baseline."""
    unsupported: dict[str, int]
    digests: list[str] = []  # noqa: RUF012
    """One for each generated case that was judged, which names it in a baseline."""

    @property
    def checked(self) -> int:
        return sum(self.counts.get(verdict, 0) for verdict in RANKED)


class Coverage(Document, kw_only=True):
    """The criteria, settings, kinds of input and parts of a reply that a run checked, or not."""

    cases: dict[str, int]
    """For each thing that is offered, how many checked cases used it."""
    not_offered: list[str]
    withheld: list[str]
    """A sentence for each thing that is offered and not given. Any of them fails the run."""


class RuleUse(Document, kw_only=True):
    """How often a rule of the dialect made a decision that is not plain CART's."""

    rule: str
    cases: int
    share: float
    """The most that it cost in one case, over the root's risk."""


class Verification(Document, Displayed, kw_only=True, dict=True):
    format: int
    verdict: Verdict
    """The worst verdict of any case. A crash or an error has no verdict, so see `passed` too."""
    passed: bool
    implementation: Handshake
    versions: dict[str, str]
    seed: int
    examples: int
    """The generated cases that were run or were due."""
    fail_on: str
    counts: dict[Status, int]
    """Cases, by what became of them."""
    rules: dict[str, dict[Verdict, int]]
    """Checks, by rule and verdict."""
    findings: list[FindingGroup]
    tests: list[Tested]
    unchecked: dict[str, int]
    """Cases in which something was left unchecked, by rule and cause."""
    unknown_words: list[str]
    now_passing: list[str]
    """Failures in the baseline that did not happen in this run."""
    stopped: str | None
    """Why cases were not run, if some were not."""
    specimen: Example | None
    """A case that passed, to show what was looked at."""
    coverage: Coverage | None = None
    """None in a report of the first release."""
    notices: list[str] = []  # noqa: RUF012
    """What the baseline could not decide, and what it showed to be new."""
    sizes: dict[str, Reach] = {}  # noqa: RUF012
    """For each dimension in which a ladder was run."""
    assumptions: list[str] = []  # noqa: RUF012
    """How a class that has no handshake was called, where that was a guess."""
    rule_costs: dict[str, RuleUse] = {}  # noqa: RUF012
    """For each key of the dialect whose rule changed a decision."""
    discovered: dict[str, Any] | None = None
    """If the dialect was found by probes, its keys that differ from the defaults."""
    evidence: dict[str, str] = {}  # noqa: RUF012
    """What the probes saw, for each discovered key and for each key that no value fits."""
    unprobed: list[str] = []  # noqa: RUF012
    """The dialect keys that could matter, but that the probes could not decide."""

    @property
    def withheld(self) -> list[str]:
        return self.coverage.withheld if self.coverage else []

    @cached_property
    def first_wrong(self) -> dict[str, FirstWrong]:
        """By the name or digest of a case. A run fills it in for its baseline; no report has it."""
        return {}

    @property
    def checked(self) -> int:
        return sum(self.counts[verdict] for verdict in RANKED)

    @property
    def failures(self) -> list[FindingGroup]:
        return [group for group in self.findings if group.fails]

    def raise_for_verdict(self) -> None:
        """Raise VerdictError unless the run passed."""
        if self.passed:
            return
        lines = [f"{self.implementation.name} did not pass; the verdict is {self.verdict}."]
        lines += [f"{g.status} [{g.rule}] {g.finding.message}" for g in self.failures]
        lines += dict.fromkeys(group.hint for group in self.failures if group.hint)
        lines += self.withheld + self.notices
        lines += [self.stopped] if self.stopped else []
        lines += [] if self.checked else ["Nothing was checked."]
        raise VerdictError("\n".join(lines))

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"<Verification: {'passed' if self.passed else 'failed'}, {self.verdict} ({counts})>"
