"""What held-out rows cost under a node's prediction [select.loss]."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

from refcart.cart.criteria.base import Tally
from refcart.cart.sample import Sample
from refcart.data.table import Rows


class LossSums(NamedTuple):
    """Σ w·loss and Σ w·loss² over some rows."""

    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)

    def plus(self, other: "LossSums") -> "LossSums":
        return LossSums(self.total + other.total, self.squares + other.squares)


def predictions(sample: Sample, tally: Tally) -> list[Any]:
    """For each output, what the loss is measured against: a number, a class or the shares."""
    by_shares = sample.settings.held_out_loss == "class_probability"
    return [p.shares(own) if by_shares else p.value(own) for p, own in sample.outputs(tally)]


def loss_sums(trained: Sample, predicted: Sequence[Any], held: Sample, rows: Rows) -> LossSums:
    """The loss of `rows` of `held`, which is the trained sample itself or a validation set."""
    kind = trained.settings.held_out_loss
    targets = held.y[rows].reshape(len(rows), len(predicted)).T.tolist()
    empty = trained.tally(rows[:0])
    parts = zip(trained.outputs(empty), held.outputs(held.tally(rows[:0])), strict=True)
    scaled = [
        _number_losses(kind, own.target_unit, trained.settings.base_score + value, y)
        if trained.table.task == "regression"
        else _class_losses(kind, criterion, value, y)
        for ((criterion, _), (own, _)), value, y in zip(parts, predicted, targets, strict=True)
    ]
    losses, denominator = scaled[0]
    if len(scaled) > 1:
        common = lcm(*(each for _, each in scaled))
        columns = ([loss * (common // each) for loss in own] for own, each in scaled)
        losses, denominator = list(map(sum, zip(*columns, strict=True))), common * len(scaled)
    weighted = [w * loss for w, loss in zip(held.weights[rows].tolist(), losses, strict=True)]
    squares = sum(each * loss for each, loss in zip(weighted, losses, strict=True))
    top, bottom = held.weight_unit.as_integer_ratio()
    return LossSums(
        Fraction(sum(weighted) * top, denominator * bottom),
        Fraction(squares * top, denominator**2 * bottom),
    )


def _number_losses(
    kind: str, unit: Fraction, value: Fraction, y: Sequence[int]
) -> tuple[list[int], int]:
    """Each row's loss as an integer, and their common denominator."""
    power = 2 if kind == "squared" else 1
    denominator = lcm(unit.denominator, value.denominator)
    step = unit.numerator * (denominator // unit.denominator)
    centre = value.numerator * (denominator // value.denominator)
    return [abs(target * step - centre) ** power for target in y], denominator**power


def _class_losses(kind: str, criterion: Any, value: Any, y: Sequence[int]) -> tuple[list[int], int]:
    if kind == "zero_one":
        by_class = {k: criterion.costs.of(k, value) for k in set(y)}
    else:
        squares = sum(share * share for share in value)
        by_class = {k: criterion.costs.factors[k] * (1 - 2 * value[k] + squares) for k in set(y)}
    denominator = lcm(*(loss.denominator for loss in by_class.values()))
    integers = {k: int(loss * denominator) for k, loss in by_class.items()}
    return [integers[k] for k in y], denominator
