"""How a boosted model was trained, in words that suit every library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.bins import RowBins
from refcart.auditing.bounds.precision import FORMATS
from refcart.auditing.results.findings import Finding
from refcart.formats.documents import Dialect
from refcart.formats.ensemble import Ensemble, Flags, Floats, Width

Loss: TypeAlias = Literal["squared", "logistic", "softmax"]

Hidden: TypeAlias = Literal["search", "gradients", "rows", "steps"]
"""Which splits were tried; g and h; which rows a tree saw; or that each value is a step at all."""

Unsure: TypeAlias = Literal[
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
    "earlier",
    "continued",
]
"""What a setting that is not known would change [boost.doubt]."""

_ALSO_HIDES = {"search": (), "gradients": ("search",)}
_ZERO = Fraction(0)


def unit(width: Width) -> float:
    return float(FORMATS[width].unit)


@dataclass(frozen=True, kw_only=True)
class Habits:
    """What a library always does [boost.libraries]."""

    arithmetic: Width = "float64"
    """Of its margins, probabilities, gains and values. Its sums are doubles."""
    gradients: Width = "float32"
    epsilon: float = 0.0
    """What it may add to a sum of Hessians at each depth."""
    gain_floor: float = 0.0
    printed_digits: int | None = None
    """It keeps only this many digits of a gain, and of an inner node's numbers."""
    inner_values: Literal["steps", "scaled"] = "steps"
    """Whether an inner node's value has the learning rate in it."""
    root_is_zero: bool = False
    """A root's value is 0, even if it is a leaf."""
    root_gain_is_merit: bool = False
    """The root's own score is not taken off its gain."""
    counts_from_hessians: bool = False
    abandons_columns: bool = False
    unseen_to_more_rows: bool = False
    first_order_splits: bool = False
    """It searches with weights in place of Hessians, and takes a split that gains nothing."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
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
    """How many columns a node may choose from, at least, if they are sampled."""
    drawn_per_tree: bool = False
    """Whether all the nodes of a tree have the same sample."""
    setting_error: float = 0.0
    """The relative error of the settings, where they were read from few digits."""


class Obstacle(NamedTuple):
    """Why the gradients, or the search, cannot be rebuilt [boost.scope]."""

    why: str
    of: Hidden


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """A model with all that went into it, as its library saw the numbers."""

    ensemble: Ensemble
    habits: Habits
    recipe: Recipe
    X: Floats
    names: Sequence[str]
    y: Floats
    """Outputs by rows. A class is a row of 0 and 1."""
    weights: Floats
    bins: Sequence[RowBins]
    start: Floats
    """The margins before the first round: outputs by 1, or by rows."""
    start_error: float = 0.0
    first_leaves: Floats | None = None
    """If the first round's leaves include the start: what a lone root then holds."""
    bags: Sequence[Flags] | None = None
    """The rows that each round saw, if not all."""
    rates: Sequence[Fraction] = ()
    """The learning rate of each round, if it is not the recipe's."""
    obstacles: Sequence[Obstacle] = ()
    unsure: Mapping[Unsure, str] = field(default_factory=dict)
    """With the library's names for the settings."""
    notes: Sequence[str] = ()
    findings: Sequence[tuple[str, Finding]] = ()
    """The checks of the model as a whole, each with the part of the report that it covers."""

    def hides(self, what: Hidden) -> bool:
        hidden = (each.of for each in self.obstacles)
        return any(what in (of, *_ALSO_HIDES.get(of, ("search", "gradients"))) for of in hidden)

    def dialect(self) -> Dialect:
        """The library's habits, as far as a tree's dialect has keys for them."""
        habits = self.habits
        binned = (each for each in self.bins if each.kind == "edges" and each.edges)
        sizes = [int(np.count_nonzero(np.bincount(each.codes)[: each.size])) for each in binned]
        return Dialect(
            zero_gain="split" if habits.first_order_splits else "stop",
            leaf_count="hessian" if habits.counts_from_hessians else "rows",
            abandons_columns=habits.abandons_columns,
            max_bins=max(2, *sizes) if sizes else None,
            input="float32" if any(step.width for step in self.ensemble.steps) else "float64",
            target=habits.gradients,
            arithmetic=habits.arithmetic,
            sums="float64",
            inherited_sums=True,
            gain_floor=habits.gain_floor or Dialect().gain_floor,
        )
