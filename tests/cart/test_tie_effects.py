"""What hangs on a tie in a fit, against every tree that ties allow."""

import random
from fractions import Fraction
from itertools import pairwise, product

import pytest

import refcart
from refcart.cart.ties import importance_bounds
from refcart.cli import main


def risk(y, rows):
    mean = Fraction(sum(y[i] for i in rows), len(rows))
    return sum((y[i] - mean) ** 2 for i in rows)


def best_cuts(X, y, rows):
    """By brute force: the decrease, the column and the sides."""
    cuts = []
    for j in range(len(X[0])) if risk(y, rows) else ():
        for value in sorted({X[i][j] for i in rows})[:-1]:
            sides = [[i for i in rows if (X[i][j] > value) == side] for side in (False, True)]
            cuts.append((risk(y, rows) - sum(risk(y, side) for side in sides), j, sides))
    return [cut for cut in cuts if cut[0] == max(cuts)[0]]


def all_importances(X, y, rows, depth):
    found = set()
    for decrease, j, sides in best_cuts(X, y, rows) if depth else ():
        for a, b in product(*(all_importances(X, y, side, depth - 1) for side in sides)):
            found.add(tuple(a[k] + b[k] + decrease * (k == j) for k in range(3)))
    return found or {(0, 0, 0)}


def table(seed):
    r = random.Random(seed)
    n = r.choice([6, 10, 44])  # The last is past the size for the fast search.
    X = [[r.randrange(4) for _ in range(3)] for _ in range(n)]
    return X, [r.randrange(3) for _ in range(n)], r.choice([2, 3])


def test_the_ties_and_their_rows_are_counted():
    """[split.tie-summary]"""
    for X, y, depth in map(table, range(25)):
        fit = refcart.fit(X, y, "squared_error", max_depth=depth)
        inner = [node.measured.rows.tolist() for node in fit.tree.nodes if node.split]
        tied = [rows for rows in inner if len(best_cuts(X, y, rows)) > 1]
        counts = fit.ties.splits, fit.ties.tied, fit.ties.rows_under_ties
        assert counts == (len(inner), len(tied), len(set().union(*tied)))
        assert fit.ties.may_depend_on_seed == bool(tied)


@pytest.mark.parametrize("searches", [300, 1])
def test_the_swaps_are_those_that_some_tree_makes(searches, monkeypatch):
    """[importance.ties]"""
    monkeypatch.setattr(importance_bounds, "_MOST_SEARCHES", searches)
    outcomes = set()
    for X, y, depth in map(table, range(30)):
        fit = refcart.fit(X, y, "squared_error", max_depth=depth)
        order = sorted(range(3), key=fit.importances().__getitem__, reverse=True)
        every = all_importances(X, y, range(len(y)), depth)
        due = {(a, b) for a, b in pairwise(order) if any(each[a] < each[b] for each in every)}
        found = set(fit.importance_swaps())
        assert found == due if searches > 1 else found >= due
        outcomes.add((bool(fit.ties.tied), bool(due)))
    assert outcomes == {(False, False), (True, False), (True, True)}


def test_a_tie_that_was_pruned_away_matters_only_if_it_could_outlast_alpha():
    X, y = [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [1, 0, 0]], [0, 1, 1, 2, 50]
    close, far = (refcart.fit(X, y, "squared_error", ccp_alpha=alpha) for alpha in ("0.3", 1))
    assert (close.ties.tied, close.importance_swaps()) == (0, None)
    assert "pruned away" in close.ties.caveat
    assert (far.ties.may_depend_on_seed, far.importance_swaps()) == (False, [])


def test_two_nodes_with_one_gain_tie_for_the_last_leaf():
    X, y = [[0], [1], [2], [3]], [0, 1, 10, 11]
    assert "max_leaf_nodes" in refcart.fit(X, y, "squared_error", max_leaf_nodes=3).ties.caveat
    assert not refcart.fit(X, [0, 1, 10, 12], "squared_error", max_leaf_nodes=3).ties.caveat


@pytest.mark.parametrize(
    ("b", "lines"),
    [
        ("0011", ["1 of 1 split was an exact tie, with 100%", "by swapping a and b."]),
        ("0101", ["does not depend on the seed.", "No tie can change the order"]),
    ],
)
def test_the_command_says_what_hangs_on_a_tie(b, lines, tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["a,b,y", *map(",".join, zip("0011", b, "uuvv", strict=True))])
    )
    assert main(["fit", str(path), "--target", "y", "--importances"]) == 0
    printed = capsys.readouterr().out
    assert all(line in printed for line in lines)
