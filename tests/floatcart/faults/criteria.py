"""Faults in impurities, weights and several outputs."""

import math
from dataclasses import replace

from ..cart import Cart
from ..measures import divided, x_log
from ..registry import extra_fault, fault, float32


def unweighted(rows):
    return [replace(row, w=1.0) for row in rows]


class Ranking(Cart):
    """Reports true numbers, but under `only` ranks splits by another score."""

    only = None

    def merit(self, gain, left, right):
        if self.only in (None, self.criterion):
            return self.score(gain, left, right)
        return super().merit(gain, left, right)


@fault("split.optimal")
class ChildrenNotWeighted(Ranking):
    def score(self, gain, left, right):
        return -self.impurity(left) - self.impurity(right)


@fault("data.weights")
class ChildrenWeightedByRows(Cart):
    def merit(self, gain, left, right):
        if self.criterion == "twoing":
            return super().merit(gain, left, right)
        return -len(left) * self.impurity(left) - len(right) * self.impurity(right)


@fault("data.weights")
class SearchIgnoresWeights(Cart):
    def merit(self, gain, left, right):
        left, right = unweighted(left), unweighted(right)
        return super().merit(self.gain(self.risk(left + right), left, right), left, right)


@fault("data.weights")
class WeightsRoundedUp(Cart):
    def read_weight(self, w):
        return float(math.ceil(w))


@fault("data.zero-weight")
class TinyWeightsDropped(Cart):
    def read_rows(self, request):
        rows = super().read_rows(request)
        heaviest = max(row.w for row in rows)
        return [replace(row, w=0.0) if row.w < 1e-6 * heaviest else row for row in rows]


@fault("data.zero-weight")
class ZeroWeightMovesThreshold(Cart):
    def read_rows(self, request):
        self.given = super().read_rows(request)
        return self.given

    def threshold(self, column, low, high):
        ghosts = [r.x[column] for r in self.given if not r.w and r.x[column] is not None]
        return super().threshold(column, low, min([high, *(x for x in ghosts if x > low)]))


@fault("data.zero-weight")
class ZeroWeightRowsCount(Cart):
    def keeps(self, row):
        return True

    def admissible(self, left, right):
        return self.weight(left) > 0 and self.weight(right) > 0 and super().admissible(left, right)

    def scored(self, node, column):
        weighty = [row for row in node.rows if row.w and row.x[column] is not None]
        return super().scored(node, column) if weighty else []


