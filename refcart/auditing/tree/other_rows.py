"""Telling the wrong data from a wrong tree [audit.other-rows]."""

from collections.abc import Iterator

from refcart.auditing.following import Followed
from refcart.auditing.results.findings import OTHER_ROWS, Finding

_SUMS = ("node.", "impurity.")

USUAL_REASONS = (
    "The usual reasons are changed labels or targets, weights that were left out, columns or rows "
    "in another order, and rows or steps that the fit did not have. If these are the very rows "
    "and weights of the fit, then the model is at fault."
)


def other_rows(tree: Followed) -> Iterator[Finding]:
    """A finding if the tree's counts or sums disagree with the data from the root down."""
    noted = [f for f in tree.case.report.noted if f.tree == tree.name and not f.known]
    wrong = [f for f in noted if f.verdict == "wrong" and f.rule.startswith(_SUMS)]
    # A node that no row reaches is not judged, but its count says that some did.
    emptied = {f.node for f in noted if f.cause == "no-rows" and tree.nodes[f.node or 0].n}
    of_sums = {f.node for f in wrong} | emptied
    of_counts = {f.node for f in wrong if f.rule == "node.rows"} | emptied
    if not of_sums:
        return
    if tree.nodes[0].n is None and tree.nodes[0].weight is None and tree.nodes[0].value is None:
        return  # Leaves' values alone cannot tell wrong data from a wrong tree.
    # Rows that go another way at a split make both children wrong, but not the node itself.
    forks = [
        index
        for index in tree.order
        if index not in of_sums and all(child in of_sums for child in tree.shape[index] or [-1])
    ]
    from_root = 0 in of_sums and any(child in of_sums for child in tree.shape[0] or [0])
    # Children whose counts are right got their own rows, so a moved split is not the reason.
    same_counts = any(
        all(tree.nodes[child].n and child not in of_counts for child in tree.shape[index] or ())
        for index in forks
    )
    if from_root or 0 in forks or len(forks) > 1 or same_counts:
        yield other_rows_notice(f"at {len(of_sums):,} of its {len(tree.nodes):,} nodes")


def other_rows_notice(where: str) -> Finding:
    message = (
        "These may not be the rows that the model was trained on: its own counts or sums "
        f"disagree with them {where}. {USUAL_REASONS}"
    )
    return Finding("audit.other-rows", "wrong", OTHER_ROWS, message)
