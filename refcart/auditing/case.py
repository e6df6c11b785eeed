"""The input of one audit, and the report that it fills."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refcart.auditing.bounds.precision import as_cast, as_given
from refcart.auditing.bounds.sums import Arithmetic
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note
from refcart.auditing.rules.bins import Bins, binned_columns
from refcart.auditing.rules.sorted_levels import engine_under
from refcart.cart.engines import engine_named
from refcart.cart.fitting import pruning_alpha
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings, default_criterion, per_class
from refcart.data.table import Cells, Rows, Table, Task, is_missing
from refcart.exact import Exact
from refcart.exact.floats import is_double
from refcart.formats.documents import Answer, Dialect, FitDocument, TreeDocument

TOLERANCE = Fraction(1, 1000)
"""The share of a node's risk that a decision may lose without being `harmful`."""

_DEFAULTS_FROM_DIALECT = (
    "zero_gain",
    "limits",
    "categorical",
    "missing",
    "max_surrogates",
    "min_samples_surrogate",
)


@dataclass
class AuditCase:
    sample: Sample
    """The data as the implementation was given them, before any cast of its own."""
    dialect: Dialect = field(default_factory=Dialect)
    answer: Answer = field(default_factory=lambda: Answer(tree=TreeDocument(nodes=[])))
    search: str = "fast"
    tolerance: Fraction = TOLERANCE
    max_features: int | None = None
    queries: Sequence[Cells] | None = None
    folds: Sequence[Any] | None = None
    random_splits: bool = False
    """Whether the thresholds were drawn at random, and not searched for."""
    report: Report = field(default_factory=Report)

    def __post_init__(self) -> None:
        self.engine = engine_under(self.dialect, self.sample, engine_named(self.search))

    @property
    def settings(self) -> Settings:
        return self.sample.settings

    @property
    def table(self) -> Table:
        return self.sample.table

    @cached_property
    def seen(self) -> Sequence[Cells]:
        """The columns after the implementation's cast, which its thresholds are compared with."""
        return [as_cast(cells, self.dialect.input) for cells in self.table.X]

    @cached_property
    def has_missing(self) -> list[bool]:
        return [bool(is_missing(cells).any()) for cells in self.table.X]

    @cached_property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.sample, self.dialect)

    @cached_property
    def alpha(self) -> Exact | None:
        """The α at which `answer.tree` was pruned, if it was."""
        alpha = pruning_alpha(self.sample)
        return Fraction(0) if alpha is None and self.dialect.always_prunes else alpha

    @cached_property
    def weightless(self) -> Rows:
        """The rows of weight zero, if the dialect has any use for them [dialect.zero-weight]."""
        is_used = self.dialect.zero_weight != "drop" or self.dialect.zero_weight_cuts
        return np.flatnonzero(self.sample.weights == 0) if is_used else self.sample.rows[:0]

    @cached_property
    def bins(self) -> dict[int, Bins]:
        return binned_columns(self.table, self.seen, self.dialect.max_bins, self.answer)

    @cached_property
    def unknown_bins(self) -> set[int]:
        """The binned columns whose edges the answer does not give."""
        return {column for column, bins in self.bins.items() if not bins.are_known}

    @cached_property
    def limits_after_search(self) -> bool:
        """Whether the leaf size is applied only to the split that won [dialect.leaf-size]."""
        is_declared, sample = self.dialect.leaf_size == "after_search", self.sample
        return is_declared and sample.least_child != sample.without_leaf_size.least_child

    @cached_property
    def counts_by_hessians(self) -> bool:
        """Whether row counts are estimated from unequal weights [dialect.leaf-count]."""
        weights, is_declared = self.sample.weights, self.dialect.leaf_count == "hessian"
        is_counted = self.settings.limits == "rows" and self.settings.min_samples_leaf
        return bool(is_declared and is_counted and (weights != weights[0]).any())

    @property
    def estimates_cp(self) -> bool:
        """Whether growth stops on an estimate of each node's complexity [dialect.cp-stop]."""
        is_declared = self.dialect.cp_stop == "estimate"
        return is_declared and bool(self.alpha) and self.settings.max_leaf_nodes is None

    def record(self, part: str, findings: Iterable[Finding]) -> None:
        """Add checks to the report. Their part counts as covered unless all are `unchecked`."""
        if note(self.report, findings) - {"unchecked"} and part not in self.report.covered:
            self.report.covered.append(part)


def table_as_given(table: Table, dialect: Dialect) -> Table:
    """The table with its numbers as the implementation read them [audit.data]."""
    return replace(
        table,
        X=[as_given(cells, dialect.input) for cells in table.X],
        y=[as_given(cells, dialect.target_precision) for cells in table.y],
        weights=None
        if table.weights is None
        else as_given(table.weights, dialect.target_precision),
    )


def settings_under(dialect: Dialect, given: Mapping[str, Any], task: Task) -> Settings:
    """The settings that were given, and the dialect's defaults for the rest [dialect.defaults]."""
    settings = {name: getattr(dialect, name) for name in _DEFAULTS_FROM_DIALECT}
    settings["criterion"] = default_criterion(task)
    if task == "classification" and dialect.prune_risk != "criterion":
        settings["prune_risk"] = dialect.prune_risk
    settings |= {name: value for name, value in given.items() if value is not None}
    if "priors" in settings:
        settings["priors"] = _summing_to_one(settings["priors"])
    return Settings.of(settings)


def settings_of(document: FitDocument, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a document stores, updated with `overrides`."""
    stored = {"criterion": document.tree.criterion, **(document.settings or {})}
    given = {name: value for name, value in overrides.items() if value is not None}
    if given.keys() & {"ccp_alpha", "cp"}:
        stored |= {"ccp_alpha": None, "cp": None}  # They are two ways to give one number.
    return {name: value for name, value in (stored | given).items() if value is not None}


def _summing_to_one(priors: Any) -> Any:
    """Rescale priors that miss 1 only because they are doubles, such as 0.3 and 0.7."""
    exact = per_class("priors", priors)
    values = list(exact.values() if isinstance(exact, Mapping) else exact)
    total = sum(values)
    if not all(map(is_double, values)) or not 0 < abs(float(total - 1)) <= len(values) * 2**-52:
        return exact
    scaled = [value / total for value in values]
    return dict(zip(exact, scaled, strict=True)) if isinstance(exact, Mapping) else scaled
