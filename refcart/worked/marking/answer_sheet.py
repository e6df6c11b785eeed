"""A sheet of answers, with a row for each student, and the marks of that class [mark.sheet]."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refcart.errors import InputError
from refcart.formats.records import HEAD_ROWS, Record, Records, clean
from refcart.formats.table_files import ReadOptions, read_records
from refcart.worked.marking.marks import MarkedAnswer, Marks, mark_student
from refcart.worked.marking.scheme import Scheme, SchemeQuestion

_NUMBERED = re.compile(r"(?:q|question|claim|response|answer)?[ _#]*0*(\d{1,9})[.):]?")
_VARIANT = ("variant", "version")
_SUMMARY = re.compile(r"(?:(?:grand )?totals?|sum|mean|(?:overall )?average|max(?:imum)? \w+):?")


@dataclass(frozen=True)
class Student:
    line: int
    details: list[str]
    """The cells that are not answers: a name, a number, the variant."""
    marks: Marks | None
    problem: str = ""
    """Why there are no marks."""

    @property
    def name(self) -> str:
        return next(filter(None, self.details), f"line {self.line}")

    @property
    def answers(self) -> tuple[MarkedAnswer, ...]:
        return self.marks.answers if self.marks else ()


@dataclass(frozen=True)
class MarkedClass:
    headings: list[str]
    """The headings of each student's `details`."""
    ids: list[str]
    students: list[Student]
    warnings: list[str]


def read_schemes(path: Path, **keys: Any) -> list[Scheme]:
    """One file, or each `scheme*.toml` of a folder, which are the variants of one exercise."""
    files = sorted(path.glob("scheme*.toml")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} has no file named scheme*.toml.")
    schemes = [Scheme.read(file, **keys) for file in files]
    variants = {_variant_key(scheme.variant or "") for scheme in schemes} - {""}
    if len(schemes) > 1 and len(variants) < len(schemes):
        raise InputError(f"Each scheme in {path} needs a `variant` of its own.")
    return schemes


def mark_class(schemes: Sequence[Scheme], path: Path, form: ReadOptions) -> MarkedClass:
    questions = list({q.id: q for scheme in schemes for q in scheme.all_questions}.values())
    sheets = read_records(path, form, {questions[0].id.casefold()})
    if not isinstance(sheets, list):
        raise InputError(f"{sheets.source} must be a CSV file or an .xlsx workbook.")
    records, (header, *rows) = _under_header(sheets, questions, form.header_line)
    columns = _Columns(records, header, questions, schemes)
    students = [columns.marked(row) for row in rows if row.cells != header.cells]
    if not students:
        raise InputError(f"{records.source} has a header on line {header.line}, but no students.")
    warnings = [*dict.fromkeys(each for scheme in schemes for each in scheme.warnings)]
    skipped = (line for line in records.comments if line > header.line)
    warnings += [f"Line {line} starts with #, and was skipped as a comment." for line in skipped]
    headings = [columns.headings[j] for j in columns.details]
    return MarkedClass(headings, columns.ids, students, warnings + _warnings(students))


def _question_under(heading: str, questions: Sequence[SchemeQuestion]) -> SchemeQuestion | None:
    """The question that a heading names: by id, by text, or by number as in `3` or `Q3`."""
    folded = heading.casefold()
    number = int(found[1]) if (found := _NUMBERED.fullmatch(folded)) else None
    matches = (
        [q for q in questions if clean(q.id).casefold() == folded]
        or [q for q in questions if clean(q.text).casefold() == folded]
        or [q for q in questions if q.number == number]
    )
    return matches[0] if len(matches) == 1 else None


def _under_header(
    sheets: Sequence[Records], questions: Sequence[SchemeQuestion], line: int | None
) -> tuple[Records, list[Record]]:
    """The sheet, and its rows from the first one that names the most questions."""

    def named(records: Records, index: int) -> tuple[bool, int]:
        under = ((cell, _question_under(cell, questions)) for cell in records.rows[index].cells)
        found = {cell: question for cell, question in under if question}
        # A student's answers 1, 2 and 3 must not outweigh a header with a mistake in it.
        return not all(map(str.isdecimal, found)), len({*found.values()})

    candidates = [
        (records, index)
        for records in sheets
        for index, row in enumerate(records.rows[:HEAD_ROWS])
        if line in (None, row.line)
    ]
    if not candidates:
        raise InputError(f"{sheets[0].source if sheets else 'The workbook'} has no header.")
    records, index = max(candidates, key=lambda each: named(*each))
    if line is None and index and not named(records, index)[0]:
        above = (k for k, row in enumerate(records.rows) if len(row.cells) >= len(questions))
        index = min(index, next(above, index))
    return records, records.rows[index:]


