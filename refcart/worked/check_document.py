"""A check's report as the JSON document that `refcart check --json` prints [claim.report]."""

from typing import Any

from refcart.exact import decimal_text, exact_text
from refcart.formats.documents import Document
from refcart.formats.files import FORMAT
from refcart.worked.results import CheckReport, ListingSummary, Result, Status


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
