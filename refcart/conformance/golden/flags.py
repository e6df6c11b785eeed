"""The flags of a golden case: `doubles`, `tie_free` and `float_safe` (golden/README.md)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, TypeAlias

from refcart.cart.criteria import CRITERIA
from refcart.data.table import Table
from refcart.exact import Exact, compare_square
from refcart.formats.documents import Problem
from refcart.reference import nodes, pruning, splits, trees
from refcart.reference.interface.fitting import Fit
from refcart.reference.nodes import Row, weight
from refcart.reference.pruning import Selection

_GRAIN, _LARGEST = 64, 1024
_MARGIN = Fraction(1, 10**9)
_SEARCHED = (None, "zero_gain", "min_impurity_decrease", "max_leaf_nodes")
"""The stops of nodes that had a best split; an inner node's is None."""

_Queries: TypeAlias = Sequence[tuple[Any, ...]]


def has_only_doubles(problem: Problem) -> bool:
    waiting: list[Any] = [problem.X, problem.y, problem.weights, problem.queries]
    waiting += problem.settings.values()
    for each in waiting:
        if isinstance(each, list):
            waiting += each
        elif isinstance(each, str) and each[-1].isdigit():
            return False
    return True


def is_tie_free(fit: Fit, queries: _Queries) -> bool:
    """Whether no rule for ties was needed, in the tree or in a fold's tree."""
    asked = [(fit, queries)]
    asked += [(_fold_fit(fit, fold), [row.x for row in fold]) for fold in fit.folds]
    return not any(any(_ties(own)) or any(_even_routes(own, X)) for own, X in asked)


def is_float_safe(fit: Fit, table: Table, queries: _Queries) -> bool:
    """Whether sums are exact in doubles, and no comparison of risks is close."""
    numbers = [x for cells in (*table.X, *table.y) for x in cells.tolist() if x == x]
    numbers += [row.w for row in fit.problem.rows]
    numbers += [*(x for query in queries for x in query), fit.settings.min_weight_fraction_leaf]
    if any(abs(x) > _LARGEST or x * _GRAIN % 1 for x in numbers if x is not None):
        return False
    squares = [Fraction(y) ** 2 for cells in table.y for y in cells if table.task == "regression"]
    margin = _MARGIN * max([Fraction(1), *squares])
    folds = [_fold_fit(fit, fold) for fold in fit.folds]
    pairs = [pair for each in (fit, *folds) for pair in (*_in_growth(each), *_in_pruning(each))]
    if fit.selection and not _is_clear(fit.selection, fit, folds, margin):
        return False
    return all(not -margin <= a - b <= margin for a, b in pairs)


def _fold_fit(fit: Fit, fold: list[Row]) -> Fit:
    return Fit(pruning.without(fit.problem, fold))


def _merits(fit: Fit, t: list[Row]) -> list[Exact]:
    """The merits of all admissible candidates, the greatest first."""
    problem = fit.problem
    every = (s for j in range(len(problem.columns)) for s in splits.candidates(problem, t, j))
    merits = (splits.merit(problem, t, s) for s in every if splits.is_admissible(problem, t, s))
    return sorted(merits, reverse=True)


def _best_decrease(fit: Fit, t: list[Row]) -> Exact:
    return splits.decrease(fit.problem, t, splits.optimal_splits(fit.problem, t)[0])


def _competing(fit: Fit) -> list[Exact]:
    """The ΔR of each node that best-first growth could split, if `max_leaf_nodes` stopped any."""
    rivals = [node for node in fit.grown.values() if node.stop in (None, "max_leaf_nodes")]
    return [_best_decrease(fit, n.rows) for n in rivals] if any(n.stop for n in rivals) else []


def _label_risks(fit: Fit, t: list[Row]) -> Iterator[list[Fraction]]:
    """For each output of classes, the risks of its two best labels."""
    for output in fit.problem.outputs:
        if len(output.classes) > 1:
            costs = sorted(nodes.label_costs(t, output))[:2]
            yield [cost / fit.problem.root_weight for cost in costs]


