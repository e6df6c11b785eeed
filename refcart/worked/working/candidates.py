"""The candidate splits of one node, each with what it would gain."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

from refcart.cart.criteria.base import ClassCriterion, Tally
from refcart.cart.engines import FAST
from refcart.cart.growing.candidates import Candidate, candidates, group
from refcart.cart.growing.search import Best, best_of
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.data.table import Rows, is_missing
from refcart.exact import Exact, simplify
from refcart.worked.working.measures import Classes, Measure, classes, mean, measure
from refcart.worked.working.scope import MOST_LISTED, Scope

_MOST_TIES_OF_A_COLUMN = 3
_MOST_SUBSETS = 2**12


@dataclass(frozen=True)
class Child:
    """What a table of candidates shows of a child. It takes no pass over the rows."""

    n: int
    weight: Fraction
    classes: tuple[Classes, ...] | None
    impurity: Exact | None
    """None in regression."""
    values: tuple[Fraction, ...] | None
    """The mean or the median of each numeric output."""


@dataclass(frozen=True)
class Trial:
    """One candidate split, with its children and its scores."""

    split: Split
    left: Child
    right: Child
    present: Measure | None
    """The rows that it is judged on, if they are not the whole node [missing.present-only]."""
    split_impurity: Exact
    """The children's weighted impurity."""
    decrease: Exact
    """The impurity of the rows that it divides, less `split_impurity`."""
    risk_decrease: Exact
    """ΔR"""
    merit: Exact
    """What is maximised: ΔR, or the criterion's own merit."""
    optimal: bool
    chosen: bool
    children: tuple[Measure, Measure] | None = None
    """Given where the candidate is worked out line by line."""


@dataclass(frozen=True)
class NodeSearch:
    """The admissible candidates of a node, in the order of [split.ties]."""

    candidates: tuple[Trial, ...]
    complete: bool
    """Whether all are listed. If not, some columns list only their best, or none."""
    ruled_out: int
    """How many splits of the columns listed whole are not admissible [split.admissible]."""
    optimal: int
    """How many candidates have the greatest merit, listed or not."""

    @property
    def chosen(self) -> Trial | None:
        return next((trial for trial in self.candidates if trial.chosen), None)


def search_of(sample: Sample, rows: Rows, node: Measure, scope: Scope) -> NodeSearch:
    columns = range(len(sample.table.columns))
    bests = [FAST.best_in_column(sample, rows, column, None) for column in columns]
    best = best_of(bests)
    whole = _columns_listed_whole(sample, rows, scope)
    if best is None:
        return NodeSearch((), True, sum(whole.values()), 0)
    chosen = best.candidates[0].split
    listed = list(_listed(sample, rows, bests, whole, scope))
    ruled_out = sum(whole.values()) - sum(each.column in whole for each in listed)
    complete = len(whole) == len(columns)
    all_worked = complete and len(listed) <= _most_worked(sample, rows, scope)
    present = cache(partial(_present, sample, rows))

    def trial(candidate: Candidate) -> Trial:
        split, divided = candidate.split, present(candidate.column) or node
        risk_decrease = sample.decrease(candidate.left, candidate.right)
        decrease = risk_decrease / divided.probability
        is_decrease = sample.criterion_class.merit_is_decrease
        merit = risk_decrease if is_decrease else sample.merit(candidate.left, candidate.right)
        children = None
        if all_worked or split == chosen:
            left, right = split.divide(sample.table.X, rows)
            children = measure(sample, left), measure(sample, right)
        return Trial(
            split=split,
            left=_child(sample, candidate.left),
            right=_child(sample, candidate.right),
            present=present(candidate.column),
            split_impurity=simplify(divided.impurity - decrease),
            decrease=decrease,
            risk_decrease=risk_decrease,
            merit=merit,
            optimal=merit == best.merit,
            chosen=split == chosen,
            children=children,
        )

    return NodeSearch(tuple(map(trial, listed)), complete, ruled_out, len(best.candidates))


def _listed(
    sample: Sample, rows: Rows, bests: list[Best | None], whole: Container[int], scope: Scope
) -> Iterator[Candidate]:
    merits = {column: found.merit for column, found in enumerate(bests) if found}
    leading = sorted(merits, key=merits.__getitem__, reverse=True)[:MOST_LISTED]
    for column, found in enumerate(bests):
        if column in whole:
            yield from candidates(sample, group(sample, rows, column))
        elif found and (scope.full or column in leading):
            yield from found.candidates[:_MOST_TIES_OF_A_COLUMN]


def _most_worked(sample: Sample, rows: Rows, scope: Scope) -> int:
    """The most candidates that are all worked out line by line. Nodes below the root get fewer."""
    if scope.full:
        return MOST_LISTED
    if scope.nodes or len(rows) == len(sample.rows):
        return 10 if sample.table.task == "classification" else 4
    return 0


def _columns_listed_whole(sample: Sample, rows: Rows, scope: Scope) -> dict[int, int]:
    """The columns whose candidates are all listed, each with its count, admissible or not."""
    counts: dict[int, int] = {}
    source, total = sample.candidate_set, 0
    for column in range(len(sample.table.columns)):
        counts[column] = source.count(rows, column)
        total += counts[column]
        if not scope.fits(total):
            counts = {j: source.count(rows, j) for j in scope.columns}
            break
    return {
        column: count
        for column, count in counts.items()
        if count <= _MOST_SUBSETS or source.kind(column) != "subset"
    }


def _present(sample: Sample, rows: Rows, column: int) -> Measure | None:
    if sample.settings.missing != "surrogate":
        return None
    missing = is_missing(sample.table.X[column][rows])
    return measure(sample, rows[~missing]) if missing.any() else None


def _child(sample: Sample, tally: Tally) -> Child:
    outputs, unit = sample.outputs(tally), sample.weight_unit
    if not isinstance(outputs[0][0], ClassCriterion):
        values = tuple(part.value(own) for part, own in outputs)
        return Child(tally.n, tally.weight * unit, None, None, values)
    counted = tuple(classes(part, own, unit) for part, own in outputs)
    impurity = mean([output.impurity for output in counted])
    return Child(tally.n, tally.weight * unit, counted, impurity, None)
