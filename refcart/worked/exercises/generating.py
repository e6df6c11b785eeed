"""The search for a table that suits a topic, and its marking scheme [exercise.search]."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from refcart import limits
from refcart.cart.fitting import Fit, fit_table
from refcart.cart.settings import Settings, criterion_named, default_criterion, task_of
from refcart.data.table import Table, Task, is_missing
from refcart.errors import InputError, LimitError, one_of
from refcart.exact import Number
from refcart.worked.claims_file import ClaimsFile, read_table_of
from refcart.worked.exercises.draft import (
    QuizDraft,
    UnsuitableTable,
    cell_text,
    is_friendly,
    model_answer,
    places_for,
)
from refcart.worked.exercises.stories import STORIES, CellsByColumn, made_up
from refcart.worked.exercises.topics import TOPICS, Topic
from refcart.worked.sources import Source

CRITERIA = ("gini", "entropy", "squared_error")

_TRIES = 1500
_TRIES_ON_A_TEACHERS_TABLE = 40
_FOLDS = 5
_FEWEST_ROWS = 5


@dataclass(frozen=True, kw_only=True)
class QuizRequest:
    topic: str
    seed: int
    variant: int | None = None
    criterion: str = "gini"
    rows: int | None = None
    max_depth: int | None = None
    ties: bool = False
    precision: int | None = None
    table: Table | None = None
    """The teacher's own table, if it is not to be made up."""

    def __post_init__(self) -> None:
        one_of("topic", self.topic, TOPICS)
        one_of("criterion", self.criterion, CRITERIA)
        least = {"seed": 0, "variant": 1, "rows": _FEWEST_ROWS, "max_depth": 1, "precision": 1}
        for name, lowest in least.items():
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < lowest):
                raise InputError(
                    f"{name} must be a whole number of at least {lowest}, not {value!r}."
                )
        if self.max_depth is not None and self.topic != "tree":
            raise InputError("max_depth is for the topic tree.")
        if self.table is not None:
            _check_own_table(self.table, self.rows)
        count = self.rows or (self.table.n_rows if self.table else 0)
        by_hand = TOPICS[self.topic].shows_table or self.table is None
        most = limits.EXERCISE_ROWS if by_hand else limits.EXERCISE_ROWS_UNSEEN
        if count > most:
            raise LimitError(
                f"An exercise on this topic may have {most:,} rows, not {count:,}. "
                "Say how many to draw with --rows."
            )

    @classmethod
    def of(
        cls, seed: int | None, criterion: str | None, table: Table | None, **others: Any
    ) -> "QuizRequest":
        """Make a request. By default the seed is new, and the criterion suits the table."""
        seed = secrets.randbelow(10**9) if seed is None else seed
        criterion = criterion or default_criterion(table.task if table else "classification")
        return cls(seed=seed, criterion=criterion_named(criterion), table=table, **others)

    @property
    def task(self) -> Task:
        return task_of(self.criterion)


def _check_own_table(table: Table, rows: int | None) -> None:
    if len(table.targets) > 1 or table.weights is not None:
        raise InputError("An exercise has one target, and no weights.")
    for column, cells in zip(table.columns, table.X, strict=True):
        if is_missing(cells).any():
            raise InputError(f"{column.name} has missing cells, and an exercise has none. Drop it.")
        if len(column.levels) > limits.EXERCISE_LEVELS:
            raise LimitError(
                f"{column.name} has {len(column.levels):,} levels, and an exercise may have "
                f"{limits.EXERCISE_LEVELS}. Drop it."
            )
    if rows is not None and rows > table.n_rows:
        raise InputError(f"The table has {table.n_rows} rows, so {rows} cannot be drawn from it.")


@dataclass(frozen=True)
class Quiz:
    request: QuizRequest
    subject: str
    """What the rows are."""
    rows: CellsByColumn
    draft: QuizDraft
    precision: int
    warnings: list[str]

    @property
    def topic(self) -> Topic:
        return TOPICS[self.request.topic]

    def scheme(self) -> dict[str, Any]:
        """The keys of a claims file that holds its own rows."""
        request, fit = self.request, self.draft.fit
        keys: dict[str, Any] = {"title": self.topic.title, "precision": self.precision}
        keys |= {} if request.variant is None else {"variant": request.variant}
        keys |= {"follow_through": 1, "criterion": request.criterion}
        keys |= {"log_base": 2} if request.criterion == "entropy" else {}
        keys |= {"classes": list(map(str, fit.unpruned.classes))} if self.draft.has_classes else {}
        if self.topic.shows_table:
            depth = fit.settings.max_depth if request.topic == "tree" else None
            keys |= {} if depth is None else {"max_depth": depth}
            keys |= _table_keys(self.rows, request.table)
        elif fit.settings.prune_risk:
            keys["prune_risk"] = fit.settings.prune_risk
        claims = [
            {"id": f"q{number}", "marks": 1, **claim, "printed": self._printed(answer)}
            for number, (claim, answer, _) in enumerate(self.draft.asked, 1)
        ]
        return keys | self.draft.keys | {"claim": claims}

    def _printed(self, answer: Any) -> Any:
        return model_answer(answer, self.precision) if isinstance(answer, Number) else answer


