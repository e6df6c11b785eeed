"""Auditing a model that disagrees again, under other values of what was assumed [boost.doubt]."""

from refcart.auditing.boosting.assumptions.limits import changed, needed_changes, possible_changes
from refcart.auditing.boosting.assumptions.numbers import (
    Audit,
    explain_earlier_rounds,
    explain_numbers,
)
from refcart.auditing.boosting.training import Training
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note

RULE = "boost.doubt"

_STILL_WRONG = "The wrong findings remain even then."
_MAY_BE_SOUND = "So it may be sound, but that is not shown."
_GIVE = "Give the settings of the fit with --param NAME=VALUE, or in Python as keyword arguments."
_AUDIT_EARLIER = "Audit it as it was before its settings changed."


def under_other_settings(training: Training, report: Report, audit: Audit) -> Report:
    """The report under settings that explain this wrong one, naming them; or else this one."""
    texts, advice = [], _GIVE
    if other := explain_numbers(training, audit):
        texts.append(other.text)
        report = audit(training := other.training)
    if other := explain_earlier_rounds(training, report):
        texts.append(other.text)
        report, advice = audit(training := other.training), _AUDIT_EARLIER
    changes = dict(possible_changes(training, report)) if report.counts["wrong"] else {}
    while needed := needed_changes(training, report, changes):
        texts += needed
        report = audit(training := changed(training, map(changes.pop, needed)))
    if texts:
        message = f"An assumed setting may be why the model disagrees: {'; '.join(texts)}."
        rest = _STILL_WRONG if report.counts["wrong"] else _MAY_BE_SOUND
        note(report, [Finding(RULE, "unchecked", "assumed-setting", f"{message} {rest} {advice}")])
        report.decided, report.undecided_roots = 0, len(training.ensemble.trees)
    return report
