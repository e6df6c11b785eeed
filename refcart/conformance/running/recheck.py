"""Before a library is called `wrong`, the reference recomputes what the finding says."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

import msgspec

from refcart import limits
from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding
from refcart.cart.splits import Split
from refcart.conformance.running.judgement import Judgement
from refcart.conformance.translation import reference_cells, reference_problem
from refcart.errors import InputError, RefcartError
from refcart.exact import Exact, exact_text, parse_exact
from refcart.formats.documents import Problem, StepDocument
from refcart.formats.reading import read_number
from refcart.reference import nodes, pruning, splits, trees

_Claims: TypeAlias = Iterator[tuple[str, bool]]
"""What a finding says, each with whether the reference finds the same."""

_TESTS: dict[str, Callable[[Any, Any], bool]]
_TESTS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}


def recheck(finding: Finding, judgement: Judgement) -> None:
    """Raise RefcartError if the reference disagrees with a `wrong` finding [protocol.recheck]."""
    if finding.verdict != "wrong" or _is_too_large(judgement.problem):
        return
    for claim, holds in claims_of(finding, judgement):
        if not holds:
            raise RefcartError(
                "This is a bug in refcart, and says nothing about the library. "
                f"Under [{finding.rule}] the audit found that {claim}, and the reference does not. "
                "Please report it, with this case and answer:\n"
                + msgspec.json.encode([judgement.problem, judgement.answer]).decode()
            )


def _is_too_large(problem: Problem) -> bool:
    categorical = (column for column in problem.columns if column.kind == "categorical")
    return (
        len(problem.y) > limits.RECHECKED_ROWS
        or len(problem.columns) > limits.RECHECKED_COLUMNS
        or any(len(column.levels or ()) > limits.RECHECKED_LEVELS for column in categorical)
    )


def claims_of(finding: Finding, judgement: Judgement) -> _Claims:
    """What the finding says, checked. Predictions, selection and importances are not."""
    if judgement.answer is None:  # It did not happen again, so only its message is left.
        return
    stopped_early = any(each.key == "cp_stop" for each in judgement.report.rule_costs)
    if stopped_early and finding.rule.startswith("prune."):
        return  # The reference does not know where growth stopped [dialect.cp-stop].
    grown = "unpruned" if judgement.answer.unpruned else "tree"
    if finding.rule in ("prune.weakest-link", "prune.risk"):
        tree = _Rebuilt(judgement.followed(grown))
        path = pruning.pruning_path(tree.problem, tree.nodes)
        yield from _path_claims(finding, judgement.answer.path or [], path)
    elif finding.node is not None:
        tree = _Rebuilt(judgement.followed(finding.tree))
        position = tree.positions[finding.node]
        is_early = finding.rule.startswith("stop.") and not tree.nodes[position].split
        was_pruned = is_early and tree.is_pruned and finding.cause != "wrong-reason"
        if finding.rule == "prune.subtree" or was_pruned:
            unpruned = _Rebuilt(judgement.followed(grown))
            yield from _pruning_claims(finding, tree, unpruned, position)
        elif finding.rule.startswith(("stop.", "grow.")):
            yield from _stop_claims(finding, tree, position)
        elif finding.rule.startswith("split."):
            yield from _split_claims(finding, tree, position)
        elif finding.rule.startswith("missing."):
            yield from _missing_claims(finding, tree, position)
        elif finding.cause == "wrong-label" and finding.rule == "node.label":
            yield from _label_claims(finding, tree.problem, tree.nodes[position].rows)
        elif finding.rule.startswith(("node.", "impurity.")) and finding.cause == "wrong-number":
            yield from _number_claims(finding, tree.problem, tree.nodes[position].rows)


class _Rebuilt:
    """The library's tree in the reference's form. The reference sends the rows down it afresh."""

    def __init__(self, followed: Followed) -> None:
        case = followed.case
        self.dialect, self.problem = case.dialect, reference_problem(case.table, case.settings)
        self.seen = reference_cells(case.table.columns, case.seen)
        """Each row after the library's cast."""
        self.is_pruned = followed.alpha is not None
        dropped = len(self.seen) - len(self.problem.rows)
        self.counts_dropped_rows = self.dialect.zero_weight != "drop" and dropped > 0
        has_levels = any(column.kind == "categorical" for column in self.problem.columns)
        keeps_rows = self.counts_dropped_rows and self.dialect.zero_weight == "keep"
        self.limits_otherwise = keeps_rows or case.counts_by_hessians or case.limits_after_search
        """Whether the dialect's search admits other children than the reference's."""
        fewer = (self.dialect.sorted_levels and has_levels) or self.dialect.abandons_columns
        self.tries_other_cuts = bool(fewer or case.bins or self.limits_otherwise)
        strands = self.dialect.tied_majority == "stay" and any(case.has_missing)
        is_cut_short = self.dialect.depth_cap is not None or strands
        self.grows_alike = not (self.counts_dropped_rows or self.tries_other_cuts or is_cut_short)
        """Whether the dialect grows the same branches as the reference does."""
        self.positions, self.nodes = {0: ""}, {"": trees.TreeNode(self.problem.rows)}
        for index in followed.inner:
            position, split = self.positions[index], self._by_value(followed.split(index))
            t = self.nodes[position].rows
            self.nodes[position] = trees.TreeNode(t, split)
            children = zip(followed.shape[index] or (), "LR", splits.divide(t, split), strict=True)
            for child, side, rows in children:
                self.positions[child] = position + side
                self.nodes[position + side] = trees.TreeNode(rows)

    def _by_value(self, split: Split) -> splits.Split:
        """Any question, as the exact values that it sends each way."""
        j, rows = split.column, self.problem.rows
        seen = {row.x[j]: self.seen[row.number][j] for row in rows if row.x[j] is not None}
        if split.levels is None:
            left = frozenset(x for x in seen if _TESTS[split.op](seen[x], split.threshold))
        else:
            left = split.levels
        right = frozenset(seen) - left if split.right_levels is None else split.right_levels
        surrogates = tuple(
            splits.Surrogate(self._by_value(each.split), each.agreement, each.adjusted)
            for each in split.surrogates
        )
        missing = None if split.missing == "stay" else split.missing
        return splits.Split(j, "in", None, left, right, missing, surrogates)

    def chosen(self, position: str) -> list[splits.Split]:
        """The node's own split in the form that is scored; for a leaf, the best splits."""
        t, split, _ = self.nodes[position]
        if split is None:
            return splits.optimal_splits(self.problem, t)
        return [splits.as_scored(self.problem, split)]

    def decreases(self, position: str) -> list[Exact]:
        t = self.nodes[position].rows
        return [splits.decrease(self.problem, t, split) for split in self.chosen(position)]

    def stops(self, position: str) -> set[str]:
        problem, t, chosen = self.problem, self.nodes[position].rows, self.chosen(position)
        stops = set(trees.stops_before_search(problem, t, len(position)))
        for split in chosen:
            # A split that leaves a child empty has no ΔR.
            if all(splits.divide(t, split)):
                stops.update(trees.stops_after_search(problem, t, split))
        return stops if chosen else {*stops, "no_split"}

    def sure_stops(self, position: str) -> set[str]:
        """The stops that hold however the dialect counts rows or limits the children."""
        stops = self.stops(position)
        if self.limits_otherwise:
            stops -= {"no_split", "zero_gain", "min_impurity_decrease"}
        return stops - ({"min_samples_split"} if self.counts_dropped_rows else set())


