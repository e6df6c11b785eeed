"""The pruning path, the choice of a tree on it, and the importance of the columns."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from refcart.exact import Exact, Number, SquareRoot, compare_square, divide, simplify
from refcart.reference.nodes import Output, Problem, Row, label, risk, shares, total, value
from refcart.reference.splits import as_scored, decrease, surrogates
from refcart.reference.trees import Nodes, TreeNode, grow, leaf_of, leaves

# Pruning


class Link(NamedTuple):
    """An inner node, by its index in T_max, and its g_k(t)."""

    node: int
    strength: Exact


@dataclass(frozen=True)
class Step:
    """T_k, with α_k, its number of leaves and R(T_k)."""

    alpha: Exact
    leaves: int
    risk: Exact
    cp: Number
    links: list[Link] = field(repr=False)
    nodes: Nodes = field(repr=False)


def pruning_risks(problem: Problem, tree: Nodes) -> dict[str, Exact]:
    """R(t) of each node, by `prune_risk` [prune.risk]"""
    return {t: risk(problem, node.rows, problem.settings.prune_risk) for t, node in tree.items()}


def first_tree(tree: Nodes, R: dict[str, Exact]) -> Nodes:
    """T_0: T_max without the branches that lower no risk [prune.first-tree]"""
    return cut(tree, [t for t, g in link_strengths(tree, R).items() if g == 0])


def link_strengths(tree: Nodes, R: dict[str, Exact]) -> dict[str, Exact]:
    """g(t) = (R(t) - R(branch at t)) / (leaves of that branch - 1) [prune.link-strength]"""
    branches = {t: leaves(tree, t) for t, node in tree.items() if node.split}
    return {
        t: simplify(R[t] - total(R[leaf] for leaf in branch)) / (len(branch) - 1)
        for t, branch in branches.items()
    }


def cut(tree: Nodes, tops: list[str]) -> Nodes:
    """The subtree in which the nodes at `tops` are leaves."""
    return {
        t: TreeNode(node.rows, stop="pruned") if t in tops else node
        for t, node in tree.items()
        if not any(t != top and t.startswith(top) for top in tops)
    }


def pruning_path(problem: Problem, grown: Nodes) -> list[Step]:
    """α_(k+1) is the least g_k(t), and all nodes that have it are cut [prune.weakest-link]"""
    R, index = pruning_risks(problem, grown), {t: i for i, t in enumerate(grown)}
    alpha: Exact = Fraction(0)
    tree, path = first_tree(grown, R), []
    while True:
        g, ends = link_strengths(tree, R), leaves(tree)
        links = [Link(index[t], g[t]) for t in g]
        cp = complexity_parameter(alpha, R[min(grown)])
        path.append(Step(alpha, len(ends), total(R[t] for t in ends), cp, links, tree))
        if not g:
            return path
        alpha = min(g.values())
        tree = cut(tree, [t for t in g if g[t] == alpha])


def subtree_at(path: list[Step], alpha: Exact) -> Nodes:
    """T(α) is T_k for α_k <= α < α_(k+1) [prune.subtree]"""
    return [step for step in path if step.alpha <= alpha][-1].nodes


def complexity_parameter(alpha: Exact, root_risk: Exact) -> Number:
    """cp = α / R(root), and 0 where α is [prune.cp]"""
    return divide(alpha, root_risk) if alpha else alpha


def pruning_alpha(problem: Problem) -> Exact | None:
    """The α that the settings prune at, if any: `ccp_alpha`, or cp · R(root) [prune.cp]"""
    settings = problem.settings
    if settings.cp is None:
        return settings.ccp_alpha
    return simplify(settings.cp * risk(problem, problem.rows, settings.prune_risk))


# Choosing a tree


class Estimate(NamedTuple):
    """R_cv and SE² of one tree of the path."""

    risk: Fraction
    se_squared: Fraction

    @property
    def se(self) -> SquareRoot:
        return SquareRoot(self.se_squared)


class Selection(NamedTuple):
    """An estimate for each tree of the path, and the indices of two of those trees."""

    rows: tuple[Estimate, ...]
    best: int
    chosen: int


def drawn_folds(rows: list[Row], V: int, seed: int, stratify: bool) -> list[list[Row]]:
    """Shuffle the rows, and deal them to V folds [select.folds]"""
    order, x = list(rows), seed % 2147483646 + 1
    for i in range(len(order) - 1, 0, -1):
        x = 48271 * x % 2147483647
        order[i], order[x % (i + 1)] = order[x % (i + 1)], order[i]
    if stratify:
        order.sort(key=lambda row: row.y)
    return [order[fold::V] for fold in range(V)]


def without(problem: Problem, fold: list[Row]) -> Problem:
    """The other rows, with the whole table's class weights, q_k and a_k [select.fold-trees]"""
    return replace(problem, rows=[row for row in problem.rows if row not in fold])


