"""Random forests and bagging: each tree, and then what the ensemble makes of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from refcart.auditing.node import random_splits
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.results.report import Report, note
from refcart.auditing.tree.other_rows import other_rows_notice
from refcart.errors import InputError
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.reports import mismatch, record, report_of, unchecked_report
from refcart.libraries.sklearn.adapter import NEWEST, categorical_columns, release
from refcart.libraries.sklearn.attributes import (
    absent_faults,
    ensemble_faults,
    refused_parameters,
    shape_faults,
)
from refcart.libraries.sklearn.averages import (
    Prediction,
    judge_importances,
    judge_leaves,
    judge_votes,
)
from refcart.libraries.sklearn.ensemble_trees import Audited, Member, Shared, Unworded, audit_member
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
from refcart.libraries.sklearn.sampling import (
    Draw,
    Sampler,
    draws_of,
    is_as_recorded,
    is_bagging,
    judge_recorded,
    judge_repeats,
)
from refcart.libraries.sklearn.training import TrainingRows, read_training, targets_of
from refcart.libraries.sklearn.trees import Options, is_tree
from refcart.parallel import Workers

_VOTED_ROWS = 100
_PROBED_SPLITS = 20
_NAMED_TREES = 3


def is_ensemble(model: Any) -> bool:
    return hasattr(model, "bootstrap") and hasattr(model, "estimators_")


def _out_of_scope(model: Any) -> str | None:
    """[model.scope]"""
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
    """What is wrong with an ensemble whatever its data, and stops its audit."""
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
    yield from chain(
        refused_parameters(model), refused_parameters(_template(model)) if bagging else ()
    )
    if (
        bagging
        and isinstance(model.max_features, Integral)
        and model.max_features > model.n_features_in_
    ):
        yield mismatch("ensemble.parameters", "max_features is more than there are columns.")
    if not model.warm_start and len({tree.tree_.n_outputs for tree in trees}) > 1:
        yield mismatch("model.attributes", "The trees differ in their numbers of outputs.")
    if trees:
        yield from list(shape_faults(trees[-1])) or ensemble_faults(model, not bagging)


def audit_ensemble(model: Any, inputs: Inputs, options: Options, workers: Workers) -> Report:
    """Check what does not depend on the data, and then audit the trees and their averages."""
    own = "estimators_features_" if is_bagging(model) else "n_outputs_"
    if faults := list(absent_faults(model, "estimator_", own)):
        return report_of(faults)
    if why := _out_of_scope(model):
        return unchecked_report(why)
    if faults := list(_structure_faults(model)):
        return report_of(faults)
    return _audit_on(model, read_training(model, inputs), options, workers)


def _audit_on(model: Any, training: TrainingRows, options: Options, workers: Workers) -> Report:
    if why := out_of_scope_on(_template(model), training) or negative_class_weights(model):
        return unchecked_report(why)
    if (fitted := getattr(model, "_n_samples", len(training.X))) != len(training.X):
        raise InputError(
            f"These may not be the training rows. The model was fitted on {fitted:,} rows, and "
            f"these data have {len(training.X):,}."
        )
    try:
        sampler, draws = _draws(model, training)
        samples = judge_recorded(model, draws)
    except AttributeError as error:  # Another release kept other private attributes.
        return unchecked_report(f"The model cannot tell which rows its trees drew: {error}.")
    if samples.verdict == "wrong" and (version := _unknown_release()):
        return unchecked_report(
            f"scikit-learn {version} may draw rows in a way that refcart does not know."
        )
    shared = _shared(model, training, sampler, options)
    members = list(_members(model, draws))
    audited = list(workers.map(partial(audit_member, shared), members, "Auditing trees"))
    if model.warm_start and (report := _after_warm_start(audited)):
        return report
    report = _merged(audited)
    for member, each in zip(members, audited, strict=True):
        report.groups += Unworded(shared, member).groups(each.counted)
    if not isinstance(model.random_state, Integral):
        note(report, judge_repeats(model))
    elif [tree.random_state for tree in model.estimators_] == [draw.seed for draw in draws]:
        record(report, "seeds", [passed("ensemble.seeds")])
    record(report, "samples", [samples])
    predictions = [each.predictions for each in audited if each.predictions is not None]
    if samples.verdict != "wrong" and len(predictions) == len(members):
        _record_results(report, model, shared, members, predictions)
    elif "importances" in report.covered:
        report.covered.remove("importances")
    return report


def _shared(model: Any, training: TrainingRows, sampler: Sampler, options: Options) -> Shared:
    targets, y = targets_of(model, training)
    return Shared(
        _template(model),
        replace(training, X=training.X.copy(), y=np.stack(y, axis=1), coded=not is_bagging(model)),
        targets,
        sampler,
        np.arange(len(training.X))[:: len(training.X) // _VOTED_ROWS + 1],
        options._replace(probed_splits=_PROBED_SPLITS, seed_caveat=_seed_caveat(model)),
    )


def _seed_caveat(model: Any) -> str | None:
    draws = model.bootstrap or is_bagging(model)
    return "each tree draws its sample at random" if draws else None


def _record_results(
    report: Report,
    model: Any,
    shared: Shared,
    members: list[Member],
    by_tree: list[list[Prediction]],
) -> None:
    """What the ensemble makes of its trees."""
    votes = judge_votes(model, shared.training, shared.voted, shared.targets, by_tree)
    record(report, "vote" if shared.classes else "mean", votes)
    record(report, "out-of-bag", judge_out_of_bag(model, shared, members))
    if not is_bagging(model):
        note(report, judge_leaves(model, shared.training, shared.voted))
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


def _draws(model: Any, training: TrainingRows) -> tuple[Sampler, list[Draw]]:
    """Weights of 1 mean the same as none, but draw other rows. The fit may have had either."""
    sampler, draws = draws_of(model, training)
    weights = training.weights
    if (weights is None or (weights == 1).all()) and not is_as_recorded(model, draws):
        other = np.ones(len(training.X)) if weights is None else None
        if is_as_recorded(model, (second := draws_of(model, replace(training, weights=other)))[1]):
            return second
    return sampler, draws


def _unknown_release() -> str | None:
    from sklearn import __version__ as version

    return version if release(version)[:2] > release(NEWEST) else None


def _members(model: Any, draws: list[Draw]) -> Iterator[Member]:
    for k, (tree, draw) in enumerate(zip(model.estimators_, draws, strict=True)):
        columns = model.estimators_features_[k] if is_bagging(model) else draw.columns
        yield Member(f"estimators_[{k}]", tree, columns, draw)


def _after_warm_start(audited: Sequence[Audited]) -> Report | None:
    """Nothing is judged if only some trees are of this fit [ensemble.warm-start]."""
    foreign = [k for k, each in enumerate(audited) if each.differences or _has_other_sums(each)]
    others = (each for k, each in enumerate(audited) if k not in foreign)
    if not 0 < len(foreign) < len(audited) or any(e.report.verdict == "wrong" for e in others):
        return None
    why = (
        f"Not every tree was grown on these data with these parameters: see {_trees(foreign)}. "
        "With warm_start=True, such a tree may be from another fit, which cannot be audited."
    )
    return unchecked_report(why, "ensemble.warm-start")


def _has_other_sums(audited: Audited) -> bool:
    checks = +audited.report.checks
    return any(rule.startswith("node.") and verdict == "wrong" for rule, verdict in checks)


def _merged(audited: Sequence[Audited]) -> Report:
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


def _grouped_differences(audited: Sequence[Audited]) -> Iterator[Finding]:
    """A difference stands once, however many trees have it."""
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
