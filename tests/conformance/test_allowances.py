"""A precision or an epsilon excuses no harm on a well-scaled table [protocol.allowance]."""

import json

import msgspec
import pytest

import refcart
from refcart.conformance.api import connect
from refcart.conformance.running.judging import judge
from refcart.conformance.running.well_scaled import is_well_scaled
from refcart.formats.documents import Problem
from tests.conformance.helpers import changed, search, tiny
from tests.floatcart import Adapter

never_splits = changed(lambda request: {**request, "X": [[0.0]] * len(request["y"]), "queries": []})
FLOAT32 = {"input": "float32", "arithmetic": "float32", "inherited_sums": True}


def problem(x, y, weights=None, criterion="squared_error", **settings):
    table = {"columns": [{"name": "x", "kind": "numeric"}], "X": [[cell] for cell in x], "y": y}
    settings = {"criterion": criterion, **settings}
    return msgspec.convert({**table, "weights": weights, "settings": settings}, Problem)


def leaf_at_the_mean(request):
    return {"tree": {"nodes": [{"value": sum(request["y"]) / len(request["y"])}]}}


def judged(adapter, case, dialect):
    with connect(adapter, criteria=[case.settings["criterion"]], dialect=dialect) as connection:
        return judge(connection, case)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        (problem([0, 2**-9], [0, 1]), problem([0, 2**-10], [0, 1])),
        (problem([None, 1000], [0, 1]), problem([None, 1001], [0, 1])),
        (problem([0, 1], [0, 1 / 16]), problem([0, 1], [0, 1 / 17])),
        (problem([0, 1], [1 / 16] * 2), problem([0, 1], [1 / 17] * 2)),
        (problem([0, 1], [0, -1000]), problem([0, 1], [0, -1001])),
        (problem([0, 1], [30, 31]), problem([0, 1], [31, 32])),
        (problem([0, 1], [[0, 30], [1, 31]]), problem([0, 1], [[0, 31], [1, 32]])),
        (problem([0, 1], [0, 1], [0, 1 / 16]), problem([0, 1], [0, 1], [0, 1 / 17])),
        (problem([0, 1], [0, 1], [0.5, 999.5]), problem([0, 1], [0, 1], [0.5, 1000])),
        (
            problem([0, 1], [0, 1], criterion="gini", loss=[[0, 1], [1000, 0]]),
            problem([0, 1], [0, 1], criterion="gini", loss=[[0, 0.5], [1000, 0]]),
        ),
    ],
)
def test_each_edge_of_well_scaled(inside, outside):
    """[protocol.well-scaled]"""
    assert (is_well_scaled(inside), is_well_scaled(outside)) == (True, False)


@pytest.mark.parametrize(
    ("key", "criterion"),
    [
        ("purity_epsilon", "gini"),
        ("gain_floor", "squared_error"),
        ("relative_gain_floor", "gini"),
        ("min_gap", "squared_error"),
    ],
)
def test_a_library_that_never_splits_fails_whatever_it_declares(key, criterion, tmp_path):
    offer = {"criteria": [criterion], "dialect": {key: 1e300}}
    result = search(never_splits, 10, save=tmp_path, **offer)
    assert not result.passed
    for group in result.failures:
        assert is_well_scaled(group.example.case.input)
        assert f"{key} = 1e+300 counts as 0.0001" in group.finding.message
    assert not refcart.verify(never_splits, cases=[tmp_path], **offer).passed
    assert not refcart.verify(never_splits, examples=0, fail_fast=True, **offer).passed


def with_setting(name, value):
    def change(request):
        if name not in request["settings"]:
            return request
        return {**request, "settings": {**request["settings"], name: value}}

    return change


@pytest.mark.parametrize(
    ("dialect", "change", "offer"),
    [
        (
            {"decrease_epsilon": 1e9},
            with_setting("min_impurity_decrease", limit),
            {"criteria": ["gini"], "settings": ["min_impurity_decrease"]},
        )
        for limit in (0.0, 1e9)
    ]
    + [
        (
            {"poisson_epsilon": 1e300},
            lambda request: {**request, "settings": {**request["settings"], "max_depth": 0}},
            {"criteria": ["poisson"]},
        ),
        (
            {"missing": "surrogate", "surrogate_floor": 1},
            lambda request: {
                **request,
                "settings": {**request["settings"], "missing": "surrogate", "max_surrogates": 0},
            },
            {"criteria": ["gini"], "supports": ["missing"]},
        ),
    ],
)
def test_no_other_epsilon_hides_a_fault(dialect, change, offer):
    options = {"dialect": dialect, "fail_fast": True, **offer}
    [first, *_] = search(lambda r: Adapter().fit(change(r)), 100, **options).failures
    assert first.status == "wrong"
    assert is_well_scaled(first.example.case.input)


def test_a_large_epsilon_that_does_no_harm_passes():
    assert search(tiny, 20, dialect={"purity_epsilon": 1e9, "min_gap": 1e9}).passed


@pytest.mark.parametrize(("offset", "status"), [(0, "wrong"), (1000, "harmful")])
def test_a_declared_precision_excuses_harm_only_on_hard_numbers(offset, status):
    y = [offset + 6.0] * 39 + [offset + 7.0]
    judgement = judged(leaf_at_the_mean, problem(range(40), y), FLOAT32)
    assert judgement.status == judgement.report.node_verdicts[0] == status
    assert "wrong" not in {verdict for _, verdict in +judgement.report.checks} - {status}


@pytest.mark.parametrize(("gap", "status"), [(1.0, "wrong"), (1e-9, "harmful")])
def test_an_epsilon_excuses_harm_only_on_hard_numbers(gap, status):
    case = problem([0, 1], [0, gap])
    assert judged(leaf_at_the_mean, case, {"purity_epsilon": 1.0}).status == status


@pytest.mark.parametrize("limit", ["min_impurity_decrease", "min_risk"])
def test_a_stop_on_its_limit_is_a_close_call(limit):
    """[protocol.close-call] The risk and the decrease are both 2/9."""
    for value, status in ((2 / 9 - 1e-8, "harmful"), (0.2, "wrong")):
        case = problem([0, 1, 2], [0, 0, 1], **{limit: value})
        assert is_well_scaled(case)
        assert judged(leaf_at_the_mean, case, FLOAT32).status == status


def test_the_json_names_the_dialect():
    result = search(tiny, 2, dialect={"min_gap": 1e-7})
    assert json.loads(msgspec.json.encode(result))["implementation"]["dialect"] == {"min_gap": 1e-7}
