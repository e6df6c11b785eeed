"""The common mistakes that give a wrong number, and whether it changes a split [claim.slips]."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from refcart.cart.growing.candidates import candidates, group
from refcart.cart.growing.search import best_among
from refcart.cart.settings import risks_for
from refcart.cart.tree import Summary
from refcart.data.table import Task
from refcart.exact import Exact, LogSum, Number, SquareRoot, decimal_text
from refcart.worked.claims import formulas
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.formulas import OF_A_SPLIT, Division
from refcart.worked.claims.pruning import SCALES
from refcart.worked.claims.quantities import QUANTITIES, work
from refcart.worked.claims.splits import Contender, contenders
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.claims_file import as_list
from refcart.worked.printed import Printed, read_number
from refcart.worked.results import NO_ANSWER, Slip
from refcart.worked.ties import partition

_Mistake = tuple[str, str, Number]
"""A slip's name and message, and the value that it would give."""

# Each quantity, and those that are often given in its place.
_CONFUSED = {
    "split_impurity": ["decrease"],
    "decrease": ["split_impurity", "risk_decrease"],
    "impurity": ["sum_of_squares"],
    "sum_of_squares": ["impurity"],
    "split_sum_of_squares": ["split_impurity", "between_sum_of_squares"],
    "risk": ["impurity", "branch_risk", "deviance"],
    "branch_risk": ["risk", "residual_deviance"],
    "gain_ratio": ["decrease"],
    "cp": ["alpha"],
    "risk_decrease": ["improve", "decrease"],
    "improve": ["decrease", "between_sum_of_squares"],
    "standard_deviation_reduction": ["split_standard_deviation", "decrease"],
    "agreement": ["adjusted_agreement"],
    "adjusted_agreement": ["agreement"],
    "accuracy": ["error_rate"],
    "error_rate": ["accuracy"],
    "se_limit": ["cv_risk"],
}
_MOST_LEVELS = 12


def slips(context: ClaimContext, step: FormulaStep, printed: Printed) -> list[Slip]:
    # A one-digit number would match some slip by chance, unless more places were required.
    is_vague = abs(printed.value) < 10 * printed.unit and (context.option("precision") or 0) < 3
    found = (
        Slip(name, message)
        for name, message, value in _mistakes(context, step)
        if (printed.value == value if is_vague else printed.fit(value))
    )
    return list(dict.fromkeys(found))


def _mistakes(context: ClaimContext, step: FormulaStep) -> Iterator[_Mistake]:
    for name, message, other in _misreadings(context):
        with suppress(*NO_ANSWER):
            if isinstance(outcome := work(other), FormulaStep):
                yield name, message, outcome.value
    for mistakes in (_of_a_node, _of_a_split, _of_divisors):
        with suppress(*NO_ANSWER):
            yield from mistakes(context, step)


def _misreadings(context: ClaimContext) -> Iterator[tuple[str, str, ClaimContext]]:
    """The same claim with one key changed."""
    claim, settings = context.claim, context.settings
    for base in (2, "e", 10):
        yield "log_base", f"It is the value in base {base}.", context.with_settings(log_base=base)
    setting = "prune_risk" if "scale" in QUANTITIES[claim.quantity].keys else "criterion"
    if settings.task == "classification" or _may_hold_classes(context):
        for name in risks_for("classification"):
            other = context.with_settings(**{setting: name})
            yield "criterion", f"It is the value with {setting} = {name}.", other
    if setting == "prune_risk":
        for scale in SCALES:
            yield "scale", f"It is the value with scale = {scale}.", context.with_keys(scale=scale)
    for name in _CONFUSED.get(claim.quantity, ()):
        if settings.task == "regression" or "squares" not in name:
            yield "quantity", _what_it_is(name, settings.task), context.with_keys(quantity=name)
    if claim.step is not None:
        for k in (claim.step - 1, claim.step + 1):
            message = f"It is the value at step {k}; steps count from 0."
            yield "step", message, context.with_keys(step=k)
    for sibling in _siblings(context):
        yield "sibling", "It is the value of the node's sibling.", sibling


def _what_it_is(quantity: str, task: Task) -> str:
    if quantity != "improve":
        return f"It is the {quantity}."
    scale = "a share of the node's own sum of squares" if task == "regression" else "a total"
    return f'It is rpart\'s improve, {scale}: say quantity = "improve".'


