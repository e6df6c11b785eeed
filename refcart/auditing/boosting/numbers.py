"""The numbers that a tree reports: values, gains, covers and counts [boost.numbers]."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, by_rounding, screened
from refcart.auditing.boosting.formulas import SCREEN, PartSums, StepFormulas
from refcart.auditing.boosting.grown import GradientSums
from refcart.auditing.boosting.recipe import unit
from refcart.auditing.results.findings import Finding, passed
from refcart.exact import exact_text, nearest_double
from refcart.formats.ensemble import Flags, Floats, Indices


class Number(ABC):
    """One kind of number, at many nodes in doubles and at one node exactly."""

    rule: str
    what: str
    decides = False

    def __init__(self, at: Context) -> None:
        self.at, self.grown, self.tree = at, at.grown, at.grown.tree

    @abstractmethod
    def reported(self) -> tuple[Indices, Floats | None]:
        """The nodes that have it, and the library's numbers for all nodes."""

    @abstractmethod
    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        """The numbers, their own error, and the most by which the library's may differ."""

    @abstractmethod
    def exactly(self, node: int) -> tuple[Fraction, str]:
        """The number, and its working."""

    def is_cheap(self, nodes: Indices, distance: Floats) -> Flags | bool:
        return True

    def loss(self, node: int, observed: Fraction) -> Fraction | None:
        return None

    def is_printed(self, nodes: Any) -> Any:
        return (self.grown.habits.printed_digits is not None) & ~self.grown.is_leaf[nodes]

    def kept(self, nodes: Indices, values: Floats) -> Floats:
        """As the library would store these numbers."""
        values = values.astype(self.grown.habits.arithmetic).astype(np.float64)
        printed, digits = self.is_printed(nodes), self.grown.habits.printed_digits
        values[printed] = [float(f"{each:.{digits}g}") for each in values[printed].tolist()]
        return values

    def slack(self, nodes: Indices, values: Floats, error: Any) -> Floats:
        habits = self.grown.habits
        printing = 0.5 * 10.0 ** (1 - (habits.printed_digits or 1)) + 2 * unit("float32")
        storing = unit(habits.arithmetic) + printing * self.is_printed(nodes)
        tiny = np.finfo(habits.arithmetic).tiny + 1e-35 * bool(habits.printed_digits)
        return np.asarray(error + storing * (abs(values) + error) + tiny)

    def screen(self) -> Screened:
        nodes, reported = self.reported()
        if reported is None:
            return screened(nodes[:0], np.zeros(0, dtype=bool))
        observed, (values, own, error) = reported[nodes], self.estimates(nodes)
        low, high = self.kept(nodes, values - own), self.kept(nodes, values + own)
        distance, slack = abs(observed - values) + own, self.slack(nodes, values, error)
        is_plain = self.is_cheap(nodes, distance) & np.bool_(not self.is_spared())
        is_near = (distance <= slack * (1 - SCREEN)) & np.isfinite(slack)
        is_near &= (observed < low) | (observed > high)
        is_exact = (low == observed) & (high == observed)
        return screened(nodes, is_plain & is_exact, rounding=is_plain & is_near)

    def is_spared(self) -> bool:
        return self.grown.for_values.of.is_spared

    def judge(self, node: int) -> Finding:
        nodes, reported = np.array([node]), self.reported()[1]
        assert reported is not None
        observed, (exact, working) = float(reported[node]), self.exactly(node)
        loss = self.loss(node, Fraction(observed)) if np.isfinite(observed) else None
        is_nearest = observed == self.kept(nodes, np.array([nearest_double(exact)]))[0]
        if is_nearest and (loss is None or loss <= self.grown.cheap[node]):
            return passed(self.rule)
        said = wording.stored(self.grown, observed), exact_text(exact)
        message = f"{self.what} is reported as {said[0]}. {working}."
        values, _, error = self.estimates(nodes)
        slack = float(self.slack(nodes, values, error)[0])
        if np.isfinite(observed) and abs(Fraction(observed) - exact) <= slack:
            return self.at.finding(self.rule, node, *by_rounding(slack), message, *said, loss)
        return self.at.finding(self.rule, node, "wrong", "wrong-number", message, *said, loss)


