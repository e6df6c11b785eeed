"""An ONNX graph with one tree operator, as an ensemble [readers.onnx-graph]."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.errors import RefcartError
from refcart.formats.ensemble import TO_FLOAT32, Ensemble, InputStep, NotPlainTrees, Width
from refcart.libraries.library import FileFormat
from refcart.libraries.onnx import runtime
from refcart.libraries.onnx.trees import indexed_nodes, listed_nodes, numbers, trees_of

_OPERATORS = ("TreeEnsembleRegressor", "TreeEnsembleClassifier", "TreeEnsemble")
_WIDTHS: dict[int, Width] = {1: "float32", 11: "float64"}
_ARITHMETIC: dict[str, Any] = {"Sub": "subtract", "Add": "add", "Mul": "multiply", "Div": "divide"}
_SHIFTS = ("subtract", "add")
_TRANSFORMS = {b"NONE": "identity", b"SOFTMAX": "softmax", b"LOGISTIC": "logistic"}
_TRANSFORMS_5 = (b"NONE", b"SOFTMAX", b"LOGISTIC", b"SOFTMAX_ZERO", b"PROBIT")
_AGGREGATES_5 = (b"AVERAGE", b"SUM", b"MIN", b"MAX")
_LINKS = {"Exp": "exp", "Sigmoid": "logistic", "Softmax": "softmax"}
_SHAPES = ("Identity", "ZipMap", "Reshape", "Flatten", "Squeeze", "Unsqueeze")


def _parse(data: bytes) -> Any:
    """Parse a `ModelProto`, without opening any file that it names."""
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError as error:
        raise RefcartError('An ONNX file needs the extra: pip install ".[onnx]"') from error
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise ValueError("it is cut short, or is not ONNX") from error
    if not model.graph.node:
        raise ValueError("it has no graph")
    return model


def _inputs_of(model: Any) -> list[Any]:
    constants = {each.name for each in model.graph.initializer}
    return [each for each in model.graph.input if each.name not in constants]


def _from_bytes(data: bytes, name: str) -> Ensemble:
    model = _parse(data)
    graph = model.graph
    operators = [node for node in graph.node if node.op_type in _OPERATORS]
    if len(operators) != 1:
        raise NotPlainTrees(f"The ONNX graph has {len(operators)} tree operators, not one.")
    constants = {each.name: _array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and "value" in (given := _attributes(node)):
            constants[node.output[0]] = given["value"]
    before, source = _before(model, operators[0])
    shape = source.type.tensor_type.shape.dim
    ensemble = _operator(operators[0], shape[-1].dim_value if shape else 0)
    steps = [TO_FLOAT32] * (_width(source.type.tensor_type.elem_type) == "float32")
    steps += [step for node in before for step in _steps(node, constants, ensemble.n_columns)]
    for node in _after(graph, operators[0].output[-1]):
        ensemble = _followed_by(ensemble, node, constants)
    return replace(
        ensemble,
        steps=tuple(steps),
        has_categorical_splits=False,
        may_cast_predictions=True,
        parameters={"producer": model.producer_name},
    )


def _array(tensor: Any) -> Any:
    from onnx import numpy_helper

    if tensor.external_data:
        raise NotPlainTrees("The ONNX graph keeps its numbers in another file.")
    return numpy_helper.to_array(tensor)


def _attributes(node: Any) -> dict[str, Any]:
    def read(each: Any) -> Any:
        if each.type == each.INTS:
            return np.array(each.ints, np.intp)
        if each.type == each.FLOATS:
            return np.array(each.floats, np.float32)
        if each.type == each.TENSOR:
            return _array(each.t)
        return {each.STRINGS: each.strings, each.STRING: each.s, each.INT: each.i}.get(
            each.type, each.f
        )

    return {each.name: read(each) for each in node.attribute}


def _operator(node: Any, n_columns: int) -> Ensemble:
    """The ensemble of a tree operator alone, without the nodes around it."""
    attributes, classes = _attributes(node), None
    if node.op_type == "TreeEnsemble":
        nodes, weights = indexed_nodes(attributes), attributes["leaf_weights"]
        transform = _TRANSFORMS_5[attributes.get("post_transform", 0)]
        aggregate = _AGGREGATES_5[attributes.get("aggregate_function", 1)]
    else:
        prefix = "class" if node.op_type == "TreeEnsembleClassifier" else "target"
        nodes = listed_nodes(attributes, prefix)
        weights = attributes.get(f"{prefix}_weights_as_tensor", attributes.get(f"{prefix}_weights"))
        transform = attributes.get("post_transform", b"NONE")
        aggregate = attributes.get("aggregate_function", b"SUM")
    if transform not in _TRANSFORMS or aggregate not in (b"SUM", b"AVERAGE"):
        raise NotPlainTrees(f"The ONNX trees end in {aggregate.decode()} and {transform.decode()}.")
    base, n_scores = numbers(attributes, "base_values"), attributes.get("n_targets", 1)
    if node.op_type == "TreeEnsembleClassifier":
        texts = [each.decode() for each in attributes.get("classlabels_strings", ())]
        classes = tuple(texts or attributes["classlabels_int64s"].tolist())
        n_scores = len(classes)
        if n_scores == 2 and nodes.target.min() == nodes.target.max():
            # Weights for one class of two are those of the second, whichever they name.
            nodes, base, n_scores = nodes._replace(target=0 * nodes.target), base[:1], 1
    if len(base) not in (0, n_scores):
        raise NotPlainTrees(f"The ONNX trees have {len(base)} base values for {n_scores} outputs.")
    return Ensemble(
        "ONNX",
        trees_of(nodes, n_scores, 1 / len(nodes.roots) if aggregate == b"AVERAGE" else 1.0),
        n_columns or int(nodes.column.max()) + 1,
        base if len(base) else np.zeros(n_scores),
        _TRANSFORMS[transform],
        stored="float64" if weights.dtype == np.float64 else "float32",
        classes=classes,
    )


def _width(kind: int) -> Width:
    if kind not in _WIDTHS:
        raise NotPlainTrees("The ONNX graph works in other numbers than float32 and doubles.")
    return _WIDTHS[kind]


def _before(model: Any, operator: Any) -> tuple[list[Any], Any]:
    """The nodes from the graph's input to the trees, and that input."""
    makers = {name: node for node in model.graph.node for name in node.output}
    name, chain = operator.input[0], []
    while name in makers and makers[name].input:
        chain.append(makers.pop(name))
        name = chain[-1].input[0]
    if [each.name for each in _inputs_of(model)] != [name]:
        raise NotPlainTrees("The ONNX trees do not read the graph's one input.")
    return chain[::-1], _inputs_of(model)[0]


