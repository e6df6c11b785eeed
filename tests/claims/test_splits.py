"""Claims about nodes and splits, against formulas that share nothing with refcart."""

import math
import operator
import random
from collections import Counter
from fractions import Fraction as F

import pytest

from tests.claims.helpers import EXAM, TEN_POINTS, TENNIS, claim, one, results, saved, table


def impurity(criterion, y):
    shares = [F(count, len(y)) for count in Counter(y).values()]
    return {
        "gini": lambda: 1 - sum(p * p for p in shares),
        "misclassification": lambda: 1 - max(shares),
        "entropy": lambda: -sum(p * math.log(p) for p in shares),
        "squared_error": lambda: sum((v - F(sum(y), len(y))) ** 2 for v in y) / len(y),
    }[criterion]()


def random_condition(rng):
    tests = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
    tests |= {"=": operator.eq, "!=": operator.ne}
    sign, cut, levels = rng.choice(list(tests)), F(rng.randint(0, 5), 10), rng.sample("pqr", 2)
    return rng.choice(
        [
            (f"x {sign} {float(cut)}", lambda row: tests[sign](row[0], cut)),
            (f"c={levels[0]}", lambda row: row[1] == levels[0]),
            (f"c != {levels[0]}", lambda row: row[1] != levels[0]),
            (f"c in {{{', '.join(levels)}}}", lambda row: row[1] in levels),
            (f"c not in {{{','.join(levels)}}}", lambda row: row[1] not in levels),
        ]
    )


@pytest.mark.parametrize("criterion", ["gini", "entropy", "misclassification", "squared_error"])
def test_any_split_at_any_node(tmp_path, criterion):
    """[claim.conditions] [claim.subject]"""
    rng = random.Random(criterion)
    rows = [(F(rng.randint(0, 5), 10), rng.choice("pqr"), rng.randrange(3)) for _ in range(40)]
    top = saved(tmp_path, "x,c,y\n" + "".join(f"{float(x)},{c},{y}\n" for x, c, y in rows))
    claims, expected = [], []
    while len(claims) < 90:
        where = [random_condition(rng) for _ in range(rng.randrange(3))]
        split, side = rng.choice([random_condition(rng)] * 3 + [("c", operator.itemgetter(1))])
        if node := [row for row in rows if all(test(row) for _, test in where)]:
            children = [[r[2] for r in node if side(r) == key] for key in set(map(side, node))]
            before = impurity(criterion, [row[2] for row in node])
            after = sum(F(len(y), len(node)) * impurity(criterion, y) for y in children)
            keys = {"where": [text for text, _ in where], "criterion": criterion, "log_base": "e"}
            claims.append(claim("impurity", f"{float(before):.9f}", **keys))
            claims.append(claim("split_impurity", f"{float(after):.9f}", split=split, **keys))
            claims.append(claim("decrease", f"{float(before - after):.9f}", split=split, **keys))
            expected += [before, after, before - after]
    for result, value in zip(results(top, *claims), expected, strict=True):
        assert result.status in ("exact", "rounded"), result
        assert criterion == "entropy" or result.exact == value


@pytest.mark.parametrize(
    ("quantity", "keys", "exact"),
    [
        ("impurity", {"counts": [4, 2]}, "4/9"),
        ("impurity", {"counts": ["2/3", "1/3"]}, "4/9"),
        ("impurity", {"counts": ["10%", "90%"]}, "9/50"),
        ("impurity", {"counts": [[4, 2], [1, 3]]}, "1/2"),
        ("split_impurity", {"counts": [["0.4", "0.2"], ["0.1", "0.3"]]}, "5/12"),
        ("split_impurity", {"counts": [["2/3", "1/3"], ["1/4", "3/4"]], "sizes": [6, 4]}, "5/12"),
        ("split_impurity", {"counts": [[0, 0], [3, 7]]}, "21/50"),
        ("decrease", {"counts": [[0, 0], [3, 7]]}, "0"),
        ("split_information", {"counts": [[1, 1], [2, 0], [0, 4]], "log_base": 2}, "3/2"),
        ("gain_ratio", {"counts": [[2, 0], [2, 0], [0, 4]]}, "2/3"),
        ("twoing", {"counts": [[4, 2], [1, 3]]}, "1/24"),
        ("rows", {"counts": [4, 2]}, "6"),
        ("share", {"counts": [4, 2], "class": 2}, "1/3"),
        ("impurity", {"counts": [9, 1], "priors": ["1/2", "1/2"]}, "1/2"),
        ("mean", {"values": [1, 2, "4.5"]}, "5/2"),
        ("median", {"values": [1, 2, 9]}, "2"),
        ("impurity", {"values": [1, 3, 8]}, "26/3"),
        ("standard_deviation", {"values": [1, 7]}, "3"),
        ("split_sum_of_squares", {"values": [[1, 3], [8]]}, "2"),
        ("between_sum_of_squares", {"values": [[1, 3], [8]]}, "24"),
        ("cv_risk", {"rows": 100, "errors": 20}, "1/5"),
        ("standard_error", {"rows": 100, "errors": 20}, "1/25"),
    ],
)
def test_without_a_table(quantity, keys, exact):
    assert one(quantity, exact, **keys).status == "exact"


