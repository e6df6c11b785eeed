"""A foreign tree, with the rows that really reach each of its nodes [audit.follow]."""

import copy
from collections import ChainMap
from collections.abc import Callable, Container
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from refcart.auditing.case import AuditCase
from refcart.auditing.node.options import NodeOptions, heavier_sides, root_of
from refcart.auditing.results.findings import BEST_TO_WORST, Finding, Verdict
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.pruning.path import Path, top_down
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split
from refcart.cart.tree import Summary
from refcart.data.table import Rows, is_missing
from refcart.errors import InputError
from refcart.exact import Exact, enclose
from refcart.exact.sums import deferred_total
from refcart.formats.documents import TreeDocument
from refcart.formats.reading import read_shape, read_split

_Result = TypeVar("_Result")

_VALUE_RULES = ("node.mean", "node.median", "node.step", "node.label", "node.shares")


def unsound(rule: str) -> Finding:
    """The finding of a check that needs the risk of a tree that has none."""
    message = "This cannot be judged while a row has no leaf, or a split has no rows on one side."
    return Finding(rule, "unchecked", "unsound-tree", message)


class Followed:
    """A node is known by its index in the document. Rows are sent down only when asked for."""

    def __init__(self, case: AuditCase, document: TreeDocument, name: str = "tree") -> None:
        self.case = case
        self.name = name
        self.alpha = case.alpha if name == "tree" else None
        """The α at which this tree was pruned, if it was."""
        self.nodes = document.nodes
        self.shape = read_shape(self.nodes)
        self.order = top_down(self.shape)
        self.inner = [index for index in self.order if self.shape[index]]
        self.leaves = [index for index in self.order if not self.shape[index]]
        self.n_leaves = len(self.leaves)
        self.is_full = self.n_leaves == case.settings.max_leaf_nodes
        """Whether it has as many leaves as `max_leaf_nodes` allows."""
        self.parents = [0] * len(self.nodes)
        self.depths = [0] * len(self.nodes)
        for index in self.inner:
            for child in self.shape[index] or ():
                self.parents[child], self.depths[child] = index, self.depths[index] + 1
        self.verdicts: list[Verdict] = ["exact"] * len(self.nodes)
        """The worst verdict so far at each node."""
        everything = np.arange(case.table.n_rows) if len(case.weightless) else case.sample.rows
        self._reaching = {0: everything}
        self._conditions: dict[int, tuple[str, ...]] = {0: ()}
        self._splits: dict[int, Split] = {}
        self._options = {0: root_of(case, case.sample)}
        self.judged_alone: set[int] = set()
        """The nodes whose decision was not settled in bulk."""
        self.stopped_early: dict[int, Exact] = {}
        """The nodes that only [dialect.cp-stop] explains, each with what that adds to R_α."""
        self._results: dict[Callable[..., Any], Any] = {}
        self.undecided: set[int] = set()
        """The nodes whose split, stop or predicted value is `unchecked`."""
        self.tied: set[int] = set()
        """The nodes whose split is one of several best."""
        self.clear: set[int] = set()
        """The nodes whose split is known to beat all others by the margin `CLEAR_LEAD`."""

    @property
    def spare_splits(self) -> int | None:
        """How many more splits `max_leaf_nodes` allows, but at least 1. None if it is not set."""
        most = self.case.settings.max_leaf_nodes
        return None if most is None else max(most - self.n_leaves, 1)

    def split(self, index: int) -> Split:
        if index not in self._splits:
            document = self.nodes[index].split
            assert document is not None
            split = read_split(document, self.case.table.columns, index)
            by_surrogates = self.case.settings.missing == "surrogate"
            self._splits[index] = split if by_surrogates else replace(split, surrogates=())
        return self._splits[index]

    def once(self, work: "Callable[[Followed], _Result]") -> _Result:
        """Return `work(self)`, computing it only the first time."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]  # type: ignore[no-any-return]

    def with_split(self, index: int, split: Split) -> "Followed":
        """A copy in which a node has this split. No row may have gone below that node yet."""
        other = copy.copy(self)
        other._splits = self._splits | {index: split}
        other._reaching, other._options = dict(self._reaching), dict(self._options)
        other._conditions = dict(self._conditions)
        return other

    def with_options(self, index: int, at: NodeOptions) -> "Followed":
        """A copy in which a node has these options."""
        other = copy.copy(self)
        other._options = ChainMap({index: at}, self._options)  # type: ignore[assignment]
        return other

    def counted(self, index: int) -> Rows:
        """The rows that reach this node, with those of weight zero if the dialect uses them."""
        for child in self._way_down(index, self._reaching):
            self._divide(self.parents[child])
        return self._reaching[index]

    def _divide(self, index: int) -> None:
        rows, split, X = self._reaching[index], self.split(index), self.case.seen
        sides = split.sides(X, rows)
        lacking = is_missing(X[split.column][rows[sides == UNKNOWN]]).any()
        # Below a wrong split, rows may arrive that the tree was never meant to place.
        if lacking and split.missing is None and self.case.report.verdict != "wrong":
            raise InputError(
                f"Node {index} has rows that lack column {split.column}, "
                "and its split does not say where they go: give it 'missing'."
            )
        for child, side in zip(self.shape[index] or (), (LEFT, RIGHT), strict=True):
            self._reaching[child] = rows[sides == side]

    def rows(self, index: int) -> Rows:
        """The rows of positive weight that reach this node."""
        rows = self.counted(index)
        if len(self.case.weightless):
            return rows[self.case.sample.weights[rows] != 0]  # type: ignore[no-any-return]
        return rows

    def options(self, index: int) -> NodeOptions:
        """The decisions that were allowed at a node that has rows."""
        case = self.case
        for each in self._way_down(index, self._options):
            node, parent = Summary(case.sample, self.rows(each)), self._options[self.parents[each]]
            weightless = case.weightless
            if len(weightless):
                weightless = np.intersect1d(self.counted(each), weightless, assume_unique=True)
            self._options[each] = NodeOptions(case, node, parent, weightless)
        return self._options[index]

    def stranded(self, index: int) -> int:
        """How many of an inner node's rows reach neither child."""
        below = sum(len(self.rows(child)) for child in self.shape[index] or ())
        return len(self.rows(index)) - below

    def may_strand(self, index: int) -> bool:
        """Whether the rows that nothing places may stay at this node [dialect.tied-majority]."""
        if self.case.dialect.tied_majority != "stay" or self.case.settings.missing != "surrogate":
            return False
        left, right = (side.weight for side in self.scored_sides(index))
        is_tied = len(heavier_sides(self.options(index), left, right)) == 2
        return is_tied and self.split(index).missing == "stay"

    def child_tallies(self, index: int) -> tuple[Tally, Tally]:
        left, right = (self.options(child).node.tally for child in self.shape[index] or ())
        return left, right

    def surrogate_finder(self, index: int) -> SurrogateFinder:
        return SurrogateFinder(
            self.case.sample, self.rows(index), self.split(index), self.case.seen
        )

    def lacks(self, index: int, column: int) -> bool:
        """Whether any of the node's rows lacks this column."""
        cells = self.case.seen[column]
        return self.case.has_missing[column] and bool(is_missing(cells[self.rows(index)]).any())

    def scored_sides(self, index: int) -> tuple[Tally, Tally]:
        """The tallies by which a split is scored [missing.present-only]."""
        sample, split, rows = self.case.sample, self.split(index), self.rows(index)
        if self.case.settings.missing == "surrogate":
            sides = split.answers(self.case.seen[split.column][rows])
            return sample.tally(rows[sides == LEFT]), sample.tally(rows[sides == RIGHT])
        return self.child_tallies(index)

    @cached_property
    def is_sound(self) -> bool:
        """Whether every row has a leaf and every split two sides, so that the tree has a risk."""
        return all(
            (not self.stranded(index) or self.may_strand(index))
            and all(side.n for side in self.scored_sides(index))
            for index in self.inner
        )

    @cached_property
    def doubt(self) -> str | None:
        """Why no bound holds on sums of its nodes' risks, or None if one does [bound.limits]."""
        nodes = (self.options(index) for index in self.order)
        if self.case.dialect.poisson_epsilon and any(at.is_under_poisson_epsilon for at in nodes):
            return "poisson-epsilon"
        doubts = (self.options(index).numbers_doubt for index in self.order)
        return self.case.arithmetic.root.doubt and next(filter(None, doubts), None)

    @cached_property
    def path(self) -> Path:
        """The exact pruning path of this tree, which must be sound."""
        risks = [self.options(index).node.prune_risk for index in range(len(self.nodes))]
        return Path(self.shape, risks)

    @cached_property
    def step_errors(self) -> list[Fraction]:
        """The error of each α of the path: that of the branches that it prunes [bound.path]."""
        largest = [self.options(index).prune_risk_error for index in range(len(self.nodes))]
        of_steps = [Fraction(0)] * len(self.path)
        for index in reversed(self.inner):
            largest[index] = max(largest[each] for each in (index, *(self.shape[index] or ())))
            step = self.path.last_step_split(index) + 1
            of_steps[step] = max(of_steps[step], largest[index])
        return [self.case.arithmetic.link_error(each, len(self.nodes)) for each in of_steps]

    def total_error(self, pruning: bool) -> Fraction:
        """B: the error of any sum of the nodes' risks, or of their pruning risks [bound.path]."""
        nodes = map(self.options, self.order)
        errors = [at.prune_risk_error if pruning else at.risk_error for at in nodes]
        adding = self.case.arithmetic.adding_error(len(errors), pruning)
        return enclose(deferred_total(errors))[1] + adding

    def question(self, index: int, side: Side = "left") -> str:
        """The condition of one side of a split. It mentions missing values only if any occur."""
        split = self.split(index)
        if not self.case.has_missing[split.column]:
            split = replace(split, missing=None)
        return split.condition(self.case.table.columns, side)

    def conditions(self, index: int) -> tuple[str, ...]:
        """The conditions on the path from the root to this node."""
        for child in self._way_down(index, self._conditions):
            parent = self.parents[child]
            side: Side = "left" if self.nodes[parent].left == child else "right"
            self._conditions[child] = (*self._conditions[parent], self.question(parent, side))
        return self._conditions[index]

    def way_to(self, index: int) -> list[int]:
        """The nodes from the root down to this one."""
        return [0, *self._way_down(index, (0,))]

    def _way_down(self, index: int, known: Container[int]) -> list[int]:
        """The nodes from below the nearest known ancestor down to this one."""
        way = []
        while index not in known:
            way.append(index)
            index = self.parents[index]
        return way[::-1]

    def located(self, index: int, finding: Finding) -> Finding:
        """The finding, with its tree, node and path filled in."""
        if finding.verdict == "exact":
            return finding
        return replace(finding, node=index, tree=self.name, path=self.conditions(index))

    def record(self, part: str, index: int, finding: Finding) -> None:
        """Add a check of this node to the report, and update what is known of the node."""
        self.case.record(part, [self.located(index, finding)])
        self.mark(index, finding.verdict)
        is_best = finding.rule in ("split.optimal", "missing.best-side")
        if is_best and finding.verdict in ("exact", "tie") and self._has_equal(index, finding):
            self.tied.add(index)
        is_decision = part in ("splits", "stops", "pruning") and finding.cause != "unknown-reason"
        is_prediction = finding.rule in _VALUE_RULES and not self.shape[index]
        if finding.verdict == "unchecked" and (is_decision or is_prediction):
            self.undecided.add(index)

    def _has_equal(self, index: int, finding: Finding) -> bool:
        """Whether another split is as good. Under `max_features` the verdict does not say."""
        if finding.verdict == "tie" or self.case.max_features is None:
            return finding.verdict == "tie"
        merit = self.case.sample.merit(*self.scored_sides(index))
        equals = (best for best in self.options(index).columns if best and best.merit == merit)
        return sum(len(best.candidates) for best in equals) > 1

    def mark(self, index: int, verdict: Verdict) -> None:
        self.verdicts[index] = max(self.verdicts[index], verdict, key=BEST_TO_WORST.index)
