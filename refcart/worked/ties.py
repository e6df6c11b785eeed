"""An author's tree need not be the reference tree: any that CART allows will do [claim.ties]."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from refcart import limits
from refcart.auditing.case import AuditCase
from refcart.auditing.node.options import NodeOptions, root_of
from refcart.auditing.ties.choices import Choose, Outcomes
from refcart.auditing.ties.lawful import LawfulTrees
from refcart.cart.growing.candidates import Candidate
from refcart.cart.sample import Sample
from refcart.cart.tree import Tree
from refcart.data.table import Rows

Grow: TypeAlias = Callable[[Sample], Tree]
Imposed: TypeAlias = Mapping[bytes, Candidate]
"""Splits that are made whether or not they are best, by the bytes of their node's rows."""

_Outcome = TypeVar("_Outcome")
# The longer a table is, the fewer of its trees are tried.
_ROWS_IN_ALL = 10_000


def partition(parts: Iterable[Rows]) -> frozenset[bytes]:
    """A key that is equal for two splits that divide the same rows in the same way."""
    return frozenset(rows.tobytes() for rows in parts if len(rows))


class _AuthorsTrees(LawfulTrees):
    """The lawful trees, with the `imposed` splits. See `TieBreaks` for `predicts`."""

    def __init__(self, root: NodeOptions, imposed: Imposed, predicts: bool) -> None:
        super().__init__(root)
        self._imposed, self._predicts = imposed, predicts

    def options(self, at: NodeOptions) -> Sequence[Candidate | None]:
        own = self._imposed.get(at.node.rows.tobytes())
        return [own] if own else super().options(at)

    def tied(self, at: NodeOptions) -> Sequence[Candidate]:
        if self._predicts:
            return super().tied(at)
        distinct: dict[object, Candidate] = {}
        for index, each in enumerate(super().tied(at)):
            parts = each.split.divide(at.sample.table.X, at.node.rows)
            places_all = sum(map(len, parts)) == at.node.n
            distinct.setdefault(partition(parts) if places_all else index, each)
        return list(distinct.values())


class TieBreaks(Outcomes[_Outcome]):
    """What `work` gives under each way of breaking ties in the trees that it grows.

    `predicts` says that other rows go down those trees, so that every tied split counts.
    Otherwise, splits that divide a node's rows in the same way count as one.
    """

    def __init__(
        self,
        work: Callable[[Grow], _Outcome],
        rows: int,
        predicts: bool = False,
        imposed: Imposed | None = None,
    ) -> None:
        self._trees: dict[bytes, LawfulTrees] = {}
        self._kind = partial(_AuthorsTrees, imposed=imposed or {}, predicts=predicts)
        most = min(limits.TIED_TREES, max(1, _ROWS_IN_ALL // rows))
        super().__init__(lambda choose: work(partial(self._grow, choose)), most, depth_first=True)

    def _grow(self, choose: Choose, sample: Sample) -> Tree:
        if (key := sample.rows.tobytes()) not in self._trees:
            self._trees[key] = self._kind(root_of(AuditCase(sample), sample))
        return self._trees[key].grow(choose)

    @property
    def covers_all(self) -> bool:
        """Whether no lawful tree is left untried."""
        return self.is_complete and all(trees.is_complete for trees in self._trees.values())
