"""scikit-learn's categorical trees and forests, which came with 1.10.

That release needs a newer Python than refcart does, so `.ci/newest` names this file to pytest.
"""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import refcart
from refcart.conformance.running.judging import judge
from tests.peers.libraries import connection, problem
from tests.peers.random_models import fitted

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.normal(size=60)
KINDS = RANDOM.choice(["10", "9", "b", "a"], 60)
Y = (KINDS == "9") * 3.0 + (KINDS == "a") + (SIZES > 0)


def tree(**given):
    return DecisionTreeRegressor(**{"categorical_features": [0], "random_state": 0, **given})


def test_a_level_between_two_others_can_be_split_off():
    X, y = np.array([[0], [1], [2]]), [0, 1, 0]
    report = refcart.audit(tree().fit(X, y), X, y)
    assert report.verdict in ("exact", "tie", "rounding")
    assert report.checks["split.optimal", "exact"] == 1


@pytest.mark.parametrize("seed", range(60))
def test_random_parameters_raise_no_alarm(seed):
    report = refcart.audit(*fitted(seed, has_levels=True))
    if report.verdict == "unchecked":
        assert "without a random_state" in report.findings[0].message
    else:
        report.raise_for_verdict()


FRAMES = {
    "pandas": pd.DataFrame(
        {"size": SIZES, "kind": pd.Categorical(KINDS, ["b", "9", "z", "a", "10"])}
    ),
    "pandas with gaps": pd.DataFrame(
        {"size": SIZES, "kind": pd.Categorical([None, None, *KINDS[2:]])}
    ),
    "pandas integers": pd.DataFrame(
        {
            "size": pd.array([None, *SIZES[1:]], "Float64"),
            "kind": pd.Categorical(pd.array([None, *(7 * Y[1:]).astype(int)], "Int64")),
        }
    ),
    "polars": pl.DataFrame({"size": SIZES, "kind": pl.Series(KINDS, dtype=pl.Categorical)}),
    "polars with gaps": pl.DataFrame(
        {"size": SIZES, "kind": pl.Series([None, *KINDS[1:].tolist()], dtype=pl.Categorical)}
    ),
}


@pytest.mark.parametrize("named", ["from_dtype", ["kind"], [False, True]], ids=str)
@pytest.mark.parametrize("frame", FRAMES)
def test_frames(frame, named):
    X = FRAMES[frame]
    model = tree(categorical_features=named, ccp_alpha=0.01).fit(X, Y)
    report = refcart.audit(model, X, Y, path=True)
    report.raise_for_verdict()
    assert {"splits", "path", "predictions"} <= set(report.covered)
    forest = RandomForestClassifier(2, categorical_features=named, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(), forest).fit(X, Y > 1)
    refcart.audit(pipeline, X, Y > 1).raise_for_verdict()


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"min_samples_leaf": 20},
        {"max_leaf_nodes": 9},
        {"criterion": "poisson"},
        {"ccp_alpha": 1},
    ],
    ids=str,
)
def test_more_levels_than_can_be_tried_in_subsets(given):
    X = RANDOM.integers(0, 70, (400, 1))
    y = X[:, 0] * 37 % 11 + RANDOM.integers(0, 3, 400)
    refcart.audit(tree(max_depth=5, **given).fit(X, y), X, y).raise_for_verdict()


@pytest.mark.parametrize("given", [{}, {"min_samples_leaf": 3}], ids=str)
def test_another_subset_is_wrong(given):
    X = KINDS[:, None]
    model = tree(max_depth=1, **given).fit(X, Y)
    model.tree_._left_cat_bitset[0, 0] ^= 1
    assert refcart.audit(model, X, Y).checks["split.optimal", "wrong"]


def test_the_adapter_fits_categorical_columns_and_declines_what_the_release_refuses():
    assert "categorical" in connection("sklearn").capabilities.supports
    case = problem([[0, 1, 1, 0]], [0, 1, 1, 0], kinds="c", queries=[[0], [1], [2], [None]])
    assert judge(connection("sklearn"), case).report.verdict in ("exact", "tie", "rounding")
    three = problem([[0, 1, 2]], [0, 1, 2], "gini", kinds="c")
    assert "binary classification" in str(judge(connection("sklearn"), three).no_answer)
