"""The optional parts of the output of `refcart fit`: ties, link strengths and importances."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from refcart.cart.fitting import Fit, deferred_importances
from refcart.cart.importance import as_shares
from refcart.cart.ties.summary import TieSummary
from refcart.exact import Number, decimal_text, exact_text
from refcart.formats.documents import (
    Dialect,
    Document,
    EstimateDocument,
    FitDocument,
    SelectionDocument,
    SplitDocument,
    StepDocument,
)
from refcart.formats.writing import fit_document, split_document, trees_document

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
    text = _rounded if details.decimals else exact_text
    plain = _in_decimals(fit) if details.decimals else fit_document(fit)
    document = DetailedFit(**msgspec.structs.asdict(plain))
    document.digits = DIGITS if details.decimals else None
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


def _rounded(number: Number) -> str:
    return decimal_text(number, DIGITS)


def _in_decimals(fit: Fit) -> FitDocument:
    """The fit with its path and selection rounded. Its dialect lets an audit allow for that."""
    document, risks = trees_document(fit), fit.path.step_risks
    document.dialect = Dialect(input="exact", target="exact")
    document.path = [
        StepDocument(alpha=_rounded(s.alpha), leaves=s.leaves, risk=_rounded(risks.deferred(k)))
        for k, s in enumerate(fit.path)
    ]
    if selection := fit.selection:
        pairs = map(selection.risk_and_square, range(len(selection.rows)))
        rows = [EstimateDocument(risk=_rounded(a), se_squared=_rounded(b)) for a, b in pairs]
        document.selection = SelectionDocument(
            rows=rows, best=selection.best, chosen=selection.chosen
        )
    return document
