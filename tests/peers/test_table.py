"""`refcart conformance`, and the reproductions that it publishes."""

import json
import subprocess
import venv
from pathlib import Path

import msgspec
import pytest

from refcart.cli import main
from refcart.conformance.results.table import RULE_GROUPS, group_verdicts, reproduction
from refcart.conformance.running.plan import Plan
from refcart.conformance.running.run import run
from refcart.formats.documents import Case
from refcart.formats.files import FORMAT, to_json
from refcart.libraries import BUNDLED
from refcart.libraries.findings import settled_findings
from refcart.render.conformance import html_page, markdown_pages
from tests.peers.libraries import NEEDS, connection, problem, with_library
from tests.peers.reproducers import printed
from tests.peers.test_known import CASES

RUNNERS = {"r": ["Rscript", "-e"], "js": ["node", "-e"]}
OFFSET = problem([[0, 1]], [1e8 + 3, 1e8 + 4])


def verified(library, case):
    fixed = Case(format=FORMAT, name="one", rules=[], catches="", input=case)
    return run(connection(library), Plan(stored=[fixed], examples=0))


@pytest.mark.parametrize(
    ("library", "case", "shown"),
    [
        with_library("sklearn", OFFSET, "[[[100000003.5]]]"),
        with_library("rpart", CASES["rpart-low-cp"][1], "0.29166667"),
        with_library("rpart", CASES["rpart-transposed-loss"][1], "1.5"),
        with_library("rpart", CASES["rpart-stranded-rows"][1], "root 4 0.75 0.25"),
        with_library("xgboost", problem([[1, 2]], [0, 0.001]), "0:leaf="),
        with_library("lightgbm", CASES["lightgbm-adjacent-doubles"][1], "'leaf_value': 0.5"),
        with_library("ml-cart", CASES["ml-cart-error-as-gain"][1], "leaf [ 4.5"),
    ],
)
def test_any_finding_can_be_shown_without_refcart(library, case, shown, capfd):
    result = verified(library, case)
    group = max(result.findings, key=_gravity)
    code, language = reproduction(result.implementation, group), BUNDLED[library].language.markdown
    if language == "py":
        exec(code, {})
    else:
        subprocess.run([*RUNNERS[language], code], check=True)
    assert "refcart" not in code
    expected, got = capfd.readouterr().out.split(", got", 1)
    assert expected == f"expected {group.finding.exact}"
    assert shown in got


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        pytest.param(name, each, marks=[NEEDS[name], pytest.mark.slow], id=f"{name}-{number}")
        for name in sorted(NEEDS.keys() - {"sklearn-sparse"})
        for number, each in enumerate(settled_findings(BUNDLED[name]))
        if (name, each.kind) != ("sklearn", "bug")  # Those need old releases.
    ],
)
def test_a_published_reproducer_prints_what_its_page_says(name, finding, tmp_path):
    assert printed(BUNDLED[name], finding.code, tmp_path) == finding.output


@pytest.mark.parametrize("name", BUNDLED)
def test_each_defect_is_classed_once_and_each_reproducer_shows_a_difference(name):
    findings = settled_findings(BUNDLED[name])
    explained = [word for each in findings for word in each.explains]
    if name != "weka-reptree":  # The defect in its folder is SimpleCart's.
        assert all(explained.count(label) == 1 for label in BUNDLED[name].defects())
    for each in findings:
        assert each.got != each.expected and each.source and "refcart" not in each.code


def _gravity(group):
    return (
        group.status == "wrong",
        group.status == "harmful",
        group.rule.startswith(("prune", "select", "stop")),
    )


def _as(result, name, version):
    handshake = msgspec.structs.replace(result.implementation, name=name, version=version)
    return msgspec.structs.replace(result, implementation=handshake)


def _pages(*results):
    return {path.stem: text for path, text in markdown_pages(results, Path("first.md")).items()}


