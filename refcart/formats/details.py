"""The optional parts of the output of `refcart fit`: ties, link strengths and importances."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import msgspec

from refcart.cart.fitting import Fit, deferred_importances
from refcart.cart.importance import as_shares
from refcart.cart.ties.summary import TieSummary
from refcart.exact import Number
from refcart.formats.documents import Document, FitDocument, SplitDocument
from refcart.formats.writing import fit_document, number_text, split_document

DIGITS = 17
"""The significant digits of a rounded number, which are enough to tell any two doubles apart."""


@dataclass(frozen=True)
class Details:
    """Which optional parts were asked for."""

    ties: bool = False
    links: bool = False
    importances: bool = False
    surrogates: bool = False
    decimals: bool = False


class LinkStrength(Document, kw_only=True):
    node: int
    g: str


class DetailedFit(FitDocument, kw_only=True):
    """A fit with its optional parts. Nodes are numbered as in T_max."""

    ties: list[list[SplitDocument]] | None = None
    links: list[list[LinkStrength]] | None = None
    importance: dict[str, list[str]] | None = None
    importance_swaps: list[tuple[int, int]] | Literal["any"] | None = None
    """The neighbours in the order of importance that a tie could swap."""
    tie_summary: TieSummary | None = None
    digits: int | None = None
    """If given, the path, selection, links and importances are rounded to so many digits."""


def importances(fit: Fit) -> dict[str, list[Number]]:
    """Each kind of importance. `surrogate`, which is rpart's, only if the tree has surrogates."""
    decrease = fit._decreases
    kinds = {"share": as_shares(decrease), "decrease": decrease}
    if fit.settings.missing == "surrogate":
        kinds["surrogate"] = deferred_importances(fit.tree, "surrogate")
    return kinds


def detailed_document(fit: Fit, details: Details) -> DetailedFit:
    digits = DIGITS if details.decimals else None
    text = partial(number_text, digits=digits)
    document = DetailedFit(**msgspec.structs.asdict(fit_document(fit, digits)), digits=digits)
    if details.ties:
        document.tie_summary = fit.ties
        document.ties = [
            [split_document(split, fit.table.columns) for split in fit.optimal_splits(index)]
            if node.split
            else []
            for index, node in enumerate(fit.unpruned.nodes)
        ]
    if details.links:
        document.links = [
            [LinkStrength(node=link.node, g=text(link.strength)) for link in step.links]
            for step in fit.path
        ]
    if details.importances:
        kinds = importances(fit).items()
        document.importance = {kind: list(map(text, numbers)) for kind, numbers in kinds}
        document.importance_swaps = "any" if (swaps := fit.importance_swaps()) is None else swaps
    return document
