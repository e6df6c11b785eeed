"""Choosing a tree of the pruning path, by cross-validation or on a validation set."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from operator import attrgetter
from typing import TypeAlias, overload

from refcart.cart.pruning.losses import LossSums, loss_sums, predictions
from refcart.cart.pruning.path import Path
from refcart.cart.sample import Sample
from refcart.cart.tree import LazyNodes, Tree
from refcart.data.table import Rows
from refcart.exact import Exact, Number, SquareRoot, compare_square, enclose, nearest_double
from refcart.exact.sums import Deferred, RunningSum
from refcart.parallel import SERIAL, Workers

_Changes: TypeAlias = list[list[LossSums]]
"""For each tree of a path, the terms by which its loss differs from the one before."""


@dataclass(frozen=True)
class Estimate:
    """The held-out risk of one tree [select.risk] [select.standard-error]."""

    risk: Fraction
    se_squared: Fraction

    @classmethod
    def of(cls, sums: LossSums, weight: Fraction) -> "Estimate":
        risk = sums.total / weight
        return cls(risk, (sums.squares / weight - risk * risk) / weight)

    @property
    def se(self) -> SquareRoot:
        return SquareRoot(self.se_squared)


class Estimates(Sequence[Estimate]):
    """The estimates of a whole path. Each is computed when read, as its fractions may be long."""

    def __init__(self, changes: _Changes, weight: Fraction) -> None:
        self._totals = RunningSum(changes, attrgetter("total"))
        self._squares = RunningSum(changes, attrgetter("squares"))
        self._weight = weight
        self._read: dict[int, Estimate] = {}

    def __len__(self) -> int:
        return len(self._totals.groups)

    @overload
    def __getitem__(self, index: int) -> Estimate: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Estimate, ...]: ...
    def __getitem__(self, index: int | slice) -> Estimate | tuple[Estimate, ...]:
        if isinstance(index, slice):
            return tuple(self[j] for j in range(len(self))[index])
        if (j := range(len(self))[index]) not in self._read:
            sums = LossSums(self._totals[j], self._squares[j])  # type: ignore[arg-type]
            self._read[j] = Estimate.of(sums, self._weight)
        return self._read[j]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"<Estimates of {len(self)} trees>"

    def least(self) -> int:
        """The index of the smallest tree of least risk. Bounds rule most trees out first."""
        lows, highs, _ = self._totals.scaled_bounds
        ceiling = min(highs)
        best, *others = (j for j, low in enumerate(lows) if low <= ceiling)
        excess: Exact = Fraction(0)
        for before, j in zip([best, *others], others, strict=False):
            if (excess := excess + self._totals.between(before, j)) <= 0:
                best, excess = j, Fraction(0)
        return best

    def deferred(self, j: int) -> tuple[Deferred, Deferred]:
        """The risk and SE² of tree j, as bounds."""
        low, high = (max(total / self._weight, Fraction(0)) for total in self._totals.bounds(j))
        least, most = (
            max((squares / self._weight - risk * risk) / self._weight, Fraction(0))
            for squares, risk in zip(self._squares.bounds(j), (high, low), strict=True)
        )
        risk = Deferred(low, high, lambda: self[j].risk)
        return risk, Deferred(least, most, lambda: self[j].se_squared)


@dataclass(frozen=True)
class Selection:
    """`rows`, `best` and `chosen` are indexed like the path."""

    rows: Sequence[Estimate]
    se_rule: Fraction
    folds: int | None
    """None for a validation set."""

    @cached_property
    def best(self) -> int:
        """The least risk, and the smaller tree on a tie [select.best]."""
        if isinstance(self.rows, Estimates):
            return self.rows.least()
        return min(reversed(range(len(self.rows))), key=lambda j: self.rows[j].risk)

    @cached_property
    def chosen(self) -> int:
        return self.within(self.se_rule)

    def within(self, k: Fraction | int) -> int:
        """The smallest tree within k standard errors of the best [select.se-rule]."""
        best = self.best
        (low, high), (least, most) = map(enclose, self.risk_and_square(best))

        def is_within(j: int) -> bool:
            below, above = enclose(self.risk_and_square(j)[0])
            if below > high and (below - high) ** 2 > k * k * most:
                return False
            if (above - low) ** 2 <= k * k * least:
                return True
            excess = self.rows[j].risk - self.rows[best].risk
            return excess * excess <= k * k * self.rows[best].se_squared

        return next(filter(is_within, range(len(self.rows) - 1, best, -1)), best)

    def risk_and_se(self, j: int) -> tuple[Number, Number]:
        """The risk and the SE of tree j, for display: a long one is known only by its bounds."""
        risk, square = self.risk_and_square(j)
        if not (isinstance(square, Deferred) and square.is_long):
            return risk, self.rows[j].se
        return risk, square.root()

    def risk_and_square(self, j: int) -> tuple[Number, Number]:
        """The risk and SE² of tree j. Long ones are known only by their bounds."""
        if isinstance(self.rows, Estimates):
            return self.rows.deferred(j)
        return self.rows[j].risk, self.rows[j].se_squared


def path_of(tree: Tree) -> Path:
    nodes = tree.nodes
    if isinstance(nodes, LazyNodes):
        return Path(nodes.shape(), nodes.prune_risks())
    return Path([node.children for node in nodes], [node.measured.prune_risk for node in nodes])


def cross_validate(
    sample: Sample,
    alphas: Sequence[Exact],
    folds: Sequence[Rows],
    grow: Callable[[Sample], Tree],
    workers: Workers = SERIAL,
) -> Selection:
    work = partial(_fold_changes, sample, alphas, grow)
    changes: _Changes = [[] for _ in alphas]
    for fold in workers.map(work, folds, "Cross-validating"):
        for j, terms in fold.items():
            changes[j] += terms
    return _selection(changes, sample, sample.settings.se_rule, len(folds))


def validate(sample: Sample, tree: Tree, path: Path, held: Sample) -> Selection:
    """Judge each T_j itself on the rows of `held` [select.validation]."""
    changes = _changes(sample, tree, path, held, held.rows)
    return _selection(changes, held, sample.settings.se_rule, None)


def _selection(changes: _Changes, held: Sample, se_rule: Fraction, folds: int | None) -> Selection:
    return Selection(Estimates(changes, held.root_weight), se_rule, folds)


def _fold_changes(
    sample: Sample, alphas: Sequence[Exact], grow: Callable[[Sample], Tree], held_out: Rows
) -> dict[int, list[LossSums]]:
    """How one fold's loss changes at each T_j, judged at √(α_j α_j+1) [select.fold-trees]."""
    training = sample.without(held_out)
    tree = grow(training)
    path = path_of(tree)
    rounded = [nearest_double(alpha) for alpha in alphas]
    by_tree: dict[int, list[LossSums]] = {}
    for step, change in zip(path, _changes(training, tree, path, sample, held_out), strict=True):
        if change:
            by_tree.setdefault(_first_not_below(alphas, rounded, step.alpha), []).extend(change)
    return by_tree


