"""The checks of a model as a whole: its targets, its starting score and its predictions."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.results.findings import Finding, passed
from refcart.formats.ensemble import UNIT_ROUNDOFF, Ensemble, Floats, Indices

_PREDICTED_ROWS = 500
_ROUNDINGS = 16


def judge_cast(y: Floats, weights: Floats, tolerance: Fraction) -> Iterator[Finding]:
    """A finding for each output that the cast to float32 changes too much [boost.targets]."""
    for own in y:
        moved = weights @ (own - own.astype(np.float32)) ** 2
        spread = weights @ (own - np.average(own, weights=weights)) ** 2
        if np.ptp(own) and moved > float(tolerance) * spread:
            message = (
                f"The library casts the targets to float32, which changes them by "
                f"{100 * moved / spread:.3g}% of their variance. Subtract a constant first."
            )
            yield Finding("boost.targets", "harmful", "float-error", message)


def judge_start(ensemble: Ensemble, y: Floats, weights: Floats, sum_error: float = 0.0) -> Finding:
    """Whether the starting score predicts the mean target [boost.start].

    `sum_error` is the relative error of the library's sums, if it adds in float32.
    """
    observed = ensemble.linked(ensemble.base[None])[0]
    means, sizes = (np.average(each, axis=1, weights=weights) for each in (y, abs(y)))
    bound = _ROUNDINGS * UNIT_ROUNDOFF[ensemble.stored] + len(weights) * OWN_ERROR + sum_error
    bounds = bound * sizes
    if ensemble.link != "identity":  # A share is kept away from 0, and from 1.
        bounds += 2 * (len(y) + 1) * (1e-6 if ensemble.stored == "float32" else 2e-7)
    if (k := _furthest_out(ensemble, observed, means, bounds)) is None:
        return passed("boost.start")
    message = f"The starting score of output {k[0]} predicts {{}}; the mean target is {{}}."
    return float_departure("boost.start", message, observed[k], means[k], bounds[k])


def judge_predictions(ensemble: Ensemble, X: Floats, predict: Callable[[Indices], Any]) -> Finding:
    """Whether the library predicts what its trees give, for some rows of X [boost.predictions]."""
    rows = np.arange(len(X))[:: len(X) // _PREDICTED_ROWS + 1]
    observed = np.asarray(predict(rows), np.float64).reshape(len(rows), -1)
    due, sizes = ensemble.linked(ensemble.scores(X[rows])), abs(ensemble.base)
    if due.shape[1] == 1:
        observed = observed[:, -1:]
    elif observed.shape[1] == 1:  # Only the class is given.
        is_chosen = np.arange(due.shape[1]) == observed
        observed = np.where(is_chosen, due.max(axis=1, keepdims=True), due)
    for tree in ensemble.predicting:
        sizes[tree.output] += abs(tree.scale * tree.leaf_values).max()
    u = UNIT_ROUNDOFF[ensemble.stored] + OWN_ERROR / 16
    moved = 2 * (len(ensemble.predicting) + 2) * u * sizes.max() + ensemble.base_error
    steepest = 2 * due if ensemble.link == "exp" else 1
    bounds = ensemble.slope * moved * steepest + (_ROUNDINGS + len(sizes)) * u * abs(due)
    if (k := _furthest_out(ensemble, observed, due, bounds)) is None:
        return passed("boost.predictions")
    message = f"The prediction for row {rows[k[0]] + 1} is {{}}; its trees give {{}}."
    return float_departure("boost.predictions", message, observed[k], due[k], bounds[k])


def _furthest_out(ensemble: Ensemble, observed: Floats, due: Floats, bounds: Floats) -> Any:
    """The index of the number furthest past its bound; None if all are correctly rounded."""
    is_off = observed != due.astype(ensemble.stored)
    excess = np.where(is_off, np.nan_to_num(abs(observed - due) - bounds, nan=np.inf), -np.inf)
    return np.unravel_index(excess.argmax(), due.shape) if is_off.any() else None


def float_departure(rule: str, message: str, observed: float, due: float, bound: float) -> Finding:
    """The finding on a number that is not exact. `message` has a {} for it, and may for `due`."""
    said = repr(float(observed)), repr(float(due))
    if abs(observed - due) <= bound:
        return Finding(rule, "rounding", "float-error", message.format(*said), *said)
    return Finding(rule, "wrong", "wrong-number", message.format(*said), *said)
