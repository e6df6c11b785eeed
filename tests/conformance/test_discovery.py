"""Finding a dialect, overriding one, and naming the key behind a failure [protocol.discover]."""

import json
import pickle
import re
import sys

import msgspec
import pytest

import refcart
from examples.adapters.mytree import MyTree, gini
from refcart.cli import main
from refcart.conformance.api import connect
from refcart.conformance.bisection import boundary
from refcart.conformance.discovery.discover import PROBES, discover
from refcart.conformance.golden.cases import golden_cases
from refcart.formats.documents import Dialect
from refcart.render.verification.junit import junit_xml
from refcart.render.verification.page import html_page
from tests.floatcart import CARTS, FAULTS, OPTIMISED_VARIATIONS, VARIATIONS, Adapter, Cart
from tests.golden.files import ROOT
from tests.peers.libraries import with_library

PROGRAM = [sys.executable, str(ROOT / "tests" / "floatcart")]
SMALL = {"golden": False, "examples": 12, "properties": ["small"]}


def found_in(implementation, **options):
    """With nothing declared, so that no key can come from the handshake."""
    with connect(implementation, dialect="default", **options) as connection:
        return discover(connection)


def slow_but(names, quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in names]


DECLARING = [name for name, cart in VARIATIONS.items() if cart.dialect]
PLAIN = ["plain", "strictly-less", "sibling-by-subtraction", "structure-only", "optimised-plain"]


@pytest.mark.parametrize(
    "name", slow_but([*DECLARING, *PLAIN, "optimised-float32-input"], ["like-rpart"])
)
def test_each_variation_is_found_to_have_just_its_own_dialect(name):
    found = found_in(Adapter(name).reply)
    declared = getattr((VARIATIONS | OPTIMISED_VARIATIONS)[name], "dialect", None) or {}
    assert found.keys == declared
    assert found.evidence.keys() == declared.keys()


@pytest.mark.parametrize(
    "name",
    slow_but(
        [
            *("declared-float32", "declared-epsilons", "float32-outputs", "lower-threshold"),
            *(
                "leaf-size-after-search",
                "keeps-weightless-rows",
                "depth-cap-of-three",
                "secret-bins",
            ),
        ],
        ["declared-epsilons"],
    ),
)
def test_predictions_alone_show_it_too(name):
    assert found_in(Adapter(name, only_predicts=True).reply).keys == VARIATIONS[name].dialect


@pytest.mark.slow
@pytest.mark.parametrize("name", [with_library("sklearn"), with_library("rpart")])
def test_a_real_library_is_found_to_have_the_dialect_that_its_source_gives(name):
    with connect(name) as connection:
        declared = msgspec.to_builtins(connection.capabilities.dialect)
    found = found_in(name)
    assert found.keys == declared
    assert len(found.keys) >= 5


def planted(monkeypatch, **methods):
    monkeypatch.setitem(CARTS, "planted", type("Planted", (Cart,), methods))
    return Adapter("planted", basic=True).reply


@pytest.mark.parametrize(
    ("key", "value", "criteria", "stops"),
    [
        ("purity_epsilon", 3e-9, ["squared_error"], lambda c, n: c.impurity(n.rows) <= 3e-9),
        ("gain_floor", 1e-6, ["squared_error"], lambda c, n: 0 < n.split.gain * c.total <= 1e-6),
        ("decrease_floor", 1e-7, ["squared_error"], lambda c, n: 0 < n.split.gain < 1e-7),
        ("decrease_floor", 1e-7, ["gini"], lambda c, n: 0 < n.split.gain < 1e-7),
        ("decrease_floor", 1e-7, ["entropy"], lambda c, n: 0 < n.split.gain < 1e-7),
        (
            "relative_gain_floor",
            2**-30,
            ["squared_error"],
            lambda c, n: 0 < n.split.gain < 2**-30 * c.risk(c.rows),
        ),
    ],
)
@pytest.mark.slow
def test_an_epsilon_is_measured_and_told_from_the_others(monkeypatch, key, value, criteria, stops):
    """[protocol.measure]"""
    adapter = planted(monkeypatch, gainless=stops)
    for supports in ([], ["weights"]):
        offers = {"criteria": criteria, "supports": supports}
        assert found_in(adapter, **offers).keys == {key: value}


