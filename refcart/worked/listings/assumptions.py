"""The settings under which a listing is judged, since it prints few of them [listing.settings]."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from refcart.cart.settings import Settings, default_criterion, task_of
from refcart.errors import InputError
from refcart.worked.claims_file import Listing
from refcart.worked.listings.model import Listed
from refcart.worked.sources import Source

_OF_SURROGATES = ("max_surrogates", "min_samples_surrogate")


@dataclass(frozen=True)
class Assumptions:
    given: dict[str, Any]
    """What the user gave, what the listing shows, and the program's defaults."""
    settings: Settings
    weighted: bool
    """Whether a node's weight may differ from its n."""
    counts_rows: bool
    """Whether a node's loss is a number of rows."""
    classes: list[str]
    """The classes in the order of the printed shares, if the user gave that."""


def assumptions(listed: Listed, entry: Listing, source: Source) -> Assumptions:
    file = source.file
    program, task = listed.program, listed.task
    if task is None and file.data is not None:
        task = source.data(None, bool(program.drops_rows)).table.task
    is_regression = task == "regression"
    given = {
        "criterion": default_criterion("regression") if is_regression else program.class_criterion
    }
    given |= listed.settings | file.settings | entry.settings
    dialect = program.dialect
    given |= _size_limits(listed, given)
    if task_of(given["criterion"]) == "classification" and dialect.prune_risk != "criterion":
        given["prune_risk"] = dialect.prune_risk
    fixed = _OF_SURROGATES if dialect.missing == "surrogate" else ()
    own = {name: getattr(dialect, name) for name in (*fixed, "limits")}
    always: dict[str, Any] = {"missing": "surrogate"} if fixed else {}
    # R prints its deviances and improvements in natural logarithms.
    always |= {"log_base": "e"} if program.drops_rows else {}
    settings = Settings.of(own | given | always)
    if task not in (None, settings.task):
        raise InputError(f"The listing is of {task}, which {settings.criterion} is not for.")
    stated = given.keys() & {"priors", "loss"}
    stated |= {"weights"} if file.weights or "class_weight" in given else set()
    unknown = [key for key in listed.unshown_keys if key not in stated]
    if listed.task == "classification" and _shows_fractional_errors(listed) and not stated:
        unknown = unknown or ["priors, loss or weights"]
    shows_weights = _shows_weights(listed)
    if shows_weights and not stated:
        unknown = unknown or ["class_weight or weights"]
    if file.data is not None and listed.unsupported:
        raise InputError(
            f"The tree was fitted with {listed.unsupported}, which refcart cannot follow. "
            "Check it without the data."
        )
    if file.data is not None and unknown:
        raise InputError(
            f"The tree was fitted with {unknown[0]}. Give that too, as a key or an option."
        )
    costs = {*stated, *unknown}
    weighted = entry.weighted or bool(costs - {"loss"}) or shows_weights
    counts_rows = task == "classification" and not weighted and not costs
    return Assumptions(given, settings, weighted, counts_rows, list(map(str, file.classes or ())))


def _shows_fractional_errors(listed: Listed) -> bool:
    """R gives all losses decimals if one needs them, which takes weights, priors or losses."""
    losses = [node.loss for node in listed.nodes if node.loss] or listed.root_error[:1]
    return bool(losses) and not any(loss.text.isdecimal() for loss in losses)


def _shows_weights(listed: Listed) -> bool:
    """Whether the class weights of most nodes do not add up to their n."""
    sizes = [(node.n, node.weights) for node in listed.nodes if node.n and node.weights]
    unlike = sum(n.value != sum(weight.value for weight in weights) for n, weights in sizes)
    return unlike > max(1, len(sizes) / 2)


def _size_limits(listed: Listed, given: dict[str, Any]) -> dict[str, Any]:
    if listed.program.defaults is None:
        return {}
    own = Settings.of(listed.program.defaults(given))
    split, leaf = own.min_samples_split or Fraction(0), own.min_samples_leaf or Fraction(0)
    if not given.keys() & {"min_samples_split", "min_samples_leaf"}:
        # A smaller node than the defaults allow shows that they were not used.
        sizes = [(node.n.value, node.children) for node in listed.nodes if node.n]
        split = min([split, *(n for n, children in sizes if children)])
        leaf = min([leaf, *(n for n, _ in sizes[1:])])
    return {"min_samples_split": split, "min_samples_leaf": leaf}
