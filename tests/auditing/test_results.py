"""Paths, pruned trees, selection tables, importances and predictions."""

import copy
import math
import random
from fractions import Fraction

import pytest

from refcart.formats.documents import Dialect
from tests.auditing.trees import audit, audit_answer, exact_answer, leaf, split, worst_finding
from tests.floatcart import VARIATIONS, Adapter
from tests.problems import random_problem

X, Y = [0, 1, 2, 3], [0, 1, 10, 11]
FULL = [split(1.5, 1, 2), split(0.5, 3, 4), split(2.5, 5, 6), *map(leaf, Y)]
STUMP = [split(1.5, 1, 2), leaf(0.5), leaf(10.5)]


def steps(*entries):
    return [dict(zip(("alpha", "leaves", "risk"), entry, strict=True)) for entry in entries]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(0, 4, 0), (0.125, 2, 0.25), (25, 1, 25.25)], "exact"),
        ([(0, None, 0), (0.125, None, 0.25), (25, None, 25.25)], "exact"),
        ([(0, 4, 0), (0.125, 3, 0.125), (0.125, 2, 0.25), (25, 1, 25.25)], "tie"),
        ([(0, 4, 0), (0.125 + 1e-16, 3, 0.125), (0.125, 2, 0.25), (25, 1, 25.25)], "rounding"),
        ([(0, 4, 0), (0.125, 3, 0.125), (0.126, 2, 0.25), (25, 1, 25.25)], "wrong"),
        ([(0, 4, 0), (0.125, 3, 0.2), (0.125, 2, 0.25), (25, 1, 25.25)], "wrong"),
        ([(0, 4, 0), (0.125, 2, 0.25), (24, 1, 25.25)], "wrong"),
        ([(0, None, 0), (0.125, None, 0.25), (26, None, 25.25)], "wrong"),
        ([(0, 4, 0), (25, 1, 25.25)], "wrong"),
        ([(0, 4, 0), (0.125, 2, 0.25)], "wrong"),
        ([(0.125, 2, 0.25), (25, 1, 25.25)], "wrong"),
        ([(0, 4, 0), (0.125, 2, 0.25), ("nan", 1, 25.25)], "wrong"),
        ([(0, None, None), (0.125, None, None), (25, None, None)], "exact"),
        ([(0, None, None), (0.125, None, None), (24, None, None)], "wrong"),
        ([(0, None, None), (25, None, None)], "wrong"),
        ([], "wrong"),
    ],
)
def test_a_path_is_judged_as_a_function_of_alpha(path, expected):
    """[audit.path] [bound.path]"""
    report = audit(FULL, X, Y, answer={"path": steps(*path)})
    assert report.verdict == expected
    assert "path" in report.covered


def test_a_low_alpha_is_reported_with_its_consequence():
    report = audit(FULL, X, Y, answer={"path": steps((0, 4, 0), (0.125, 2, 0.25), (20, 1, 25.25))})
    assert worst_finding(report) == ("wrong", "prune.weakest-link", "pruned-too-early")
    assert "cp = 0.8 keeps 0 splits where the optimal subtree has 1" in report.findings[0].message


@pytest.mark.parametrize("unpruned", [{}, {"unpruned": {"nodes": FULL}}], ids=["alone", "with"])
@pytest.mark.parametrize(
    ("nodes", "alpha", "verdict"),
    [
        (STUMP, 0.125, "exact"),
        (STUMP, 24, "exact"),
        (STUMP, math.nextafter(0.125, 0), "rounding"),
        (STUMP, 0.12, "wrong"),
        (STUMP, 26, "wrong"),
        (FULL, 0.13, "wrong"),
        ([leaf(5.5)], 25, "exact"),
        ([leaf(5.5)], 24, "wrong"),
    ],
)
def test_a_pruned_tree_must_be_the_optimal_subtree(nodes, alpha, verdict, unpruned):
    """[audit.pruned]"""
    assert audit(nodes, X, Y, answer=unpruned, ccp_alpha=alpha).verdict == verdict


def test_a_pruned_tree_may_come_with_the_whole_path():
    for last, verdict in ((25, "exact"), (24, "wrong")):
        path = steps((0, 4, 0), (0.125, 2, 0.25), (last, 1, 25.25))
        report = audit(STUMP, X, Y, answer={"path": path}, ccp_alpha=1)
        assert (report.verdict, report.counts["unchecked"]) == (verdict, 1)


def test_at_an_exact_breakpoint_the_larger_tree_is_wrong():
    report = audit(FULL, X, Y, answer={"unpruned": {"nodes": FULL}}, ccp_alpha=0.125)
    assert worst_finding(report) == ("wrong", "prune.subtree", "pruned-too-little")


