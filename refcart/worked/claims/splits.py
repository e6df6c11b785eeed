"""Statements about which split of a node is best [claim.best-split]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refcart.cart.engines import FAST
from refcart.cart.growing.candidates import Candidate, admissible, candidates, group
from refcart.cart.splits import midpoint
from refcart.data.table import Rows
from refcart.errors import InputError, one_of
from refcart.exact import Number, brief_text
from refcart.worked.claims import formulas
from refcart.worked.claims.conditions import Question
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.formulas import Division
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.claims_file import as_list
from refcart.worked.results import Result, Uncheckable, best, statement
from refcart.worked.ties import partition

_MOST_NAMED = 8
_RANKINGS = ("decrease", "gain_ratio", "standard_deviation_reduction")


class Contender(NamedTuple):
    """A split that competes for best at a node. It may have more than two children."""

    name: str
    column: int
    children: Sequence[Rows]

    @classmethod
    def of(cls, context: ClaimContext, candidate: Candidate) -> "Contender":
        table, split = context.sample.table, candidate.split
        return cls(
            split.condition(table.columns), split.column, split.divide(table.X, context.rows)
        )

    @property
    def identity(self) -> tuple[int, frozenset[bytes]]:
        return self.column, partition(self.children)


def best_of_column(context: ClaimContext, column: int) -> list[Candidate]:
    """The splits that can be the column's best. By standard deviation, any of them can."""
    rows = formulas.summary(context.sample, context.rows).rows
    if context.claim.by == "standard_deviation_reduction":
        return list(candidates(context.sample, group(context.sample, rows, column)))
    found = FAST.best_in_column(context.sample, rows, column, None)
    return list(found.candidates) if found else []


def contenders(context: ClaimContext, multiway: bool) -> Iterator[Contender]:
    """The best splits of each column. If `multiway`, a column of levels has a child for each."""
    if not context.has_table:
        raise Uncheckable("Which split is best cannot be told without the rows.")
    table = context.sample.table
    for j, column in enumerate(table.columns):
        if not multiway or column.kind == "numeric":
            yield from (Contender.of(context, each) for each in best_of_column(context, j))
        elif len(children := Question(j, None).children(table, context.rows)) > 1:
            yield Contender(column.name, j, children)


def _named(context: ClaimContext, text: str) -> list[Contender]:
    """What a split's text can mean: the rows that lack its column may join either side."""
    table, question = context.sample.table, context.question(text)
    if question.sides is None and table.columns[question.column].kind == "numeric":
        return [Contender.of(context, each) for each in best_of_column(context, question.column)]
    children = question.children(table, context.rows)
    if question.sides is None or context.settings.missing == "surrogate":
        return [Contender(text, question.column, children)]
    return [
        Contender(text, question.column, [side, np.setdiff1d(context.rows, side)])
        for side in children
    ]


def _merit(context: ClaimContext, contender: Contender) -> Number:
    """The number by which the claim ranks splits."""
    by, sample = one_of("by", context.claim.by or "decrease", _RANKINGS), context.sample
    if by == "decrease":
        return Division(sample, contender.children).merit()
    if by == "standard_deviation_reduction" and context.settings.task != "regression":
        raise InputError(f"{by} needs a numeric target.")
    if by == "gain_ratio" and not context.is_set("criterion"):
        sample = context.with_settings(criterion="entropy").sample
    merit: Number = Division(sample, contender.children).measure(by).value
    return merit


def _is_admissible(context: ClaimContext, contender: Contender) -> bool:
    sample = context.sample
    sizes = (admissible(sample, sample.tally(rows)) for rows in contender.children)
    return len(contender.children) > 1 and all(sizes)


def _winners(context: ClaimContext, multiway: bool) -> list[Contender]:
    if context.claim.among is None:
        field = list(contenders(context, multiway))
        if context.claim.by == "gain_ratio" and not multiway:
            context.notes.append("Each column offered its split of greatest decrease, as in C4.5.")
    else:
        named = (each for text in context.claim.among for each in _named(context, text))
        field = [each for each in named if _is_admissible(context, each)]
    merits = [_merit(context, each) for each in field]
    most = max(merits, default=None)
    tied = {each.identity: each for each, merit in zip(field, merits, strict=True) if merit == most}
    return list(tied.values())


