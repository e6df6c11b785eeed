"""Each verdict on splits and stops, on trees small enough to work out by hand [audit.verdicts]."""

import math
from fractions import Fraction

import pytest

from refcart import VerdictError
from tests.auditing.trees import audit, leaf, split, worst_finding

GINI = {"criterion": "gini"}
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_poorer_split_is_wrong_and_has_its_exact_cost():
    nodes = [split(1.5, 1, 2), leaf(0), split(2.5, 3, 4), leaf(0), leaf(2)]
    report = audit(nodes, [1, 2, 3, 4], [0, 0, 2, 2])
    finding = report.findings[0]
    assert worst_finding(report) == ("wrong", "split.optimal", "not-optimal")
    assert (finding.node, finding.observed, finding.exact) == (0, "x0 <= 3/2", "x0 <= 5/2")
    assert finding.cost == Fraction(2, 3)
    assert report.node_verdicts == ["wrong", "exact", "exact", "exact", "exact"]
    with pytest.raises(VerdictError, match=r"split\.optimal"):
        report.raise_for_verdict()


def test_a_finding_has_the_path_from_the_root():
    nodes = [split(2.5, 1, 2), leaf(0), leaf(11)]
    assert audit(nodes, [1, 2, 3, 4], [0, 0, 10, 12]).findings[0].path == ("x0 > 5/2",)


def test_either_tied_split_is_a_tie():
    for threshold, values in ((1.5, (0, 0.5)), (2.5, (0.5, 0))):
        nodes = [split(threshold, 1, 2), *map(leaf, values)]
        report = audit(nodes, [1, 2, 3], [0, 1, 0], max_depth=1)
        assert worst_finding(report) == ("tie", "split.optimal", "tied-splits")
        report.raise_for_verdict()


@pytest.mark.parametrize(
    ("dialect", "op", "threshold", "verdict"),
    [
        ("midpoint", "<", 2, "exact"),
        ("midpoint", "<=", math.nextafter(2, 3), "rounding"),
        ("midpoint", "<=", 2 + 1e-12, "wrong"),
        ("midpoint", "<=", 1, "wrong"),
        ("lower", "<=", 1, "exact"),
        ("lower", "<", 3, "exact"),
        ("lower", "<=", 2, "wrong"),
        ("upper", "<", 3, "exact"),
        ("any", "<=", 2.9, "exact"),
        ("any", "<=", 3, "wrong"),
    ],
)
def test_thresholds(dialect, op, threshold, verdict):
    """[dialect.threshold] [bound.threshold]"""
    nodes = [split(threshold, 1, 2, op=op), leaf(0), leaf(1)]
    assert audit(nodes, [1, 3], [0, 1], dialect={"threshold": dialect}).verdict == verdict


@pytest.mark.parametrize(
    ("x", "y", "dialect", "expected"),
    [
        ([2**24, 2**24 + 1], [0, 1], {"input": "float32"}, ("harmful", "input-cast")),
        ([0, 1e-7], [0, 1], {"input": "float32", "min_gap": 1e-7}, ("harmful", "min-gap")),
        ([1, 1 + 2**-23], [0, 1], {"input": "float32", "min_gap": 1e-7}, ("harmful", "min-gap")),
        ([0, 1], [0, 1e-8], {"purity_epsilon": 2**-52}, ("harmful", "purity-epsilon")),
        ([0, 1], [0, 1e-3], {"gain_floor": 1e-6}, ("harmful", "gain-floor")),
        ([0, 1], [1e4, 1e4 + 1], {"arithmetic": "float32"}, ("harmful", "cancellation")),
        ([0, 1], [2**24, 2**24 + 1], {"target": "float32"}, ("harmful", "cancellation")),
    ],
)
def test_only_a_declared_precision_explains_a_leaf(x, y, dialect, expected):
    """[dialect.cuts] [dialect.epsilons] [dialect.precision] [bound.stop]"""
    nodes = [leaf(sum(y) / 2)]
    finding = audit(nodes, x, y, dialect=dialect).findings[0]
    assert (finding.verdict, finding.cause) == expected
    if "target" not in dialect:
        assert worst_finding(audit(nodes, x, y)) == ("wrong", "stop.justified", "early-stop")


