"""Other ways to be a correct CART. The verifier must pass every one."""

import math
import random
from dataclasses import replace

from .cart import Cart, declaring
from .growth import walk
from .measures import divided, x_log
from .registry import Unsupported, float32, variation


@variation
class Plain(Cart):
    """Nothing changed."""


@variation
class LastOfTies(Cart):
    """Takes the highest column and threshold, and splits the newest of equal leaves first."""

    def choose(self, node, splits):
        return super().choose(node, splits[::-1])

    def priority(self, node):
        return node.split.gain, node.depth, self.rows.index(node.rows[-1])


@variation
class RandomTies(Cart):
    """Visits the candidates in a shuffled order."""

    def choose(self, node, splits):
        return super().choose(node, random.Random(len(node.rows)).sample(splits, len(splits)))


@variation
class StrictlyLess(Cart):
    """Asks x < t."""

    def threshold(self, column, low, high):
        middle = super().threshold(column, low, high)
        return middle if middle > low else high

    def answer(self, split, x):
        if split.levels is not None or x[split.column] is None or self.is_ordered(split):
            return super().answer(split, x)
        return (x[split.column] < split.threshold) == (split.op == "<=")

    def is_ordered(self, split):
        return self.columns[split.column]["kind"] == "ordered"

    def question_document(self, split):
        document = super().question_document(split)
        return document | {"op": {"<=": "<", ">": ">=", "in": "in"}[document["op"]]}


@variation
class SwappedChildren(Cart):
    """Asks x > t, so that the high values go left."""

    def place_missing(self, split, rows):
        split.op = ">"
        split.levels, split.right_levels = split.right_levels, split.levels
        split.missing = {"left": "right", "right": "left", None: None}[split.missing]
        super().place_missing(split, rows)


@variation
class BreadthFirstList(Cart):
    """Lists the nodes level by level."""

    def places(self, root, cut):
        nodes = sorted(walk(root, cut), key=lambda node: node.depth)
        return {node: place for place, node in enumerate(nodes)}


@variation
class OnePassSums(Cart):
    """Uses the sum of squares less the squared sum, and its like for the other criteria."""

    def sums(self, rows, output):
        return [
            self.weight(rows),
            sum(row.w * row.y[output] for row in rows),
            sum(row.w * row.y[output] * row.y[output] for row in rows),
        ]

    def from_sums(self, weight, total, squares):
        return squares - total * divided(total, weight)

    def squared_error(self, rows, output):
        return self.from_sums(*self.sums(rows, output))

    def entropy(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        weight = sum(counts)
        return (x_log(weight, weight) - sum(x_log(c, c) for c in counts)) / self.log_unit()

    def poisson(self, rows, output):
        weight, total, _ = self.sums(rows, output)
        terms = sum(x_log(row.w * row.y[output], row.y[output]) for row in rows)
        return terms - x_log(total, divided(total, weight))


@variation
class SiblingBySubtraction(OnePassSums):
    """Finds the right side's sums as the parent's less the left side's."""

    def right_loss(self, left, right, output):
        whole, part = self.sums(left + right, output), self.sums(left, output)
        sums = [a - b for a, b in zip(whole, part, strict=True)]
        return self.from_sums(*sums) if sums[0] > 0 else 0.0

    def gain(self, risk, left, right):
        if self.criterion != "squared_error":
            return super().gain(risk, left, right)
        loss = self.over_outputs([self.right_loss(left, right, o) for o in self.outputs])
        return risk - self.risk(left) - loss / self.total


@variation
class Welford(Cart):
    """Updates the mean and the squared error a row at a time."""

    def moments(self, rows, output):
        weight = mean = loss = 0.0
        for row in rows:
            weight += row.w
            step = row.y[output] - mean
            mean += step * (row.w / weight)
            loss += row.w * step * (row.y[output] - mean)
        return mean, loss

    def mean(self, rows, output):
        return self.moments(rows, output)[0]

    def squared_error(self, rows, output):
        return self.moments(rows, output)[1]


@variation
class ReversedSums(Cart):
    """Adds from the last row to the first, with no compensation."""

    def add(self, values):
        total = 0.0
        for value in reversed(values):
            total += value
        return total


@variation
class DeclaredFloat32(declaring(input="float32", target="float32")):
    """Casts the columns and the target to float32, and says so."""

    def read_number(self, x):
        if math.isinf(float32(x)) and not self.querying:
            raise Unsupported("a value is beyond the range of float32")
        return float32(x)

    read_target = read_number
    querying = False

    def read_query(self, cells):
        self.querying = True
        return super().read_query(cells)


@variation
class Float32Sums(declaring(arithmetic="float32")):
    """Keeps its sums in float32, and says so."""

    def __init__(self, request):
        super().__init__(request)
        if not 0 < self.total < math.inf:
            raise Unsupported("the weights are beyond the range of float32")

    def add(self, values):
        total = 0.0
        for value in values:
            total = float32(total + value)
        return total


@variation
class LowerThreshold(declaring(threshold="lower")):
    """Puts the threshold on the greatest value that goes left."""

    def threshold(self, column, low, high):
        return low


@variation
class AnyThreshold(declaring(threshold="any")):
    """Puts the threshold a quarter of the way up the gap."""

    def threshold(self, column, low, high):
        return super().threshold(column, low, super().threshold(column, low, high))


@variation
class ZeroGainStops(declaring(zero_gain="stop")):
    """Makes no split that gains nothing."""

    withholds = ("zero_gain",)


@variation
class LimitsInWeight(declaring(limits="weight")):
    """Counts weight in its limits on size."""

    withholds = ("limits",)


@variation
class DeclaredEpsilons(declaring(min_gap=1e-7, purity_epsilon=1e-9)):
    """Merges close values and stops at a small impurity, and says so."""

    def cut_points(self, rows, column):
        points = super().cut_points(rows, column)
        return [i for i in points if rows[i].x[column] > rows[i - 1].x[column] + 1e-7]

    def pure(self, node):
        return super().pure(node) or self.impurity(node.rows) <= 1e-9


@variation
class OneNodePerStep(Cart):
    """Prunes one node at a time from T_max, so that its path repeats alphas."""

    withholds = ("selection",)

    def weakest(self, links, least):
        return {next(node for node, strength in links.items() if not strength > least)}

    def record(self, steps, step):
        steps.append(replace(step, alpha=max(step.alpha, steps[-1].alpha)) if steps else step)


@variation
class StructureOnly(Cart):
    """Reports the splits and the leaves' values, and of the path only the alphas and sizes."""

    withholds = ("unpruned", "probabilities")

    def numbers(self, node):
        return {"value": self.each_output(self.value, node.rows)}

    def node_document(self, node, cut, places):
        document = super().node_document(node, cut, places)
        if "split" in document:
            del document["value"]
        return document

    def path_document(self, steps):
        return [{"alpha": step.alpha, "leaves": step.leaves} for step in steps]


@variation
class LowMedian(Cart):
    """Takes the low end of an interval of medians."""

    withholds = ("selection",)

    def median(self, rows, output):
        return self.median_interval(rows, output)[0]


@variation
class LikeRpart(
    declaring(
        missing="surrogate",
        max_surrogates=5,
        min_samples_surrogate=2,
        importance="surrogate",
        zero_gain="stop",
    )
):
    """Declares surrogates, two rows each way for them, and rpart's importance."""

    withholds = ("zero_gain", "max_surrogates", "min_samples_surrogate")


@variation
class OneVsRest(declaring(categorical="one_vs_rest", importance="decrease")):
    """Splits off one level at a time, and reports importances that are not shares."""