def _split_claims(finding: Finding, tree: _Rebuilt, position: str) -> _Claims:
    problem, t, (split,) = tree.problem, tree.nodes[position].rows, tree.chosen(position)
    if finding.cause == "empty-child" or (
        finding.cause == "small-child" and not tree.limits_otherwise
    ):
        yield "the split is not admissible", not splits.is_admissible(problem, t, split)
    elif finding.cause == "not-a-candidate":
        present = [row for row in t if row.x[split.column] is not None]
        allowed = [splits.divide(present, c) for c in splits.candidates(problem, t, split.column)]
        sides = splits.divide(present, split)
        yield "the split is no candidate", sides not in allowed and sides[::-1] not in allowed
    elif finding.rule == "split.threshold" and not tree.dialect.zero_weight_cuts:
        sides = splits.divide(t, split._replace(missing=None))
        low, high = sorted(sorted(tree.seen[row.number][split.column] for row in s) for s in sides)
        ends = [low[-1], high[0]]
        due = splits.thresholds(ends) if tree.dialect.threshold == "midpoint" else ends
        yield f"the threshold is {finding.exact}", parse_exact(finding.exact) in due
    elif finding.rule == "split.optimal":
        rivals = splits.optimal_splits(problem, t)
        if tree.tries_other_cuts:  # The best that it tried may be any.
            rivals = [c for j in range(len(t[0].x)) for c in splits.candidates(problem, t, j)]
        own = splits.merit(problem, t, split)
        yield _cost(finding, [splits.merit(problem, t, rival) - own for rival in rivals])


