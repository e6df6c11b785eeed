"""Faults in which cuts are tried, which is chosen, and where its threshold goes."""

import math
from itertools import pairwise

from ..cart import Cart
from ..registry import fault, float32
from ..search import distinct


@fault("split.numeric")
class SkipsFirstCut(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return points[1:] or points


@fault("split.numeric")
class SkipsLastCut(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return points[:-1] or points


@fault("split.numeric")
class ScoresBetweenEqualValues(Cart):
    def cut_points(self, rows, column):
        return [i for i in range(1, len(rows)) if rows[i - 1].x[column] < rows[-1].x[column]]


@fault("split.numeric")
class CutsOnlyWhereTargetChanges(Cart):
    def cut_points(self, rows, column):
        return [i for i in super().cut_points(rows, column) if rows[i - 1].y != rows[i].y]


@fault("split.numeric", rows=34)
class KeepsThirtyTwoCuts(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return points if len(points) <= 32 else [points[i * len(points) // 32] for i in range(32)]


@fault("split.numeric")
class HalvesCutsInLargeNodes(Cart):
    def cut_points(self, rows, column):
        return super().cut_points(rows, column)[:: 2 if len(rows) > 10 else 1]


@fault("split.numeric")
class NoCutBetweenNegatives(Cart):
    def cut_points(self, rows, column):
        return [i for i in super().cut_points(rows, column) if rows[i].x[column] >= 0]


@fault("split.numeric")
class UndeclaredGap(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return [i for i in points if rows[i].x[column] - rows[i - 1].x[column] > 1e-7]


@fault("split.numeric")
class UndeclaredRelativeGap(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return [i for i in points if not math.isclose(rows[i].x[column], rows[i - 1].x[column])]


@fault("data.exact")
class UndeclaredFloat32Input(Cart):
    def read_number(self, x):
        return float32(x) if abs(x) < 1e38 else float(x)


@fault("data.exact")
class UndeclaredFloat32Target(Cart):
    def read_target(self, y):
        return float32(y) if abs(y) < 1e38 else float(y)


@fault("split.optimal")
class SkipsLastColumn(Cart):
    def searched_columns(self, node):
        return range(max(1, len(self.columns) - 1))


@fault("split.optimal")
class SeesFourColumns(Cart):
    def searched_columns(self, node):
        return range(min(4, len(self.columns)))


@fault("split.optimal")
class StopsAtConstantColumn(Cart):
    def searched_columns(self, node):
        columns = super().searched_columns(node)
        constant = [c for c in columns if len({row.x[c] for row in node.rows}) == 1]
        return columns[: min(constant, default=None)]


@fault("split.optimal")
class NeverRepeatsParentColumn(Cart):
    def searched_columns(self, node):
        columns = super().searched_columns(node)
        return [c for c in columns if not node.parent or c != node.parent.split.column] or columns


@fault("split.optimal")
class DropsColumnThatGainedNothing(Cart):
    def searched_columns(self, node):
        columns = super().searched_columns(node)
        if not node.parent:
            return columns
        return [c for c in columns if any(s.gain > 0 for s in self.scored(node.parent, c))]


@fault("split.optimal")
class FirstLocalOptimum(Cart):
    def scored(self, node, column):
        splits = super().scored(node, column)
        peak = next((i for i, (a, b) in enumerate(pairwise(splits)) if b.merit < a.merit), None)
        return splits if peak is None else [splits[peak]]


@fault("split.optimal")
class SecondBestFromDepthFive(Cart):
    def choose(self, node, splits):
        best = super().choose(node, splits)
        others = [split for split in splits if split is not best]
        return super().choose(node, others) if node.depth >= 5 and others else best


@fault("split.optimal")
class NeedsRelativeMargin(Cart):
    def choose(self, node, splits):
        best = super().choose(node, splits)
        return next((split for split in splits if split.merit >= best.merit * (1 - 1e-6)), best)


@fault("split.optimal")
class NeedsAbsoluteMargin(Cart):
    def choose(self, node, splits):
        best = super().choose(node, splits)
        return next((split for split in splits if split.merit >= best.merit - 1e-9), best)


@fault("split.optimal")
class ComparesGainsInFloat32(Cart):
    def choose(self, node, splits):
        return max(splits, key=lambda split: float32(split.merit))


@fault("split.threshold")
class UndeclaredLowerThreshold(Cart):
    def threshold(self, column, low, high):
        return low


@fault("split.threshold")
class ThresholdFromWholeColumn(Cart):
    def threshold(self, column, low, high):
        above = min((x for x in distinct(self.rows, column) if x > low), default=high)
        return super().threshold(column, low, above)


@fault("split.threshold")
class ThresholdToSixDecimals(Cart):
    def threshold(self, column, low, high):
        middle = super().threshold(column, low, high)
        return round(middle, 6) if low <= round(middle, 6) < high else middle


@fault("split.threshold")
class ThresholdInFloat32(Cart):
    def threshold(self, column, low, high):
        middle = super().threshold(column, low, high)
        return float32(middle) if low <= float32(middle) < high else middle


@fault("split.threshold")
class MidpointRoundsUpToNeighbour(Cart):
    def threshold(self, column, low, high):
        return low / 2 + high / 2


@fault("split.numeric")
class GapOfOneTrillionth(Cart):
    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return [i for i in points if rows[i].x[column] - rows[i - 1].x[column] > 1e-12]


@fault("split.threshold")
class ThresholdLeansToHeavierValue(Cart):
    def cuts(self, rows, column):
        for split, left, right in super().cuts(rows, column):
            low, high = left[-1], right[0]
            if low.w > high.w:
                split.threshold = self.threshold(column, low.x[column], split.threshold)
            yield split, left, right
