"""The page's check of a pasted listing, which gives each of its numbers a status."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from refcart.browser.forms import Call, FieldError, beside, command_text, parsed
from refcart.browser.tables import TableInput, check_size, command_on
from refcart.cli.check import file_keys
from refcart.cli.options import FoldOptions
from refcart.errors import RefcartError
from refcart.render.document import Heading, TableBlock, line
from refcart.render.document.html import html
from refcart.render.terminal.check import exact_shown, gathered, path_table
from refcart.render.text import counted, safe
from refcart.worked.checking import check
from refcart.worked.results import CheckReport, ListingSummary, Result, Status, worst

_MOST_FINDINGS = 30
"""At most this many are shown at the top. The full list below has them all."""
_MEANINGS: dict[Status, str] = {
    "wrong": "not the exact value, however it is rounded",
    "uncheckable": "needs something that was not given",
    "exact": "the exact value",
    "rounded": "the exact value, rounded",
    "truncated": "its leading digits",
    "intermediate": "follows from rounded earlier steps",
}


class ListingRequest(TableInput, frozen=True, kw_only=True):
    listing: str = ""
    criterion: str = ""


def check_listing(request: ListingRequest) -> dict[str, Any]:
    if not request.listing.strip():
        raise FieldError("Paste what the program printed.", "listing")
    with beside("listing"):
        check_size(len(request.listing.encode(errors="replace")), "This listing")
    fields = {"criterion": request.criterion}
    if request.has_table:
        with command_on(request, fields) as call:
            report = _report(request, call)
    else:
        report = _report(request, call := parsed(fields, request.options))
    data = ["--data", request.file_name] * request.has_table
    return {
        "command": command_text("check", "listing.txt", *data, *call.words),
        "warnings": list(map(safe, report.warnings)),
        "outcome": worst(claim.status for claim in report.claims),
        "summary": _summary(report),
        "counts": [
            {"status": status, "count": f"{count:,}", "meaning": meaning}
            for status, meaning in _MEANINGS.items()
            if (count := report.counts[status])
        ],
        "listings": [
            _listing(listing, [claim for claim in report.claims if claim.listing == number])
            for number, listing in enumerate(report.listings, 1)
        ],
    }


def _report(request: ListingRequest, call: Call) -> CheckReport:
    data = Path(request.file_name) if request.has_table else None
    if call.folds != FoldOptions(fold_column=call.folds.fold_column):
        raise FieldError("A listing's folds can be given only as --fold-column.", "options")
    if call.column:
        raise FieldError("--column is for the working of a tree. Try --columns.", "options")
    keys = file_keys(call.table, call.settings, data)
    keys |= {"fold_column": name} if (name := call.folds.fold_column) else {}
    try:
        return check(keys | {"listing": [{"text": request.listing}]})
    except RefcartError as error:
        with beside("table" if request.file_name in str(error) else "listing"):
            raise


def _summary(report: CheckReport) -> str:
    total, wrong = counted(len(report.claims), "claim"), len(report.wrong)
    if wrong:
        return f"{wrong:,} of {total} {'is' if wrong == 1 else 'are'} wrong."
    if not report.passed:
        return "Nothing could be checked."
    if unchecked := report.counts["uncheckable"]:
        return f"Nothing wrong was found, but {unchecked:,} of {total} could not be checked."
    return f"All is right: {total} checked."


def _listing(listing: ListingSummary, claims: Sequence[Result]) -> dict[str, Any]:
    unchecked = gathered([pair for pair in enumerate(claims) if pair[1].status == "uncheckable"])
    places: dict[str, list[dict[str, Any]]] = {}
    for claim in claims:
        place, _, subject = claim.subject.partition(", ")
        place, subject = (place, subject) if subject else ("the tree", place)
        places.setdefault(safe(place), []).append(_claim(claim) | {"subject": safe(subject)})
    return {
        "title": safe(f"{listing.program}, {listing.assumed}"),
        "findings": [
            *(_claim(claim) for claim in claims if claim.status == "wrong"),
            *(_claim(claim) for _, claim in unchecked),
        ][:_MOST_FINDINGS],
        "places": [{"place": place, "claims": own} for place, own in places.items()],
        "path_html": _path(listing),
    }


def _claim(claim: Result) -> dict[str, Any]:
    slips = (f"Likely slip: {slip.message}" for slip in claim.slips)
    return {
        "status": claim.status,
        "subject": safe(claim.subject),
        "printed": safe(claim.printed.strip()),
        "exact": safe(exact_shown(claim) or ""),
        "notes": " ".join(map(safe, (*slips, *claim.notes))),
    }


def _path(listing: ListingSummary) -> str:
    if not listing.path:
        return ""
    title, rows = path_table(listing)
    return html([Heading(2, line(title)), TableBlock.of(rows[0], "<<<", rows[1:])])
