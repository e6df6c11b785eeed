"""Comparing a finished run with its baseline: what is new, what is fixed, and what is unclear."""

from collections.abc import Iterator

from refcart.conformance.results.verification import FindingKind
from refcart.conformance.running.totals import RunTotals, add_once

_BY_CHANCE = 5
"""Small counts of failures vary by about so many from seed to seed."""


def fail_frequent_kinds(totals: RunTotals) -> list[str]:
    """Fail each kind that is far more common on new cases than it was [protocol.baseline-unseen].

    Returns a notice for each.
    """
    baseline, notices = totals.plan.baseline, []
    tests = {t.name: t for t in totals.tests.values() if t.digests and t.name in baseline.seen}
    new_cases = sum(d not in baseline.digests for test in tests.values() for d in test.digests)
    for kind, seen in totals.kinds.items():
        failing = [name for name in seen.unseen if name in tests]
        now = sum(seen.unseen[name] for name in failing)
        before, old_cases = baseline.share(kind, tests)
        if 2 * (now - _BY_CHANCE) * old_cases > 3 * (before + _BY_CHANCE) * new_cases:
            seen.fails = True
            for name in failing:
                add_once(tests[name].failures, kind.name)
            seen.unseen.clear()
            notices.append(
                f"{_name(kind)} is far more common than in the baseline: {now:,} of {new_cases:,} "
                f"cases that it never saw, against {before:,} of {old_cases:,}."
            )
    return notices


def baseline_notices(totals: RunTotals) -> Iterator[str]:
    baseline = totals.plan.baseline
    for kind, seen in totals.kinds.items():
        if (new := seen.failing["new"]) and baseline.entries(kind):
            yield (
                f"{_name(kind)} is in the baseline, but not for {new:,} of the cases that "
                "fail in that way now, so they are new failures."
            )
        if worse := seen.failing["worse"]:
            yield (
                f"{_name(kind)} is worse than in the baseline on {worse:,} of its cases: the "
                "first wrong node is nearer the root, or loses more."
            )
    if unseen := sum(seen.unseen.total() for seen in totals.kinds.values()):
        yield (
            f"The baseline never saw the cases of {unseen:,} of the failures, so they may be old "
            "or new. They are of kinds that it lists, and do not fail the run. To pin them, write "
            "the baseline again with this seed, these examples and this refcart."
        )
    if loose := [e.name for e in baseline.failures if e.generated is True or e.cases is None]:
        yield (
            f"The baseline does not pin the cases of {', '.join(loose)}, so it can hide a "
            "regression of the same kind. Write it again with --write-baseline."
        )


def now_passing(totals: RunTotals) -> Iterator[str]:
    """Entries that nothing matched, and listed cases that no longer fail in that way."""
    plan, checked = totals.plan, [test for test in totals.tests.values() if test.checked]
    ran = {test.name for test in checked if test.source != "property"}
    generated = {digest for test in checked for digest in test.digests}
    for entry in plan.baseline.failures:
        met = [s for kind, s in totals.kinds.items() if entry.matches(kind) and plan.fails_on(kind)]
        if not met and totals.generated and not plan.properties:
            yield entry.name
            continue
        failing = {each.digest or each.name for seen in met for each in seen.each}
        passing = ran - failing
        yield from (f"{entry.name} in {case}" for case in entry.cases or () if case in passing)
        for name, pins in entry.pinned.items():
            if fixed := generated.intersection(pins) - failing:
                yield f"{entry.name} in {len(fixed):,} of the cases of {name}"


def _name(kind: FindingKind) -> str:
    return f"[{kind.rule}] {kind.known or kind.cause}"