class LeafValue(Number):
    rule, what, decides = "boost.value", "Its value", True

    @property
    def sums(self) -> GradientSums:
        return self.grown.for_values

    @property
    def rate(self) -> Fraction:
        return self.grown.rate

    @property
    def offset(self) -> float:
        grown = self.grown
        if grown.is_leaf[0] and grown.training.first_leaves is not None and not grown.round.number:
            return float(grown.training.first_leaves[self.tree.output])
        return grown.offset

    def reported(self) -> tuple[Indices, Floats | None]:
        return self.at.leaves, self.tree.value[:, 0]

    def _lone_root_is_zero(self) -> bool:
        """[boost.lone-root]"""
        grown, nodes = self.grown, self.sums.nodes
        if not grown.is_leaf[0] or grown.habits.first_order_splits:
            return False
        margin = nodes.W_error[0] * (1 if self.tree.value[0, 0] == 0 else -1)
        return grown.habits.root_is_zero or nodes.W[0] < grown.limits[1] + margin

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        grown, part = self.grown, self.sums.at(nodes)
        added = grown.l2_below[np.array(grown.parents)[nodes]] * (nodes > 0)
        formulas, rate = grown.formulas.in_doubles().with_l2(added), float(self.rate)
        steps, errors = np.nan_to_num(formulas.step(part.S, part.W)), formulas.step_error(part)
        if self._lone_root_is_zero():
            steps, errors = 0 * steps, 0.0
        error = rate * (errors + formulas.setting_error * abs(steps))
        if self.offset:
            error += grown.training.start_error + 2 * SCREEN * abs(self.offset)
        return rate * steps + self.offset, SCREEN * (rate * abs(steps) + abs(self.offset)), error

    def _formulas(self, node: int) -> StepFormulas:
        grown = self.grown
        return grown.formulas.with_l2(Fraction(grown.l2_below[grown.parents[node]] if node else 0))

    def _part(self, node: int) -> PartSums:
        return self.sums.part(self.grown.rows(node))

    def exactly(self, node: int) -> tuple[Fraction, str]:
        formulas, part = self._formulas(node), self._part(node)
        if self._lone_root_is_zero():
            due = f"the starting score, {self.offset!r}" if self.offset else "0"
            return Fraction(self.offset), f"{wording.sums(part)}. This lone root must be {due}"
        value = self.rate * formulas.step(part.S, part.W) + Fraction(self.offset)
        return value, wording.value_working(formulas, part, self.rate, self.offset)

    def is_cheap(self, nodes: Indices, distance: Floats) -> Flags | bool:
        recipe, part = self.grown.recipe, self.sums.at(nodes)
        moved = distance / float(self.rate)
        slope = 4 * float(recipe.l1) + 2 * abs(part.S) * bool(recipe.max_step)
        divisor = part.W + float(recipe.l2) + self.grown.l2_below.max()
        return np.asarray(2 * moved * (divisor * moved + slope) <= self.grown.cheap[nodes])

    def loss(self, node: int, observed: Fraction) -> Fraction | None:
        if self._lone_root_is_zero() or not self.rate:
            return None
        step = (observed - Fraction(self.offset)) / self.rate
        return abs(self._formulas(node).regret(self._part(node), step))


class InnerValue(LeafValue):
    """No prediction uses it, so it costs nothing."""

    rule, decides = "boost.inner-value", False

    @property
    def sums(self) -> GradientSums:
        return self.grown.for_splits

    @property
    def rate(self) -> Fraction:
        return self.grown.rate if self.grown.habits.inner_values == "scaled" else Fraction(1)

    def reported(self) -> tuple[Indices, Floats | None]:
        nodes = self.at.inner[int(self.grown.habits.root_is_zero) :]
        values = self.tree.value[:, 0] if self.tree.unscaled is None else self.tree.unscaled
        return nodes, None if np.isnan(values[nodes]).all() else values

    is_cheap, loss = Number.is_cheap, Number.loss


class ReportedGain(Number):
    rule, what = "boost.gain", "Its gain"

    def reported(self) -> tuple[Indices, Floats | None]:
        return self.at.inner, self.tree.gain

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        search, grown = self.at.search, self.grown
        scores = search.scores[nodes] * ((nodes > 0) | (not grown.habits.root_gain_is_merit))
        below = search.formulas.with_l2(grown.l2_below[nodes])
        sides = (search.sums.at(side[nodes]) for side in (self.tree.left, self.tree.right))
        error = sum(
            map(below.score_error, sides), search.formulas.score_error(search.sums.at(nodes))
        )
        merits = search.merits[nodes]
        return merits - scores, SCREEN * (merits + scores), error + 2 * search.limit_error

    def exactly(self, node: int) -> tuple[Fraction, str]:
        gain = self.at.own_gain(node)
        exact, working = gain.exact, wording.gain_working(self.grown, gain)
        if not node and self.grown.habits.root_gain_is_merit:
            exact += self.grown.formulas.score(
                gain.left.S + gain.right.S, gain.left.W + gain.right.W
            )
            working += f". At a root the last term is left out, which gives {wording.result(exact)}"
        return exact, working


class Cover(Number):
    rule, what = "boost.cover", "Its cover"

    def reported(self) -> tuple[Indices, Floats | None]:
        nodes, cover = np.flatnonzero(self.grown.n), self.tree.cover
        is_left_out = cover is not None and self.grown.habits.root_is_zero and cover[0] == 0
        return nodes[int(is_left_out) :], cover

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        part = self.grown.for_splits.at(nodes)
        return part.W, 0.0, part.W_error

    def exactly(self, node: int) -> tuple[Fraction, str]:
        part = self.grown.for_splits.part(self.grown.rows(node))
        return part.W, f"It is H, the sum of the Hessians: {wording.sums(part)}"


def _screen_count(at: Context) -> Screened:
    grown, count = at.grown, at.grown.tree.count
    if count is None or (grown.is_leaf[0] and count[0] == 0):
        return screened(at.inner[:0], np.zeros(0, dtype=bool))
    return screened(np.arange(len(count)), count == grown.n)


def _judge_count(at: Context, node: int) -> Finding:
    assert at.grown.tree.count is not None
    said = f"{at.grown.tree.count[node]:.0f}", f"{at.grown.n[node]:.0f}"
    if said[0] == said[1]:
        return passed("boost.count")
    message = "It reports {} rows, and {} reach it.".format(*said)
    return at.finding("boost.count", node, "wrong", "wrong-number", message, *said)


def _check(kind: type[Number]) -> RoundCheck:
    def judge(at: Context, node: int) -> Finding:
        return kind(at).judge(node)

    return RoundCheck(kind.rule, "numbers", lambda at: kind(at).screen(), judge, kind.decides)


COUNT_CHECK = RoundCheck("boost.count", "numbers", _screen_count, _judge_count)
NUMBER_CHECKS = tuple(map(_check, (LeafValue, InnerValue, ReportedGain, Cover)))
