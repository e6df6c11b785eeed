"""The text of `Booster.dump_model()` or `get_dump()`, as trees [boost.dump]."""

import re
from collections.abc import Sequence

import numpy as np

from refcart.errors import InputError
from refcart.formats.ensemble import Floats, FloatTree, as_float32

_NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)"
_LEAF = re.compile(rf"(?P<id>\d{{1,9}}):leaf=(?P<value>{_NUMBER})(?:,cover=(?P<cover>{_NUMBER}))?")
_SPLIT = re.compile(
    rf"(?P<id>\d{{1,9}}):\[(?P<name>.+)<(?P<threshold>{_NUMBER})\] yes=(?P<left>\d{{1,9}}),"
    rf"no=(?P<right>\d{{1,9}}),missing=(?P<missing>\d{{1,9}})"
    rf"(?:,gain=(?P<gain>{_NUMBER}),cover=(?P<cover>{_NUMBER}))?"
)
_HEADING = re.compile(r"booster\[\d+\]:?")


def is_dump(text: str) -> bool:
    first = next((line.strip() for line in text.splitlines() if line.strip()), "")
    return any(each.fullmatch(first) for each in (_HEADING, _SPLIT, _LEAF))


def read_trees(text: str, names: Sequence[str]) -> list[FloatTree]:
    """Read the trees of a dump. Each starts at its node 0."""
    trees: list[list[dict[str, str]]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or _HEADING.fullmatch(line):
            continue
        if not (match := _LEAF.fullmatch(line) or _SPLIT.fullmatch(line)):
            raise InputError(
                f"Line {number} is no leaf or numeric split of an XGBoost dump. For any other "
                "model, give refcart audit the file that save_model('model.json') writes."
            )
        if match["id"] == "0" or not trees:
            trees.append([])
        trees[-1].append({key: value for key, value in match.groupdict().items() if value})
    if not trees:
        raise InputError("The dump has no nodes.")
    return [_tree(nodes, names) for nodes in trees]


def _tree(nodes: list[dict[str, str]], names: Sequence[str]) -> FloatTree:
    indices = {node["id"]: index for index, node in enumerate(nodes)}

    def child(side: str) -> list[int]:
        return [indices.get(node[side], len(nodes)) if side in node else -1 for node in nodes]

    def numbers(key: str) -> Floats:
        return as_float32([float(node.get(key, "nan")) for node in nodes])

    has_statistics = all("cover" in node for node in nodes)
    return FloatTree(
        np.array(child("left")),
        np.array(child("right")),
        np.array([_column(node["name"], names) if "name" in node else 0 for node in nodes]),
        numbers("threshold"),
        np.array([node.get("missing") == node.get("left") for node in nodes]),
        numbers("value")[:, None],
        strict=np.ones(len(nodes), dtype=bool),
        ids=np.array([int(node["id"]) for node in nodes]),
        gain=numbers("gain") if has_statistics else None,
        cover=numbers("cover") if has_statistics else None,
    )


def _column(name: str, names: Sequence[str]) -> int:
    if name in names:
        return names.index(name)
    if re.fullmatch(r"f\d{1,9}", name):
        return int(name[1:])
    raise InputError(f"The dump splits on {name!r}, and the data have no such column.")
