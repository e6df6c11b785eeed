"""Growth that stops on an estimate of each node's complexity, as rpart's does [dialect.cp-stop]."""

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias, TypeVar

from refcart.auditing.node.options import NodeOptions
from refcart.auditing.ties.choices import Choose, Outcomes
from refcart.auditing.ties.lawful import Children, Inner, LawfulTrees
from refcart.cart.tree import Summary
from refcart.exact import Exact

_MOST_GROWTHS = 64

_Node = TypeVar("_Node", bound=Hashable)
Exceeds: TypeAlias = Callable[[Exact, Exact], bool]


class FinishedBranch(NamedTuple):
    """What a finished node passes up to its parent."""

    complexity: Exact
    risk: Exact
    splits: int


def comparison(choose: Choose, slack: Fraction) -> Exceeds:
    """A test of a > b, whose result `choose` may reverse where a and b are within `slack`."""
    return lambda a, b: (a > b) != (-slack <= a - b <= slack and choose(2) == 1)


def finished_branches(
    root: _Node,
    children: Callable[[_Node], tuple[_Node, _Node] | None],
    risk: Callable[[_Node], Exact],
    alpha: Exact,
    exceeds: Exceeds,
    stops_early: bool = True,
) -> dict[_Node, FinishedBranch]:
    """Grow depth first, and return the finished branch of each node that is reached."""
    estimates, stack = {root: risk(root)}, [root]
    inner: dict[_Node, tuple[_Node, _Node]] = {}
    done: dict[_Node, FinishedBranch] = {}
    while stack:
        node = stack[-1]
        own, estimate = risk(node), estimates[node]
        if node not in inner:
            if (stops_early and not exceeds(min(own, estimate), alpha)) or not (
                pair := children(node)
            ):
                done[stack.pop()] = FinishedBranch(alpha, own, 0)
                continue
            inner[node], estimates[pair[0]] = pair, min(own, estimate) - alpha
            stack.append(pair[0])
        elif (pair := inner[node])[1] not in done:
            first = done[pair[0]]
            so_far = max((own - first.risk) / (first.splits + 1), own - risk(pair[0]))
            estimates[pair[1]] = min(estimate, so_far) - alpha
            stack.append(pair[1])
        else:
            done[stack.pop()] = _joined(own, [(done[c], risk(c)) for c in pair], alpha, exceeds)
    return done


def _joined(
    risk: Exact, children: list[tuple[FinishedBranch, Exact]], alpha: Exact, exceeds: Exceeds
) -> FinishedBranch:
    """Finish a node. Its weaker child may be collapsed to a leaf, and then the other."""
    parts = [branch for branch, _ in children]

    def whole() -> FinishedBranch:
        below, splits = parts[0].risk + parts[1].risk, parts[0].splits + parts[1].splits + 1
        return FinishedBranch((risk - below) / splits, below, splits)

    live = [side for side, part in enumerate(parts) if part.splits]
    if len(live) == 2 and not exceeds(parts[1].complexity, parts[0].complexity):
        live.reverse()
    for side in live:
        if not exceeds(whole().complexity, parts[side].complexity):
            break
        parts[side] = FinishedBranch(alpha, children[side][1], 0)
    return whole() if exceeds(whole().complexity, alpha) else FinishedBranch(alpha, risk, 0)


def mean_of(node: Summary) -> Fraction:
    """The mean of the first output. For classes, the mean class index under altered priors."""
    criterion: Any
    criterion, tally = node.sample.outputs(node.tally)[0]
    if node.sample.table.task == "regression":
        return Fraction(criterion.value(tally))
    pairs = zip(criterion.costs.altered, tally.sums, strict=True)
    masses = [factor * weight for factor, weight in pairs]
    return Fraction(sum(k * mass for k, mass in enumerate(masses))) / sum(masses)


def stopped_growths(
    lawful: LawfulTrees, alpha: Exact, shown: Mapping[NodeOptions, Children | None]
) -> Outcomes[Inner]:
    """The inner nodes of each tree that may grow. `lawful` decides the nodes not in `shown`."""

    def grown(choose: Choose) -> Inner:
        inner: Inner = {}

        def in_order(at: NodeOptions) -> Children | None:
            if at in shown:
                if pair := shown[at]:
                    inner[at] = pair
                return pair
            moves = lawful.moves(at)
            if (move := moves[choose(len(moves))]) is None:
                return None
            left, right = inner[at] = move.children
            lead = mean_of(left.node) - mean_of(right.node)
            return (right, left) if lead > 0 or (not lead and choose(2)) else (left, right)

        exceeds = comparison(choose, lawful.root.arithmetic.alpha_slack)
        finished_branches(lawful.root, in_order, lambda at: at.node.prune_risk, alpha, exceeds)
        return inner

    return Outcomes(grown, _MOST_GROWTHS)
