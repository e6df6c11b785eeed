"""`refcart.mark`: one student's answers against a scheme [mark.verdicts]."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from refcart.errors import InputError, unknown_name
from refcart.formats.records import clean
from refcart.worked.marking import feedback
from refcart.worked.marking.follow_through import OwnWork
from refcart.worked.marking.scheme import Scheme, SchemeQuestion, judge_alone
from refcart.worked.marking.typed_answers import as_printed, looks_like_a_date
from refcart.worked.results import NO_ANSWER, Slip

Verdict: TypeAlias = Literal[
    "right", "follow_through", "imprecise", "wrong", "blank", "unreadable", "unchecked"
]

_DATE = Slip("date", "A spreadsheet seems to have turned a fraction into a date.")


@dataclass(frozen=True, kw_only=True)
class MarkedAnswer:
    id: str
    question: str
    answer: str
    """The answer as it was typed."""
    verdict: Verdict
    marks: Fraction
    out_of: Fraction
    right_answer: str
    slips: tuple[Slip, ...] = ()
    follows: tuple[str, ...] = ()
    """The ids of the wrong answers that it follows from."""

    @property
    def feedback(self) -> str:
        ending = f" The right answer is {self.right_answer}." * (self.verdict != "right")
        return self.hint + ending

    @property
    def hint(self) -> str:
        """The verdict and the slips, without the right answer."""
        opening = {
            "right": "Right.",
            "follow_through": f"This follows rightly from your {', '.join(self.follows)}.",
            "imprecise": "Not precise enough.",
            "wrong": "Wrong.",
            "blank": "No answer.",
            "unreadable": "This could not be read.",
            "unchecked": "This could not be checked, and is left to the teacher.",
        }[self.verdict]
        return " ".join([opening, *(slip.message for slip in self.slips)])


@dataclass(frozen=True)
class Marks:
    """One student's answers, in the scheme's order."""

    answers: tuple[MarkedAnswer, ...]

    @property
    def total(self) -> Fraction:
        return sum((answer.marks for answer in self.answers), Fraction(0))

    @property
    def out_of(self) -> Fraction:
        return sum((answer.out_of for answer in self.answers), Fraction(0))

    def __repr__(self) -> str:
        return f"<Marks: {self.total} of {self.out_of}>"


def mark(scheme: str | os.PathLike[str] | Mapping[str, Any], answers: Mapping[str, Any]) -> Marks:
    """Mark one student. `scheme` is a claims file, or a mapping with its keys.

    `answers` has what was typed for each question's id. One that is left out is blank.
    """
    return mark_student(Scheme.read(scheme), answers)


def mark_student(scheme: Scheme, answers: Mapping[str, Any]) -> Marks:
    if not isinstance(answers, Mapping):
        raise InputError(f"answers must map ids to answers, and is a {type(answers).__name__}.")
    ids = [question.id for question in scheme.all_questions]
    for key in answers:
        if key not in ids:
            raise unknown_name("question", key, ids)
    work = OwnWork()
    return Marks(
        tuple(_marked(scheme, each, _text(answers.get(each.id)), work) for each in scheme.questions)
    )


def _text(answer: Any) -> str:
    if isinstance(answer, list | tuple):
        return "; ".join(map(_text, answer))
    return "" if answer is None or answer != answer else clean(str(answer))


def _marked(scheme: Scheme, question: SchemeQuestion, text: str, work: OwnWork) -> MarkedAnswer:
    verdict, slips, follows = _verdict(question, text, work)
    share = {"right": Fraction(1), "follow_through": scheme.follow_through}.get(verdict, 0)
    return MarkedAnswer(
        id=question.id,
        question=question.text,
        answer=text,
        verdict=verdict,
        marks=question.marks * share,
        out_of=question.marks,
        right_answer=feedback.right_answer(question),
        slips=tuple(slips),
        follows=tuple(each.id for each in scheme.questions if each.id in follows),
    )


def _verdict(
    question: SchemeQuestion, text: str, work: OwnWork
) -> tuple[Verdict, list[Slip], frozenset[str]]:
    nothing = frozenset[str]()
    if not text:
        return "blank", [], nothing
    try:
        printed = as_printed(question.context, text)
        result = question.judge(printed)
    except NO_ANSWER as error:
        reason = Slip("unreadable", re.sub(r"^claim \d+: ", "", str(error)))
        return "unreadable", [_DATE if looks_like_a_date(text) else reason], nothing
    sources = nothing if result.holds else work.explains(question, printed)
    work.remember(question, printed, sources)
    if sources is not None:
        return "follow_through" if sources else "right", [], sources
    if result.status == "uncheckable":
        return "unchecked", [Slip("unchecked", note) for note in result.notes], nothing
    if _is_imprecise(question, printed):
        advice = f"Give {question.precision} decimal place{'s' * (question.precision != 1)}."
        return "imprecise", [Slip("precision", advice)], nothing
    return "wrong", feedback.slips(question, printed, result), nothing


def _is_imprecise(question: SchemeQuestion, printed: Any) -> bool:
    """Whether the answer is the exact value, rounded or cut off to fewer places than were asked."""
    if not question.precision:
        return False
    loose = judge_alone(question.context.with_keys(printed=printed, precision=0))
    return loose.status in ("rounded", "truncated")
