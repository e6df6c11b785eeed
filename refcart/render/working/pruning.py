"""Pruning, in words: each step's links, and the range of α for each tree."""

from collections.abc import Iterator, Sequence

from refcart.cart.criteria.symbols import factor, over
from refcart.cart.pruning.path import Link, Path
from refcart.render import document as doc
from refcart.render.document import Block, Line, Math, Part, line, verbatim
from refcart.render.text import counted
from refcart.render.working.cards import page_drawing
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import nodes_named, outline
from refcart.worked.working import Working
from refcart.worked.working.pruning import Cut, NodeRisk, Pruning, Subtree
from refcart.worked.working.scope import Scope

LINK_STRENGTH = "(R(t) - R(T_t)) / (leaves(T_t) - 1)"


def pruning_blocks(working: Working, pruned: Pruning, formulas: Formulas) -> Iterator[Block]:
    notation, own = formulas.notation, formulas.pruning
    yield doc.heading(1, "Pruning")
    measure = verbatim(own.criterion.measured_by().name)
    yield doc.paragraph(
        "Risks are weighed by ", measure, f", so {own.defined}, where {own.symbols}."
    )
    yield from method(own.node_risk)
    if not working.growth and not working.scope.steps:
        yield page_drawing(working.fit, working.fit.unpruned, "The grown tree", formulas)
    if pruned.risks:
        yield _risks(pruned.risks, own.r, notation)
    yield from steps(pruned, working.fit.path, working.scope, notation)
    yield from result(pruned, formulas.settings.cp, notation)
    if pruned.result:
        yield from subtree_shown(working, pruned.result, "The pruned tree", formulas)


def method(risk: Part) -> Iterator[Block]:
    yield doc.paragraph(
        "The risk of a tree is the sum of ",
        risk,
        " over its leaves, and its cost is $R_α(T) = R(T) + α · leaves$. The branch $T_t$ below an "
        "inner node $t$ pays for its leaves until $α$ reaches",
    )
    yield doc.Equations([line(f"$g_k(t) = {LINK_STRENGTH}$")])


def steps(pruned: Pruning, path: Path, scope: Scope, notation: Notation) -> Iterator[Block]:
    if not scope.steps:
        yield from _opening(pruned, path)
    for cut in pruned.cuts:
        yield from _step(cut, notation)
    yield doc.heading(2, "The best tree for each $α$")
    if len(pruned.subtrees) < pruned.length and not scope.steps:
        yield doc.paragraph(f"These are the smallest of {counted(pruned.length, 'tree')}.")
    yield _ranges(pruned.subtrees, notation)
    yield doc.paragraph(
        "Where two trees cost the same, the smaller is taken. $cp$ is $α / R(root)$."
    )


def result(pruned: Pruning, cp: object, notation: Notation) -> Iterator[Block]:
    """Name the tree that `ccp_alpha` or `cp` asks for, if either is set."""
    if pruned.alpha is not None and pruned.result:
        yield doc.paragraph(
            "The settings ask for ",
            notation.equation("α", *([] if cp is None else ["cp · R(root)"]), value=pruned.alpha),
            f". That is in the range of $T_{pruned.result.index}$, which is the result.",
        )


def subtree_shown(
    working: Working, step: Subtree, title: str, formulas: Formulas
) -> Iterator[Block]:
    tree = working.fit.subtree(step.index)
    if working.scope.fits(len(tree.nodes)):
        yield outline(working.fit.unpruned, tree, formulas.notation)
    if tree.n_leaves > 1:
        yield page_drawing(working.fit, tree, title, formulas)


def _risks(risks: Sequence[NodeRisk], r: str, notation: Notation) -> Block:
    return doc.table(
        {
            ">node $t$": str(each.node),
            ">rows": f"{each.n:,}",
            "$p(t)$": notation.brief(each.probability),
            f"${r}(t)$": notation.brief(each.impurity),
            "$R(t)$": notation.both(each.risk),
        }
        for each in risks
    )


