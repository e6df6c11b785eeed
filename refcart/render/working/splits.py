"""A node's candidate splits, in words: the table, the working, the winner and its surrogates."""

from collections.abc import Callable, Iterator, Sequence

from refcart.data.table import Column
from refcart.exact import Number
from refcart.render import document as doc
from refcart.render.document import Block, Line, Part, line, listed, verbatim
from refcart.render.text import counted
from refcart.render.working.formulas import Formulas
from refcart.worked.working.candidates import NodeSearch, Trial
from refcart.worked.working.growth import Placement
from refcart.worked.working.measures import Classes, Measure
from refcart.worked.working.scope import MOST_LISTED

_MOST_CLASSES_IN_A_CELL = 6
_WIDEST_RESULT = 30


def candidates(search: NodeSearch, node: Measure, formulas: Formulas) -> Iterator[Block]:
    if not search.candidates:
        return
    worked = [trial for trial in search.candidates if trial.children]
    all_worked = len(worked) == len(search.candidates)
    yield doc.paragraph(*_introduction(search, formulas))
    if not all_worked:
        yield _table(search, node, formulas)
    for trial in worked:
        yield from _worked(trial, node, formulas, "" if all_worked else "The best in full. ")
    if all_worked and len(worked) > 1:
        yield doc.paragraph("Side by side:")
        yield _table(search, node, formulas)
    if len(search.candidates) > 1 or search.optimal > 1:
        yield doc.paragraph(*_winner(search, formulas))


def _introduction(search: NodeSearch, formulas: Formulas) -> Iterator[Part]:
    count = len(search.candidates)
    if search.complete:
        yield f"There {'is' if count == 1 else 'are'} {counted(count, 'candidate')}."
    else:
        many = len(formulas.columns) > MOST_LISTED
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
    """Say what each child of an admissible split needs [split.admissible]."""
    settings, datum = formulas.settings, formulas.notation.datum
    needs: list[Part] = []
    if (least := settings.min_samples_leaf) and settings.limits == "weight":
        needs.append(line("a weight of ", datum(least), " (", verbatim("min_samples_leaf"), ")"))
    elif least:
        needs.append(line(f"{counted(int(least), 'row')} (", verbatim("min_samples_leaf"), ")"))
    if share := settings.min_weight_fraction_leaf:
        weight = datum(share * formulas.sample.root_weight)
        needs.append(line("a weight of ", weight, " (", verbatim("min_weight_fraction_leaf"), ")"))
    if formulas.criterion.needs_positive_target:
        needs.append("a target above 0")
    return line("each child needs ", listed(needs or ["a row"], " and "))


def _table(search: NodeSearch, node: Measure, formulas: Formulas) -> doc.TableBlock:
    trials, both = search.candidates, formulas.notation.both
    partial = any(trial.present for trial in trials)
    rows = [
        {**candidate_row(trial, node, formulas, both, partial), "": verdict(trial)}
        for trial in trials
    ]
    return doc.table(rows, [trial.optimal for trial in trials], optional_columns(formulas))


def verdict(trial: Trial) -> str:
    return "best" if trial.chosen else "tie" if trial.optimal else ""


def optional_columns(formulas: Formulas) -> list[list[str]]:
    """The columns of `candidate_row` that a narrow screen drops first, and those it drops next."""
    measures = [f"${of}({side})$" for of in (formulas.r, "m") for side in ("L", "R", "present")]
    return [measures, [_size_heading(side, formulas) for side in "LR"]]


def candidate_row(
    trial: Trial, node: Measure, formulas: Formulas, score: Callable[[Number], Part], partial: bool
) -> dict[str, Part]:
    """One row of a table of candidates. `score` writes the numbers that decide between them.

    `partial` says that some split in the table is judged on only the rows that have its column.
    """
    notation, criterion, r = formulas.notation, formulas.criterion, formulas.r
    brief, sides = notation.brief, {"L": trial.left, "R": trial.right}
    row: dict[str, Part] = {"split": formulas.condition(trial.split)}
    for side, child in sides.items():
        row[_size_heading(side, formulas)] = (
            counts_cell(child.classes or (), formulas)
            if has_few_classes(formulas)
            else notation.datum(child.weight)
        )
    for side, child in sides.items():
        if child.values:
            row[f"$m({side})$"] = listed(map(brief, child.values), most=4)
        else:
            row[f"${r}({side})$"] = brief(child.impurity or 0)
    if partial:
        row[f"${r}(present)$"] = brief((trial.present or node).impurity)
    elif criterion.form == "squares" and not formulas.classes and len(formulas.targets) == 1:
        # Books on regression mostly compare the children's sum of squares.
        row[f"$Σ {formulas.w}(y - m)²$"] = brief(trial.split_impurity * node.weight)
    by_merit = partial or not criterion.merit_is_decrease
    shown = brief if by_merit or notation.decimals else score
    row[f"${r}_split$"] = shown(trial.split_impurity)
    row[f"${formulas.words.decrease}$"] = shown(trial.decrease)
    if by_merit:
        row["$ΔR$" if criterion.merit_is_decrease else "$merit$"] = score(trial.merit)
    if formulas.prints_improve:
        row["$improve$"] = notation.decimal(formulas.improve(trial, node)[2])
    return row


