"""Judging a pruning path as a function of α [audit.path]."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import floor

from refcart.auditing.following import UNSOUND, Followed
from refcart.auditing.report import Finding, passed
from refcart.auditing.verdicts import is_correctly_rounded, is_within, shown, unexplained
from refcart.cart.pruning import Step
from refcart.exact import Exact, brief_text, decimal_text, divide, enclose, exact_text
from refcart.formats.documents import StepDocument
from refcart.formats.reading import read_number

_RULE = "prune.weakest-link"


def judge_path(tree: Followed, reported: Sequence[StepDocument]) -> Iterator[Finding]:
    if not tree.is_sound:
        yield Finding(_RULE, "unchecked", "unsound-tree", UNSOUND)
        return
    doubt = tree.doubt
    alphas = [read_number(step.alpha) for step in reported]
    finite = [alpha for alpha in alphas if not isinstance(alpha, float)]
    if not reported or len(finite) < len(alphas):
        message = "The path must have an entry, and each α must be a finite number."
        yield unexplained(doubt, _RULE, "wrong-alpha", message, str(alphas[:5]), "0, ...")
        return
    judge = _PathJudge(tree, reported, finite)
    yield judge.start()
    if judge.first:
        message = "The steps below the pruning α cannot be checked without the unpruned tree."
        yield Finding(_RULE, "unchecked", "pruned-away", message)
    for k in range(judge.first, len(reported)):
        yield judge.entry(k).about(k)


class _PathJudge:
    def __init__(self, tree: Followed, steps: Sequence[StepDocument], alphas: list[Exact]) -> None:
        self.tree = tree
        self.path = tree.path
        self.steps = steps
        self.alphas = alphas
        self.arithmetic = tree.case.arithmetic
        self.slack = self.arithmetic.alpha_slack
        self.doubt = tree.doubt
        self.precision = tree.case.dialect.arithmetic
        self.first = 0
        """The entry of the tree itself. A pruned tree may come with the path from before."""
        if tree.alpha is not None:
            reached = (k for k, alpha in enumerate(alphas) if alpha <= tree.alpha + self.slack)
            self.first = max(reached, default=0)

    @cached_property
    def risk_slack(self) -> Fraction:
        return 3 * self.tree.total_error(self.tree.case.settings.pruning_criterion)

    def start(self) -> Finding:
        """A path starts at 0, or no later than the α at which the tree was pruned."""
        rule, first = "prune.first-tree", self.alphas[0]
        latest = self.tree.case.alpha or Fraction(0)
        if 0 <= first <= latest:
            return passed(rule)
        message = f"The path starts at α = {shown(self.steps[0].alpha)}, not at 0."
        if is_within(first, Fraction(0), latest, self.slack):
            return Finding(
                rule, "rounding", "float-error", message, shown(self.steps[0].alpha), "0"
            )
        return unexplained(
            self.doubt, rule, "wrong-alpha", message, shown(self.steps[0].alpha), "0"
        )

    def _at(self, alpha: Exact | None) -> Step | None:
        """T(α); None stands for T_max below 0, and is given for an infinite α."""
        return self.path[-1] if alpha is None else self.path.at(alpha) if alpha >= 0 else None

    def entry(self, k: int) -> Finding:
        """The tree of entry k must be optimal from its α up to the next entry's."""
        step, alpha = self.steps[k], self.alphas[k]
        following = self.alphas[k + 1] if k + 1 < len(self.alphas) else None
        if following is not None and following + 2 * self.slack < alpha:
            message = f"α falls from {shown(step.alpha)} to {shown(self.steps[k + 1].alpha)}."
            return unexplained(
                self.doubt, _RULE, "wrong-alpha", message, shown(step.alpha), "rising"
            )
        if k == self.first and self.tree.alpha is not None:
            alpha = max(alpha, self.tree.alpha)
        smallest = self._at(alpha + self.slack) or self.path[0]
        largest = self._at(None if following is None else following - self.slack)
        if following is not None and not self.slack and largest and largest.alpha == following:
            largest = self.path[largest.index - 1] if largest.index else None
        if self._size_against(step, smallest) < 0:
            return self._too_early(k, smallest)
        if largest and self._size_against(step, largest) > 0:
            return self._too_late(k, largest)
        if largest and largest.index > smallest.index:
            missed = self.path[smallest.index + 1].alpha
            message = f"The path has no step at {self._alpha(missed)}."
            observed, exact = shown(step.alpha), exact_text(missed)
            return unexplained(self.doubt, _RULE, "wrong-alpha", message, observed, exact)
        if k > self.first and step.leaves is None and smallest.alpha + self.slack < alpha:
            message = f"The path has a step at {self._alpha(alpha)}, where nothing is pruned."
            observed, exact = shown(step.alpha), exact_text(smallest.alpha)
            return unexplained(self.doubt, _RULE, "wrong-alpha", message, observed, exact)
        most = self.tree.n_leaves
        if step.leaves is not None and step.leaves > most:
            message = f"Entry {k} has {step.leaves} leaves, and the tree has {most}."
            return Finding(_RULE, "wrong", "wrong-leaves", message, str(step.leaves), str(most))
        return self._numbers(k, smallest, largest)

    def _size_against(self, step: StepDocument, exact: Step) -> int:
        """The sign of its size less the exact tree's, by its leaves or else by its risk."""
        if step.leaves is not None:
            return step.leaves - exact.leaves
        risk = None if step.risk is None else read_number(step.risk)
        if risk is None or isinstance(risk, float):
            return 0
        return int(risk + self.risk_slack < exact.risk) - int(risk - self.risk_slack > exact.risk)

    def _too_early(self, k: int, optimal: Step) -> Finding:
        step, alpha = self.steps[k], self.alphas[k]
        due = next(
            (s for s in self.path[optimal.index :] if self._size_against(step, s) >= 0), None
        )
        if due is None:
            message = f"Entry {k} has {self._size(step)}, which no subtree of the path has."
            return unexplained(self.doubt, _RULE, "wrong-leaves", message, self._size(step), "")
        until = self.path[optimal.index + 1].alpha
        message = (
            f"The path reaches {self._size(step)} at {self._alpha(alpha)}; exactly, that is at "
            f"{self._alpha(due.alpha)}. {self._consequence(step, alpha, until, optimal)}"
        )
        observed, exact = shown(step.alpha), exact_text(due.alpha)
        return unexplained(self.doubt, _RULE, "pruned-too-early", message, observed, exact)

    def _too_late(self, k: int, optimal: Step) -> Finding:
        step, exact = self.steps[k], exact_text(optimal.alpha)
        if k + 1 == len(self.steps):
            message = f"The path ends with {self._size(step)}, not with the root alone."
            return unexplained(
                self.doubt, _RULE, "pruned-too-late", message, self._size(step), "1 leaf"
            )
        until, since = self.alphas[k + 1], max(optimal.alpha, self.alphas[k])
        message = (
            f"The path keeps {self._size(step)} until {self._alpha(until)}, but the optimal "
            f"tree has {optimal.leaves} from {self._alpha(optimal.alpha)}. "
            f"{self._consequence(step, since, until, optimal)}"
        )
        observed = shown(self.steps[k + 1].alpha)
        return unexplained(self.doubt, _RULE, "pruned-too-late", message, observed, exact)

    def _size(self, step: StepDocument) -> str:
        if step.leaves is None:
            return f"risk {shown(step.risk)}"
        return "1 leaf" if step.leaves == 1 else f"{step.leaves} leaves"

    def _alpha(self, alpha: Exact) -> str:
        root = self.path.risks[0]
        cp = f" (cp = {brief_text(divide(alpha, root), 5)})" if root else ""
        return f"α = {brief_text(alpha, 5)}{cp}".replace("= ≈", "≈ ")

    def _consequence(self, step: StepDocument, since: Exact, until: Exact, optimal: Step) -> str:
        root = self.path.risks[0]
        if step.leaves is None or not root or not 0 <= since < until:
            return ""
        cp = _plain_number_between(enclose(divide(since, root))[1], enclose(divide(until, root))[0])
        splits = f"{step.leaves - 1} split{'' if step.leaves == 2 else 's'}"
        best = optimal.leaves - 1
        return f"Pruning at cp = {cp} keeps {splits} where the optimal subtree has {best}."

    def _numbers(self, k: int, smallest: Step, largest: Step | None) -> Finding:
        """The entry fits the function of α. Are its numbers a step's own, or near enough?"""
        step, alpha = self.steps[k], self.alphas[k]
        risk = None if step.risk is None else read_number(step.risk)
        low, high = self._risks_with(step.leaves, smallest, largest)
        if risk is not None and not is_within(risk, low, high, self.risk_slack):
            message = f"Entry {k} has risk {shown(step.risk)}; exactly it is {brief_text(high)}."
            return unexplained(
                self.doubt,
                "prune.risk",
                "wrong-number",
                message,
                shown(step.risk),
                exact_text(high),
            )
        first = self._at(alpha - self.slack) or self.path[0]
        for exact in self.path[first.index : smallest.index + 1][:_MOST_NEAR_STEPS]:
            if is_correctly_rounded(alpha, exact.alpha, self.precision) or (
                k == self.first and alpha >= 0
            ):
                own_risk = risk is None or is_correctly_rounded(risk, exact.risk, self.precision)
                if step.leaves in (None, exact.leaves) and own_risk:
                    return passed(_RULE)
                if self.alphas[k + 1 : k + 2] == [alpha]:
                    message = (
                        f"α = {shown(step.alpha)} is repeated: tied links are pruned one at a time."
                    )
                    return Finding(
                        _RULE,
                        "tie",
                        "tied-links",
                        message,
                        self._size(step),
                        f"{exact.leaves} leaves",
                    )
        near = brief_text(smallest.alpha)
        message = f"Entry {k} (α = {shown(step.alpha)}) is the step at α = {near}, rounded."
        return Finding(
            _RULE, "rounding", "float-error", message, shown(step.alpha), exact_text(smallest.alpha)
        )

    def _risks_with(
        self, leaves: int | None, smallest: Step, largest: Step | None
    ) -> tuple[Exact, Exact]:
        """The risks that an optimal subtree can have; with known leaves, just one."""
        first = (largest or self.path[0]).index
        if leaves is None:
            ends = self.path[first].risk, smallest.risk
            return min(ends), max(ends)
        step = next(s for s in self.path[min(first, smallest.index) :] if s.leaves <= leaves)
        # Subtrees between two steps lie on the line whose slope is the later step's α.
        risk = step.risk - step.alpha * (leaves - step.leaves)
        return risk, risk


_MOST_NEAR_STEPS = 50


def _plain_number_between(low: Fraction, high: Fraction) -> str:
    """The midpoint, cut to the fewest decimal places that keep it above `low`."""
    middle = (low + high) / 2
    for places in range(400):
        if (cut := Fraction(floor(middle * 10**places), 10**places)) > low:
            return decimal_text(cut, places + 20)
    return decimal_text(middle, 17)
