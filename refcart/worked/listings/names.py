"""Finding the columns, levels and classes that a listing names in the table [listing.names]."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from refcart.cart.splits import Split
from refcart.data.table import Column
from refcart.errors import InputError, unknown_name
from refcart.worked.listings.model import Listed, ListedCondition, ListedNode

_Key = TypeVar("_Key")
# How scikit-learn, Spark and MATLAB name a column that has no name, and their first number.
_NUMBERED = {r"feature[_ ](\d{1,9})": 0, r"[xX]\[(\d{1,9})\]": 0, r"x(\d{1,9})": 1}


def column_named(name: str, columns: Sequence[Column]) -> int:
    """A column's index, given its name, R's version of that, or a number as in `feature_0`."""
    names = [column.name for column in columns]
    for text in (name.strip("`"), name.partition("$")[2].strip("`")):
        for spelling in (str, name_in_r):
            if text in (spelt := list(map(spelling, names))):
                return spelt.index(text)
    for pattern, first in _NUMBERED.items():
        if (found := re.fullmatch(pattern, name)) and 0 <= int(found[1]) - first < len(names):
            return int(found[1]) - first
    raise unknown_name("column in the listing:", name, names)


def name_in_r(name: str) -> str:
    """The name as R's `make.names` changes it."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.", name) else f"X{name}")


def split_column(condition: ListedCondition, columns: Sequence[Column]) -> int:
    j = column_named(condition.column, columns)
    if not condition.is_of_levels and columns[j].kind != "numeric":
        name = columns[j].name
        raise InputError(f"{name} is split by a threshold, but the table has levels in it.")
    return j


def split_of_levels(
    left: ListedCondition, right: ListedCondition, columns: Sequence[Column]
) -> Split:
    """The split whose branches have these conditions."""
    j = column_named(left.column, columns)
    yes = _levels(left, columns[j])
    is_same_column = right.is_of_levels and right.column == left.column
    return Split(j, "in", None, yes, _levels(right, columns[j]) - yes if is_same_column else None)


def _levels(condition: ListedCondition, column: Column) -> frozenset[int]:
    """The levels that meet it. A name may contain the separator, so the longest match is taken."""
    if condition.op.startswith("marked"):
        if len(condition.operand) != len(column.levels):
            raise InputError(
                f"{condition.text} is about {len(condition.operand)} levels, "
                f"and the table has {len(column.levels)}."
            )
        return frozenset(k for k, mark in enumerate(condition.operand) if mark == condition.op[-1])
    pieces, indices = condition.operand.split(condition.separator), set()
    joined = condition.separator.join
    while pieces:
        ends = range(len(pieces), 0, -1)
        end = next((e for e in ends if column.index_of(joined(pieces[:e])) is not None), 1)
        indices.add(column.known_index(joined(pieces[:end]), f"level of {column.name}:"))
        del pieces[:end]
    return frozenset(indices if condition.op == "=" else set(range(len(column.levels))) - indices)


def class_indices(listed: Listed, target: Column) -> dict[str | None, int]:
    """Each printed label's class. Labels that are not classes of the table may be indices."""
    labels = {node.label for node in listed.nodes if node.label is not None}
    indices = {a: int(a[2:-1]) for a in labels if re.fullmatch(r"y\[\d{1,9}\]", a)}
    if indices and indices.keys() == labels and max(indices.values()) < len(target.levels):
        return {label: indices[label] for label in labels}
    numbered = Column("", "categorical", tuple(range(len(target.levels))))
    if all(target.index_of(a) is None and numbered.index_of(a) is not None for a in labels):
        target = numbered if listed.program.numbers_only else target
    if listed.program.numbers_only and all(target.index_of(label) is None for label in labels):
        # These are the user's own class_names. Only the nodes' weights show which class is which.
        votes = Counter((node.label, k) for node in listed.nodes for k in _heaviest(node))
        found = one_to_one(pair for pair, _ in votes.most_common() if pair[1] < len(target.levels))
        if labels <= found.keys():
            return found
    try:
        return {a: target.known_index(a, "class in the listing:") for a in sorted(labels)}
    except InputError as error:
        raise InputError(f"{error} The table must name the classes as the listing does.") from None


def _heaviest(node: ListedNode) -> list[int]:
    weights = [each.value for each in node.weights or node.shares]
    return [weights.index(max(weights))] if weights else []


def one_to_one(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    """Give each key a class of its own, from (key, class) pairs with the likeliest first."""
    classes: dict[_Key, int] = {}
    for key, k in pairs:
        if key not in classes and k not in classes.values():
            classes[key] = k
    return classes
