"""The few queries that rule out every lawful tree, and what such trees give for them."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.ties.held_out import lawful_values
from refcart.auditing.tree.predictions import ends_of
from refcart.auditing.witness.judge import Audit, Witness, Witnesses
from refcart.auditing.witness.leaves import Predicted
from refcart.data.table import Rows
from refcart.formats.writing import written

_MOST_NODES = 2_000
_MOST_VALUES = 40
_MOST_TRIES_IF_LARGE, _LARGE = 3, 300


class Alternative(NamedTuple):
    """An answer that some lawful tree gives, and the leaf that it comes from there."""

    value: Any
    shares: Any
    path: tuple[str, ...]
    rows: Rows


class Refutation:
    """No lawful tree gives the first `count` answers. Probabilities are kept only if needed."""

    def __init__(
        self, witnesses: Witnesses, predicted: Predicted, count: int, audit: Audit
    ) -> None:
        self._witnesses, self._audit, self.predicted = witnesses, audit, predicted
        everything = [*range(count)]
        if predicted.probabilities:
            self.predicted = Predicted(predicted.X, predicted.predictions, None)
            if not self._is_refuted(everything):
                self.predicted = predicted
        self.queries = self._fewest(everything)
        """Queries that no lawful tree fits, none of them needless. Early ones are preferred."""

    def _is_refuted(self, queries: list[int]) -> bool:
        indices = np.array(sorted(queries), dtype=np.intp)
        return self._witnesses.find(self.predicted, indices, self._audit).is_refuted

    def _fewest(self, rest: list[int]) -> list[int]:
        """Find the shortest prefix that is refuted, keep its last query, and repeat before it."""
        needed: list[int] = []
        while rest and not (needed and self._is_refuted(needed)):
            low, high = 0, len(rest)
            while high - low > 1:
                middle = min(2 * low + 1, (low + high) // 2)
                is_enough = self._is_refuted(needed + rest[:middle])
                low, high = (low, middle) if is_enough else (middle, high)
            needed, rest = [rest[low], *needed], rest[:low]
        return needed

    def alternatives(self, query: int) -> tuple[list[Alternative], bool]:
        """The query's answers in lawful trees that fit the others, and whether none is missing."""
        is_large = self._witnesses.exact.root.node.n > _LARGE
        most, candidates = _MOST_TRIES_IF_LARGE if is_large else _MOST_VALUES, self._answers(query)
        found, is_all = [], len(candidates) <= most
        for value, shares in candidates[:most]:
            predicted = self.predicted.with_answer(query, value, shares)
            result = self._witnesses.find(predicted, np.array(self.queries), self._audit)
            if result.witness and result.witness.report.verdict != "harmful":
                found.append(Alternative(value, shares, *self._leaf(result.witness, query)))
            is_all &= result.is_complete
        return found, is_all

    def _answers(self, query: int) -> list[tuple[Any, Any]]:
        """The answers of each node at which the query may end, the deepest first."""
        answers, trees = {}, self._witnesses.lenient
        settings, is_pruned = trees.root.settings, trees.root.case.alpha is not None
        for at in reversed([*islice(self._reached(query), _MOST_NODES)]):
            if is_pruned or settings.max_leaf_nodes or None in trees.moves(at):
                shares = written(at.node.shares) if self.predicted.probabilities else None
                outputs = (lawful_values(at, *each) for each in at.sample.outputs(at.node.tally))
                for values in islice(product(*map(sorted, outputs)), _MOST_VALUES + 1):
                    answer = written(values[0] if len(values) == 1 else values), shares
                    answers[repr(answer)] = answer
        return [*answers.values()]

    def _reached(self, query: int) -> Iterator[NodeOptions]:
        trees, alone = self._witnesses.lenient, np.array([query])
        most_leaves, nodes = trees.root.settings.max_leaf_nodes, [trees.root]
        for at in nodes:
            yield at
            moves = [] if at.depth + 1 == most_leaves else filter(None, trees.moves(at))
            for move, inclusive in product(moves, (True, False)):
                for route in trees.routes(move, self.predicted.X, alone, inclusive):
                    sides = zip(route.move.children, route.parts, strict=True)
                    nodes += [child for child, part in sides if len(part) and child not in nodes]

    def _leaf(self, witness: Witness, query: int) -> tuple[tuple[str, ...], Rows]:
        tree = Followed(self._witnesses.case, witness.answer.tree)
        leaf = ends_of(tree, [cells[[query]] for cells in self.predicted.X], 1)[0][0]
        return tree.conditions(leaf), tree.rows(leaf)
