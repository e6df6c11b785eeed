"""`refcart.reference.fit`, as a caller meets it."""

import ast
import inspect
import subprocess
import sys
from dataclasses import fields
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import refcart
from refcart.reference import fit
from refcart.reference.settings import Settings
from tests.reference.equality import facts
from tests.spec.pages import PAGES
from tests.spec.test_citations import cited

SOURCES = sorted(Path(refcart.reference.__file__).parent.rglob("*.py"))


def test_the_weakest_link_example_of_the_spec():
    path = fit([[1], [2], [3], [4], [5]], [0, 1, 3, 0, 1], "squared_error").path
    assert [f"{s.alpha} {s.leaves} {s.risk}" for s in path] == [
        "0 5 0",
        "1/10 4 1/10",
        "11/30 1 6/5",
    ]


def test_it_loads_only_the_standard_library_and_the_exact_numbers():
    program = (
        "import sys; before = set(sys.modules); import refcart;"
        "refcart.reference.fit([1, 2], ['a', 'b'], 'entropy', folds=2).selection;"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    parts = {
        ".".join(n.split(".")[:2]) for n in loaded if n.split(".")[0] not in sys.stdlib_module_names
    }
    assert parts == {
        "refcart",
        *(f"refcart.{n}" for n in ("reference", "exact", "errors", "limits")),
    }


def test_it_cites_every_rule_of_the_page_in_short_functions():
    texts = [path.read_text(encoding="utf-8") for path in SOURCES]
    assert cited(PAGES["cart.md"]) - cited(" ".join(texts)) == set()
    functions = [n for t in texts for n in ast.walk(ast.parse(t)) if isinstance(n, ast.FunctionDef)]
    assert [f.name for f in functions if f.end_lineno - f.body[0].lineno > 25] == []


def test_it_has_the_settings_and_defaults_of_the_engine():
    assert Settings._field_defaults == {
        each.name: each.default for each in fields(refcart.Settings)
    }
    assert refcart.reference.__all__ == ["fit"]


@pytest.mark.parametrize(
    ("X", "y", "options"),
    [
        (["0.1", Decimal("0.2"), Fraction(1, 3), 0.1, 7], ["1e-3", 2, 0.1, "1/3", 0], {}),
        ([1, None, float("nan"), "", 3], [True, False, True, False, False], {}),
        ([("a", 1), ("b", 2), (None, 3), ("a", 4)], [("x", 1), ("y", 1), ("x", 2), ("y", 2)], {}),
        (np.array([[1, 2.5], [3, 1], [0, 0]]), np.array(["u", "v", "u"]), {"weights": range(1, 4)}),
        (range(4), [1, None, 2, 5], {"drop_missing_target": True, "folds": [0, 0, 1, 0]}),
        (range(4), [3, 1, 1, 2], {"columns": {"y": [3, 2, 1, 0], 0: "ordered"}}),
        (range(4), [3, 1, 1, 2], {"criterion": "gini", "class_weight": {"1": "0.5"}}),
        (range(4), list("abab"), {"criterion": "entropy", "ccp_alpha": "3/4 - 3/8*log2(3)"}),
        (range(4), list("abab"), {"max_depth": "1", "min_risk": None, "log_base": "10"}),
    ],
)
def test_it_reads_what_the_engine_reads(X, y, options):
    assert facts(fit(X, y, **options), X) == facts(refcart.fit(X, y, **options), X)


def test_the_depth_of_a_tree_needs_no_recursion():
    limit, depth = sys.getrecursionlimit(), 45
    sys.setrecursionlimit(len(inspect.stack(0)) + 40)
    try:
        chain = fit(range(depth + 1), [x % 2 for x in range(depth + 1)], "gini")
        found = chain.tree.depth, chain.path[-1].leaves, chain.tree.predict([depth])
    finally:
        sys.setrecursionlimit(limit)
    assert found == (depth, 1, [1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": []}, "no rows"),
        ({"X": 3}, "X must be a list"),
        ({"X": pd.DataFrame({"a": [1, 2, 3]})}, "X must be a list"),
        ({"X": [[1], [2, 3], [4]]}, "Row 2 of X must have 1 entries"),
        ({"X": [[], [], []]}, "Row 1 of X"),
        ({"X": [{"a": 1}] * 3}, "numbers, text or None"),
        ({"X": [1, 2, "x"]}, "Row 3 of x0: 'x' is not a number"),
        ({"X": [1, 2, float("inf")]}, "not a finite number"),
        ({"y": ["a", "b"]}, "y must have 3 entries"),
        ({"y": ["a", None, "b"]}, "Row 2 has no target"),
        ({"y": [None] * 3, "criterion": "gini"}, "Row 1 has no target"),
        ({"y": [1, -1, 2], "criterion": "poisson"}, "0 or more"),
        ({"criterion": "squared_error"}, "Row 1 of y"),
        ({"criterion": "Gini"}, "Did you mean 'gini'"),
        ({"weights": [1, -1, 1]}, "Row 2 of weights"),
        ({"weights": [0, 0, 0]}, "weight above zero"),
        ({"depth": 2}, "Did you mean 'max_depth'"),
        ({"max_depth": 1.5}, "whole number"),
        ({"max_leaf_nodes": 0}, "at least 1"),
        ({"min_samples_leaf": 0.1}, "whole number"),
        ({"min_weight_fraction_leaf": 1}, "from 0 to 1/2"),
        ({"ccp_alpha": "ln(2)"}, "base 2"),
        ({"ccp_alpha": 0, "cp": 0}, "not both"),
        ({"prune_risk": "poisson"}, "prune_risk"),
        ({"cv_loss": "squared"}, "cv_loss"),
        ({"priors": [0.3, 0.7]}, "sum to exactly 1"),
        ({"priors": [0, 1]}, "above 0"),
        ({"class_weight": {"c": 2}}, "'c'"),
        ({"class_weight": "balance"}, "class_weight"),
        ({"loss": [[1, 1], [1, 0]]}, "diagonal"),
        ({"y": [1, 2, 3], "priors": [1]}, "single output of classes"),
        ({"columns": {3: "ordered"}}, "Unknown column"),
        ({"columns": {0: "nominal"}}, "Unknown kind"),
        ({"columns": {0: [1, 2]}}, "Unknown value of x0"),
        ({"columns": {0: [1, 2, 3, 1]}}, "repeated"),
        ({"folds": 4}, "from 2 to 3 folds"),
        ({"folds": [1, 1, 1]}, "from 2 to 3 folds"),
        ({"folds": [1, None, 2]}, "row 2 no fold"),
        ({"folds": 2, "seed": -1}, "seed"),
        ({"y": [1, 2, 3], "folds": 2, "stratify": True}, "stratify"),
        ({"folds": 2, "validation": ([1], ["a"])}, "not both"),
        ({"validation": ([1], ["c"])}, "Unknown value of y"),
        ({"X": range(21), "y": list("abc") * 7, "columns": {0: "categorical"}}, "limit is 20"),
    ],
)
def test_bad_input_is_named(changes, message):
    given = {"X": [1, 2, 3], "y": ["a", "b", "a"]} | changes
    with pytest.raises(refcart.InputError, match=message):
        fit(**given)


@pytest.mark.parametrize("fit", [fit, refcart.fit])
def test_under_best_side_a_surrogate_earns_credit_and_moves_no_row(fit):
    """[importance.surrogate]: the split is perfect, so it removes the whole loss, 4 · 3² = 36."""
    tree = fit([[1, 1], [2, 2], [3, 2], [None, 3]], [0, 6, 6, 0])
    assert tree.importances("surrogate") == [36, 36]
