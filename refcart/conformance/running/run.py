"""A whole verification: try the adapter on a plain table, run the cases, shrink what was found."""

import math
import platform
import time
from collections import Counter

from refcart import __version__
from refcart.auditing.results.findings import RANKED, worst
from refcart.conformance.discovery.discover import discover
from refcart.conformance.generators.random_source import CaseSource
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import AdapterError
from refcart.conformance.results.examples import example_of
from refcart.conformance.results.verification import TROUBLES, Example, Verification
from refcart.conformance.running.batches import generated_outcomes
from refcart.conformance.running.coverage import coverage_of, withheld
from refcart.conformance.running.groups import finding_groups
from refcart.conformance.running.judging import judge
from refcart.conformance.running.outcomes import run_case, run_stored, source_of
from refcart.conformance.running.plan import Plan
from refcart.conformance.running.regressions import (
    baseline_notices,
    fail_frequent_kinds,
    now_passing,
)
from refcart.conformance.running.totals import RunTotals
from refcart.formats.files import FORMAT
from refcart.parallel import SERIAL, Progress, Workers

_PLAIN_TARGETS = ((1, 1, 0, 0), (0, 1, 1, 1, 1, 1))


def run(connection: Connection, plan: Plan, workers: Workers = SERIAL) -> Verification:
    """Run the plan's cases and gather the result. The connection is left open."""
    totals = RunTotals(plan, connection.capabilities)
    _vet(connection, totals)
    found = discover(connection) if plan.discovers else None
    if found:
        connection.use(found.dialect)
    _run_cases(connection, totals, workers)
    notices = [*fail_frequent_kinds(totals), *baseline_notices(totals)]
    findings = finding_groups(connection, totals, workers.tell)
    verdict = worst(verdict for verdict in RANKED if totals.counts[verdict])
    finished = not totals.stopped and verdict != "unchecked"
    lacking = []
    if finished and plan.judges_coverage:
        lacking = withheld(connection, plan, totals.answers, totals.generated)
    result = Verification(
        format=FORMAT,
        verdict=verdict,
        passed=finished and not lacking and not any(group.fails for group in findings),
        implementation=connection.capabilities.handshake,
        versions={"refcart": __version__, "python": platform.python_version()},
        seed=plan.seed,
        examples=totals.generated,
        fail_on=plan.fail_on,
        counts=totals.counts,
        rules=totals.rules(),
        findings=findings,
        tests=list(totals.tests.values()),
        unchecked=dict(sorted(totals.unchecked.items())),
        unknown_words=connection.capabilities.unknown,
        now_passing=[] if totals.stopped else list(now_passing(totals)),
        stopped=totals.stopped,
        specimen=_specimen(connection, totals),
        coverage=coverage_of(connection.capabilities.offered, totals.covered, lacking),
        notices=notices,
        sizes=totals.sizes(),
        rule_costs=totals.rule_costs,
        discovered=found.keys if found else None,
        evidence=found.evidence if found else {},
        unprobed=found.unprobed if found else [],
        assumptions=list(connection.assumptions),
    )
    result.first_wrong.update(totals.first_wrong)
    return result


def _vet(connection: Connection, totals: RunTotals) -> None:
    """Raise AdapterError unless the adapter answers one of two plain tables [protocol.vetting]."""
    if connection.vetted:
        return
    source = CaseSource(connection.capabilities, connection.capabilities.criteria[0], 0)
    troubles = []
    for classes in _PLAIN_TARGETS:
        y = [k + (not source.classes) for k in classes]
        problem = source.table([range(len(y))], y).problem()
        judgement, outcome = run_case(connection, totals.plan, "vetting", "vetting", problem)
        if judgement.status not in TROUBLES:
            connection.vetted = True
            return
        totals.add(outcome)
        troubles.append(judgement)
    raise AdapterError(
        "The adapter is broken, so nothing can be said about the library. "
        f"On a plain table of four rows ({troubles[0].status}): {troubles[0].no_answer}"
    )


def _run_cases(connection: Connection, totals: RunTotals, workers: Workers) -> None:
    plan, progress = totals.plan, workers.tell
    is_endless = plan.seconds and plan.examples is None
    planned_cases = () if is_endless else plan.generated(connection.capabilities)
    due, done = Counter(planned.name for planned in planned_cases), Counter[str]()
    if plan.seconds:  # The time budget is for the generated cases alone.
        _run_stored(connection, totals, progress)
    with generated_outcomes(connection, plan, workers) as outcomes:
        if not plan.seconds:
            _run_stored(connection, totals, progress)
        start = time.time()
        while not totals.stopped and (outcome := next(outcomes, None)):
            totals.add(outcome)
            done[outcome.name] += 1
            if plan.seconds:
                progress("seconds", int(time.time() - start), math.ceil(plan.seconds))
            else:
                progress("generated cases", totals.generated, due.total())
    for name, left in (due - done).items() if totals.stopped else ():
        totals.count(name, "property", "not_run", left)


def _run_stored(connection: Connection, totals: RunTotals, progress: Progress) -> None:
    plan = totals.plan
    for done, case in enumerate(plan.stored, start=1):
        if totals.stopped:
            totals.count(case.name, source_of(case), "not_run")
        else:
            totals.add(run_stored(connection, plan, case))
            progress("stored cases", done, len(plan.stored))


def _specimen(connection: Connection, totals: RunTotals) -> Example | None:
    """A case that passed, with its tree, for the report to show."""
    if totals.specimen is None or totals.specimen.problem is None or totals.stopped:
        return None
    judgement = judge(connection, totals.specimen.problem)
    example = example_of(judgement, totals.specimen.name, None)
    return example if example.tree else None
