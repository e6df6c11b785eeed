"""Quantities of a whole tree: predictions, errors, importances and surrogates [claim.model]."""

from dataclasses import replace
from fractions import Fraction

from refcart.cart.growing.surrogates import SurrogateFinder, with_surrogates
from refcart.cart.importance import decrease_importance, surrogate_importance
from refcart.cart.pruning.path import Shape, depths, top_down
from refcart.cart.splits import Split, Surrogate
from refcart.cart.tree import Summary
from refcart.errors import InputError, one_of
from refcart.exact import simplify
from refcart.libraries.defaults import importance_like
from refcart.worked.claims import formulas, nodes
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.pruning import scaled, subtree
from refcart.worked.claims.splits import column_named
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.results import NotInTree, Result, Uncheckable
from refcart.worked.risk_tree import leaves_below

_IMPORTANCES = ("decrease", "surrogate")


def _shape(context: ClaimContext) -> Shape:
    return subtree(context) or context.tree.whole_shape


def _leaves(context: ClaimContext) -> list[Summary]:
    """The leaves of the claim's own split or counts, or else of the tree."""
    claim = context.claim
    if claim.split is not None or claim.lists_children:
        return [Summary(context.sample, rows) for rows in context.division.children]
    if context.is_inline or (claim.where and not context.in_tree):
        return [formulas.summary(context.sample, context.rows)]
    sample, rows = context.tree.known_sample, context.tree.rows
    leaves = leaves_below(_shape(context), context.node)
    return [Summary(sample, rows[leaf]) for leaf in leaves if len(rows[leaf])]


def accuracy(context: ClaimContext) -> FormulaStep:
    if not (leaves := _leaves(context)):
        raise Uncheckable("The node is empty.")
    right = sum(leaf.tally.sums[leaf.sample.criterion.value(leaf.tally)] for leaf in leaves)
    return FormulaStep("accuracy", Fraction(right, sum(leaf.tally.weight for leaf in leaves)))


def error_rate(context: ClaimContext) -> FormulaStep:
    return FormulaStep.of("error_rate", lambda share: 1 - share, accuracy(context))


def residual_deviance(context: ClaimContext) -> FormulaStep:
    parts = (formulas.deviance(leaf.sample, leaf.rows) for leaf in _leaves(context))
    return FormulaStep.of("residual_deviance", formulas.total, *parts)


def residual_mean_deviance(context: ClaimContext) -> FormulaStep:
    weights = [leaf.weight for leaf in _leaves(context)]
    if (freedom := sum(weights) - len(weights)) <= 0:
        raise Uncheckable("There are no more rows than leaves.")
    total = residual_deviance(context)
    return FormulaStep.of("residual_mean_deviance", lambda value: value / freedom, total)


def depth(context: ClaimContext) -> FormulaStep:
    """Of the node, if the claim names one; otherwise of the tree's deepest leaf."""
    of_nodes = depths(_shape(context))
    if context.claim.node is None and not context.claim.where:
        return FormulaStep("depth", Fraction(max(of_nodes.values())))
    if context.node not in of_nodes:
        raise NotInTree("The node has been pruned away by then.")
    return FormulaStep("depth", Fraction(of_nodes[context.node]))


def prediction(context: ClaimContext) -> FormulaStep | Result:
    """The label or the value of the leaf that `row` reaches; with `class`, that class's share."""
    shape = _shape(context)
    leaf = context.with_rows(context.tree.rows[next(t for t in context.row_path if not shape[t])])
    if context.claim.label is not None:
        if context.settings.task == "regression":
            raise InputError("A regression tree has no classes.")
        return nodes.share(leaf)
    if context.settings.task == "classification":
        return nodes.label(leaf)
    return FormulaStep("mean", formulas.summary(leaf.sample, leaf.rows).value)


def importance(context: ClaimContext) -> FormulaStep:
    """By default it is a share, as in scikit-learn; or with surrogates a total, as in rpart."""
    by = one_of("by", context.claim.by or importance_like(context.shared.file.like), _IMPORTANCES)
    sample, model, shape = context.sample, context.tree.model, _shape(context)
    inner = (model.nodes[node] for node in top_down(shape) if shape[node])
    splits = [(node.measured.rows, node.split) for node in inner if node.split]
    weight = sample.root_weight
    if by == "decrease":
        totals = decrease_importance(sample, sample.table.X, splits)
    else:
        splits = [
            (rows, replace(split, surrogates=with_surrogates(sample, rows, split).surrogates))
            for rows, split in splits
        ]
        totals = [each / weight for each in surrogate_importance(sample, sample.table.X, splits)]
    step = FormulaStep(
        "importance", simplify(totals[column_named(context, context.need("column"))])
    )
    scale = context.claim.scale or ("relative" if by == "decrease" else "total")
    return scaled(step, scale, weight, formulas.total(*totals))


def _split(context: ClaimContext, text: str) -> Split:
    if (split := context.question(text).split) is None:
        raise InputError(f"{text!r} must be a threshold or a set of levels.")
    return split


def _surrogate(context: ClaimContext) -> Surrogate:
    """The claim's surrogate for its `split`, or else for the tree's split at the node."""
    if context.claim.split is not None:
        primary = _split(context, context.claim.split)
    elif (primary := context.tree.model.nodes[context.node].split) is None:  # type: ignore[assignment]
        raise NotInTree("The node is a leaf.")
    finder, text = SurrogateFinder(context.sample, context.rows, primary), context.need("surrogate")
    if not (finder.left and finder.right):
        raise Uncheckable("The split sends all the rows one way.")
    if (question := context.question(text)).sides is None:
        if best := finder.best_on(question.column):
            return best
        raise NotInTree(f"No split on {text} agrees more than sending every row one way does.")
    split = _split(context, text)
    return max(map(finder.measure, (split, _reversed(split))), key=lambda each: each.agreement)


def _reversed(split: Split) -> Split:
    if split.levels is None:
        return replace(split, op=split.sign("right"))  # type: ignore[arg-type]
    return replace(split, levels=split.right_levels, right_levels=split.levels)


def agreement(context: ClaimContext) -> FormulaStep:
    return FormulaStep("agreement", _surrogate(context).agreement)


def adjusted_agreement(context: ClaimContext) -> FormulaStep:
    return FormulaStep("adjusted_agreement", _surrogate(context).adjusted)
