"""Judging a dump of XGBoost's trees by the audit of boosted models [boost.dump]."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.assumptions import retrying
from refcart.auditing.boosting.audit import audit_boosted
from refcart.auditing.boosting.checks.numbers import (
    CoverCheck,
    GainCheck,
    LeafValueCheck,
    NumberCheck,
)
from refcart.auditing.boosting.gradients import rounds
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.auditing.case import TOLERANCE
from refcart.auditing.results.report import Report
from refcart.data.table import Table
from refcart.exact import to_rational
from refcart.formats.ensemble import TO_FLOAT32, Ensemble, FloatTree
from refcart.libraries.boosted_inputs import Inputs, targets
from refcart.libraries.xgboost import boosting, dump, reader
from refcart.parallel import SERIAL
from refcart.worked.listings.printed_numbers import failed, fails
from refcart.worked.results import ListingSummary, Result, Status, noted

_NUMBERS: dict[str, type[NumberCheck]] = {
    "gain": GainCheck,
    "cover": CoverCheck,
    "leaf": LeafValueCheck,
}
_OF_NUMBERS = {kind.rule for kind in _NUMBERS.values()}
_STATUSES: dict[str, Status] = {"exact": "rounded", "rounding": "intermediate", "wrong": "wrong"}


def judge_dump(
    text: str, table: Table, settings: Mapping[str, Any]
) -> tuple[list[Result], ListingSummary]:
    """The first tree's numbers one by one, and then the audit's findings on the whole model."""
    trees = dump.read_trees(text, [column.name for column in table.columns])
    given = {name: value for name, value in settings.items() if name != "criterion"}
    start, inputs = given.pop("base_score", None), Inputs.of(table, given, TOLERANCE)
    guesses = (boosting.training_of(each, None, inputs) for each in _guesses(trees, inputs, start))
    tried = ((training, _first_numbers(training)) for training in guesses)
    training, first = min(tried, key=lambda pair: _failures(pair[1]))
    report, ensemble = audit_boosted(training, SERIAL), training.ensemble
    if any(each.rule == retrying.RULE for each in report.noted) and not report.counts["wrong"]:
        first = [each if each.holds else replace(each, status="uncheckable") for each in first]
    assumed = f"objective = {ensemble.objective}, base_score = {ensemble.parameters['base_score']}."
    return [*first, *_findings(report)], ListingSummary(
        "XGBoost", " ".join([assumed, *report.notes])
    )


def _guesses(trees: list[FloatTree], inputs: Inputs, start: Any) -> Iterator[Ensemble]:
    """A dump has neither the objective nor the starting score, so the usual ones are tried."""
    labels, objectives = np.unique(inputs.y), {}
    if len(labels) == 2:
        objectives["binary:logistic"] = "logistic", 1
    elif inputs.y.dtype == object or np.array_equal(labels, np.arange(len(labels))):
        objectives["multi:softprob"] = "softmax", len(labels)
    if inputs.y.dtype != object:
        objectives["reg:squarederror"] = "squared", 1
    for objective, (loss, outputs) in objectives.items():
        if len(trees) % outputs and len(objectives) > 1:
            continue
        y = targets(inputs.y, loss, outputs)
        mean = np.average(y, axis=1, weights=inputs.weights)
        if loss == "softmax":
            mean = np.log(mean + 1e-6) - np.log(mean + 1e-6).mean()
        usual = [mean, 0.5] if loss == "logistic" else [mean, 0.5, 0.0]
        for each in usual if start is None else [float(to_rational(start))]:
            scores = np.broadcast_to(np.asarray(each, np.float32), outputs)
            link = "identity" if loss == "squared" else loss
            base, error = reader.margin(scores.astype(np.float64), link)
            yield Ensemble(
                "XGBoost",
                [replace(tree, output=k % outputs) for k, tree in enumerate(trees)],
                len(inputs.X),
                base,
                link,
                steps=(TO_FLOAT32,),
                stored="float32",
                base_error=error + 2.0**-22 * float(abs(base).max()) * (each is mean),
                trees_per_round=outputs,
                objective=objective,
                parameters={"base_score": ", ".join(map(str, scores))},
            ).checked("the dump")


def _failures(results: list[Result]) -> float:
    return sum(not each.holds for each in results) if results else np.inf


@np.errstate(all="ignore")
def _first_numbers(training: Training) -> list[Result]:
    """Each number of the first tree, with its working."""
    tree, results = BoostedTree(training, next(rounds(training)), 0), []
    for name, kind in _NUMBERS.items() if tree.sums.gradients.is_in_range else ():
        check = kind(TreeSearch(tree))
        for node in check.nodes().tolist() if check.applies() else ():
            (exact, working), verdict = check.exactly(node), check.judge(node).verdict
            value = float(check.reported[node])
            status = "exact" if value == exact else _STATUSES.get(verdict, "uncheckable")
            subject = f"tree 0, node {wording.node_number(tree, node)}, {name}"
            own = Result(subject=subject, printed=f"{value:.9g}", status=status, exact=exact)
            results.append((node, noted(own, f"{working}.")))
    return [result for _, result in sorted(results, key=lambda pair: pair[0])]


def _findings(report: Report) -> Iterator[Result]:
    """What the audit did not pass, except the first tree's numbers, which are shown already."""
    for finding in report.noted:
        is_shown = finding.tree == "tree 0" and finding.rule in _OF_NUMBERS
        if fails(finding) and not is_shown:
            subject = (
                "the model" if finding.node is None else f"{finding.tree}, node {finding.node}"
            )
            yield failed(Result(subject=subject, status="wrong", notes=(finding.message,)), finding)
    passed = sum(report.counts[verdict] for verdict in ("exact", "tie", "rounding"))
    if report.passed:
        subject = f"all {passed:,} checks of the splits, stops and numbers of every tree"
        yield Result(subject=subject, status="exact", exact="they hold")
