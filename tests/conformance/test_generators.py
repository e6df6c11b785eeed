"""The generators make valid problems, of the kinds that they promise."""

from random import Random

import pytest

from refcart.cart.engines import PLAIN
from refcart.cart.fitting import Fit
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.families import FAMILIES
from refcart.conformance.generators.schedule import PROPERTIES
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import read_handshake
from tests.floatcart import Adapter

HELLO = Adapter().hello()
EVERYTHING = Capabilities(read_handshake(HELLO))


def offering(criterion, *names, **more):
    handshake = {"protocol": 1, "name": "", "criteria": [criterion], "settings": names, **more}
    return Capabilities(read_handshake(handshake))


def problems(name, capabilities, count):
    return [PROPERTIES[name].problem(Random(seed), capabilities, seed) for seed in range(count)]


def fits(name, capabilities, count):
    return [
        Fit(capabilities.sample(problem), PLAIN) for problem in problems(name, capabilities, count)
    ]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_problem_is_valid_and_can_be_sent_as_it_is(family):
    for problem in problems(family.name, EVERYTHING, 12):
        assert CaseData.of(problem).can_be_fitted
        assert EVERYTHING.sendable(problem) == problem


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
def test_twelve_rows_often_grow_past_depth_six(criterion):
    grown = fits("deep", offering(criterion), 30)
    assert sum(fit.table.n_rows <= 12 and fit.tree.depth > 6 for fit in grown) >= 5


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_limits_fall_exactly_on_the_exact_trees_numbers(criterion):
    met = 0
    for fit in fits("boundaries", offering(criterion, "min_risk"), 40):
        met += any(node.split and node.risk == fit.settings.min_risk for node in fit.tree.nodes)
    assert met >= 10


def test_a_declared_float32_is_never_overflowed():
    narrow = offering("squared_error", dialect={"input": "float32", "target": "float32"})
    assert all(narrow.sendable(problem) for problem in problems("hard-numbers", narrow, 200))
