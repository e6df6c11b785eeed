"""A saved tree loads back equal, and `refcart predict` applies it."""

import json
import random
from decimal import Decimal
from fractions import Fraction

import pytest

import refcart
from refcart import InputError
from refcart.formats.saved import load, save

LABELS = [
    ("no", "yes", "1/2"),
    (0, 1, 2**70),
    (False, True),
    (0.1, 1.0, 1e300),
    (Fraction(1, 3), Fraction(2), Decimal("0.1")),
    (1, "1", "赤"),
]


def random_fit(seed, criterion, labels=LABELS[0], outputs=1, **settings):
    draw = random.Random(seed)

    def column(values):
        return [None if draw.random() < 0.2 else draw.choice(values) for _ in range(24)]

    X = {"n": column([Fraction(1, 3), 0.1, 5, 7]), "c": column(labels), "o": column("abcdef")}
    values = [0, 1, Fraction(7, 3)] if criterion.endswith(("error", "poisson")) else labels
    y = [[draw.choice(values) for _ in range(outputs)] for _ in range(24)]
    weights = [draw.choice([1, 2, Fraction(1, 3)]) for _ in range(24)]
    columns = {"c": "categorical", "o": list("fedcba")}
    return refcart.fit(X, y, criterion, weights, columns=columns, **settings), X


@pytest.mark.parametrize("missing", ["best_side", "surrogate"])
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(
    "criterion",
    [
        "gini",
        "entropy",
        "misclassification",
        "twoing",
        "squared_error",
        "absolute_error",
        "poisson",
    ],
)
def test_a_tree_loads_back_equal(tmp_path, criterion, outputs, missing):
    for seed, labels in enumerate(LABELS):
        fit, X = random_fit(seed, criterion, labels, outputs, missing=missing)
        save(fit.tree, tmp_path / "tree.json")
        loaded = load(tmp_path / "tree.json")
        assert loaded == fit.tree
        assert repr((loaded.predict(X), loaded.columns)) == repr(
            (fit.tree.predict(X), fit.tree.columns)
        )
        assert loaded.depth == fit.tree.depth
        assert loaded != fit.subtree(1)


def test_a_fit_is_saved_as_its_chosen_tree(tmp_path):
    fit, _ = random_fit(0, "gini", folds=3, priors=["1/2", "1/4", "1/4"])
    save(fit, tmp_path / "tree.json")
    assert load(tmp_path / "tree.json") == fit.chosen_tree != fit.tree


def test_a_deep_chain_and_long_fractions(tmp_path):
    x = [Fraction(1, 3**10_000), *range(1, 1100)]
    tree = refcart.fit(x, [k % 2 for k in range(1100)], "gini").tree
    save(tree, tmp_path / "tree.json")
    assert tree.depth == 1099
    assert load(tmp_path / "tree.json") == tree


def test_a_chain_deeper_than_the_recursion_limit_is_pruned_and_audited(tmp_path):
    x, y = range(1100), [k % 2 for k in range(1100)]
    fit = refcart.fit(x, y, "gini")
    save(fit, tmp_path / "tree.json")
    assert [step.leaves for step in fit.path] == [1100, 1]
    assert refcart.audit(tmp_path / "tree.json", x, y).verdict == "tie"


def test_a_loaded_tree_gives_the_class_shares(tmp_path):
    save(refcart.fit([1, 1, 1, 2], list("aabb")), tmp_path / "tree.json")
    shares = load(tmp_path / "tree.json").predict_shares([[1], [2]])
    assert list(map(list, shares)) == [[Fraction(2, 3), Fraction(1, 3)], [0, 1]]


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(path, data):
        with path.open("wb") as file:
            file.write(data[:10])
        raise OSError(28, "No space left on device")

    (path := tmp_path / "tree.json").write_text("old")
    monkeypatch.setattr(type(path), "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        save(refcart.fit([1, 2], [1, 2]), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("tree.json", "old")]


@pytest.fixture
def saved(run, data, tmp_path):
    run("fit", data / "exam_scores.csv", "--target", "score", "--save", tmp_path / "tree.json")
    return tmp_path / "tree.json"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tree: tree.update(format=2), "has format 2, and this refcart reads format 1"),
        (lambda tree: tree.pop("columns"), "lacks some"),
        (lambda tree: tree.update(criterion="poisson"), "do not suit"),
        (lambda tree: tree["nodes"][1].pop("n"), "Node 1: n is missing"),
        (lambda tree: tree["nodes"][1].update(left=0), "cycle"),
        (lambda tree: tree["nodes"][2].update(value="A"), "Node 2: Unknown class 'A'"),
        (lambda tree: tree["nodes"][2].update(shares=["1"]), "each of 2 classes"),
        (lambda tree: tree["nodes"][2].update(risk="nan"), "not a finite number"),
    ],
)
def test_a_damaged_tree_is_refused(saved, change, message):
    change(document := json.loads(saved.read_text()))
    saved.write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        load(saved)


