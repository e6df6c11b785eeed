"""Settings that are not known, and could be why a sound model disagrees [boost.doubt]."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.gradients import Round, rounds
from refcart.auditing.boosting.grown import Grown, Harm
from refcart.auditing.boosting.inference import rates_by_round
from refcart.auditing.boosting.recipe import Hidden, Obstacle, Recipe, Training, Unsure
from refcart.auditing.boosting.trees import judge_tree
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note

Audit: TypeAlias = Callable[[Training], Report]

RULE = "boost.doubt"

_VALUE, _GAIN, _SIZES = "boost.value", "boost.gain", ("boost.cover", "boost.count")
_NUMBERS = (_VALUE, _GAIN, *_SIZES, "boost.inner-value", "boost.consistent", "boost.start")
_MISSING = (0, -1, -999, -9999)
_LEVELS_PER_COLUMN = 20
_RATE_ERROR = 1e-5
_MAY_BE_SOUND = "So it may be sound, but that is not shown"
_UNLESS = "unless the fit had other rows, targets or weights"
_GIVE = "Give the settings of the fit with --param NAME=VALUE, or in Python as keyword arguments."
_STAGES = "Audit it as it was before its settings changed."


class Doubt(NamedTuple):
    text: str
    """The setting, and what would fit."""
    training: Training


def explained(training: Training, report: Report, audit: Audit) -> Report:
    """For a wrong report: the one under the settings that could be the cause, if there are any."""
    if not training.unsure:
        return report
    texts, advice = [], _GIVE
    if doubt := _of_numbers(training, audit):
        texts, training = [doubt.text], doubt.training
        report = audit(training)
    if doubt := _of_earlier_rounds(training, report):
        texts, training, advice = [*texts, doubt.text], doubt.training, _STAGES
        report = audit(training)
    changes = dict(_loosest_limits(training, report)) if report.counts["wrong"] else {}
    while needed := _needed(training, report, changes):
        texts, training = texts + needed, _under(training, [*map(changes.pop, needed)])
        report = audit(training)
    if texts:
        rest = "What is called wrong is so even then" if report.counts["wrong"] else _MAY_BE_SOUND
        message = f"An assumed setting may be why the model disagrees: {'; '.join(texts)}. {rest}."
        note(report, [Finding(RULE, "unchecked", "assumed-setting", f"{message} {advice}")])
        report.decided, report.undecided_roots = 0, len(training.ensemble.trees)
    return report


def _wrong(report: Report) -> list[Finding]:
    return [each for each in report.noted if each.verdict == "wrong"]


def _tree_of(finding: Finding) -> int:
    return int(finding.tree.removeprefix("tree "))


def _first_wrong(training: Training, wrong: Sequence[Finding]) -> tuple[int, list[Finding]]:
    """The first round that has any of these findings, and those that it has."""
    size = training.ensemble.trees_per_round
    placed = [(_tree_of(f) // size, f) for f in wrong if f.node is not None]
    first = min((number for number, _ in placed), default=0)
    return first, [each for number, each in placed if number == first]


def _round(training: Training, number: int) -> Round:
    return next(islice(rounds(training), number, None))


def _wrong_in(training: Training, round_: Round) -> Iterator[Finding]:
    harm = Harm(Fraction(1), np.full(len(training.y), np.finfo(np.float32).max))
    for index in round_.leaves:
        yield from _wrong(judge_tree(Grown(training, round_, index, harm)).report)


def _hiding(training: Training, *hidden: Hidden) -> Training:
    return replace(training, obstacles=[*training.obstacles, *(Obstacle("", h) for h in hidden)])


def _with(training: Training, **fields: Any) -> Training:
    return replace(training, recipe=replace(training.recipe, **fields))


class _Signs:
    """What the wrong numbers of the first wrong round look like."""

    def __init__(self, training: Training, wrong: Sequence[Finding]) -> None:
        number, found = _first_wrong(training, wrong)
        values, sizes = ([f for f in found if f.rule in rules] for rules in ([_VALUE], _SIZES))
        self.roots = [each for each in sizes if each.node == 0 and len(sizes) > 1]
        self.is_misrouted = bool(sizes) and not self.roots
        """The root has its rows and a node below has not, as after a changed split."""
        trees, size = training.ensemble.trees, training.ensemble.trees_per_round
        seen = [*trees[: number * size], *(trees[_tree_of(each)] for each in found)]
        self.is_thin = "steps" in training.unsure and all(len(tree.left) == 1 for tree in seen)
        """There are only lone roots so far, so nothing has confirmed the assumed penalties."""
        self.is_one_damage = self.is_misrouted or (len(found) == 1 and not self.is_thin)
        self.gains_hold = trees[0].gain is not None and values == found and not self.is_thin
        leaves = sum(int((tree.left < 0).sum()) for tree in trees[:size])
        self.is_first = not number
        self.is_throughout = self.is_first and (2 * len(values) > max(leaves, 2) or any(self.roots))


def _of_numbers(training: Training, audit: Audit) -> Doubt | None:
    """The first of these doubts under which no number of any round is wrong."""

    def wrong_under(own: Training) -> list[Finding]:
        return [each for each in _wrong(audit(_hiding(own, "search"))) if each.rule in _NUMBERS]

    if not (wrong := wrong_under(training)):
        return None
    signs = _Signs(training, wrong)
    doubts = [_of_values(training, signs), _of_gradients(training, signs, wrong_under)]
    return next((d for each in doubts for d in each if not wrong_under(d.training)), None)


def _of_values(training: Training, signs: _Signs) -> Iterator[Doubt]:
    """Those whose value can be read off the model, so that every number is still checked."""
    unsure, recipe = training.unsure, training.recipe
    for marker in _MISSING if "missing" in unsure and signs.is_first else ():
        if (is_marked := np.equal(training.X, marker)).any():
            own = replace(training, X=np.where(is_marked, np.nan, training.X))
            yield Doubt(f"{unsure['missing']} = {marker} would fit", _hiding(own, "search"))
    if signs.is_one_damage or signs.is_thin or signs.roots or training.hides("gradients"):
        return
    if "max_step" in unsure and recipe.learning_rate:
        has_start = training.first_leaves is not None
        trees = training.ensemble.trees[has_start * training.ensemble.trees_per_round :]
        most = max((abs(tree.value[tree.left < 0]).max() for tree in trees), default=0)
        if 0 < most < np.inf:
            step = Fraction(f"{most / float(recipe.learning_rate):.6g}")
            own = _with(training, max_step=step, setting_error=_at_least(recipe, _RATE_ERROR))
            yield Doubt(f"{unsure['max_step']} = {float(step):g} would fit", own)
    if "rates" in unsure:
        rates = rates_by_round(training)
        listed = ", ".join(
            [f"{float(rate):.4g}" for rate in rates[:4]] + ["..."] * (len(rates) > 4)
        )
        own = _with(replace(training, rates=rates), setting_error=_at_least(recipe, _RATE_ERROR))
        yield Doubt(
            f"{unsure['rates']} = {listed}, round by round as in a schedule, would fit", own
        )


def _at_least(recipe: Recipe, error: float) -> float:
    return max(recipe.setting_error, error)


def _of_gradients(
    training: Training, signs: _Signs, wrong_under: Callable[[Training], list[Finding]]
) -> Iterator[Doubt]:
    """Those that cannot be rebuilt. None of them changes just one leaf, or one split's rows."""
    unsure, first = training.unsure, training.ensemble.trees[0]
    may_be_start = signs.is_throughout and training.first_leaves is not None  # It is in the leaves.
    if signs.is_one_damage or (signs.gains_hold and not may_be_start):
        return
    if "min_hessian" in unsure:
        training = _with(training, min_hessian=Fraction(0))
    counted = [f for f in signs.roots if f.rule == _SIZES[1] or first.count is None]
    has_less = any(_is_under(each) for each in counted)
    if "rows" in unsure and (has_less or (signs.is_throughout and first.cover is None)):
        text = f"{unsure['rows']} may be under 1, {_UNLESS}"
        if first.count is None and training.recipe.loss != "squared" and "margins" in unsure:
            text += f", or {unsure['margins']}"
        yield Doubt(text, _hiding(training, "rows"))
        if "steps" in unsure:
            yield Doubt(text, _hiding(training, "rows", "steps"))
    if signs.roots and training.recipe.loss == "squared":
        return  # H is the weight, whatever the margins and the penalties are.
    blind = _hiding(training, "gradients")
    if "margins" in unsure and signs.is_throughout:
        text = f"{unsure['margins']} may have been set, {_UNLESS}"
        yield Doubt(text, blind)
    has_levels = any(tree.levels for tree in training.ensemble.trees) and "levels" in unsure
    if "steps" in unsure and (
        signs.is_throughout or signs.is_thin or has_levels or wrong_under(blind)
    ):
        names = _named(training, "steps", "levels", "margins")
        yield Doubt(f"one of {names} may have been another", _hiding(training, "steps"))


