"""The rounding bounds on sums of a whole tree's risks [bound.path].

They need the error of every node, which is slow to compute. So a check first tries a rough bound,
and asks for these only if that leaves its result open.
"""

from fractions import Fraction

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.following import Followed
from refcart.exact import enclose
from refcart.exact.sums import deferred_total

_MARGIN = 2**10
"""No node's error is this many times the bound that holds for every part of the root."""


def total_error(tree: Followed, pruning: bool) -> Fraction:
    """B: the error of any sum of the nodes' risks, or of their pruning risks."""
    nodes = map(tree.options, tree.order)
    errors = [at.prune_risk_error if pruning else at.risk_error for at in nodes]
    adding = tree.case.arithmetic.adding_error(len(errors), pruning)
    return enclose(deferred_total(errors))[1] + adding


def rough_total_error(tree: Followed) -> Interval | None:
    """A range that holds `total_error` of the risks, from the root alone; None if none is known."""
    arithmetic, root, nodes = tree.case.arithmetic, tree.options(0), len(tree.nodes)
    if arithmetic.root.doubt or tree.doubt:
        return None
    any_node = arithmetic.risk_error(arithmetic.root.loss_error(root.sample), root.node.risk)
    adding = arithmetic.adding_error(nodes, pruning=False)
    return Interval(root.risk_error + adding, _MARGIN * nodes * any_node + adding)


def step_errors(tree: Followed) -> list[Fraction]:
    """The error of each α of the tree's path, which is that of the branches that it prunes."""
    largest = [tree.options(index).prune_risk_error for index in range(len(tree.nodes))]
    of_steps = [Fraction(0)] * len(tree.path)
    for index in reversed(tree.inner):
        largest[index] = max(largest[each] for each in (index, *(tree.shape[index] or ())))
        step = tree.path.last_step_split(index) + 1
        of_steps[step] = max(of_steps[step], largest[index])
    return [tree.case.arithmetic.link_error(each, len(tree.nodes)) for each in of_steps]
