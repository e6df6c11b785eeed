"""A file's decimals, held as doubles, are the fractions that their texts say [fast.decimals]."""

import math
import operator
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

import refcart
from refcart.auditing import audit
from refcart.cart.fitting import fit_table
from refcart.data import decimals
from refcart.data.decimals import Decimals
from refcart.data.table import as_integers, doubles_in_order
from refcart.formats import splitting, text_column
from refcart.formats.documents import Answer
from refcart.formats.tables import Layout, ReadOptions, read_table
from refcart.formats.writing import EXACT_DIALECT, tree_document
from tests.fast.answers import outcome

HELD = {
    "six places": lambda r: f"{r.gauss(0, 3):.6f}",
    "tenths": lambda r: f"{r.randint(-9, 9) / 10:.{r.randint(1, 3)}f}",
    "fifteen digits": lambda r: f"0.9999999999999{r.randrange(10)}",
    "exponents": lambda r: f"{r.randint(1, 999)}{r.choice('eE')}{r.randint(-99, 99)}",
    "python": lambda r: repr(r.random() * 10 ** r.randint(-9, 20)),
    "one ulp apart": lambda r: repr(0.3 + r.randrange(5) * 2**-54),
    "c": lambda r: f"{r.random():.17g}",
    "numpy": lambda r: f"{r.gauss(0, 1):.18e}",
    "bare marks": lambda r: r.choice([".1", "-.3", "+5.", "-0.0", "0", "007.70"]),
}
NOT_HELD = {
    "sixteen digits": lambda r: f"9.00719925474099{r.randrange(10)}",
    "past doubles": lambda r: f"0.1000000000000000000{r.randrange(10)}",
    "long integers": lambda r: str(2**53 + r.randrange(9)),
    "underflow": lambda r: f"{r.randint(1, 9)}e-{r.choice([320, 400])}",
    "dyadic": lambda r: str(r.randrange(99) / 8),
}
WRITERS = HELD | NOT_HELD
TESTS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def read(tmp_path, columns, form=None, delimiter=";"):
    lines = [columns, *zip(*columns.values(), strict=True)]
    (path := tmp_path / "t.csv").write_text("".join(delimiter.join(row) + "\n" for row in lines))
    return read_table(path, Layout(targets=["y"]), options=form or ReadOptions(delimiter=delimiter))


def column(name, count=120):
    r = random.Random(name)
    return [WRITERS[name](r) for _ in range(count)]


def misread(tmp_path, name, mark="."):
    written = column(name)
    x = [text.replace(".", mark) for text in written]
    table = read(tmp_path, {"x": ["NA", *x, ""], "y": ["1", *x, "1"]}).table
    exact, (first, *cells, last) = list(map(Fraction, written)), table.X[0].tolist()
    integers, unit = as_integers(table.y[0][1:-1], "targets")
    return not (cells == exact == list(integers * unit) and math.isnan(first) and math.isnan(last))


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("name", WRITERS)
def test_cells_are_their_texts(tmp_path, name, mark):
    assert not misread(tmp_path, name, mark)


def test_one_digit_too_many_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(decimals, "SAFE_DIGITS", 16)
    assert misread(tmp_path, "sixteen digits")


@pytest.mark.parametrize("name", WRITERS)
def test_they_compare_and_sort_as_fractions(tmp_path, name):
    exact = list(map(Fraction, column(name)))
    cells = read(tmp_path, {"x": column(name), "y": ["1"] * len(exact)}).table.X[0]
    assert isinstance(cells, Decimals) == (name in HELD)
    assert pickle.loads(pickle.dumps(cells)).tolist() == exact
    assert (cells[3], cells.max(), (cells * 2)[5]) == (exact[3], max(exact), exact[5] * 2)
    ranks = np.unique(doubles_in_order(cells), return_inverse=True)[1]
    assert ranks.tolist() == list(map(sorted(set(exact)).index, exact))
    hair = Fraction(1, 10**500)
    for number in (exact[0], exact[1] + hair, exact[2] - hair, float(exact[3]), 0, math.inf):
        for test in TESTS if name in HELD else ():
            assert test(cells, number).tolist() == [test(cell, number) for cell in exact]


@pytest.mark.parametrize("name", HELD)
def test_a_file_grows_the_tree_of_its_fractions(tmp_path, name):
    x, z, y = column(name, 40), column("tenths", 40), column(name, 80)[40:]
    x[::7] = ["nan"] * 6
    table = read(tmp_path, {"x": x, "z": z, "y": y}).table
    fit = fit_table(table, refcart.Settings(criterion="squared_error"))
    assert fit.tree == refcart.fit({"x": x, "z": z}, y, "squared_error", search="plain").tree


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
@pytest.mark.parametrize("name", ["six places", "one ulp apart", "numpy", "past doubles"])
def test_a_saved_tree_is_audited_in_bulk_and_a_hair_is_seen(tmp_path, monkeypatch, name, criterion):
    """[fast.audit]"""
    y = list("aabbbabaabab") if criterion == "gini" else column("tenths", 12)
    table = read(tmp_path, {"x": column(name, 12), "y": y}).table
    tree = fit_table(table, refcart.Settings(criterion=criterion)).tree
    answer = Answer(tree=tree_document(tree))
    given = {"table": table, "settings": {"criterion": criterion}, "dialect": EXACT_DIALECT}
    with monkeypatch.context() as patch:
        if name in HELD:
            patch.delattr(audit, "judge_node")
        assert audit.audit_table(answer=answer, **given).verdict in ("exact", "tie")
    hair, root, cells = Fraction(1, 10**40), answer.tree.nodes[0], table.X[0].tolist()
    changes = [
        (root, field, Fraction(getattr(root, field)) + hair) for field in ("risk", "impurity")
    ]
    middle = Fraction(root.split.threshold)
    near = (middle, max(x for x in cells if x < middle), min(x for x in cells if x > middle))
    changes += [(root.split, "threshold", each + k * hair) for each in near for k in (-1, 1)]
    for holder, field, number in changes:
        with monkeypatch.context() as patch:
            patch.setattr(holder, field, str(number))
            fast = outcome({"answer": answer, **given}, "fast")
            assert fast == outcome({"answer": answer, **given}, "plain")
            assert fast[1][0] == "wrong"


def test_the_quick_ways_read_what_the_slow_ones_do(tmp_path, monkeypatch):
    def reading(seed):
        r = random.Random(seed)
        pool = ["1.234", "12.5", "0.123", "1,234", "2,5", "7", "-999", "-999.0", "1e3", "5."]
        pool += ["NA", "-", ".", "1/20", "x", "1.2.3", ",5"]
        some = (r.sample([*pool, ""], r.randint(1, 3)) for _ in "xzy")
        columns = {name: r.choices(each, k=5) for name, each in zip("xzy", some, strict=True)}
        missing, delimiter = r.choice([None, None, ("-999",), ("x", "2,5")]), r.choice(";\t")
        form = ReadOptions(
            delimiter=delimiter, decimal=r.choice([None, None, ".", ","]), na=missing
        )
        try:
            data = read(tmp_path, columns, form, delimiter)
        except refcart.InputError as error:
            return str(error)
        cells = [[v if v == v else None for v in c] for c in (*data.table.X, *data.table.y)]
        return data.table.columns, cells, data.warnings, data.notes

    quick = list(map(reading, range(400)))
    monkeypatch.setattr(text_column.TextColumn, "_plain", None)
    monkeypatch.setattr(splitting, "_needs_no_parser", lambda text, delimiter: False)
    assert quick == list(map(reading, range(400)))
    assert sum(not isinstance(each, str) for each in quick) > 50
