"""Several verifications side by side, and what they show of each library."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refcart.auditing.results.findings import Verdict, worst
from refcart.conformance.protocol.messages import Handshake
from refcart.conformance.results.verification import TROUBLES, FindingGroup, Verification
from refcart.formats.documents import Document
from refcart.libraries import library_titled
from refcart.libraries.findings import Kind, Settled, Subject, settled_findings
from refcart.libraries.library import Library

RULE_GROUPS = {
    "Splits": ("split.",),
    "Stops": ("stop.", "grow."),
    "Numbers": ("node.", "impurity."),
    "Missing": ("missing.",),
    "Prediction": ("predict.",),
    "Pruning": ("prune.",),
    "Selection": ("select.",),
    "Importance": ("importance.",),
}
"""The beginnings of the names of each group's rules."""


class TableDocument(Document, kw_only=True):
    """What `refcart conformance --json` prints."""

    format: int
    verdict: Verdict
    verifications: list[Verification]


class LibraryRuns(NamedTuple):
    """The runs of one library. The first is the main one; the others may be other releases."""

    library: Library | None
    """None if it has no bundled adapter."""
    runs: list[Verification]
    settled: list[Settled]

    def of_kind(self, kind: Kind) -> list[Settled]:
        return [each for each in self.settled if each.kind == kind]

    def bugs(self, run: Verification) -> list[Settled]:
        """The known bugs that this run showed, or that were reproduced on its release."""
        return [
            bug
            for bug in self.of_kind("bug")
            if bug.release == run.implementation.version
            or any(_explains(bug, group) for group in _worth_reporting(run))
        ]

    @property
    def other_bugs(self) -> list[Settled]:
        """The known bugs that only the other runs have."""
        others = [bug for run in self.runs[1:] for bug in self.bugs(run)]
        first = self.bugs(self.runs[0])
        return [bug for bug in self.of_kind("bug") if bug in others and bug not in first]

    def unsettled(self, run: Verification) -> list[FindingGroup]:
        """One finding of each kind that has no known explanation, the harmful ones last."""
        groups: dict[str, FindingGroup] = {}
        for group in _worth_reporting(run):
            if not any(_explains(each, group) for each in self.settled):
                groups.setdefault(group.name, group)
        return sorted(groups.values(), key=lambda group: group.status == "harmful")


def runs_by_library(results: Sequence[Verification]) -> list[LibraryRuns]:
    found: dict[str, LibraryRuns] = {}
    for result in results:
        library = library_titled(result.implementation.name)
        title = library.title if library else result.implementation.name
        if title not in found:
            found[title] = LibraryRuns(library, [], settled_findings(library) if library else [])
        found[title].runs.append(result)
    return list(found.values())


def group_verdicts(result: Verification) -> list[Verdict | None]:
    """The worst verdict in each group of rules; None where no rule of the group came up."""
    met = (
        [v for rule, counts in result.rules.items() if rule.startswith(starts) for v in counts]
        for starts in RULE_GROUPS.values()
    )
    return [worst(verdicts) if verdicts else None for verdicts in met]


def reproduction(implementation: Handshake, group: FindingGroup) -> str | None:
    """Code that shows the finding without refcart; None if the library is not bundled."""
    name, version, dialect = implementation.name, implementation.version, implementation.dialect
    if (library := library_titled(name)) is None:
        return None
    unpruned = group.finding.tree == "unpruned"
    subject = Subject(group.example.case.input, group.rule, unpruned, name, version, dialect)
    code = library.reproduction(subject)
    expected = group.finding.exact or "a tree"
    return code and "\n".join([library.printing(f"expected {expected}, got", None), code])


def _explains(settled: Settled, group: FindingGroup) -> bool:
    """A `wrong` finding is explained only by a defect's label, since it may be a new bug."""
    if group.status == "wrong":
        return group.known in settled.explains
    if group.status == "harmful" and group.cause in settled.explains:
        return True
    phrases = (words for words in settled.explains if " " in words)
    return any(each in group.finding.message for each in phrases)


def _worth_reporting(result: Verification) -> Iterator[FindingGroup]:
    """The harmful and failing groups, smallest case first. Failed relations add nothing new."""
    for group in sorted(result.findings, key=lambda each: len(each.example.case.input.y)):
        bad = group.status in ("harmful", "wrong", *TROUBLES)
        if bad and not group.rule.startswith("relation."):
            yield group
