"""Importances, multiway splits and given trees, against published numbers and work on paper."""

import re
from fractions import Fraction

import msgspec
import pytest

import refcart
from refcart.cli import main
from refcart.worked.working.document import ExplainDocument, GivenTreeDocument
from tests.explain.solutions import DATA, HOSTILE, flowed, random_fit
from tests.explain.test_numbers import equalities
from tests.explain.test_words import explained
from tests.oracle_numbers import from_text

WORKED = DATA.parent / "worked"
BY_COUNTS = {"2": {"counts": [6, 1]}, "6": {"counts": [3, 1]}, "7": {"counts": [0, 9]}}
BY_COUNTS |= {"1": {}, "3": {}}


def holding(explanation):
    found = re.findall(r"^    (\w\S* [=≈] .*?)(?:, for .*)?$", explanation.to_text(10_000), re.M)
    return sum(equalities(each) for each in found if "  " not in each)


def test_importances_split_by_split(capsys):
    text = explained(capsys, "exam_scores.csv", "score", "--importances")
    assert "Growing the tree" in text
    assert "0 age = over40 1/2 4/25 4/25 9/50 = 0.18" in text
    assert "I = 3/50 + 1/100 = 7/100 = 0.07, for gender" in text
    assert "share = (9/50) / (1/4) = 18/25 = 0.72, for age" in text
    assert "Some splits tie" not in text


def test_importances_are_those_of_the_pruned_tree(capsys):
    text = explained(capsys, "exam_scores.csv", "score", "--stage", "importances", "--cp", "0.2")
    assert "I = 0, for gender" in text
    assert "Growing" not in text


def test_a_tie_between_columns_gives_other_importances():
    fit = refcart.fit([[0, 0], [1, 1]], list("ab"))
    found = refcart.explain(fit, stage="importances").to_dict()["working"]["importances"]
    assert (found["share"], found["tied_shares"]) == (["1", "0"], [["0", "1"]])


def test_the_credits_add_up_to_the_importances():
    checked = surrogates = 0
    for seed in range(50):
        explanation = refcart.explain(random_fit(seed)[1], stage="importances")
        checked += holding(explanation)
        document = explanation.to_dict()
        msgspec.convert(document, ExplainDocument)
        found = document["working"]["importances"]
        if "surrogate" in found and not re.search("log|ln", str(found["surrogate"])):
            credits = [c for split in found["splits"] for c in (split, *split["surrogates"])]
            for j, total in enumerate(found["surrogate"]):
                own = (from_text(c["credit"]) for c in credits if c["split"]["column"] == j)
                assert sum(own) == from_text(total)
            surrogates += len(credits) - len(found["splits"])
    assert checked > 100
    assert surrogates


def test_mitchells_multiway_gains(capsys):
    options = "play_tennis.csv", "play", "--criterion", "entropy", "--multiway", "--digits", "3"
    text = explained(capsys, *options)
    assert "outlook 3 ≈ 0.694 ≈ 0.247 ≈ 1.58 ≈ 0.156 best" in text
    assert "wind 2 ≈ 0.892 ≈ 0.0481" in text
    assert "Pruning" not in text
    text = explained(capsys, *options, "--where", "outlook = sunny")
    assert "The greatest decrease is that of humidity." in text
    assert "temperature 3 2/5 = 0.4 ≈ 0.571" in text


def test_standard_deviation_reduction_and_a_numeric_column():
    X = [["a", 1], ["a", 3], ["b", 2], ["b", 4], ["c", 5], ["c", 6]]
    text = flowed(refcart.explain(refcart.fit(X, [0, 2, 3, 5, 6, 8]), multiway=True))
    assert "SDR = √(7) - 2/6 · √(1) - 2/6 · √(1) - 2/6 · √(1)" in text
    assert "x1 <= 3.5 2" in text
    assert "The greatest decrease is that of x0." in text


