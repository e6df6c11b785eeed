"""Faults in class weights, priors and losses."""

from ..cart import Cart
from ..measures import divided
from ..registry import extra_fault


@extra_fault("data.class-weights")
class BalancedByWeight(Cart):
    def balanced(self, rows):
        counts = self.counts(rows, 0)
        present = sum(count > 0 for count in counts)
        return [sum(counts) / (present * count) if count else 0.0 for count in counts]


@extra_fault("data.class-weights")
class ClassWeightReplacesRowWeight(Cart):
    def weigh_classes(self, rows):
        for row in rows if self.class_weight else []:
            row.w = float(row.w > 0)
        super().weigh_classes(rows)


@extra_fault("prior.factors")
class PriorsTakenAsClassWeights(Cart):
    def prior_factors(self):
        if not self.priors:
            return super().prior_factors()
        scale = self.total / sum(self.counts(self.rows, 0, self.priors))
        return [prior * scale for prior in self.priors]


@extra_fault("prior.factors")
class SharesIgnorePriors(Cart):
    def shares(self, rows, output):
        return [divided(count, self.weight(rows)) for count in self.counts(rows, output)]


@extra_fault("prior.loss")
class LossTransposed(Cart):
    def cost(self, truth, label):
        return super().cost(label, truth)


@extra_fault("prior.loss")
class LabelIgnoresLoss(Cart):
    def label(self, rows, output):
        counts = self.counts(rows, output, self.factors)
        return counts.index(max(counts))


@extra_fault("prior.altered")
class PriorsNotAltered(Cart):
    def altered_factors(self):
        return self.factors


@extra_fault("prior.altered")
class AlteredByGreatestLoss(Cart):
    def stakes(self):
        return [max(row) for row in self.loss]


@extra_fault("select.fold-trees")
class PriorsWorkedOutPerFold(Cart):
    def trained_on(self, rows):
        part = super().trained_on(rows)
        if self.priors and all(part.counts(rows, 0)):
            part.factors = part.prior_factors()
            part.altered = part.altered_factors()
        return part
