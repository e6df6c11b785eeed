"""The libraries' own files, from the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import refcart
from refcart.cli import main
from tests.boosting import booster
from tests.boosting.damage import damaged
from tests.boosting.models import LIGHTGBM, XGBOOST, kinds, marked, model, table

ROWS = "x,y\n1,2\n2,3\n3,1\n4,4\n5,10\n6,12\n7,9\n8,15\n"
STUMP = [
    (1, 2, 0, 4.5, 1, 99.55554, 8, 5.7777777),
    (-1, -1, 0, 0.4, 0, 0, 4, 1.6),
    (-1, -1, 0, 2.2, 0, 0, 4, 8.8),
]
DUMP = """booster[0]:
0:[f0<4.5] yes=1,no=2,missing=1,gain=99.555542,cover=8
\t1:leaf=0.400000006,cover=4
\t2:leaf=2.20000005,cover=4
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(ROWS)
    (tmp_path / "stump.json").write_text(json.dumps(booster.document([STUMP], 1, start=0.5)))

    def run(command):
        status = main(command.split())
        return status, " ".join(" ".join(capsys.readouterr()).split())

    return run


def test_a_stump_passes_and_shows_its_working(run):
    """[boost.assumed] [boost.working]"""
    status, said = run(
        "audit stump.json rows.csv --target y --dialect xgboost --node 0:0 --node 0:1"
    )
    assert status == 0
    assert "assumed: eta = 0.25" in said and "Assumed: lambda = 1, alpha = 0, gamma = 0" in said
    assert "64/5 + 1936/5 - 2704/9 = 896/9 ≈ 99.5556" in said
    assert "G = -8, H = 4 (4 rows), λ = 1, η = 1/4, so -η G/(H + λ) = 2/5" in said
    assert "not split because its depth, 1, is the limit" in said


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ("--max-depth 6 --node 0:L1", 0, "not split because a split must gain more than 0"),
        ("--max-depth 6 --param min_child_weight=3 --node 0:2", 0, "each child H of at least 3"),
        ("--learning-rate 0.3", 1, "η = 3/10, so -η G/(H + λ) = 12/25"),
        ("--param gamma=100", 1, "A split must gain at least 100"),
        ("--param subsample=0.5", 2, "own generator draws the rows"),
        ("--param gama=1", 2, "gamma"),
        ("--param eta=fast", 2, "eta must be a number"),
        ("--param eta", 2, "NAME=VALUE"),
        ("--node 3", 2, "TREE:NODE"),
        ("--node 1:0", 2, "There is no tree 1"),
        ("--node 0:7", 2, "has no node 7"),
        ("--dialect rpart", 2, "has the dialect xgboost"),
    ],
)
def test_options(run, options, status, text):
    outcome = run(f"audit stump.json rows.csv --target y {options}")
    assert outcome[0] == status and text in outcome[1]


def test_the_json_has_the_notes_and_the_workings(run):
    document = json.loads(run("audit stump.json rows.csv --target y --json --node 0:2")[1])
    assert document["passed"] and "eta = 0.25" in document["notes"][0]
    assert "11/5" in document["workings"][0]


def test_a_tree_document_can_declare_the_penalties(run, tmp_path):
    split = {"split": {"column": 0, "op": "<", "threshold": 4.5}, "left": 1, "right": 2}
    (tmp_path / "tree.json").write_text(
        json.dumps({"nodes": [split, {"value": 0.4}, {"value": 2.2}]})
    )
    command = "audit tree.json rows.csv --target y --dialect xgboost --criterion second_order"
    assert run(f"{command} --reg-lambda 1 --learning-rate 0.25 --base-score 0.5")[0] == 0
    assert run(f"{command} --reg-lambda 1 --learning-rate 0.25")[0] == 1
    assert run(f"{command} --node 0:0")[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "status", "text"),
    [
        ("", "", 0, "exact 896/9"),
        ("\n", "\r\n", 0, "exact 11/5"),
        ("f0", "x", 0, "base_score = 0.5"),
        ("99.555542", "99.6", 1, "wrong tree 0, node 0, gain"),
        ("2.20000005", "2.3", 1, "wrong tree 0, node"),
        ("f0", "z", 2, "no such column"),
        ("no=2", "no=5", 2, "not one of its nodes"),
        ("leaf=2.2", "leaf=two", 2, "Line 4"),
    ],
)
def test_a_dump_is_checked(run, tmp_path, old, new, status, text):
    """[boost.dump]"""
    (tmp_path / "dump.txt").write_bytes((DUMP.replace(old, new) if old else DUMP).encode())
    outcome = run("check dump.txt --data rows.csv --target y")
    assert outcome[0] == status and text in outcome[1]


