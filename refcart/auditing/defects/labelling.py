"""A `wrong` finding gets the name of the known defect that causes it [known.label].

A label never changes a verdict. It is given only if a model of the defect reproduces exactly what
was observed.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.following import Followed
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import TooManySubsetsError

Model = Callable[[DefectContext, Finding], bool]


class Defect(NamedTuple):
    """A known defect. Its library's `findings.toml` describes it."""

    model: Model
    releases: tuple[str, str] | None = None
    """The first release that has it and the first that does not, if it has been fixed."""
    spreads: bool = False
    """Whether it spoils nodes' numbers, and so the results computed from them [known.trigger]."""
    needs_no_bound: bool = False
    """Whether its model needs no rounding, so that it can also explain a `harmful` finding."""


def labelled(tree: Followed, defects: Mapping[str, Defect]) -> list[Finding]:
    """The audit's findings, each `wrong` one with the label of its known defect, if any."""
    context, noted = DefectContext(tree), tree.case.report.noted

    def reproduces(defect: Defect, finding: Finding) -> bool:
        try:
            return defect.model(context, finding)
        except TooManySubsetsError:
            return False

    def with_label(finding: Finding) -> Finding:
        names = (name for name, defect in defects.items() if reproduces(defect, finding))
        return replace(finding, known=next(names, None))

    def with_rival(finding: Finding) -> Finding:
        """Rounding could explain a `harmful` leaf, and yet a defect may be the real reason."""
        as_fault = replace(finding, cause="early-stop")
        for name, defect in defects.items():
            if defect.needs_no_bound and reproduces(defect, as_fault):
                facts = finding.message.partition(CAUSES[finding.cause])[0]
                said = f"The known defect {name} gives just this, with no rounding at all."
                return replace(finding, message=facts + said)
        return finding

    found = [with_label(each) if each.verdict == "wrong" else each for each in noted]
    found = [with_rival(each) if _is_harmful_leaf(each) else each for each in found]
    spreading = next((f.known for f in found if f.known and defects[f.known].spreads), None)
    return [replace(each, known=spreading) if _may_follow(each) else each for each in found]


def _is_harmful_leaf(finding: Finding) -> bool:
    by_rounding = finding.verdict == "harmful" and finding.cause in ("cancellation", "float-error")
    return by_rounding and finding.observed == "a leaf"


def _may_follow(finding: Finding) -> bool:
    """Whether it is about a result of the whole tree, and has no label of its own."""
    is_result = finding.rule.startswith(("prune.", "importance.", "grow."))
    return is_result and finding.verdict == "wrong" and not finding.known
