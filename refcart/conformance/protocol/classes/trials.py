"""Trial fits on small tables, to learn how a class is called and which criteria it has.

They choose what to test, and decide no verdict.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from refcart.cart.settings import default_criterion, task_of
from refcart.conformance.protocol.classes.calling import (
    FORMS,
    DataForm,
    guarded,
    predictions_of,
    probabilities_of,
)
from refcart.conformance.protocol.classes.parameters import (
    REQUIRED,
    SPELLINGS,
    TASK_WORDS,
    ModelMaker,
)
from refcart.conformance.protocol.messages import AdapterError, NoAnswer
from refcart.data.table import Task

Choice: TypeAlias = dict[str, Any]
"""The arguments, under refcart's names, that make a class use one criterion."""


class TrialFit(NamedTuple):
    X: list[list[Any]]
    y: list[Any]
    queries: list[list[Any]]


_ROWS = [[0, 0], [1, 1], [2, 1], [3, 0], [4, 1], [5, 0]]
PLAIN: dict[Task, TrialFit] = {
    "classification": TrialFit(_ROWS, [0, 0, 1, 1, 1, 0], _ROWS),
    "regression": TrialFit(_ROWS, [1.0, 1.0, 3.0, 3.0, 3.0, 1.0], _ROWS),
}
GINI_OR_ENTROPY = TrialFit(
    [[0, 0, 0], [0, 1, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0], [1, 1, 0], [1, 1, 1]],
    [1, 0, 0, 1, 1, 1, 1, 0],
    [[0, 0, 1]],
)
"""Every tree by Gini predicts 0 for its query, and every tree by entropy 1."""
_ONE_LEAF = [[0]] * 5 + [[1]]
_NUMBERS = TrialFit(_ONE_LEAF, [1.25, 1.25, 2.5, 4.0, 13.5, 99.0], [[0]])
"""The mode of the first five rows is 1.25, their median 2.5 and their mean 4.5."""
_LABELS = {*_NUMBERS.y, *map(int, _NUMBERS.y)}
_CLASSES = TrialFit(_ONE_LEAF, [0, 0, 1, 2, 3, 4], [[0]])

_NO_CRITERION = "no such criterion"
_USUAL = ("gini", "entropy", "squared_error")
_SHORT = 1.0
"""The seconds for a trial once the class has answered one."""


