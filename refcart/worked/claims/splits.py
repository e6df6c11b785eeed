"""Statements about which split of a node is best [claim.best-split]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refcart.cart.candidates import Candidate, admissible, candidates, group
from refcart.cart.engines import engine_named
from refcart.cart.splits import midpoint
from refcart.cart.table import Rows
from refcart.errors import InputError, unknown_name
from refcart.exact import Number, brief_text
from refcart.worked.claims import formulas, matching
from refcart.worked.claims.conditions import Question
from refcart.worked.claims.formulas import Division
from refcart.worked.claims.scene import Scene
from refcart.worked.claims.steps import Step
from refcart.worked.claims_file import as_list
from refcart.worked.results import Result, ruled
from refcart.worked.sources import Uncheckable
from refcart.worked.ties import partition

_MOST_NAMED = 8


class Contender(NamedTuple):
    name: str
    column: int
    children: Sequence[Rows]

    @classmethod
    def of(cls, scene: Scene, candidate: Candidate) -> "Contender":
        table, split = scene.sample.table, candidate.split
        return cls(split.condition(table.columns), split.column, split.divide(table.X, scene.rows))

    @property
    def identity(self) -> tuple[int, frozenset[bytes]]:
        return self.column, partition(self.children)


def best_of_column(scene: Scene, column: int) -> list[Candidate]:
    rows = formulas.summary(scene.sample, scene.rows).rows
    best = engine_named("fast").best_in_column(scene.sample, rows, column, None)
    return best.candidates if best else []


def contenders(scene: Scene, multiway: bool) -> Iterator[Contender]:
    """The best splits of each column. If `multiway`, a column of levels has a child for each."""
    if not scene.has_table:
        raise Uncheckable("Which split is best cannot be told without the rows.")
    table = scene.sample.table
    for j, column in enumerate(table.columns):
        if not multiway or column.kind == "numeric":
            yield from (Contender.of(scene, each) for each in best_of_column(scene, j))
        elif len(children := Question(j, None).children(table, scene.rows)) > 1:
            yield Contender(column.name, j, children)


def _named(scene: Scene, text: str) -> list[Contender]:
    """What a split's text can mean: the rows that lack its column may join either side."""
    table, question = scene.sample.table, scene.question(text)
    if question.sides is None and table.columns[question.column].kind == "numeric":
        return [Contender.of(scene, each) for each in best_of_column(scene, question.column)]
    children = question.children(table, scene.rows)
    if question.sides is None or scene.settings.missing == "surrogate":
        return [Contender(text, question.column, children)]
    return [
        Contender(text, question.column, [side, np.setdiff1d(scene.rows, side)])
        for side in children
    ]


def _merit(scene: Scene, contender: Contender) -> Number:
    by = scene.claim.by or "decrease"
    if by not in ("decrease", "gain_ratio"):
        raise unknown_name("by", by, ("decrease", "gain_ratio"))
    if by == "decrease":
        return Division(scene.sample, contender.children).merit()
    sample = scene.sample if scene.is_set("criterion") else scene.under(criterion="entropy").sample
    ratio: Number = Division(sample, contender.children).gain_ratio().value
    return ratio


def _divides(scene: Scene, contender: Contender) -> bool:
    sample = scene.sample
    sizes = (admissible(sample, sample.tally(rows)) for rows in contender.children)
    return len(contender.children) > 1 and all(sizes)


def _winners(scene: Scene, multiway: bool) -> list[Contender]:
    if scene.claim.among is None:
        field = list(contenders(scene, multiway))
        if scene.claim.by == "gain_ratio" and not multiway:
            scene.notes.append("Each column offered its split of greatest decrease, as in C4.5.")
    else:
        named = (each for text in scene.claim.among for each in _named(scene, text))
        field = [each for each in named if _divides(scene, each)]
    merits = [_merit(scene, each) for each in field]
    most = max(merits, default=None)
    tied = {each.identity: each for each, merit in zip(field, merits, strict=True) if merit == most}
    return list(tied.values())


