"""Judging a cross-validation table, whose fold trees are not seen [audit.selection]."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from math import isqrt

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bounds.precision import is_power_of_two, rounded
from refcart.auditing.bounds.sums import Arithmetic
from refcart.auditing.case import AuditCase
from refcart.auditing.following import Followed
from refcart.auditing.node.options import root_of
from refcart.auditing.results.departures import (
    excused,
    fixed_bound,
    is_correctly_rounded,
    is_within,
    judge_number,
    shown,
    wrong_length,
)
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.ties.branches import LawfulBranches, PrunedBranch, joined
from refcart.auditing.ties.held_out import HeldOut
from refcart.cart.pruning.folds import held_out_rows
from refcart.cart.pruning.losses import LossSums
from refcart.cart.pruning.selection import Estimate, Selection, cross_validate
from refcart.exact import Exact, SquareRoot, brief_text, enclose, exact_text
from refcart.formats.documents import EstimateDocument, SelectionDocument
from refcart.formats.reading import read_number

_RISK, _ERROR = "select.risk", "select.standard-error"
_ZERO = Interval(Fraction(0), Fraction(0))


def judge_estimates(tree: Followed, rows: Sequence[EstimateDocument]) -> Iterator[Finding]:
    alphas = [read_number(step.alpha) for step in tree.case.answer.path or ()]
    finite = [max(alpha, Fraction(0)) for alpha in alphas if not isinstance(alpha, float)]
    if alphas and len(alphas) != len(rows):
        yield wrong_length(_RISK, "rows in the selection table", len(rows), len(alphas), "trees")
    elif tree.case.folds is None or not finite or len(finite) < len(alphas):
        message = "The held-out risks cannot be checked without the path and each row's fold."
        yield Finding(_RISK, "unchecked", "no-folds", message)
    else:
        judge = TableJudge(tree, finite)
        for j, row in enumerate(rows):
            yield from (finding.about(j) for finding in judge.row(j, row))


class TableJudge:
    """Judges the rows of a cross-validation table, given the α of each."""

    def __init__(self, tree: Followed, alphas: list[Exact]) -> None:
        self.tree = tree
        self.case = case = tree.case
        self.alphas = alphas
        self.folds = held_out_rows(case.sample, case.folds or ())
        self.weight = case.arithmetic.root_weight
        self.risk_slack, self.square_slack = case.arithmetic.estimate_slacks
        self.outcomes = cache(self._outcomes)

    @cached_property
    def reference(self) -> Sequence[Estimate]:
        """The table that the reference fold trees give at the reported alphas."""
        rising = sorted(self.alphas)
        return cross_validate(self.case.sample, rising, self.folds, self.case.engine.grow).rows

    @cached_property
    def means(self) -> list[Interval]:
        """Each α'_j: the geometric mean of two neighbouring reported alphas."""
        spans = [Interval.around(alpha) for alpha in self.alphas]
        return [
            Interval(
                SquareRoot(max(a.low, Fraction(0)) * max(b.low, Fraction(0))).enclose(128)[0],
                SquareRoot(a.high * b.high).enclose(128)[1],
            )
            for a, b in pairwise(spans)
        ]

    @cached_property
    def fold_trees(self) -> list[tuple[LawfulBranches, Fraction]]:
        """Each fold's lawful trees, and the slack of its alphas."""
        case, found = self.case, []
        ops = {
            node.split.op in ("<=", ">")
            for node in self.tree.nodes
            if node.split and node.split.op != "in"
        }
        inclusive = ops.pop() if len(ops) == 1 else None
        for rows in self.folds:
            training = case.sample.without(rows)
            top = root_of(case, training)
            arithmetic, root = top.arithmetic, top.node
            least = min((mean.low for mean in self.means), default=enclose(root.prune_risk)[1] * 2)
            slack = arithmetic.alpha_slack + case.arithmetic.root.g * least
            found.append(
                (LawfulBranches(top, least - slack, True, HeldOut(rows, inclusive)), slack)
            )
        return found

    def _outcomes(self, j: int) -> set[PrunedBranch]:
        """Every total of held-out losses that lawful fold trees can give."""
        totals = {PrunedBranch.leaf(LossSums())}
        for branches, slack in self.fold_trees:
            if j == len(self.means):
                ends = branches.outcomes(None, slack)
            else:
                low, high = self.means[j]
                ends = branches.outcomes(
                    low, slack + high - low + self.case.arithmetic.root.g * high
                )
            totals = joined(totals, {end._replace(benefit=_ZERO) for end in ends})
        return totals

    def lawful_estimates(self, j: int) -> list[Estimate]:
        """Each value of row j that lawful fold trees are known to give."""
        totals = (LossSums(o.total.low, o.squares.low) for o in self.outcomes(j) if o.is_single)
        return [Estimate.of(total, self.weight) for total in totals]

    def is_open(self, j: int, risk: Interval) -> bool:
        """Whether fold trees that were not listed may give row j a held-out risk in this range."""
        ranges = (o.total for o in self.outcomes(j) if not o.is_single)
        return self.is_incomplete or any(map(risk.times(self.weight).meets, ranges))

    @property
    def is_incomplete(self) -> bool:
        """Whether some fold trees were not tried: past the budget, or under these dialect keys."""
        case = self.case
        uses_values = case.settings.held_out_loss != "zero_one"
        if len(case.weightless) or case.bins or (case.dialect.output and uses_values):
            return True
        return any(not branches.is_complete for branches, _ in self.fold_trees)

    def row(self, j: int, row: EstimateDocument) -> Iterator[Finding]:
        risk = read_number(row.risk)
        if self._near(risk, self.reference[j]):
            findings = self._against(j, row, self.reference[j], tied=False)
            if all(finding.verdict != "wrong" for finding in findings):
                yield from findings
                return
        close = (each for each in self.lawful_estimates(j) if self._near(risk, each))
        matches = [self._against(j, row, each, tied=True) for each in close]
        passing = [each for each in matches if all(f.verdict != "wrong" for f in each)]
        if passing:
            yield from min(passing, key=lambda each: [f.verdict == "rounding" for f in each])
            return
        exact = self.reference[j].risk
        values = shown(row.risk), exact_text(exact)
        message = (
            f"Row {j} has the held-out risk {shown(row.risk)}; "
            f"the reference fold trees give {brief_text(exact)}"
        )
        near = None if isinstance(risk, float) else Interval.around(risk, self.risk_slack)
        if self.is_open(j, near) if near else self.is_incomplete:
            message += ". The fold trees have more ties than can be tried."
            yield Finding(_RISK, "unchecked", "open-ties", message, *values)
        elif matches:
            yield from matches[0]
        else:
            message += ", and no choice among their ties gives that."
            yield Finding(_RISK, "wrong", "wrong-number", message, *values)

    def _near(self, risk: Exact | float, estimate: Estimate) -> bool:
        exact = estimate.risk
        is_exact = is_correctly_rounded(risk, exact, self.case.dialect.arithmetic)
        return is_exact or is_within(risk, exact, exact, self.risk_slack)

    def _against(
        self, j: int, row: EstimateDocument, lawful: Estimate, tied: bool
    ) -> list[Finding]:
        findings = []
        for rule, what, written, exact, slack in (
            (_RISK, "held-out risk", row.risk, lawful.risk, self.risk_slack),
            (_ERROR, "SE²", row.se_squared, lawful.se_squared, self.square_slack),
        ):
            if written is None:
                continue
            bound = fixed_bound(slack, self.case.arithmetic.root.doubt)
            precision = self.case.dialect.arithmetic
            finding = judge_number(rule, f"Row {j}'s {what}", written, exact, precision, bound)
            if tied and finding.verdict == "exact":
                message = (
                    f"Row {j}'s {what} is that of another choice among ties in the fold trees. "
                    f"The reference's held-out risk is {brief_text(self.reference[j].risk)}."
                )
                finding = Finding(
                    rule, "tie", "tied-splits", message, shown(written), exact_text(exact)
                )
            findings.append(finding)
        return findings


def judge_choice(case: AuditCase, table: SelectionDocument) -> Iterator[Finding]:
    """Judge the best and the chosen tree, by the table's own numbers."""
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
    counted = case.settings.held_out_loss == "zero_one" and case.arithmetic.root.sums_are_exact()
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
    is_exact = not own.se_rule or _se_rule_is_exact(case.arithmetic, rows[own.best], own.se_rule)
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
    fault = Finding(rule, "wrong", "wrong-choice", message, str(observed), str(exact))
    return excused(fault, doubt=case.arithmetic.root.doubt)


def _se_rule_is_exact(arithmetic: Arithmetic, best: Estimate, k: Fraction) -> bool:
    """Whether R_cv + k·SE is a float, and so is each step to it [bound.exact-se]."""
    total, square = arithmetic.sample.total_weight, best.se_squared
    error = Fraction(isqrt(square.numerator), isqrt(square.denominator))
    if error**2 != square or not is_power_of_two(total):
        return False
    steps = best.risk, square, error, k, k * error, (k * error) ** 2, best.risk + k * error
    return all(rounded(each, arithmetic.dialect.arithmetic) == each for each in steps)