@pytest.mark.slow
@NEEDS["rpart"]
def test_the_first_page_counts_the_bugs_and_links_to_their_reproducers(tmp_path, capsys):
    saved = [tmp_path / "rpart.json", tmp_path / "sklearn.json"]
    saved[0].write_text(to_json(_as(verified("rpart", CASES["rpart-low-cp"][1]), "rpart", "9")))
    saved[1].write_text(to_json(verified("sklearn", OFFSET)))
    first, html = tmp_path / "table.md", tmp_path / "table.html"
    options = ["--markdown", str(first), "--html", str(html), "--json"]
    assert main(["conformance", *map(str, saved), *options]) == 1
    assert json.loads(capsys.readouterr().out)["verdict"] == "wrong"
    rpart, sklearn = (line for line in first.read_text().splitlines() if line.startswith("| ["))
    assert "(table/rpart.md) | R | 1 | **1** | With default settings a CP can be too low" in rpart
    assert sklearn.endswith("| 0 | None found. |")
    for text in ((tmp_path / "table/rpart.md").read_text(), html.read_text()):
        assert "MASS::Pima.te" in text and "expected 6, got 1" in text
        assert "transposes" not in text  # Release 9 was not seen to have that bug.
    assert 'href="#page-rpart"' in html.read_text() and 'id="page-rpart"' in html.read_text()


def test_a_bug_counts_for_the_release_on_which_it_was_reproduced():
    result = verified("sklearn", OFFSET)
    pages = _pages(_as(result, "scikit-learn", "99"), _as(result, "scikit-learn", "1.0.2"))
    assert "| 0 | None found. Other releases have 1. |" in pages["first"]
    assert "Poisson split" in pages["sklearn"] and "decision_path` sends" not in pages["sklearn"]


@pytest.mark.parametrize("status", ["wrong", "crash"])
def test_a_failure_that_nobody_has_classed_is_neither_a_bug_nor_hidden(status):
    result = verified("sklearn", OFFSET)
    assert "Not yet classed" not in _pages(result)["sklearn"]
    groups = [msgspec.structs.replace(group, status=status) for group in result.findings]
    pages = _pages(msgspec.structs.replace(result, findings=groups, passed=False))
    assert "of failure not yet classed" in pages["first"] and "None found" not in pages["first"]
    assert "Not yet classed" in pages["sklearn"] and "100000003" in pages["sklearn"]


def test_a_run_that_was_cut_short_is_not_shown_as_clean():
    result = msgspec.structs.replace(verified("sklearn", OFFSET), passed=False, stopped="No time.")
    assert "(cut short) | 0 | The run did not pass. |" in _pages(result)["first"]


def test_a_file_in_the_place_of_the_folder_is_refused_and_kept(tmp_path, capsys):
    (saved := tmp_path / "run.json").write_text(to_json(verified("sklearn", OFFSET)))
    (tmp_path / "table").write_text("mine")
    assert main(["conformance", str(saved), "--markdown", str(tmp_path / "table.md")]) == 2
    assert "Cannot make the folder" in capsys.readouterr().err
    assert (tmp_path / "table").read_text() == "mine"


def test_a_group_of_rules_that_never_came_up_is_not_shown_as_passed():
    verdicts = dict(zip(RULE_GROUPS, group_verdicts(verified("sklearn", OFFSET)), strict=True))
    assert (verdicts["Stops"], verdicts["Selection"]) == ("harmful", None)


def test_an_implementations_own_text_stays_text():
    result = _as(verified("sklearn", OFFSET), "<script>|](/../x", "`1")
    assert "<script>" not in html_page([result])
    pages = _pages(result)
    assert list(pages) == ["first", "implementation-1"]
    assert r"| [\<script\>\|\](/../x \`1](first/implementation-1.md) |" in pages["first"]


def test_a_bundled_adapter_is_run_under_the_given_python(tmp_path, capsys):
    venv.create(tmp_path)
    assert main(["conformance", f"sklearn={tmp_path / 'bin' / 'python'}"]) == 2
    assert "No module named 'sklearn'" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["sklean"], ["absent.json"], ["rpart", "--html", "a/b/c"]])
def test_bad_arguments_are_refused_at_once(arguments):
    assert main(["conformance", *arguments]) == 2
