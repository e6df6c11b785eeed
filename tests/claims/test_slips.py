"""What is rounding, what is a slip, and which slip it is."""

import random
from fractions import Fraction as F

import pytest

from tests.claims.helpers import EXAM, TEN_POINTS, TENNIS, claim, one, results, slip_names

GENDER = [[4, 2], [1, 3]]
BITS = {"criterion": "entropy", "log_base": 2}


def test_the_usual_roundings_need_no_other_claim():
    """[claim.intermediate] [claim.roundings]"""
    found = [
        one("impurity", "0.445", counts=[4, 2]),
        one("impurity", "0.4422", counts=[4, 2]),
        one("split_impurity", "0.439", TENNIS, split="temperature"),
        one("split_sum_of_squares", "1.0644", TEN_POINTS, where="x < 7", split="x < 6"),
    ]
    assert [result.status for result in found] == ["intermediate"] * 4
    assert found[0].notes == (
        "With the formula's terms rounded to 3 places, the formula gives 0.445.",
    )


@pytest.mark.parametrize("printed", ["0.443", "0.446", "0.447", "0.441", "0.4446", "0.43", "0.5"])
def test_it_is_no_tolerance(printed):
    assert one("impurity", printed, counts=[4, 2]).status == "wrong"


def test_a_value_that_needs_no_rounding_gets_no_benefit():
    # The weighted terms are 0.1333... and 0.1666..., which truncate to 0.299.
    assert one("split_impurity", "0.299", counts=[[2, 1], [5, 1], [0, 1]]).status == "wrong"


def test_the_authors_own_steps_count_in_any_order():
    last = claim("split_impurity", "0.390", counts=GENDER)
    assert results({}, last)[0].status == "wrong"
    found = results({}, last, claim("impurity", "0.4", counts=[4, 2]))
    assert found[0].status == "intermediate"
    assert "0.4 (claim 2)" in found[0].notes[0]


def test_a_wrong_step_excuses_nothing():
    step, last = (
        claim("impurity", "0.544", counts=[4, 2]),
        claim("split_impurity", "0.476", counts=GENDER),
    )
    found = results({}, step, last)[1]
    assert (found.status, slip_names(found)) == ("wrong", ["carried"])


def test_other_roundings_must_be_stated():
    # 1 - 0.66² - 0.33² = 0.4555
    unstated = one("impurity", "0.4555", counts=[4, 2])
    assert (unstated.status, slip_names(unstated)) == ("wrong", ["coarse_steps"])
    assert one("impurity", "0.4555", counts=[4, 2], steps_rounded_to=2).status == "intermediate"
    assert one("impurity", "0.445", {"steps_rounded_to": []}, counts=[4, 2]).status == "wrong"


def test_rounded_shares_in_counts_are_the_authors_steps():
    assert one("impurity", "0.4555", counts=["0.33", "0.66"]).status == "intermediate"
    assert one("impurity", "0.4555", counts=[33, 66]).status == "wrong"
    assert one("impurity", "0.95", counts=["0.1", "0.2"]).status == "wrong"


def test_few_spoilt_numbers_pass():
    rng, passed = random.Random(1), 0
    for _ in range(150):
        counts = [[rng.randint(1, 12), rng.randint(1, 12)] for _ in range(2)]
        exact = sum(F(2 * a * b, a + b) for a, b in counts) / sum(map(sum, counts))
        spoilt = round(exact * 1000) + rng.choice([-5, -4, -3, -2, 2, 3, 4, 5])
        passed += one("split_impurity", f"0.{spoilt:03}", counts=counts).holds
    assert passed <= 6


@pytest.mark.parametrize(
    ("slip", "quantity", "printed", "keys"),
    [
        ("log_base", "impurity", "0.637", {"counts": [4, 2], **BITS}),
        ("criterion", "impurity", "0.918", {"counts": [4, 2]}),
        ("not_weighted", "split_impurity", "0.819", {"counts": GENDER}),
        ("not_weighted", "decrease", "0.0903", {"counts": GENDER}),
        ("weighted_twice", "split_impurity", "0.22", {"counts": GENDER}),
        ("swapped_weights", "split_impurity", "0.403", {"counts": GENDER}),
        ("child_left_out", "split_impurity", "0.267", {"counts": GENDER}),
        ("quantity", "decrease", "0.417", {"counts": GENDER}),
        ("complement", "impurity", "0.556", {"counts": [4, 2]}),
        ("n_minus_1", "impurity", "13", {"values": [1, 3, 8]}),
        ("n_minus_1", "standard_deviation", "3.606", {"values": [1, 3, 8]}),
        ("n_minus_1", "standard_error", "0.0402", {"rows": 100, "errors": 20}),
        ("sign", "mean", "-2.5", {"values": [2, 3]}),
        ("scale", "impurity", "44.4", {"counts": [4, 2]}),
        ("sibling", "impurity", "0.375", {"where": "gender = male"}),
        ("scale", "risk", "2.67", {"where": "gender = male"}),
        ("n_minus_1", "link_strength", "0.08", {"node": 0, "leaves": 3}),
    ],
)
def test_a_slip_is_named(slip, quantity, printed, keys):
    """[claim.slips]"""
    found = one(quantity, printed, EXAM, **keys)
    assert found.status == "wrong"
    assert slip in slip_names(found)


def test_a_number_from_nowhere_has_no_slip():
    assert one("split_impurity", "0.7319", counts=GENDER).slips == ()


def test_whether_a_slip_changes_the_split():
    def changes(printed, split):
        return one("decrease", printed, EXAM, split=split).changes_split

    assert changes("0.38", "gender") and changes("0.018", "age = under40")
    assert not changes("0.038", "gender") and not changes("0.81", "age = under40")
    # The runner-up is another cut of the same column.
    assert one("split_sum_of_squares", "9.13", TEN_POINTS, split="x <= 6.5").changes_split
    assert not one("split_sum_of_squares", "1.39", TEN_POINTS, split="x <= 6.5").changes_split


def test_with_counts_the_rivals_are_the_other_claims():
    slipped = claim("split_impurity", "0.147", counts=GENDER)
    assert not results({}, slipped)[0].changes_split
    assert results({}, slipped, claim("split_impurity", "0.32", counts=[[4, 1], [1, 4]]))[
        0
    ].changes_split


def test_a_given_base_is_binding_and_an_open_one_is_reported():
    """[claim.log-base]"""
    claims = [claim("impurity", p, counts=[4, 2]) for p in ("0.918", "0.92", "0.637", "0.8")]
    found = results({"criterion": "entropy"}, *claims)
    assert [(r.status, r.log_base) for r in found] == [
        ("rounded", "2"),
        ("rounded", "2"),
        ("rounded", "e"),
        ("wrong", None),
    ]
    assert "Other claims here are in base 2" in found[2].notes[0]
    assert results(BITS, *claims)[2].status == "wrong"


def test_a_gain_ratio_is_the_same_in_every_base():
    keys = [{}, {"log_base": 10}, {"log_base": "e"}]
    found = results(TENNIS, *(claim("gain_ratio", "0.156", split="outlook", **k) for k in keys))
    assert [(result.status, result.log_base) for result in found] == [("rounded", None)] * 3


def test_gini_of_a_target_of_zeros_and_ones(tmp_path):
    (path := tmp_path / "data.csv").write_text("x,y\n1,0\n2,1\n")
    result = one("impurity", "0.50", {"data": str(path), "target": "y"})
    assert result.status == "wrong"
    assert "It is the value with criterion = gini." in [slip.message for slip in result.slips]
