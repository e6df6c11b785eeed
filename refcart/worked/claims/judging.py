"""Judging the claims of a file [claim.statuses]."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

from refcart.cart.criteria import CRITERIA
from refcart.errors import InputError, located, one_of
from refcart.exact import LogBase, brief_text
from refcart.worked import results
from refcart.worked.claims import steps
from refcart.worked.claims.context import ClaimContext, FileContext
from refcart.worked.claims.mistakes import change_of_split, slips
from refcart.worked.claims.quantities import context_of, work
from refcart.worked.claims.steps import FormulaStep, Key, Quoted
from refcart.worked.claims_file import Claim, as_list, plain_value, read_table_of
from refcart.worked.printed import Printed, plain_text
from refcart.worked.results import NotInTree, Result, Slip, Uncheckable
from refcart.worked.sources import Source
from refcart.worked.typos import with_typos

_BASES: tuple[LogBase, ...] = (2, "e", 10)
_HAND_PLACES = (4, 3, 2)
_RELATIONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq}
_RELATIONS |= {">": operator.gt, ">=": operator.ge, "!=": operator.ne}


@dataclass
class _Attempt:
    """A claim, judged in one base and with ties broken one way."""

    context: ClaimContext
    result: Result
    step: FormulaStep | None = None

    @property
    def printed(self) -> Printed:
        """Of two ways to read the text, the one nearer to the exact value."""
        assert self.step is not None
        readings = self.context.readings(self.context.claim.printed)
        low, *high = sorted(readings, key=lambda each: each.value)
        return high[0] if high and self.step.value > (low.value + high[0].value) / 2 else low


_Attempts: TypeAlias = dict[LogBase | None, _Attempt]


def claim_contexts(source: Source) -> list[ClaimContext]:
    shared, contexts = FileContext(source), []
    for number, keys in enumerate(source.file.claim, 1):
        with located(f"claim {number}"):
            contexts.append(context_of(shared, read_table_of(Claim, keys)))
    return contexts


def judge_together(contexts: Sequence[ClaimContext]) -> list[Result]:
    """The claims' results. A later step may follow from what another claim prints."""
    attempts = []
    for number, context in enumerate(contexts, 1):
        with located(f"claim {number}"):
            attempts.append(_in_each_base(context))
    usual = _usual_base(attempts)
    judge = _ClaimJudge(contexts, usual)
    judged = {}
    # A step is judged before the formulas that use it, wherever it is in the file.
    for index in sorted(range(len(contexts)), key=lambda index: _height(attempts[index])):
        with located(f"claim {index + 1}"):
            claim = contexts[index].claim
            result = judge.judge(index + 1, attempts[index])
            printed = plain_value(claim.printed)
            result = replace(result, subject=claim.name or _subject(claim), printed=printed)
            judged[index] = with_typos(result)
    return [judged[index] for index in range(len(contexts))]


def _height(attempts: _Attempts) -> int:
    """How many levels of steps the claim's formula has."""
    return max(attempt.step.height if attempt.step else 0 for attempt in attempts.values())


def _in_each_base(context: ClaimContext) -> _Attempts:
    """An attempt in each base if none is given and it matters; else one, keyed by None."""
    claim, first = context.claim, _under_ties(context)
    if context.is_set("log_base") or claim.quantity == "arithmetic":
        return {None: first}
    names = context.settings.criterion, context.settings.pruning_criterion
    uses_logs = any(CRITERIA[name].uses_log_base for name in names)
    if not uses_logs and claim.quantity not in ("split_information", "gain_ratio"):
        return {None: first}
    others = {base: _under_ties(context.with_settings(log_base=base)) for base in _BASES[1:]}
    values = {steps.fingerprint(each.result.exact) for each in (first, *others.values())}
    if claim.versus or len(values) == 1:
        return {None: first}
    return {2: first, **others}  # type: ignore[dict-item]


def _usual_base(attempts: Sequence[_Attempts]) -> LogBase | None:
    """The base that fits the most claims, if any fits one [claim.log-base]."""
    fits = Counter(base for each in attempts for base in each if base and each[base].result.holds)
    return max(_BASES, key=fits.__getitem__) if fits else None


def _under_ties(context: ClaimContext) -> _Attempt:
    """A claim about a grown tree holds if it does for any tree that CART allows [claim.ties]."""
    first = _attempt(context)
    if first.result.holds or (ties := context.ties) is None:
        return first
    for way, _ in islice(enumerate(ties), 1, None):
        if (other := _attempt(replace(context, tie_break=way))).result.holds:
            other.context.notes.append("This is so for another choice among splits that tie.")
            return other
    if ties.covers_all:
        return first
    reason = "Too many splits tie to try every tree, and none that was tried gives this."
    return _Attempt(context, results.doubted(first.result, reason))


def _attempt(context: ClaimContext) -> _Attempt:
    try:
        outcome = work(context)
        if context.claim.versus is not None:
            return _Attempt(context, _comparison(context, outcome))
    except Uncheckable as reason:
        return _Attempt(context, results.uncheckable(str(reason)))
    except NotInTree as reason:
        return _Attempt(context, results.statement(False, "none", str(reason)))
    if isinstance(outcome, Result):
        return _Attempt(context, outcome)
    return _Attempt(context, context.compare(context.claim.printed, outcome.value), outcome)


