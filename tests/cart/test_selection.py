"""Folds and cross-validation, against the spec's recipe and a scikit-learn loop."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import refcart
from tests.needs import needs
from tests.oracle import seeded_folds


def folds_of(fit):
    fold_of = {row: fold for fold, rows in enumerate(fit.held_out) for row in rows.tolist()}
    return [fold_of[row] for row in sorted(fold_of)]


@pytest.mark.parametrize("seed", [0, 1, 42, 2147483645, 2147483646, 10**30])
@pytest.mark.parametrize("stratify", [False, True])
def test_seeded_folds_follow_the_recipe(seed, stratify):
    """[select.folds]"""
    y, weights = list("abcabbaacbbabbca"), [1, 0, *[2] * 13, 0]
    X = [[row] for row in range(len(y))]
    fit = refcart.fit(X, y, weights=weights, folds=4, seed=seed, stratify=stratify, max_depth=0)
    labels = [label for label, weight in zip(y, weights, strict=True) if weight]
    assert folds_of(fit) == seeded_folds(14, 4, seed, labels if stratify else None)


def test_leaving_one_out_of_a_mean():
    """[select.risk]: each error is n/(n - 1) times the distance from the mean."""
    y = [3, 1, 4, 1, 5, 9]
    fit = refcart.fit([[0]] * 6, y, folds="loo", search="plain")
    assert fit.selection.rows[0].risk * 25 == fit.tree.root.impurity * 36


@needs(module="sklearn")
@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "gini", "entropy"])
def test_risks_agree_with_a_scikit_learn_loop(criterion):
    """[select.fold-trees] [select.risk] [select.standard-error] [importance.decrease]"""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    rng = np.random.default_rng(0)
    X = rng.permutation(4 * 90).reshape(90, 4).astype(float)
    signal = X[:, 0] + X[:, 1] + rng.normal(0, 80, 90)
    classifies = criterion in ("gini", "entropy")
    y = (signal > 360).astype(int) if classifies else np.abs(signal).round()
    # Uneven weights and a least leaf keep ties out.
    weights, folds = rng.integers(500, 1500, 90) / 1024, np.arange(90) % 3
    settings = {"criterion": criterion, "min_samples_leaf": 8, "max_depth": 3}
    model = DecisionTreeClassifier if classifies else DecisionTreeRegressor

    def grown(rows, alpha=0.0):
        tree = model(**settings, ccp_alpha=alpha, random_state=0)
        return tree.fit(X[rows], y[rows], sample_weight=weights[rows])

    alphas = model(**settings).cost_complexity_pruning_path(X, y, weights).ccp_alphas
    fit = refcart.fit(X, y, weights=weights, folds=folds, search="plain", **settings)
    assert [float(step.alpha) for step in fit.path] == pytest.approx(list(alphas))
    assert list(map(float, fit.importances())) == pytest.approx(
        grown(folds >= 0).feature_importances_
    )
    means = [*(np.sqrt(a * b) for a, b in pairwise(alphas)), 1e300]
    assert len(means) >= 3
    for alpha, row in zip(means, fit.selection.rows, strict=True):
        predicted = np.empty(90)
        for fold in range(3):
            predicted[folds == fold] = grown(folds != fold, alpha).predict(X[folds == fold])
        losses = (predicted - y) ** 2
        risk = np.average(losses, weights=weights)
        variance = np.average((losses - risk) ** 2, weights=weights)
        assert float(row.risk) == pytest.approx(risk, rel=1e-12)
        assert float(row.se_squared) == pytest.approx(variance / weights.sum(), rel=1e-12)


@pytest.mark.parametrize("fit", [refcart.fit, refcart.reference.fit])
@pytest.mark.parametrize("base_score", [0, 105, -7])
def test_a_held_out_row_is_predicted_by_the_base_score_and_the_value(fit, base_score):
    """[select.loss]: with no penalty, b + value is the mean, whatever b is.

    Left out, x = 4 falls on the threshold and goes left, and alone errs, by 10. The root errs by 6.
    """
    X, y = range(1, 7), [100, 100, 100, 110, 110, 110]
    given = {"criterion": "second_order", "base_score": base_score}
    selection = fit(X, y, folds="loo", **given).selection
    assert [row.risk for row in selection.rows] == [Fraction(100, 6), 36]
    assert fit(X, y, validation=(X, y), **given).selection.rows[0].risk == 0
