"""Faults in limits, stops and the order of growth."""

from ..cart import Cart, declaring
from ..growth import walk
from ..registry import extra_fault, fault


@fault("stop.max-depth")
class OneLevelTooDeep(Cart):
    def too_deep(self, node):
        return node.depth > self.max_depth


@fault("stop.max-depth")
class RootHasDepthOne(Cart):
    def too_deep(self, node):
        return node.depth + 1 >= self.max_depth


@fault("stop.max-depth")
class DepthIgnoredUnderLeafLimit(Cart):
    def too_deep(self, node):
        return self.has_room(10**9) and super().too_deep(node)


@fault("stop.justified")
class HiddenDepthLimitOfSix(Cart):
    def too_deep(self, node):
        return node.depth >= min(self.max_depth, 6)


@fault("stop.justified")
class HiddenDepthLimitOfTen(Cart):
    def too_deep(self, node):
        return node.depth >= min(self.max_depth, 10)


@fault("stop.min-samples-split")
class SplitLimitExclusive(Cart):
    def too_small(self, node):
        return self.size(node.rows) <= self.min_samples_split


@fault("stop.min-samples-split")
class SplitLimitOneShort(Cart):
    def too_small(self, node):
        return self.size(node.rows) + 1 < self.min_samples_split


@fault("stop.min-samples-split")
class SplitLimitSparesRoot(Cart):
    def too_small(self, node):
        return node.depth > 0 and super().too_small(node)


@fault("split.min-samples-leaf")
class LeafLimitExclusive(Cart):
    def large_enough(self, child):
        return self.min_samples_leaf <= 1 or self.size(child) > self.min_samples_leaf


@fault("split.min-samples-leaf")
class LeafLimitOneShort(Cart):
    def large_enough(self, child):
        return self.size(child) + 1 >= self.min_samples_leaf


@fault("split.min-samples-leaf")
class LeafLimitOnLeftOnly(Cart):
    def admissible(self, left, right):
        return super().admissible(left, left if self.min_samples_leaf else right)


@fault("split.min-samples-leaf")
class LeafLimitAfterSearch(Cart):
    def large_enough(self, child):
        return True

    def divide(self, node):
        sides = super().divide(node)
        return sides if min(map(self.size, sides)) >= self.min_samples_leaf else ([], [])


@fault("stop.limits")
class LimitsCountWeightUndeclared(Cart):
    def size(self, rows):
        return self.weight(rows)


@extra_fault("stop.limits")
class LimitsAlwaysCountRows(Cart):
    def size(self, rows):
        return len(rows)


@extra_fault("split.min-weight-fraction-leaf")
class WeightFractionOfRows(Cart):
    def heavy_enough(self, child):
        return len(child) >= self.min_weight_fraction_leaf * len(self.rows)


@extra_fault("split.min-weight-fraction-leaf")
class WeightFractionExclusive(Cart):
    def heavy_enough(self, child):
        return self.weight(child) > self.min_weight_fraction_leaf * self.total


@extra_fault("split.min-weight-fraction-leaf")
class WeightFractionOfParent(Cart):
    def admissible(self, left, right):
        self.parent_weight = self.weight(left + right)
        return super().admissible(left, right)

    def heavy_enough(self, child):
        return self.weight(child) >= self.min_weight_fraction_leaf * self.parent_weight


@fault("stop.min-risk")
class RiskLimitInclusive(Cart):
    def too_safe(self, node):
        return self.risk(node.rows) <= self.min_risk


@fault("stop.min-risk")
class RiskLimitOnImpurity(Cart):
    def too_safe(self, node):
        return self.impurity(node.rows) < self.min_risk


@fault("stop.min-impurity-decrease")
class DecreaseLimitExclusive(Cart):
    def gains_too_little(self, node):
        return node.split.gain <= self.min_impurity_decrease


@fault("stop.min-impurity-decrease")
class DecreaseNotScaledByNode(Cart):
    def gains_too_little(self, node):
        return node.split.gain < self.min_impurity_decrease * self.probability(node.rows)


@fault("stop.min-impurity-decrease")
class DecreaseLimitHasSlack(Cart):
    def gains_too_little(self, node):
        return node.split.gain + 1e-7 < self.min_impurity_decrease


