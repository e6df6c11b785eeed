"""Finding a lawful tree that gives some predictions, and auditing it [predict.witness]."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace

from refcart.auditing.case import AuditCase
from refcart.auditing.node.options import root_of
from refcart.auditing.results.findings import Finding, reaches
from refcart.auditing.results.report import Report
from refcart.auditing.ties.lawful import Inner
from refcart.auditing.witness.leaves import Predicted
from refcart.auditing.witness.routes import RoutedTrees
from refcart.auditing.witness.search import Branch, Budget, BudgetSpent, WitnessSearch, choice_of
from refcart.cart.splits import Split
from refcart.data.table import Rows, Table
from refcart.formats.documents import Answer, NodeDocument, SplitDocument, TreeDocument
from refcart.formats.writing import split_document

RULE = "predict.lawful"

Audit: TypeAlias = Callable[[Answer, Rows], Report]
"""Judges an answer whose predictions are those of these queries."""

_MOST_AUDITS = 40
_OF_ONE_CHOICE = ("split.", "stop.", "node.", "missing.best-side")


class Witness(NamedTuple):
    answer: Answer
    report: Report


class SearchOutcome(NamedTuple):
    witness: Witness | None
    """The audit finds nothing `wrong` in it. It is `harmful` only if every witness is."""
    is_complete: bool = True
    """Without a witness: whether every lawful tree was tried."""

    @property
    def is_refuted(self) -> bool:
        return self.witness is None and self.is_complete


class Witnesses:
    """The lawful trees of one case. What is computed about them is reused by every search."""

    def __init__(self, case: AuditCase) -> None:
        self._knows_cuts = not case.bins
        if case.bins:  # Their edges are not known, so only plain CART's trees can be tried.
            dialect = replace(case.dialect, max_bins=None, threshold="any")
            case = dataclasses.replace(case, dialect=dialect)
        self.case = case
        self.exact = RoutedTrees(root_of(case, case.sample), lenient=False)
        self.lenient = RoutedTrees(self.exact.root, lenient=True)

    def find(self, predicted: Predicted, queries: Rows, audit: Audit) -> SearchOutcome:
        """Search the exactly optimal trees, and then those that rounding allows too."""
        harmful, is_complete = None, self._knows_cuts
        for trees in (self.exact, self.lenient):
            trees.is_complete = True  # An earlier search may have gone further than this one.
            for inclusive in (True, False):
                attempt = _RoutedSearch(trees, predicted, inclusive, audit)
                for witness in attempt.witnesses(queries):
                    if not _blamed(witness.report, trees.lenient):
                        return SearchOutcome(witness)
                    if harmful is None and witness.report.verdict == "harmful":
                        harmful = witness
                is_complete &= attempt.is_complete or not trees.lenient
        return (
            SearchOutcome(harmful)
            if is_complete and self.lenient.is_complete
            else SearchOutcome(None, False)
        )


class _RoutedSearch:
    """The search under one way of sending a value that is on a threshold."""

    def __init__(
        self, trees: RoutedTrees, predicted: Predicted, inclusive: bool, audit: Audit
    ) -> None:
        self.is_complete = True
        self._trees, self._predicted, self._inclusive = trees, predicted, inclusive
        self._audit, self._audits = audit, 0

    def witnesses(self, queries: Rows) -> Iterator[Witness]:
        root = self._trees.root
        most, is_pruned = root.settings.max_leaf_nodes, root.case.alpha is not None
        is_limited = most is not None and most < root.node.n
        if not (is_limited and is_pruned):
            # Even under a limit, the smallest tree that fits is most often the one that was grown.
            yield from self._among([None], queries)
            if not is_limited or (self.is_complete and not self._may_fill(queries, most or 1)):
                return
        self.is_complete, self._audits = True, 0
        yield from self._among(self._trees.in_any_order(most or 1), queries)

    def _may_fill(self, queries: Rows, most: int) -> bool:
        """Whether some tree with so many leaves fits. If not, no order of growth can."""
        root, splits = self._trees.root, Fraction(most - 1)
        search = WitnessSearch(self._trees, self._predicted, self._inclusive, Budget(root))
        try:
            found = search.branch(root, queries, splits - 1)
        except BudgetSpent:
            return True
        return isinstance(found, Branch) and found.benefit >= splits

    def _among(self, growths: Iterable[Inner | None], queries: Rows) -> Iterator[Witness]:
        """Find witnesses. Each avoids the choices that the audit blamed in the earlier ones."""
        budget = Budget(self._trees.root)
        try:
            for grown in growths:
                search = WitnessSearch(self._trees, self._predicted, self._inclusive, budget, grown)
                while isinstance(root := search.branch(self._trees.root, queries), Branch):
                    branches = _listed(root)
                    yield (witness := self._audited(search, branches))
                    if not self._refuse(search, branches, witness.report):
                        break
        except BudgetSpent:
            self.is_complete = False

    def _audited(self, search: WitnessSearch, branches: list[Branch]) -> Witness:
        self._audits += 1
        if self._audits > _MOST_AUDITS:
            raise BudgetSpent
        predicted = search.predicted
        queries = np.sort(np.concatenate([each.queries for each in branches]))
        shares = predicted.probabilities and [predicted.probabilities[k] for k in queries]
        answer = Answer(
            tree=_document(branches, predicted),
            predictions=[predicted.predictions[k] for k in queries],
            probabilities=shares,
        )
        if search.grown is not None and search.alpha is not None:
            answer.unpruned = _document(_listed(branches[0], search), predicted)
        return Witness(answer, self._audit(answer, queries))

    def _refuse(self, search: WitnessSearch, branches: list[Branch], report: Report) -> bool:
        """Rule out the choices that the audit blames. False if it blames the order of growth."""
        findings, choices = _blamed(report, self._trees.lenient), set()
        if any(map(_blames_growth, findings)):
            self.is_complete &= search.grown is not None
            return False
        for finding in findings:
            branch = branches[finding.node or 0]
            choices.add(choice_of(branch.at, branch.route and branch.route.move))
            self.is_complete &= _blames_one_choice(finding, branch, search)
        search.refuse(choices)
        return True


def _blamed(report: Report, lenient: bool) -> list[Finding]:
    """The findings to avoid next. Only the worst, since the best witness may have the others."""
    if reaches(report.verdict, "harmful"):
        return [each for each in report.noted if each.verdict == report.verdict]
    inexact = (each for each in report.noted if each.verdict == "rounding" and not lenient)
    return [each for each in inexact if each.rule.startswith(("stop.", "prune.", "grow."))]


def _blames_growth(finding: Finding) -> bool:
    return finding.tree == "unpruned" or finding.rule in ("grow.best-first", "stop.max-leaf-nodes")


def _blames_one_choice(finding: Finding, branch: Branch, search: WitnessSearch) -> bool:
    """Whether every tree that makes this node's choice would have the finding too."""
    if finding.rule == "prune.subtree":
        return branch.route is None or search.grown is not None
    if finding.rule.startswith("predict."):
        return finding.verdict == "harmful"  # The leaf's own value is then harmful.
    return finding.rule.startswith(_OF_ONE_CHOICE) and finding.rule != "split.threshold"


