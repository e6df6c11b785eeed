"""A node's surrogates, with the cuts of all its numeric columns counted at once, in integers."""

import numpy as np

from refcart.cart.fast.layers import MISSING
from refcart.cart.fast.segments import Array, Indices
from refcart.cart.fast.targets import Targets
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import LEFT, RIGHT, Split, Surrogate


class FastSurrogateFinder(SurrogateFinder):
    """The same answers as the plain SurrogateFinder gives [missing.surrogate]."""

    def __init__(self, targets: Targets, ranks: Array, rows: Indices, split: Split) -> None:
        """`ranks` are those of `Lines`, and `rows` are indices into `targets.rows`."""
        super().__init__(targets.sample, targets.rows[rows], split)
        columns = targets.threshold_columns[targets.threshold_columns != split.column]
        self._found = self._best_cuts(columns, ranks[columns[:, None], rows], targets.weights[rows])

    def best_on(self, column: int) -> Surrogate | None:
        return self._found[column] if column in self._found else super().best_on(column)

    def _best_cuts(
        self, columns: Indices, ranks: Array, weights: Array
    ) -> dict[int, Surrogate | None]:
        source = self._sample.candidate_set
        order = ranks.argsort(axis=1)
        ranks.sort(axis=1)
        present = ranks != MISSING
        left, right = (
            ((weights * (self.sides == side)).take(order) * present).cumsum(axis=1)
            for side in (LEFT, RIGHT)
        )
        below = ((self.sides <= RIGHT).take(order) & present).cumsum(axis=1)
        least = min(source.settings.min_samples_surrogate, len(weights))
        allowed = (below >= least) & (below <= below[:, -1:] - least)
        allowed[:, :-1] &= ranks[:, :-1] != ranks[:, 1:]
        direct = left + right[:, -1:] - right
        agreeing = np.maximum(direct, right + left[:, -1:] - left) * allowed
        found = dict.fromkeys(columns.tolist())
        for k, index in enumerate(agreeing.argmax(axis=1).tolist()):
            if (most := int(agreeing[k, index])) > max(self.left, self.right):
                column, neighbours = int(columns[k]), self._rows[order[k, index : index + 2]]
                cut = source.threshold(column, *source.X[column][neighbours].tolist())
                other = Split(column, "<=" if direct[k, index] == most else ">", cut)
                found[column] = self._surrogate(other, most)
        return found
