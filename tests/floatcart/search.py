"""Candidates, the best of them, and surrogates."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

from .measures import Measures, divided


@dataclass
class Split:
    column: int
    threshold: float | None = None
    levels: list | None = None
    right_levels: list | None = None
    op: str = "<="
    missing: str | None = None
    surrogates: list = field(default_factory=list)
    gain: float = 0.0
    merit: float = 0.0
    agreeing: float = 0.0
    agreement: float = 0.0
    adjusted: float = 0.0


def having(rows, column):
    return [row for row in rows if row.x[column] is not None]


def distinct(rows, column):
    return sorted({row.x[column] for row in having(rows, column)})


class Search(Measures):
    def is_categorical(self, column):
        return self.columns[column]["kind"] == "categorical"

    def searched_columns(self, node):
        return range(len(self.columns))

    def threshold(self, column, low, high):
        middle = (low + high) / 2 if math.isfinite(low + high) else low / 2 + high / 2
        return middle if middle < high else low

    def cut_points(self, rows, column):
        """The sizes that the left side can have, of rows in rising order."""
        return [i for i in range(1, len(rows)) if rows[i - 1].x[column] < rows[i].x[column]]

    def cuts(self, rows, column):
        rows = sorted(rows, key=lambda row: row.x[column])
        for i in self.cut_points(rows, column):
            threshold = self.threshold(column, rows[i - 1].x[column], rows[i].x[column])
            yield Split(column, threshold), rows[:i], rows[i:]

    def subsets(self, rows, column):
        levels = distinct(rows, column)
        if self.categorical == "one_vs_rest":
            return [[level] for level in levels] if len(levels) > 2 else [levels[:1]]
        return [
            [level for i, level in enumerate(levels) if mask >> i & 1]
            for mask in range(1, 2 ** len(levels) - 1, 2)
        ]

    def groupings(self, rows, column):
        for levels in self.subsets(rows, column):
            left = [row for row in rows if row.x[column] in levels]
            right = [row for row in rows if row.x[column] not in levels]
            if left and right:
                yield Split(column, None, levels, distinct(right, column)), left, right

    def candidates(self, rows, column):
        present = having(rows, column)
        absent = [row for row in rows if row.x[column] is None]
        found = (self.groupings if self.is_categorical(column) else self.cuts)(present, column)
        if not absent or self.missing == "surrogate":
            return list(found)
        sided = [each for candidate in found for each in self.sides(*candidate, absent)]
        return sided + self.present_against_missing(present, absent, column)

    def sides(self, split, left, right, absent):
        return [
            (replace(split, missing="right"), left, right + absent),
            (replace(split, missing="left"), left + absent, right),
        ]

    def present_against_missing(self, present, absent, column):
        split = Split(column, math.inf, missing="right")
        if self.is_categorical(column):
            split = Split(column, None, distinct(present, column), [], missing="right")
        return [(split, present, absent)] if present else []

    def size(self, rows):
        return self.weight(rows) if self.limits == "weight" else len(rows)

    def large_enough(self, child):
        return self.size(child) >= self.min_samples_leaf

    def heavy_enough(self, child):
        return self.weight(child) >= self.min_weight_fraction_leaf * self.total

    def has_deviance(self, child):
        return all(any(row.y[output] > 0 for row in child) for output in self.outputs)

    def admissible(self, left, right):
        return all(
            self.large_enough(child)
            and (not self.min_weight_fraction_leaf or self.heavy_enough(child))
            and (self.criterion != "poisson" or self.has_deviance(child))
            for child in (left, right)
        )

    def gain(self, risk, left, right):
        return risk - self.risk(left) - self.risk(right)

    def merit(self, gain, left, right):
        if self.criterion != "twoing":
            return gain
        return self.over_outputs(
            [
                self.twoing_merit(*(self.counts(rows, o, self.altered) for rows in (left, right)))
                for o in self.outputs
            ]
        )

    def twoing_merit(self, left, right):
        a, b = sum(left), sum(right)
        apart = sum(abs(divided(x, a) - divided(y, b)) for x, y in zip(left, right, strict=True))
        return divided(a, a + b) * b / self.total * apart * apart / 4

    def scored(self, node, column):
        judged = having(node.rows, column) if self.missing == "surrogate" else node.rows
        risk = self.risk(judged) if judged else 0.0
        splits = []
        for split, left, right in self.candidates(node.rows, column):
            if self.admissible(left, right):
                split.gain = self.gain(risk, left, right)
                split.merit = self.merit(split.gain, left, right)
                splits.append(split)
        return splits

    def choose(self, node, splits):
        return max(splits, key=lambda split: split.merit)

    def best_split(self, node):
        splits = [split for c in self.searched_columns(node) for split in self.scored(node, c)]
        return self.choose(node, splits) if splits else None

    def answer(self, split, x):
        """Whether the question sends the cells `x` left; None if it cannot place them."""
        value = x[split.column]
        if value is None:
            return None
        if split.levels is None:
            return (value <= split.threshold) == (split.op == "<=")
        return True if value in split.levels else False if value in split.right_levels else None

    def place_missing(self, split, rows):
        """Complete a split with what it does for a row that it cannot place."""
        placed = [(row, self.answer(split, row.x)) for row in having(rows, split.column)]
        left = [row for row, yes in placed if yes]
        right = [row for row, yes in placed if not yes]
        split.missing = split.missing or self.larger_side(left, right)
        if self.missing == "surrogate" and left and right:
            split.surrogates = self.surrogates(split, rows, left, right)

    def larger_side(self, left, right):
        return "left" if self.weight(left) >= self.weight(right) else "right"

    def surrogates(self, split, rows, left, right):
        offers = [
            self.grouping_offer(column, left, right)
            if self.is_categorical(column)
            else self.cut_offer(column, rows, left, right)
            for column in range(len(self.columns))
            if column != split.column
        ]
        majority, minority = sorted([self.weight(left), self.weight(right)], reverse=True)
        offers = [offer for offer in offers if offer and self.beats(offer.agreeing, majority)]
        for offer in offers:
            offer.agreement = offer.agreeing / (majority + minority)
            offer.adjusted = divided(offer.agreeing - majority, minority)
        return self.ranked(offers)[: self.max_surrogates]

    def beats(self, agreeing, majority):
        return agreeing > majority

    def ranked(self, offers):
        return sorted(offers, key=lambda offer: -offer.agreeing)

    def cut_offer(self, column, rows, left, right):
        offers = [
            self.offer(Split(column, self.threshold(column, low, high), op=op), left, right)
            for low, high in pairwise(distinct(rows, column))
            for op in self.surrogate_ops
        ]
        return max(filter(None, offers), key=lambda offer: offer.agreeing, default=None)

    surrogate_ops = ("<=", ">")

    def grouping_offer(self, column, left, right):
        split = Split(column, None, [], [])
        for level in distinct(left + right, column):
            a, b = (self.weight([r for r in s if r.x[column] == level]) for s in (left, right))
            goes_left = a > b if a != b else self.larger_side(left, right) == "left"
            (split.levels if goes_left else split.right_levels).append(level)
        return self.offer(split, left, right)

    def offer(self, split, left, right):
        answers = {row: self.answer(split, row.x) for row in left + right}
        sent = list(answers.values())
        if min(sent.count(True), sent.count(False)) < self.min_samples_surrogate:
            return None
        split.agreeing = self.agreeing_weight(answers, left, right)
        return split

    def agreeing_weight(self, answers, left, right):
        agreeing = [row for row in left if answers[row] is True]
        return self.weight(agreeing + [row for row in right if answers[row] is False])

    def goes_left(self, split, x):
        for question in (split, *split.surrogates):
            if (yes := self.answer(question, x)) is not None:
                return yes
        return split.missing == "left"
