"""Assumed settings that could explain wrong values, gains, covers or counts [boost.doubt]."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.assumptions.reading import fit_few_leaves, rates_by_round
from refcart.auditing.boosting.checks.one_tree import judge_tree
from refcart.auditing.boosting.gradients import Round, round_of
from refcart.auditing.boosting.training import BoostingSettings, SettingKind, Training
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report

VALUE, COUNT = "boost.value", "boost.count"
SIZES = ("boost.cover", COUNT)
NUMBERS = (VALUE, *SIZES, "boost.gain", "boost.inner-value", "boost.consistent", "boost.start")
Audit: TypeAlias = Callable[[Training], Report]

READING_ERROR = 1e-5
"""The relative error of a setting that is read off the model's stored numbers."""
_MISSING_MARKERS = (0, -1, -999, -9999)
_UNLESS = "unless the fit had other rows, targets or weights"


def wrong_findings(report: Report) -> list[Finding]:
    return [each for each in report.noted if each.verdict == "wrong"]


def wrong_numbers(report: Report) -> list[Finding]:
    return [each for each in wrong_findings(report) if each.rule in NUMBERS]


def wrong_in_round(training: Training, round_: Round) -> Iterator[Finding]:
    for index in round_.leaves:
        yield from wrong_findings(judge_tree(training, round_, index).report)


def tree_index(finding: Finding) -> int:
    return int(finding.tree.removeprefix("tree "))


