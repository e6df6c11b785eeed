"""A node's step and score, and how far a library's own may be from them [bound.boost]."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from refcart.cart.criteria.rounding import Amount, larger, smaller
from refcart.cart.criteria.second_order import Penalty

OWN_ERROR = 2.0**-48
"""The relative error of refcart's own doubles in a score or a step, with much to spare."""
_ROUNDINGS = 8


class PartSums(NamedTuple):
    """S = -G, W = H and the number of some rows: fractions for one part, or arrays for many."""

    S: Amount
    W: Amount
    n: Amount
    S_error: Any
    W_error: Any


class StepFormulas(NamedTuple):
    """The formulas of [impurity.second-order], with a limit on the size of a step."""

    penalty: Penalty
    max_step: Amount
    unit: float = 0.0
    """The relative error of one of the library's operations."""
    setting_error: float = 0.0

    def in_doubles(self) -> "StepFormulas":
        penalty = Penalty(*map(float, self.penalty))
        return self._replace(penalty=penalty, max_step=float(self.max_step))

    def with_l2(self, added: Amount) -> "StepFormulas":
        return self._replace(penalty=Penalty(self.penalty.l2 + added, self.penalty.l1))

    def step(self, S: Amount, W: Amount) -> Amount:
        if isinstance(W, Fraction) and not W + self.penalty.l2:
            return Fraction(0)
        step = self.penalty.step(S, W)
        return larger(-self.max_step, smaller(step, self.max_step)) if self.max_step else step

    def score(self, S: Amount, W: Amount) -> Amount:
        if not (self.max_step or isinstance(W, Fraction)):
            return self.penalty.score(S, W)
        step = self.step(S, W)
        return step * (2 * self.penalty.shrunk(S) - (W + self.penalty.l2) * step)

    def regret(self, part: PartSums, step: Fraction) -> Fraction:
        """What taking this step, and not the best one, adds to the loss."""
        loss = step * ((part.W + self.penalty.l2) * step - 2 * part.S)
        return Fraction(loss + 2 * self.penalty.l1 * abs(step) + self.score(part.S, part.W))

    def step_error(self, part: PartSums) -> Any:
        """A bound on the error of the step. It is infinite where H + λ may be lost in rounding."""
        s, sum_error, D, D_error = self._terms(part)
        return _quotient(sum_error + s * D_error, D, D_error) + self._rounding * s

    def score_error(self, part: PartSums) -> Any:
        s, sum_error, D, D_error = self._terms(part)
        top = sum_error * (2 * s * D + sum_error) + s**2 * D * D_error
        return _quotient(top, D, D_error) + self._rounding * s**2 * D

    @property
    def _rounding(self) -> float:
        return _ROUNDINGS * self.unit * (2 if self.max_step else 1) + 2 * OWN_ERROR

    def _terms(self, part: PartSums) -> tuple[Any, Any, Any, Any]:
        """s, δG, D and δD of [bound.boost]."""
        S, W, l2, l1 = (np.asarray(x, np.float64) for x in (part.S, part.W, *self.penalty))
        relative = self.unit + self.setting_error
        s = _quotient(np.maximum(abs(S) - l1, 0), W + l2, 0, otherwise=0.0)
        return s, part.S_error + relative * l1, W + l2, part.W_error + relative * l2


def _quotient(top: Any, divisor: Any, error: Any, otherwise: float = np.inf) -> Any:
    """The greatest top / divisor, where the divisor is more than twice its error."""
    holds = divisor > 2 * error
    return np.where(holds, top / np.where(holds, divisor - error, 1), otherwise)
