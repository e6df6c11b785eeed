"""Writing a verification's failures as a baseline [protocol.baseline]."""

import textwrap

from refcart.auditing.results.baseline import NO_BASELINE, Baseline, Entry
from refcart.conformance.results.verification import Verification
from refcart.formats.files import FORMAT

_LINE_WIDTH = 90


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
