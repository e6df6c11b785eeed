"""Sound models pass, and what cannot be rebuilt is unchecked."""

from fractions import Fraction
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import refcart
from refcart.auditing.boosting.checks.one_tree import checks_of
from refcart.auditing.boosting.gradients import rounds
from refcart.auditing.boosting.search import histograms
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.tree import BoostedTree
from refcart.libraries import boosted
from refcart.libraries.boosted_inputs import AuditOptions, Inputs
from refcart.libraries.readers import read_ensemble
from tests.boosting.models import (
    DATA,
    KINDS,
    LIGHTGBM,
    TAKE_NAN,
    XGBOOST,
    alarms,
    at_random,
    kinds,
    marked,
    model,
    real,
    table,
)


def assert_passes(report):
    assert alarms(report) == []
    assert report.passed and report.decided == report.nodes
    assert not any("weaker" in note for note in report.notes)


@pytest.mark.slow
@pytest.mark.parametrize("kind", kinds())
def test_default_models_on_real_data(kind):
    """[boost.rounds] [boost.libraries] [bound.gradients] [bound.boost]

    [boost.xgboost] [boost.lightgbm] [boost.sklearn]. benchmarks/boosting.py runs every round.
    """
    for name in DATA:
        for with_nan in {False, kind in TAKE_NAN}:
            X, y, classifies = real(name, with_nan)
            X, y = X[:500, :24], y[:500] % (3 if classifies else 1000)
            assert_passes(refcart.audit(model(kind, classifies, 3).fit(X, y), X, y))


@pytest.mark.slow
@pytest.mark.parametrize("kind", kinds())
def test_random_settings(kind):
    """[boost.candidates] [boost.levels] [boost.columns] [boost.lone-root] [boost.flat]"""
    for seed in range(14):
        assert_passes(refcart.audit(*at_random(kind, seed)))


@pytest.mark.parametrize("kind", kinds(*KINDS[:5]))
@np.errstate(all="ignore")
def test_the_screen_gives_the_verdicts_of_exact_arithmetic(kind):
    """[boost.screen]"""
    for seed in (1, 2):
        fitted, X, y, weights = at_random(kind, seed)
        ensemble, inputs = (
            read_ensemble(fitted),
            Inputs(X, y, weights, {}, AuditOptions(Fraction(1, 1000))),
        )
        library = import_module(f"refcart.libraries.{boosted.LIBRARIES[ensemble.library]}.boosting")
        training = library.training_of(ensemble, fitted, inputs)
        trees = [BoostedTree(training, each, min(each.leaves)) for each in rounds(training)]
        pairs = [
            (verdict, check.judge(node).verdict)
            for tree in trees[:2]
            for check in checks_of(TreeSearch(tree))
            if len(nodes := check.nodes())
            for verdict, flags in check.screen(nodes).items()
            for node in nodes[flags].tolist()
        ]
        assert pairs and all(screened == exact for screened, exact in pairs)


def test_the_newton_leaf_of_gradient_boosting():
    """[boost.value]"""
    X, y = np.arange(1, 7)[:, None], [0, 0, 0, 1, 1, 1]
    report = refcart.audit(model("gradient", True, 1, max_depth=1).fit(X, y), X, y)
    assert_passes(report)
    assert "G = 3/2, H = 3/4 (3 rows), λ = 0, so -G/(H + λ) = -2." in report.working(0, 1)


def test_a_working_shows_what_the_bins_cost():
    X, y = np.arange(12)[:, None], [0] * 4 + [9] * 8
    fitted = model("histogram", rounds=1, max_bins=2, min_samples_leaf=1).fit(X, y)
    assert_passes(report := refcart.audit(fitted, X, y))
    assert "max_bins = 2" in str(report)
    own, plain = report.working(0, 0).split("\n")[1:3]
    assert "x0 <= 5.5" in own and "54 + 54 - 0 = 108" in own
    assert "x0 <= 3.5" in plain and "144 + 72 - 0 = 216" in plain


def test_a_cast_that_merges_most_values_is_told():
    X, y = 2.0**30 + np.arange(64)[:, None], np.arange(64)
    assert "leaves 1 of the 64 values" in str(
        refcart.audit(model("gradient", rounds=1).fit(X, y), X, y)
    )
    assert refcart.audit(model("gradient", rounds=1).fit(X % 99, y), X % 99, y).notes == []


