"""A baseline does not hide a regression [protocol.baseline] [protocol.baseline-unseen]."""

import json
from pathlib import Path

import msgspec
import pytest

import refcart
from refcart.auditing.results.baseline import digest_of, read_baseline
from refcart.conformance.results.saving import baseline_of
from refcart.conformance.results.verification import Verification
from refcart.conformance.suite import Suite
from refcart.formats.documents import Problem
from refcart.formats.files import read_document, to_json
from refcart.render.verification.junit import junit_xml
from refcart.render.verification.page import html_page
from refcart.render.verification.terminal import summary
from tests.conformance.helpers import search, tiny, with_settings

FROZEN = Path(__file__).parents[1] / "promises/format-1"
OFFER = {"criteria": ["gini", "squared_error"]}
EXAMPLES = 80


def with_a_bug(request):
    """It does not split a table of seven rows."""
    return tiny(with_settings(request, max_depth=0) if len(request["y"]) == 7 else request)


def also_capped(request):
    return with_a_bug(with_settings(request, max_depth=2))


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "known.json"
    path.write_text(to_json(baseline_of(search(with_a_bug, EXAMPLES, **OFFER))))
    return path


def run(adapter, baseline, examples=EXAMPLES, **options):
    return search(adapter, examples, baseline=baseline, **OFFER | options)


def test_the_same_bug_passes_and_a_depth_cap_of_the_same_kind_fails(known):
    same, worse = run(with_a_bug, known), run(also_capped, known)
    assert (same.passed, same.notices, same.now_passing) == (True, [], [])
    group = worse.failures[0]
    assert (group.name, group.in_baseline) == (same.findings[0].name, True)
    assert len(group.example.case.input.y) != 7
    for view in (summary(worse).plain, junit_xml(worse), html_page(worse)):
        assert "so they are new failures" in view


def capped_at(depth):
    return lambda request: tiny(with_settings(request, max_depth=depth))


def cutting_at(row):
    """A stump that cuts after this row, whatever is best."""

    def reply(request):
        sides = request["y"][: row + 1], request["y"][row + 1 :]
        root = {"split": {"column": 0, "op": "<=", "threshold": row + 0.5}, "left": 1, "right": 2}
        return {"tree": {"nodes": [root, *({"value": sum(y) / len(y)} for y in sides)]}}

    return reply


@pytest.mark.parametrize(
    ("bug", "depth", "cost", "settings"),
    [
        # Each split of these targets takes off the last row, so one leaf is at the cap.
        (lambda k: capped_at(1 + k), 2, None, {}),
        # The cuts after 2 and 5 rows gain 57122/36 and 285605/36, so 6346.75 is lost.
        (cutting_at, 0, "6.35E+3", {"max_depth": 1}),
    ],
)
def test_a_listed_case_fails_if_it_gets_worse_and_not_if_it_gets_better(
    tmp_path, bug, depth, cost, settings
):
    """[protocol.baseline-worse]"""
    problem = {
        "columns": [{"name": "x", "kind": "numeric"}],
        "X": [[x] for x in range(6)],
        "y": [0, 1, 4, 16, 64, 256],
        "settings": {"criterion": "squared_error", **settings},
    }
    case = {"format": 1, "name": "powers", "rules": [], "catches": "", "input": problem}
    (file := tmp_path / "case.json").write_text(json.dumps(case))

    def verified(k, **options):
        return refcart.verify(bug(k), cases=[file], settings=["max_depth"], **OFFER, **options)

    baseline = baseline_of(verified(1))
    assert baseline.first_wrong["powers"].depth == depth
    assert cost in (None, baseline.first_wrong["powers"].cost)
    (path := tmp_path / "known.json").write_text(to_json(baseline))
    worse, same, better = (verified(k, baseline=path) for k in range(3))
    assert (worse.passed, same.passed, better.passed) == (False, True, True)
    assert worse.failures[0].name == same.findings[0].name == better.findings[0].name
    assert "is worse than in the baseline on 1 of its cases" in summary(worse).plain
    baseline.first_wrong = {}
    path.write_text(to_json(baseline))
    assert verified(0, baseline=path).passed


@pytest.mark.slow
def test_a_generated_case_that_gets_worse_fails(tmp_path):
    (path := tmp_path / "known.json").write_text(to_json(baseline_of(run(capped_at(1), None, 6))))
    assert "is worse than" in " ".join(run(capped_at(0), path, 6).notices)
    assert "is worse than" not in " ".join(run(capped_at(2), path, 6).notices)


def test_a_shorter_run_and_one_property_are_judged_by_the_same_pins(known):
    for options in ({"examples": 30}, {"examples": 3, "properties": ["deep"]}):
        same = run(with_a_bug, known, **options)
        assert (same.passed, same.notices) == (True, [])
        assert not run(also_capped, known, fail_fast=True, **options).passed
    suite = Suite(also_capped, examples=EXAMPLES, baseline=known, **OFFER)
    assert suite.run("property-deep").failures


@pytest.mark.parametrize("options", [{"seed": 1}, {"examples": 2 * EXAMPLES}])
def test_the_known_bug_on_cases_never_seen_passes_with_a_notice(known, options):
    result = run(with_a_bug, known, **options)
    assert result.passed
    assert "never saw" in summary(result).plain
    assert "no new failure" not in summary(result).plain


def test_a_kind_that_is_far_more_common_on_cases_never_seen_fails(known):
    result = run(also_capped, known, seed=1)
    assert any("far more common" in notice for notice in result.notices)
    assert not result.passed
    assert "<failure" in junit_xml(result)


def test_a_new_kind_fails_on_a_case_never_seen(known):
    def miscounts(request):
        reply = with_a_bug(request)
        reply["tree"]["nodes"][0]["n"] += 1
        return reply

    assert run(miscounts, known, 2, seed=1).failures[0].rule == "node.rows"


def test_pinned_cases_that_pass_are_reported(known):
    result = run(tiny, known, properties=list(read_baseline(known).failures[0].pinned), examples=40)
    assert result.passed
    assert "stop.justified:early-stop in 1 of the cases of" in " ".join(result.now_passing)


def test_the_file_is_small_and_the_same_when_written_again(known):
    again = baseline_of(run(with_a_bug, known), read_baseline(known))
    assert to_json(again) == known.read_text()
    assert len(known.read_bytes()) < 25 * EXAMPLES
    assert json.loads(to_json(baseline_of(search(tiny, 3)))) == {"format": 1, "failures": []}


def test_a_digest_never_changes():
    """From `printf TEXT | sha256sum`, of the sorted JSON, with the first five bytes in base 32."""
    stored = {"columns": [], "X": [[0.5]], "y": [1], "settings": {"b": 1, "a": 2}}
    assert digest_of(msgspec.convert(stored, Problem)) == "7z4h6cut"


def test_an_old_baseline_excuses_its_whole_kind_with_a_notice(tmp_path):
    entry = {"rule": "stop.justified", "cause": "early-stop", "cases": []}
    (old := tmp_path / "old.json").write_text(json.dumps({"format": 1, "failures": [entry]}))
    result = run(with_a_bug, old, 30)
    assert (result.passed, result.verdict) == (True, "wrong")
    assert "can hide a regression" in summary(result).plain


def test_an_old_report_has_every_view():
    stored = read_document(FROZEN / "verify.json", Verification)
    for view in (summary(stored).plain, junit_xml(stored), html_page(stored)):
        assert "Dialect: " in view
        assert "Covered: " not in view
