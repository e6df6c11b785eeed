"""`refcart exercise` and `refcart mark`, from a folder of sheets to a marked class."""

import csv
import datetime
import html
import io
import json
import re
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

import openpyxl
import pytest

import refcart
from tests.claims.helpers import EXAMPLES
from tests.exercises import student
from tests.needs import needs

SCHEME = EXAMPLES / "worked" / "exercise.toml"
RIGHT = "0.444,5/12,0.32,age = under40"
TOPICS = ("split", "tree", "pruning", "1se")


def totals(outcome):
    return [each["total"] for each in json.loads(outcome.out)["students"]]


def test_variants_from_setting_to_marks(run, tmp_path):
    """[mark.sheet] [mark.report]"""
    folder = tmp_path / "week"
    assert run("exercise", "pruning", "--seed", 1, "--variants", 3, "-o", folder).status == 0
    book = openpyxl.load_workbook(folder / "answers.xlsx")
    assert book.active["C2"].number_format == "@"
    for row, variant in enumerate([1, "03", 2, 9], 2):
        answers, _ = student.work(
            refcart.exercise("pruning", seed=1, variant=min(row - 1, 2) * 2 - 1)
        )
        for column, value in enumerate([f"s{row}", variant, *answers.values()], 1):
            book.active.cell(row, column, value)
    book.save(folder / "answers.xlsx")
    outcome = run("mark", folder, folder / "answers.xlsx", "--json")
    first, third, mixed_up, unknown = totals(outcome)
    assert (first, third, unknown, outcome.status) == ("12", "12", None, 1) and int(mixed_up) < 12
    assert "s5: not marked. There is no scheme for variant '9'." in outcome.err
    assert (
        totals(run("mark", folder / "scheme-1.toml", folder / "answers.xlsx", "--json"))[1] is None
    )
    assert run("check", folder / "scheme-2.toml").status == 0
    assert "is in use" in run("exercise", "-o", folder).err


def test_a_teachers_file(run, tmp_path):
    tennis = "--data", EXAMPLES / "data" / "play_tennis.csv", "--target", "play"
    assert "need --rows" in run("exercise", *tennis, "--variants", 2, "-o", tmp_path).err
    assert "need --data" in run("exercise", "--target", "play", "-o", tmp_path).err
    order = "--order", "temperature=cool,mild,hot"
    assert run("exercise", "tree", *tennis, *order, "--seed", 0, "-o", tmp_path).status == 0
    assert run("check", tmp_path / "scheme.toml").status == 0
    assert "`cool`, `mild`, `hot`" in (tmp_path / "questions.md").read_text(encoding="utf-8")
    assert (tmp_path / "table.csv").read_text().split() == tennis[1].read_text().split()


def test_a_bad_row_costs_only_itself(run, file):
    lines = ["Quiz 3", "", "Name,Q1,Response 2,3,question 4", f"full,{RIGHT}", "short,0.444"]
    lines += ["typo,0.444,five,8/25 = 0.32,", f"long,0,444,{RIGHT[6:]}", f"full,{RIGHT}"]
    outcome = run("mark", SCHEME, file("\n".join(lines)), "--json")
    assert totals(outcome) == ["4", "1", "2", None, "4"] and outcome.status == 1
    for warning in (
        "long: not marked",
        "same student is on line 4",
        "answer to q3, 0.64, is wrong",
    ):
        assert warning in outcome.err


def test_lines_that_may_be_no_students_are_pointed_out(run, file):
    outcome = run("mark", SCHEME, file(f"id,q1,q2,q3,q4\n,1,1,1,\na,{RIGHT}\nTotal,1,1,1,\n```"))
    assert re.findall(r"Line (\d).*not be a student's", outcome.err) == ["2", "4", "5"]


def test_an_open_quotation_mark_hides_no_student(run, file):
    outcome = run("mark", SCHEME, file(f'id,q1,q2,q3,q4\na,"0.4,1,1,age\nb,"0.4",1\nc,{RIGHT}'))
    assert outcome.status == 1 and "a: not marked. A quotation mark" in outcome.err
    assert "c: 4 of 4" in outcome.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"name,q1,q2,q3,qq\na,{RIGHT}", "line 1: the header has no column for q4"),
        ("name,a,b,c,d\nx,1,2,3,4", "line 1: the header has no column for q1"),
        (f"name,q1,q2,q3,q4,4\na,{RIGHT},1", "several columns for q4"),
        ("name,q1,q2,q3,q4", "no students"),
        ("", "no header"),
    ],
)
def test_sheets_that_are_refused(run, file, text, message):
    outcome = run("mark", SCHEME, file(text))
    assert outcome.status == 2 and message in outcome.err


