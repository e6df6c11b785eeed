"""Whether a tree's own numbers agree with each other, where its gradients are unknown."""

from fractions import Fraction

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.results.findings import Finding, passed
from refcart.formats.ensemble import UNIT_ROUNDOFF, Indices

_ROUNDINGS = 32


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
