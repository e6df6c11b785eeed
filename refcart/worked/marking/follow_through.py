"""Whether an answer follows rightly from the student's own earlier ones [mark.follow-through]."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from refcart.worked.claims import pruning
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.formulas import OF_A_SPLIT
from refcart.worked.claims.quantities import work
from refcart.worked.claims.selection import estimates
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.marking.own_choices import OwnChoices, nodes_answered, step_of
from refcart.worked.marking.own_numbers import OwnNumber, OwnNumbers, Sources, matches
from refcart.worked.marking.scheme import SchemeQuestion, judge_alone
from refcart.worked.printed import Printed, read_number
from refcart.worked.results import NO_ANSWER


class OwnWork:
    """One student's answers so far. Questions are taken in the scheme's order."""

    def __init__(self) -> None:
        self._choices = OwnChoices()
        self._numbers = OwnNumbers()
        self._scores: defaultdict[bytes, dict[str, dict[str, OwnNumber]]] = defaultdict(dict)
        """The student's scores of splits, keyed by the node's rows, the quantity and the split."""
        self._strengths: dict[tuple[int, int], OwnNumber] = {}
        """g(t), by step and node."""
        self._zeros: set[str] = set()
        """The ids of wrong answers of 0 that follow from nothing."""
        self._alphas: dict[int, OwnNumber] = {}
        self._risks: dict[int, OwnNumber] = {}
        """Held-out risks, by the leaves of their tree."""

    def explains(self, question: SchemeQuestion, printed: Any) -> Sources | None:
        """The ids of the wrong answers that `printed` follows from, or None if it does not follow.

        The set is empty if it follows from right answers that were rounded.
        """
        found: list[Sources] = []
        for context, sources in self._variants(question, printed):
            with suppress(*NO_ANSWER):
                found += (sources | each for each in self._derivations(question, context))
        return min(found, key=lambda each: (len(each), sorted(each)), default=None)

    def remember(self, question: SchemeQuestion, printed: Any, follows: Sources | None) -> None:
        """Record an answer. `follows` is empty if it is right, and None if nothing explains it."""
        sources = frozenset(() if follows == frozenset() else [question.id])
        variants = [context for context, _ in self._variants(question, printed)]
        with suppress(*NO_ANSWER):
            self._choices.remember(variants[0], variants[-1], sources)
        for context in variants:
            with suppress(*NO_ANSWER):
                if context.claim.versus is None and isinstance(step := work(context), FormulaStep):
                    number = _reading(context, step)
                    self._numbers.add(step, number, sources)
                    self._keep_for_choices(variants[0], context, OwnNumber(number.value, sources))
                    if follows is None and not number.value:
                        self._zeros.add(question.id)

    def _variants(
        self, question: SchemeQuestion, printed: Any
    ) -> list[tuple[ClaimContext, Sources]]:
        """The question as it was set, and then as the student's own choices change it."""
        context = question.context.with_keys(printed=printed)
        variants = [(context, frozenset[str]())]
        with suppress(*NO_ANSWER):
            variants += self._choices.variants_of(context, question.context.ties is not None)
        return variants

    def _keep_for_choices(
        self, asked: ClaimContext, context: ClaimContext, number: OwnNumber
    ) -> None:
        """Index the numbers that a later choice compares by what they are about."""
        claim = asked.claim
        if claim.quantity in OF_A_SPLIT and claim.split is not None:
            scores = self._scores[asked.rows.tobytes()].setdefault(claim.quantity, {})
            scores[claim.split] = number
        elif claim.quantity in ("link_strength", "alpha"):
            per_row = pruning.on_scale(context, FormulaStep("risk", Fraction(1))).value
            if isinstance(per_row, Fraction) and isinstance(number.value, Fraction):
                own = OwnNumber(number.value / per_row, number.sources)
                if claim.quantity == "alpha":
                    self._alphas[step_of(asked)] = own
                else:
                    self._strengths[step_of(asked), context.node] = own
        elif claim.quantity == "cv_risk" and claim.leaves is not None and claim.scale is None:
            self._risks[claim.leaves] = number

    def _derivations(self, question: SchemeQuestion, context: ClaimContext) -> Iterator[Sources]:
        """The sources of each way in which the answer follows from the student's own work."""
        claim = context.claim
        if claim.versus is not None:
            return
        if isinstance(outcome := work(context), FormulaStep):
            for step, sources in self._values(question, context, outcome):
                # Zeros all the way down would follow from each other, and show no method.
                is_empty = not step.value and bool(sources & self._zeros)
                readings = context.readings(claim.printed)
                if not is_empty and any(
                    matches(step, each, question.precision) for each in readings
                ):
                    yield sources
            return
        if judge_alone(context).holds:
            yield frozenset()
        choose = {
            "counts": self._choices.counts_by_subtraction,
            "best_split": self._best_split,
            "best_column": self._best_split,
            "weakest_link": self._weakest_link,
            "best_subtree": self._best_subtree,
            "chosen_subtree": self._chosen_subtree,
        }.get(claim.quantity)
        # A wrong choice is never right just because the numbers before it were rounded.
        yield from filter(None, choose(context) if choose else ())

    def _values(
        self, question: SchemeQuestion, context: ClaimContext, step: FormulaStep
    ) -> Iterator[tuple[FormulaStep, Sources]]:
        """Each value that the step takes when it is worked from the student's own numbers."""
        yield from self._numbers.reworked(step)
        claim = context.claim
        if claim.quantity in ("alpha", "cp") and (k := step_of(context) - 1) >= 0:
            scaled = context.with_keys(scale="relative") if claim.quantity == "cp" else context
            strengths, chosen = self._own_strengths(context, k), self._choices.links.get(k)
            weakest = chosen[0] if chosen else pruning.least(strengths)
            before = self._choices.pruned_before(context, k)[1]
            for node in {*weakest, *pruning.least(strengths)} & strengths.keys():
                value, sources = strengths[node]
                sources |= before | (chosen[1] if chosen and node in weakest else set())
                yield pruning.on_scale(scaled, FormulaStep("link_strength", value)), sources

    def _best_split(self, context: ClaimContext) -> Iterator[Sources]:
        """Choose by the last quantity that the student worked out for several splits here."""
        by = context.claim.by or "decrease"
        apart = ("gain_ratio", "standard_deviation_reduction")
        for quantity, scores in reversed(self._scores[context.rows.tobytes()].items()):
            if len(scores) > 1 and (quantity == by or not {quantity, by} & {*apart}):
                values = {text: number.value for text, number in scores.items()}
                best = (max if OF_A_SPLIT[quantity] > 0 else min)(values.values())
                winners = [text for text, value in values.items() if value == best]
                if len(winners) == 1 and judge_alone(context.with_keys(among=winners)).holds:
                    yield _sources(scores)
                return

    def _own_strengths(self, context: ClaimContext, k: int) -> dict[int, OwnNumber]:
        """g(t) of each inner node of the student's own T_k: as they gave it, or else exactly."""
        tree = context.tree
        links = pruning.links(tree, self._choices.pruned_before(context, k)[0])
        return {t: self._strengths.get((k, t), OwnNumber(g.value)) for t, g in links.items()}

    def _weakest_link(self, context: ClaimContext) -> Iterator[Sources]:
        if context.claim.pruned is not None:
            return
        k = step_of(context)
        strengths, before = self._own_strengths(context, k), self._choices.pruned_before(context, k)
        named = nodes_answered(context)
        if named == set(pruning.least(strengths)) and len(named) < len(strengths):
            yield _sources(strengths) | before[1]

    def _best_subtree(self, context: ClaimContext) -> Iterator[Sources]:
        """Follow the student's own path until one of their α passes the given one."""
        price, sources, k = pruning.given_alpha(context), frozenset[str](), 0
        while strengths := self._own_strengths(context, k):
            alpha = self._alphas.get(k + 1, strengths[pruning.least(strengths)[0]])
            sources |= alpha.sources
            if alpha.value > price:
                break
            k += 1
        if len(strengths) + 1 == read_number(context.claim.printed):
            yield sources | self._choices.pruned_before(context, k)[1]

    def _chosen_subtree(self, context: ClaimContext) -> Iterator[Sources]:
        sizes, selection = estimates(context)
        rows = zip(sizes, selection.rows, strict=True)
        risks = {size: self._risks.get(size, OwnNumber(row.risk)) for size, row in rows}
        best, sources = self._choices.best_tree or (min(pruning.least(risks)), frozenset())
        limits = [OwnNumber(risks[min(pruning.least(risks))].value)]
        if selection.se_rule:
            step = work(context.with_keys(quantity="se_limit", leaves=best))
            assert isinstance(step, FormulaStep)
            limits = [
                OwnNumber(s.value, own | sources)
                for s, own in self._numbers.given_or_reworked(step)
            ]
        for limit in limits:
            within = [size for size, risk in risks.items() if risk.value <= limit.value]
            if within and min(within) == read_number(context.claim.printed):
                yield limit.sources | _sources(risks)


def _reading(context: ClaimContext, step: FormulaStep) -> Printed:
    """Read the answer. Of the two ways to read `1,557`, prefer one that is right."""
    readings = context.readings(context.claim.printed)
    return max(readings, key=lambda each: bool(each.fit(step.value)))


def _sources(numbers: Mapping[Any, OwnNumber]) -> Sources:
    return frozenset().union(*(number.sources for number in numbers.values()))
