"""A verification at a glance: the findings, then the counts, and the conclusion last."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.text import Text

from refcart.conformance.results.verification import FindingGroup, Verification
from refcart.render.text import aligned, clipped, counted, safe
from refcart.render.verification import findings, wording

_IN_FULL = 8
_NAMED = 4


def summary(result: Verification, *, verbose: bool = False) -> Text:
    full = result.findings if verbose else result.failures[:_IN_FULL]
    others = result.findings[len(full) :]
    headlines = list(map(_headline, others))
    if any(group.status == "harmful" and not group.fails for group in others):
        headlines.append(Text(f"  harmful: {wording.MEANINGS['harmful']}. See --verbose.", "dim"))
    conclusion = Text(wording.conclusion(result), "bold green" if result.passed else "bold red")
    blocks: list[Iterable[Text]] = [
        [Text.assemble((wording.title(result), "bold"), f"  ({wording.provenance(result)})")],
        map(Text, wording.discovery_lines(result)),
        *([_headline(g), *(Text(f"  {line}") for line in findings.details(g))] for g in full),
        headlines,
        _table("cases", wording.counts_by_source(result)),
        _table("checks", result.rules if verbose else _by_topic(result)),
        map(Text, _notes(result, None if verbose else _NAMED)),
        map(Text, wording.closing_lines(result)),
        [*(Text(safe(line), "red") for line in result.withheld), conclusion],
    ]
    return Text("\n\n").join(filter(None, map(Text("\n").join, blocks)))


def _headline(group: FindingGroup) -> Text:
    style = "bold red" if group.fails else "yellow"
    return Text.assemble((group.status, style), " ", findings.headline(group))


def _by_topic(result: Verification) -> dict[str, Counter[Any]]:
    """The counts of all the rules that share their first word, added up."""
    topics: dict[str, list[str]] = {}
    for rule in result.rules:
        topics.setdefault(rule.split(".")[0], []).append(rule)
    return {
        f"{topic} ({counted(len(rules), 'rule')})": sum(
            (Counter(result.rules[rule]) for rule in rules), Counter[Any]()
        )
        for topic, rules in topics.items()
    }


def _table(corner: str, rows: Mapping[str, Mapping[Any, int]]) -> list[Text]:
    statuses, cells = wording.count_cells(rows)
    header = [corner, *(status.replace("_", " ") for status in statuses)]
    first, *lines = aligned([header, *cells], "<" + ">" * len(statuses))
    return [Text(first, "bold"), *map(Text, lines)] if rows else []


def _notes(result: Verification, most: int | None) -> Iterator[str]:
    reasons = wording.unsupported_reasons(result)
    unchecked = sorted(result.unchecked.items(), key=lambda pair: -pair[1])
    for heading, entries in (("Unsupported", reasons), ("Partly unchecked", unchecked)):
        if entries:
            yield f"{heading}:"
            yield from (f"  {count:>5,}  {clipped(why, 90)}" for why, count in entries[:most])
            if most and len(entries) > most:
                yield f"  {sum(count for _, count in entries[most:]):>5,}  for other reasons"
    if result.unknown_words:
        yield f"Not known, and so not tested: {clipped(', '.join(result.unknown_words), 300)}"
    if partly := {group.name for group in result.failures if group.in_baseline}:
        tests = [test.name for test in result.tests if partly.intersection(test.failures)]
        yield f"Of a kind in the baseline, but new or worse in: {clipped(', '.join(tests), 600)}"
    if result.now_passing:
        yield "In the baseline, but not seen to fail in this run:"
        yield from (f"  {safe(name)}" for name in result.now_passing)
    yield from map(safe, result.notices)
    if result.stopped:
        yield result.stopped
