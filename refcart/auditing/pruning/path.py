"""Judging a pruning path as a function of α [audit.path]."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import count
from math import floor
from typing import Any, NamedTuple

from refcart.auditing.following import Followed, unsound
from refcart.auditing.results.departures import excused, is_correctly_rounded, is_within, shown
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.pruning.path import Path, Step
from refcart.exact import Exact, Number, brief_text, decimal_text, divide, enclose, exact_text
from refcart.exact.sums import Deferred, if_short
from refcart.formats.documents import StepDocument
from refcart.formats.reading import read_number

_RULE = "prune.weakest-link"
# Where the slack spans more steps than this, an entry is not matched to one of its own.
_MOST_NEAR_STEPS = 50
_MOST_PLACES = 400

_Departure = tuple[str, str, str, str]
"""The cause, the message, and the observed and the exact value."""


class _PathEntry(NamedTuple):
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


def judge_path(tree: Followed, reported: Sequence[StepDocument]) -> Iterator[Finding]:
    if not tree.is_sound:
        yield unsound(_RULE)
        return
    entries = [
        _PathEntry(step, alpha, step.leaves, None if step.risk is None else read_number(step.risk))
        for step in reported
        if not isinstance(alpha := read_number(step.alpha), float)
    ]
    if not entries or len(entries) < len(reported):
        message = "The path must have an entry, and each α must be a finite number."
        observed = shown([step.alpha for step in reported[:5]])
        yield _fault(tree, _RULE, "wrong-alpha", message, observed, "0, ...")
        return
    judge = _PathJudge(tree, entries)
    yield judge.start()
    if judge.first:
        message = "The steps below the pruning α cannot be checked without the unpruned tree."
        yield Finding(_RULE, "unchecked", "pruned-away", message)
    for k in range(judge.first, len(entries)):
        yield judge.entry(k).about(k)


class _PathJudge:
    """Most paths pass under the least slack that any step can have, which is quick to find.

    What passes under less slack passes under more, so the full slack is computed only when an
    entry fails without it.
    """

    def __init__(self, tree: Followed, entries: list[_PathEntry]) -> None:
        self.tree, self.path, self.entries = tree, tree.path, entries
        self._risk = cache(self._risk_of_step)
        self._alphas = [tree.alpha or Fraction(0), *(each.alpha for each in entries)]
        arithmetic, nodes = tree.case.arithmetic, len(tree.nodes)
        self.slack = dict.fromkeys(self._alphas, arithmetic.link_error(Fraction(0), nodes))
        """How far from each of these alphas lie the steps that rounding could move to it."""
        self.risk_slack = 3 * (tree.options(0).prune_risk_error + arithmetic.adding_error(nodes))
        self._has_full_slack = False
        self.first = 0
        """The entry of the tree itself. A pruned tree may come with the path from before."""
        if tree.alpha is not None:
            latest = tree.alpha + tree.case.arithmetic.alpha_slack
            self.first = max((k for k, e in enumerate(entries) if e.alpha <= latest), default=0)

    def _risk_of_step(self, index: int) -> Any:
        """R(T_k). If it is a long fraction, only its bounds are computed until more is needed."""
        return if_short(self.path.step_risks.deferred(index))

    def start(self) -> Finding:
        """A path starts at 0, or no later than the α at which the tree was pruned."""
        rule, entry = "prune.first-tree", self.entries[0]
        latest = self.tree.case.alpha or Fraction(0)
        if 0 <= entry.alpha <= latest:
            return passed(rule)
        said = f"The path starts at α = {entry.alpha_text}, not at 0.", entry.alpha_text, "0"
        if is_within(entry.alpha, Fraction(0), latest, self.tree.case.arithmetic.alpha_slack):
            return Finding(rule, "rounding", "float-error", *said)
        return _fault(self.tree, rule, "wrong-alpha", *said)

    def entry(self, k: int) -> Finding:
        """The tree of entry k must be optimal from its α up to the next entry's."""
        finding = self._judged(k)
        if finding.verdict in ("wrong", "unchecked") and not self._has_full_slack:
            self._has_full_slack, self.slack = True, _slacks(self.tree, self._alphas)
            self.risk_slack = 3 * self.tree.total_error(pruning=True)
            return self._judged(k)
        return finding

    def _judged(self, k: int) -> Finding:
        entry = self.entries[k]
        following = self.entries[k + 1] if k + 1 < len(self.entries) else None
        since = entry.alpha
        if k == self.first and self.tree.alpha is not None:
            since = max(since, self.tree.alpha)
        smallest, largest = self._at(since + self.slack[since]), self._before(following)
        if departure := self._departure(k, following, smallest, largest):
            return _fault(self.tree, _RULE, *departure)
        low, high = self._risks_with(entry.leaves, smallest, largest)
        if entry.risk is not None and not is_within(entry.risk, low, high, self.risk_slack):
            risk = shown(entry.written.risk)
            said = f"Entry {k} has risk {risk}; exactly it is {brief_text(high)}.", risk
            return _fault(self.tree, "prune.risk", "wrong-number", *said, _text(high))
        return self._closeness(k, following, smallest)

    def _at(self, alpha: Exact) -> Step:
        return self.path.at(max(alpha, Fraction(0)))

    def _before(self, following: _PathEntry | None) -> Step | None:
        """The optimal tree just before the next entry can be due; None for T_max, below α = 0."""
        if following is None:
            return self.path[-1]
        if (end := following.alpha - self.slack[following.alpha]) <= 0:
            return None
        step = self.path.at(end)
        return self.path[step.index - 1] if step.alpha == end else step

    def _departure(
        self, k: int, following: _PathEntry | None, smallest: Step, largest: Step | None
    ) -> _Departure | None:
        path, entry, most = self.path, self.entries[k], self.tree.n_leaves
        slack = self.slack[entry.alpha]
        if following and following.alpha + self.slack[following.alpha] + slack < entry.alpha:
            message = f"α falls from {entry.alpha_text} to {following.alpha_text}."
            return "wrong-alpha", message, following.alpha_text, "a rising α"
        if self._size_against(entry, smallest) < 0:
            due = (step for step in path[smallest.index :] if self._size_against(entry, step) >= 0)
            return _too_early(path, entry, smallest, next(due, None))
        if largest and self._size_against(entry, largest) > 0:
            return _too_late(path, entry, following, largest)
        if largest and largest.index > smallest.index:
            missed = path[smallest.index + 1].alpha
            message = f"The path has no step at {_as_text(path, missed)}."
            return "wrong-alpha", message, entry.alpha_text, exact_text(missed)
        if k > self.first and entry.leaves is None and smallest.alpha + slack < entry.alpha:
            where = _as_text(path, entry.alpha)
            message = f"The path has a step at {where}, where nothing is pruned."
            return "wrong-alpha", message, entry.alpha_text, exact_text(smallest.alpha)
        if entry.leaves is not None and entry.leaves > most:
            message = f"Entry {k} has {entry.size_text}, and the tree has {most}."
            return "wrong-leaves", message, str(entry.leaves), str(most)
        return None

    def _size_against(self, entry: _PathEntry, exact: Step) -> int:
        """Above 0 if the entry's tree is the larger, by its leaves or else by its risk."""
        if entry.leaves is not None:
            return entry.leaves - exact.leaves
        if entry.risk is None or isinstance(entry.risk, float):
            return 0
        larger = entry.risk + self.risk_slack < self._risk(exact.index)
        return int(larger) - int(entry.risk - self.risk_slack > self._risk(exact.index))

    def _risks_with(
        self, leaves: int | None, smallest: Step, largest: Step | None
    ) -> tuple[Exact, Exact]:
        """The risks that an optimal subtree can have; with known leaves, just one."""
        first = largest or self.path[0]
        if leaves is None:
            return self._risk(first.index), self._risk(smallest.index)
        step = self.path[
            bisect_left(self.path, True, first.index, key=lambda s: s.leaves <= leaves)
        ]
        # Subtrees between two steps lie on the line whose slope is the later step's α.
        risk = self._risk(step.index) - step.alpha * (leaves - step.leaves)
        return risk, risk

    def _closeness(self, k: int, following: _PathEntry | None, smallest: Step) -> Finding:
        """Judge an entry that fits the path: are its numbers a step's own, or only near them?"""
        entry, precision = self.entries[k], self.tree.case.dialect.arithmetic
        opens = k == self.first and entry.alpha >= 0
        earliest = self._at(entry.alpha - self.slack[entry.alpha])
        near = self.path[
            earliest.index : min(smallest.index + 1, earliest.index + _MOST_NEAR_STEPS)
        ]
        for step in near:
            if not (opens or is_correctly_rounded(entry.alpha, step.alpha, precision)):
                continue
            own_risk = entry.risk is None or is_correctly_rounded(
                entry.risk, self._risk(step.index), precision
            )
            if own_risk and entry.leaves in (None, step.leaves):
                return passed(_RULE)
            if following and following.alpha == entry.alpha:
                message = f"α = {entry.alpha_text} is repeated: tied links go one at a time."
                sizes = entry.size_text, f"{step.leaves} leaves"
                return Finding(_RULE, "tie", "tied-links", message, *sizes)
        step = min(near, key=lambda each: max(each.alpha - entry.alpha, entry.alpha - each.alpha))
        what, observed, exact = "α", entry.alpha_text, step.alpha
        alpha_is_right = opens or is_correctly_rounded(entry.alpha, exact, precision)
        if entry.risk is not None and alpha_is_right:
            what, observed, exact = "risk", shown(entry.written.risk), self._risk(step.index)
        message = f"Entry {k}'s {what} is {observed}; the nearest step's is {brief_text(exact)}."
        fault = Finding(_RULE, "wrong", "wrong-number", message, observed, _text(exact))
        return excused(fault, "float-error")