def test_a_tree_saved_again_on_windows(saved):
    tree = load(saved)
    saved.write_text(saved.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load(saved) == tree


def test_predict_finds_columns_by_name(run, saved, file):
    new = file("id;gender;age\n1;female;over40\n2;male;under40\n3;other;under40\n")
    status, out, err = run("predict", saved, new, "--shares")
    assert (status, out.splitlines()) == (
        0,
        [
            "score,score=ge70,score=ge70 exact,score=lt70,score=lt70 exact,leaf",
            "lt70,0.0,0,1.0,1,2",
            "ge70,0.75,3/4,0.25,1/4,6",
            "ge70,0.75,3/4,0.25,1/4,6",
        ],
    )
    assert "line 4 (row 3), column gender: 'other' was not in the tree's data" in err
    document = json.loads(run("predict", saved, new, "--json", "--shares").out)
    assert document["predictions"] == ["lt70", "ge70", "ge70"]
    assert document["probabilities"][1] == ["3/4", "1/4"]


def test_predict_writes_json_to_a_json_file(run, saved, file, tmp_path):
    run("predict", saved, file("gender,age\nfemale,over40\n"), "--output", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["predictions"] == ["lt70"]


def test_predict_by_place_for_a_tree_without_names(run, file, tmp_path):
    save(refcart.fit([[1, 0], [2, 0]], [["1/3", 0], [2, 1]]), tree := tmp_path / "tree.json")
    assert (
        run("predict", tree, file("a,b\n1.5,0\n1.51,0\n"), "--output", tmp_path / "out").out == ""
    )
    assert (tmp_path / "out").read_text().splitlines()[1:] == [
        "0.3333333333333333,1/3,0.0,0,1",
        "2.0,2,1.0,1,2",
    ]
    assert "--header-line 0" in run("predict", tree, file("1.5,0\n1.51,0\n")).err
    assert "has 2 columns, and the data 3" in run("predict", tree, file("a,b,c\n1,2,3\n")).err
    assert "no class shares" in run("predict", tree, file("a,b\n1,2\n"), "--shares").err


def test_predict_keeps_the_rows_that_have_nothing(run, file, tmp_path):
    save(refcart.fit({"x": [1, 2, None]}, [0, 0, 1], "gini"), tree := tmp_path / "tree.json")
    assert json.loads(run("predict", tree, file("x\n1\nNA\n"), "--json").out)["predictions"] == [
        0,
        1,
    ]
    assert "line 3 is empty" in run("predict", tree, file('x\n1\n""\n2\n')).err.lower()


def test_predict_names_a_lacking_column(run, saved, file):
    status, _, err = run("predict", saved, file("age,gendre\nover40,male\n"))
    assert status == 2
    assert "Unknown column 'gender'. Did you mean 'gendre'?" in err


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x;y\n950;a\n990;a\n1.200;b\n", ["--decimal", ","]),
        ("x,y\n1,a\n2,a\n-999,b\n", ["--na", "-999"]),
    ],
)
def test_predict_and_audit_read_a_file_as_the_fit_did(run, file, tmp_path, text, options):
    table, tree = file(text), tmp_path / "tree.json"
    run("fit", table, "--target", "y", "--save", tree, *options)
    assert json.loads(run("predict", tree, table, "--json").out)["predictions"] == list("aab")
    assert json.loads(run("audit", tree, table, "--json").out)["verdict"] == "exact"


def test_predict_needs_only_the_columns_that_the_tree_asks_about(run, file, tmp_path):
    tree = tmp_path / "tree.json"
    run("fit", file("k,x,y\n0,1,a\n0,2,b\n"), "--target", "y", "--save", tree)
    assert run("predict", tree, file("x\n1,75\n"), "--decimal", ",").out == "y,leaf\nb,2\n"
    assert "'x'" in run("predict", tree, file("k\n0\n")).err