def _opening(pruned: Pruning, path: Path) -> Iterator[Block]:
    """Say how T_0 comes from T_max [prune.first-tree]."""
    grown, first = (len(path.shape) + 1) // 2, path[0].leaves
    if grown == 1:
        yield doc.paragraph("The tree is the root alone, so there is nothing to prune.")
    elif grown == first:
        yield doc.paragraph("Every branch lowers the risk, so $T_0 = T_max$, with $α_0 = 0$.")
    else:
        yield doc.paragraph(
            "Some branches do not lower the risk at all. $T_0$ is the smallest subtree with the "
            f"risk of $T_max$: it has {first:,} of the {grown:,} leaves, and $α_0 = 0$."
        )
    if sum(cut.index is not None for cut in pruned.cuts) < pruned.length - 1:
        yield doc.paragraph(
            f"There are {counted(pruned.length - 1, 'step')}, so only the last ones are worked "
            "here. Pick another with ",
            verbatim("--step"),
            ".",
        )


def _step(cut: Cut, notation: Notation) -> Iterator[Block]:
    """Work one step: each g(t), and the least [prune.link-strength] [prune.weakest-link]."""
    k, links = cut.index, cut.links
    before, after, g = ("max", 0, "g") if k is None else (k, k + 1, f"g_{k}")
    title = "The start" if k is None else f"Step {k}"
    yield doc.heading(2, f"{title}: from $T_{before}$ to $T_{after}$")
    if len(links) < cut.leaves - 1:
        yield doc.paragraph(f"These are the weakest of {counted(cut.leaves - 1, 'inner node')}.")
    weakest = [link for link in links if link.strength == cut.alpha]
    rows = (
        {
            ">node $t$": notation.node(link.node),
            "$R(t)$": notation.brief(link.risk),
            "$R(T_t)$": notation.brief(link.branch_risk),
            ">leaves": f"{link.leaves:,}",
            f"${g}(t)$": notation.both(link.strength),
            "": "weakest" * (link.strength == cut.alpha),
        }
        for link in links
    )
    yield doc.table(rows, marked=[link.strength == cut.alpha for link in links])
    yield doc.Equations(link_equations(g, weakest[:4], notation))
    yield doc.paragraph(
        "The least is ",
        notation.stated(f"α_{after}", cut.alpha),
        ", at ",
        nodes_named([notation.node(link.node) for link in weakest], cut.weakest),
        ". Cutting there" if cut.weakest == 1 else ". They tie, so all are cut at once. That",
        f" gives $T_{after}$, with {counted(cut.leaves_after, 'leaf')}.",
    )


def link_equations(g: str, links: Sequence[Link], notation: Notation) -> list[Line]:
    lines = []
    for link in links:
        gain = f"{notation.operand(link.risk)} - {factor(notation.operand(link.branch_risk))}"
        quotient, node = over(gain, f"{link.leaves} - 1"), notation.node(link.node)
        if isinstance(node, str):
            lines.append(notation.equation(f"{g}({node})", quotient, value=link.strength))
        else:
            # A name that a user gave cannot stand inside a formula.
            equation = notation.equation(f"{g}(t)", quotient, value=link.strength)
            lines.append(line(equation, ", for ", node))
    return lines


def _ranges(trees: Sequence[Subtree], notation: Notation) -> Block:
    rows = (
        {
            **tree_cells(tree),
            "$R(T)$": notation.both(tree.risk),
            "best for": alpha_range(tree, notation),
            "$α_k$": notation.both(tree.alpha),
            "$cp$": notation.brief(tree.cp),
        }
        for tree in trees
    )
    return doc.table(rows, optional=[["$cp$"]])


def tree_cells(tree: Subtree) -> dict[str, Part]:
    """The first two cells of a row about one tree of the path."""
    return {"tree": f"$T_{tree.index}$", ">leaves": f"{tree.leaves:,}"}


def alpha_range(tree: Subtree, notation: Notation) -> Line:
    """The α for which the tree is the best [prune.subtree].

    An end that has no short exact form is written as α_k, or rounded in the short form.
    """
    ends = []
    for k, alpha in enumerate((tree.alpha, tree.next_alpha), start=tree.index):
        text = "∞" if alpha is None else notation.operand(alpha)
        rounded = text.replace("~", "≈") if notation.terse else f"α_{k}"
        ends.append(text if notation.is_exact(text) else rounded)
    return line(Math(f"{ends[0]} <= α < {ends[1]}"))
