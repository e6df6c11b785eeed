"""Every check of one node."""

from collections.abc import Iterator

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import weighed
from refcart.auditing.node.leaf import judge_leaf
from refcart.auditing.node.many_levels import judge_by_listed
from refcart.auditing.node.numbers import judge_numbers
from refcart.auditing.node.random_splits import under_any_draw
from refcart.auditing.node.split import judge_split
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import TooManySubsetsError
from refcart.errors import located


def judge_node(tree: Followed, index: int, decisions: bool = True) -> Iterator[tuple[str, Finding]]:
    """Each check of the node, `exact` ones too, with the part of the report that it belongs to."""
    is_inner = tree.shape[index] is not None
    if is_inner:
        tree.split(index)
    if not len(tree.rows(index)):
        yield "splits", Finding("node.rows", "unchecked", "no-rows", "No row reaches this node.")
        return
    if decisions:
        part, judge = ("splits", judge_split) if is_inner else ("stops", judge_leaf)
        at, is_pruned = tree.options(index), not is_inner and tree.alpha is not None
        try:
            findings = list(judge(tree, index))
        except TooManySubsetsError:
            findings = judge_by_listed(tree, index)
        if tree.case.random_splits:
            findings = list(under_any_draw(tree, index, findings))
        yield from ((part, weighed(at, finding, is_pruned)) for finding in findings)
    with located(f"Node {index}"):
        numbers = list(judge_numbers(tree, index))
    yield from (("numbers", finding) for finding in numbers)
