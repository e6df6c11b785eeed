"""The words that every view of a verification shares. All of them are safe to print."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from refcart.auditing.results.gate import dialect_text
from refcart.conformance.protocol.dimensions import DIMENSIONS, OF_THE_TABLE
from refcart.conformance.results.verification import (
    STATUSES,
    Decision,
    Example,
    FindingGroup,
    Status,
    Tested,
    Verification,
)
from refcart.formats.documents import Dialect, Problem
from refcart.render.text import aligned, clipped, counted, path_text, safe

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

_SHOWN_ROWS = 24
_SHOWN_ANSWERS = 6
_SHOWN_COLUMNS = 10
_AT_EACH_END = 4
_LONGEST_CELL = 60
_LONGEST_MESSAGE = 2_000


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
        return (
            f"Not passed: {'the run was cut short' if result.checked else 'nothing was checked'}."
        )
    cases = counted(result.checked, "case")
    if known := sum(group.in_baseline for group in result.findings):
        listed = counted(known, "kind")
        if result.notices:
            return f"Passed: no new kind of failure in {cases}; the baseline lists {listed}."
        return f"Passed: no new failure in {cases}; the baseline lists {listed}."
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
    }
    lines = [f"{heading}: {', '.join(words)}." for heading, words in lists.items() if words]
    lines += filter(None, [sizes_line(result)])
    return [
        *map(safe, result.assumptions),
        dialect_line(result),
        *rule_lines(result),
        *map(safe, lines),
        *limits(result),
    ]


def limits(result: Verification) -> list[str]:
    return [] if result.implementation.shows_tree else [NOT_SHOWN]


def sizes_line(result: Verification) -> str:
    sizes = [
        f"{size_text(reach.largest, name)}" + (f" ({reach.stopped})" if reach.stopped else "")
        for name, reach in result.sizes.items()
    ]
    return safe(f"Largest sizes checked: {', '.join(sizes)}.") if sizes else ""


def size_text(size: float, dimension: str) -> str:
    return f"{size:,} {DIMENSIONS.get(dimension, dimension)}"


def boundary_text(group: FindingGroup) -> str:
    if (boundary := group.boundary) is None:
        return ""
    fails = size_text(boundary.fails_from, boundary.dimension)
    return safe(f"It fails from {fails}, passes at {boundary.passes_at:,}.")


def dialect_line(result: Verification) -> str:
    return f"Dialect: {dialect_text(result.implementation.dialect or Dialect())}."


def rule_lines(result: Verification) -> Iterator[str]:
    """[audit.rule-costs]"""
    for key, use in result.rule_costs.items():
        cost = f"up to {100 * use.share:.3g}% of the root's risk" if use.share else "nothing"
        cases = counted(use.cases, "case")
        yield safe(
            f"The rule {key} [{use.rule}] decided in {cases}, and cost {cost} against plain CART."
        )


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
    """All that there is to say about the baseline."""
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


def unsupported_reasons(result: Verification) -> list[tuple[str, int]]:
    reasons: Counter[str] = Counter()
    for test in result.tests:
        reasons.update(test.unsupported)
    return [(clipped(reason, 200), count) for reason, count in reasons.most_common()]


def headline(group: FindingGroup) -> str:
    known = f", the known defect {group.known}" if group.known else ""
    cause = "" if group.cause == group.status else f" {group.cause}"
    listed = ", some in the baseline" if group.fails else ", in the baseline"
    where = counted(group.count, "case") + (listed if group.in_baseline else "")
    needs = f", with {', '.join(group.needs)}" if group.needs and group.fails else ""
    return safe(f"[{group.rule}]{cause}{known} ({where}){needs}")


def location(group: FindingGroup) -> str:
    finding = group.finding
    if finding.node is None:
        return ""
    tree = "" if finding.tree == "tree" else f" of the {finding.tree} tree"
    where = "where " if finding.path else ""
    return clipped(f"At node {finding.node}{tree}, {where}{path_text(finding.path)}.", 400)


def cell_text(value: Any) -> str:
    """As short as it can be, and still exactly the double that was sent."""
    if isinstance(value, list):
        return f"[{', '.join(map(cell_text, value))}]"
    if value is None:
        return "missing"
    return repr(value).removesuffix(".0") if isinstance(value, float) else safe(value)


def settings_text(problem: Problem) -> str:
    return ", ".join(
        f"{safe(name)} = {clipped(cell_text(v), 400)}" for name, v in problem.settings.items()
    )


def table_summary(problem: Problem) -> str:
    """Its sizes, if `table_rows` leaves some of it out."""
    sizes = {name: round(measure(problem)) for name, measure in OF_THE_TABLE.items()}
    is_long = max(sizes["rows"], sizes["queries"]) > _SHOWN_ROWS
    if not is_long and max(sizes["columns"], sizes["outputs"]) <= _SHOWN_COLUMNS:
        return ""
    names = ("rows", "columns", "values", "classes", "levels", "outputs", "folds", "queries")
    listed = ", ".join(size_text(sizes[name], name) for name in names if sizes[name] > 1)
    return f"The table has {listed}. The case file has all of it."


def _ends(count: int, most: int) -> list[int | None]:
    """All the indices; or of many, the first and the last few, with None for the rest."""
    if count <= most:
        return [*range(count)]
    return [*range(_AT_EACH_END), None, *range(count - _AT_EACH_END, count)]


def table_rows(problem: Problem) -> list[list[str]]:
    """A header, the rows, and then the queries. Of a large table, only the corners."""
    extras = {"y": problem.y, "weight": problem.weights, "fold": problem.folds}
    given: dict[str, Any] = {name: cells for name, cells in extras.items() if cells is not None}
    names = [c.name if c.kind == "numeric" else f"{c.name} ({c.kind})" for c in problem.columns]
    columns, queries = _ends(len(names), _SHOWN_COLUMNS), problem.queries or []

    def line(label: str, cells: list[Any], rest: list[Any]) -> list[str]:
        shown = ["…" if j is None else cells[j] for j in columns]
        return [label, *(clipped(cell_text(cell), _LONGEST_CELL) for cell in (*shown, *rest))]

    rows = [line("row", names, [*given])]
    gap = ["…"] * len(rows[0])
    for k in _ends(len(problem.y), _SHOWN_ROWS):
        rows.append(
            gap if k is None else line(str(k + 1), problem.X[k], [c[k] for c in given.values()])
        )
    for k in _ends(len(queries), _SHOWN_ROWS):
        rows.append(gap if k is None else line("query", queries[k], [""] * len(given)))
    return rows


def example_rows(example: Example) -> list[list[str]]:
    """The table. Queries whose answers are shown are left to `answer_rows`."""
    problem = example.case.input
    return table_rows(replace(problem, queries=[]) if example.answers else problem)


def answer_rows(example: Example) -> list[list[str]]:
    """A header, and then each query with what came back and what lawful trees give."""
    names = [column.name for column in example.case.input.columns]
    columns = _ends(len(names), _SHOWN_COLUMNS)
    together = ", with the other answers" * (len(example.answers) > 1)

    def line(label: str, cells: list[Any], *rest: str) -> list[str]:
        shown = ("…" if j is None else clipped(cell_text(cells[j]), _LONGEST_CELL) for j in columns)
        return [label, *shown, *(clipped(text, 200) for text in rest)]

    rows = [line("query", names, "came back", f"lawful trees give{together}")]
    for number, answer in enumerate(example.answers, start=1):
        lawful = [
            f"{each.text} (rows {rows_text(each.rows)}, {'where ' * bool(each.path)}"
            f"{path_text(each.path, 3)})"
            for each in answer.lawful[:_SHOWN_ANSWERS]
        ]
        lawful += ["perhaps others"] * (len(answer.lawful) > _SHOWN_ANSWERS or not answer.is_all)
        rows.append(line(str(number), answer.query, answer.observed, "".join(lawful[:1])))
        rows += [line("", [""] * len(names), "", f"or {text}") for text in lawful[1:]]
    return rows


def rows_text(rows: list[int]) -> str:
    more = ", …" if len(rows) > _SHOWN_ROWS else ""
    return "{" + ", ".join(map(str, rows[:_SHOWN_ROWS])) + more + "}"


def decision_text(decision: Decision) -> str:
    if decision.right is None:
        return safe(decision.text)
    gain = "" if decision.decrease is None else f", ΔR = {decision.decrease}"
    return safe(f"{decision.text}: {rows_text(decision.left)} | {rows_text(decision.right)}{gain}")


def details(group: FindingGroup) -> Iterator[str]:
    """A finding and its table, in lines of plain text."""
    finding, example = group.finding, group.example
    yield from (clipped(line, _LONGEST_MESSAGE) for line in finding.message.splitlines())
    if where := location(group):
        yield where
    sides = [("observed", clipped(finding.observed, 200)), ("exact", clipped(finding.exact, 200))]
    if example.observed and example.exact and example.observed != example.exact:
        sides = [("observed", decision_text(example.observed))]
        sides.append(("exact", decision_text(example.exact)))
    repeated = example.answers or all(text in finding.message for _, text in sides)
    yield from (f"  {name + ':':<9} {text}" for name, text in sides if not repeated)
    problem = example.case.input
    yield from filter(None, (boundary_text(group), table_summary(problem)))
    yield f"With {settings_text(problem)}:"
    rows = example_rows(example)
    yield from (f"  {line}" for line in aligned(rows, ">" * len(rows[0])))
    if example.answers:
        rows = answer_rows(example)
        yield from (f"  {line}" for line in aligned(rows, ">" * (len(rows[0]) - 1) + "<"))
    if group.hint:
        yield safe(group.hint)
    if group.file:
        yield f"Replay with --case {safe(group.file)}"


def in_full(group: FindingGroup) -> str:
    return "\n".join([f"{group.status} {headline(group)}", *details(group)])


def why_not_passed(test: Tested) -> str | None:
    """For a test that does not fail the run, and yet must not be shown as passed."""
    if test.excused:
        return safe(f"In the baseline: {', '.join(test.excused)}")
    if test.checked:
        return None
    return clipped(" ".join([f"{counts_text(test.counts)}.", *test.unsupported]), 300)
