"""The pruning path, and cross-validation along it."""

import math
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

from .growth import Growth, is_leaf, walk


@dataclass
class Step:
    alpha: float
    leaves: int
    risk: float
    cut: frozenset


class Pruning(Growth):
    def pruning_risk(self, node):
        return self.risk(node.rows, None if self.prune_risk == "criterion" else self.prune_risk)

    def branches(self, root, cut, risks):
        """The leaves and the risk of the branch at each node."""
        branches = {}
        for node in reversed(list(walk(root, cut))):
            if is_leaf(node, cut):
                branches[node] = 1, risks[node]
            else:
                left, right = (branches[child] for child in node.children)
                branches[node] = left[0] + right[0], left[1] + right[1]
        return branches

    def strength(self, risk, leaves, branch_risk):
        return (risk - branch_risk) / (leaves - 1)

    def links(self, branches, risks):
        return {
            node: self.strength(risks[node], *branch)
            for node, branch in branches.items()
            if branch[0] > 1
        }

    def weakest(self, links, least):
        # Written so that a NaN goes too.
        return {node for node, strength in links.items() if not strength > least}

    def record(self, steps, step):
        if steps and not step.alpha > steps[-1].alpha:
            step.alpha = steps.pop().alpha
        steps.append(step)

    def path(self, root):
        risks = {node: self.pruning_risk(node) for node in walk(root)}
        steps, alpha, cut = [], 0.0, frozenset()
        while True:
            branches = self.branches(root, cut, risks)
            self.record(steps, Step(alpha, *branches[root], cut))
            if not (links := self.links(branches, risks)):
                return steps
            alpha = min(links.values())
            cut |= self.weakest(links, alpha)

    def step_at(self, steps, alpha):
        return [steps[0], *(step for step in steps if step.alpha <= alpha)][-1]

    def asked_alpha(self, steps):
        return self.ccp_alpha if self.cp is None else self.cp * steps[-1].risk

    def asked_cut(self, root, steps):
        alpha = self.asked_alpha(steps)
        return frozenset() if alpha is None else self.step_at(steps, alpha).cut


class Selection(Pruning):
    def typical_alphas(self, steps):
        means = [math.sqrt(a.alpha) * math.sqrt(b.alpha) for a, b in pairwise(steps)]
        return [*means, math.inf]

    def trained_on(self, rows):
        part = copy(self)
        part.rows, part.total = rows, self.weight(rows)
        return part

    def training_rows(self, fold):
        return [row for row in self.rows if row.fold != fold]

    def folds(self):
        return sorted({row.fold for row in self.rows})

    def held_out_loss(self, row, leaf, output):
        truth = row.y[output]
        if not self.classifies:
            error = truth - self.value(leaf.rows, output)
            return abs(error) if self.cv_loss == "absolute" else error * error
        if self.cv_loss == "class_probability":
            loss = self.probability_loss(truth, self.shares(leaf.rows, output))
        else:
            loss = self.held_out_cost(truth, self.label(leaf.rows, output))
        return loss * self.held_out_factor(truth)

    def probability_loss(self, truth, shares):
        return sum(((k == truth) - p) * ((k == truth) - p) for k, p in enumerate(shares))

    def held_out_cost(self, truth, label):
        return self.cost(truth, label)

    def held_out_factor(self, truth):
        return self.factors[truth] if self.factors else 1.0

    def fold_losses(self, fold, alphas):
        """For each alpha, the rows of the fold with their losses."""
        part = self.trained_on(self.training_rows(fold))
        root = part.grow()
        steps = part.path(root)
        for alpha in alphas:
            cut = part.step_at(steps, alpha).cut
            leaves = {r: part.descend(root, cut, r.x)[-1] for r in self.rows if r.fold == fold}
            yield [
                (row, self.over_outputs([part.held_out_loss(row, leaf, o) for o in self.outputs]))
                for row, leaf in leaves.items()
            ]

    def estimate(self, folds):
        losses = [pair for fold in folds for pair in fold]
        risk = sum(row.w * loss for row, loss in losses) / self.total
        spread = sum(row.w * (loss - risk) * (loss - risk) for row, loss in losses) / self.total
        return {"risk": risk, "se_squared": spread / self.sample_size()}

    def sample_size(self):
        return self.total

    def best(self, rows):
        return min(reversed(range(len(rows))), key=lambda j: rows[j]["risk"])

    def allowance(self, rows, best, j):
        return self.se_rule * math.sqrt(rows[best]["se_squared"])

    def within(self, rows, best):
        least = rows[best]["risk"]
        near = [j for j, r in enumerate(rows) if r["risk"] <= least + self.allowance(rows, best, j)]
        return [best, *near]

    def chosen(self, rows, best):
        return max(self.within(rows, best))

    def selection(self, steps):
        alphas = self.typical_alphas(steps)
        by_fold = [self.fold_losses(fold, alphas) for fold in self.folds()]
        rows = [self.estimate(folds) for folds in zip(*by_fold, strict=True)]
        best = self.best(rows)
        return {"rows": rows, "best": best, "chosen": self.chosen(rows, best)}
