"""What a report says of ties and seeds, against scikit-learn under real seeds [audit.seeds]."""

import random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import refcart
from refcart.auditing.results.documents import report_document

IRIS, DIABETES = load_iris(return_X_y=True), load_diabetes(return_X_y=True)
FIRM = "Ties: none, so the tree does not depend on the seed."


def outline(model):
    """The splits and the predictions, with leaves in preorder and values to nine digits."""
    tree, found, waiting = model.tree_, [], [0]
    while waiting:
        if tree.children_left[k := waiting.pop()] < 0:
            # Times π, so that no short decimal lies on the edge between two roundings.
            found.append((f"{tree.value[k].max() * np.pi:.9g}", tree.value[k].argmax()))
        else:
            found.append((tree.feature[k], tree.threshold[k], tree.missing_go_to_left[k]))
            waiting += tree.children_right[k], tree.children_left[k]
    return tuple(found)


def trees_by_seed(model, X, y, weights=None, seeds=20):
    fits = (clone(model).set_params(random_state=k).fit(X, y, weights) for k in range(seeds))
    return len(set(map(outline, fits)))


@pytest.mark.parametrize("search", ["fast", "plain"])
def test_the_ties_of_iris_are_counted(search):
    """Petal length and width both part the setosas from the rest, at the root."""
    model = DecisionTreeClassifier(random_state=0).fit(*IRIS)
    report = refcart.audit(model, *IRIS, search=search)
    assert "Ties: 3 of 8 splits were exact ties, with 100% of the rows under them." in str(report)
    assert report_document(report).ties.tied == 3
    assert trees_by_seed(model, *IRIS) > 1


def test_the_rows_under_ties_are_those_that_pass_one():
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(*DIABETES)
    report = refcart.audit(model, *DIABETES)
    tied = [f.node for f in report.findings if f.cause == "tied-splits"]
    passing = model.decision_path(DIABETES[0]).toarray()[:, tied].any(axis=1)
    assert (report.ties.tied, report.ties.rows_under_ties) == (len(tied), passing.sum())
    assert 0 < report.ties.share_of_rows < 1


@pytest.mark.parametrize(
    "given", [{"max_depth": 3}, {"max_leaf_nodes": 6}, {"max_depth": 3, "ccp_alpha": 90}]
)
def test_a_shallow_tree_does_not_depend_on_the_seed(given):
    model = DecisionTreeRegressor(random_state=0, **given).fit(*DIABETES)
    assert FIRM in str(refcart.audit(model, *DIABETES))
    assert trees_by_seed(model, *DIABETES) == 1


@pytest.mark.parametrize("search", ["fast", "plain"])
def test_a_near_tie_is_no_tie_and_still_hangs_on_the_seed(search):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    y = np.tile([0, 1, np.nextafter(1, 2), 2], 20)
    model = DecisionTreeRegressor(max_depth=1, random_state=0).fit(X, y)
    ties = refcart.audit(model, X, y, search=search).ties
    assert (ties.tied, ties.caveat) == (0, "rounding could decide the split at node 0")
    assert trees_by_seed(model, X, y) > 1


def test_a_forest_adds_up_its_trees_and_depends_on_its_draws():
    ties = refcart.audit(RandomForestRegressor(2, max_depth=1).fit(*DIABETES), *DIABETES).ties
    assert (ties.trees, ties.splits, ties.may_depend_on_seed) == (2, 2, True)
    sampled = RandomForestClassifier(2, bootstrap=False, max_features=3, random_state=0).fit(*IRIS)
    ties = refcart.audit(sampled, *IRIS).ties
    assert ties == refcart.audit(sampled, *IRIS, search="plain").ties
    assert ties.share_of_rows == 1  # The tie at the root counts, whichever columns were drawn.
    alike = RandomForestRegressor(2, max_depth=2, bootstrap=False).fit(*DIABETES)
    assert "the trees do not depend on the seed" in str(refcart.audit(alike, *DIABETES))


def hard_case(seed):
    """Small trees on numbers that round, where ties and near ties are common."""
    r, numbers = random.Random(seed), np.random.default_rng(seed)
    n = r.choice([6, 12, 30, 70])
    X = numbers.integers(0, r.choice([2, 4, 30]), (n, r.choice([2, 3]))).astype(float)
    if r.random() < 0.2:
        X[numbers.random(X.shape) < 0.15] = np.nan
    y = numbers.integers(0, r.choice([2, 3, 9]), n) + (X[:, 0] > 1)
    choices = {
        "max_depth": [1, 2, 3],
        "min_samples_leaf": [2, 5],
        "min_weight_fraction_leaf": [0.1, 0.25],
        "max_leaf_nodes": [3, 4],
        "min_impurity_decrease": [0.01, 0.125],
        "ccp_alpha": [0.02, 0.25],
    }
    given = {
        k: r.choice(v) for k, v in choices.items() if r.random() < (0.25, 0.7)[k == "max_depth"]
    }
    if r.random() < 0.5:
        model = DecisionTreeClassifier(criterion=r.choice(["gini", "entropy"]), **given)
    else:
        criterion = r.choice(["squared_error", "squared_error", "absolute_error", "poisson"])
        model = DecisionTreeRegressor(criterion=criterion, **given)
        y = (y + 1) * r.choice([1, 0.1]) + r.choice([0, 0, 1e5, 1e8])
    weights = r.choice([None, None, numbers.integers(1, 4, n) / 10, numbers.random(n) + 0.1])
    return model.set_params(random_state=0).fit(X, y, weights), X, y, weights


@pytest.mark.parametrize(
    "cases", [range(20), pytest.param(range(20, 500), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_no_seed_changes_a_tree_that_is_said_not_to_depend_on_it(cases):
    said = 0
    for case in map(hard_case, cases):
        ties = refcart.audit(*case).ties
        assert ties == refcart.audit(*case, search="plain").ties
        if not ties.may_depend_on_seed:
            said += 1
            assert trees_by_seed(*case, seeds=12) == 1
    assert said > len(cases) / 4