def _verdict(holds: bool, winners: Sequence[str]) -> Result:
    more = f"; and {len(winners) - _MOST_NAMED} more" if len(winners) > _MOST_NAMED else ""
    notes = [f"{len(winners)} tie for best."] if len(winners) > 1 else []
    return ruled(holds, "; ".join(winners[:_MOST_NAMED]) + more or "no split", *notes)


def _is_multiway(scene: Scene, texts: Sequence[str]) -> bool:
    if not scene.has_table:
        raise Uncheckable("Which split is best cannot be told without the rows.")
    multiway = any(scene.question(text).sides is None for text in texts)
    if multiway and any(len(column.levels) > 2 for column in scene.sample.table.columns):
        scene.notes.append("Columns have one child for each level. For two, use best_column.")
    return multiway


def best_split(scene: Scene) -> Result:
    if isinstance(scene.claim.printed, list):
        raise InputError("best_split is one split. For a list of them, use tied_splits.")
    text = str(scene.claim.printed)
    winners = _winners(scene, _is_multiway(scene, [text]))
    own = [each for each in _named(scene, text) if _divides(scene, each)]
    holds = any(_merit(scene, each) == _merit(scene, best) for each in own for best in winners[:1])
    return _verdict(holds, [each.name for each in winners])


def tied_splits(scene: Scene) -> Result:
    """That the printed splits are the best, and all of them."""
    texts = list(map(str, as_list(scene.claim.printed)))
    winners = _winners(scene, _is_multiway(scene, texts))
    best = {each.identity for each in winners}
    own = [{each.identity for each in _named(scene, text)} & best for text in texts]
    return _verdict(all(own) and set().union(*own) == best, [each.name for each in winners])


def best_column(scene: Scene) -> Result:
    winners = _winners(scene, multiway=False)
    column = _column(scene, str(scene.claim.printed))
    return _verdict(any(each.column == column for each in winners), [each.name for each in winners])


def _column(scene: Scene, name: str) -> int:
    question = scene.question(name)
    if question.sides is not None:
        raise InputError(f"{name!r} is a condition, and just a column's name is needed.")
    return question.column


def threshold(scene: Scene) -> Result:
    """The best cut of one column: a midpoint, or the value below it, as some books write it."""
    column, printed = _column(scene, scene.need("column")), scene.claim.printed
    if scene.sample.table.columns[column].kind != "numeric":
        raise InputError("A threshold needs a numeric column. For levels, use best_split.")
    pairs = (each.yes for each in best_of_column(scene, column) if isinstance(each.yes, tuple))
    cuts = [(Fraction(low), Fraction(high)) for low, high in pairs if high != float("inf")]
    if not cuts:
        return ruled(False, "no split")
    result = matching.best(matching.number(scene, printed, midpoint(*cut)) for cut in cuts)
    value = scene.readings(printed)[0].value
    around = next((cut for cut in cuts if cut[0] <= value < cut[1]), None)
    if result.status != "exact" and around and value == around[0]:
        note = (
            f"This is the last value on the left. The midpoint is {brief_text(midpoint(*around))}."
        )
        return replace(matching.number(scene, printed, value), notes=(note,))
    if result.status == "exact":
        return result
    change = "No row changes side." if around else "Taken as printed, it moves rows across."
    return replace(result, notes=(change,))


def candidate_count(scene: Scene) -> Step:
    sample, name = scene.sample, scene.claim.column
    if not scene.has_table:
        raise Uncheckable("The candidates cannot be counted without the rows.")
    columns = range(len(sample.table.columns)) if name is None else [_column(scene, name)]
    found = (candidates(sample, group(sample, scene.rows, j)) for j in columns)
    return Step("candidates", Fraction(sum(1 for each in found for _ in each)))


def twoing(scene: Scene) -> Step:
    division = Division(scene.sample.under("twoing"), scene.children)
    return Step("twoing", division.merit() / formulas.probability(division.sample, division.rows))
