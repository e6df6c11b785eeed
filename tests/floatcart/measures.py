"""The table, and the numbers of a set of rows."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

CLASSIFYING = ("gini", "entropy", "misclassification", "twoing")

DEFAULTS = {
    "criterion": "gini",
    "log_base": 2,
    "class_weight": None,
    "priors": None,
    "loss": None,
    "categorical": "subset",
    "missing": "best_side",
    "max_surrogates": None,
    "min_samples_surrogate": 1,
    "limits": "rows",
    "max_depth": math.inf,
    "min_samples_split": 0,
    "min_samples_leaf": 0,
    "min_weight_fraction_leaf": 0,
    "min_risk": None,
    "min_impurity_decrease": None,
    "max_leaf_nodes": math.inf,
    "zero_gain": "split",
    "prune_risk": "criterion",
    "ccp_alpha": None,
    "cp": None,
    "cv_loss": None,
    "se_rule": 1,
}


def decode(value):
    """A JSON value with every number that came as text made a float."""
    if isinstance(value, list):
        return [decode(each) for each in value]
    if not isinstance(value, str):
        return value
    try:
        return float.fromhex(value) if "0x" in value else float(Fraction(value))
    except ValueError:
        return value


def divided(a, b):
    """a / b as C has it: a weight can underflow to 0."""
    return a / b if b else a * math.inf


def x_log(x, of):
    return x * math.log(of) if of > 0 else 0.0


@dataclass(eq=False, slots=True)
class Row:
    x: list
    y: list
    w: float
    fold: int | None


class Measures:
    dialect = None
    add = staticmethod(sum)

    def __init__(self, request):
        given = {k: decode(v) for k, v in request["settings"].items() if v is not None}
        declared = {k: v for k, v in (self.dialect or {}).items() if k in DEFAULTS}
        vars(self).update(DEFAULTS | declared | given)
        self.columns = request["columns"]
        self.classifies = self.criterion in CLASSIFYING
        self.several = isinstance(request["y"][0], list)
        rows = self.read_rows(request)
        self.outputs = range(len(rows[0].y))
        if self.classifies:
            least = len(self.loss or self.priors or [])
            self.classes = [max(least, *(r.y[o] + 1 for r in rows)) for o in self.outputs]
            self.weigh_classes(rows)
        self.rows = [row for row in rows if self.keeps(row)]
        self.total = self.weight(self.rows)
        self.factors = self.altered = None
        if self.priors or self.loss:
            self.factors = self.prior_factors()
            self.altered = self.altered_factors()

    def read_rows(self, request):
        count = len(request["y"])
        weights = decode(request.get("weights")) or [1.0] * count
        folds = request.get("folds") or [None] * count
        read = int if self.classifies else self.read_target
        targets = [y if self.several else [y] for y in decode(request["y"])]
        return [
            Row(self.read_cells(x), [read(each) for each in y], self.read_weight(w), fold)
            for x, y, w, fold in zip(request["X"], targets, weights, folds, strict=True)
        ]

    def read_cells(self, cells):
        return [
            None if x is None else self.read_number(x) if column["kind"] == "numeric" else int(x)
            for x, column in zip(decode(cells), self.columns, strict=True)
        ]

    read_number = read_target = read_weight = staticmethod(float)

    def keeps(self, row):
        return row.w > 0

    def weigh_classes(self, rows):
        by_class = self.balanced(rows) if self.class_weight == "balanced" else self.class_weight
        for row in rows if by_class else []:
            row.w *= by_class[row.y[0]]

    def balanced(self, rows):
        counts = Counter(row.y[0] for row in rows)
        return {k: len(rows) / (len(counts) * count) for k, count in counts.items()}

    def prior_factors(self):
        counts = self.counts(self.rows, 0)
        if not self.priors:
            return [1.0] * len(counts)
        return [p * self.total / c if c else 1.0 for p, c in zip(self.priors, counts, strict=True)]

    def altered_factors(self):
        if not self.loss:
            return self.factors
        priors = self.priors or [count / self.total for count in self.counts(self.rows, 0)]
        stakes = self.stakes()
        scale = sum(p * stake for p, stake in zip(priors, stakes, strict=True))
        return [q * stake / scale for q, stake in zip(self.factors, stakes, strict=True)]

    def stakes(self):
        return [sum(row) for row in self.loss]

    def cost(self, truth, label):
        return self.loss[truth][label] if self.loss else float(truth != label)

    def weight(self, rows):
        return self.add([row.w for row in rows])

    def counts(self, rows, output, factors=None):
        counts = [0.0] * self.classes[output]
        for row in rows:
            counts[row.y[output]] += row.w
        return [c * f for c, f in zip(counts, factors, strict=True)] if factors else counts

    def mean(self, rows, output):
        return divided(self.add([row.w * row.y[output] for row in rows]), self.weight(rows))

    def median_interval(self, rows, output):
        rows = sorted(rows, key=lambda row: row.y[output])
        half, below = self.weight(rows) / 2, 0.0
        for row, above in zip(rows, [*rows[1:], rows[-1]], strict=True):
            below += row.w
            if below >= half:
                return row.y[output], (above if below == half else row).y[output]
        return rows[-1].y[output], rows[-1].y[output]

    def median(self, rows, output):
        low, high = self.median_interval(rows, output)
        return low if low == high else low / 2 + high / 2

    def label_costs(self, counts):
        return [
            self.add([count * self.cost(k, j) for k, count in enumerate(counts)])
            for j in range(len(counts))
        ]

    def label(self, rows, output):
        counts = self.counts(rows, output, self.factors)
        if not self.loss:
            return counts.index(max(counts))
        costs = self.label_costs(counts)
        return costs.index(min(costs))

    def shares(self, rows, output):
        counts = self.counts(rows, output, self.factors)
        return [divided(count, sum(counts)) for count in counts]

    def value(self, rows, output):
        if self.classifies:
            return self.label(rows, output)
        centre = self.median if self.criterion == "absolute_error" else self.mean
        return centre(rows, output)

    # Each criterion gives a loss: the impurity of one output times the weight of the rows.

    def gini(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        weight = self.add(counts)
        return weight - self.add([count * divided(count, weight) for count in counts])

    def entropy(self, rows, output):
        counts = self.counts(rows, output, self.altered)
        weight = self.add(counts)
        return -self.add([x_log(c, divided(c, weight)) for c in counts]) / self.log_unit()

    def log_unit(self):
        return 1.0 if self.log_base == "e" else math.log(self.log_base)

    def misclassification(self, rows, output):
        counts = self.counts(rows, output, self.factors)
        return min(self.label_costs(counts)) if self.loss else self.add(counts) - max(counts)

    def twoing(self, rows, output):
        return self.misclassification(rows, output)

    def squared_error(self, rows, output):
        mean = self.mean(rows, output)
        return self.add([r.w * (r.y[output] - mean) * (r.y[output] - mean) for r in rows])

    def absolute_error(self, rows, output):
        median = self.median(rows, output)
        return self.add([row.w * abs(row.y[output] - median) for row in rows])

    def poisson(self, rows, output):
        mean = self.mean(rows, output)
        return self.add([x_log(r.w * r.y[output], divided(r.y[output], mean)) for r in rows])

    def over_outputs(self, values):
        return sum(values) / len(values)

    def risk(self, rows, criterion=None):
        loss = getattr(self, criterion or self.criterion)
        return self.over_outputs([loss(rows, output) for output in self.outputs]) / self.total

    def probability(self, rows):
        if not self.factors:
            return self.weight(rows) / self.total
        factors = self.altered if self.criterion in ("gini", "entropy") else self.factors
        return sum(self.counts(rows, 0, factors)) / self.total

    def impurity(self, rows):
        return divided(self.risk(rows), self.probability(rows))
