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
    classification: TableSize
    regression: TableSize
    settings: dict[str, dict[str, Any]]
    """The settings of the fit, for each task."""
    shows_table: bool = True


_BY_ERRORS = {"prune_risk": "misclassification"}
TOPICS = {
    "split": Topic(
        "Choosing a split",
        one_split,
        TableSize((8, 10, 10, 12), 1, 1, 3),
        TableSize((8,), 1, 1, 3),
        {"classification": {"max_depth": 1}, "regression": {"max_depth": 1}},
    ),
    "tree": Topic(
        "Growing a tree",
        whole_tree,
        TableSize((10, 12), 2, 1, 4),
        TableSize((8,), 1, 1, 4),
        {"classification": {}, "regression": {"max_depth": 2}},
    ),
    "pruning": Topic(
        "Cost-complexity pruning",
        pruning,
        TableSize((25, 40, 50), 2, 2, 6),
        TableSize((10, 20), 2, 2, 6),
        {
            "classification": {"max_leaf_nodes": 5, **_BY_ERRORS},
            "regression": {"max_leaf_nodes": 4},
        },
        shows_table=False,
    ),
    "1se": Topic(
        "The 1-SE rule",
        se_rule,
        TableSize((40, 50), 2, 2, 6),
        TableSize((20, 25), 2, 2, 6),
        {
            "classification": {"max_leaf_nodes": 10, **_BY_ERRORS},
            "regression": {"max_leaf_nodes": 6},
        },
        shows_table=False,
    ),
}
