"""What a ladder's generator is given: the size, and the choices that vary from case to case."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.random_source import CaseSource
from refcart.conformance.protocol.capabilities import Capabilities

Array: TypeAlias = NDArray[Any]
_Item = TypeVar("_Item")


class LadderSource(CaseSource):
    """No seed depends on the size, so the same case can be built again at another size."""

    def __init__(
        self, size: int, seed: str, number: int, capabilities: Capabilities, criteria: Sequence[str]
    ) -> None:
        super().__init__(capabilities, criteria[number % len(criteria)], number)
        self.size = size
        self.only_two_classes = self.classes and capabilities.most("classes") < 3
        # NumPy promises that this generator's stream never changes.
        self.random = np.random.RandomState(Random(f"{seed}/{number}").getrandbits(32))
        self._seed, self._rotation = seed, number // len(criteria)

    def in_rotation(self, options: Sequence[_Item]) -> _Item:
        """The options in order, moving to the next once every criterion has had this one."""
        return options[self._rotation % len(options)]

    def pick_evenly(self, name: str, options: Sequence[_Item]) -> _Item:
        """As from a shuffled deck: every option comes up once before any comes again."""
        deck, card = divmod(self.number, len(options))
        return Random(f"{self._seed}/{name}/{deck}").sample(options, len(options))[card]

    def sometimes(self, word: str) -> bool:
        """True in one case of three, if the feature or the setting is offered."""
        return self.capabilities.has(word) and self.pick_evenly(word, (False, False, True))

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
        """For classes, these modulo the most classes that the adapter takes; else unchanged."""
        return indices % self.capabilities.most("classes") if self.classes else indices

    def table(self, columns: Iterable[Any], *targets: Any, **more: Any) -> CaseData:
        """Targets must be 0 or more. They are raised by 1 if the criterion needs positive ones."""
        lift = int(self.criterion_class.needs_positive_target)
        return super().table(columns, *(y + lift for y in targets), **more)

    def shuffled_rows(self, data: CaseData) -> CaseData:
        return data.take(self.random.permutation(data.n_rows).tolist())
