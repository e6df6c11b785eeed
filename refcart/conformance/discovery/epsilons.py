"""Measuring an epsilon: the value of a quantity at which a decision changes [protocol.measure]."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from refcart.conformance.bisection import boundary, first_true, round_numbers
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


class _Impurity(NamedTuple):
    impurity: Callable[[float], float]
    """The impurity of two classes, one of which has this share."""
    near_even: float
    """A cut's ΔR over Gini's, where the shares are nearly even."""


_TWO_CLASSES = {
    "gini": _Impurity(lambda p: 2 * p * (1 - p), 1),
    "entropy": _Impurity(
        lambda p: -(p * math.log(p) + (1 - p) * math.log1p(-p)) / math.log(2), 1 / math.log(2)
    ),
}


def _declare(prober: Prober, key: str, value: float, short: CaseData, evidence: str) -> None:
    """Declare the key if the table `short`, just inside the boundary, is wrong only without it."""
    if not prober.is_wrong(short, (*GROWTH, "missing.surrogate"), {}):
        return
    if prober.is_wrong(short, (*GROWTH, "missing.surrogate"), {key: value}):
        prober.evidence[key] = f"{evidence} As an epsilon, that does not explain it."
    else:
        prober.declare({key: value}, evidence)


def min_gap(prober: Prober) -> None:
    def around_zero(gap: float) -> CaseData:
        return table([-gap / 2, gap / 2], [0, 1])

    steps = 4 * (prober.dialect.min_gap_ulps + 1)
    least = steps * 1e-44 if prober.dialect.input == "float32" else 1e-300
    if gap := boundary(lambda gap: prober.splits(around_zero(gap)), least, 1):
        said = f"It cuts between two values only if they are more than {gap:.6g} apart."
        _declare(prober, "min_gap", gap, around_zero(gap / 2), said)


def _least(prober: Prober) -> float:
    """The smallest impurity that the dialect's floats can be expected to hold."""
    dialect = prober.dialect
    return 1e-30 if "float32" in (dialect.target, dialect.arithmetic, dialect.output) else 1e-130


def _pair(impurity: float, copies: int = 1) -> CaseData:
    """Rows at two values, whose one cut removes all of this squared error."""
    return table([0, 1] * copies, [0, 2 * math.sqrt(impurity)] * copies, criterion="squared_error")


def _noisy_pair(gain: float) -> CaseData:
    """Its cut has this ΔR, and leaves 64 times as much."""
    step = math.sqrt(gain)
    return table(
        [0, 0, 1, 1], [-9 * step, 7 * step, -7 * step, 9 * step], criterion="squared_error"
    )


def _light_row(criterion: str, impurity: float, copies: int = 1) -> CaseData:
    """As `_pair`, for classes: a light row has the share that gives this impurity."""
    share = impurity / 2
    for _ in range(40):
        share *= impurity / _TWO_CLASSES[criterion].impurity(share)
    weights = [1 - share, share] * copies
    return table([0, 1] * copies, [0, 1] * copies, weights, criterion=criterion)


def _noisy_classes(criterion: str, gain: float) -> CaseData:
    """Its cut has about this ΔR, and leaves both classes nearly even."""
    lean = math.sqrt(2 * gain / _TWO_CLASSES[criterion].near_even)
    weights = [1 + lean, 1 - lean, 1 - lean, 1 + lean]
    return table([0, 0, 1, 1], [0, 1, 0, 1], weights, criterion=criterion)


def _class_criterion(prober: Prober) -> str:
    if (criterion := prober.criteria[CLASSES]) not in _TWO_CLASSES:
        raise CannotTell
    return criterion


def floors(prober: Prober) -> None:
    """`purity_epsilon`, `gain_floor` and `decrease_floor`."""
    pure: Callable[..., CaseData]
    noisy: Callable[[float], CaseData]
    if REGRESSION in prober.criteria:
        pure, noisy, least, weight = _pair, _noisy_pair, _least(prober), 2
    else:
        name, least, weight = _class_criterion(prober), 1e-13, 1
        pure, noisy = partial(_light_row, name), partial(_noisy_classes, name)
    edge = boundary(lambda impurity: prober.splits(pure(impurity)), least, 1 / 4)
    if edge is None:
        return
    if prober.splits(noisy(edge / 8)):
        said = f"It splits a node only if the impurity is above {edge:.6g}."
        _declare(prober, "purity_epsilon", edge, pure(edge / 2), said)
    elif prober.splits(pure(edge / 2, 4)):
        said = f"It makes a split only if ΔR times the total weight is above {weight * edge:.6g}."
        _declare(prober, "gain_floor", weight * edge, pure(edge / 2), said)
    else:
        said = f"It makes a split only if ΔR is above {edge:.6g}."
        _declare(prober, "decrease_floor", edge, pure(edge / 2), said)


