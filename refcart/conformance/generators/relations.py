"""Changes to a table that must not change how its rows are divided."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding, Verdict
from refcart.conformance.generators.draft import Draft

_DECISIONS = ("split.", "stop.", "grow.", "missing.", "prune.")
_MOST_REPEATS = 5
_OPEN_RULES = ("abandons_columns", "splits_pure", "sorted_levels", "max_bins", "leaf_count")
"""The rules of a dialect that leave a choice, or that depend on how the table is written."""


class Changed(NamedTuple):
    draft: Draft
    sources: list[int]
    """The original row of each of its rows."""


def _rows(draft: Draft) -> Changed:
    """[relation.rows]"""
    order = list(reversed(range(draft.n_rows)))
    return Changed(draft.take(order), order)


def _columns(draft: Draft) -> Changed | None:
    """[relation.columns]"""
    reverse = replace(draft, features=draft.features[::-1])
    return Changed(reverse, list(range(draft.n_rows))) if len(draft.features) > 1 else None


def _repeats(draft: Draft) -> Changed | None:
    """[relation.repeats]"""
    if not draft.weights or draft.settings.keys() & {"min_samples_leaf", "min_samples_split"}:
        return None
    if any(weight not in range(1, _MOST_REPEATS + 1) for weight in draft.weights):
        return None
    order = [row for row, weight in enumerate(draft.weights) for _ in range(int(weight))]
    return Changed(replace(draft.take(order), weights=None), order)


def _targets(draft: Draft) -> Changed | None:
    """[relation.targets] Small whole targets keep 7 - 3y exact."""
    if not draft.criterion_class.by_distance:
        return None
    if any(y % 1 or abs(y) > 2**20 for output in draft.targets for y in output):
        return None
    targets = [[7 - 3 * y for y in output] for output in draft.targets]
    return Changed(replace(draft, targets=targets), list(range(draft.n_rows)))


RELATIONS: dict[str, tuple[Callable[[Draft], Changed | None], str]] = {
    "relation.rows": (_rows, "the rows in reverse order"),
    "relation.columns": (_columns, "the columns in reverse order"),
    "relation.repeats": (_repeats, "each row repeated as often as its weight says"),
    "relation.targets": (_targets, "y replaced by 7 - 3y"),
}


def changed_for(rule: str, draft: Draft) -> Changed | None:
    """None where the relation does not hold, or would change nothing."""
    plain = draft.settings.keys() <= {"criterion", "max_depth", "min_samples_leaf"}
    if not plain or draft.folds or any(None in feature.cells for feature in draft.features):
        return None
    return RELATIONS[rule][0](replace(draft, queries=[]))


def compared(rule: str, trees: tuple[Followed, Followed], sources: list[int]) -> Finding:
    """Leaves that differ are wrong only if neither audit saw a decision that could go two ways."""
    before, after = _leaves(trees[0], list(range(max(sources) + 1))), _leaves(trees[1], sources)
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


def _leaves(tree: Followed, sources: list[int]) -> list[list[int]]:
    """The original rows in each leaf, counted from 1."""
    leaves = (tree.rows(index) for index in tree.order if not tree.shape[index])
    return sorted(sorted({sources[row] + 1 for row in rows}) for rows in leaves)
