"""The settings under which a listing is judged, since it prints few of them [listing.settings]."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from refcart.cart.settings import Settings, default_criterion
from refcart.errors import InputError
from refcart.worked.claims_file import Listing
from refcart.worked.listings.model import Listed
from refcart.worked.sources import Source

_RPART_SPLIT, _RPART_LEAF = 20, 7
_AS_RPART = {"missing": "surrogate", "max_surrogates": 5, "min_samples_surrogate": 2}


@dataclass(frozen=True)
class Assumptions:
    given: dict[str, Any]
    """By the user, by rpart's call, or as the program's defaults."""
    settings: Settings
    weighted: bool
    """Whether a node's weight may differ from its n."""
    counts_rows: bool
    """Whether a node's loss is a number of rows."""


def assumptions(listed: Listed, entry: Listing, source: Source) -> Assumptions:
    file = source.file
    task = listed.task if file.data is None else source.table(listed.task).task
    given = {"criterion": default_criterion(task or "classification")}
    given |= listed.settings | file.settings | entry.settings
    if listed.program == "rpart":
        given |= _rparts_defaults(listed, Settings.of(given))
    settings = Settings.of(given | (_AS_RPART if listed.program == "rpart" else {}))
    if task not in (None, settings.task):
        raise InputError(f"The listing is of {task}, which {settings.criterion} is not for.")
    stated = given.keys() & {"priors", "loss"}
    stated |= {"weights"} if file.weights or "class_weight" in given else set()
    unknown = [key for key in listed.hidden if key not in stated]
    if listed.has_fractional_errors and not stated:
        unknown = unknown or ["priors, loss or weights"]
    if file.data is not None and unknown:
        raise InputError(
            f"The tree was fitted with {unknown[0]}. Give that too, as a key or an option."
        )
    costs = {*stated, *unknown}
    weighted = entry.weighted or bool(costs - {"loss"})
    counts_rows = task == "classification" and not weighted and not costs
    return Assumptions(given, settings, weighted, counts_rows)


def _rparts_defaults(listed: Listed, stated: Settings) -> dict[str, Any]:
    split, leaf = stated.min_samples_split, stated.min_samples_leaf
    if split is None and leaf is None:
        # A smaller node than the defaults allow shows that they were not used.
        sizes = [(node.n.value, node.children) for node in listed.nodes if node.n]
        split = min([Fraction(_RPART_SPLIT), *(n for n, children in sizes if children)])
        leaf = min([Fraction(_RPART_LEAF), *(n for n, _ in sizes[1:])])
    return {
        "min_samples_split": 3 * (leaf or 0) if split is None else split,
        "min_samples_leaf": round((split or 0) / 3) if leaf is None else leaf,
        **({"prune_risk": "misclassification"} if stated.task == "classification" else {}),
    }
