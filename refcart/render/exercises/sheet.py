"""The question sheet and the solution of an exercise, as the blocks of a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from refcart.cart.fitting import Fit
from refcart.render.document.blocks import (
    Block,
    Equations,
    Heading,
    Line,
    Math,
    Part,
    TableBlock,
    line,
    listed,
    paragraph,
    table,
    verbatim,
)
from refcart.render.drawing import Drawing
from refcart.render.exercises.questions import IMPURITY_WORDS
from refcart.render.working import explain
from refcart.render.working.cards import tree_drawing
from refcart.render.working.notation import Notation
from refcart.render.working.words import Words
from refcart.worked.exercises.generating import Quiz
from refcart.worked.exercises.numbers import plain_number
from refcart.worked.marking.feedback import right_answer, rounded_text
from refcart.worked.marking.scheme import Scheme, SchemeQuestion

_DEFINITIONS = {
    "gini": "The Gini index of a node is $1 - Σ p_k²$, where $p_k$ is the share of class $k$.",
    "entropy": "The entropy of a node is $-Σ p_k log2(p_k)$, where $p_k$ is class $k$'s share.",
    "squared_error": "The sum of squares of a node is $Σ (y - m)²$, where $m$ is its mean.",
}
_WORKING: dict[str, dict[str, Any]] = {
    "split": {"node": 0},
    "tree": {"stage": "grow"},
    "pruning": {"stage": "prune"},
    "1se": {"stage": "select"},
}


def title(quiz: Quiz) -> str:
    variant = quiz.request.variant
    return quiz.topic.title + (f", variant {variant}" if variant else "")


def as_typed(printed: Any) -> str:
    return ", ".join(map(str, printed)) if isinstance(printed, list) else str(printed)


def question_sheet(quiz: Quiz, scheme: Scheme, texts: Sequence[Line]) -> Iterator[Block]:
    """It does not show the seed, from which a student could make the solution."""
    yield Heading(1, line(title(quiz)))
    yield from statement(quiz)
    if quiz.request.topic == "pruning":
        yield _tree_to_prune(quiz.draft.fit)
    yield Heading(2, line("Questions"))
    yield paragraph(
        f"Each is worth one mark. Give a number as a fraction, or to {quiz.precision} decimal "
        "places. ",
        *_forms(quiz),
    )
    for question, text in zip(scheme.questions, texts, strict=True):
        yield paragraph(f"{question.id}. ", text)


def _tree_to_prune(fit: Fit) -> Drawing:
    """Without impurities, which are not the risks that the questions are about."""
    tree, notation = fit.subtree(0), Notation.suiting(fit.unpruned)
    drawing = tree_drawing(fit.unpruned, tree, "The tree", tree.depth, notation, Words("course"))
    return replace(
        drawing, cards={t: replace(card, impurity="") for t, card in drawing.cards.items()}
    )


def _forms(quiz: Quiz) -> list[Part]:
    quantities = {claim["quantity"] for claim, _ in quiz.draft.asked}
    if "counts" in quantities:
        example = ", ".join(map(str, range(7, 7 + len(quiz.draft.fit.unpruned.classes))))
        return ["Write counts as in ", verbatim(example), "."]
    if "best_split" in quantities:
        return [
            "Write a split as in ",
            verbatim("size <= 2.5"),
            " or ",
            verbatim("colour = red"),
            ".",
        ]
    return []


def statement(quiz: Quiz) -> Iterator[Block]:
    """All that the questions rest on."""
    return {"split": _split, "tree": _tree, "pruning": _pruning, "1se": _se_rule}[
        quiz.request.topic
    ](quiz)


def _rows(quiz: Quiz) -> Iterator[Block]:
    data = quiz.draft.fit.table
    yield paragraph(
        f"The table describes {data.n_rows} {quiz.subject}. A tree is to predict ",
        verbatim(data.targets[0].name),
        " from ",
        listed((verbatim(column.name) for column in data.columns), " and "),
        ".",
    )
    columns = (*data.columns, *data.targets)
    cells = [
        [line(verbatim(cell) if column.levels else f"${cell}$") for cell in quiz.rows[column.name]]
        for column in columns
    ]
    yield TableBlock(
        [line("row"), *(line(verbatim(column.name)) for column in columns)],
        ">" + "".join("<" if column.levels else ">" for column in columns),
        [[line(str(number)), *row] for number, row in enumerate(zip(*cells, strict=True), 1)],
    )
    for column in data.columns:
        if column.kind == "ordered":
            order = listed(map(verbatim, column.levels))
            yield paragraph(
                verbatim(column.name), " is ordered, and a split keeps to its order: ", order, "."
            )
    weighting = " A split weights each of its two children by its share of the node's rows."
    yield paragraph(_DEFINITIONS[quiz.request.criterion] + weighting * quiz.draft.has_classes)


def _split(quiz: Quiz) -> Iterator[Block]:
    yield from _rows(quiz)
    among = quiz.draft.asked[-1][0]["among"]
    yield paragraph(
        "Compare these splits of the root: ", listed(map(verbatim, among), " and "), "."
    )


def _tree(quiz: Quiz) -> Iterator[Block]:
    yield from _rows(quiz)
    depth, impurity = (
        quiz.draft.fit.settings.max_depth,
        IMPURITY_WORDS[quiz.request.criterion],
    )
    stop = "" if depth is None else f", or that is at depth {depth}; the root has depth 0"
    yield paragraph(
        f"Grow the tree. Split each node in two, in the way that lowers the {impurity} most, with "
        f"a threshold midway between two of its values. Stop at a node that is pure{stop}. A leaf "
        f"predicts its {'most frequent class' if quiz.draft.has_classes else 'mean'}."
    )


def _pruning(quiz: Quiz) -> Iterator[Block]:
    fit, nodes = quiz.draft.fit, quiz.draft.keys["tree"]
    rows, loss = fit.table.n_rows, "errors" if quiz.draft.has_classes else "sum of squares"
    yield paragraph(
        f"The tree $T_0$ was grown on {rows} {quiz.subject}, to predict ",
        verbatim(fit.table.targets[0].name),
        ". The table gives ",
        "the rows of each class" if quiz.draft.has_classes else "the rows and the sum of squares",
        " at each node.",
    )
    head, cells = _node_numbers(quiz)
    children = [" and ".join(map(str, node.get("children", ()))) for node in nodes.values()]
    yield TableBlock(
        [line("node"), *map(line, nodes)],
        "<" + ">" * len(nodes),
        [
            [line("children"), *(line(pair or "leaf") for pair in children)],
            *([label, *(line(f"${cells[t][k]}$") for t in nodes)] for k, label in enumerate(head)),
        ],
    )
    majority = "A leaf predicts its most frequent class. " * quiz.draft.has_classes
    yield paragraph(
        f"{majority}$R(t)$ is the {loss} of node $t$ as a leaf, divided by all {rows} rows. The "
        "risk $R(T)$ of a tree is the sum of $R(t)$ over its leaves, and the best subtree at $α$ "
        "has the least $R(T) + α · leaves(T)$. For an inner node $t$ with the branch $T_t$,"
    )
    yield Equations([line("$g(t) = (R(t) - R(T_t)) / (leaves(T_t) - 1)$")])
    yield paragraph("The weakest link has the least $g(t)$. If several tie, all are cut at once.")


def _node_numbers(quiz: Quiz) -> tuple[list[Line], dict[str, list[object]]]:
    nodes = quiz.draft.keys["tree"]
    if quiz.draft.has_classes:
        head = [line(verbatim(label)) for label in quiz.draft.fit.unpruned.classes]
        return head, {t: node["counts"] for t, node in nodes.items()}

    def shown(text: str) -> str:
        return plain_number(Fraction(rounded_text(Fraction(text), quiz.precision + 1)))

    cells = {t: [node["rows"], shown(node["sum_of_squares"])] for t, node in nodes.items()}
    return [line("rows"), line("sum of squares")], cells


def _se_rule(quiz: Quiz) -> Iterator[Block]:
    fit, estimates = quiz.draft.fit, quiz.draft.asked[0][0]["estimates"]
    rows, has_classes = fit.table.n_rows, quiz.draft.has_classes
    yield paragraph(
        f"A tree was grown on {rows} {quiz.subject}, to predict ",
        verbatim(fit.table.targets[0].name),
        ", and then pruned. Each pruned tree was cross-validated, so that each of the "
        f"$N = {rows}$ rows was held out once.",
    )
    risks = [row[1].partition("/")[0] for row in estimates]
    yield table(
        {
            ">leaves": [str(row[0]) for row in estimates],
            ">held-out errors" if has_classes else ">risk $R$": risks,
            ">standard error": None if has_classes else [row[2] for row in estimates],
        }
    )
    yield paragraph(
        "A tree's cross-validated risk $R$ is its errors divided by $N$, and the standard error of "
        "that is $√(R (1 - R) / N)$."
        if has_classes
        else "A tree's cross-validated risk $R$ is the mean of its squared held-out errors.",
        " The 1-SE rule takes the tree of least risk, the smaller one if two tie, and adds its "
        "standard error to its risk. It chooses the smallest tree whose risk is no greater.",
    )


def solution(quiz: Quiz, scheme: Scheme, texts: Sequence[Line]) -> Iterator[Block]:
    yield Heading(1, line(f"{title(quiz)}: the answers"))
    yield table(
        {
            "": [question.id for question in scheme.questions],
            "question": texts,
            "answer": list(map(_answer, scheme.questions)),
        }
    )
    if quiz.topic.shows_table and not quiz.draft.has_classes:
        yield paragraph("The working divides by the rows: a sum of squares is $n · MSE$.")
    yield from _working(quiz)


def _answer(question: SchemeQuestion) -> Part:
    text = right_answer(question)
    is_number = not isinstance(question.model.exact, str)
    return Math(text.replace("about", "≈")) if is_number else verbatim(text)


def _working(quiz: Quiz) -> list[Block]:
    """The short form works only some of the g(t), and no standard error, so those get the long."""
    part, short = _WORKING[quiz.request.topic], quiz.topic.shows_table
    blocks = list(explain(quiz.draft.fit, short=short, words="course", **part).blocks)
    # Its opening describes the table and the settings, which the question sheet does better.
    headings = [k for k, block in enumerate(blocks) if k and isinstance(block, Heading)]
    return blocks[headings[0] :]
