"""The question sheet and the solution of an exercise, as the blocks of a page."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from refcart.cart.fitting import Fit
from refcart.render import document as doc
from refcart.render.document import Block, Math, Part, line, listed, verbatim
from refcart.render.drawing import Drawing
from refcart.render.exercises.questions import IMPURITY_WORDS, question_texts
from refcart.render.working import explain
from refcart.render.working.cards import tree_drawing
from refcart.render.working.notation import Notation, Words
from refcart.render.working.phrases import data_table
from refcart.render.working.pruning import LINK_STRENGTH
from refcart.worked.exercises.draft import plain_number
from refcart.worked.exercises.generating import Quiz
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


def question_sheet(quiz: Quiz, scheme: Scheme) -> Iterator[Block]:
    """The sheet for students. It omits the seed, from which they could make the solution."""
    yield doc.heading(1, title(quiz))
    yield from statement(quiz)
    if quiz.request.topic == "pruning":
        yield _tree_to_prune(quiz.draft.fit)
    yield doc.heading(2, "Questions")
    yield doc.paragraph(
        f"Each is worth one mark. Give a number as a fraction, or to {quiz.precision} decimal "
        "places. ",
        *_answer_formats(quiz),
    )
    for question, text in zip(scheme.questions, question_texts(quiz), strict=True):
        yield doc.paragraph(f"{question.id}. ", text)


def _tree_to_prune(fit: Fit) -> Drawing:
    """Draw T_0 without its impurities, since the questions are about other risks."""
    tree = fit.subtree(0)
    notation = Notation.for_tree(tree, Words("course"))
    drawing = tree_drawing(fit.unpruned, tree, "The tree", notation, depth=tree.depth)
    cards = {t: replace(card, impurity="") for t, card in drawing.cards.items()}
    return replace(drawing, cards=cards)


def _answer_formats(quiz: Quiz) -> list[Part]:
    quantities = {each.claim["quantity"] for each in quiz.draft.asked}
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
    """The data and the definitions that the questions need."""
    return {"split": _split, "tree": _tree, "pruning": _pruning, "1se": _se_rule}[
        quiz.request.topic
    ](quiz)


def _rows(quiz: Quiz) -> Iterator[Block]:
    data = quiz.draft.fit.table
    yield doc.paragraph(
        f"The table describes {data.n_rows} {quiz.subject}. A tree is to predict ",
        verbatim(data.targets[0].name),
        " from ",
        listed((verbatim(column.name) for column in data.columns), " and "),
        ".",
    )
    columns = (*data.columns, *data.targets)
    cells = (
        [verbatim(cell) if column.levels else f"${cell}$" for cell in quiz.rows[column.name]]
        for column in columns
    )
    yield data_table(columns, *cells)
    for column in data.columns:
        if column.kind == "ordered":
            order = listed(map(verbatim, column.levels))
            yield doc.paragraph(
                verbatim(column.name), " is ordered, and a split keeps to its order: ", order, "."
            )
    weighting = " A split weights each of its two children by its share of the node's rows."
    yield doc.paragraph(_DEFINITIONS[quiz.request.criterion] + weighting * quiz.draft.has_classes)


def _split(quiz: Quiz) -> Iterator[Block]:
    yield from _rows(quiz)
    among = quiz.draft.asked[-1].claim["among"]
    yield doc.paragraph(
        "Compare these splits of the root: ", listed(map(verbatim, among), " and "), "."
    )


def _tree(quiz: Quiz) -> Iterator[Block]:
    yield from _rows(quiz)
    depth, impurity = (
        quiz.draft.fit.settings.max_depth,
        IMPURITY_WORDS[quiz.request.criterion],
    )
    stop = "" if depth is None else f", or that is at depth {depth}; the root has depth 0"
    yield doc.paragraph(
        f"Grow the tree. Split each node in two, in the way that lowers the {impurity} most, with "
        f"a threshold midway between two of its values. Stop at a node that is pure{stop}. A leaf "
        f"predicts its {'most frequent class' if quiz.draft.has_classes else 'mean'}."
    )


def _pruning(quiz: Quiz) -> Iterator[Block]:
    fit, nodes, has_classes = quiz.draft.fit, quiz.draft.keys["tree"], quiz.draft.has_classes
    rows, loss = fit.table.n_rows, "errors" if has_classes else "sum of squares"
    yield doc.paragraph(
        f"The tree $T_0$ was grown on {rows} {quiz.subject}, to predict ",
        verbatim(fit.table.targets[0].name),
        ". The table gives ",
        "the rows of each class" if has_classes else "the rows and the sum of squares",
        " at each node.",
    )
    labels = map(verbatim, fit.unpruned.classes) if has_classes else ("rows", "sum of squares")
    columns = (_node_cells(node, quiz.precision) for node in nodes.values())
    cells = zip(["children", *labels], *columns, strict=True)
    yield doc.TableBlock.of(["node", *nodes], "<" + ">" * len(nodes), cells)
    majority = "A leaf predicts its most frequent class. " * has_classes
    yield doc.paragraph(
        f"{majority}$R(t)$ is the {loss} of node $t$ as a leaf, divided by all {rows} rows. The "
        "risk $R(T)$ of a tree is the sum of $R(t)$ over its leaves, and the best subtree at $α$ "
        "has the least $R(T) + α · leaves(T)$. For an inner node $t$ with the branch $T_t$,"
    )
    yield doc.Equations([line(f"$g(t) = {LINK_STRENGTH}$")])
    yield doc.paragraph(
        "The weakest link has the least $g(t)$. If several tie, all are cut at once."
    )


def _node_cells(node: dict[str, Any], precision: int) -> list[str]:
    """A node's children, and then its counts, or its rows and its sum of squares."""
    if not (numbers := node.get("counts")):
        squares = rounded_text(Fraction(node["sum_of_squares"]), precision + 1)
        numbers = node["rows"], plain_number(Fraction(squares))
    children = " and ".join(map(str, node.get("children", ["leaf"])))
    return [children, *(f"${number}$" for number in numbers)]


