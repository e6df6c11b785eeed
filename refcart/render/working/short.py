"""The short form of a solution: each formula once, worked once, and then only tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from refcart.cart.pruning.path import Link
from refcart.exact import SquareRoot
from refcart.exact.roots import RootSum
from refcart.render import document as doc
from refcart.render.document import Block, Line, Part, line, listed, verbatim
from refcart.render.text import WIDTH, counted
from refcart.render.working import problem, pruning, selection, splits
from refcart.render.working.cards import page_drawing
from refcart.render.working.formulas import Formulas
from refcart.render.working.importances import importance_blocks
from refcart.render.working.multiway import multiway_blocks
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import nodes_named
from refcart.worked.working import Working
from refcart.worked.working.candidates import Trial
from refcart.worked.working.growth import Growth, NodeWorking
from refcart.worked.working.pruning import Cut, Pruning
from refcart.worked.working.scope import Scope
from refcart.worked.working.selection import Choice

_MOST_CANDIDATES = 14
_MOST_LINKS = 3


def short_form(working: Working, formulas: Formulas) -> Iterator[Block]:
    fit, scope, notation = working.fit, working.scope, formulas.notation
    shows_grown = working.growth or working.pruning
    yield doc.paragraph(
        problem.task(formulas, with_kinds=False), " ", problem.settings(formulas), "."
    )
    yield from problem.weights_and_costs(formulas)
    if working.multiway:
        yield from multiway_blocks(fit.unpruned, working.multiway, formulas, short=True)
    if working.growth:
        yield from _growing(working.growth, scope, len(fit.unpruned.nodes), formulas)
    if shows_grown and not (scope.nodes or scope.steps):
        yield page_drawing(fit, fit.unpruned, "The grown tree", formulas)
    if working.pruning:
        yield from pruning_steps(working.pruning, _node_risk(formulas), notation)
    if working.selection:
        yield from _choosing(working.selection, notation)
    if working.selection or (working.pruning and working.pruning.result):
        final = fit.chosen_tree if working.selection else fit.tree
        if not shows_grown or final.n_leaves < fit.unpruned.n_leaves:
            title = "The chosen tree" if working.selection else "The pruned tree"
            yield page_drawing(fit, final, title, formulas)
    if working.importances:
        yield from importance_blocks(working.importances, formulas, level=2)


def _growing(growth: Growth, scope: Scope, n_nodes: int, formulas: Formulas) -> Iterator[Block]:
    yield doc.heading(2, "Growing the tree")
    yield doc.paragraph(*_method(formulas))
    worked = growth.nodes if scope.nodes else growth.nodes[:1]
    for node in worked:
        yield from _worked(node, formulas)
    shown = _candidates_shown([n for n in growth.nodes if n.search and n.search.candidates], scope)
    if shown:
        yield _table(shown, formulas)
    if notes := [*_omissions(growth, shown, scope, n_nodes), *_stops(growth.nodes)]:
        yield doc.paragraph(listed(notes, between=" "))


def _method(formulas: Formulas) -> Iterator[Part]:
    criterion = formulas.criterion
    yield f"With {formulas.defined}, the best split has the "
    if criterion.merit_is_decrease:
        yield f"greatest ${formulas.words.decrease} = {formulas.r}(t) - {formulas.r}_split$."
    else:
        yield f"greatest $merit = {criterion.merit_formula}$."
    yield ' "Yes" goes to $L$.'
    if len(formulas.targets) == 1 and splits.has_few_classes(formulas):
        kind = "Weights" if formulas.weighted else "Counts"
        yield line(f" {kind} are (", listed(map(verbatim, formulas.classes)), ").")


def _worked(node: NodeWorking, formulas: Formulas) -> Iterator[Block]:
    chosen, measure = node.search and node.search.chosen, node.measure
    lines = list(formulas.impurity(measure, "t"))
    parts: list[Part] = [f"At node {node.node}" if node.node else "At the root, node 0"]
    if chosen:
        parts += [", for ", formulas.condition(chosen.split)]
        lines += formulas.split(chosen, measure)
    yield doc.paragraph(*parts, ":")
    yield doc.Equations(lines)


def _candidates_shown(
    nodes: Sequence[NodeWorking], scope: Scope
) -> list[tuple[NodeWorking, Trial]]:
    """As many candidates as fit: all, the best of each column, or only the best.

    The first node's list is the last to be shortened.
    """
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
    """A node's candidates: all at level 0, each column's best at 1, and the chosen one at 2."""
    trials = node.search.candidates if node.search else ()
    if level == 1:
        columns = dict.fromkeys(trial.split.column for trial in trials)
        by_column = ([trial for trial in trials if trial.split.column == j] for j in columns)
        return [max(own, key=lambda trial: trial.merit) for own in by_column]
    return [trial for trial in trials if trial.chosen or not level]


def _table(shown: Sequence[tuple[NodeWorking, Trial]], formulas: Formulas) -> Block:
    brief, partial = formulas.notation.brief, any(trial.present for _, trial in shown)
    rows = []
    for k, (node, trial) in enumerate(shown):
        is_first = not k or node is not shown[k - 1][0]
        cells = splits.candidate_row(trial, node.measure, formulas, brief, partial)
        best = node.search.optimal if node.search and trial.chosen else 1
        rows.append(
            {
                ">node": str(node.node) * is_first,
                f"${formulas.r}(t)$": brief(node.measure.impurity) if is_first else "",
                **{head.replace("counts in ", ""): cell for head, cell in cells.items()},
                "": f"first of {best:,} best" if best > 1 else splits.verdict(trial),
            }
        )
    whole = doc.table(rows, [trial.chosen for _, trial in shown], splits.optional_columns(formulas))
    too_wide = shown[0][0] is not shown[-1][0] and whole.width > WIDTH
    return whole.without(whole.optional[0]) if too_wide else whole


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
    stopped: dict[str, list[str]] = {}
    for node in nodes:
        if node.stop:
            stopped.setdefault(node.stop, []).append(str(node.node))
    reasons = [line(nodes_named(own), " (", verbatim(stop), ")") for stop, own in stopped.items()]
    if reasons:
        yield line("Growth stops at ", listed(reasons, ", and at "), ".")


def _node_risk(formulas: Formulas) -> str:
    """Define R(t), and its impurity too if that is not the one that grew the tree."""
    own = formulas.pruning
    return own.node_risk + f" and {own.defined}" * (own.criterion is not formulas.criterion)


def pruning_steps(pruned: Pruning, risk: Part, notation: Notation) -> Iterator[Block]:
    """Work the first step, and tabulate the rest. `risk` defines R(t)."""
    yield doc.heading(2, "Pruning")
    first = pruned.cuts[0].index if pruned.cuts else None
    yield doc.paragraph(
        "With ",
        risk,
        f", each step cuts the least $g(t) = {pruning.LINK_STRENGTH}$.",
        f" In $T_{'max' if first is None else first}$:" if pruned.cuts else "",
    )
    if pruned.cuts:
        yield doc.Equations(pruning.link_equations("g", _weakest(pruned.cuts[0]), notation))
    yield _path(pruned, notation)
    if len(pruned.subtrees) < pruned.length:
        yield doc.paragraph(f"The whole path has {counted(pruned.length, 'tree')}.")
    yield from pruning.result(pruned, None, notation)


def _weakest(cut: Cut) -> list[Link]:
    """All the links if they are few, or else the two weakest."""
    if len(cut.links) <= _MOST_LINKS:
        return list(cut.links)
    return sorted(cut.links, key=lambda link: link.strength)[:2]


def _path(pruned: Pruning, notation: Notation) -> Block:
    cuts = {cut.index: cut for cut in pruned.cuts}
    rows: list[tuple[Part, ...]] = []
    if start := cuts.get(None):
        risk = notation.brief(pruned.subtrees[0].risk)
        rows.append(("$T_max$", f"{start.leaves:,}", risk, *_step(start, notation), ""))
    for tree in pruned.subtrees:
        step = _step(cuts[tree.index], notation) if tree.index in cuts else ("", "")
        cells = *pruning.tree_cells(tree).values(), notation.brief(tree.risk), *step
        rows.append((*cells, pruning.alpha_range(tree, notation)))
    heads = "tree", "leaves", "$R(T)$", "$g(t)$, least first", "cut", "best for"
    return doc.TableBlock.of(heads, "<><<<<", rows)


def _step(cut: Cut, notation: Notation) -> tuple[Line, Line]:
    links = sorted(_weakest(cut), key=lambda link: link.strength)
    values = [line(notation.node(link.node), ": ", notation.brief(link.strength)) for link in links]
    weakest = [notation.node(link.node) for link in cut.links if link.strength == cut.alpha]
    more = ["…"] * (len(links) < cut.leaves - 1)
    return listed([*values, *more]), listed([*weakest, *["…"] * (len(weakest) < cut.weakest)])


def _choosing(choice: Choice, notation: Notation) -> Iterator[Block]:
    risk, best = selection.risk_symbol(choice.n_folds), choice.tree(choice.best)
    how = f"{choice.n_folds:,} folds" if choice.n_folds else "the validation set"
    yield doc.heading(2, f"Choosing a tree, on {how}")
    risks = selection.risks_table(choice, notation, risk)
    yield risks.without(*risks.optional)
    se = selection.root(best.se_squared)
    root: Any = RootSum.of(se) if isinstance(se, SquareRoot) else se
    limit = root * choice.se_rule + best.risk
    k, leaves = notation.amount(choice.se_rule), choice.tree(choice.chosen).tree.leaves
    steps = f"{notation.operand(best.risk)} + {k} · {notation.operand(se)}"
    yield doc.paragraph(
        f"$T_{choice.best}$ has the least ${risk}$. The limit is ",
        notation.equation(f"{risk} + k · SE", steps, value=limit),
        f". The smallest tree within it is $T_{choice.chosen}$, with {counted(leaves, 'leaf')}.",
    )
