"""The words that every view shares about one finding and its table. All are safe to print."""

from collections.abc import Iterator, Sequence
from typing import Any

from refcart.conformance.protocol.dimensions import OF_THE_TABLE
from refcart.conformance.results.verification import Decision, Example, FindingGroup
from refcart.formats.documents import Problem
from refcart.render.text import aligned, clipped, counted, path_text, safe
from refcart.render.verification.wording import size_text

_SHOWN_ROWS = 24
_SHOWN_ANSWERS = 6
_SHOWN_COLUMNS = 10
_AT_EACH_END = 4
_LONGEST_CELL = 60
_LONGEST_MESSAGE = 2_000


def boundary_text(group: FindingGroup) -> str:
    if (boundary := group.boundary) is None:
        return ""
    fails = size_text(boundary.fails_from, boundary.dimension)
    return safe(f"It fails from {fails}, passes at {boundary.passes_at:,}.")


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
    """The shortest text of a cell that still means exactly the double that was sent."""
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
    """A sentence with the table's sizes, if `example_rows` leaves some of it out."""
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


def example_rows(example: Example) -> list[list[str]]:
    """A header, the rows, and the queries unless `answer_rows` has them. Long ones are cut."""
    problem = example.case.input
    extras = {"y": problem.y, "weight": problem.weights, "fold": problem.folds}
    given: dict[str, Any] = {name: cells for name, cells in extras.items() if cells is not None}
    names = [c.name if c.kind == "numeric" else f"{c.name} ({c.kind})" for c in problem.columns]
    queries = [] if example.answers else problem.queries or []
    rows = [["row", *_cells(names, *given)]]
    gap = ["…"] * len(rows[0])
    for k in _ends(len(problem.y), _SHOWN_ROWS):
        if k is None:
            rows.append(gap)
        else:
            rows.append([str(k + 1), *_cells(problem.X[k], *(c[k] for c in given.values()))])
    for k in _ends(len(queries), _SHOWN_ROWS):
        rows.append(gap if k is None else ["query", *_cells(queries[k]), *[""] * len(given)])
    return rows


def _cells(row: Sequence[Any], *more: Any) -> list[str]:
    """The cells of a row of X as text, or of a wide row those at its ends; and then `more`."""
    shown = ["…" if j is None else row[j] for j in _ends(len(row), _SHOWN_COLUMNS)]
    return [clipped(cell_text(cell), _LONGEST_CELL) for cell in (*shown, *more)]


def answer_rows(example: Example) -> list[list[str]]:
    """A header, and then each query with what came back and what lawful trees give."""
    names = [column.name for column in example.case.input.columns]
    together = ", with the other answers" * (len(example.answers) > 1)

    def line(label: str, cells: list[Any], *rest: str) -> list[str]:
        return [label, *_cells(cells), *(clipped(text, 200) for text in rest)]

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


def _decision(decision: Decision | None) -> str:
    assert decision is not None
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
    if example.decisions_differ:
        sides = [("observed", _decision(example.observed)), ("exact", _decision(example.exact))]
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
