"""From fits, trees and exact numbers to documents."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from refcart.cart.fitting import Fit
from refcart.cart.pruning.path import Path
from refcart.cart.pruning.selection import Selection
from refcart.cart.ratios import Ratios
from refcart.cart.settings import Settings
from refcart.cart.splits import Split
from refcart.cart.tree import Tree
from refcart.data.table import Column, Rows
from refcart.exact import LogSum, Number, decimal_text, exact_text, rational_text
from refcart.formats.documents import (
    ColumnDocument,
    Dialect,
    EstimateDocument,
    FitDocument,
    Name,
    NodeDocument,
    SelectionDocument,
    SplitDocument,
    StepDocument,
    SurrogateDocument,
    TreeDocument,
)
from refcart.formats.files import FORMAT

EXACT_DIALECT = Dialect(input="exact", target="exact", arithmetic="exact")


def written(value: Any) -> Any:
    """`value` with every exact number in it as a string. Labels and counts stay as they are."""
    if type(value) is Fraction:  # By far the most common, and `isinstance` is slow on numbers.
        return rational_text(value)
    if value is None:
        return None
    if isinstance(value, Fraction | LogSum):
        return exact_text(value)
    if isinstance(value, tuple | list):
        return [written(each) for each in value]
    if isinstance(value, Mapping):
        return {str(written(key)): written(each) for key, each in value.items()}
    return value


def number_text(number: Number, digits: int | None) -> str:
    """Exact, or rounded to so many significant digits."""
    return decimal_text(number, digits) if digits else exact_text(number)


def fit_document(fit: Fit, digits: int | None = None) -> FitDocument:
    """With `digits`, the path and the selection are rounded. The dialect tells an audit so."""
    held_out = fit.held_out
    return FitDocument(
        format=FORMAT,
        name="refcart",
        dialect=Dialect(input="exact", target="exact") if digits else EXACT_DIALECT,
        settings=settings_document(fit.settings),
        tree=tree_document(fit.tree),
        unpruned=None if fit.tree is fit.unpruned else tree_document(fit.unpruned),
        path=path_document(fit.path, digits),
        selection=selection_document(fit.selection, digits) if fit.selection else None,
        folds=folds_document(held_out, fit.table.n_rows) if isinstance(held_out, list) else None,
    )


def folds_document(held_out: Sequence[Rows], n_rows: int) -> list[Name | None]:
    """Each row's fold, from the rows of each fold."""
    fold_of = {row: fold for fold, rows in enumerate(held_out) for row in rows.tolist()}
    return [fold_of.get(row) for row in range(n_rows)]


def settings_document(settings: Settings) -> dict[str, Any]:
    counts = ("min_samples_split", "min_samples_leaf")
    return {
        name: int(value) if name in counts and value.denominator == 1 else written(value)
        for name, value in settings.given().items()
    }


def tree_document(tree: Tree) -> TreeDocument:
    return TreeDocument(
        format=FORMAT,
        criterion=tree.criterion,
        columns=[column_document(column) for column in tree.columns],
        targets=[column_document(target) for target in tree.targets],
        nodes=list(_node_documents(tree)),
    )


def column_document(column: Column) -> ColumnDocument:
    fractions = [k for k, level in enumerate(column.levels) if isinstance(level, Fraction)]
    levels = written(column.levels) or None
    return ColumnDocument(
        name=column.name, kind=column.kind, levels=levels, fractions=fractions or None
    )


def _node_documents(tree: Tree) -> Iterator[NodeDocument]:
    plain = (tree.shape, *map(tree.of_each_node, ("split", "stop", "n")))
    numbers = map(tree.of_each_node, ("weight", "value", "shares", "impurity", "risk"))
    texts = (each.texts() if isinstance(each, Ratios) else map(written, each) for each in numbers)
    for children, split, stop, n, weight, value, shares, impurity, risk in zip(
        *plain, *texts, strict=True
    ):
        left, right = children or (None, None)
        yield NodeDocument(
            split=split and split_document(split, tree.columns),
            left=left,
            right=right,
            n=n,
            weight=None if weight == str(n) else weight,
            value=value,
            shares=shares,
            impurity=impurity,
            risk=risk,
            stop=stop,
        )


def split_document(split: Split, columns: Sequence[Column]) -> SplitDocument:
    surrogates = [
        SurrogateDocument(
            **_question(each.split, columns),
            agreement=written(each.agreement),
            adjusted=written(each.adjusted),
        )
        for each in split.surrogates
    ]
    question = _question(split, columns)
    return SplitDocument(**question, missing=split.missing, surrogates=surrogates or None)


def _question(split: Split, columns: Sequence[Column]) -> dict[str, Any]:
    column = columns[split.column]
    is_infinite = isinstance(split.threshold, float) and split.threshold == math.inf
    threshold = "inf" if is_infinite else written(split.threshold)
    if column.kind == "numeric":
        return {"column": split.column, "op": split.op, "threshold": threshold}
    yes, no = split.level_sides(column)
    question = {"column": split.column, "op": "in", "levels": written(yes)}
    # In an ordered split every other level goes right, so `right_levels` is not needed.
    return question | (
        {"threshold": threshold} if column.kind == "ordered" else {"right_levels": written(no)}
    )


def path_document(path: Path, digits: int | None = None) -> list[StepDocument]:
    steps = []
    for k, step in enumerate(path):
        alpha = number_text(step.alpha, digits)
        risk = number_text(path.step_risks.deferred(k) if digits else step.risk, digits)
        steps.append(StepDocument(alpha=alpha, leaves=step.leaves, risk=risk))
    return steps


def selection_document(selection: Selection, digits: int | None = None) -> SelectionDocument:
    bounded = (selection.risk_and_square(j) for j in range(len(selection.rows)))
    exact = ((row.risk, row.se_squared) for row in selection.rows)
    rows = [
        EstimateDocument(risk=number_text(risk, digits), se_squared=number_text(square, digits))
        for risk, square in (bounded if digits else exact)
    ]
    return SelectionDocument(rows=rows, best=selection.best, chosen=selection.chosen)
