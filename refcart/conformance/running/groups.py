"""The findings of a run, grouped by kind and likely cause, each group with its smallest case."""

import math
import time

from refcart.auditing.results.documents import finding_document
from refcart.conformance.discovery.discover import Hints
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.results.examples import example_of, with_answers
from refcart.conformance.results.verification import FindingGroup, FindingKind
from refcart.conformance.running.predicting import NO_LAWFUL_TREE
from refcart.conformance.running.recheck import recheck
from refcart.conformance.running.totals import STARTS, Occurrence, Occurrences, RunTotals
from refcart.conformance.shrinking.shrinker import Shrinker, Smallest
from refcart.conformance.shrinking.traits import Traits
from refcart.parallel import Progress

_SHRINKING_SHARE = 0.25
"""Under a time budget, shrinking may add this share of the budget."""
_MOST_GROUPS_OF_A_KIND = 4
_FIRST_CAUSES = ("node.", "impurity.", "split.")
"""A fault under these rules causes findings under others, so they are listed first."""


def finding_groups(
    connection: Connection, totals: RunTotals, progress: Progress
) -> list[FindingGroup]:
    plan = totals.plan
    deadline = time.time() + (plan.seconds or math.inf) * _SHRINKING_SHARE
    shrinker = Shrinker(connection, plan, deadline)
    bad = sum(map(plan.fails_on, totals.kinds))
    groups: list[FindingGroup] = []
    hints = Hints(connection)
    for done, kind in enumerate(_worst_first(totals)):
        progress("shrinking", done, len(totals.kinds))
        for smallest, members in _causes(shrinker, kind, totals.kinds[kind], max(1, bad - done)):
            groups.append(group := _group(totals, kind, smallest, members))
            if group.fails and not plan.discovers:
                group.explained_by, group.hint = hints.about(kind, smallest.best)
    return groups


def _worst_first(totals: RunTotals) -> list[FindingKind]:
    def order(kind: FindingKind) -> tuple[object, ...]:
        seen = totals.kinds[kind]
        lesser = not seen.fails, not seen.in_baseline, kind.status != "wrong", bool(kind.known)
        return *lesser, -len(seen.each), not kind.rule.startswith(_FIRST_CAUSES), kind.name

    return sorted(totals.kinds, key=order)


def _causes(
    shrinker: Shrinker, kind: FindingKind, seen: Occurrences, kinds_to_go: int
) -> list[tuple[Smallest, list[Occurrence]]]:
    """Divide a kind's cases by likely cause, and give the smallest case of each cause.

    The simplest case is shrunk first. Cases that lack a trait of the result have another cause.
    """
    capabilities, left = shrinker.connection.capabilities, seen.each
    # A new failure of a kind that the baseline lists could shrink into the known one.
    may_shrink = not (seen.failing and shrinker.plan.baseline.entries(kind))
    # A known defect has one cause, and a baseline tells old failures from new ones by kind.
    is_one_group = kind.known or not seen.fails or seen.in_baseline or kind.status == "timeout"
    groups: dict[object, tuple[Smallest, list[Occurrence]]] = {}
    for number in range(1, _MOST_GROUPS_OF_A_KIND + 1):
        kinds = {each.traits.kind for each in left}
        starts = [start for key in seen.smallest if key in kinds for start in seen.smallest[key]]
        starts.sort(key=lambda start: start.size if is_one_group else start.plainness)
        outcomes = [start.outcome for start in starts[:STARTS]]
        smallest = shrinker.smallest(kind, outcomes, may_shrink, kinds_to_go)
        traits, members = Traits.of(smallest.best.problem, capabilities), left
        if not is_one_group and number < _MOST_GROUPS_OF_A_KIND:
            own = starts[0].traits.kind
            members = [
                each for each in left if traits.met_by(each.traits) or each.traits.kind == own
            ]
        groups.setdefault(traits.kind, (smallest, []))[1].extend(members)
        taken = set(map(id, members))
        if not (left := [each for each in left if id(each) not in taken]):
            break
    return sorted(groups.values(), key=lambda group: -len(group[1]))


def _group(
    totals: RunTotals, kind: FindingKind, smallest: Smallest, members: list[Occurrence]
) -> FindingGroup:
    seen, judgement = totals.kinds[kind], smallest.best
    finding = judgement.findings(kind.is_minor)[kind]
    recheck(finding, judgement)
    name = f"{kind.rule}-{kind.known or kind.cause}".replace(".", "-")
    example = example_of(judgement, name, finding)
    if kind.cause == NO_LAWFUL_TREE and judgement.all_queries is not None:
        finding = with_answers(example, judgement, finding)
    digests: dict[str, list[str]] = {}
    for each in members:
        if each.digest:
            digests.setdefault(each.name, []).append(each.digest)
    return FindingGroup(
        name=kind.name,
        **kind._asdict(),
        fails=seen.fails,
        in_baseline=seen.in_baseline,
        count=len(members),
        cases=[each.name for each in members if not each.digest],
        properties=list(digests),
        generated=digests if totals.plan.fails_on(kind) else {},
        needs=Traits.of(judgement.problem, judgement.capabilities).words(),
        boundary=smallest.boundary(),
        finding=finding_document(finding),
        example=example,
    )
