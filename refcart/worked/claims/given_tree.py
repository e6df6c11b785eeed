"""The tree that a claims file gives under [tree] [claim.tree]."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from refcart.cart.pruning.path import Shape, top_down
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.errors import InputError, located
from refcart.worked.claims.conditions import read_question
from refcart.worked.claims_file import ClaimsFile, NodeEntry, read_table_of
from refcart.worked.printed import read_number
from refcart.worked.risk_tree import RiskTree, leaves_below

_MEASURES = ("counts", "errors", "sum_of_squares", "risk")


class GivenTree:
    """The [tree] of a file, checked to be well formed."""

    def __init__(self, file: ClaimsFile) -> None:
        self._classes = file.classes
        nodes = {}
        for name, keys in file.tree.items():
            with located(f"node {name}"):
                nodes[name] = read_table_of(NodeEntry, keys)
        children = _children(nodes)
        self._has_totals = any(node.leaves for node in nodes.values())
        self._names = list(nodes) if self._has_totals else _from_the_root(nodes, children)
        self._nodes = [nodes.get(name, NodeEntry()) for name in self._names]
        indices = {name: index for index, name in enumerate(self._names)}
        self._shape: Shape = [
            (indices[pair[0]], indices[pair[1]]) if pair and not self._has_totals else None
            for pair in map(children.get, self._names)
        ]
        used = {
            key
            for node in nodes.values()
            for key in (*_MEASURES, "split")
            if getattr(node, key) is not None
        }
        if len(used) != 1:
            raise InputError(f"Give the nodes just one of: {', '.join(_MEASURES)}, split.")
        self.measure = used.pop()

    def risk_tree(self, settings: Settings, data: Callable[[], Sample]) -> RiskTree:
        """`data` reads the file's table, which only a tree of splits needs."""
        if self.measure not in ("split", "counts"):
            return self._of_losses()
        if self._has_totals:
            raise InputError("leaves and branch go with errors, sum_of_squares or risk.")
        return self._of_splits(data()) if self.measure == "split" else self._of_counts(settings)

    def _number(self, index: int, key: str) -> Fraction:
        with located(f"node {self._names[index]}"):
            if (text := getattr(self._nodes[index], key)) is None:
                raise InputError(f"The key {key} is missing.")
            if (number := read_number(text)) < 0:
                raise InputError(f"{key} must be 0 or more.")
        return number

    def _of_losses(self) -> RiskTree:
        indices = range(len(self._nodes))
        weight = None
        if self.measure != "risk" or self._nodes[0].rows is not None:
            weight = self._number(0, "rows")
            if not weight:
                raise InputError("The root needs rows above 0.")
        for index, children in enumerate(self._shape):
            family = (index, *(children or ()))
            if children and all(self._nodes[each].rows is not None for each in family):
                whole, *parts = (self._number(each, "rows") for each in family)
                self._must_add_up(index, "rows", [whole], [sum(parts, Fraction(0))])
        divisor = 1 if self.measure == "risk" or weight is None else weight
        risks = [self._number(index, self.measure) / divisor for index in indices]
        totals = {
            index: (self._number(index, "branch") / divisor, node.leaves)
            for index, node in enumerate(self._nodes)
            if node.leaves
        }
        if totals and totals.get(0, (0, 0))[1] < max(n for _, n in totals.values()):
            raise InputError("List the root first, with its leaves and its branch.")
        return RiskTree(self._names, self._shape, risks, weight, branch_totals=totals)

    def _of_counts(self, settings: Settings) -> RiskTree:
        leaves = leaves_below(self._shape, 0)
        for leaf in leaves:
            if self._nodes[leaf].counts is None:
                raise InputError(f"The leaf {self._names[leaf]} has no counts.")
        counts = [[read_number(text) for text in node.counts or ()] for node in self._nodes]
        of_leaves = {leaf: counts[leaf] for leaf in leaves}
        tree = RiskTree.of_counts(self._names, self._shape, of_leaves, self._classes, settings)
        for index in reversed(top_down(self._shape)):
            if children := self._shape[index]:
                sums = [a + b for a, b in zip(*(counts[child] for child in children), strict=True)]
                self._must_add_up(index, "counts", counts[index] or sums, sums)
                counts[index] = sums
        return tree

    def _of_splits(self, sample: Sample) -> RiskTree:
        rows, splits = {0: sample.rows}, {}
        for index in top_down(self._shape):
            text, children = self._nodes[index].split, self._shape[index]
            with located(f"node {self._names[index]}"):
                if text is None or children is None:
                    if text or children:
                        raise InputError("A node needs both a split and children, or neither.")
                    continue
                question = read_question(text, sample.table)
                parts, splits[index] = question.children(sample.table, rows[index]), question.split
                if len(parts) != 2 or sum(map(len, parts)) != len(rows[index]):
                    raise InputError(
                        "The split must send each row one of two ways. "
                        "If some lack the column, end it with `or missing`."
                    )
            rows.update(zip(children, parts, strict=True))
        return RiskTree.on(
            sample, self._names, self._shape, [rows[t] for t in sorted(rows)], splits
        )

    def _must_add_up(
        self, index: int, key: str, given: Sequence[Fraction], sums: Sequence[Fraction]
    ) -> None:
        if given != sums:
            raise InputError(
                f"The {key} of node {self._names[index]} are {', '.join(map(str, given))}, "
                f"but its children's add up to {', '.join(map(str, sums))}."
            )


def _children(nodes: Mapping[str, NodeEntry]) -> dict[str, tuple[str, str]]:
    """Each inner node's children: by the key `children`, or else 2n and 2n + 1 for node n."""
    named = {name: node.children for name, node in nodes.items() if node.children}
    if named or not all(name.isdecimal() and len(name) < 100 for name in nodes):
        return {name: (str(left), str(right)) for name, (left, right) in named.items()}
    pairs = {name: (str(2 * int(name)), str(2 * int(name) + 1)) for name in nodes}
    return {
        name: pair
        for name, pair in pairs.items()
        if nodes[name].split or pair[0] in nodes or pair[1] in nodes
    }


def _from_the_root(
    nodes: Mapping[str, NodeEntry], children: Mapping[str, tuple[str, str]]
) -> list[str]:
    """The names, each after its parent's. Refuses nodes that do not form one tree."""
    below = [child for pair in children.values() for child in pair]
    roots = sorted(nodes.keys() - set(below))
    if len(roots) != 1 or len(set(below)) != len(below):
        raise InputError(
            "The nodes must form one tree: give each inner node its children, or number the "
            f"nodes so that n has 2n and 2n + 1. Without a parent: {', '.join(roots) or 'none'}."
        )
    names = roots
    for name in names:
        names += children.get(name, ())
    if apart := sorted(nodes.keys() - set(names)):
        raise InputError(f"These nodes are not under the root: {', '.join(apart)}.")
    return names
