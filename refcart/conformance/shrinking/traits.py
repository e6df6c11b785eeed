"""What sets a case apart from a plain small table. Findings are grouped by these traits."""

from itertools import pairwise
from typing import Any, NamedTuple

from refcart.cart.criteria import CRITERIA
from refcart.cart.settings import default_criterion
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.dimensions import DIMENSIONS, OF_THE_TABLE
from refcart.formats.documents import Problem

SMALL = 12
"""Up to this many rows, a person can work through a case by hand."""

_FEW = {"rows": 2 * SMALL, "columns": 4, "classes": 5, "levels": 6, "outputs": 3, "queries": 30}
_HARD = 1e-5


class Traits(NamedTuple):
    features: frozenset[str]
    """Its settings, its kinds of input, hard numbers, and a criterion that is not the plainest."""
    sizes: tuple[tuple[str, int], ...]
    """Its size in each dimension in which it is not small."""

    @classmethod
    def of(cls, problem: Problem, capabilities: Capabilities) -> "Traits":
        features = {*capabilities.used_by(problem)}
        features -= {plainest_criterion(problem.settings["criterion"], capabilities)}
        features |= {"folds"} if problem.folds else set()
        features |= {"hard numbers"} if _has_hard_numbers(problem) else set()
        sizes = ((name, int(OF_THE_TABLE[name](problem))) for name in _FEW)
        return cls(frozenset(features), tuple(pair for pair in sizes if pair[1] > _FEW[pair[0]]))

    @property
    def kind(self) -> tuple[frozenset[str], tuple[str, ...]]:
        """The traits without the exact sizes, so that cases that differ only in size share it."""
        return self.features, tuple(name for name, _ in self.sizes)

    def met_by(self, other: "Traits") -> bool:
        """Whether `other` has all these traits. Half a size will do: shrinking is not perfect."""
        sizes = dict(other.sizes)
        large = all(2 * sizes.get(name, _FEW[name]) >= size for name, size in self.sizes)
        return self.features <= other.features and large

    def words(self) -> list[str]:
        return [*sorted(self.features), *(f"many {DIMENSIONS[name]}" for name, _ in self.sizes)]


def plainest_criterion(criterion: str, capabilities: Capabilities) -> str:
    """The default criterion of the same task if that is offered, or else the first that is."""
    task = CRITERIA[criterion].task
    offered = capabilities.criteria_for(task)
    return default_criterion(task) if default_criterion(task) in offered else offered[0]


def _has_hard_numbers(problem: Problem) -> bool:
    y = [each for row in problem.y for each in (row if isinstance(row, list) else [row])]
    return any(map(_is_hard, [*zip(*problem.X, strict=True), y, problem.weights or ()]))


def _is_hard(cells: Any) -> bool:
    """Whether some are huge or tiny, or nearly equal."""
    values = sorted({*cells} - {None})
    if any(value and not _HARD * 10 < abs(value) < 10 / _HARD for value in values):
        return True
    return any(high - low < _HARD * max(10, abs(low)) / 2 for low, high in pairwise(values))
