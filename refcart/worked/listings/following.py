"""A listing against its rows [listing.with-data].

A rounded threshold may stand for several cuts. Each is followed and audited, and the cuts under
which the fewest checks fail are reported.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.data.table import is_missing
from refcart.worked.listings.binding import class_indices, matched
from refcart.worked.listings.model import Listed, View
from refcart.worked.listings.numbers import number_results, share_results, weight_results
from refcart.worked.listings.splits import ListedSplit
from refcart.worked.results import Result, doubted, statement, uncheckable

_VISITS_PER_NODE = 20
_SURROGATES = "Rows that lack a column were placed by surrogates, which are not printed."
_ZERO_WEIGHTS = "rpart counts rows of weight 0, which refcart drops."
_TOO_VAGUE = "The thresholds have too few digits to tell which rows come here."


@dataclass(eq=False)
class Visit:
    """A node of the listing, with one set of rows that may be its own."""

    tree: Followed
    """With one reading of each split above the node; once that is chosen, of its own too."""
    index: int
    doubt: str | None
    """Why a mismatch here may be refcart's, and not the listing's."""
    results: list[Result] = field(default_factory=list)
    readings: list[tuple[list[Result], list["Visit"], Followed]] = field(default_factory=list)
    """For each split that it may have, the results, the children and the tree."""
    faults: int = 0

    @property
    def at(self) -> NodeOptions:
        return self.tree.options(self.index)

    @property
    def divides(self) -> bool:
        return bool(self.readings) and all(side.n for side in self.tree.scored_sides(self.index))


def follow(listed: Listed, case: AuditCase, view: View) -> list[Visit]:
    """A visit for each node that the rows get to, in preorder."""
    visits = _every_visit(listed, case, view)

    def faults(results: Sequence[Result], children: Sequence[Visit] = ()) -> int:
        return sum(r.status == "wrong" for r in results) + sum(c.faults for c in children)

    for visit in reversed(visits):
        visit.readings.sort(key=lambda reading: faults(*reading[:2]))
        visit.faults = faults(visit.results) + sum(faults(*r[:2]) for r in visit.readings[:1])
    chosen, waiting = [], [visits[0]]
    while waiting:
        chosen.append(visit := waiting.pop())
        for results, children, tree in visit.readings[:1]:
            visit.results, visit.tree = visit.results + results, tree
            waiting += reversed(children)
    return chosen


def _every_visit(listed: Listed, case: AuditCase, view: View) -> list[Visit]:
    target = case.table.targets[0]
    classes = class_indices(listed, target) if target.levels else {}
    has_weightless = len(case.sample.rows) < case.table.n_rows
    miscounts = has_weightless and listed.program.dialect.zero_weight != "drop"
    visits = [Visit(Followed(case, listed.document), 0, _ZERO_WEIGHTS if miscounts else view.doubt)]
    seen: dict[tuple[int, bytes], Visit] = {}
    for visit in visits:
        node = listed.nodes[visit.index]
        if not visit.at.node.n:
            visit.results = [node.says("rows", statement(False, "0", "No row comes here."))]
            continue
        judge = view.node_results or number_results
        visit.results = list(judge(visit.tree, visit.index, node, classes))
        readings = ListedSplit(listed, visit.tree, visit.index).readings() if node.children else []
        doubt = visit.doubt
        if len(readings) > 1 and len(visits) > _VISITS_PER_NODE * len(listed.nodes):
            readings, doubt = readings[:1], _TOO_VAGUE
        gaps = listed.program.gaps
        lacking = [gaps and is_missing(cells[visit.at.node.rows]).any() for cells in case.seen]
        for tree, results in readings:
            split = tree.split(visit.index)
            if case.settings.missing == "surrogate" and node.surrogates is None:
                doubt = doubt or (_SURROGATES if split.missing in ("left", "right") else None)
            doubt = doubt or (gaps if lacking[split.column] else None)
            if any(lacking):
                results = [_undecided(result, gaps) for result in results]
            elif view.weak:
                results = [_undecided(r, view.weak) if r.holds else r for r in results]
            children = []
            for child in node.children:
                if (key := (child, tree.rows(child).tobytes())) not in seen:
                    seen[key] = Visit(tree, child, doubt)
                    visits.append(seen[key])
                children.append(seen[key])
            visit.readings.append((results, children, tree))
    return visits


def _undecided(result: Result, reason: str | None) -> Result:
    return replace(uncheckable(reason or ""), subject=result.subject, printed=result.printed)


def visit_results(listed: Listed, visits: Sequence[Visit]) -> Iterator[Result]:
    unexplained, order = [], _class_order(listed, visits)
    for visit in visits:
        node, at, results = listed.nodes[visit.index], visit.at, list(visit.results)
        if node.shares and at.node.n:
            results += share_results(visit.tree, visit.index, node, order)
        if node.weights and at.node.n:
            results += weight_results(at, node, order)
        if node.truncated:
            results.append(node.says("branch", uncheckable("It was not printed.")))
        elif not node.children and at.node.n:
            if stop := next(at.stops(), None):
                results.append(node.says("stop", statement(True, stop)))
            else:
                unexplained.append(node.name)
        yield from (doubted(result, visit.doubt) for result in results)
    if unexplained:
        reason = "These could be split. Pruning, or a limit that is not given, may explain them"
        names = ", ".join(unexplained[:20]) + (", ..." if len(unexplained) > 20 else "")
        yield replace(uncheckable(f"{reason}: {names}."), subject="why the leaves stop")


def _class_order(listed: Listed, visits: Sequence[Visit]) -> dict[int, int]:
    """The class of each printed share, since R's order of levels need not be ours."""
    votes: Counter[tuple[int, int]] = Counter()
    for visit in (visit for visit in visits if visit.at.node.n):
        for i, printed in enumerate(listed.nodes[visit.index].shares):
            for k, share in enumerate(visit.at.node.shares):
                votes[i, k] += bool(printed.fit(share)) * (2 if share else 1)
    return matched(sorted(votes, key=lambda pair: (-votes[pair], pair[0] != pair[1])))
