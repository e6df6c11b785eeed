"""Files from R, Weka, pandas and archivers, and the numbers and codes that used to be misread."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sys
from decimal import Decimal
from fractions import Fraction

import joblib
import numpy as np
import openpyxl
import pandas as pd
import pytest

import refcart
from refcart import Column, InputError, LimitError, limits
from refcart.formats import workbooks
from refcart.formats.tables import ReadOptions, read_new_rows
from tests.front.test_tables import CLEAN, READ, contents

SPACED = "size colour y\n0.1 red 1\n1/3 blue 0\n1234.5 NA 1\nNA red 0\n"
ARFF = """% 100% made up, with a comma
@RELATION 'a test'
@attribute size\tnumeric
@attribute 'colour' {red, blue, 'dark green'}
@ATTRIBUTE y INTEGER
@data
0.1,red,1
% between rows
1/3,'blue',0
1234.5,?,1
?,red,0
"""
FORMS = {
    "spaces": SPACED,
    "aligned": "  " + SPACED.replace(" ", "    ").replace("\n", " \n  "),
    "tabs in the header": SPACED.replace(" ", "\t", 2),
    "tabs in the rows": SPACED.replace(" red ", "\tred\t"),
    "tabs in each line": "".join(row.replace(" ", "\t", 1) for row in SPACED.splitlines(True)),
    "two tabs": SPACED.replace(" red", "\t\tred").replace(" ", "\t"),
    "write.table": '"size" "colour" "y"\n"1" 0.1 "red" 1\n"2" 1/3 "blue" 0\n"3" 1234.5 NA 1\n'
    '"4" NA "red" 0\n',
    "single quotes": SPACED.replace("red", "'red'").replace("size", "'size'"),
    "decimal commas": SPACED.replace(".", ","),
    "a title": "Survey\n\n" + SPACED,
    "comments": "# size, by y\n# 5\" it's\n" + SPACED.replace("\n1/3", "\n# a b\n#no\n1/3"),
    "comments after rows": SPACED.replace(" 1\n", ' 1 # a "b\n').replace(" 0\n", " 0 #c d\n"),
    "numpy.savetxt": "# " + SPACED,
    "CSV with comments": "# a, b, c, d; e\n#f,g,h\n" + CLEAN.replace("\n1/3", "\n# i\n1/3") + "#z",
    "a padded comment": CLEAN.replace("\n1/3", "\n# i,,\n1/3"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "ARFF": ARFF,
    "ARFF in gzip": gzip.compress(ARFF.replace("\n", "\r\n").encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(read, form):
    data = read(FORMS[form])
    assert contents(data) == READ
    assert not data.warnings


@pytest.mark.parametrize("between", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("quote", ['\\"', '""'])
def test_quotes_and_commas_in_the_cells_of_write_table(read, between, quote):
    levels = ['5", tall', "# one", 'a "b"', "c, d", "it's", "two\nlines"]
    rows = [f'"{k}"_"{level.replace(chr(34), quote)}"_{k}' for k, level in enumerate(levels)]
    data = read("\n".join(['"a name"_"y"', *rows]).replace("_", between))
    column, cells = data.table.columns[0], data.table.X[0]
    assert (column.name, [column.levels[int(k)] for k in cells]) == ("a name", levels)


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ('x,y\n"C:\\",1\n"D:\\",2\n', ("C:\\", "D:\\")),
        ("x,y\n#F00,1\n#0F0,2\n", ("#0F0", "#F00")),
        ("x y\n#F00 1\n#0F0 2\n", ("#0F0", "#F00")),
        ("y x\n1 #F00\n2 red\n", ("#F00", "red")),
        ("first name\ty\nAnn Lee\t1\nBo Li\t2\n", ("Ann Lee", "Bo Li")),
        ("a b, y\nc d, 1\ne f, 2\n", ("c d", "e f")),
        ("Notes on y\nx,y\na b,1\nc d,2\n", ("a b", "c d")),
        ("#x,y\na,1\nb,2\n", ("a", "b")),
    ],
)
def test_what_only_looks_like_an_escape_a_comment_or_a_gap(read, text, levels):
    assert read(text).table.columns[0].levels == levels


@pytest.mark.parametrize(
    ("text", "name"), [("home town\nNew York\nSan Jose\n", "home town"), ('"x"\n"1" a\n"2" b', "x")]
)
def test_one_column_of_new_rows(file, text, name):
    column = Column(name, "categorical", ("New York", "San Jose") if name != "x" else ("a", "b"))
    (cells,), warnings = read_new_rows(file(text), [column], [], ReadOptions())
    assert (cells.tolist(), warnings) == ([0, 1], [])


def test_spaces_without_a_header(read):
    data = read(" 1  2\n3\t4\n", form=ReadOptions(header_line=0), targets=["column2"])
    assert contents(data) == {Column("column1"): [1, 3], Column("column2"): [2, 4]}


def test_skipped_comments_are_noted(read):
    assert "Lines skipped as comments: 1, 4." in read("# a\nx,y\n1,2\n# b\n3,4\n").notes


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("x,y\n1/2020,0\n3/2020,1\n7/2020,1\n", "such as '1/2020'"),
        ("x,y\n2021/3,0\n2021/5,1\n", "such as '2021/3'"),
        *((f"x{d}y\n900{d}0\n1.200{d}1\n12.000{d}1\n", "say --decimal ,") for d in "\t|, "),
        ("x,y\na,0\n#b,1\nc,1\n", "Line 3 starts with #"),
        ("x,y\n" + "".join(f"XOF {k}.50,1\n" for k in range(5)), "looks like a quantity"),
    ],
)
def test_a_likely_misreading_gets_a_warning(read, text, doubt):
    (warning,) = read(text).warnings
    assert doubt in warning


@pytest.mark.parametrize("text", ["x,y\n1.200,0\n3.125,1\n", "x\ty\n0.125\t0\n1.200\t1\n"])
def test_plain_decimals_get_none(read, text):
    assert not read(text).warnings


@pytest.mark.parametrize(
    "amount", ["CHF 1.50", "R$ 1,50", "1,50 €", "US$2", "12 kr", "-₽5", "1'200 CHF", "$0.50"]
)
def test_money_is_refused_by_cause(read, amount):
    with pytest.raises(InputError, match=r"line 2 .* not a number\. Remove its currency"):
        read(f"x;y\n{amount};1\n{amount};2\n")


@pytest.mark.parametrize("declared", [[], ["x"]])
def test_a_code_that_looks_like_a_huge_number_is_a_level(read, declared):
    data = read("x,y\nab12cd34,1\n12e45678,0\nffab9012,1\n", as_categorical=declared)
    assert data.table.columns[0].levels == ("12e45678", "ab12cd34", "ffab9012")


def test_codes_are_classes_too(read):
    data = read("x,y\n1,250.1\n2,250.10\n", "classification")
    assert contents(data)[Column("y", "categorical", ("250.1", "250.10"))] == [0, 1]


def test_a_tree_that_knows_one_spelling_takes_the_other_with_a_warning(file):
    column = Column("x", "categorical", ("41", "250.1"))
    (cells,), (warning,) = read_new_rows(file("x\n250.1\n250.10\n"), [column], [], ReadOptions())
    assert cells.tolist() == [1, 1]
    assert "'250.10' was taken for the level '250.1'" in warning


def saved(frame, kind):
    getattr(frame, f"to_{kind}")(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_a_typed_file_keeps_its_types(read, kind):
    """[data.exact]"""
    columns = {
        "double": [0.1, None, 1.234],
        "single": np.float32([0.1, 2, 3]),
        "long": [2**60 + 1, 0, 1],
        "decimal": [Decimal("0.10"), Decimal("2.25"), None],
        "code": ["250.1", "250.10", None],
        "region": ["NA", "EU", "NA"],
        "size": pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True),
        "y": [1, 0, 1],
    }
    assert contents(read(saved(pd.DataFrame(columns, index=[7, 3, 4]), kind))) == {
        Column("double"): [Fraction(0.1), None, Fraction(1.234)],
        Column("single"): [Fraction(13421773, 2**27), 2, 3],
        Column("long"): [2**60 + 1, 0, 1],
        Column("decimal"): [Fraction(1, 10), Fraction(9, 4), None],
        Column("code", "categorical", ("250.1", "250.10")): [0, 1, None],
        Column("region", "categorical", ("EU", "NA")): [1, 0, 1],
        Column("size", "ordered", ("S", "M", "L")): [2, 0, None],
        Column("y"): [1, 0, 1],
    }


def test_arff_nominal_numbers_sparse_rows_and_long_decimals(read):
    long = "0.12345678901234567890123"
    head = "@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n"
    assert contents(read(head + f"{{0 {long}}}\n{{1 1}}\n")) == {
        Column("x"): [Fraction(long), 0],
        Column("y", "categorical", (0, 1)): [0, 1],
    }


PARQUET = saved(pd.DataFrame({"x": [1.0, np.inf], "y": [1, 2]}), "parquet")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PARQUET, "data.csv, row 2, column x: 'inf' is not a finite number"),
        (PARQUET[:-20], "not a readable Parquet file"),
        (b"ARROW1\0\0cut", "not a readable Feather file"),
        (FORMS["gzip"][:-9], "not a readable gzip file"),
        (ARFF + "1,pink,0\n", "not a readable ARFF file.* pink .* line 12"),
        (ARFF + "1,5%\n", "not a readable ARFF file.* 12"),
        (ARFF.partition("0.1")[0], "has no rows"),
        ('x y\n1 2\n"3 4\n', "line 3: a quotation mark is never closed"),
        ("x z y\n1 2 3\n4 5\n", "line 3: the header has 3 cells, and this line has 2"),
        ("x yy\n1 2\n", "Did you mean 'yy'"),
        ('"x","y"\n"a \\"b\\"",1\n"C:\\",2\n', "line 2: .* qmethod"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(("module", "content"), [("pyarrow", PARQUET), ("arff", ARFF)], ids="ab")
def test_a_missing_reader_names_its_extra(run, file, monkeypatch, module, content):
    monkeypatch.setitem(sys.modules, module, None)
    status, _, err = run("fit", file(content), "--target", "y")
    assert status == 2
    assert f".[{module.removeprefix('py')}]" in err


def test_a_compressed_file_is_bounded_once_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    with pytest.raises(LimitError, match="1,000 bytes"):
        read(gzip.compress(b"x,y\n" + b"1,2\n" * 1000))


def test_formatted_empty_cells_are_not_read(read, monkeypatch):
    book, texts = openpyxl.Workbook(), []
    for line, row in enumerate([["x", "y"], [1, 2], [3, 4]], start=1):
        book.active.append(row)
        book.active[f"XFD{line}"].number_format = "0.00"
    book.save(out := io.BytesIO())
    monkeypatch.setattr(workbooks, "_text", lambda value, _: texts.append(value) or str(value))
    assert contents(read(out.getvalue())) == {Column("x"): [1, 3], Column("y"): [2, 4]}
    assert len(texts) == 6


@pytest.mark.parametrize("compress", [None, 0, 3, ("gzip", 3)])
def test_a_pickle_is_refused_by_name(run, file, compress):
    path = file(pickle.dumps({}), "saved.joblib" if isinstance(compress, tuple) else "model")
    if compress is not None:
        joblib.dump({}, path, compress)
    status, _, err = run("audit", path, file(CLEAN), "--target", "y")
    assert status == 2
    assert "pickle or a joblib file" in err
    assert "refcart.audit(" in err


@pytest.mark.parametrize(("value", "verdict"), [(5, "exact"), (6, "wrong")])
def test_a_tree_document_with_numpy_values(value, verdict):
    split = {"column": np.int64(0), "op": "<=", "threshold": np.float32(1.5)}
    root = {"split": split, "left": np.intp(1), "right": np.int32(2)}
    tree = {"nodes": [root, {"value": np.float64(3)}, {"value": np.float64(value)}]}
    assert refcart.audit(tree, [1, 2], [3, 5], criterion="squared_error").verdict == verdict


def test_integers_past_pythons_limit_in_json_and_toml(run, file):
    before, long = sys.get_int_max_str_digits(), "7" * 5000
    table, tree = file(f"x,y\n1,{long}\n"), json.dumps({"nodes": [{"value": "@"}]})
    options = "--target", "y", "--dialect", "exact"
    assert run("audit", file(tree.replace('"@"', long), "a.json"), table, *options).status == 0
    for name, text in (("b.json", tree.replace('"@"', "@")), ("c.toml", "a = @")):
        path = file(text.replace("@", "7" * 200_001), name)
        status, _, err = run(*(["audit", path, table] if name == "b.json" else ["check", path]))
        assert status == 2
        assert "limit of 200,000 characters" in err
    assert sys.get_int_max_str_digits() == before


def test_levels_that_only_spaces_tell_apart_get_a_warning(file):
    column = Column("x", "categorical", ("a", "a "))
    assert (
        "cannot tell apart" in read_new_rows(file('x\n"a "\n'), [column], [], ReadOptions())[1][0]
    )
