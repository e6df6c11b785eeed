"""What a criterion is. A new one subclasses ClassCriterion, MeanCriterion or NumberCriterion.

It must give `name`, `rule`, `formula` and `score`. Every other fact has a default that is safe.

A criterion sees weights and targets as integers. A node's loss W(t) r(t) is
`unit * (own - score)`, where `own` is a sum over rows, and so the same for every split.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import add, mul, sub
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from refcart.cart.criteria.priors import Costs
from refcart.cart.criteria.rounding import Amount, Part, Totals, value_error
from refcart.data.table import Task, over_common_denominator
from refcart.exact import Exact, LogBase

Sums: TypeAlias = tuple[Any, ...]
Floats: TypeAlias = NDArray[Any]

ScoreForm: TypeAlias = Literal["squares", "x_ln_x", "least_loss", "medians"]
"""The score is Σ S²/W over its sums S; Σ c ln(c/W) over the class weights c; minus the least loss
of a label; or minus the sum of the distances from the median."""

# The values of s that spec/fast-search.md proves [fast.bound].
RATIONAL_SLOPE = 2**5
LOGARITHMIC_SLOPE = 2**10


class Domain(NamedTuple):
    """The targets that a criterion allows, in words and as a test of a number or an array."""

    allowed: str
    outside: str
    holds: Callable[[Any], Any]


class Tally:
    """The rows, the weight and a criterion's sums over some rows. Tallies add and subtract."""

    __slots__ = ("n", "sums", "weight")

    def __init__(self, n: int, weight: int, sums: Sums) -> None:
        self.n = n
        self.weight = weight
        self.sums = sums

    def __add__(self, other: "Tally") -> "Tally":
        sums = tuple(map(add, self.sums, other.sums))
        return Tally(self.n + other.n, self.weight + other.weight, sums)

    def __sub__(self, other: "Tally") -> "Tally":
        sums = tuple(map(sub, self.sums, other.sums))
        return Tally(self.n - other.n, self.weight - other.weight, sums)


class Scoring(ABC):
    """The exact arithmetic of a criterion, on one output or on several."""

    unit: Fraction

    @abstractmethod
    def sums(self, y: Sequence[Any], weights: Sequence[int]) -> Sums:
        """What must be added up over rows."""

    @abstractmethod
    def score(self, tally: Tally) -> Exact:
        """The part of the loss that depends on how rows are grouped, negated."""

    @abstractmethod
    def value(self, tally: Tally) -> Any:
        """What a leaf predicts: a number, or the index of a class."""

    def own(self, y: Sequence[Any], weights: Sequence[int]) -> Exact | int:
        return 0

    def mass(self, tally: Tally) -> Fraction | int:
        """The weight that p(t) is the share of."""
        return tally.weight

    def merit(self, left: Tally, right: Tally) -> Exact:
        """What a split maximises is this, less the `baseline` of the rows that it divides."""
        return self.score(left) + self.score(right)

    def baseline(self, whole: Tally) -> Exact:
        return self.score(whole)

    def admits(self, child: Tally) -> bool:
        return True

    def sorts_levels(self, whole: Tally) -> bool:
        """Whether every best subset is a cut of the levels in order of `level_key`."""
        return False

    def level_key(self, level: Tally, whole: Tally) -> Fraction:
        raise NotImplementedError


class Criterion(Scoring):
    """The scoring of one output, and all that the rest of refcart may ask about it."""

    name: ClassVar[str]
    task: ClassVar[Task]
    rule: ClassVar[str]
    """Its rule in spec/cart.md."""
    formula: ClassVar[str]
    """r(t) in the notation of symbols.py. `{w}` is a row's weight, `{size}` the node's, and `{log}`
    the logarithm in `log_base`."""
    symbol: ClassVar[str | None] = None
    """What a course writes in place of the r of r(t). Letters only."""
    merit_is_decrease: ClassVar[bool] = True
    """If not, it overrides `merit` and `baseline`, and gives a `merit_formula`."""
    merit_formula: ClassVar[str] = "ΔR"
    centre: ClassVar[str] = "value"
    """The word for m, the prediction of a numeric target: `mean`, `median` or `value`."""
    domain: ClassVar[Domain | None] = None
    needs_positive_target: ClassVar[bool] = False
    """Whether `admits` refuses a child that has no target above 0."""
    has_logarithms: ClassVar[bool] = False
    uses_log_base: ClassVar[bool] = False
    strictly_concave: ClassVar[bool] = False
    """Whether r(t) is strictly concave in the shares or the mean [split.sorted-levels]."""
    counts_errors: ClassVar[bool] = False
    """Whether r(t) is the expected loss of the node's label [prior.loss]."""
    uses_altered_priors: ClassVar[bool] = False
    """Whether splits are ranked under [prior.altered]."""
    by_distance: ClassVar[bool] = False
    """Whether a row's loss is a power of |y - m|, so that y -> a + by changes no split."""
    is_penalised: ClassVar[bool] = False
    """Whether it takes the settings of boosting, under which a split can raise the risk."""
    form: ClassVar[ScoreForm | None] = None
    """A form of the score for which the fast search, or a textbook, has a shorter way."""
    estimate_slope: ClassVar[int | None] = None
    """The s of [fast.bound], proved for `estimate_gain`. Without it the plain search is used."""

    @classmethod
    def measured_by(cls) -> type["Criterion"]:
        """The criterion whose impurities and risks it has, and so which prunes it."""
        return cls

    def loss_error(self, frame: Totals, part: Part) -> Amount:
        """E of [bound.loss]. Without it, no inexact result can be put down to rounding."""
        raise NotImplementedError

    def value_error(self, frame: Totals, own: Totals, part: Part) -> Amount:
        """V of [bound.values]."""
        return value_error(frame, own, part)

    @classmethod
    def has_rounding_bound(cls) -> bool:
        return cls.loss_error is not Criterion.loss_error

    def estimate_score(self, sums: Floats) -> Floats:
        """`score` in floats, from class weights, or from W and Σ w y, along the first axis."""
        raise NotImplementedError

    def estimate_gain(self, left: Floats, right: Floats) -> Floats:
        gain = self.estimate_score(left)
        gain += self.estimate_score(right)
        gain -= self.estimate_score(left + right)
        return gain


