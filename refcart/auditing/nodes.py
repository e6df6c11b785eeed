"""Every check of one node."""

from collections.abc import Iterator

from refcart.auditing.following import Followed
from refcart.auditing.numbers import judge_numbers
from refcart.auditing.report import Finding
from refcart.auditing.splitting import judge_split
from refcart.auditing.stopping import judge_leaf
from refcart.errors import InputError


def judge_node(tree: Followed, place: int, decisions: bool = True) -> Iterator[tuple[str, Finding]]:
    """Each check of the node, `exact` ones too, with the part of the report that it belongs to."""
    is_inner = tree.shape[place] is not None
    if is_inner:
        tree.split(place)
    if not len(tree.rows(place)):
        yield "splits", Finding("node.rows", "unchecked", "no-rows", "No row reaches this node.")
        return
    if decisions:
        part, judge = ("splits", judge_split) if is_inner else ("stops", judge_leaf)
        yield from ((part, finding) for finding in judge(tree, place))
    try:
        numbers = list(judge_numbers(tree.choices(place), tree.nodes[place]))
    except InputError as error:
        raise type(error)(f"Node {place}: {error}") from None
    yield from (("numbers", finding) for finding in numbers)
