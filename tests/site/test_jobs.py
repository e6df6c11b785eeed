"""The Python behind the page gives what the command line gives."""

import base64
import json
import re
import sys

import pytest

import refcart
from refcart import limits
from refcart.browser import answer
from refcart.formats.spreadsheets import workbook_bytes
from tests.site.built import EXAMPLES

STUDENTS = (EXAMPLES / "students.csv").read_text()
RPART = (EXAMPLES / "rpart.txt").read_text()
FORM = {"table": STUDENTS, "target": "result"}
AS_HTML = "--format", "html"


def ask(job, **request):
    reply = json.loads(answer(job, json.dumps(request)))
    assert "bug in refcart" not in reply.get("error", ""), reply["error"]
    return reply


def opened(name, content):
    return {"name": name, "content": base64.b64encode(content).decode()}


def inner(html):
    content = html.removeprefix('<div class="refcart">').removesuffix("</div>\n")
    assert len(content) > 50
    return content


@pytest.fixture
def as_in_a_browser(monkeypatch):
    monkeypatch.setitem(sys.modules, "clevercsv", None)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"criterion": "entropy", "drop": ["sleep"], "min_samples_leaf": " 2 "},
        {"target": "hours", "max_depth": "2", "options": "--as-categorical 'absences' --folds 3"},
    ],
)
def test_the_working_is_that_of_explain(fields, command_line):
    form = FORM | fields
    tree = ask("tree", input=form)

    def explained(*part):
        return command_line(tree["command"], *AS_HTML, *part, files={"table.txt": STUDENTS}).out

    for part in ask("node", input=form, node=1).values():
        assert inner(part) in explained("--node", 1)
    step = ask("subtree", input=form, step=1)
    assert inner(step["cut_html"]) in explained("--step", 1)
    assert inner(step["method_html"]) in explained("--step", 1)
    assert inner(tree["path_html"]) in explained(
        "--stage", "prune", *["--stage", "select"] * ("options" in fields)
    )
    assert ("Choosing" in tree["path_html"]) == ("options" in fields)


@pytest.mark.parametrize(
    ("alpha", "step", "nodes", "weakest"),
    [("0", 0, 9, [2]), ("0.0666", 0, 9, [2]), (" 1/15 ", 1, 7, [6]), ("9", 4, 1, [])],
)
def test_a_typed_alpha_picks_its_tree(alpha, step, nodes, weakest):
    """Node 2 has 3 of the 20 rows, a Gini index of 4/9, and two pure leaves: g is 1/15."""
    reply = ask("subtree", input=FORM, step=3, alpha=alpha)
    assert (reply["step"], len(reply["nodes"])) == (step, nodes)
    assert [each["node"] for each in reply["nodes"] if each["is_weakest"]] == weakest


def test_the_slider_starts_at_the_tree_that_the_options_ask_for():
    assert ask("tree", input=FORM)["step"] == 0
    assert ask("tree", input=FORM | {"options": "--ccp-alpha 1/15"})["step"] == 1
    # The only split of this table gains nothing, so T_0 is the root alone.
    form = {"table": "x,y\n1,a\n1,b\n2,a\n2,b", "target": "y"}
    tree = ask("tree", input=form)
    assert (tree["first"], tree["step"], tree["last"]) == (-1, -1, 0)
    grown, root = (ask("subtree", input=form, step=step) for step in (-1, 0))
    assert [each["is_weakest"] for each in grown["nodes"]] == [True, False, False]
    assert "The start" in grown["cut_html"]
    assert (len(root["nodes"]), root["cut_html"]) == (1, "")


def test_the_advice_of_abridged_working_can_be_followed():
    form = {"table": "x,y\n" + "".join(f"{k},{k // 30}\n" for k in range(60)), "target": "y"}
    assert "--column" in ask("node", input=form)["html"]
    assert "≤ 58.5" in ask("node", input=form | {"options": "--column x"})["html"]
    assert ask("node", input=form | {"options": "--column z"})["field"] == "options"


