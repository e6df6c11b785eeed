"""A case's table and settings, stored by column so that they are easy to build and to edit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from refcart.cart.criteria import CRITERIA
from refcart.cart.criteria.base import Criterion
from refcart.cart.engines import PLAIN
from refcart.cart.fitting import Fit
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.data.table import Kind
from refcart.formats.documents import ColumnDocument, Problem

PER_CLASS = ("class_weight", "priors", "loss")
RISK_LIMITS = ("min_risk", "min_impurity_decrease", "ccp_alpha")


@dataclass(frozen=True)
class Feature:
    """One column of X. Its cells are floats, or the indices of its levels; None is missing."""

    cells: list[Any]
    kind: Kind = "numeric"
    levels: int = 0


@dataclass(frozen=True)
class CaseData:
    """What a `Problem` holds, by column instead of by row."""

    features: list[Feature]
    targets: list[list[Any]]
    """One list for each output: floats, or classes in any numbering."""
    settings: dict[str, Any]
    weights: list[float] | None = None
    folds: list[int] | None = None
    queries: list[list[Any]] | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, problem: Problem) -> "CaseData":
        features = [
            Feature([row[j] for row in problem.X], column.kind, len(column.levels or ()))
            for j, column in enumerate(problem.columns)
        ]
        rows = [row if isinstance(row, list) else [row] for row in problem.y]
        targets = [list(output) for output in zip(*rows, strict=True)]
        weights = None if problem.weights is None else [float(w) for w in problem.weights]
        settings, folds = problem.settings, problem.folds
        return cls(features, targets, settings, weights, folds, queries=problem.queries)

    @property
    def n_rows(self) -> int:
        return len(self.targets[0])

    @property
    def row_weights(self) -> list[float]:
        return self.weights or [1.0] * self.n_rows

    @property
    def criterion(self) -> str:
        return str(self.settings["criterion"])

    @property
    def criterion_class(self) -> type[Criterion]:
        return CRITERIA[self.criterion]

    @property
    def has_classes(self) -> bool:
        return self.criterion_class.task == "classification"

    @property
    def can_be_fitted(self) -> bool:
        """Whether the table and each fold's training rows have weight, and any target they need."""
        rows = [row for row in range(self.n_rows) if not self.weights or self.weights[row]]
        folds = self.folds or []
        parts = [rows, *([row for row in rows if folds[row] != fold] for fold in set(folds))]
        if self.criterion_class.needs_positive_target:
            return all(any(y[row] for row in part) for part in parts for y in self.targets)
        return all(parts)

    def take(self, rows: Sequence[int]) -> "CaseData":
        def of(cells: list[Any]) -> list[Any]:
            return [cells[row] for row in rows]

        return replace(
            self,
            features=[replace(feature, cells=of(feature.cells)) for feature in self.features],
            targets=[of(output) for output in self.targets],
            weights=self.weights and of(self.weights),
            folds=self.folds and of(self.folds),
        )

    def with_cells(self, column: int, cells: list[Any]) -> "CaseData":
        return self.with_feature(column, replace(self.features[column], cells=cells))

    def with_feature(self, column: int, feature: Feature) -> "CaseData":
        return replace(self, features=swapped(self.features, column, feature))

    def with_target(self, output: int, cells: list[Any]) -> "CaseData":
        return replace(self, targets=swapped(self.targets, output, cells))

    def with_settings(self, **settings: Any) -> "CaseData":
        """A copy with these settings added. A value of None removes that setting."""
        merged = {**self.settings, **settings}
        return replace(self, settings={k: v for k, v in merged.items() if v is not None})

    def problem(self) -> Problem:
        """The same by rows, with classes and folds renumbered from 0 so that none is empty."""
        targets, settings = self.targets, self.settings
        if self.has_classes:
            settings = _for_classes(settings, sorted(set(targets[0])))
            targets = [ranks(output) for output in targets]
        return Problem(
            columns=[
                ColumnDocument(name=f"x{j}", kind=each.kind, levels=[*range(each.levels)] or None)
                for j, each in enumerate(self.features)
            ],
            X=[list(row) for row in zip(*(each.cells for each in self.features), strict=True)],
            y=targets[0] if len(targets) == 1 else [*map(list, zip(*targets, strict=True))],
            weights=None if self.weights is None else list(self.weights),
            settings=settings,
            folds=self.folds and ranks(self.folds),
            queries=self.queries,
        )

    def exact_fit(self, capabilities: Capabilities) -> Fit:
        """refcart's own fit, under the defaults of the implementation's dialect."""
        return Fit(capabilities.sample(self.problem()), PLAIN)


def features_of(columns: Iterable[Any]) -> list[Feature]:
    """Each column that is not yet a Feature becomes a numeric one."""
    return [each if isinstance(each, Feature) else Feature(float_cells(each)) for each in columns]


def float_cells(values: Any) -> list[Any]:
    """A sequence of numbers as a list of floats, with None where a value is None or NaN."""
    missing = np.isnan(floats := np.asarray(values, dtype=float))
    return list((np.where(missing, np.array(None), floats) if missing.any() else floats).tolist())


def swapped(items: Sequence[Any], index: int, item: Any) -> list[Any]:
    """A copy of `items` with the one at `index` replaced."""
    return [*items[:index], item, *items[index + 1 :]]


def ranks(cells: Sequence[Any]) -> list[Any]:
    """Each cell's index among the distinct values; None stays."""
    indices = {value: index for index, value in enumerate(sorted(set(cells) - {None}))}
    return [indices.get(cell) for cell in cells]


def _for_classes(settings: dict[str, Any], classes: list[int]) -> dict[str, Any]:
    """The settings without the entries of classes that have no rows."""
    kept = dict(settings)
    for name in PER_CLASS:
        if isinstance(entries := settings.get(name), list) and len(entries) > len(classes):
            kept[name] = [
                [entries[k][j] for j in classes] if name == "loss" else entries[k] for k in classes
            ]
            if name == "priors":
                kept[name][-1] = 1 - sum(kept[name][:-1])
    return kept
