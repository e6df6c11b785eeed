"""What the solution says, against published examples and small cases worked on paper."""

import random

import pytest

import refcart
from refcart.cli import main
from tests.explain.solutions import DATA, flowed


def explained(capsys, file, target, *options):
    assert main(["explain", str(DATA / file), "--target", target, *options]) == 0
    return " ".join(capsys.readouterr().out.split())


def told(xs, y, options=None, **settings):
    X = [x if isinstance(x, list) else [x] for x in xs]
    return flowed(refcart.explain(refcart.fit(X, y, **settings), **options or {}))


def test_the_ten_exam_results(capsys):
    text = explained(capsys, "exam_scores.csv", "score", "--prune-risk", "misclassification")
    for expected in (
        "1 - (4/6)² - (2/6)² = 4/9 ≈ 0.444444",
        "4/10 · 3/8 + 6/10 · 4/9 = 5/12 ≈ 0.416667",
        "Δr = 1/2 - 8/25 = 9/50 = 0.18",
        "The label is ge70: it ties with lt70",
        "Split on age = over40: yes to node 1, no to node 4.",
        "α_0 = 0, at nodes 1 and 4. They tie, so all are cut at once.",
        "g_0(0) = (1/2 - 1/5) / (2 - 1) = 3/10",
        "0 <= α < 3/10",
        "3/10 <= α < ∞",
    ):
        assert expected in text


def test_the_sums_of_squares_of_li_hangs_regression(capsys):
    text = explained(capsys, "lihang_regression10.csv", "y", "--node", "0")
    assert "x <= 1.5 1 9 5.56 ≈ 7.50111 ≈ 15.7231" in text
    assert "≈ 6.23667 8.9125 ≈ 1.93001 ≈ 0.193001 ≈ 1.71842 best" in text
    assert "Node 1" not in text
    assert "Pruning" not in text


@pytest.mark.parametrize(
    ("base", "closed_form"),
    [
        (10, "= 1 - 12/5*log10(2) ≈ 0.277528"),
        (2, "= -7/5 + log2(5) ≈ 0.921928"),
        ("e", "= -7/5*ln(2) + ln(5) ≈ 0.639032"),
    ],
)
def test_entropy_is_in_closed_form(base, closed_form):
    assert closed_form in told([0] * 10, list("abcccccccc"), criterion="entropy", log_base=base)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({}, "(pure): it has one row"),
        ({"max_depth": 0}, "(max_depth): its depth, 0, is the limit"),
        ({"min_samples_split": 5}, "(min_samples_split): it has 4 rows, fewer than 5"),
        (
            {"min_samples_split": 5, "limits": "weight", "weights": [1, 1, 1, "1.5"]},
            "(min_samples_split): its weight, 4.5, is below 5",
        ),
        ({"min_risk": "0.6"}, "(min_risk): R(t) = 1/2 = 0.5 is below 3/5"),
        ({"min_samples_leaf": 3}, "(no_split): no split is admissible, as each child needs 3 rows"),
        ({"zero_gain": "stop"}, "(zero_gain): its best split has ΔR = 0"),
        ({"min_impurity_decrease": "0.1"}, "best split has ΔR = 0, which is below 1/10"),
        ({"max_leaf_nodes": 3}, "(max_leaf_nodes): the tree had 3 leaves before its turn came"),
        ({"max_leaf_nodes": 3}, "2 1 1/4 = 0.25 node 4 (1/4)"),
        ({}, "2 splits tie for it exactly: x0 <= 0.5 and x1 <= 0.5"),
        ({}, "It decreases nothing, but zero_gain is split."),
    ],
)
def test_exclusive_or_under_each_stop(settings, reason):
    assert reason in told([[0, 0], [0, 1], [1, 0], [1, 1]], list("abba"), **settings)


def test_identical_rows_cannot_be_split():
    assert "(no_split): no column tells its rows apart" in told([1, 1], list("ab"))