@fault("stop.zero-gain")
class ZeroGainStopsUndeclared(Cart):
    def gainless(self, node):
        return node.split.gain <= 0


@fault("stop.zero-gain")
class ZeroGainSplitsAgainstItsWord(declaring(zero_gain="stop")):
    def gainless(self, node):
        return False


@fault("stop.justified")
class UndeclaredGainFloor(Cart):
    def gainless(self, node):
        return super().gainless(node) or 0 < node.split.gain < 1e-7


@fault("stop.justified")
class StopsWhenGainRepeats(Cart):
    def gainless(self, node):
        if super().gainless(node) or not node.parent:
            return super().gainless(node)
        mine, above = (n.split.gain / len(n.rows) for n in (node, node.parent))
        return mine == above


@fault("stop.justified")
class MergesLeavesOfOneLabel(Cart):
    def grow(self):
        root = super().grow()
        for node in reversed(list(walk(root))) if self.classifies else []:
            twig = not any(child.children for child in node.children)
            if twig and len({self.label(child.rows, 0) for child in node.children}) == 1:
                node.children = ()
        return root


@fault("stop.pure")
class UndeclaredPurityEpsilon(Cart):
    def pure(self, node):
        return super().pure(node) or self.impurity(node.rows) < 1e-7


@fault("stop.pure")
class SplitsPureNodes(Cart):
    def pure(self, node):
        return self.classifies and super().pure(node)


@fault("stop.pure")
class PureByFirstAndLastRow(Cart):
    def pure(self, node):
        return node.rows[0].y == node.rows[-1].y


@fault("stop.max-leaf-nodes")
class OneLeafTooMany(Cart):
    def has_room(self, leaves):
        return leaves <= self.max_leaf_nodes


@fault("stop.max-leaf-nodes")
class OneLeafTooFew(Cart):
    def has_room(self, leaves):
        return leaves + 1 < self.max_leaf_nodes


@fault("grow.best-first")
class GrowsDepthFirst(Cart):
    def priority(self, node):
        return node.depth


@fault("grow.best-first")
class GrowsBreadthFirst(Cart):
    def priority(self, node):
        return -node.depth, node.split.gain


@fault("grow.best-first")
class GrowsByUnscaledGain(Cart):
    def priority(self, node):
        return node.split.gain / len(node.rows)


@fault("grow.best-first")
class GrowsRiskiestFirst(Cart):
    def priority(self, node):
        return self.risk(node.rows)


@fault("stop.min-samples-split")
class SplitLimitCountsDistinctRows(Cart):
    def too_small(self, node):
        distinct = {tuple(row.x): row for row in node.rows}
        return self.size(list(distinct.values())) < self.min_samples_split


@fault("split.min-samples-leaf")
class LeafLimitLostFromDepthThree(Cart):
    def best_split(self, node):
        self.depth = node.depth
        return super().best_split(node)

    def large_enough(self, child):
        return self.depth >= 3 or super().large_enough(child)


@fault("stop.min-impurity-decrease")
class DecreaseOverRowsOfRoot(Cart):
    def gains_too_little(self, node):
        return node.split.gain * (self.total / len(self.rows)) < self.min_impurity_decrease


@fault("stop.min-impurity-decrease")
class DecreaseIgnoredUnderLeafLimit(Cart):
    def gains_too_little(self, node):
        return self.has_room(10**9) and super().gains_too_little(node)


@fault("stop.justified")
class GainFloorRelativeToRoot(Cart):
    def gainless(self, node):
        return super().gainless(node) or 0 < node.split.gain < 1e-10 * self.risk(self.rows)


@fault("stop.pure")
class PureBelowMachineEpsilon(Cart):
    def pure(self, node):
        return super().pure(node) or self.impurity(node.rows) <= 2**-52


@fault("stop.pure")
class PureWhenTargetsAreClose(Cart):
    def pure(self, node):
        first = node.rows[0].y
        pairs = (pair for row in node.rows for pair in zip(row.y, first, strict=True))
        return all(abs(a - b) <= 1e-5 * abs(b) for a, b in pairs)
