"""The working as JSON. The fields of the working's classes are its keys, so they are public."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import msgspec

from refcart.cart.pruning.path import Link
from refcart.cart.splits import Split
from refcart.data.table import Column
from refcart.exact import exact_text
from refcart.exact.real import Real
from refcart.formats.files import FORMAT
from refcart.formats.writing import fit_document, split_document
from refcart.worked.working import Stages, Working
from refcart.worked.working.given import GivenWorking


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
