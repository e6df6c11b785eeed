"""Faults in both ways of handling missing values."""

from dataclasses import replace

from ..cart import Cart
from ..registry import extra_fault
from ..search import having


@extra_fault("missing.best-side")
class MissingAlwaysRight(Cart):
    def sides(self, split, left, right, absent):
        return super().sides(split, left, right, absent)[:1]


@extra_fault("missing.best-side")
class NoPresentAgainstMissing(Cart):
    def present_against_missing(self, present, absent, column):
        return []


@extra_fault("missing.best-side")
class OneValueAndMissingIsConstant(Cart):
    def candidates(self, rows, column):
        varies = len({row.x[column] for row in having(rows, column)}) > 1
        return super().candidates(rows, column) if varies else []


@extra_fault("missing.best-side")
class LeafLimitSkipsMissingRows(Cart):
    def sides(self, split, left, right, absent):
        allowed = self.large_enough(left) and self.large_enough(right)
        return super().sides(split, left, right, absent) if allowed else []


@extra_fault("predict.route")
class MissingQueryIsZero(Cart):
    def read_query(self, cells):
        return super().read_query([0 if x is None else x for x in cells])


@extra_fault("predict.unseen")
class MissingFollowsMoreRows(Cart):
    def larger_side(self, left, right):
        if self.missing == "surrogate":
            return super().larger_side(left, right)
        return "left" if len(left) >= len(right) else "right"


@extra_fault("missing.present-only")
class GainRescaledToWholeNode(Cart):
    def scored(self, node, column):
        splits = super().scored(node, column)
        for split in splits if self.missing == "surrogate" else []:
            split.merit *= len(node.rows) / len(having(node.rows, column))
        return splits


@extra_fault("missing.majority")
class UnplacedRowsGoLeft(Cart):
    def larger_side(self, left, right):
        return "left" if self.missing == "surrogate" else super().larger_side(left, right)


@extra_fault("missing.surrogate")
class SurrogatesNeverReversed(Cart):
    surrogate_ops = ("<=",)


@extra_fault("missing.surrogate")
class SurrogateMayEqualMajority(Cart):
    def beats(self, agreeing, majority):
        return agreeing >= majority


@extra_fault("missing.surrogate")
class SurrogatesInColumnOrder(Cart):
    def ranked(self, offers):
        return offers


@extra_fault("missing.surrogate")
class MissingRowsAgree(Cart):
    def agreeing_weight(self, answers, left, right):
        unplaced = [row for row, answer in answers.items() if answer is None]
        return super().agreeing_weight(answers, left, right) + self.weight(unplaced)


@extra_fault("missing.surrogate")
class PerfectGroupingDropped(Cart):
    def grouping_offer(self, column, left, right):
        offer = super().grouping_offer(column, left, right)
        return offer if offer and offer.agreeing < self.weight(left + right) else None


@extra_fault("missing.surrogate")
class AdjustedOverWholeWeight(Cart):
    def surrogates(self, split, rows, left, right):
        share = min(self.weight(left), self.weight(right)) / self.weight(left + right)
        offers = super().surrogates(split, rows, left, right)
        return [replace(offer, adjusted=offer.adjusted * share) for offer in offers]


@extra_fault("missing.surrogate")
class SurrogateLimitIgnored(Cart):
    def surrogates(self, split, rows, left, right):
        self.max_surrogates = None
        return super().surrogates(split, rows, left, right)


@extra_fault("predict.route")
class QueriesUseOneSurrogate(Cart):
    def route(self, split, x):
        return super().route(replace(split, surrogates=split.surrogates[:1]), x)


@extra_fault("predict.route")
class QueriesUseTwoSurrogates(Cart):
    def route(self, split, x):
        return super().route(replace(split, surrogates=split.surrogates[:2]), x)


@extra_fault("predict.route")
class QueryOnReversedSurrogateGoesLeft(Cart):
    def route(self, split, x):
        first = split.surrogates[0] if x[split.column] is None and split.surrogates else None
        on_it = first and first.op == ">" and x[first.column] == first.threshold
        return on_it or super().route(split, x)


@extra_fault("missing.surrogate")
class KeepsFiveSurrogates(Cart):
    def ranked(self, offers):
        return super().ranked(offers)[:5]
