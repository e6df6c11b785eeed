"""Running large cases: slow adapters, maxima, boundaries, causes and histories."""

import json
import sys
import time

import pytest

import refcart
from refcart.conformance.protocol.dimensions import OF_THE_TABLE
from refcart.conformance.protocol.messages import AdapterError
from refcart.formats.documents import Problem
from refcart.formats.files import convert, to_json
from refcart.render.verification.page import html_page
from refcart.render.verification.terminal import summary
from tests.conformance.helpers import case_files, changed, faking, search, tiny, with_settings
from tests.floatcart import Adapter
from tests.golden.files import ROOT

pytestmark = pytest.mark.slow

optimised = Adapter("optimised-plain").reply


def climb(implementation, *names, **options):
    return refcart.verify(implementation, properties=names, golden=False, **options)


def past(rows, act):
    """The optimised CART, which does something else on a table of more rows."""
    return lambda request: (act if len(request.get("y", ())) > rows else optimised)(request)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    return now


def test_a_quadratic_adapter_passes_and_the_report_says_how_far_it_came(clock):
    """[protocol.slow]"""

    def quadratic(request):
        """It reads every row for each threshold."""
        rows = request.get("X", ())
        clock[0] += len(rows) * len({tuple(row) for row in rows}) / 300**2
        return optimised(request)

    result = climb(quadratic, "values", "total-weight")
    assert result.passed
    assert (result.sizes["values"].largest, result.sizes["values"].stopped) == (500, "slow")
    assert (result.sizes["total_weight"].largest, result.sizes["total_weight"].stopped) == (
        2**35 + 1,
        None,
    )
    assert "500 distinct values (slow)" in summary(result).plain


def test_one_slow_fit_on_a_busy_machine_stops_no_ladder(clock):
    def adapter(request):
        clock[0] += 3 * (request.get("id") == 4)
        return optimised(request)

    assert climb(adapter, "surrogates").sizes["columns"].stopped is None


def test_a_time_out_ends_a_ladder_and_fails_nothing():
    result = climb(faking("hang", "60+"), "values", timeout=1, spare_core=False)
    assert (result.passed, result.sizes["values"].largest) == (True, 33)
    assert (result.counts["timeout"], result.sizes["values"].stopped) == (0, "slow")


def test_a_time_out_is_tried_again(tmp_path):
    """[protocol.retry]"""
    (tmp_path / "cases").mkdir()
    command = [sys.executable, "-S", "-c", HANGS_ONCE, str(ROOT), str(tmp_path / "hung")]
    result = refcart.verify(command, cases=case_files(tmp_path / "cases", 7), timeout=2)
    assert (tmp_path / "hung").exists()
    assert (result.passed, result.checked) == (True, 1)


HANGS_ONCE = """
import json, os, runpy, sys, time
reply = runpy.run_path(sys.argv[1] + "/examples/adapters/adapter.py")["reply"]
for line in sys.stdin:
    request = json.loads(line)
    if len(request.get("y", ())) == 7 and not os.path.exists(sys.argv[2]):
        open(sys.argv[2], "w").close()
        time.sleep(600)
    print(json.dumps(reply(request)), flush=True)
"""


@pytest.mark.parametrize(
    ("rows", "error", "passes"),
    [(300, RecursionError, True), (300, IndexError, False), (40, RecursionError, False)],
)
def test_only_a_large_case_may_exhaust_the_stack(rows, error, passes):
    def fail(request):
        raise error("no room")

    result = climb(past(rows, fail), "values", fail_fast=True)
    assert result.passed == passes
    assert result.sizes["values"].stopped == ("out of stack or memory" if passes else "error")


def test_declining_large_tables_passes_and_is_reported():
    result = climb(past(100, lambda request: {"unsupported": "too many"}), "missing-rows")
    assert result.passed
    assert (result.sizes["rows"].largest, result.sizes["rows"].stopped) == (90, "declined")


def test_nothing_is_sent_past_the_stated_maxima():
    """[protocol.maxima]"""
    maxima = {"rows": 20, "columns": 3, "classes": 2, "levels": 4, "queries": 5, "depth": 4}
    seen = []

    def adapter(request):
        reply = optimised(request)
        if request["op"] == "fit":
            problem = convert(request, Problem, "The request")
            seen.append({name: measure(problem) for name, measure in OF_THE_TABLE.items()})
            seen[-1]["depth"] = 0  # The ladder of depth shows this one, below.
        return reply

    names = ["wide", "long", "relations", "rows", "columns", "queries", "depth"]
    result = refcart.verify(adapter, maxima=maxima | {"colours": 3}, properties=names)
    assert (result.passed, result.unknown_words) == (True, ["colours"])
    assert all(sizes[name] <= most for sizes in seen for name, most in maxima.items())
    reached = {name: (reach.largest, reach.stopped) for name, reach in result.sizes.items()}
    assert reached["queries"] == (5, "its stated maximum")
    assert reached["depth"] == (4, "its stated maximum")
    assert any("more than 2 classes" in why for test in result.tests for why in test.unsupported)