class _Columns:
    """Which cells of a row are answers, and which say who gave them."""

    def __init__(
        self,
        records: Records,
        header: Record,
        questions: Sequence[SchemeQuestion],
        schemes: Sequence[Scheme],
    ) -> None:
        self._delimiter = records.delimiter
        self.headings = header.cells
        under = [_question_under(heading, questions) for heading in header.cells]
        self._answers = {question.id: j for j, question in enumerate(under) if question}
        self.details = [j for j, question in enumerate(under) if not question and header.cells[j]]
        if not self.details and not under[0]:
            self.details = [0]
        self._schemes = {_variant_key(scheme.variant or ""): scheme for scheme in schemes}
        self._variant = next(
            (j for j in self.details if header.cells[j].casefold() in _VARIANT), None
        )
        where = f"{records.source}, line {header.line}"
        self.ids = [*dict.fromkeys(each.id for scheme in schemes for each in scheme.questions)]
        if missing := [id for id in self.ids if id not in self._answers]:
            raise InputError(
                f"{where}: the header has no column for {', '.join(missing)}. "
                f"It should be: student, {', '.join(self.ids)}."
            )
        if twice := [q.id for q, count in Counter(under).items() if q and count > 1]:
            raise InputError(f"{where}: the header has several columns for {twice[0]}.")
        if len(schemes) > 1 and self._variant is None:
            raise InputError(f"{where}: there are several variants, so add a column `variant`.")

    def marked(self, row: Record) -> Student:
        cells = [*row.cells, *[""] * (len(self.headings) - len(row.cells))]
        details = [cells[j] for j in self.details]
        if problem := self._misalignment(cells):
            return Student(row.line, details, None, problem)
        variant = "" if self._variant is None else cells[self._variant]
        if (scheme := self._scheme(variant)) is None:
            problem = f"There is no scheme for variant {variant!r}." if variant else "No variant."
            return Student(row.line, details, None, problem)
        answers = {question.id: cells[self._answers[question.id]] for question in scheme.questions}
        return Student(row.line, details, mark_student(scheme, answers))

    def _misalignment(self, cells: list[str]) -> str | None:
        """Say why the answers may be under the wrong headings. Such a line gets no marks."""
        if self._delimiter is None:
            return None
        if any(cells[len(self.headings) :]):
            return (
                "This line has more cells than the header, so its answers cannot be told apart. "
                "An answer that holds the delimiter needs quotation marks."
            )
        lines = (line for j in self._answers.values() for line in cells[j].split("\n")[1:])
        if any(self._delimiter in line for line in lines):
            return "A quotation mark seems to be left open, and takes in the next student's line."
        return None

    def _scheme(self, variant: str) -> Scheme | None:
        first, *others = self._schemes.values()
        if not others and not (variant and first.variant):
            return first
        return self._schemes.get(_variant_key(variant))


def _variant_key(text: str) -> str:
    """The same key for `7`, `07`, `7.0` and `V7`."""
    found = re.fullmatch(r"(?:v|variant ?)?0*(\d+)(?:[.,]0+)?", text.casefold())
    return found[1] if found else text.casefold()


def _why_not_a_student(student: Student) -> str | None:
    """Say why the line may hold totals, units or notes, and not a student's answers."""
    if student.details and not any(student.details):
        return "the line has no name"
    if _SUMMARY.fullmatch(student.name.casefold()):
        return "the line is named like a summary"
    if all(answer.verdict in ("blank", "unreadable") for answer in student.answers):
        return "the line has no answer that can be read"
    return None


def _warnings(students: Sequence[Student]) -> list[str]:
    """What the teacher should look at."""
    warnings = []
    seen: dict[tuple[str, ...], int] = {}
    for student in students:
        who = f"Line {student.line}, {student.name}"
        first = seen.setdefault(tuple(student.details), student.line)
        if first != student.line and any(student.details):
            warnings.append(f"{who}: the same student is on line {first}. Both rows are marked.")
        if student.marks is None:
            warnings.append(f"{who}: not marked. {student.problem}")
        elif doubt := _why_not_a_student(student):
            warnings.append(f"{who}: {doubt}, so it may not be a student's. It was marked.")
        for answer in student.answers:
            if answer.verdict == "unchecked" or any(slip.name == "date" for slip in answer.slips):
                warnings.append(f"{who}: mark {answer.id} by hand. {answer.slips[0].message}")
    return warnings
