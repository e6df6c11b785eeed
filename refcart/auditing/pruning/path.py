"""Judging a pruning path as a function of α [audit.path]."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import count
from typing import Any

from refcart.auditing.bounds.tree import step_errors, total_error
from refcart.auditing.following import Followed, unsound
from refcart.auditing.pruning import path_wording as say
from refcart.auditing.pruning.path_wording import Departure, PathEntry
from refcart.auditing.results.departures import (
    explained,
    is_correctly_rounded,
    is_within,
    shown,
    unexplained,
)
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.pruning.path import Step
from refcart.exact import Exact, Number, brief_text, exact_text
from refcart.exact.sums import Deferred, if_short
from refcart.formats.documents import StepDocument
from refcart.formats.reading import read_number

_RULE = "prune.weakest-link"
# Where the slack spans more steps than this, an entry is not matched to one of its own.
_MOST_NEAR_STEPS = 50


def judge_path(tree: Followed, reported: Sequence[StepDocument]) -> Iterator[Finding]:
    if not tree.is_sound:
        yield unsound(_RULE)
        return
    entries = [
        PathEntry(step, alpha, step.leaves, None if step.risk is None else read_number(step.risk))
        for step in reported
        if not isinstance(alpha := read_number(step.alpha), float)
    ]
    if not entries or len(entries) < len(reported):
        message = "The path must have an entry, and each α must be a finite number."
        observed = shown([step.alpha for step in reported[:5]])
        yield unexplained(tree.doubt, _RULE, "wrong-alpha", message, observed, "0, ...")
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

    def __init__(self, tree: Followed, entries: list[PathEntry]) -> None:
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
        return unexplained(self.tree.doubt, rule, "wrong-alpha", *said)

    def entry(self, k: int) -> Finding:
        """The tree of entry k must be optimal from its α up to the next entry's."""
        finding = self._judged(k)
        if finding.verdict in ("wrong", "unchecked") and not self._has_full_slack:
            self._has_full_slack, self.slack = True, _slacks(self.tree, self._alphas)
            self.risk_slack = 3 * total_error(self.tree, pruning=True)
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
            return unexplained(self.tree.doubt, _RULE, *departure)
        low, high = self._risks_with(entry.leaves, smallest, largest)
        if entry.risk is not None and not is_within(entry.risk, low, high, self.risk_slack):
            risk = shown(entry.written.risk)
            said = f"Entry {k} has risk {risk}; exactly it is {brief_text(high)}.", risk
            return unexplained(self.tree.doubt, "prune.risk", "wrong-number", *said, _text(high))
        return self._closeness(k, following, smallest)

    def _at(self, alpha: Exact) -> Step:
        return self.path.at(max(alpha, Fraction(0)))

    def _before(self, following: PathEntry | None) -> Step | None:
        """The optimal tree just before the next entry can be due; None for T_max, below α = 0."""
        if following is None:
            return self.path[-1]
        if (end := following.alpha - self.slack[following.alpha]) <= 0:
            return None
        step = self.path.at(end)
        return self.path[step.index - 1] if step.alpha == end else step

    def _departure(
        self, k: int, following: PathEntry | None, smallest: Step, largest: Step | None
    ) -> Departure | None:
        path, entry, most = self.path, self.entries[k], self.tree.n_leaves
        slack = self.slack[entry.alpha]
        if following and following.alpha + self.slack[following.alpha] + slack < entry.alpha:
            return say.falling(entry, following)
        if self._size_against(entry, smallest) < 0:
            due = (step for step in path[smallest.index :] if self._size_against(entry, step) >= 0)
            return say.too_early(path, entry, smallest, next(due, None))
        if largest and self._size_against(entry, largest) > 0:
            return say.too_late(path, entry, following, largest)
        if largest and largest.index > smallest.index:
            return say.missed_step(path, entry, path[smallest.index + 1])
        if k > self.first and entry.leaves is None and smallest.alpha + slack < entry.alpha:
            return say.idle_step(path, entry, smallest)
        if entry.leaves is not None and entry.leaves > most:
            message = f"Entry {k} has {entry.size_text}, and the tree has {most}."
            return Departure("wrong-leaves", message, str(entry.leaves), str(most))
        return None

    def _size_against(self, entry: PathEntry, exact: Step) -> int:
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

    def _closeness(self, k: int, following: PathEntry | None, smallest: Step) -> Finding:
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
        return explained(_RULE, "float-error", message, observed, _text(exact))


def _text(exact: Number) -> str:
    """The exact text of a number, or a rounded one if only its bounds are known."""
    return brief_text(exact) if isinstance(exact, Deferred) else exact_text(exact)


def _slacks(tree: Followed, alphas: list[Exact]) -> dict[Exact, Fraction]:
    """For each α, the largest error of a step whose error reaches that far [bound.path]."""
    waiting, slacks = sorted(set(alphas)), dict[Exact, Fraction]()
    for error, k in sorted(zip(tree.once(step_errors), count(), strict=False), reverse=True):
        alpha = tree.path[k].alpha
        start, end = bisect_left(waiting, alpha - error), bisect_right(waiting, alpha + error)
        slacks |= dict.fromkeys(waiting[start:end], error)
        del waiting[start:end]
    return slacks | dict.fromkeys(waiting, Fraction(0))
