"""Auditing a model that disagrees again, under other values of what was assumed [boost.doubt]."""

from collections.abc import Iterable, Iterator
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from refcart.auditing.boosting.assumptions.numbers import (
    NUMBERS,
    READING_ERROR,
    SIZES,
    VALUE,
    Audit,
    assumed_names,
    explain_earlier_rounds,
    explain_numbers,
    in_first_round,
    wrong_findings,
    wrong_in_round,
)
from refcart.auditing.boosting.gradients import round_of
from refcart.auditing.boosting.training import SettingKind, Training
from refcart.auditing.boosting.tree import needs_min_gain
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note

RULE = "boost.doubt"

_STILL_WRONG = "The wrong findings remain even then."
_MAY_BE_SOUND = "So it may be sound, but that is not shown."
_GIVE = "Give the settings of the fit with --param NAME=VALUE, or in Python as keyword arguments."
_AUDIT_EARLIER = "Audit it as it was before its settings changed."
Change: TypeAlias = dict[str, Any]
"""New values for some settings. An empty one means that the search is not known at all."""

_LEVELS_PER_COLUMN = 20


def under_other_settings(training: Training, report: Report, audit: Audit) -> Report:
    """The report under settings that explain this wrong one, naming them; or else this one."""
    texts, advice = [], _GIVE
    if other := explain_numbers(training, audit):
        texts.append(other.text)
        report = audit(training := other.training)
    if other := explain_earlier_rounds(training, report):
        texts.append(other.text)
        report, advice = audit(training := other.training), _AUDIT_EARLIER
    changes = dict(possible_changes(training, report)) if report.counts["wrong"] else {}
    while needed := needed_changes(training, report, changes):
        texts += needed
        report = audit(training := changed(training, map(changes.pop, needed)))
    if texts:
        message = f"An assumed setting may be why the model disagrees: {'; '.join(texts)}."
        rest = _STILL_WRONG if report.counts["wrong"] else _MAY_BE_SOUND
        note(report, [Finding(RULE, "unchecked", "assumed-setting", f"{message} {rest} {advice}")])
        report.decided, report.undecided_roots = 0, len(training.ensemble.trees)
    return report


def changed(training: Training, changes: Iterable[Change]) -> Training:
    for change in changes:
        training = training.with_settings(**change) if change else training.without("search")
    return training


def possible_changes(training: Training, report: Report) -> Iterator[tuple[str, Change]]:
    """For each assumed limit, the strictest value that allows every split, with a text on it."""
    assumed, trees, n_wrong = training.assumed, training.ensemble.trees, report.counts["wrong"]
    least = dict(_least_shown(training))
    for kind, value in least.items():
        if kind in assumed:
            fits = f"= {float(value):g}" if value < 10**30 else "of some size"
            yield f"{assumed[kind]} {fits} would fit", {kind: value}
    if "max_leaves" in assumed:
        most = max(tree.n_leaves for tree in trees)
        yield f"{assumed['max_leaves']} = {most} would fit", {"max_leaves": most}
    if "best_first" in assumed:
        yield f"{assumed['best_first']} = lossguide would fit", {"best_first": True}
    if "tree_columns" in assumed and training.settings.columns_drawn is None:
        change = {"columns_drawn": 1, "drawn_per_tree": True}
        yield f"{assumed['tree_columns']} under 1 would fit", change
    # A sample at each level misses the best column at one level in `n_columns`, or more often.
    is_large = sum(tree.depth for tree in trees) >= _LEVELS_PER_COLUMN * training.ensemble.n_columns
    if "node_columns" in assumed and not (n_wrong == 1 and is_large):
        change = {"columns_drawn": 1, "drawn_per_tree": False}
        yield f"{assumed['node_columns']} under 1 would fit, as may constraints on columns", change
    cannot_try = (
        "min_rows" in assumed or assumed.keys() & {"min_gain", "min_hessian"} - least.keys()
    )
    if cannot_try or assumed_names(training, "levels") or ("search" in assumed and n_wrong > 1):
        names = assumed_names(training, "min_gain", "min_hessian", "min_rows", "levels", "search")
        yield f"one of {names} may have ruled the better splits out", {}


def _least_shown(training: Training) -> Iterator[tuple[SettingKind, Any]]:
    """The least H, rows and gain that the model shows, rounded down."""
    settings, trees = training.settings, [t for t in training.ensemble.trees if len(t.left) > 1]
    covers = [t.cover[t.left < 0] for t in trees if t.cover is not None]
    counts = [t.count[t.left < 0] for t in trees if t.count is not None]
    gains = [t.gain[needs_min_gain(t, settings.prunes)] for t in trees if t.gain is not None]
    if len(covers) == len(trees):
        yield "min_hessian", _least(covers) if trees else settings.min_hessian
    if counts:
        yield "min_rows", int(_least(counts))
    if len(gains) == len(trees):
        yield "min_gain", _least([each * (1 - READING_ERROR) for each in gains])


def _least(numbers: list[Any]) -> Fraction:
    least = np.clip(np.nan_to_num(np.concatenate([[np.inf], *numbers])).min(), 0, 1e38)
    return Fraction(Context(6, ROUND_FLOOR).create_decimal_from_float(float(least)))


def needed_changes(training: Training, report: Report, changes: dict[str, Change]) -> list[str]:
    """A minimal set of the changes under which the first wrong round holds, by their texts."""
    number, found = in_first_round(training, _about_limits(wrong_findings(report)))
    if not found or not changes:
        return []
    round_ = round_of(training, number * training.ensemble.trees_per_round)

    def holds(texts: list[str]) -> bool:
        other = changed(training, (changes[text] for text in texts))
        return not _about_limits([*wrong_in_round(other, round_)])

    if alone := next(([text] for text in changes if changes[text] and holds([text])), None):
        return alone
    if not holds(needed := list(changes)):
        return []
    for text in reversed(changes):  # The vaguest change is the first to be dropped.
        if holds(rest := [each for each in needed if each != text]):
            needed = rest
    return needed


def _about_limits(wrong: list[Finding]) -> list[Finding]:
    """Those that a limit could cause. It misroutes no row, and changes no number but a root's."""
    misrouted = {each.tree for each in wrong if each.rule in SIZES}
    own = (f for f in wrong if f.rule not in NUMBERS or (f.rule, f.node) == (VALUE, 0))
    return [each for each in own if each.tree not in misrouted]
