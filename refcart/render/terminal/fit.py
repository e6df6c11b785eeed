"""A fit on a terminal: the tree, the path, the selection, and whatever else was asked for."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

from refcart.cart.fitting import Fit, pruning_alpha, tied_at
from refcart.cart.pruning.selection import Selection
from refcart.cart.splits import Split
from refcart.exact import Number, brief_text
from refcart.formats.details import Details, importances
from refcart.render.terminal.table import Cell, Lines, Row, TableWriter, section
from refcart.render.terminal.tree import Outline, condition
from refcart.render.text import clipped, counted

_MOST_STEPS = 30
_MOST_LISTED = 20
"""The most ties that are listed at one node, and the most links at one step."""


@dataclass(frozen=True)
class FitView:
    fit: Fit
    writer: TableWriter
    details: Details
    depth: int | None = None
    everything: bool = False
    outline: ClassVar[type[Outline]] = Outline

    def lines(self) -> Lines:
        fit, alpha = self.fit, pruning_alpha(self.fit.sample)
        if alpha is None:
            tree = self._outline(None)
            yield from tree.lines("The grown tree, T_max", self.writer)
        else:
            tree = self._outline(k := fit.path.at(alpha).index)
            yield from tree.lines(f"The tree pruned at α = {brief_text(alpha)}, T_{k}", self.writer)
        if self.details.ties:
            yield from self._ties(tree)
        if self.details.surrogates:
            yield from self._surrogates(tree)
        if self.details.importances:
            yield from self._importances()
        yield from self._path()
        if self.details.links:
            yield from self._links()
        if fit.selection:
            yield from self._selection(fit.selection)
            chosen = fit.selection.chosen
            yield from self._outline(chosen).lines(f"The chosen tree, T_{chosen}", self.writer)
        yield from self._effects_of_ties()
        yield from self.writer.footer()

    def _effects_of_ties(self) -> Lines:
        heading = "Ties in the first tree above" if self.fit.selection else "Ties"
        yield ""
        yield from textwrap.wrap(
            self.fit.ties.text(heading, "in exact arithmetic "), self.writer.width
        )
        if self.details.importances:
            yield from textwrap.wrap(self._swaps(), self.writer.width)

    def _outline(self, k: int | None) -> Outline:
        depth = math.inf if self.everything and self.depth is None else self.depth
        return self.outline(
            self.fit.unpruned, None if k is None else self.fit.path[k], depth, self.writer.exact
        )

    def _steps(self) -> list[int]:
        """The steps to show: all, or else both ends and those around the best and the chosen."""
        count, selection = len(self.fit.path), self.fit.selection
        if self.everything or count <= _MOST_STEPS:
            return list(range(count))
        marked = (selection.best, selection.chosen) if selection else ()
        wanted = {0, 1, 2, *range(count - 15, count), *(k + d for k in marked for d in (-1, 0, 1))}
        return sorted(k for k in wanted if 0 <= k < count)

    def _by_step(self, cells: Callable[[int], Row]) -> Lines:
        """A table with a row for each step that is shown, and dots where some are left out."""
        steps, rows = self._steps(), list[Row]()
        for before, k in pairwise([-1, *steps]):
            if k > before + 1:
                rows.append({**dict.fromkeys(rows[0], ""), ">k": "⋮"})
            rows.append({">k": str(k), ">leaves": f"{self.fit.path[k].leaves:,}", **cells(k)})
        yield from self.writer.table(rows)
        if hidden := len(self.fit.path) - len(steps):
            yield self.writer.hint(f"{counted(hidden, 'tree')} not shown", "--all")

    def _path(self) -> Lines:
        path = self.fit.path
        risk = self.fit.settings.pruning_criterion
        yield from section(f"The pruning path, by {risk} risk: {counted(len(path), 'tree')}")
        yield from self._by_step(
            lambda k: {
                "α_k": path[k].alpha,
                "cp": path.over_root_risk(path[k].alpha),
                "R(T_k)": path.step_risks.deferred(k),
            }
        )

    def _selection(self, selection: Selection) -> Lines:
        how = f"{selection.folds}-fold cross-validation" if selection.folds else "a validation set"
        yield from section(f"Choosing by {how}, with {self.fit.settings.held_out_loss} loss")
        path, best, chosen = self.fit.path, selection.best, selection.chosen

        def cells(k: int) -> Row:
            risk, se = selection.risk_and_se(k)
            marks = ", ".join(name for name, j in (("best", best), ("chosen", chosen)) if j == k)
            return {
                "cp": path.over_root_risk(path[k].alpha),
                "R_cv" if selection.folds else "held-out risk": risk,
                "SE": se,
                "": marks and f"← {marks}",
            }

        yield from self._by_step(cells)
        k_se = brief_text(selection.se_rule)
        yield f"T_{chosen} is the smallest tree within {k_se} SE of the best."

    def _links(self) -> Lines:
        path = self.fit.path
        for k in self._steps()[:-1]:
            links = sorted(path[k].links, key=lambda link: link.strength)
            yield from section(f"The links of T_{k}, weakest first")
            rows: list[Row] = [
                {
                    ">node": str(link.node),
                    "R(t)": link.risk,
                    "R(branch)": link.branch_risk,
                    ">leaves": f"{link.leaves:,}",
                    "g_k(t)": link.strength,
                    "": "← pruned" * (link.strength == path[k + 1].alpha),
                }
                for link in links[: self._most]
            ]
            yield from self.writer.table(rows)
            yield from _more(len(links) - len(rows))

    def _ties(self, tree: Outline) -> Lines:
        yield from section("Splits that tie exactly; the tree takes the first")
        tied = {j: s for j in tree.splits() if len(s := tied_at(self.fit, j)) > 1}
        for index, splits in tied.items():
            yield f"node {index}: {len(splits):,} splits"
            shown = splits[: self._most]
            yield from ("  " + self._condition(each.split) for each in shown)
            yield from _more(len(splits) - len(shown))
        if not tied:
            yield "None: each split shown is the only best one."

    def _surrogates(self, tree: Outline) -> Lines:
        yield from section("Surrogates: where each sends rows left")
        rows: list[Row] = []
        for index, split in tree.splits().items():
            blank: Row = {">node": str(index), "surrogate": "", "agreement": "", "adjusted": ""}
            for each in split.surrogates:
                numbers = {"agreement": each.agreement, "adjusted": each.adjusted}
                rows.append({**blank, "surrogate": self._condition(each.split), **numbers})
            rows.append(blank | {"surrogate": f"the rest go {split.missing}"})
        yield from self.writer.table(rows) if rows else ["None: the tree has no split."]

    def _importances(self) -> Lines:
        yield from section("Importance of the columns")
        kinds = importances(self.fit)
        yield from self._by_column(kinds, kinds["decrease"])

    def _swaps(self) -> str:
        """Say whether a tie could change the order of importance."""
        swaps, columns = self.fit.importance_swaps(), self.fit.table.columns
        if swaps is None:
            return "A tie could change which splits are kept, and so the order of importance."
        pairs = [" and ".join(clipped(columns[j].name, 40) for j in pair) for pair in swaps]
        shown = pairs[: self._most]
        more = f"; and {len(pairs) - len(shown):,} more pairs" * (len(pairs) > len(shown))
        if pairs:
            return (
                f"A tie could change the order of importance, by swapping {'; '.join(shown)}{more}."
            )
        return "No tie can change the order of importance."

    def _by_column(self, cells: Mapping[str, Sequence[Cell]], ranking: Sequence[Number]) -> Lines:
        """A table with a row for each column, the greatest in `ranking` first."""
        columns = self.fit.table.columns
        order = sorted(range(len(columns)), key=ranking.__getitem__, reverse=True)
        return self.writer.table(
            [
                {"column": clipped(columns[j].name, 40), **{h: own[j] for h, own in cells.items()}}
                for j in order
            ]
        )

    def _condition(self, split: Split) -> str:
        return condition(split, self.fit.table.columns, exact=self.writer.exact)

    @property
    def _most(self) -> int | None:
        return None if self.everything else _MOST_LISTED


def _more(hidden: int) -> Iterator[str]:
    if hidden:
        yield f"  and {hidden:,} more: use --all."
