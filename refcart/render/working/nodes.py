"""Growing the tree, in words: each node's numbers, its label, and why a leaf stops."""

from collections.abc import Callable, Iterator, Sequence
from string import Formatter
from typing import Any

from refcart.cart.stops import STOPS, StopRule
from refcart.data.table import Column
from refcart.render import document as doc
from refcart.render.document import Block, Line, Part, line, listed, verbatim
from refcart.render.text import counted
from refcart.render.working.cards import page_drawing
from refcart.render.working.formulas import Formulas
from refcart.render.working.phrases import condition, outline, row_numbers
from refcart.render.working.problem import method
from refcart.render.working.splits import candidates, class_counts, limits_on_children, placement
from refcart.worked.working import Working
from refcart.worked.working.growth import Growth, NodeWorking, Turn
from refcart.worked.working.measures import Classes, Measure


def growth_blocks(working: Working, growth: Growth, formulas: Formulas) -> Iterator[Block]:
    tree, scope = working.fit.unpruned, working.scope
    yield doc.heading(1, "Growing the tree")
    yield from method(formulas)
    if not scope.nodes and len(growth.nodes) < len(tree.nodes):
        yield doc.paragraph(
            f"The tree has {counted(len(tree.nodes), 'node')}, so only the top ones are worked "
            "here. Pick another with ",
            verbatim("--node"),
            ", or ask for everything with ",
            verbatim("--all"),
            ".",
        )
    for node in growth.nodes:
        yield from _node(node, formulas)
    if growth.turns and not scope.nodes:
        yield from _order_of_growth(growth.turns, formulas)
    if not scope.nodes and scope.fits(len(tree.nodes)):
        yield doc.heading(2, f"The grown tree $T_max$: {counted(tree.n_leaves, 'leaf')}")
        yield outline(tree, tree, formulas.notation)
    if not scope.nodes:
        yield page_drawing(working.fit, tree, "The grown tree", formulas)


def _node(node: NodeWorking, formulas: Formulas) -> Iterator[Block]:
    columns, measure = formulas.columns, node.measure
    where = [formulas.condition(step.split, step.side) for step in node.where[-8:]]
    yield doc.heading(2, f"Node {node.node}: ", where[-1] if where else "the root")
    way: list[Part] = []
    if node.depth > 1:
        way = ["Here ", "…, " * (node.depth > len(where)), listed(where, ", and "), ". "]
    yield doc.paragraph(*way, _contents(measure, formulas, node.depth > 0))
    first = measure.outputs[0]
    if formulas.has_costs and isinstance(first, Classes):
        yield _costs(first, formulas)
    yield doc.Equations([*formulas.impurity(measure, "t"), formulas.risk(measure)])
    if isinstance(first, Classes):
        yield doc.paragraph(*_labels(measure, formulas))
    if node.search:
        yield from candidates(node.search, measure, formulas)
    if node.stop:
        why = _why_it_stops(STOPS[node.stop], node, formulas)
        yield doc.paragraph("The node is a leaf (", verbatim(node.stop), "): ", why, ".")
    elif node.search and (chosen := node.search.chosen) and node.children:
        if not chosen.risk_decrease:
            yield doc.paragraph(
                "It decreases nothing, but ", verbatim("zero_gain"), " is ", verbatim("split"), "."
            )
        question = condition(chosen.split, columns, most=None)
        left, right = node.children
        yield doc.paragraph("Split on ", question, f": yes to node {left}, no to node {right}.")
        if node.placement:
            yield from placement(node.placement, columns[chosen.split.column], formulas)


def _contents(measure: Measure, formulas: Formulas, with_rows: bool) -> Line:
    parts: list[Part] = [f"The node has {counted(measure.n, 'row')}"]
    if measure.rows and with_rows:
        parts += [" (", row_numbers(measure.rows), ")"]
    if formulas.weighted:
        parts += [", and ", formulas.notation.stated("W", measure.weight)]
    if formulas.classes:
        parts += [". The class weights are " if formulas.weighted else ". The counts are "]
        parts += [class_counts(measure, formulas)]
    return line(*parts, ".")


