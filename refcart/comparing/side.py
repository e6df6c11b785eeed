"""One of the two models that are compared: its trees if they can be read, and how to run it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from refcart.comparing.outputs import SideOutput, classified, output_of
from refcart.errors import InputError
from refcart.formats.ensemble import Ensemble, Floats, NotPlainTrees
from refcart.formats.ensemble_rows import InputColumns, decoded, indices_among
from refcart.libraries.file_format import Runtime
from refcart.libraries.readers import read_ensemble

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
