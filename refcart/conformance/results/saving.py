"""Counterexamples as case files, and case files read back."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from refcart.conformance.results.verification import Verification
from refcart.conformance.running.plan import StoredCase
from refcart.errors import InputError
from refcart.formats.documents import Case
from refcart.formats.files import make_folder, read_document, to_json, write_whole


def save_cases(result: Verification, folder: str | Path) -> None:
    """Save each failure's case. Its name has a hash of its input, so none overwrites another."""
    replayed = {test.name for test in result.tests if test.source == "file"}
    for group in result.failures:
        if not group.properties and replayed.issuperset(group.cases):
            continue
        case = group.example.case
        digest = hashlib.sha256(msgspec.json.encode(case.input)).hexdigest()[:8]
        case.name = f"{case.name}-{digest}"
        make_folder(Path(folder))
        write_whole(path := Path(folder, f"{case.name}.json"), to_json(case))
        group.file = str(path)


def read_cases(paths: Iterable[str | Path]) -> Iterator[StoredCase]:
    """The case in each of these files, and in each JSON file under each of these folders."""
    for path in map(Path, paths):
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            raise InputError(f"The folder {path} holds no case files.")
        yield from (StoredCase("file", read_document(file, Case)) for file in files)
