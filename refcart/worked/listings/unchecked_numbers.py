"""Marking the numbers that no check reached as `uncheckable` [listing.every-number]."""

import re
from collections.abc import Iterator, Sequence

from refcart.worked.listings.model import Listed, ListedNode
from refcart.worked.printed import Printed
from refcart.worked.results import Result, about, uncheckable

# A check without the data has its own name for these.
_SAME = {"mean": "value", "deviance": "loss"}


def unchecked_results(listed: Listed, results: Sequence[Result], reason: str) -> Iterator[Result]:
    judged = {_key(result.subject, result.printed) for result in results}
    for subject, text in _numbers(listed):
        if _key(subject, text) not in judged:
            yield about(subject, uncheckable(reason), text)
    for number, line in sorted(listed.unread):
        result = uncheckable("It is not a line of the tree that refcart reads.")
        yield about(f"line {number}", result, line)


def _key(subject: str, text: str) -> tuple[str, str, str]:
    """The same for every subject that means one number, such as `share 1` and `share of yes`."""
    owner, _, what = subject.partition(", ")
    what = re.sub(r"^(share|weight) .*| against .*", r"\1", what)
    return owner, _SAME.get(what, what), text


def _numbers(listed: Listed) -> Iterator[tuple[str, str]]:
    """The subject and the text of everything in the listing that needs a status."""
    for node in listed.nodes:
        if node.children and (cut := node.children[0].condition):
            yield f"{node.name}, split", cut.text
            if cut.threshold:
                yield f"{node.name}, threshold", cut.operand
        if node.label is not None:
            yield f"{node.name}, class", node.label
        yield from ((f"{node.name}, {what}", each.text) for what, each in _of_node(node) if each)
    for number, row in enumerate(listed.cp_table, 1):
        named = zip(("CP", "nsplit", "rel error", "xerror", "xstd"), row, strict=True)
        yield from ((f"row {number}, {what}", each.text) for what, each in named if each)
    names = ("root node error", "root node rows", "root node error per row")
    yield from ((what, each.text) for what, each in zip(names, listed.root_error, strict=False))
    yield from ((f"the tree, {what}", each.text) for what, each in listed.tree_numbers)
    yield from ((f"{name}, importance", each.text) for name, each in listed.importances)


def _of_node(node: ListedNode) -> Iterator[tuple[str, Printed | None]]:
    yield from (("n", node.n), ("loss" if node.shares else "deviance", node.loss))
    yield from (("value", node.value), ("complexity", node.complexity), *node.other_numbers)
    yield from ((f"share {k}", each) for k, each in enumerate(node.shares, 1))
    yield from ((f"weight {k}", each) for k, each in enumerate(node.weights, 1))
    yield "remaining", node.remaining
    for rank, each in enumerate(node.summary_splits):
        kind = "primary split" if rank < len(node.primaries) else "surrogate"
        numbers = {"threshold": each.condition.threshold if rank else None} | each.numbers
        yield from ((f"{what} of {kind} {each.condition.column}", x) for what, x in numbers.items())