def _missing_claims(finding: Finding, tree: _Rebuilt, position: str) -> _Claims:
    t, own, _ = tree.nodes[position]
    assert own is not None
    left, right = splits.divide(t, splits.as_scored(tree.problem, own))
    if finding.cause == "stranded-rows":
        yield "some rows reach neither child", sum(map(len, splits.divide(t, own))) < len(t)
    elif finding.cause == "wrong-side":
        yield f"the majority goes {finding.exact}", splits.majority(left, right) == finding.exact
    elif finding.cause in ("poor-surrogate", "dropped-surrogate", "surrogate-order"):
        listed = [splits.agreeing_weight(left, right, each.split) for each in own.surrogates]
        # The library had only the cuts that its cast leaves.
        cast = [row._replace(x=tree.seen[row.number]) for row in t]
        yes = {tree.seen[row.number][own.column] for row in left}
        split = splits.level_split(own.column, yes, splits.values_in(cast, own.column))
        best = splits.with_surrogates(tree.problem, cast, split).surrogates
        due = [each.agreement * nodes.weight(left + right) for each in best]
        yield "the surrogates are not the best ones, in order", listed != due


def _stop_claims(finding: Finding, tree: _Rebuilt, position: str) -> _Claims:
    stop = finding.rule.removeprefix("stop.").replace("-", "_")
    if stop == "max_leaf_nodes":
        most = tree.problem.settings.max_leaf_nodes
        yield "there are too many leaves", most is not None and len(trees.leaves(tree.nodes)) > most
    elif finding.cause == "late-stop":
        yield f"the node must stop by {stop}", stop in tree.stops(position)
    elif finding.cause == "wrong-reason":
        holds = finding.exact != "pruned" and finding.observed in tree.sure_stops(position)
        yield f"{finding.observed} is no reason to stop", not holds
    else:
        yield "the leaf has no reason to stop", not tree.sure_stops(position)
        if tree.grows_alike:
            yield _cost(finding, _costs_of_leaf(finding, tree, position))


def _costs_of_leaf(finding: Finding, tree: _Rebuilt, position: str) -> list[Exact]:
    if finding.rule == "grow.best-first":
        earlier = (tree.decreases(p)[0] for p, node in tree.nodes.items() if node.split)
        own = min(tree.decreases(position))
        return [own - other for other in earlier if other < own]
    return [_branch_gain(tree, position, finding.cost or Fraction(0))]


def _branch_gain(tree: _Rebuilt, position: str, enough: Exact) -> Exact:
    """The risk that best-first growth removes below a leaf, once that is `enough`."""
    problem, t = tree.problem, tree.nodes[position].rows
    gain: Exact = Fraction(0)
    for most in range(2, len(t) + 1):
        limited = replace(problem, settings=problem.settings._replace(max_leaf_nodes=most))
        branch = trees.grow(limited, t, position)
        left = (nodes.risk(problem, node.rows) for node in branch.values() if not node.split)
        if (gain := nodes.risk(problem, t) - sum(left)) >= enough:
            break
    return gain


