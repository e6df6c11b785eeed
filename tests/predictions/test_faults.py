"""The quick part of `benchmarks/faults.py --predictions`."""

import pytest
from msgspec.structs import replace

from refcart.conformance.api import connect, stored_golden_cases
from refcart.conformance.protocol.messages import NEED_A_TREE
from refcart.conformance.running.batches import generated_outcomes
from refcart.conformance.running.judging import ask
from refcart.conformance.running.outcomes import run_stored
from refcart.conformance.running.plan import Plan
from refcart.parallel import SERIAL
from tests.floatcart import FAULTS, HIDDEN_FAULTS, Adapter
from tests.floatcart.optimised.combined import Remembering
from tests.floatcart.unseen import CHANGE_NO_PREDICTION, SHOWN_BY, UNSEEN
from tests.golden.files import ROOT

GOLDEN = {case.name: case for case in stored_golden_cases()}


def predicting(name):
    return connect(Adapter(name, only_predicts=True).reply)


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in FAULTS if n not in UNSEEN and n not in SHOWN_BY])
def test_a_fault_is_wrong_on_some_golden_case(name):
    with predicting(name) as connection:
        rule = FAULTS[name].rule
        cases = sorted(GOLDEN.values(), key=lambda f: (f.name != name, rule not in f.rules))
        assert any(run_stored(connection, Plan(), fixed).status == "wrong" for fixed in cases)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHOWN_BY)
def test_another_fault_is_wrong_on_some_generated_case(name):
    plan = Plan(properties=[SHOWN_BY[name]])
    with predicting(name) as connection, generated_outcomes(connection, plan, SERIAL) as outcomes:
        assert any(outcome.status == "wrong" for outcome in outcomes)


def test_the_faults_that_are_left_out_predict_as_the_plain_cart_does():
    """On the golden case that was written to show each of them."""
    names = [name for names in CHANGE_NO_PREDICTION.values() for name in names if name in GOLDEN]
    assert len(names) > 30
    for name in names:
        with predicting(name) as faulty, predicting("plain") as plain:
            problem = GOLDEN[name].input
            settings = {k: v for k, v in problem.settings.items() if k not in NEED_A_TREE}
            problem = faulty.capabilities.sendable(replace(problem, folds=None, settings=settings))
            judgement = ask(faulty, problem)
            assert judgement.answer.predictions == plain.ask(judgement.sent).predictions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("batched-queries-compare-strictly", "no-lawful-tree"),
        ("level-bitset-of32", "no-lawful-tree"),
        ("heap-of64-drops-newcomers", "no-lawful-tree"),
        ("cells-cached-by-checksum", "stale-state"),
    ],
)
def test_a_fault_that_small_tables_hide_is_found(name, cause, monkeypatch):
    monkeypatch.setattr(Remembering, "_last", {})  # Another test may have left this table there.
    plan = Plan(properties=[HIDDEN_FAULTS[name].found_by])
    with predicting(name) as connection, generated_outcomes(connection, plan, SERIAL) as outcomes:
        wrong = (kind for outcome in outcomes for kind in outcome.kinds if kind.status == "wrong")
        assert next(wrong).cause == cause


def test_the_counts_in_the_manual_are_those_of_the_lists():
    page = (ROOT / "docs/predictions.md").read_text("utf-8")
    planted = len(FAULTS) + len(HIDDEN_FAULTS)
    assert FAULTS.keys() | HIDDEN_FAULTS.keys() >= UNSEEN
    assert f"Of the {planted} faults" in page and f"{planted - len(UNSEEN)} can change" in page
