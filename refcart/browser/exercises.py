"""The third job: an exercise as a form, its marks, and its solution."""

import unicodedata
from functools import lru_cache
from typing import Any

from refcart.browser.forms import FieldError, PageRequest, command_text
from refcart.exact import decimal_text
from refcart.render.document import Paragraph
from refcart.render.document.html import html, inline_html
from refcart.render.exercises import Exercise, exercise
from refcart.render.text import safe

_SEED_DIGITS = 18
_cached_exercise = lru_cache(maxsize=4)(exercise)


class ExerciseRequest(PageRequest, frozen=True, kw_only=True):
    topic: str = "split"
    criterion: str = "gini"
    seed: str = ""
    """If it is empty, a new seed is drawn."""
    answers: dict[str, str] = {}  # noqa: RUF012


def sheet(request: ExerciseRequest) -> dict[str, Any]:
    own = _exercise(request)
    # The sheet ends with a paragraph for each question, which here labels its field.
    blocks, count = own.sheet.blocks, len(own.questions)
    labels = [each.text[1:] for each in blocks[-count:] if isinstance(each, Paragraph)]
    options = "--criterion", request.criterion, "--seed", str(own.seed)
    return {
        "seed": str(own.seed),
        "command": command_text("exercise", request.topic, *options),
        "statement_html": html(blocks[: -count - 2]),
        "instructions_html": html(blocks[-count - 2 : -count]),
        "questions": [
            {"id": question.id, "html": inline_html(label), "choices": question.choices}
            for question, label in zip(own.questions, labels, strict=True)
        ],
    }


def marks(request: ExerciseRequest) -> dict[str, Any]:
    """Mark the answers. The right ones are not revealed, so that a student can try again."""
    marked = _exercise(request).mark(request.answers)
    return {
        "total": f"{decimal_text(marked.total)} of {decimal_text(marked.out_of)} marks",
        "answers": [
            {"id": each.id, "verdict": each.verdict, "hint": safe(each.hint)}
            for each in marked.answers
        ],
    }


def solution(request: ExerciseRequest) -> dict[str, Any]:
    return {"html": html(_exercise(request).solution.blocks)}


def _exercise(request: ExerciseRequest) -> Exercise:
    seed = unicodedata.normalize("NFKC", request.seed).strip()
    if not seed:
        return exercise(request.topic, criterion=request.criterion)
    if not seed.isdecimal() or len(seed) > _SEED_DIGITS:
        raise FieldError(f"The seed is a whole number of up to {_SEED_DIGITS} digits.", "seed")
    return _cached_exercise(request.topic, criterion=request.criterion, seed=int(seed))
