"""A claims file as a marking scheme: each claim is a question [mark.scheme]."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from refcart.errors import InputError, located
from refcart.exact import brief_text
from refcart.formats.files import parse_toml, read_text
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.judging import claim_contexts, judge_together
from refcart.worked.claims_file import ClaimsFile, read_file
from refcart.worked.printed import read_number
from refcart.worked.results import Result
from refcart.worked.sources import Source


def judge_alone(context: ClaimContext) -> Result:
    return judge_together([context])[0]


@dataclass(frozen=True, eq=False)
class SchemeQuestion:
    id: str
    number: int
    """Its position among the file's claims, from 1."""
    marks: Fraction
    precision: int | None
    """The decimal places that the scheme demands."""
    context: ClaimContext
    model: Result
    """The scheme's own answer, judged."""
    _judged: dict[str, Result] = field(default_factory=dict, repr=False)

    @property
    def text(self) -> str:
        return self.model.subject

    def judge(self, printed: Any) -> Result:
        """Judge an answer, or raise InputError if it cannot be read.

        Results are cached, since a class repeats most of its answers.
        """
        if (key := repr(printed)) not in self._judged:
            self._judged[key] = judge_alone(self.context.with_keys(printed=printed))
        return self._judged[key]


class Scheme:
    def __init__(self, file: ClaimsFile, folder: Path = Path()) -> None:
        self.variant = None if file.variant is None else str(file.variant)
        self.follow_through = read_number(file.follow_through)
        if not 0 <= self.follow_through <= 1:
            raise InputError("follow_through is a share of a question's marks, from 0 to 1.")
        source = Source(file, folder)
        contexts = claim_contexts(source)
        pairs = enumerate(zip(contexts, judge_together(contexts), strict=True), 1)
        self.all_questions = [_question(number, *pair) for number, pair in pairs]
        self.questions = [q for q in self.all_questions if q.model.status != "uncheckable"]
        if not self.questions:
            raise InputError("The scheme has no [[claim]] that can be checked.")
        for name, count in Counter(q.id.casefold() for q in self.all_questions).items():
            if count > 1:
                raise InputError(f"{count} claims have the id {name!r}. Give each its own.")
        self.warnings = [*source.warnings, *filter(None, map(_warning, self.all_questions))]
        if file.listing:
            self.warnings.append("A [[listing]] is not a question, and is not marked.")

    @classmethod
    def read(cls, scheme: str | os.PathLike[str] | Mapping[str, Any], **keys: Any) -> "Scheme":
        """Read a file, or a mapping with its keys. `keys` override those at its top."""
        if isinstance(scheme, Mapping):
            return cls(read_file({**scheme, **keys}))
        if not isinstance(scheme, str | os.PathLike):
            raise InputError(f"A scheme is a path or a mapping, not {type(scheme).__name__}.")
        path = Path(scheme)
        given = parse_toml(read_text(path), path)
        with located(str(path)):
            return cls(read_file(given | keys), path.parent)


def _question(number: int, context: ClaimContext, model: Result) -> SchemeQuestion:
    claim = context.claim
    with located(f"claim {number}"):
        if (marks := read_number(claim.marks)) < 0:
            raise InputError("marks must be 0 or more.")
    # `check` tries every base, but a student must work in that of the scheme.
    base = {} if context.is_set("log_base") else {"log_base": model.log_base or 2}
    # Even where no precision is demanded, `1e1` must not stand for everything from 5 to 15.
    asked = context.with_keys(
        settings=claim.settings | base, precision=context.option("precision") or 0
    )
    asked.ties = context.ties
    return SchemeQuestion(
        claim.id or f"q{number}", number, marks, context.option("precision"), asked, model
    )


def _warning(question: SchemeQuestion) -> str | None:
    model = question.model
    if model.status == "uncheckable":
        return f"{question.id} is left out of the marks. {' '.join(model.notes)}"
    if model.status == "wrong":
        exact = model.exact if isinstance(model.exact, str | None) else brief_text(model.exact, 6)
        return (
            f"The scheme's own answer to {question.id}, {model.printed}, is wrong. "
            f"Students are marked against {exact}."
        )
    return None
