"""Each reader gives the function that the library itself computes [readers.function]."""

import json
import pickle

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import refcart
from refcart.formats.ensemble import NotPlainTrees
from refcart.libraries.model_files import ModelFile
from refcart.libraries.readers import read_ensemble
from tests.compare.zoo import (
    NEEDS_LIGHTGBM,
    NEEDS_XGBOOST,
    fitted,
    hard_rows,
    kinds,
    predicted,
    table,
)


def assert_predicts(ensemble, rows, expected):
    ours = ensemble.linked(ensemble.scores(rows))
    theirs = np.reshape(expected, (len(rows), -1))[:, -ours.shape[1] :]
    np.testing.assert_allclose(ours, theirs, atol=1e-5 if ensemble.stored == "float32" else 1e-12)


@pytest.mark.parametrize("name", kinds())
def test_a_fitted_model_is_read_as_the_function_that_it_is(name):
    """[readers.sklearn] [readers.xgboost] [readers.lightgbm]"""
    model, X = fitted(name)
    ensemble = read_ensemble(model)
    rows = hard_rows(ensemble, X)
    assert_predicts(ensemble, rows, predicted(model, rows))
    assert ensemble.classes == (tuple(model.classes_) if hasattr(model, "classes_") else None)


def saved_files(name, folder):
    model = fitted(name)[0]
    if name.startswith("xgboost"):
        for path in (paths := [folder / "model.json", folder / "model.ubj"]):
            model.save_model(path)
        return paths
    model.booster_.save_model(folder / "model.txt")
    (folder / "model.json").write_text(json.dumps(model.booster_.dump_model()))
    windows = "\ufeff" + (folder / "model.txt").read_text().replace("\n", "\r\n")
    (folder / "windows.txt").write_bytes(windows.encode())
    return [folder / "model.txt", folder / "model.json", folder / "windows.txt"]


@pytest.mark.parametrize("name", [k for k in kinds("xgb", "light") if "marker" not in k.values[0]])
def test_a_saved_file_is_read_as_the_function_that_its_model_is(name, tmp_path):
    """[readers.files]"""
    model, X = fitted(name)
    for path in saved_files(name, tmp_path):
        assert ModelFile.read(path).format.title.lower() == name.split("-")[0]
        rows = hard_rows(ensemble := read_ensemble(path), X, 500)
        assert_predicts(ensemble, rows, predicted(model, rows))


@pytest.mark.parametrize("name", kinds("xgboost-levels", "lightgbm-levels"))
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    for path in saved_files(name, tmp_path):
        data = path.read_bytes()
        for end in range(1, data.find(b"end of trees") % len(data), 97):
            path.write_bytes(data[:end])
            with pytest.raises(refcart.InputError, match=path.name):
                read_ensemble(path)


@NEEDS_XGBOOST
@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("left_children", 0, "cycle"),
        ("left_children", 2, "share a child"),
        ("right_children", -1, "not one of its nodes"),
        ("right_children", 99, "lists of nodes of tree 1 do not agree"),
        ("split_type", 1, "lists of nodes of tree 1 do not agree"),
        ("split_indices", 4, "not among its 4"),
        ("split_conditions", "x", "not a whole XGBoost model"),
    ],
)
def test_nodes_that_are_no_tree_are_refused(key, value, message):
    document = json.loads(fitted("xgboost")[0].get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][1][key][0] = value
    with pytest.raises(refcart.InputError, match=message):
        read_ensemble(document)


@NEEDS_XGBOOST
@NEEDS_LIGHTGBM
@pytest.mark.slow
def test_rounds_past_the_best_do_not_predict():
    import lightgbm
    import xgboost

    X, y = table()
    held_out = {"eval_set": [(X[:50], y[50:100])]}
    first = xgboost.XGBRegressor(early_stopping_rounds=2, n_jobs=1).fit(X, y, verbose=0, **held_out)
    assert read_ensemble(first).n_predicting < len(read_ensemble(first).trees)
    assert_predicts(read_ensemble(first), X, first.predict(X))
    booster = first.get_booster()
    assert_predicts(read_ensemble(booster), X, booster.inplace_predict(X))
    second = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y), 4)
    second.best_iteration = 2
    assert_predicts(read_ensemble(second), X, second.predict(X))


@pytest.mark.parametrize("scaler", [StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler])
def test_a_pipeline_that_fills_and_rescales_is_read(scaler):
    X, y = table(has_nan=True)
    model = make_pipeline(SimpleImputer(), scaler(), DecisionTreeRegressor()).fit(X, y)
    assert np.array_equal(read_ensemble(model).seen(X), model[:-1].transform(X).astype("f4"))
    assert_predicts(read_ensemble(model), X, model.predict(X))


def test_a_tree_of_ours_is_read(tmp_path):
    """[readers.own]"""
    X, y = table(has_nan=True, n_rows=60)
    fit = refcart.fit(X, y, "squared_error", max_depth=4, columns={3: "categorical"})
    refcart.save(fit, tmp_path / "tree.json")
    assert ModelFile.read(tmp_path / "tree.json").is_tree_document
    for ensemble in map(read_ensemble, (fit, refcart.load(tmp_path / "tree.json"))):
        rows = hard_rows(ensemble, X, 300)
        assert_predicts(ensemble, rows, np.array(fit.tree.predict(rows), float))


def test_a_pickle_is_named_and_never_loaded(tmp_path):
    class Leaves:
        def __reduce__(self):
            return open, (str(tmp_path / "mark"), "w")

    (tmp_path / "model.bin").write_bytes(pickle.dumps(Leaves()))
    with pytest.raises(refcart.InputError, match="is a pickle or a joblib file"):
        read_ensemble(tmp_path / "model.bin")
    assert not (tmp_path / "mark").exists()


@NEEDS_XGBOOST
@pytest.mark.slow
def test_what_is_not_a_model_of_trees_is_named(tmp_path):
    import xgboost

    booster = fitted("xgboost")[0].get_booster()
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(fitted("xgboost")[0]))
    with pytest.raises(refcart.InputError, match="is a pickle"):
        read_ensemble(tmp_path / "model.pkl")
    for form in ("text", "json"):
        booster.dump_model(str(tmp_path / "dump"), dump_format=form)
        with pytest.raises(refcart.InputError, match="dump of XGBoost's trees"):
            read_ensemble(tmp_path / "dump")
    with pytest.raises(refcart.InputError, match="not fitted"):
        read_ensemble(xgboost.XGBRegressor())
    with pytest.raises(NotPlainTrees, match="linear"):
        read_ensemble(xgboost.XGBRegressor(booster="gblinear", n_estimators=1).fit(*table()))
