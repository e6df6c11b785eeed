"""The topics, with the size of table and the settings that suit each [exercise.topics]."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from refcart.worked.exercises.draft import QuizDraft
from refcart.worked.exercises.growing import one_split, whole_tree
from refcart.worked.exercises.pruning import pruning, se_rule
from refcart.worked.exercises.stories import TableSize


class Topic(NamedTuple):
    title: str
    pose: Callable[[QuizDraft, Random], None]
    classification: tuple[TableSize, dict[str, Any]]
    """The size of the table, and the settings of the fit. Likewise for `regression`."""
    regression: tuple[TableSize, dict[str, Any]]
    shows_table: bool = True


_BY_ERRORS = {"prune_risk": "misclassification"}
TOPICS = {
    "split": Topic(
        "Choosing a split",
        one_split,
        (TableSize((8, 10, 10, 12), 1, 1, 3), {"max_depth": 1}),
        (TableSize((8,), 1, 1, 3), {"max_depth": 1}),
    ),
    "tree": Topic(
        "Growing a tree",
        whole_tree,
        (TableSize((10, 12), 2, 1, 4), {}),
        (TableSize((8,), 1, 1, 4), {"max_depth": 2}),
    ),
    "pruning": Topic(
        "Cost-complexity pruning",
        pruning,
        (TableSize((25, 40, 50), 2, 2, 6), {"max_leaf_nodes": 5, **_BY_ERRORS}),
        (TableSize((10, 20), 2, 2, 6), {"max_leaf_nodes": 4}),
        shows_table=False,
    ),
    "1se": Topic(
        "The 1-SE rule",
        se_rule,
        (TableSize((40, 50), 2, 2, 6), {"max_leaf_nodes": 10, **_BY_ERRORS}),
        (TableSize((20, 25), 2, 2, 6), {"max_leaf_nodes": 6}),
        shows_table=False,
    ),
}
