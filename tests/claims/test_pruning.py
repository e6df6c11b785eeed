"""Claims about pruning and about choosing a tree."""

import random
from fractions import Fraction as F
from itertools import product

import pytest

from refcart import InputError, limits
from tests.claims.helpers import EXAM, TEN_POINTS, claim, one, results, saved

COUNTS = {"tree": {"3": {"counts": [4, 0]}, "5": {"counts": [0, 6]}, "1": {}, "2": {}, "4": {}}}
COUNTS["tree"] |= {"8": {"counts": [4, 0]}, "9": {"counts": [0, 2]}}
ERRORS = {"tree": {n: {"errors": e} for n, e in zip("234589", (4, 0, 2, 0, 0, 0), strict=True)}}
ERRORS["tree"]["1"] = {"rows": 16, "errors": 8}


@pytest.mark.parametrize("top", [COUNTS, ERRORS])
@pytest.mark.parametrize(
    ("quantity", "keys", "right", "wrong"),
    [
        ("risk", {"node": 2, "scale": "total"}, "4", "5"),
        ("risk", {"node": 2, "scale": "relative"}, "1/2", "1/4"),
        ("branch_risk", {"step": 1}, "1/4", "0"),
        ("leaves", {"pruned": [4]}, "3", "4"),
        ("link_strength", {"step": 1}, "1/4", "1/6"),
        ("cost", {"alpha": "0.1", "leaves": 2}, "0.45", "0.35"),
        ("cost", {"alpha": "1", "leaves": 2, "scale": "total"}, "6", "36"),
        ("alpha", {"leaves": 2}, "1/8", "1/4"),
        ("cp", {"step": 2}, "1/2", "1/4"),
        ("weakest_link", {}, [2, 4], [1, 4]),
        ("weakest_link", {"step": 1}, 1, 2),
        ("alphas", {}, ["1/8", "1/4"], ["0", "1/4"]),
        ("alphas", {"scale": "total"}, [0, 2, 2, 4], [0, 2, 2, 2, 4]),
        ("alphas", {}, ["0", "1/8", "1/4"], ["0", "1/8"]),
        ("alpha_range", {"leaves": 2}, "1/8 ≤ α < 1/4", "1/8 <= alpha"),
        ("alpha_range", {"step": 2}, "alpha > 0.25", "alpha < 0.25"),
        ("alpha_range", {"step": 0}, "1/8 > α", "α < 1/6"),
        ("best_subtree", {"alpha": "0.2"}, 2, 3),
        ("best_subtree", {"alpha": "1/8"}, 4, 1),
    ],
)
def test_a_given_tree(top, quantity, keys, right, wrong):
    """[claim.tree] [claim.pruning] [claim.scales]"""
    found = results(top, claim(quantity, right, **keys), claim(quantity, wrong, **keys))
    assert [result.status for result in found] == ["exact", "wrong"]


def test_best_subtrees_against_every_subtree():
    rng = random.Random(0)
    for _ in range(8):
        errors = {node: rng.randrange(3) for node in range(8, 16)}
        subtrees = {node: {(count, 1)} for node, count in errors.items()}
        for node in range(7, 0, -1):
            errors[node] = errors[2 * node] + errors[2 * node + 1] + rng.randrange(4)
            pairs = product(subtrees[2 * node], subtrees[2 * node + 1])
            subtrees[node] = {(errors[node], 1)} | {(a + b, m + n) for (a, m), (b, n) in pairs}
        tree = {str(node): {"risk": count} for node, count in errors.items()}
        cases = list(product([F(0), F(1), F(3, 2), F(2)], range(1, 9)))
        claims = (claim("best_subtree", n, alpha=str(alpha)) for alpha, n in cases)
        for (alpha, n), result in zip(cases, results({"tree": tree}, *claims), strict=True):
            least = min(risk + alpha * leaves for risk, leaves in subtrees[1])
            assert result.holds == ((least - alpha * n, n) in subtrees[1])


def test_counts_can_be_pruned_by_gini_and_give_impurities():
    assert one("link_strength", "1/6", COUNTS, node=4, criterion="gini").status == "exact"
    assert one("split_impurity", "2/9", COUNTS, node=2).status == "exact"
    assert one("impurity", "4/9", ERRORS, node=2).status == "uncheckable"


