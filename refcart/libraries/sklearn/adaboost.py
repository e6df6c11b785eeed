"""AdaBoost: each tree on the weights that the model's own earlier rounds give [boost.adaboost]."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting import whole_model
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.results.findings import OTHER_ROWS, Finding, passed
from refcart.auditing.results.report import Report, note
from refcart.auditing.tree.other_rows import other_rows_notice
from refcart.formats.ensemble import Floats
from refcart.libraries.boosted_inputs import AuditOptions, Inputs
from refcart.libraries.reports import record, report_of, unchecked_finding, unchecked_report
from refcart.libraries.sklearn import reader
from refcart.libraries.sklearn.adapter import has_classes
from refcart.libraries.sklearn.attributes import absent_faults, shape_faults
from refcart.libraries.sklearn.parameters import out_of_scope, unknown_parameters
from refcart.libraries.sklearn.reader import predicted_numbers
from refcart.libraries.sklearn.training import TrainingRows, read_training, targets_of
from refcart.libraries.sklearn.trees import audit_tree, is_tree

_RULE = "boost.adaboost"
_PARAMETERS = ("estimator", "n_estimators", "learning_rate", "loss", "random_state")
_PROBED_SPLITS = 20


class _WeightedTree(NamedTuple):
    tree: Any
    weights: Floats | None
    rows: Any
    """The rows that a regression drew, or None if there is no seed to draw them again."""


def audit_adaboost(model: Any, inputs: Inputs) -> Report:
    if faults := list(absent_faults(model, "estimator_", "estimator_weights_")):
        return report_of(faults)
    if why := _out_of_scope(model):
        return unchecked_report(why)
    if faults := [fault for tree in model.estimators_ for fault in shape_faults(tree)]:
        return report_of(faults)
    training = read_training(model, inputs)
    targets_of(model.estimators_[0], training)  # It refuses a class that the model never saw.
    report = Report()
    rounds = list(_rounds(model, training, report))
    known = [each for each in rounds if has_classes(model) or each.rows is not None]
    work = partial(_audit_round, training, inputs.options._replace(probed_splits=_PROBED_SPLITS))
    for k, own in enumerate(inputs.workers.map(work, known, "Auditing rounds")):
        if own.checks.pop(("audit.other-rows", "wrong"), 0) and not k:
            note(report, [other_rows_notice("from its first tree on")])
        report.add(own, f"estimators_[{k}]")
    if not known:
        why = "Without a random_state, the rows that each tree drew cannot be drawn again."
        note(report, [unchecked_finding("boost.scope", why)])
        report.undecided_roots = len(rounds)
    report.nodes, report.ties = sum(tree.tree_.node_count for tree in model.estimators_), None
    found = whole_model.judge_predictions(
        reader.from_model(model),
        training.X,
        lambda rows: predicted_numbers(model, training.X[rows]),
    )
    record(report, "predictions", [found])
    return report


def _out_of_scope(model: Any) -> str | None:
    if not all(map(is_tree, model.estimators_)):
        return f"Its members are of the class {type(model.estimator_).__name__}, not trees."
    if has_classes(model) and model.n_classes_ < 2:
        return "It has one class."
    return unknown_parameters(model, _PARAMETERS, any_words=True) or out_of_scope(model.estimator_)


def _audit_round(training: TrainingRows, options: AuditOptions, round_: _WeightedTree) -> Report:
    rows = slice(None) if round_.rows is None else round_.rows
    own = replace(training, X=training.X[rows], y=training.y[rows], weights=round_.weights)
    report = audit_tree(round_.tree, own, options)
    listed = [each for each in report.listed() if each.cause != OTHER_ROWS]
    return replace(report, noted=listed, groups=[])


def _rounds(model: Any, training: TrainingRows, report: Report) -> Iterator[_WeightedTree]:
    """The rounds, with the weights that `estimator_weights_` give. It checks those on the way."""
    weights = np.ones(len(training.X)) if training.weights is None else training.weights
    weights = weights.astype(np.float64) / weights.astype(np.float64).sum()
    has_weight, seed = weights > 0, model.random_state
    random = np.random.RandomState(int(seed)) if isinstance(seed, Integral) else None
    asked = {k: v for k, v in model.estimator_.get_params().items() if k != "random_state"}
    for k, fitted in enumerate(model.estimators_):
        weights = np.maximum(weights, np.finfo(np.float64).eps) * has_weight
        vars(tree := copy(fitted)).update(asked)
        predicted = tree.predict(training.as_input(training.X))
        if has_classes(model):
            yield _WeightedTree(tree, weights, None)
            losses = (predicted != training.y[:, 0]) * 1.0
        else:
            yield _WeightedTree(tree, None, None if random is None else _drawn(random, weights))
            losses = _losses(model.loss, abs(predicted - training.y[:, 0]) * has_weight)
        record(report, "weights", _judge_weight(model, k, weights, losses))
        weights = _next_weights(model, k, weights, losses)


def _drawn(random: np.random.RandomState, weights: Floats) -> Any:
    random.randint(np.iinfo(np.int32).max)  # The tree's seed.
    return random.choice(len(weights), size=len(weights), p=weights)


def _losses(kind: str, distances: Floats) -> Floats:
    shares = distances / (distances.max() or 1)
    return np.asarray({"linear": shares, "square": shares**2}.get(kind, 1 - np.exp(-shares)))


@np.errstate(all="ignore")
def _next_weights(model: Any, k: int, weights: Floats, losses: Floats) -> Floats:
    if has_classes(model):
        moved = np.exp(np.log(weights) + model.estimator_weights_[k] * losses)
    else:
        error = model.estimator_errors_[k]
        moved = weights * np.power(error / (1 - error), (1 - losses) * model.learning_rate)
    # After a damaged number there are no weights to go on with.
    return np.asarray(moved / moved.sum()) if 0 < moved.sum() < np.inf else weights


def _judge_weight(model: Any, k: int, weights: Floats, losses: Floats) -> Iterator[Finding]:
    """The findings on round k's stored error and weight [bound.adaboost]."""
    error, others = float(weights @ losses / weights.sum()), getattr(model, "n_classes_", 2) - 1
    relative = (len(weights) + 1) * OWN_ERROR
    said = float(model.estimator_errors_[k]), float(model.estimator_weights_[k])
    if not has_classes(model) and error >= 0.5 - relative and said == (1, 0):
        return  # A first tree that is no better than chance is kept, without a weight.
    working = f"The weighted loss of its rows is {error!r}"
    yield _judge(k, "estimator_errors_", said[0], error, relative * error, working)
    due, slack, working = 1.0, 0.0, "A tree without loss has the weight 1"
    if 0 < said[0] < 1:
        odds = np.log((1 - said[0]) / said[0]), np.log(others)
        due = float(model.learning_rate * sum(odds))
        slack = OWN_ERROR * model.learning_rate * (1 + abs(odds[0]) + odds[1])
        working = f"With e = {said[0]!r}, η (ln((1 - e)/e) + ln({others})) = {due!r}"
    yield _judge(k, "estimator_weights_", said[1], due, slack, working)


def _judge(k: int, name: str, observed: float, due: float, slack: float, working: str) -> Finding:
    if observed == due:
        return passed(_RULE)
    message = f"{name}[{k}] is {{}}. {working}."
    return whole_model.float_departure(_RULE, message, observed, due, slack).within(
        f"estimators_[{k}]"
    )
