"""A table as people save it reads as the clean one does, or the message names the cause."""

import datetime
import io
import sys
from dataclasses import fields
from fractions import Fraction

import openpyxl
import pytest

from refcart import Column, InputError
from refcart.cli.options import TableOptions
from refcart.formats.tables import Layout, ReadOptions, read_new_rows, read_table
from refcart.worked.claims_file import ClaimsFile

CLEAN = "size,colour,y\n0.1,red,1\n1/3,blue,0\n1234.5,,1\n,red,0\n"
READ = {
    Column("size"): [Fraction(1, 10), Fraction(1, 3), Fraction(2469, 2), None],
    Column("colour", "categorical", ("blue", "red")): [1, 0, None, 1],
    Column("y"): [1, 0, 1, 0],
}
FROM_R = """"size","colour","y"
"1",0.1,"red",1
"2",1/3,"blue",0
"3",1234.5,NA,1
"4",NA,"red",0
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [
    ["size", "colour", "y"],
    [0.1, "red", 1],
    ["1/3", "blue", 0],
    [1234.5, None, 1],
    [None, "red", 0],
]


def contents(data):
    table = data.table
    pairs = zip(table.columns + table.targets, [*table.X, *table.y], strict=True)
    return {column: [None if v != v else v for v in cells.tolist()] for column, cells in pairs}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "points between thousands": EUROPEAN.replace("1234", "1.234"),
    "commas between thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": CLEAN.replace("0.1", '"0,1"').replace("1234.5", '"1234,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "spaces around quotes": CLEAN.replace("red", ' "red" '),
    "tabs after commas": CLEAN.replace(",", ",\t").replace("red", '"red"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "no last line end": CLEAN.rstrip(),
    "a delimiter after each row": CLEAN.replace("\n", ",\n"),
    "title": "Survey\n" + CLEAN,
    "title with a comma, over bars": "Survey, 2024\n\n" + EUROPEAN.replace(";", " | "),
    "title with a comma": "Survey, spring 2024\n\n" + EUROPEAN,
    "title as Excel pads it": "Survey;;\n;;\n" + EUROPEAN,
    "export details": "Exported,today\nBy,me\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "write.csv": '"",' + FROM_R,
    "write.table": FROM_R,
    "other spellings of missing": CLEAN.replace(",,", ",#N/A,").replace("\n,", "\n-,"),
    "other spellings of numbers": CLEAN.replace("0.1", "1E-1").replace("1234", "+１２３４"),
    "workbook": workbook(Data=ROWS),
    "workbook with a cover": workbook(
        Cover=[["Survey"]], Data=[["Title"], [], *([None, *r] for r in ROWS)]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(read, form):
    """[data.exact]"""
    data = read(FORMS[form])
    assert contents(data) == READ
    assert not data.warnings


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert contents(read_table("-", Layout(targets=["y"]))) == READ


@pytest.mark.parametrize(("encoding", "level"), [("shift_jis", "表示"), ("cp949", "똠방")])
def test_legacy_encodings(read, encoding, level):
    content = f"x,y\n{level},1\n".encode(encoding)
    assert read(content, form=ReadOptions(encoding)).table.columns[0].levels == (level,)
    with pytest.raises(InputError, match="--encoding"):
        read(content)


@pytest.mark.parametrize(
    ("content", "form", "value"),
    [
        ("x;y\n1,234;1\n", ReadOptions(), "1.234"),
        ("x;y\n1.234;1\n", ReadOptions(), "1.234"),
        ("x;y\n1.234;1,5\n", ReadOptions(decimal=","), "1234"),
        ("x\ty\n1,234\t1,5\n", ReadOptions(), "1.234"),
        ("x\ty\n1,234\t1.5\n", ReadOptions(), "1234"),
        ("x\ty\n1,234\t1\n", ReadOptions(decimal="."), "1234"),
        ("x y\n1.5   1\n", ReadOptions(delimiter="space"), "1.5"),
        ("x,y\na,b\nx,y,\n7,1,\n", ReadOptions(header_line=3), "7"),
        (workbook(A=[["x", "y"], [1.234, "1,5"]]), ReadOptions(decimal=","), "1.234"),
        (workbook(A=[["x", "y"], [1, 1]], B=[["x", "y"], [2, 1]]), ReadOptions(sheet="B"), "2"),
    ],
)
def test_what_the_file_or_an_option_decides(read, content, form, value):
    assert read(content, form=form).table.X[0].tolist() == [Fraction(value)]


@pytest.mark.parametrize("title", ["", "Survey\n\n", "Survey, spring\n\n"])
@pytest.mark.parametrize(
    "rows", ["x\n1,75\n2\n", '"X"\n"1,75"\n"2"\n', 'x,y\n"1,75",a\n2,b\n', 'y, x\na,"1,75"\n1,2\n']
)
def test_the_header_tells_decimal_commas_from_delimiters(file, title, rows):
    (cells,), _ = read_new_rows(file(title + rows), [Column("x")], [], ReadOptions(decimal=","))
    assert cells.tolist() == [1.75, 2]


def test_a_line_break_in_a_cell_is_not_an_empty_line(file):
    rows = 'x,note\n1,"a\n\nb"\n2,c\n'
    assert not read_new_rows(file(rows), [Column("x")], [], ReadOptions())[1]
    (warning,) = read_new_rows(file(rows + "\n3,d\n\n4,e\n"), [Column("x")], [], ReadOptions())[1]
    assert warning.startswith("Line 6 is empty")


@pytest.mark.parametrize("text", ["1,5;2,5\n3,5;4,5\n", "1,5\t2,5\n3,5\t4,5\n"])
def test_two_delimiters_that_make_equally_long_tables(read, text):
    data = read(text, form=ReadOptions(header_line=0), targets=["column2"])
    assert contents(data) == {Column("column1"): [1.5, 3.5], Column("column2"): [2.5, 4.5]}


def test_a_file_without_a_header(read):
    data = read("1,2\n3,4\n", form=ReadOptions(header_line=0), targets=["column2"])
    assert contents(data) == {Column("column1"): [1, 3], Column("column2"): [2, 4]}


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("10.0 9.0 １０.０", (9, 10)),
        ("10 9 10.0", ("9", "10", "10.0")),
        ("250.10 250.1 41", ("41", "250.1", "250.10")),
        ("1E3 1000", ("1000", "1E3")),
        ("01 1 02", ("01", "02", "1")),
        ("b a B", ("B", "a", "b")),
        ("+ - +", ("+", "-")),
        ("none some NA", ("none", "some")),
        ("é e\u0301 é", ("é",)),
    ],
)
def test_levels(read, cells, levels):
    """[data.columns]"""
    content = "x,y\n" + "".join(f"{cell},1\n" for cell in cells.split())
    found = read(content, as_categorical=["x"]).table.columns[0].levels
    assert [(level, type(level)) for level in found] == [(level, type(level)) for level in levels]


def test_na_replaces_the_usual_spellings(read):
    data = read("a,b,y\nNA,-99,1\nEU,3,2\n", form=ReadOptions(na=("-99",)))
    assert list(contents(data).items())[:2] == [
        (Column("a", "categorical", ("EU", "NA")), [1, 0]),
        (Column("b"), [None, 3]),
    ]


def test_roles_and_kinds(read):
    content = 'id,"a,b",size,flag,w,fold,Y\n1,1,L,TRUE,1/2,p,1\n2,2,S,false,2,q,0\n3,3,S,,9,q,\n'
    data = read(
        content,
        "classification",
        weights="w",
        fold_column="fold",
        columns=["size,flag", "a,b"],
        order={"size": ["S", "M", "L"]},
        as_numeric=["flag"],
        as_categorical=["a,b"],
        drop_missing_target=True,
    )
    assert list(contents(data).items()) == [
        (Column("size", "ordered", ("S", "M", "L")), [2, 0]),
        (Column("flag"), [1, 0]),
        (Column("a,b", "categorical", (1, 2)), [0, 1]),
        (Column("Y", "categorical", (0, 1)), [1, 0]),
    ]
    assert data.table.weights.tolist() == [0.5, 2]
    assert data.folds == ["p", "q"]
    assert "Left out: id." in data.notes
    assert "Rows dropped for lack of a target: 1." in data.notes


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["Yes", "yes", "no"], "'Yes' and 'yes', which differ only in case"),
        (["no.", "no"], "'no' and 'no.'"),
        (["ｎｏ", "no"], "'no' and 'ｎｏ'"),
        ([f"{n} kg" for n in range(5)], "'0 kg' looks like a quantity"),
        ([f"2024-01-0{n}" for n in range(1, 6)], "or a date"),
        (list("abcdefghij"), "another level in every row"),
        (["a", "b", "Total"], "Line 4 says 'Total'"),
    ],
)
def test_warnings(read, cells, warning):
    (found,) = read("x,y\n" + "".join(f"{cell},1\n" for cell in cells)).warnings
    assert warning in found


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x,y\n1,1\n\n2,1\nten,1\n", {}, r"line 5 \(row 3\), column x: 'ten' is not a number"),
        ("x,y\n1,1\n2,1\n3,oops\n", {}, "line 4 .* column y: 'oops' is not a number"),
        ("x,y\n1,1\n#DIV/0!,1\n", {}, "'#DIV/0!' is not a number"),
        ("x,y\n1,1\n1/0,1\n", {}, "'1/0' is not a number"),
        ("x,y\n5%,1\n$6,1\n", {}, "'5%' is not a number"),
        ("x,y\n1,1\n-Inf,1\n", {}, "not a finite number"),
        ("x,y\n1,1\n1e999999999,1\n", {}, "line 3 .* The exponent"),
        ("x;y\n1,5;1\n2.5;1\n", {}, "different decimal marks"),
        ("x\ty\n1,234\t1\n", {}, "'1,234' could hold a decimal mark or thousands"),
        ("x;y\n1.234;1,5\n", {}, "'1.234' could hold"),
        ("x,y\n1,5,56\n2,5,70\n", {}, "line 2: the header has 2 cells, and this line has 3"),
        ("x,z,y\n1,2,3\n1,2\n", {}, "line 3: the header has 3 cells, and this line has 2"),
        ('x,y\n1,a\n2,"b\n3,c\n', {}, "line 3: a quotation mark is never closed"),
        ("x,y\na,b\nx,y\na,c\n", {}, "line 3: the header is repeated"),
        ("x,y\n1,1\n2,NA\n", {}, r"line 3 \(row 2\), column y: the target is missing"),
        ("x,y\n1,\n", {"drop_missing_target": True}, "No row"),
        ("x,x,y\n1,2,3\n", {}, "2 columns named 'x'"),
        ("x,yy\n1,2\n", {}, "Unknown column 'y'. Did you mean 'yy'"),
        ("a,b\nn,1\ny,2\nn,3\n", {}, "Unknown column 'y'.* --header-line 3"),
        ("1.5,2\n3,4\n", {}, "--header-line 0"),
        ("x: y\n1:2\n", {"targets": ["x"]}, "--delimiter space"),
        ("x,y\n", {}, "no rows"),
        ("\n\n", {}, "is empty"),
        ("y\n1\n", {}, "no column left"),
        (CLEAN, {"targets": []}, "--target"),
        (CLEAN, {"drop": ["color"]}, "Did you mean 'colour'"),
        (CLEAN, {"columns": ["size,y"]}, "y is given two roles"),
        (CLEAN, {"as_numeric": ["size"], "as_categorical": ["size"]}, "two kinds"),
        (CLEAN, {"as_numeric": ["colour"]}, "'red' is not a number"),
        (CLEAN, {"order": {"colour": ["red", "blu"]}}, "line 3 .* Unknown level 'blue'"),
        (CLEAN, {"order": {"colour": ["red", "red"]}}, "repeated"),
        (CLEAN, {"weights": "size"}, "line 5 .* weights must be"),
        ("x,w,y\n1,-1/3,1\n", {"weights": "w"}, "line 2 .* negative"),
        (CLEAN, {"form": ReadOptions("latin-99")}, "not the name of a text encoding"),
        (CLEAN, {"form": ReadOptions(delimiter="ab")}, "one character"),
        (CLEAN, {"form": ReadOptions(header_line=9)}, "no header on line 9"),
        (CLEAN, {"form": ReadOptions(sheet="A")}, "not a workbook"),
        (b"PK\x03\x04 cut short", {}, "not a readable .xlsx"),
        (workbook(Data=ROWS), {"form": ReadOptions(sheet="data2")}, "Did you mean 'Data'"),
        (workbook(A=[["x", "y"], ["=1+1", 1]]), {}, "formula in A!A2 has no stored value"),
        (
            workbook(A=[["x", "y"], [1, 1], [datetime.date(2024, 1, 3), 1]]),
            {},
            "'2024-01-03' is not",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("x,y\n1/2020,0\n12/2020,1\n", "such as '12/2020'"),
        ("x;y\n950;0\n1.200;1\n", "say --decimal ,"),
        ("x,y\n<5,0\n<5,0\n<5,0\n7,1\n12,1\n", "words such as '<5'"),
        ("x,,y\n1,a,0\n2,a,1\n", "read as column2"),
        ("x,y\n1,0\n2,1\n3,1\n\n6,2\n", "Line 6 stands apart"),
    ],
)
def test_a_likely_misreading_gets_a_warning(file, text, doubt):
    (warning,) = read_table(file(text), Layout(targets=["y"])).warnings
    assert doubt in warning


def test_a_missing_number_is_matched_by_value(file):
    data = read_table(
        file("x,y\n-999.0,0\n1.0,1\n"), Layout(targets=["y"]), None, ReadOptions(na=("-999",))
    )
    assert str(data.table.X[0].tolist()) == "[nan, 1.0]"


def test_the_row_names_of_a_table_that_pandas_saved_twice(file):
    data = read_table(file(",Unnamed: 0,x,y\n0,0,5,0\n1,1,6,1\n"), Layout(targets=["y"]))
    assert data.table.columns == (Column("x"),)


def test_each_table_option_has_one_name_in_commands_claims_files_and_the_reader():
    options = {each.name for each in fields(TableOptions)}
    assert options <= set(ClaimsFile.__struct_fields__)
    assert options - {each.name for each in fields(Layout) + fields(ReadOptions)} == {"target"}