def test_each_counted_finding_can_be_read():
    X, y = table(2)
    report = refcart.audit(model("histogram", True, 2).fit(X, y), X, y)
    assert len(report.findings) == report.counts["tie"] + report.counts["rounding"] > 20
    assert {each.verdict for each in report.findings} <= {"tie", "rounding"}
    assert report.covered == ["splits", "stops", "limits", "numbers", "start", "predictions"]


@pytest.mark.parametrize(
    ("kind", "settings"), [("histogram", {"early_stopping": True}), ("gradient", {})]
)
def test_the_rows_of_early_stopping_are_found_again(kind, settings):
    X, y = table(3)
    fitted = model(kind, True, 2, n_iter_no_change=2, **settings).fit(X, y)
    assert_passes(report := refcart.audit(fitted, X, y))
    assert "held out 30 rows" in str(report)


def test_a_validation_set_of_ones_own_holds_out_nothing():
    X, y = table()
    fitted = model("histogram", rounds=2, early_stopping=True)
    assert_passes(refcart.audit(fitted.fit(X, y, X_val=X[:50], y_val=y[:50]), X, y))


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
def test_boosters_early_stopping_sparse_rows_and_starting_margins(kind):
    X, y = table()
    held_out = {"eval_set": [(X, -y)]} | ({} if kind == "lightgbm" else {"verbose": False})
    stopped = model(kind, rounds=20, early_stopping_rounds=2).fit(X, y, **held_out)
    assert_passes(refcart.audit(stopped, X, y))
    X = sparse.csr_matrix(X * (abs(X) > 0.5))
    name, start = "init_score" if kind == "lightgbm" else "base_margin", y / 3
    fitted = model(kind, rounds=3).fit(X, y, **{name: start})
    booster = fitted.booster_ if kind == "lightgbm" else fitted.get_booster()
    assert_passes(refcart.audit(booster, X, y, **{name: start}))
    without = refcart.audit(booster, X, y)
    assert (without.passed, without.verdict) == (False, "unchecked") and name in str(without)


@marked(LIGHTGBM)
def test_cells_that_a_bundle_loses_are_lost_to_the_audit_too():
    draw = np.random.default_rng(0)
    X = (draw.integers(0, 12, 20_000)[:, None] == np.arange(12)) * draw.integers(1, 4, (20_000, 12))
    X[np.flatnonzero(X[:, 0])[0], 1] = 2
    y = X @ draw.normal(size=12) + draw.normal(size=20_000)
    assert_passes(report := refcart.audit(model("lightgbm", rounds=2).fit(X, y), X, y))
    assert "enable_bundle" in str(report)


@pytest.mark.parametrize("kind", kinds("histogram", "lightgbm"))
def test_inside_a_pipeline_with_labels_of_text(kind):
    X, y = table(3)
    y = np.array(["c", "a", "b"])[y]
    assert_passes(
        refcart.audit(make_pipeline(StandardScaler(), model(kind, True, 2)).fit(X, y), X, y)
    )


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm", "histogram"))
def test_ordered_levels_that_are_numbers(kind):
    X, y = table()
    frame = pd.DataFrame({"a": X[:, 1], "unused": 0, "side": np.where(X[:, 2] > 0, "up", "down")})
    frame["size"] = pd.Categorical(X[:, 0].round().astype(int) * 10, ordered=True)
    frame = frame.astype({"side": "category"})
    settings = {"enable_categorical": True} if kind == "xgboost-hist" else {}
    fitted = model(kind, rounds=2, **settings).fit(frame, y)
    assert_passes(refcart.audit(fitted, frame.iloc[:, ::-1], y))


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "gradient"))
def test_both_ways_to_a_histogram_agree(kind, monkeypatch):
    X, y = table(2, with_nan=kind in TAKE_NAN)
    fitted = model(kind, True, 2).fit(X, y)
    by_leaves = refcart.audit(fitted, X, y)
    monkeypatch.setattr(histograms, "_MOST_CELLS", 0)
    assert refcart.audit(fitted, X, y).checks == by_leaves.checks


@pytest.mark.slow
def test_jobs_and_progress_change_nothing():
    X, y = table(2)
    fitted, told = model("histogram", True, 6).fit(X, y), []
    alone = refcart.audit(fitted, X, y, progress=lambda *state: told.append(state))
    assert told[-1] == ("Auditing rounds", 6, 6)
    shared = refcart.audit(fitted, X, y, jobs=2)
    assert (shared.checks, shared.findings) == (alone.checks, alone.findings)