@fault("impurity.gini")
class GiniAsIfTwoClasses(Cart):
    def gini(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        return 2 * max(counts) * (1 - divided(max(counts), sum(counts)))


@fault("impurity.gini")
class GiniSeesSixClasses(Cart):
    def gini(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        return sum(counts) - sum(c * divided(c, sum(counts)) for c in counts[:6])


@fault("impurity.gini")
class GiniRanksByEntropy(Ranking):
    only = "gini"

    def score(self, gain, left, right):
        return -self.risk(left, "entropy") - self.risk(right, "entropy")


@fault("impurity.entropy")
class EntropyRanksByGini(Ranking):
    only = "entropy"

    def score(self, gain, left, right):
        return -self.risk(left, "gini") - self.risk(right, "gini")


@fault("impurity.entropy")
class EntropyRanksByGainRatio(Ranking):
    only = "entropy"

    def score(self, gain, left, right):
        p = len(left) / (len(left) + len(right))
        return gain / -(x_log(p, p) + x_log(1 - p, 1 - p))


@fault("impurity.entropy")
class EntropyInNats(Cart):
    def log_unit(self):
        return 1.0


@extra_fault("impurity.entropy")
class LogBaseIgnored(Cart):
    def log_unit(self):
        return math.log(2)


@fault("impurity.entropy")
class EpsilonInsideLogarithm(Cart):
    def entropy(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        return -sum(x_log(c, divided(c, sum(counts)) + 1e-10) for c in counts) / self.log_unit()


@fault("impurity.misclassification")
class MisclassificationAsLeastShare(Cart):
    def misclassification(self, rows, output):
        counts = [count for count in self.counts(rows, output) if count]
        return min(counts) if len(counts) > 2 else super().misclassification(rows, output)


@fault("impurity.squared-error")
class SampleVariance(Cart):
    def squared_error(self, rows, output):
        return super().squared_error(rows, output) * len(rows) / max(1, len(rows) - 1)


@fault("impurity.squared-error")
class RanksByStandardDeviation(Ranking):
    only = "squared_error"

    def score(self, gain, left, right):
        return -sum(self.weight(rows) * math.sqrt(self.impurity(rows)) for rows in (left, right))


@extra_fault("impurity.absolute-error")
class AbsoluteErrorAboutMean(Cart):
    def absolute_error(self, rows, output):
        mean = self.mean(rows, output)
        return sum(row.w * abs(row.y[output] - mean) for row in rows)


@extra_fault("impurity.absolute-error")
class SearchUsesUnweightedMedian(Ranking):
    only = "absolute_error"

    def score(self, gain, left, right):
        return -sum(
            row.w * abs(row.y[output] - median)
            for rows in (left, right)
            for output in self.outputs
            for median in [self.median(unweighted(rows), output)]
            for row in rows
        )


@extra_fault("impurity.poisson")
class PoissonFullDeviance(Cart):
    def poisson(self, rows, output):
        return 2 * super().poisson(rows, output)


@extra_fault("impurity.poisson")
class PoissonRanksBySquaredError(Ranking):
    only = "poisson"

    def score(self, gain, left, right):
        return -self.risk(left, "squared_error") - self.risk(right, "squared_error")


@extra_fault("split.admissible")
class PoissonAllowsZeroChild(Cart):
    def has_deviance(self, child):
        return True


@extra_fault("impurity.twoing")
class TwoingNotSquared(Cart):
    def twoing_merit(self, left, right):
        a, b = sum(left), sum(right)
        return math.sqrt(super().twoing_merit(left, right) * divided(a, a + b) * b)


@extra_fault("impurity.twoing")
class TwoingRanksByGini(Ranking):
    only = "twoing"

    def score(self, gain, left, right):
        return -self.risk(left, "gini") - self.risk(right, "gini")


@extra_fault("impurity.twoing")
class TwoingRiskIsGini(Cart):
    def twoing(self, rows, output):
        return self.gini(rows, output)


@extra_fault("data.outputs")
class OutputsSummed(Cart):
    def over_outputs(self, values):
        return sum(values)


@extra_fault("data.outputs")
class SearchSeesFirstOutput(Cart):
    def merit(self, gain, left, right):
        if not self.several:
            return super().merit(gain, left, right)
        loss = getattr(self, self.criterion)
        return -loss(left, 0) - loss(right, 0)


@extra_fault("data.outputs")
class PureIfAnyOutputIs(Cart):
    def pure(self, node):
        return any(len({row.y[output] for row in node.rows}) == 1 for output in self.outputs)


@fault("data.weights")
class RepeatedRowsScoredOnce(Cart):
    def merit(self, gain, left, right):
        left, right = (list({(*r.x, *r.y): r for r in rows}.values()) for rows in (left, right))
        return super().merit(self.gain(self.risk(left + right), left, right), left, right)


@fault("impurity.gini", rows=257)
class ClassCountsWrapAtOneByte(Cart):
    def gini(self, rows, output):
        labels = [row.y[output] for row in rows]
        lost = {k for k in set(labels) if labels.count(k) > 255}
        kept = [row for row in rows if row.y[output] not in lost]
        return super().gini(kept, output) if kept else 0.0


@fault("impurity.squared-error")
class SearchSumsInFloat32(Ranking):
    only = "squared_error"

    def score(self, gain, left, right):
        sides = [(rows, output) for rows in (left, right) for output in self.outputs]
        totals = [(float32(sum(r.w * r.y[o] for r in rows)), rows) for rows, o in sides]
        return sum(total * total / self.weight(rows) for total, rows in totals)
