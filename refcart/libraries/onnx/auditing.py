"""What an ONNX file can be audited as: one tree, or XGBoost's rounds [readers.onnx-audit]."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from refcart.formats.documents import (
    Dialect,
    FitDocument,
    NodeDocument,
    SplitDocument,
    TreeDocument,
)
from refcart.formats.ensemble import TO_FLOAT32, Ensemble, FloatTree
from refcart.libraries.dialects import named_dialect

_NAME, _MLTOOLS = "ONNX", "OnnxMLTools"
_OBJECTIVES = {
    "identity": "reg:squarederror",
    "logistic": "binary:logistic",
    "softmax": "multi:softprob",
}


def as_tree(ensemble: Ensemble) -> FitDocument | None:
    """The model as a tree document, if it is one tree with no base, link or rescaling."""
    is_boosted = ensemble.base.any() or ensemble.parameters["producer"] == _MLTOOLS
    if len(ensemble.trees) != 1 or ensemble.link != "identity" or is_boosted:
        return None
    if ensemble.trees[0].levels or any(step.kind != "cast" for step in ensemble.steps):
        return None
    if ensemble.parameters["producer"] == "skl2onnx":
        dialect = named_dialect("sklearn")
    else:
        is_cast = any(step.width == "float32" for step in ensemble.steps)
        dialect = Dialect(input="float32" if is_cast else "float64", threshold="any")
    output = "float32" if ensemble.stored == "float32" else None
    return FitDocument(
        tree=TreeDocument(nodes=_nodes(ensemble), criterion="gini" if ensemble.classes else None),
        name=_NAME,
        version=f"from {ensemble.parameters['producer'] or 'an unnamed producer'}",
        dialect=replace(dialect, output=output, unseen="any"),
    )


def as_stored(dialect: Dialect, document: FitDocument) -> Dialect:
    """Adjust the dialect of the program that grew a tree for what a conversion to ONNX changes."""
    if document.name != _NAME or document.dialect is None:
        return dialect
    return replace(dialect, output=dialect.output or document.dialect.output, unseen="any")


def as_xgboost(ensemble: Ensemble) -> Ensemble | None:
    """The XGBoost model that it was converted from, if it looks like one.

    onnxmltools keeps XGBoost's thresholds and leaves bit for bit, and its test x < t.
    """
    is_strict = all(t.strict is not None and t.strict[t.inner].all() for t in ensemble.trees)
    is_converted = ensemble.parameters["producer"] == _MLTOOLS
    if not (is_converted and is_strict and ensemble.steps == (TO_FLOAT32,)):
        return None
    return dataclasses.replace(
        ensemble,
        library="XGBoost",
        objective=_OBJECTIVES.get(ensemble.link, "unknown"),
        trees_per_round=len(ensemble.base),
        base_error=float(2.0**-22 * (abs(ensemble.base) + 2 + np.exp(ensemble.base)).max())
        if ensemble.link == "logistic"
        else 0.0,
        parameters={},
    )


def _nodes(ensemble: Ensemble) -> list[NodeDocument]:
    tree, classes = ensemble.trees[0], ensemble.classes
    values = np.zeros((len(tree.left), len(ensemble.base)))
    values[:, tree.outputs] = tree.scale * tree.value
    if classes and values.shape[1] == 1:
        values = np.hstack([1 - values, values])

    def node(index: int) -> NodeDocument:
        own = values[index].tolist()
        if tree.left[index] >= 0:
            left, right = int(tree.left[index]), int(tree.right[index])
            return NodeDocument(split=_split(tree, index), left=left, right=right)
        if classes:
            return NodeDocument(value=classes[values[index].argmax()], shares=own)
        return NodeDocument(value=own if own[1:] else own[0])

    return list(map(node, range(len(values))))


def _split(tree: FloatTree, index: int) -> SplitDocument:
    return SplitDocument(
        column=int(tree.column[index]),
        op="<" if tree.strict is not None and tree.strict[index] else "<=",
        threshold=float(tree.threshold[index]),
        missing="left" if tree.missing_left[index] else "right",
    )
