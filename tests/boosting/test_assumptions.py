"""A setting that was assumed accuses nobody, and excuses no damage [boost.doubt]."""

import json

import numpy as np
import pandas as pd
import pytest

import refcart
from tests.boosting import booster
from tests.boosting.damage import damaged, every_damage
from tests.boosting.models import LIGHTGBM, XGBOOST, kinds, marked, model, table

RATES = [0.3, 0.2, 0.1, 0.05]


def bare(fitted):
    """What its JSON holds, which is no setting."""
    if hasattr(fitted, "get_booster"):
        return json.loads(fitted.get_booster().save_raw("json"))
    return getattr(fitted, "booster_", fitted).dump_model()


def assert_names_assumption(report, text):
    assert (report.verdict, report.passed, report.counts["wrong"]) == ("unchecked", False, 0)
    first = str(report).split("\n")[1]
    assert first.startswith("unchecked [boost.doubt]: An assumed setting") and text in first


def wrong_trees(report):
    return {each.tree for each in report.noted if each.verdict == "wrong"} - {"tree"}


@pytest.mark.parametrize("name", ["gamma", "min_child_weight"])
def test_a_limit_of_a_booster_by_brute_force(monkeypatch, name):
    X, y = table(0, 60)
    monkeypatch.setitem(booster.SETTINGS, "max_depth", 2)
    monkeypatch.setitem(booster.SETTINGS, name, 9)
    document = booster.boost(X, y, False)[0]
    assert refcart.audit(document, X, y, **booster.SETTINGS).passed
    others = {key: value for key, value in booster.SETTINGS.items() if key != name}
    assert_names_assumption(refcart.audit(document, X, y, **others), f"{name} = ")
    assert refcart.audit(document, X, y, **others, **{name: 0}).verdict == "wrong"


_OF_XGBOOST = [
    ({"gamma": 4}, "gamma = ", True),
    ({"min_child_weight": 9}, "min_child_weight = 9", True),
    ({"colsample_bytree": 0.6}, "colsample_bytree under 1", True),
    ({"colsample_bynode": 0.6}, "colsample_bynode under 1", True),
    ({"max_leaves": 5}, "max_leaves = 5", True),
    ({"max_delta_step": 0.5}, "max_delta_step = 0.5 ", True),
    ({"max_delta_step": 0.5, "learning_rate": 0.1}, "max_delta_step", True),
    ({"min_child_weight": 5, "colsample_bytree": 0.7}, "would fit; colsample_bytree", True),
    ({"subsample": 0.8}, "subsample may be under 1", False),
    ({"subsample": 0.8, "learning_rate": 0.1, "reg_lambda": 3}, "subsample", False),
    ({"monotone_constraints": (1, 1, 0)}, "monotone_constraints", False),
]
_OF_LIGHTGBM = [
    ({"min_split_gain": 2}, "min_gain_to_split = 2.0", True),
    ({"min_child_samples": 5}, "min_data_in_leaf = 5", True),
    ({"colsample_bytree": 0.6}, "feature_fraction under 1", True),
    ({"boost_from_average": False}, "boost_from_average", True),
    ({"subsample": 0.7, "subsample_freq": 1}, "bagging_fraction may be under 1", False),
    ({"path_smooth": 2}, "path_smooth", False),
    ({"extra_trees": True}, "extra_trees", False),
]


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(
    ("kind", "settings", "text", "is_rebuilt"),
    [pytest.param("xgboost-hist", *row, marks=XGBOOST) for row in _OF_XGBOOST]
    + [pytest.param("lightgbm", *row, marks=LIGHTGBM) for row in _OF_LIGHTGBM],
)
def test_a_file_that_lacks_a_setting(kind, classes, settings, text, is_rebuilt):
    X, y = table(classes, with_nan=True)
    depth = {} if kind == "lightgbm" else {"max_depth": 3}
    document = bare(model(kind, classes, 4, **depth, **settings).fit(X, y))
    assert_names_assumption(refcart.audit(document, X, y), text)
    given = refcart.audit(document, X, y, **settings)
    assert (given.passed, given.counts["wrong"]) == (is_rebuilt, 0)


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
@pytest.mark.parametrize("settings", [{}, {"colsample_bytree": 0.7, "min_child_weight": 9}])
@pytest.mark.parametrize("classes", [0, 2])
def test_one_changed_number_in_a_file_is_wrong(kind, settings, classes):
    X, y = table(classes, 200, with_nan=True)
    fitted = model(kind, classes, 3, max_depth=2, **settings).fit(X, y)
    tried = list(every_damage(fitted, X, [0, 2]))
    assert len(tried) >= 12
    for number, node, how, other in tried:
        found = wrong_trees(refcart.audit(bare(other), X, y))
        assert found == {f"tree {number}"}, (number, node, how)


