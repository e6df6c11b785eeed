"""Faults in a node's numbers, in predictions and in importances."""

from ..cart import Cart, declaring
from ..growth import walk
from ..registry import extra_fault, fault, float32
from .criteria import unweighted


@fault("node.rows")
class RowsAreWeight(Cart):
    def numbers(self, node):
        return super().numbers(node) | {"n": self.weight(node.rows)}


@fault("node.weight")
class WeightIsRows(Cart):
    def numbers(self, node):
        return super().numbers(node) | {"weight": len(node.rows)}


@fault("node.risk")
class RiskOverParentWeight(Cart):
    def numbers(self, node):
        scale = self.total / self.weight((node.parent or node).rows)
        return super().numbers(node) | {"risk": self.risk(node.rows) * scale}


@fault("node.risk")
class ImpurityInFloat32(Cart):
    def impurity(self, rows):
        return float32(super().impurity(rows))


@fault("node.mean")
class MeanIgnoresWeights(Cart):
    def value(self, rows, output):
        return super().value(rows if self.classifies else unweighted(rows), output)


@fault("node.mean")
class MeanHasEpsilonInDivisor(Cart):
    def value(self, rows, output):
        value = super().value(rows, output)
        return value if self.classifies else value * (1 / (1 + 1e-10 / len(rows)))


@fault("node.mean")
class DeepLeavesKeepParentValue(Cart):
    def numbers(self, node):
        source = node.parent if node.depth > 5 else node
        return super().numbers(node) | {"value": self.each_output(self.value, source.rows)}


@extra_fault("node.median")
class MedianIgnoresWeights(Cart):
    def value(self, rows, output):
        absolute = self.criterion == "absolute_error"
        return super().value(unweighted(rows) if absolute else rows, output)


@extra_fault("node.median")
class AbsoluteErrorPredictsMean(Cart):
    def value(self, rows, output):
        return self.label(rows, output) if self.classifies else self.mean(rows, output)


@fault("node.label")
class LabelIgnoresWeights(Cart):
    def label(self, rows, output):
        return super().label(unweighted(rows), output)


@fault("node.label")
class LabelNeedsAbsoluteMajority(Cart):
    def label(self, rows, output):
        return super().label(rows, output) if max(self.shares(rows, output)) >= 0.5 else 0


@fault("node.shares")
class SharesSmoothed(Cart):
    def shares(self, rows, output):
        shares = super().shares(rows, output)
        return [(share + 1e-9) / (1 + 1e-9 * len(shares)) for share in shares]


@fault("predict.route")
class ThresholdGoesRight(Cart):
    def route(self, split, x):
        on_threshold = split.levels is None and x[split.column] == split.threshold
        return super().route(split, x) and not on_threshold


@fault("predict.route")
class QueriesInFloat32(Cart):
    def read_query(self, cells):
        return [float32(x) if isinstance(x, float) else x for x in super().read_query(cells)]


@fault("predict.route")
class RoutingHasSlack(Cart):
    def route(self, split, x):
        value = x[split.column]
        near = isinstance(value, float) and abs(value - split.threshold) <= 1e-12
        return near or super().route(split, x)


@fault("predict.value")
class PredictionStopsAtDepthFive(Cart):
    def query_answers(self, root, cut, queries):
        deep = {node for node in walk(root) if node.depth == 5}
        shallow = super().query_answers(root, cut | deep, queries)["predictions"]
        return super().query_answers(root, cut, queries) | {"predictions": shallow}


@extra_fault("predict.value")
class ProbabilitiesIgnoreWeights(Cart):
    def query_answers(self, root, cut, queries):
        answers = super().query_answers(root, cut, queries)
        if self.classifies:
            leaves = [self.descend(root, cut, self.read_query(q))[-1].rows for q in queries]
            shares = [self.each_output(self.shares, unweighted(rows)) for rows in leaves]
            answers["probabilities"] = shares
        return answers


@extra_fault("predict.route")
class DecisionPathOmitsLeaf(Cart):
    def query_answers(self, root, cut, queries):
        answers = super().query_answers(root, cut, queries)
        return answers | {"decision_paths": [p[:-1] or p for p in answers["decision_paths"]]}


@extra_fault("predict.route")
class LeavesOfUnprunedTree(Cart):
    def query_answers(self, root, cut, queries):
        leaves = super().query_answers(root, frozenset(), queries)["leaves"]
        return super().query_answers(root, cut, queries) | {"leaves": leaves}


@extra_fault("importance.decrease")
class ImportanceNotScaledByNode(Cart):
    def decrease(self, node):
        return super().decrease(node) / len(node.rows)


@extra_fault("importance.decrease")
class ImportanceOverGreatest(Cart):
    def normalised(self, totals):
        return [total / max(totals) if max(totals) > 0 else 0.0 for total in totals]


@extra_fault("importance.decrease")
class ImportanceOfUnprunedTree(Cart):
    def importances(self, root, cut):
        return super().importances(root, frozenset())


@extra_fault("importance.surrogate")
class ImportanceByRawAgreement(declaring(missing="surrogate", importance="surrogate")):
    def credits(self, node):
        own = super().credits(node)[0]
        return [own, *((s.column, own[1] * s.agreement) for s in node.split.surrogates)]