def _verdict(holds: bool, winners: Sequence[Contender]) -> Result:
    names = "; ".join(each.name for each in winners[:_MOST_NAMED])
    more = f"; and {len(winners) - _MOST_NAMED} more" if len(winners) > _MOST_NAMED else ""
    notes = [f"{len(winners)} tie for best."] if len(winners) > 1 else []
    return statement(holds, names + more or "no split", *notes)


def _is_multiway(context: ClaimContext, texts: Sequence[str]) -> bool:
    if not context.has_table:
        raise Uncheckable("Which split is best cannot be told without the rows.")
    multiway = any(context.question(text).sides is None for text in texts)
    if multiway and any(len(column.levels) > 2 for column in context.sample.table.columns):
        context.notes.append("Columns have one child for each level. For two, use best_column.")
    return multiway


def best_split(context: ClaimContext) -> Result:
    if isinstance(context.claim.printed, list):
        raise InputError("best_split is one split. For a list of them, use tied_splits.")
    text = str(context.claim.printed)
    winners = _winners(context, _is_multiway(context, [text]))
    own = [each for each in _named(context, text) if _is_admissible(context, each)]
    holds = any(_merit(context, a) == _merit(context, b) for a in own for b in winners[:1])
    return _verdict(holds, winners)


def tied_splits(context: ClaimContext) -> Result:
    """The statement that the printed splits are the best ones, and that none is left out."""
    texts = list(map(str, as_list(context.claim.printed)))
    winners = _winners(context, _is_multiway(context, texts))
    wanted = {each.identity for each in winners}
    own = [{each.identity for each in _named(context, text)} & wanted for text in texts]
    return _verdict(all(own) and set().union(*own) == wanted, winners)


def best_column(context: ClaimContext) -> Result:
    winners = _winners(context, multiway=False)
    column = column_named(context, str(context.claim.printed))
    return _verdict(any(each.column == column for each in winners), winners)


def column_named(context: ClaimContext, name: str) -> int:
    question = context.question(name)
    if question.sides is not None:
        raise InputError(f"{name!r} is a condition, and just a column's name is needed.")
    return question.column


def threshold(context: ClaimContext) -> Result:
    """The best cut of one column: a midpoint, or the value below it, as some books write it."""
    column, printed = column_named(context, context.need("column")), context.claim.printed
    if context.sample.table.columns[column].kind != "numeric":
        raise InputError("A threshold needs a numeric column. For levels, use best_split.")
    pairs = (each.yes for each in best_of_column(context, column) if isinstance(each.yes, tuple))
    cuts = [(Fraction(low), Fraction(high)) for low, high in pairs if high != float("inf")]
    if not cuts:
        return statement(False, "no split")
    result = best(context.compare(printed, midpoint(*cut)) for cut in cuts)
    value = context.readings(printed)[0].value
    around = next((cut for cut in cuts if cut[0] <= value < cut[1]), None)
    if result.status != "exact" and around and value == around[0]:
        note = (
            f"This is the last value on the left. The midpoint is {brief_text(midpoint(*around))}."
        )
        return replace(context.compare(printed, value), notes=(note,))
    if result.status == "exact":
        return result
    change = "No row changes side." if around else "Taken as printed, it moves rows across."
    return replace(result, notes=(change,))


def candidate_count(context: ClaimContext) -> FormulaStep:
    sample, name = context.sample, context.claim.column
    if not context.has_table:
        raise Uncheckable("The candidates cannot be counted without the rows.")
    columns = range(len(sample.table.columns)) if name is None else [column_named(context, name)]
    found = (candidates(sample, group(sample, context.rows, j)) for j in columns)
    return FormulaStep("candidates", Fraction(sum(1 for each in found for _ in each)))


def improve(context: ClaimContext) -> FormulaStep:
    in_nats = (
        context.with_settings(log_base="e")
        if context.settings.task == "classification"
        else context
    )
    return formulas.improve(in_nats.sample, context.rows, context.children)


def twoing(context: ClaimContext) -> FormulaStep:
    division = Division(context.sample.under("twoing"), context.children)
    return FormulaStep(
        "twoing", division.merit() / formulas.probability(division.sample, division.rows)
    )
