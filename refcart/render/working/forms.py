"""The order of the parts of a solution, in its long form and in its short."""

from collections.abc import Iterator

from refcart.render.document.blocks import Block
from refcart.render.working import short
from refcart.render.working.cards import page_drawing
from refcart.render.working.formulas import Formulas
from refcart.render.working.importances import importances
from refcart.render.working.multiway import multiway
from refcart.render.working.nodes import growing
from refcart.render.working.problem import problem
from refcart.render.working.pruning import pruning
from refcart.render.working.selection import choosing
from refcart.worked.working import Working
from refcart.worked.working.scope import USUAL_STAGES


def long_form(working: Working, formulas: Formulas) -> Iterator[Block]:
    is_whole = set(USUAL_STAGES) <= set(working.scope.stages)
    yield from problem(formulas, with_rows=is_whole or working.multiway is not None)
    if working.multiway:
        yield from multiway(working.fit.unpruned, working.multiway, formulas, short=False)
    if working.growth:
        yield from growing(working, working.growth, formulas)
    if working.pruning:
        yield from pruning(working, working.pruning, formulas)
    if working.selection:
        yield from choosing(working, working.selection, formulas)
    if working.importances:
        yield from importances(working.importances, formulas, level=1)


def short_form(working: Working, formulas: Formulas) -> Iterator[Block]:
    fit, scope, notation = working.fit, working.scope, formulas.notation
    shows_grown = working.growth or working.pruning
    yield from short.opening(formulas)
    if working.multiway:
        yield from multiway(working.fit.unpruned, working.multiway, formulas, short=True)
    if working.growth:
        yield from short.growing(working.growth, scope, len(fit.unpruned.nodes), formulas)
    if shows_grown and not (scope.nodes or scope.steps):
        yield page_drawing(fit, fit.unpruned, "The grown tree", formulas)
    if working.pruning:
        yield from short.pruning_steps(working.pruning, short.node_risk(formulas), notation)
    if working.selection:
        yield from short.choosing(working.selection, notation)
    if working.selection or (working.pruning and working.pruning.result):
        final = fit.chosen_tree if working.selection else fit.tree
        if not shows_grown or final.n_leaves < fit.unpruned.n_leaves:
            title = "The chosen tree" if working.selection else "The pruned tree"
            yield page_drawing(fit, final, title, formulas)
    if working.importances:
        yield from importances(working.importances, formulas, level=2)
