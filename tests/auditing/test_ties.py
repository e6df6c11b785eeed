"""The graph of lawful trees, against listing them by brute force [claim.ties] [audit.selection]."""

import itertools
import random
from fractions import Fraction

import pytest

import refcart
from refcart.auditing.case import AuditCase
from refcart.auditing.node.options import root_of
from refcart.auditing.ties.choices import Outcomes
from refcart.auditing.ties.lawful import LawfulTrees
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.data.inputs import build_table


def three_choices(choose):
    first = choose(2)
    return first, choose(1), choose(3) if first else choose(2)


def test_each_combination_of_choices_is_run_once():
    every = [(0, 0, 0), (0, 0, 1), (1, 0, 0), (1, 0, 1), (1, 0, 2)]
    assert list(Outcomes(three_choices, 9, depth_first=True)) == every
    assert list(Outcomes(three_choices, 9)) == [every[k] for k in (0, 2, 1, 3, 4)]


@pytest.mark.parametrize("most", [4, 5])
def test_it_knows_whether_combinations_are_left(most):
    outcomes = Outcomes(three_choices, most)
    assert list(outcomes) == list(outcomes) and len(list(outcomes)) == most
    assert outcomes.is_complete == (most == 5)


def best_cuts(X, y, rows):
    """The greatest fall in the sum of squares, and the children of each cut that gives it."""

    def squares(part):
        return sum(y[i] ** 2 for i in part) - Fraction(sum(y[i] for i in part) ** 2, len(part))

    gains = {}
    for j in range(2) if squares(rows) else ():
        for value in sorted({X[i][j] for i in rows})[:-1]:
            left = frozenset(i for i in rows if X[i][j] <= value)
            gains[left, rows - left] = squares(rows) - squares(left) - squares(rows - left)
    most = max(gains.values(), default=None)
    return most, [children for children, gain in gains.items() if gain == most]


def every_tree(X, y, most_leaves):
    """Each tree that some order of best-first growth gives, as the set of its nodes' rows."""
    root = frozenset(range(len(y)))
    trees, growing = set(), {(frozenset([root]), frozenset([root]))}
    while growing:
        nodes, leaves = growing.pop()
        cuts = {leaf: found for leaf in leaves if (found := best_cuts(X, y, leaf))[1]}
        if not cuts or len(leaves) == most_leaves:
            trees.add(nodes)
            continue
        most = max(gain for gain, _ in cuts.values())
        for leaf, (gain, pairs) in cuts.items():
            if gain == most:
                growing |= {(nodes | {*pair}, leaves - {leaf} | {*pair}) for pair in pairs}
    return trees


def rows_of(summaries):
    return frozenset(frozenset(summary.rows.tolist()) for summary in summaries)


def test_the_graph_has_every_lawful_tree_and_no_other():
    rng, sizes, completes = random.Random(0), set(), set()
    for most_leaves, _ in itertools.product([None, 3, 4], range(20)):
        X = [[rng.randrange(4), rng.randrange(3)] for _ in range(7)]
        y = [rng.randrange(2) + 8 * (row[0] // 2) for row in X]
        settings = {"criterion": "squared_error", "max_leaf_nodes": most_leaves}
        sample = Sample(build_table(X, y, None, task="regression")[0], Settings(**settings))
        trees, expected = (
            LawfulTrees(root_of(AuditCase(sample), sample)),
            every_tree(X, y, most_leaves),
        )
        grown = list(Outcomes(trees.grow, 10_000))
        reference = refcart.fit(X, y, **settings).tree
        assert [node.split for node in grown[0].nodes] == [node.split for node in reference.nodes]
        found = {rows_of(node.measured for node in tree.nodes) for tree in grown}
        assert found == expected if trees.is_complete else found <= expected
        if most_leaves:
            orders = (itertools.chain(*inner.values()) for inner in trees.in_any_order(most_leaves))
            assert {rows_of(at.node for at in (trees.root, *each)) for each in orders} == expected
        sizes.add(len(expected))
        completes.add(found == expected)
    assert max(sizes) > 2 and completes == {True, False}
