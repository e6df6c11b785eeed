"""The candidate splits of one node, each with what it would gain."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial

from refcart.cart.criteria.base import ClassCriterion, Tally
from refcart.cart.growing.candidates import Candidate, candidates, group
from refcart.cart.growing.search import ColumnSearch, best_of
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


def search_of(
    sample: Sample, rows: Rows, node: Measure, scope: Scope, search: ColumnSearch
) -> NodeSearch:
    columns = range(len(sample.table.columns))
    bests = [search(sample, rows, column, None) for column in columns]
    best = best_of(bests)
    whole = _columns_listed_whole(sample, rows, scope)
    if best is None:
        return NodeSearch((), True, sum(whole.values()), 0)
    chosen = best.candidates[0]
    merits = {column: found.merit for column, found in enumerate(bests) if found}
    leading = sorted(merits, key=merits.__getitem__, reverse=True)[:MOST_LISTED]
    listed: list[Candidate] = []
    ruled_out = 0
    for column, found in enumerate(bests):
        if column in whole:
            allowed = list(candidates(sample, group(sample, rows, column)))
            listed += allowed
            ruled_out += whole[column] - len(allowed)
        elif found and (scope.full or column in leading):
            listed += found.candidates[:_MOST_TIES_OF_A_COLUMN]
    complete = len(whole) == len(columns)
    all_worked = complete and len(listed) <= _most_worked(sample, rows, scope)
    present = cache(partial(_present, sample, rows))
    trials = []
    for candidate in listed:
        trial = _trial(sample, candidate, node, present(candidate.column), best.merit, chosen.split)
        if all_worked or trial.chosen:
            left, right = trial.split.divide(sample.table.X, rows)
            trial = replace(trial, children=(measure(sample, left), measure(sample, right)))
        trials.append(trial)
    return NodeSearch(tuple(trials), complete, ruled_out, len(best.candidates))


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


def _trial(
    sample: Sample,
    candidate: Candidate,
    node: Measure,
    present: Measure | None,
    best_merit: Exact,
    chosen: Split,
) -> Trial:
    divided, split = present or node, candidate.split
    risk_decrease = sample.decrease(candidate.left, candidate.right)
    decrease = risk_decrease / divided.probability
    is_decrease = sample.criterion_class.merit_is_decrease
    merit = risk_decrease if is_decrease else sample.merit(candidate.left, candidate.right)
    return Trial(
        split=split,
        left=_child(sample, candidate.left),
        right=_child(sample, candidate.right),
        present=present,
        split_impurity=simplify(divided.impurity - decrease),
        decrease=decrease,
        risk_decrease=risk_decrease,
        merit=merit,
        optimal=merit == best_merit,
        chosen=split == chosen,
    )


def _child(sample: Sample, tally: Tally) -> Child:
    outputs, unit = sample.outputs(tally), sample.weight_unit
    if not isinstance(outputs[0][0], ClassCriterion):
        values = tuple(part.value(own) for part, own in outputs)
        return Child(tally.n, tally.weight * unit, None, None, values)
    counted = tuple(classes(part, own, unit) for part, own in outputs)
    impurity = mean([output.impurity for output in counted])
    return Child(tally.n, tally.weight * unit, counted, impurity, None)
