"""A node's candidate splits, in words: the table, the working, the winner and its surrogates."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from refcart.data.table import Column
from refcart.exact import Number
from refcart.render.document.blocks import (
    Block,
    Equations,
    Line,
    Part,
    TableBlock,
    line,
    listed,
    paragraph,
    table,
    verbatim,
)
from refcart.render.text import counted
from refcart.render.working.formulas import Formulas
from refcart.render.working.phrases import condition
from refcart.worked.working.candidates import Child, NodeSearch, Trial
from refcart.worked.working.growth import Placement
from refcart.worked.working.measures import Classes, Measure
from refcart.worked.working.scope import MOST_LISTED

_Column: TypeAlias = tuple[str, Sequence[Part]]

MOST_CLASSES_IN_A_CELL = 6
_WIDEST_RESULT = 30


def candidates(search: NodeSearch, node: Measure, formulas: Formulas) -> Iterator[Block]:
    if not search.candidates:
        return
    worked = [trial for trial in search.candidates if trial.children]
    all_worked = len(worked) == len(search.candidates)
    yield paragraph(*_introduction(search, formulas))
    if not all_worked:
        yield _table(search, node, formulas)
    for trial in worked:
        yield from _worked(trial, node, formulas, "" if all_worked else "The best in full. ")
    if all_worked and len(worked) > 1:
        yield paragraph("Side by side:")
        yield _table(search, node, formulas)
    if len(search.candidates) > 1 or search.optimal > 1:
        yield paragraph(*_winner(search, formulas))


def _introduction(search: NodeSearch, formulas: Formulas) -> Iterator[Part]:
    count = len(search.candidates)
    if search.complete:
        yield f"There {'is' if count == 1 else 'are'} {counted(count, 'candidate')}."
    else:
        many = len(formulas.sample.table.columns) > MOST_LISTED
        yield "There are too many candidates to list. Here are the best of "
        yield line("the leading columns" if many else "each column", "; ", verbatim("--column"))
        yield " lists more."
    if search.ruled_out:
        yield f" Of the other splits, {search.ruled_out:,} "
        yield f"{'is' if search.ruled_out == 1 else 'are'} not admissible, as "
        yield line(limits_on_children(formulas), ".")
    if any(trial.split.missing for trial in search.candidates):
        yield " Rows that lack the column are tried on the right, and then on the left."
    if any(trial.present for trial in search.candidates):
        yield " A split is judged on only the rows that have its column"
        yield ", so $ΔR$ is what counts." if formulas.criterion.merit_is_decrease else "."


def limits_on_children(formulas: Formulas) -> Line:
    """[split.admissible]"""
    settings, datum = formulas.sample.settings, formulas.notation.datum
    needs: list[Part] = []
    if (least := settings.min_samples_leaf) and settings.limits == "weight":
        needs.append(line("a weight of ", datum(least), " (", verbatim("min_samples_leaf"), ")"))
    elif least:
        needs.append(line(f"{counted(int(least), 'row')} (", verbatim("min_samples_leaf"), ")"))
    if share := settings.min_weight_fraction_leaf:
        weight = datum(share * formulas.total_weight)
        needs.append(line("a weight of ", weight, " (", verbatim("min_weight_fraction_leaf"), ")"))
    if formulas.criterion.needs_positive_target:
        needs.append("a target above 0")
    return line("each child needs ", listed(needs or ["a row"], " and "))


def _table(search: NodeSearch, node: Measure, formulas: Formulas) -> TableBlock:
    trials = search.candidates
    columns, spare = candidate_columns(
        trials, [node] * len(trials), formulas, formulas.notation.both
    )
    verdicts = ["best" if each.chosen else "tie" if each.optimal else "" for each in trials]
    marked = (row for row, trial in enumerate(trials) if trial.optimal)
    return table({**columns, "": verdicts}, marked, spare)


def candidate_columns(
    trials: Sequence[Trial],
    nodes: Sequence[Measure],
    formulas: Formulas,
    score: Callable[[Number], Part],
) -> tuple[dict[str, Sequence[Part]], list[list[str]]]:
    """The columns of a table of candidates, each at its node, and the groups of spare columns."""
    sides = {"L": [trial.left for trial in trials], "R": [trial.right for trial in trials]}
    sizes = dict(_sizes(symbol, own, formulas) for symbol, own in sides.items())
    measures = dict(_measures(symbol, own, formulas) for symbol, own in sides.items())
    questions = [condition(trial.split, formulas.sample.table.columns) for trial in trials]
    scores = dict(_scores(list(zip(trials, nodes, strict=True)), formulas, score))
    spare = [[*measures, f"${formulas.r}(present)$"], list(sizes)]
    return {"split": questions, **sizes, **measures, **scores}, spare


def _sizes(symbol: str, sides: Sequence[Child], formulas: Formulas) -> _Column:
    if sides[0].classes and _few_classes(sides[0]):
        head = f"{'weights' if formulas.weighted else 'counts'} in ${symbol}$"
        return head, [counts_cell(side.classes or (), formulas) for side in sides]
    return f">${formulas.size}({symbol})$", [formulas.notation.datum(s.weight) for s in sides]


def _measures(symbol: str, sides: Sequence[Child], formulas: Formulas) -> _Column:
    brief = formulas.notation.brief
    if sides[0].classes:
        return f"${formulas.r}({symbol})$", [brief(side.impurity or 0) for side in sides]
    return f"$m({symbol})$", [listed(map(brief, side.values or ()), most=4) for side in sides]


def _scores(
    trials: Sequence[tuple[Trial, Measure]], formulas: Formulas, score: Callable[[Number], Part]
) -> Iterator[_Column]:
    """`score` writes the numbers that decide."""
    brief, criterion, r = formulas.notation.brief, formulas.criterion, formulas.r
    own_merit = not criterion.merit_is_decrease
    partial = any(trial.present for trial, _ in trials)
    one_output = len(formulas.sample.table.targets) == 1
    if partial:
        yield f"${r}(present)$", [brief((trial.present or node).impurity) for trial, node in trials]
    elif (criterion.task, criterion.form) == ("regression", "squares") and one_output:
        # Books on regression mostly compare the children's sum of squares.
        sums = [brief(trial.split_impurity * node.weight) for trial, node in trials]
        yield f"$Σ {formulas.w}(y - m)²$", sums
    shown = brief if partial or own_merit or formulas.notation.decimals else score
    yield f"${r}_split$", [shown(trial.split_impurity) for trial, _ in trials]
    yield f"${formulas.words.decrease}$", [shown(trial.decrease) for trial, _ in trials]
    if partial or own_merit:
        yield "$merit$" if own_merit else "$ΔR$", [score(trial.merit) for trial, _ in trials]
    if formulas.prints_improve:
        yield (
            "$improve$",
            [formulas.notation.decimal(formulas.improve(*each)[2]) for each in trials],
        )


def _few_classes(side: Child) -> bool:
    return sum(len(output.weights) for output in side.classes or ()) <= MOST_CLASSES_IN_A_CELL


def counts_cell(outputs: Sequence[Classes], formulas: Formulas) -> Line:
    datum = formulas.notation.datum
    return listed(line("(", listed(map(datum, each.weights)), ")") for each in outputs)


def class_counts(weights: Sequence[Sequence[Fraction]], formulas: Formulas) -> Line:
    """Each class by name with its weight, for each output. Of many, only those that have any."""
    targets, parts = formulas.sample.table.targets, list[Part]()
    for target, own in zip(targets, weights, strict=True):
        counts = [
            line(verbatim(level), ": ", formulas.notation.datum(weight))
            for level, weight in zip(target.levels, own, strict=True)
            if weight or len(own) <= MOST_CLASSES_IN_A_CELL
        ]
        suffix = line(" for ", verbatim(target.name)) if len(targets) > 1 else ""
        parts += [" and ", "(", listed(counts, most=12), ")", suffix]
    return line(*parts[1:])


def _worked(trial: Trial, node: Measure, formulas: Formulas, opening: str) -> Iterator[Block]:
    assert trial.children is not None
    left, right = (contents_of(child, formulas) for child in trial.children)
    question = condition(trial.split, formulas.sample.table.columns)
    yield paragraph(opening, "For ", question, ", $L$ has ", left, "; $R$ has ", right, ".")
    yield Equations(list(formulas.split(trial, node)))


def contents_of(child: Measure, formulas: Formulas) -> Line:
    outputs = [output for output in child.outputs if isinstance(output, Classes)]
    if not outputs:
        weight = line(" of weight ", formulas.notation.datum(child.weight))
        return line(counted(child.n, "row"), weight if formulas.weighted else "")
    counts = class_counts([output.weights for output in outputs], formulas)
    if not formulas.has_costs or formulas.masses(outputs[0]) == outputs[0].weights:
        return counts
    masses = listed(map(formulas.notation.datum, formulas.masses(outputs[0])), most=12)
    return line(counts, ", which count as (", masses, ")")


def _winner(search: NodeSearch, formulas: Formulas) -> Iterator[Part]:
    """[split.optimal] [split.ties]"""
    chosen, columns = search.chosen, formulas.sample.table.columns
    assert chosen is not None
    notation = formulas.notation
    what = line(
        f"{formulas.words.decrease_noun} is ", notation.both(chosen.decrease, _WIDEST_RESULT)
    )
    if not formulas.criterion.merit_is_decrease:
        what = line("merit is ", notation.both(chosen.merit))
    elif any(trial.present for trial in search.candidates):
        what = line(
            f"{formulas.words.decrease_noun} is ", notation.stated("ΔR", chosen.risk_decrease)
        )
    yield line("The greatest ", what)
    if search.optimal == 1:
        yield ", and no other split has it."
        return
    # Where nothing is gained, the search may list one of many equal subsets [split.sorted-levels].
    count = f"{'at least ' * (not search.complete and not chosen.merit)}{search.optimal:,}"
    tied = [condition(trial.split, columns) for trial in search.candidates if trial.optimal]
    yield f", and {count} splits tie for it exactly"
    yield line(": ", listed(tied, " and ")) if len(tied) == search.optimal <= 4 else ""
    yield ". Any of them is correct; the first is taken."


def placement(placed: Placement, column: Column, formulas: Formulas) -> Iterator[Block]:
    """[missing.surrogate] [missing.majority]"""
    notation, used = formulas.notation, placed.surrogates
    size = "weight of the rows" if formulas.weighted else "number of rows"
    yield paragraph(
        f"The {size} that have ",
        verbatim(column.name),
        " is ",
        notation.stated("D", placed.known),
        f", and the larger part, on the {placed.majority}, is ",
        notation.stated("M", placed.larger),
        ". A surrogate sends $A$ of $D$ the same way, and needs $A > M$",
        ":" if used else ". None is kept.",
    )
    if used:
        columns = formulas.sample.table.columns
        yield table(
            {
                "surrogate": [condition(each.split, columns) for each in used],
                ">$A$": [notation.datum(each.agreeing) for each in used],
                "$A / D$": [notation.both(each.agreement) for each in used],
                "$(A - M) / (D - M)$": [notation.both(each.adjusted) for each in used],
                ">sends left": [str(each.placed[0]) for each in used] if placed.lacking else None,
                ">sends right": [str(each.placed[1]) for each in used] if placed.lacking else None,
            }
        )
    if placed.lacking:
        by_surrogates = placed.lacking - placed.by_majority
        yield paragraph(
            verbatim(column.name),
            f" is missing in {counted(placed.lacking, 'row')}.",
            f" The surrogates, tried in turn, place {by_surrogates:,}." if used else "",
            f" That leaves {placed.by_majority:,} to go {placed.majority}, with the larger part."
            if placed.by_majority
            else "",
        )
