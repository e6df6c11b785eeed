"""Assumed settings that could explain wrong values, gains, covers or counts [boost.doubt]."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.assumptions.from_leaves import rates_by_round
from refcart.auditing.boosting.assumptions.symptoms import (
    COUNT,
    Symptoms,
    assumed_names,
    wrong_findings,
    wrong_in_round,
    wrong_numbers,
)
from refcart.auditing.boosting.rounds import round_of
from refcart.auditing.boosting.training import BoostingSettings, Training
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report

Audit: TypeAlias = Callable[[Training], Report]

READING_ERROR = 1e-5
"""The relative error of a setting that is read off the model's stored numbers."""
_MISSING_MARKERS = (0, -1, -999, -9999)
_UNLESS = "unless the fit had other rows, targets or weights"


class Alternative(NamedTuple):
    """Another way in which the model may have been trained."""

    text: str
    training: Training


def explain_numbers(training: Training, audit: Audit) -> Alternative | None:
    """The first alternative under which no number of any round is wrong."""

    def wrong_under(other: Training) -> list[Finding]:
        return wrong_numbers(audit(other.without("search")))

    if not (wrong := wrong_under(training)):
        return None
    symptoms = Symptoms(training, wrong)
    tried = chain(
        _other_values(training, symptoms), _unknown_aspects(training, symptoms, wrong_under)
    )
    return next((each for each in tried if not wrong_under(each.training)), None)


def _other_values(training: Training, symptoms: Symptoms) -> Iterator[Alternative]:
    """Settings whose value can be read off the model, so that every number is still checked."""
    assumed, settings = training.assumed, training.settings
    for marker in _MISSING_MARKERS if "missing" in assumed and symptoms.is_first_round else ():
        if (is_marked := np.equal(training.X, marker)).any():
            other = replace(training, X=np.where(is_marked, np.nan, training.X))
            yield Alternative(f"{assumed['missing']} = {marker} would fit", other.without("search"))
    if symptoms.is_one_change or symptoms.only_roots or symptoms.root_sizes:
        return
    if not training.knows("gradients"):
        return
    training = training.with_settings(setting_error=max(settings.setting_error, READING_ERROR))
    if "max_step" in assumed and settings.learning_rate:
        holds_start = training.lone_root_values is not None
        trees = training.ensemble.trees[holds_start * training.ensemble.trees_per_round :]
        if 0 < (most := max((abs(tree.leaf_values).max() for tree in trees), default=0)) < np.inf:
            step = Fraction(f"{most / float(settings.learning_rate):.6g}")
            text = f"{assumed['max_step']} = {float(step):g} would fit"
            yield Alternative(text, training.with_settings(max_step=step))
    if "rates" in assumed:
        rates = rates_by_round(training)
        listed = ", ".join(f"{float(rate):.4g}" for rate in rates[:4]) + ", ..." * (len(rates) > 4)
        text = f"{assumed['rates']} = {listed}, round by round as in a schedule, would fit"
        yield Alternative(text, replace(training, rates=rates))


def _unknown_aspects(
    training: Training, symptoms: Symptoms, wrong_under: Callable[[Training], list[Finding]]
) -> Iterator[Alternative]:
    """Settings that cannot be rebuilt. None changes just one leaf, or just one split's rows."""
    assumed, first = training.assumed, training.ensemble.trees[0]
    is_squared = training.settings.loss == "squared"
    may_be_start = symptoms.is_throughout and training.lone_root_values is not None
    if symptoms.is_one_change or (symptoms.only_leaves and not may_be_start):
        return
    if "min_hessian" in assumed:
        training = training.with_settings(min_hessian=Fraction(0))
    sizes = [f for f in symptoms.root_sizes if f.rule == COUNT or first.count is None]
    has_fewer = any(float(each.observed) < Fraction(each.exact) for each in sizes)
    if "rows" in assumed and (has_fewer or (symptoms.is_throughout and first.cover is None)):
        text = f"{assumed['rows']} may be under 1, {_UNLESS}"
        if first.count is None and not is_squared and "margins" in assumed:
            text += f", or {assumed['margins']}"
        yield Alternative(text, training.without("rows"))
        if "steps" in assumed:
            yield Alternative(text, training.without("rows").without("steps"))
    if symptoms.root_sizes and is_squared:
        return  # H is the weight, whatever the margins and the penalties are.
    no_gradients = training.without("gradients")
    if "margins" in assumed and symptoms.is_throughout:
        yield Alternative(f"{assumed['margins']} may have been set, {_UNLESS}", no_gradients)
    has_levels = any(tree.levels for tree in training.ensemble.trees) and "levels" in assumed
    if "steps" in assumed and (
        symptoms.is_throughout or symptoms.only_roots or has_levels or wrong_under(no_gradients)
    ):
        names = assumed_names(training, "steps", "levels", "margins")
        yield Alternative(f"one of {names} may have had another value", training.without("steps"))


def explain_earlier_rounds(training: Training, report: Report) -> Alternative | None:
    """Training that went on with other settings has a sound last round. A damaged model has not."""
    if "earlier_rounds" not in training.assumed or not wrong_findings(report):
        return None
    runs_on = any(each.rule in ("boost.after-fault", "boost.shape") for each in report.noted)
    is_one_change = Symptoms(training, wrong_numbers(report)).is_one_change
    if is_one_change or not (runs_on or training.was_continued):
        return None
    if any(wrong_in_round(training, round_of(training, len(training.ensemble.trees) - 1))):
        return None
    other = replace(
        training.without("rows").without("steps"),
        settings=BoostingSettings(),
        bins=[replace(each, edges=None) for each in training.bins],
        findings=[each for each in training.findings if each.rule != "boost.start"],
    )
    text = (
        "the last round fits the model's settings, so the earlier ones may have had other settings "
        f"or rows ({training.assumed['earlier_rounds']})"
    )
    return Alternative(text, other)