def _fault(tree: Followed, rule: str, cause: str, message: str, seen: str, exact: str) -> Finding:
    return excused(Finding(rule, "wrong", cause, message, seen, exact), doubt=tree.doubt)


def _text(exact: Number) -> str:
    """The exact text of a number, or a rounded one if only its bounds are known."""
    return brief_text(exact) if isinstance(exact, Deferred) else exact_text(exact)


def _slacks(tree: Followed, alphas: list[Exact]) -> dict[Exact, Fraction]:
    """For each α, the largest error of a step whose error reaches that far [bound.path]."""
    waiting, slacks = sorted(set(alphas)), dict[Exact, Fraction]()
    for error, k in sorted(zip(tree.step_errors, count(), strict=False), reverse=True):
        alpha = tree.path[k].alpha
        start, end = bisect_left(waiting, alpha - error), bisect_right(waiting, alpha + error)
        slacks |= dict.fromkeys(waiting[start:end], error)
        del waiting[start:end]
    return slacks | dict.fromkeys(waiting, Fraction(0))


def _too_early(path: Path, entry: _PathEntry, optimal: Step, due: Step | None) -> _Departure:
    """`optimal` is T(α) at the entry's α, and `due` the first step as small as the entry."""
    if due is None:
        message = f"An entry has {entry.size_text}, which no subtree of the path has."
        return "wrong-leaves", message, entry.size_text, f"{optimal.leaves} leaves"
    until = path[optimal.index + 1].alpha
    message = (
        f"The path reaches {entry.size_text} at {_as_text(path, entry.alpha)}; exactly, that is at "
        f"{_as_text(path, due.alpha)}.{_consequence(path, entry, entry.alpha, until, optimal)}"
    )
    return "pruned-too-early", message, entry.alpha_text, exact_text(due.alpha)


def _too_late(
    path: Path, entry: _PathEntry, following: _PathEntry | None, optimal: Step
) -> _Departure:
    if following is None:
        message = f"The path ends with {entry.size_text}, not with the root alone."
        return "pruned-too-late", message, entry.size_text, "1 leaf"
    since, until = max(optimal.alpha, entry.alpha), following.alpha
    message = (
        f"The path keeps {entry.size_text} until {_as_text(path, until)}, but the optimal tree has "
        f"{optimal.leaves} from {_as_text(path, optimal.alpha)}."
        f"{_consequence(path, entry, since, until, optimal)}"
    )
    return "pruned-too-late", message, following.alpha_text, exact_text(optimal.alpha)


def _as_text(path: Path, alpha: Exact) -> str:
    """An α, and the cp that it equals."""
    root = path.risks[0]
    cp = f" (cp = {brief_text(divide(alpha, root), 5)})" if root else ""
    return f"α = {brief_text(alpha, 5)}{cp}".replace("= ≈", "≈ ")


def _consequence(path: Path, entry: _PathEntry, since: Exact, until: Exact, optimal: Step) -> str:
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
