"""The pruning of a tree that is given by its counts, its errors or its risks, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from refcart.cart.pruning.path import Link, top_down
from refcart.cart.tree import Summary
from refcart.render.document.blocks import (
    Block,
    Equations,
    Heading,
    Part,
    Verbatim,
    line,
    listed,
    paragraph,
    table,
    verbatim,
)
from refcart.render.drawing import Card, Drawing
from refcart.render.drawing.colours import QUIET, tint
from refcart.render.text import counted
from refcart.render.working import problem, pruning, short
from refcart.render.working.cards import NODES_ON_A_PAGE, CardMaker
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import NodeNames, condition
from refcart.render.working.splits import counts_cell
from refcart.render.working.words import Words
from refcart.worked.working.given import GivenNode, GivenWorking
from refcart.worked.working.measures import Classes


def given_tree(given: GivenWorking, digits: int, words: Words, is_short: bool) -> Iterator[Block]:
    tree, pruned = given.tree, given.stages.pruning
    has_classes = (
        tree.sample.table.task == "classification" if tree.sample else given.kind == "errors"
    )
    notation = Notation(digits, decimals=not has_classes, terse=is_short)
    formulas = Formulas(tree.sample, notation, words) if tree.sample else None

    def names(node: int) -> Verbatim:
        return verbatim(tree.names[node])

    yield Heading(2 if is_short else 1, line(verbatim(given.title) if given.title else "The tree"))
    if pruned and len(tree.names) <= NODES_ON_A_PAGE:
        yield _drawing(given, notation, formulas)
    yield from _risks(given, notation, formulas, names)
    if pruned and is_short:
        yield from short.pruning_steps(pruned, "these $R(t)$", notation, names)
        return
    yield Heading(2 if is_short else 1, line("Pruning"))
    yield from pruning.method("$R(t)$")
    if pruned:
        yield from pruning.steps(pruned, tree.path, given.scope, notation, names)
        yield from pruning.result(pruned, given.settings.cp, notation)
    else:
        yield from _first_step(given.stages.links or (), notation, names)


def _loss_name(given: GivenWorking, formulas: Formulas | None) -> str | None:
    """What R(t) · W(root) is called, if it has a name."""
    if formulas is None:
        return {"errors": "errors", "sum_of_squares": "sum of squares"}.get(given.kind)
    counts_errors = formulas.sample.pruning.criterion_class.counts_errors
    return "errors" if counts_errors and not formulas.has_costs else None


def _risks(
    given: GivenWorking, notation: Notation, formulas: Formulas | None, names: NodeNames
) -> Iterator[Block]:
    nodes, loss = given.stages.nodes, _loss_name(given, formulas)
    columns: dict[str, Sequence[Part] | None] = {"node $t$": [names(each.node) for each in nodes]}
    if given.stages.pruning:
        columns["children"] = [listed(map(names, each.children or ())) for each in nodes]
    if formulas:
        yield from problem.costs(formulas)
        columns |= _contents(nodes, formulas)
    if loss:
        whole = notation.datum(given.tree.weight or 0)
        yield paragraph(
            f"$R(t)$ is the {loss} of node $t$ as a leaf, divided by all ", whole, " rows."
        )
        columns[f">{loss}"] = [notation.datum(each.loss or 0) for each in nodes]
    elif formulas:
        criterion = formulas.sample.pruning.criterion_class
        r = formulas.words.impurity(criterion)
        yield paragraph(
            pruning.node_risk(formulas),
            f", where $p(t)$ is the node's share of the root, "
            f"${r}(t) = {formulas.definition(criterion)}$, and ",
            problem.symbols(formulas, criterion),
            ".",
        )
        measures = [each.measure for each in nodes]
        columns["$p(t)$"] = [notation.brief(m.probability if m else 0) for m in measures]
        columns[f"${r}(t)$"] = [notation.brief(m.impurity) if m else "" for m in measures]
    yield table(columns | {"$R(t)$": [notation.both(each.risk) for each in nodes]})


def _contents(nodes: Sequence[GivenNode], formulas: Formulas) -> dict[str, Sequence[Part] | None]:
    levels, datum = formulas.sample.table.targets[0].levels, formulas.notation.datum
    outputs = [each.measure and each.measure.outputs[0] for each in nodes]
    classes = [each if isinstance(each, Classes) else None for each in outputs]
    return {
        ">rows": [datum(each.measure.weight if each.measure else 0) for each in nodes],
        "counts": [counts_cell([c], formulas) if c else "" for c in classes] if levels else None,
        "label": [verbatim(levels[c.label]) if c else "" for c in classes] if levels else None,
    }


def _first_step(links: Sequence[Link], notation: Notation, names: NodeNames) -> Iterator[Block]:
    yield Equations(pruning.link_equations("g", links, notation, names))
    least = min(link.strength for link in links)
    weakest = listed((names(link.node) for link in links if link.strength == least), " and ")
    if len(links) != links[0].leaves - 1:
        opening: Part = line(
            "Some inner nodes are not given. Of those that are, the least is ",
            notation.stated("g", least),
        )
    else:
        opening = line("The least is ", notation.stated("α_1" if least else "α_0", least))
    yield paragraph(opening, ", at ", weakest, ". Later steps need the children of each node.")


def _drawing(given: GivenWorking, notation: Notation, formulas: Formulas | None) -> Drawing:
    tree, nodes, maker = given.tree, given.stages.nodes, None
    summaries = {}
    if formulas:
        sample = formulas.sample
        summaries = {t: Summary(sample, rows) for t, rows in enumerate(tree.rows) if len(rows)}
        maker = CardMaker(
            list(summaries.values()),
            sample.table.targets,
            formulas.criterion,
            notation,
            formulas.words,
        )
    cards = {}
    for t in top_down(tree.shape):
        node, split = nodes[t], (tree.splits or {}).get(t)
        risk, title = notation.stated("R(t)", node.risk, 9).text, verbatim(node.name).text
        card = Card(risk, "", (), "", (title,), None if node.children else tint(QUIET, 0.25), 0.2)
        if maker and t in summaries:
            question = (
                condition(split, summaries[t].sample.table.columns)
                if split
                else (verbatim(node.name),)
            )
            card = maker.card(
                title, summaries[t], (*question, "?" * bool(split)) if node.children else None
            )
            card = replace(card, impurity=risk)
            if given.kind == "counts":
                size = f"{notation.datum(summaries[t].weight).text} rows"
                card = replace(card, name=risk, size=size, impurity="", headline=(title,))
        answers = ("yes", "no") if split else ("", "")
        cards[t] = replace(card, children=tuple(zip(answers, node.children or (), strict=False)))
    leaves = counted((len(nodes) + 1) // 2, "leaf")
    return Drawing("The tree", "", leaves, cards, maker.legend if maker else ())
