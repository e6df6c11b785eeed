"""The checks of a model as a whole: its targets, its starting score and its predictions."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting.formulas import SCREEN
from refcart.auditing.boosting.recipe import unit
from refcart.auditing.results.findings import Finding, passed
from refcart.formats.ensemble import Ensemble, Floats, Indices

_PREDICTED_ROWS = 500
_ROUNDINGS = 16


def judge_cast(y: Floats, weights: Floats, tolerance: Fraction) -> Iterator[Finding]:
    """[boost.targets]"""
    for own in y:
        moved = weights @ (own - own.astype(np.float32)) ** 2
        spread = weights @ (own - np.average(own, weights=weights)) ** 2
        if np.ptp(own) and moved > float(tolerance) * spread:
            message = (
                f"The library casts the targets to float32, which changes them by "
                f"{100 * moved / spread:.3g}% of their variance. Subtract a constant first."
            )
            yield Finding("boost.targets", "harmful", "float-error", message)


def judge_start(ensemble: Ensemble, y: Floats, weights: Floats, adding: float = 0.0) -> Finding:
    """The start must predict the mean. `adding` is any error of sums in float32 [boost.start]."""
    observed = ensemble.linked(ensemble.base[None])[0]
    means, sizes = (np.average(each, axis=1, weights=weights) for each in (y, abs(y)))
    slack = (_ROUNDINGS * unit(ensemble.stored) + len(weights) * SCREEN + adding) * sizes
    if ensemble.link != "identity":  # A share is kept away from 0, and from 1.
        slack += 2 * (len(y) + 1) * (1e-6 if ensemble.stored == "float32" else 2e-7)
    what = "The starting score of output {} predicts"
    return _judge_all("boost.start", what, "the mean target is", observed, means, slack, ensemble)


def predicted_rows(n_rows: int) -> Indices:
    return np.arange(n_rows)[:: n_rows // _PREDICTED_ROWS + 1]


def judge_predictions(ensemble: Ensemble, X: Floats, rows: Indices, observed: Any) -> Finding:
    """The library's own predictions for some rows, against its trees [boost.predictions]."""
    scores = ensemble.scores(X[rows])
    sizes = abs(ensemble.base).copy()
    for tree in ensemble.predicting:
        sizes[tree.output] += abs(tree.scale * tree.value[tree.left < 0]).max()
    u = unit(ensemble.stored) + SCREEN / 16
    moved = 2 * (len(ensemble.predicting) + 2) * u * sizes.max() + ensemble.base_error
    due, observed = ensemble.linked(scores), np.asarray(observed, np.float64).reshape(len(rows), -1)
    if due.shape[1] == 1:
        observed = observed[:, -1:]
    elif observed.shape[1] == 1:  # Only the class is given.
        observed = np.where(
            np.arange(due.shape[1]) == observed, due.max(axis=1, keepdims=True), due
        )
    steepest = {"identity": 1, "exp": 2 * due}.get(ensemble.link, 1)
    slack = ensemble.slope * moved * steepest + (_ROUNDINGS + len(sizes)) * u * abs(due)
    what = "The prediction for row {} is"
    places = np.broadcast_to(rows[:, None] + 1, due.shape).ravel()
    found = observed.ravel(), due.ravel(), slack.ravel()
    return _judge_all("boost.predictions", what, "its trees give", *found, ensemble, places)


def _judge_all(
    rule: str,
    what: str,
    against: str,
    observed: Floats,
    due: Floats,
    slack: Floats,
    ensemble: Ensemble,
    places: Indices | None = None,
) -> Finding:
    """One finding, on the number that is furthest out."""
    is_off = observed != due.astype(ensemble.stored)
    if not is_off.any():
        return passed(rule)
    excess = np.nan_to_num(abs(observed - due) - slack, nan=np.inf)
    k = int(np.where(is_off, excess, -np.inf).argmax())
    said = repr(float(observed[k])), repr(float(due[k]))
    message = f"{what.format(k if places is None else places[k])} {said[0]}; {against} {said[1]}."
    if excess[k] <= 0:
        return Finding(rule, "rounding", "float-error", message, *said)
    return Finding(rule, "wrong", "wrong-number", message, *said)
