"""The documents about a tree, as spec/documents.md defines them."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from refcart.data.table import Kind

Numeral: TypeAlias = int | float | str
"""A number as it is written [number.text]."""
Name: TypeAlias = bool | int | float | str
"""A class or a level."""
Value: TypeAlias = Name | list[Name]
"""A prediction: a list for several outputs."""
Shares: TypeAlias = list[Numeral | list[Numeral]]
Precision: TypeAlias = Literal["float64", "float32", "exact"]
_Epsilon: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e300)]


class Document(msgspec.Struct, omit_defaults=True, kw_only=True):
    """A part of a JSON document. Unknown keys are ignored."""


class Dialect(Document, forbid_unknown_fields=True, kw_only=True):
    """An implementation's answers to the choice points of spec/audit.md."""

    zero_gain: Literal["split", "stop"] = "split"
    limits: Literal["rows", "weight"] = "rows"
    categorical: Literal["subset", "one_vs_rest"] = "subset"
    missing: Literal["best_side", "surrogate"] = "best_side"
    sorted_levels: bool = False
    max_surrogates: int | None = None
    min_samples_surrogate: int = 1
    prune_risk: Literal["criterion", "misclassification"] = "criterion"
    always_prunes: bool = False
    threshold: Literal["midpoint", "lower", "upper", "any"] = "midpoint"
    zero_weight: Literal["drop", "count", "keep"] = "drop"
    unseen: Literal["heavier", "more_rows", "any"] = "heavier"
    importance: Literal["share", "decrease", "surrogate"] = "share"
    input: Precision = "float64"
    target: Precision | None = None
    arithmetic: Precision = "float64"
    sums: Precision | None = None
    inherited_sums: bool = False
    centred_targets: bool = False
    min_gap: _Epsilon = 0.0
    purity_epsilon: _Epsilon = 0.0
    decrease_epsilon: _Epsilon = 0.0
    gain_floor: _Epsilon = 0.0
    relative_gain_floor: _Epsilon = 0.0
    surrogate_floor: _Epsilon = 0.0
    poisson_epsilon: _Epsilon = 0.0
    decrease_floor: _Epsilon = 0.0
    output: Literal["float32"] | None = None
    min_gap_ulps: Annotated[int, msgspec.Meta(ge=0, le=1024)] = 0
    leaf_size: Literal["before_search", "after_search"] = "before_search"
    leaf_count: Literal["rows", "hessian"] = "rows"
    zero_weight_cuts: bool = False
    splits_pure: bool = False
    depth_cap: Annotated[int, msgspec.Meta(ge=1)] | None = None
    max_bins: Annotated[int, msgspec.Meta(ge=2)] | None = None
    abandons_columns: bool = False
    cp_stop: Literal["prune", "estimate"] = "prune"
    tied_majority: Literal["either", "stay"] = "either"

    @property
    def target_precision(self) -> Precision:
        return self.target or self.input

    @property
    def has_gap(self) -> bool:
        """Whether values that are close may have no cut between them."""
        return bool(self.min_gap or self.min_gap_ulps)


class ColumnDocument(Document, kw_only=True):
    name: str
    kind: Kind
    levels: list[Name] | None = None
    fractions: list[int] | None = None
    """The indices of the levels that are exact numbers written as strings."""


class QuestionDocument(Document, kw_only=True, gc=False):
    column: int
    op: Literal["<=", "<", ">=", ">", "in"]
    threshold: Numeral | None = None
    levels: list[Name] | None = None
    right_levels: list[Name] | None = None


class SurrogateDocument(QuestionDocument, kw_only=True):
    agreement: Numeral | None = None
    adjusted: Numeral | None = None


class SplitDocument(QuestionDocument, kw_only=True):
    missing: Literal["left", "right", "stay"] | None = None
    surrogates: list[SurrogateDocument] | None = None


class NodeDocument(Document, kw_only=True, gc=False):
    split: SplitDocument | None = None
    left: int | None = None
    right: int | None = None
    n: Numeral | None = None
    weight: Numeral | None = None
    value: Value | None = None
    shares: Shares | None = None
    impurity: Numeral | None = None
    risk: Numeral | None = None
    stop: str | None = None


class TreeDocument(Document, kw_only=True):
    """A foreign tree needs only `nodes`, with the structure and the leaves' values."""

    format: int | None = None
    criterion: str | None = None
    columns: list[ColumnDocument] | None = None
    targets: list[ColumnDocument] | None = None
    nodes: list[NodeDocument]


class Reading(Document, kw_only=True):
    """The options with which the tree's data file was read, where they affect its values."""

    decimal: Literal[".", ","] | None = None
    na: list[str] | None = None


class SavedTree(TreeDocument, kw_only=True):
    """A tree saved to a file, which may include the dialect and settings that made it."""

    dialect: Dialect | None = None
    settings: dict[str, Any] | None = None
    reading: Reading | None = None


class StepDocument(Document, kw_only=True):
    alpha: Numeral
    leaves: int | None = None
    risk: Numeral | None = None


class EstimateDocument(Document, kw_only=True):
    risk: Numeral
    se_squared: Numeral | None = None


class SelectionDocument(Document, kw_only=True):
    rows: list[EstimateDocument]
    best: int | None = None
    chosen: int | None = None


class Answer(Document, kw_only=True):
    """All that an implementation says about one table."""

    tree: TreeDocument
    unpruned: TreeDocument | None = None
    path: list[StepDocument] | None = None
    selection: SelectionDocument | None = None
    importances: list[Numeral] | None = None
    predictions: list[Value] | None = None
    probabilities: list[Shares] | None = None
    leaves: list[int] | None = None
    decision_paths: list[list[int]] | None = None
    bins: list[list[Numeral] | None] | None = None


class FitDocument(Answer, kw_only=True):
    """An answer that also says how it was made: what `fit --json` writes and `audit` reads."""

    format: int | None = None
    name: str | None = None
    version: str | None = None
    dialect: Dialect | None = None
    settings: dict[str, Any] | None = None
    folds: list[Name | None] | None = None
    reading: Reading | None = None


class Problem(Document, kw_only=True):
    """A table and its settings, as the adapter protocol sends them.

    Classes and levels are given as indices, 0..K-1. A row of `y` is a list for several outputs.
    """

    columns: list[ColumnDocument]
    X: list[list[Numeral | None]]
    y: list[Numeral | list[Numeral]]
    weights: list[Numeral] | None = None
    settings: dict[str, Any]
    folds: list[int] | None = None
    queries: list[list[Numeral | None]] | None = None


class Case(Document, kw_only=True):
    """A named problem: what golden cases and saved counterexamples have in common."""

    format: int
    name: str
    rules: list[str]
    catches: str
    input: Problem
