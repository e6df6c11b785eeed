"""One case of a ladder: its size, and the choices that vary from case to case."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from refcart.cart.criteria import CRITERIA
from refcart.conformance.generators.case_data import CaseData, Feature
from refcart.conformance.protocol.capabilities import Capabilities

Array: TypeAlias = NDArray[Any]
_Item = TypeVar("_Item")


class LadderSource:
    """The size has no part in any seed, so that the same case can be built at another size."""

    def __init__(
        self, size: int, seed: str, number: int, capabilities: Capabilities, criteria: Sequence[str]
    ) -> None:
        self.size = size
        self.capabilities = capabilities
        self.criterion = criteria[number % len(criteria)]
        self.criterion_class = CRITERIA[self.criterion]
        self.classes = self.criterion_class.task == "classification"
        # NumPy promises that this generator's stream never changes.
        self.random = np.random.RandomState(Random(f"{seed}/{number}").getrandbits(32))
        self.number = number
        self._seed, self._turn_of_criterion = seed, number // len(criteria)

    def in_rotation(self, options: Sequence[_Item]) -> _Item:
        """The options in their order, for each criterion in turn."""
        return options[self._turn_of_criterion % len(options)]

    def pick_evenly(self, name: str, options: Sequence[_Item]) -> _Item:
        """As from a shuffled deck: every option comes up once before any comes again."""
        deck, card = divmod(self.number, len(options))
        return Random(f"{self._seed}/{name}/{deck}").sample(options, len(options))[card]

    def sometimes(self, word: str) -> bool:
        """True in one case of three, if the feature or the setting is offered."""
        return self.capabilities.has(word) and self.pick_evenly(word, (False, False, True))

    def offered(self, *words: str) -> list[str]:
        return [word for word in words if self.capabilities.has(word)]

    def likely_indices(self, count: int, size: int | None = None) -> list[int]:
        """Up to `count` indices below the size where a fault is likely, the last one first."""
        size = self.size if size is None else size
        last = size - 1
        power, round_ = 1 << max(0, last.bit_length() - 1), 10 ** (len(str(last)) - 1)
        edges = [power, power - 1, last // round_ * round_, last // round_ * round_ - 1]
        edges += [last - 1, 0, last // 8 * 8, last // 8 * 8 - 1, last // 64 * 64, power // 2]
        anywhere = self.random.permutation(size)[:count].tolist()
        chosen = [last, *self.random.permutation(edges)[: count * 2 // 3].tolist(), *anywhere]
        return [index for index in dict.fromkeys(chosen) if index >= 0][:count]

    def labels(self, indices: Array) -> Array:
        """Classes, folded into as many as the adapter takes; or the same as numbers."""
        return indices % self.capabilities.most("classes") if self.classes else indices

    def table(
        self,
        columns: Sequence[Array | Feature],
        *targets: Array,
        weights: Array | None = None,
        **settings: Any,
    ) -> CaseData:
        """NaN is missing. Numeric targets must be 0 or more, and are made positive for Poisson."""
        lift = float(self.criterion_class.needs_positive_target)
        return CaseData(
            [each if isinstance(each, Feature) else Feature(cells(each)) for each in columns],
            [(y if self.classes else y + lift).tolist() for y in targets],
            {"criterion": self.criterion, **settings},
            None if weights is None else cells(weights),
        )

    def shuffled(self, data: CaseData) -> CaseData:
        return data.take(self.random.permutation(data.n_rows).tolist())


def cells(values: Array) -> list[Any]:
    """Floats, with None for NaN."""
    missing = np.isnan(values := values.astype(float))
    listed: list[Any] = (
        np.where(missing, np.array(None), values) if missing.any() else values
    ).tolist()
    return listed
