"""One of the two models that are compared: its trees if they can be read, and how to run it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from refcart.comparing.outputs import SideOutput, classified, joined, output_of
from refcart.errors import InputError, RefcartError
from refcart.formats.ensemble import Ensemble, Flags, Floats, NotPlainTrees
from refcart.formats.ensemble_rows import InputColumns, decoded, indices_among
from refcart.libraries.library import Runtime
from refcart.libraries.readers import ignoring_names, read_ensemble

Call: TypeAlias = Callable[[Floats, InputColumns], Any]


@dataclass(frozen=True)
class Side:
    name: str
    ensemble: Ensemble | None = None
    """The function that it computes, if that can be read."""
    splits: Ensemble | None = None
    """Trees that have its splits, though they may not be all of its function."""
    classes: Sequence[Any] | None = None
    width: int | None = None
    names: Sequence[str] | None = None
    why_unreadable: str = ""
    program: str | None = None
    """What runs it."""
    calls: Sequence[Call] = ()
    """Ways to pass it rows. The first that works is used."""
    has_labels: bool = False
    """Whether its labels are its own, and not the indices of classes."""
    has_shares: bool = True
    """False for a classifier that has only labels. Its trees then give each a share of 1."""
    integer_columns: frozenset[int] = frozenset()
    never_missing: frozenset[int] = frozenset()
    """The columns for which it does not say where a missing value goes."""
    notes: Sequence[str] = ()
    stopped_early: "Side | None" = None
    """The same file with only the rounds up to its best, as some programs read it."""

    @classmethod
    def of(cls, name: str, trees: Ensemble, **fields: Any) -> "Side":
        return cls(name, trees, trees, trees.classes, trees.n_columns, trees.names, **fields)

    @classmethod
    def read(cls, name: str, model: Any, **fields: Any) -> "Side":
        """A side with the model's trees, or with the reason why they cannot be read."""
        try:
            return cls.of(name, read_ensemble(model), **fields)
        except NotPlainTrees as error:
            return cls(name, why_unreadable=str(error), **fields)

    @property
    def title(self) -> str:
        return self.name + (f", run by {self.program}" if self.program else "")

    @property
    def n_trees(self) -> int | None:
        return len(self.ensemble.predicting) if self.ensemble else None

    def run_by(self, runtime: Runtime) -> "Side":
        def call(rows: Floats, columns: InputColumns) -> SideOutput:
            rows = rows.copy()
            for j, levels in self.splits.categories.items() if self.splits else ():
                rows[:, j] = decoded(rows[:, j], indices_among(columns.levels[j], levels), np.nan)
            predicted = runtime.predict(rows, columns, self.splits)
            if runtime.gives_labels:
                return output_of(predicted, len(rows))
            output = classified(np.asarray(predicted, float).reshape(len(rows), -1), self.classes)
            return output if self.has_shares else output._replace(values=None)

        return replace(
            self,
            program=runtime.title,
            calls=[call],
            width=runtime.width,
            names=runtime.names or self.names,
            integer_columns=runtime.integer_columns,
        )

    def run_by_refcart(self, why: str = "") -> "Side":
        """`why` says why its own library does not run it [compare.running]."""
        if (trees := self.ensemble) is None:
            raise InputError(f"{self.name} cannot be compared. {self.why_unreadable} {why}".strip())
        runtime = Runtime(
            "refcart's own reading of it",
            lambda rows, *_: trees.linked(trees.scores(rows)),
            self.width,
        )
        return replace(self.run_by(runtime), notes=[*self.notes, why] if why else self.notes)


class SideRunner:
    """Runs a side by the first of its calls that works on some sample rows."""

    def __init__(self, side: Side, columns: InputColumns, sample: Floats) -> None:
        self.side, self._columns, errors = side, columns, []
        self.error: str | None = None
        """The error that it raised on rows with missing values, if any."""
        for call in side.calls:
            try:
                self._blank = self._called(call, sample).take([0])
            except Exception as error:  # The user's code may raise anything.
                errors.append(error)
            else:
                self._call = call
                return
        # With levels that are text, the first call is not really tried.
        first = errors[1] if columns.levels and errors[1:] else errors[0]
        raise self._failure(first) from first

    def _called(self, call: Call, rows: Floats) -> SideOutput:
        # With three rows or more, a list of a session's outputs is not taken for one of rows.
        padded = rows if len(rows) > 2 else rows[[0, -1, -1]]
        with ignoring_names():
            return output_of(call(padded, self._columns), len(padded)).take(slice(len(rows)))

    def _failure(self, error: Exception) -> RefcartError:
        return InputError(f"Cannot run {self.side.name} on these rows. {_text(error)}")

    def __call__(self, rows: Floats) -> tuple[SideOutput, Flags]:
        """The predictions, and which rows were refused for their missing values."""
        has_nan = np.asarray(np.isnan(rows).any(axis=1))
        parts, refused = [self._blank.take(slice(0))], has_nan & False
        for is_nan in (False, True):
            if not len(own := rows[has_nan == is_nan]):
                continue
            try:
                parts.append(self._called(self._call, own))
            except Exception as error:
                if not is_nan:
                    raise self._failure(error) from error
                self.error, refused = _text(error), has_nan
                parts.append(self._blank.take([0] * len(own)))
        return joined(parts).take(np.argsort(np.argsort(has_nan, kind="stable"))), refused

    def predicted(self, rows: Floats) -> Any:
        """For each row, its numbers, or else its label."""
        values, labels = self(rows)[0]
        return np.reshape(labels, (-1, 1)) if values is None else values  # type: ignore[arg-type]


def _text(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
