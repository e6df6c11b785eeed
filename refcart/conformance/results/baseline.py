"""A verification as a baseline, and when it is worse than one [protocol.baseline]."""

import textwrap

from refcart.auditing.results.baseline import NO_BASELINE, Baseline, Entry
from refcart.conformance.results.verification import Verification
from refcart.formats.files import FORMAT

_LINE_WIDTH = 90
_BY_CHANCE = 5
"""Small counts of failures vary by about so many from seed to seed."""


def is_far_more_often(now: tuple[int, int], before: tuple[int, int]) -> bool:
    """Each is a count of failures and a count of cases [protocol.baseline-unseen]."""
    return 2 * (now[0] - _BY_CHANCE) * before[1] > 3 * (before[0] + _BY_CHANCE) * now[1]


def baseline_of(result: Verification, old: Baseline = NO_BASELINE) -> Baseline:
    """A baseline that lists this run's failures. It keeps the notes of the `old` one."""
    notes = {entry.name: entry.note for entry in old.failures}
    entries: dict[str, Entry] = {}
    for group in result.findings:
        if group.fails or group.in_baseline:
            new = Entry(rule=group.rule, cause=group.cause, known=group.known, generated={})
            entry = entries.setdefault(new.name, new)
            entry.cases = sorted({*(entry.cases or ()), *group.cases})
            entry.generated = {
                name: sorted({*entry.pinned.get(name, ()), *group.generated.get(name, ())})
                for name in sorted({*entry.pinned, *group.generated})
            }
            entry.note = notes.get(entry.name, "")
    tests = sorted(result.tests, key=lambda test: test.name) if entries else []
    seen = {t.name: textwrap.wrap(" ".join(t.digests), _LINE_WIDTH) for t in tests if t.digests}
    return Baseline(format=FORMAT, failures=[entries[name] for name in sorted(entries)], seen=seen)