@marked(XGBOOST)
def test_what_no_setting_explains_is_wrong():
    X, y = table()
    fitted = model("xgboost-hist", rounds=3, max_depth=2).fit(X, y)
    two_leaves = damaged(damaged(fitted, X, 1, 3, "leaf"), X, 1, 6, "leaf")
    assert wrong_trees(refcart.audit(bare(two_leaves), X, y)) == {"tree 1"}
    assert refcart.audit(bare(fitted), X, y, eta=0.2).verdict == "wrong"
    assert refcart.audit(fitted, X, y, reg_lambda=5).verdict == "wrong"


def test_one_worse_split_among_many_is_no_sample_of_columns():
    X, y = table(0, 40)
    X, settings = X[:, :2].round(), booster.SETTINGS
    given = {name: value for name, value in settings.items() if not name.startswith("colsample")}
    for rounds, verdict in ((2, "unchecked"), (40, "wrong")):
        document, is_planted = booster.boost(X, y, False, rounds, "other column", (0, 0))
        assert is_planted and refcart.audit(document, X, y, **given).verdict == verdict


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
def test_a_schedule_of_learning_rates(kind):
    X, y = table()
    if kind == "lightgbm":
        from lightgbm import reset_parameter

        fitted = model(kind, rounds=4).fit(X, y, callbacks=[reset_parameter(learning_rate=RATES)])
        report, rates = refcart.audit(fitted, X, y), RATES
        assert report.verdict == "unchecked" and "learning_rate as a list" in str(report)
    else:
        from xgboost.callback import LearningRateScheduler

        fitted = model(kind, rounds=4, callbacks=[LearningRateScheduler(RATES)]).fit(X, y)
        rates = [0.3, *RATES[:3]]
        for each, given in ((fitted, {}), (bare(fitted), {}), (fitted, {"eta": RATES})):
            assert_names_assumption(
                refcart.audit(each, X, y, **given), "eta = 0.3, 0.3, 0.2, 0.1, round by"
            )
    assert refcart.audit(fitted, X, y, eta=rates).passed
    assert refcart.audit(fitted, X, y, eta=", ".join(map(str, rates))).passed
    assert wrong_trees(refcart.audit(damaged(fitted, X, 2, 0, "gain"), X, y, eta=rates)) == {
        "tree 2"
    }
    with pytest.raises(refcart.InputError, match="lists 2 values, for 4 rounds"):
        refcart.audit(fitted, X, y, eta=rates[:2])


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm", "histogram", "gradient"))
def test_training_that_was_continued(kind):
    X, y = table()

    def continued(**settings):
        first = model(kind, rounds=2, max_depth=3).fit(X, y)
        if kind in ("histogram", "gradient"):
            rounds = {"max_iter" if kind == "histogram" else "n_estimators": 4}
            return first.set_params(warm_start=True, **rounds, **settings).fit(X, y)
        key = "init_model" if kind == "lightgbm" else "xgb_model"
        return model(kind, rounds=2, **{"max_depth": 3} | settings).fit(X, y, **{key: first})

    same = continued()
    assert refcart.audit(same, X, y).passed
    assert_names_assumption(refcart.audit(continued(max_depth=2), X, y), "the last round fits")
    for number, node, how, other in list(every_damage(same, X, [0]))[::5]:
        assert wrong_trees(refcart.audit(other, X, y)) == {"tree 0"}, (number, node, how)


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
@pytest.mark.parametrize("classes", [0, 2])
def test_starting_margins_that_were_left_out(kind, classes):
    X, y = table(classes)
    given = {"init_score" if kind == "lightgbm" else "base_margin": abs(X[:, 2])}
    fitted = model(kind, classes, 3).fit(X, y, **given)
    assert_names_assumption(refcart.audit(fitted, X, y), *given)
    assert refcart.audit(fitted, X, y, **given).passed


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "lightgbm"))
def test_settings_of_levels(kind):
    X, y = table(with_nan=True)
    X = pd.DataFrame(X).add_prefix("x")
    X["x0"] = pd.cut(X["x0"], 6, labels=list("zaybxc")).astype(str).astype("category")
    settings = {"min_data_per_group": 5, "cat_l2": 1} if kind == "lightgbm" else {}
    settings = settings or {"max_cat_to_onehot": 9, "enable_categorical": True, "max_depth": 3}
    fitted = model(kind, rounds=3, **settings).fit(X, y)
    assert_names_assumption(refcart.audit(bare(fitted), X, y), next(iter(settings)))


@marked(LIGHTGBM)
def test_class_weights_that_move_no_pure_leaf():
    X, y = table(2, 40)
    fitted = model("lightgbm", True, 2, min_child_samples=1, scale_pos_weight=3).fit(X, y)
    assert_names_assumption(refcart.audit(bare(fitted), X, y), "scale_pos_weight")


@marked(LIGHTGBM)
def test_a_start_that_changes_no_gain():
    X, y = table()
    fitted = model("lightgbm", rounds=2, num_leaves=2, boost_from_average=False).fit(X, y)
    assert_names_assumption(refcart.audit(bare(fitted), X, y), "boost_from_average")


