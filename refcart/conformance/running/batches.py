"""Sharing the generated cases among processes. Their outcomes come back in the plan's order."""

import math
import multiprocessing
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, takewhile
from typing import TypeAlias

from refcart.conformance.generators.schedule import PlannedCase
from refcart.conformance.protocol.connection import CommandConnection, Connection
from refcart.conformance.running.climbing import climb
from refcart.conformance.running.outcomes import Outcome, run_generated, why_to_stop
from refcart.conformance.running.plan import Plan
from refcart.parallel import Workers

_Batch: TypeAlias = list[PlannedCase]

_BATCH = 25
_WORTH_A_SECOND_CORE = 500
"""A shorter run would be over before a second copy of the adapter had saved any time."""
_BATCHES_PER_TASK = 8
_TASKS_PER_ROUND = 16
"""On a cluster each task starts its own adapter. Sending tasks in rounds lets a timed run end."""


@contextmanager
def generated_outcomes(
    connection: Connection, plan: Plan, workers: Workers
) -> Iterator[Iterator[Outcome]]:
    """The outcomes of the generated cases. The clock and any other processes start on entry."""
    deadline = time.time() + (plan.seconds or math.inf)
    here = _BatchRunner(connection, replace(plan, stored=()), deadline)
    elsewhere = replace(here, connection=copy(connection))
    every = _batches(plan.generated(connection.capabilities))
    batches = takewhile(lambda _: time.time() < deadline, every)
    if workers.scheduler is not None:
        with closing(_on_a_cluster(elsewhere, workers, batches)) as outcomes:
            yield outcomes
    elif count := _processes(connection, plan, workers.jobs) - 1:
        from refcart.conformance.running.process_pool import ProcessPool

        with closing(ProcessPool(count, elsewhere.listed, ([each] for each in batches))) as pool:
            yield chain.from_iterable(pool.results(here.listed))
    else:
        yield here.outcomes(batches)


@dataclass(frozen=True)
class _BatchRunner:
    """Runs batches on one copy of the adapter."""

    connection: Connection
    plan: Plan
    deadline: float

    def outcomes(self, batches: Iterable[_Batch]) -> Iterator[Outcome]:
        connection, plan = self.connection, self.plan
        for batch in batches:
            if batch[0].climb:
                yield from climb(connection, plan, self.deadline, batch)
                continue
            for planned in takewhile(lambda _: time.time() < self.deadline, batch):
                if result := run_generated(connection, plan, planned):
                    yield result[1]

    def listed(self, batches: Iterable[_Batch]) -> list[Outcome]:
        """All the outcomes, up to any case at which the whole run would stop."""
        outcomes: list[Outcome] = []
        for outcome in self.outcomes(batches):
            outcomes.append(outcome)
            if why_to_stop(self.plan, outcome, sum(each.restarts for each in outcomes)):
                break
        return outcomes

    def as_task(self, batches: list[_Batch]) -> list[Outcome]:
        """`listed`, on an adapter that is started and ended for these batches alone."""
        with copy(self.connection) as own:
            return replace(self, connection=own).listed(batches)


def _processes(connection: Connection, plan: Plan, jobs: int) -> int:
    """How many processes run cases, including this one. A daemon may not start others."""
    is_long = plan.examples is None or plan.examples >= _WORTH_A_SECOND_CORE
    spare = plan.spare_core and is_long and isinstance(connection, CommandConnection)
    if (jobs == 1 and not spare) or multiprocessing.current_process().daemon:
        return 1
    from joblib import cpu_count

    return int({1: min(2, cpu_count()), -1: cpu_count()}.get(jobs, jobs))


def _batches(planned_cases: Iterable[PlannedCase]) -> Iterator[_Batch]:
    """A ladder's cases make one batch, since each of them decides whether the next is run."""
    for ladder, together in groupby(planned_cases, key=lambda planned: planned.climb):
        while batch := list(islice(together, None if ladder else _BATCH)):
            yield batch


def _on_a_cluster(
    runner: _BatchRunner, workers: Workers, batches: Iterator[_Batch]
) -> Generator[Outcome, None, None]:
    tasks = iter(lambda: list(islice(batches, _BATCHES_PER_TASK)), [])
    while due := list(islice(tasks, _TASKS_PER_ROUND)):
        yield from chain.from_iterable(workers.results(runner.as_task, due))
