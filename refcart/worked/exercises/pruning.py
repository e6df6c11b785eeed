"""Questions on pruning a tree, and on the 1-SE rule [exercise.topics]."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any

from refcart.cart.fitting import Fit
from refcart.cart.pruning.path import Step
from refcart.cart.pruning.selection import Estimate, Selection
from refcart.exact.roots import RootSum
from refcart.worked.claims.nodes import class_counts
from refcart.worked.exercises.draft import (
    CLEAR_MARGIN,
    QuizDraft,
    UnsuitableTable,
    measure,
    places_for,
    plain_number,
)
from refcart.worked.marking.feedback import rounded_text

_MOST_EXTRA_PLACES = 6


def pruning(draft: QuizDraft, random: Random) -> None:
    """Ask for the first two steps of the path, from a tree that is given by its counts."""
    fit = draft.fit
    path, first = fit.path, fit.path[0]
    if len(path) < 2:
        raise UnsuitableTable(
            "No branch of the tree lowers its risk, so there is nothing to prune."
        )
    draft.keys["tree"] = {str(t): _given_node(draft, t) for t in _nodes_of(fit, first)}
    draft.is_clear &= first.leaves == fit.settings.max_leaf_nodes
    draft.ask("risk", path.risks[0], node=0)
    draft.ask("branch_risk", first.risk, node=0)
    for link in first.links:
        draft.ask("link_strength", link.strength, node=link.node, step=0)
    _ask_about_cut(draft, first)
    if len(path) > 2:
        draft.ask("link_strength", path[1].links[0].strength, node=0, step=1)
        _ask_about_cut(draft, path[1])
    draft.is_clear &= len(path) > 2 and (path[1].leaves > 2 or draft.has_tie)
    draft.is_clear &= (
        len({link.strength for link in first.links}) == len(first.links) or draft.has_tie
    )
    # No question is about the later steps, so a tie there is of no use.
    draft.is_clear &= all(
        sum(link.strength == after.alpha for link in step.links) == 1
        for step, after in pairwise(path[2:])
    )
    low, high = random.choice(list(pairwise(step.alpha for step in path))[len(path) > 2 :])
    alpha = _simplest_between(low, high)
    draft.ask("best_subtree", Fraction(path.at(alpha).leaves), alpha=plain_number(alpha))


def _nodes_of(fit: Fit, step: Step) -> list[int]:
    children = (fit.unpruned.nodes[link.node].children or () for link in step.links)
    return sorted([0, *(child for pair in children for child in pair)])


def _given_node(draft: QuizDraft, index: int) -> dict[str, Any]:
    node = draft.fit.unpruned.nodes[index]
    if draft.has_classes:
        counts = class_counts(draft.fit.sample, node.measured.rows)
        given: dict[str, Any] = {"counts": list(map(int, counts))}
    else:
        squares = measure(node.measured)
        draft.steps.append(squares)
        given = {"rows": node.n, "sum_of_squares": plain_number(squares)}
    is_inner = draft.fit.path[0].keeps_split(index)
    return given | ({"children": list(node.children or ())} if is_inner else {})


def _ask_about_cut(draft: QuizDraft, step: Step) -> None:
    alpha, inner = draft.fit.path[step.index + 1].alpha, draft.fit.path[0].links
    draft.compare([link.strength for link in step.links])
    weakest = [link.node for link in step.links if link.strength == alpha]
    draft.ask("weakest_link", weakest, [f"node {link.node}" for link in inner], step=step.index)
    draft.ask("alpha", alpha, step=step.index + 1)


def _simplest_between(low: Any, high: Any) -> Fraction:
    """The decimal with the fewest places near the middle."""
    places = 0
    while not low < (middle := Fraction(rounded_text((low + high) / 2, places))) < high:
        places += 1
    return middle


def _estimates(draft: QuizDraft, sizes: list[int], selection: Selection) -> dict[str, Any]:
    """The keys that give each claim the table of risks."""
    pairs, rows = list(zip(sizes, selection.rows, strict=True)), draft.fit.table.n_rows
    if draft.has_classes:
        return {"estimates": [[n, f"{row.risk * rows}/{rows}"] for n, row in pairs], "rows": rows}
    fewest = places_for([selection.rows[selection.best].se], least=2)
    for places in range(fewest, fewest + _MOST_EXTRA_PLACES):
        texts = [[rounded_text(x, places) for x in (row.risk, row.se)] for row in selection.rows]
        estimates = tuple(Estimate(Fraction(risk), Fraction(se) ** 2) for risk, se in texts)
        shown = replace(selection, rows=estimates)
        if (shown.best, shown.chosen) == (selection.best, selection.chosen):
            return {"estimates": [[n, *row] for n, row in zip(sizes, texts, strict=True)]}
    raise UnsuitableTable("The choice of a tree is too close to be made from rounded risks.")


def se_rule(draft: QuizDraft, random: Random) -> None:
    """Ask for the choice of the 1-SE rule, from a table of cross-validated risks."""
    path, selection = draft.fit.path, draft.fit.selection
    if selection is None or len(path) < 2:
        raise UnsuitableTable(
            "No branch of the tree lowers its risk, so there is no tree to choose."
        )
    sizes, best = [step.leaves for step in path], selection.rows[selection.best]
    limit = RootSum.of(best.se) + best.risk
    draft.compare([row.risk for row in selection.rows])
    draft.is_clear &= len(path) > 3 and selection.best < selection.chosen < len(path) - 1
    margins = (limit - row.risk for row in selection.rows)
    draft.is_clear &= all(not -CLEAR_MARGIN < margin < CLEAR_MARGIN for margin in margins)
    given = _estimates(draft, sizes, selection)
    # A sheet shows a regression's risks rounded, and the student works from those.
    shown = map(Fraction, given["estimates"][selection.best][1:])
    risk, se = (best.risk, best.se) if draft.has_classes else shown
    draft.ask("chosen_subtree", Fraction(sizes[selection.best]), sizes, se_rule=0, **given)
    if draft.has_classes:
        draft.ask("cv_risk", risk, **given)
        draft.ask("standard_error", se, **given)
    draft.ask("se_limit", RootSum.of(se) + risk, **given)
    draft.ask("chosen_subtree", Fraction(sizes[selection.chosen]), sizes, **given)
