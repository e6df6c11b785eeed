"""The results of a check, and their JSON document [claim.statuses] [claim.report]."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from refcart.errors import InputError
from refcart.exact import Exact, Number, brief_text, decimal_text, exact_text
from refcart.formats.documents import Document
from refcart.formats.files import FORMAT
from refcart.worked.printed import Printed

Status: TypeAlias = Literal["exact", "rounded", "truncated", "intermediate", "uncheckable", "wrong"]

STATUSES: tuple[Status, ...] = get_args(Status)
"""From best to worst."""


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=STATUSES.index, default="exact")


class Uncheckable(Exception):
    """The file does not give enough to judge the claim; the message says why."""


class NotInTree(Exception):
    """The claim is about something that the tree does not have, and so is wrong."""


NO_ANSWER = (InputError, Uncheckable, NotInTree)
"""What working out a claim raises if it has no value."""


class Slip(NamedTuple):
    """A mistake that gives exactly the printed number. spec/claims.md lists the names."""

    name: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """One claim, or one thing that a listing says."""

    subject: str = ""
    printed: str = ""
    status: Status
    exact: Number | str | None = None
    """A number, or the truth in words. None where it is not known."""
    interval: tuple[Fraction, Fraction] | None = None
    """The values that the printed text stands for."""
    notes: tuple[str, ...] = ()
    slips: tuple[Slip, ...] = ()
    changes_split: bool = False
    """Whether another split would be chosen if the printed number were right."""
    log_base: str | None = None
    """The base that fits, where none was given and it matters."""
    listing: int | None = None
    """The number of the listing that it comes from, from 1."""

    @property
    def holds(self) -> bool:
        return self.status not in ("wrong", "uncheckable")


def compared(printed: Printed, value: Number) -> Result:
    """A printed number against the exact one, without looking at earlier steps."""
    status: Status = printed.fit(value) or "wrong"
    low, high = printed.truncation_interval if status == "truncated" else printed.interval
    return Result(printed=printed.text, status=status, exact=value, interval=(low, high))


def statement(holds: bool, truth: str, *notes: str) -> Result:
    """The result of a claim that is simply true or false. `truth` is the right answer in words."""
    return Result(status="exact" if holds else "wrong", exact=truth, notes=notes)


def uncheckable(reason: str) -> Result:
    return Result(status="uncheckable", notes=(reason,))


def best(results: Iterable[Result]) -> Result:
    """The first of those with the best status."""
    return min(results, key=lambda result: STATUSES.index(result.status))


def list_text(values: Iterable[Number]) -> str:
    return f"({', '.join(map(brief_text, values))})"


def about(subject: str, result: Result, printed: str | None = None) -> Result:
    """`result` with its subject; and with its printed text, if it has none yet."""
    return replace(result, subject=subject, printed=result.printed if printed is None else printed)


def noted(result: Result, *notes: str) -> Result:
    """`result` with these notes after its own."""
    return replace(result, notes=(*result.notes, *notes))


def doubted(result: Result, doubt: str | None) -> Result:
    """`uncheckable` in place of `wrong`, if `doubt` says why the mismatch may be our fault."""
    if doubt is None or result.status != "wrong":
        return result
    return replace(result, status="uncheckable", exact=None, notes=(doubt,), slips=())


class PathRow(NamedTuple):
    alpha: Exact
    cp: Number
    leaves: int


@dataclass(frozen=True)
class ListingSummary:
    program: str
    assumed: str
    """The settings under which it was judged."""
    path: tuple[PathRow, ...] = ()
    """The pruning path of the listed tree, where its risks are known."""
    path_is_exact: bool = True
    """False where the path comes from rounded risks."""


@dataclass(frozen=True)
class CheckReport:
    """The claims in the file's order, and then what each listing says."""

    claims: tuple[Result, ...]
    listings: tuple[ListingSummary, ...] = ()
    title: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[Status, int]:
        return {status: sum(c.status == status for c in self.claims) for status in STATUSES}

    @property
    def wrong(self) -> list[Result]:
        return [claim for claim in self.claims if claim.status == "wrong"]

    @property
    def passed(self) -> bool:
        """Nothing is wrong, and something was checked."""
        return not self.wrong and any(claim.holds for claim in self.claims)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"<CheckReport: {counts}>"


class SlipDocument(Document, kw_only=True):
    name: str
    message: str


class ClaimDocument(Document, kw_only=True):
    status: Status
    subject: str
    printed: str
    exact: str | None
    decimal: str | None
    interval: tuple[str, str] | None
    notes: list[str]
    slips: list[SlipDocument]
    changes_split: bool
    log_base: str | None = None
    listing: int | None = None


class PathRowDocument(Document, kw_only=True):
    alpha: str
    cp: str
    leaves: int


class ListingDocument(Document, kw_only=True):
    program: str
    assumed: str
    path: list[PathRowDocument]
    path_is_exact: bool


class CheckDocument(Document, kw_only=True):
    """What `refcart check --json` prints."""

    format: int
    passed: bool
    counts: dict[Status, int]
    claims: list[ClaimDocument]
    listings: list[ListingDocument]


def check_document(report: CheckReport) -> CheckDocument:
    return CheckDocument(
        format=FORMAT,
        passed=report.passed,
        counts=report.counts,
        claims=[_claim_document(claim) for claim in report.claims],
        listings=[_listing_document(listing) for listing in report.listings],
    )


def _claim_document(claim: Result) -> ClaimDocument:
    exact = claim.exact
    texts: dict[str, Any] = {
        "exact": exact if isinstance(exact, str | None) else exact_text(exact),
        "decimal": None if isinstance(exact, str | None) else decimal_text(exact, 10),
        "interval": claim.interval and tuple(map(exact_text, claim.interval)),
        "notes": list(claim.notes),
        "slips": [SlipDocument(**slip._asdict()) for slip in claim.slips],
    }
    return ClaimDocument(**vars(claim) | texts)


def _listing_document(listing: ListingSummary) -> ListingDocument:
    path = [
        PathRowDocument(alpha=exact_text(alpha), cp=exact_text(cp), leaves=leaves)
        for alpha, cp, leaves in listing.path
    ]
    return ListingDocument(**{**vars(listing), "path": path})
