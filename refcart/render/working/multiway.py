"""A multiway split, in words: each column's children, what it gains, and the best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from refcart.cart.criteria.symbols import over, series
from refcart.cart.tree import Summary, Tree
from refcart.exact import Number
from refcart.exact.logs import LOG_NAMES
from refcart.render import document as doc
from refcart.render.document import Block, Line, Part, line, listed, plain, verbatim
from refcart.render.drawing import Drawing
from refcart.render.text import counted
from refcart.render.working.cards import CardMaker
from refcart.render.working.formulas import Formulas
from refcart.render.working.splits import contents_of
from refcart.worked.working.measures import Measure
from refcart.worked.working.multiway import Multiway, MultiwayTrial, node_rows

_MOST_WORKED = 8
_MOST_DRAWN = 10


def multiway_blocks(
    tree: Tree, found: Multiway, formulas: Formulas, short: bool
) -> Iterator[Block]:
    """Work each column in full if they are few, and otherwise only the best."""
    yield doc.heading(2 if short else 1, "A multiway split")
    yield from _opening(found, formulas)
    if not found.candidates:
        yield doc.paragraph("No column tells these rows apart.")
        return
    best = next(trial for trial in found.candidates if trial.optimal)
    few = not short and len(found.candidates) <= _MOST_WORKED
    for trial in found.candidates if few else [best]:
        yield from _worked(trial, found.measure, formulas)
    yield _table(found.candidates, formulas)
    yield doc.paragraph(listed(_winners(found.candidates, formulas), between=" "))
    if 0 < len(best.children) <= _MOST_DRAWN:
        yield _drawing(tree, found, best, formulas)


def _opening(found: Multiway, formulas: Formulas) -> Iterator[Block]:
    yield doc.paragraph(
        "A column of levels gets one child for each level, as in ID3 and C4.5.",
        " A numeric column gets two, at its best threshold."
        * any(trial.split for trial in found.candidates),
        f" The impurity of a node is {formulas.defined}, where {formulas.symbols}.",
        f" ${formulas.r}_split$ weights each child's impurity by its share of the node.",
    )
    node = f"Node {found.node}" if found.node else "The root"
    if found.where:
        node = f"The part of {node.lower()} where "
    where = listed(map(verbatim, found.where), " and ")
    yield doc.paragraph(node, where, " has ", contents_of(found.measure, formulas), ".")
    yield doc.Equations(list(formulas.impurity(found.measure, "t")))


def _title(trial: MultiwayTrial, formulas: Formulas) -> Part:
    if trial.split:
        return formulas.condition(trial.split)
    return verbatim(formulas.columns[trial.column].name)


def _answers(trial: MultiwayTrial, formulas: Formulas) -> list[Part]:
    levels = formulas.columns[trial.column].levels
    return ["yes", "no"] if trial.split else [verbatim(levels[k]) for k in trial.levels]


def _worked(trial: MultiwayTrial, node: Measure, formulas: Formulas) -> Iterator[Block]:
    if not trial.children:
        return
    answers = zip(_answers(trial, formulas), trial.children, strict=True)
    children = (
        line(f"$t_{k}$ is ", answer, ", with ", contents_of(child, formulas))
        for k, (answer, child) in enumerate(answers, start=1)
    )
    lacking = trial.present and counted(node.n - trial.present.n, "row")
    yield doc.paragraph(
        "For ",
        _title(trial, formulas),
        ": ",
        listed(children, between="; "),
        f". Rows that lack the column are left out: {lacking}." if lacking else ".",
    )
    lines = formulas.decrease(trial, node, (f"t_{k + 1}" for k in range(len(trial.children))))
    yield doc.Equations([*lines, *_other_scores(trial, trial.present or node, formulas)])


def _other_scores(trial: MultiwayTrial, node: Measure, formulas: Formulas) -> Iterator[Line]:
    notation = formulas.notation
    shares = [notation.share(child.mass, node.mass) for child in trial.children]
    if trial.split_information is not None and trial.gain_ratio is not None:
        log = LOG_NAMES[formulas.settings.log_base]
        terms = "-" + series([f"({share}) {log}({share})" for share in shares], " - ")
        yield notation.equation("SplitInfo", terms, value=trial.split_information)
        ratio = over(*map(notation.operand, (trial.decrease, trial.split_information)))
        yield notation.equation("GainRatio", ratio, value=trial.gain_ratio)
    if (reduction := trial.standard_deviation_reduction) is not None:
        own, *roots = (f"√({notation.operand(each.impurity)})" for each in (node, *trial.children))
        terms = series([f"{a} · {b}" for a, b in zip(shares, roots, strict=True)], " - ")
        yield notation.equation("SDR", f"{own} - {terms}", value=reduction)


def _table(trials: Sequence[MultiwayTrial], formulas: Formulas) -> Block:
    def cell(value: Number | None) -> Part | None:
        return None if value is None else formulas.notation.both(value)

    partial = any(trial.present for trial in trials)
    rows = (
        {
            "column": _title(trial, formulas),
            ">children": f"{trial.n_children:,}",
            f"${formulas.r}_split$": cell(trial.split_impurity),
            f"${formulas.words.decrease}$": cell(trial.decrease),
            "$ΔR$": cell(trial.risk_decrease) if partial else None,
            "$SplitInfo$": cell(trial.split_information),
            "$GainRatio$": cell(trial.gain_ratio),
            "$SDR$": cell(trial.standard_deviation_reduction),
            "": "best" * trial.optimal,
        }
        for trial in trials
    )
    return doc.table(rows, marked=[trial.optimal for trial in trials])


def _winners(trials: Sequence[MultiwayTrial], formulas: Formulas) -> Iterator[Line]:
    decrease = formulas.words.decrease_noun
    if any(trial.present for trial in trials):
        decrease = f"$ΔR$, which weights the {decrease} by the rows that have the column,"
    scores: dict[str, list[Any]] = {
        decrease: [trial.risk_decrease for trial in trials],
        "gain ratio": [trial.gain_ratio for trial in trials],
        "standard-deviation reduction, $SDR$,": [t.standard_deviation_reduction for t in trials],
    }
    for words, values in scores.items():
        if values[0] is not None:
            most = max(values)
            best = [_title(t, formulas) for t, x in zip(trials, values, strict=True) if x == most]
            tie = ", which tie." if len(best) > 1 else "."
            yield line(f"The greatest {words} is that of ", listed(best, " and ", 6), tie)


def _drawing(tree: Tree, found: Multiway, best: MultiwayTrial, formulas: Formulas) -> Drawing:
    nodes = [Summary(formulas.sample, rows) for rows in node_rows(tree, found, best)]
    maker = CardMaker(nodes, formulas.targets, formulas.criterion, formulas.notation)
    answers = [plain(line(answer)) for answer in _answers(best, formulas)]
    root = maker.card("t", nodes[0], line(_title(best, formulas), "?"))
    cards = {0: replace(root, children=tuple((a, k) for k, a in enumerate(answers, start=1)))}
    cards |= {k: maker.card(f"t{k}", nodes[k], None) for k in range(1, len(nodes))}
    target, size = verbatim(formulas.targets[0].name).text, counted(len(answers), "child")
    return Drawing("The best split", target, size, cards, maker.legend)
