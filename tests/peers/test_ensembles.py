"""Random forests and bagging."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier

import refcart
from refcart.auditing.report import report_document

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
    assert report.counts["unchecked"] == 0
    assert {"splits", "stops"} <= set(report.covered)
    assert report.checks["ensemble.mean", "exact"]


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


def test_extra_trees_are_unchecked():
    assert (
        refcart.audit(ExtraTreesClassifier(**FEW).fit(X, LABELS), X, LABELS).verdict == "unchecked"
    )


def test_workers_change_nothing():
    model = RandomForestClassifier(**FEW).fit(X, LABELS)
    reports = [report_document(refcart.audit(model, X, LABELS, jobs=jobs)) for jobs in (1, 2)]
    assert reports[0] == reports[1]