def squared_error(y, margins):
    return margins - y, np.ones(len(y))


@pytest.mark.parametrize(
    ("kind", "settings", "reason", "covered"),
    [
        ("gradient", {"subsample": 0.5, "random_state": None}, "random_state", "limits"),
        ("gradient", {"loss": "huber"}, "huber", "numbers"),
        ("gradient", {"ccp_alpha": 0.01}, "ccp_alpha", "numbers"),
        ("gradient", {"init": LinearRegression()}, "LinearRegression", None),
        ("histogram", {"monotonic_cst": [1, 0, 0]}, "Monotonic", "numbers"),
        ("histogram", {"interaction_cst": "no_interactions"}, "Interaction", "numbers"),
        ("ada", {"random_state": None}, "random_state", "weights"),
        *(
            pytest.param(kind, *row, marks=marks)
            for kind, marks in (("xgboost-hist", XGBOOST), ("lightgbm", LIGHTGBM))
            for row in (
                ({"subsample": 0.5, "subsample_freq": 1}, "generator", "consistency"),
                ({"objective": squared_error}, "your own", "consistency"),
                ({"booster": "dart", "boosting_type": "dart"}, "dart", "limits"),
                ({"monotone_constraints": (1, 0, 0)}, "onoton", "limits"),
            )
        ),
        pytest.param("xgboost-approx", {}, "approx", "numbers", marks=XGBOOST),
        pytest.param("lightgbm", {"extra_trees": True}, "extra_trees", "numbers", marks=LIGHTGBM),
        pytest.param("lightgbm", {"objective": "l1"}, "regression_l1", "numbers", marks=LIGHTGBM),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_what_cannot_be_rebuilt_is_unchecked(kind, settings, reason, covered):
    """[boost.scope]"""
    X, y = table(rows=160)
    report = refcart.audit(model(kind, rounds=3, **settings).fit(X, y), X, y)
    assert (report.verdict, report.passed) == ("unchecked", False)
    assert [reason in each.message for each in alarms(report)] == [True]
    assert covered is None or covered in report.covered


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
def test_a_ranker_is_unchecked(kind):
    import lightgbm
    import xgboost

    X, y = table(3)
    ranker = lightgbm.LGBMRanker(verbose=-1) if kind == "lightgbm" else xgboost.XGBRanker()
    report = refcart.audit(ranker.set_params(n_estimators=2).fit(X, y, group=[100] * 3), X, y)
    assert report.verdict == "unchecked" and "rank" in str(report)


@marked(XGBOOST)
def test_a_booster_with_a_loss_of_ones_own_is_unchecked():
    import xgboost

    def loss(margins, data):
        return np.tanh(margins - data.get_label()), np.ones(len(margins))

    X, y = table()
    report = refcart.audit(xgboost.train({}, xgboost.DMatrix(X, y), 2, obj=loss), X, y)
    assert report.verdict == "unchecked" and "loss of your own" in str(report)


@marked(XGBOOST)
def test_a_fitted_model_is_not_called_unfitted():
    import xgboost

    X, y = table()
    assert_passes(refcart.audit(xgboost.XGBRegressor(n_estimators=1).fit(X, y), X, y))
    assert "subsample" in str(refcart.audit(xgboost.XGBRFRegressor(n_estimators=2).fit(X, y), X, y))
    with pytest.raises(refcart.InputError, match="not fitted"):
        refcart.audit(xgboost.XGBRegressor(), X, y)


def test_data_that_do_not_fit_are_refused():
    X, y = table(2)
    fitted = model("histogram", True, 1).fit(X, y)
    for arguments, cause in [
        ((X[:, :2], y), "takes 3 columns"),
        ((X, y[1:]), "300 rows"),
        ((X, y + 1), "never saw"),
        ((X, y, -np.ones(300)), "0 or more"),
    ]:
        with pytest.raises(refcart.InputError, match=cause):
            refcart.audit(fitted, *arguments)
    assert "other targets, weights" in str(refcart.audit(fitted, X, y[::-1]))
    assert "may not be the training rows" in str(refcart.audit(fitted, X[:200], y[:200]))
