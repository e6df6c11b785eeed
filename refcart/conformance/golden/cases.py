"""The golden cases, as golden/README.md describes them."""

from pathlib import Path

from refcart.errors import InputError
from refcart.formats.details import LinkStrength
from refcart.formats.documents import Answer, Case, SplitDocument
from refcart.formats.files import read_document
from refcart.resources import GOLDEN

CASES = GOLDEN / "cases"


class GoldenCase(Case, kw_only=True):
    """A case with its exact answer."""

    source: str | None = None
    doubles: bool
    """Every number of the input is a double. Only such a case may be sent to an adapter."""
    tie_free: bool
    float_safe: bool
    expected: Answer
    optimal_splits: list[list[SplitDocument]]
    """For each node of T_max."""
    links: list[list[LinkStrength]]
    """For each step of the path."""
    surrogate_importances: list[str] | None = None


def golden_cases(folder: Path = CASES) -> list[GoldenCase]:
    """Every case, in order of name."""
    paths = sorted(folder.glob("*.json"), key=lambda path: path.stem)
    if not paths:
        raise InputError(f"There are no golden cases in {folder}. `refcart golden` writes them.")
    return [read_document(path, GoldenCase) for path in paths]
