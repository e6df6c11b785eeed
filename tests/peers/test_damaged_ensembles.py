"""Each parameter and fitted attribute of an ensemble, changed after the fit. None may pass."""

import copy
import warnings
from functools import cache

import numpy as np
import pytest
from sklearn import datasets
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.metrics import mean_absolute_error
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import refcart

pytestmark = pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")

X, CLASSES = (part[10::4] for part in datasets.load_iris(return_X_y=True))
NUMBERS = np.arange(35.0) % 7 + CLASSES
KINDS = [RandomForestClassifier, RandomForestRegressor, BaggingClassifier, BaggingRegressor]
FORESTS = KINDS[:2]


def targets(kind):
    return CLASSES if hasattr(kind, "predict_proba") else NUMBERS


@cache
def _sound(kind, seed):
    with warnings.catch_warnings(action="ignore"):  # Some rows are in every tree's sample.
        return kind(n_estimators=3, oob_score=True, random_state=seed).fit(X, targets(kind))


def sound(kind, seed=0):
    return copy.deepcopy(_sound(kind, seed))


def wrong_rules(model, weights=None):
    report = refcart.audit(model, X, targets(type(model)), weights)
    with pytest.raises(refcart.VerdictError):
        report.raise_for_verdict()
    return {rule for rule, verdict in +report.checks if verdict == "wrong"}


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("kind", KINDS)
def test_the_undamaged_ensembles_pass(kind, seed):
    refcart.audit(sound(kind, seed), X, targets(kind)).raise_for_verdict()


OTHER_VALUES = {
    "n_estimators": [2, 4],
    "max_depth": [2, 50],
    "min_samples_split": [3],
    "min_samples_leaf": [2],
    "min_weight_fraction_leaf": [1e-9],
    "max_features": [1, 3],
    "max_leaf_nodes": [500],
    "min_impurity_decrease": [1e-12],
    "ccp_alpha": [1e-12],
    "class_weight": [{0: 100, 1: 1, 2: 1}, "balanced", "balanced_subsample"],
    "monotonic_cst": [[1, 0, 0, 0]],
    "categorical_features": [[0]],
    "bootstrap": [False],
    "bootstrap_features": [True],
    "max_samples": [34, 0.5],
    "random_state": [1],
}
# These change nothing in a fitted model, or are tried in tests of their own.
NOT_VARIED = {"n_jobs", "verbose", "warm_start", "oob_score", "criterion", "estimator"}


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (kind, name, value)
        for kind in KINDS
        for name in sorted(kind().get_params().keys() - NOT_VARIED)
        for value in OTHER_VALUES[name]
    ],
)
def test_another_parameter_does_not_pass(kind, name, value):
    """[ensemble.parameters]"""
    assert wrong_rules(sound(kind).set_params(**{name: value})) or name == "monotonic_cst"


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (RandomForestClassifier, {"criterion": "entropy"}),
        (RandomForestRegressor, {"criterion": "poisson"}),
        (BaggingClassifier, {"estimator": DecisionTreeClassifier(class_weight="balanced")}),
        (BaggingRegressor, {"estimator": DecisionTreeRegressor(max_depth=50)}),
    ],
)
def test_another_kind_of_tree_is_wrong(kind, change):
    assert "ensemble.parameters" in wrong_rules(sound(kind).set_params(**change))


def test_the_trees_are_held_to_the_forests_limits_and_not_to_their_own():
    assert "stop.max-depth" in wrong_rules(sound(RandomForestRegressor).set_params(max_depth=2))


@pytest.mark.parametrize("kind", KINDS)
def test_weights_that_the_fit_never_had_are_wrong(kind):
    assert wrong_rules(sound(kind), np.arange(35) % 2 * 1000.0)


def _nudged(number):
    return number + 1e-9


def _nudged_once(numbers):
    numbers = numbers.copy()
    numbers.flat[np.nanargmax(numbers)] += 1e-9
    return numbers


ATTRIBUTE_DAMAGES = {
    "estimators_": [
        lambda trees: trees[:1] * 3,
        lambda trees: [copy.deepcopy(trees[0]) for _ in trees],
        lambda trees: trees[::-1],
        lambda trees: trees[:2],
        lambda trees: [],
    ],
    "estimators_features_": [lambda lists: [each[::-1] for each in lists], lambda lists: lists[1:]],
    "classes_": [lambda classes: classes[::-1], lambda classes: classes[:2]],
    "n_classes_": [lambda count: count + 1],
    "n_outputs_": [lambda count: count + 1],
    "n_features_in_": [lambda count: count + 1],
    "is_categorical_": [lambda mask: np.array([True, False, False, False])],
    "oob_score_": [_nudged, lambda score: np.nan],
    "oob_prediction_": [_nudged_once, lambda numbers: numbers[::-1], lambda numbers: numbers[1:]],
    "oob_decision_function_": [_nudged_once, lambda shares: shares[:, ::-1]],
}


