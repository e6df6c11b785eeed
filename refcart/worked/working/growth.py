"""The working of T_max, node by node."""

from dataclasses import dataclass
from fractions import Fraction

from refcart.cart.engines import FAST
from refcart.cart.growing.growth import best_first, decide
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.pruning.path import top_down
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split
from refcart.cart.stops import BEFORE_SEARCH, STOPS
from refcart.cart.tree import Node, Stop, Tree
from refcart.exact import Exact
from refcart.worked.working.candidates import NodeSearch, search_of
from refcart.worked.working.measures import Measure, measure
from refcart.worked.working.scope import Scope

_NODES_OF_A_LARGE_TREE = 7


@dataclass(frozen=True)
class Condition:
    """One step of the way down from the root."""

    split: Split
    side: Side


@dataclass(frozen=True)
class UsedSurrogate:
    """A surrogate, and what it did [missing.surrogate]."""

    split: Split
    agreeing: Fraction
    """A, the weight that it sends the same way as the split."""
    agreement: Fraction
    adjusted: Fraction
    placed: tuple[int, int]
    """How many of the rows that lack the split's column it sent left, and right."""


@dataclass(frozen=True)
class Placement:
    """Where the rows that lack the split's column went, under `missing` = `surrogate`."""

    lacking: int
    known: Fraction
    """D, the weight of the rows that have the column."""
    larger: Fraction
    """M, the part of D on the heavier side."""
    majority: Side
    surrogates: tuple[UsedSurrogate, ...]
    by_majority: int


@dataclass(frozen=True)
class NodeWorking:
    node: int
    """Its index in T_max."""
    depth: int
    where: tuple[Condition, ...]
    measure: Measure
    search: NodeSearch | None
    """None if the node stopped before any split was tried."""
    placement: Placement | None
    children: tuple[int, int] | None
    stop: Stop | None


@dataclass(frozen=True)
class Turn:
    """One step of best-first growth [grow.best-first].

    It lists the leaves that could be split, each with its ΔR. The first of them is split.
    """

    waiting: tuple[tuple[int, Exact], ...]


@dataclass(frozen=True)
class Growth:
    nodes: tuple[NodeWorking, ...]
    turns: tuple[Turn, ...]
    """Given only under `max_leaf_nodes`, where the order matters."""


def growth_of(tree: Tree, scope: Scope) -> Growth:
    shape = tree.shape
    small = scope.fits(len(shape))
    indices = scope.nodes or sorted(top_down(shape)[: None if small else _NODES_OF_A_LARGE_TREE])
    max_leaves = tree.root.measured.sample.settings.max_leaf_nodes
    return Growth(
        tuple(_node(tree, index, scope) for index in indices),
        _turns(tree, max_leaves) if max_leaves and small else (),
    )


def _node(tree: Tree, index: int, scope: Scope) -> NodeWorking:
    node = tree.nodes[index]
    sample, rows = node.measured.sample, node.measured.rows
    own = measure(sample, rows)
    searched = node.stop is None or STOPS[node.stop].quantity not in BEFORE_SEARCH
    return NodeWorking(
        node=index,
        depth=node.depth,
        where=_where(tree, index),
        measure=own,
        search=search_of(sample, rows, own, scope) if searched else None,
        placement=_placement(node),
        children=node.children,
        stop=node.stop,
    )


def _where(tree: Tree, index: int) -> tuple[Condition, ...]:
    conditions, at = [], 0
    while at != index:
        node = tree.nodes[at]
        assert node.split and node.children
        # A left branch is listed whole before the right child.
        goes_left = index < node.children[1]
        conditions.append(Condition(node.split, "left" if goes_left else "right"))
        at = node.children[0 if goes_left else 1]
    return tuple(conditions)


def _placement(node: Node) -> Placement | None:
    sample, rows = node.measured.sample, node.measured.rows
    if node.split is None or sample.settings.missing != "surrogate":
        return None
    finder = SurrogateFinder(sample, rows, node.split)
    known = (finder.left + finder.right) * sample.weight_unit
    larger = max(finder.left, finder.right) * sample.weight_unit
    lacking = unplaced = rows[finder.sides == UNKNOWN]
    used = []
    for each in node.split.surrogates:
        sides = each.split.answers(sample.table.X[each.split.column][unplaced])
        placed = int((sides == LEFT).sum()), int((sides == RIGHT).sum())
        agreeing = each.agreement * known
        used.append(UsedSurrogate(each.split, agreeing, each.agreement, each.adjusted, placed))
        unplaced = unplaced[sides == UNKNOWN]
    return Placement(len(lacking), known, larger, finder.majority, tuple(used), len(unplaced))


def _turns(tree: Tree, max_leaves: int) -> tuple[Turn, ...]:
    """Work out the order of growth again, since the tree does not keep it."""
    decisions = enumerate(decide(t.measured, t.depth, FAST.best_in_column) for t in tree.nodes)
    negated = {index: -each[0] for index, each in decisions if not isinstance(each, str)}
    turns = []
    for first, others in best_first(negated.get, tree.shape.__getitem__, max_leaves):
        order = [first, *(index for _, _, index in sorted(others))]
        turns.append(Turn(tuple((index, -negated[index]) for index in order)))
    return tuple(turns)
