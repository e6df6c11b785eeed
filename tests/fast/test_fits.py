"""Both searches give the same trees, tie sets, paths and selection tables."""

from fractions import Fraction

import numpy as np
import pytest

import refcart
from refcart.cart import criteria
from refcart.cart.fast import estimates, layers, subsets
from refcart.cart.fast.search import COUNTS
from refcart.errors import LimitError
from tests.fast.fits import differences
from tests.fast.tables import CRITERIA, hard_sample

pytestmark = pytest.mark.filterwarnings("error")


def both(X, y, criterion, **options):
    return [refcart.fit(X, y, criterion, search=name, **options) for name in ("fast", "plain")]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_tables_that_are_built_to_break_a_filter(criterion):
    """[fast.filter] [fast.settle]"""
    before = COUNTS["estimated"]
    for seed in range(20):
        sample = hard_sample(seed, criterion, most_rows=22, most_levels=6)
        assert differences(sample, folds=2 * (seed % 5 == 0)) == [], seed
    assert COUNTS["estimated"] > before + 500


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_bound_of_zero_loses_best_splits(criterion, monkeypatch):
    monkeypatch.setattr(criteria.CRITERIA[criterion], "estimate_slope", 0)
    samples = (hard_sample(seed, criterion, most_rows=22, most_levels=6) for seed in range(60))
    assert any(map(differences, samples))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_work_in_blocks_and_nodes_of_more_than_62_rows(criterion, monkeypatch):
    for module in (layers, subsets):
        monkeypatch.setattr(module, "_BLOCK", 16)
    r = np.random.default_rng(0)
    X = r.integers(0, [2, 4, 70], size=(70, 3))
    options = {"max_depth": 3, "columns": {4: "categorical"}}
    fast, plain = both(np.hstack([X, X]), r.integers(0, 3, 70), criterion, **options)
    assert fast.tree == plain.tree
    assert fast.optimal_splits() == plain.optimal_splits()
    assert len(fast.optimal_splits()) > 1


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_hundreds_of_classes(criterion):
    r = np.random.default_rng(0)
    y = [*range(260), *r.integers(0, 5, 20)]
    fast, plain = both(r.integers(0, 6, size=(280, 2)), y, criterion, max_depth=2)
    assert fast.tree == plain.tree


def test_sums_of_squared_counts_too_long_to_share_an_integer(monkeypatch):
    monkeypatch.setattr(estimates, "_HALF_INTEGER", 0)
    r = np.random.default_rng(0)
    fast, plain = both(r.integers(0, 9, size=(60, 3)), r.integers(0, 5, 60), "gini")
    assert fast.tree == plain.tree


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_columns_of_two_values(criterion, weighted):
    r = np.random.default_rng(0)
    X = np.where(r.random((50, 6)) < r.random(6), r.random(6), 7)
    limits = {"weights": r.random(50), "min_weight_fraction_leaf": 0.04} if weighted else {}
    fast, plain = both(X, r.integers(0, 3, 50), criterion, min_samples_leaf=2, **limits)
    assert fast.tree == plain.tree
    assert fast.tree.n_leaves > 4


@pytest.mark.parametrize("low", [Fraction(1, 3), 2**64, Fraction(10) ** 400, Fraction(0)])
def test_values_that_share_a_double_are_cut_apart(low):
    """[fast.order]"""
    step = Fraction(1, 10**400)
    fit = refcart.fit([[low + k * step] for k in (3, 0, 2, 1)], ["b", "a", "a", "a"])
    assert fit.tree.root.split.threshold == low + 5 * step / 2


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
def test_more_levels_than_could_be_tried(criterion):
    """[fast.levels]"""
    r = np.random.default_rng(1)
    X = [[f"level {k}"] for k in r.integers(0, 30, 150)]
    fast, plain = both(X, r.integers(0, 2, 150), criterion, max_depth=2)
    assert fast.tree == plain.tree
    assert fast.optimal_splits() == plain.optimal_splits()


def test_levels_whose_means_share_a_double():
    X, y = [[level] for level in "abcdefg"], [0, *(2**70 + k for k in (5, 0, 4, 1, 3, 2))]
    fast, plain = both(X, y, "squared_error", weights=[Fraction(1, 10**60), *[1] * 6])
    assert fast.tree == plain.tree
    assert fast.tree.root.split.levels == {0, 2, 4, 6}


def test_too_many_levels_are_refused_only_in_a_node_that_is_searched():
    X, y = [[f"level {k}"] for k in range(24)], [k % 3 for k in range(24)]
    with pytest.raises(LimitError, match="24 levels"):
        refcart.fit(X, y, "gini")
    assert refcart.fit(X, y, "gini", max_depth=0).tree.n_leaves == 1


@pytest.mark.parametrize("leaves", range(1, 14, 2))
def test_best_first_growth_with_tied_nodes(leaves):
    """[fast.best-first]"""
    r = np.random.default_rng(leaves)
    X, y = np.arange(32)[:, None], np.tile(r.integers(0, 4, 8), 4) + np.arange(32) // 8 * 3
    fast, plain = both(X, y, "squared_error", max_leaf_nodes=leaves)
    assert fast.tree == plain.tree
    assert fast.tree.n_leaves == leaves
