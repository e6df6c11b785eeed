"""Faults in categorical and ordered columns."""

from ..cart import Cart
from ..registry import extra_fault
from ..search import distinct


def prefixes(levels):
    """Each cut of this order, as the side that holds the lowest level."""
    cuts = [(levels[:size], levels[size:]) for size in range(1, len(levels))]
    return [min(map(sorted, sides)) for sides in cuts]


class SortsLevels(Cart):
    """Tries only the cuts of the levels in order of mean target, where `sorts` says so."""

    def subsets(self, rows, column):
        if self.categorical != "subset" or not self.sorts(rows):
            return super().subsets(rows, column)
        groups = {v: [row for row in rows if row.x[column] == v] for v in distinct(rows, column)}
        return prefixes(sorted(groups, key=lambda level: self.key(groups[level])))

    def key(self, rows):
        return self.mean(rows, 0)


@extra_fault("split.sorted-levels")
class SortsLevelsUnderLeafLimit(SortsLevels):
    def sorts(self, rows):
        return self.criterion == "squared_error" and not self.several


@extra_fault("split.sorted-levels")
class SortsLevelsForManyClasses(SortsLevels):
    def sorts(self, rows):
        return self.classifies and len({row.y[0] for row in rows}) > 2


class SortsWithoutLimits(SortsLevels):
    """Knows that the order fails under a limit on leaves, and that missing rows spoil it."""

    def sorts(self, rows):
        limited = self.min_samples_leaf > 1 or self.min_weight_fraction_leaf
        return not limited and all(None not in row.x for row in rows) and self.trusts(rows)


@extra_fault("split.sorted-levels")
class SortsLevelsByFirstOutput(SortsWithoutLimits):
    def trusts(self, rows):
        return self.criterion == "squared_error"


@extra_fault("split.sorted-levels")
class SortsLevelsPastPoissonZeros(SortsWithoutLimits):
    def trusts(self, rows):
        return self.criterion == "poisson" and not self.several


@extra_fault("split.sorted-levels")
class SortsLevelsForAbsoluteError(SortsWithoutLimits):
    def trusts(self, rows):
        return self.criterion == "absolute_error" and not self.several

    def key(self, rows):
        return self.value(rows, 0)


@extra_fault("split.sorted-levels")
class SortsNineLevelsOrMore(SortsWithoutLimits):
    def trusts(self, rows):
        return any(len(distinct(rows, column)) > 8 for column in range(len(self.columns)))


@extra_fault("split.subset")
class CategoricalAsOrdered(Cart):
    def subsets(self, rows, column):
        if self.categorical != "subset":
            return super().subsets(rows, column)
        return prefixes(distinct(rows, column))


@extra_fault("split.subset")
class OneLevelAtATime(Cart):
    def subsets(self, rows, column):
        all_but_one = len(distinct(rows, column)) - 1
        return [each for each in super().subsets(rows, column) if len(each) in (1, all_but_one)]


@extra_fault("split.subset")
class SkipsLastSubset(Cart):
    def subsets(self, rows, column):
        subsets = super().subsets(rows, column)
        return subsets[:-1] or subsets


@extra_fault("split.one-vs-rest")
class AlwaysTriesSubsets(Cart):
    def subsets(self, rows, column):
        self.categorical = "subset"
        return super().subsets(rows, column)


@extra_fault("split.ordered")
class OrderedAsCategorical(Cart):
    def __init__(self, request):
        super().__init__(request)
        self.columns = [
            column | {"kind": "categorical"} if column["kind"] == "ordered" else column
            for column in self.columns
        ]


@extra_fault("predict.unseen")
class UnseenLevelGoesRight(Cart):
    def route(self, split, x):
        if split.levels is None or x[split.column] is None:
            return super().route(split, x)
        return x[split.column] in split.levels
