"""Each format is valid, and a label is only ever text in it."""

import json
import re
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

import refcart
from refcart.cli import main
from tests.explain.solutions import DATA, HOSTILE, SHOWN, labelled_fit, random_fit
from tests.needs import needs

ASIAN = ["年齢", "성별", "合格です", "불합격", "ｶﾅ é"]
OUR_TAGS = {"div", "h2", "h3", "p", "br", "ul", "li", "code", "sub"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.codes, self.in_code = set(), set(), False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_code = tag == "code"

    def handle_data(self, text):
        if self.in_code:
            self.codes.add(text)
        else:
            assert not re.search("hostname|alert|link|document|smile", text)
        self.in_code = False


def test_labels_stay_text_in_markdown_and_html():
    fit = labelled_fit(HOSTILE, folds=2)
    explanation = refcart.explain(fit)
    from_markdown = MarkdownIt("commonmark").enable("table").render(explanation._repr_markdown_())
    for html in (from_markdown, explanation._repr_html_()):
        page = Page(re.sub("<svg.*?</svg>|<pre>.*?</pre>", "", html, flags=re.S))
        assert "table" in page.tags <= OUR_TAGS
        assert page.codes >= set(SHOWN)


def test_labels_cannot_command_a_terminal():
    text = str(refcart.explain(labelled_fit(HOSTILE)))
    assert "\x1b" not in text
    assert all(label.strip() in text for label in SHOWN)


def test_japanese_and_korean_line_up():
    lines = refcart.explain(labelled_fit(ASIAN)).to_text().splitlines()
    head = next(k for k, text in enumerate(lines) if text.startswith("  row"))
    before_the_target = [text.rpartition("  ")[0] for text in lines[head : head + 11]]
    assert len(set(map(cell_len, before_the_target))) == 1 < len(set(map(len, before_the_target)))


def test_a_narrow_terminal_loses_the_spare_columns():
    fit = refcart.fit([[k] for k in range(8)], list("abbcabcc"), criterion="entropy")
    console = Console(width=70, force_terminal=True, color_system=None)
    with console.capture() as captured:
        console.print(refcart.explain(fit, node=0), crop=False)
    assert max(map(cell_len, captured.get().splitlines())) <= 70
    assert re.search(r"x0 <= 5\.5 .* best", captured.get())


def test_a_penalised_split_that_loses_is_explained():
    """With λ = 1 the root scores 3²/3 = 3 and its children 1²/2 + 2²/2: ΔR is -1/2 over 2 rows."""
    solution = refcart.explain(refcart.fit([[0], [1]], [1, 2], "second_order", reg_lambda=1))
    assert "its best split has ΔR = -0.25, which is below 0." in solution.to_text(1000)
    source = solution.to_latex()
    assert r"$\lambda$ is reg\_lambda" in source
    assert source.isascii()


def compiled(engine, source, folder):
    """The text of the PDF. Nothing may run off the page."""
    (folder / "solution.tex").write_text(source, encoding="utf-8")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "solution"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull \\hbox" not in done.stdout
    assert "Missing character" not in (folder / "solution.log").read_text(errors="replace")
    subprocess.run(["pdftotext", "solution.pdf"], cwd=folder, check=True)
    return re.sub(r"\s", "", (folder / "solution.txt").read_text(encoding="utf-8"))


@needs("pdflatex")
def test_every_kind_of_problem_compiles(tmp_path):
    fits = [random_fit(seed)[1] for seed in range(30)]
    fits += [random_fit(seed, "second_order")[1] for seed in range(3)]
    documents = [refcart.explain(fit, importances=True).to_latex() for fit in fits]
    documents += [refcart.explain(fit, short=True, words="rpart").to_latex() for fit in fits[:10]]
    preamble = documents[0].partition(r"\begin{document}")[0]
    bodies = [re.split(r"\\(?:begin|end){document}", each)[1] for each in documents]
    source = rf"{preamble}\begin{{document}}{''.join(bodies)}\end{{document}}"
    assert compiled("pdflatex", source, tmp_path).count("Theproblem") == 33


@needs("pdflatex")
def test_the_short_form_of_ten_rows_is_one_page(tmp_path):
    file = tmp_path / "short.tex"
    options = "--target", "score", "--short", "-o", str(file)
    assert main(["explain", str(DATA / "exam_scores.csv"), *options]) == 0
    assert "age=over40?" in compiled("pdflatex", file.read_text(), tmp_path)
    assert "(1 page," in (tmp_path / "solution.log").read_text(errors="replace")


@needs("xelatex")
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_labels_stay_text_in_latex(engine, tmp_path):
    text = compiled(engine, refcart.explain(labelled_fit(HOSTILE), short=True).to_latex(), tmp_path)
    assert all(label.replace(" ", "") in text for label in SHOWN)


@needs("xelatex")
def test_japanese_and_korean_show_in_latex(tmp_path):
    source = refcart.explain(labelled_fit(ASIAN), node=0).to_latex()
    assert source.startswith("% !TeX program = xelatex")
    text = compiled("xelatex", source, tmp_path)
    assert all(label.replace(" ", "") in text for label in ASIAN)
    assert "[U+5E74][U+9F62]" in compiled("pdflatex", source, tmp_path)


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("md", "## The problem"),
        ("tex", "% !TeX"),
        ("html", "<!doctype"),
        ("json", "{"),
        ("txt", "The "),
    ],
)
def test_the_suffix_of_the_output_names_the_format(capsys, tmp_path, suffix, start):
    file = tmp_path / f"solution.{suffix}"
    assert (
        main(["explain", str(DATA / "exam_scores.csv"), "--target", "score", "-o", str(file)]) == 0
    )
    assert file.read_text(encoding="utf-8").startswith(start)
    assert not capsys.readouterr().out


def test_json_is_the_fit_and_the_working(capsys):
    arguments = [str(DATA / "exam_scores.csv"), "--target", "score", "--folds", "5", "--json"]
    documents = []
    for command in ("fit", "explain"):
        assert main([command, *arguments]) == 0
        documents.append(json.loads(capsys.readouterr().out))
    fitted, explained = documents
    assert all(explained[key] == fitted[key] for key in ("format", "tree", "path", "selection"))
    candidates = explained["working"]["growth"]["nodes"][0]["search"]["candidates"]
    assert [each["decrease"] for each in candidates] == ["9/50", "1/12"]
