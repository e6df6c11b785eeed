"""A marked class: as a table, as each student's feedback, and as a document."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from refcart.exact import decimal_text, exact_text
from refcart.formats.files import FORMAT
from refcart.render.text import aligned, clipped, counted, safe
from refcart.worked.marking.answer_sheet import MarkedClass, Student
from refcart.worked.marking.marks import MarkedAnswer

_WIDEST_DETAIL = 30
_LONGEST_ANSWER = 80
_MOST_SLIPS_LISTED = 5


def _number(marks: Fraction) -> int | float:
    return int(marks) if marks.denominator == 1 else float(decimal_text(marks, 6))


def marks_rows(marked: MarkedClass) -> list[list[Any]]:
    """A header, and a row for each student. One who was not marked has no total, and not 0."""
    rows: list[list[Any]] = [[*marked.headings, "total", "out of", *marked.ids, "feedback"]]
    for student in marked.students:
        if (marks := student.marks) is None:
            numbers: list[Any] = [None] * (2 + len(marked.ids))
            rows.append([*student.details, *numbers, f"Not marked. {student.problem}"])
            continue
        own = {answer.id: _number(answer.marks) for answer in marks.answers}
        numbers = [_number(marks.total), _number(marks.out_of), *map(own.get, marked.ids)]
        notes = (f"{a.id}: {a.feedback}" for a in marks.answers if a.verdict != "right")
        rows.append([*student.details, *numbers, " ".join(notes) or "All right."])
    return rows


def answer_rows(marked: MarkedClass) -> list[list[Any]]:
    """A header, and a row for each answer of each student."""
    head = [*marked.headings, "id", "question", "answer", "verdict", "marks", "slips", "feedback"]
    return [head] + [
        [
            *student.details,
            *(each.id, each.question, each.answer, each.verdict, _number(each.marks)),
            ", ".join(dict.fromkeys(slip.name for slip in each.slips)),
            each.feedback,
        ]
        for student in marked.students
        for each in student.answers
    ]


def feedback_lines(student: Student, everything: bool) -> Iterator[str]:
    """Right answers are left out, unless `everything` is asked for."""
    who = safe(", ".join(filter(None, student.details)) or student.name)
    if student.marks is None:
        yield f"{who}: not marked. {safe(student.problem)}"
        return
    yield f"{who}: {_number(student.marks.total)} of {_number(student.marks.out_of)}"
    for each in student.marks.answers:
        if everything or each.verdict != "right":
            score = f"{_number(each.marks)} of {_number(each.out_of)}"
            yield from [""] * everything
            yield f"  {safe(each.id)} ({score}): {safe(each.question)}"
            yield from [f"    You wrote: {clipped(each.answer, _LONGEST_ANSWER)}"] * bool(
                each.answer
            )
            yield f"    {safe(each.feedback)}"


def summary_lines(marked: MarkedClass) -> Iterator[str]:
    rows = [
        ["" if cell is None else clipped(cell, _WIDEST_DETAIL) for cell in row[:-1]]
        for row in marks_rows(marked)
    ]
    yield from aligned(rows, "<" * len(marked.headings) + ">" * (2 + len(marked.ids)))
    totals = [student.marks.total for student in marked.students if student.marks]
    mean = (
        f"; the mean is {decimal_text(sum(totals, Fraction(0)) / len(totals), 3)}" if totals else ""
    )
    yield ""
    yield f"Marked {len(totals):,} of {counted(len(marked.students), 'student')}{mean}."
    slips = Counter(
        name
        for student in marked.students
        for name in {slip.name: None for each in student.answers for slip in each.slips}
    )
    if common := slips.most_common(_MOST_SLIPS_LISTED):
        yield f"Students by slip: {', '.join(f'{name} {count}' for name, count in common)}."


def marks_document(marked: MarkedClass) -> dict[str, Any]:
    """What `refcart mark --json` prints [mark.report]."""
    students = [
        {
            "line": student.line,
            "student": student.name,
            "details": dict(zip(marked.headings, student.details, strict=True)),
            "total": student.marks and exact_text(student.marks.total),
            "out_of": student.marks and exact_text(student.marks.out_of),
            "problem": student.problem or None,
            "answers": list(map(_answer_document, student.answers)),
        }
        for student in marked.students
    ]
    return {"format": FORMAT, "students": students, "warnings": marked.warnings}


def _answer_document(answer: MarkedAnswer) -> dict[str, Any]:
    return vars(answer) | {
        "marks": exact_text(answer.marks),
        "out_of": exact_text(answer.out_of),
        "slips": [slip._asdict() for slip in answer.slips],
        "feedback": answer.feedback,
    }
