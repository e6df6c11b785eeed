"""The numbers that a tree reports: values, gains, covers and counts [boost.numbers]."""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.formulas import OWN_ERROR, PartSums, StepFormulas
from refcart.auditing.boosting.tree import GradientSums
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.exact import exact_text, nearest_double
from refcart.formats.ensemble import UNIT_ROUNDOFF, Flags, Floats, Indices

_ROUNDINGS = 32


class NumberCheck(NodeCheck):
    """One kind of number that is computed from the gradients."""

    needs = "gradients"
    subject: str

    @property
    @abstractmethod
    def reported(self) -> Any:
        """The library's number at each node, or None if it keeps none."""

    @abstractmethod
    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        """The numbers in doubles, their own error, and the most that the library's may differ."""

    @abstractmethod
    def exactly(self, node: int) -> tuple[Fraction, str]:
        """The exact number, and its working."""

    def is_tolerated(self, nodes: Indices, distance: Floats) -> Flags | bool:
        """Whether a number that is this far out surely does no harm."""
        return True

    def loss(self, node: int, observed: Fraction) -> Fraction | None:
        """What the observed number adds to the loss, if any prediction uses it."""
        return None

    def applies(self) -> bool:
        return self.reported is not None

    def _is_printed(self, nodes: Indices) -> Any:
        return (self.tree.traits.printed_digits is not None) & ~self.tree.is_leaf[nodes]

    def _as_stored(self, nodes: Indices, values: Floats) -> Floats:
        values = values.astype(self.tree.traits.arithmetic).astype(np.float64)
        printed, digits = self._is_printed(nodes), self.tree.traits.printed_digits
        values[printed] = [float(f"{each:.{digits}g}") for each in values[printed].tolist()]
        return values

    def _bound(self, nodes: Indices, values: Floats, error: Any) -> Floats:
        """The error of the computation, plus that of storing its result."""
        traits = self.tree.traits
        printing = 0.5 * 10.0 ** (1 - (traits.printed_digits or 1)) + 2 * UNIT_ROUNDOFF["float32"]
        storing = UNIT_ROUNDOFF[traits.arithmetic] + printing * self._is_printed(nodes)
        tiny = np.finfo(traits.arithmetic).tiny + 1e-35 * bool(traits.printed_digits)
        return np.asarray(error + storing * (abs(values) + error) + tiny)

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        if self.tree.value_sums.gradients.exact_S is not None:
            return {}  # The doubles are on the grid, and the exact numbers are not.
        observed, (values, own, error) = self.reported[nodes], self.estimates(nodes)
        low, high = self._as_stored(nodes, values - own), self._as_stored(nodes, values + own)
        distance, bound = abs(observed - values) + own, self._bound(nodes, values, error)
        is_harmless = self.is_tolerated(nodes, distance)
        is_near = (distance <= bound * (1 - OWN_ERROR)) & np.isfinite(bound)
        return {
            "exact": is_harmless & (low == observed) & (high == observed),
            "rounding": is_harmless & is_near & ((observed < low) | (observed > high)),
        }

    def judge(self, node: int) -> Finding:
        nodes, observed = np.array([node]), float(self.reported[node])
        exact, working = self.exactly(node)
        loss = self.loss(node, Fraction(observed)) if np.isfinite(observed) else None
        is_nearest = observed == self._as_stored(nodes, np.array([nearest_double(exact)]))[0]
        if is_nearest and (loss is None or loss <= self.tree.tolerated[node]):
            return passed(self.rule)
        said = wording.as_stored(self.tree, observed), exact_text(exact)
        message = f"{self.subject} is reported as {said[0]}. {working}."
        values, _, error = self.estimates(nodes)
        bound = float(self._bound(nodes, values, error)[0])
        if np.isfinite(observed) and abs(Fraction(observed) - exact) <= bound:
            return self.within_bound(node, bound, message, *said, loss)
        return self.finding(node, "wrong", "wrong-number", message, *said, loss)


