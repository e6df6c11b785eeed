"""The search for a tree that gives some predictions [predict.lawful] [predict.witness]."""

from collections import Counter
from random import Random

import pytest

import refcart
from refcart.auditing.witness import search as witness_search
from refcart.conformance.api import connect
from refcart.conformance.generators.case_data import CaseData, Feature
from refcart.conformance.running.judging import judge
from refcart.formats.reading import read_number
from tests.conformance.helpers import search
from tests.floatcart import VARIATIONS, Adapter
from tests.predictions.every_tree import Table

LIMITS = {
    "none": {},
    "depth and size": {"max_depth": 2, "min_samples_leaf": 2},
    "best first": {"max_leaf_nodes": 4},
    "pruned": {"ccp_alpha": 0.0713},
    "best first and pruned": {"max_leaf_nodes": 4, "ccp_alpha": 0.0471},
}


def predicting(name):
    return Adapter(name, only_predicts=True).reply


def tiny_problem(random, settings):
    """Few distinct values, so that much ties."""
    n, criterion = random.randint(4, 7), random.choice(["gini", "squared_error"])
    columns = [Feature([float(random.randint(0, 3)) for _ in range(n)]) for _ in range(2)]
    y = [random.randint(0, 2) * (1 if criterion == "gini" else 1.0) for _ in range(n)]
    return CaseData(columns, [y], {"criterion": criterion, **settings}, queries=[]).problem()


def lawful_for(request, **settings):
    table = Table(request["X"], request["y"], request["settings"] | settings)
    return table.lawful_predictions(request["queries"])


def nearly_lawful(random, request):
    """A lawful tree's predictions, a splice of two trees', or those under another limit."""
    lawful = sorted(lawful_for(request))
    other = random.choice([{"max_leaf_nodes": 3}, {"max_depth": 2}, {"ccp_alpha": 0.1371}])
    first, second = random.choice(lawful), random.choice(lawful)
    style = random.randrange(4)
    if style == 0:
        return first
    if style == 1:
        return random.choice(sorted(lawful_for(request, **other)))
    if style == 2:
        return tuple(random.choice(pair) for pair in zip(first, second, strict=True))
    k = random.randrange(len(first))
    return (*first[:k], random.choice(first), *first[k + 1 :])


def judged(problem, random):
    """The judgement of a nearly lawful reply, and every lawful one."""
    asked = []

    def reply(request):
        asked.append(request)
        if len(asked) > 1:
            return {"unsupported": "only the first request is answered"}
        return {"predictions": nearly_lawful(random, request)}

    offers = {"criteria": ["gini", "squared_error"], "supports": ["predict"]}
    with connect(reply, shows_tree=False, settings=[*problem.settings][1:], **offers) as connection:
        return judge(connection, problem), lawful_for(asked[0])


@pytest.mark.parametrize("cases", [4, pytest.param(30, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", LIMITS)
def test_a_reply_is_wrong_just_if_brute_force_finds_no_tree(name, cases):
    random, statuses = Random(f"{name} {cases}"), Counter()
    for _ in range(cases):
        judgement, lawful = judged(tiny_problem(random, LIMITS[name]), random)
        is_lawful = tuple(judgement.answer.predictions) in lawful
        assert judgement.status in (("exact", "tie") if is_lawful else ("wrong",))
        statuses[is_lawful] += 1
        if not is_lawful:
            check_refutation(judgement.unseen.refutation, judgement.answer.predictions, lawful)
    assert min(statuses[True], statuses[False]) >= cases // 10


def check_refutation(refutation, predictions, lawful):
    """No query can be left out, and what lawful trees give for each is just what is listed."""
    for query in refutation.queries:
        others = [k for k in refutation.queries if k != query]
        due = {each[query] for each in lawful if all(each[k] == predictions[k] for k in others)}
        alternatives, is_all = refutation.alternatives(query)
        assert is_all and due and predictions[query] not in due
        assert {float(read_number(each.value)) for each in alternatives} == due


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_passes(name):
    result = search(predicting(name), 15, seed=list(VARIATIONS).index(name))
    result.raise_for_verdict()
    assert result.checked >= 8


def test_a_value_on_a_threshold_must_go_the_same_way_throughout():
    def stairs(way_at_half, way_at_one_and_a_half):
        def reply(request):
            ways = {0.5: way_at_half, 1.5: 1 + way_at_one_and_a_half}
            steps = [ways.get(x, (x > 0.5) + (x > 1.5)) for [x] in request["queries"]]
            return {"predictions": steps}

        problem = CaseData([Feature([0.0, 1.0, 2.0])], [[0, 1, 2]], {"criterion": "gini"}).problem()
        with connect(reply, shows_tree=False, criteria=["gini"], supports=["predict"]) as to:
            return judge(to, problem).status

    assert [stairs(0, 0), stairs(1, 1), stairs(0, 1), stairs(1, 0)] == ["tie"] * 2 + ["wrong"] * 2


def test_a_poor_first_split_shows_in_the_stump():
    """[protocol.stump] The full tree fits these rows whichever cut comes first."""
    with connect(predicting("entropy-ranks-by-gini")) as connection:
        y = [0, 0, 0, 0, 1, 0, 0, 1]
        data = CaseData([Feature([*map(float, range(8))])], [y], {"criterion": "entropy"})
        judgement = judge(connection, data.problem())
    assert (judgement.status, judgement.problem.settings["max_depth"]) == ("wrong", 1)


def test_a_search_that_is_cut_short_passes_nothing(monkeypatch):
    monkeypatch.setattr(witness_search, "_STEPS", 0)
    monkeypatch.setattr(witness_search, "_STEPS_PER_ROW", 0)
    for name in ("plain", "skips-first-cut"):
        result = search(predicting(name), 3)
        assert (result.passed, result.counts["unchecked"], result.failures) == (False, 3, [])
        with pytest.raises(refcart.VerdictError, match="Nothing was checked"):
            result.raise_for_verdict()
