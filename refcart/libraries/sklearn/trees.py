"""Auditing one fitted scikit-learn tree."""

from functools import partial
from numbers import Integral
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from refcart.auditing.audit import audit_table
from refcart.auditing.results.report import Report, note
from refcart.errors import InputError
from refcart.formats.documents import Answer
from refcart.libraries import defects_of
from refcart.libraries.boosted_inputs import AuditOptions, Inputs
from refcart.libraries.dialects import named_dialect
from refcart.libraries.reports import report_of, unchecked_finding, unchecked_report
from refcart.libraries.sklearn import adapter
from refcart.libraries.sklearn.attributes import parameter_faults, refused_parameters, shape_faults
from refcart.libraries.sklearn.parameters import (
    columns_per_node,
    out_of_scope,
    out_of_scope_on,
    problem_of,
)
from refcart.libraries.sklearn.training import Encoding, TrainingRows, read_training

_LARGEST = np.finfo(np.float32).max
_PROBED_LEVELS = 16


def is_tree(model: Any) -> bool:
    return hasattr(model, "tree_") and hasattr(model, "splitter")


def audit_lone_tree(tree: Any, inputs: Inputs) -> Report:
    """Audit a tree that is not part of an ensemble, with its parameters and attributes."""
    if why := out_of_scope(tree):
        return unchecked_report(why)
    if faults := list(shape_faults(tree)) or list(refused_parameters(tree)):
        return report_of(faults)
    training = read_training(tree, inputs)
    if why := out_of_scope_on(tree, training):
        return unchecked_report(why)
    _check_row_count(tree, training)
    note(report := audit_tree(tree, training, inputs.options), parameter_faults(tree))
    return report


def audit_tree(model: Any, training: TrainingRows, options: AuditOptions) -> Report:
    """Turn a fitted tree into an answer, and audit that under the installed release's dialect."""
    from sklearn import __version__ as version

    encoding = Encoding(model, training)
    table, settings = problem_of(model, training, encoding)
    levels = {j: table.columns[j].levels for j in encoding.levels}
    queries = _queries(model, training, encoding, options.probed_splits)
    answer = {
        "tree": adapter.tree_document(model, version, levels=levels),
        "importances": adapter.json_numbers(model.feature_importances_),
        **encoding.call(partial(adapter.query_answers, model), queries),
    }
    refits = model.ccp_alpha and not options.delivered_only
    grown = _unpruned(model, training) if refits else model
    if refits and grown is not None:
        answer["unpruned"] = adapter.tree_document(grown, version, levels=levels)
    if options.path and grown is not None:
        answer["path"] = adapter.path_document(_path(grown, training))
    drawn = max(columns_per_node(model), int(model.max_features_))
    dialect, is_random = named_dialect(f"sklearn-{version}"), model.splitter == "random"
    report = audit_table(
        table,
        msgspec.convert(answer, Answer),
        settings,
        msgspec.structs.replace(dialect, threshold="any") if is_random else dialect,
        queries=list(encoding.numbers(queries).T),
        tolerance=options.tolerance,
        max_features=drawn if drawn < len(table.columns) else None,
        random_splits=is_random,
        search=options.search,
        delivered_only=options.delivered_only,
        may_be_other_rows=True,
        seed_caveat=options.seed_caveat,
        defects=defects_of("scikit-learn", version),
    )
    if options.path and grown is None:
        why = "The path is of the tree before pruning, and a refit grew another: set random_state."
        note(report, [unchecked_finding("model.unpruned", why)])
    return report


def _check_row_count(model: Any, training: TrainingRows) -> None:
    """Refuse another number of rows than the fit's, unless weights of 0 may explain it."""
    tree, given = model.tree_, len(training.y)
    fitted = tree.n_node_samples[0]
    agrees_with_leaves = fitted == tree.n_node_samples[tree.children_left < 0].sum()
    unweighted = training.weights is None and getattr(model, "class_weight", None) is None
    too_many = given > fitted and unweighted and fitted == tree.weighted_n_node_samples[0]
    if agrees_with_leaves and (given < fitted or too_many):
        raise InputError(
            f"These may not be the training rows. The model was fitted on {fitted:,} rows of "
            f"weight above 0, and these data have {given:,}. Give the rows and the weights that it "
            "was fitted on."
        )


def _queries(model: Any, training: TrainingRows, encoding: Encoding, most: int) -> NDArray[Any]:
    """Rows on and next to the thresholds of evenly spaced splits [model.queries]."""
    tree, X = model.tree_, training.X
    left, columns, thresholds = tree.children_left, tree.feature, tree.threshold
    row_of_leaf = np.zeros(tree.node_count, dtype=np.intp)
    row_of_leaf[encoding.call(model.apply, X)] = np.arange(len(X))
    has_missing = np.array(np.isnan(encoding.numbers(X)).any(axis=0))
    inner = np.flatnonzero(left >= 0)
    queries = [X[0]]
    for node in inner[:: len(inner) // most + 1].tolist():
        leaf, column = node, columns[node]
        while left[leaf] >= 0:
            leaf = left[leaf]
        probes = _probes(thresholds[node], encoding.levels.get(column))
        for probe in [np.nan] * bool(has_missing[column]) + probes:
            queries.append(X[row_of_leaf[leaf]].copy())
            queries[-1][column] = probe
    return np.array(queries)


def _probes(threshold: float, levels: list[Any] | None) -> list[Any]:
    if levels is not None:
        return levels[:: (len(levels) - 1) // _PROBED_LEVELS + 1] if levels else []
    if not np.isfinite(near := np.float32(threshold)):
        return []
    return [threshold, *np.nextafter(near, np.array([-_LARGEST, _LARGEST]))]


def _unfitted(model: Any) -> Any:
    """A clone that does not prune, and that knows its categorical columns in an array."""
    from sklearn.base import clone

    columns = adapter.categorical_columns(model)
    return clone(model).set_params(
        ccp_alpha=0.0, **({"categorical_features": columns} if columns else {})
    )


def _unpruned(model: Any, training: TrainingRows) -> Any:
    """The tree refitted without pruning; None if it may break ties otherwise [model.unpruned]."""
    # Without a seed, ties below the pruned leaves may have gone otherwise too.
    if not isinstance(model.random_state, Integral):
        return None
    grown = _refit(_unfitted(model).fit, training)
    ours, theirs = model.tree_, grown.tree_
    pairs = [(0, 0)]
    for a, b in pairs:
        if ours.children_left[a] < 0:
            continue
        if (ours.feature[a], ours.threshold[a]) != (theirs.feature[b], theirs.threshold[b]):
            return None
        pairs.append((ours.children_left[a], theirs.children_left[b]))
        pairs.append((ours.children_right[a], theirs.children_right[b]))
    return grown


def _path(grown: Any, training: TrainingRows) -> Any:
    """The pruning path. The public method refits, so it is used only if there is a seed."""
    from sklearn.tree._tree import ccp_pruning_path

    if not isinstance(grown.random_state, Integral):
        return ccp_pruning_path(grown.tree_)
    return _refit(_unfitted(grown).cost_complexity_pruning_path, training)


def _refit(method: Any, training: TrainingRows) -> Any:
    try:
        return method(training.as_input(training.X), training.y, sample_weight=training.weights)
    except ValueError as error:
        raise InputError(f"The model cannot have been fitted on these data: {error}") from None
