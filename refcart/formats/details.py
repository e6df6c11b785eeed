"""The optional parts of the output of `refcart fit`: ties, link strengths and importances."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import lcm, log2
from typing import Literal

import msgspec

from refcart.cart.fitting import Fit, deferred_importances
from refcart.cart.importance import as_shares
from refcart.cart.pruning.selection import Selection
from refcart.cart.ties.summary import TieSummary
from refcart.exact import Exact, Number, decimal_text, exact_text
from refcart.exact.sums import total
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

_SAMPLED_LEAVES = 300
_BYTES_PER_LINK = 70


@dataclass(frozen=True)
class Details:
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
    document = _in_decimals(fit) if details.decimals else _detailed(fit_document(fit))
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


def _detailed(document: FitDocument) -> DetailedFit:
    return DetailedFit(**msgspec.structs.asdict(document))


def _rounded(number: Number) -> str:
    return decimal_text(number, DIGITS)


def _in_decimals(fit: Fit) -> DetailedFit:
    """The trees stay exact. The dialect lets an audit allow for the rounding of the rest."""
    document, risks = _detailed(trees_document(fit)), fit.path.step_risks
    document.digits, document.dialect = DIGITS, Dialect(input="exact", target="exact")
    document.path = [
        StepDocument(alpha=_rounded(s.alpha), leaves=s.leaves, risk=_rounded(risks.deferred(k)))
        for k, s in enumerate(fit.path)
    ]
    document.selection = _rounded_selection(fit.selection) if fit.selection else None
    return document


def _rounded_selection(selection: Selection) -> SelectionDocument:
    pairs = map(selection.risk_and_square, range(len(selection.rows)))
    rows = [EstimateDocument(risk=_rounded(a), se_squared=_rounded(b)) for a, b in pairs]
    return SelectionDocument(rows=rows, best=selection.best, chosen=selection.chosen)


def exact_size(fit: Fit) -> int:
    """Roughly the characters in the exact risks of the whole path, and of its selection.

    Each is a sum over a tree's leaves, whose denominators multiply unless they share factors.
    """
    path = fit.path
    middle = path[len(path) // 2]
    inner = (pair for node, pair in enumerate(path.shape) if pair and middle.keeps_split(node))
    leaves = [c for pair in inner for c in pair if not (path.shape[c] and middle.keeps_split(c))]
    spread = islice(leaves, 0, None, len(leaves) // _SAMPLED_LEAVES + 1)
    sample = [path.risks[leaf] for leaf in spread]
    half, whole = _length_of_sum(sample[::2]), _length_of_sum(sample)
    length = whole * (len(leaves) / max(len(sample), 1)) ** log2(max(whole / half, 1))
    # A held-out risk sums squares over every fold, and its SE² their squares.
    folds = (fit.selection.folds or 1) if fit.selection else 0
    return int(len(path) * length * (1 + 3 * min(folds, 10)))


def _length_of_sum(terms: Sequence[Exact]) -> int:
    fractions = [term for term in terms if isinstance(term, Fraction)]
    if len(fractions) < len(terms):
        return len(exact_text(total(terms)))
    return 1 + lcm(*(term.denominator for term in fractions)).bit_length() * 6 // 10


def links_size(fit: Fit) -> int:
    """Roughly the characters in the link strengths of every step."""
    return _BYTES_PER_LINK * sum(step.leaves - 1 for step in fit.path)