def _costs(output: Classes, formulas: Formulas) -> Block:
    priors, loss, datum = formulas.settings.priors, formulas.settings.loss, formulas.notation.datum
    altered = loss and formulas.criterion.uses_altered_priors
    return doc.table(
        {
            "class $k$": verbatim(label),
            ">$c_k$": datum(output.weights[k]),
            ">$q_k c_k$": datum(output.with_priors[k]) if priors else None,
            ">$a_k c_k$": datum(output.altered[k]) if altered else None,
            ">loss as the label": datum(output.losses[k]) if loss else None,
        }
        for k, label in enumerate(formulas.classes)
    )


def _labels(measure: Measure, formulas: Formulas) -> Iterator[Part]:
    targets = formulas.targets
    for k, (target, output) in enumerate(zip(targets, measure.outputs, strict=True)):
        assert isinstance(output, Classes)
        yield " The label" if k else "The label"
        yield line(" for ", verbatim(target.name)) if len(targets) > 1 else ""
        yield line(" is ", verbatim(target.levels[output.label]))
        yield line(_why_this_label(output, target, formulas), ".")


def _why_this_label(output: Classes, target: Column, formulas: Formulas) -> Line:
    """Say why the node has its label [node.label] [prior.loss]."""
    least = min(output.losses)
    _, *rivals = (verbatim(target.levels[k]) for k, x in enumerate(output.losses) if x == least)
    if rivals:
        return line(": it ties with ", listed(rivals, " and ", 6), ", and is listed first")
    if formulas.settings.loss is not None:
        return line(", which has the least loss")
    if formulas.has_costs:
        return line(", which has the greatest $q_k c_k$")
    return line(", the heaviest class" if formulas.weighted else ", the commonest class")


def _why_it_stops(stop: StopRule, node: NodeWorking, formulas: Formulas) -> Line:
    """The stop's wording, with the node's numbers put in [stop.justified]."""
    settings, notation, measure = formulas.settings, formulas.notation, node.measure
    search = node.search
    if measure.n == 1:
        return line("it has one row")
    if search and search.complete and not (search.candidates or search.ruled_out):
        return line("no column tells its rows apart")
    setting: Any = stop.setting and getattr(settings, stop.setting)
    decrease = search.chosen.risk_decrease if search and search.chosen else 0
    size: Part = f"it has {counted(measure.n, 'row')}, fewer than"
    if settings.limits == "weight":
        size = line("its weight, ", notation.datum(measure.weight), ", is below")
    fields: dict[str | None, Callable[[], Part]] = {
        None: lambda: "",
        "depth": lambda: str(node.depth),
        "size_is_below": lambda: size,
        "risk": lambda: notation.stated("R(t)", measure.risk),
        "decrease": lambda: notation.stated("ΔR", decrease),
        "child_needs": lambda: limits_on_children(formulas),
        "limit": lambda: notation.both(stop.limit(formulas.sample)),
        "amount": lambda: notation.datum(setting),
        "leaves": lambda: counted(setting, "leaf"),
    }
    pieces = Formatter().parse(stop.wording)
    return line(*(line(words, fields[field]()) for words, field, _, _ in pieces))


def _order_of_growth(turns: Sequence[Turn], formulas: Formulas) -> Iterator[Block]:
    brief = formulas.notation.brief
    yield doc.heading(2, "The order of growth")
    yield doc.paragraph(
        "The leaves are limited, so the order matters. The leaf whose best split has the greatest "
        "$ΔR$ goes next; of equals, the one that was made first."
    )
    yield doc.table(
        {
            ">leaves": str(leaves),
            ">split node": str(first),
            "$ΔR$": formulas.notation.both(gain),
            "ahead of": listed((line(f"node {t} (", brief(own), ")") for t, own in others), most=3),
        }
        for leaves, ((first, gain), *others) in enumerate((turn.waiting for turn in turns), 1)
    )
