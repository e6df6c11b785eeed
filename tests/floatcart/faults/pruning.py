"""Faults in the path and in pruned trees."""

from dataclasses import replace

from ..cart import Cart
from ..growth import walk
from ..registry import extra_fault, fault


@fault("prune.link-strength")
class StrengthOverLeaves(Cart):
    def strength(self, risk, leaves, branch_risk):
        return (risk - branch_risk) / leaves


@fault("prune.link-strength")
class StrengthNotDivided(Cart):
    def strength(self, risk, leaves, branch_risk):
        return risk - branch_risk


@fault("prune.link-strength")
class StrengthsNeverUpdated(Cart):
    def links(self, branches, risks):
        root = next(node for node in branches if not node.parent)
        first = super().links(self.branches(root, frozenset(), risks), risks)
        return {node: first[node] for node in super().links(branches, risks)}


@fault("prune.link-strength")
class RootIsPrunedLast(Cart):
    def links(self, branches, risks):
        links = super().links(branches, risks)
        return {node: strength for node, strength in links.items() if node.parent} or links


@fault("prune.weakest-link")
class PrunesOnlyTwigs(Cart):
    def links(self, branches, risks):
        return {n: g for n, g in super().links(branches, risks).items() if branches[n][0] == 2}


@fault("prune.weakest-link")
class MergesNearLinks(Cart):
    def weakest(self, links, least):
        return super().weakest(links, least + abs(least) * 1e-6)


@fault("prune.weakest-link")
class PathOmitsRoot(Cart):
    def path_document(self, steps):
        return super().path_document(steps[:-1] or steps)


@fault("prune.weakest-link")
class TiedLinksKeepFirstTree(Cart):
    def weakest(self, links, least):
        return {next(node for node, strength in links.items() if not strength > least)}

    def record(self, steps, step):
        if not steps or step.alpha > steps[-1].alpha or step.leaves == 1 or not step.alpha:
            super().record(steps, step)


@fault("prune.first-tree")
class PathStartsFromFullTree(Cart):
    def record(self, steps, step):
        if not steps or step.alpha > 0:
            super().record(steps, step)


@fault("prune.risk")
class PathRiskIncludesAlpha(Cart):
    def path_document(self, steps):
        return super().path_document([replace(s, risk=s.risk + s.alpha * s.leaves) for s in steps])


@fault("prune.risk")
class PruningRiskByRows(Cart):
    def pruning_risk(self, node):
        scale = self.total / self.weight(node.rows) * len(node.rows) / len(self.rows)
        return super().pruning_risk(node) * scale


@fault("prune.risk")
class PrunesByErrorsUndeclared(Cart):
    def pruning_risk(self, node):
        return self.risk(node.rows, "misclassification" if self.classifies else None)


@extra_fault("prune.risk")
class PruneRiskIgnored(Cart):
    def pruning_risk(self, node):
        return self.risk(node.rows)


@extra_fault("prune.subtree")
class BreakpointKeepsLargerTree(Cart):
    def asked_cut(self, root, steps):
        if not (alpha := self.asked_alpha(steps)):
            return super().asked_cut(root, steps)
        return self.step_at([steps[0], *(s for s in steps if s.alpha != alpha)], alpha).cut


@extra_fault("prune.subtree")
class PrunesOneStepTooFar(Cart):
    def asked_cut(self, root, steps):
        if (alpha := self.asked_alpha(steps)) is None:
            return frozenset()
        return next((step for step in steps if step.alpha >= alpha), steps[-1]).cut


@extra_fault("prune.subtree")
class AlphaStopsGrowth(Cart):
    withholds = ("unpruned",)

    def asked_cut(self, root, steps):
        if (alpha := self.asked_alpha(steps)) is None:
            return frozenset()
        weak = {node for node in walk(root) if node.children and node.split.gain <= alpha}
        return super().asked_cut(root, steps) | weak


@extra_fault("prune.subtree")
class PrunedTreeKeepsWeakTwigs(Cart):
    withholds = ("unpruned", "path")

    def asked_cut(self, root, steps):
        return super().asked_cut(root, steps) - {node for node in walk(root) if node.depth == 2}


@extra_fault("prune.cp")
class CpTakenAsAlpha(Cart):
    def asked_alpha(self, steps):
        return self.ccp_alpha if self.cp is None else self.cp


@fault("prune.weakest-link")
class AlphasToTenDecimals(Cart):
    def path_document(self, steps):
        return super().path_document([replace(s, alpha=round(s.alpha, 10)) for s in steps])


@fault("prune.link-strength")
class BranchesOfAtMostEightLeaves(Cart):
    def strength(self, risk, leaves, branch_risk):
        return super().strength(risk, min(leaves, 8), branch_risk)
