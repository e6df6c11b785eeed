"""Exercises as Moodle XML: a category, with a Cloze question for each variant [exercise.moodle]."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from refcart.render.document import paragraph
from refcart.render.document.html import html
from refcart.render.exercises import sheet
from refcart.render.exercises.questions import question_texts
from refcart.render.text import safe
from refcart.worked.exercises.draft import plain_number
from refcart.worked.exercises.generating import Quiz
from refcart.worked.marking.feedback import rounded_text
from refcart.worked.marking.scheme import Scheme, SchemeQuestion
from refcart.worked.marking.typed_answers import as_printed

# Moodle undoes `\}` and `\#`. It has no escape for a tilde or a backslash.
_IN_A_GAP = str.maketrans({"}": r"\}", "#": r"\#", "~": "\N{TILDE OPERATOR}", "\\": "&amp;bsol;"})


def quiz_xml(title: str, questions: Iterable[Element]) -> str:
    root = Element("quiz")
    category = SubElement(root, "question", type="category")
    _with_text(category, "category", f"$course$/refcart/{title}")
    root.extend(questions)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def cloze(quiz: Quiz, scheme: Scheme) -> Element:
    advice = paragraph(f"Give each number as a decimal, to {quiz.precision} places.")
    parts = [_inert(html([*sheet.statement(quiz), advice])), "<ol>"]
    texts = question_texts(quiz)
    for question, text, asked in zip(scheme.questions, texts, quiz.draft.asked, strict=True):
        parts.append(f"<li>{_inert(html([paragraph(text)]))}{_gap(question, asked.choices)}</li>")
    element = Element("question", type="cloze")
    _with_text(element, "name", sheet.title(quiz))
    _with_text(element, "questiontext", "\n".join([*parts, "</ol>"]), format="html")
    _with_text(element, "generalfeedback", html(sheet.solution(quiz, scheme)), format="html")
    SubElement(element, "penalty").text = "0"
    SubElement(element, "defaultgrade").text = str(len(scheme.questions))
    return element


def _with_text(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(SubElement(parent, tag, attributes), "text").text = text


def _inert(text: str) -> str:
    """Escape braces, so that one in a teacher's table cannot open a Cloze gap."""
    return text.replace("{", "&#123;")


def _gap(question: SchemeQuestion, choices: Sequence[str]) -> str:
    printed, exact = question.context.claim.printed, question.model.exact
    if choices:
        options = (_option(question, choice) for choice in choices)
        return f"{{1:MULTICHOICE:{'~'.join(options)}}}"
    if isinstance(printed, list):
        spellings = (between.join(map(str, printed)) for between in (", ", ",", " ", "; ", ";"))
        return f"{{1:SHORTANSWER:={'~='.join(spellings)}}}"
    if isinstance(exact, str | None):
        return f"{{1:NUMERICAL:={printed}:0}}"
    places = question.precision or 0
    # One unit of the last place allows for a truncation or for rounded steps, as `mark` does.
    is_exact = Fraction(value := rounded_text(exact, places + 3)) == Fraction(
        rounded_text(exact, places)
    )
    tolerance = Fraction(1, 10**places) / (2 if is_exact else 1)
    return f"{{1:NUMERICAL:={plain_number(Fraction(value))}:{plain_number(tolerance)}}}"


def _option(question: SchemeQuestion, choice: str) -> str:
    # Moodle decodes an option's entities once, and then shows the result as HTML.
    shown = escape(escape(safe(choice).replace(" <= ", " ≤ "), quote=False), quote=False)
    is_right = question.judge(as_printed(question.context, choice)).holds
    return ("=" if is_right else "%0%") + shown.translate(_IN_A_GAP)
