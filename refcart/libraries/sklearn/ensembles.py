"""Auditing a random forest or bagged trees: each tree, and then their averages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from refcart.auditing.node import random_splits
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.results.report import Report, note
from refcart.auditing.tree.other_rows import other_rows_notice
from refcart.errors import InputError
from refcart.libraries.boosted_inputs import AuditOptions, Inputs
from refcart.libraries.reports import mismatch, record, report_of, unchecked_report
from refcart.libraries.sklearn.adapter import NEWEST, categorical_columns, release
from refcart.libraries.sklearn.attributes import (
    absent_faults,
    ensemble_faults,
    refused_parameters,
    shape_faults,
)
from refcart.libraries.sklearn.averages import judge_importances, judge_leaves, judge_votes
from refcart.libraries.sklearn.ensemble_trees import (
    EnsembleContext,
    Member,
    MemberAudit,
    audit_member,
)
from refcart.libraries.sklearn.out_of_bag import judge_out_of_bag
from refcart.libraries.sklearn.parameters import (
    BAGGING_PARAMETERS,
    FOREST_PARAMETERS,
    TREE_PARAMETERS,
    negative_class_weights,
    out_of_scope,
    out_of_scope_on,
    unknown_parameters,
)
from refcart.libraries.sklearn.sampling import Sampler, draws_of, is_bagging, judge_repeats
from refcart.libraries.sklearn.training import TrainingRows, read_training, targets_of
from refcart.libraries.sklearn.trees import is_tree

_CHECKED_ROWS = 100
_PROBED_SPLITS = 20
_NAMED_TREES = 3
_OTHER_SAMPLES = mismatch(
    "ensemble.samples",
    "estimators_samples_ holds other rows than those that the seeds, the parameters and the "
    "given weights draw.",
)


def is_ensemble(model: Any) -> bool:
    return hasattr(model, "bootstrap") and hasattr(model, "estimators_")


def _out_of_scope(model: Any) -> str | None:
    """Why the ensemble is not judged, if it is not [model.scope]."""
    if hasattr(model, "contamination"):
        return "An isolation forest grows its trees on random targets, which it does not keep."
    if hasattr(model.estimator_, "splitter") and (why := out_of_scope(model.estimator_)):
        return why
    if why := unknown_parameters(
        model, BAGGING_PARAMETERS if is_bagging(model) else FOREST_PARAMETERS
    ):
        return why
    for each in model.estimators_:
        if not is_tree(each):
            return f"Its members are of the class {type(each).__name__}, not decision trees."
        if why := unknown_parameters(each, TREE_PARAMETERS):
            return why
    if not hasattr(template := _template(model), "splitter"):
        return f"Its estimator is of the class {type(template).__name__}, not a decision tree."
    if not hasattr(type(model), "estimators_samples_"):
        return "Before scikit-learn 1.4, a forest does not tell which rows each tree drew."
    if is_bagging(model) and not hasattr(model, "_seeds"):
        return "The model cannot tell which rows its trees drew: it has lost its seeds."
    forgets = (
        is_bagging(model) and model.warm_start and not isinstance(model.random_state, Integral)
    )
    if forgets and len(model._seeds) < len(model.estimators_):
        return "After a warm start without a random_state, bagging has lost its earlier seeds."
    return out_of_scope(template)


def _structure_faults(model: Any) -> Iterator[Finding]:
    """The faults that show without any data. Any of them ends the audit."""
    trees, bagging = model.estimators_, is_bagging(model)
    counts = {"estimators_": len(trees)}
    if bagging:
        counts["estimators_features_"] = len(model.estimators_features_)
    if bagging and not isinstance(model.random_state, Integral):
        counts["its list of seeds"] = len(model._seeds)
    for name, count in counts.items():
        if count != model.n_estimators:
            message = f"n_estimators is {model.n_estimators}, and {name} holds {count}."
            yield mismatch("ensemble.parameters", message, count, model.n_estimators)
    if not model.bootstrap and (model.oob_score or (model.max_samples and not bagging)):
        name = "oob_score" if model.oob_score else "max_samples"
        yield mismatch("ensemble.parameters", f"No fit allows {name} without bootstrap.")
    if not all(isinstance(tree.random_state, Integral) for tree in trees):
        yield mismatch("ensemble.seeds", "A tree has no integer for its seed.")
    yield from refused_parameters(model)
    if bagging:
        yield from refused_parameters(_template(model))
        if isinstance(model.max_features, Integral) and model.max_features > model.n_features_in_:
            yield mismatch("ensemble.parameters", "max_features is more than there are columns.")
    if not model.warm_start and len({tree.tree_.n_outputs for tree in trees}) > 1:
        yield mismatch("model.attributes", "The trees differ in their numbers of outputs.")
    if trees:
        yield from list(shape_faults(trees[-1])) or ensemble_faults(model, not bagging)


def audit_ensemble(model: Any, inputs: Inputs) -> Report:
    """Check what does not depend on the data, and then audit the trees and their averages."""
    own = "estimators_features_" if is_bagging(model) else "n_outputs_"
    if faults := list(absent_faults(model, "estimator_", own)):
        return report_of(faults)
    if why := _out_of_scope(model):
        return unchecked_report(why)
    if faults := list(_structure_faults(model)):
        return report_of(faults)
    return _audit_on(model, read_training(model, inputs), inputs)


def _audit_on(model: Any, training: TrainingRows, inputs: Inputs) -> Report:
    from sklearn import __version__ as version

    if why := out_of_scope_on(_template(model), training) or negative_class_weights(model):
        return unchecked_report(why)
    if (fitted := getattr(model, "_n_samples", len(training.X))) != len(training.X):
        raise InputError(
            f"These may not be the training rows. The model was fitted on {fitted:,} rows, and "
            f"these data have {len(training.X):,}."
        )
    try:
        sampler, draws, is_as_recorded = draws_of(model, training)
    except AttributeError as error:  # Another release kept other private attributes.
        return unchecked_report(f"The model cannot tell which rows its trees drew: {error}.")
    if not is_as_recorded and release(version)[:2] > release(NEWEST):
        return unchecked_report(
            f"scikit-learn {version} may draw rows in a way that refcart does not know."
        )
    context = _context(model, training, sampler, inputs.options)
    columns = model.estimators_features_ if is_bagging(model) else [d.columns for d in draws]
    listed = enumerate(zip(model.estimators_, columns, draws, strict=True))
    members = [Member(context, f"estimators_[{k}]", *each) for k, each in listed]
    audited = list(inputs.workers.map(audit_member, members, "Auditing trees"))
    if model.warm_start and (report := _after_warm_start(audited)):
        return report
    report = _merged(audited)
    for member, each in zip(members, audited, strict=True):
        report.groups += member.groups(each.counted)
    if not isinstance(model.random_state, Integral):
        note(report, judge_repeats(model))
    elif [tree.random_state for tree in model.estimators_] == [draw.seed for draw in draws]:
        record(report, "seeds", [passed("ensemble.seeds")])
    record(report, "samples", [passed("ensemble.samples") if is_as_recorded else _OTHER_SAMPLES])
    predictions = [each.predictions for each in audited if each.predictions is not None]
    if is_as_recorded and len(predictions) == len(members):
        _judge_averages(report, model, members, predictions)
    elif "importances" in report.covered:
        report.covered.remove("importances")
    return report


def _context(
    model: Any, training: TrainingRows, sampler: Sampler, options: AuditOptions
) -> EnsembleContext:
    targets, y = targets_of(model, training)
    caveat = (
        "each tree draws its sample at random" if model.bootstrap or is_bagging(model) else None
    )
    return EnsembleContext(
        _template(model),
        replace(training, X=training.X.copy(), y=np.stack(y, axis=1), coded=not is_bagging(model)),
        targets,
        sampler,
        np.arange(len(training.X))[:: len(training.X) // _CHECKED_ROWS + 1],
        options._replace(probed_splits=_PROBED_SPLITS, seed_caveat=caveat),
    )


def _judge_averages(report: Report, model: Any, members: list[Member], leaves: list[Any]) -> None:
    """Judge what the ensemble computes from its trees."""
    context = members[0].context
    record(report, "vote" if context.classes else "mean", judge_votes(model, members, leaves))
    record(report, "out-of-bag", judge_out_of_bag(model, members))
    if not is_bagging(model):
        note(report, judge_leaves(model, context.training, context.checked_rows))
        record(report, "importances", judge_importances(model))


def _template(model: Any) -> Any:
    """An unfitted tree with the parameters that each must have [ensemble.parameters]."""
    from sklearn.base import clone, is_classifier
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    if is_bagging(model) and model.estimator is None:
        return DecisionTreeClassifier() if is_classifier(model) else DecisionTreeRegressor()
    if is_bagging(model) or not hasattr(model.estimator, "splitter"):
        return model.estimator
    # A forest applies the class weights itself.
    passed_on = set(TREE_PARAMETERS) & vars(model).keys() - {"class_weight", "random_state"}
    given = {name: getattr(model, name) for name in passed_on}
    if categorical_columns(model):
        given["categorical_features"] = model.is_categorical_
    return clone(model.estimator).set_params(**given)


def _after_warm_start(audited: Sequence[MemberAudit]) -> Report | None:
    """An `unchecked` report, if only some trees seem to be of this fit [ensemble.warm-start]."""
    foreign = [k for k, each in enumerate(audited) if each.differences or _has_other_sums(each)]
    others = (each for k, each in enumerate(audited) if k not in foreign)
    if not 0 < len(foreign) < len(audited) or any(e.report.verdict == "wrong" for e in others):
        return None
    why = (
        f"Not every tree was grown on these data with these parameters: see {_trees(foreign)}. "
        "With warm_start=True, such a tree may be from another fit, which cannot be audited."
    )
    return unchecked_report(why, "ensemble.warm-start")


def _has_other_sums(audited: MemberAudit) -> bool:
    checks = +audited.report.checks
    return any(rule.startswith("node.") and verdict == "wrong" for rule, verdict in checks)


def _merged(audited: Sequence[MemberAudit]) -> Report:
    """One report for all the trees."""
    report = Report()
    for each in audited:
        report.add(each.report)
    # That its splits are random needs to be said of only one tree.
    notices = [
        f for f in report.noted if (f.rule, f.cause) == ("split.optimal", random_splits.CAUSE)
    ]
    repeats = set(map(id, notices[1:]))
    report.noted = [finding for finding in report.noted if id(finding) not in repeats]
    if count := sum(each.has_other_rows for each in audited):
        note(report, [other_rows_notice(f"in {count:,} of its {len(audited):,} trees")])
    note(report, _grouped_differences(audited))
    return report


def _grouped_differences(audited: Sequence[MemberAudit]) -> Iterator[Finding]:
    """Each difference once, with the names of the trees that have it."""
    having = defaultdict(list)
    for k, each in enumerate(audited):
        for finding in each.differences:
            having[finding].append(k)
    for finding, trees in having.items():
        yield replace(finding, message=f"{_trees(trees)}: {finding.message}")


def _trees(indices: list[int]) -> str:
    named = ", ".join(f"estimators_[{k}]" for k in indices[:_NAMED_TREES])
    more = len(indices) - _NAMED_TREES
    return f"{named} and {more:,} more" if more > 0 else named