def _first_not_below(alphas: Sequence[Exact], rounded: Sequence[float], alpha: Exact) -> int:
    """The first j whose geometric mean is at least `alpha`; the last tree's is infinite."""
    # Correct rounding keeps order, so the doubles leave only a few means to compare exactly.
    near = nearest_double(alpha)
    first, last = max(bisect_left(rounded, near) - 1, 0), bisect_right(rounded, near)
    return bisect_left(
        range(len(alphas)),
        True,
        first,
        min(last, len(alphas) - 1),
        key=lambda j: compare_square(alpha, alphas[j], alphas[j + 1]) <= 0,
    )


def _changes(trained: Sample, tree: Tree, path: Path, held: Sample, rows: Rows) -> _Changes:
    """The loss of T_0, then what each step adds. Every row goes down the tree just once."""
    changes: _Changes = [[] for _ in range(len(path) + 1)]
    gone_at = {0: len(path)}
    for index, reached in tree.route(held.table.X, rows):
        node, leaf_from = tree.nodes[index], path.last_step_split(index) + 1
        for child in node.children or ():
            gone_at[child] = leaf_from
        if leaf_from < gone_at[index]:
            sums = loss_sums(trained, predictions(trained, node.measured.tally), held, reached)
            changes[leaf_from].append(sums)
            changes[gone_at[index]].append(LossSums(-sums.total, -sums.squares))
    return changes[:-1]
