"""A model's fitted attributes, against its parameters and its nodes [model.attributes]."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from refcart.auditing.results.findings import Finding
from refcart.libraries.reports import mismatch
from refcart.libraries.sklearn.adapter import categorical_columns, class_lists, has_classes
from refcart.libraries.sklearn.parameters import class_factors, columns_per_node

_RULE = "model.attributes"


def shape_faults(tree: Any) -> Iterator[Finding]:
    """The faults that make it unsafe to ask the tree to predict."""
    if absent := list(absent_faults(tree, "n_outputs_", "max_features_")):
        yield from absent
        return
    nodes = tree.tree_
    inner = np.flatnonzero(nodes.children_left != -1)
    children = np.stack([nodes.children_left[inner], nodes.children_right[inner]])
    columns = nodes.feature[inner]
    sound = (children > inner) & (children < nodes.node_count)
    sound &= (columns >= 0) & (columns < nodes.n_features)
    for node in inner[~sound.all(axis=0)][:1]:
        message = f"Node {node} names a child or a column that it cannot have."
        yield mismatch(_RULE, message)
    listed = np.append(children[0], nodes.children_right[nodes.children_right != -1])
    if sound.all() and not np.array_equal(np.sort(listed), np.arange(1, nodes.node_count)):
        message = "The nodes do not form one tree: some have two parents, or none."
        yield mismatch(_RULE, message)
    yield from _unequal("n_features_in_", tree.n_features_in_, nodes.n_features)
    yield from _output_faults(tree, nodes)


def absent_faults(model: Any, *names: str) -> Iterator[Finding]:
    """A fault for each attribute that is absent: of these, and of those that every fit sets."""
    # Not every gradient booster has `n_classes_`.
    of_classes = ["classes_"] if hasattr(model, "train_score_") else ["classes_", "n_classes_"]
    for name in (*names, "n_features_in_", *of_classes * has_classes(model)):
        if not hasattr(model, name):
            yield mismatch(_RULE, f"The model lacks {name}, which every fit sets.", "", name)


def refused_parameters(model: Any) -> Iterator[Finding]:
    """A fault if scikit-learn itself would refuse to fit with the model's parameters."""
    from sklearn.utils import check_random_state

    try:
        getattr(model, "_validate_params", list)()  # From release 1.2.
        check_random_state(model.random_state)
        if isinstance(factors := getattr(model, "class_weight", None), dict):
            for classes in class_lists(model) if hasattr(model, "classes_") else ():
                if not class_factors(factors, classes).any():
                    raise ValueError("Every class has the weight 0.")
    except ValueError as error:
        yield mismatch(_RULE, f"No fit allows its parameters. {error}")


def parameter_faults(tree: Any) -> Iterator[Finding]:
    """A fault for each attribute that does not follow from its parameter."""
    yield from _unequal("max_features_", tree.max_features_, columns_per_node(tree))
    yield from _categorical_faults(tree)


def ensemble_faults(model: Any, is_forest: bool) -> Iterator[Finding]:
    """Check an ensemble's attributes against its last tree, which is always of the last fit."""
    nodes = model.estimators_[-1].tree_
    if is_forest:
        yield from _unequal("n_features_in_", model.n_features_in_, nodes.n_features)
        yield from _output_faults(model, nodes)
        yield from _categorical_faults(model)
    elif has_classes(model):
        yield from _class_faults(model, [len(model.classes_)])


def _output_faults(model: Any, nodes: Any) -> Iterator[Finding]:
    yield from _unequal("n_outputs_", model.n_outputs_, nodes.n_outputs)
    if has_classes(model):
        yield from _class_faults(model, nodes.n_classes.tolist())


def _class_faults(model: Any, counts: list[int]) -> Iterator[Finding]:
    classes = class_lists(model)
    yield from _unequal("n_classes_", np.atleast_1d(model.n_classes_).tolist(), counts)
    yield from _unequal("The length of classes_", [len(each) for each in classes], counts)
    for each in classes:
        yield from _unequal("classes_", each.tolist(), np.unique(each).tolist())


def _categorical_faults(model: Any) -> Iterator[Finding]:
    given = getattr(model, "categorical_features", None)
    if isinstance(given, str):  # It names the columns by their types.
        return
    named = np.asarray([] if given is None else given)
    if named.dtype.kind in "OU":
        named = np.isin(getattr(model, "feature_names_in_", []), named)
    due = np.flatnonzero(named) if named.dtype == bool else np.unique(named)
    yield from _unequal("The list of categorical columns", categorical_columns(model), due.tolist())


def _unequal(name: str, observed: Any, due: Any) -> Iterator[Finding]:
    if observed != due:
        message = f"{name} is {observed}, but the rest of the model makes it {due}."
        yield mismatch(_RULE, message, observed, due)
