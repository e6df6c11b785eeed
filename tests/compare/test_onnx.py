"""ONNX graphs are read as onnxruntime runs them [readers.onnx-graph]."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import refcart
from refcart.libraries.model_files import ModelFile
from refcart.libraries.readers import read_ensemble
from tests.compare.graphs import MODES, by_hand, converted, run
from tests.compare.test_readers import assert_predicts
from tests.compare.zoo import NEEDS_ONNX, fitted, hard_rows, table

pytestmark = [NEEDS_ONNX, pytest.mark.slow]

CELLS = [0, 0.1, float(np.float32(0.1)), 1 - 1e-12, 1, 1 + 1e-12, 2, 7, np.nan]
CONVERTED = ["tree", "tree-2", "tree-pair", "forest", "forest-2", "extra-3", "gradient", "hist-2"]
CONVERTED += ["gradient-2", "gradient-3", "xgboost", "xgboost-2", "xgboost-3", "xgboost-poisson"]
CONVERTED += ["lightgbm", "lightgbm-3", "lightgbm-levels", "lightgbm-forest"]
GRID = np.array([(a, b) for a in CELLS for b in CELLS])


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize(
    ("opset", "dtype"), [(1, "f4"), (1, "f8"), (3, "f8"), (5, "f4"), (5, "f8")]
)
def test_every_mode_in_every_form(opset, dtype, missing):
    for mode in MODES[: 7 if opset == 5 else 6]:
        graph = by_hand(opset, mode, missing, dtype, "AVERAGE" if missing else "SUM")
        assert_predicts(read_ensemble(graph), GRID, run(graph, GRID))


@pytest.mark.parametrize("name", CONVERTED)
def test_what_the_converters_write(name, tmp_path):
    model, X = fitted(name)
    (path := tmp_path / "model").write_bytes((graph := converted(model, X)).SerializeToString())
    assert ModelFile.read(path).format.title.lower() == "onnx"
    rows = hard_rows(ensemble := read_ensemble(path), X)
    assert_predicts(ensemble, rows, run(graph, rows))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("step", [StandardScaler, MinMaxScaler, SimpleImputer])
def test_steps_before_the_trees(step, dtype):
    if step is SimpleImputer:
        dtype = np.float32  # onnxruntime has no other.
    X, y = table(has_nan=step is SimpleImputer)
    graph = converted(make_pipeline(step(), DecisionTreeRegressor()).fit(X, y), X, dtype)
    assert_predicts(read_ensemble(graph), X, run(graph, X))


def test_a_broken_graph_is_refused(tmp_path):
    graph = by_hand(1)
    (path := tmp_path / "cut.onnx").write_bytes(graph.SerializeToString()[:-40])
    with pytest.raises(refcart.InputError, match=r"cut\.onnx is not a whole ONNX model"):
        read_ensemble(path)
    children = next(a for a in graph.graph.node[0].attribute if a.name == "nodes_falsenodeids")
    for child, message in ((0, "cycle"), (9, "a node that it does not have")):
        children.ints[2] = child
        with pytest.raises(refcart.InputError, match=message):
            read_ensemble(graph)
