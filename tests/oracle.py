"""CART by brute force, written from spec/cart.md alone. It shares no code with refcart.

It tries every split, every subset, every median and every subtree, and works each risk out from
the rows. A problem is a dict in the protocol's form. Under `entropy`, every risk is held in nats:
it is the spec's number times `Oracle.unit`.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations, pairwise, product

from tests.oracle_numbers import ln, rational

INF = float("inf")
CLASSIFYING = ("gini", "entropy", "misclassification", "twoing")


@dataclass(eq=False)
class Row:
    x: list
    y: tuple
    w: Fraction
    fold: object = None


@dataclass
class Question:
    """Yes is x <= threshold (x > threshold if `reverse`), or x in `left`."""

    column: int
    threshold: object = None
    left: tuple | None = None
    right: tuple | None = None
    reverse: bool = False
    missing: str | None = None
    gain: object = None
    merit: object = None
    agreement: Fraction | None = None
    adjusted: Fraction | None = None

    def ask(self, x):
        value = x[self.column]
        if value is None:
            return None
        if self.left is None:
            return (value <= self.threshold) != self.reverse
        return value in self.left if value in self.left + self.right else None


@dataclass(eq=False)
class Node:
    rows: list
    depth: int
    stop: str | None = None
    optimal: list = field(default_factory=list)
    surrogates: list = field(default_factory=list)
    default: str | None = None
    children: tuple = ()

    def child(self, x):
        answers = [question.ask(x) for question in (self.optimal[0], *self.surrogates)]
        yes = next((a for a in answers if a is not None), self.default == "left")
        return self.children[0 if yes else 1]


@dataclass
class Subtree:
    leaves: frozenset
    risk: object
    alpha: object = None

    def nodes(self, top):
        """Its nodes from `top` down, each before its left branch and then its right."""
        below = [] if top in self.leaves else top.children
        return [top, *(node for child in below for node in self.nodes(child))]

    def leaf(self, node, x):
        return node if node in self.leaves else self.leaf(node.child(x), x)


def weight(rows):
    return sum((row.w for row in rows), Fraction(0))


def values_of(rows, column):
    return sorted({row.x[column] for row in rows} - {None})


def cells(written):
    return [None if x is None else rational(x) for x in written]


def mean(numbers):
    return sum(numbers) / Fraction(len(numbers))


class Oracle:
    def __init__(self, problem):
        self.settings = problem["settings"]
        self.criterion = self.settings["criterion"]
        self.classifies = self.criterion in CLASSIFYING
        self.kinds = [column["kind"] for column in problem["columns"]]
        self.by_surrogate = self.settings.get("missing") == "surrogate"
        base = self.settings.get("log_base", 2)
        nats = 1 if base == "e" else ln(int(base))
        self.unit = nats if self.criterion == "entropy" else 1
        self.prune_risk = self.settings.get("prune_risk") or self.criterion
        self.prune_unit = nats if self.prune_risk == "entropy" else 1
        self.given = self.read(problem)
        self.outputs = range(len(self.given[0].y))
        self.rows = [row for row in map(self.with_class_weight, self.given) if row.w]
        if self.classifies:
            self.classes = [range(int(max(r.y[o] for r in self.given)) + 1) for o in self.outputs]
            self.find_factors()
        self.fit()

    def setting(self, name, default=None):
        return default if self.settings.get(name) is None else rational(self.settings[name])

    @staticmethod
    def read(problem):
        count = len(problem["y"])
        weights = cells(problem.get("weights") or [1] * count)
        folds = problem.get("folds") or [None] * count
        return [
            Row(cells(x), tuple(cells(y if isinstance(y, list) else [y])), w, fold)
            for x, y, w, fold in zip(problem["X"], problem["y"], weights, folds, strict=True)
        ]

    def with_class_weight(self, row):
        if (given := self.settings.get("class_weight")) == "balanced":
            labels = [each.y for each in self.given]
            factor = Fraction(len(labels), len(set(labels)) * labels.count(row.y))
        else:
            factor = rational(given[int(row.y[0])]) if given else 1
        return replace(row, w=row.w * factor)

    def find_factors(self):
        widest = max(self.classes, key=len)
        self.q = self.a = [1] * len(widest)
        self.costs = [[int(k != j) for j in widest] for k in widest]
        priors = shares = [c / weight(self.rows) for c in self.counts(self.rows, 0, self.q)]
        if self.settings.get("priors"):
            priors = cells(self.settings["priors"])
            self.q = self.a = [p / s if s else 1 for p, s in zip(priors, shares, strict=True)]
        if self.settings.get("loss"):
            self.costs = [cells(row) for row in self.settings["loss"]]
            scale = sum(priors[k] * sum(self.costs[k]) for k in widest)
            self.a = [self.q[k] * sum(self.costs[k]) / scale for k in widest]

    # A node's numbers

    def counts(self, rows, o, factors):
        return [factors[k] * weight(r for r in rows if r.y[o] == k) for k in self.classes[o]]

    def shares(self, rows, o, factors=None):
        counts = self.counts(rows, o, factors or self.q)
        return [count / sum(counts) for count in counts]

    def label_costs(self, rows, o):
        counts = self.counts(rows, o, self.q)
        return [sum(c * self.costs[k][j] for k, c in enumerate(counts)) for j in self.classes[o]]

    def medians(self, rows, o):
        """The least absolute error, and the targets that reach it."""
        errors = {m.y[o]: sum(r.w * abs(r.y[o] - m.y[o]) for r in rows) for m in rows}
        least = min(errors.values())
        return least, [m for m in errors if errors[m] == least]

    def value(self, rows, o):
        if self.classifies:
            costs = self.label_costs(rows, o)
            return costs.index(min(costs))
        if self.criterion == "absolute_error":
            medians = self.medians(rows, o)[1]
            return (min(medians) + max(medians)) / 2
        if self.criterion == "second_order":
            return self.penalised(rows, o)[1] * self.setting("learning_rate", 1)
        return sum(row.w * row.y[o] for row in rows) / weight(rows)

    def penalised(self, rows, o):
        """The least loss, and its step: 0, or the vertex of the parabola on either side of 0."""
        b, l2, l1 = (self.setting(name, 0) for name in ("base_score", "reg_lambda", "reg_alpha"))
        total = sum(row.w * (row.y[o] - b) for row in rows)
        return min(
            (sum(r.w * (r.y[o] - b - s) ** 2 for r in rows) + l2 * s * s + 2 * l1 * abs(s), s)
            for s in (0, (total - l1) / (weight(rows) + l2), (total + l1) / (weight(rows) + l2))
        )

    def mass(self, rows, criterion):
        """W(t), as the priors and losses leave it."""
        if not self.classifies:
            return weight(rows)
        return sum(self.counts(rows, 0, self.a if criterion in ("gini", "entropy") else self.q))

    def output_impurity(self, rows, o, criterion):
        if criterion == "gini":
            return 1 - sum(p * p for p in self.shares(rows, o, self.a))
        if criterion == "entropy":
            return -sum(p * ln(p) for p in self.shares(rows, o, self.a) if p)
        if self.classifies:
            return min(self.label_costs(rows, o)) / self.mass(rows, criterion)
        if criterion == "absolute_error":
            return self.medians(rows, o)[0] / weight(rows)
        if criterion == "second_order":
            return self.penalised(rows, o)[0] / weight(rows)
        m = sum(row.w * row.y[o] for row in rows) / weight(rows)
        if criterion == "squared_error":
            return sum(row.w * (row.y[o] - m) ** 2 for row in rows) / weight(rows)
        terms = [r.w * ((r.y[o] * ln(r.y[o] / m) if r.y[o] else 0) - r.y[o] + m) for r in rows]
        return sum(terms) / weight(rows)

    def impurity(self, rows, criterion=None):
        criterion = criterion or self.criterion
        return mean([self.output_impurity(rows, o, criterion) for o in self.outputs])

    def risk(self, rows, criterion=None):
        probability = self.mass(rows, criterion or self.criterion) / self.total
        return self.impurity(rows, criterion) * probability

    # Splits

    def twoing(self, left, right, o):
        a, b = (sum(self.counts(rows, o, self.a)) for rows in (left, right))
        pairs = zip(self.shares(left, o, self.a), self.shares(right, o, self.a), strict=True)
        apart = sum(abs(x - y) for x, y in pairs)
        return (a + b) / self.total * (a / (a + b)) * (b / (a + b)) / 4 * apart**2

    def questions(self, rows, column):
        values = values_of(rows, column)
        if self.kinds[column] != "categorical":
            return [Question(column, (a + b) / 2) for a, b in pairwise(values)]
        if self.settings.get("categorical") == "one_vs_rest":
            lefts = [(v,) for v in (values if len(values) > 2 else values[:-1])]
        else:
            subsets = [s for size in range(1, len(values)) for s in combinations(values, size)]
            lefts = sorted((s for s in subsets if values[0] in s), key=lambda s: s[::-1])
        return [Question(column, None, s, tuple(v for v in values if v not in s)) for s in lefts]

    def candidates(self, rows, column):
        """Each question with its two sides, in the reference order."""
        questions = self.questions(rows, column)
        absent = [row for row in rows if row.x[column] is None]
        if absent and not self.by_surrogate:
            questions = [replace(q, missing=side) for q in questions for side in ("right", "left")]
            levels = tuple(values_of(rows, column))
            last = (None, levels, ()) if self.kinds[column] == "categorical" else (INF,)
            questions.append(Question(column, *last, missing="right"))
        for question in questions:
            left = [row for row in rows if question.ask(row.x) is True]
            right = [row for row in rows if question.ask(row.x) is False]
            if question.missing:
                (left if question.missing == "left" else right).extend(absent)
            yield question, left, right

    def size(self, rows):
        return weight(rows) if self.settings.get("limits") == "weight" else len(rows)

    def allowed(self, child):
        positive = all(any(row.y[o] > 0 for row in child) for o in self.outputs)
        return (
            len(child) > 0
            and self.size(child) >= self.setting("min_samples_leaf", 0)
            and weight(child) >= self.setting("min_weight_fraction_leaf", 0) * self.total
            and (positive or self.criterion != "poisson")
        )

    def admissible(self, rows):
        found = []
        for column in range(len(self.kinds)):
            for question, left, right in self.candidates(rows, column):
                if self.allowed(left) and self.allowed(right):
                    merit = gain = self.risk(left + right) - self.risk(left) - self.risk(right)
                    if self.criterion == "twoing":
                        merit = mean([self.twoing(left, right, o) for o in self.outputs])
                    found.append(replace(question, gain=gain, merit=merit))
        return found

    def offers(self, node, column, ways):
        """What a column may offer as a surrogate. `ways` says where each row of D goes."""
        if self.kinds[column] != "categorical":
            cuts = self.questions(node.rows, column)
            return [replace(cut, reverse=reverse) for cut in cuts for reverse in (False, True)]
        sides = {True: (), False: ()}
        for level in values_of(ways, column):
            lead = sum(r.w if ways[r] else -r.w for r in ways if r.x[column] == level)
            sides[lead > 0 if lead else node.default == "left"] += (level,)
        return [Question(column, None, sides[True], sides[False])]

    def surrogates(self, node, ways):
        whole = weight(ways)
        majority = max(weight(row for row in ways if ways[row] is way) for way in (True, False))
        kept = []
        for column in set(range(len(self.kinds))) - {node.optimal[0].column}:
            offers = []
            for offer in self.offers(node, column, ways):
                sent = [offer.ask(row.x) for row in ways]
                agreeing = weight(row for row in ways if offer.ask(row.x) is ways[row])
                offer.agreement = agreeing / whole
                offer.adjusted = (agreeing - majority) / (whole - majority)
                least = min(sent.count(True), sent.count(False))
                if least >= self.setting("min_samples_surrogate", 1) and agreeing > majority:
                    offers.append(offer)
            kept += sorted(offers, key=lambda offer: -offer.agreement)[:1]
        kept.sort(key=lambda offer: (-offer.agreement, offer.column))
        return kept[: self.settings.get("max_surrogates")]

    # Growth

    def reason_to_stop(self, node):
        if len({row.y for row in node.rows}) == 1:
            return "pure"
        if node.depth == self.setting("max_depth"):
            return "max_depth"
        if self.size(node.rows) < self.setting("min_samples_split", 0):
            return "min_samples_split"
        if self.risk(node.rows) < self.setting("min_risk", 0) * self.unit:
            return "min_risk"
        if not (found := self.admissible(node.rows)):
            return "no_split"
        best = max(question.merit for question in found)
        node.optimal = [question for question in found if question.merit == best]
        if node.optimal[0].gain == 0 and self.settings.get("zero_gain") == "stop":
            return "zero_gain"
        if node.optimal[0].gain < self.setting("min_impurity_decrease", 0) * self.unit:
            return "min_impurity_decrease"
        return None

    def new_node(self, rows, depth):
        node = Node(rows, depth)
        node.stop = self.reason_to_stop(node)
        return node

    def split(self, node):
        question = node.optimal[0]
        ways = {row: question.ask(row.x) for row in node.rows if question.ask(row.x) is not None}
        lead = sum(row.w if ways[row] else -row.w for row in ways)
        node.default = question.missing or ("left" if lead >= 0 else "right")
        if self.by_surrogate:
            node.surrogates = self.surrogates(node, ways)
        node.children = ([], [])
        for row in node.rows:
            node.child(row.x).append(row)
        node.children = tuple(self.new_node(rows, node.depth + 1) for rows in node.children)

    def fit(self):
        self.total = weight(self.rows)
        self.root = self.new_node(self.rows, 0)
        leaves = [self.root]
        while ready := [leaf for leaf in leaves if not leaf.stop]:
            node = max(ready, key=lambda leaf: leaf.optimal[0].gain)
            if len(leaves) == self.setting("max_leaf_nodes"):
                node.stop = "max_leaf_nodes"
            else:
                self.split(node)
                leaves = [leaf for leaf in leaves if leaf is not node] + list(node.children)
        self.subtrees = self.subtrees_at(self.root)
        self.grown = self.subtrees[-1]

    # Pruning

    def subtrees_at(self, node):
        found = [Subtree(frozenset([node]), self.risk(node.rows, self.prune_risk))]
        if node.children:
            pairs = product(*map(self.subtrees_at, node.children))
            found += [Subtree(a.leaves | b.leaves, a.risk + b.risk) for a, b in pairs]
        return found

    def subtree(self, alpha):
        """T(alpha): of all subtrees that cost least, the one that is smaller than the others."""
        costs = [tree.risk + alpha * len(tree.leaves) for tree in self.subtrees]
        least = min(costs)
        best = [tree for tree, cost in zip(self.subtrees, costs, strict=True) if cost == least]
        return replace(min(best, key=lambda tree: len(tree.leaves)), alpha=alpha)

    def path(self):
        """The corners of the lower envelope of all subtrees' costs. No link is looked at."""
        path = [self.subtree(Fraction(0))]
        while (size := len(path[-1].leaves)) > 1:
            smaller = [tree for tree in self.subtrees if len(tree.leaves) < size]
            crossings = [(t.risk - path[-1].risk) / (size - len(t.leaves)) for t in smaller]
            path.append(self.subtree(min(crossings)))
        return path

    def links(self, tree):
        links = {}
        for node in set(tree.nodes(self.root)) - tree.leaves:
            leaves = tree.leaves.intersection(tree.nodes(node))
            below = sum(self.risk(leaf.rows, self.prune_risk) for leaf in leaves)
            links[node] = (self.risk(node.rows, self.prune_risk) - below) / (len(leaves) - 1)
        return links

    def result(self):
        """The tree that `ccp_alpha` or `cp` asks for, or T_max."""
        if (cp := self.setting("cp")) is not None:
            return self.subtree(cp * self.subtrees[0].risk)
        alpha = self.setting("ccp_alpha")
        return self.grown if alpha is None else self.subtree(alpha * self.prune_unit)

    # Choosing a tree

    def output_loss(self, row, leaf, o):
        kind, value = self.settings.get("cv_loss"), self.value(leaf.rows, o)
        if not self.classifies:
            value += self.setting("base_score", 0)
            return abs(row.y[o] - value) if kind == "absolute" else (row.y[o] - value) ** 2
        truth = int(row.y[o])
        if kind != "class_probability":
            return self.q[truth] * self.costs[truth][value]
        shares = enumerate(self.shares(leaf.rows, o))
        return self.q[truth] * sum((int(k == truth) - p) ** 2 for k, p in shares)

    def losses(self, tree, rows):
        leaves = [(row, tree.leaf(self.root, row.x)) for row in rows]
        return [(r.w, mean([self.output_loss(r, t, o) for o in self.outputs])) for r, t in leaves]

    def cross_validate(self):
        alphas = [tree.alpha for tree in self.path()]
        losses = [[] for _ in alphas]
        for fold in {row.fold for row in self.rows}:
            part = copy(self)
            part.rows = [row for row in self.rows if row.fold != fold]
            part.fit()
            path = part.path()
            trees = [
                [t for t in path if t.alpha * t.alpha <= a * b][-1] for a, b in pairwise(alphas)
            ]
            for found, tree in zip(losses, [*trees, path[-1]], strict=True):
                found += part.losses(tree, [row for row in self.rows if row.fold == fold])
        return self.select(losses)

    def validate(self, problem):
        rows = [self.with_class_weight(row) for row in self.read(problem)]
        return self.select([self.losses(tree, rows) for tree in self.path()])

    def select(self, losses):
        """The (risk, SE²) of each tree of the path, the best tree and the chosen one."""
        rows = []
        for pairs in losses:
            n = sum(w for w, _ in pairs)
            risk = sum(w * e for w, e in pairs) / n
            rows.append((risk, (sum(w * e * e for w, e in pairs) / n - risk**2) / n))
        least = min(risk for risk, _ in rows)
        best = max(j for j, (risk, _) in enumerate(rows) if risk == least)
        allowance = self.setting("se_rule", 1) ** 2 * rows[best][1]
        chosen = max(j for j, (risk, _) in enumerate(rows) if (risk - least) ** 2 <= allowance)
        return rows, best, chosen

    # Importance

    def importances(self, tree):
        """Each column's decrease, and its importance in rpart's sense."""
        decreases, credits = ([Fraction(0)] * len(self.kinds) for _ in range(2))
        for node in set(tree.nodes(self.root)) - tree.leaves:
            question = node.optimal[0]
            below = sum(self.risk(child.rows) for child in node.children)
            decreases[question.column] += self.risk(node.rows) - below
            credits[question.column] += question.gain * self.total
            for surrogate in node.surrogates:
                credits[surrogate.column] += question.gain * self.total * surrogate.adjusted
        return decreases, credits


def seeded_folds(count, folds, seed, labels=None):
    """Each row's fold by [select.folds]; stratified if `labels` are given."""
    order, x = list(range(count)), seed % 2147483646 + 1
    for i in range(count - 1, 0, -1):
        x = 48271 * x % 2147483647
        order[i], order[x % (i + 1)] = order[x % (i + 1)], order[i]
    if labels:
        order.sort(key=labels.__getitem__)
    return [order.index(row) % folds for row in range(count)]
