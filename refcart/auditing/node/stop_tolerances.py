"""When the declared precision can explain a stop that came early or late [bound.stop]."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from refcart.auditing.node.options import NodeOptions
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.growth import stops_for_decrease
from refcart.cart.growing.search import Best
from refcart.cart.tree import Stop
from refcart.exact import Exact, enclose


class StopTolerance(NamedTuple):
    """Why a node with no exact reason to stop may have been left a leaf."""

    rule: str
    cause: str


def first_tolerance(at: NodeOptions) -> StopTolerance | None:
    return next(stop_tolerances(at), None)


def stop_tolerances(at: NodeOptions) -> Iterator[StopTolerance]:
    """Each stopping rule that may have seemed to hold, with the cause."""
    yield from _before_search(at)
    yield from _after_search(at)
    if at.zero_sums_blur and at.case.dialect.poisson_epsilon:
        # The winning cut may pass the epsilon in the search, and fail it when summed again.
        children = (child for each in at.plausible for child in (each.left, each.right))
        if any(at.sum_looks_empty(child, at.frame) for child in children):
            yield StopTolerance("stop.no-split", "poisson-epsilon")


def _before_search(at: NodeOptions) -> Iterator[StopTolerance]:
    node, settings = at.node, at.settings
    epsilon = Fraction(at.case.dialect.purity_epsilon) * at.sample.probability(node.tally)
    if node.risk <= epsilon:
        yield StopTolerance("stop.pure", "purity-epsilon")
    if node.risk <= epsilon + at.risk_slack(Fraction(0)):
        yield StopTolerance("stop.pure", "cancellation")
    if (limit := settings.min_risk) and node.risk < limit + at.risk_slack(limit):
        yield StopTolerance("stop.min-risk", "float-error")
    least = settings.min_samples_split
    if least and settings.limits == "weight" and node.weight < least + at.limit_slack(least):
        yield StopTolerance("stop.min-samples-split", "weight-limit")


def _after_search(at: NodeOptions) -> Iterator[StopTolerance]:
    best, tried, dialect = at.best(), at.best_surely_tried(), at.case.dialect
    hidden = at.hidden_by(best.candidates[0]) if best else None
    if tried is None:
        yield StopTolerance("stop.no-split", hidden or "input-cast")
        return
    if at.search.limits_afterwards and any(_may_be_refused(at, each) for each in at.plausible):
        yield StopTolerance("stop.no-split", hidden or "rule-boundary")
    limit = at.min_decrease
    raised = limit + Fraction(dialect.decrease_epsilon) if limit else limit
    floor = gain_floor(at)
    if _surely_gains(at, tried, max(raised, floor)):
        return
    cuts = [(each.left, each.right) for each in at.plausible]
    sure = [cut for cut in cuts if not any(map(at.frame.is_lost, cut))]
    least = min(at.sample.decrease(*cut) - at.decrease_slack(limit, *cut) for cut in sure)
    rule = "stop.min-impurity-decrease" if limit else "stop.zero-gain"
    cause = hidden if hidden and best and tried.merit < best.merit else "float-error"
    if least < raised:
        yield StopTolerance(rule, cause)
    if at.settings.zero_gain == "stop" and least <= 0:
        yield StopTolerance("stop.zero-gain", cause)
    if floor and least <= floor:
        yield StopTolerance("stop.zero-gain", "gain-floor")
    if len(sure) < len(cuts):
        # A lost cut can win the search with any score, and then seem to gain nothing.
        yield StopTolerance(rule, "lost-weight")


def gain_floor(at: NodeOptions) -> Exact:
    """The greatest ΔR at which the dialect's floors may refuse a split [dialect.epsilons]."""
    dialect = at.case.dialect
    floor: Exact = Fraction(dialect.gain_floor) / at.arithmetic.root_weight
    floor += Fraction(dialect.decrease_floor)
    if dialect.relative_gain_floor:
        floor += at.arithmetic.root_risk * Fraction(dialect.relative_gain_floor)
    return floor


def _may_be_refused(at: NodeOptions, cut: Candidate) -> bool:
    margin = min(map(at.weight_margin, (cut.left, cut.right)))
    return not at.search.admits(cut) or margin < at.weight_slack


def _surely_gains(at: NodeOptions, tried: Best, limit: Exact) -> bool:
    """Whether every cut that may look best surely gains more than `limit`. A quick test."""
    if at.frame.has_lost_row or not at.sample.criterion_class.merit_is_decrease:
        return False
    slack = at.merit_slack + at.decrease_error() + at.arithmetic.root.g * enclose(limit)[1]
    return tried.merit - slack > limit


def may_overlook(at: NodeOptions, stop: Stop) -> bool:
    """Whether rounding can hide a reason to stop that holds exactly."""
    settings = at.settings
    if stop == "pure":
        # A pure node of classes has only the logarithm of 1.
        has_logarithms = at.arithmetic.is_regression and at.sample.criterion_class.has_logarithms
        return (has_logarithms and at.arithmetic.rounds) or not at.parent_frame.sums_are_exact()
    if stop == "min_samples_split" and settings.limits == "weight":
        least = settings.min_samples_split or Fraction(0)
        return at.size + at.limit_slack(least) >= least
    if stop == "min_risk" and (limit := settings.min_risk):
        return at.node.risk + at.risk_slack(limit) >= limit
    return False


def gain_may_pass(at: NodeOptions, candidate: Candidate, lenient: bool) -> bool:
    """Whether a candidate passes the limits after the search; with `lenient`, whether it may."""
    admits = at.may_look_admissible if lenient else at.search.admits
    if at.search.limits_afterwards and not admits(candidate):
        return False
    decrease = at.sample.decrease(candidate.left, candidate.right)
    if lenient:
        if at.doubt or at.doubt_about(candidate.left, candidate.right):
            return True
        limit = at.min_decrease
        decrease += at.decrease_slack(limit, candidate.left, candidate.right)
        decrease += Fraction(at.case.dialect.decrease_epsilon)
    return not any(stops_for_decrease(at.sample, decrease))
