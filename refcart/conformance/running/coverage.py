"""Checking that the adapter really answers what its handshake offers [protocol.coverage]."""

from collections import Counter
from dataclasses import replace

from refcart.conformance.protocol.capabilities import EVERYTHING
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import PARTS
from refcart.conformance.results.verification import TROUBLES, Coverage
from refcart.conformance.running.judgement import Judgement
from refcart.conformance.running.judging import ask
from refcart.conformance.running.plan import Plan

SAMPLE = 60
"""So many requests are enough to decide whether something is answered."""
FEWEST = 8
"""Fewer requests than this decide nothing."""

_CASES = "cases"
_WELL_SCALED = "well-scaled tables"


def uses_of(judgement: Judgement) -> dict[str, bool]:
    """Each thing that a case asked for, and whether it came. A crash is reported elsewhere."""
    if judgement.status in TROUBLES:
        return {}
    uses = dict.fromkeys(_asks_for(judgement), judgement.answer is not None)
    if judgement.answer is not None:
        due = judgement.capabilities.parts_due(judgement.problem)
        uses |= {word: getattr(judgement.answer, PARTS[word]) is not None for word in due}
    return uses


def _asks_for(judgement: Judgement) -> list[str]:
    words = [_CASES, *judgement.capabilities.used_by(judgement.problem)]
    return words + [_WELL_SCALED] * judgement.well_scaled


class Answers:
    """How often each criterion, setting, kind of input and part was asked for, and given."""

    def __init__(self) -> None:
        self.asked: Counter[str] = Counter()
        self.given: Counter[str] = Counter()

    def add(self, uses: dict[str, bool]) -> None:
        self.asked.update(uses.keys())
        self.given.update(word for word, given in uses.items() if given)

    def falls_short(self, word: str, of: int | None = None) -> bool:
        """Whether too few were answered: under half of all cases, or 1 in 20 of any one thing."""
        return self.given[word] * (2 if word == _CASES else 20) < (of or self.asked[word])

    def complaint(self, word: str) -> str:
        lacking = f"{self.asked[word] - self.given[word]:,} of {self.asked[word]:,}"
        if word == _CASES:
            return f"The adapter declined {lacking} cases, though each keeps to its handshake."
        if word == _WELL_SCALED:
            return f"The adapter declined {lacking} well-scaled tables."
        if word in PARTS:
            return f"The handshake offers {word}, but {lacking} replies left it out."
        return f"The handshake offers {word}, but the adapter declined {lacking} such cases."


def withheld(connection: Connection, plan: Plan, answers: Answers, generated: int) -> list[str]:
    """A sentence for each thing that is offered and not given.

    If the run has too few cases to be sure, more are sent for just the things in doubt.
    """
    doubted = [word for word in answers.asked if answers.falls_short(word)]
    is_broad = not plan.properties and generated >= SAMPLE
    sure = [word for word in doubted if is_broad and answers.asked[word] >= SAMPLE]
    rest = [word for word in doubted if word not in sure]
    return [*map(answers.complaint, sure), *_sampled(connection, plan, rest)]


def withheld_of_all(connection: Connection, plan: Plan) -> list[str]:
    """`withheld` for the pytest plugin, whose tests do not share their counts."""
    return _sampled(connection, plan, [_CASES, _WELL_SCALED, *connection.capabilities.offered])


def _sampled(connection: Connection, plan: Plan, words: list[str]) -> list[str]:
    """Ask for each of `words` on the cases of a default run, until it is settled."""
    capabilities, answers, unsettled = connection.capabilities, Answers(), set(words)
    for planned in replace(plan, examples=None, seconds=None, properties=()).generated(
        capabilities
    ):
        if not unsettled:
            break
        if planned.climb or not (problem := planned.problem(capabilities, plan.seed)):
            continue
        wanted = [*_asks_for(Judgement(problem, capabilities)), *capabilities.parts_due(problem)]
        if unsettled.isdisjoint(wanted):
            continue
        if (judgement := ask(connection, problem)).restarts:
            break  # Restarts are slow, and the cases of the run itself report them.
        answers.add({k: v for k, v in uses_of(judgement).items() if k in unsettled})
        unsettled = {
            word
            for word in unsettled
            if answers.asked[word] < SAMPLE and answers.falls_short(word, of=SAMPLE)
        }
    short = (word for word in words if answers.asked[word] >= FEWEST and answers.falls_short(word))
    return list(map(answers.complaint, short))


def coverage_of(offered: list[str], checked: Counter[str], complaints: list[str]) -> Coverage:
    return Coverage(
        cases={word: checked[word] for word in (*offered, _WELL_SCALED)},
        not_offered=[word for word in EVERYTHING if word not in offered],
        withheld=complaints,
    )
