"""The splits that a printed condition can stand for, and the audit of each [listing.splits]."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from msgspec import structs

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import weighed
from refcart.auditing.node.split import judge_decision
from refcart.auditing.node.thresholds import expected_threshold
from refcart.auditing.results.findings import Finding
from refcart.cart.criteria.base import Tally
from refcart.cart.engines import FAST
from refcart.cart.growing.candidates import Candidate, group, unlimited_candidates
from refcart.cart.growing.search import best_of
from refcart.cart.growing.surrogates import with_surrogates
from refcart.cart.sample import Sample
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Split
from refcart.cart.stops import STOPS
from refcart.data.table import is_missing
from refcart.exact import brief_text, decimal_text
from refcart.worked.listings.model import Listed
from refcart.worked.listings.names import split_column, split_of_levels
from refcart.worked.listings.printed_numbers import failed, fails, within
from refcart.worked.listings.summary_splits import OUTSIDE, primary_results, with_listed_surrogates
from refcart.worked.results import Result, Slip, doubted, statement, uncheckable

_MOST_READINGS = 4
_SHORT_FRACTION = 7
"""A longer midpoint of two float32 values is shown as a decimal."""
_STOP_OF = {stop.rule: stop.reason for stop in STOPS.values()}
_OTHER_CRITERION = {"gini": "entropy", "entropy": "gini"}


class ListedSplit:
    """One inner node of the listing, on the rows that reach it."""

    def __init__(self, listed: Listed, tree: Followed, index: int) -> None:
        self._listed, self._tree, self._index = listed, tree, index
        self._node, self._at = node, at = listed.nodes[index], tree.options(index)
        self._left, self._right = node.children
        assert self._left.condition is not None
        self._condition = self._left.condition
        self._column = split_column(self._condition, at.case.table.columns)

    def readings(self) -> list[tuple[Followed, list[Result]]]:
        """The tree with each split that may be meant, the likeliest first, and its results."""
        if self._condition.is_of_levels:
            assert self._right.condition is not None
            columns = self._at.case.table.columns
            return [self._reading(split_of_levels(self._condition, self._right.condition, columns))]
        return [self._reading(split, threshold) for split, threshold in self._cuts()]

    def _cuts(self) -> Iterator[tuple[Split, Result]]:
        """The cuts that the threshold may stand for, each with the threshold's result."""
        at, printed = self._at, self._condition.threshold
        # The best cut may be too narrow for the program, which then takes the best of the rest.
        bests = filter(None, (at.best(), at.best_surely_tried()))
        tied = (cut for best in bests for cut in best.candidates)
        likely = list({cut.split: cut for cut in tied if cut.column == self._column}.values())
        if readings := [each for each in map(self._as_listed, likely) if each[1].holds]:
            yield from readings
            return
        every = list(unlimited_candidates(at.sample, group(at.sample, at.node.rows, self._column)))
        fitting = [cut for cut in every if self._threshold(cut).holds]
        fitting.sort(key=lambda cut: at.sample.merit(cut.left, cut.right), reverse=True)
        fitting.sort(key=lambda cut: not self._has_listed_rows(cut))
        # The threshold may just be miscopied, and then the rest of the branch fits the best cut.
        yield from map(self._as_listed, [*fitting[:_MOST_READINGS], *likely[:1]])
        if fitting:
            return
        taken = Split(self._column, self._condition.op, printed.value if printed else math.inf)  # type: ignore[arg-type]
        # No cut has this threshold, so the rows are divided just as it is printed.
        around = [cut for cut in every if _separates(taken, cut.yes)]
        yield from map(self._as_listed, around)
        if not around:
            yield taken, OUTSIDE

    def _as_listed(self, cut: Candidate) -> tuple[Split, Result]:
        """The cut's split with its sides in the listing's order, and its threshold's result."""
        split = cut.split
        if self._condition.op[0] == ">":
            missing = {"left": "right", "right": "left"}.get(split.missing or "")
            split = replace(split, op=">", missing=missing)  # type: ignore[arg-type]
        return split, self._threshold(cut)

    def _has_listed_rows(self, cut: Candidate) -> bool:
        left = cut.left if self._condition.op[0] == "<" else cut.right
        return self._left.n is None or self._left.n.value == left.n

    def _threshold(self, cut: Candidate) -> Result:
        printed, (lower, upper) = self._condition.threshold, cut.yes
        if printed is None or upper == math.inf:
            truth = brief_text(cut.split.threshold or 0)
            return statement(printed is None and upper == math.inf, truth)
        # The table has been cast already, so only the arithmetic rounds.
        dialect = structs.replace(self._at.case.dialect, input="exact")
        return within(printed, *expected_threshold(dialect, Fraction(lower), Fraction(upper), True))

    def _reading(
        self, split: Split, threshold: Result | None = None
    ) -> tuple[Followed, list[Result]]:
        """The tree with this split at the node, and the results that depend on that split."""
        at, about = self._at, self._node.about
        cells = at.case.seen[self._column][at.node.rows]
        sides = split.answers(cells)
        divides, of_summary = LEFT in sides and RIGHT in sides, list[Result]()
        if divides and self._node.surrogates is not None:
            split, of_summary = with_listed_surrogates(at, self._node, split)
            of_summary[:0] = primary_results(at, self._node, split)
        elif split.missing is None and UNKNOWN in sides:
            stays = replace(split, missing="stay")
            split = with_surrogates(at.sample, at.node.rows, split) if divides else stays
        tree = self._tree.with_split(self._index, split)
        if UNKNOWN in sides[~is_missing(cells)]:
            result = self._wrong("Some of the node's levels are on neither side.")
        elif self._node.is_multiway:
            result = uncheckable("It has a branch for each level, and CART splits only in two.")
        else:
            result = doubted(self._decision(tree), self._subset_doubt())
        results = [about("threshold", threshold, self._condition.operand)] if threshold else []
        return tree, [*results, about("split", result, self._condition.text), *of_summary]

    def _subset_doubt(self) -> str | None:
        """Why the program may not have tried the best subset of some column's levels."""
        at, program = self._at, self._listed.program
        if program.most_levels is None or len(at.case.table.targets[0].levels) < 3:
            return None
        for column, cells in zip(at.case.table.columns, at.case.seen, strict=True):
            if (
                column.kind == "categorical"
                and len(np.unique(cells[at.node.rows])) > program.most_levels
            ):
                return f"{program.name} tries only some subsets of the levels of {column.name}."
        return None

    def _decision(self, tree: Followed) -> Result:
        """The audit's findings on the split, as one status."""
        sides = left, right = tree.scored_sides(self._index)
        findings = [weighed(self._at, each) for each in judge_decision(tree, self._index, *sides)]
        for each in sorted(filter(fails, findings), key=lambda each: each.rule in _STOP_OF):
            if each.rule in _STOP_OF:
                note = f"The node should be a leaf: {_STOP_OF[each.rule]}."
            elif each.rule.startswith(("split.admissible", "split.min-")):
                note = f"Children of {left.n} and {right.n} rows are not allowed."
            elif each.cause == "not-a-candidate":
                note = "It is not a cut of the column's order."
            else:
                continue
            return failed(self._wrong(note), each)
        rank = next((each for each in findings if each.rule == "split.optimal"), None)
        if rank is None or rank.verdict == "exact":
            return Result(status="exact")
        return self._against_best(rank, sides)

    def _against_best(self, rank: Finding, sides: tuple[Tally, Tally]) -> Result:
        best = self._at.best()
        assert best is not None
        if not rank.cost:
            note = f"It is one of {len(best.candidates)} splits that tie."
            return Result(status="exact", notes=(note,))
        if rank.cause == "min-gap":
            name = self._listed.program.name
            return uncheckable(f"The best cut is too narrow for {name}; use refcart audit.")
        cost, merit = decimal_text(rank.cost, 4), decimal_text(best.merit, 4)
        loses = f"It loses {cost} of the best ΔR, {merit}"
        if not fails(rank):
            return Result(status="rounded", notes=(f"{loses}, which floating point explains.",))
        note, winner = f"{loses}.", self._at.case.table.columns[best.candidates[0].column]
        if winner.kind == "categorical" and len(winner.levels) > 2:
            note += (
                f" If {winner.name} is an ordered factor, give its order under [order], or with "
                f"--order {winner.name}=A,B,..."
            )
        return failed(replace(self._wrong(note), slips=(*self._likely_settings(sides),)), rank)

    def _wrong(self, note: str) -> Result:
        """A wrong split, with the best one as the truth."""
        if not (best := self._at.best()):
            return statement(False, "no split", note)
        split = best.candidates[0].split
        if self._at.case.dialect.input == "float32" and len(str(split.threshold)) > _SHORT_FRACTION:
            split = replace(split, threshold=float(split.threshold or 0))
        return statement(False, self._at.condition(split), note)

    def _likely_settings(self, sides: tuple[Tally, Tally]) -> Iterator[Slip]:
        """Settings that the listing does not show, and under which this split would be best."""
        at, table = self._at, self._at.case.table

        def is_best(sample: Sample, columns: Iterable[int]) -> bool:
            best = best_of(FAST.best_in_column(sample, at.node.rows, j, None) for j in columns)
            return best is not None and best.merit == sample.merit(*sides)

        sizes = [int(node.n.value) for node in self._listed.nodes if node.n]
        changes: dict[str, Any] = {"min_samples_leaf": min(*sizes, *(side.n for side in sides))}
        if other := _OTHER_CRITERION.get(at.settings.criterion):
            changes["criterion"] = other
        for name, value in changes.items():
            if is_best(Sample(table, replace(at.settings, **{name: value})), range(len(table.X))):
                yield Slip("setting", f"It is best with {name} = {value}. If that was set, say so.")
        conditions = self._listed.conditions
        if is_best(at.sample, {split_column(each, table.columns) for each in conditions}):
            advice = "If the others were left out of the fit, give columns or drop."
            yield Slip("setting", f"It is best among the columns that the tree uses. {advice}")


def _separates(split: Split, values: Any) -> bool:
    """Whether the split sends these two neighbouring values to different sides."""
    lower, upper = split.answers(np.array(values, dtype=object))
    return math.inf not in values and lower != upper
