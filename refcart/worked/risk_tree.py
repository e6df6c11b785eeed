"""A tree with the risk of each node, which is all that pruning needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.cart.pruning.path import Path, Shape, depths, top_down
from refcart.cart.pruning.selection import path_of
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.cart.splits import Split
from refcart.cart.tree import Node, Summary, Tree
from refcart.data.table import Label, Rows
from refcart.errors import one_of
from refcart.exact import Exact
from refcart.worked.results import Uncheckable
from refcart.worked.tables import rows_of_groups, table_of_counts


@dataclass(frozen=True)
class RiskTree:
    """A tree whose risks are known, though its rows and splits may not be. Node 0 is the root."""

    names: Sequence[str]
    shape: Shape
    risks: Sequence[Exact]
    """R(t), by the pruning risk."""
    weight: Fraction | None
    """W(root)"""
    sample: Sample | None = None
    rows: Sequence[Rows] = ()
    """Each node's rows of `sample`."""
    branch_totals: Mapping[int, tuple[Exact, int]] = field(default_factory=dict)
    """The risk and the leaves of each branch, where those are given in place of the shape."""
    splits: Mapping[int, Split | None] | None = None
    """Each inner node's split, if the tree has conditions on a table."""
    errors: Sequence[Fraction] = ()
    """How far each risk may be from the truth, if the risks come from rounded numbers."""

    @classmethod
    def on(
        cls,
        sample: Sample,
        names: Sequence[str],
        shape: Shape,
        rows: Sequence[Rows],
        splits: Mapping[int, Split | None] | None = None,
    ) -> "RiskTree":
        """The tree whose nodes have these rows of `sample`."""
        risks = [sample.pruning.risk(each) if len(each) else Fraction(0) for each in rows]
        return cls(names, shape, risks, sample.root_weight, sample, rows, splits=splits)

    @classmethod
    def of_counts(
        cls,
        names: Sequence[str],
        shape: Shape,
        leaves: Mapping[int, Sequence[Fraction]],
        classes: Sequence[Label] | None,
        settings: Settings,
    ) -> "RiskTree":
        """The tree whose leaves have these class counts."""
        sample = Sample(table_of_counts(list(leaves.values()), classes), settings)
        rows = dict(zip(leaves, rows_of_groups(sample, len(leaves)), strict=True))
        for index in reversed(top_down(shape)):
            if children := shape[index]:
                rows[index] = np.sort(np.concatenate([rows[child] for child in children]))
        return cls.on(sample, names, shape, [rows[index] for index in range(len(shape))])

    @classmethod
    def grown(cls, sample: Sample, tree: Tree, alpha: Exact | None = None) -> "RiskTree":
        """T_max, or T(α). A node is named by its index in T_max, as `explain` names it."""
        indices = {id(node.summary): str(index) for index, node in enumerate(tree.nodes)}
        if alpha is not None:
            tree = tree.cut(path_of(tree).at(alpha).keeps_split)
        names = [indices[id(node.summary)] for node in tree.nodes]
        splits = {index: node.split for index, node in enumerate(tree.nodes) if node.split}
        return cls.on(
            sample, names, tree.shape, [node.measured.rows for node in tree.nodes], splits
        )

    @cached_property
    def model(self) -> Tree:
        """The same nodes as a tree that rows can be sent down."""
        if self.sample is None or self.splits is None or None in self.splits.values():
            raise Uncheckable("This needs a threshold or a set of levels at each inner node.")
        nodes = [
            Node(
                Summary(self.sample, self.rows[t]), depth, self.splits.get(t), *self.shape[t] or ()
            )
            for t, depth in sorted(depths(self.shape).items())
        ]
        return Tree.of(self.sample, nodes)

    @property
    def known_sample(self) -> Sample:
        if self.sample is None:
            raise Uncheckable("This needs class counts or rows, and the tree has only its risks.")
        return self.sample

    def index_of(self, name: object) -> int:
        return self.names.index(one_of("node", name, self.names))

    @property
    def whole_shape(self) -> Shape:
        if self.branch_totals:
            raise Uncheckable("This needs the whole tree, and only totals of branches are given.")
        return self.shape

    @cached_property
    def path(self) -> Path:
        return Path(self.whole_shape, self.risks)

    def subtree(self, pruned: Collection[int]) -> Shape:
        """The shape once these nodes are leaves."""
        return [None if t in pruned else each for t, each in enumerate(self.whole_shape)]


def leaves_below(shape: Shape, node: int) -> list[int]:
    return [each for each in top_down(shape, node) if not shape[each]]


def least_risks(shape: Shape, risks: Sequence[Exact]) -> list[Exact]:
    """Entry s is the least R(T) over the pruned subtrees that have s splits."""
    below: dict[int, list[Exact]] = {}
    for node in reversed(top_down(shape)):
        least = {0: risks[node]}
        if children := shape[node]:
            left, right = (below.pop(child) for child in children)
            for i, a in enumerate(left):
                for splits, b in enumerate(right, i + 1):
                    least[splits] = min(least.get(splits, risk := a + b), risk)
        below[node] = list(least.values())
    return below[0]
