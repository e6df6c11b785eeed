"""The first job: a table's tree, the working at each node, and the tree at each α."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from refcart.browser.forms import PageRequest, beside, command_text
from refcart.browser.tables import TableInput, command_on
from refcart.cart.fitting import Fit, pruning_step
from refcart.cart.tree import Tree
from refcart.cli.options import SelectionOptions, WorkOptions, fit_file
from refcart.formats.tables import Data
from refcart.render.document import Block, Heading, Line, TableBlock, line, plain
from refcart.render.document.html import html, inline_html
from refcart.render.drawing import Card, Drawing
from refcart.render.drawing.dot import dot_source
from refcart.render.terminal.inputs import reading_lines
from refcart.render.text import counted, safe
from refcart.render.working import explain
from refcart.render.working.cards import tree_drawing
from refcart.render.working.notation import Notation, Words
from refcart.render.working.pruning import alpha_range
from refcart.worked.working import checked_index
from refcart.worked.working.pruning import subtree as step_of

_MOST_DRAWN = 41
_GROWN = -1
"""The step of T_max, where it is larger than T_0."""


class TreeInput(TableInput, frozen=True, kw_only=True):
    criterion: str = ""
    max_depth: str = ""
    min_samples_leaf: str = ""


class TreeRequest(PageRequest, frozen=True, kw_only=True):
    input: TreeInput
    step: int = 0
    alpha: str = ""
    """A typed α, which overrides `step`."""
    node: int = 0
    width: int = 1000
    """About how many characters fit across the screen."""


class _Fitted(NamedTuple):
    data: Data
    fit: Fit
    command: str
    column: list[str] | None


def tree(request: TreeRequest) -> dict[str, Any]:
    """How the table was read, and the steps of the path, from `first` to `last`."""
    data, fit, command, _ = _fitted(request.input)
    first = _GROWN if fit.unpruned.n_leaves > fit.path[0].leaves else 0
    asked = step.index if (step := pruning_step(fit)) else first
    _, *sections = _sections(request, stage=["prune", "select"] if fit.selection else "prune")
    path = next(k for k, each in enumerate(sections) if _title(each).startswith("The best tree"))
    return {
        "command": command,
        "reading": "\n".join(map(str, reading_lines(data))),
        "warnings": list(map(safe, data.warnings)),
        "nodes": len(fit.unpruned.nodes),
        "first": first,
        "last": len(fit.path) - 1,
        "step": fit.selection.chosen if fit.selection else asked,
        "path_html": html(block for section in sections[path:] for block in section),
    }


def subtree(request: TreeRequest) -> dict[str, Any]:
    """The picture of one tree of the path, and the working of its next cut."""
    fit, k = _fitted(request.input).fit, request.step
    if request.alpha.strip():
        with beside("alpha"):
            k = fit.path.at(_alpha(fit, request.alpha)).index
    shown = fit.unpruned if k == _GROWN else fit.subtree(checked_index("step", k, len(fit.path)))
    title = "The grown tree" if shown.n_leaves == fit.unpruned.n_leaves else f"Subtree {k}"
    notation = Notation.for_tree(shown, Words(_words(fit)))
    drawing = tree_drawing(fit.unpruned, shown, title, notation, most_nodes=_MOST_DRAWN)
    opening, *sections = _sections(request, **({"stage": "prune"} if k == _GROWN else {"step": k}))
    cuts = [each for each in sections if _title(each).startswith(("Step ", "The start"))]
    is_worked = cuts and (k != _GROWN or _title(cuts[0]).startswith("The start"))
    caption = _caption(fit, shown, k, replace(notation, terse=True))
    return {
        "step": k,
        "caption": plain(caption).replace("_", " "),
        "caption_html": inline_html(caption),
        "dot": dot_source(drawing),
        "nodes": [
            {
                "node": index,
                "label": _label(card, drawing.answers.get(index)),
                "children": [child for _, child in card.children],
                "is_weakest": _is_weakest(fit, k, index),
            }
            for index, card in drawing.cards.items()
        ],
        "method_html": html(_from_last_heading(opening)),
        "cut_html": html(cuts[0]) if is_worked else "",
    }


def node(request: TreeRequest) -> dict[str, Any]:
    """The working at a node of the grown tree."""
    fitted = _fitted(request.input)
    with beside("node"):
        checked_index("node", request.node, len(fitted.fit.unpruned.nodes))
    with beside("options"):
        opening, working = _sections(request, node=request.node, column=fitted.column)
    return {"method_html": html(_from_last_heading(opening)), "html": html(working)}


@lru_cache(maxsize=1)
def _fitted(given: TreeInput) -> _Fitted:
    names = ("criterion", "max_depth", "min_samples_leaf")
    with command_on(given, {name: getattr(given, name).strip() for name in names}) as call:
        path, selection = Path(given.file_name), SelectionOptions(**vars(call.folds))
        data, fit = fit_file(path, call.table, call.settings, selection, WorkOptions())
    command = command_text("explain", given.file_name, *call.words, "--words", _words(fit))
    return _Fitted(data, fit, command, call.column)


def _words(fit: Fit) -> str:
    return fit.like or "course"


def _sections(request: TreeRequest, **part: Any) -> list[Sequence[Block]]:
    """Part of the working, divided into sections at its second-level headings."""
    fit = _fitted(request.input).fit
    blocks = [
        each.within(request.width) if isinstance(each, TableBlock) else each
        for each in explain(fit, words=_words(fit), **part).blocks
    ]
    starts = [k for k, each in enumerate(blocks) if isinstance(each, Heading) and each.level == 2]
    return [blocks[start:end] for start, end in pairwise([0, *starts, len(blocks)])]


def _title(section: Sequence[Block]) -> str:
    return plain(section[0].text) if isinstance(section[0], Heading) else ""


def _from_last_heading(opening: Sequence[Block]) -> list[Block]:
    """The formulas of a stage. The page shows the table and the tree by itself."""
    last = max(k for k, block in enumerate(opening) if isinstance(block, Heading))
    return [block for block in opening[last + 1 :] if not isinstance(block, Drawing)]


def _alpha(fit: Fit, text: Any) -> Any:
    """Read a typed α as the setting `ccp_alpha` is read."""
    return replace(fit.settings, ccp_alpha=text.strip(), cp=None).ccp_alpha


def _is_weakest(fit: Fit, k: int, index: int) -> bool:
    """Whether the next step cuts the tree at this node, or above it."""
    return fit.unpruned.nodes[index].split is not None and fit.path.last_step_split(index) == k


def _caption(fit: Fit, shown: Tree, k: int, notation: Notation) -> Line:
    leaves = counted(shown.n_leaves, "leaf")
    if k == _GROWN:
        return line(f"$T_max$, with {leaves}, is the tree before any pruning.")
    alphas = alpha_range(step_of(fit.path, k), notation)
    return line(f"$T_{k}$, with {leaves}, is best for ", alphas, ".")


def _label(card: Card, answer: str | None) -> str:
    """What a screen reader says of a node."""
    details = (card.heading, *(chip.text for chip in card.chips), card.impurity, card.hidden)
    headline = " ".join(card.headline)
    parts = (answer, headline if card.fill is None else f"predicts {headline}", *details)
    return ", ".join(filter(None, parts))
