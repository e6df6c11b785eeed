"""Stops, and the order in which leaves are split."""

from dataclasses import dataclass

from .search import Search, Split


@dataclass(eq=False)
class Node:
    rows: list
    depth: int = 0
    parent: "Node | None" = None
    split: Split | None = None
    children: tuple = ()


def walk(root, cut=frozenset()):
    """The nodes of the subtree in which the nodes of `cut` are leaves, parents first."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if node not in cut:
            waiting += reversed(node.children)


def is_leaf(node, cut):
    return not node.children or node in cut


class Growth(Search):
    def pure(self, node):
        return all(row.y == node.rows[0].y for row in node.rows)

    def too_deep(self, node):
        return node.depth >= self.max_depth

    def too_small(self, node):
        return self.size(node.rows) < self.min_samples_split

    def too_safe(self, node):
        return self.risk(node.rows) < self.min_risk

    def gainless(self, node):
        return self.zero_gain == "stop" and node.split.gain <= 0

    def gains_too_little(self, node):
        return node.split.gain < self.min_impurity_decrease

    def has_room(self, leaves):
        return leaves < self.max_leaf_nodes

    def may_split(self, node):
        if self.pure(node) or self.too_deep(node) or self.too_small(node):
            return False
        if self.min_risk and self.too_safe(node):
            return False
        node.split = self.best_split(node)
        if node.split is None or self.gainless(node):
            return False
        return not (self.min_impurity_decrease and self.gains_too_little(node))

    def priority(self, node):
        return node.split.gain

    def divide(self, node):
        self.place_missing(node.split, node.rows)
        left = [row for row in node.rows if self.goes_left(node.split, row.x)]
        return left, [row for row in node.rows if not self.goes_left(node.split, row.x)]

    def grow(self):
        root, leaves = Node(self.rows), 1
        ready = [root] if self.may_split(root) else []
        while ready and self.has_room(leaves):
            node = max(ready, key=self.priority)
            ready.remove(node)
            sides = self.divide(node)
            # Only a fault in the threshold leaves a side empty.
            if all(sides):
                node.children = tuple(Node(rows, node.depth + 1, node) for rows in sides)
                ready += filter(self.may_split, node.children)
                leaves += 1
        return root

    def route(self, split, x):
        """Whether a query goes left."""
        return self.goes_left(split, x)

    def descend(self, root, cut, x):
        nodes = [root]
        while not is_leaf(node := nodes[-1], cut):
            nodes.append(node.children[0 if self.route(node.split, x) else 1])
        return nodes
