"""`refcart verify`: exit statuses, files, and the baseline."""

import json
import sys

import pytest

import refcart
from refcart.cli import main
from refcart.conformance.results.saving import baseline_of
from refcart.formats.files import to_json
from tests.conformance.helpers import EXAMPLES, case_files, faking, search, tiny, too_deep

QUICK = ["verify", "--no-golden", "--examples", "25"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_pass_runs_the_golden_files_and_writes_nothing(tmp_path, capsys):
    adapter = [sys.executable, str(EXAMPLES / "adapter.py")]
    assert main(["verify", "--examples", "0", "--json", "--", *adapter]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["passed"], result["examples"]) == (True, 0)
    assert {test["source"] for test in result["tests"]} == {"golden"}
    assert result["counts"]["exact"] > 10 < result["counts"]["unsupported"]
    assert list(tmp_path.iterdir()) == []


def test_a_failure_is_saved_and_replays(tmp_path, capsys):
    assert main([*QUICK, "--", *faking("error", "7+")]) == 1
    [saved] = (tmp_path / "refcart-cases").iterdir()
    assert f"--case refcart-cases/{saved.name}" in capsys.readouterr().out
    assert main(["verify", "--case", str(saved), "--", *faking("error", "7+")]) == 1
    assert main(["verify", "--case", str(saved), "--", *faking("none", 0)]) == 0
    assert list((tmp_path / "refcart-cases").iterdir()) == [saved]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name an adapter"),
        (["sklaern"], "Did you mean 'sklearn'"),
        (["--", "./absent"], "Cannot run './absent'"),
        (["--", *faking("unsupported", 0)], "Nothing was checked"),
        (["--", *faking("error", -1)], "alert(1)"),
        (["--html", "absent/report.html", "sklearn"], "Cannot write absent/report.html"),
        (["--case", "absent.json", "sklearn"], "Cannot read absent.json"),
        (["--baseline", "absent.json", "sklearn"], "Cannot read absent.json"),
    ],
)
def test_what_cannot_be_done_is_status_2(capsys, arguments, words):
    assert main([*QUICK, *arguments]) == 2
    assert words in capsys.readouterr().err


def test_an_invalid_case_blames_the_file(tmp_path):
    case_files(tmp_path, 3)
    case = json.loads((tmp_path / "00.json").read_text())
    case["input"]["weights"] = [0, 0, 0]
    (tmp_path / "00.json").write_text(json.dumps(case))
    with pytest.raises(refcart.InputError, match="case-0 is not valid"):
        refcart.verify(tiny, cases=[tmp_path])


def test_a_written_baseline_passes_its_own_run_and_no_new_failure(capsys):
    assert main([*QUICK, "--write-baseline", "known.json", "--", *faking("error", "7+")]) == 1
    assert main([*QUICK, "--baseline", "known.json", "--", *faking("error", "7+")]) == 0
    assert "the baseline lists 1 kind" in capsys.readouterr().out
    assert main([*QUICK, "--baseline", "known.json", "--", *faking("no-tree", "7+")]) == 1
    capsys.readouterr()
    assert main([*QUICK, "--baseline", "known.json", "--", *faking("none", 0)]) == 0
    assert "not seen to fail in this run:\n  protocol.trouble:error" in capsys.readouterr().out


def test_a_baseline_lists_fixed_cases_by_name(tmp_path):
    (cases := tmp_path / "cases").mkdir()
    known = tmp_path / "known.json"
    known.write_text(to_json(baseline_of(refcart.verify(too_deep, cases=case_files(cases, 5)))))
    assert search(too_deep, cases=[cases], baseline=known).passed
    result = refcart.verify(too_deep, cases=case_files(cases, 5, 6), baseline=known)
    assert [test.name for test in result.tests if test.failures] == ["case-1"]
    assert result.verdict == "wrong"
    mended = refcart.verify(tiny, cases=[cases], baseline=known)
    assert mended.now_passing == ["stop.max-depth:late-stop in case-0"]


@pytest.mark.parametrize(
    ("entry", "passes"),
    [
        ({}, True),
        ({"generated": False}, False),
        ({"known": "other"}, False),
        ({"cause": "x"}, False),
    ],
)
def test_a_baseline_entry_covers_only_what_it_names(tmp_path, entry, passes):
    entry = {"rule": "stop.max-depth", "cause": "late-stop", **entry}
    (tmp_path / "known.json").write_text(json.dumps({"format": 1, "failures": [entry]}))
    assert search(too_deep, 25, baseline="known.json").passed == passes