def test_the_cost_of_lightgbms_estimate_of_rows(run, tmp_path):
    """[boost.counts] [boost.rules] [boost.weaker]"""
    leaf = {"shrinkage": 1, "tree_structure": {"leaf_value": 24 / 1011, "leaf_count": 12}}
    document = {"num_tree_per_iteration": 1, "max_feature_idx": 0, "objective": "regression"}
    document |= {"feature_names": ["Column_0"], "tree_info": [leaf]}
    document["feature_infos"] = {"Column_0": {"min_value": 0, "max_value": 1, "values": []}}
    (tmp_path / "model.json").write_text(json.dumps(document))
    (tmp_path / "heavy.csv").write_text("x,y,w\n0,0,1000\n" + "0,0,1\n" * 5 + "1,4,1\n" * 6)
    command = (
        "audit model.json heavy.csv --target y --weights w --dialect lightgbm --max-leaf-nodes 2"
    )
    status, said = run(f"{command} --min-samples-leaf 2")
    assert status == 0 and "weaker check" in said
    assert "The rule leaf_count" in said and "100% of the root's risk" in said
    assert "ΔR = 10720/113569" in said
    (cost,) = json.loads(run(f"{command} --min-samples-leaf 2 --json")[1])["rule_costs"]
    assert (cost["key"], cost["share"]) == ("leaf_count", pytest.approx(1))
    assert run(f"{command} --min-samples-leaf 0")[0] == 2
    limits = "--param min_gain_to_split=0 --param min_sum_hessian_in_leaf=0"
    assert run(f"{command} --min-samples-leaf 0 {limits}")[0] == 1


def saved(fitted, folder):
    if hasattr(fitted, "get_booster"):
        for name in ("model.json", "booster.ubj"):
            fitted.save_model(folder / name)
            yield name
    else:
        own = getattr(fitted, "booster_", fitted)
        own.save_model(folder / "model.txt")
        (folder / "dump.json").write_text(json.dumps(own.dump_model()))
        yield from ("model.txt", "dump.json")


@pytest.mark.parametrize("kind", kinds("xgboost-hist", "xgboost-exact", "lightgbm"))
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_real_files_pass_with_no_options_and_fail_when_damaged(run, tmp_path, kind, classes):
    X, y = table(classes, with_nan=True)
    frame = pd.DataFrame(X, columns=["a", "b c", "d"])
    settings = {"learning_rate": 0.07, "reg_lambda": 2.5, "reg_alpha": 0.1, "max_depth": 3}
    fitted = model(kind, classes, 3, **settings).fit(frame, y)
    labels = np.array(["no", "so", "yes"])[y] if classes else y
    frame.assign(y=labels, id=range(len(y))).iloc[:, ::-1].to_csv("data.csv", index=False)
    for name in saved(fitted, tmp_path):
        status, said = run(f"audit {name} data.csv --target y")
        assert status == 0, said
        assert ("weaker check" in said) == (kind != "xgboost-exact" and name != "model.txt")
        assert (
            "weaker check" not in run(f"audit {name} data.csv --target y --param max_bin=256")[1]
            or kind == "lightgbm"
        )
    for name in saved(damaged(fitted, X, 2, 0, "threshold"), tmp_path):
        assert run(f"audit {name} data.csv --target y")[0] == 1
    if kind != "lightgbm":
        fitted.get_booster().dump_model("dump.txt", with_stats=True)
        status, said = run("check dump.txt --data data.csv --target y --drop id")
        assert status == 0 and "checks of the splits" in said, said


@marked(XGBOOST)
def test_a_booster_that_was_loaded_does_not_know_its_settings(tmp_path):
    import xgboost

    X, y = table()
    model("xgboost-hist", rounds=3, learning_rate=0.0731234567).fit(X, y).save_model(
        tmp_path / "m.json"
    )
    loaded = xgboost.XGBRegressor()
    loaded.load_model(tmp_path / "m.json")
    loaded.predict(X)
    report = refcart.audit(loaded, X, y)
    assert report.passed and "eta = 0.07312" in str(report)


@marked(LIGHTGBM)
def test_settings_that_the_text_cuts_to_six_digits(tmp_path):
    X, y = table(2)
    fitted = model("lightgbm", True, 3, learning_rate=0.1234564999, reg_lambda=3.1415949).fit(X, y)
    for name in saved(fitted, tmp_path):
        assert refcart.audit(tmp_path / name, X, y).passed
