"""`refcart golden`"""

from pathlib import Path
from typing import Annotated

import typer

from refcart.auditing.results.baseline import Baseline
from refcart.auditing.results.documents import ReportDocument
from refcart.cli.options import Json
from refcart.cli.output import console, print_json
from refcart.comparing.results import ComparisonDocument
from refcart.conformance.golden.cases import GoldenCase
from refcart.conformance.golden.files import GoldenDocument, refresh
from refcart.conformance.protocol import messages as protocol
from refcart.conformance.results.verification import Verification
from refcart.formats import documents
from refcart.formats.details import DetailedFit
from refcart.render.text import counted, safe
from refcart.resources import GOLDEN
from refcart.worked.results import CheckDocument
from refcart.worked.working.document import ExplainDocument, GivenTreeDocument

DOCUMENTS: dict[str, type] = {
    "tree": documents.SavedTree,
    "answer": documents.Answer,
    "fit": DetailedFit,
    "dialect": documents.Dialect,
    "problem": documents.Problem,
    "case": documents.Case,
    "golden-case": GoldenCase,
    "golden": GoldenDocument,
    "audit": ReportDocument,
    "compare": ComparisonDocument,
    "verify": Verification,
    "baseline": Baseline,
    "explain": ExplainDocument,
    "explain-tree": GivenTreeDocument,
    "check": CheckDocument,
    "handshake": protocol.Handshake,
    "request": protocol.Request,
    "reply": protocol.Reply,
    "predictions": protocol.Predictions,
    "refusal": protocol.Refusal,
}
"""Every document of spec/documents.md, by the name of its schema."""


def command(
    check: Annotated[bool, typer.Option("--check", help="Compare, and write nothing.")] = False,
    root: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="The folder that holds golden/ and spec/. By default, refcart's own.",
        ),
    ] = None,
    json: Json = False,
) -> int:
    """Regenerate the golden files and the JSON Schemas, or check that they are up to date.

    The cases come from golden/catalogue. With `--check`, any difference gives status 1.
    A file that this command does not generate gives status 1 either way, and is not removed.

    Example: `refcart golden --check`
    """
    result = refresh(root or GOLDEN.parent, DOCUMENTS, write=not check)
    left = [each for each in result.differences if check or each.state == "unexpected"]
    if json:
        print_json(result)
        return int(bool(left))
    for each in result.differences:
        console().print(f"{each.state if each in left else 'wrote':10} {safe(each.file)}")
    files = f"{counted(result.cases, 'golden case')} and {counted(result.schemas, 'schema')}"
    verdict = counted(len(left), "difference") if left else "up to date"
    console().print(f"{files}: {verdict}.")
    return int(bool(left))
