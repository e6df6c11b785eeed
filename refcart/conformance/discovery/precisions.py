"""Probes for which numbers are held in float32. Each looks for a sign with no other cause."""

from fractions import Fraction

from refcart.auditing.bounds.precision import rounded
from refcart.conformance.bisection import first_true
from refcart.conformance.discovery.choices import GROWTH
from refcart.conformance.discovery.prober import (
    CLASSES,
    REGRESSION,
    UNREADABLE,
    CannotTell,
    Prober,
    table,
)
from refcart.conformance.generators.case_data import CaseData

_WHOLE = 2**24
"""From here on, float32 lacks the odd numbers."""
_MOST_STEPS = 1024
_STARTS = {"float32": [3 * _WHOLE, 3 * _WHOLE + 4], "float64": [2**60, 2**60 + 256, 2**61 - 2**20]}
"""Floats that are 4 or 256 below the next. The midpoint rounds down at one, and up at another."""


def columns(prober: Prober) -> None:
    """Find `input`. The values are so large that no absolute `min_gap` matters."""
    for start in _STARTS["float32"]:
        steps = _steps_without_cut(prober, start, 4)
        if steps is not None and _is_cast(prober, start, steps):
            said = "It cuts between two values by their nearest float32s, not by their gap."
            prober.declare({"input": "float32"}, said)
            return


def float_steps(prober: Prober) -> None:
    """Find `min_gap_ulps`. A cut that is lost to its rounded midpoint is a bug, not a gap."""
    starts, step = _STARTS[prober.dialect.input], 4 if prober.dialect.input == "float32" else 256
    steps = [_steps_without_cut(prober, start, step) for start in starts]
    if None in steps or not (most := max(filter(None, steps), default=0)):
        return
    start, keys = starts[steps.index(most)], {"min_gap_ulps": most}
    x = [start, start, start + most * step, 2 * start, 3 * start]
    if not prober.is_wrong(table(x, [0, 0, 1, 0, 1]), (*GROWTH, "split."), keys):
        floats = "neighbouring floats" if most == 1 else f"floats that are {most} steps apart"
        prober.declare(keys, f"It leaves some {floats} uncut.")


def _steps_without_cut(prober: Prober, start: int, step: int) -> int | None:
    """The most steps up from `start` that it does not cut; None if those are too many."""

    def cuts(steps: int) -> bool:
        return prober.splits(table([start, start + steps * step], [0, 1]))

    low, high = 0, 1
    while not cuts(high):
        if high > _MOST_STEPS:
            return None
        low, high = high, min(2 * high, _MOST_STEPS + 1)
    return first_true(cuts, low, high) - 1


def _is_cast(prober: Prober, start: int, steps: int) -> bool:
    """Whether it splits two values and not two that are further apart, as only a cast does."""
    end = start + 4 * steps
    near, far = ([start + 1.5, end + 2.5], [start - 1.5, end + 1.5])
    return prober.splits(table(near, [0, 1])) and not prober.splits(table(far, [0, 1]))


def targets(prober: Prober) -> None:
    """Find `target`. Both orders of the rows are tried, since a float32 sum errs in only one."""
    y = [_WHOLE + 1, -_WHOLE]
    if all(prober.root(each, REGRESSION).get("value") == 0 for each in (y, y[::-1])):
        prober.declare({"target": "float32"}, "The mean of 2^24 + 1 and -2^24 comes out as 0.")
    elif prober.dialect.input == "float32":
        prober.declare(
            {"target": "float64"}, "Unlike the columns, the targets keep their last digits."
        )


def centred_targets(prober: Prober) -> None:
    """A small target beside a large one is lost if their mean is taken off before a cast."""

    def is_lost(other: int, x: list[int]) -> bool:
        return 2**-12 < abs(prober.first_value(table(x, [1, other])) - 1) < 2**7

    if is_lost(2**30, [0, 1]) and is_lost(2**30, [1, 0]) and not is_lost(9, [0, 1]):
        said = "Beside a target of 2^30, a leaf loses its own target of 1."
        prober.declare({"centred_targets": True}, said)
        if prober.dialect.target != "float32":
            prober.declare({"target": "float32"}, said)