def test_a_fault_within_the_stated_maximum_is_still_found():
    capped = Adapter("column-mask-of64-bits").reply
    assert climb(capped, "columns", maxima={"columns": 64}).passed
    assert not climb(capped, "columns", maxima={"columns": 65}, fail_fast=True).passed


@pytest.mark.parametrize("most", [0, 1.5, "many"])
def test_a_maximum_must_be_a_count(most):
    with pytest.raises(AdapterError, match="maxima"):
        search(optimised, maxima={"rows": most})


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("bins-past512-values", "fails from 513 distinct values, passes at 512"),
        ("column-mask-of64-bits", "fails from 65 columns, passes at 64"),
        ("path-in-a-word-of64-bits", "fails from 64 levels of depth, passes at 63"),
        ("query-blocks-drop-remainder", "fails from 257 queries, passes at 256"),
    ],
)
def test_a_large_case_is_bisected_summarised_and_saved_whole(tmp_path, fault, words):
    adapter = Adapter(fault)
    result = climb(adapter.reply, adapter.cart.found_by, fail_fast=True, save=tmp_path)
    group, text = result.failures[0], summary(result).plain
    assert words in text and words in html_page(result)
    assert "The case file has all of it" in text
    assert len(text.splitlines()) < 60 + 30 * len(result.failures)
    with open(group.file) as file:
        assert json.load(file)["input"]["X"] == group.example.case.input.X
    assert group.name in {
        g.name for g in refcart.verify(adapter.reply, cases=[group.file]).failures
    }
    assert refcart.verify(optimised, cases=[group.file]).passed


def test_a_small_fault_met_on_a_ladder_has_no_boundary():
    [group] = climb(Adapter("skips-last-cut", True).reply, "values", fail_fast=True).failures[:1]
    assert group.boundary is None
    assert len(group.example.case.input.y) <= 4


def test_a_crash_is_reported_though_bisecting_it_uses_up_the_restarts():
    result = climb(faking("crash", "41+"), "rows", restarts=2)
    assert [group.status for group in result.failures] == ["crash"]
    assert len(result.failures[0].example.case.input.y) == 64


def test_two_causes_of_one_kind_stay_apart():
    def two_faults(request):
        merged = [[round(x, 4) for x in row] for row in request["X"]]
        least = request["settings"].get("min_samples_leaf", 1)
        return with_settings({**request, "X": merged}, min_samples_leaf=least + (least > 1))

    result = search(changed(two_faults), 120, properties=["hard-numbers", "limits"])
    groups = [group for group in result.failures if group.rule == "stop.justified"]
    assert sorted(group.needs for group in groups) == [["hard numbers"], ["min_samples_leaf"]]
    assert all(group.count > 1 for group in groups)
    assert "with min_samples_leaf" in summary(result).plain


def test_state_that_leaks_between_fits_is_named_and_replays(tmp_path):
    """[protocol.history]"""
    leaky = Adapter("targets-cached-with-cells").reply
    [group] = climb(leaky, "histories", fail_fast=True, save=tmp_path).failures
    assert (group.rule, group.cause) == ("protocol.history", "stale-state")
    assert "differed only in its targets" in group.finding.message
    assert not refcart.verify(leaky, cases=[group.file]).passed
    assert refcart.verify(optimised, cases=[group.file]).rules["protocol.history"] == {"exact": 1}


def test_an_ordinary_fault_is_not_blamed_on_history():
    reversed_columns = changed(lambda r: {**r, "X": [row[::-1] for row in r["X"]]})
    result = climb(reversed_columns, "histories", examples=2)
    assert result.failures and "protocol.history" not in {g.rule for g in result.failures}
    assert climb(tiny, "histories", examples=2).passed


def test_large_cases_do_not_depend_on_the_workers():
    command = [sys.executable, ROOT / "tests" / "floatcart", "class-in-a-byte"]
    names = "classes", "surrogates", "total-weight"
    alone, shared = (climb(command, *names, jobs=jobs, spare_core=False) for jobs in (1, 3))
    assert alone.failures[0].boundary.fails_from == 257
    assert to_json(alone) == to_json(shared)


def test_the_path_of_a_huge_tree_is_left_unchecked(monkeypatch):
    plain = Adapter(basic=True).reply
    assert "prune.weakest-link" in climb(plain, "nodes", examples=1).rules
    monkeypatch.setattr("refcart.conformance.running.judgement._MOST_NODES_WITH_PATH", 10)
    result = climb(plain, "nodes", examples=1)
    assert "prune.weakest-link" not in result.rules
    assert result.unchecked == {"protocol.reply:long-path": 1}
