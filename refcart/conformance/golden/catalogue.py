"""The inputs of the golden cases, from the short notation of golden/catalogue."""

from pathlib import Path
from string import ascii_lowercase
from typing import Any

import msgspec

from refcart.data.table import Kind
from refcart.errors import InputError
from refcart.formats.documents import ColumnDocument, Numeral, Problem
from refcart.formats.files import convert, parse_toml, read_text

_MISSING = "?"


class CatalogueEntry(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    rules: list[str]
    catches: str
    source: str | None = None
    names: list[str] | None = None
    x: list[str]
    y: str | list[str]
    weights: str | None = None
    folds: str | None = None
    queries: list[str] = []
    settings: dict[str, Any] = {}
    exact: bool = False
    """Read a decimal as itself, not as the nearest double."""

    def problem(self) -> Problem:
        columns = [column.split() for column in self.x]
        outputs = [output.split() for output in ([self.y] if isinstance(self.y, str) else self.y)]
        queries = [query.split() for query in self.queries]
        names = self.names or [f"x{j}" for j in range(len(columns))]
        y = [self._numerals(row) for row in zip(*outputs, strict=True)]
        criterion = "gini" if outputs[0][0].isalpha() else "squared_error"
        return Problem(
            columns=[
                _column(name, [*words, *(query[j] for query in queries)])
                for j, (name, words) in enumerate(zip(names, columns, strict=True))
            ],
            X=[self._cells(row) for row in zip(*columns, strict=True)],
            y=[row if len(row) > 1 else row[0] for row in y],
            weights=self._numerals(self.weights.split()) if self.weights else None,
            settings={"criterion": criterion, **self.settings},
            folds=[int(fold) for fold in self.folds.split()] if self.folds else None,
            queries=[self._cells(query) for query in queries] or None,
        )

    def _cells(self, words: tuple[str, ...] | list[str]) -> list[Numeral | None]:
        return [None if word == _MISSING else self._numeral(word) for word in words]

    def _numerals(self, words: tuple[str, ...] | list[str]) -> list[Numeral]:
        return [self._numeral(word) for word in words]

    def _numeral(self, word: str) -> Numeral:
        if word.isalpha():
            return _level_index(word)
        return word if self.exact else float(word)


def read_catalogue(folder: Path) -> dict[str, tuple[CatalogueEntry, Problem]]:
    """Each case's entry and input, by name."""
    cases: dict[str, tuple[CatalogueEntry, Problem]] = {}
    for path in sorted(folder.glob("*.toml")):
        tables = parse_toml(read_text(path), path, as_floats=True)
        for name, table in tables.items():
            source = f"The case {name!r} in {path}"
            if name in cases or not name.replace("-", "").isalnum():
                raise InputError(f"{source} needs a new name, of letters, digits and hyphens.")
            entry = convert(table, CatalogueEntry, source)
            try:
                cases[name] = entry, entry.problem()
            except (ValueError, IndexError) as error:
                raise InputError(f"{source} has a bad word or uneven columns: {error}.") from None
    if not cases:
        raise InputError(f"There is no catalogue of golden cases in {folder}.")
    return cases


def _level_index(letter: str) -> int:
    return list(ascii_lowercase).index(letter.lower())


def _column(name: str, words: list[str]) -> ColumnDocument:
    letters = [word for word in words if word.isalpha()]
    if not letters:
        return ColumnDocument(name=name, kind="numeric")
    kind: Kind = "ordered" if letters[0].isupper() else "categorical"
    return ColumnDocument(
        name=name, kind=kind, levels=list(range(max(map(_level_index, letters)) + 1))
    )
