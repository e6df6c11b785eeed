"""How much of the working is wanted."""

from dataclasses import dataclass

USUAL_STAGES = ("grow", "prune", "select")
STAGES = (*USUAL_STAGES, "importances", "multiway")

MOST_LISTED = 40
"""A list of nodes, candidates, links or trees that is longer than this is abridged."""


@dataclass(frozen=True)
class Scope:
    """Once checked, columns are indices. With no nodes or steps, the default ones are shown."""

    stages: tuple[str, ...]
    nodes: tuple[int, ...]
    steps: tuple[int, ...]
    columns: tuple[int, ...]
    """Every candidate on these columns is listed, however many there are."""
    full: bool
    """Nothing is abridged."""
    where: tuple[str, ...]
    """Conditions on the rows of a multiway split."""

    def fits(self, count: int, most: int = MOST_LISTED) -> bool:
        """Whether a list of this length is given whole."""
        return self.full or count <= most
