"""`--plot`, which `fit` and `explain` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from refcart.cart.fitting import Fit
from refcart.cli.groups import OptionGroup
from refcart.cli.options import option
from refcart.errors import InputError

_picture = partial(option, "Pictures")


@dataclass(frozen=True)
class PlotOptions(OptionGroup):
    plot: Annotated[
        Path | None, _picture("FILE", "Draw a picture: .svg, .png or .pdf, or .dot for a tree.")
    ] = None
    plot_kind: Annotated[
        str | None,
        _picture(
            "KIND", "What to draw: tree (default), pruning, selection, decrease or partition."
        ),
    ] = None
    plot_column: Annotated[
        list[str] | None,
        _picture("COL", "The column to plot: one for decrease, two for partition."),
    ] = None
    plot_subtree: Annotated[
        str | None, _picture("K", "Draw the subtree T_K instead, or max for the unpruned tree.")
    ] = None
    plot_depth: Annotated[int | None, _picture("N", "Draw the tree down to this depth.")] = None

    def check(self) -> None:
        """Fail before the fit, if the picture could not be made after it."""
        if self.plot is not None:
            from refcart.render.pictures import check_picture

            check_picture(self.plot_kind or "tree", self.plot)
        elif self != PlotOptions():
            raise InputError("The --plot-... options need --plot FILE.")

    def draw(
        self,
        fit: Fit,
        node: int = 0,
        columns: Sequence[str] | None = None,
        words: str | None = None,
    ) -> None:
        """Draw the picture, if one was asked for. `columns` stand in for --plot-column."""
        if self.plot is None:
            return
        from refcart.render.pictures import plot

        subtree: Any = self.plot_subtree
        plot(
            fit,
            self.plot,
            kind=self.plot_kind or "tree",
            columns=self.plot_column or columns,
            node=node,
            subtree=int(subtree) if subtree and subtree.isdecimal() else subtree,
            depth=self.plot_depth,
            words=words,
        )