def test_every_multiway_equation_holds():
    checked = 0
    for seed in range(60):
        fit = random_fit(seed)[1]
        if fit.settings.criterion != "twoing" and len(fit.table.targets) == 1:
            explanation = refcart.explain(fit, multiway=True)
            msgspec.convert(explanation.to_dict(), ExplainDocument)
            checked += holding(explanation)
    assert checked > 400


def test_a_tree_given_by_counts(capsys):
    assert main(["explain", str(WORKED / "mlwiki_pruning16.toml"), "--ccp-alpha", "0.2"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "t1 1/2 0 4 1/6 ≈ 0.166667" in text
    assert "The least is α_1 = 1/8 = 0.125, at nodes t2 and t3. They tie" in text
    assert "That is in the range of T_1" in text


def test_the_leaves_counts_are_enough():
    explanation = refcart.explain({"tree": BY_COUNTS})
    document = explanation.to_dict()
    msgspec.convert(document, GivenTreeDocument)
    alphas = [Fraction(tree["alpha"]) for tree in document["working"]["pruning"]["subtrees"]]
    assert alphas == [0, Fraction(3 - 1, 20), Fraction(9 - 4, 20)]
    assert "[ 3 ]" in explanation.to_text()


def test_a_tree_given_by_the_totals_of_its_branches():
    text = flowed(refcart.explain(WORKED / "exam_pruning100.toml"))
    assert "α_1 = 19/200 = 0.095, at t1" in text
    partial = {"t": {"rows": 100, "errors": 25, "branch": 6, "leaves": 3}}
    assert "Some inner nodes are not given" in flowed(refcart.explain({"tree": partial}))


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize(
    "keys",
    [
        {"tree": BY_COUNTS | {"2": {"counts": [0, 0]}}, "criterion": "entropy"},
        {"tree": BY_COUNTS, "loss": [[0, 1], [3, 0]], "classes": HOSTILE[:2]},
        {"tree": {"r": {"risk": "0.5", "children": HOSTILE[:2]}}
         | {name: {"risk": "0.1"} for name in HOSTILE[:2]}},
        {"tree": {"1": {"rows": 8, "sum_of_squares": 9}, "2": {"sum_of_squares": 1},
                  "3": {"sum_of_squares": 2}}},
        {"tree": {"1": {"split": "gender = male"}, "2": {"split": "age = over40"}},
         "data": DATA / "exam_scores.csv", "target": "score"},
    ],
)  # fmt: skip
def test_every_way_of_giving_a_tree(keys, short):
    explanation = refcart.explain(keys, short=short)
    assert holding(explanation)
    assert "<svg" in explanation.to_html()
    assert r"\input{" not in explanation.to_latex()
    assert "```mermaid" in explanation.to_markdown()
    msgspec.convert(explanation.to_dict(), GivenTreeDocument)


RISES = {"1": {"risk": "0.1"}, "2": {"risk": "0.1"}, "3": {"risk": "0.1"}}


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        ({"tree": RISES}, {}, "No split can raise the risk"),
        ({"title": "none"}, {}, r"There is no \[tree\]"),
        ({"tree": BY_COUNTS}, {"node": 0}, "only a step"),
        ({"tree": BY_COUNTS}, {"step": 3}, "There is no step 3"),
        (3, {}, "explain takes"),
        ("gini", {"where": "x0 <= 0"}, "needs --multiway"),
        ("gini", {"multiway": True, "where": "x0 > 1"}, "No row"),
        ("gini", {"multiway": True, "node": [0, 1]}, "at one node"),
        ("twoing", {"multiway": True}, "two children only"),
    ],
)
def test_what_cannot_be_worked_says_why(subject, options, message):
    if isinstance(subject, str):
        subject = refcart.fit([[0], [1]], list("ab"), subject)
    with pytest.raises(refcart.InputError, match=message):
        refcart.explain(subject, **options)
