"""The other names that books and programs give the quantities [claim.synonyms]."""

import re

from msgspec.structs import replace

from refcart.cart.settings import criterion_named
from refcart.errors import InputError
from refcart.worked.claims.formulas import OF_A_SPLIT
from refcart.worked.claims_file import Claim

# The quantity that each word stands for, and the criterion that it implies.
_MEANINGS = {
    "gini gini_index gini_impurity": ("impurity", "gini"),
    "entropy info information": ("impurity", "entropy"),
    "mse variance": ("impurity", "squared_error"),
    "mae": ("impurity", "absolute_error"),
    "misclassification classification_error": ("impurity", "misclassification"),
    "weighted_impurity": ("split_impurity", None),
    "weighted_gini gini_split": ("split_impurity", "gini"),
    "conditional_entropy weighted_entropy": ("split_impurity", "entropy"),
    "gain impurity_decrease": ("decrease", None),
    "gini_gain": ("decrease", "gini"),
    "information_gain info_gain": ("decrease", "entropy"),
    "variance_reduction": ("decrease", "squared_error"),
    "split_info intrinsic_information": ("split_information", None),
    "rss sse ssr": ("sum_of_squares", None),
    "sd std": ("standard_deviation", None),
    "sdr": ("standard_deviation_reduction", None),
    "improvement": ("improve", None),
    "feature_importance variable_importance": ("importance", None),
    "agree surrogate_agreement": ("agreement", None),
    "adj": ("adjusted_agreement", None),
    "n samples": ("rows", None),
    "tree_risk": ("branch_risk", None),
    "g effective_alpha": ("link_strength", None),
    "ccp_alpha": ("alpha", None),
    "se": ("standard_error", None),
}
SYNONYMS = {word: meaning for words, meaning in _MEANINGS.items() for word in words.split()}


def in_our_words(claim: Claim) -> Claim:
    """The claim with its quantity's own name, and with the criterion that a synonym implies."""
    word = re.sub("[ -]", "_", claim.quantity.lower())
    if word not in SYNONYMS:
        return replace(claim, quantity=word)
    quantity, criterion = SYNONYMS[word]
    settings = {"criterion": criterion, **claim.settings} if criterion else claim.settings
    if criterion and criterion_named(settings["criterion"]) != criterion:
        raise InputError(f"{claim.quantity} is by {criterion}, and takes no other criterion.")
    if f"split_{quantity}" in OF_A_SPLIT and (claim.split is not None or claim.lists_children):
        quantity = f"split_{quantity}"
    return replace(claim, quantity=quantity, settings=settings)
