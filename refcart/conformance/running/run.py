"""A whole verification: try the adapter on a plain table, run the cases, shrink what was found."""

import math
import platform
import time
from collections import Counter

from refcart import __version__
from refcart.auditing.results.findings import RANKED, worst
from refcart.cart.settings import task_of
from refcart.conformance.discovery.discover import discover
from refcart.conformance.generators.draft import Draft, Feature
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import AdapterError
from refcart.conformance.results.evidence import example_of
from refcart.conformance.results.verification import (
    TROUBLES,
    Example,
    Verification,
)
from refcart.conformance.running.batches import generated_outcomes
from refcart.conformance.running.coverage import coverage_of, withheld
from refcart.conformance.running.groups import finding_groups
from refcart.conformance.running.judging import Judgement, judge
from refcart.conformance.running.ledger import Ledger
from refcart.conformance.running.outcomes import outcome_of, run_fixed
from refcart.conformance.running.plan import Plan
from refcart.conformance.running.regressions import (
    baseline_notices,
    fail_frequent_kinds,
    now_passing,
)
from refcart.formats.files import FORMAT
from refcart.parallel import SERIAL, Progress, Workers

_PLAIN_TARGETS = ((1, 1, 0, 0), (0, 1, 1, 1, 1, 1))


def run(connection: Connection, plan: Plan, workers: Workers = SERIAL) -> Verification:
    """It leaves the connection open."""
    progress = workers.progress or (lambda label, done, total: None)
    ledger = Ledger(plan, connection.capabilities)
    _vet(connection, ledger)
    found = discover(connection) if plan.discovers else None
    if found:
        connection.use(found.dialect)
        ledger.capabilities = connection.capabilities
    _run_cases(connection, ledger, workers, progress)
    notices = [*fail_frequent_kinds(ledger), *baseline_notices(ledger)]
    findings = finding_groups(connection, ledger, progress)
    counts = ledger.counts()
    verdict = worst(verdict for verdict in RANKED if counts[verdict])
    finished = not ledger.stopped and verdict != "unchecked"
    lacking = []
    if finished and plan.judges_coverage:
        lacking = withheld(connection, plan, ledger.answers, ledger.generated)
    return Verification(
        format=FORMAT,
        verdict=verdict,
        passed=finished and not lacking and not any(group.fails for group in findings),
        implementation=connection.capabilities.handshake,
        versions={"refcart": __version__, "python": platform.python_version()},
        seed=plan.seed,
        examples=ledger.generated,
        fail_on=plan.fail_on,
        counts=counts,
        rules=ledger.rules(),
        findings=findings,
        tests=list(ledger.tests.values()),
        unchecked=dict(sorted(ledger.unchecked.items())),
        unknown_words=connection.capabilities.unknown,
        now_passing=[] if ledger.stopped else list(now_passing(ledger)),
        stopped=ledger.stopped,
        specimen=_specimen(connection, ledger),
        coverage=coverage_of(connection.capabilities.offered, ledger.covered, lacking),
        notices=notices,
        sizes=ledger.sizes(),
        rule_costs=ledger.rule_costs,
        discovered=found.keys if found else None,
        evidence=found.evidence if found else {},
        unprobed=found.unprobed if found else [],
        assumptions=list(connection.assumptions),
    )


def _vet(connection: Connection, ledger: Ledger) -> None:
    """[protocol.vetting]"""
    if connection.vetted:
        return
    criterion = connection.capabilities.criteria[0]
    troubles: list[Judgement] = []
    for classes in _PLAIN_TARGETS:
        y = [k if task_of(criterion) == "classification" else k + 1.0 for k in classes]
        draft = Draft([Feature([float(x) for x in range(len(y))])], [y], {"criterion": criterion})
        judgement = judge(connection, draft.problem())
        if judgement.status not in TROUBLES:
            connection.vetted = True
            for trouble in troubles:
                ledger.add(outcome_of(trouble, ledger.plan, "vetting", "vetting"))
            return
        troubles.append(judgement)
    raise AdapterError(
        "The adapter is broken, so nothing can be said about the library. "
        f"On a plain table of four rows ({troubles[0].status}): {troubles[0].mishap}"
    )


def _run_cases(
    connection: Connection, ledger: Ledger, workers: Workers, progress: Progress
) -> None:
    plan = ledger.plan
    is_endless = plan.seconds and plan.examples is None
    turns = () if is_endless else plan.generated(connection.capabilities)
    due = Counter(turn.name for turn in turns)
    if plan.seconds:  # The time budget is for the generated cases alone.
        _run_stored(connection, ledger, progress)
    with generated_outcomes(connection, plan, workers) as outcomes:
        if not plan.seconds:
            _run_stored(connection, ledger, progress)
        start = time.time()
        while not ledger.stopped and (outcome := next(outcomes, None)):
            ledger.add(outcome)
            if plan.seconds:
                progress("seconds", int(time.time() - start), math.ceil(plan.seconds))
            else:
                progress("generated cases", ledger.generated, due.total())
    if ledger.stopped:
        _count_the_rest(ledger, due)


def _run_stored(connection: Connection, ledger: Ledger, progress: Progress) -> None:
    plan = ledger.plan
    for done, fixed in enumerate(plan.fixed, start=1):
        if ledger.stopped:
            ledger.count(ledger.test(fixed.case.name, fixed.source), "not_run")
        else:
            ledger.add(run_fixed(connection, plan, fixed))
            progress("stored cases", done, len(plan.fixed))


def _count_the_rest(ledger: Ledger, due: Counter[str]) -> None:
    for name, count in due.items():
        test = ledger.test(name, "property")
        for _ in range(count - sum(test.counts.values())):
            ledger.count(test, "not_run")


def _specimen(connection: Connection, ledger: Ledger) -> Example | None:
    if ledger.specimen is None or ledger.specimen.problem is None or ledger.stopped:
        return None
    judgement = judge(connection, ledger.specimen.problem)
    example = example_of(judgement, connection.capabilities, ledger.specimen.name, None)
    return example if example.tree else None