def _may_hold_classes(context: ClaimContext) -> bool:
    """Whether a numeric target was taken for regression only by default."""
    if context.is_set("criterion") or context.is_inline or not context.has_table:
        return False
    return len(set(context.sample.table.y[0].tolist())) <= _MOST_LEVELS


def _siblings(context: ClaimContext) -> Iterator[ClaimContext]:
    with suppress(*NO_ANSWER):
        if where := as_list(context.claim.where):
            table, parent = context.sample.table, context.with_keys(where=where[:-1]).rows
            question = context.question(where[-1])
            others = [question.children(table, parent)[1]]
            if 2 < len(table.columns[question.column].levels) <= _MOST_LEVELS:
                others += question._replace(sides=None).children(table, parent)
            yield from map(context.with_rows, others)
        elif context.in_tree:
            for pair in context.tree.shape:
                if pair and context.node in pair:
                    yield context.with_keys(node=context.tree.names[sum(pair) - context.node])


def _of_a_node(context: ClaimContext, step: FormulaStep) -> Iterator[_Mistake]:
    if step.kind == "deviance":
        yield "scale", "It is half of -2 Σ n ln p.", step.value / 2
    if step.kind != "impurity":
        return
    if (
        context.settings.task == "classification"
        and context.settings.criterion_class.form == "squares"
    ):
        yield "complement", "It is the sum of the squared shares, not 1 minus it.", 1 - step.value
        yield "scale", "It is p(1 - p), which is half of Gini for two classes.", step.value / 2
    if where := as_list(context.claim.where):
        parent = context.with_keys(where=where[:-1]).rows
        own, whole = (formulas.probability(context.sample, rows) for rows in (context.rows, parent))
        yield "weighted", "It is already multiplied by the node's weight.", step.value * own / whole


def _of_a_split(context: ClaimContext, step: FormulaStep) -> Iterator[_Mistake]:
    if step.kind == "split_sum_of_squares":
        for part in step.parts:
            yield "child_left_out", "It is one child's sum of squares alone.", part.value
    if step.kind not in ("split_impurity", "decrease"):
        return
    division = context.division
    weights = [weight.value for weight in division.weights]
    impurities = [formulas.impurity(context.sample, rows).value for rows in division.children]
    parent = formulas.impurity(context.sample, division.rows).value
    count = len(weights)

    def weighted_by(factors: Iterable[Fraction | int]) -> Exact:
        total = formulas.total(*(r * w for r, w in zip(impurities, factors, strict=True)))
        return formulas.total(parent, -total) if step.kind == "decrease" else total

    yield "not_weighted", "The children are added, not weighted.", weighted_by([1] * count)
    evenly = weighted_by([Fraction(1, count)] * count)
    yield "not_weighted", "The children are averaged, not weighted by size.", evenly
    yield "weighted_twice", "The children are weighted twice.", weighted_by(w * w for w in weights)
    if count == 2:
        yield "swapped_weights", "The children's weights are swapped.", weighted_by(weights[::-1])
    for left_out in range(count if count <= _MOST_LEVELS else 0):
        rest = weighted_by(w * (k != left_out) for k, w in enumerate(weights))
        yield "child_left_out", "One child is left out.", rest


def _of_divisors(context: ClaimContext, step: FormulaStep) -> Iterator[_Mistake]:
    if step.kind.endswith("link_strength") and context.claim.quantity == "link_strength":
        leaves = work(context.with_keys(quantity="leaves"))
        if isinstance(leaves, FormulaStep) and isinstance(step.value, Fraction | LogSum):
            message = "It divides by the leaves, not by one fewer."
            yield "n_minus_1", message, step.value * (1 - 1 / leaves.value)
    if step.kind == "standard_error" and context.claim.rows is not None:
        yield "no_root", "The square root is not taken.", step.value.square
        n = read_number(context.claim.rows)
    elif step.kind in ("impurity", "standard_deviation"):
        n = Summary(context.sample, context.rows).weight
    else:
        return
    message = "It divides by n - 1, not by n."
    if n > 1 and isinstance(step.value, SquareRoot):
        yield "n_minus_1", message, SquareRoot(step.value.square * n / (n - 1))
    elif n > 1 and context.settings.criterion_class.form == "squares":
        yield "n_minus_1", message, step.value * (n / (n - 1))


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
