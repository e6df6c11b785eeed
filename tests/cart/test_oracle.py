"""The plain reference against brute force, on seeded tables of every kind."""

import random
from fractions import Fraction

import msgspec
import pytest

from refcart.cart.fitting import fit_table
from refcart.cart.settings import Settings
from refcart.formats.documents import Problem
from refcart.formats.reading import read_problem
from tests.oracle import Oracle
from tests.problems import CRITERIA, random_problem
from tests.witness import answered, assert_oracle_agrees


@pytest.mark.parametrize("criterion", CRITERIA)
def test_tree_ties_path_selection_importances_and_predictions(criterion):
    for seed in range(25):
        assert_oracle_agrees(
            answered(random_problem(random.Random(f"{criterion} {seed}"), criterion))
        )


@pytest.mark.parametrize("criterion", ["gini", "squared_error", "absolute_error", "twoing"])
def test_awkward_numbers(criterion):
    """[data.exact]: doubles of every size, and fractions that no double holds."""
    awkward = [0.1, 0.1 + 2**-56, 1e-300, 1e300, 2**53 + 1, "1/3", "0.1", 5e-324, 1e9 + 0.5]
    for seed in range(8):
        rng = random.Random(seed)
        problem = random_problem(rng, criterion, most_rows=7)
        problem["settings"].pop("prune_risk", None)
        problem["settings"].pop("priors", None)
        problem["weights"] = rng.choices(awkward, k=len(problem["y"]))
        for row in problem["X"] + problem["queries"]:
            for j, column in enumerate(problem["columns"]):
                row[j] = rng.choice(awkward) if column["kind"] == "numeric" else row[j]
        if criterion.endswith("error"):
            problem["y"] = rng.choices(awkward, k=len(problem["y"]))
        assert_oracle_agrees(answered(problem))


def many_levels(rng, criterion):
    """Nine levels, so that the shortcut is taken, with many equal keys."""
    levels = [*range(9), *rng.choices([*range(9), None], k=4)]
    settings = rng.choice([{}, {}, {"min_samples_leaf": 6}, {"missing": "surrogate"}])
    if criterion == "gini" and rng.random() < 0.5:
        settings = settings | {"priors": ["1/5", "4/5"], "loss": [[0, 3], [1, 0]]}
    return {
        "columns": [{"name": "x", "kind": "categorical", "levels": list(range(9))}],
        "X": [[level] for level in levels],
        "y": [0, 1, *rng.choices(range(2 if criterion in ("gini", "entropy") else 4), k=11)],
        "weights": rng.choices([1, 1, 2], k=13),
        "settings": {"criterion": criterion, "max_depth": 1, **settings},
    }


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
def test_sorting_the_levels_finds_every_best_subset(criterion):
    """[split.sorted-levels]"""
    for seed in range(1 if criterion in ("entropy", "poisson") else 4):
        assert_oracle_agrees(answered(many_levels(random.Random(f"{criterion} {seed}"), criterion)))


def test_a_validation_set():
    """[select.validation]"""
    for seed in range(40):
        rng = random.Random(seed)
        problem = random_problem(rng)
        held = problem | {
            "X": rng.sample(problem["X"], len(problem["X"])),
            "weights": rng.choices([0.5, 1, 3], k=len(problem["X"])),
        }
        table, validation = (read_problem(msgspec.convert(p, Problem)) for p in (problem, held))
        settings = Settings.of(problem["settings"])
        ours = fit_table(table, settings, validation=validation, search="plain").selection
        rows = [(Fraction(row.risk), row.se_squared) for row in ours.rows]
        assert (rows, ours.best, ours.chosen) == Oracle(problem).validate(held)
