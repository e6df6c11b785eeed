"""Writing a verification's failures as a baseline [protocol.baseline]."""

import textwrap

from refcart.auditing.results.baseline import NO_BASELINE, Baseline, Entry, baseline_listing
from refcart.conformance.results.verification import Verification

_LINE_WIDTH = 90


def baseline_of(result: Verification, old: Baseline = NO_BASELINE) -> Baseline:
    """A baseline that lists this run's failures. It keeps the notes of the `old` one."""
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
    baseline = baseline_listing(entries.values(), old)
    baseline.first_wrong = dict(sorted(result.first_wrong.items()))
    for test in sorted(result.tests, key=lambda test: test.name):
        if entries and test.digests:
            baseline.seen[test.name] = textwrap.wrap(" ".join(test.digests), _LINE_WIDTH)
    return baseline
