"""Costly damage never passes, and an honest program is never wrong. benchmarks/law.py goes on."""

from collections import Counter

import numpy as np
import pytest

import refcart
from refcart.auditing.node import judge, leaf, numbers
from tests.auditing.trees import audit, split
from tests.auditing.trees import leaf as leaf_of
from tests.law import damage, honest
from tests.peers.libraries import connection, with_library

pytestmark = pytest.mark.slow

SIZES = (8, 30, 120)


def breaches(criterion):
    found, tried = [], Counter()
    for k, dialect in enumerate([*damage.ALL_DIALECTS] * 2):
        own, counts = damage.breaches(damage.case(k, criterion, dialect, SIZES[k % 3]), k)
        found += own
        tried += counts
    return found, tried


@pytest.mark.parametrize("criterion", damage.CRITERIA)
def test_costly_damage_fails_and_sound_trees_pass(criterion):
    """[audit.harmful]"""
    found, tried = breaches(criterion)
    assert found == []
    assert min(tried[kind] for kind in ("split", "stop", "value")) >= 3


@pytest.mark.parametrize("dialect", ["float32", "xgboost", "sklearn"])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_at_a_real_size(criterion, dialect):
    found, tried = damage.breaches(damage.case(len(dialect), criterion, dialect, 10_000), 0)
    assert found == [] and tried


def first_split_alone(at, most):
    first = at.best().candidates[0]
    return at.sample.decrease(first.left, first.right)


@pytest.mark.parametrize(
    ("module", "name", "fault"),
    [
        (judge, "weighed", lambda at, finding, pruning: finding),
        (numbers, "value_is_costly", lambda tree, index, cost: False),
    ],
)
def test_the_law_is_seen_to_break(monkeypatch, module, name, fault):
    monkeypatch.setattr(module, name, fault)
    assert breaches("squared_error")[0]


def test_a_stop_costs_its_branch(monkeypatch):
    X = [[a, b] for a in (0, 1) for b in (0, 1)] * 3
    y = [1000.1 + 2 * (a ^ b) for a, b in X]
    assert audit([leaf_of(1001.1)], X, y).verdict == "harmful"
    assert audit([leaf_of(1001.1)], X, y, max_depth=1).passed
    monkeypatch.setattr(leaf, "branch_gain", first_split_alone)
    assert audit([leaf_of(1001.1)], X, y).passed


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("criterion", honest.SWEPT)
def test_an_honest_float_program_is_never_wrong(criterion, precision):
    """[bound.classes] [bound.entropy] [bound.squares] [bound.poisson] [bound.cast]

    [bound.second-order]
    """
    cases = (damage.case(seed, criterion, "default", SIZES[seed % 3]) for seed in range(12))
    reports = [honest.sweeper_report(case, precision) for case in cases]
    assert [each for report in reports for each in honest.false_alarms(report)] == []
    assert "rounding" in {report.verdict for report in reports}


@pytest.mark.parametrize("name", [*map(with_library, ["sklearn", "rpart", "xgboost", "lightgbm"])])
def test_a_real_library_is_never_wrong_but_by_its_known_defects(name):
    """[bound.distances]"""
    criteria = connection(name).capabilities.criteria
    cases = (damage.case(k, criteria[k % len(criteria)], "default", 30) for k in range(60, 90))
    reports = [honest.library_report(connection(name), case) for case in cases]
    assert [each for report in reports for each in honest.false_alarms(report)] == []
    assert sum(map(bool, reports)) > 15


def noise_stump(n, weights=None, **options):
    """x0 decides y. The stump asks about x1, and its leaves hold nonsense."""
    X = np.random.default_rng(0).integers(0, 100, (n, 2)).astype(float)
    nodes = [split(49.5, 1, 2, column=1), leaf_of(-999.0), leaf_of(12345.0)]
    y = (X[:, 0] > 49) * 10.1
    return refcart.audit({"nodes": nodes}, X, y, weights, max_depth=1, **options)


@pytest.mark.parametrize(
    ("n", "weights", "dialect"),
    [
        (1000, np.r_[1e-10, np.ones(999)], "sklearn"),
        (1000, np.r_[1e-30, np.ones(999)], "default"),
        (1500, None, {"arithmetic": "float32"}),
        pytest.param(430_000, None, "xgboost", marks=pytest.mark.slow),
    ],
)
def test_a_light_row_or_many_rows_spoil_no_other_bound(n, weights, dialect):
    assert noise_stump(n, weights, dialect=dialect).node_verdicts == ["wrong"] * 3


def test_a_cast_moves_a_mean_by_little_however_light_the_leaf():
    x, y = list(range(2000)), [100.1] * 1999 + [1000.1]
    for value, verdict in ((1000.1001, "rounding"), (1000.11, "wrong")):
        nodes = [split(1998.5, 1, 2), leaf_of(100.1), leaf_of(value)]
        assert audit(nodes, x, y, dialect="xgboost").verdict == verdict


def test_values_are_weighed_where_no_bound_holds():
    """A lost leaf's value costs little, however odd it is, until it is huge."""
    for value, verdict in ((7, "unchecked"), (1e15, "harmful"), ("nan", "harmful")):
        nodes = [split(0.5, 1, 2), leaf_of(value), leaf_of(0.5)]
        report = audit(nodes, [0, 1, 1], [5, 0, 1], [1e-30, 1, 1])
        assert report.node_verdicts[1] == verdict


def test_shares_are_weighed_too():
    nodes = [leaf_of(0, shares=[0.1, 0.9])]
    report = audit(nodes, [0, 0, 0], [0, 0, 1], [1e200] * 3, criterion="gini")
    assert [(f.rule, f.verdict) for f in report.findings] == [("node.shares", "harmful")]


def test_a_value_that_is_too_coarse_is_harmful_even_if_correctly_rounded():
    nodes = [leaf_of(float(np.float32(1e8 + 3)))]
    report = audit(nodes, [0, 0], [1e8 + 2, 1e8 + 4], dialect={"arithmetic": "float32"})
    assert (report.verdict, report.findings[0].cost) == ("harmful", 9)
