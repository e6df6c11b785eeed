"""A model of how rpart gives each node a complexity, and from those its pruning and cp table."""

from collections.abc import Sequence
from fractions import Fraction

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.pruning.cp_stop import Exceeds, comparison, finished_branches
from refcart.auditing.pruning.subtree import indices_in
from refcart.auditing.results.departures import is_within
from refcart.auditing.results.findings import Finding
from refcart.auditing.ties.choices import Choose, Outcomes
from refcart.cart.pruning.path import Shape, top_down
from refcart.exact import Exact
from refcart.formats.reading import read_number

_MOST_ROUNDINGS = 64


def complexities(
    shape: Shape, risks: Sequence[Exact], alpha: Exact, exceeds: Exceeds, stops_early: bool
) -> dict[int, Exact]:
    """The α at which rpart prunes each split that it keeps."""
    branches = finished_branches(
        0, shape.__getitem__, risks.__getitem__, alpha, exceeds, stops_early
    )
    kept: dict[int, Exact] = {}
    caps = {0: branches[0].complexity}
    for node in top_down(shape):
        if node in caps and branches[node].splits:
            kept[node] = min(caps[node], branches[node].complexity)
            caps |= dict.fromkeys(shape[node] or (), kept[node])
    return kept


def _reproduces(context: DefectContext, stops_early: bool) -> bool:
    """Whether the model gives the pruned tree, and every CP and size in the table."""
    case, grown = context.case, context.grown
    if not grown.is_sound or (indices := indices_in(context.tree, grown)) is None:
        return False
    risks = [grown.options(index).node.prune_risk for index in range(len(grown.nodes))]
    inner = {twin for index, twin in indices.items() if context.tree.shape[index]}
    slack = case.arithmetic.alpha_slack
    # A constant node's sum of squares can be rounded above 0, and then its split is seen to stay.
    for node in reversed(grown.order):
        if node in inner and not risks[node] and not case.alpha:
            below = sum((risks[child] for child in grown.shape[node] or ()), Fraction(0))
            risks[node] = below + slack / 2**40

    def run(choose: Choose) -> bool:
        exceeds = comparison(choose, slack)
        kept = complexities(grown.shape, risks, case.alpha or Fraction(0), exceeds, stops_early)
        return (case.alpha is None or kept.keys() == inner) and _gives_table(context, kept, slack)

    return any(Outcomes(run, _MOST_ROUNDINGS))


def _gives_table(context: DefectContext, kept: dict[int, Exact], slack: Fraction) -> bool:
    """Whether these complexities give the CPs and sizes in the reported table."""
    if not (steps := context.case.answer.path):
        return True
    alphas = [read_number(step.alpha) for step in steps[1:]]
    rows = [
        (a, s.leaves) for a, s in zip(alphas, steps[1:], strict=True) if isinstance(a, Fraction)
    ]

    def leaves_at(alpha: Exact) -> int:
        return 1 + sum(complexity > alpha for complexity in kept.values())

    def near(value: Exact, others: Sequence[Exact]) -> bool:
        return any(is_within(value, other, other, slack) for other in others)

    return (
        len(rows) == len(alphas)
        and all(near(complexity, [alpha for alpha, _ in rows]) for complexity in kept.values())
        and all(alpha <= slack or near(alpha, list(kept.values())) for alpha, _ in rows)
        and all(
            alpha <= slack or leaves_at(alpha + slack) <= (leaves or 0) <= leaves_at(alpha - slack)
            for alpha, leaves in rows
        )
    )


def _is_about_pruning(finding: Finding) -> bool:
    return finding.rule.startswith("prune.") and finding.cause.startswith("pruned-too")


def low_cp(context: DefectContext, finding: Finding) -> bool:
    """A node's CP can be too low, as only its two children are allowed to collapse first.

    Growth stops early at the cp of the fit, but not at one that `prune()` was given later.
    """
    stops_early = (True, False)
    return _is_about_pruning(finding) and any(context.once(_reproduces, s) for s in stops_early)