class _ValueCheck(NumberCheck):
    """A value is the node's step, times a rate, plus any starting score that the tree holds."""

    subject = "Its value"

    @property
    @abstractmethod
    def inputs(self) -> tuple[GradientSums, Fraction]:
        """The sums and the rate that the values come from."""

    @cached_property
    def _has_no_step(self) -> bool:
        """Whether the tree is a lone root that the library leaves at 0 [boost.lone-root]."""
        tree = self.tree
        if not tree.is_leaf[0] or tree.traits.first_order_splits:
            return False
        margin = tree.sums.nodes.W_error[0] * (1 if self.reported[0] == 0 else -1)
        return tree.traits.root_is_zero or tree.sums.nodes.W[0] < tree.min_hessian + margin

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        tree, part, rate = self.tree, self.inputs[0].at(nodes), float(self.inputs[1])
        added = tree.added_l2[np.array(tree.parents)[nodes]] * (nodes > 0)
        formulas = self.search.formulas.with_l2(added)
        steps, errors = np.nan_to_num(formulas.step(part.S, part.W)), formulas.step_error(part)
        if self._has_no_step:
            steps, errors = 0 * steps, 0.0
        error = rate * (errors + formulas.setting_error * abs(steps))
        if offset := tree.offset:
            error += tree.training.start_error + 2 * OWN_ERROR * abs(offset)
        return rate * steps + offset, OWN_ERROR * (rate * abs(steps) + abs(offset)), error

    def _exact_inputs(self, node: int) -> tuple[StepFormulas, PartSums]:
        tree = self.tree
        added = Fraction(tree.added_l2[tree.parents[node]] if node else 0)
        return tree.formulas.with_l2(added), self.inputs[0].part(tree.rows(node))

    def exactly(self, node: int) -> tuple[Fraction, str]:
        (formulas, part), rate, offset = self._exact_inputs(node), self.inputs[1], self.tree.offset
        if self._has_no_step:
            due = f"the starting score, {offset!r}" if offset else "0"
            return Fraction(offset), f"{wording.sums(part)}. This lone root must be {due}"
        value = rate * formulas.step(part.S, part.W) + Fraction(offset)
        return value, wording.value_working(formulas, part, rate, offset)


class LeafValueCheck(_ValueCheck):
    rule, decides = "boost.value", True

    @property
    def inputs(self) -> tuple[GradientSums, Fraction]:
        return self.tree.value_sums, self.tree.rate

    @property
    def reported(self) -> Any:
        return self.tree.stored.value[:, 0]

    def nodes(self) -> Indices:
        return self.tree.reached(self.tree.leaves)

    def is_tolerated(self, nodes: Indices, distance: Floats) -> Flags | bool:
        tree, settings, part = self.tree, self.settings, self.tree.value_sums.at(nodes)
        moved = distance / float(tree.rate)
        slope = 4 * float(settings.l1) + 2 * abs(part.S) * bool(settings.max_step)
        divisor = part.W + float(settings.l2) + tree.added_l2.max()
        return np.asarray(2 * moved * (divisor * moved + slope) <= tree.tolerated[nodes])

    def loss(self, node: int, observed: Fraction) -> Fraction | None:
        if self._has_no_step or not self.tree.rate:
            return None
        formulas, part = self._exact_inputs(node)
        return abs(formulas.regret(part, (observed - Fraction(self.tree.offset)) / self.tree.rate))


class InnerValueCheck(_ValueCheck):
    rule = "boost.inner-value"

    @property
    def inputs(self) -> tuple[GradientSums, Fraction]:
        tree = self.tree
        return tree.sums, tree.rate if tree.traits.scales_inner_values else Fraction(1)

    @property
    def reported(self) -> Any:
        stored = self.tree.stored
        values = stored.value[:, 0] if stored.unscaled is None else stored.unscaled
        return None if np.isnan(values[self.nodes()]).all() else values

    def nodes(self) -> Indices:
        return super().nodes()[int(self.tree.traits.root_is_zero) :]


class GainCheck(NumberCheck):
    rule, subject = "boost.gain", "Its gain"

    @property
    def reported(self) -> Any:
        return self.tree.stored.gain

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        tree, search = self.tree, self.search
        own = search.scores[nodes] * ((nodes > 0) | (not tree.traits.omits_root_score))
        below = search.formulas.with_l2(tree.added_l2[nodes])
        left, right = below.score_error(tree.sums.at(tree.children[:, nodes]))
        error = search.formulas.score_error(tree.sums.at(nodes)) + left + right
        split = search.split_scores[nodes]
        return split - own, OWN_ERROR * (split + own), error + 2 * tree.min_gain_error

    def exactly(self, node: int) -> tuple[Fraction, str]:
        gain = self.search.own_gain(node)
        exact, working = gain.exact, wording.gain_working(self.tree, gain)
        if not node and self.tree.traits.omits_root_score:
            exact += gain.scores[2]
            working += ". At a root the last term is left out, which gives "
            working += wording.with_decimal(exact)
        return exact, working