def _size_heading(side: str, formulas: Formulas) -> str:
    if has_few_classes(formulas):
        return f"{'weights' if formulas.weighted else 'counts'} in ${side}$"
    return f">${formulas.size}({side})$"


def has_few_classes(formulas: Formulas) -> bool:
    return 0 < sum(len(target.levels) for target in formulas.targets) <= _MOST_CLASSES_IN_A_CELL


def counts_cell(outputs: Sequence[Classes], formulas: Formulas) -> Line:
    datum = formulas.notation.datum
    return listed(line("(", listed(map(datum, each.weights)), ")") for each in outputs)


def class_counts(node: Measure, formulas: Formulas) -> Line:
    """Name each class with its weight, for each output. Of many classes, omit the empty."""
    targets, parts = formulas.targets, list[Part]()
    for target, output in zip(targets, node.outputs, strict=True):
        assert isinstance(output, Classes)
        counts = [
            line(verbatim(level), ": ", formulas.notation.datum(weight))
            for level, weight in zip(target.levels, output.weights, strict=True)
            if weight or len(target.levels) <= _MOST_CLASSES_IN_A_CELL
        ]
        suffix = line(" for ", verbatim(target.name)) if len(targets) > 1 else ""
        parts.append(line("(", listed(counts, most=12), ")", suffix))
    return listed(parts, between=" and ")


def _worked(trial: Trial, node: Measure, formulas: Formulas, opening: str) -> Iterator[Block]:
    assert trial.children is not None
    left, right = (contents_of(child, formulas) for child in trial.children)
    question = formulas.condition(trial.split)
    yield doc.paragraph(opening, "For ", question, ", $L$ has ", left, "; $R$ has ", right, ".")
    yield doc.Equations(list(formulas.split(trial, node)))


def contents_of(child: Measure, formulas: Formulas) -> Line:
    if not isinstance(first := child.outputs[0], Classes):
        weight = line(" of weight ", formulas.notation.datum(child.weight))
        return line(counted(child.n, "row"), weight if formulas.weighted else "")
    counts = class_counts(child, formulas)
    if not formulas.has_costs or formulas.masses(first) == first.weights:
        return counts
    masses = listed(map(formulas.notation.datum, formulas.masses(first)), most=12)
    return line(counts, ", which count as (", masses, ")")


def _winner(search: NodeSearch, formulas: Formulas) -> Iterator[Part]:
    """Name the greatest merit, and any splits that tie for it [split.optimal] [split.ties]."""
    chosen, notation = search.chosen, formulas.notation
    assert chosen is not None
    noun, value = formulas.words.decrease_noun, notation.both(chosen.decrease, _WIDEST_RESULT)
    if not formulas.criterion.merit_is_decrease:
        noun, value = "merit", notation.both(chosen.merit)
    elif any(trial.present for trial in search.candidates):
        value = notation.stated("ΔR", chosen.risk_decrease)
    yield line(f"The greatest {noun} is ", value)
    if search.optimal == 1:
        yield ", and no other split has it."
        return
    # Where nothing is gained, the search may list one of many equal subsets [split.sorted-levels].
    count = f"{'at least ' * (not search.complete and not chosen.merit)}{search.optimal:,}"
    tied = [formulas.condition(trial.split) for trial in search.candidates if trial.optimal]
    yield f", and {count} splits tie for it exactly"
    yield line(": ", listed(tied, " and ")) if len(tied) == search.optimal <= 4 else ""
    yield ". Any of them is correct; the first is taken."


def placement(placed: Placement, column: Column, formulas: Formulas) -> Iterator[Block]:
    """Say where rows that lack the column go [missing.surrogate] [missing.majority]."""
    notation, used = formulas.notation, placed.surrogates
    size = "weight of the rows" if formulas.weighted else "number of rows"
    yield doc.paragraph(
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
        yield doc.table(
            {
                "surrogate": formulas.condition(each.split),
                ">$A$": notation.datum(each.agreeing),
                "$A / D$": notation.both(each.agreement),
                "$(A - M) / (D - M)$": notation.both(each.adjusted),
                ">sends left": str(each.placed[0]) if placed.lacking else None,
                ">sends right": str(each.placed[1]) if placed.lacking else None,
            }
            for each in used
        )
    if placed.lacking:
        by_surrogates = placed.lacking - placed.by_majority
        yield doc.paragraph(
            verbatim(column.name),
            f" is missing in {counted(placed.lacking, 'row')}.",
            f" The surrogates, tried in turn, place {by_surrogates:,}." if used else "",
            f" That leaves {placed.by_majority:,} to go {placed.majority}, with the larger part."
            if placed.by_majority
            else "",
        )
