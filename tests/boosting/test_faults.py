"""Each check is seen to fail: on faults that no number gives away, and on a changed number."""

import json
from fractions import Fraction

import numpy as np
import pytest

import refcart
from refcart.libraries.readers import read_ensemble
from tests.boosting import booster
from tests.boosting.damage import damaged, every_damage
from tests.boosting.models import KINDS, LIGHTGBM, TAKE_NAN, XGBOOST, kinds, marked, model, table


def wrong(report):
    return {(f.rule, f.cause) for f in report.noted if f.verdict == "wrong"}


@pytest.mark.parametrize("logistic", [False, True])
def test_a_sound_booster_by_brute_force_passes(logistic):
    X, y = table(2 * logistic, 60, with_nan=True)
    report = refcart.audit(booster.boost(X, y, logistic)[0], X, y, **booster.SETTINGS)
    assert report.passed and report.decided == report.nodes > 15


@pytest.mark.parametrize(
    ("fault", "rule", "cause"),
    [
        ("second best", "boost.split", "not-optimal"),
        ("early stop", "boost.stop", "early-stop"),
        ("too deep", "boost.shape", "late-stop"),
        ("no gain", "boost.min-gain", "late-stop"),
        ("light child", "boost.children", "small-child"),
        ("no lambda", "boost.value", "wrong-number"),
    ],
)
@pytest.mark.parametrize("places", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_one_bad_decision_is_the_only_finding(fault, rule, cause, places):
    """[boost.gradients]: the rounds after it rest on the model's own margins, and so are sound."""
    X, y = table(2 * (logistic := fault != "too deep"), 60, with_nan=True)
    X = X.round(1) if logistic else X.round()
    nodes = range(5, 13) if fault == "too deep" else range(9)
    wheres = ((number, node) for node in nodes for number in (1, 0))
    models = ((w, *booster.boost(X, y, logistic, 2, fault, w)) for w in wheres)
    planted = [each for each, _ in zip((m for m in models if m[2]), range(places), strict=False)]
    assert planted
    for (number, node), document, _ in planted:
        found = refcart.audit(document, X, y, **booster.SETTINGS).findings
        failures = [(f.rule, f.cause, f.tree, f.node) for f in found if f.verdict == "wrong"]
        assert (rule, cause, f"tree {number}", node) in failures
        assert {each[2] for each in failures} == {f"tree {number}"}


def test_a_finding_shows_its_working_and_its_cost():
    X, y = [[x] for x in range(1, 9)], [2, 3, 1, 4, 10, 12, 9, 15]
    nodes = [(1, 2, 0, 3.5, 0, 81 / 16 + 47.5**2 / 6 - 2704 / 9, 8, 52 / 9)]
    nodes += [(-1, -1, 0, 9 / 32, 0, 0, 3, 0), (-1, -1, 0, 47.5 / 24, 0, 0, 5, 0)]
    report = refcart.audit(booster.document([nodes], 1, start=0.5), X, y, eta=0.25)
    first = report.findings[0]
    assert (first.rule, first.exact) == ("boost.split", "x0 <= 4.5")
    assert "G_L = -8, H_L = 4 (4 rows); G_R = -44, H_R = 4 (4 rows); λ = 1" in first.message
    assert "64/5 + 1936/5 - 2704/9 = 896/9" in first.message
    assert first.cost == (400 - Fraction(81, 16) - Fraction(95, 2) ** 2 / 6) / 8


@pytest.mark.slow
@pytest.mark.parametrize("kind", kinds(*KINDS[:5]))
@pytest.mark.parametrize("classes", [0, 3])
def test_any_one_changed_number_is_found_in_its_round(kind, classes):
    """[boost.numbers] [boost.gain] [boost.threshold] [boost.after-fault]"""
    X, y = table(classes, 150, with_nan=kind in TAKE_NAN)
    fitted = model(kind, classes, 2, max_depth=2).fit(X, y)
    tried = list(every_damage(fitted, X, [0, 2 * max(classes, 1) - 1]))
    assert len(tried) >= 18
    for number, node, how, other in tried:
        failures = {f.tree for f in refcart.audit(other, X, y).noted if f.verdict == "wrong"}
        assert failures - {"tree"} == {f"tree {number}"}, (number, node, how)


@pytest.mark.slow
@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm", "histogram"))
def test_at_a_real_size(kind):
    X, y = table(2, 20_000)
    fitted = model(kind, True, 8).fit(X, y)
    assert refcart.audit(fitted, X, y).passed
    last = len(read_ensemble(fitted).trees[7].left) - 1
    assert wrong(refcart.audit(damaged(fitted, X, 7, last, "leaf"), X, y)) == {
        ("boost.value", "wrong-number")
    }


@pytest.mark.parametrize(
    ("kind", "trained", "claimed", "due"),
    [
        ("histogram", {"max_features": 0.3}, {"max_features": 1.0}, ("boost.split", "not-optimal")),
        ("histogram", {}, {"min_samples_leaf": 30}, ("boost.children", "small-child")),
        ("histogram", {}, {"max_leaf_nodes": 4}, ("boost.shape", "late-stop")),
        ("histogram", {"max_depth": 2}, {"max_depth": 3}, ("boost.stop", "early-stop")),
        ("gradient", {"subsample": 0.5}, {"random_state": 1}, ("boost.count", "wrong-number")),
        ("gradient", {}, {"min_impurity_decrease": 0.1}, ("boost.min-gain", "late-stop")),
        ("gradient", {}, {"min_samples_split": 100}, ("boost.children", "late-stop")),
    ],
)
def test_a_model_that_was_grown_otherwise_than_it_says(kind, trained, claimed, due):
    """[boost.split] [boost.min-gain] [boost.children] [boost.shape]"""
    X, y = table()
    found = wrong(
        refcart.audit(model(kind, rounds=2, **trained).fit(X, y).set_params(**claimed), X, y)
    )
    assert due in found


@pytest.mark.parametrize(
    ("kind", "trained", "claimed", "due"),
    [
        *(
            pytest.param("xgboost-hist", *row, marks=XGBOOST)
            for row in [
                ({"max_leaves": 8}, {"grow_policy": "lossguide"}, "out-of-order"),
                (
                    {"max_leaves": 8, "grow_policy": "lossguide"},
                    {"grow_policy": "depthwise"},
                    "early-stop",
                ),
                ({"gamma": 2}, {"gamma": 1}, "early-stop"),
                ({"colsample_bynode": 0.34}, {"colsample_bynode": 0.67}, "not-optimal"),
                ({"max_cat_to_onehot": 50}, {"max_cat_to_onehot": 4}, "not-optimal"),
            ]
        ),
        *(
            pytest.param("lightgbm", *row, marks=LIGHTGBM)
            for row in [
                ({}, {"min_data_in_leaf": 15}, "not-optimal"),
                ({}, {"min_data_in_leaf": 30}, "small-child"),
                ({"num_leaves": 5}, {"num_leaves": 6}, "early-stop"),
                ({"max_cat_threshold": 3}, {"max_cat_threshold": 32}, "not-optimal"),
            ]
        ),
    ],
)
def test_a_booster_that_was_grown_otherwise_than_is_claimed(kind, trained, claimed, due):
    """[boost.order] [boost.stop]"""
    import pandas as pd

    X, y = table(2, 600)
    X = pd.DataFrame(X).add_prefix("x")
    X["x0"] = pd.qcut(X["x0"], 12, labels=list("lakbjcidhegf"))
    X["x0"] = X["x0"].astype(str).astype("category")
    extra = {} if kind == "lightgbm" else {"enable_categorical": True}
    fitted = model(kind, True, 4, **trained, **extra).fit(X, y)
    assert refcart.audit(fitted, X, y).passed
    assert due in {cause for _, cause in wrong(refcart.audit(fitted, X, y, **claimed))}


@marked(XGBOOST)
def test_pruning_keeps_what_lies_above_a_good_split():
    X = np.array([[a, b] for a in (0, 1) for b in (0, 1)] * 5 + [[0, 0], [0, 0], [1, 0]])
    y = 4.0 * (X[:, 0] ^ X[:, 1])
    assert refcart.audit(model("xgboost-exact", rounds=1, gamma=5).fit(X, y), X, y).passed
    stopped = model("xgboost-hist", rounds=1, gamma=5).fit(X, y)
    assert refcart.audit(stopped, X, y).passed
    report = refcart.audit(stopped, X, y, tree_method="exact")
    assert wrong(report) == {("boost.stop", "pruned-too-much")}


@marked(XGBOOST)
@pytest.mark.parametrize(
    ("scale", "shift", "settings", "cause"),
    [
        (1e-5, 0, {}, "gain-floor"),
        (1, 3e4, {"base_score": 0, "reg_lambda": 0}, "float-error"),
        (1, 1e9, {}, "float-error"),
    ],
)
def test_real_loss_is_harmful_though_rounding_explains_it(scale, shift, settings, cause):
    """[boost.harm] [boost.targets]"""
    X, y = table()
    y = y * scale + shift
    report = refcart.audit(model("xgboost-hist", rounds=1, **settings).fit(X, y), X, y)
    assert (report.verdict, report.findings[0].cause) == ("harmful", cause)


@marked(XGBOOST)
def test_a_changed_leaf_is_found_even_without_the_rows():
    """[boost.consistent]"""
    X, y = table()
    fitted = model("xgboost-hist", rounds=2, max_depth=1, subsample=0.5).fit(X, y)
    report = refcart.audit(damaged(fitted, X, 1, 2, "leaf"), X, y)
    assert wrong(report) == {("boost.consistent", "mismatch")}


def test_the_start_the_side_of_unseen_values_and_the_predictions():
    """[boost.start] [boost.unseen] [boost.predictions]"""
    X, y = table()
    fitted = model("histogram", rounds=1).fit(X, y)
    fitted._predictors[0][0].nodes["missing_go_to_left"][0] ^= 1
    assert wrong(refcart.audit(fitted, X, y)) == {("boost.unseen", "wrong-side")}
    fitted = model("histogram", rounds=1).fit(X, y)
    fitted.predict = lambda X, predict=fitted.predict: predict(X) + 1e-9
    assert wrong(refcart.audit(fitted, X, y)) == {("boost.predictions", "wrong-number")}
    fitted._baseline_prediction += 1e-6
    assert ("boost.start", "wrong-number") in wrong(refcart.audit(fitted, X, y))


def test_the_numbers_that_no_prediction_uses():
    """[boost.cover] [boost.inner-value] [boost.count] [boost.bins]"""
    X, y = table()
    for name, rule in (("weighted_n_node_samples", "boost.cover"), ("value", "boost.inner-value")):
        fitted = model("gradient", rounds=1).fit(X, y)
        getattr(fitted.estimators_[0, 0].tree_, name)[1] *= 1 + 1e-9
        assert wrong(refcart.audit(fitted, X, y)) == {(rule, "wrong-number")}
    fitted = model("histogram", rounds=1).fit(X, y)
    fitted._predictors[0][0].nodes["count"][1] += 1
    fitted._predictors[0][0].nodes["num_threshold"][0] += 1e-9
    due = {("boost.count", "wrong-number"), ("boost.threshold", "misplaced-threshold")}
    assert wrong(refcart.audit(fitted, X, y)) == due


@pytest.mark.filterwarnings("ignore:invalid value encountered in subtract")
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_a_wild_leaf_is_wrong(value):
    X, y = table(3)
    fitted = model("histogram", True, 2).fit(X, y)
    fitted._predictors[0][1].nodes["value"][-1] = value
    report = refcart.audit(fitted, X, y)
    assert ("boost.value", "wrong-number") in wrong(report)
    assert json.dumps(str(report))


@pytest.mark.parametrize("classes", [0, 3])
def test_adaboost(classes):
    """[boost.adaboost] [bound.adaboost]"""
    X, y = table(classes, 60)

    def fitted():
        return model("ada", classes, 3).fit(X, y)

    assert refcart.audit(fitted(), X, y).passed
    for name in ("estimator_weights_", "estimator_errors_"):
        getattr(other := fitted(), name)[2] *= 1 + 1e-9
        assert wrong(refcart.audit(other, X, y)) == {("boost.adaboost", "wrong-number")}
    (other := fitted()).estimators_[2].tree_.threshold[0] += 0.5
    assert "estimators_[2]" in {
        f.tree for f in refcart.audit(other, X, y).noted if f.verdict == "wrong"
    }


def test_a_classifier_may_clear_all_its_inner_values_but_not_change_one():
    """[boost.inner-value]"""
    from sklearn.ensemble import GradientBoostingClassifier

    X = np.random.default_rng(0).normal(size=(60, 2))
    y = X[:, 0] * X[:, 1] > 0
    model = GradientBoostingClassifier(n_estimators=1, random_state=0).fit(X, y)
    tree = model.estimators_[0, 0].tree_
    tree.value[tree.children_left >= 0] = 0
    assert refcart.audit(model, X, y).passed
    tree.value[0] = 0.25
    assert refcart.audit(model, X, y).verdict == "wrong"
