"""All the working of a fit, as exact data. refcart.render.working puts it into words."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from refcart.cart.fitting import Fit
from refcart.data.table import Column
from refcart.errors import InputError, one_of
from refcart.worked.working.growth import Growth, growth_of
from refcart.worked.working.importances import Importances, importances_of
from refcart.worked.working.multiway import Multiway, multiway_of
from refcart.worked.working.pruning import Pruning, pruning_of
from refcart.worked.working.scope import STAGES, USUAL_STAGES, Scope
from refcart.worked.working.selection import Choice, choice_of

NO_SELECTION = "There is no tree to choose without folds or a validation set. Try --folds 10."


@dataclass(frozen=True)
class Stages:
    """A stage is None if it was not asked for. Selection also needs folds or a validation set."""

    growth: Growth | None
    pruning: Pruning | None
    selection: Choice | None
    importances: Importances | None
    multiway: Multiway | None


@dataclass(frozen=True)
class Working(Stages):
    fit: Fit
    scope: Scope


def work_out(fit: Fit, scope: Scope) -> Working:
    stages = scope.stages
    selection = fit.selection if "select" in stages else None
    return Working(
        growth_of(fit.unpruned, scope) if "grow" in stages else None,
        pruning_of(fit, scope) if "prune" in stages else None,
        choice_of(fit, selection, scope) if selection else None,
        importances_of(fit, scope) if "importances" in stages else None,
        multiway_of(fit.unpruned, scope) if "multiway" in stages else None,
        fit,
        scope,
    )


def checked_scope(fit: Fit, asked: Scope, importances: bool) -> Scope:
    """Check what a user asked for. A node or a column implies growth, and a step pruning."""
    stages = list(asked.stages)
    if asked.where and "multiway" not in stages:
        raise InputError("--where picks the rows of a multiway split, and so needs --multiway.")
    for name in stages:
        one_of("stage", name, STAGES)
    if "select" in stages and fit.held_out is None:
        raise InputError(NO_SELECTION)
    columns = tuple(column_index(fit.table.columns, each) for each in asked.columns)
    nodes = tuple(checked_index("node", each, len(fit.unpruned.nodes)) for each in asked.nodes)
    nodes = nodes or ((0,) if columns else ())
    steps = tuple(checked_index("step", each, len(fit.path)) for each in asked.steps)
    stages += ["grow"] * bool(nodes and "multiway" not in stages) + ["prune"] * bool(steps)
    stages = [*(stages or USUAL_STAGES), *["importances"] * bool(importances)]
    return Scope(tuple(stages), nodes, steps, columns, asked.full, tuple(map(str, asked.where)))


def one_or_more(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(given)) if several else (given,)


def checked_index(what: str, given: object, count: int) -> int:
    if not isinstance(given, numbers.Integral) or not 0 <= int(given) < count:
        known = f"They are numbered from 0 to {count - 1}" if count > 1 else "The only one is 0"
        raise InputError(f"There is no {what} {given!r}. {known}.")
    return int(given)


def column_index(columns: Sequence[Column], given: str | int) -> int:
    """A column's index, given its name or its index."""
    if not isinstance(given, str):
        return checked_index("column", given, len(columns))
    names = [column.name for column in columns]
    return names.index(one_of("column", given, names))