def _listed(root: Branch, regrown_by: WitnessSearch | None = None) -> list[Branch]:
    """The nodes, level by level. A search of one grown tree can put back what pruning removed."""
    branches = [root]
    for index, branch in enumerate(branches):
        if regrown_by and not branch.route:
            nothing = branch.queries[:0]
            route = regrown_by.grown_route(branch.at)
            below = [Branch(child, nothing) for child in route.move.children] if route else []
            branch = branches[index] = Branch(branch.at, nothing, route=route, children=(*below,))
        branches += branch.children
    return branches


def _document(branches: list[Branch], predicted: Predicted) -> TreeDocument:
    nodes, left = [], 1
    for at, queries, _, route, _ in branches:
        if route is None:
            nodes.append(predicted.leaf(at, queries))
        else:
            split = _split_document(route.split, at.case.table)
            node = predicted.leaf(at, queries) if len(queries) else NodeDocument()
            nodes.append(replace(node, split=split, left=left, right=left + 1))
            left += 2
    return TreeDocument(nodes=nodes)


def _split_document(split: Split, table: Table) -> SplitDocument:
    """The split's document, without the agreements of its surrogates: none were reported."""
    document = split_document(split, table.columns)
    bare = [replace(each, agreement=None, adjusted=None) for each in document.surrogates or ()]
    return replace(document, surrogates=bare or None)