def test_totals_of_branches_settle_only_so_much():
    tree = {"root": {"rows": 50, "errors": 20, "branch": 5, "leaves": 4}}
    claims = claim("link_strength", "0.1"), claim("weakest_link", "root"), claim("alphas", ["0.1"])
    statuses = [result.status for result in results({"tree": tree}, *claims)]
    assert statuses == ["exact", "uncheckable", "uncheckable"]


def test_a_step_that_does_not_exist_is_wrong():
    assert one("alpha", "1/8", COUNTS, leaves=3).status == "wrong"
    assert one("link_strength", "1/8", COUNTS, node=4, step=1).status == "wrong"


def test_the_authors_tree_on_the_rows():
    top = EXAM | {"tree": {"1": {"split": "gender = male"}}}
    assert one("alpha", "1/12", top, step=1).status == "exact"
    assert one("risk", "4/15", top, node=2).status == "exact"


def test_the_grown_tree():
    top = EXAM | {"prune_risk": "misclassification"}
    assert one("alphas", [0, 0, 0, "3/10"], top).status == "exact"
    assert one("link_strength", "0", top, where="age = over40").status == "exact"
    assert one("link_strength", "0", top, where="gender = male").status == "uncheckable"


def test_any_tree_among_ties_will_do(tmp_path, monkeypatch):
    """[claim.ties]"""
    # The cuts after the first row and after the third tie.
    top = saved(tmp_path, "x,y\n1,a\n2,b\n3,b\n4,a\n") | {"max_depth": 1}
    statuses = [one("rows", n, top, node=1).status for n in (1, 3, 2)]
    assert statuses == ["exact", "exact", "wrong"]
    monkeypatch.setattr(limits, "TIED_TREES", 1)
    assert one("rows", 3, top, node=1).status == "uncheckable"


def test_leave_one_out_of_the_root_by_hand():
    """[claim.selection]"""
    y = list(
        map(F, ["5.56", "5.70", "5.91", "6.40", "6.80", "7.05", "8.90", "8.70", "9.00", "9.05"])
    )
    losses = [(v - (sum(y) - v) / 9) ** 2 for v in y]
    risk = sum(losses) / 10
    se = float(sum((loss - risk) ** 2 for loss in losses) / 100) ** 0.5
    top = TEN_POINTS | {"folds": "loo", "max_depth": 1}
    found = results(
        top,
        claim("cv_risk", str(risk), leaves=1),
        claim("standard_error", f"{se:.6f}", leaves=1),
        claim("standard_error", f"{10 * se:.5f}", leaves=1, scale="total"),
        claim("chosen_subtree", 2),
        claim("cv_risk", "1.9", leaves=1),
    )
    assert [result.status for result in found] == ["exact", "rounded", "rounded", "exact", "wrong"]
    assert one("cv_risk", "1", TEN_POINTS, leaves=1).status == "uncheckable"


def test_a_validation_set(tmp_path):
    (tmp_path / "held.csv").write_text("x,y\n1,7.307\n2,9.307\n")
    top = TEN_POINTS | {"validation": str(tmp_path / "held.csv")}
    assert one("cv_risk", "2", top, leaves=1).status == "exact"


def test_the_rule_on_a_printed_table():
    table = [[1, "0.50", "0.05"], [3, "0.33", "0.04"], [5, "0.30", "0.03"], [9, "0.31", "0.03"]]
    assert one("chosen_subtree", 3, estimates=table).status == "exact"
    assert one("chosen_subtree", 3, estimates=table, se_rule=0).status == "wrong"


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"a": {"counts": [1, 1]}, "b": {"counts": [1, 1]}}, "must form one tree"),
        ({"a": {"risk": 1, "children": ["a", "a"]}}, "must form one tree"),
        ({"1": {"counts": [2, 1]}, "2": {"counts": [1, 1]}}, "leaf 3 has no counts"),
        (
            {"1": {"counts": [2, 1]}, "2": {"counts": [1, 1]}, "3": {"counts": [1, 1]}},
            "add up to 2, 2",
        ),
        ({"1": {"errors": 2}}, "node 1: The key rows is missing"),
        ({"1": {"errors": 2, "counts": [1]}}, "just one of"),
        ({"1": {"eror": 2}}, "Did you mean 'errors'"),
    ],
)
def test_a_malformed_tree(tree, message):
    with pytest.raises(InputError, match=message):
        one("risk", "1", {"tree": tree})
