"""The Hypothesis strategies give valid requests, and planted faults shrink to a few rows."""

import pytest
from hypothesis import HealthCheck, Phase, find, given, settings

from refcart import strategies
from refcart.conformance.api import connect
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import read_handshake
from refcart.conformance.running.judging import judge
from refcart.errors import InputError
from refcart.formats.documents import Problem
from refcart.formats.files import convert
from tests.floatcart import Adapter

pytestmark = pytest.mark.slow

HELLO = Adapter().hello()
EVERYTHING = Capabilities(read_handshake(HELLO))
QUICK = settings(
    database=None,
    derandomize=True,
    deadline=None,
    max_examples=200,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow],
)


@pytest.mark.parametrize("name", strategies.PROPERTIES)
def test_every_property_gives_valid_requests(name):
    offer = HELLO["criteria"], HELLO["settings"], HELLO["supports"]

    @settings(QUICK, max_examples=3 if name == "triples" else 10)
    @given(strategies.problems(*offer, properties=[name]))
    def check(request):
        problem = convert(request, Problem, "The request")
        assert EVERYTHING.sendable(problem) == problem

    check()


def test_large_tables_are_drawn_and_yet_shrink_to_what_a_fault_needs():
    sizes = []

    def fails(request):
        sizes.append(len(request["y"]))
        return len(request["y"]) >= 5 and len(set(request["y"])) > 1

    found = find(strategies.problems(["gini"], properties=["large"]), fails, settings=QUICK)
    assert max(sizes) >= 20
    assert (len(found["y"]), len(found["columns"]), sum(found["y"])) == (5, 1, 1)


def test_columns_shrink_too():
    wide = strategies.problems(["gini"], properties=["wide"])
    found = find(wide, lambda request: len(request["columns"]) >= 6, settings=QUICK)
    assert found["X"] == [[0] * 6]


@pytest.mark.parametrize(
    ("fault", "offer", "name"),
    [
        ("skips-last-cut", {}, "large"),
        ("skips-last-cut", {}, "deep"),
        ("children-weighted-by-rows", {"supports": ["weights"]}, "long"),
        ("leaf-limit-after-search", {"settings": ["min_samples_leaf"]}, "limits"),
        ("one-leaf-too-many", {"settings": ["max_leaf_nodes"]}, "best-first"),
    ],
)
def test_a_planted_fault_shrinks_to_a_handful_of_rows(fault, offer, name):
    with connect(Adapter(fault, basic=True).reply) as connection:

        def fails(request):
            return judge(connection, convert(request, Problem, "The request")).status == "wrong"

        found = find(
            strategies.problems(["gini"], **offer, properties=[name]), fails, settings=QUICK
        )
    assert len(found["y"]) <= 6


def test_the_strategy_refuses_what_it_cannot_use():
    with pytest.raises(InputError, match="max_dept"):
        strategies.problems(settings=["max_dept"])
    with pytest.raises(InputError, match="suits missing"):
        strategies.problems(properties=["missing"])
    with pytest.raises(InputError, match="Did you mean 'deep'"):
        strategies.problems(properties=["deeep"])
