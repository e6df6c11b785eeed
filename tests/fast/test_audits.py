"""The audit in bulk gives the findings of the audit node by node, on broken trees too."""

import copy
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import refcart
from refcart.auditing import audit
from refcart.auditing.bulk import bounds, screen
from refcart.auditing.bulk.bounds import BulkBounds
from refcart.cart import criteria
from refcart.cart.fast import layers
from tests.fast.answers import audits_differ, contents, of_exact_cart, of_float_cart, outcome
from tests.fast.tables import CRITERIA
from tests.floatcart import FAULTS, VARIATIONS

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def surveys(monkeypatch):
    """Each survey that was screened, with how many nodes that left to the plain judge."""
    seen = []

    def spy(slacks):
        seen.append((slacks.survey, len(left := screen.screen(slacks))))
        return left

    monkeypatch.setattr(audit, "screen", spy)
    return seen


@cache
def lawful_answers():
    """Lawful as the float CART gave them: more than half are then tampered with."""
    answers = (of_float_cart(name, seed) for seed in range(2) for name in VARIATIONS)
    return list(filter(None, answers))


@pytest.mark.slow
def test_faulty_and_tampered_answers(surveys):
    """[fast.audit]"""
    verdicts = Counter()
    faulty = (of_float_cart(name, 0) for name in list(FAULTS)[::4])
    for arguments in [*lawful_answers(), *filter(None, faulty)]:
        fast = outcome(arguments, "fast")
        assert fast == outcome(arguments, "plain")
        verdicts.update(() if isinstance(fast, str) else fast[1])
    assert min(verdicts[each] for each in ("exact", "tie", "rounding", "wrong")) > 10
    assert sum(len(survey.n) - left for survey, left in surveys) > 200


@pytest.mark.parametrize("criterion", CRITERIA)
def test_exact_trees_of_hard_tables(criterion):
    assert [seed for seed in range(5) if audits_differ(of_exact_cart(criterion, seed))] == []


def test_a_bound_of_zero_is_seen(monkeypatch):
    for criterion in criteria.CRITERIA.values():
        monkeypatch.setattr(criterion, "estimate_slope", 0)
    assert any(map(audits_differ, lawful_answers()))


def test_a_slack_that_is_too_wide_is_seen(monkeypatch):
    monkeypatch.setattr(bounds.BulkBounds, "value", lambda self, output: np.float64(1e-9))
    assert any(map(audits_differ, lawful_answers()))


def test_the_slacks_are_about_half_of_the_plain_judges(surveys):
    for arguments in lawful_answers():
        outcome(arguments, "fast")
    with np.errstate(all="ignore"):
        bracketed = [s for s, _ in surveys if s.has_numbers and BulkBounds(s).total_errors()]
    assert len(bracketed) > 15
    for survey in bracketed:
        tree, slacks = survey.tree, BulkBounds(survey)
        for index in tree.order:
            at, frame = tree.options(index), tree.options(index).parent_frame
            plain = frame.sum_error(frame.weight, at.node.weight), at.risk_error, at.value_error(0)
            for bulk, own in zip((slacks.weight, slacks.risk, slacks.value(0)), plain, strict=True):
                assert bulk[index] <= own * Fraction(6, 10)
        low, high = slacks.total_errors()
        assert low <= tree.total_error(pruning=False) <= high


@pytest.mark.parametrize("block", [64, 2**15])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_drawn_columns_with_layers_searched_alone_or_together(kind, block, monkeypatch):
    """A tree that drew two columns is right for two, and wrong for six."""
    monkeypatch.setattr(layers, "_BLOCK", block)
    r = np.random.default_rng(0)
    X, y = r.integers(0, [2, 2, 3, 9, 50, 50, 1], size=(50, 7)), r.integers(0, 2, 50)
    weights = r.integers(1, 4, 50)
    model = kind(random_state=0, max_features=2).fit(X, y, weights)
    for model.max_features in (2, 6):
        fast, plain = (refcart.audit(model, X, y, weights, search=s) for s in ("fast", "plain"))
        assert contents(fast) == contents(plain)
        assert bool(fast.checks["split.optimal", "wrong"]) == (model.max_features == 6)


def test_numbers_in_hex_are_read_in_bulk(surveys):
    nodes = [{"n": 3, "value": (1 / 3).hex(), "impurity": (2 / 9).hex(), "weight": "0x1.8p+1"}]
    assert refcart.audit({"nodes": nodes}, [[1]] * 3, [0, 0, 1]).verdict == "exact"
    nodes[0]["weight"] = "0x1.80000000000001p+1"  # No double, though it rounds to the right one.
    assert refcart.audit({"nodes": nodes}, [[1]] * 3, [0, 0, 1]).verdict == "rounding"
    assert [left for _, left in surveys] == [0, 1]


def test_importances_need_present_rows_on_both_sides():
    split = {"column": 0, "op": "<=", "threshold": "inf", "missing": "right"}
    nodes = [{"split": split, "left": 1, "right": 2}, {"value": 0}, {"value": 1}]
    answer = {"tree": {"nodes": nodes}, "importances": [1.0]}
    report = refcart.audit(answer, [[1], [2], [None]], [0, 0, 1], missing="surrogate")
    assert report.checks["importance.decrease", "unchecked"] == 1


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_one_changed_field_of_a_real_tree_is_wrong(kind, surveys):
    r = np.random.default_rng(0)
    X, y = r.random((80, 3)), r.integers(0, 3, 80)
    model = kind(random_state=0, min_samples_leaf=3).fit(X, y)
    assert refcart.audit(model, X, y).verdict in ("tie", "rounding")
    assert surveys[0][1] == 0
    inner = int(np.flatnonzero(model.tree_.children_left > 0)[-1])
    for field in ("threshold", "impurity", "weighted_n_node_samples", "n_node_samples", "value"):
        broken = copy.deepcopy(model)
        getattr(broken.tree_, field)[inner] += 1 if field == "n_node_samples" else 1e-5
        fast, plain = (refcart.audit(broken, X, y, search=name) for name in ("fast", "plain"))
        assert fast.node_verdicts[inner] == "wrong", field
        assert contents(fast) == contents(plain)


def test_a_forests_ties_are_worded_only_when_read(monkeypatch):
    r = np.random.default_rng(0)
    X, y = r.random((30, 3)), r.random(30)
    forest = RandomForestRegressor(3, random_state=0).fit(X, y)
    with monkeypatch.context() as patch:
        patch.delattr(screen, "judge_node")
        fast = refcart.audit(forest, X, y)
        assert str(fast).startswith("Passed")
    plain = refcart.audit(forest, X, y, search="plain")
    X[:] = 0  # The report must not depend on what becomes of its input.
    assert contents(fast) == contents(plain)
    assert len(fast.findings) == fast.counts["tie"] + fast.counts["rounding"] > 20
