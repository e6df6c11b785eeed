"""Comparing a float answer with a golden one directly, as golden/README.md tells its reader to."""

import math
import re
from fractions import Fraction

_LOGARITHMS = {"log2": math.log2, "log10": math.log10, "ln": math.log}


def to_float(text):
    if ") / (" in text:
        above, below = text[1:-1].split(") / (")
        return to_float(above) / to_float(below)
    total = 0.0
    for term in text.replace(" - ", " + -").split(" + "):
        if found := re.fullmatch(r"(-?)(?:(.+)\*)?(\w+)\((\d+)\)", term):
            sign, coefficient, function, argument = found.groups()
            total += Fraction(sign + (coefficient or "1")) * _LOGARITHMS[function](int(argument))
        else:
            total += float(term if term in ("inf", "-inf", "nan") else Fraction(term))
    return total


def matches(expected, observed):
    """Whether all that both of them report is the same, to twelve digits."""
    if isinstance(expected, dict):
        both = expected.keys() & observed.keys()
        same_kind = ("split" in expected) == ("split" in observed)
        surrogates = [len(each.get("surrogates", [])) for each in (expected, observed)]
        weight = observed.get("weight") if "n" in expected and "weight" not in expected else None
        return (
            same_kind
            and surrogates[0] == surrogates[1]
            and (weight is None or matches(expected["n"], weight))
            and all(matches(expected[key], observed[key]) for key in both)
        )
    if isinstance(expected, list):
        return len(expected) == len(observed) and all(map(matches, expected, observed))
    if isinstance(expected, str) and not re.search(r"\d|^inf", expected):
        return expected == observed
    a, b = (to_float(each) if isinstance(each, str) else each for each in (expected, observed))
    return math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-12)


def passes(adapter, case):
    expected = case["expected"]
    if adapter.hello().get("dialect", {}).get("importance") == "surrogate":
        expected = expected | {"importances": case.get("surrogate_importances", [])}
    return matches(expected, adapter.fit(case["input"]))
