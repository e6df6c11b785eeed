"""A listing against its rows [listing.with-data].

A rounded threshold may stand for several cuts. Each is followed and audited, and the cuts under
which the fewest checks fail are reported.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.worked.listings.model import Listed, TableView
from refcart.worked.listings.names import class_indices, one_to_one
from refcart.worked.listings.printed_numbers import number_results, share_results, weight_results
from refcart.worked.listings.splits import ListedSplit
from refcart.worked.results import Result, about, doubted, statement, uncheckable

_VISITS_PER_NODE = 20
_SURROGATES = "Rows that lack a column were placed by surrogates, which are not printed."
_ZERO_WEIGHTS = "rpart counts rows of weight 0, which refcart drops."
_TOO_VAGUE = "The thresholds have too few digits to tell which rows come here."


@dataclass(eq=False)
class Visit:
    """A node of the listing, with one set of rows and one split that may be its own."""

    tree: Followed
    """It has that split, and one reading of each split above the node."""
    index: int
    doubt: str | None
    """Why a mismatch here may be refcart's, and not the listing's."""
    results: list[Result] = field(default_factory=list)
    children: list[list["Visit"]] = field(default_factory=list)
    """For each child, a visit for each reading of its split."""
    wrong: int = 0
    """How many results of its branch are wrong, under the best readings."""

    @property
    def at(self) -> NodeOptions:
        return self.tree.options(self.index)


def follow(listed: Listed, case: AuditCase, view: TableView) -> list[Visit]:
    """A visit for each node that the rows get to, in preorder."""
    every = _every_visit(listed, case, view)
    for readings in reversed(every):
        for visit in readings:
            visit.wrong = sum(result.status == "wrong" for result in visit.results)
            visit.wrong += sum(child[0].wrong for child in visit.children)
        readings.sort(key=lambda visit: visit.wrong)
    chosen, waiting = [], [every[0]]
    while waiting:
        chosen.append(visit := waiting.pop()[0])
        waiting += reversed(visit.children)
    return chosen


def _every_visit(listed: Listed, case: AuditCase, view: TableView) -> list[list[Visit]]:
    """The readings of each node on each set of rows that may reach it, parents first."""
    target = case.table.targets[0]
    classes = class_indices(listed, target) if target.levels else {}
    has_weightless = len(case.sample.rows) < case.table.n_rows
    miscounts = has_weightless and listed.program.dialect.zero_weight != "drop"
    root = Visit(Followed(case, listed.document), 0, _ZERO_WEIGHTS if miscounts else view.doubt)
    every, seen = [[root]], dict[tuple[int, bytes], list[Visit]]()
    for visits in every:
        visit = visits[0]
        node = listed.nodes[visit.index]
        if not visit.at.node.n:
            visit.results = [node.about("rows", statement(False, "0", "No row comes here."))]
            continue
        judge = view.node_results or number_results
        visit.results = list(judge(visit.tree, visit.index, node, classes))
        readings = ListedSplit(listed, visit.tree, visit.index).readings() if node.children else []
        doubt = visit.doubt
        if len(readings) > 1 and len(every) > _VISITS_PER_NODE * len(listed.nodes):
            readings, doubt = readings[:1], _TOO_VAGUE
        missing_doubt = listed.program.missing_doubt
        lacking = [
            j for j in range(len(case.seen)) if missing_doubt and visit.tree.lacks(visit.index, j)
        ]
        for tree, results in readings:
            split = tree.split(visit.index)
            if case.settings.missing == "surrogate" and node.surrogates is None:
                doubt = doubt or (_SURROGATES if split.missing in ("left", "right") else None)
            doubt = doubt or (missing_doubt if split.column in lacking else None)
            if missing_doubt and lacking:
                results = [_undecided(result, missing_doubt) for result in results]
            elif view.split_doubt:
                results = [_undecided(r, view.split_doubt) if r.holds else r for r in results]
            children = []
            for child in tree.shape[visit.index] or ():
                if (key := (child, tree.rows(child).tobytes())) not in seen:
                    seen[key] = [Visit(tree, child, doubt)]
                    every.append(seen[key])
                children.append(seen[key])
            visits.append(Visit(tree, visit.index, visit.doubt, visit.results + results, children))
        visits[:] = visits[1:] or visits
    return every


def _undecided(result: Result, reason: str) -> Result:
    return about(result.subject, uncheckable(reason), result.printed)


def visit_results(listed: Listed, visits: Sequence[Visit]) -> Iterator[Result]:
    """The visits' results, with those of each node's shares and weights and each leaf's stop."""
    unexplained, order = [], _class_order(listed, visits)
    for visit in visits:
        node, at, results = listed.nodes[visit.index], visit.at, list(visit.results)
        if node.shares and at.node.n:
            results += share_results(visit.tree, visit.index, node, order)
        if node.weights and at.node.n:
            results += weight_results(at, node, order)
        if node.truncated:
            results.append(node.about("branch", uncheckable("It was not printed.")))
        elif not node.children and at.node.n:
            if stop := next(at.stops(), None):
                results.append(node.about("stop", statement(True, stop)))
            else:
                unexplained.append(node.name)
        yield from (doubted(result, visit.doubt) for result in results)
    if unexplained:
        reason = "These could be split. Pruning, or a limit that is not given, may explain them"
        names = ", ".join(unexplained[:20]) + (", ..." if len(unexplained) > 20 else "")
        yield about("why the leaves stop", uncheckable(f"{reason}: {names}."))


def _class_order(listed: Listed, visits: Sequence[Visit]) -> dict[int, int]:
    """The class of each printed share, since R's order of levels need not be ours."""
    votes: Counter[tuple[int, int]] = Counter()
    for visit in (visit for visit in visits if visit.at.node.n):
        for i, printed in enumerate(listed.nodes[visit.index].shares):
            for k, share in enumerate(visit.at.node.shares):
                votes[i, k] += bool(printed.fit(share)) * (2 if share else 1)
    return one_to_one(sorted(votes, key=lambda pair: (-votes[pair], pair[0] != pair[1])))