class Trials:
    def __init__(self, maker: ModelMaker, timeout: float) -> None:
        self._maker, self._timeout = maker, timeout
        self.form = self._form()
        self._timeout = min(timeout, _SHORT)

    def _predictions(self, form: DataForm, trial: TrialFit, choice: Choice) -> list[Any]:
        with guarded(self._timeout):
            model = self._maker.fitted(form, trial.X, trial.y, choice)
            values = predictions_of(form, model, trial.queries)
        if len(values) != len(trial.queries) or any(isinstance(v, list | dict) for v in values):
            count = len(trial.queries)
            raise NoAnswer("malformed", f"For {count} rows, predict gives {str(values)[:200]}.")
        return values

    def _first(self, trial: TrialFit, choice: Choice) -> Any:
        with contextlib.suppress(NoAnswer):
            return self._predictions(self.form, trial, choice)[0]
        return None

    def _form(self) -> DataForm:
        """The first form of data in which it learns a plain table, or else answers at all."""
        answering, troubles = [], []
        for form in FORMS:
            for task, choice in self._first_guesses():
                try:
                    if self._predictions(form, PLAIN[task], choice) == PLAIN[task].y:
                        return form
                    answering.append(form)
                except NoAnswer as trouble:
                    troubles.append(trouble)
            if answering and form.container == "lists" and form.row_by_row:
                break
            if any(trouble.kind == "timeout" for trouble in troubles):
                self._timeout = min(self._timeout, _SHORT)
        if answering:
            return answering[0]
        raise AdapterError(
            f"{self._maker.name} does not get through fit(X, y) and predict(X) on a plain table of "
            f"six rows, as NumPy arrays, lists or pandas frames. With arrays: {troubles[0]}"
        )

    def _first_guesses(self) -> Iterator[tuple[Task, Choice]]:
        criterion = self._maker.known.get("criterion")
        for task in PLAIN:
            for choice in self._for_task(task):
                if criterion and criterion.default is REQUIRED:
                    spellings = SPELLINGS[default_criterion(task)].split()[:3]
                    yield from ((task, choice | {"criterion": each}) for each in spellings)
                else:
                    yield task, choice

    def _for_task(self, task: Task) -> list[Choice]:
        known, classifies = self._maker.known, task == "classification"
        flags = {"classifies": classifies, "regresses": not classifies}
        choice = {meant: flag for meant, flag in flags.items() if meant in known}
        words = TASK_WORDS[task] if "task" in known else ()
        return [choice | {"task": word} for word in words] or [choice]

    def _behaviour(self, task: Task, choice: Choice) -> str | None:
        """The criterion that it acts like, "other", or None if it does not do this task."""
        if self._first(PLAIN[task], choice) is None:
            return None
        shallow = choice | {"max_depth": 1}
        centre = self._first(_NUMBERS, shallow)
        # A classifier gives one of the targets, or its whole part, even if it takes the wrong one.
        averages = centre == 2.5 or (isinstance(centre, float) and centre not in _LABELS)
        if centre is None and self._first(_CLASSES, shallow) is None:
            # It fails on equal rows. All that is left to go by is the type of what it predicts.
            averages = isinstance(self._first(PLAIN["classification"], choice), float)
        if task == "regression":
            if averages or self._is_named("regress"):
                return "absolute_error" if centre == 2.5 else "squared_error"
            return None
        if (averages or self._is_named("regress")) and self._first(_CLASSES, shallow) != 0:
            return None
        return {0: "gini", 1: "entropy"}.get(self._first(GINI_OR_ENTROPY, choice), "gini")

    def _is_named(self, word: str) -> bool:
        name = getattr(self._maker.model_class, "__name__", "").lower()
        return word in name and "classif" not in name

    def criteria(self) -> dict[str, Choice]:
        """Each criterion that it has, and how it is asked for."""
        found: dict[str, Choice] = {}
        for task in PLAIN:
            if "criterion" in self._maker.known:
                names = (name for name in SPELLINGS if task_of(name) == task)
                found |= {name: how for name in names if (how := self._asking_for(name))}
            if not any(task_of(name) == task for name in found):
                found |= self._unasked(task)
        return found

    def _unasked(self, task: Task) -> dict[str, Choice]:
        """The criterion that it uses by default. If its methods name only one, that counts."""
        for choice in self._for_task(task):
            if behaviour := self._behaviour(task, choice):
                words = " ".join(dir(self._maker.model_class)).lower()
                named = [name for name in ("gini", "entropy") if name in words]
                is_plain = task == "classification" and len(named) == 1
                return {named[0] if is_plain else behaviour: choice}
        return {}

    def _asking_for(self, criterion: str) -> Choice | None:
        """The arguments that select this criterion, if any do.

        Many classes take any word, and use one criterion for all that they do not know.
        """
        task: Task = task_of(criterion)
        default = self._maker.known["criterion"].default
        for base in self._for_task(task):
            spellings = sorted(SPELLINGS[criterion].split(), key=lambda each: each != default)
            taken = []
            for choice in (base | {"criterion": each} for each in spellings):
                if (behaviour := self._behaviour(task, choice)) == criterion:
                    return choice
                taken += [choice] if behaviour else []
            if taken and (
                criterion in _USUAL
                or taken[0]["criterion"] == default
                or not self._behaviour(task, base | {"criterion": _NO_CRITERION})
            ):
                return taken[0]
        return None

    def spelt(self, criterion: str) -> Choice:
        """The arguments for a criterion that the user named, and the trials did not find."""
        choice = self._for_task(task_of(criterion))[0]
        return choice | {"criterion": criterion}

    def takes(self, choice: Choice) -> bool:
        return self._first(PLAIN["classification"], choice) is not None

    def gives_probabilities(self, choice: Choice) -> bool:
        """Whether `predict_proba` gives a share for each class, on rows of each."""
        trial = PLAIN["classification"]
        with contextlib.suppress(NoAnswer), guarded(self._timeout):
            model = self._maker.fitted(self.form, trial.X, trial.y, choice)
            rows = probabilities_of(self.form, model, trial.queries, 2)
            return all(isinstance(row, list) and len(row) == 2 for row in rows)
        return False