def arithmetic(prober: Prober) -> None:
    """Find `arithmetic`, `sums` and `output`."""
    tasks = [task for task in (REGRESSION, CLASSES) if task in prober.criteria]
    numbers = [prober.root([0, 0, 1], task) for task in tasks]
    if any(each.get("value") == rounded(Fraction(1, 3), "float32") for each in numbers):
        prober.declare({"output": "float32"}, "It gives 1/3 as the nearest float32.")
    narrow = {"arithmetic": "float32", "sums": "float64"}
    if REGRESSION in tasks and _sums_lose_ones(prober):
        prober.declare({"arithmetic": "float32"}, "Beside 2^24, its sum of targets loses a 1.")
    elif any(_is_float32(each.get("impurity")) for each in numbers):
        prober.declare(narrow, "It reports an impurity in float32, and its sums lose no digits.")
    elif _compares_in_float32(prober):
        said = (
            "It tells gains apart that differ by 2^-21, and not by 2^-30. Its sums lose no digits."
        )
        prober.declare(narrow, said)
    if prober.dialect.output and prober.dialect.arithmetic == "float32":
        prober.withdraw("output")


def _is_float32(number: Fraction | None) -> bool:
    """Whether it was rounded to float32. A short fraction such as 1/4 does not show that."""
    return bool(number and number.denominator > 2**12 and rounded(number, "float32") == number)


def _sums_lose_ones(prober: Prober) -> bool:
    if prober.criteria[REGRESSION] != "squared_error":
        return False
    orders = ([_WHOLE, 1, -_WHOLE, 0], [_WHOLE, -_WHOLE, 1, 0], [0, -_WHOLE, _WHOLE, 1])
    means = {prober.root(y, REGRESSION).get("value") for y in orders}
    return 0 in means and means <= {0, Fraction(1, 4)}


def _compares_in_float32(prober: Prober) -> bool:
    """Whether it confuses gains as float32 would. Two scales rule out an absolute margin."""

    def errs(gap: float, scale: int) -> bool:
        tables = (_near_tie(prober, gap, scale, sign) for sign in (1, -1))
        keys = {"centred_targets": False}  # Their mean is 0, so that cast keeps the gap.
        return any(prober.is_wrong(each, ("split.optimal",), keys) for each in tables)

    try:
        return errs(2**-30, 1) and errs(2**-30, 1024) and not errs(2**-21, 1)
    except UNREADABLE:
        return False


def _near_tie(prober: Prober, gap: float, scale: int, sign: int) -> CaseData:
    """Two cuts whose gains differ by about `gap` of their size. Each number is a float32."""
    limit = {"max_depth": 1} if prober.offers.has("max_depth") else {}
    if REGRESSION in prober.criteria:
        return table([0, sign, 2 * sign], [-scale, gap * scale, scale], **limit)
    return table([0, 0, sign, 2 * sign], [0, 0, 1, 0], [1, 4 * gap, 2, 1], **limit)


def inherited_sums(prober: Prober) -> None:
    """Small targets under two huge siblings. Their means are right only if summed afresh."""
    small, rules = [0.125, 0.375, 0.875], ("node.", "impurity.", *GROWTH)
    huge = table([*range(5)], [2.0**60, 2.0**30, *small])
    mirrored = table([*range(5)], [*small, 2.0**30, 2.0**60])
    if prober.dialect.centred_targets:
        raise CannotTell  # The cast has taken those digits already.
    failing = [each for each in (huge, mirrored) if prober.is_wrong(each, rules, {})]
    if not failing or prober.is_wrong(table([*range(5)], [32, 4, *small]), rules, {}):
        return
    if not any(prober.is_wrong(each, rules, {"inherited_sums": True}) for each in failing):
        said = "Small targets lose their digits to a huge one two levels above them."
        prober.declare({"inherited_sums": True}, said)