def test_an_empty_node_is_uncheckable():
    assert one("impurity", "0", counts=[0, 0]).status == "uncheckable"
    assert one("impurity", "0", TEN_POINTS, where="x > 99").status == "uncheckable"
    assert one("rows", "0", TEN_POINTS, where="x > 99").status == "exact"


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("年齢 = <=30", 2),
        ("年齢 in {<=30, 31...40}", 3),
        ("年齢 ≠ >40", 3),
        ('a<b in {"x, y"}', 3),
        ("a<b = x, y", 3),
        ("size >= mid", 3),
        ("pay in kind ≤ 1,5", 1),
        ("pay in kind > 1.5 or missing", 3),
        ("pay in kind is missing", 1),
        ("pay in kind != 1", 2),
    ],
)
def test_names_and_levels_may_hold_operators(tmp_path, where, rows):
    text = '年齢,a<b,size,pay in kind,y\n<=30,"x, y",low,1,n\n<=30,"x, y",mid,2,n\n'
    top = saved(tmp_path, text + '31...40,"x, y",high,3,p\n>40,z,high,,p\n')
    top["order"] = {"size": ["low", "mid", "high"]}
    assert one("rows", rows, top, where=where).status == "exact"


def test_the_readers_options_apply(tmp_path):
    (tmp_path / "t.csv").write_bytes("群;w;y\n1;1,5;可\n2;0,5;否\n".encode("shift_jis"))
    top = {"data": str(tmp_path / "t.csv"), "target": "y", "encoding": "shift_jis", "weights": "w"}
    top |= {"delimiter": ";", "decimal": ",", "as_categorical": ["群"], "classes": ["否", "可"]}
    assert one("shares", ["1/4", "3/4"], top).status == "exact"
    assert one("best_split", "群 = 2", top).status == "exact"


LOAN = table("lihang_loan", "approved")
RAIN = {"where": ["outlook = rain"]}


@pytest.mark.parametrize(
    ("top", "quantity", "keys", "right", "wrong"),
    [
        (EXAM, "best_split", {}, "age != under40", "gender = male"),
        (TENNIS, "best_split", {}, "outlook in {sunny, rain}", "outlook = sunny"),
        (TENNIS, "best_split", RAIN, "wind", "humidity"),
        (TENNIS, "best_split", {"by": "gain_ratio"}, "outlook", "humidity"),
        (TENNIS, "best_split", {"among": ["wind", "humidity"]}, "humidity", "outlook"),
        (TENNIS, "best_split", {"min_samples_leaf": 5}, "humidity = high", "outlook = overcast"),
        (TENNIS, "best_column", {}, "outlook", "wind"),
        (TEN_POINTS, "best_split", {}, "x < 7", "x <= 7"),
        (TEN_POINTS, "threshold", {"column": "x"}, "6", "5.5"),
        (
            LOAN,
            "tied_splits",
            {"among": ["age = young", "age = middle", "age = old"]},
            ["age = old", "age = young"],
            ["age = old"],
        ),
        (EXAM, "label", {"where": "gender = male"}, "ge70", "lt70"),
        (EXAM, "label", {"where": "gender = male", "loss": [[0, 1], [3, 0]]}, "lt70", "ge70"),
        (TENNIS, "rule", {"where": "outlook = overcast"}, "yes", "no"),
        (EXAM, "counts", {"split": "gender = male"}, [[4, 2], [1, 3]], [[1, 3], [4, 2]]),
        (EXAM, "counts", {}, [5, 5], [5, 5, 0]),
        (EXAM, "decrease", {"split": "age", "versus": {"split": "gender"}}, ">", "="),
    ],
)
def test_statements(top, quantity, keys, right, wrong):
    """[claim.best-split] [claim.versus]"""
    found = results(top, claim(quantity, right, **keys), claim(quantity, wrong, **keys))
    assert [result.status for result in found] == ["exact", "wrong"]


def test_either_class_of_a_tie_is_a_right_label():
    assert [one("label", label, EXAM).status for label in ("ge70", "lt70")] == ["exact"] * 2


def test_a_tie_of_entropies_is_exact():
    keys = {"counts": [[0, 3], [3, 4]], "versus": {"counts": [[2, 1], [1, 6]]}}
    assert one("split_impurity", "=", criterion="entropy", **keys).status == "exact"


def test_a_comparison_may_hang_on_a_tie_of_its_other_side():
    """[claim.ties] The cuts 1.5 and 2.5 tie, so node 1 has one row or two, and never three."""
    top = {"data": {"x": [1, 2, 3], "y": ["a", "b", "a"]}, "target": "y"}
    versus = {"where": [], "node": 1}
    statuses = [one("rows", "=", top, where=f"x <= {n}", versus=versus).status for n in (1, 2, 3)]
    assert statuses == ["exact", "exact", "wrong"]
