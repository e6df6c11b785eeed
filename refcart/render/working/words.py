"""The words of a solution: the symbols of Breiman's book, or the words that courses use."""

from dataclasses import dataclass

from refcart.cart.criteria.base import Criterion
from refcart.errors import one_of

_NAMES = ("book", "course", "rpart", "sklearn")


@dataclass(frozen=True)
class Words:
    """`rpart` and `sklearn` use the course's words, and add what that library prints."""

    name: str = "book"

    def __post_init__(self) -> None:
        one_of("words", self.name, _NAMES)

    @classmethod
    def of(cls, name: str | None, like: str | None) -> "Words":
        """The words that are named; by default, those of the library that the fit is `like`."""
        return cls(name if name is not None else like or "book")

    def impurity(self, criterion: type[Criterion]) -> str:
        """The impurity's symbol in a formula: `r`, or `Gini`."""
        return "r" if self.name == "book" else criterion.measured_by().symbol or "Impurity"

    def impurity_name(self, criterion: type[Criterion]) -> str:
        """The impurity's name in a picture: `MSE`, or scikit-learn's `squared_error`."""
        measure = criterion.measured_by()
        return measure.name if self.name == "sklearn" else measure.symbol or measure.name

    @property
    def decrease(self) -> str:
        """The decrease's symbol in a formula."""
        return "Δr" if self.name == "book" else "gain"

    @property
    def decrease_noun(self) -> str:
        """The decrease's name in a sentence."""
        return "decrease" if self.name == "book" else "gain"

    def product(self, left: str, right: str) -> str:
        """Multiply two symbols: `p(t) r(t)`, but `p(t) · Gini(t)`."""
        return f"{left} {right}" if self.name == "book" else f"{left} · {right}"