def test_a_boundary_is_a_round_number_only_if_it_is_one():
    assert boundary(lambda x: x > 1e-7, 1e-100, 1) == 1e-7
    assert 1.2345e-7 < boundary(lambda x: x > 1.2345e-7, 1e-100, 1) < 1.23451e-7
    assert boundary(lambda x: False, 1e-100, 1) is boundary(lambda x: True, 1e-100, 1) is None


@pytest.mark.parametrize(
    "stops",
    [
        lambda cart, node: True,
        lambda cart, node: node.depth >= 1,
        pytest.param(lambda cart, node: node.split.gain < 0.05, marks=pytest.mark.slow),
        pytest.param(lambda cart, node: len(node.rows) < 4, marks=pytest.mark.slow),
    ],
)
def test_no_key_is_stretched_to_cover_a_stop_on_ordinary_numbers(monkeypatch, stops):
    adapter = planted(monkeypatch, gainless=stops)
    result = refcart.verify(adapter, discover=True, fail_fast=True, criteria=["squared_error"])
    assert result.verdict == "wrong"
    assert not result.discovered.keys() & {"depth_cap", "max_bins"}


# Faults that sit closest to some key. benchmarks/faults.py --discover has them all.
NEAR_A_KEY = [
    *("skips-last-column", "first-local-optimum", "skips-last-subset", "keeps-thirty-two-cuts"),
    *("cuts-only-where-target-changes", "midpoint-rounds-up-to-neighbour", "tiny-weights-dropped"),
    *("undeclared-relative-gap", "needs-relative-margin", "needs-absolute-margin"),
    *("mean-has-epsilon-in-divisor", "risk-over-parent-weight", "leaf-limit-exclusive"),
    *("alpha-stops-growth", "merges-leaves-of-one-label", "missing-always-right"),
    *("pure-when-targets-are-close", "root-has-depth-one", "threshold-leans-to-heavier-value"),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", NEAR_A_KEY)
def test_a_real_fault_stays_wrong(name):
    case = ROOT / "golden" / "cases" / f"{name}.json"
    options = {"cases": [case]} if case.exists() else {"golden": False}
    assert name in FAULTS
    result = refcart.verify(Adapter(name).reply, discover=True, fail_fast=True, **options)
    assert result.verdict == "wrong"


def test_a_failure_names_the_key_that_would_explain_it():
    """[protocol.hint]"""
    result = refcart.verify(Adapter("undeclared-lower-threshold", basic=True).reply, **SMALL)
    assert [group.explained_by for group in result.failures] == [{"threshold": "lower"}]
    with pytest.raises(refcart.VerdictError, match='"threshold": "lower"} would explain'):
        result.raise_for_verdict()
    for view in (str(result), html_page(result), junit_xml(result)):
        assert "would explain this" in " ".join(view.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("undeclared-gap", {"min_gap": 1e-7}),
        ("zero-gain-splits-against-its-word", {"zero_gain": "split"}),
        ("leaf-limit-after-search", {"leaf_size": "after_search"}),
        ("leaf-limit-exclusive", {}),
        ("skips-last-cut", {}),
    ],
)
@pytest.mark.parametrize("only_predicts", [False, True])
def test_a_bug_is_not_passed_off_as_a_choice(name, keys, only_predicts):
    adapter = Adapter(name, basic=True, only_predicts=only_predicts).reply
    result = refcart.verify(adapter, fail_fast=True, golden=False)
    assert result.failures[0].explained_by == keys


