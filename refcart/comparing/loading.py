"""Making a side of a comparison from a model, its file or a function."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.cart.fitting import Fit, fit_of
from refcart.cart.tree import Tree
from refcart.comparing.outputs import SideOutput, labels_of
from refcart.comparing.side import Call, Side
from refcart.comparing.tree_documents import of_document, of_tree
from refcart.errors import InputError
from refcart.formats.ensemble import Floats
from refcart.formats.ensemble_rows import InputColumns
from refcart.formats.reading import parse_fit_document, read_fit_document
from refcart.libraries import readers
from refcart.libraries.library import release_of
from refcart.libraries.model_files import ModelFile, as_model_file


def side_of(given: Any) -> Side:
    name = type(given).__name__
    if runtime := readers.runtime_of(given):
        return Side.read(name, given, has_labels=runtime.gives_labels).run_by(runtime)
    if file := as_model_file(given):
        return _of_file(file)
    if isinstance(own := fit_of(given), Fit | Tree):
        return of_tree(own.chosen_tree if isinstance(own, Fit) else own, name)
    if readers.is_model_mapping(given):
        return Side.read(name, given).run_by_refcart()
    if isinstance(given, Mapping):
        return of_document(read_fit_document(dict(given), "The tree"), "the tree document")
    if hasattr(given, "predict"):
        return _of_model(given, name)
    if callable(given):
        return _of_function(given)
    raise InputError(
        f"Cannot compare this {name}. Give a fitted model, the path of its file, or a function "
        "from rows to predictions."
    )


def _of_file(file: ModelFile) -> Side:
    if file.is_tree_document:
        return of_document(parse_fit_document(file.data, file.name), file.name)
    side = Side.read(file.name, file, has_labels=file.format.has_labels)
    runtime, why = file.load(side.ensemble)

    def runnable(side: Side) -> Side:
        return side.run_by(runtime) if runtime else side.run_by_refcart(why)

    trees = side.ensemble
    if trees and (best := trees.best_round) is not None and best < trees.n_rounds:
        note = (
            f"{file.name} was read up to its best round, {best:,}. "
            "A Booster predicts with them all."
        )
        early = Side.of(file.name, trees.first_rounds(best), notes=[note])
        side = replace(side, stopped_early=runnable(early))
    return runnable(side)


def with_equal_rounds(sides: Sequence[Side]) -> list[Side]:
    """Read a file only up to its best round, if the other side has just that many trees."""
    return [
        early if (early := side.stopped_early) and early.n_trees == other.n_trees else side
        for side, other in zip(sides, sides[::-1], strict=True)
    ]


def _ways_to_call(
    predict: Callable[[Any], Any], names: Sequence[str] | None, takes_codes: bool
) -> list[Call]:
    """The forms in which rows are offered, in order: an array, a frame, objects, and codes.

    Levels that are text are offered as text first, unless the model is known to take codes.
    """

    def array(rows: Floats, columns: InputColumns) -> Any:
        if columns.levels and not takes_codes:
            raise TypeError("its columns hold text")
        return predict(rows.copy())

    return [
        array,
        lambda rows, columns: predict(columns.frame(rows, names)),
        lambda rows, columns: predict(columns.cells(rows)),
        lambda rows, columns: predict(rows.copy()),
    ]


def _of_model(model: Any, name: str) -> Side:
    classes = getattr(model, "classes_", None)
    is_classifier = isinstance(classes, np.ndarray)

    def predict(X: Any) -> Any:
        if classes is None or not hasattr(model, "predict_proba"):
            return (
                SideOutput(None, labels_of(model.predict(X))) if is_classifier else model.predict(X)
            )
        shares, labels = np.asarray(readers.predicted_numbers(model, X), float), model.predict(X)
        return SideOutput(shares, labels_of(labels) if np.ndim(labels) == 1 else None)

    library, names = readers.library_of(model), readers.fitted_names(model)
    side = Side.read(name, model, has_labels=readers.has_labels(model))
    if side.ensemble and readers.overrides_predict(model):
        side = replace(side, ensemble=None, why_unreadable="It has a predict method of its own.")
    return replace(
        side,
        program=library and release_of(library),
        calls=_ways_to_call(predict, names, bool(side.splits and not side.splits.categories)),
        classes=classes.tolist() if isinstance(classes, np.ndarray) else None,
        width=side.width or getattr(model, "n_features_in_", None),
        names=side.names if side.splits else names,
    )


def _of_function(function: Callable[[Any], Any]) -> Side:
    calls = _ways_to_call(function, None, False)
    calls += [
        lambda rows, columns: function(rows.astype(np.float32)),
        lambda rows, columns: [function(row) for row in columns.cells(rows).tolist()],
    ]
    name = getattr(function, "__name__", type(function).__name__)
    side = Side(f"the function {name}", calls=calls)
    if hasattr(owner := getattr(function, "__self__", None), "predict"):
        with suppress(InputError):  # A model's own method has the model's splits.
            own = side_of(owner)
            return replace(side, splits=own.splits, width=own.width, names=own.names)
    return side
