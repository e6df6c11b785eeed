"""`refcart.exercise`: a question sheet, its solution and its marking scheme."""

import json
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from refcart.cart.settings import task_of
from refcart.data.inputs import ColumnTypes, build_table
from refcart.errors import InputError
from refcart.formats.spreadsheets import csv_text
from refcart.render.document import plain
from refcart.render.document.handout import Handout
from refcart.render.exercises import moodle, sheet
from refcart.render.exercises.questions import question_texts
from refcart.worked.exercises.generating import Quiz, QuizRequest, generate_quiz
from refcart.worked.marking.marks import Marks, mark_student
from refcart.worked.marking.scheme import Scheme


class ExerciseQuestion(NamedTuple):
    id: str
    text: str
    marks: Fraction
    choices: tuple[str, ...]
    """What a multiple-choice form may offer. Empty for a number."""


class Exercise:
    """An exercise, with its solution and its marking scheme. It prints as its question sheet."""

    def __init__(self, quiz: Quiz) -> None:
        self._quiz = quiz
        self.seed: int = quiz.request.seed
        self.warnings: list[str] = quiz.warnings
        self._scheme = Scheme.read(self.scheme)
        # A name such as `a in {b}` can make a condition that reads back as another.
        if not all(question.model.holds for question in self._scheme.all_questions):
            raise InputError(f"No exercise can be set on this table. {self._scheme.warnings[-1]}")
        self.sheet = Handout(sheet.title(quiz), partial(sheet.question_sheet, quiz, self._scheme))
        self.solution = Handout(sheet.title(quiz), partial(sheet.solution, quiz, self._scheme))

    @property
    def scheme(self) -> dict[str, Any]:
        """The keys of a claims file, for `refcart.mark` and `refcart.check`."""
        keys = self._quiz.scheme()
        pairs = zip(keys["claim"], question_texts(self._quiz), strict=True)
        return keys | {"claim": [{"id": c["id"], "name": plain(text)} | c for c, text in pairs]}

    @property
    def questions(self) -> list[ExerciseQuestion]:
        pairs = zip(self._scheme.questions, self._quiz.draft.asked, strict=True)
        return [ExerciseQuestion(q.id, q.text, q.marks, asked.choices) for q, asked in pairs]

    @property
    def answers(self) -> dict[str, str]:
        """The right answer to each question, as a student would type it."""
        return {claim["id"]: sheet.as_typed(claim["printed"]) for claim in self.scheme["claim"]}

    @property
    def table(self) -> dict[str, list[str | int]]:
        """The cells of each column. The last column is the target."""
        return {name: list(cells) for name, cells in self._quiz.rows.items()}

    def mark(self, answers: Mapping[str, Any]) -> Marks:
        """Mark one student. `answers` has what they typed for each question's id."""
        return mark_student(self._scheme, answers)

    def to_toml(self) -> str:
        """The marking scheme, as a claims file."""
        return f"# A marking scheme, made from the seed {self.seed}.\n{_toml(self.scheme)}"

    def to_csv(self) -> str:
        rows = self._quiz.rows
        return csv_text([list(rows), *zip(*rows.values(), strict=True)], is_data=True)

    def to_moodle(self, *variants: "Exercise") -> str:
        """Moodle XML, with a Cloze question for this exercise and one for each of `variants`."""
        questions = (moodle.cloze(each._quiz, each._scheme) for each in (self, *variants))
        return moodle.quiz_xml(self._quiz.topic.title, questions)

    def __repr__(self) -> str:
        return repr(self.sheet)

    def _repr_html_(self) -> str:
        return self.sheet._repr_html_()


def exercise(
    topic: str = "split",
    *,
    seed: int | None = None,
    variant: int | None = None,
    criterion: str | None = None,
    rows: int | None = None,
    max_depth: int | None = None,
    ties: bool = False,
    precision: int | None = None,
    X: Any = None,
    y: Any = None,
    columns: ColumnTypes | None = None,
) -> Exercise:
    """An exercise on `split`, `tree`, `pruning` or `1se`. The same arguments give the same one.

    With no `seed`, a fresh one is drawn. The table is made up, unless `X` and `y` are given as to
    `refcart.fit`; `rows` of them are then drawn.
    """
    if (X is None) != (y is None):
        raise InputError("Give both X and y, or neither.")
    table = None
    if X is not None:
        table, _ = build_table(X, y, None, (criterion and task_of(criterion)) or None, columns)
    wishes = {"rows": rows, "max_depth": max_depth, "ties": ties, "precision": precision}
    request = QuizRequest.of(seed, criterion, table, topic=topic, variant=variant, **wishes)
    return Exercise(generate_quiz(request))


def _toml(keys: Mapping[str, Any]) -> str:
    """Write a claims file that a teacher can read and edit, with a line for each list or node."""
    tables = {name: value for name, value in keys.items() if isinstance(value, Mapping)}
    plain = {name: value for name, value in keys.items() if name not in (*tables, "claim")}
    parts = [
        _toml_lines(plain),
        *(f"[{name}]\n{_toml_lines(table)}" for name, table in tables.items()),
    ]
    return "\n".join([*parts, *(f"[[claim]]\n{_toml_lines(claim)}" for claim in keys["claim"])])


def _toml_lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_toml_pair(*pair)}\n" for pair in table.items())


def _toml_pair(key: str, value: Any) -> str:
    return (
        f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _toml_value(key)} = {_toml_value(value)}"
    )


def _toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_toml_pair(*pair) for pair in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    # JSON's strings and integers are TOML's too, but TOML also escapes DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
