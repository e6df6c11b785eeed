"""The audit as the model of a defect sees it, and helpers that several models use."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.search import Best, best_among, best_of

_Result = TypeVar("_Result")

Tried = Callable[[Candidate], bool]
"""Whether a defective search surely tries this candidate."""


class DefectContext:
    def __init__(self, tree: Followed) -> None:
        self.tree, self.case = tree, tree.case
        self._results: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def grown(self) -> Followed:
        unpruned = self.case.answer.unpruned
        return self.tree if unpruned is None else Followed(self.case, unpruned, "unpruned")

    def where(self, finding: Finding) -> tuple[Followed, int]:
        return self.tree if finding.tree == "tree" else self.grown, finding.node or 0

    def once(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """Return `work(self, *arguments)`, computing it only the first time."""
        if (key := (work, *arguments)) not in self._results:
            self._results[key] = work(self, *arguments)
        return self._results[key]  # type: ignore[no-any-return]


def best_tried(at: NodeOptions, tried: Tried) -> Best | None:
    columns = range(len(at.case.table.columns))
    return best_of(best_among(at.sample, filter(tried, at.surely_tried(j))) for j in columns)


def is_about_search(finding: Finding) -> bool:
    return finding.cause in ("not-optimal", "early-stop")


def follows_from(tree: Followed, index: int, tried: Tried) -> bool:
    """Whether the node's split, or its being a leaf, would be right if only these were tried."""
    at = tree.options(index)
    if (best := best_tried(at, tried)) is None:
        return True
    if tree.shape[index]:
        return at.sample.merit(*tree.scored_sides(index)) + at.merit_slack >= best.merit
    return best.merit <= at.min_decrease + at.merit_slack
