"""What to tell a student about a wrong answer [mark.feedback]."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from refcart.exact import Number, decimal_text, exact_text
from refcart.exact.real import round_with
from refcart.worked.claims import pruning
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.nodes import class_counts
from refcart.worked.claims.splits import contenders
from refcart.worked.claims_file import as_list
from refcart.worked.marking.own_choices import nodes_answered, parent_rows
from refcart.worked.marking.scheme import SchemeQuestion, judge_alone
from refcart.worked.printed import read_number
from refcart.worked.results import NO_ANSWER, Result, Slip

_LONGEST_FRACTION = 9
# `check` writes for the author of a claims file. These replace its terms with a student's.
_FOR_STUDENTS = {
    "criterion = ": "the criterion ",
    "prune_risk = ": "the impurity ",
    "with scale = total": "as a total, not divided by the number of rows",
    "with scale = relative": "divided by the root's risk",
    "with scale = per_row": "divided by the number of rows",
    "split_impurity": "weighted impurity of the children",
    "split_sum_of_squares": "children's sum of squares",
    "between_sum_of_squares": "decrease in the sum of squares",
    "risk_decrease": "decrease times the node's share of the rows",
    "cv_risk": "risk alone, without the standard error",
    ': say quantity = "improve"': "",
    "_": " ",
}


def rounded_text(value: Number, places: int) -> str:
    """Round to exactly this many decimal places, with halves away from zero."""
    digits = round_with(value, lambda v: int(v * 10**places + Fraction(1 if v > 0 else -1, 2)))
    return f"{Decimal(f'{digits}e-{places}'):f}"


def right_answer(question: SchemeQuestion) -> str:
    model = question.model
    if isinstance(model.exact, str | None):
        printed = question.context.claim.printed
        is_brief = model.holds and not isinstance(printed, list)
        return str(printed if is_brief else model.exact)
    value, exact = model.exact, exact_text(model.exact)
    if Fraction(Decimal(decimal := decimal_text(value, 10))) == value:
        return decimal
    decimal = (
        rounded_text(value, question.precision) if question.precision else decimal_text(value, 4)
    )
    is_short = isinstance(value, Fraction) and len(exact) <= _LONGEST_FRACTION
    return f"{exact} ≈ {decimal}" if is_short else f"about {decimal}"


def slips(question: SchemeQuestion, printed: Any, result: Result) -> list[Slip]:
    """The mistakes that would give this answer, in words for a student."""
    found = [_for_a_student(slip) for slip in result.slips]
    context = question.context.with_keys(printed=printed)
    if of_statement := _OF_STATEMENTS.get(context.claim.quantity):
        with suppress(*NO_ANSWER):
            found = found or [*of_statement(context)][:1]
    return list(dict.fromkeys(found))


def _for_a_student(slip: Slip) -> Slip:
    if slip.name == "coarse_steps":
        return Slip(slip.name, "Earlier steps were rounded to too few places.")
    message = slip.message
    for ours, theirs in _FOR_STUDENTS.items():
        message = message.replace(ours, theirs)
    return Slip(slip.name, message)


def _of_counts(context: ClaimContext) -> Iterator[Slip]:
    printed = as_list(context.claim.printed)
    if judge_alone(context.with_keys(printed=printed[::-1])).holds:
        order = ", ".join(map(str, context.sample.table.targets[0].levels))
        yield Slip("class_order", f"The classes are in another order. The order is {order}.")
    if (parent := parent_rows(context)) is not None:
        question = context.question(as_list(context.claim.where)[-1])
        sibling = question.children(context.sample.table, parent)[1]
        if list(map(read_number, printed)) == class_counts(context.sample, sibling):
            yield Slip("sibling", "These are the counts of the other child.")
    yield Slip("miscounted", "The rows are miscounted.")


def _of_best_split(context: ClaimContext) -> Iterator[Slip]:
    table, own = context.sample.table, context.question(str(context.claim.printed))
    name = table.columns[own.column].name
    if (
        own.sides is not None
        and judge_alone(context.with_keys(quantity="best_column", printed=name)).holds
    ):
        yield Slip("wrong_cut", "The column is right, but it has a better cut.")
    others = context.claim.among or [each.name for each in contenders(context, own.sides is None)]
    if any(context.question(text).column == own.column for text in others):
        yield Slip("not_the_best", "Another split leaves less impurity in its children.")


def _of_weakest_link(context: ClaimContext) -> Iterator[Slip]:
    links = pruning.links(context.tree, pruning.subtree(context))
    named = nodes_answered(context)
    if not named <= links.keys():
        yield Slip("not_a_link", "Only an inner node of that tree can be cut.")
    elif all(links[t].value == max(link.value for link in links.values()) for t in named):
        yield Slip("strongest_link", "That node has the greatest g(t), and the weakest the least.")


def _of_chosen_subtree(context: ClaimContext) -> Iterator[Slip]:
    if judge_alone(context.with_settings(se_rule=0)).holds:
        yield Slip("least_risk", "That tree has the least risk. The rule takes a smaller one.")
    elif not context.settings.se_rule and judge_alone(context.with_settings(se_rule=1)).holds:
        yield Slip("se_rule", "That is the choice of the 1-SE rule, not the tree of least risk.")


_OF_STATEMENTS = {
    "counts": _of_counts,
    "best_split": _of_best_split,
    "best_column": _of_best_split,
    "weakest_link": _of_weakest_link,
    "chosen_subtree": _of_chosen_subtree,
}
