"""Which of a node's cuts a dialect's search tries, and which of those it admits."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from refcart.auditing.case import AuditCase
from refcart.auditing.rules.bins import Bins
from refcart.auditing.rules.sizes import Counting, FromHessians, WithWeightless
from refcart.auditing.rules.sorted_levels import tried_cuts
from refcart.cart.growing.candidates import Candidate, admissible, group, unlimited_candidates
from refcart.cart.growing.search import Best, best_among
from refcart.cart.sample import Sample
from refcart.data.table import Cells, Rows


class Search:
    """One node's search under a dialect. With no rule in force, it is that of spec/cart.md."""

    def __init__(self, case: AuditCase, sample: Sample, rows: Rows, weightless: Rows) -> None:
        self._case, self._sample, self._rows, self._weightless = case, sample, rows, weightless
        self.limits_afterwards = case.limits_after_search
        """Whether the leaf size is applied only after the search [dialect.leaf-size]."""
        self.counts_otherwise = case.counts_by_hessians or (
            case.dialect.zero_weight == "keep" and len(weightless) > 0 and sample.least_child[0] > 1
        )
        """Whether `min_samples_leaf` counts anything but a child's rows of positive weight."""
        self._countings: dict[int, Counting] = {}

    @cached_property
    def searched(self) -> Sample:
        """The sample with only those limits that the engine can apply."""
        is_apart = self.limits_afterwards or self.counts_otherwise
        return self._sample.without_leaf_size if is_apart else self._sample

    def leading_columns(self) -> Sequence[int]:
        """Some columns, in rising order, that include every one with a best split."""
        if self.counts_otherwise or self._case.bins:
            return range(len(self._case.seen))
        return self._case.engine.leading_columns(self.searched, self._rows)

    def best(self, column: int) -> Best | None:
        bins = self._given_bins(column)
        best = self._case.engine.best_in_column(
            self.searched, self._rows, column, self._cells(bins)
        )
        if best and bins:
            best = Best(best.merit, list(bins.between_values(self._rows, best.candidates)))
        if not (best and self.counts_otherwise) or all(map(self.takes_part, best.candidates)):
            return best
        return best_among(self._sample, self.tried(column, sure_edges=False))

    def tried(self, column: int, sure_edges: bool = True) -> Iterator[Candidate]:
        """The cuts that compete. With `sure_edges` and unknown bins, only at the known edges."""
        bins = self._case.bins.get(column) if sure_edges else self._given_bins(column)
        cuts = tried_cuts(self._case.dialect, self._sample, self._rows, column, self._cells(bins))
        return filter(self.takes_part, bins.between_values(self._rows, cuts) if bins else cuts)

    def every_cut(self, column: int) -> Iterator[Candidate]:
        """Every cut that the program may have tried, admissible or not."""
        bins = self._given_bins(column)
        groups = group(self._sample, self._rows, column, self._cells(bins))
        cuts = unlimited_candidates(self._sample, groups)
        return bins.between_values(self._rows, cuts) if bins else cuts

    def takes_part(self, cut: Candidate) -> bool:
        if self.limits_afterwards:
            return admissible(self.searched, cut.left) and admissible(self.searched, cut.right)
        return self.admits(cut)

    def admits(self, cut: Candidate) -> bool:
        """Whether its children surely pass every limit."""
        sample = self._sample
        return self.has_rows(cut, surely=True) and all(
            child.weight >= sample.least_child[1] and sample.criterion.admits(child)
            for child in (cut.left, cut.right)
        )

    def has_rows(self, cut: Candidate, surely: bool) -> bool:
        """Whether each child has `min_samples_leaf` rows, as the dialect counts them."""
        least = self._sample.least_child[0]
        if not self.counts_otherwise:
            return min(cut.left.n, cut.right.n) >= least
        if cut.column not in self._countings:
            self._countings[cut.column] = self._counting(cut.column)
        return self._countings[cut.column].sizes(cut).reach(least, surely)

    def _counting(self, column: int) -> Counting:
        case, sample, rows, dialect = self._case, self._sample, self._rows, self._case.dialect
        if not case.counts_by_hessians:
            cells = sample.table.X[column][self._weightless]
            threshold = "any" if column in case.bins else dialect.threshold
            by_side = sample.settings.missing == "best_side"
            return WithWeightless(cells, threshold, dialect.zero_weight_cuts, by_side)
        bins = self._given_bins(column)
        groups = group(sample, rows, column, self._cells(bins))
        if bins:
            groups = groups._replace(values=bins.least_values(rows, groups.values))
        return FromHessians(groups, groups.whole.n + len(self._weightless))

    def _given_bins(self, column: int) -> Bins | None:
        bins = self._case.bins.get(column)
        return bins if bins and bins.are_known else None

    def _cells(self, bins: Bins | None) -> Cells | None:
        return bins.cells[self._rows] if bins else None
