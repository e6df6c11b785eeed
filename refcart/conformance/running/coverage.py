"""How much of what the handshake offers was really answered [protocol.coverage]."""

from collections import Counter
from dataclasses import replace

from refcart.conformance.protocol.capabilities import EVERYTHING
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import PARTS
from refcart.conformance.results.verification import TROUBLES, Coverage
from refcart.conformance.running.judging import Judgement, ask
from refcart.conformance.running.plan import Plan

SAMPLE = 60
"""So many requests settle whether something is answered."""
FEWEST = 8
"""Fewer than these settle nothing."""

_CASES = "cases"
_WELL_SCALED = "well-scaled tables"


def uses_of(connection: Connection, judgement: Judgement) -> dict[str, bool]:
    """What a case asked for, and whether each came. Trouble fails the run by itself."""
    if judgement.status in TROUBLES:
        return {}
    uses = dict.fromkeys(_asks_for(connection, judgement), judgement.answer is not None)
    if judgement.answer is not None:
        due = connection.capabilities.parts_due(judgement.problem)
        uses |= {word: getattr(judgement.answer, PARTS[word]) is not None for word in due}
    return uses


def _asks_for(connection: Connection, judgement: Judgement) -> list[str]:
    words = [_CASES, *connection.capabilities.used_by(judgement.problem)]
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
        """Half of all cases must be answered, and one in twenty of those that use any one thing."""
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
    """What is offered and not given. A narrow run only raises a doubt, which a sample settles."""
    doubted = [word for word in answers.asked if answers.falls_short(word)]
    is_broad = not plan.properties and generated >= SAMPLE
    sure = [word for word in doubted if is_broad and answers.asked[word] >= SAMPLE]
    rest = [word for word in doubted if word not in sure]
    return [*map(answers.complaint, sure), *_sampled(connection, plan, rest)]


def withheld_of_all(connection: Connection, plan: Plan) -> list[str]:
    """The same for a run whose counts are not at hand."""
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
        wanted = [*_asks_for(connection, Judgement(problem)), *capabilities.parts_due(problem)]
        if unsettled.isdisjoint(wanted):
            continue
        if (judgement := ask(connection, problem)).no_answer and judgement.no_answer.cost:
            break  # Restarts are slow, and the cases of the run itself report them.
        answers.add({k: v for k, v in uses_of(connection, judgement).items() if k in unsettled})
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