def test_harm_needs_more_than_a_few_ulps():
    """[audit.harmful]"""
    assert audit([leaf(2.4)], [0, 1], [2.4, 2.4000000000000004]).verdict == "rounding"
    report = audit([leaf(1e8 + 3.5)], [0, 1], [1e8 + 3, 1e8 + 4])
    assert report.verdict == "harmful"
    assert report.findings[0].cost == Fraction(1, 4)
    assert "subtract a constant" in report.findings[0].message
    assert audit([leaf(1e8 + 3.5)], [0, 1], [1e8 + 3, 1e8 + 4], tolerance=1).verdict == "rounding"


def test_a_sibling_has_its_parents_error():
    """[bound.frame]"""
    nodes = [split(1.5, 1, 2), leaf(1e9), leaf(2.5, impurity=-6.25)]
    assert audit(nodes, [1, 2, 3], [1e9, 0, 5]).verdict == "harmful"
    nodes[1] = leaf(100)
    assert audit(nodes, [1, 2, 3], [100, 0, 5]).verdict == "wrong"


def test_without_a_bound_only_what_is_cheap_is_unchecked():
    """[bound.limits]"""
    report = audit([leaf(2e200, impurity="nan")], [0, 1], [1e200, 3e200])
    assert {(f.rule, f.verdict, f.cause) for f in report.findings} == {
        ("stop.justified", "harmful", "overflow"),
        ("impurity.squared-error", "unchecked", "overflow"),
    }
    cheap = audit([leaf(2e200)], [0, 1], [1e200, 3e200], tolerance=1)
    assert cheap.node_verdicts == ["unchecked"] and cheap.verdict == "unchecked"
    assert audit([leaf(2, impurity="nan")], [0, 0], [1, 3]).verdict == "wrong"
    light = audit([leaf(0)], [0, 1], [0, 1], [1, 1e-20], **GINI)
    assert worst_finding(light) == ("harmful", "stop.pure", "cancellation")


def test_underflow_explains_a_leaf():
    """[bound.underflow]"""
    assert audit([leaf(1e-170, impurity=0)], [0, 1], [0, 2e-170]).verdict == "harmful"
    assert audit([leaf(1e-150)], [0, 1], [0, 2e-150]).verdict == "wrong"


def test_splitting_a_pure_node_is_wrong_only_where_sums_are_exact():
    """[bound.exact-sums]"""
    for value, verdict in ((3, "wrong"), (3.3, "rounding")):
        report = audit([split(0.5, 1, 2), leaf(value), leaf(value)], [0, 1, 1], [value] * 3)
        assert worst_finding(report)[:2] == (verdict, "stop.pure")


def test_boundaries_are_strict_where_floats_are_exact():
    """[bound.exact-cut] [dialect.defaults]"""
    assert worst_finding(audit([leaf(0)], XOR, [0, 1, 1, 0], **GINI))[:2] == (
        "wrong",
        "stop.zero-gain",
    )
    assert (
        audit([leaf(0)], XOR, [0, 1, 1, 0], dialect={"zero_gain": "stop"}, **GINI).verdict
        == "exact"
    )
    # The first split gains nothing, and the stop costs the whole branch.
    (stop,) = (f for f in audit([leaf(6.1)], XOR, [2.3, 9.9, 9.9, 2.3]).findings if f.cost)
    assert (stop.verdict, stop.cost) == ("harmful", (Fraction(9.9) - Fraction(2.3)) ** 2 / 8)
    for limit, rule in (
        ("min_impurity_decrease", "stop.min-impurity-decrease"),
        ("min_risk", "stop.min-risk"),
    ):
        report = audit([leaf(1)], [1, 2], [0, 2], **{limit: 1})
        assert worst_finding(report)[:2] == ("wrong", rule)
        assert audit([leaf(1)], [1, 2, 2], [3, 0, 0], **{limit: 2}).verdict == "harmful"


