"""`refcart.check`: printed numbers against exact ones."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from refcart.errors import InputError
from refcart.formats.files import parse_toml, read_text
from refcart.worked.claims.judging import claim_contexts, judge_together
from refcart.worked.claims_file import read_file
from refcart.worked.listings.judging import judge_listings
from refcart.worked.listings.reading import WHAT_IS_READ, is_listing
from refcart.worked.results import CheckReport
from refcart.worked.sources import Source


def check(claims: str | os.PathLike[str] | Mapping[str, Any], **keys: Any) -> CheckReport:
    """Check a claims file, a file that holds a listing, or a mapping with a claims file's keys.

    `keys` override those at the top of the file: `check("tree.txt", data="d.csv", target="y")`.
    """
    given, folder = claims_keys(claims, **keys)
    source = Source(read_file(given), folder)
    results = judge_together(claim_contexts(source))
    listed, summaries = judge_listings(source)
    return CheckReport((*results, *listed), tuple(summaries), source.file.title, source.warnings)


def claims_keys(
    claims: str | os.PathLike[str] | Mapping[str, Any], **keys: Any
) -> tuple[dict[str, Any], Path]:
    """The keys of a claims file overridden by `keys`, and the folder that its paths start from."""
    if isinstance(claims, Mapping):
        given, folder = dict(claims), Path()
    elif isinstance(claims, str | os.PathLike):
        path = Path(claims)
        text, folder = read_text(path), path.parent
        pasted = path.suffix.lower() != ".toml" and is_listing(text)
        given = {"listing": [{"text": text}]} if pasted else _claims(text, path)
    else:
        raise InputError(f"claims must be a path or a mapping, not {type(claims).__name__}.")
    for name in ("data", "validation"):
        # These are relative to the caller, and not to the file.
        if isinstance(keys.get(name), str | os.PathLike):
            keys[name] = str(Path(keys[name]).absolute())
        elif isinstance(given.get(name), os.PathLike):
            given[name] = os.fspath(given[name])
    return given | keys, folder


def _claims(text: str, path: Path) -> dict[str, Any]:
    try:
        return parse_toml(text, path)
    except InputError as error:
        if path.suffix.lower() == ".toml":
            raise
        raise type(error)(f"{error}\nNor is it a listing. {WHAT_IS_READ}") from None
