"""How a boosted model was trained, in terms that suit every library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.bins import RowBins
from refcart.auditing.results.findings import Finding
from refcart.formats.documents import Dialect
from refcart.formats.ensemble import Ensemble, Flags, Floats, Width

Loss: TypeAlias = Literal["squared", "logistic", "softmax"]

Aspect: TypeAlias = Literal["rows", "steps", "gradients", "search"]
"""What the audit may be unable to rebuild: the rows that each tree saw; that each value is a Newton
step at all; g and h; or which splits were tried."""

_DEPENDS_ON = {"gradients": ("rows", "steps"), "search": ("rows", "steps", "gradients")}

SettingKind: TypeAlias = Literal[
    "learning_rate",
    "l2",
    "l1",
    "min_gain",
    "min_hessian",
    "min_rows",
    "max_leaves",
    "best_first",
    "max_step",
    "tree_columns",
    "node_columns",
    "levels",
    "search",
    "rows",
    "steps",
    "margins",
    "missing",
    "rates",
    "earlier_rounds",
    "loss",
    "refit",
]
"""What a setting controls, whatever the library calls it [boost.doubt]."""

STEP_SETTINGS: tuple[SettingKind, ...] = ("learning_rate", "l2", "l1", "max_step")
"""Those that give a leaf its value, once G and H are known."""

_ZERO = Fraction(0)


@dataclass(frozen=True, kw_only=True)
class LibraryTraits:
    """What a library does under any settings [boost.libraries]."""

    arithmetic: Width = "float64"
    """The precision of its margins, probabilities, gains and values. Its sums are doubles."""
    gradients: Width = "float32"
    epsilon: float = 0.0
    """What it may add to a sum of Hessians at each depth."""
    gain_floor: float = 0.0
    """It may refuse a split that gains no more than this."""
    printed_digits: int | None = None
    """It keeps only this many digits of a gain, and of an inner node's numbers."""
    scales_inner_values: bool = False
    """It multiplies an inner node's value by the learning rate, as it does a leaf's."""
    root_is_zero: bool = False
    """A root's value is 0, even if it is a leaf."""
    omits_root_score: bool = False
    """It does not subtract the root's own score from the root's gain."""
    counts_from_hessians: bool = False
    """It estimates a child's rows from its Hessians [boost.counts]."""
    abandons_columns: bool = False
    """It does not try a column below a node where that column gained nothing [boost.columns]."""
    unseen_to_more_rows: bool = False
    """If a column had no missing values, it sends them to the larger child [boost.unseen]."""
    first_order_splits: bool = False
    """It searches with weights in place of Hessians, and takes a split that gains nothing."""


@dataclass(frozen=True, kw_only=True)
class BoostingSettings:
    loss: Loss = "squared"
    slope: float = 1.0
    """The probability is σ(slope · margin)."""
    hessian_factor: float = 1.0
    learning_rate: Fraction = Fraction(1)
    l2: Fraction = _ZERO
    l1: Fraction = _ZERO
    """It must be a double, so that T(G) rounds only once in the screen."""
    max_step: Fraction = _ZERO
    """0 means no limit."""
    min_gain: Fraction = _ZERO
    prunes: bool = False
    """Whether `min_gain` is applied after growth, from the leaves up."""
    min_hessian: Fraction = _ZERO
    limits_are_shares: bool = False
    """Whether `min_gain` and `min_hessian` are multiples of the root's H."""
    min_rows: int = 1
    min_rows_to_split: int = 2
    max_depth: int | None = None
    max_leaves: int | None = None
    best_first: bool = True
    columns_drawn: int | None = None
    """If columns are sampled, the fewest that a node can choose from."""
    drawn_per_tree: bool = False
    """Whether all the nodes of a tree have the same sample."""
    setting_error: float = 0.0
    """The relative error of the settings, where they were read from few digits."""


class Unknown(NamedTuple):
    """An aspect of the training that cannot be rebuilt, and the reason to report [boost.scope]."""

    aspect: Aspect
    reason: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """A model with its data and settings. The numbers are those that its library saw."""

    ensemble: Ensemble
    traits: LibraryTraits
    settings: BoostingSettings
    tolerance: Fraction
    """The share of the risk that a decision may lose without being `harmful` [boost.harm]."""
    X: Floats
    names: Sequence[str]
    y: Floats
    """Outputs by rows. A class is a row of 0 and 1."""
    weights: Floats
    bins: Sequence[RowBins]
    start: Floats
    """The margins before the first round: outputs by 1, or by rows."""
    start_error: float = 0.0
    lone_root_values: Floats | None = None
    """Set if the first round's leaves include the start: what a tree with no split then holds."""
    bags: Sequence[Flags] | None = None
    """The rows that each round saw, if not all."""
    rates: Sequence[Fraction] = ()
    """The learning rate of each round, if it changes."""
    unknowns: Sequence[Unknown] = ()
    assumed: Mapping[SettingKind, str] = field(default_factory=dict)
    """The settings that may have had other values, with the library's names for them."""
    was_continued: bool = False
    """Whether training is known to have gone on from an earlier model."""
    notes: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    """The checks of the model as a whole."""

    def knows(self, aspect: Aspect) -> bool:
        needed = (aspect, *_DEPENDS_ON.get(aspect, ()))
        return not any(each.aspect in needed for each in self.unknowns)

    def without(self, aspect: Aspect, reason: str = "") -> "Training":
        """The same training, with this aspect taken to be unknown."""
        return replace(self, unknowns=[*self.unknowns, Unknown(aspect, reason)])

    def on_unknown_rows(self) -> "Training":
        """The same training, if the trees were grown on other rows, and so with other bins."""
        bins = [replace(each, edges=None) for each in self.bins]
        return replace(self.without("rows").without("steps"), bins=bins)

    def with_settings(self, **changes: Any) -> "Training":
        return replace(self, settings=replace(self.settings, **changes))

    def dialect(self) -> Dialect:
        """The library's traits, as far as the dialect of a single tree has keys for them."""
        traits = self.traits
        binned = (each for each in self.bins if each.kind == "edges" and each.edges)
        sizes = [int(np.count_nonzero(np.bincount(each.codes)[: each.size])) for each in binned]
        return Dialect(
            zero_gain="split" if traits.first_order_splits else "stop",
            leaf_count="hessian" if traits.counts_from_hessians else "rows",
            abandons_columns=traits.abandons_columns,
            max_bins=max(2, *sizes) if sizes else None,
            input="float32" if any(step.width for step in self.ensemble.steps) else "float64",
            target=traits.gradients,
            arithmetic=traits.arithmetic,
            sums="float64",
            inherited_sums=True,
            gain_floor=traits.gain_floor or Dialect().gain_floor,
        )
