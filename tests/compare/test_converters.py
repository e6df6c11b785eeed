"""What real converters make of real models. Each finding is settled again without refcart."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import refcart
from refcart.libraries import model_files
from tests.compare import graphs
from tests.compare.converters import CONVERTERS, differ, fitted, generated
from tests.compare.test_damage import kinds_of
from tests.compare.test_sides import frame
from tests.compare.zoo import NEEDS_LIGHTGBM, NEEDS_ONNX, NEEDS_XGBOOST
from tests.needs import needs

pytestmark = [NEEDS_ONNX, NEEDS_XGBOOST, NEEDS_LIGHTGBM, needs(module="skl2onnx"), pytest.mark.slow]

LEAVES, SINGLES, DOUBLES, MISSING = "leaf values", "float32 input", "double input", "missing values"


@pytest.mark.parametrize(
    ("converter", "name", "method", "kinds"),
    [
        ("ONNX", "tree", "proof", [MISSING]),
        ("ONNX", "scaled tree", "proof", [SINGLES, DOUBLES, MISSING]),
        ("ONNX", "forest", "proof", [MISSING]),
        ("ONNX", "GradientBoosting", "proof", []),
        ("ONNX", "HistGradientBoosting", "proof", [SINGLES, DOUBLES]),
        ("ONNX", "HistGradientBoosting, Poisson", "probes", [LEAVES]),
        ("ONNX", "XGBoost", "proof", []),
        ("ONNX", "XGBoost, three classes", "proof", []),
        ("ONNX", "LightGBM", "proof", [SINGLES, DOUBLES]),
        ("ONNX", "LightGBM forest", "proof", [LEAVES, SINGLES, DOUBLES]),
        ("Treelite", "forest", "probes", [DOUBLES]),
        ("Treelite", "HistGradientBoosting", "probes", []),
        ("Treelite", "XGBoost, three classes", "probes", []),
        ("Treelite", "LightGBM", "probes", []),
        ("m2cgen", "tree", "probes", [DOUBLES, MISSING]),
        ("m2cgen", "XGBoost, base_score=150", "probes", [SINGLES, DOUBLES]),
        ("m2cgen", "LightGBM", "probes", []),
    ],
)
def test_a_real_conversion(converter, name, method, kinds):
    model, X = fitted(name)
    other, function = CONVERTERS[converter](model, X)
    found = refcart.compare(model, other, X)
    assert (found.method, kinds_of(found)) == (method, kinds)
    assert all(differ(model, function, [each.row])[0] for each in found.differences)
    assert sum(each.touched for each in found.differences) == differ(model, function, X).sum()
    if method == "proof":
        assert refcart.compare(model, function).same == found.same


def test_the_causes_that_the_page_gives():
    def both(converter, name):
        model, X = fitted(name)
        return model, X, CONVERTERS[converter](model, X)[1]

    for name, undo in (
        ("HistGradientBoosting, Poisson", np.exp),
        ("LightGBM, reg_sqrt", np.square),
        ("LightGBM forest", lambda y: y * 100 / 20),
    ):
        model, X, function = both("ONNX", name)
        assert not differ(model, lambda rows, f=function, undo=undo: undo(f(rows)), X).any()
    model, X, function = both("ONNX", "LightGBM, sigmoid=0.5")
    np.testing.assert_allclose(
        function(X)[:, 1], 1 / (1 + np.exp(-model.predict(X, raw_score=True))), atol=1e-6
    )
    for converter, name in (("Treelite", "forest"), ("m2cgen", "tree")):
        model, X, function = both(converter, name)
        found = refcart.compare(model, lambda rows, f=function: f(rows.astype("f4").astype("f8")))
        assert DOUBLES not in kinds_of(found)
    model, X = fitted("XGBoost, base_score=150")
    score = generated(model)
    assert refcart.compare(model, lambda rows: [score(row) for row in rows.astype("f4")], X).same
    model, X = fitted("XGBoost forest, three classes")
    graph = graphs.converted(model, X)
    given = {each.name: each.ints for each in graph.graph.node[0].attribute}
    assert not refcart.compare(model, graph).same
    given["class_ids"][:] = [tree // 20 for tree in given["class_treeids"]]
    assert refcart.compare(model, graph).same


def test_an_onnx_file_that_keeps_the_side_of_nan_is_the_same(tmp_path, monkeypatch):
    from onnxruntime import InferenceSession

    model, X = fitted("tree")
    graph = graphs.converted(model, X)
    sides_of_nan = next(a for a in graph.graph.node[0].attribute if "tracks_true" in a.name)
    sides_of_nan.ints[:] = model.tree_.missing_go_to_left.tolist()
    (path := tmp_path / "tree.onnx").write_bytes(graph.SerializeToString())
    for other in (path, graph, path.read_bytes(), InferenceSession(path.read_bytes())):
        found = refcart.compare(model, other, X)
        assert (found.same, found.method) == (True, "proof") and "onnxruntime" in found.sides[1]
    monkeypatch.setattr(model_files, "find_spec", lambda name: None)
    found = refcart.compare(model, path, X)
    assert found.same and "onnxruntime is not installed" in str(found)


def test_other_labels_in_a_file_are_found():
    model, X = fitted("GradientBoosting")
    graph = graphs.converted(model, X)
    for node in graph.graph.node:
        for labels in (each for each in node.attribute if each.name == "classlabels_int64s"):
            labels.ints[:] = [0, 2]
    assert kinds_of(refcart.compare(model, graph)) == ["labels"]


def test_a_graph_with_an_input_for_each_column():
    from skl2onnx import to_onnx

    X, y = frame()
    X = X.astype({"the size": "f4", "colour": object}).assign(count=np.arange(len(X)) % 7)
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(X, y > 1)
    graph = to_onnx(model, X[:1])
    found = refcart.compare(model, graph, X, ignore=["missing values"])
    assert (found.same, found.method) == (True, "probes")
    model.fit(X, y > 1.5)
    assert not refcart.compare(model, graph, X, ignore=["missing values"]).same


def test_graphs_with_other_outputs_and_inputs():
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import FloatTensorType

    for name in ("tree", "forest"):
        model, X = fitted(name)
        options = {"decision_leaf": True} | ({"zipmap": False} if name == "forest" else {})
        for shape, given in (([None, X.shape[1]], options), ([1, X.shape[1]], None)):
            graph = to_onnx(model, initial_types=[("X", FloatTensorType(shape))], options=given)
            assert kinds_of(refcart.compare(model, graph, X)) == [MISSING]
