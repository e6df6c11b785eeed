"""The two searches, which give one answer."""

from collections.abc import Callable
from typing import NamedTuple

from refcart.cart import growth, search
from refcart.cart.sample import Sample
from refcart.cart.search import ColumnSearch
from refcart.cart.tree import Tree
from refcart.errors import unknown_name


class Engine(NamedTuple):
    grow: Callable[[Sample], Tree]
    best_in_column: ColumnSearch


PLAIN = Engine(growth.grow, search.best_in_column)


def engine_named(name: str) -> Engine:
    if name not in ("fast", "plain"):
        raise unknown_name("search", name, ("fast", "plain"))
    return PLAIN
