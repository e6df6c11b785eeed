"""Judging a node whose subsets of levels are too many to try [audit.many-levels].

Its decision is compared with the best subsets that can be listed. That can prove it poor, but never
prove it the best.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import branch_gain
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.split import judge_split
from refcart.auditing.results.departures import CAUSES, share_of_risk
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.criteria.base import ClassCriterion, Tally
from refcart.cart.growing.candidates import Candidate, TooManySubsetsError, group
from refcart.cart.growing.growth import stops_for_decrease
from refcart.cart.growing.search import Best, best_among, best_of
from refcart.cart.growing.subsets import Members
from refcart.cart.stops import STOPS
from refcart.exact import Exact, simplify

_CAUSE = "too-many-subsets"
_MOST_SWEEPS = 10


def too_many(rule: str) -> Finding:
    return Finding(rule, "unchecked", _CAUSE, CAUSES[_CAUSE])


def judge_by_listed(tree: Followed, index: int) -> list[Finding]:
    own = tree.options(index)
    at = _ListedOptions(own.case, own.node, own.parent, own.weightless)  # type: ignore[arg-type]
    if not tree.shape[index]:
        return [_judge_leaf(tree, at)]
    findings = list(judge_split(tree.with_options(index, at), index))
    return [_left_open(each) if at.is_partial else each for each in findings]


def _left_open(finding: Finding) -> Finding:
    """Make a pass `unchecked`, since a subset that was not listed may be better."""
    is_exact = finding.verdict == "exact"
    if finding.rule != "split.optimal" and not (is_exact and finding.rule == "missing.best-side"):
        return finding
    if finding.verdict in ("exact", "tie"):
        return too_many("split.optimal")
    if finding.verdict == "rounding":
        message = f"{finding.message} {CAUSES[_CAUSE]}"
        return replace(finding, verdict="unchecked", cause=_CAUSE, message=message)
    return finding


def _judge_leaf(tree: Followed, at: "_ListedOptions") -> Finding:
    if reason := next(at.stops_before_search(), "max_leaf_nodes" if tree.is_full else None):
        return passed(STOPS[reason].rule)
    finding, best = too_many("stop.justified"), at.best()
    if best is None or not (cost := _cost_of_stopping(tree, at, best)):
        return finding
    question = at.condition(best.candidates[0].split)
    message = (
        f"This leaf of {at.node.n} rows could be split by {question}, and growing on would remove "
        f"at least {share_of_risk(at.node.risk, cost)}. {finding.message}"
    )
    return replace(finding, message=message, observed="a leaf", exact=question, cost=cost)


def _cost_of_stopping(tree: Followed, at: NodeOptions, best: Best) -> Exact | None:
    """What the leaf loses at least. None if a split that is not listed might justify it."""
    sample, most = at.sample, at.settings.max_leaf_nodes
    is_decrease = sample.criterion_class.merit_is_decrease
    if tree.alpha is not None:
        is_sure = is_decrease and sample.pruning is sample and not (most and at.depth)
        if not is_sure or best.merit <= tree.alpha or any(stops_for_decrease(sample, best.merit)):
            return None
        return simplify(best.merit - tree.alpha)
    if any(stops_for_decrease(sample, best.merit if is_decrease else Fraction(0))):
        return None
    return branch_gain(at, tree.spare_splits)


class _ListedOptions(NodeOptions):
    """Where a column has too many subsets, it tries only those that can be listed."""

    is_partial = False
    """Whether only the listed subsets were tried in some column."""

    def _in_column(self, column: int) -> Best | None:
        try:
            return super()._in_column(column)
        except TooManySubsetsError:
            self._bests[column] = best_among(self.sample, self._listed(column))
            return self._bests[column]

    @cached_property
    def _best_of_all(self) -> Best | None:
        return best_of(self.columns)

    def surely_tried(self, column: int) -> Iterator[Candidate]:
        try:
            yield from super().surely_tried(column)
        except TooManySubsetsError:
            yield from (each for each in self._listed(column) if not self.hidden_by(each))

    def _listed(self, column: int) -> Iterator[Candidate]:
        """The best single level and the best cut of each order, before and after improving them."""
        self.is_partial = True
        members = Members(self.sample, group(self.sample, self.node.rows, column))
        alone = [(1 << bit, tally) for bit, tally in enumerate(members.tallies)]
        masks = set()
        for sides in (alone, *map(members.cuts, _orders(members))):
            if allowed := [(mask, side) for mask, side in sides if members.admits(side)]:
                start = max(allowed, key=lambda pair: members.merit(pair[1]))
                masks |= {start[0], _improved(members, *start)}
        return map(members.candidate, sorted(set(map(members.left, masks))))


def _orders(members: Members) -> Iterator[list[Any]]:
    """Keys for the levels: the share of each class, or the value of each output."""
    for output in zip(*map(members.sample.outputs, members.tallies), strict=True):
        criterion, tallies = output[0][0], [tally for _, tally in output]
        if isinstance(criterion, ClassCriterion):
            yield from ([Fraction(t.sums[k], t.weight) for t in tallies] for k in criterion.classes)
        else:
            yield list(map(criterion.value, tallies))


def _improved(members: Members, mask: int, side: Tally) -> int:
    """Move one level at a time to the other side, for as long as that helps."""
    merit = members.merit(side)
    for _ in range(_MOST_SWEEPS):
        before = mask
        for bit, tally in enumerate(members.tallies):
            moved = side - tally if mask >> bit & 1 else side + tally
            if members.admits(moved) and (own := members.merit(moved)) > merit:
                mask, side, merit = mask ^ 1 << bit, moved, own
        if mask == before:
            break
    return mask
