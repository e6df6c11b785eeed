"""What a student typed, as the `printed` of a claim [mark.typed]."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from refcart.errors import InputError
from refcart.worked.claims.context import ClaimContext
from refcart.worked.printed import check_length, plain_text, readings

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d(?: [\d:]+)?|\d+[-. ]+{_MONTH}|{_MONTH}[- ]\d+|\d+/\d+/\d{{4}}|\d+月\d+日",
    re.I,
)
_UNITS = re.compile(r" ?(?:leaves|leaf|rows?|splits?|levels?)$", re.I)


def looks_like_a_date(text: str) -> bool:
    """Whether it is a date, such as a spreadsheet makes of the fraction `8/25`."""
    return _DATE.fullmatch(text) is not None


def as_printed(context: ClaimContext, text: str) -> Any:
    """Read a typed answer, or raise InputError with a message for the student."""
    check_length(text)
    quantity = context.claim.quantity
    if context.claim.versus is not None or quantity == "alpha_range":
        return text
    if quantity == "prediction" and context.claim.label is None:
        quantity = "label" if context.settings.task == "classification" else "mean"
    return _READERS.get(quantity, _number)(context, text)


def _number(context: ClaimContext, text: str) -> str:
    """The last number of a chain such as `Gini = 8/25 = 0.32`, whose numbers must agree."""
    *before, last = (part.strip() for part in re.split("[=≈]", plain_text(text)))
    finals = readings(last := _UNITS.sub("", last))
    for part in before:
        try:
            earlier = readings(part)
        except InputError:
            continue  # A name, or a line of working.
        if not any(a.fit(b.value) or b.fit(a.value) for a in earlier for b in finals):
            raise InputError(f"{part} and {last} are different numbers.")
    return last


def _entries(text: str) -> list[str]:
    """Split a list. If it has semicolons, a comma is a decimal mark."""
    between = r"[;\s()\[\]{}]+" if ";" in text else r"[,\s()\[\]{}]+"
    return [entry for entry in re.split(between, plain_text(text)) if entry not in ("", "and")]


def _by_class(context: ClaimContext, text: str) -> list[str]:
    """Read `4, 2`, or numbers in any order that each have their class: `yes: 2, no: 4`."""
    levels = [str(level) for level in context.sample.table.targets[0].levels]
    names = {level.casefold(): k for k, level in enumerate(levels) if re.search(r"[^\W\d]", level)}
    pattern = _any_of(names)
    order = [names.get(found.casefold()) for found in pattern.findall(text)]
    entries = _entries(re.sub("[:=]", " ", pattern.sub(" ", text)))
    if not order:
        return entries
    if len(set(order)) != len(entries) or len(order) != len(entries):
        raise InputError(f"Give one number for each class: {', '.join(levels)}.")
    named = dict(zip(order, entries, strict=True))
    return [named.get(k, "0") for k in range(len(levels))]


def _counts(context: ClaimContext, text: str) -> list[Any]:
    text = re.sub(r"[/;|]", ",", text)
    if context.claim.split is None and not context.claim.lists_children:
        return _by_class(context, text)
    entries, width = _entries(text), len(context.sample.table.targets[0].levels)
    return [entries[k : k + width] for k in range(0, len(entries), width)]


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    longest_first = map(re.escape, sorted(names, key=len, reverse=True))
    return re.compile(rf"(?<!\w)(?:{'|'.join(longest_first) or '(?!)'})(?!\w)", re.I)


def _in_own_case(text: str, names: Iterable[object]) -> str:
    """Give each of the `names` in `text` the upper and lower case that the table has."""
    own = list(map(str, names))
    folded = {name.casefold(): name for name in own}
    return _any_of(own).sub(
        lambda found: found[0] if found[0] in own else folded.get(found[0].casefold(), found[0]),
        text,
    )


def _label(context: ClaimContext, text: str) -> str:
    target = context.sample.table.targets[0]
    if target.index_of(text) is not None:
        return text
    label = _in_own_case(text, [target.name, *target.levels]).removeprefix(f"{target.name} = ")
    return label.strip("\"'.") if target.index_of(label) is None else label


def _condition(context: ClaimContext, text: str) -> str:
    columns = context.sample.table.columns
    names = [name for column in columns for name in (*column.levels, column.name)]
    with suppress(InputError):
        context.question(text)
        return text
    text = _in_own_case(text, names).removesuffix("?").replace("=<", "<=").replace("=>", ">=")
    return re.sub(r" is (?!missing|present)", " = ", text)


def _column(context: ClaimContext, text: str) -> str:
    """Read the name of a column, or take it from a whole condition."""
    return context.sample.table.columns[context.question(_condition(context, text)).column].name


def _split(context: ClaimContext, text: str) -> str:
    """Read a split. A bare column will do if it has two values, or if the scheme's is bare."""
    text = _condition(context, text)
    question, table = context.question(text), context.sample.table
    if question.sides is not None:
        return text
    if isinstance(model := context.claim.printed, str) and context.question(model).sides is None:
        return text
    column, children = table.columns[question.column], question.children(table, context.rows)
    if len(children) != 2:
        raise InputError(f"Name the threshold or the levels too, and not just {column.name}.")
    cell = table.X[question.column][children[0][0]]
    return f"{column.name} = {column.levels[int(cell)] if column.levels else Fraction(cell)}"


def _splits(context: ClaimContext, text: str) -> list[str]:
    parts = re.split(r";| and |,(?![^{]*\})(?!\d)", text)
    return [_condition(context, part.strip()) for part in parts if part.strip()]


def _nodes(context: ClaimContext, text: str) -> list[str]:
    """Read the names of nodes: `3`, `node 3`, `t3` or `1 and 4`."""
    names = context.tree.names
    if text in names:
        return [text]
    words = _entries(re.sub(r"(?i)\bnodes?", " ", text).replace(";", ","))
    spellings = (
        [word, _in_own_case(word, names), word.lstrip("tT_"), f"t{word}"] for word in words
    )
    return [next((name for name in each if name in names), each[0]) for each in spellings]


_READERS: dict[str, Callable[[ClaimContext, str], Any]] = {
    "counts": _counts,
    "shares": _by_class,
    "alphas": lambda _, text: _entries(text),
    "label": _label,
    "rule": _label,
    "best_split": _split,
    "best_column": _column,
    "tied_splits": _splits,
    "weakest_link": _nodes,
}