def test_a_weight_limit_has_slack_only_where_weights_round():
    """[bound.weights]"""
    x, y, half = range(6), [0, 0, 0, 1, 1, 1], {"min_weight_fraction_leaf": 0.5, **GINI}
    assert audit([leaf(0)], x, y, [0.1] * 6, **half).findings[0].cause == "weight-limit"
    assert audit([leaf(0)], x, y, [3] * 6, **half).verdict == "wrong"
    assert (
        audit([leaf(1)], [0, 1], [0, 1], [7, 18], min_weight_fraction_leaf="0.28", **GINI).verdict
        == "harmful"
    )


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"max_depth": 0}, "stop.max-depth"),
        ({"min_samples_split": 4}, "stop.min-samples-split"),
        ({"min_samples_split": 3.5, "limits": "weight"}, "stop.min-samples-split"),
        ({"min_samples_leaf": 2}, "split.min-samples-leaf"),
        ({"min_samples_leaf": 1.5, "limits": "weight"}, "split.min-samples-leaf"),
        ({"min_weight_fraction_leaf": 0.4}, "split.min-weight-fraction-leaf"),
        ({"min_risk": 2.001}, "stop.min-risk"),
        ({"min_impurity_decrease": 2.001}, "stop.min-impurity-decrease"),
        ({"max_leaf_nodes": 1}, "stop.max-leaf-nodes"),
        ({"criterion": "poisson"}, "split.admissible"),
    ],
)
def test_a_split_past_a_limit_is_wrong(settings, rule):
    nodes = [split(1.5, 1, 2), leaf(3), leaf(0)]
    assert audit(nodes, [1, 2, 3], [3, 0, 0]).verdict == "exact"
    assert worst_finding(audit(nodes, [1, 2, 3], [3, 0, 0], **settings))[:2] == ("wrong", rule)


def test_rows_of_weight_zero_count_only_if_declared():
    """[dialect.zero-weight]"""
    nodes = [split(2, 1, 2) | {"n": 3}, leaf(0), leaf(1)]
    data = [1, 2, 3], [0, 5, 1], [1, 0, 1]
    assert audit(nodes, *data, min_samples_split=3).verdict == "wrong"
    assert (
        audit(nodes, *data, min_samples_split=3, dialect={"zero_weight": "count"}).verdict
        == "exact"
    )


def test_text_is_audited_as_the_nearest_doubles():
    """[audit.data]"""
    y = [Fraction(1, 10), Fraction(2, 10)]
    nodes = [leaf((0.1 + 0.2) / 2)]
    assert audit(nodes, [0, 0], y).verdict == "exact"
    assert audit(nodes, [0, 0], y, dialect="exact").verdict == "wrong"
    assert audit([leaf(1)], [0, 0], [0, 1], priors=[0.3, 0.7], **GINI).verdict == "exact"


def test_sets_of_levels_must_suit_the_column():
    nodes = [
        {"split": {"column": 0, "op": "in", "levels": ["a", "c"]}, "left": 1, "right": 2},
        leaf(0),
        leaf(1),
    ]
    data = list("abcd"), [0, 1, 0, 1]
    assert audit(nodes, *data).verdict == "exact"
    assert worst_finding(audit(nodes, *data, columns={0: list("abcd")}))[1] == "split.ordered"
    assert worst_finding(audit(nodes, *data, categorical="one_vs_rest"))[1] == "split.one-vs-rest"


def test_any_tied_label_or_median_is_a_tie():
    assert worst_finding(audit([leaf(1)], [0, 0], [0, 1], **GINI))[::2] == ("tie", "tied-labels")
    assert audit([leaf(1)], [0, 0, 0], [0, 0, 1], **GINI).verdict == "wrong"
    for value, verdict in ((2, "exact"), (1, "tie"), (3.001, "wrong")):
        assert audit([leaf(value)], [0, 0], [1, 3], criterion="absolute_error").verdict == verdict


def test_the_side_of_unseen_values():
    """[dialect.unseen]"""
    nodes = [split(1.5, 1, 2, missing="left"), leaf(0), leaf(1)]
    data = [1, 2, 2], [0, 1, 1], [5, 1, 1]
    assert audit(nodes, *data).verdict == "exact"
    report = audit(nodes, *data, dialect={"unseen": "more_rows"})
    assert worst_finding(report) == ("wrong", "predict.unseen", "wrong-side")


def test_rows_that_stay_at_a_node_are_wrong():
    nodes = [split(1.5, 1, 2, missing="stay"), leaf(0), leaf(2)]
    report = audit(nodes, [1, 2, None], [0, 2, 100], missing="surrogate")
    assert worst_finding(report) == ("wrong", "missing.majority", "stranded-rows")


