"""The least size at which a ladder's case still fails. The case is built anew at each size."""

from collections.abc import Callable
from itertools import count, takewhile

from refcart.conformance.generators.schedule import PlannedCase

_OTHER_STYLES = 6


def bisect(start: PlannedCase, least: int, fails: Callable[[PlannedCase], bool]) -> None:
    """`fails` is told of each case in turn, so the caller can stop at any time.

    It ends at a size that fails, where the one below passes or is less than `least`.
    """
    planned = _smallest_of_style(start, least, fails)
    # A fault may show at a smaller size under another style, or another criterion.
    for number in range(_OTHER_STYLES):
        other = planned._replace(number=number, size=planned.size - 1)
        if other.size >= least and number != planned.number and fails(other):
            planned = _smallest_of_style(other, least, fails)


def _smallest_of_style(
    failing: PlannedCase, least: int, fails: Callable[[PlannedCase], bool]
) -> PlannedCase:
    def fails_at(size: int) -> bool:
        return fails(failing._replace(size=size))

    # From below, since a fault in a remainder comes and goes with size.
    low, high = least - 1, failing.size
    for size in _just_past_round_sizes(least, high):
        if fails_at(size):
            high = size
            break
        low = size
    guesses = 2  # The boundary is most often right here.
    while high - low > 1:
        size = high - 1 if guesses > 0 else (low + high) // 2
        low, high = (low, size) if fails_at(size) else (size, high)
        guesses -= 1
    return failing._replace(size=high)


def _just_past_round_sizes(least: int, below: int) -> list[int]:
    rounds = {least}
    for base in (2, 10):
        rounds.update(takewhile(below.__gt__, (base**power + 1 for power in count())))
    return sorted(size for size in rounds if least <= size < below)
