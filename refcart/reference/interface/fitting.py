"""`refcart.reference.fit`, and its results, whose attributes are named as `refcart.fit`'s are."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from refcart.errors import InputError, one_of
from refcart.exact import Exact, Number
from refcart.reference import nodes, pruning, splits, trees
from refcart.reference.interface import inputs
from refcart.reference.interface.settings import read_settings
from refcart.reference.nodes import Problem, Row


class Node(NamedTuple):
    """`left` and `right` are indices in the tree's `nodes`, and `n` counts rows [node.rows]."""

    split: splits.Split | None
    left: int | None
    right: int | None
    is_leaf: bool
    stop: str | None
    depth: int
    n: int
    weight: Fraction
    value: Any
    shares: Any
    impurity: Exact
    risk: Exact


class Tree:
    def __init__(self, problem: Problem, by_position: trees.Nodes) -> None:
        self._problem, self._by_position = problem, by_position
        self._index = {position: index for index, position in enumerate(by_position)}
        self.columns, self.criterion = problem.columns, problem.settings.criterion
        self.classes = self._each_output(lambda output: output.classes)
        self.nodes = [self._node(position) for position in by_position]
        self.root, self.n_leaves = self.nodes[0], len(trees.leaves(by_position))
        self.depth = max(node.depth for node in self.nodes)

    def _each_output(self, measure: Callable[[nodes.Output], Any]) -> Any:
        values = tuple(map(measure, self._problem.outputs))
        return values if len(values) > 1 else values[0]

    def _node(self, position: str) -> Node:
        problem, (t, split, stop) = self._problem, self._by_position[position]
        shares = self._each_output(lambda output: nodes.shares(t, output, output.q))
        return Node(
            split=split,
            left=self._index.get(position + "L"),
            right=self._index.get(position + "R"),
            is_leaf=split is None,
            stop=stop,
            depth=len(position),
            n=len(t),
            weight=nodes.weight(t),
            value=self._each_output(lambda output: nodes.value(problem, t, output)),
            shares=shares if problem.outputs[0].classes else None,
            impurity=nodes.impurity(problem, t, self.criterion),
            risk=nodes.risk(problem, t),
        )

    def apply(self, X: Any) -> list[int]:
        """The index of the leaf that each row reaches."""
        rows = enumerate(inputs.read_table("X", X, len(self.columns)))
        cells = (inputs.read_cells(row, i, self.columns, known=False) for i, row in rows)
        return [self.route(x)[-1] for x in cells]

    def route(self, x: tuple[Any, ...]) -> list[int]:
        """The nodes from the root to the leaf, for a row of Fractions and indices of levels."""
        leaf = trees.leaf_of(self._by_position, x)
        return [self._index[leaf[:depth]] for depth in range(len(leaf) + 1)]

    def predict(self, X: Any) -> list[Any]:
        """The value of each row's leaf [predict.value]."""
        return [self.nodes[leaf].value for leaf in self.apply(X)]

    def predict_shares(self, X: Any) -> list[Any]:
        """The class shares of each row's leaf [predict.value]."""
        if self.root.shares is None:
            raise InputError("A regression tree has no class shares.")
        return [self.nodes[leaf].shares for leaf in self.apply(X)]

    def __repr__(self) -> str:
        return f"<Reference tree by {self.criterion}, {self.n_leaves} leaves>"


class Fit:
    """T_max. Its path and its selection are computed when first asked for."""

    def __init__(
        self, problem: Problem, folds: Sequence[list[Row]] = (), validation: Sequence[Row] = ()
    ) -> None:
        self.problem, self.settings = problem, problem.settings
        self.folds, self._validation = list(folds), list(validation)
        self.grown = trees.grow(problem, problem.rows)
        self.unpruned = Tree(problem, self.grown)

    @cached_property
    def path(self) -> list[pruning.Step]:
        return pruning.pruning_path(self.problem, self.grown)

    @cached_property
    def tree(self) -> Tree:
        """T_max, or T(α) if `ccp_alpha` or `cp` is set."""
        return self.prune(pruning.pruning_alpha(self.problem))

    @cached_property
    def selection(self) -> pruning.Selection | None:
        if self._validation:
            return pruning.validate(self.problem, self.path, self._validation)
        return pruning.cross_validate(self.problem, self.path, self.folds) if self.folds else None

    @property
    def chosen_tree(self) -> Tree:
        return self.subtree(self.selection.chosen) if self.selection else self.tree

    def subtree(self, k: int) -> Tree:
        """T_k"""
        return Tree(self.problem, self.path[k].nodes)

    def prune(self, alpha: Any) -> Tree:
        """T(α), or T_max for None."""
        alpha = read_settings(self.settings._asdict() | {"ccp_alpha": alpha, "cp": None}).ccp_alpha
        if alpha is None:
            return self.unpruned
        return Tree(self.problem, pruning.subtree_at(self.path, alpha))

    def optimal_splits(self, node: int = 0) -> list[splits.Split]:
        """Every split that ties for the best at this node of T_max."""
        return splits.optimal_splits(self.problem, list(self.grown.values())[node].rows)

    def importances(self, kind: str = "share") -> list[Number]:
        measures: dict[str, Callable[[Problem, trees.Nodes], Sequence[Number]]] = {
            "share": pruning.share_importance,
            "decrease": pruning.decrease_importance,
            "surrogate": pruning.surrogate_importance,
        }
        measure = measures[one_of("importance", kind, measures)]
        return list(measure(self.problem, self.tree._by_position))

    def __repr__(self) -> str:
        return (
            f"<Reference fit by {self.settings.criterion}, {self.unpruned.n_leaves} leaves grown>"
        )


def fit(
    X: Any,
    y: Any,
    criterion: str | None = None,
    weights: Any = None,
    *,
    columns: Mapping[Any, Any] | None = None,
    drop_missing_target: bool = False,
    folds: Any = None,
    seed: int = 0,
    stratify: bool = False,
    validation: tuple[Any, ...] | None = None,
    **settings: Any,
) -> Fit:
    """Grow the exact tree of lists of rows. The arguments mean what they do in `refcart.fit`."""
    X, y = inputs.read_table("X", X), inputs.read_table("y", y)
    if not X or not y:
        raise InputError("The table has no rows.")
    features, targets = inputs.read_columns(X, y, criterion, columns or {})
    criterion = criterion or ("gini" if targets[0].levels else "squared_error")
    checked = read_settings({"criterion": criterion, **settings})
    rows = inputs.read_rows(features, targets, X, y, weights, training=True)
    rows = [row for row in rows if not (drop_missing_target and None in row.y)]
    problem = inputs.make_problem(rows, features, targets, checked)
    if validation is None:
        return Fit(problem, inputs.read_folds(problem, len(X), folds, seed, stratify))
    if folds is not None or len(inputs.as_list("validation", validation)) not in (2, 3):
        raise InputError("Give folds, or validation as (X, y) or (X, y, weights), and not both.")
    held_out = inputs.read_rows(features, targets, *validation)
    factors = inputs.class_factors(rows, targets[0], checked)
    return Fit(problem, validation=inputs.counted_rows(held_out, factors))
