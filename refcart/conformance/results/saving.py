"""The files that a verification writes for later runs: counterexamples, and a baseline."""

import hashlib
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from refcart.auditing.results.baseline import NO_BASELINE, Baseline, Entry, baseline_listing
from refcart.conformance.results.verification import Verification
from refcart.errors import InputError
from refcart.formats.documents import Case
from refcart.formats.files import make_folder, read_document, to_json, write_whole

_LINE_WIDTH = 90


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


def read_cases(paths: Iterable[str | Path]) -> Iterator[Case]:
    """The case in each of these files, and in each JSON file under each of these folders."""
    for path in map(Path, paths):
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            raise InputError(f"The folder {path} holds no case files.")
        yield from (read_document(file, Case) for file in files)


def baseline_of(result: Verification, old: Baseline = NO_BASELINE) -> Baseline:
    """A baseline of this run's failures, with the notes of the `old` one [protocol.baseline]."""
    entries: dict[str, Entry] = {}
    for group in result.findings:
        if group.fails or group.in_baseline:
            new = Entry(rule=group.rule, cause=group.cause, known=group.known, generated={})
            entry = entries.setdefault(new.name, new)
            entry.cases = sorted({*(entry.cases or ()), *group.cases})
            entry.generated = {
                name: sorted({*entry.pinned.get(name, ()), *group.generated.get(name, ())})
                for name in sorted({*entry.pinned, *group.generated})
            }
    baseline = baseline_listing(entries.values(), old)
    baseline.first_wrong = dict(sorted(result.first_wrong.items()))
    for test in sorted(result.tests, key=lambda test: test.name):
        if entries and test.digests:
            baseline.seen[test.name] = textwrap.wrap(" ".join(test.digests), _LINE_WIDTH)
    return baseline