def test_a_narrow_screen_keeps_the_gain():
    wide, narrow = (ask("node", input=FORM, width=width)["html"] for width in (200, 40))
    assert [">counts in L</th>" in html for html in (wide, narrow)] == [True, False]
    assert ">gain</th>" in narrow


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"table": "x,result\n1,a\n2,b,c,d\n3,a"}, "table"),
        ({"table": "x,result\n1,a\n2,\n"}, "table"),
        ({"table": "x,result\n"}, "table"),
        ({"criterion": "squared_error"}, "table"),
        ({"drop": ["hours", "sleep", "absences"]}, "table"),
        ({"max_depth": "deep"}, "form"),
        ({"options": "--order hours"}, "form"),
    ],
)
def test_an_error_is_the_command_lines(fields, field, command_line):
    form = FORM | fields
    reply = ask("tree", input=form)
    options = [
        f"--{name.replace('_', '-')}={value}"
        for name in ("criterion", "max_depth")
        if (value := form.get(name))
    ] + [f"--drop={name}" for name in form.get("drop", ())]
    command = f"refcart fit table.txt --target result {form.get('options', '')}"
    told = command_line(command, *options, files={"table.txt": form["table"]}).err
    assert (f"Error: {reply['error']}\n", reply["field"]) == (told, field)


@pytest.mark.parametrize(
    ("job", "request_", "field", "words"),
    [
        ("tree", {"input": {"table": " \n"}}, "table", "Paste some cells"),
        ("tree", {"input": FORM | {"options": "--max-dept 2"}}, "options", "--max-depth"),
        ("tree", {"input": FORM | {"options": "--na 'x"}}, "options", "quotation"),
        ("tree", {"input": FORM | {"options": "--output x"}}, "options", "No such option"),
        ("tree", {"input": FORM | {"options": "--help"}}, "options", "No such option"),
        ("subtree", {"input": FORM, "alpha": "-1"}, "alpha", "0"),
        ("subtree", {"input": FORM, "alpha": "big"}, "alpha", "big"),
        ("node", {"input": FORM, "node": 9}, "node", "from 0 to 8"),
        ("listing", {}, "listing", "Paste what"),
        ("listing", {"listing": "hello"}, "listing", "These listings are read"),
        ("listing", {"listing": RPART, "options": "--folds 3"}, "options", "--fold-column"),
        ("listing", FORM | {"listing": RPART, "table": STUDENTS + "1,1,1,\n2"}, "table", "line 23"),
        ("exercise", {"seed": "-1"}, "seed", "whole number"),
        ("exercise", {"seed": "9" * 5000}, "seed", "whole number"),
        ("exercise", {"topic": "forest"}, "form", "Unknown topic"),
    ],
)
def test_an_error_knows_its_field(job, request_, field, words):
    reply = ask(job, **request_)
    assert reply["field"] == field
    assert words in reply["error"]


def test_past_the_limits_it_points_to_the_command_line():
    rows = limits.PAGE_CELLS // 2
    assert ask("columns", table="x,y\n" + "1,2\n" * rows)["size"] == "25,000 rows and 2 columns"
    long = "x" * (limits.PAGE_BYTES + 1)
    for reply in (
        ask("columns", table="x,y\n" + "1,2\n" * (rows + 1)),
        ask("columns", file=opened("big.csv", long.encode())),
        ask("listing", listing=long),
    ):
        assert re.search("too large.*1 MiB and 50,000 cells.*command line", reply["error"])


@pytest.mark.parametrize(
    "text",
    [
        "x\tw\ty\n1,5\t2\ta\n2,5\t3\tb\n",
        "height, cm\ty\n1,5\ta\n2,5\tb\n3,5\tb\n",
        "x;w;y\r\n1,5;2,25;a\r\n2,5;3;b\r\n",
        "x;w;y\n1,5;2,5;a\n2,5;3,5;b\n",
        'x,w,y\n1,"p; q",a\n2,r|s,b\n',
        "Marks; spring, 2024\n\nx,w,y\n1,2,a\n2,3,b\n",
        "Marks\t2024\t\t\n\nx\tw\tv\ty\n1\tp, q\t1\ta\n2\tr\t1\tb\n",
        '"x","y"\n"1",1.5,"a; b"\n"2",2.5,"b"\n',
        "x|y\n1,5|a\n2,5|b\n",
        "Exported,today\nBy,me\nx;w;y\n1,5;2;a\n2,5;3;b\n",
        'x;w;y\n1,5;"p\nq";a\n2,5;"r\ns";b\n',
    ],
)
def test_the_delimiter_is_found_without_clevercsv(text, command_line, request):
    told = command_line("refcart fit t.csv --target y", files={"t.csv": text}).out
    request.getfixturevalue("as_in_a_browser")
    form = {"file": opened("t.csv", text.encode())}
    assert ask("columns", **form)["names"][-1] == "y"
    reply = ask("tree", input=form | {"target": "y"})
    assert "--delimiter" in reply["command"]
    assert told.startswith(reply["reading"] + "\nCriterion")