def fold_trees(training: Problem, path: list[Step]) -> list[Nodes]:
    """For each T_j, the fold's T(√(α_j α_(j+1))); for the last, its root [select.fold-trees]"""
    own = pruning_path(training, grow(training, training.rows))
    trees = [
        [step for step in own if compare_square(step.alpha, a.alpha, b.alpha) <= 0][-1].nodes
        for a, b in pairwise(path)
    ]
    return [*trees, own[-1].nodes]


def output_loss(problem: Problem, leaf: list[Row], row: Row, output: Output) -> Fraction:
    """The loss of a held-out row in one output [select.loss]"""
    kind, y = problem.settings.cv_loss, row.y[output.position]
    if not output.classes:
        error: Fraction = y - problem.settings.base_score - value(problem, leaf, output)
        return abs(error) if kind == "absolute" else error**2
    if kind == "class_probability":
        p = shares(leaf, output, output.q)
        return output.q[int(y)] * sum((int(y == k) - p_k) ** 2 for k, p_k in enumerate(p))
    return output.q[int(y)] * output.L[int(y)][label(leaf, output)]


def loss(problem: Problem, tree: Nodes, row: Row) -> Fraction:
    """e: the mean over the outputs, at the leaf that the row reaches [select.loss]"""
    leaf = tree[leaf_of(tree, row.x)].rows
    losses = [output_loss(problem, leaf, row, output) for output in problem.outputs]
    return Fraction(sum(losses), len(losses))


def estimate(losses: list[tuple[Fraction | int, Fraction]]) -> Estimate:
    """From each row's pair (w, e) [select.risk] [select.standard-error]"""
    N = Fraction(sum(w for w, _ in losses))
    R_cv = sum(w * e for w, e in losses) / N
    return Estimate(R_cv, se_squared=(sum(w * e**2 for w, e in losses) / N - R_cv**2) / N)


def select(estimates: list[Estimate], k: Fraction) -> Selection:
    """The smallest tree of least R_cv [select.best], and within k SE of that [select.se-rule]"""
    least = min(each.risk for each in estimates)
    best = max(j for j, each in enumerate(estimates) if each.risk == least)
    allowed = k**2 * estimates[best].se_squared
    chosen = max(j for j, each in enumerate(estimates) if (each.risk - least) ** 2 <= allowed)
    return Selection(tuple(estimates), best, chosen)


def cross_validate(problem: Problem, path: list[Step], folds: list[list[Row]]) -> Selection:
    """Each row is predicted by the trees that were grown without its fold [select.fold-trees]"""
    losses: list[list[tuple[Fraction | int, Fraction]]] = [[] for _ in path]
    for fold in folds:
        for j, tree in enumerate(fold_trees(without(problem, fold), path)):
            losses[j] += [(row.w, loss(problem, tree, row)) for row in fold]
    return select([estimate(each) for each in losses], problem.settings.se_rule)


def validate(problem: Problem, path: list[Step], rows: list[Row]) -> Selection:
    """Each T_j itself predicts the rows of a validation set [select.validation]"""
    losses = [[(row.w, loss(problem, step.nodes, row)) for row in rows] for step in path]
    return select([estimate(each) for each in losses], problem.settings.se_rule)


# Importance


def decrease_importance(problem: Problem, tree: Nodes) -> list[Exact]:
    """Each column's sum of R(t) - R(left) - R(right) [importance.decrease]"""
    splits = [(t, split) for t, split, _ in tree.values() if split]
    return [
        total(decrease(problem, t, split) for t, split in splits if split.column == column)
        for column in range(len(problem.columns))
    ]


def share_importance(problem: Problem, tree: Nodes) -> list[Number]:
    """The decreases over their total, or 0 if that is 0 [importance.decrease]"""
    decreases = decrease_importance(problem, tree)
    return [divide(each, total(decreases)) if each else each for each in decreases]


def surrogate_importance(problem: Problem, tree: Nodes) -> list[Exact]:
    """ΔR · W(root) for a split, and that times `adjusted` for a surrogate [importance.surrogate]"""
    credits: list[list[Exact]] = [[] for _ in problem.columns]
    for t, split in ((t, split) for t, split, _ in tree.values() if split):
        split = as_scored(problem, split)
        credit = decrease(problem, t, split) * problem.root_weight
        credits[split.column].append(credit)
        for surrogate in surrogates(problem, t, split)[: problem.settings.max_surrogates]:
            credits[surrogate.split.column].append(credit * surrogate.adjusted)
    return [total(each) for each in credits]
