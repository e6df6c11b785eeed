"""Random forests and bagging."""

import numpy as np
import pytest
import sklearn
from sklearn import datasets
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier

import refcart
from refcart.auditing.results.documents import report_document
from tests.peers.random_models import RELEASE, fitted

X, CLASSES = (part[::3] for part in datasets.load_iris(return_X_y=True))
LABELS = np.array(["u", "v", "w"])[CLASSES]
NUMBERS = np.arange(50.0) % 7 + CLASSES
FEW = {"n_estimators": 3, "random_state": 0}


def wrong(report):
    return {(each.rule, each.tree) for each in report.findings if each.verdict == "wrong"}


@pytest.mark.filterwarnings("ignore:When fitting BaggingRegressor")
@pytest.mark.parametrize("weights", [None, np.arange(50) % 3 + 0.5], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (RandomForestClassifier(**FEW), LABELS),
        (RandomForestClassifier(class_weight="balanced", max_samples=30, **FEW), LABELS),
        (RandomForestClassifier(class_weight="balanced_subsample", **FEW), LABELS),
        (RandomForestClassifier(class_weight="balanced", bootstrap=False, **FEW), LABELS),
        (RandomForestClassifier(ccp_alpha=0.03, **FEW), np.stack([CLASSES, CLASSES % 2], axis=1)),
        (RandomForestRegressor(max_features=2, min_samples_leaf=2, **FEW), NUMBERS),
        (RandomForestRegressor(criterion="absolute_error", max_depth=2, **FEW), NUMBERS),
        (BaggingClassifier(max_features=3, bootstrap_features=True, **FEW), LABELS),
        (BaggingRegressor(bootstrap=False, max_samples=20, **FEW), NUMBERS),
    ],
)
def test_each_tree_is_right_on_its_own_sample(model, y, weights):
    """[ensemble.samples]"""
    report = refcart.audit(model.fit(X, y, sample_weight=weights), X, y, weights)
    # Releases before 1.8 have a known defect in their weighted medians.
    failures = [each for each in report.findings if each.verdict in ("harmful", "wrong")]
    assert [each for each in failures if each.known != "sklearn-weighted-median"] == []
    assert report.verdict in ("exact", "tie", "rounding") or RELEASE < (1, 8)
    assert report.counts["unchecked"] == 0
    assert {"splits", "stops"} <= set(report.covered)
    assert report.checks["ensemble.mean", "exact"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_random_parameters_raise_no_alarm(seed):
    report = refcart.audit(*fitted(seed))
    if report.verdict == "unchecked":
        assert "without a random_state" in report.findings[0].message
    else:
        report.raise_for_verdict()


@pytest.mark.parametrize("bootstrap", [True, False])
def test_bagging_under_metadata_routing_repeats_rows_and_is_right(bootstrap):
    tree = DecisionTreeClassifier(min_samples_leaf=0.1, class_weight="balanced")
    model = BaggingClassifier(tree, max_samples=25, bootstrap=bootstrap, **FEW)
    with sklearn.config_context(enable_metadata_routing=True):
        model.fit(X, LABELS)
    refcart.audit(model, X, LABELS).raise_for_verdict()


def test_weights_of_1_and_no_weights_stand_for_each_other():
    ones = np.ones(50)
    for at_fit, at_audit in ((ones, None), (None, ones)):
        model = RandomForestClassifier(**FEW).fit(X, LABELS, sample_weight=at_fit)
        refcart.audit(model, X, LABELS, at_audit).raise_for_verdict()


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_covered_lists_only_what_was_checked():
    def covered(model):
        return set(refcart.audit(model.fit(X, LABELS), X, LABELS).covered)

    optional = {"seeds", "out-of-bag"}
    assert covered(RandomForestClassifier(oob_score=True, **FEW)) >= optional
    plain = covered(RandomForestClassifier(2))
    assert plain >= {"parameters", "samples", "importances", "vote"}
    assert not plain & optional


def _warm_started(first_y, **changes):
    model = RandomForestRegressor(warm_start=True, **FEW).fit(X, first_y)
    return model.set_params(n_estimators=5, **changes).fit(X, NUMBERS)


@pytest.mark.parametrize(
    "model",
    [_warm_started(NUMBERS[::-1]), _warm_started(NUMBERS, max_depth=2)],
    ids=["other targets", "other parameters"],
)
def test_trees_of_an_earlier_fit_are_unchecked_and_named(model):
    """[ensemble.warm-start]"""
    report = refcart.audit(model, X, NUMBERS)
    assert report.verdict == "unchecked"
    assert "estimators_[0], estimators_[1], estimators_[2]. " in report.findings[0].message


def test_a_warm_start_does_not_excuse_a_poor_split():
    model = _warm_started(NUMBERS)
    refcart.audit(model, X, NUMBERS).raise_for_verdict()
    model.estimators_[0].tree_.threshold[0] += 0.001
    assert refcart.audit(model, X, NUMBERS).verdict == "wrong"


def test_a_fault_in_one_tree_is_found_and_named():
    model = RandomForestRegressor(**FEW).fit(X, NUMBERS)
    model.estimators_[1].tree_.impurity[0] *= 2
    assert {tree for _, tree in wrong(refcart.audit(model, X, NUMBERS))} == {"estimators_[1]"}


def test_a_column_that_no_draw_could_have_favoured_is_wrong():
    """[audit.max-features]"""
    rows, y = np.array([[0, 0], [1, 1], [2, 0], [3, 1], [4, 1], [5, 1]]), [0, 0, 0, 1, 1, 1]
    trees = (DecisionTreeClassifier(max_features=1, random_state=s).fit(rows, y) for s in range(9))
    poor = next(tree for tree in trees if tree.tree_.feature[0] == 1)
    assert not wrong(refcart.audit(poor, rows, y))
    poor.max_features_ = 2
    assert ("split.optimal", "tree") in wrong(refcart.audit(poor, rows, y))


class SkipsATree(RandomForestRegressor):
    def predict(self, X):
        return np.mean([tree.predict(X) for tree in self.estimators_[1:]], axis=0)


class VotesForTheLast(RandomForestClassifier):
    def predict(self, X):
        return self.classes_[self.estimators_[-1].predict(X).astype(int)]


@pytest.mark.parametrize(
    ("model", "rule"),
    [(SkipsATree(**FEW), "ensemble.mean"), (VotesForTheLast(**FEW), "ensemble.vote")],
)
def test_a_wrong_mean_or_vote_is_found(model, rule):
    y = NUMBERS.astype(int)
    assert wrong(refcart.audit(model.fit(X, y), X, y)) == {(rule, "tree")}


@pytest.mark.parametrize(
    ("kind", "reason"),
    [(ExtraTreesClassifier, "splitter='random'"), (IsolationForest, "random targets")],
)
def test_ensembles_of_random_trees_are_unchecked(kind, reason):
    report = refcart.audit(kind(**FEW).fit(X, CLASSES), X, CLASSES)
    assert report.verdict == "unchecked"
    assert reason in report.findings[0].message


@pytest.mark.slow
def test_workers_change_nothing():
    model = RandomForestClassifier(**FEW).fit(X, LABELS)
    reports = [report_document(refcart.audit(model, X, LABELS, jobs=jobs)) for jobs in (1, 2)]
    assert reports[0] == reports[1]
