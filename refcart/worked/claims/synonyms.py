"""The other names that books and programs give the quantities [claim.synonyms]."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from refcart.cart.settings import criterion_named
from refcart.errors import InputError
from refcart.worked.claims_file import Claim


class _Meaning(NamedTuple):
    quantity: str
    criterion: str | None = None
    of_a_split: str | None = None
    """What it means where the claim has a split."""


_MEANINGS = {
    "gini gini_index gini_impurity": _Meaning("impurity", "gini", "split_impurity"),
    "entropy info information": _Meaning("impurity", "entropy", "split_impurity"),
    "mse variance": _Meaning("impurity", "squared_error", "split_impurity"),
    "mae": _Meaning("impurity", "absolute_error", "split_impurity"),
    "misclassification classification_error": _Meaning(
        "impurity", "misclassification", "split_impurity"
    ),
    "weighted_impurity": _Meaning("split_impurity"),
    "weighted_gini gini_split": _Meaning("split_impurity", "gini"),
    "conditional_entropy weighted_entropy": _Meaning("split_impurity", "entropy"),
    "gain impurity_decrease": _Meaning("decrease"),
    "gini_gain": _Meaning("decrease", "gini"),
    "information_gain info_gain": _Meaning("decrease", "entropy"),
    "variance_reduction": _Meaning("decrease", "squared_error"),
    "split_info intrinsic_information": _Meaning("split_information"),
    "rss sse ssr": _Meaning("sum_of_squares", None, "split_sum_of_squares"),
    "sd std": _Meaning("standard_deviation", None, "split_standard_deviation"),
    "sdr": _Meaning("standard_deviation_reduction"),
    "improvement": _Meaning("improve"),
    "feature_importance variable_importance": _Meaning("importance"),
    "agree surrogate_agreement": _Meaning("agreement"),
    "adj": _Meaning("adjusted_agreement"),
    "n samples": _Meaning("rows"),
    "tree_risk": _Meaning("branch_risk"),
    "g effective_alpha": _Meaning("link_strength"),
    "ccp_alpha": _Meaning("alpha"),
    "se": _Meaning("standard_error"),
}
SYNONYMS = {word: meaning for words, meaning in _MEANINGS.items() for word in words.split()}


def in_our_words(claim: Claim) -> Claim:
    """The claim with its quantity's own name, and with the criterion that a synonym implies."""
    word = re.sub("[ -]", "_", claim.quantity.lower())
    if word not in SYNONYMS:
        return replace(claim, quantity=word)
    quantity, criterion, of_a_split = SYNONYMS[word]
    settings = {"criterion": criterion, **claim.settings} if criterion else claim.settings
    if criterion and criterion_named(settings["criterion"]) != criterion:
        raise InputError(f"{claim.quantity} is by {criterion}, and takes no other criterion.")
    if of_a_split and (claim.split is not None or claim.lists_children):
        quantity = of_a_split
    return replace(claim, quantity=quantity, settings=settings)
