"""The short form of a solution: each formula once, worked once, and then only tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from refcart.cart.pruning.path import Link
from refcart.exact import SquareRoot
from refcart.exact.roots import RootSum
from refcart.render.document.blocks import (
    Block,
    Equations,
    Heading,
    Line,
    Part,
    line,
    listed,
    paragraph,
    table,
    verbatim,
)
from refcart.render.text import WIDTH, counted
from refcart.render.working import problem, pruning, selection, splits
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import NodeNames, condition, nodes_named
from refcart.worked.working.candidates import Trial
from refcart.worked.working.growth import Growth, NodeWorking
from refcart.worked.working.pruning import Cut, Pruning
from refcart.worked.working.scope import Scope
from refcart.worked.working.selection import Choice

_MOST_CANDIDATES = 14
_MOST_LINKS = 3


def opening(formulas: Formulas) -> Iterator[Block]:
    yield paragraph(problem.task(formulas, with_kinds=False), " ", problem.settings(formulas), ".")
    yield from problem.weights_and_costs(formulas)


def growing(growth: Growth, scope: Scope, n_nodes: int, formulas: Formulas) -> Iterator[Block]:
    yield Heading(2, line("Growing the tree"))
    yield paragraph(*_method(formulas))
    worked = growth.nodes if scope.nodes else growth.nodes[:1]
    for node in worked:
        yield from _worked(node, formulas)
    shown = _candidates_shown([n for n in growth.nodes if n.search and n.search.candidates], scope)
    if shown:
        yield _table(shown, formulas)
    if notes := [*_omissions(growth, shown, scope, n_nodes), *_stops(growth.nodes)]:
        yield paragraph(listed(notes, between=" "))


def _method(formulas: Formulas) -> Iterator[Part]:
    criterion, targets = formulas.criterion, formulas.sample.table.targets
    yield f"With ${formulas.r}(t) = {formulas.definition(criterion)}$, the best split has the "
    if criterion.merit_is_decrease:
        yield f"greatest ${formulas.words.decrease} = {formulas.r}(t) - {formulas.r}_split$."
    else:
        yield f"greatest $merit = {criterion.merit_formula}$."
    yield ' "Yes" goes to $L$.'
    if len(targets) == 1 and 0 < len(targets[0].levels) <= splits.MOST_CLASSES_IN_A_CELL:
        kind = "Weights" if formulas.weighted else "Counts"
        yield line(f" {kind} are (", listed(map(verbatim, targets[0].levels)), ").")


def _worked(node: NodeWorking, formulas: Formulas) -> Iterator[Block]:
    chosen, measure = node.search and node.search.chosen, node.measure
    lines = list(formulas.impurity(measure, "t"))
    parts: list[Part] = [f"At node {node.node}" if node.node else "At the root, node 0"]
    if chosen:
        parts += [", for ", condition(chosen.split, formulas.sample.table.columns)]
        lines += formulas.split(chosen, measure)
    yield paragraph(*parts, ":")
    yield Equations(lines)


def _candidates_shown(
    nodes: Sequence[NodeWorking], scope: Scope
) -> list[tuple[NodeWorking, Trial]]:
    """As many as fit: all, the best of each column, or the best. The first node is cut last."""
    if scope.full or scope.columns:
        return [(node, trial) for node in nodes for trial in _candidates(node, 0)]
    for first, later in ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2)):
        levels = (later if k else first for k in range(len(nodes)))
        lists = [_candidates(node, level) for node, level in zip(nodes, levels, strict=True)]
        first_fits = all(len(own) <= _MOST_CANDIDATES for own in lists[:1])
        if first_fits and (later == 2 or sum(map(len, lists)) <= _MOST_CANDIDATES):
            break
    return [(node, trial) for node, own in zip(nodes, lists, strict=True) for trial in own]


def _candidates(node: NodeWorking, level: int) -> list[Trial]:
    """At level 0 all of them, at 1 the best of each column, and at 2 the one that is chosen."""
    trials = node.search.candidates if node.search else ()
    if level == 1:
        columns = dict.fromkeys(trial.split.column for trial in trials)
        by_column = ([trial for trial in trials if trial.split.column == j] for j in columns)
        return [max(own, key=lambda trial: trial.merit) for own in by_column]
    return [trial for trial in trials if trial.chosen or not level]


def _table(shown: Sequence[tuple[NodeWorking, Trial]], formulas: Formulas) -> Block:
    nodes, trials = zip(*shown, strict=True)
    starts = [not k or node is not nodes[k - 1] for k, node in enumerate(nodes)]
    firsts = [node if start else None for node, start in zip(nodes, starts, strict=True)]
    brief = formulas.notation.brief
    columns, spare = splits.candidate_columns(trials, [n.measure for n in nodes], formulas, brief)
    whole = table(
        {
            ">node": [str(node.node) if node else "" for node in firsts],
            f"${formulas.r}(t)$": [brief(node.measure.impurity) if node else "" for node in firsts],
            **{head.replace("counts in ", ""): cells for head, cells in columns.items()},
            "": [_verdict(node, trial) for node, trial in shown],
        },
        marked=(row for row, trial in enumerate(trials) if trial.chosen),
        spare=spare,
    )
    too_wide = nodes[0] is not nodes[-1] and whole.width > WIDTH
    return whole.without(whole.spare[0]) if too_wide else whole


def _verdict(node: NodeWorking, trial: Trial) -> str:
    if trial.chosen and node.search and node.search.optimal > 1:
        return f"first of {node.search.optimal:,} best"
    return "best" if trial.chosen else "tie" if trial.optimal else ""


def _omissions(
    growth: Growth, shown: Sequence[tuple[NodeWorking, Trial]], scope: Scope, n_nodes: int
) -> Iterator[Part]:
    searches = [node.search for node in growth.nodes if node.search]
    if sum(len(each.candidates) + (not each.complete) for each in searches) > len(shown):
        yield "Only the leading splits are listed."
    if not scope.nodes and len(growth.nodes) < n_nodes:
        yield f"These are the top ones of {counted(n_nodes, 'node')}."
    if any(trial.present for _, trial in shown):
        yield "A split is judged on only the rows that have its column."


def _stops(nodes: Sequence[NodeWorking]) -> Iterator[Part]:
    stops = dict.fromkeys(node.stop for node in nodes if node.stop)
    reasons = [
        line(
            nodes_named([node.node for node in nodes if node.stop == stop]),
            " (",
            verbatim(stop),
            ")",
        )
        for stop in stops
    ]
    if reasons:
        yield line("Growth stops at ", listed(reasons, ", and at "), ".")


def node_risk(formulas: Formulas) -> Line:
    """The impurity is defined again only if pruning has another than growth."""
    criterion = formulas.sample.pruning.criterion_class
    r = f" and ${formulas.words.impurity(criterion)}(t) = {formulas.definition(criterion)}$"
    return line(pruning.node_risk(formulas), r * (criterion is not formulas.criterion))


def pruning_steps(
    pruned: Pruning, risk: Part, notation: Notation, names: NodeNames = str
) -> Iterator[Block]:
    """`risk` says what R(t) is."""
    yield Heading(2, line("Pruning"))
    first = pruned.cuts[0].index if pruned.cuts else None
    yield paragraph(
        "With ",
        risk,
        ", each step cuts the least $g(t) = (R(t) - R(T_t)) / (leaves(T_t) - 1)$.",
        f" In $T_{'max' if first is None else first}$:" if pruned.cuts else "",
    )
    if pruned.cuts:
        yield Equations(pruning.link_equations("g", _weakest(pruned.cuts[0]), notation, names))
    if pruned.subtrees:
        yield _path(pruned, notation, names)
    if len(pruned.subtrees) < pruned.length:
        yield paragraph(f"The whole path has {counted(pruned.length, 'tree')}.")
    yield from pruning.result(pruned, None, notation)


def _weakest(cut: Cut) -> list[Link]:
    """All the links if they are few, or else the two weakest."""
    if len(cut.links) <= _MOST_LINKS:
        return list(cut.links)
    return sorted(cut.links, key=lambda link: link.strength)[:2]


def _path(pruned: Pruning, notation: Notation, names: NodeNames) -> Block:
    cuts = {cut.index: cut for cut in pruned.cuts}
    rows: list[tuple[Part, ...]] = []
    if start := cuts.get(None):
        risk = notation.brief(pruned.subtrees[0].risk)
        rows.append(("$T_max$", f"{start.leaves:,}", risk, *_step(start, notation, names), ""))
    for tree in pruned.subtrees:
        step = _step(cuts[tree.index], notation, names) if tree.index in cuts else ("", "")
        numbers = f"{tree.leaves:,}", notation.brief(tree.risk)
        rows.append((f"$T_{tree.index}$", *numbers, *step, pruning.alpha_range(tree, notation)))
    heads = "tree", ">leaves", "$R(T)$", "$g(t)$, least first", "cut", "best for"
    return table(dict(zip(heads, zip(*rows, strict=True), strict=True)))


def _step(cut: Cut, notation: Notation, names: NodeNames) -> tuple[Line, Line]:
    links = sorted(_weakest(cut), key=lambda link: link.strength)
    values = [line(names(link.node), ": ", notation.brief(link.strength)) for link in links]
    weakest = [names(link.node) for link in cut.links if link.strength == cut.alpha]
    more = ["…"] * (len(links) < cut.leaves - 1)
    return listed([*values, *more]), listed([*weakest, *["…"] * (len(weakest) < cut.weakest)])


def choosing(choice: Choice, notation: Notation) -> Iterator[Block]:
    risk, best = selection.risk_symbol(choice.n_folds), choice.tree(choice.best)
    how = f"{choice.n_folds:,} folds" if choice.n_folds else "the validation set"
    yield Heading(2, line(f"Choosing a tree, on {how}"))
    risks = selection.risks_table(choice, notation, risk)
    yield risks.without(*risks.spare)
    se = selection.root(best.se_squared)
    root: Any = RootSum.of(se) if isinstance(se, SquareRoot) else se
    limit = root * choice.se_rule + best.risk
    k, leaves = notation.amount(choice.se_rule), choice.tree(choice.chosen).tree.leaves
    steps = f"{notation.operand(best.risk)} + {k} · {notation.operand(se)}"
    yield paragraph(
        f"$T_{choice.best}$ has the least ${risk}$. The limit is ",
        notation.equation(f"{risk} + k · SE", steps, value=limit),
        f". The smallest tree within it is $T_{choice.chosen}$, with ",
        f"{counted(leaves, 'leaf')}.",
    )
