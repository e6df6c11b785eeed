"""Running one case, and keeping only what the result needs of it."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import Literal, TypeAlias

import msgspec

from refcart.auditing.results.baseline import Baseline, FirstWrong, digest_of
from refcart.auditing.results.findings import RuleCostDocument, Verdict, by_rule
from refcart.auditing.results.report import Report
from refcart.conformance.generators.schedule import PROPERTIES, PlannedCase
from refcart.conformance.golden.cases import GoldenCase
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import TIMEOUT_COST, NoAnswer
from refcart.conformance.results.verification import FindingKind, Status
from refcart.conformance.running.coverage import uses_of
from refcart.conformance.running.judgement import TROUBLE, Judgement
from refcart.conformance.running.judging import judge
from refcart.conformance.running.plan import Plan
from refcart.errors import InputError
from refcart.exact import enclose
from refcart.formats.documents import Case, Problem

Standing: TypeAlias = Literal["new", "worse", "unseen", "listed"]
"""How a failure compares with the baseline. `unseen`: it lists the kind, and never saw the case."""

_ROUNDING_UP = Context(prec=3, rounding=ROUND_CEILING)


@dataclass
class Outcome:
    """What became of one case. It is small enough to pass between processes."""

    name: str
    """The name of the golden or replayed case, or of the property."""
    source: str
    problem: Problem | None
    """None for a ladder's case with nothing to show, since it may be large."""
    status: Status
    kinds: dict[FindingKind, str]
    """Each kind of finding, with a message."""
    checks: Counter[tuple[str, Verdict]] = field(default_factory=Counter)
    rule_costs: Sequence[RuleCostDocument] = ()
    restarts: int = 0
    uses: dict[str, bool] = field(default_factory=dict)
    """Each offered thing that the request asked for, and whether the reply gave it."""
    digest: str | None = None
    """The name of a generated case in a baseline."""
    ladder_case: PlannedCase | None = None
    ends_ladder: str | None = None
    """Why no larger case of its ladder was sent."""
    first_wrong: FirstWrong | None = None
    first_kinds: Collection[FindingKind] = ()
    """The kinds of finding at the nodes that `first_wrong` measures."""

    def standing(self, baseline: Baseline, kind: FindingKind) -> Standing:
        if self.digest is None:
            listed, unseen = baseline.lists_case(kind, self.name), False
        else:
            listed = baseline.lists_generated(kind, self.digest)
            unseen = baseline.cannot_tell(kind, self.digest)
        if not listed and not unseen:
            return "new"
        now = self.first_wrong if kind in self.first_kinds else None
        if now and baseline.is_worse(self.digest or self.name, now):
            return "worse"
        return "unseen" if unseen else "listed"


def unsupported(name: str, source: str, message: str) -> Outcome:
    kind = FindingKind(TROUBLE, "unsupported", "unsupported", None)
    return Outcome(name, source, None, "unsupported", {kind: message})


def run_case(
    connection: Connection, plan: Plan, name: str, source: str, problem: Problem, *rules: str
) -> tuple[Judgement, Outcome]:
    """`rules` are those that the case is aimed at."""
    before = connection.restarts
    judgement = judge(connection, problem, rules)
    findings = judgement.findings(minor=plan.fail_on in ("tie", "rounding"))
    kinds = {kind: finding.message for kind, finding in findings.items()}
    outcome = Outcome(name, source, judgement.problem, judgement.status, kinds)
    if not judgement.no_answer:
        outcome.checks = +judgement.report.checks
        outcome.first_wrong, outcome.first_kinds = first_wrong(judgement.report)
    outcome.rule_costs = by_rule(judgement.report.rule_costs)
    outcome.uses, outcome.restarts = uses_of(judgement), connection.restarts - before
    return judgement, outcome


def source_of(case: Case) -> str:
    return "golden" if isinstance(case, GoldenCase) else "file"


def run_stored(connection: Connection, plan: Plan, case: Case) -> Outcome:
    try:
        problem = connection.capabilities.sendable(case.input)
    except NoAnswer as no_answer:
        return unsupported(case.name, source_of(case), str(no_answer))
    except InputError as error:
        raise InputError(f"The case {case.name} is not valid. {error}") from None
    return run_case(connection, plan, case.name, source_of(case), problem, *case.rules)[1]


def run_generated(
    connection: Connection, plan: Plan, planned: PlannedCase
) -> tuple[Judgement, Outcome] | None:
    """None if the case cannot be built within the adapter's maxima."""
    if not (problem := planned.problem(connection.capabilities, plan.seed)):
        return None
    rules = PROPERTIES[planned.name].relations
    judgement, outcome = run_case(connection, plan, planned.name, "property", problem, *rules)
    outcome.digest = digest_of(_hashed(problem) if planned.climb else problem)
    return judgement, outcome


def _hashed(problem: Problem) -> str:
    """Writing a large table as JSON takes longer than fitting it [protocol.baseline]."""
    return hashlib.sha256(msgspec.msgpack.encode(problem, order="sorted")).hexdigest()


def why_to_stop(plan: Plan, last: Outcome, restarts: int) -> str | None:
    if restarts > plan.restarts:
        return (
            f"The adapter used up its {plan.restarts} restarts "
            f"(a time-out counts as {TIMEOUT_COST}), so the run stopped."
        )
    standings = (last.standing(plan.baseline, kind) for kind in last.kinds if plan.fails_on(kind))
    if plan.fail_fast and not {"new", "worse"}.isdisjoint(standings):
        return "The run stopped at its first failure, as asked."
    return None


def first_wrong(report: Report) -> tuple[FirstWrong | None, set[FindingKind]]:
    """The topmost wrong nodes' depth and cost, and their kinds [protocol.baseline-worse].

    Fixing one bug can add wrong nodes lower down, where the tree now grows differently, so those
    do not count. There is no measure below a tie, which may be broken either way.
    """
    at_nodes = [finding for finding in report.noted if finding.node is not None]
    wrong = [finding for finding in at_nodes if finding.verdict == "wrong"]
    depth = min((len(finding.path) for finding in wrong), default=0)
    is_tied = any(f.verdict == "tie" and len(f.path) < depth for f in at_nodes)
    if not wrong or is_tied or (depth and any(each.verdict == "tie" for each in report.groups)):
        return None, set()
    topmost = [finding for finding in wrong if len(finding.path) == depth]
    cost = sum(max(enclose(finding.cost or 0)[1], Fraction(0)) for finding in topmost)
    rounded = _ROUNDING_UP.divide(cost.numerator, cost.denominator)
    return FirstWrong(depth=depth, cost=str(rounded)), set(map(FindingKind.of, topmost))