class ClassCriterion(Criterion):
    """Its sums are the weights of the classes."""

    task = "classification"
    uses_altered_priors = True

    def __init__(self, costs: Costs, log_base: LogBase) -> None:
        self.costs = costs
        self.log_base = log_base
        self.classes = range(len(costs.factors))
        altered, self._mass_unit = over_common_denominator(costs.altered, "priors")
        self._altered = altered.tolist() if any(a != 1 for a in costs.altered) else None
        self.unit = self._mass_unit

    def sums(self, y: Sequence[int], weights: Sequence[int]) -> Sums:
        totals = [0] * len(self.classes)
        for k, weight in zip(y, weights, strict=True):
            totals[k] += weight
        return tuple(totals)

    def masses(self, tally: Tally) -> Sequence[int]:
        """The class weights under the altered priors [prior.altered]."""
        return tally.sums if self._altered is None else list(map(mul, self._altered, tally.sums))

    def mass(self, tally: Tally) -> Fraction | int:
        return sum(self.masses(tally)) * self._mass_unit

    def expected_losses(self, tally: Tally) -> Sequence[Fraction | int]:
        """The loss of giving the node each label [prior.loss]."""
        if self.costs.loss is None:
            masses = self.masses(tally)
            total = sum(masses)
            unit = 1 if self._altered is None else self._mass_unit
            return [(total - mass) * unit for mass in masses]
        return [
            sum(weight * self.costs.of(k, label) for k, weight in enumerate(tally.sums))
            for label in self.classes
        ]

    def value(self, tally: Tally) -> int:
        """[node.label]"""
        losses = self.expected_losses(tally)
        return losses.index(min(losses))

    def shares(self, tally: Tally) -> tuple[Fraction, ...]:
        """[node.shares]"""
        masses = tally.sums
        if self._altered is not None or self.costs.loss is not None:
            masses = tuple(map(mul, self.costs.factors, masses))
        total = sum(masses)
        return tuple(Fraction(mass, total) for mass in masses)

    def sorts_levels(self, whole: Tally) -> bool:
        return self.strictly_concave and sum(map(bool, whole.sums)) <= 2

    def level_key(self, level: Tally, whole: Tally) -> Fraction:
        first = next(k for k in self.classes if whole.sums[k])
        return Fraction(level.sums[first], level.weight)

    def written_with(self, shares: Sequence[str]) -> str:
        """`formula` with the shares of a node's classes put in."""
        return self.formula

    def written_merit(
        self,
        left: Sequence[Fraction],
        right: Sequence[Fraction],
        root: Fraction,
        share: Callable[[Fraction, Fraction], str],
    ) -> str:
        """`merit_formula` for children with these class weights. `share` writes a quotient."""
        return self.merit_formula


class NumberCriterion(Criterion):
    """For targets that are integers times `target_unit`."""

    task = "regression"
    degree: ClassVar[int] = 1
    """Scaling the targets by a scales the loss by this power of a."""

    def __init__(self, target_unit: Fraction) -> None:
        self.target_unit = target_unit
        self.unit = target_unit**self.degree

    def configure(self, settings: Any, weight_unit: Fraction) -> None:
        """Read the settings that the formula depends on, if there are any."""

    def medians(self, tally: Tally, shift: Fraction | int = 0) -> tuple[int, int] | None:
        """The ends of the interval of weighted medians; None if the value is no median."""
        return None

    def added_impurity(self, tally: Tally, value: Fraction) -> Exact | float:
        """By how much r(t) rises if `value` is predicted. If not known, it counts as infinite."""
        return math.inf

    def written_term(self, y: str, m: str) -> str | None:
        """One row's term of `formula`, with its numbers put in."""
        return None


class MeanCriterion(NumberCriterion):
    """Its one sum is Σ w y, and a node predicts its mean."""

    centre = "mean"

    def sums(self, y: Sequence[int], weights: Sequence[int]) -> Sums:
        return (sum(map(mul, y, weights)),)

    def value(self, tally: Tally) -> Fraction:
        """[node.mean]"""
        return Fraction(tally.sums[0], tally.weight) * self.target_unit

    def sorts_levels(self, whole: Tally) -> bool:
        return self.strictly_concave

    def level_key(self, level: Tally, whole: Tally) -> Fraction:
        return self.value(level)
