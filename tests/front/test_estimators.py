import pickle
from dataclasses import fields
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from refcart import InputError, Settings
from refcart.estimators import ExactTreeClassifier, ExactTreeRegressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [ExactTreeClassifier, ExactTreeRegressor])
def test_check_estimator(kind):
    check_estimator(kind())


def test_every_setting_is_a_parameter():
    names = {setting.name for setting in fields(Settings)}
    assert names <= ExactTreeClassifier().get_params().keys()
    lacking = names - ExactTreeRegressor().get_params().keys()
    assert lacking == {"class_weight", "priors", "loss", "log_base"}


def test_a_pipeline_in_a_grid_search():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), ExactTreeClassifier())
    search = GridSearchCV(pipeline, {"exacttreeclassifier__max_depth": [1, 2]}, cv=3).fit(X, y)
    assert search.best_params_ == {"exacttreeclassifier__max_depth": 2}
    assert search.score(X, y) == 0.96


def test_agrees_with_scikit_learn_where_nothing_ties():
    X, y = make_friedman1(100, random_state=0)
    ours = ExactTreeRegressor(max_depth=3, min_samples_leaf=8).fit(X, y)
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=8).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


def test_frames_stay_exact():
    X = pd.DataFrame({"big": [2**62, 2**62 + 1] * 2, "colour": ["r", "r", None, "b"]})
    y = [Fraction(1, 3), 5, Fraction(1, 3), 6]
    model = pickle.loads(pickle.dumps(ExactTreeRegressor().fit(X, y)))
    assert model.tree_.root.split.threshold == 2**62 + Fraction(1, 2)
    assert model.tree_.predict(X) == y
    assert model.predict(X).tolist() == [1 / 3, 5, 1 / 3, 6]


def test_folds_choose_the_tree():
    X, y = load_iris(return_X_y=True)
    model = ExactTreeClassifier(folds=5, se_rule=2).fit(X, y)
    assert model.get_n_leaves() < model.result_.unpruned.n_leaves


def test_a_criterion_of_the_other_task():
    with pytest.raises(InputError, match="does not suit regression"):
        ExactTreeRegressor(criterion="gini").fit([[1]], [1])
