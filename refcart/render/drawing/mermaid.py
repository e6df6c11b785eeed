"""A tree as a Mermaid flowchart, which GitHub, GitLab and JupyterLab draw in Markdown."""

import re

from refcart.render.drawing import Card, Drawing
from refcart.render.drawing.colours import LINE, of_headline


def mermaid(drawing: Drawing) -> str:
    lines, answers = [], drawing.answers
    for node, card in drawing.cards.items():
        fill, ink = of_headline(card.fill)
        start, end = "()" if card.fill else "[]"
        lines.append(f'n{node}{start}"{_label(card, answers.get(node))}"{end}')
        lines.append(f"style n{node} fill:{fill},color:{ink},stroke:{LINE}")
        lines += (f"n{node} --> n{child}" for _, child in card.children)
    return "```mermaid\nflowchart TD\n" + "".join(f"  {each}\n" for each in lines) + "```"


def _label(card: Card, answer: str | None) -> str:
    """A node's text. It starts with the answer, which Mermaid would otherwise put on the line."""
    chips = ", ".join(chip.text for chip in card.chips)
    details = filter(None, (card.heading, chips, card.impurity, card.hidden))
    small = (f"<small>{_text(each)}</small>" for each in details)
    first = [f"<i>{_text(answer)}</i>"] if answer else []
    return "<br>".join([*first, *small, *(f"<b>{_text(each)}</b>" for each in card.headline)])


def _text(text: str) -> str:
    """Escape the signs that Mermaid might read as its own syntax, as Markdown or as TeX."""
    return re.sub(r"""["#$%&'*;<>@\[\\\]_`{|}~]|:(?! )""", lambda sign: f"#{ord(sign[0])};", text)