def test_a_lone_root_confirms_no_penalty():
    X, y = [[0]] * 4, [1, 2, 3, 4]
    document = booster.document([[(-1, -1, 0, 0.5, 0, 0, 4, 1)]], 1)
    assert_names_assumption(refcart.audit(document, X, y), "eta, lambda, alpha")
    given = {"eta": 0.5, "alpha": 0, "max_delta_step": 0, "monotone_constraints": "()"}
    assert refcart.audit(document, X, y, reg_lambda=6, **given).passed
    assert refcart.audit(document, X, y, reg_lambda=1, **given).verdict == "wrong"


@marked(XGBOOST)
def test_a_marker_of_missing_values():
    X, y = table(with_nan=True)
    X = np.nan_to_num(X, nan=-999)
    document = bare(model("xgboost-hist", rounds=3, missing=-999).fit(X, y))
    assert_names_assumption(refcart.audit(document, X, y), "missing = -999 would fit")
    assert refcart.audit(document, X, y, missing=-999).passed


@pytest.mark.parametrize(
    ("y", "settings", "text"),
    [
        ([-5, -4, -6, -3, 3, 5, 2, 8], {"eta": 0.1, "lambda": 0}, "eta = 0.1 and lambda = 0 would"),
        ([-9, -9, -9, 2, 4, 7, 7, 7], {"eta": 0.1, "alpha": 2}, "eta = 0.1 and alpha = 2 would"),
        ([0, 0, 0, 0, 1, 1, 1, 1], {"eta": 0.5}, "eta = 0.5 would fit"),
    ],
)
def test_a_stump_whose_leaves_do_not_show_its_settings(monkeypatch, y, settings, text):
    X, y = np.arange(8.0)[:, None], np.array(y)
    for name, value in ({"lambda": 1, "alpha": 0, "max_depth": 1} | settings).items():
        monkeypatch.setitem(booster.SETTINGS, name, value)
    document = booster.boost(X, y, False, rounds=1)[0]
    assert_names_assumption(refcart.audit(document, X, y), text)
    assert refcart.audit(document, X, y, **settings).passed


@pytest.mark.parametrize(("gain", "leaf"), [(0.987, 1), (1.0123, 1), (1, 1.0123)])
def test_a_damaged_stump_is_wrong_though_odd_settings_would_fit(gain, leaf):
    X, y = np.arange(1, 9)[:, None], [2, 3, 1, 4, 10, 12, 9, 15]
    root = 1, 2, 0, 4.5, 1, 896 / 9 * gain, 8, 52 / 9
    nodes = [root, (-1, -1, 0, 0.48, 0, 0, 4, 1.6), (-1, -1, 0, 2.64 * leaf, 0, 0, 4, 8.8)]
    assert refcart.audit(booster.document([nodes], 1, start=0.5), X, y).verdict == "wrong"


@marked(XGBOOST)
@pytest.mark.parametrize(
    "loss",
    [lambda r: (2 * r, 2 + 0 * r), lambda r: (np.clip(r, -3, 3), 1 + 0 * r)],
    ids=["other Hessians", "a few other gradients"],
)
def test_a_custom_loss_from_a_start_that_was_given(loss):
    import xgboost

    X, y = table()
    settings, data = {"base_score": 0.1, "max_depth": 3, "nthread": 1}, xgboost.DMatrix(X, y)
    trained = xgboost.train(settings, data, 3, obj=lambda margins, _: loss(margins - y))
    for each in (trained, json.loads(trained.save_raw("json"))):
        assert_names_assumption(refcart.audit(each, X, y), "a custom loss")


@marked(XGBOOST)
def test_a_start_that_was_given_excuses_no_damage():
    X, y = table(rows=200)
    fitted = model("xgboost-hist", rounds=2, max_depth=2, base_score=0.1).fit(X, y)
    for number, node, how, other in every_damage(fitted, X, [0, 1]):
        for each in (other.get_booster(), bare(other)):
            assert wrong_trees(refcart.audit(each, X, y)) == {f"tree {number}"}, (node, how)


@marked(LIGHTGBM)
@pytest.mark.parametrize(("rounds", "leaves"), [(3, 31), (1, 31), (3, 2)])
@pytest.mark.parametrize("rows", [slice(300, 600), slice(400, 600)])
def test_leaves_that_were_fitted_again(tmp_path, rounds, leaves, rows):
    X, y = table(rows=600)
    first = model("lightgbm", rounds=rounds, num_leaves=leaves).fit(X[:300], y[:300]).booster_
    again = first.refit(X[rows], y[rows])
    report = refcart.audit(again, X[rows], y[rows])
    assert report.verdict == "unchecked" and "refit()" in str(report)
    again.save_model(path := tmp_path / "model.txt")
    assert_names_assumption(refcart.audit(path, X[rows], y[rows]), "refit()")
    if leaves > 2:  # The leaves of the first fit agree with its gains, so these are other rows.
        assert_names_assumption(refcart.audit(path, X[:300], y[:300]), "")
        first.save_model(path)
        assert refcart.audit(path, X[rows], y[rows]).verdict == "wrong"
