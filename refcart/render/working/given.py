"""The pruning of a tree that is given by its counts, its errors or its risks, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from refcart.cart.pruning.path import Link, top_down
from refcart.cart.tree import Summary
from refcart.render import document as doc
from refcart.render.document import Block, Part, line, listed, verbatim
from refcart.render.drawing import Card, Drawing
from refcart.render.drawing.colours import QUIET, tint
from refcart.render.text import counted
from refcart.render.working import problem, pruning, short
from refcart.render.working.cards import NODES_ON_A_PAGE, CardMaker
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation, Words
from refcart.render.working.splits import counts_cell
from refcart.worked.working.given import GivenNode, GivenWorking
from refcart.worked.working.measures import Classes, Measure


def given_tree(given: GivenWorking, digits: int, words: Words, is_short: bool) -> Iterator[Block]:
    tree, pruned = given.tree, given.stages.pruning
    has_classes = (
        tree.sample.table.task == "classification" if tree.sample else given.kind == "errors"
    )
    notation = Notation(words, digits, not has_classes, is_short, lambda t: verbatim(tree.names[t]))
    formulas = Formulas(tree.sample, notation) if tree.sample else None

    yield doc.heading(2 if is_short else 1, verbatim(given.title) if given.title else "The tree")
    if pruned and len(tree.names) <= NODES_ON_A_PAGE:
        yield _drawing(given, notation, formulas)
    yield from _risks(given, notation, formulas)
    if pruned and is_short:
        yield from short.pruning_steps(pruned, "these $R(t)$", notation)
        return
    yield doc.heading(2 if is_short else 1, "Pruning")
    yield from pruning.method("$R(t)$")
    if pruned:
        yield from pruning.steps(pruned, tree.path, given.scope, notation)
        yield from pruning.result(pruned, given.settings.cp, notation)
    else:
        yield from _first_step(given.stages.links or (), notation)


def _loss_name(given: GivenWorking, formulas: Formulas | None) -> str | None:
    """What R(t) · W(root) is called, if it has a name."""
    if formulas is None:
        return {"errors": "errors", "sum_of_squares": "sum of squares"}.get(given.kind)
    counts_errors = formulas.pruning.criterion.counts_errors
    return "errors" if counts_errors and not formulas.has_costs else None


def _risks(given: GivenWorking, notation: Notation, formulas: Formulas | None) -> Iterator[Block]:
    loss, pruned_by = _loss_name(given, formulas), formulas and formulas.pruning

    def row(node: GivenNode) -> dict[str, Part]:
        cells: dict[str, Part] = {"node $t$": notation.node(node.node)}
        if given.stages.pruning:
            cells["children"] = listed(map(notation.node, node.children or ()))
        if formulas:
            cells |= _contents(node.measure, formulas)
        if loss:
            cells[f">{loss}"] = notation.datum(node.loss or 0)
        elif pruned_by:
            own = node.measure
            cells["$p(t)$"] = notation.brief(own.probability if own else 0)
            cells[f"${pruned_by.r}(t)$"] = notation.brief(own.impurity) if own else ""
        return cells | {"$R(t)$": notation.both(node.risk)}

    if formulas:
        yield from problem.costs(formulas)
    if loss:
        whole = notation.datum(given.tree.weight or 0)
        yield doc.paragraph(
            f"$R(t)$ is the {loss} of node $t$ as a leaf, divided by all ", whole, " rows."
        )
    elif pruned_by:
        yield doc.paragraph(
            f"{pruned_by.node_risk}, where $p(t)$ is the node's share of the root, "
            f"{pruned_by.defined}, and {pruned_by.symbols}."
        )
    yield doc.table(map(row, given.stages.nodes))


def _contents(node: Measure | None, formulas: Formulas) -> dict[str, Part]:
    cells: dict[str, Part] = {">rows": formulas.notation.datum(node.weight if node else 0)}
    if node and isinstance(first := node.outputs[0], Classes):
        label = verbatim(formulas.classes[first.label])
        return cells | {"counts": counts_cell([first], formulas), "label": label}
    return cells | {"counts": "", "label": ""} if formulas.classes else cells


def _first_step(links: Sequence[Link], notation: Notation) -> Iterator[Block]:
    yield doc.Equations(pruning.link_equations("g", links, notation))
    least = min(link.strength for link in links)
    weakest = listed(
        (notation.node(link.node) for link in links if link.strength == least), " and "
    )
    opening, symbol = "The least is ", "α_1" if least else "α_0"
    if len(links) != links[0].leaves - 1:
        opening, symbol = "Some inner nodes are not given. Of those that are, the least is ", "g"
    ending = ". Later steps need the children of each node."
    yield doc.paragraph(opening, notation.stated(symbol, least), ", at ", weakest, ending)


def _drawing(given: GivenWorking, notation: Notation, formulas: Formulas | None) -> Drawing:
    tree, nodes, maker = given.tree, given.stages.nodes, None
    summaries = {}
    if formulas:
        summaries = {
            t: Summary(formulas.sample, rows) for t, rows in enumerate(tree.rows) if len(rows)
        }
        maker = CardMaker([*summaries.values()], formulas.targets, formulas.criterion, notation)
    cards = {}
    for t in top_down(tree.shape):
        node, split = nodes[t], (tree.splits or {}).get(t)
        risk, title = notation.stated("R(t)", node.risk, 9).text, verbatim(node.name).text
        card = Card(risk, "", (), "", (title,), None if node.children else tint(QUIET, 0.25), 0.2)
        if formulas and maker and t in summaries:
            question = line(formulas.condition(split), "?") if split else line(verbatim(node.name))
            card = maker.card(title, summaries[t], question if node.children else None)
            card = replace(card, impurity=risk)
            if given.kind == "counts":
                size = f"{notation.datum(summaries[t].weight).text} rows"
                card = replace(card, name=risk, size=size, impurity="", headline=(title,))
        answers = ("yes", "no") if split else ("", "")
        cards[t] = replace(card, children=tuple(zip(answers, node.children or (), strict=False)))
    leaves = counted((len(nodes) + 1) // 2, "leaf")
    return Drawing("The tree", "", leaves, cards, maker.legend if maker else ())
