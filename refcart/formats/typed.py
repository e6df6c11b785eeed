"""Files that declare their columns' types: Parquet and Feather by PyArrow, ARFF by liac-arff."""

import re
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from refcart import limits
from refcart.errors import InputError, LimitError, RefcartError

ARROW_START = re.compile(rb"PAR1[^\0]*\0|ARROW1\0|FEA1\0|\xff{4}")
ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_ARFF_NUMBER = re.compile(
    r"""^([ \t]*@attribute)\s+('.*?'|".*?"|\S+)\s+(?:numeric|real|integer|date)\b.*""",
    re.IGNORECASE | re.MULTILINE,
)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class TypedColumn(NamedTuple):
    name: str
    cells: Sequence[str]
    """Empty where the value is missing."""
    is_text: bool = False
    order: tuple[str, ...] = ()
    """The levels of an ordered category, lowest first."""
    is_binary: bool = False
    """Whether each cell stands for the double that it rounds to [data.exact]."""


class TypedFile(NamedTuple):
    source: str
    columns: list[TypedColumn]


def read_arrow(data: bytes, source: str, mark: str) -> TypedFile:
    """Numbers are written with the decimal `mark`. pandas' row names are left out."""
    kind = "Parquet" if data.startswith(b"PAR1") else "Feather"
    arrow = _library("pyarrow", "arrow", f"{source} is a {kind} file")
    try:
        table = _arrow_table(arrow.BufferReader(data), data, source)
        columns = [
            _arrow_column(name, column, arrow.types, mark)
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not _PANDAS_INDEX.fullmatch(name)
        ]
    except (InputError, MemoryError):
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{source} is not a readable {kind} file: {error}") from None
    return TypedFile(source, columns)


def _arrow_table(file: Any, data: bytes, source: str) -> Any:
    if data.startswith(b"PAR1"):
        parquet = import_module("pyarrow.parquet").ParquetFile(file)
        _check_size(parquet.metadata.num_rows * parquet.metadata.num_columns, source)
        return parquet.read(use_threads=False)
    if data.startswith(b"\xff"):
        table = import_module("pyarrow.ipc").open_stream(file).read_all()
    else:
        table = import_module("pyarrow.feather").read_table(file, use_threads=False)
    _check_size(table.num_rows * table.num_columns, source)
    return table


def _check_size(cells: int, source: str) -> None:
    if cells > limits.SPARSE_CELLS:
        raise LimitError(f"{source} has {cells:,} cells; the limit is {limits.SPARSE_CELLS:,}.")


def _arrow_column(name: str, column: Any, types: ModuleType, mark: str) -> TypedColumn:
    kind = column.type
    is_category = types.is_dictionary(kind)
    stored = kind.value_type if is_category else kind
    is_binary = types.is_floating(stored)
    has_point = is_binary or types.is_decimal(stored)

    def text(value: object) -> str:
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        if value is None or value != value:
            return ""
        return str(value).replace(".", mark) if has_point else str(value)

    order: tuple[str, ...] = ()
    if is_category and kind.ordered and column.num_chunks:
        order = tuple(map(text, column.unify_dictionaries().chunk(0).dictionary.to_pylist()))
    is_text = is_category or "string" in str(stored).partition("<")[0]
    return TypedColumn(name, list(map(text, column.to_pylist())), is_text, order, is_binary)


def read_arff(text: str, source: str, mark: str) -> TypedFile:
    arff = _library("arff", "arff", f"{source} is an ARFF file")
    # The library would round numbers to doubles, and knows no dates. Have it keep both as text.
    numbers = {match[2].strip("'\"") for match in _ARFF_NUMBER.finditer(text)}
    try:
        table = arff.loads(_ARFF_NUMBER.sub(r"\1 \2 STRING", text).replace("\t", " "))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"{source} is not a readable ARFF file: {_message_of(error)}") from None
    columns = []
    for j, (name, _) in enumerate(table["attributes"]):
        cells = ["" if row[j] is None else row[j] for row in table["data"]]
        if name in numbers and mark != ".":
            cells = [cell.replace(".", mark) for cell in cells]
        columns.append(TypedColumn(name, cells, name not in numbers))
    return TypedFile(source, columns)


def _message_of(error: Exception) -> str:
    """liac-arff formats its message with %, which fails if the file's line has one."""
    try:
        return str(error)
    except (TypeError, ValueError):
        return f"line {getattr(error, 'line', '?')} is not valid."


def _library(module: str, extra: str, reason: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise RefcartError(f'{reason}, which needs the extra: pip install ".[{extra}]"') from None
