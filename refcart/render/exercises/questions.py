"""Each claim of an exercise as a question."""

from typing import Any

from refcart.render.document import Line, Part, Verbatim, line, listed, verbatim
from refcart.render.text import safe
from refcart.worked.exercises.generating import Quiz

IMPURITY_WORDS = {"gini": "Gini index", "entropy": "entropy", "squared_error": "sum of squares"}
_DECREASE_WORDS = {"gini": "decrease in the Gini index", "entropy": "information gain"}


def _whole(text: object) -> Verbatim:
    """Like `verbatim`, but never cut short."""
    return Verbatim(safe(text))


def question_texts(quiz: Quiz) -> list[Line]:
    return [_question_text(each.claim, quiz) for each in quiz.draft.asked]


def _question_text(claim: dict[str, Any], quiz: Quiz) -> Line:
    criterion, quantity = quiz.request.criterion, claim["quantity"]
    impurity, gain = IMPURITY_WORDS[criterion], _DECREASE_WORDS.get(criterion)
    node = line("the rows with ", _whole(claim["where"])) if "where" in claim else "the root"
    split = line("the split ", _whole(claim["split"])) if "split" in claim else "that split"
    classes = listed(map(verbatim, quiz.draft.fit.unpruned.classes), " and ")
    k = claim.get("step", 0)
    texts: dict[str, list[Part]] = {
        "counts": ["Count ", classes, ", in this order, among ", node, "."],
        "mean": ["What is the mean of ", node, "?"],
        "impurity": [f"What is the {impurity} of ", node, "?"],
        "sum_of_squares": ["What is the sum of squares of ", node, "?"],
        "split_impurity": [f"What is the weighted {impurity} of ", split, "?"],
        "split_sum_of_squares": ["What is the total sum of squares after ", split, "?"],
        "decrease": [f"What is the {gain} from ", split, "?"],
        "between_sum_of_squares": ["By how much does ", split, " lower the sum of squares?"],
        "best_column": ["Which of these splits is best? Name its column."],
        "best_split": [
            f"Which split is best at the child of the root that holds row {claim['row']}?"
            if "at_depth" in claim
            else f"Which {'of these splits' if 'among' in claim else 'split'} is best at the root?"
        ],
        "leaves": ["How many leaves does the tree have?"],
        "depth": ["What is the depth of the tree? The root has depth 0."],
        "accuracy": ["What share of the table's rows does the tree classify rightly?"],
        "residual_deviance": ["What is the total sum of squares of the tree's leaves?"],
        "prediction": ["What does the tree predict for ", _cells(claim.get("row")), "?"],
        "risk": ["What is $R(t)$ of node 0, the root?"],
        "branch_risk": ["What is $R(T_0)$, the risk of the whole tree?"],
        "link_strength": [f"In $T_{k}$, what is $g(t)$ of node {claim.get('node')}?"],
        "weakest_link": [
            f"Which node is the weakest link of $T_{k}$? Cutting it gives $T_{k + 1}$."
        ],
        "alpha": [f"What is $α_{k}$, the least $α$ at which $T_{k}$ is the best subtree?"],
        "best_subtree": [f"How many leaves has the best subtree at $α = {claim.get('alpha')}$?"],
        "chosen_subtree": [
            "How many leaves has the tree of least cross-validated risk?"
            if "se_rule" in claim
            else "How many leaves has the tree that the 1-SE rule chooses?"
        ],
        "cv_risk": ["What is that tree's cross-validated risk $R$?"],
        "standard_error": ["What is the standard error of that risk?"],
        "se_limit": ["What is the greatest risk that the 1-SE rule allows?"],
    }
    return line(*texts[quantity])


def _cells(row: object) -> Line:
    cells = row.items() if isinstance(row, dict) else ()
    return listed(_whole(f"{column} = {cell}") for column, cell in cells)
