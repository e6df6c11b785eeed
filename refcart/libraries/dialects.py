"""Finding a dialect by its name, in a file, or in a stored document."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from refcart.errors import unknown_name
from refcart.formats.documents import Dialect
from refcart.formats.files import convert, parse_json, read_document
from refcart.libraries import BUNDLED, library_titled

DIALECTS: dict[str, Mapping[str, Any]] = {
    "default": {},
    "exact": {"input": "exact", "target": "exact", "arithmetic": "exact"},
    **{name: library.dialect for name, library in BUNDLED.items() if name != "sklearn-sparse"},
}


def stored_dialect(title: str | None, dialect: Dialect | None) -> Dialect | None:
    """The dialect of a document or a handshake, with any rules that an old adapter left out."""
    library = library_titled(title or "")
    rules = {key: library.dialect[key] for key in library.late_rules} if library else {}
    if dialect is None or rules.keys() & msgspec.to_builtins(dialect).keys():
        return dialect
    return msgspec.structs.replace(dialect, **rules)


def given_dialect(given: str | Path | Mapping[str, Any]) -> Dialect:
    """The dialect that a user gives: a name, a JSON file, JSON text or a mapping."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return convert(parse_json(given, "The dialect"), Dialect, "The dialect")
    if isinstance(given, Mapping):
        return convert(dict(given), Dialect, "The dialect")
    is_file = isinstance(given, Path) or given.lower().endswith(".json") or Path(given).is_file()
    if is_file and given not in DIALECTS:
        return read_document(given, Dialect)
    return named_dialect(str(given))


def named_dialect(name: str) -> Dialect:
    """The dialect of a name in `DIALECTS`, or of a release such as `sklearn-1.7.2`."""
    match = re.fullmatch(r"(.+?)-(\d+\.\d+.*)", name)
    if match and match[1] in BUNDLED and (of_release := BUNDLED[match[1]].dialect_of_release):
        return msgspec.convert(of_release(match[2]), Dialect)
    if name not in DIALECTS:
        raise unknown_name("dialect", name, [*DIALECTS, "sklearn-VERSION"])
    return msgspec.convert(DIALECTS[name], Dialect)
