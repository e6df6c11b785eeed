"""`refcart audit`: what it takes from the document and the options, and its exit status."""

import json

import pytest

DATA = "x,z,y\n1,1,0\n2,3,0\n3,2,2\n4,4,2\n"


def stump(column=0, threshold=2.5, values=(0, 2), **beside):
    root = {"split": {"column": column, "op": "<=", "threshold": threshold}, "left": 1, "right": 2}
    return {"nodes": [root, *({"value": value} for value in values)], **beside}


@pytest.fixture
def audit(run, file):
    def audit(tree, *options, data=DATA):
        return run(
            "audit", file(json.dumps(tree), "tree.json"), file(data), "--target", "y", *options
        )

    return audit


def test_a_right_tree(audit):
    status, out, _ = audit(stump())
    assert status == 0
    assert "Criterion: squared_error, the default for a numeric target" in out
    assert "Not covered: path, selection, predictions." in out
    assert out.splitlines()[-1].startswith("Verdict: exact")


def test_a_wrong_tree(audit):
    tree = stump(1, 1.5, (0, "4/3"))
    status, out, _ = audit(tree, "--max-depth", "1")
    assert status == 1
    assert "[split.optimal]" in out
    assert "node 0: the root" in out
    assert "cost: 2/3 ≈ 0.666667" in out
    status, out, _ = audit(tree, "--max-depth", "1", "--json")
    assert (status, json.loads(out)["verdict"]) == (1, "wrong")


def test_fail_on(audit):
    tied = "x,z,y\n1,1,0\n2,2,0\n3,3,2\n"
    assert audit(stump(), data=tied).status == 0
    assert audit(stump(), "--fail-on", "tie", data=tied).status == 1


def test_harmful_fails_and_the_tolerance_moves_it(audit):
    leaf, data = {"nodes": [{"value": 1700000000.5}]}, "x,y\n1,1700000000\n2,1700000001\n"
    status, out, _ = audit(leaf, "--dialect", "sklearn", data=data)
    assert (status, "Verdict: harmful" in out) == (1, True)
    assert audit(leaf, "--dialect", "sklearn", "--fail-on", "wrong", data=data).status == 0
    assert audit(leaf, "--dialect", "sklearn", "--tolerance", "2", data=data).status == 0


def test_options_override_the_document(audit, file):
    leaf = {"nodes": [{"value": 1}], "settings": {"max_depth": 0}}
    assert audit(leaf).status == 0
    assert audit(leaf, "--max-depth", "1").status == 1
    lower = stump(threshold=2, dialect={"threshold": "lower"})
    assert audit(lower).status == 0
    assert audit(lower, "--dialect", "default").status == 1
    assert audit(lower, "--dialect", file('{"threshold": "any"}', "any.json")).status == 0


def test_the_documents_columns_pick_order_and_type_the_data(audit):
    columns = [
        {"name": "z", "kind": "categorical", "levels": [4, 3, 2, 1]},
        {"name": "x", "kind": "numeric"},
    ]
    status, out, _ = audit(stump(1, columns=columns), data="id," + DATA.replace("\n", "\na,")[:-2])
    assert status == 0
    assert "4 levels: 4, 3, 2, 1" in out
    assert "Left out: id." in out


def test_decimals_are_doubles_unless_the_dialect_is_exact(audit):
    """[audit.data]"""
    leaf, data = {"nodes": [{"value": "1/10"}]}, "x,y\n1,0.1\n"
    verdicts = [
        json.loads(audit(leaf, "--json", "--dialect", name, data=data).out)["verdict"]
        for name in ("exact", "default")
    ]
    assert verdicts == ["exact", "rounding"]


def test_predictions_are_judged_on_the_queries(audit, file):
    queries = "--queries", file("x,z\n2.5,0\n2.6,0\n", "queries.csv")
    assert audit(stump(predictions=[0, 2]), *queries).status == 0
    assert audit(stump(predictions=[2, 2]), *queries).status == 1


@pytest.mark.parametrize("options", ["", "--folds 3 --criterion entropy", "--cp 0.05"])
def test_refcarts_own_documents_pass(run, data, file, options):
    table, saved = data / "rpart_vignette_testcase.csv", file("", "saved.json")
    made = run("fit", table, "--target", "y", *options.split(), "--json", "--save", saved).out
    for document in (file(made, "fit.json"), saved):
        status, out, _ = run("audit", document, table, "--json")
        assert (status, json.loads(out)["verdict"]) in ((0, "exact"), (0, "tie"))


def test_folds_from_a_seed(run, data, file):
    table, folds = data / "lihang_regression10.csv", ("--folds", "3", "--seed", "5")
    document = json.loads(run("fit", table, "--target", "y", *folds, "--json").out)
    del document["folds"]
    path = file(json.dumps(document), "fit.json")
    assert "selection" in json.loads(run("audit", path, table, *folds, "--json").out)["covered"]
    assert run("audit", path, table, *folds).status == 0
    assert run("audit", path, table, "--folds", "3").status == 1


def test_nothing_checked_is_no_pass(audit):
    status, out, err = audit(stump(), "--dialect", "sklearn", data="x,y\n1,0\n1e39,2\n")
    assert status == 2
    assert "Verdict: unchecked" in out
    assert "Nothing could be checked" in err


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [
        ({"nodes": [stump()["nodes"][0]] * 3}, "", "cycle"),
        (stump(values=[0]), "", "out of range"),
        (stump(7), "", "unknown column 7"),
        (stump(format=2), "", "format 2"),
        ([], "", "malformed"),
        (stump(settings={"max_dept": 1}), "", "Did you mean 'max_depth'"),
        (stump(columns=[{"name": "zz", "kind": "numeric"}]), "", "Did you mean 'z'"),
        (stump(), "--as-categorical x", "splits x at a threshold"),
        (stump(), "--dialect sklern", "Did you mean 'sklearn'"),
        (stump(), "--dialect none.json", "Cannot read none.json"),
        (stump(), "--fail-on bad", "--fail-on"),
        (stump(), "--tolerance -1", "tolerance"),
    ],
)
def test_mistakes_end_with_status_2(audit, tree, options, message):
    status, out, err = audit(tree, *options.split())
    assert (status, out) == (2, "")
    assert message in err
