"""A claims file, read and checked to be well formed [claim.file]."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

from refcart.cart.settings import Settings
from refcart.errors import InputError, unknown_name
from refcart.formats.files import FORMAT

Text: TypeAlias = str | int | bool
"""A number or a name. A bare TOML decimal arrives as its text."""
Texts: TypeAlias = list[Text | list[Text]]
Names: TypeAlias = str | list[str]
_Whole: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Digits: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=30)]
_Places: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=30)]

_SETTINGS = [setting.name for setting in fields(Settings)]


class EntryWithSettings(msgspec.Struct, kw_only=True, frozen=True):
    """A table of the file. Any setting of spec/cart.md may be among its keys."""

    settings: dict[str, Any] = {}
    digits: _Digits | None = None


class Claim(EntryWithSettings, kw_only=True, frozen=True):
    quantity: str
    printed: Text | Texts
    name: str | None = None
    id: str | None = None
    marks: Text = 1
    precision: _Places | None = None
    steps_rounded_to: _Places | list[_Places] | None = None
    versus: dict[str, Any] | None = None
    where: Names | None = None
    node: Text | None = None
    row: int | dict[str, Text] | None = None
    at_depth: _Whole | None = None
    counts: Texts | None = None
    sizes: list[Text] | None = None
    values: Texts | None = None
    split: str | None = None
    column: str | None = None
    surrogate: str | None = None
    label: Text | None = msgspec.field(default=None, name="class")
    among: list[str] | None = None
    by: str | None = None
    scale: str | None = None
    step: _Whole | None = None
    leaves: _Whole | None = None
    pruned: list[Text] | None = None
    alpha: Text | None = None
    rows: Text | None = None
    errors: Text | None = None
    estimates: list[Annotated[list[Text], msgspec.Meta(min_length=2, max_length=3)]] | None = None
    expression: str | None = None

    def given(self) -> dict[str, Any]:
        """The keys that say what the claim is about, as the file spells them."""
        return {
            field.encode_name: value
            for field in _CLAIM_FIELDS
            if field.name not in _ANY_CLAIM and (value := getattr(self, field.name)) is not None
        }

    @property
    def lists_children(self) -> bool:
        """Whether its counts or values are those of a split: a list for each child."""
        return any(isinstance(each, list) for each in self.counts or self.values or ())


_CLAIM_FIELDS = msgspec.structs.fields(Claim)
_ANY_CLAIM = {"quantity", "printed", "name", "id", "marks"}
_ANY_CLAIM |= {"settings", "digits", "precision", "steps_rounded_to"}


class Listing(EntryWithSettings, kw_only=True, frozen=True):
    text: str | None = None
    file: str | None = None
    weighted: bool = False


class NodeEntry(msgspec.Struct, kw_only=True, frozen=True):
    children: tuple[Text, Text] | None = None
    split: str | None = None
    counts: list[Text] | None = None
    rows: Text | None = None
    errors: Text | None = None
    sum_of_squares: Text | None = None
    risk: Text | None = None
    branch: Text | None = None
    leaves: Annotated[int, msgspec.Meta(ge=2, le=10**9)] | None = None


class ClaimsFile(EntryWithSettings, kw_only=True, frozen=True):
    format: int = FORMAT
    title: str = ""
    like: str | None = None
    precision: _Places | None = None
    follow_through: Text = 1
    variant: Text | None = None
    steps_rounded_to: _Places | list[_Places] | None = None
    classes: list[Text] | None = None
    data: str | dict[str, list[Text]] | None = None
    target: Text | None = None
    weights: str | None = None
    columns: list[str] | None = None
    drop: list[str] = []
    as_numeric: list[str] = []
    as_categorical: list[str] = []
    order: dict[str, list[Text]] = {}
    drop_missing_target: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: _Whole | None = None
    sheet: str | None = None
    na: list[str] | None = None
    fold_column: str | None = None
    folds: _Whole | str | list[Text] | None = None
    seed: _Whole = 0
    stratify: bool = False
    validation: str | None = None
    tree: dict[str, dict[str, Any]] = {}
    claim: list[dict[str, Any]] = []
    listing: list[dict[str, Any]] = []


_Table = TypeVar("_Table", bound=msgspec.Struct)


def read_file(keys: Mapping[str, Any]) -> ClaimsFile:
    if keys.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"The file has format {keys['format']!r}, and this refcart reads format {FORMAT}."
        )
    for name in ("claim", "listing"):
        if isinstance(keys.get(name), Mapping):
            raise InputError(f"Start each {name} with [[{name}]], in double brackets.")
    file = read_table_of(ClaimsFile, keys)
    if not file.claim and not file.listing:
        raise InputError("There is nothing to check: the file has no [[claim]] and no [[listing]].")
    return file


def read_table_of(kind: type[_Table], keys: Mapping[str, Any]) -> _Table:
    """A table of the file as `kind`, with the nearest valid name for a key that it lacks."""
    settings = _SETTINGS if issubclass(kind, EntryWithSettings) else []
    own = [name for name in kind.__struct_encode_fields__ if name != "settings"]
    for key in keys:
        if key not in own and key not in settings:
            if kind is not ClaimsFile and key in ClaimsFile.__struct_encode_fields__:
                raise InputError(f"{key} belongs at the top of the file, above every [table].")
            raise unknown_name("key", key, own + settings)
    given = {key: keys[key] for key in own if key in keys}
    if settings:
        given["settings"] = {key: keys[key] for key in settings if key in keys}
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise InputError(_in_plain_words(str(error))) from None


def _in_plain_words(message: str) -> str:
    if missing := re.fullmatch("Object missing required field `(.*)`", message):
        return f"The key {missing[1]} is missing."
    problem, _, key = message.partition(" - at `$.")
    advice = " Give a decimal as text, which keeps its digits." if "got `float`" in problem else ""
    return f"{key.rstrip('`')}: {problem.replace(' | null', '')}.{advice}"


def as_list(given: Any) -> list[Any]:
    """A key that takes one item or a list of them."""
    return [] if given is None else given if isinstance(given, list) else [given]


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {plain_value(value)}" for name, value in settings.items())


def plain_value(value: Any) -> str:
    """A key's value, without Python's quotes."""
    if isinstance(value, Mapping):
        return f"{{{settings_text(value)}}}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(plain_value, value))})"
    return str(value)
