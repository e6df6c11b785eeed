"""When a ladder stops short of its top [protocol.slow]."""

import contextlib
import math
import re

from refcart.conformance.generators.ladders.catalogue import Ladder
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import NoAnswer
from refcart.conformance.running.judging import Judgement

_SLOW_FIT = 0.2
_SLOW_LADDER = 1.5
"""In time-outs: the time of one fit, and of all the fits of a ladder, that stops it."""
_FAILURES_IN_A_ROW = 5
_LARGE_TREE = 2_000
"""A wrong tree of more nodes takes long to audit, and the next would take longer."""
_LEAST_TO_EXHAUST = 256
"""No case of this size can use up the stack or the memory of a sound program."""
_EXHAUSTED = re.compile(
    "RecursionError|Maximum call stack|StackOverflowError|infinite recursion|C stack usage"
    "|MemoryError|heap out of memory"
)


class Pace:
    """Of one climb of one ladder."""

    def __init__(self, connection: Connection, ladder: Ladder) -> None:
        self._connection = connection
        self._ladder = ladder
        self._spent = 0.0
        self._overhead = math.inf
        """The time of the quickest fit, which does not grow with size."""
        self._failures = 0

    def out_of_reach(self, judgement: Judgement, size: int) -> str | None:
        """Why no answer came, if that only shows how far the adapter can go."""
        no_answer = judgement.no_answer
        if no_answer and no_answer.kind == "timeout":
            return "slow"
        exhausted = no_answer and size > _LEAST_TO_EXHAUST and _EXHAUSTED.search(str(no_answer))
        return "out of stack or memory" if exhausted else None

    def why_to_stop(self, judgement: Judgement, size: int, next_size: int) -> str | None:
        if self._has_failed(judgement):
            return "failed"
        seconds, connection = self._connection.seconds, self._connection
        growth = (next_size / size) ** self._ladder.exponent
        if self._is_slow(seconds, growth) and seconds < connection.ladder_timeout / 2:
            # The machine may have been busy, or the library may have been compiling itself.
            with contextlib.suppress(NoAnswer):
                connection.ask(judgement.sent)
                seconds = min(seconds, connection.seconds)
        self._spent += seconds
        self._overhead = min(self._overhead, seconds)
        slow = (
            self._is_slow(seconds, growth) or self._spent > _SLOW_LADDER * connection.ladder_timeout
        )
        return "slow" if slow else None

    def _is_slow(self, seconds: float, growth: float) -> bool:
        timeout = self._connection.ladder_timeout
        return seconds > _SLOW_FIT * timeout or (seconds - self._overhead) * growth > timeout

    def _has_failed(self, judgement: Judgement) -> bool:
        """A baseline plays no part in this, so every run stops at the same case."""
        failed = bool(judgement.failures())
        self._failures = self._failures + 1 if failed else 0
        nodes = len(judgement.answer.tree.nodes) if judgement.answer else 0
        costly = nodes > _LARGE_TREE or bool(judgement.no_answer and judgement.no_answer.restart)
        return self._failures >= _FAILURES_IN_A_ROW or (failed and costly)
