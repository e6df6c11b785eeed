"""Judging where a split sends missing values: its default side, and its surrogates."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions, heavier_sides, unseen_sides, unseen_ways
from refcart.auditing.node.thresholds import judge_threshold
from refcart.auditing.results.departures import fixed_bound, judge_number
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split, Surrogate
from refcart.exact import brief_text
from refcart.formats.documents import SurrogateDocument

_RULE = "missing.surrogate"


def judge_missing(tree: Followed, index: int) -> Iterator[Finding]:
    at, split = tree.options(index), tree.split(index)
    lacking = tree.lacks(index, split.column)
    if at.settings.missing == "best_side":
        if not lacking and split.missing and tree.case.dialect.unseen != "any":
            children = tree.child_tallies(index)
            if not (split.missing == "stay" and None in unseen_ways(at, *children)):
                yield _side("predict.unseen", split.missing, unseen_sides(at, *children))
        return
    document = tree.nodes[index].split
    assert document is not None
    finder = tree.surrogate_finder(index)
    if split.missing in ("left", "right"):
        allowed = heavier_sides(at, finder.left, finder.right)
        finding = _side("missing.majority", split.missing, allowed)
        lead = 2 * finder.majority_share - 1
        if finding.verdict == "tie" and _rounding_or_harm(at, lead) == "harmful":
            message = f"Missing values go {split.missing}, but most weight goes {allowed[0]}."
            finding = replace(finding, verdict="harmful", cause="float-error", message=message)
        yield finding
    if lacking or document.surrogates is not None:
        yield from _surrogates(at, split, finder, document.surrogates or [])


def _rounding_or_harm(at: NodeOptions, lost_agreement: Fraction) -> Verdict:
    """The verdict on a loss that the declared precision can explain [audit.harmful]."""
    return "harmful" if lost_agreement > at.case.tolerance else "rounding"


def _side(rule: str, observed: str, allowed: list[Side]) -> Finding:
    if observed == allowed[0]:
        return passed(rule)
    message = f"Missing values go {observed}; by the sizes of the children they go {allowed[0]}"
    if observed in allowed:
        return Finding(
            rule, "tie", "equal-sides", f"{message}, or either way.", observed, allowed[0]
        )
    return Finding(rule, "wrong", "wrong-side", f"{message}.", observed, allowed[0])


def _surrogates(
    at: NodeOptions, split: Split, finder: SurrogateFinder, written: list[SurrogateDocument]
) -> Iterator[Finding]:
    """Judge each listed surrogate, their order, and whether a better one is left out."""
    most = at.settings.max_surrogates
    slack = 4 * at.frame.weight_error / ((finder.left + finder.right) * at.sample.weight_unit)
    listed = [finder.measure(each.split) for each in split.surrogates]
    bests = {each.split.column: each for each in finder.ranked}
    names = [at.condition(each.split) for each in listed]
    if most is not None and len(listed) > most:
        message = f"The split has {len(listed)} surrogates, and max_surrogates is {most}."
        yield Finding(_RULE, "wrong", "needless-surrogate", message, str(len(listed)), str(most))
    for k, (surrogate, document) in enumerate(zip(listed, written, strict=True)):
        column = surrogate.split.column
        if column == split.column or any(column == each.split.column for each in listed[:k]):
            message = f"The surrogate {names[k]} is on a column that is used already."
            yield Finding(_RULE, "wrong", "needless-surrogate", message, names[k], "none")
            continue
        yield _against_best(at, finder, surrogate, bests.pop(column, None), slack)
        lead = surrogate.agreement - listed[k - 1].agreement if k else 0
        if lead > min(slack, at.case.tolerance):
            message = (
                f"The surrogate {names[k]} agrees more than {names[k - 1]}, which is before it."
            )
            finding = Finding(_RULE, "wrong", "surrogate-order", message, names[k - 1], names[k])
            is_explained = lead <= slack
            yield (
                replace(finding, verdict="harmful", cause="float-error")
                if is_explained
                else finding
            )
        if at.case.table.columns[column].kind == "numeric":
            yield from judge_threshold(at, surrogate.split, _RULE)
        yield from _reported_numbers(at, finder, surrogate, document)
    full = most is not None and len(listed) >= most
    to_beat = min((s.agreement for s in listed), default=1) if full else finder.majority_share
    majority = finder.majority_share
    floor = majority + (1 - majority) * Fraction(at.case.dialect.surrogate_floor)
    unlisted = [best for best in bests.values() if best.agreement > to_beat]
    if not unlisted:
        yield passed(_RULE)
    for best in unlisted:
        name, observed = at.condition(best.split), "; ".join(names) or "none"
        message = f"{name} agrees on {brief_text(best.agreement)} of the weight, and is not listed."
        if best.agreement <= max(to_beat, floor) + slack:
            cause = "float-error" if best.agreement <= to_beat + slack else "gain-floor"
            verdict = _rounding_or_harm(at, best.agreement - to_beat)
            yield Finding(_RULE, verdict, cause, message, observed, name)
        else:
            yield Finding(_RULE, "wrong", "dropped-surrogate", message, observed, name)


def _against_best(
    at: NodeOptions,
    finder: SurrogateFinder,
    listed: Surrogate,
    best: Surrogate | None,
    slack: Fraction,
) -> Finding:
    """Judge a listed surrogate against the best on its column, if any beats the majority."""
    least = at.settings.min_samples_surrogate
    name, agreement = at.condition(listed.split), brief_text(listed.agreement)
    answers = listed.split.answers(at.case.seen[listed.split.column][at.node.rows])
    sent = answers[finder.sides != UNKNOWN]
    if min(np.count_nonzero(sent == side) for side in (LEFT, RIGHT)) < least:
        message = f"The surrogate {name} does not send {least} rows each way."
        return Finding(_RULE, "wrong", "needless-surrogate", message, name, "none")
    needed = best.agreement if best else finder.majority_share
    if best and listed.agreement == needed:
        if (answers == best.split.answers(at.case.seen[best.split.column][at.node.rows])).all():
            return passed(_RULE)
        other = at.condition(best.split)
        message = f"The surrogate {name} agrees just as much as {other}."
        return Finding(_RULE, "tie", "tied-splits", message, name, other)
    if listed.agreement > needed:
        return passed(_RULE)
    exact = at.condition(best.split) if best else "going with the majority"
    message = f"The surrogate {name} has agreement {agreement}; {exact} has {brief_text(needed)}."
    if slack and listed.agreement + slack >= needed:
        verdict = _rounding_or_harm(at, needed - listed.agreement)
        return Finding(_RULE, verdict, "float-error", message, name, exact)
    return Finding(_RULE, "wrong", "poor-surrogate", message, name, exact)


def agreement_bound(at: NodeOptions, left: int, right: int) -> tuple[Fraction, str | None]:
    """The error of an agreement, adjusted or not, and why that may not hold [bound.importance]."""
    smaller = Tally(1, min(left, right), ())
    error = 8 * at.frame.g * at.frame.weight / (smaller.weight * at.sample.weight_unit)
    return error, at.frame.doubt_about(smaller)


def _reported_numbers(
    at: NodeOptions, finder: SurrogateFinder, exact: Surrogate, document: SurrogateDocument
) -> Iterator[Finding]:
    bound = fixed_bound(*agreement_bound(at, finder.left, finder.right))
    for what, written, value in (
        ("A surrogate's agreement", document.agreement, exact.agreement),
        ("A surrogate's adjusted agreement", document.adjusted, exact.adjusted),
    ):
        if written is not None:
            yield judge_number(_RULE, what, written, value, at.case.dialect.arithmetic, bound)