def test_a_leaf_is_justified_by_any_tied_branch():
    # Every root split gains nothing. On x0 the next level fits XOR; on x2 nothing can be gained.
    rows = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    y = [a ^ b for a, b, _ in rows]
    options = {"criterion": "gini", "max_depth": 2, "ccp_alpha": 0.125}
    assert worst_finding(audit([leaf(0)], rows, y, **options)) == (
        "tie",
        "prune.subtree",
        "tied-splits",
    )
    assert audit([leaf(0)], [row[:2] for row in rows], y, **options).verdict == "wrong"


def problems_with_folds(count):
    rng = random.Random(3)
    while count:
        problem = random_problem(rng)
        if "folds" in problem:
            count -= 1
            yield problem


@pytest.mark.parametrize("variation", ["last-of-ties", "strictly-less", "any-threshold"])
def test_a_table_from_other_ties_is_not_wrong(variation):
    """[audit.selection] [bound.selection]"""
    verdicts = set()
    for problem in problems_with_folds(25):
        table, exact = exact_answer(problem)
        answer = Adapter(variation).fit(problem) | {
            "settings": exact["settings"],
            "folds": problem["folds"],
        }
        report = audit_answer(table, answer, Dialect(**VARIATIONS[variation].dialect or {}))
        assert report.verdict != "wrong", (report.findings[0], problem)
        verdicts |= {verdict for rule, verdict in report.checks if rule == "select.risk"}
    assert {"exact", "tie"} <= verdicts


def test_a_changed_table_never_passes():
    verdicts = []
    for problem in problems_with_folds(25):
        table, answer = exact_answer(problem)
        for field, rule in (("risk", "select.risk"), ("se_squared", "select.standard-error")):
            mutant = copy.deepcopy(answer)
            row = mutant["selection"]["rows"][0]
            row[field] = str(Fraction(row[field]) + Fraction(1, 99991))
            findings = audit_answer(table, mutant).findings
            verdicts.append(
                next(f.verdict for f in findings if f.rule in (rule, "select.risk") and f.item == 0)
            )
    assert set(verdicts) <= {"wrong", "unchecked"}
    assert verdicts.count("wrong") > 0.7 * len(verdicts)


@pytest.mark.parametrize(
    ("best", "chosen", "rule"), [(1, 2, None), (0, 2, "select.best"), (1, 1, "select.se-rule")]
)
def test_the_choice_follows_the_tables_own_numbers(best, chosen, rule):
    rows = [{"risk": risk, "se_squared": 4} for risk in (5, 4, 5.5)]
    answer = {"selection": {"rows": rows, "best": best, "chosen": chosen}}
    report = audit(FULL, X, Y, answer=answer)
    assert [f.rule for f in report.findings if f.verdict == "wrong"] == ([rule] if rule else [])
    assert report.checks["select.risk", "unchecked"] == 1


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [("share", 1, 0.99), ("decrease", 25.25, 1), ("surrogate", 101, 25.25)],
)
def test_importances(kind, right, wrong):
    for value, verdict in ((right, "exact"), (wrong, "wrong")):
        report = audit(FULL, X, Y, answer={"importances": [value]}, dialect={"importance": kind})
        assert report.verdict == verdict


@pytest.mark.parametrize(
    ("query", "said", "verdict"),
    [
        (1.5, {"predictions": [1]}, "exact"),
        (1.5, {"predictions": [10]}, "wrong"),
        (math.nextafter(1.5, 2), {"predictions": [1]}, "wrong"),
        (3, {"predictions": [math.nextafter(11, 12)]}, "rounding"),
        (3, {"predictions": []}, "wrong"),
        (3, {"leaves": [6], "decision_paths": [[0, 2, 6]]}, "exact"),
        (3, {"leaves": [5]}, "wrong"),
        (3, {"decision_paths": [[0, 6]]}, "wrong"),
        (None, {"predictions": [11]}, "tie"),
    ],
)
def test_predictions_follow_the_trees_own_questions(query, said, verdict):
    """[audit.predictions]"""
    assert audit(FULL, X, Y, answer=said, queries=[[query]]).verdict == verdict


@pytest.mark.parametrize(("factor", "is_wrong"), [(1, False), (1.0001, True)])
def test_a_held_out_risk_is_bounded_by_the_distance_from_the_base_score(factor, is_wrong):
    """[bound.selection]: the penalty keeps every prediction far from the small targets."""
    settings = {"criterion": "second_order", "base_score": 10**6, "reg_lambda": 7}
    problem = {
        "columns": [{"name": "x", "kind": "numeric"}],
        "X": [[x] for x in range(6)],
        "y": [0, 1, 0, 1, 1, 0],
        "folds": [0, 1, 2] * 2,
        "settings": settings,
    }
    table, answer = exact_answer(problem)
    (row,) = answer["selection"]["rows"]
    row["risk"] = float(Fraction(row["risk"])) * (1 + 2**-50) * factor
    assert (audit_answer(table, answer).verdict == "wrong") == is_wrong
