"""`refcart.fit`: the exact tree of lists, arrays or data frames."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, Literal

from refcart.cart.fitting import Fit, fit_table
from refcart.cart.pruning.folds import Folds
from refcart.cart.settings import Settings, default_criterion, task_of
from refcart.data.inputs import ColumnTypes, build_table, table_like
from refcart.errors import InputError
from refcart.libraries.defaults import settings_like
from refcart.parallel import Progress, Workers


def fit(
    X: Any,
    y: Any,
    criterion: str | None = None,
    weights: Any = None,
    *,
    like: str | None = None,
    columns: ColumnTypes | None = None,
    drop_missing_target: bool = False,
    folds: Folds | None = None,
    seed: int = 0,
    stratify: bool = False,
    validation: tuple[Any, ...] | None = None,
    search: Literal["fast", "plain"] = "fast",
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Fit:
    """Grow the exact tree of lists, arrays or data frames.

    `settings` are the fields of `Settings`. With no criterion, a numeric target means
    `squared_error` and any other `gini`. `validation` is `(X, y)` or `(X, y, weights)`.
    `like` is `rpart` or `sklearn`, whose defaults then fill in the settings that are not given.
    """
    task = None if criterion is None else task_of(criterion)
    table, kept = build_table(X, y, weights, task, columns, drop_missing_target)
    if kept is not None and isinstance(folds, Iterable) and not isinstance(folds, str):
        folds = list(folds)
        if len(folds) != len(kept):
            raise InputError(f"folds has {len(folds)} entries for {len(kept)} rows.")
        folds = list(compress(folds, kept))
    given = {"criterion": criterion or default_criterion(table.task), **settings}
    return fit_table(
        table,
        Settings.of(settings_like(like, given)),
        folds=folds,
        seed=seed,
        stratify=stratify,
        validation=None if validation is None else table_like(table, *validation),
        search=search,
        workers=Workers(jobs, scheduler, progress),
        like=like,
    )