@pytest.mark.parametrize(
    ("kind", "name", "damage"),
    [
        (kind, name, damage)
        for kind in KINDS
        for name in vars(_sound(kind, 0))
        if name.endswith("_") and name != "estimator_"  # Only a later fit reads that one.
        for damage in ATTRIBUTE_DAMAGES[name]
    ],
)
def test_another_fitted_attribute_is_wrong(kind, name, damage):
    """[model.attributes] [ensemble.out-of-bag]"""
    model = sound(kind)
    setattr(model, name, damage(getattr(model, name)))
    if name == "n_features_in_" and kind not in FORESTS:
        # Nothing else in bagging tells the number of columns, so X may be what is wrong.
        with pytest.raises(refcart.InputError, match="5 columns"):
            wrong_rules(model)
    else:
        assert wrong_rules(model)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("random_state", 5),
        ("random_state", None),
        ("max_depth", 50),
        ("splitter", "random"),
        ("max_features_", 1),
        ("n_features_in_", 5),
    ],
)
def test_one_tree_with_another_attribute_is_wrong(kind, name, value):
    model = sound(kind)
    setattr(model.estimators_[1], name, value)
    assert wrong_rules(model)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("damage", ATTRIBUTE_DAMAGES["estimators_"][:2])
def test_repeated_trees_are_wrong_without_a_seed_too(kind, damage):
    """[ensemble.seeds]"""
    model = sound(kind, None).set_params(oob_score=False)
    model.estimators_ = damage(model.estimators_)
    assert "ensemble.seeds" in wrong_rules(model)


@pytest.mark.parametrize("kind", KINDS)
def test_out_of_bag_results_that_are_missing_are_wrong(kind):
    model = sound(kind)
    del model.oob_score_
    assert wrong_rules(model) == {"ensemble.out-of-bag"}


def test_a_score_of_ones_own_is_computed_again():
    model = RandomForestRegressor(3, oob_score=mean_absolute_error, random_state=0).fit(X, NUMBERS)
    refcart.audit(model, X, NUMBERS).raise_for_verdict()
    model.oob_score_ += 1e-9
    assert wrong_rules(model) == {"ensemble.out-of-bag"}


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize(
    ("name", "damage", "rule"),
    [
        ("feature_importances_", _nudged_once, "ensemble.importances"),
        ("feature_importances_", lambda numbers: numbers[1:], "ensemble.importances"),
        ("estimators_samples_", lambda samples: samples[::-1], "ensemble.samples"),
        ("estimators_samples_", lambda samples: samples[1:], "ensemble.samples"),
        ("apply", lambda apply: lambda rows: apply(rows)[:, ::-1], "ensemble.leaves"),
        ("decision_path", lambda path: lambda rows: path(rows[::-1]), "ensemble.leaves"),
    ],
)
def test_what_a_forest_computes_on_demand_is_checked(kind, name, damage, rule):
    """[ensemble.importances] [ensemble.leaves]"""
    model, damaged = sound(kind), damage(getattr(sound(kind), name))
    model.__class__ = type("Damaged", (kind,), {name: property(lambda self: damaged)})
    assert wrong_rules(model) == {rule}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("side", "node", "child"), [("left", 0, -1), ("left", 0, 2), ("right", 0, 1), ("right", -1, 1)]
)
def test_nodes_that_form_no_tree_are_wrong(kind, side, node, child):
    model = sound(kind)
    getattr(model.estimators_[1].tree_, f"children_{side}")[node] = child
    assert wrong_rules(model) == {"model.attributes"}


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (RandomForestRegressor, {"max_depth": -1}),
        (RandomForestRegressor, {"min_samples_leaf": None}),
        (RandomForestRegressor, {"criterion": "gini"}),
        (RandomForestRegressor, {"max_samples": 0}),
        (RandomForestRegressor, {"random_state": -1}),
        (RandomForestClassifier, {"class_weight": {7: 1}}),
        (RandomForestClassifier, {"class_weight": {0: 0, 1: 0, 2: 0}}),
        (BaggingRegressor, {"max_features": 99}),
        (BaggingRegressor, {"estimator": DecisionTreeRegressor(ccp_alpha=-1)}),
    ],
)
def test_a_parameter_that_no_fit_allows_is_wrong(kind, change):
    assert wrong_rules(sound(kind).set_params(**change))


@pytest.mark.parametrize("kind", [RandomForestClassifier, BaggingClassifier])
@pytest.mark.parametrize("name", ["classes_", "n_features_in_", "estimator_", "_n_samples"])
def test_a_lost_attribute_fails_the_audit(kind, name):
    delattr(model := sound(kind), name)
    assert bool(wrong_rules(model)) == name.endswith("_")  # A private one is only `unchecked`.


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (AdaBoostClassifier(n_estimators=2), "n_features_in_"),
        (AdaBoostClassifier(n_estimators=2), "n_classes_"),
        (AdaBoostRegressor(n_estimators=2, random_state=0), "estimator_weights_"),
        (GradientBoostingClassifier(n_estimators=1), "classes_"),
        (GradientBoostingRegressor(n_estimators=1), "n_features_in_"),
        (HistGradientBoostingClassifier(max_iter=1), "n_features_in_"),
    ],
)
def test_a_booster_that_lost_an_attribute_is_wrong_and_is_not_compared(model, name):
    """[model.attributes]"""
    model.fit(X, y := targets(model))
    assert refcart.audit(model, X, y).passed
    delattr(model, name)
    found = refcart.audit(model, X, y).findings
    assert [(f.rule, f.verdict, f.exact) for f in found] == [("model.attributes", "wrong", name)]
    with pytest.raises(refcart.InputError, match=f"not a whole .*{name}"):
        refcart.compare(model, model)
