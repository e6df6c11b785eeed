"""Each ladder's tables are valid and as large as it says, and their far end decides the tree."""

from itertools import combinations

import pytest

from refcart.cart.engines import FAST
from refcart.cart.fitting import Fit
from refcart.conformance.generators import combinations as triples
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.ladders.catalogue import LADDERS
from refcart.conformance.generators.schedule import PROPERTIES, PlannedCase, rounds
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.dimensions import DIMENSIONS, OF_THE_TABLE
from refcart.conformance.protocol.messages import read_handshake
from tests.floatcart import Adapter

EVERYTHING = Capabilities(read_handshake(Adapter().hello()))


def offering(*criteria, **more):
    return Capabilities(read_handshake({"protocol": 1, "name": "", "criteria": criteria, **more}))


def cases(name, size, capabilities=EVERYTHING, count=12):
    return [PROPERTIES[name].problem(capabilities, 0, turn, size) for turn in range(count)]


def grown(problem, capabilities=EVERYTHING):
    return Fit(capabilities.sample(problem), FAST).unpruned


@pytest.mark.parametrize("ladder", LADDERS, ids=lambda ladder: ladder.name)
def test_tables_are_valid_at_every_size_that_bisection_may_try(ladder):
    for size in (*range(ladder.least, ladder.least + 4), 19, 33):
        for problem in cases(ladder.name, size):
            assert CaseData.of(problem).can_be_fitted
            assert EVERYTHING.sendable(problem) == problem
            if ladder.dimension == "cells":
                assert size <= OF_THE_TABLE["cells"](problem) <= size + 8
            elif measure := OF_THE_TABLE.get(ladder.dimension):
                assert measure(problem) == size


@pytest.mark.parametrize("ladder", LADDERS, ids=lambda ladder: ladder.name)
def test_a_ladder_uses_only_what_is_offered(ladder):
    least = {"supports": ladder.needs[:1], "settings": ladder.needs[:1]}
    for criterion in ("gini", "squared_error", "poisson"):
        capabilities = offering(criterion, **least)
        if ladder.criteria(capabilities):
            assert all(capabilities.sendable(p) == p for p in cases(ladder.name, 20, capabilities))


def test_a_round_climbs_every_dimension_upwards():
    turns = next(rounds(EVERYTHING))
    tops = {}
    for ladder in LADDERS:
        sizes = [turn.size for turn in turns if turn.name == ladder.name]
        assert sizes == sorted(ladder.sizes)
        tops[ladder.dimension] = max(tops.get(ladder.dimension, 0), *sizes)
    assert tops.keys() == DIMENSIONS.keys()
    assert min(tops["rows"], tops["values"], tops["class_count"]) > 2**16


def test_the_trees_are_as_deep_and_as_large_as_their_ladders_say():
    assert {grown(problem).depth for problem in cases("depth", 40)} == {40}
    assert {len(grown(problem).nodes) for problem in cases("nodes", 61)} == {61}


def test_all_the_leaves_wait_at_once():
    for problem in cases("waiting-leaves", 21, count=1):
        tree = grown(CaseData.of(problem).with_settings(max_leaf_nodes=21).problem())
        assert [node.stop for node in tree.nodes if node.is_leaf] == ["max_leaf_nodes"] * 21


def test_the_last_column_decides_a_split_and_the_others_move():
    used = [{n.split.column for n in grown(p).nodes if n.split} for p in cases("columns", 70)]
    assert all(69 in columns for columns in used)
    assert len(set().union(*used)) > 25


def test_the_last_class_wins_a_leaf():
    for problem in cases("classes", 70, offering("gini", "entropy")):
        assert 69 in {node.value for node in grown(problem).nodes if node.is_leaf}


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_the_last_cut_is_the_best_of_a_large_node(criterion):
    problem = cases("values", 600, offering(criterion), 2)[1]
    tree = grown(problem)
    assert any(
        node.split and node.n >= 599 and tree.nodes[node.right].n == 1 for node in tree.nodes
    )


def test_every_triple_is_in_some_case():
    words = triples.offered_words(EVERYTHING)
    covered = {each for chosen in triples.covering(words) for each in combinations(chosen, 3)}
    assert len(words) == 18
    assert covered == set(triples.triples(words))
    assert len(covered) == 755  # Of 816: outputs take no class costs, and cp excludes ccp_alpha.


@pytest.mark.slow
def test_each_word_of_a_triple_changes_the_tree():
    capabilities = Capabilities(read_handshake(Adapter("optimised-plain").hello()))
    words = triples.offered_words(capabilities)
    left = {each for each in triples.triples(words) if not triples.RIVALS[0] <= set(each)}
    for number, chosen in enumerate(triples.covering(words)):
        data = CaseData.of(PlannedCase("triples", number).problem(capabilities, 0))
        idle = triples.idle_words(data, chosen, capabilities)
        left -= set(combinations([word for word in chosen if word not in idle], 3))
    assert left == set()