def floor_without_weights(prober: Prober) -> None:
    """`decrease_floor` of a classifier that takes no weights, from nearly equal shares."""
    if REGRESSION in prober.criteria or prober.offers.has("weights"):
        raise CannotTell
    factor = _TWO_CLASSES[_class_criterion(prober)].near_even

    def shares(k: int) -> tuple[CaseData, float]:
        """Two sides whose shares are neighbouring fractions, and the ΔR of that split."""
        a, b = 2 * k + 1, 2 * k + 3
        y = [1] * k + [0] * (k + 1) + [1] * (k + 1) + [0] * (k + 2)
        return table([0] * a + [1] * b, y), 2 * factor / (a * b * (a + b) ** 2)

    low, high = 1, 256
    if not prober.splits(shares(low)[0]):
        raise CannotTell  # Both sides have one label, so only shares or a tree can show the split.
    if prober.splits(shares(high)[0]):
        return
    high = first_true(lambda k: not prober.splits(shares(k)[0]), low, high)
    (short, refused), made = shares(high), shares(high - 1)[1]
    floor = next((n for n in round_numbers(made) if refused <= n <= made), made)
    said = f"It makes a split with ΔR = {made:.3g}, and refuses one with {refused:.3g}."
    _declare(prober, "decrease_floor", floor, short, said)


def _after_large_gain(share: float, scale: int = 1) -> CaseData:
    """The first cut gains nearly all of the root's risk, and the second this share of it."""
    small = 2 / (1 + math.sqrt(3 / share - 3))
    return table([0, 1, 2], [0, 1024 * scale * small, 1024 * scale], criterion="squared_error")


def _light_class(share: float, scale: int = 1) -> CaseData:
    """As `_after_large_gain`, for Gini. The share is right to within its own square."""
    return table([0, 1, 2], [0, 1, 2], [scale, scale * share / 2, scale], criterion="gini")


def relative_gain_floor(prober: Prober) -> None:
    """Probe both tasks, since rpart's floor is relative to the root's risk only for classes."""

    def cuts_twice(family: Callable[[float, int], CaseData], scale: int, share: float) -> bool:
        return len(set(prober.ends(family(share, scale)))) == 3

    answered = False
    for family, least in ((_after_large_gain, 1e-17), (_light_class, 1e-13)):
        with suppress(*UNREADABLE):
            floor, answered = boundary(partial(cuts_twice, family, 1), least, 2**-13), True
            if floor and not cuts_twice(family, 1024, floor / 2):
                said = f"It makes a split only if ΔR is above {floor:.6g} of the root's risk."
                _declare(prober, "relative_gain_floor", floor, family(floor / 2), said)
    if not answered:
        raise CannotTell


def decrease_epsilon(prober: Prober) -> None:
    """By how much `min_impurity_decrease` may exceed a ΔR, at two sizes of that ΔR."""
    dialect = prober.dialect
    floor = max(dialect.purity_epsilon, dialect.gain_floor, dialect.decrease_floor, 2**-48)
    gain = 4.0 ** math.ceil(math.log(16 * floor, 4))

    def short_by(excess: float, gain: float = gain) -> CaseData:
        return _pair(gain).with_settings(min_impurity_decrease=gain + excess)

    epsilon = boundary(lambda excess: not prober.splits(short_by(excess)), gain * 2**-30, 2**-7)
    if epsilon and not prober.splits(short_by(2 * epsilon, 16 * gain)):
        said = f"It makes a split whose ΔR is under min_impurity_decrease by up to {epsilon:.6g}."
        _declare(prober, "decrease_epsilon", epsilon, short_by(epsilon / 2), said)


def poisson_epsilon(prober: Prober) -> None:
    def with_sum(total: float) -> CaseData:
        return table([0, 1], [total, 1024 * total], criterion="poisson")

    if epsilon := boundary(lambda total: prober.splits(with_sum(total)), _least(prober), 2**-7):
        said = f"Under poisson, a child's targets must add up to more than {epsilon:.6g}."
        _declare(prober, "poisson_epsilon", epsilon, with_sum(epsilon / 2), said)


def surrogate_floor(prober: Prober) -> None:
    if (settings := prober.with_surrogates) is None:
        return

    def barely_useful(adjusted: float) -> CaseData:
        weights = [1, 1, 1, 1 + 2 * adjusted / (1 - adjusted), 1]
        return table([[0, 0, 0, 1, 1], [0, 0, 1, 1, 0]], [0, 0, 0, 1, 1], weights, **settings)

    def is_used(adjusted: float) -> bool:
        return len(set(prober.ends(barely_useful(adjusted), [[None, 0.0], [None, 1.0]]))) > 1

    if floor := boundary(is_used, 1e-11, 2**-7):
        said = f"It keeps a surrogate only if its adjusted agreement is above {floor:.6g}."
        _declare(prober, "surrogate_floor", floor, barely_useful(floor / 2), said)
