"""Real documents against the schemas [document.schemas], and the rules of spec/documents.md."""

import json
import random
import re
from functools import cache

import pytest
from jsonschema import Draft202012Validator

import refcart
from refcart.cli import main
from refcart.cli.golden import DOCUMENTS
from refcart.conformance.results.saving import baseline_of
from refcart.formats.files import convert, to_json
from refcart.formats.reading import read_problem
from tests.floatcart import Adapter
from tests.golden.files import CASES
from tests.problems import CRITERIA, random_problem
from tests.reference.equality import fitted
from tests.spec.pages import PAGES, ROOT

TREE, ANSWER, CASE = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", PAGES["documents.md"]))
X, Y = CASE["input"]["X"], CASE["input"]["y"]
EXAM = [str(ROOT / "examples/data/exam_scores.csv"), "--target", "score"]


@cache
def schema(name):
    return Draft202012Validator(json.loads((ROOT / f"spec/schemas/{name}.json").read_text("utf-8")))


def assert_valid(name, document):
    """The schema and the reader both take it, and it has no key that they would ignore."""
    schema(name).validate(document)
    assert set(document) <= set(convert(document, DOCUMENTS[name], name).__struct_fields__)


@pytest.fixture
def printed(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) in (0, 1)
        return json.loads(capsys.readouterr().out)

    return run


def test_the_page_lists_every_schema():
    assert set(re.findall(r"\(schemas/([\w-]+)\.json\)", PAGES["documents.md"])) == set(DOCUMENTS)


def test_the_examples_of_the_page():
    """[document.tree] [document.answer] [document.problem]"""
    for name, document in {"tree": TREE, "answer": ANSWER, "case": CASE}.items():
        assert_valid(name, document)
    assert read_problem(convert(CASE, DOCUMENTS["case"], "case").input).n_rows == 4
    for document in (TREE, ANSWER):
        assert refcart.audit(document, X, Y, criterion="squared_error").verdict == "exact"


def test_golden_cases():
    for case in list(CASES.values())[::6]:
        assert_valid("golden-case", case)
        assert_valid("problem", case["input"])


def test_what_fit_and_audit_print(printed, tmp_path):
    """[document.report]"""
    details = ["--folds", 2, "--missing", "surrogate", "--ties", "--links", "--importances"]
    fit = printed("fit", *EXAM, "--criterion", "entropy", *details)
    assert_valid("fit", fit)
    assert_valid("tree", fit["tree"])
    assert_valid("dialect", fit["dialect"])
    fit["tree"]["nodes"][1]["n"] += 1
    (tmp_path / "fit.json").write_text(json.dumps(fit))
    report = printed("audit", tmp_path / "fit.json", *EXAM)
    assert_valid("audit", report)
    assert (report["verdict"], report["nodes"][1], report["findings"][0]["node"]) == (
        "wrong",
        "wrong",
        1,
    )


@pytest.mark.parametrize("criterion", CRITERIA)
def test_what_explain_prints(criterion):
    for seed in range(6):
        fit = fitted(random_problem(random.Random(f"explain {seed}"), criterion))
        document = refcart.explain(fit, full=bool(seed % 2)).to_dict()
        assert_valid("explain", document)
        assert json.loads(to_json(convert(document, DOCUMENTS["explain"], "it"))) == document


def test_the_schema_of_explain_refuses_a_damaged_working(printed):
    document = printed("explain", *EXAM, "--folds", 2, "--max-leaf-nodes", 3)
    assert_valid("explain", document)
    measure = document["working"]["growth"]["nodes"][0]["measure"]
    measure["risk"] = 0.5
    assert not schema("explain").is_valid(document)
    del measure["risk"]
    assert not schema("explain").is_valid(document)


def test_the_keys_of_counts_are_limited_to_the_known_words():
    limited = []
    for name in DOCUMENTS:
        for title, definition in schema(name).schema["$defs"].items():
            for key, part in definition["properties"].items():
                if key == "counts" and part.get("type") == "object":
                    counts = Draft202012Validator(part)
                    assert counts.is_valid({"wrong": 1}) and not counts.is_valid({"wrogn": 1}), (
                        title
                    )
                    limited.append(name)
    assert set(limited) >= {"audit", "check", "verify"}


def test_what_check_and_golden_print(printed, tmp_path):
    claim = 'quantity = "impurity"\ncriterion = "gini"\ncounts = [1, 2]\nprinted = "0.5"'
    (tmp_path / "claims.toml").write_text(f"[[claim]]\n{claim}")
    assert_valid("check", printed("check", tmp_path / "claims.toml"))
    (catalogue := tmp_path / "golden/catalogue").mkdir(parents=True)
    (catalogue / "a.toml").write_text('[a]\nrules = []\ncatches = ""\nx = ["1"]\ny = "1"')
    assert_valid("golden", printed("golden", "--check", "--root", tmp_path))


def test_a_verification_and_its_protocol(tmp_path):
    adapter = Adapter("root-has-depth-one")

    def reply(request):
        answer = adapter.reply(request)
        lines.append((request, answer))
        return answer

    lines = []
    result = refcart.verify(reply, golden=False, fail_fast=True, save=tmp_path)
    assert_valid("verify", json.loads(to_json(result)))
    assert_valid("baseline", json.loads(to_json(baseline_of(result))))
    assert_valid("case", json.loads(next(tmp_path.glob("*.json")).read_text("utf-8")))
    assert_valid("handshake", lines[0][1])
    assert_valid("refusal", {"id": 7, "unsupported": "why"})
    for request, answer in lines[1:4]:
        assert_valid("request", request)
        assert_valid("reply", answer)


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("tree", {}),
        ("tree", {"nodes": [{"split": {"column": "x", "op": "<="}}]}),
        ("tree", {"nodes": [{"split": {"column": 0, "op": "=="}}]}),
        ("answer", {"tree": TREE, "path": [{"leaves": 1}]}),
        ("dialect", {"zero_gian": "stop"}),
        ("dialect", {"min_gap": -1}),
        ("baseline", {"format": 1, "failures": [{"rule": "", "cause": "", "case": []}]}),
    ],
)
def test_schema_and_reader_refuse_the_same(name, document):
    """[document.keys]"""
    assert not schema(name).is_valid(document)
    with pytest.raises(refcart.InputError, match="malformed"):
        convert(document, DOCUMENTS[name], name)


def test_unknown_keys_and_nulls_are_ignored():
    """[document.keys]"""
    nodes = [node | {"colour": "red", "stop": None} for node in TREE["nodes"]]
    schema("tree").validate(tree := {"nodes": nodes, "made_by": "me"})
    assert refcart.audit(tree, X, Y, criterion="squared_error").verdict == "exact"


def test_a_later_format_is_refused():
    """[document.format]"""
    with pytest.raises(refcart.InputError, match="format 2"):
        refcart.audit(TREE | {"format": 2}, X, Y, criterion="squared_error")


@pytest.mark.parametrize(("op", "left", "right"), [("<", 2, 1), (">", 1, 2), (">=", 1, 2)])
def test_yes_goes_left_under_every_op_and_nodes_come_in_any_order(op, left, right):
    """[document.split]"""
    root = {"split": {"column": 0, "op": op, "threshold": 2.5}, "left": left, "right": right}
    for values, verdict in [((2, 0), "exact"), ((0, 2), "wrong")]:
        tree = {"nodes": [root, *({"value": value} for value in values)]}
        assert refcart.audit(tree, X, Y, criterion="squared_error").verdict == verdict
