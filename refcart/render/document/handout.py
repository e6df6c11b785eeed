"""A document that can be written in any of the formats."""

from collections.abc import Callable, Iterable
from functools import cached_property
from html import escape

from rich.console import Console, ConsoleOptions
from rich.segment import Segment

from refcart.render.document import Block
from refcart.render.document.html import html
from refcart.render.document.latex import latex
from refcart.render.document.markdown import markdown
from refcart.render.document.terminal import terminal_lines
from refcart.render.text import WIDTH


class Handout:
    """A solution or a question sheet. It prints as text, and shows itself in a notebook."""

    def __init__(
        self, title: str, blocks: Callable[[], Iterable[Block]], compact: bool = False
    ) -> None:
        """`blocks` is called when they are first needed. `compact` asks LaTeX for tight spacing."""
        self.title, self._blocks, self.compact = title, blocks, compact

    @cached_property
    def blocks(self) -> list[Block]:
        return list(self._blocks())

    def to_text(self, width: int = WIDTH) -> str:
        return "".join(f"{text}\n" for text, _ in terminal_lines(self.blocks, width))

    def to_markdown(self) -> str:
        return markdown(self.blocks)

    def to_latex(self) -> str:
        """A whole document. Its first line names the engine that can set its labels."""
        return latex(self.blocks, self.compact)

    def to_html(self) -> str:
        head = f'<!doctype html>\n<meta charset="utf-8">\n<title>{escape(self.title)}</title>\n'
        return head + self._repr_html_()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Segment]:
        screen = options.max_width if console.is_terminal else None
        for text, style in terminal_lines(self.blocks, min(options.max_width, WIDTH), screen):
            yield Segment(text, console.get_style(style) if style else None)
            yield Segment.line()

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    def _repr_html_(self) -> str:
        return html(self.blocks)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


FORMATS: dict[str, tuple[str, Callable[[Handout], str]]] = {
    "text": (".txt", Handout.to_text),
    "markdown": (".md", Handout.to_markdown),
    "latex": (".tex", Handout.to_latex),
    "html": (".html", Handout.to_html),
}
"""The usual suffix of each format, and its writer."""
