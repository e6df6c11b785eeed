"""Cost-complexity pruning of any tree, given its shape and the risk of each node.

It gives the path of refcart/reference/pruning.py in one pass, without recomputing every g_k(t).
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias, overload

from refcart.cart.pruning.clusters import Cluster, clusters_by_step
from refcart.cart.ratios import Ratios
from refcart.errors import InputError, one_of
from refcart.exact import Exact, LogSum, Number, divide, enclose, simplify
from refcart.exact.sums import Deferred, RunningSum, exactly

Shape: TypeAlias = Sequence[tuple[int, int] | None]
"""The children of each node, or None for a leaf. The root is first."""


class Link(NamedTuple):
    """One inner node t of T_k [prune.link-strength]."""

    node: int
    risk: Exact
    branch_risk: Exact
    leaves: int
    strength: Exact
    """g_k(t)"""


@dataclass(frozen=True)
class Step:
    """T_k, which is T(α) from `alpha` up to the next step's."""

    index: int
    alpha: Exact
    leaves: int
    _path: "Path" = field(repr=False, compare=False)

    @property
    def risk(self) -> Exact:
        """R(T_k)"""
        return self._path.step_risks[self.index]

    @property
    def cp(self) -> Number:
        """[prune.cp]"""
        return divide(self.alpha, self._path.risks[0]) if self.alpha else Fraction(0)

    def keeps_split(self, node: int) -> bool:
        """Whether this node of T_max is an inner node of T_k."""
        return self._path._pruned_at[node] > self.index

    @property
    def links(self) -> list[Link]:
        """The inner nodes of T_k, by their indices in T_max."""
        path = self._path
        branches: dict[int, tuple[Exact, int]] = {}
        links = []
        for node in reversed(path._order):
            children, risk = path.shape[node], path.risks[node]
            if children and self.keeps_split(node):
                left, right = (branches.pop(c, (path.risks[c], 1)) for c in children)
                branch, leaves = branches[node] = left[0] + right[0], left[1] + right[1]
                strength = simplify((risk - branch) / (leaves - 1))
                links.append(Link(node, risk, simplify(branch), leaves, strength))
        return sorted(links, key=lambda link: link.node)


class Path(Sequence[Step]):
    """T_0, T_1, ..., the root alone [prune.first-tree] [prune.weakest-link]."""

    def __init__(self, shape: Shape, risks: Sequence[Exact]) -> None:
        self.shape = shape
        self.risks = risks
        self._order = top_down(shape)
        self._lost = clusters_by_step(shape, self._order, risks)
        self._steps: list[Step | None] = [None] * len(self._lost)

    @cached_property
    def _leaves(self) -> list[int]:
        leaves, counts = (len(self._order) + 1) // 2, []
        for lost in self._lost:
            for cluster in lost:
                leaves -= cluster.splits
            counts.append(leaves)
        return counts

    @cached_property
    def _pruned_at(self) -> list[int]:
        step_of_top = {cluster.node: k for k, lost in enumerate(self._lost) for cluster in lost}
        steps = [0] * len(self.shape)
        steps[0] = step_of_top.get(0, 0)
        for node in self._order:
            for child in self.shape[node] or ():
                if self.shape[child]:
                    steps[child] = step_of_top.get(child, steps[node])
        return steps

    @cached_property
    def step_risks(self) -> RunningSum:
        """R(T_k) for each k. Under weights or logarithms most are long, and seldom read."""
        risks = self.risks
        has_risk = risks.tops if isinstance(risks, Ratios) else risks
        leaves = [node for node in self._order if not self.shape[node] and has_risk[node]]
        groups: list[list[Any]] = [[*leaves, *self._lost[0]], *self._lost[1:]]
        return RunningSum(groups, partial(_added_risk, risks), simplify(risks[0]))

    def over_root_risk(self, number: Number) -> Number:
        """For display: an α as cp, or a risk as rpart's relative error. A long one is deferred."""
        root = self.risks[0]
        if not number:
            return Fraction(0)
        if isinstance(number, Deferred) or (isinstance(root, LogSum) and root.is_long):
            (low, high), (least, most) = enclose(number), self._root_bounds
            if min(low, least) > 0:
                return Deferred(low / most, high / least, lambda: divide(exactly(number), root))
        return divide(exactly(number), root)

    @cached_property
    def _root_bounds(self) -> tuple[Fraction, Fraction]:
        return enclose(self.risks[0])

    def last_step_split(self, node: int) -> int:
        """The last k for which this node is an inner node of T_k; -1 if there is none."""
        return self._pruned_at[node] - 1

    def at(self, alpha: Exact) -> Step:
        """T(α): the smallest subtree that minimises R(T) + α·leaves [prune.subtree]."""
        if alpha < 0:
            raise InputError("alpha must be 0 or more.")
        return self[bisect_right(self, alpha, key=lambda step: step.alpha) - 1]

    def piecewise(self, of: str = "cost", alpha: Any = None) -> Any:
        """A SymPy expression in α >= 0: the `cost` R_α of T(α), its `index` k, `leaves` or `risk`.

        `alpha` is the symbol to use, and `Symbol("alpha")` by default.
        """
        import sympy

        one_of("function of α", of, ("cost", "index", "leaves", "risk"))
        alpha = sympy.Symbol("alpha") if alpha is None else alpha
        if not isinstance(alpha, sympy.Expr):
            raise InputError(f"alpha must be a SymPy symbol, not {alpha!r}.")
        values = [s.risk + alpha * s.leaves if of == "cost" else getattr(s, of) for s in self]
        ends = [alpha < following.alpha for following in self[1:]]
        return sympy.Piecewise(*zip(values, [*ends, True], strict=True))

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        if (step := self._steps[index]) is None:
            k = range(len(self))[index]
            alpha = simplify(self._lost[k][0].strength) if k else Fraction(0)
            step = self._steps[k] = Step(k, alpha, self._leaves[k], self)
        return step

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        return f"<Path of {len(self)} trees>"


def _added_risk(risks: Sequence[Exact], part: int | Cluster) -> Exact:
    """The risk of a leaf of T_max, or the risk that pruning a cluster adds."""
    return part.decrease if isinstance(part, Cluster) else risks[part]


def top_down(shape: Shape, top: int = 0) -> list[int]:
    """The nodes of the branch at `top`, each before its children."""
    order = [top]
    for node in order:
        order += shape[node] or ()
    return order


def depths(shape: Shape) -> dict[int, int]:
    """The depth of each node, in the order of `top_down`."""
    found = {0: 0}
    for node in top_down(shape):
        found |= dict.fromkeys(shape[node] or (), found[node] + 1)
    return found
