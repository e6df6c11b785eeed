"""The findings of a run, grouped by kind and likely cause, each group with its smallest case."""

import math
import time
from collections.abc import Iterator

from refcart.auditing.results.documents import finding_document
from refcart.conformance.discovery.hints import Hints
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.results.answers import with_answers
from refcart.conformance.results.evidence import example_of
from refcart.conformance.results.verification import FindingGroup, FindingKind
from refcart.conformance.running.ledger import STARTS, Ledger, Sighting, Sightings
from refcart.conformance.running.predicting import NO_LAWFUL_TREE
from refcart.conformance.running.recheck import recheck
from refcart.conformance.shrinking.minimiser import Minimiser, Smallest
from refcart.conformance.shrinking.needs import Needs
from refcart.parallel import Progress

_SHRINKING_SHARE = 0.25
"""Under a time budget, shrinking may take this much more."""
_MOST_GROUPS_OF_A_KIND = 4
_FIRST_CAUSES = ("node.", "impurity.", "split.")
"""A fault under these rules causes findings under others, so they are listed first."""


def finding_groups(
    connection: Connection, ledger: Ledger, progress: Progress
) -> list[FindingGroup]:
    plan = ledger.plan
    deadline = time.time() + (plan.seconds or math.inf) * _SHRINKING_SHARE
    minimiser = Minimiser(connection, plan, deadline)
    bad = sum(map(plan.is_bad, ledger.kinds))
    groups: list[FindingGroup] = []
    hints = Hints(connection)
    for done, kind in enumerate(_worst_first(ledger)):
        progress("shrinking", done, len(ledger.kinds))
        for smallest, members in _causes(minimiser, kind, ledger.kinds[kind], max(1, bad - done)):
            groups.append(group := _group(connection, ledger, kind, smallest, members))
            if group.fails and not plan.discovers:
                group.explained_by, group.hint = hints.about(kind, smallest.judgement)
    return groups


def _worst_first(ledger: Ledger) -> list[FindingKind]:
    def order(kind: FindingKind) -> tuple[object, ...]:
        seen = ledger.kinds[kind]
        lesser = not seen.fails, not seen.in_baseline, kind.status != "wrong", bool(kind.known)
        return *lesser, -len(seen.each), not kind.rule.startswith(_FIRST_CAUSES), kind.name

    return sorted(ledger.kinds, key=order)


def _causes(
    minimiser: Minimiser, kind: FindingKind, seen: Sightings, kinds_to_go: int
) -> Iterator[tuple[Smallest, list[Sighting]]]:
    """Shrink the plainest case. Those that lack something that it needs have another cause."""
    capabilities, left = minimiser.connection.capabilities, seen.each
    # A known defect has its cause, and a baseline tells old failures from new ones by kind.
    whole = kind.known or not seen.fails or seen.in_baseline or kind.status == "timeout"
    groups: dict[object, tuple[Smallest, list[Sighting]]] = {}
    for number in range(1, _MOST_GROUPS_OF_A_KIND + 1):
        kinds = {each.needs.kind for each in left}
        starts = [start for key in seen.smallest if key in kinds for start in seen.smallest[key]]
        starts.sort(key=lambda start: start.size if whole else start.plainness)
        outcomes = [start.outcome for start in starts[:STARTS]]
        smallest = minimiser.smallest(kind, outcomes, seen.may_shrink, kinds_to_go)
        needs, members = Needs.of(smallest.judgement.problem, capabilities), left
        if not whole and number < _MOST_GROUPS_OF_A_KIND:
            own = starts[0].needs.kind
            members = [each for each in left if needs.met_by(each.needs) or each.needs.kind == own]
        groups.setdefault(needs.kind, (smallest, []))[1].extend(members)
        taken = set(map(id, members))
        if not (left := [each for each in left if id(each) not in taken]):
            break
    return iter(sorted(groups.values(), key=lambda group: -len(group[1])))


def _group(
    connection: Connection,
    ledger: Ledger,
    kind: FindingKind,
    smallest: Smallest,
    members: list[Sighting],
) -> FindingGroup:
    seen, judgement, capabilities = ledger.kinds[kind], smallest.judgement, connection.capabilities
    finding = judgement.findings(not kind.is_grave)[kind]
    if judgement.answer:
        recheck(finding, judgement, capabilities)
    name = f"{kind.rule}-{kind.known or kind.cause}".replace(".", "-")
    example = example_of(judgement, capabilities, name, finding)
    if kind.cause == NO_LAWFUL_TREE and judgement.unseen:
        finding = with_answers(example, judgement, finding)
    own = Sightings(each=members)
    return FindingGroup(
        name=kind.name,
        **kind._asdict(),
        fails=seen.fails,
        in_baseline=seen.in_baseline,
        count=len(members),
        cases=own.cases,
        properties=list(own.properties),
        generated=own.properties if ledger.plan.is_bad(kind) else {},
        needs=Needs.of(judgement.problem, capabilities).words(),
        boundary=smallest.boundary,
        finding=finding_document(finding),
        example=example,
    )
