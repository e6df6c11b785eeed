"""Golden cases against the numbers printed in their sources."""

from fractions import Fraction

import pytest

from tests.golden.compare import to_float
from tests.golden.files import CASES


def nodes_of(name):
    return CASES[name]["expected"]["tree"]["nodes"]


def root_column(name):
    return CASES[name]["input"]["columns"][nodes_of(name)[0]["split"]["column"]]["name"]


def risk_below(name, place=0):
    nodes = nodes_of(name)
    return [nodes[nodes[place][side]]["risk"] for side in ("left", "right")]


def path_of(name):
    return [(step["alpha"], step["leaves"]) for step in CASES[name]["expected"]["path"]]


@pytest.mark.parametrize(
    ("name", "column", "impurity", "after"),
    [
        ("exam-scores", "age", "1/2", "8/25"),
        ("loans", "owns_house", "12/25", "4/15"),
        # The book prints 0.375 for the split, a slip for 0.357.
        ("all-electronics", "age", "45/98", "5/14"),
        ("gini-prefers-pure-child", "x1", "1/2", "1/3"),
    ],
)
def test_gini_at_the_root(name, column, impurity, after):
    assert root_column(name) == column
    assert nodes_of(name)[0]["impurity"] == impurity
    assert sum(map(Fraction, risk_below(name))) == Fraction(after)


def test_entropies():
    assert round(to_float(nodes_of("play-tennis-entropy")[0]["impurity"]), 3) == 0.940
    root = to_float(nodes_of("loans-entropy")[0]["impurity"])
    assert round(root, 3) == 0.971
    assert round(root - sum(map(to_float, risk_below("loans-entropy"))), 3) == 0.420
    assert nodes_of("entropy-base-ten")[0]["impurity"] == "1 - 12/5*log10(2)"


def test_the_sine_stump():
    nodes = nodes_of("sine-stump")
    assert f"{to_float(nodes[0]['split']['threshold']):.7f}" == "0.5352763"
    assert [
        (node["n"], f"{20 * to_float(node['risk']):.7g}", f"{to_float(node['value']):.7f}")
        for node in nodes
    ] == [
        (20, "10.29407", "-0.0534543"),
        (9, "0.6852348", "0.6855504"),
        (11, "0.672192", "-0.6580945"),
    ]


def test_ten_points():
    nodes = nodes_of("ten-points")
    assert [nodes[place]["split"]["threshold"] for place in (0, 1)] == ["13/2", "7/2"]
    assert [nodes[place]["value"] for place in (1, 2, 3, 4)] == [
        "1871/300",
        "1717/300",
        "27/4",
        "713/80",
    ]
    losses = [10 * sum(map(Fraction, risk_below("ten-points", place))) for place in (0, 1)]
    assert losses == [Fraction(231601, 120000), Fraction(1039, 3750)]


def test_sixteen_rows():
    links = [[link["g"] for link in step] for step in CASES["sixteen-rows-pruned"]["links"]]
    assert links == [["1/6", "1/8", "1/8"], ["1/4"], []]
    assert path_of("sixteen-rows-pruned") == [("0", 4), ("1/8", 2), ("1/4", 1)]


def test_exam_scores_repeat_no_alpha():
    assert path_of("exam-scores-by-errors") == [("0", 2), ("3/10", 1)]


def test_the_rpart_test_case():
    case, root = CASES["rpart-test-case"], nodes_of("rpart-test-case")[0]
    assert (root_column("rpart-test-case"), root["split"]["threshold"]) == ("x3", "36")
    assert (root["impurity"], root["shares"]) == ("256/441", ["1/5", "3/10", "1/2"])
    assert (root["value"], case["expected"]["path"][-1]["risk"]) == (1, "9/10")
    assert case["surrogate_importances"][2] == "3564180/893809"
