"""What `print` and a notebook show for a fit, a tree, a comparison or a verification."""

from refcart.cart.fitting import Fit
from refcart.cart.tree import Tree
from refcart.comparing.results import Comparison
from refcart.formats.details import Details
from refcart.render.terminal.compare import comparison_lines
from refcart.render.terminal.inputs import settings_line
from refcart.render.terminal.like import view_of
from refcart.render.terminal.table import TableWriter
from refcart.render.terminal.tree import Outline


def text_of(result: object) -> str:
    writer = TableWriter(is_command=False)
    if isinstance(result, Fit):
        view = view_of(result)(result, writer, Details())
        lines = [settings_line(result.settings, named=True), *view.lines()]
    elif isinstance(result, Tree):
        lines = [*Outline(result, None, None).lines(f"A tree by {result.criterion}", writer)]
    elif isinstance(result, Comparison):
        lines = [*comparison_lines(result)]
    else:
        from refcart.render.verification.terminal import summary

        lines = [summary(result)]  # type: ignore[arg-type]
    return "\n".join(map(str, lines)).strip("\n")
