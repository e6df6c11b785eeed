"""`refcart.plot`: pictures of a fit. Matplotlib is imported only when a chart is drawn."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from refcart.cart.fitting import Fit, fit_of
from refcart.cart.pruning.path import top_down
from refcart.cart.tree import Tree
from refcart.errors import InputError, one_of
from refcart.exact.arguments import whole_number
from refcart.render.pictures.picture import Chart, Diagram, Picture
from refcart.render.text import counted
from refcart.render.working.cards import tree_drawing
from refcart.render.working.notation import Notation, Words
from refcart.worked.working import NO_SELECTION, checked_index, column_index, one_or_more

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("tree", "pruning", "selection", "decrease", "partition")


def plot(
    fit: Fit | Tree,
    file: str | Path | None = None,
    *,
    kind: str = "tree",
    columns: str | int | Iterable[str | int] | None = None,
    node: int = 0,
    subtree: int | Literal["max"] | None = None,
    depth: int | None = None,
    words: str | None = None,
) -> Picture:
    """Draw a picture, and save it if `file` is given: .svg, .png, .pdf, or .dot for a tree.

    `kind` is `tree`, `pruning`, `selection`, `decrease` or `partition`. `decrease` takes one of the
    `columns` at `node`, and `partition` two. `subtree` is the k of T_k, or `max` for the grown
    tree; by default the chosen tree is drawn. A `tree` is cut off at `depth`, and its source, the
    picture's `dot`, needs no Graphviz. `words` are as for `explain`.
    """
    fit = fit_of(fit)
    check_picture(kind, file)
    depth = None if depth is None else whole_number("depth", depth)
    picture: Picture
    wording = Words(words, fit.like if isinstance(fit, Fit) else None)
    if isinstance(fit, Tree) and kind == "tree" and subtree is None:
        notation = Notation.for_tree(fit, wording)
        picture = Diagram(tree_drawing(fit, fit, "The tree", notation, depth=depth))
    elif not isinstance(fit, Fit):
        raise InputError(
            f"This picture needs what refcart.fit returns, not a {type(fit).__name__}."
        )
    elif kind == "tree":
        tree, title = _titled_tree(fit, subtree)
        notation = Notation.for_tree(tree, wording)
        picture = Diagram(tree_drawing(fit.unpruned, tree, title, notation, depth=depth))
    else:
        indices = [column_index(fit.table.columns, each) for each in one_or_more(columns)]
        picture = Chart(_figure(fit, kind, indices, node, subtree, wording))
    if file is not None:
        picture.save(file)
    return picture


def check_picture(kind: str, file: str | Path | None) -> None:
    """Refuse, before any work is done, a picture that cannot be made."""
    one_of("picture", kind, KINDS)
    if file is not None:
        (Diagram if kind == "tree" else Chart).format_of(file)
    elif kind != "tree":
        Chart.require("svg")


def _figure(
    fit: Fit, kind: str, columns: Sequence[int], node: int, subtree: int | str | None, words: Words
) -> "Figure":
    from refcart.render.pictures.decrease import decrease_chart
    from refcart.render.pictures.partition import partition_chart
    from refcart.render.pictures.paths import pruning_chart, selection_chart

    notation = Notation.for_tree(fit.unpruned, words)
    if kind == "pruning":
        return pruning_chart(fit.path, notation)
    if kind == "selection":
        if fit.selection is None:
            raise InputError(NO_SELECTION)
        return selection_chart(fit.path, fit.selection, notation)
    if kind == "decrease":
        if len(columns) > 1:
            raise InputError("The picture of the decrease takes one column.")
        at = fit.unpruned.nodes[checked_index("node", node, len(fit.unpruned.nodes))]
        column = columns[0] if columns else at.split.column if at.split else 0
        return decrease_chart(at.measured, node, column, notation)
    tree, title = _titled_tree(fit, subtree)
    title += f": {counted(tree.n_leaves, 'leaf')}"
    return partition_chart(fit.sample, tree, _plane(tree, columns), title, notation)


def _titled_tree(fit: Fit, subtree: int | str | None) -> tuple[Tree, str]:
    tree, title = fit.unpruned, f"Subtree {subtree}"
    if subtree is None:
        tree, title = fit.chosen_tree, "The chosen tree" if fit.selection else "The pruned tree"
    elif subtree != "max":
        tree = fit.subtree(checked_index("subtree", subtree, len(fit.path)))
    return tree, "The grown tree" if tree is fit.unpruned else title


def _plane(tree: Tree, columns: Sequence[int]) -> list[int]:
    """The two columns to draw: those given, and then those that the tree asks about first."""
    if len(columns) > 2 or len(tree.columns) < 2:
        raise InputError("The picture of the partition takes two columns.")
    splits = (tree.nodes[k].split for k in top_down(tree.shape))
    plane = list(dict.fromkeys([*columns, *(split.column for split in splits if split), 0, 1]))[:2]
    return plane if columns else sorted(plane)
