"""Whatever a user writes, the answer is a report or an InputError."""

import io
import os
import tomllib
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.console import Console

import refcart
from refcart.formats.files import to_json
from refcart.render.terminal.check import print_check
from refcart.worked.claims.quantities import QUANTITIES
from refcart.worked.results import check_document
from tests.claims.helpers import EXAM, EXAMPLES, TEN_POINTS, claim, table

pytestmark = pytest.mark.slow

fuzz = settings(
    max_examples=int(os.environ.get("REFCART_FUZZ_EXAMPLES", "150")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def survives(keys):
    with suppress(refcart.InputError):
        report = refcart.check(keys)
        print_check(Console(file=io.StringIO(), force_terminal=True), report)
        assert to_json(check_document(report))


def pieces(*words):
    return st.lists(st.sampled_from(words), max_size=7).map("".join)


NUMBER_PIECES = (*"0019.,/%-e ²…", "e999999999", "e-4999", "e4999", "...", "×10^", "٣", "0" * 40)
numbers = st.sampled_from([0, 1, 2, 3, -1, "0.5", "0.445", "1/3", "1e400", "1e-400", "1,557"])
conditions = st.sampled_from(
    ["age", "age = under40", "gender != male", "x", "x <= 3", "x > 99", "x3 < 30", "x3 is missing"]
)
lists = st.lists(numbers, max_size=3)
VALUES = {
    "where": st.lists(conditions, max_size=2),
    "split": conditions,
    "among": st.lists(conditions, max_size=2),
    "column": st.sampled_from(["x", "age", "x3"]),
    "node": st.sampled_from([1, 2, 3, "t1", "t2"]),
    "pruned": st.lists(st.sampled_from([1, 2, "t2"]), max_size=2),
    "counts": lists | st.lists(st.lists(numbers, min_size=2, max_size=2), max_size=3),
    "values": lists | st.lists(lists, max_size=3),
    "sizes": lists,
    "class": st.sampled_from([1, 2, "ge70"]),
    "by": st.sampled_from(["gain_ratio", "standard_deviation_reduction", "surrogate"]),
    "row": st.sampled_from([0, 1, 99, {}, {"x": 3}, {"age": "under40"}]),
    "at_depth": st.integers(0, 3),
    "surrogate": conditions,
    "scale": st.sampled_from(["total", "relative"]),
    "step": st.integers(0, 3),
    "leaves": st.integers(0, 3),
    "estimates": st.lists(st.tuples(st.integers(0, 3), numbers, numbers), max_size=2),
    "expression": numbers.map(str),
    **dict.fromkeys(["alpha", "rows", "errors"], numbers),
}
SETTINGS = {
    "criterion": ["entropy", "entropy", "twoing", "poisson", "absolute_error", "misclassification"],
    "priors": [["1/4", "3/4"], [0, 1], 3],
    "loss": [[[0, 1], [3, 0]], [[0]], "x"],
    "class_weight": ["balanced", [0, 1]],
    "prune_risk": ["entropy", "poisson"],
    "missing": ["surrogate"],
    "max_leaf_nodes": [2],
    "min_samples_leaf": [4],
    "cp": ["0.1"],
    "steps_rounded_to": [0, 2],
    "versus": [{}, {"criterion": "entropy"}, {"log_base": 10}, {"quantity": "alpha", "step": 1}],
}
TOPS = [{}, EXAM, TEN_POINTS | {"folds": 2}, table("rpart_vignette_testcase", "y")]
TOPS += [EXAM | {"like": "rpart", "precision": 2}]
TOPS += [EXAM | {"tree": {"1": {"split": "age = under40"}}}, EXAM | {"folds": 2}]
TOPS += [
    {"tree": tomllib.loads((EXAMPLES / "worked" / f"{name}.toml").read_text())["tree"]}
    for name in ("mlwiki_pruning16", "exam_pruning100")
]


@st.composite
def claims(draw):
    name = draw(st.sampled_from(list(QUANTITIES)))
    keys = draw(st.lists(st.sampled_from(QUANTITIES[name].keys), max_size=3))
    chosen = draw(st.lists(st.sampled_from(list(SETTINGS)), max_size=2))
    words = st.sampled_from(["<", "t1", "ge70", "0 <= alpha < 1"])
    return claim(
        name,
        draw(st.one_of(numbers, numbers, numbers, lists, conditions, words)),
        **{key: draw(VALUES[key]) for key in keys},
        **{key: draw(st.sampled_from(SETTINGS[key])) for key in chosen},
    )


@fuzz
@given(st.sampled_from(TOPS), claims())
def test_claims(top, one):
    survives({**top, "claim": [one]})


@fuzz
@given(pieces(*NUMBER_PIECES), pieces(*NUMBER_PIECES, *"()()+*^", "ln(", "log2(3)", "√"))
def test_numbers_and_expressions(printed, expression):
    survives({"claim": [claim("impurity", printed, counts=[4, 2])]})
    survives({"claim": [claim("arithmetic", "1", expression=expression)]})


@fuzz
@given(pieces("x1", "x3", " in ", " is ", " or missing", "missing", "1e999", *"<>=!{},'\" 3."))
def test_conditions(text):
    survives({**TOPS[3], "claim": [claim("decrease", "0.1", split=text)]})


anything = st.recursive(
    numbers | st.booleans() | st.text(max_size=3) | st.just(10**30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("1"), inner),
    max_leaves=4,
)
NODE_KEYS = ["children", "counts", "rows", "errors", "risk", "branch", "leaves", "split"]
TOP_KEYS = ["target", "classes", "folds", "order", "encoding", "delimiter", "validation", "data"]
TOP_KEYS += ["columns", "header_line", "format", "tree", "claim", "listing", *SETTINGS]


@fuzz
@given(
    st.dictionaries(st.sampled_from(TOP_KEYS), anything, max_size=2),
    st.dictionaries(st.sampled_from([*VALUES, *SETTINGS, "printed"]), anything, max_size=1),
)
def test_keys_of_any_type(top, keys):
    survives({**EXAM, "claim": [claim("cv_risk", "0.1", step=0) | keys], **top})


@fuzz
@given(
    st.dictionaries(
        st.sampled_from("12345"),
        st.dictionaries(st.sampled_from(NODE_KEYS), numbers | lists, max_size=3),
    ),
    st.sampled_from(["risk", "link_strength", "weakest_link", "alphas"]),
)
def test_trees(tree, quantity):
    survives({"tree": tree, "claim": [claim(quantity, "1")]})


LISTINGS = [
    (
        TEN_POINTS,
        "1) root 10 19.11421 7.307\n2) x< 6.5 6 1.858133 6.236667 *\n"
        "3) x>=6.5 4 0.071875 8.9125 *\nRoot node error: 19.114/10 = 1.9114\n"
        "CP nsplit rel error xerror xstd\n1 0.89903 0 1 1.2 0.2\n2 0.01 1 0.10097 0.3 0.1",
    ),
    (
        EXAM,
        "Root node error: 5/10 = 0.5\nCP nsplit rel error xerror xstd\n1 0.6 0 1 1.2 0.30984\n"
        "2 0.01 1 0.4 1.0 0.3\n1) root 10 5 ge70 (0.5 0.5)\n"
        "2) age=under40 5 1 ge70 (0.8 0.2) *\n3) age=over40 5 1 lt70 (0.2 0.8) *",
    ),
    (
        table("rpart_vignette_testcase", "y"),
        "|--- x3 <= 36.00\n| |--- weights: [5.0, 5.0, 0.0] class: 1\n"
        "|--- x3 > 36.00\n| |--- weights: [1.0, 0.0, 4.0] class: 3",
    ),
]
WORDS = ["", "0", "-1", "2.5", "1e400", "inf", "\n", "*", "4)", "(", "|", "x", "99999999999", "1/3"]
WORDS += ["[0.0,", "0.0]", "(0", "0)", ">", "x<", "age=over40", "0/10", "value: [1]", "1e-400"]


@fuzz
@given(st.sampled_from(LISTINGS), st.booleans(), st.data())
def test_listings(listing, with_data, data):
    lines = [line.split(" ") for line in listing[1].split("\n")]
    for _ in range(data.draw(st.integers(0, 3))):
        words = data.draw(st.sampled_from(lines))
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(st.sampled_from(WORDS))
    text = "\n".join(map(" ".join, lines[: data.draw(st.sampled_from([9, 9, 9, 4, 1]))]))
    survives({**(listing[0] if with_data else {}), "listing": [{"text": text}]})