def test_priors_losses_and_surrogates_of_rparts_test_case(capsys):
    costs = "--priors", ".2,.3,.5", "--loss", "0,2,2;2,0,6;1,1,0"
    options = "--criterion", "gini", "--missing", "surrogate", "--node", "0", *costs
    text = explained(capsys, "rpart_vignette_testcase.csv", "y", *options)
    # rpart's introduction has the altered priors 4/21, 12/21 and 5/21, and an expected loss of 0.9.
    assert "r(t) = 1 - (4/21)² - (4/7)² - (5/21)²" in text
    assert "2 5 4.5 60/7 13.5" in text
    assert "The label is 2, which has the least loss." in text
    assert "x2 <= 2.5 10 5/6 ≈ 0.833333 3/5 = 0.6 1 2" in text
    assert "x3 is missing in 3 rows. The surrogates, tried in turn, place 3." in text


def test_missing_rows_are_tried_on_each_side():
    text = told([1, 2, None], list("aba"))
    assert "There are 3 candidates." in text
    assert "For x0 is present" in text
    assert "Split on x0 <= 1.5 or missing" in text


def test_a_median_between_two_targets():
    text = told([0, 0], [1, 4], criterion="absolute_error")
    assert "m(t) = (1 + 4) / 2 = 2.5 r(t) = (|1 - 2.5| + |4 - 2.5|) / 2 = 3/2 = 1.5" in text


def test_the_se_rule_is_settled_by_squaring_even_at_equality():
    # The stump errs on 2 of 4 rows, so SE = 1/4; the root errs on 3, which is just 1 SE more.
    text = told([0, 0, 1], list("aab"), validation=([[0], [0], [1], [0]], list("abbb")))
    assert "SE² = (2/4 - (1/2)²) / 4 = 1/16" in text
    assert "T_1 1 1/4 1/16 = 0.0625 yes So T_1 is chosen" in text


def test_a_large_table_is_abridged_and_says_so():
    rng = random.Random(0)
    X = [[rng.random(), rng.randrange(100)] for _ in range(300)]
    fit = refcart.fit(X, [rng.choice("ab") for _ in X], folds=2)
    explanation = refcart.explain(fit)
    assert explanation.to_text().count("\n") < 500
    for expected in ("only the top ones", "the best of each column", "only the last ones"):
        assert expected in flowed(explanation)
    root = explanation.to_dict()["working"]["growth"]["nodes"][0]["search"]
    assert not root["complete"]
    assert root["optimal"] == len(fit.optimal_splits())
    (node,) = refcart.explain(fit, column="x0").to_dict()["working"]["growth"]["nodes"]
    assert sum(trial["split"]["column"] == 0 for trial in node["search"]["candidates"]) == 299


def test_one_step_of_pruning(capsys):
    text = explained(capsys, "lihang_regression10.csv", "y", "--step", "7")
    assert "Step 7: from T_7 to T_8" in text
    assert "Step 8" not in text
    assert "Growing" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--node 7", "There is no node 7. They are numbered from 0 to 6."),
        ("--step 9", "There is no step 9."),
        ("--stage prun", "Did you mean 'prune'?"),
        ("--stage select", "without folds or a validation set"),
        ("--column Age", "Did you mean 'age'?"),
        ("--digits 0", "digits must be"),
        ("--format tex", "Did you mean"),
        ("--json --format latex", "not both"),
        ("--plot tree.bmp", ".svg, .png"),
        ("--plot-kind pruning", "need --plot FILE"),
        ("--plot a.dot --plot-kind pruning", ".svg, .png, .pdf."),
        ("--plot a.svg --plot-kind selection", "without folds or a validation set"),
    ],
)
def test_a_bad_option_is_named(capsys, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert (
        main(["explain", str(DATA / "exam_scores.csv"), "--target", "score", *options.split()]) == 2
    )
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
    assert not list(tmp_path.iterdir())