def _table_keys(rows: CellsByColumn, own: Table | None) -> dict[str, Any]:
    keys: dict[str, Any] = {"target": list(rows)[-1], "data": rows}
    if own is None:
        return keys
    columns = (*own.columns, *own.targets)
    ordered = (column for column in own.columns if column.kind == "ordered")
    declared = {
        "as_categorical": [column.name for column in columns if column.kind == "categorical"],
        "order": {c.name: [cell_text(c, k) for k in range(len(c.levels))] for c in ordered},
    }
    return keys | {"na": []} | {name: value for name, value in declared.items() if value}


def generate_quiz(request: QuizRequest) -> Quiz:
    """Draw tables until one has no fault, or else keep the one whose faults matter least."""
    random = Random(f"{request.topic} {request.seed} {request.variant or 1}")
    best: tuple[tuple[bool, ...], str, CellsByColumn, QuizDraft] | None = None
    reason = ""
    for subject, rows in _tables(request, random):
        try:
            draft = QuizDraft(_fitted(request, rows, random))
            TOPICS[request.topic].pose(draft, random)
        except UnsuitableTable as error:
            reason = str(error)
            continue
        faults = _faults(request, draft)
        if best is None or faults < best[0]:
            best = faults, subject, rows, draft
        if not any(faults):
            break
    if best is None:
        raise InputError(f"No exercise on {request.topic} can be set on this table. {reason}")
    faults, subject, rows, draft = best
    precision = request.precision or places_for(draft.numbers)
    return Quiz(request, subject, rows, draft, precision, [*_warnings(request, faults)])


def _faults(request: QuizRequest, draft: QuizDraft) -> tuple[bool, ...]:
    """Whether the ties are not as asked, a choice is unclear, and a number is awkward.

    The most serious comes first. The numbers of a teacher's table are never held against it.
    """
    is_summed = request.task == "regression" and TOPICS[request.topic].shows_table
    # Sums of squares seldom tie, so a search for a tie must be less choosy.
    places = 1 if is_summed and not request.ties else 3
    friendly = all(is_friendly(number, places, not is_summed) for number in draft.numbers)
    friendly &= all(is_friendly(number, places, draft.has_classes) for number in draft.steps)
    return draft.has_tie != request.ties, not draft.is_clear, not friendly and not request.table


def _warnings(request: QuizRequest, faults: tuple[bool, ...]) -> Iterator[str]:
    has_other_ties, is_unclear, is_awkward = faults
    if has_other_ties and request.ties:
        yield "There is no tie, though one was asked for."
    elif has_other_ties:
        yield "Some choices tie. Each of the tied answers gets the marks."
    if is_unclear and not request.table:
        yield "A choice is close or trivial. Try another number of rows."
    if is_awkward:
        yield "Some numbers are awkward to work by hand. Try another number of rows."


def _tables(request: QuizRequest, random: Random) -> Iterator[tuple[str, CellsByColumn]]:
    if (own := request.table) is not None:
        varies = request.rows not in (None, own.n_rows) or request.topic == "1se"
        for _ in range(_TRIES_ON_A_TEACHERS_TABLE if varies else 1):
            drawn = sorted(random.sample(range(own.n_rows), request.rows or own.n_rows))
            yield "rows", _rows_of(own.take(np.array(drawn)))
        return
    story, (size, _) = random.choice(STORIES), getattr(TOPICS[request.topic], request.task)
    size = size._replace(rows=[request.rows]) if request.rows else size
    for _ in range(_TRIES):
        yield story.subject, made_up(story, size, request.task, random)


def _rows_of(table: Table) -> CellsByColumn:
    pairs = zip((*table.columns, *table.targets), (*table.X, *table.y), strict=True)
    return {c.name: [cell_text(c, cell) for cell in cells.tolist()] for c, cells in pairs}


def _fitted(request: QuizRequest, rows: CellsByColumn, random: Random) -> Fit:
    fit = _fit(request, rows, random)
    if request.task == "regression" and request.table is None and request.topic != "1se":
        _make_means_whole(fit, list(rows.values())[-1], random)
        fit = _fit(request, rows, random)
    return fit


def _fit(request: QuizRequest, rows: CellsByColumn, random: Random) -> Fit:
    """Fit the rows, read just as the scheme will read them."""
    file = read_table_of(ClaimsFile, _table_keys(rows, request.table))
    table = Source(file, Path()).table(request.task)
    given = {"criterion": request.criterion, **getattr(TOPICS[request.topic], request.task)[1]}
    settings = Settings.of(given | ({"max_depth": request.max_depth} if request.max_depth else {}))
    folds = min(_FOLDS, table.n_rows) if request.topic == "1se" else None
    search = "plain" if table.n_rows <= limits.EXERCISE_ROWS else "fast"
    return fit_table(table, settings, folds=folds, seed=random.randrange(10**6), search=search)


def _make_means_whole(fit: Fit, targets: list[Any], random: Random) -> None:
    """Make each leaf's mean a whole number, by adding 1 to a few of its targets."""
    for node in fit.unpruned.nodes:
        if node.is_leaf:
            rows = node.measured.rows.tolist()
            for row in random.sample(rows, -sum(targets[row] for row in rows) % len(rows)):
                targets[row] += 1
