"""Exact numbers: rationals, and rational combinations of logarithms (spec/numbers.md)."""

from refcart.exact.logs import Exact, LogBase, LogSum, log, simplify
from refcart.exact.quotients import Quotient, SquareRoot, compare_square, divide
from refcart.exact.rational import parse_rational, rational_text, to_rational
from refcart.exact.real import Number, decimal_text, enclose, nearest_double
from refcart.exact.text import brief_text, exact_text, parse_exact

__all__ = [
    "Exact",
    "LogBase",
    "LogSum",
    "Number",
    "Quotient",
    "SquareRoot",
    "brief_text",
    "compare_square",
    "decimal_text",
    "divide",
    "enclose",
    "exact_text",
    "log",
    "nearest_double",
    "parse_exact",
    "parse_rational",
    "rational_text",
    "simplify",
    "to_rational",
]
