"""The files that `refcart golden` writes: golden/cases and spec/schemas."""

import inspect
import json
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any, Literal

import msgspec

from refcart.conformance.golden.answers import golden_case
from refcart.conformance.golden.catalogue import read_catalogue
from refcart.errors import located
from refcart.formats.documents import Case, Document
from refcart.formats.files import FORMAT, make_folder, read_bytes, write_whole

_WIDTH = 100
_CASES, _SCHEMAS = "golden/cases", "spec/schemas"


class FileDifference(Document, kw_only=True):
    file: str
    state: Literal["changed", "missing", "unexpected"]


class GoldenDocument(Document, kw_only=True):
    """What `refcart golden` found, before it wrote anything."""

    format: int
    cases: int
    schemas: int
    differences: list[FileDifference]


def refresh(root: Path, documents: Mapping[str, type], *, write: bool) -> GoldenDocument:
    """Compare the files under `root` with what they should hold, and rewrite them if asked."""
    cases = _case_texts(root / "golden" / "catalogue")
    texts = cases | {f"{_SCHEMAS}/{name}.json": _schema(kind) for name, kind in documents.items()}
    differences = []
    for name, text in texts.items():
        path = root / name
        # Git may have changed the line ends.
        if path.exists() and read_bytes(path).replace(b"\r\n", b"\n") == text.encode():
            continue
        state: Any = "changed" if path.exists() else "missing"
        differences.append(FileDifference(file=name, state=state))
        if write:
            make_folder(path.parent)
            write_whole(path, text)
    found = [f"{at}/{path.name}" for at in (_CASES, _SCHEMAS) for path in root.glob(f"{at}/*.json")]
    differences += [
        FileDifference(file=name, state="unexpected") for name in sorted({*found} - {*texts})
    ]
    return GoldenDocument(
        format=FORMAT, cases=len(cases), schemas=len(documents), differences=differences
    )


def _case_texts(catalogue: Path) -> dict[str, str]:
    texts = {}
    for name, (entry, problem) in read_catalogue(catalogue).items():
        case = Case(
            format=FORMAT, name=name, rules=entry.rules, catches=entry.catches, input=problem
        )
        with located(f"The golden case {name!r}"):
            golden = golden_case(case, entry.source)
        texts[f"{_CASES}/{name}.json"] = _laid_out(msgspec.to_builtins(golden)) + "\n"
    return texts


def _schema(kind: type) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema = _portable(msgspec.json.schema(kind))
    _limit_keys(msgspec.inspect.type_info(kind), schema, schema["$defs"])
    return _laid_out(dialect | schema) + "\n"


def _limit_keys(kind: msgspec.inspect.Type, part: Any, definitions: Any) -> None:
    """Add `propertyNames` where a dict's keys are fixed words. Only some releases of msgspec do."""
    match kind, part:
        case msgspec.inspect.StructType(fields=fields), {"$ref": reference}:
            properties = definitions[reference.removeprefix("#/$defs/")]["properties"]
            for field in fields:
                _limit_keys(field.type, properties[field.encode_name], definitions)
        case msgspec.inspect.UnionType(types=types), {"anyOf": options}:
            for member, option in product(types, options):
                _limit_keys(member, option, definitions)
        case msgspec.inspect.CollectionType(item_type=item), {"items": items}:
            _limit_keys(item, items, definitions)
        case msgspec.inspect.DictType(key_type=key, value_type=value), {"type": "object"}:
            if words := _words(key):
                part["propertyNames"] = {"enum": sorted(words)}
            _limit_keys(value, part.get("additionalProperties"), definitions)


def _words(kind: msgspec.inspect.Type) -> set[str]:
    """The values of a Literal, or of a union of them."""
    if isinstance(kind, msgspec.inspect.UnionType):
        return set().union(*map(_words, kind.types))
    return set(map(str, kind.values)) if isinstance(kind, msgspec.inspect.LiteralType) else set()


def _portable(part: Any) -> Any:
    """A schema without the details that differ between releases of msgspec and of Python."""
    if isinstance(part, list):
        return sorted(map(_portable, part), key=lambda each: each == {"type": "null"})
    if not isinstance(part, dict):
        return part
    kept = {key: _portable(each) for key, each in part.items() if key != "propertyNames"}
    if isinstance(text := kept.get("description"), str):
        kept["description"] = inspect.cleandoc(text)
    return kept


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with short parts on one line, and a line for each node, so that it can be read."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        if not any(isinstance(each, dict | list) for each in value):
            return flat
        lines = [inner + json.dumps(each, ensure_ascii=False) for each in value]
    else:
        lines = [f'{inner}"{key}": {_laid_out(each, inner)}' for key, each in value.items()]
    return f"{flat[0]}\n" + ",\n".join(lines) + f"\n{indent}{flat[-1]}"