def test_a_short_line_is_named_without_clevercsv(as_in_a_browser):
    error = ask("columns", table="x;w;y\n1,5;2;a\n2;b\n3;1;b\n")["error"]
    assert "line 3: the header has 3 cells, and this line has 2" in error


def test_a_tab_is_taken_in_doubt_and_the_command_names_it(as_in_a_browser):
    form = {"table": "1,5\t2\n3,5\t4\n", "options": "--header-line 0", "target": "column2"}
    assert "--delimiter tab" in ask("tree", input=form)["command"]


def test_a_doubtful_delimiter_is_asked_for(as_in_a_browser):
    form = {"table": "a,b;c\n1,2;3\n4,5;6\n"}
    assert "--delimiter" in ask("columns", **form)["error"]
    assert ask("columns", **form, options="--delimiter ';'")["names"] == ["a,b", "c"]


@pytest.mark.parametrize("name", ["marks 2.xlsx", "../up.xlsx", "-", "成績.xlsx"])
def test_a_workbook_under_any_name(name):
    book = workbook_bytes({"one": [["x", "--y"], [1, "a"], [2, "b"]]})
    reply = ask("tree", input={"file": opened(name, book), "target": "--y"})
    assert reply["nodes"] == 3
    assert reply["reading"].startswith(f"{name if name[0].isalpha() else 'table'}: 2 rows")


@pytest.mark.parametrize(
    ("listing", "form", "outcome"),
    [
        (RPART, {}, "uncheckable"),
        (RPART.replace(" 11  2 ", " 11  3 "), FORM, "wrong"),
        ((EXAMPLES / "sklearn.txt").read_text(), FORM, "exact"),
    ],
)
def test_a_listings_marks_are_those_of_check(listing, form, outcome, command_line):
    reply = ask("listing", listing=listing, **form)
    files = {"listing.txt": listing, "table.txt": STUDENTS}
    report = json.loads(command_line(reply["command"], "--json", files=files).out)
    shown = [claim for place in reply["listings"][0]["places"] for claim in place["claims"]]
    assert sorted((each["status"], each["printed"]) for each in shown) == sorted(
        (each["status"], each["printed"].strip()) for each in report["claims"]
    )
    assert reply["outcome"] == outcome
    assert ("could not be checked" in reply["summary"]) == (not form)


@pytest.mark.parametrize("topic", ["split", "tree", "pruning"])
def test_an_exercise_keeps_its_answers_for_the_solution(topic):
    own, form = refcart.exercise(topic, seed=7), {"topic": topic, "seed": " ７"}
    sheet = ask("exercise", **form)
    assert inner(sheet["statement_html"]) in own.sheet.to_html()
    assert "Questions" in sheet["instructions_html"]
    for question in sheet["questions"]:
        assert f"<p>{question['id']}. {question['html']}</p>" in own.sheet.to_html()
    count = len(own.answers)
    assert ask("marks", **form, answers=own.answers)["total"] == f"{count} of {count} marks"
    assert {each["hint"] for each in ask("marks", **form)["answers"]} == {"No answer."}
    assert ask("solution", **form)["html"] in own.solution.to_html()


@pytest.mark.parametrize("step", [-2, 5])
def test_a_step_beyond_the_path_is_refused(step):
    assert f"There is no step {step}." in ask("subtree", input=FORM, step=step)["error"]
