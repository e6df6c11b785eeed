"""Priors and the loss matrix, as factors on each class's weight [prior.factors] [prior.altered]."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from refcart.data.table import over_common_denominator
from refcart.errors import InputError


@dataclass(frozen=True)
class Costs:
    """For each class k: q_k, the altered a_k, and row k of the loss matrix."""

    factors: tuple[Fraction, ...]
    altered: tuple[Fraction, ...]
    loss: tuple[tuple[Fraction, ...], ...] | None = None

    @classmethod
    def plain(cls, classes: int) -> "Costs":
        ones = (Fraction(1),) * classes
        return cls(ones, ones)

    def of(self, truth: int, predicted: int) -> Fraction:
        """What one unit of weight of class `truth` costs when `predicted` is the label."""
        loss = int(truth != predicted) if self.loss is None else self.loss[truth][predicted]
        return self.factors[truth] * loss

    @cached_property
    def integers(self) -> NDArray[Any]:
        """The costs scaled to integers, with a row for each label and a column for each class."""
        classes = range(len(self.factors))
        costs = [self.of(k, label) for label in classes for k in classes]
        return over_common_denominator(costs, "losses")[0].reshape(len(classes), -1)


def costs_for(
    class_weights: Sequence[Fraction | int],
    priors: Sequence[Fraction] | None,
    loss: tuple[tuple[Fraction, ...], ...] | None,
) -> Costs:
    """The costs on a table whose classes have these total weights."""
    classes, total = len(class_weights), sum(class_weights)
    shares = [Fraction(weight, total) for weight in class_weights]
    priors = shares if priors is None else priors
    if len(priors) != classes:
        raise InputError(f"priors must have one number for each of the {classes} classes.")
    if any(bool(prior) != bool(share) for prior, share in zip(priors, shares, strict=True)):
        raise InputError("priors must be above 0 for a class that has weight, and 0 for the rest.")
    factors = tuple(p / s if s else Fraction(1) for p, s in zip(priors, shares, strict=True))
    if loss is None:
        return Costs(factors, factors)
    if len(loss) != classes:
        raise InputError(f"loss must be {classes} by {classes}: a row and a column for each class.")
    row_sums = [sum(row) for row in loss]
    mean = sum(prior * row_sum for prior, row_sum in zip(priors, row_sums, strict=True))
    altered = tuple(q * row_sum / mean for q, row_sum in zip(factors, row_sums, strict=True))
    return Costs(factors, altered, loss)
