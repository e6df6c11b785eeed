"""Changed copies of a case, which are sent right after it.

A *relation* is a change that must not change which rows share a leaf. A *history* is a series of
similar requests, which exposes state that leaks from one fit to the next.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding, Verdict
from refcart.conformance.generators.case_data import CaseData, features_of

_DECISIONS = ("split.", "stop.", "grow.", "missing.", "prune.")
_MOST_REPEATS = 5
_OPEN_RULES = ("abandons_columns", "splits_pure", "sorted_levels", "max_bins", "leaf_count")
"""The rules of a dialect that leave a choice, or that depend on how the table is written."""
HISTORY = "protocol.history"

Changed: TypeAlias = tuple[CaseData, Sequence[int]]
"""A changed case, with the original row of each of its rows."""


def _rows(data: CaseData) -> Changed:
    """[relation.rows]"""
    order = range(data.n_rows)[::-1]
    return data.take(order), order


def _columns(data: CaseData) -> Changed | None:
    """[relation.columns]"""
    reverse = replace(data, features=data.features[::-1])
    return (reverse, range(data.n_rows)) if len(data.features) > 1 else None


def _repeats(data: CaseData) -> Changed | None:
    """[relation.repeats]"""
    if not data.weights or data.settings.keys() & {"min_samples_leaf", "min_samples_split"}:
        return None
    if any(weight not in range(1, _MOST_REPEATS + 1) for weight in data.weights):
        return None
    order = [row for row, weight in enumerate(data.weights) for _ in range(int(weight))]
    return replace(data.take(order), weights=None), order


def _targets(data: CaseData) -> Changed | None:
    """[relation.targets] Small whole targets keep 7 - 3y exact."""
    if not data.criterion_class.by_distance:
        return None
    if any(y % 1 or abs(y) > 2**20 for output in data.targets for y in output):
        return None
    targets = [[7 - 3 * y for y in output] for output in data.targets]
    return replace(data, targets=targets), range(data.n_rows)


RELATIONS: dict[str, tuple[Callable[[CaseData], Changed | None], str]] = {
    "relation.rows": (_rows, "the rows in reverse order"),
    "relation.columns": (_columns, "the columns in reverse order"),
    "relation.repeats": (_repeats, "each row repeated as often as its weight says"),
    "relation.targets": (_targets, "y replaced by 7 - 3y"),
}


def changed_for(rule: str, data: CaseData) -> Changed | None:
    """The changed case; None if the relation does not hold on it, or would change nothing."""
    plain = data.settings.keys() <= {"criterion", "max_depth", "min_samples_leaf"}
    if not plain or data.folds or any(None in feature.cells for feature in data.features):
        return None
    return RELATIONS[rule][0](replace(data, queries=[]))


def compared(rule: str, trees: tuple[Followed, Followed], sources: Sequence[int]) -> Finding:
    """Compare two trees' leaves. A difference is wrong unless a tie or rounding may explain it."""
    before, after = _leaves(trees[0], range(max(sources) + 1)), _leaves(trees[1], sources)
    if before == after:
        return Finding(rule, "exact", "same-leaves", "")
    inexact = {
        verdict
        for tree in trees
        for checked, verdict in +tree.case.report.checks
        if checked.startswith(_DECISIONS)
    } - {"exact", "wrong"}
    if any(each.key in _OPEN_RULES for tree in trees for each in tree.case.report.rule_costs):
        inexact.add("tie")
    message = f"With {RELATIONS[rule][1]}, the rows fall into other leaves"
    if not inexact:
        return Finding(rule, "wrong", "other-leaves", f"{message}.", str(after), str(before))
    if "unchecked" in inexact:
        return Finding(
            rule, "unchecked", "other-leaves", f"{message}, after an unchecked decision."
        )
    verdict: Verdict = "tie" if inexact == {"tie"} else "rounding"
    return Finding(rule, verdict, "other-leaves", f"{message}, which a near tie may explain.")


def _leaves(tree: Followed, sources: Sequence[int]) -> list[list[int]]:
    """The original rows in each leaf, counted from 1."""
    return sorted(sorted({sources[row] + 1 for row in tree.rows(leaf)}) for leaf in tree.leaves)


def successors(data: CaseData) -> Iterator[tuple[str, CaseData]]:
    """Cases that each differ from the one before in one named part [protocol.history].

    Only rows near the middle change, and sums stay the same, since a cache key may use either.
    """
    n, y = data.n_rows, data.targets[0]
    if data.weights:
        by_weight = sorted(range(n), key=y.__getitem__)
        weights = dict(zip(by_weight, sorted(data.weights), strict=True))
        yield "weights", (data := replace(data, weights=[weights[row] for row in range(n)]))
        yield "weights", (data := replace(data, weights=None))
    if len(data.settings) > 1:
        yield "settings", (data := replace(data, settings={"criterion": data.criterion}))
    # Exchanging two rows of different targets changes the tree, and keeps it small.
    middle, exchange = n // 2, list(range(n))
    other = min(range(n), key=lambda row: (y[row] == y[middle], abs(row - middle)))
    exchange[middle], exchange[other] = other, middle
    yield "values", (data := replace(data, features=data.take(exchange).features))
    yield "targets", (data := replace(data, targets=data.take(exchange).targets))
    yield "order of rows", (data := data.take(exchange))
    queries = data.queries and [row[::-1] for row in data.queries]
    yield (
        "order of columns",
        (data := replace(data, features=data.features[::-1], queries=queries)),
    )
    if n > 1:
        yield "number of rows", data.take(range(n - 1 - n // 8))


def unrelated(data: CaseData) -> CaseData:
    """A table of another shape, to displace whatever the library cached from the last one."""
    y = [0, 1, 1] if data.has_classes else [1.0, 2.0, 2.0]
    return CaseData(features_of([range(3)]), [y], {"criterion": data.criterion}, queries=[])