class CoverCheck(NumberCheck):
    rule, subject = "boost.cover", "Its cover"

    @property
    def reported(self) -> Any:
        return self.tree.stored.cover

    def nodes(self) -> Indices:
        omits_root = self.tree.traits.root_is_zero and self.reported[0] == 0
        return np.flatnonzero(self.tree.n)[int(omits_root) :]

    def estimates(self, nodes: Indices) -> tuple[Floats, Any, Any]:
        part = self.tree.sums.at(nodes)
        return part.W, 0.0, part.W_error

    def exactly(self, node: int) -> tuple[Fraction, str]:
        part = self.tree.sums.part(self.tree.rows(node))
        return part.W, f"It is H, the sum of the Hessians: {wording.sums(part)}"


class CountCheck(NodeCheck):
    rule, needs = "boost.count", "rows"

    @property
    def reported(self) -> Any:
        return self.tree.stored.count

    def applies(self) -> bool:
        """LightGBM may leave the count of a lone root at 0."""
        return self.reported is not None and not (self.tree.is_leaf[0] and self.reported[0] == 0)

    def nodes(self) -> Indices:
        return np.arange(len(self.reported))

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        return {"exact": self.reported == self.tree.n}

    def judge(self, node: int) -> Finding:
        observed, due = f"{self.reported[node]:.0f}", f"{self.tree.n[node]:.0f}"
        if observed == due:
            return passed(self.rule)
        message = f"It reports {observed} rows, and {due} reach it."
        return self.finding(node, "wrong", "wrong-number", message, observed, due)


class ConsistencyCheck(NodeCheck):
    rule, needs = "boost.consistent", "steps"

    def applies(self) -> bool:
        tree, stored = self.tree, self.tree.stored
        if tree.training.knows("gradients") or stored.cover is None or stored.gain is None:
            return False
        return tree.rate > 0 and not (self.settings.max_step or tree.offset or tree.added_l2.any())

    def nodes(self) -> Indices:
        return self.tree.inner[int(self.tree.traits.root_is_zero) :]

    def judge(self, node: int) -> Finding:
        fault = self._fault(node)
        return self.finding(node, "wrong", "mismatch", fault) if fault else passed(self.rule)

    def _step(self, node: int) -> Fraction:
        tree, stored = self.tree, self.tree.stored
        if tree.is_leaf[node] or stored.unscaled is None:
            return Fraction(stored.value[node, 0]) / tree.rate
        return Fraction(stored.unscaled[node])

    def _fault(self, node: int) -> str | None:
        tree, settings, stored = self.tree, self.settings, self.tree.stored
        assert stored.cover is not None and stored.gain is not None
        nodes = [*tree.children[:, node], node]
        covers, gain = stored.cover[nodes], stored.gain[node]
        if not np.isfinite([*covers, gain, *stored.value[nodes, 0][tree.is_leaf[nodes]]]).all():
            return "A gain, a cover or a value here is not a finite number."
        error = _ROUNDINGS * UNIT_ROUNDOFF["float32"] + 3 * settings.setting_error
        if digits := tree.traits.printed_digits:
            error += 2 * 10.0 ** (1 - digits)
        left, right, whole = map(Fraction, covers)
        if abs(left + right - whole) > error * whole:
            said = (wording.as_stored(tree, each) for each in covers)
            return "The covers of its children are {} and {}, and its own is {}.".format(*said)
        if min(left, right) < settings.min_hessian * (1 - Fraction(error)):
            least = wording.number(settings.min_hessian)
            return f"The cover of a child is under the least H, which is {least}."
        scores = [(Fraction(stored.cover[k]) + settings.l2) * self._step(k) ** 2 for k in nodes]
        due = scores[0] + scores[1] - scores[2]
        if abs(due - Fraction(gain)) <= error * sum(scores):
            return None
        return (
            f"Its gain is reported as {wording.as_stored(tree, gain)}. With a step s, a node "
            "scores (H + λ) s², so the stored values and covers give "
            f"{'{} + {} - {}'.format(*map(wording.number, scores))} = {wording.number(due)}."
        )