def _cost(finding: Finding, possible: list[Exact]) -> tuple[str, bool]:
    return f"the decision loses {exact_text(finding.cost or 0)}", finding.cost in possible


def _pruning_claims(finding: Finding, tree: _Rebuilt, unpruned: _Rebuilt, position: str) -> _Claims:
    """The audit may have pruned either `tree` or `unpruned`, so the claim may hold on either."""
    alpha, (t, split, _) = pruning.pruning_alpha(tree.problem) or Fraction(0), tree.nodes[position]
    claim = f"pruning at α = {exact_text(alpha)} makes the node {finding.exact}"

    def stays_split(grown: trees.Nodes) -> bool:
        return position + "L" in pruning.subtree_at(
            pruning.pruning_path(tree.problem, grown), alpha
        )

    if split:
        yield claim, not (stays_split(tree.nodes) and stays_split(unpruned.nodes))
    elif tree.grows_alike and finding.cause != "open-ties":
        branch = trees.grow(tree.problem, t, position)
        is_shown = position + "L" in unpruned.nodes
        yield claim, stays_split(branch) or (is_shown and stays_split(unpruned.nodes))


def _path_claims(
    finding: Finding, entries: list[StepDocument], path: list[pruning.Step]
) -> _Claims:
    """The claims about a step's α or risk. A finding about the path's form makes none."""
    try:
        exact = parse_exact(finding.exact)
    except InputError:
        return
    if finding.item is None or finding.cause == "wrong-leaves":
        return
    entry = entries[finding.item]
    leaves = entry.leaves
    # The first step that is no larger than the entry.
    due = [step for step in path if leaves is not None and step.leaves <= leaves][:1]
    if finding.rule == "prune.risk":
        risks = [step.risk - step.alpha * ((leaves or 0) - step.leaves) for step in due]
        yield f"its risk is {finding.exact}", exact in (risks or [step.risk for step in path])
        return
    steps = path
    if finding.cause == "pruned-too-early":
        steps = [step for step in due or path if step.alpha > read_number(entry.alpha)]
    elif finding.cause == "pruned-too-late":
        until = read_number(entries[finding.item + 1].alpha)
        steps = [s for s in path if s.alpha < until and (leaves is None or s.leaves < leaves)]
    yield f"that step is at α = {finding.exact}", exact in [step.alpha for step in steps]


def _label_claims(finding: Finding, problem: nodes.Problem, t: list[nodes.Row]) -> _Claims:
    labels = [str(nodes.value(problem, t, output)) for output in problem.outputs]
    yield f"the best label is {finding.exact}", finding.exact in labels
    if finding.cost is not None:
        costs = [nodes.label_costs(t, output) for output in problem.outputs]
        scale = problem.root_weight * len(problem.outputs)
        yield _cost(finding, [(cost - min(own)) / scale for own in costs for cost in own])


def _number_claims(finding: Finding, problem: nodes.Problem, t: list[nodes.Row]) -> _Claims:
    """The claims about a node's impurity, value, shares, risk or weight."""
    numbers: list[Any]
    if finding.rule.startswith("impurity."):
        numbers = [nodes.impurity(problem, t, problem.settings.criterion)]
    elif finding.rule in ("node.mean", "node.median", "node.step"):
        numbers = [nodes.value(problem, t, output) for output in problem.outputs]
    elif finding.rule == "node.shares":
        numbers = [p for output in problem.outputs for p in nodes.shares(t, output, output.q)]
    elif finding.rule in ("node.risk", "node.weight"):
        numbers = [nodes.risk(problem, t) if finding.rule == "node.risk" else nodes.weight(t)]
    else:
        return
    yield f"the node's number is {finding.exact}", parse_exact(finding.exact) in numbers
