"""Known failures, which do not fail an audit or a verification [protocol.baseline]."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated, Protocol

import msgspec

from refcart.auditing.results.findings import Finding
from refcart.formats.documents import Document
from refcart.formats.files import FORMAT, read_document


class Named(Protocol):
    """A finding, or a kind of finding."""

    @property
    def rule(self) -> str: ...
    @property
    def cause(self) -> str: ...
    @property
    def known(self) -> str | None: ...


def digest_of(thing: object) -> str:
    """Eight characters that name a case or a finding. Stored baselines depend on them."""
    text = json.dumps(msgspec.to_builtins(thing), sort_keys=True)
    return base64.b32encode(hashlib.sha256(text.encode()).digest()[:5]).decode().lower()


def _digest_of_finding(finding: Finding) -> str:
    return digest_of([finding.tree, finding.node, finding.item, finding.observed])


class Entry(Document, kw_only=True, forbid_unknown_fields=True):
    rule: str
    cause: str
    known: str | None = None
    cases: list[str] | None = None
    """The golden or replayed cases that may fail in this way; any, if this is left out."""
    generated: bool | dict[str, list[str]] = True
    """The digests of the generated cases that may, by property; or all of them, or none."""
    findings: list[str] | None = None
    """The digests of an audit's findings that it covers; any, if this is left out."""
    note: str = ""

    def matches(self, kind: Named) -> bool:
        return (self.rule, self.cause, self.known) == (kind.rule, kind.cause, kind.known)

    @property
    def pinned(self) -> dict[str, list[str]]:
        return {} if isinstance(self.generated, bool) else self.generated

    @property
    def name(self) -> str:
        return ":".join(part for part in (self.rule, self.cause, self.known) if part)


class FirstWrong(Document, kw_only=True):
    """How bad a case's topmost `wrong` nodes are [protocol.baseline-worse]."""

    depth: int
    cost: Annotated[str, msgspec.Meta(pattern=r"^\d+(\.\d+)?(E[+-]\d{1,5})?$")]
    """The risk that they lose together, rounded up to three digits."""

    @property
    def badness(self) -> tuple[int, Decimal]:
        return -self.depth, Decimal(self.cost)


class Baseline(Document, kw_only=True, dict=True):
    format: int
    failures: list[Entry]
    seen: dict[str, list[str]] = {}  # noqa: RUF012  (msgspec copies an empty default)
    """The digests of all the generated cases that were judged, by property, several to a line."""
    first_wrong: dict[str, FirstWrong] = {}  # noqa: RUF012
    """For the listed cases of a verification, by name or by digest."""

    @cached_property
    def digests(self) -> frozenset[str]:
        return frozenset(digest for name in self.seen for digest in self._seen_in(name))

    def _seen_in(self, name: str) -> list[str]:
        return " ".join(self.seen.get(name, ())).split()

    def entries(self, kind: Named) -> list[Entry]:
        return [entry for entry in self.failures if entry.matches(kind)]

    def lists_case(self, kind: Named, name: str) -> bool:
        return any(entry.cases is None or name in entry.cases for entry in self.entries(kind))

    def lists_generated(self, kind: Named, digest: str) -> bool:
        return any(
            entry.generated is True or any(digest in pins for pins in entry.pinned.values())
            for entry in self.entries(kind)
        )

    def is_worse(self, case: str, now: FirstWrong) -> bool:
        return case in self.first_wrong and now.badness > self.first_wrong[case].badness

    def lists_finding(self, finding: Finding) -> bool:
        digest = _digest_of_finding(finding)
        return any(e.findings is None or digest in e.findings for e in self.entries(finding))

    def cannot_tell(self, kind: Named, digest: str) -> bool:
        """Whether the kind is known, and the case is not [protocol.baseline-unseen]."""
        known = any(entry.generated is not False for entry in self.entries(kind))
        return known and digest not in self.digests and not self.lists_generated(kind, digest)

    def share(self, kind: Named, properties: Collection[str]) -> tuple[int, int]:
        """How many cases of these properties failed in this way, and of how many."""
        pins = (entry.pinned.get(name, ()) for entry in self.entries(kind) for name in properties)
        return sum(map(len, pins)), sum(len(self._seen_in(name)) for name in properties)


NO_BASELINE = Baseline(format=FORMAT, failures=[])


def read_baseline(path: str | Path | None) -> Baseline:
    """The baseline in this file, or an empty one if there is no path."""
    return NO_BASELINE if path is None else read_document(path, Baseline)


def baseline_listing(entries: Iterable[Entry], old: Baseline) -> Baseline:
    """A baseline of these entries, in order of name, with the notes that they had in `old`."""
    notes = {entry.name: entry.note for entry in old.failures}
    failures = sorted(entries, key=lambda entry: entry.name)
    for entry in failures:
        entry.note = notes.get(entry.name, "")
    return Baseline(format=FORMAT, failures=failures)


def baseline_of_findings(findings: Iterable[Finding], old: Baseline = NO_BASELINE) -> Baseline:
    """A baseline that lists just these findings of an audit, with the notes of the `old` one."""
    pins = defaultdict[tuple[str, str, str | None], set[str]](set)
    for each in findings:
        pins[each.rule, each.cause, each.known].add(_digest_of_finding(each))
    entries = (
        Entry(rule=rule, cause=cause, known=known, cases=[], generated=False, findings=sorted(own))
        for (rule, cause, known), own in pins.items()
    )
    return baseline_listing(entries, old)
