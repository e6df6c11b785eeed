"""Printed numbers and lines of arithmetic."""

from fractions import Fraction as F

import pytest

from refcart import InputError
from refcart.exact import log
from refcart.worked.claims.arithmetic import evaluate
from tests.claims.helpers import one


@pytest.mark.parametrize(
    ("printed", "value", "status"),
    [
        ("8/16", "1/2", "exact"),
        ("4/9", "0.4444", "wrong"),
        (".4/3", "2/15", "exact"),
        (".5805", "256/441", "rounded"),
        ("0,42", "5/12", "rounded"),
        ("42.9%", "3/7", "rounded"),
        ("42,8 %", "3/7", "truncated"),
        ("42.9%", "300/7", "wrong"),
        ("0.4166...", "5/12", "truncated"),
        ("0.4166…", "5/12", "truncated"),
        ("0.4167…", "5/12", "rounded"),
        ("0.4165...", "5/12", "wrong"),
        ("1.2e-3", "0.00123", "rounded"),
        ("1.2 × 10⁻³", "0.00123", "rounded"),
        ("1.2e-3", "0.0013", "wrong"),
        ("−0.66", "-0.658", "rounded"),
        ("−0.65", "-0.658", "truncated"),
        ("-0.67", "-0.661", "wrong"),
        ("0.65", "-0.658", "wrong"),
        ("≈ ０．４２", "5/12", "rounded"),
        ("9.02", "9.025", "rounded"),
        ("9.03", "9.025", "rounded"),
        ("0.41", "0.42", "wrong"),
        ("0.450", "0.4512", "wrong"),
        ("0.45", "0.4512", "rounded"),
        ("10.2940700", "10.29406606", "rounded"),
        ("10.2940700", "10.294076", "wrong"),
        ("10.2940701", "10.29406606", "wrong"),
        ("7407473000", "7407472615", "rounded"),
        ("1400", "1354", "wrong"),
        ("1,557", "1.5567", "rounded"),
        ("1,557", "1556.7", "rounded"),
        ("1,354.6", "1354.583", "rounded"),
        ("16", "15.72", "rounded"),
        ("0", "0.32", "wrong"),
        ("0", "0.004", "rounded"),
        ("1", "0.918", "wrong"),
        ("0.0", "0.09", "wrong"),
    ],
)
def test_statuses(printed, value, status):
    """[printed.forms] [printed.rounded] [printed.truncated] [printed.zero-and-one]"""
    assert one("arithmetic", printed, expression=value).status == status


def test_the_interval_is_that_of_the_status():
    assert one("arithmetic", "0.42", expression="5/12").interval == (F("0.415"), F("0.425"))
    assert one("arithmetic", "0.41", expression="5/12").interval == (F("0.41"), F("0.42"))


def test_fewer_padded_digits_must_be_stated():
    """[printed.padded]"""
    assert one("arithmetic", "1350.0", expression="1354.583").status == "wrong"
    assert one("arithmetic", "1350.0", expression="1354.583", digits=3).status == "rounded"


@pytest.mark.parametrize(
    "text", ["", "abc", "1/0", "1.2.3", "1½", "nan", "1e999999999", "4/9 = 0.44", "9" * 5000]
)
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError, match="claim 1: "):
        one("arithmetic", text, expression="1")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 − (4/6)² − (2/6)²", F(4, 9)),
        ("(6/10)(4/9) + 4/10 × 3/8", F(5, 12)),
        ("-2^2 + 2**-1", F(-7, 2)),
        ("8 - 2 - 1 + 12/2/3", 7),
        ("-(1/2) log2(1/2) - 1/2*log₂(1/2) - 0 log2(0)", 1),
        ("ln(6) - ln(2)", log(3, "e")),
        ("50% * 0,5", F(1, 4)),
    ],
)
def test_arithmetic(text, value):
    """[claim.arithmetic]"""
    assert evaluate(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "1 +",
        "1/0",
        "9^9999999",
        "(9^999)^999",
        "2^0.5",
        "ln(2)*ln(3)",
        "(" * 99,
        "__import__('os')",
    ],
)
def test_bad_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        evaluate(text)
