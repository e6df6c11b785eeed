"""Running cases, and keeping only what the result needs of each."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from refcart.auditing.results.baseline import digest_of
from refcart.auditing.results.findings import Verdict
from refcart.auditing.results.rule_costs import RuleCostDocument, by_rule
from refcart.collector import collector_paused
from refcart.conformance.generators.schedule import PROPERTIES, PlannedCase
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import TIMEOUT_COST, NoAnswer
from refcart.conformance.results.verification import FindingKind, Status
from refcart.conformance.running.coverage import uses_of
from refcart.conformance.running.judging import FOLLOW_UPS, TROUBLE, Judgement, judge
from refcart.conformance.running.ladder_limits import Pace
from refcart.conformance.running.plan import Plan, StoredCase
from refcart.errors import InputError
from refcart.formats.documents import Problem


@dataclass(frozen=True)
class Outcome:
    name: str
    """The name of the golden or replayed case, or of the property."""
    source: str
    problem: Problem | None
    """None for a ladder's case with nothing to show, since it may be large."""
    status: Status
    checks: Counter[tuple[str, Verdict]]
    kinds: dict[FindingKind, str]
    """Each kind of finding, with a message."""
    restarts: int
    uses: dict[str, bool] = field(default_factory=dict)
    """What of the handshake it asked for, and whether each came."""
    digest: str | None = None
    """The name of a generated case in a baseline."""
    ladder_case: PlannedCase | None = None
    """For a ladder's case."""
    ends_ladder: str | None = None
    """Why no larger case of its ladder was sent."""
    rule_costs: Sequence[RuleCostDocument] = ()

    def fails(self, plan: Plan, kind: FindingKind) -> bool:
        """Whether its finding of this kind is bad enough, and new beside the baseline."""
        if not plan.is_bad(kind):
            return False
        if self.digest is None:
            return not plan.baseline.lists_case(kind, self.name)
        known = plan.baseline.lists_generated(kind, self.digest)
        return not known and not plan.baseline.cannot_tell(kind, self.digest)


def outcome_of(judgement: Judgement, plan: Plan, name: str, source: str) -> Outcome:
    findings = judgement.findings(lesser=plan.fail_on in ("tie", "rounding"))
    kinds = {kind: finding.message for kind, finding in findings.items()}
    problem, status = judgement.problem, judgement.status
    restarts = judgement.no_answer.cost if judgement.no_answer else 0
    costs = by_rule(judgement.report.rule_costs)
    return Outcome(
        name, source, problem, status, judgement.checks, kinds, restarts, rule_costs=costs
    )


def run_stored(connection: Connection, plan: Plan, fixed: StoredCase) -> Outcome:
    case, before = fixed.case, connection.restarts
    try:
        problem = connection.capabilities.fitted(case.input)
    except NoAnswer as no_answer:
        return outcome_of(Judgement(case.input, no_answer=no_answer), plan, case.name, fixed.source)
    except InputError as error:
        raise InputError(f"The case {case.name} is not valid. {error}") from None
    judgement = judge(connection, problem, [rule for rule in case.rules if rule in FOLLOW_UPS])
    outcome = outcome_of(judgement, plan, case.name, fixed.source)
    restarts = connection.restarts - before
    return replace(outcome, uses=uses_of(connection, judgement), restarts=restarts)


def run_generated(
    connection: Connection, plan: Plan, deadline: float, planned_cases: Sequence[PlannedCase]
) -> Iterator[Outcome]:
    """Some small cases, or one climb of a ladder."""
    if planned_cases[0].climb:
        yield from _climb(connection, plan, deadline, planned_cases)
        return
    for planned in planned_cases:
        if time.time() < deadline and (
            problem := planned.problem(connection.capabilities, plan.seed)
        ):
            yield _run(connection, plan, planned, problem)[1]


def _run(
    connection: Connection, plan: Plan, planned: PlannedCase, problem: Problem
) -> tuple[Judgement, Outcome]:
    before = connection.restarts
    judgement = judge(connection, problem, PROPERTIES[planned.name].relations)
    return judgement, replace(
        outcome_of(judgement, plan, planned.name, "property"),
        uses=uses_of(connection, judgement),
        digest=digest_of(_condensed(problem) if planned.climb else problem),
        restarts=connection.restarts - before,
    )


def _condensed(problem: Problem) -> str:
    """Printing the floats of a large table takes longer than fitting it [protocol.baseline]."""
    return hashlib.sha256(msgspec.msgpack.encode(problem, order="sorted")).hexdigest()


def _climb(
    connection: Connection, plan: Plan, deadline: float, planned_cases: Sequence[PlannedCase]
) -> Iterator[Outcome]:
    pace = Pace(connection, planned_cases[0].ladder)
    for planned, following in zip(planned_cases, [*planned_cases[1:], None], strict=True):
        if time.time() >= deadline:
            return
        with collector_paused():
            if not (problem := planned.problem(connection.capabilities, plan.seed)):
                continue
            judgement, outcome = _run(connection, plan, planned, problem)
        if why := pace.out_of_reach(judgement, planned.size):
            connection.restarts -= outcome.restarts
            yield _out_of_reach(planned, why)
            return
        why = following and pace.why_to_stop(judgement, planned.size, following.size)
        kept = outcome.problem if any(map(plan.is_reported, outcome.kinds)) else None
        yield replace(outcome, problem=kept, ladder_case=planned, ends_ladder=why)
        if why:
            return


def _out_of_reach(planned: PlannedCase, why: str) -> Outcome:
    kinds = {FindingKind(TROUBLE, why, "unsupported", None): f"Too large for the adapter: {why}."}
    outcome = Outcome(planned.name, "property", None, "unsupported", Counter(), kinds, 0)
    return replace(outcome, ladder_case=planned, ends_ladder=why)


def why_to_stop(plan: Plan, last: Outcome, restarts: int) -> str | None:
    if restarts > plan.restarts:
        return (
            f"The adapter used up its {plan.restarts} restarts "
            f"(a time-out counts as {TIMEOUT_COST}), so the run stopped."
        )
    if plan.fail_fast and any(last.fails(plan, kind) for kind in last.kinds):
        return "The run stopped at its first failure, as asked."
    return None