def in_first_round(training: Training, findings: Iterable[Finding]) -> tuple[int, list[Finding]]:
    """The number of the first round that has any of these findings, and those that it has."""
    size = training.ensemble.trees_per_round
    numbered = [(tree_index(f) // size, f) for f in findings if f.node is not None]
    first = min((number for number, _ in numbered), default=0)
    return first, [each for number, each in numbered if number == first]


def assumed_names(training: Training, *kinds: SettingKind) -> str:
    """The library's names for the assumed settings of these kinds, as far as they can matter."""
    has_levels = any(each.levels for each in training.bins)
    listed = (kind for kind in kinds if kind in training.assumed)
    return ", ".join(training.assumed[kind] for kind in listed if has_levels or kind != "levels")


class Symptoms:
    """What the wrong numbers look like, in the first round that has any."""

    def __init__(self, training: Training, wrong: list[Finding]) -> None:
        number, found = in_first_round(training, wrong)
        trees, size = training.ensemble.trees, training.ensemble.trees_per_round
        values, sizes = ([f for f in found if f.rule in rules] for rules in ([VALUE], SIZES))
        self.root_sizes = [each for each in sizes if each.node == 0 and len(sizes) > 1]
        """The findings that a root has other rows or weights than the data."""
        so_far = [*trees[: number * size], *(trees[tree_index(each)] for each in found)]
        self.only_roots = "steps" in training.assumed and all(len(t.left) == 1 for t in so_far)
        """No tree so far has a split, so nothing has confirmed the assumed penalties."""
        self.is_misrouted = bool(sizes) and not self.root_sizes
        """The root has its rows and a node below has not, as after a changed split."""
        self.is_one_change = self.is_misrouted or (len(found) == 1 and not self.only_roots)
        self.at_root = {each.rule for each in found if each.node == 0}
        """The rules that a root breaks."""
        self.only_leaves = trees[0].gain is not None and values == found and not self.only_roots
        """Only leaves are wrong, and the gains confirm the gradients."""
        self.is_first_round = not number
        most = 2 * len(values) > max(sum(tree.n_leaves for tree in trees[:size]), 2)
        self.is_throughout = self.is_first_round and (most or any(self.root_sizes))
        """The model disagrees from its start: at most of its first leaves, or at a root."""


class Variant(NamedTuple):
    """Another way in which the model may have been trained."""

    text: str
    training: Training


def explain_numbers(training: Training, audit: Audit) -> Variant | None:
    """The first alternative under which no number of any round is wrong."""

    def wrong_under(other: Training) -> list[Finding]:
        return wrong_numbers(audit(other.without("search")))

    if not (wrong := wrong_under(training)):
        return None
    symptoms = Symptoms(training, wrong)
    tried = chain(
        _other_values(training, symptoms),
        _unknown_aspects(training, symptoms, wrong_under),
        _few_leaves(training, symptoms),
        _refit(training, symptoms),
    )
    return next((each for each in tried if not wrong_under(each.training)), None)


def _other_values(training: Training, symptoms: Symptoms) -> Iterator[Variant]:
    """Settings whose value can be read off the model, so that every number is still checked."""
    assumed, settings = training.assumed, training.settings
    for marker in _MISSING_MARKERS if "missing" in assumed and symptoms.is_first_round else ():
        if (is_marked := np.equal(training.X, marker)).any():
            other = replace(training, X=np.where(is_marked, np.nan, training.X))
            yield Variant(f"{assumed['missing']} = {marker} would fit", other.without("search"))
    if symptoms.is_one_change or symptoms.only_roots or symptoms.root_sizes:
        return
    if not training.knows("gradients"):
        return
    training = _with_reading_error(training)
    if "max_step" in assumed and settings.learning_rate:
        holds_start = training.lone_root_values is not None
        trees = training.ensemble.trees[holds_start * training.ensemble.trees_per_round :]
        if 0 < (most := max((abs(tree.leaf_values).max() for tree in trees), default=0)) < np.inf:
            step = Fraction(f"{most / float(settings.learning_rate):.6g}")
            text = f"{assumed['max_step']} = {float(step):g} would fit"
            yield Variant(text, training.with_settings(max_step=step))
    if "rates" in assumed:
        rates = rates_by_round(training)
        listed = ", ".join(f"{float(rate):.4g}" for rate in rates[:4]) + ", ..." * (len(rates) > 4)
        text = f"{assumed['rates']} = {listed}, round by round as in a schedule, would fit"
        yield Variant(text, replace(training, rates=rates))


def _with_reading_error(training: Training) -> Training:
    return training.with_settings(setting_error=max(training.settings.setting_error, READING_ERROR))


def _few_leaves(training: Training, symptoms: Symptoms) -> Iterator[Variant]:
    """In a model of a split or two, other settings may change just one number."""
    if not symptoms.is_misrouted and training.knows("gradients"):
        for values in fit_few_leaves(training, "boost.gain" in symptoms.at_root):
            listed = " and ".join(
                f"{training.assumed[k]} = {float(v):g}" for k, v in values.items()
            )
            other = _with_reading_error(training).with_settings(**values)
            yield Variant(f"{listed} would fit", other)


def _unknown_aspects(
    training: Training, symptoms: Symptoms, wrong_under: Callable[[Training], list[Finding]]
) -> Iterator[Variant]:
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
        text += f", or {assumed['loss']}" if "loss" in assumed else ""
        yield Variant(text, training.without("rows"))
        if "steps" in assumed:
            yield Variant(text, training.without("rows").without("steps"))
    no_gradients = training.without("gradients")
    # No split changes the root's own step or H, and another loss changes one of them.
    if "loss" in assumed and symptoms.at_root & {"boost.inner-value", "boost.cover"}:
        others = assumed_names(training, "margins", "steps")
        text = f"{assumed['loss']} may have been set" + f", or one of {others}" * bool(others)
        yield Variant(f"{text}, {_UNLESS}", no_gradients)
        if "steps" in assumed:
            yield Variant(f"{text}, {_UNLESS}", training.without("steps"))
    if symptoms.root_sizes and is_squared:
        return  # H is the weight, whatever the margins and the penalties are.
    if "margins" in assumed and symptoms.is_throughout:
        names = assumed_names(training, "margins", "loss")
        yield Variant(f"{names} may have been set, {_UNLESS}", no_gradients)
    has_levels = any(tree.levels for tree in training.ensemble.trees) and "levels" in assumed
    if "steps" in assumed and (
        symptoms.is_throughout or symptoms.only_roots or has_levels or wrong_under(no_gradients)
    ):
        names = assumed_names(training, "steps", "levels", "margins")
        yield Variant(f"one of {names} may have had another value", training.without("steps"))


def _refit(training: Training, symptoms: Symptoms) -> Iterator[Variant]:
    """`refit()` replaces the leaves of every tree, and keeps all other numbers of the first fit."""
    if "refit" not in training.assumed or not symptoms.is_throughout:
        return
    index, settings = len(training.ensemble.trees) - 1, training.settings
    other = training.without("gradients")
    if not (settings.l2 or settings.l1):  # A start inside the leaves then changes no gain.
        other = replace(other, lone_root_values=None)
    last = judge_tree(other, round_of(training, index), index).report.checks
    has_new_leaves = last["boost.consistent", "wrong"]
    if last["boost.consistent", "exact"] and not has_new_leaves:
        return
    # A changed split misroutes the rows of one tree. Other rows do so in every tree.
    has_other_rows = last[COUNT, "wrong"] and (has_new_leaves or training.ensemble.n_rounds > 1)
    if has_other_rows or not symptoms.is_misrouted:
        text = f"{training.assumed['refit']} may have replaced its leaves, {_UNLESS}"
        yield Variant(text, training.on_unknown_rows())


def explain_earlier_rounds(training: Training, report: Report) -> Variant | None:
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
        training.on_unknown_rows(),
        settings=BoostingSettings(),
        findings=[each for each in training.findings if each.rule != "boost.start"],
    )
    text = (
        "the last round fits the model's settings, so the earlier ones may have had other settings "
        f"or rows ({training.assumed['earlier_rounds']})"
    )
    return Variant(text, other)