def _ties(fit: Fit) -> Iterator[bool]:
    """For each choice made in growing the tree, whether it was a tie."""
    yield any(a == b for a, b in combinations(_competing(fit), 2))
    for t, split, stop in fit.grown.values():
        yield stop in _SEARCHED and len(splits.optimal_splits(fit.problem, t)) > 1
        yield any(best == second for best, second in _label_risks(fit, t))
        if CRITERIA[fit.settings.criterion].centre == "median":
            yield any(len(set(nodes.median_interval(t, o))) > 1 for o in fit.problem.outputs)
        if split and fit.settings.missing == "surrogate":
            yield from _surrogate_ties(fit, t, splits.as_scored(fit.problem, split))


def _surrogate_ties(fit: Fit, t: list[Row], split: splits.Split) -> Iterator[bool]:
    left, right = splits.divide(t, split)
    ranked = splits.surrogates(fit.problem, t, split)
    yield weight(left) == weight(right)
    yield any(a.agreement == b.agreement for a, b in pairwise(ranked))
    for other, _, _ in ranked:
        for level in splits.values_in(left + right, other.column) if other.op == "in" else ():
            here = [[row for row in side if row.x[other.column] == level] for side in (left, right)]
            yield weight(here[0]) == weight(here[1])
        rivals = splits.surrogate_candidates(fit.problem, t, left, right, other.column)
        weights = [splits.agreeing_weight(left, right, rival) for rival in rivals]
        yield weights.count(splits.agreeing_weight(left, right, other)) > 1


def _even_routes(fit: Fit, X: _Queries) -> Iterator[bool]:
    """Whether a row is sent to the heavier of two children that weigh the same."""
    for x in X:
        leaf = trees.leaf_of(fit.grown, x)
        for position in (leaf[:depth] for depth in range(len(leaf))):
            if (split := fit.grown[position].split) and not splits.side_of(split, x):
                yield len({weight(fit.grown[position + side].rows) for side in "LR"}) == 1


def _in_growth(fit: Fit) -> Iterator[tuple[Exact, Exact]]:
    """The pairs of risks whose order decides how the tree grows."""
    settings = fit.settings
    yield from ((a, b) for a, b in combinations(_competing(fit), 2) if a != b)
    for t, _, stop in fit.grown.values():
        yield from ((best, second) for best, second in _label_risks(fit, t) if best != second)
        if settings.min_risk:
            yield nodes.risk(fit.problem, t), settings.min_risk
        if stop in _SEARCHED:
            (best, *others), decrease = _merits(fit, t), _best_decrease(fit, t)
            yield from ((best, merit) for merit in others if merit != best)
            yield decrease, Fraction(0)
            yield decrease, settings.min_impurity_decrease or Fraction(0)


def _in_pruning(fit: Fit) -> Iterator[tuple[Exact, Exact]]:
    if fit.path[0].leaves < fit.unpruned.n_leaves:
        yield Fraction(0), Fraction(0)
    for step in fit.path[:-1]:
        strengths = sorted(link.strength for link in step.links)
        yield from pairwise([step.alpha, *strengths[:2]])
    if (alpha := pruning.pruning_alpha(fit.problem)) is not None:
        yield from ((alpha, step.alpha) for step in fit.path[1:])


def _is_clear(selection: Selection, fit: Fit, folds: Sequence[Fit], margin: Fraction) -> bool:
    """Whether no fold's α is near a geometric mean, and no R_cv near the best or its allowance."""
    means = list(pairwise(step.alpha for step in fit.path))
    for alpha in (step.alpha for fold in folds for step in fold.path[1:]):
        for mean in means:
            if compare_square(alpha - margin, *mean) != compare_square(alpha + margin, *mean):
                return False
    best = selection.rows[selection.best]
    allowed = fit.settings.se_rule**2 * best.se_squared
    gaps = [row.risk - best.risk for row in selection.rows if row is not best]
    return not any(
        gap <= margin or (gap - margin) ** 2 <= allowed <= (gap + margin) ** 2 for gap in gaps
    )