def _steps(node: Any, constants: Mapping[str, Any], n_columns: int) -> Iterator[InputStep]:
    """What a node before the trees does to each cell."""

    def step(kind: Any, operand: Any, width: Width | None = None) -> InputStep:
        each = np.broadcast_to(np.asarray(operand, np.float64).ravel(), n_columns)
        if kind != "fill" and not np.all(np.isfinite(each) & ((each > 0) | (kind in _SHIFTS))):
            raise NotPlainTrees(f"The ONNX graph's {node.op_type} does not keep a column's order.")
        return InputStep(kind, each, width)

    given = _attributes(node)
    if node.op_type == "Cast":
        yield InputStep("cast", width=_width(given["to"]))
    elif node.op_type == "Scaler":
        yield step("subtract", given.get("offset", 0))
        yield step("multiply", given.get("scale", 1), "float32")
    elif node.op_type == "Imputer" and np.isnan(given.get("replaced_value_float", 0)):
        yield step("fill", given["imputed_value_floats"])
    elif node.op_type in _ARITHMETIC and node.input[1] in constants:
        yield step(_ARITHMETIC[node.op_type], constants[node.input[1]])
    elif node.op_type != "Identity":
        raise NotPlainTrees(f"The ONNX graph has a {node.op_type} before its trees.")


def _after(graph: Any, name: str) -> Iterator[Any]:
    """The nodes from the trees' scores to the graph's output."""
    outputs = {each.name for each in graph.output}
    for node in graph.node:  # They are in the order of their dependence.
        if name not in outputs and name in node.input:
            if node.input[0] != name:
                raise NotPlainTrees(f"The ONNX graph has a {node.op_type} after its trees.")
            yield node
            name = node.output[0]
    if name not in outputs:
        raise NotPlainTrees("The ONNX graph does not give its trees' scores.")


def _followed_by(ensemble: Ensemble, node: Any, constants: Mapping[str, Any]) -> Ensemble:
    """The ensemble with the effect of a node that comes after its trees."""
    kind, is_raw = node.op_type, ensemble.link == "identity"
    if kind in _SHAPES or (kind == "Cast" and _attributes(node)["to"] in _WIDTHS):
        return ensemble
    if kind in _LINKS and is_raw and not ensemble.classes:
        return replace(ensemble, link=_LINKS[kind])
    if kind in ("Mul", "Div") and len(np.unique(constants.get(node.input[1], ()))) == 1:
        factor = float(constants[node.input[1]].flat[0])
        factor = factor if kind == "Mul" else 1 / factor
        if factor == 1 or (is_raw and not ensemble.classes):
            trees = [replace(tree, scale=tree.scale * factor) for tree in ensemble.trees]
            return replace(ensemble, trees=trees, base=ensemble.base * factor)
        if ensemble.link == "exp" and factor > 0:
            return replace(ensemble, base=ensemble.base + np.log(factor), base_error=2.0**-23)
    raise NotPlainTrees(f"The ONNX graph has a {kind} after its trees.")


_SIGNATURE = rb"\A\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]"
"""The field `ir_version` of a `ModelProto`, and the tag of one that can follow it."""
FORMAT = FileFormat("ONNX", _SIGNATURE, _from_bytes, "onnxruntime", runtime.load, True)
