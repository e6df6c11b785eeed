"""What a library's reproducer is given, and helpers for the reproducers that write Python."""

from typing import Any, NamedTuple

from refcart.cart.settings import task_of
from refcart.formats.documents import Dialect, Problem


class Subject(NamedTuple):
    """A finding to reproduce, and the implementation that showed it."""

    problem: Problem
    rule: str
    unpruned: bool
    """Whether the finding is in the tree before pruning."""
    name: str
    version: str
    dialect: Dialect | None

    @property
    def classifies(self) -> bool:
        return task_of(self.problem.settings["criterion"]) == "classification"

    @property
    def about_queries(self) -> bool:
        return self.rule in ("predict.route", "predict.value") and bool(self.problem.queries)

    @property
    def about_path(self) -> bool:
        return self.rule.startswith(("prune.", "select.")) and self.rule != "prune.subtree"


def numpy_array(cells: Any) -> str:
    """Python source for an array of these cells."""
    return f"np.array({cells})".replace("None", "np.nan")


def keywords(given: dict[str, Any]) -> str:
    """Python source for these keyword arguments."""
    return ", ".join(f"{name}={value!r}" for name, value in given.items())