@pytest.mark.slow
def test_the_command_prints_a_dialect_that_can_be_given_back(tmp_path, capsys):
    """[protocol.override]"""
    options = ["verify", "--examples", "12", "--no-golden", "--no-save"]
    program = ["--", *PROGRAM, "undeclared-lower-threshold", "--basic"]
    assert main([*options, "--discover", *program]) == 0
    printed = capsys.readouterr().out
    assert 'threshold = "lower": It cuts between 0 and 8' in printed
    (file := tmp_path / "dialect.json").write_text(re.search(r"\{.*\}", printed)[0])
    assert main([*options, "--json", "--dialect", str(file), *program]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["implementation"]["dialect"] == {"threshold": "lower"}
    assert "discovered" not in report
    assert main([*options, "--dialect", file.read_text(), *program]) == 0
    assert main([*options, "--dialect", "rprat", *program]) == 2
    assert "rpart" in capsys.readouterr().err


@pytest.mark.slow
def test_json_has_only_the_keys_that_differ_and_a_name_overrides_the_handshake(capsys):
    options = ["verify", "--examples", "12", "--no-golden", "--no-save", "--json"]
    assert main([*options, "--discover", "--", *PROGRAM, "plain", "--basic"]) == 0
    assert json.loads(capsys.readouterr().out)["discovered"] == {}
    assert main([*options, "--dialect", "default", "--", *PROGRAM, "lower-threshold"]) == 1


def test_a_dialect_outlasts_a_restart_and_a_copy_to_a_worker():
    problem = golden_cases()[0].input
    with connect([*PROGRAM, "plain"], dialect={"zero_gain": "stop"}) as connection:
        connection.use(Dialect(threshold="any"))
        with pickle.loads(pickle.dumps(connection)) as copy:
            assert copy.ask(problem).tree.nodes
            assert copy.capabilities.dialect == Dialect(threshold="any")


def test_a_class_is_discovered_and_told_what_it_did_not_declare():
    class Textbook(MyTree):
        """Cuts at a value, and only where that gains something."""

        def splits(self, rows):
            own = len(rows) * gini([y for _, y in rows])
            for loss, column, _, left, right in super().splits(rows):
                if loss < own - 1e-12:
                    yield loss, column, max(x[column] for x, _ in left), left, right

    keys = {"zero_gain": "stop", "threshold": "lower"}
    result = refcart.verify(Textbook, discover=True, **SMALL)
    assert (result.passed, result.discovered) == (True, keys)
    [failure] = refcart.verify(Textbook, fail_fast=True, **SMALL).failures
    assert failure.explained_by and failure.explained_by.items() <= keys.items()


def test_a_verification_says_what_each_rule_cost():
    case = ROOT / "golden" / "cases" / "abandons-columns.json"
    result = refcart.verify(Adapter("abandons-columns").reply, cases=[case])
    [(key, use)] = result.rule_costs.items()
    assert (result.passed, key, use.cases, use.share) == (True, "abandons_columns", 1, 1 / 50)
    assert "up to 2% of the root's risk against plain CART" in " ".join(str(result).split())


def test_a_class_that_splits_many_ways_is_told_that_it_is_not_cart():
    def id3(request):
        by_value = {row[0]: y for row, y in zip(request["X"], request["y"], strict=True)}
        return {"predictions": [by_value.get(row[0], 0) for row in request["queries"]]}

    offers = {"criteria": ["entropy"], "settings": ["max_depth"], "supports": ["predict"]}
    with pytest.raises(refcart.RefcartError, match="is not CART"):
        refcart.verify(id3, discover=True, shows_tree=False, **offers)
    result = refcart.verify(id3, shows_tree=False, fail_fast=True, **offers)
    assert "is not CART" in result.failures[0].hint


def test_each_key_has_a_row_in_the_table_of_symptoms_and_a_probe():
    page = (ROOT / "docs" / "dialects.md").read_text("utf-8")
    rows = page.partition("## From symptom to key")[2].partition("\n## ")[0]
    assert [key for key in Dialect.__struct_fields__ if f"`{key}`" not in rows] == []
    probed = {key for probe in PROBES for key in probe.keys}
    assert set(Dialect.__struct_fields__) == probed
