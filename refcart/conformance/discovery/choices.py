"""Probes for the dialect keys that have a few values. The audit says which value fits.

Each probe has a table that tells the values apart. It also has controls, on which a bug that
happens to give the same answer on the first table fits no value.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from refcart.conformance.discovery.prober import (
    CLASSES,
    REGRESSION,
    UNREADABLE,
    CannotTell,
    Keys,
    Prober,
    table,
)
from refcart.conformance.generators.case_data import CaseData

GROWTH = (
    *("split.optimal", "split.min-samples-leaf", "split.admissible"),
    *("stop.", "grow.", "prune.subtree"),
)
"""The rules by which a node is split or left a leaf."""


class ChoicePoint(NamedTuple):
    rules: tuple[str, ...]
    """Findings under other rules say nothing about it."""
    values: Sequence[tuple[Keys, str]]
    """Every value but the default, the strictest first, each with a sentence of evidence."""
    tables: Sequence[CaseData]
    """Each is sent for every task that is offered, unless it needs something that is not."""
    by_task: dict[str, Sequence[CaseData]] = {}  # noqa: RUF012

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for keys, _ in self.values for key in keys))

    def probe(self, prober: Prober) -> None:
        problems, departures = [], []
        for task in prober.criteria:
            for data in (*self.tables, *self.by_task.get(task, ())):
                with suppress(*UNREADABLE):
                    problem = prober.problem(data, task)
                    departures += prober.departures(problem, self.rules, {})
                    problems.append(problem)
        if not problems:
            raise CannotTell
        if not departures:
            return
        for keys, evidence in self.values:
            if not any(prober.departures(each, self.rules, keys) for each in problems):
                prober.declare(keys, evidence)
                return
        said = f"No value fits its probes. With the default: {departures[0].message}"
        prober.evidence[self.keys[0]] = said


def _both_ways(
    x: list[float | None], y: list[int], weights: list[int] | None = None, **settings: Any
) -> list[CaseData]:
    """A table and its mirror image, so that a bias to one side fits no value."""
    return [table(own, y, weights, **settings) for own in (x, [c and -c for c in x])]


THRESHOLD = ChoicePoint(
    ("split.threshold",),
    [
        ({"threshold": "lower"}, "It cuts between 0 and 8 on one of those values, and not at 4."),
        ({"threshold": "upper"}, "It cuts between 0 and 8 at 8, and not at 4."),
        ({"threshold": "any"}, "A threshold lay in its gap, but at neither the middle nor an end."),
    ],
    [
        table([0, 8], [0, 1]),
        table([-6, 2], [1, 0]),
        table([1 / 7, 2 / 3], [0, 1]),
        table([[0, 0, 1, 1, 1], [0, 8, 2, 2, 11]], [0, 1, 3, 3, 3]),
    ],
)

_XOR = [[0, 0, 1, 1], [0, 1, 0, 1]]

ZERO_GAIN = ChoicePoint(
    GROWTH,
    [({"zero_gain": "stop"}, "It leaves XOR a leaf, where no first split gains anything.")],
    [table(_XOR, [0, 1, 1, 0])],
)
PURE_NODES = ChoicePoint(
    ("stop.pure",),
    [({"splits_pure": True}, "It splits rows that all have the same target.")],
    [table([*range(len(y))], y) for y in ([3, 3, 3, 0], [1] * 7 + [0] * 5, [0] * 6 + [7] * 3)],
)

_ONE_LABEL = table([0, 0, 0, 1, 1], [0, 0, 1, 0, 0])
_BY_ERRORS = "It prunes a split that lowers the impurity and leaves as many errors."

PRUNING = ChoicePoint(
    ("stop.", "prune."),
    [
        ({"prune_risk": "misclassification"}, _BY_ERRORS),
        ({"always_prunes": True}, "With no α, it removes a split that lowers no risk."),
        (
            {"prune_risk": "misclassification", "always_prunes": True},
            f"{_BY_ERRORS[:-1]}, even with no α.",
        ),
    ],
    [table([0, 0, 1, 1], [0, 1, 0, 1])],
    {
        CLASSES: [
            _ONE_LABEL,
            _ONE_LABEL.with_settings(ccp_alpha=2**-7),
            _ONE_LABEL.with_settings(cp=2**-4),
        ]
    },
)
CP_STOP = ChoicePoint(
    ("stop.", "prune.subtree"),
    [
        (
            {"cp_stop": "estimate"},
            "At cp = 0.3125 it leaves y = 1, 3, 0, 2 a leaf, as rpart's estimate does.",
        )
    ],
    [],
    {
        REGRESSION: [
            table([0, 1, 2, 3], y, **{name: cp * risk if name == "ccp_alpha" else cp})
            for name in ("cp", "ccp_alpha")
            # A program that stops wherever one split gains too little fails on the second.
            for y, cp, risk in (([1, 3, 0, 2], 5 / 16, 5 / 4), ([0, 4, 4, 0], 3 / 8, 4))
        ]
    },
)
LEAF_SIZE = ChoicePoint(
    GROWTH,
    [
        (
            {"leaf_size": "after_search"},
            "Where the best cut leaves a child too small, it tries no other.",
        )
    ],
    [
        data
        for y in ([0, 0, 1, 1, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1, 1])
        for data in _both_ways([*range(8)], y, min_samples_leaf=3)
    ],
)
SIZES = ChoicePoint(
    GROWTH,
    [
        ({"limits": "weight"}, "A row of weight 3 counts as three rows in its limits."),
        ({"leaf_count": "hessian"}, "A row counts in a leaf by its share of the node's weight."),
    ],
    [
        table([0, 1, 2, 3], [0, 1, 1, 1], [3, 3, 3, 3], min_samples_leaf=2),
        table([0, 1, 2, 3], [1, 1, 1, 0], [1, 1, 1, 3], min_samples_leaf=2),
        *_both_ways([0, 1, 2, 3], [1, 1, 1, 0], [1, 1, 1, 1], min_samples_leaf=2),
        table([0, 1], [0, 1], [2, 2], min_samples_split=3),
    ],
)

_COUNT = {"count": "count in a node's size", "keep": "count in every size, a leaf's too"}

ZERO_WEIGHT = ChoicePoint(
    (*GROWTH, "split.threshold", "node.rows"),
    [
        *(({"zero_weight": key}, f"Rows of weight zero {does}.") for key, does in _COUNT.items()),
        ({"zero_weight_cuts": True}, "A row of weight zero moves a threshold."),
        *(
            (
                {"zero_weight": key, "zero_weight_cuts": True},
                f"Rows of weight zero move a threshold, and {does}.",
            )
            for key, does in _COUNT.items()
        ),
    ],
    [
        table([0, 1, 8], [0, 0, 1], [1, 0, 1]),
        table([0, 1, 1], [0, 1, 1], [1, 1, 0], min_samples_split=3),
        table([0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1], min_samples_leaf=2),
    ],
)
MISSING = ChoicePoint(
    (*GROWTH, "missing.majority", "missing.best-side"),
    [
        (
            {"missing": "surrogate"},
            "A row that lacks the column goes with the majority, not where it fits best.",
        )
    ],
    _both_ways([1, 1, 1, 1, 2, 2, None], [0, 0, 0, 0, 1, 1, 1]),
)
UNSEEN = ChoicePoint(
    ("predict.", "missing.majority"),
    [
        (
            {"unseen": "more_rows"},
            "A missing value in a query goes to the child with more rows, not more weight.",
        ),
        ({"unseen": "any"}, "A missing value in a query follows neither the rows nor the weight."),
    ],
    [
        data
        for weights in (None, [1, 1, 5])
        for data in (
            *_both_ways([1, 1, 2], [0, 0, 1], weights),
            # Here it is the level b, which has no rows, that a split cannot place.
            *(table(levels, [0, 0, 1], weights) for levels in ("aac", "cca")),
        )
    ],
)
TIED_MAJORITY = ChoicePoint(
    ("predict.", "missing.majority"),
    [({"tied_majority": "stay"}, "Where two sides tie, a missing value stays at the inner node.")],
    [],
    {
        REGRESSION: [table([0, 1], [0, 2]), table([0, 1, None], [0, 2, 7])],
        CLASSES: [table([0, 1, None], [0, 1, 1])],
    },
)
CATEGORICAL = ChoicePoint(
    (*GROWTH, "split.one-vs-rest"),
    [({"categorical": "one_vs_rest"}, "It splits off one level where two against two is best.")],
    [
        table("abcd", y, **limit)
        for y in ([0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1])
        for limit in ({}, {"max_depth": 1})
    ],
)
SORTED_LEVELS = ChoicePoint(
    GROWTH,
    [
        (
            {"sorted_levels": True},
            "Under a leaf size it misses a subset that is no cut of the levels' order.",
        )
    ],
    [
        table("aabbcc", [0, 0, 1, 1, 0, 0], min_samples_leaf=2, **own)
        for own in ({}, {"max_depth": 1})
    ],
    {
        REGRESSION: [table("abbc", [0, 2, 2, 8], min_samples_leaf=2)],
        CLASSES: [table("aabbbbbc", [0, 0, 0, 1, 1, 1, 1, 1], min_samples_leaf=3)],
    },
)
ABANDONED_COLUMNS = ChoicePoint(
    GROWTH,
    [
        (
            {"abandons_columns": True},
            "It does not use a column below a node where that gained nothing.",
        )
    ],
    [
        table([[0, 0, 0, 0, 1, 1, 1, 1], [0, 1, 1, 1, 0, 1, 1, 1]], [0, 1, 1, 1, 1, 0, 0, 0]),
        # Here the second column gains a little at the root, so it must be used below.
        table([[0, 0, 0, 1, 1], [0, 1, 1, 0, 1]], [0, 1, 1, 0, 0]),
    ],
)
IMPORTANCE = ChoicePoint(
    ("importance.",),
    [
        (
            {"importance": "decrease"},
            "Its importances are the decreases in risk, not their shares.",
        ),
        (
            {"importance": "surrogate"},
            "Its importances are the decreases in risk times the total weight.",
        ),
    ],
    [table([0, 0, 1, 1, 1], [0, 0, 3, 3, 3])],
)
