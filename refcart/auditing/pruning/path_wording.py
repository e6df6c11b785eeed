"""A reported entry of a pruning path, and what to say where it leaves the exact path."""

from fractions import Fraction
from math import floor
from typing import NamedTuple

from refcart.auditing.results.departures import shown
from refcart.cart.pruning.path import Path, Step
from refcart.exact import Exact, brief_text, decimal_text, divide, enclose, exact_text
from refcart.formats.documents import StepDocument

_MOST_PLACES = 400


class PathEntry(NamedTuple):
    """A reported step, with its numbers read."""

    written: StepDocument
    alpha: Exact
    leaves: int | None
    risk: Exact | float | None

    @property
    def alpha_text(self) -> str:
        return shown(self.written.alpha)

    @property
    def size_text(self) -> str:
        if self.leaves is None:
            return f"risk {shown(self.written.risk)}"
        return "1 leaf" if self.leaves == 1 else f"{self.leaves} leaves"


class Departure(NamedTuple):
    cause: str
    message: str
    observed: str
    exact: str


def too_early(path: Path, entry: PathEntry, optimal: Step, due: Step | None) -> Departure:
    """`optimal` is T(α) at the entry's α, and `due` the first step as small as the entry."""
    if due is None:
        message = f"An entry has {entry.size_text}, which no subtree of the path has."
        return Departure("wrong-leaves", message, entry.size_text, f"{optimal.leaves} leaves")
    until = path[optimal.index + 1].alpha
    message = (
        f"The path reaches {entry.size_text} at {_at(path, entry.alpha)}; exactly, that is at "
        f"{_at(path, due.alpha)}.{_consequence(path, entry, entry.alpha, until, optimal)}"
    )
    return Departure("pruned-too-early", message, entry.alpha_text, exact_text(due.alpha))


def too_late(path: Path, entry: PathEntry, following: PathEntry | None, optimal: Step) -> Departure:
    if following is None:
        message = f"The path ends with {entry.size_text}, not with the root alone."
        return Departure("pruned-too-late", message, entry.size_text, "1 leaf")
    since, until = max(optimal.alpha, entry.alpha), following.alpha
    message = (
        f"The path keeps {entry.size_text} until {_at(path, until)}, but the optimal tree has "
        f"{optimal.leaves} from {_at(path, optimal.alpha)}."
        f"{_consequence(path, entry, since, until, optimal)}"
    )
    return Departure("pruned-too-late", message, following.alpha_text, exact_text(optimal.alpha))


def falling(entry: PathEntry, following: PathEntry) -> Departure:
    message = f"α falls from {entry.alpha_text} to {following.alpha_text}."
    return Departure("wrong-alpha", message, following.alpha_text, "a rising α")


def missed_step(path: Path, entry: PathEntry, missed: Step) -> Departure:
    message = f"The path has no step at {_at(path, missed.alpha)}."
    return Departure("wrong-alpha", message, entry.alpha_text, exact_text(missed.alpha))


def idle_step(path: Path, entry: PathEntry, optimal: Step) -> Departure:
    message = f"The path has a step at {_at(path, entry.alpha)}, where nothing is pruned."
    return Departure("wrong-alpha", message, entry.alpha_text, exact_text(optimal.alpha))


def _at(path: Path, alpha: Exact) -> str:
    root = path.risks[0]
    cp = f" (cp = {brief_text(divide(alpha, root), 5)})" if root else ""
    return f"α = {brief_text(alpha, 5)}{cp}".replace("= ≈", "≈ ")


def _consequence(path: Path, entry: PathEntry, since: Exact, until: Exact, optimal: Step) -> str:
    root = path.risks[0]
    if entry.leaves is None or not root or not 0 <= since < until:
        return ""
    cp = _plain_number_between(enclose(divide(since, root))[1], enclose(divide(until, root))[0])
    splits = "1 split" if entry.leaves == 2 else f"{entry.leaves - 1} splits"
    best = optimal.leaves - 1
    return f" Pruning at cp = {cp} keeps {splits} where the optimal subtree has {best}."


def _plain_number_between(low: Fraction, high: Fraction) -> str:
    """The midpoint, cut to the fewest decimal places that keep it above `low`."""
    middle = (low + high) / 2
    for places in range(_MOST_PLACES):
        if (cut := Fraction(floor(middle * 10**places), 10**places)) > low:
            return decimal_text(cut, places + 20)
    return decimal_text(middle, 17)
