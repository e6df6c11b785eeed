"""Running an ONNX graph in onnxruntime [compare.running]."""

from typing import Any

import numpy as np

from refcart.formats.ensemble import Ensemble, Floats
from refcart.formats.ensemble_rows import InputColumns
from refcart.libraries.library import Runtime, release_of

_TYPES = {"float": "f4", "double": "f8", "float16": "f2", "int64": "i8", "int32": "i4", "bool": "?"}


def load(data: bytes, trees: Ensemble | None) -> Runtime:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # With more threads, the order of a sum depends on the machine.
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    providers = ["CPUExecutionProvider"]
    return runtime_of(onnxruntime.InferenceSession(data, options, providers, enable_fallback=0))


def runtime_of(session: Any) -> Runtime:
    inputs = session.get_inputs()
    widths = [each.shape[1] if len(each.shape) > 1 else 1 for each in inputs]
    types = []  # Of each column, if the graph says how many each input takes.
    if all(isinstance(width, int) and width for width in widths):
        types = [_type(each) for each, n in zip(inputs, widths, strict=True) for _ in range(n)]
    return Runtime(
        release_of("onnxruntime"),
        lambda rows, columns, _: _run(session, rows, columns),
        len(types) or None,
        gives_labels=True,
        names=[each.name for each in inputs] if len(types) == len(inputs) > 1 else None,
        integer_columns=frozenset(j for j, kind in enumerate(types) if kind[0] in "i?"),
    )


def _type(given: Any) -> str:
    """The NumPy type of one of a graph's inputs or outputs."""
    return _TYPES.get(given.type.removeprefix("tensor(").removesuffix(")"), "O")


def _run(session: Any, rows: Floats, columns: InputColumns) -> list[Any]:
    """Give the columns to the graph's inputs in order, and return its predictions."""
    feeds, start = {}, 0
    for given in (inputs := session.get_inputs()):
        end = rows.shape[1] if len(inputs) == 1 else start + [*given.shape, 1][1]
        if (kind := _type(given)) == "O":
            feed = columns.cells(rows)[:, start:end].astype(str).astype(object)
        elif kind[0] != "f" and np.isnan(rows[:, start:end]).any():
            raise ValueError(f"its input {given.name} takes no missing values")
        else:
            feed = rows[:, start:end].astype(kind)
        feeds[given.name], start = feed[:, 0] if len(given.shape) == 1 else feed, end
    # A classifier's labels come before its probabilities. Later outputs describe the trees.
    outputs = session.get_outputs()
    names = [each.name for each in outputs[: 1 if _type(outputs[0])[0] == "f" else 2]]
    if inputs[0].shape[:1] != [1]:
        return list(session.run(names, feeds))
    # The graph takes one row at a time.
    each = (
        session.run(names, {k: v[i : i + 1] for k, v in feeds.items()}) for i in range(len(rows))
    )
    return [[part[0] for part in parts] for parts in zip(*each, strict=True)]