def _named(training: Training, *kinds: Unsure) -> str:
    has_levels = any(each.levels for each in training.bins)
    return ", ".join(
        training.unsure[k] for k in kinds if k in training.unsure and (has_levels or k != "levels")
    )


def _is_under(finding: Finding) -> bool:
    return float(finding.observed) < Fraction(finding.exact)


def _of_earlier_rounds(training: Training, report: Report) -> Doubt | None:
    """Damage runs on into the last round. Training that went on with other settings does not."""
    wrong, ensemble = _wrong(report), training.ensemble
    if "earlier" not in training.unsure or not wrong:
        return None
    runs_on = any(each.rule in ("boost.after-fault", "boost.shape") for each in report.noted)
    signs = _Signs(training, [each for each in wrong if each.rule in _NUMBERS])
    if signs.is_one_damage or not (runs_on or "continued" in training.unsure):
        return None
    last = _round(training, (len(ensemble.trees) - 1) // ensemble.trees_per_round)
    if any(_wrong_in(training, last)):
        return None
    own = replace(
        _hiding(training, "rows", "steps"),
        recipe=Recipe(),
        bins=[replace(each, edges=None) for each in training.bins],
        findings=[each for each in training.findings if each[0] != "start"],
    )
    text = (
        "the last round fits the model's settings, so the earlier ones may have had other settings "
        f"or rows ({training.unsure['earlier']})"
    )
    return Doubt(text, own)


def _needed(training: Training, report: Report, changes: dict[str, dict[str, Any]]) -> list[str]:
    """A least set of the changes under which the first wrong round holds. The vaguest go first."""
    number, found = _first_wrong(training, _of_limits(_wrong(report)))
    if not found or not changes:
        return []
    round_ = _round(training, number)

    def holds(texts: list[str]) -> bool:
        own = _under(training, [changes[text] for text in texts])
        return not _of_limits([*_wrong_in(own, round_)])

    if alone := next(([text] for text in changes if changes[text] and holds([text])), None):
        return alone
    if not holds(needed := list(changes)):
        return []
    for text in reversed(changes):
        if holds(rest := [each for each in needed if each != text]):
            needed = rest
    return needed


def _of_limits(wrong: list[Finding]) -> list[Finding]:
    """A limit changes no number but a lone root's, and sends no row astray."""
    astray = {each.tree for each in wrong if each.rule in _SIZES}
    own = (f for f in wrong if f.rule not in _NUMBERS or (f.rule, f.node) == (_VALUE, 0))
    return [each for each in own if each.tree not in astray]


def _under(training: Training, changes: list[dict[str, Any]]) -> Training:
    """An empty change gives the search up."""
    for fields in changes:
        training = _with(training, **fields) if fields else _hiding(training, "search")
    return training


def _loosest_limits(training: Training, report: Report) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each unknown limit, the value that forbids the most and still allows every split."""
    unsure, trees, wrong = training.unsure, training.ensemble.trees, _wrong(report)
    least: dict[Unsure, Any] = dict(_least_numbers(training))
    for field, value in least.items():
        if field in unsure:
            fits = f"= {float(value):g}" if value < 10**30 else "of some size"
            yield f"{unsure[field]} {fits} would fit", {field: value}
    if "max_leaves" in unsure:
        most = max(int((tree.left < 0).sum()) for tree in trees)
        yield f"{unsure['max_leaves']} = {most} would fit", {"max_leaves": most}
    if "best_first" in unsure:
        yield f"{unsure['best_first']} = lossguide would fit", {"best_first": True}
    if "tree_columns" in unsure and training.recipe.columns_drawn is None:
        fields = {"columns_drawn": 1, "drawn_per_tree": True}
        yield f"{unsure['tree_columns']} under 1 would fit", fields
    # A sample at each level misses the best column at one level in `n_columns`, or more.
    is_rare = sum(tree.depth for tree in trees) >= _LEVELS_PER_COLUMN * training.ensemble.n_columns
    if "node_columns" in unsure and not (len(wrong) == 1 and is_rare):
        fields = {"columns_drawn": 1, "drawn_per_tree": False}
        yield f"{unsure['node_columns']} under 1 would fit, as may constraints on columns", fields
    cannot_try = "min_rows" in unsure or any(
        field in unsure and field not in least for field in ("min_gain", "min_hessian")
    )
    if cannot_try or _named(training, "levels") or ("search" in unsure and len(wrong) > 1):
        names = _named(training, "min_gain", "min_hessian", "min_rows", "levels", "search")
        yield f"one of {names} may have ruled the better splits out", {}


def _least_numbers(training: Training) -> Iterator[tuple[Unsure, Any]]:
    """The least gain, H and rows that the model shows, rounded down."""
    trees, gains = [tree for tree in training.ensemble.trees if len(tree.left) > 1], []
    for tree in trees:
        is_leaf = tree.left < 0
        is_last = (is_leaf[tree.left] & is_leaf[tree.right]) | (not training.recipe.prunes)
        gains += [] if tree.gain is None else [tree.gain[~is_leaf & is_last] * (1 - _RATE_ERROR)]
    covers = [tree.cover[tree.left < 0] for tree in trees if tree.cover is not None]
    counts = [tree.count[tree.left < 0] for tree in trees if tree.count is not None]
    if len(covers) == len(trees):
        yield "min_hessian", _floor(covers) if trees else training.recipe.min_hessian
    if counts:
        yield "min_rows", int(_floor(counts))
    if len(gains) == len(trees):
        yield "min_gain", _floor(gains)


def _floor(numbers: list[Any]) -> Fraction:
    least = np.clip(np.nan_to_num(np.concatenate([[np.inf], *numbers])).min(), 0, 1e38)
    return Fraction(Context(6, ROUND_FLOOR).create_decimal_from_float(float(least)))
