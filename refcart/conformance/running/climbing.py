"""Running a ladder's cases from small to large, until it must stop [protocol.slow]."""

import contextlib
import math
import re
import time
from collections.abc import Iterator, Sequence

from refcart.collector import collector_paused
from refcart.conformance.generators.schedule import PlannedCase
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import NoAnswer
from refcart.conformance.running.outcomes import Outcome, run_generated, unsupported
from refcart.conformance.running.plan import Plan
from refcart.formats.documents import Problem

_SLOW_FIT = 0.2
_SLOW_LADDER = 1.5
"""A ladder stops when one fit, or all its fits together, take so many time-outs."""
_FAILURES_IN_A_ROW = 5
_LARGE_TREE = 2_000
"""A wrong tree of more nodes takes long to audit, and the next would take longer."""
_LEAST_TO_EXHAUST = 256
"""No case of this size can use up the stack or the memory of a sound program."""
_EXHAUSTED = re.compile(
    "RecursionError|Maximum call stack|StackOverflowError|infinite recursion|C stack usage"
    "|MemoryError|heap out of memory"
)


def climb(
    connection: Connection, plan: Plan, deadline: float, cases: Sequence[PlannedCase]
) -> Iterator[Outcome]:
    """No baseline has a say in where it stops, so every run stops at the same case."""
    times, failures = list[float](), 0
    for planned, following in zip(cases, [*cases[1:], None], strict=True):
        if time.time() >= deadline:
            return
        with collector_paused():
            if not (result := run_generated(connection, plan, planned)):
                continue
        judgement, outcome = result
        if why := _why_too_large(judgement.no_answer, planned.size):
            connection.restarts -= outcome.restarts
            outcome = unsupported(planned.name, "property", f"Too large for the adapter: {why}.")
        elif following:
            failures = failures + 1 if judgement.failures() else 0
            is_costly = judgement.n_nodes > _LARGE_TREE or judgement.restarts
            growth = (following.size / planned.size) ** planned.ladder.exponent
            if failures >= (1 if is_costly else _FAILURES_IN_A_ROW):
                why = "failed"
            elif _is_too_slow(connection, judgement.sent, growth, times):
                why = "slow"
        if not any(map(plan.is_reported, outcome.kinds)):
            outcome.problem = None
        outcome.ladder_case, outcome.ends_ladder = planned, why
        yield outcome
        if why:
            return


def _why_too_large(no_answer: NoAnswer | None, size: int) -> str | None:
    """Why no answer came, if that only shows how large a case the adapter can take."""
    if no_answer and no_answer.kind == "timeout":
        return "slow"
    exhausted = no_answer and size > _LEAST_TO_EXHAUST and _EXHAUSTED.search(str(no_answer))
    return "out of stack or memory" if exhausted else None


def _is_too_slow(connection: Connection, last: Problem, growth: float, times: list[float]) -> bool:
    """Whether to stop, if the next fit takes `growth` times as long. `last` is added to `times`."""
    seconds, timeout = connection.seconds, connection.ladder_timeout
    overhead = min(times, default=math.inf)  # The quickest fit's time does not grow with size.
    allowed = min(_SLOW_FIT * timeout, overhead + timeout / growth)
    if allowed < seconds < timeout / 2:
        # The machine may have been busy, or the library may have been compiling itself.
        with contextlib.suppress(NoAnswer):
            connection.ask(last)
            seconds = min(seconds, connection.seconds)
    times.append(seconds)
    return seconds > allowed or sum(times) > _SLOW_LADDER * timeout
