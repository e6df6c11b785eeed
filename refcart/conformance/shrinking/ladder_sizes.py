"""The least size at which a ladder's case still fails. The case is built anew at each size."""

from collections.abc import Callable
from itertools import count, takewhile

from refcart.conformance.bisection import first_true
from refcart.conformance.generators.schedule import PlannedCase

_OTHER_STYLES = 6


def search_sizes(start: PlannedCase, least: int, fails: Callable[[PlannedCase], bool]) -> None:
    """Call `fails` on ever smaller cases. The caller keeps the best, and may raise to stop.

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

    # From below, since a fault in the last block comes and goes as the size grows.
    low, high = least - 1, failing.size
    for size in _just_past_round_sizes(least, high):
        if fails_at(size):
            high = size
            break
        low = size
    for _ in range(2):  # The boundary is most often at the round size itself.
        if high - low <= 1 or not fails_at(high - 1):
            return failing._replace(size=high)
        high -= 1
    return failing._replace(size=first_true(fails_at, low, high))


def _just_past_round_sizes(least: int, below: int) -> list[int]:
    rounds = {least}
    for base in (2, 10):
        rounds.update(takewhile(below.__gt__, (base**power + 1 for power in count())))
    return sorted(size for size in rounds if least <= size < below)