def _se_rule(quiz: Quiz) -> Iterator[Block]:
    fit, estimates = quiz.draft.fit, quiz.draft.asked[0].claim["estimates"]
    rows, has_classes = fit.table.n_rows, quiz.draft.has_classes
    yield doc.paragraph(
        f"A tree was grown on {rows} {quiz.subject}, to predict ",
        verbatim(fit.table.targets[0].name),
        ", and then pruned. Each pruned tree was cross-validated, so that each of the "
        f"$N = {rows}$ rows was held out once.",
    )
    yield doc.table(
        {
            ">leaves": str(leaves),
            ">held-out errors" if has_classes else ">risk $R$": risk.partition("/")[0],
            ">standard error": se[0] if se else None,
        }
        for leaves, risk, *se in estimates
    )
    yield doc.paragraph(
        "A tree's cross-validated risk $R$ is its errors divided by $N$, and the standard error of "
        "that is $√(R (1 - R) / N)$."
        if has_classes
        else "A tree's cross-validated risk $R$ is the mean of its squared held-out errors.",
        " The 1-SE rule takes the tree of least risk, the smaller one if two tie, and adds its "
        "standard error to its risk. It chooses the smallest tree whose risk is no greater.",
    )


def solution(quiz: Quiz, scheme: Scheme) -> Iterator[Block]:
    yield doc.heading(1, f"{title(quiz)}: the answers")
    yield doc.table(
        {"": question.id, "question": text, "answer": _answer(question)}
        for question, text in zip(scheme.questions, question_texts(quiz), strict=True)
    )
    if quiz.topic.shows_table and not quiz.draft.has_classes:
        yield doc.paragraph("The working divides by the rows: a sum of squares is $n · MSE$.")
    yield from _working(quiz)


def _answer(question: SchemeQuestion) -> Part:
    text = right_answer(question)
    is_number = not isinstance(question.model.exact, str)
    return Math(text.replace("about", "≈")) if is_number else verbatim(text)


def _working(quiz: Quiz) -> list[Block]:
    """The worked solution.

    Pruning and selection get the long form, since the short one omits some g(t) and the standard
    error.
    """
    part, short = _WORKING[quiz.request.topic], quiz.topic.shows_table
    blocks = list(explain(quiz.draft.fit, short=short, words="course", **part).blocks)
    # Its opening describes the table and the settings, which the question sheet does better.
    headings = [k for k, block in enumerate(blocks) if k and isinstance(block, doc.Heading)]
    return blocks[headings[0] :]
