"""The reference recomputes a `wrong` finding before `verify` reports it [protocol.recheck]."""

import random
import sys
from dataclasses import replace
from fractions import Fraction

import msgspec
import pytest

import refcart
from refcart import limits
from refcart.cart.pruning.path import Path
from refcart.cart.sample import Sample
from refcart.cart.tree import Summary
from refcart.cli import main
from refcart.conformance.api import connect
from refcart.conformance.golden.cases import CASES as FOLDER
from refcart.conformance.golden.cases import golden_cases
from refcart.conformance.running.judging import judge
from refcart.conformance.running.recheck import claims_of, recheck
from refcart.formats.documents import Problem
from tests.conformance.helpers import EXAMPLES
from tests.floatcart import FAULTS, Adapter
from tests.problems import random_problem

CASES = {case.name: case.input for case in golden_cases() if case.doubles}


@pytest.mark.slow
def test_true_findings_are_confirmed_and_altered_ones_are_not():
    confirmed = set()
    for name in sorted(CASES.keys() & FAULTS.keys()):
        with connect(Adapter(name).reply) as connection:
            judgement = judge(connection, CASES[name])
        for finding in judgement.findings().values():
            if finding.verdict != "wrong" or not any(claims_of(finding, judgement)):
                continue
            recheck(finding, judgement)
            confirmed.add(finding.cause)
            if finding.cost is not None and not finding.rule.startswith(("prune.", "node.")):
                altered = replace(finding, cost=finding.cost + Fraction(1, 10**30))
            elif (
                finding.cause in ("wrong-number", "wrong-label", "misplaced-threshold")
                or finding.node is None
            ):
                altered = replace(finding, exact="1/12345")
            else:
                continue
            with pytest.raises(refcart.RefcartError, match="bug in refcart"):
                recheck(altered, judgement)
    assert confirmed >= {
        *("not-optimal", "small-child", "not-a-candidate", "misplaced-threshold", "wrong-number"),
        *(
            "early-stop",
            "late-stop",
            "out-of-order",
            "wrong-label",
            "dropped-surrogate",
            "surrogate-order",
        ),
        *("pruned-too-early", "pruned-too-late", "pruned-too-much", "pruned-too-little"),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "dialect", [{}, {"sorted_levels": True}, {"zero_weight": "count"}, {"input": "float32"}]
)
@pytest.mark.parametrize(
    "fault",
    [
        "skips-last-subset",
        "label-ignores-weights",
        "prunes-one-step-too-far",
        "stops-at-constant-column",
    ],
)
def test_no_dialect_makes_the_reference_doubt_a_true_finding(fault, dialect):
    adapter, confirmed = Adapter(fault), 0

    def reply(request):
        if request["op"] == "hello":
            hello = adapter.reply(request)
            return hello | {"dialect": hello.get("dialect", {}) | dialect}
        return {key: part for key, part in adapter.reply(request).items() if key != "unpruned"}

    drawn = [random_problem(random.Random(seed), most_rows=14) for seed in range(30)]
    for problem in drawn:
        problem["settings"].setdefault("min_samples_leaf", 2)
    with connect(reply) as connection:
        for problem in [CASES[fault], *msgspec.convert(drawn, list[Problem])]:
            judgement = judge(connection, problem)
            for finding in judgement.report.noted:
                recheck(finding, judgement)
                confirmed += finding.verdict == "wrong"
    assert confirmed


def merit_favours_the_left(patch):
    right = Sample.merit
    patch.setattr(Sample, "merit", lambda self, a, b: right(self, a, b) - Fraction(a.n, 2))


def gains_look_large(patch):
    right = Sample.merit
    patch.setattr(Sample, "merit", lambda self, a, b: 100 * right(self, a, b))


def all_is_pure(patch):
    patch.setattr(Summary, "is_pure", True)


def risks_scaled_in_pruning(factor):
    right = Path.__init__
    return lambda patch: patch.setattr(
        Path, "__init__", lambda self, shape, risks: right(self, shape, [r * factor for r in risks])
    )


@pytest.mark.parametrize(
    ("plant", "case", "rule"),
    [
        (merit_favours_the_left, "exam-scores", "split.optimal"),
        (gains_look_large, "decrease-not-scaled-by-node", "stop."),
        (all_is_pure, "exam-scores", "stop.pure"),
        (risks_scaled_in_pruning(2), "strengths-never-updated", "prune."),
        (risks_scaled_in_pruning(Fraction(1, 100)), "sixteen-rows-pruned", "prune."),
    ],
)
def test_a_fault_in_the_engine_is_not_blamed_on_a_correct_library(monkeypatch, plant, case, rule):
    cases = [FOLDER / f"{case}.json"]
    assert refcart.verify(Adapter().reply, cases=cases).passed
    plant(monkeypatch)
    with pytest.raises(refcart.RefcartError, match=rf"bug in refcart.* Under \[{rule}") as raised:
        refcart.verify(Adapter().reply, cases=cases)
    assert '"X":' in str(raised.value)


def test_the_command_ends_with_status_2_and_saves_no_counterexample(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    all_is_pure(monkeypatch)
    words = ["verify", "--examples", "3", "--no-golden", "--"]
    assert main([*words, sys.executable, str(EXAMPLES / "adapter.py")]) == 2
    assert "bug in refcart" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_case_past_the_size_limit_rests_on_the_audit_alone(monkeypatch):
    all_is_pure(monkeypatch)
    monkeypatch.setattr(limits, "RECHECKED_ROWS", 1)
    assert refcart.verify(Adapter().reply, cases=[FOLDER / "exam-scores.json"]).verdict == "wrong"