def test_a_poisson_epsilon_explains_only_sums_near_it():
    options = {"criterion": "poisson", "dialect": {"poisson_epsilon": 1e-15}}
    report = audit([leaf(1e-20, impurity="inf")], [0], [1e-20], **options)
    assert worst_finding(report) == ("unchecked", "impurity.poisson", "poisson-epsilon")
    assert audit([leaf(1, impurity="inf")], [0], [1], **options).verdict == "wrong"
    x = [0, 1, 2, 3]
    for y, verdict in (
        ([7.4, 15.1, 11.8, 0], "harmful"),
        ([7, 15, 12, 0], "wrong"),
        ([7.4, 15.1, 11.8, 1], "wrong"),
    ):
        assert audit([leaf(sum(y) / 4)], x, y, **options).verdict == verdict


def test_a_surrogate_floor_explains_only_a_weak_surrogate():
    nodes = [split(0.5, 1, 2, surrogates=[]), leaf(0), leaf(1)]
    rows, y, options = [[0, 0], [1, 1], [1, 0]], [0, 1, 1], {"missing": "surrogate"}
    for light, floor, verdict in (
        (2**-30, 1e-6, "rounding"),
        (2**-30, 0, "wrong"),
        (0.5, 1e-6, "wrong"),
    ):
        report = audit(nodes, rows, y, [2, light, 1], dialect={"surrogate_floor": floor}, **options)
        assert report.verdict == verdict


@pytest.mark.parametrize(
    ("surrogates", "missing", "cause"),
    [
        ([(1, 3.5), (2, 2.5)], "left", None),
        ([(1, 2.5), (2, 2.5)], "left", "poor-surrogate"),
        ([(2, 2.5), (1, 3.5)], "left", "surrogate-order"),
        ([(1, 3.5)], "left", "dropped-surrogate"),
        ([(1, 3.5), (2, 2.5)], "right", "wrong-side"),
    ],
)
def test_a_damaged_surrogate_fails_however_loose_its_bound(surrogates, missing, cause):
    """[audit.harmful] A heavy row that lacks the column leaves the other weights in doubt."""
    nan = float("nan")
    rows = [[k, k, [0, 1, 2, 5, 3, 4, 6][k]] for k in range(7)] + [[nan, 0, 0]]
    listed = [{"column": j, "op": "<=", "threshold": cut} for j, cut in surrogates]
    nodes = [split(3.5, 1, 2, surrogates=listed, missing=missing), leaf(0), leaf(1)]
    for heavy, verdict in ((1, "wrong"), (1e15, "harmful")):
        weights = [1.1] * 7 + [heavy]
        report = audit(nodes, rows, [0, 0, 0, 0, 1, 1, 1, 0], weights, missing="surrogate")
        found = [f for f in report.findings if f.rule.startswith("missing.")]
        failing = {(f.verdict, f.cause) for f in found if f.verdict in ("harmful", "wrong")}
        expected = verdict, cause if verdict == "wrong" else "float-error"
        assert expected in failing if cause else not failing


def test_a_gain_near_the_dialects_floor_may_depend_on_the_seed():
    """[audit.seeds] The split's ΔR is 1/4, so rounding decides whether it passes that floor."""
    nodes = [split(0.5, 1, 2), leaf(0.0), leaf(1.0)]
    for floor, may_depend in ((0.25, True), (0.2, False)):
        options = {"criterion": "squared_error", "dialect": {"decrease_floor": floor}}
        assert audit(nodes, [0, 1], [0.0, 1.0], **options).ties.may_depend_on_seed == may_depend


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_leaf_whose_value_is_unchecked_is_not_decided(penalty):
    """[audit.decided] The squares of these targets overflow, so no bound holds."""
    y = [1e200, 3e200]
    value = sum(y) / (2 + penalty) * (1 + 1e-9)
    options = {"criterion": "second_order", "reg_lambda": penalty, "max_depth": 0}
    report = audit([leaf(value)], [0, 1], y, **options)
    assert worst_finding(report)[::2] == ("unchecked", "overflow")
    assert (report.decided, report.passed) == (0, False)
