"""The words that every view shares about a verification as a whole. All are safe to print."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from refcart.auditing.results.gate import dialect_text
from refcart.conformance.protocol.dimensions import DIMENSIONS
from refcart.conformance.results.verification import STATUSES, Status, Tested, Verification
from refcart.formats.documents import Dialect
from refcart.render.text import clipped, counted, safe

MEANINGS: dict[Status, str] = {
    "exact": "every decision the only one allowed, every number correctly rounded",
    "tie": "some decision was one of several that are exactly as good",
    "rounding": "inexact, and the declared precision explains it",
    "harmful": "the declared precision explains it, but a decision loses real risk",
    "wrong": "nothing that was declared excuses it",
    "unchecked": "nothing could be decided",
    "unsupported": "not offered, or declined",
    "error": "the library raised an error on valid input",
    "crash": "the adapter ended without a reply",
    "timeout": "no reply came in time",
    "malformed": "the reply broke the protocol",
    "not_run": "the run stopped first",
}

NOT_SHOWN = (
    "Judged by predictions alone: each case that passed has a lawful tree that gives them, and the "
    "checks are those of that tree. Predictions cannot show a split that changes none of them, a "
    "node's counts or impurity, the pruning path, cross-validation or importances."
)


def title(result: Verification) -> str:
    return clipped(f"{result.implementation.name} {result.implementation.version}".strip(), 80)


def conclusion(result: Verification) -> str:
    """Passed or not, and why, in one sentence."""
    if result.failures:
        kinds = counted(len(result.failures), "kind")
        blamed = any(group.status != "malformed" for group in result.failures)
        return f"Failed: {kinds} of failure" + ("." if blamed else ", in the adapter itself.")
    if result.withheld:
        return "Failed: the adapter does not give all that its handshake offers."
    if not result.passed:
        why = "the run was cut short" if result.checked else "nothing was checked"
        return f"Not passed: {why}."
    cases = counted(result.checked, "case")
    if known := sum(group.in_baseline for group in result.findings):
        new = "kind of failure" if result.notices else "failure"
        return f"Passed: no new {new} in {cases}; the baseline lists {counted(known, 'kind')}."
    how = "" if result.implementation.shows_tree else " by its predictions"
    return f"Passed: {title(result)} is verified{how} on {cases}, with nothing {result.fail_on}."


def closing_lines(result: Verification) -> list[str]:
    """What the conclusion rests on: the dialect, and what was and was not covered."""
    if (coverage := result.coverage) is None:
        return [dialect_line(result)]
    lists = {
        "Covered": [word for word, cases in coverage.cases.items() if cases],
        "Not covered, though offered": [word for word, n in coverage.cases.items() if not n],
        "Not covered, and not offered": coverage.not_offered,
        "Largest sizes checked": [
            size_text(reach.largest, name) + (f" ({reach.stopped})" if reach.stopped else "")
            for name, reach in result.sizes.items()
        ],
    }
    lines = [*result.assumptions, dialect_line(result), *_rule_lines(result)]
    lines += [f"{heading}: {', '.join(words)}." for heading, words in lists.items() if words]
    lines += [] if result.implementation.shows_tree else [NOT_SHOWN]
    return list(map(safe, lines))


def size_text(size: float, dimension: str) -> str:
    return f"{size:,} {DIMENSIONS.get(dimension, dimension)}"


def dialect_line(result: Verification) -> str:
    return f"Dialect: {dialect_text(result.implementation.dialect or Dialect())}."


def _rule_lines(result: Verification) -> Iterator[str]:
    """What each rule of the dialect cost [audit.rule-costs]."""
    for key, use in result.rule_costs.items():
        cost = f"up to {100 * use.share:.3g}% of the root's risk" if use.share else "nothing"
        cases = counted(use.cases, "case")
        yield f"The rule {key} [{use.rule}] decided in {cases}, and cost {cost} against plain CART."


def discovery_lines(result: Verification) -> list[str]:
    """The dialect that the probes found, ready to paste, and what each key rests on."""
    if (found := result.discovered) is None:
        return []
    lines = ["Discovered, for the handshake or for a --dialect file:", f"  {json.dumps(found)}"]
    for key in dict.fromkeys([*found, *result.evidence]):
        value = f" = {json.dumps(found[key])}" if key in found else " stays the default"
        lines.append(f"  {key}{value}: {result.evidence.get(key, '')}")
    if unprobed := [key for key in result.unprobed if key not in found]:
        lines.append(f"  Its answers could not show: {', '.join(unprobed)}.")
    return list(map(safe, lines))


def notices(result: Verification) -> list[str]:
    """Every remark about the baseline, including its entries that no longer fail."""
    fixed = (f"In the baseline, but not seen to fail: {name}" for name in result.now_passing)
    return [safe(notice) for notice in (*result.notices, *fixed)]


def provenance(result: Verification) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    return f"seed {result.seed}, {versions}"


def counts_by_source(result: Verification) -> dict[str, Counter[Status]]:
    names = {"file": "replayed", "property": "generated"}
    sources: dict[str, Counter[Status]] = {}
    for test in result.tests:
        sources.setdefault(names.get(test.source, test.source), Counter()).update(test.counts)
    return sources


def counts_text(counts: Mapping[Any, int]) -> str:
    listed = (f"{counts[each]:,} {each.replace('_', ' ')}" for each in STATUSES if counts.get(each))
    return ", ".join(listed)


def count_cells(rows: Mapping[str, Mapping[Any, int]]) -> tuple[list[Status], list[list[str]]]:
    """The statuses that occur in these rows of counts, and each row's name with its counts."""
    used = [status for status in STATUSES if any(row.get(status) for row in rows.values())]
    return used, [
        [name, *(f"{row[status]:,}" if row.get(status) else "·" for status in used)]
        for name, row in rows.items()
    ]


def unsupported_reasons(result: Verification) -> list[tuple[str, int]]:
    reasons: Counter[str] = Counter()
    for test in result.tests:
        reasons.update(test.unsupported)
    return [(clipped(reason, 200), count) for reason, count in reasons.most_common()]


def why_not_passed(test: Tested) -> str | None:
    """Why a test that does not fail the run must not be shown as passed; None if it passed."""
    if test.excused:
        return safe(f"In the baseline: {', '.join(test.excused)}")
    if test.checked:
        return None
    return clipped(" ".join([f"{counts_text(test.counts)}.", *test.unsupported]), 300)