def test_options_override_the_scheme(run, file):
    sheet = file("name;q1;q2;q3;q4\na;0,4;0,42;0,64;gender")
    assert totals(run("mark", SCHEME, sheet, "--json")) == ["3"]
    assert totals(run("mark", SCHEME, sheet, "--json", "--precision", 2)) == ["2"]
    assert totals(run("mark", SCHEME, sheet, "--json", "--follow-through", "0.5")) == ["5/2"]


def test_students_text_stays_text(run, tmp_path):
    """[mark.text]"""
    book = openpyxl.Workbook()
    book.active.append(["student", "q1", "q2", "q3", "q4"])
    book.active.append(["=1+1", "=4/9", "=SUM(A1)", datetime.date(2026, 8, 25), "@x"])
    book.active.append(["../../up", 4 / 9, 5 / 12, 1 - 0.68, "age"])
    book.save(answers := tmp_path / "answers.xlsx")
    outcome = run("mark", SCHEME, answers, "-o", tmp_path / "m.xlsx", "--feedback", tmp_path / "f")
    assert outcome.status == 0 and "mark q3 by hand" in outcome.err
    marks = openpyxl.load_workbook(tmp_path / "m.xlsx")
    assert [[c.value for c in row[:2]] for row in marks["marks"]][1:] == [
        ["=1+1", 1],
        ["../../up", 4],
    ]
    assert marks["answers"]["D3"].value == "=SUM(A1)"
    assert not any(c.data_type == "f" for sheet in marks for row in sheet for c in row)
    assert sorted(path.name for path in (tmp_path / "f").iterdir()) == ["2-1-1.txt", "3-up.txt"]
    run("mark", SCHEME, answers, "-o", tmp_path / "m.csv")
    rows = list(csv.reader(io.StringIO((tmp_path / "m.csv").read_text(encoding="utf-8-sig"))))
    assert rows[1][:3] == ["'=1+1", "1", "4"]
    assert "overwritten" in run("mark", SCHEME, answers, "-o", answers).err


def gaps(question):
    """The type and the options of each gap, by the syntax in Moodle's manual of Cloze questions."""
    text = question.findtext("questiontext/text")
    for kind, body in re.findall(r"\{1:([A-Z]+):(.*?)(?<!\\)\}", text):
        options = (re.fullmatch(r"(=|%0%)((?:\\#|[^#])+)", each) for each in body.split("~"))
        yield kind, {html.unescape(each[2]).replace("\\", ""): each[1] == "=" for each in options}


def moodle_accepts(kind, options, answer):
    if kind != "NUMERICAL":
        return options.get(
            answer.replace("<=", "≤").removesuffix(".0"), options.get(f"node {answer}")
        )
    ((value, tolerance),) = (map(Fraction, option.split(":")) for option in options)
    return abs(Fraction(answer) - value) <= tolerance


@pytest.mark.parametrize("topic", TOPICS)
def test_moodle_takes_the_right_answers_and_not_the_slips(topic):
    """[exercise.moodle]"""
    exercises = [refcart.exercise(topic, seed=2, variant=k) for k in (1, 2)]
    category, *questions = ElementTree.fromstring(exercises[0].to_moodle(*exercises[1:]))
    assert category.findtext("category/text").startswith("$course$/")
    slip = {"split": "miscounted", "tree": "wrong_root", "pruning": "n_minus_1", "1se": "no_root"}
    for exercise, question in zip(exercises, questions, strict=True):
        assert question.get("type") == "cloze" and question.findtext("generalfeedback/text")
        (right, _), (wrong, (at,)) = student.work(exercise), student.work(exercise, slip[topic])
        by_id = dict(zip(right, gaps(question), strict=True))
        assert all(moodle_accepts(*by_id[key], answer) for key, answer in right.items())
        assert not moodle_accepts(*by_id[at], wrong[at])


def test_a_teachers_text_opens_no_gap():
    X = {"a": ["{1:NM:=1}", "x~y#", "<b>"] * 3, "b": list(range(9))}
    exercise = refcart.exercise("tree", seed=0, X=X, y=["p}", "q'", "q'"] * 2 + ["q'"] * 3)
    question = ElementTree.fromstring(exercise.to_moodle())[1]
    assert len(list(gaps(question))) == len(exercise.questions)
    assert "<b>" not in html.unescape(re.sub("<code>.*?</code>", "", question.findtext("*/text")))


@pytest.mark.slow
@needs("pdflatex")
@pytest.mark.parametrize("topic", TOPICS)
def test_the_latex_compiles(run, tmp_path, topic):
    criterion = "entropy" if topic == "split" else "squared_error" if topic == "tree" else "gini"
    run(
        "exercise",
        topic,
        "--seed",
        0,
        "--criterion",
        criterion,
        "--format",
        "latex",
        "-o",
        tmp_path,
    )
    for name in ("questions", "solution"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", f"{name}.tex"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
        assert b"Overfull" not in log
        assert name == "solution" or b"(1 page" in log
