"""A program's predictions for some queries, and whether one leaf can have given them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.node.numbers import judge_numbers
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import BEST_TO_WORST, Verdict
from refcart.auditing.tree.predictions import agreement
from refcart.data.table import Cells, Rows
from refcart.formats.documents import NodeDocument, TreeDocument
from refcart.formats.writing import written


class Predicted:
    """Queries by column, as the implementation saw them, and its answer to each."""

    def __init__(
        self, X: Sequence[Cells], predictions: list[Any], probabilities: list[Any] | None
    ) -> None:
        self.X, self.predictions, self.probabilities = X, predictions, probabilities
        firsts: dict[str, int] = {}
        answers = zip(predictions, probabilities or predictions, strict=True)
        self._first = np.array([firsts.setdefault(repr(a), k) for k, a in enumerate(answers)], int)
        """For each query, the first that got the same answer."""
        self._verdicts: dict[tuple[NodeOptions, int], Verdict] = {}

    def with_answer(self, query: int, value: Any, shares: Any) -> "Predicted":
        predictions, probabilities = [*self.predictions], [*(self.probabilities or ())]
        predictions[query] = value
        if probabilities:
            probabilities[query] = shares
        return Predicted(self.X, predictions, probabilities or None)

    def leaf(self, at: NodeOptions, queries: Rows) -> NodeDocument:
        """The leaf as its first query shows it; or as it should be, if none reaches it."""
        if not len(queries):
            return NodeDocument(value=written(at.node.value))
        shares = self.probabilities[queries[0]] if self.probabilities else None
        return NodeDocument(value=self.predictions[queries[0]], shares=shares)

    def _as_tree(self, at: NodeOptions, queries: Rows) -> Followed:
        """The leaf as a tree of one node, so that the audit can judge it."""
        return Followed(at.case, TreeDocument(nodes=[self.leaf(at, queries)])).with_options(0, at)

    def misfits(self, at: NodeOptions, queries: Rows, lenient: bool) -> list[int]:
        """One or two queries whose answers this leaf cannot give; empty if it can give them all.

        Without `lenient`, a value must be harmless, and within a bound.
        """
        if not len(queries):
            return []
        worst = BEST_TO_WORST.index("harmful" if lenient else "rounding")
        distinct = queries[np.sort(np.unique(self._first[queries], return_index=True)[1])]
        for k, query in enumerate(distinct.tolist()):
            if BEST_TO_WORST.index(self._verdict(at, query)) > worst:
                return [query]
            if k and not self._agrees(at, distinct, query):
                return [int(distinct[0]), query]
        return []

    def _verdict(self, at: NodeOptions, query: int) -> Verdict:
        key = at, self._first[query]
        if key not in self._verdicts:
            findings = judge_numbers(self._as_tree(at, np.array([query])), 0)
            self._verdicts[key] = max((each.verdict for each in findings), key=BEST_TO_WORST.index)
        return self._verdicts[key]

    def _agrees(self, at: NodeOptions, queries: Rows, query: int) -> bool:
        """Whether the answer is the first query's: a leaf has only one label or median."""
        leaf = self._as_tree(at, queries)
        return agreement(leaf, "predictions", self.predictions[query], 0) != "wrong"
