"""Judging the best and the chosen tree, by the table's own numbers [audit.selection]."""

from collections.abc import Iterator
from fractions import Fraction

from refcart.auditing.bounds.exactness import se_rule_is_exact, sums_are_exact
from refcart.auditing.case import AuditCase
from refcart.auditing.results.departures import unexplained
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.pruning.selection import Estimate, Selection
from refcart.formats.documents import SelectionDocument
from refcart.formats.reading import read_number


def judge_choice(case: AuditCase, table: SelectionDocument) -> Iterator[Finding]:
    numbers = [(read_number(row.risk), read_number(row.se_squared or 0)) for row in table.rows]
    rows = tuple(
        Estimate(risk, max(square, Fraction(0)))
        for risk, square in numbers
        if isinstance(risk, Fraction) and isinstance(square, Fraction)
    )
    if not rows or len(rows) < len(numbers):
        return
    own = Selection(rows, case.settings.se_rule, None)
    slack, square_slack = case.arithmetic.estimate_slacks
    # Counts of errors add up exactly, so equal risks really are equal.
    counted = case.settings.held_out_loss == "zero_one" and sums_are_exact(case.arithmetic.root)
    near = [j for j, row in enumerate(rows) if row.risk <= rows[own.best].risk + 2 * slack]
    bests = [own.best] if counted and len(case.table.targets) == 1 else near
    if table.best is not None:
        yield _index(case, "select.best", "best", table.best, own.best, bests)
    if table.chosen is None:
        return
    if any(row.se_squared is None for row in table.rows) and own.se_rule:
        yield Finding(
            "select.se-rule", "unchecked", "no-errors", "The table has no standard errors."
        )
        return
    margin = 2 * slack
    is_exact = not own.se_rule or se_rule_is_exact(case.arithmetic, rows[own.best], own.se_rule)
    if counted and is_exact:
        margin = square_slack = Fraction(0)
    allowed = []
    for best in [table.best] if table.best in bests else bests:
        for j in reversed(range(len(rows))):
            if _qualifies(own, best, j, margin, square_slack):
                allowed.append(j)
            if _qualifies(own, best, j, -margin, -square_slack):
                break
    yield _index(case, "select.se-rule", "chosen", table.chosen, own.chosen, allowed)


def _qualifies(own: Selection, best: int, j: int, slack: Fraction, square_slack: Fraction) -> bool:
    excess = own.rows[j].risk - own.rows[best].risk - slack
    square = max(own.rows[best].se_squared + square_slack, Fraction(0))
    return j == best or excess <= 0 or excess**2 <= own.se_rule**2 * square


def _index(
    case: AuditCase, rule: str, what: str, observed: int, exact: int, allowed: list[int]
) -> Finding:
    if observed == exact:
        return passed(rule)
    message = f"The {what} tree is given as row {observed}; by the table itself it is row {exact}."
    if observed in allowed and case.arithmetic.rounds:
        return Finding(rule, "rounding", "float-error", message, str(observed), str(exact))
    doubt = case.arithmetic.root.doubt
    return unexplained(doubt, rule, "wrong-choice", message, str(observed), str(exact))
