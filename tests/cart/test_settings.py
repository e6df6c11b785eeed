"""A bad setting gets a message that names it and says what is allowed."""

import math

import pytest

import refcart

X, CLASSES, NUMBERS = [[1], [2], [3], [4]], ["a", "a", "b", "b"], [1, -2, 3, 4]


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (CLASSES, {"weights": [1, -1, 1, 1]}, "weights must be 0 or more.*row 2"),
        (CLASSES, {"weights": [0, 0, 0, 0]}, "weight zero"),
        (CLASSES, {"weights": [1, math.inf, 1, 1]}, "weights"),
        (CLASSES, {"priors": ["0.5", "0.6"]}, "priors must sum to.* 1, not 11/10"),
        (CLASSES, {"priors": [1]}, "priors must have one number for each class"),
        (CLASSES, {"priors": [1, 0]}, "priors must be above 0"),
        (CLASSES, {"priors": {"a": "1/2", "c": "1/2"}}, "class in priors.*a, b"),
        (NUMBERS, {"priors": [1]}, "priors needs classes"),
        (CLASSES, {"loss": [[0, 1]]}, "loss must be a square matrix"),
        (CLASSES, {"loss": [[0, 1, 1], [1, 0, 1], [1, 1, 0]]}, "loss must be 2 by 2"),
        (CLASSES, {"loss": [[1, 1], [1, 0]]}, "loss must have 0 on its diagonal"),
        (CLASSES, {"loss": [[0, -1], [1, 0]]}, "loss must be .*at least 0"),
        (CLASSES, {"class_weight": "even"}, "class_weight must"),
        (CLASSES, {"class_weight": [1, -1]}, "class_weight must be .*at least 0"),
        ([[k, k] for k in CLASSES], {"class_weight": "balanced"}, "class_weight needs a single"),
        (CLASSES, {"folds": 5}, r"folds must be from 2 to the number of rows \(4\)"),
        (CLASSES, {"folds": 1}, "folds must be from 2"),
        (CLASSES, {"folds": [0, 1]}, "folds has 2 entries for 4 rows"),
        (CLASSES, {"folds": [7, 7, 7, 7]}, "folds must .* at least 2"),
        (CLASSES, {"folds": "all"}, "folds must be .*'loo'"),
        (CLASSES, {"folds": 2, "seed": -1}, "seed must be .*at least 0"),
        (NUMBERS, {"folds": 2, "stratify": True}, "stratify needs .*classes"),
        (CLASSES, {"folds": 2, "validation": (X, CLASSES)}, "folds or a validation set"),
        (NUMBERS, {"criterion": "poisson"}, "poisson needs targets of 0 or more.*row 2"),
        (CLASSES, {"criterion": "ginni"}, "criterion 'ginni'.*'gini'"),
        (CLASSES, {"max_dept": 2}, "setting 'max_dept'.*'max_depth'"),
        (CLASSES, {"max_depth": -1}, "max_depth must be a whole number of at least 0"),
        (CLASSES, {"max_depth": 1.5}, "max_depth must be a whole number"),
        (CLASSES, {"max_leaf_nodes": 0}, "max_leaf_nodes must be .*at least 1"),
        (CLASSES, {"min_samples_leaf": 0.25}, "min_samples_leaf .*whole number"),
        (CLASSES, {"min_weight_fraction_leaf": 0.6}, "min_weight_fraction_leaf .*0 to 1/2"),
        (CLASSES, {"min_impurity_decrease": -1}, "min_impurity_decrease .*at least 0"),
        (CLASSES, {"ccp_alpha": math.nan}, "ccp_alpha must be .*at least 0"),
        (CLASSES, {"ccp_alpha": 0, "cp": 0}, "ccp_alpha or cp"),
        (CLASSES, {"se_rule": -1}, "se_rule .*at least 0"),
        (CLASSES, {"log_base": 3}, "log_base 3.*2, e, 10"),
        (CLASSES, {"zero_gain": "go"}, "zero_gain .*split, stop"),
        (CLASSES, {"missing": "drop"}, "missing .*best_side, surrogate"),
        (NUMBERS, {"prune_risk": "gini"}, "prune_risk .*squared_error"),
        (NUMBERS, {"cv_loss": "zero_one"}, "cv_loss .*squared, absolute"),
    ],
)
def test_bad_setting(y, settings, message):
    with pytest.raises(refcart.InputError, match=message):
        refcart.fit(X, y, search="plain", **settings)
