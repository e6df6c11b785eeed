"""The working as JSON, and its schema.

Both are derived from the working's classes, so the names of their fields are public.
"""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

from refcart.cart.pruning.path import Link
from refcart.cart.splits import Split
from refcart.data.table import Column
from refcart.exact import exact_text
from refcart.exact.real import Real
from refcart.formats.documents import Document, FitDocument, SplitDocument
from refcart.formats.files import FORMAT
from refcart.formats.writing import fit_document, split_document
from refcart.worked.working import Stages, Working
from refcart.worked.working.given import GivenStages, GivenWorking


def working_document(working: Working) -> dict[str, Any]:
    """What `fit --json` gives, and the stages under `working`."""
    stages = {field.name: getattr(working, field.name) for field in fields(Stages)}
    document: dict[str, Any] = msgspec.to_builtins(fit_document(working.fit))
    return document | {"working": _written(stages, working.fit.table.columns)}


def given_document(given: GivenWorking) -> dict[str, Any]:
    return {"format": FORMAT, "working": _written(given.stages, ())}


def _written(value: Any, columns: Sequence[Column]) -> Any:
    if isinstance(value, Fraction | Real):
        return exact_text(value)
    if isinstance(value, Split):
        return msgspec.to_builtins(split_document(value, columns))
    if isinstance(value, Link):
        value = value._asdict()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _written(each, columns) for key, each in value.items() if each is not None}
    return [_written(each, columns) for each in value] if isinstance(value, tuple) else value


def _written_type(hint: Any) -> Any:
    """The type of what `working_document` writes for a value of this type."""
    is_union = get_origin(hint) in (Union, UnionType)
    members = [each for each in get_args(hint) if each is not NoneType] if is_union else [hint]
    if Fraction in members:
        return str
    if members == [Split]:
        return SplitDocument
    if all(is_dataclass(each) or each is Link for each in members):
        return _document_type(*members)
    if is_union:
        return reduce(or_, map(_written_type, members))
    if get_origin(hint) is tuple:
        return tuple.__class_getitem__(tuple(map(_written_type, get_args(hint))))
    return hint


@cache
def _document_type(*classes: type) -> type:
    """A key is required if each of the classes has it, and it is never None."""
    hints = [get_type_hints(each) for each in classes]
    fields = [
        (name, _written_type(hint))
        if all(name in own for own in hints) and NoneType not in get_args(hint)
        else (name, _written_type(hint) | None, None)
        for name, hint in reduce(or_, hints).items()
    ]
    name = "Or".join(each.__name__ for each in classes)
    return msgspec.defstruct(name, fields, bases=(Document,), kw_only=True)


_Stages: Any = _written_type(Stages)
_GivenStages: Any = _written_type(GivenStages)


class ExplainDocument(FitDocument, kw_only=True):
    """What `fit --json` writes, with the working of each stage that was asked for."""

    working: _Stages


class GivenTreeDocument(Document, kw_only=True):
    """What `explain --json` writes for a tree that a claims file gives."""

    format: int
    working: _GivenStages
