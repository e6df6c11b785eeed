"""An ensemble's out-of-bag predictions and score [ensemble.out-of-bag]."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.results.findings import Finding, passed, worst_finding
from refcart.libraries.reports import mismatch, unchecked_finding
from refcart.libraries.sklearn.averages import DOUBLE, TreeSums, judge_near
from refcart.libraries.sklearn.ensemble_trees import Member
from refcart.libraries.sklearn.sampling import is_bagging

_RULE = "ensemble.out-of-bag"
_SAFE_SUMS = (Fraction(2) ** -900, Fraction(2) ** 900)

_exactly = np.frompyfunc(Fraction, 1, 1)


def judge_out_of_bag(model: Any, members: Sequence[Member]) -> Iterator[Finding]:
    """Judge the predictions, which count as one check, and then the score."""
    if not model.oob_score:
        return
    context = members[0].context
    name = "oob_decision_function_" if context.classes else "oob_prediction_"
    count, outputs = context.training.y.shape
    shape = (count, *context.classes[:1], *[outputs] * (outputs > 1))
    if not hasattr(model, "oob_score_") or np.shape(getattr(model, name, ())) != shape:
        message = f"With oob_score, there must be oob_score_, and {name} of the shape {shape}."
        yield mismatch(_RULE, message)
        return
    left_out = ((each, np.setdiff1d(np.arange(count), each.draw.rows)) for each in members)
    reported, sums = np.asarray(getattr(model, name)), TreeSums(context, left_out)
    # The classes of one output lie side by side in the sums.
    numbers = reported.reshape(count, -1, outputs).swapaxes(1, 2).reshape(count, -1)
    renormalised = is_bagging(model) and bool(context.classes)
    yield worst_finding(_judge_rows(name, numbers, sums, renormalised))
    y, score = context.training.y, float(model.oob_score_)
    # Bagging takes the vote before it divides, which can turn two close sums into a tie.
    predicted = (
        (sums.floats if renormalised else reported).argmax(1) if context.classes else reported
    )
    if callable(model.oob_score):
        yield _judge_own_score(score, model.oob_score(y, predicted))
    elif context.classes:
        right = (predicted.reshape(y.shape) == y).all(axis=1)
        yield judge_near(
            _RULE, "oob_score_ is", score, Fraction(int(right.sum()), count), Fraction(0)
        )
    else:
        yield _judge_r_squared(score, y, np.nan_to_num(numbers))


def _judge_rows(name: str, numbers: Any, sums: TreeSums, renormalised: bool) -> Iterator[Finding]:
    for row, (observed, trees) in enumerate(
        zip(numbers.tolist(), sums.trees.tolist(), strict=True)
    ):
        what, (totals, sizes) = f"{name} of row {row + 1} is", sums.exactly(row)
        divisor = Fraction((sum(totals) if renormalised else trees) or 1)
        steps = 2 * trees + len(observed) if renormalised else trees
        for number, total, size in zip(observed, totals, sizes, strict=True):
            if trees or number == number:  # A row that every tree drew has 0 or NaN.
                error = 2 * DOUBLE.unit * steps * size / abs(divisor) + DOUBLE.tiny
                yield judge_near(_RULE, what, number, total / divisor, error)
            else:
                yield passed(_RULE)


def _judge_own_score(observed: float, due: float) -> Finding:
    if np.array_equal(observed, due, equal_nan=True):
        return passed(_RULE)
    message = f"oob_score_ is {observed!r}, and the function in oob_score gives {due!r}."
    return mismatch(_RULE, message, observed, due)


def _judge_r_squared(observed: float, y: Any, predicted: Any) -> Finding:
    count, outputs = y.shape
    growth = 4 * (count + outputs + 4) * DOUBLE.unit
    score = error = Fraction(0)
    for targets, guesses in zip(_exactly(y).T, _exactly(predicted).T, strict=True):
        residual = ((targets - guesses) ** 2).sum()
        spread = ((targets - targets.sum() / count) ** 2).sum()
        # What the rounding of the mean can add to the spread.
        shift = (growth * abs(targets).sum()) ** 2 / count
        if spread <= shift or not _SAFE_SUMS[0] < spread <= spread + residual < _SAFE_SUMS[1]:
            return unchecked_finding(
                _RULE, "R² of these targets cannot be computed reliably in doubles."
            )
        score += (1 - residual / spread) / outputs
        error += (growth + (2 * growth + shift / spread) * residual / spread) / outputs
    return judge_near(_RULE, "oob_score_ is", observed, score, error)
