"""Whether another split would win, if a wrong number were right [claim.slips]."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress

from refcart.cart.growing.candidates import candidates, group
from refcart.cart.growing.search import best_among
from refcart.exact import Exact, decimal_text
from refcart.worked.claims import formulas
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.formulas import OF_A_SPLIT, Division
from refcart.worked.claims.splits import Contender, contenders
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.printed import Printed
from refcart.worked.results import NO_ANSWER
from refcart.worked.ties import partition

_MOST_LEVELS = 12
"""The runner-up in a column is looked for only among the subsets of this many levels."""


def change_of_split(
    context: ClaimContext, step: FormulaStep, printed: Printed, others: Sequence[ClaimContext]
) -> str:
    """What would win if the printed number were right; empty if the winner stays."""
    if step.kind not in OF_A_SPLIT:
        return ""
    sign, scores = OF_A_SPLIT[step.kind], []
    with suppress(*NO_ANSWER):
        for name, division in _rivals(context, others):
            scores.append((division.measure(step.kind).value, name))
    if not scores:
        return ""
    score, name = (max if sign > 0 else min)(scores, key=lambda pair: pair[0])
    beats = operator.gt if sign > 0 else operator.lt
    rival = f"{name} ({decimal_text(score, 4)})"
    if beats(step.value, score) and beats(score, printed.value):
        return f"This changes the split: as printed, {rival} would win instead."
    if beats(score, step.value) and beats(printed.value, score):
        return f"This changes the split: as printed, it would win over {rival}."
    return ""


def _class_totals(context: ClaimContext) -> list[Exact]:
    return [formulas.total(*counts) for counts in zip(*context.groups, strict=True)]


def _rivals(
    context: ClaimContext, others: Sequence[ClaimContext]
) -> Iterator[tuple[str, Division]]:
    """The node's other splits: from its rows, or else from the file's claims on the same counts."""
    sample, text = context.sample, context.claim.split
    if context.claim.counts is not None:
        totals = _class_totals(context)
        for number, other in enumerate(others, 1):
            if other.claim.counts is None or other.claim.quantity not in OF_A_SPLIT:
                continue
            same_node = _class_totals(other) == totals
            if same_node and sorted(other.groups) != sorted(context.groups):
                rival = context.with_keys(counts=other.claim.counts, sizes=other.claim.sizes)
                yield f"the split of claim {number}", rival.division
    elif text is not None:
        question, own = context.question(text), partition(context.children)
        field = list(contenders(context, question.sides is None))
        groups = group(sample, context.rows, question.column)
        is_numeric = not sample.table.columns[question.column].levels
        if question.sides is not None and (is_numeric or len(groups.values) <= _MOST_LEVELS):
            merit = context.division.merit()
            lesser = (
                c for c in candidates(sample, groups) if sample.merit(c.left, c.right) < merit
            )
            if runner_up := best_among(sample, lesser):
                field.append(Contender.of(context, runner_up.candidates[0]))
        for each in field:
            if partition(each.children) != own:
                yield each.name, Division(sample, each.children)