def _comparison(context: ClaimContext, own: FormulaStep | Result) -> Result:
    """Judge a claim that compares its number with another [claim.versus]."""
    claim = context.claim
    keys = {**claim.settings, **claim.given(), "quantity": claim.quantity, "printed": ""}
    changes = keys.pop("versus")
    with located("versus"):
        rival = context_of(context.shared, read_table_of(Claim, keys | changes))
        rival.tie_break = context.tie_break
        try:
            other = work(rival)
        finally:
            # The claim hangs on ties even if only its other side is about a grown tree.
            context.ties = context.ties or rival.ties
    if not isinstance(own, FormulaStep) or not isinstance(other, FormulaStep):
        raise InputError("versus compares numbers, and this quantity is not one.")
    relation = one_of("comparison", plain_text(str(claim.printed)).replace("≠", "!="), _RELATIONS)
    try:
        truth = next(sign for sign in "<>=" if _RELATIONS[sign](own.value, other.value))
    except TypeError:
        raise InputError("versus cannot compare these: give both the same log_base.") from None
    holds = _RELATIONS[relation](own.value, other.value)
    return results.statement(holds, f"{brief_text(own.value)} {truth} {brief_text(other.value)}")


class _ClaimJudge:
    """Judges claims in turn, and remembers what each printed for the formulas that follow."""

    def __init__(self, contexts: Sequence[ClaimContext], usual: LogBase | None) -> None:
        self._contexts = contexts
        self._usual = usual
        self._right: defaultdict[Key, list[Quoted]] = defaultdict(list)
        self._all: defaultdict[Key, list[Quoted]] = defaultdict(list)

    def judge(self, number: int, attempts: _Attempts) -> Result:
        first = None if None in attempts else self._usual or 2
        base, result = next(
            (pair for pair in self._outcomes(number, attempts, first) if pair[1].holds),
            (first, attempts[first].result),
        )
        attempt = attempts[base]
        result = results.noted(result, *dict.fromkeys(attempt.context.notes))
        if base is not None:
            result = self._with_base(result, base, attempts)
        if (step := attempt.step) is None:
            return result
        if result.status == "wrong":
            result = self._diagnosed(result, attempt, step)
        for known in (self._all, self._right) if result.holds else (self._all,):
            if all(each.printed.value != attempt.printed.value for each in known[step.key]):
                known[step.key].append(Quoted(number, attempt.printed))
        return result

    def _outcomes(
        self, number: int, attempts: _Attempts, first: LogBase | None
    ) -> Iterator[tuple[LogBase | None, Result]]:
        """The results to try, in order. Other bases get rounded steps only if none is usual."""
        yield first, attempts[first].result
        yield first, self._from_steps(number, attempts[first])
        others = [base for base in attempts if base != first]
        yield from ((base, attempts[base].result) for base in others)
        if self._usual is None:
            yield from ((base, self._from_steps(number, attempts[base])) for base in others)

    def _from_steps(self, number: int, attempt: _Attempt) -> Result:
        """`intermediate`, if rounded earlier steps give the printed number [claim.intermediate]."""
        if attempt.step is None or not attempt.step.parts:
            return attempt.result
        stated = attempt.context.option("steps_rounded_to")
        if stated is None:
            ways = steps.usual_roundings(attempt.step, attempt.printed)
        else:
            ways = steps.stated_roundings(as_list(stated))
        quoted = self._right | _own_shares(number, attempt.context)
        how = steps.explanation(attempt.step, attempt.printed, quoted, ways)
        return (
            replace(attempt.result, status="intermediate", notes=(how,)) if how else attempt.result
        )

    def _with_base(self, result: Result, base: LogBase, attempts: _Attempts) -> Result:
        if not result.holds:
            note = f"No log base is given, and none fits. The exact value is in base {base}."
            return results.noted(result, note)
        others = [str(each) for each in attempts if each != base and attempts[each].result.holds]
        note = f"No log base is given; base {base} fits"
        note += f", and so does {' and '.join(others)}." if others else ", and no other."
        if self._usual not in (None, base):
            note += f" Other claims here are in base {self._usual}: set log_base to hold to one."
        return replace(results.noted(result, note), log_base=str(base))

    def _diagnosed(self, result: Result, attempt: _Attempt, step: FormulaStep) -> Result:
        """A wrong result, with its likely causes and whether it changes the split."""
        printed = attempt.printed
        found = slips(attempt.context, step, printed)
        if how := steps.explanation(step, printed, self._all, []):
            found = [Slip("carried", f"It carries an earlier mistake. {how}")]
        elif not found and attempt.context.option("steps_rounded_to") is None:
            for places in _HAND_PLACES:
                if how := steps.explanation(
                    step, printed, self._right, steps.stated_roundings([places])
                ):
                    advice = f"If the author works so, set steps_rounded_to = {places}."
                    found = [Slip("coarse_steps", f"{how} {advice}")]
                    break
        change = change_of_split(attempt.context, step, printed, self._contexts)
        notes = (*result.notes, change) if change else result.notes
        return replace(result, slips=tuple(found), notes=notes, changes_split=bool(change))


def _own_shares(number: int, context: ClaimContext) -> dict[Key, list[Quoted]]:
    """Shares such as 0.33 and 0.66, whose sum is 1 but for rounding, count as printed steps."""
    counts = context.claim.counts or []
    shares = [context.readings(text)[0] for text in counts if not isinstance(text, list)]
    total = sum(share.value for share in shares)
    room = sum(share.unit for share in shares if share.value < 1)
    if total == 1 or not 1 - room < total < 1 + room:
        return {}
    return {
        FormulaStep("share", share.value / total).key: [Quoted(number, share)] for share in shares
    }


def _subject(claim: Claim) -> str:
    """The claim in a few words: `split_impurity (gini), where age = under40, split gender`."""
    criterion = claim.settings.get("criterion")
    words = [claim.quantity + (f" ({criterion})" if criterion else "")]
    for key, value in claim.given().items():
        text = " and ".join(as_list(value)) if key == "where" else plain_value(value)
        words += [f"{key} {text}"] if text else []
    return ", ".join(words)
