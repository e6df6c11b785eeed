"""The ways in which a case can be large, and how large it is in each [protocol.maxima]."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from refcart.cart.settings import task_of
from refcart.formats.documents import Problem


def _outputs(problem: Problem) -> list[Any]:
    return list(zip(*problem.y, strict=True)) if isinstance(problem.y[0], list) else [problem.y]


def _classes(problem: Problem) -> int:
    classifies = task_of(problem.settings["criterion"]) == "classification"
    return max(max(y) + 1 for y in _outputs(problem)) if classifies else 0


def _values(problem: Problem) -> int:
    return max(len({*cells} - {None}) for cells in zip(*problem.X, strict=True))


def _total_weight(problem: Problem) -> float:
    return sum(map(float, problem.weights)) if problem.weights else len(problem.y)


OF_THE_TABLE: dict[str, Callable[[Problem], float]] = {
    "rows": lambda problem: len(problem.y),
    "values": _values,
    "columns": lambda problem: len(problem.columns),
    "cells": lambda problem: len(problem.y) * len(problem.columns),
    "classes": _classes,
    "levels": lambda problem: max(len(column.levels or ()) for column in problem.columns),
    "outputs": lambda problem: len(_outputs(problem)),
    "queries": lambda problem: len(problem.queries or ()),
    "folds": lambda problem: len(set(problem.folds or ())),
    "class_count": lambda problem: max(max(Counter(y).values()) for y in _outputs(problem)),
    "total_weight": _total_weight,
}

OF_THE_TREE = ("depth", "nodes")
"""These take a fit to measure. `waiting_leaves` is known only to the ladder that builds them."""

DIMENSIONS = {name: name for name in (*OF_THE_TABLE, *OF_THE_TREE)} | {
    "values": "distinct values",
    "class_count": "rows of one target",
    "total_weight": "units of weight",
    "depth": "levels of depth",
    "waiting_leaves": "waiting leaves",
}
"""Each dimension, with the words that follow a size in a report."""
