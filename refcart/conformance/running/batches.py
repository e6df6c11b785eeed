"""Sharing the generated cases among processes. Their outcomes come back in the plan's order."""

import math
import multiprocessing
import time
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, takewhile
from typing import TypeAlias

from refcart.conformance.generators.schedule import PlannedCase
from refcart.conformance.protocol.connection import CommandConnection, Connection
from refcart.conformance.running.outcomes import Outcome, run_generated, why_to_stop
from refcart.conformance.running.plan import Plan
from refcart.parallel import Workers

_Batch: TypeAlias = list[PlannedCase]

_BATCH = 25
_WORTH_A_SECOND_CORE = 500
"""Fewer cases are done before another copy of an adapter has paid for its start."""
_BATCHES_PER_TASK = 8
_TASKS_PER_ROUND = 16
"""On a cluster each task starts its own adapter. Rounds let an open-ended run end."""


@contextmanager
def generated_outcomes(
    connection: Connection, plan: Plan, workers: Workers
) -> Iterator[Iterator[Outcome]]:
    """The time budget starts here, and helpers start work at once."""
    deadline, plan = time.time() + (plan.seconds or math.inf), replace(plan, stored=())
    every = _batches(plan.generated(connection.capabilities))
    batches = takewhile(lambda _: time.time() < deadline, every)
    if workers.scheduler is not None:
        with closing(_on_a_cluster(connection, plan, deadline, workers, batches)) as outcomes:
            yield outcomes
    elif count := _processes(connection, plan, workers.jobs) - 1:
        from refcart.conformance.running.process_pool import ProcessPool

        there, here = (partial(_listed, c, plan, deadline) for c in (copy(connection), connection))
        with ProcessPool(count, there, ([batch] for batch in batches)) as helpers:
            yield chain.from_iterable(helpers.results(here))
    else:
        yield _in_turn(connection, plan, deadline, batches)


def _processes(connection: Connection, plan: Plan, jobs: int) -> int:
    """This process counts as one. A daemon may not start others."""
    is_long = plan.examples is None or plan.examples >= _WORTH_A_SECOND_CORE
    spare = plan.spare_core and is_long and isinstance(connection, CommandConnection)
    if (jobs == 1 and not spare) or multiprocessing.current_process().daemon:
        return 1
    from joblib import cpu_count

    return int({1: min(2, cpu_count()), -1: cpu_count()}.get(jobs, jobs))


def _batches(planned_cases: Iterable[PlannedCase]) -> Iterator[_Batch]:
    """One climb of a ladder stays together, since each of its cases decides about the next."""
    for climb, together in groupby(planned_cases, key=lambda planned: planned.climb):
        while batch := list(islice(together, None if climb else _BATCH)):
            yield batch


def _in_turn(
    connection: Connection, plan: Plan, deadline: float, batches: Iterable[_Batch]
) -> Iterator[Outcome]:
    return chain.from_iterable(
        run_generated(connection, plan, deadline, batch) for batch in batches
    )


def _listed(
    connection: Connection, plan: Plan, deadline: float, batches: Iterable[_Batch]
) -> list[Outcome]:
    """It stops early only after a case at which the whole run would have stopped."""
    outcomes: list[Outcome] = []
    for outcome in _in_turn(connection, plan, deadline, batches):
        outcomes.append(outcome)
        if why_to_stop(plan, outcome, sum(each.restarts for each in outcomes)):
            break
    return outcomes


def _on_a_cluster(
    connection: Connection, plan: Plan, deadline: float, workers: Workers, batches: Iterator[_Batch]
) -> Generator[Outcome, None, None]:
    work = partial(_task, copy(connection), plan, deadline)
    tasks = iter(lambda: list(islice(batches, _BATCHES_PER_TASK)), [])
    while due := list(islice(tasks, _TASKS_PER_ROUND)):
        with warnings.catch_warnings():
            # A run that stops early drops the later tasks on purpose.
            warnings.filterwarnings("ignore", module="joblib.parallel")
            yield from chain.from_iterable(replace(workers, progress=None).map(work, due, ""))


def _task(
    connection: Connection, plan: Plan, deadline: float, batches: list[_Batch]
) -> list[Outcome]:
    with copy(connection) as own:
        return _listed(own, plan, deadline, batches)
