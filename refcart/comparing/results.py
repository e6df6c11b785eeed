"""What a comparison found, and its JSON document."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from refcart.display import Displayed
from refcart.errors import VerdictError, one_of
from refcart.formats.documents import Document, Name
from refcart.formats.files import FORMAT

Kind: TypeAlias = Literal[
    "leaf values", "float32 input", "double input", "missing values", "labels"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
Outcome: TypeAlias = Literal["same", "rounding", "different"]
Method: TypeAlias = Literal["proof", "probes"]
FAILING: tuple[Outcome, ...] = ("rounding", "different")


@dataclass(frozen=True)
class Difference:
    """One kind of difference, shown on a row that was run through both sides [compare.kinds]."""

    kind: Kind | Literal["rounding"]
    message: str
    row: list[Any]
    predictions: tuple[Any, Any]
    """The model's and the other's: a number, a list of them, a label, or the text of an error."""
    labels: tuple[Any, Any] | None
    touched: int | None
    """On how many of the given rows the two differ in this way. None if no rows were given."""
    where: str | None = None


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Whether two models are the same function, and how that was decided."""

    method: Method
    differences: list[Difference]
    rounding: Difference | None
    """The widest gap that the declared casts explain, if there is one."""
    columns: list[str]
    sides: tuple[str, str]
    """What each side is, and what ran it."""
    covered: str
    notes: list[str]
    n_rows: int | None
    n_probes: int

    @property
    def same(self) -> bool:
        """True also where they differ by rounding alone."""
        return not self.differences

    @property
    def verdict(self) -> Outcome:
        return "different" if self.differences else "rounding" if self.rounding else "same"

    def passes(self, fail_on: str = "different") -> bool:
        one_of("verdict to fail on", fail_on, FAILING)
        return self.verdict not in (fail_on, "different")

    def raise_for_verdict(self, fail_on: str = "different", *, strict: bool = False) -> None:
        """Raise VerdictError if the verdict is `fail_on` or worse. `strict` asks for a proof."""
        if not self.passes(fail_on):
            raise VerdictError(str(self))
        if strict and self.method != "proof":
            raise VerdictError(f"A proof was asked for, and there is none.\n{self}")

    def __repr__(self) -> str:
        kinds = "".join(f", {each.kind}" for each in self.differences)
        return f"<Comparison: {self.verdict} by {self.method}{kinds}>"


_Prediction: TypeAlias = Name | list[Name | None] | None


class DifferenceDocument(Document, kw_only=True):
    kind: Literal[Kind, "rounding"]
    message: str
    row: list[Name | None]
    predictions: tuple[_Prediction, _Prediction]
    labels: tuple[Name | None, Name | None] | None
    touched: int | None
    where: str | None


class ComparisonDocument(Document, kw_only=True):
    """What `refcart compare --json` prints. A missing value is null."""

    format: int
    passed: bool
    same: bool
    verdict: Outcome
    method: Method
    differences: list[DifferenceDocument]
    rounding: DifferenceDocument | None
    columns: list[str]
    sides: tuple[str, str]
    covered: str
    notes: list[str]
    n_rows: int | None
    n_probes: int


def comparison_document(found: Comparison, passed: bool) -> ComparisonDocument:
    derived = {"format": FORMAT, "passed": passed, "same": found.same, "verdict": found.verdict}
    return msgspec.convert(_plain(asdict(found)) | derived, ComparisonDocument)


def _plain(value: Any) -> Any:
    """The value as JSON can hold it: NaN is null, and an infinity or another object is text."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, Name | None) else str(value)
