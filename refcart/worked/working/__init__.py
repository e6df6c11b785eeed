"""All the working of a fit, as exact data. refcart.render.working puts it into words."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from refcart.cart.engines import engine_named
from refcart.cart.fitting import Fit
from refcart.data.table import Column
from refcart.errors import InputError, one_of
from refcart.worked.working.growth import Growth, growth_of
from refcart.worked.working.importances import Importances, importances_of
from refcart.worked.working.multiway import Multiway, multiway_of
from refcart.worked.working.pruning import Pruning, pruning_of
from refcart.worked.working.scope import STAGES, USUAL_STAGES, Scope, Stage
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
    engine, stages = engine_named("fast"), scope.stages
    selection = fit.selection if "select" in stages else None
    return Working(
        growth_of(fit.unpruned, scope, engine.best_in_column) if "grow" in stages else None,
        pruning_of(fit, scope) if "prune" in stages else None,
        choice_of(fit, selection, scope, engine) if selection else None,
        importances_of(fit, scope) if "importances" in stages else None,
        multiway_of(fit.unpruned, scope, engine.best_in_column) if "multiway" in stages else None,
        fit,
        scope,
    )


def scope_of(
    fit: Fit,
    stage: str | Iterable[str] | None = None,
    node: int | Iterable[int] | None = None,
    step: int | Iterable[int] | None = None,
    column: str | int | Iterable[str | int] | None = None,
    full: bool = False,
    importances: bool = False,
    multiway: bool = False,
    where: str | Iterable[str] | None = None,
) -> Scope:
    """Check what a user asked for. A node or a column implies growth, and a step pruning."""
    asked = one_or_more(stage) + ["multiway"] * bool(multiway)
    conditions = tuple(map(str, one_or_more(where)))
    if conditions and "multiway" not in asked:
        raise InputError("--where picks the rows of a multiway split, and so needs --multiway.")
    for name in asked:
        one_of("stage", name, STAGES)
    if "select" in asked and fit.held_out is None:
        raise InputError(NO_SELECTION)
    columns = tuple(column_index(fit.table.columns, each) for each in one_or_more(column))
    nodes = tuple(
        checked_index("node", each, len(fit.unpruned.nodes)) for each in one_or_more(node)
    )
    nodes = nodes or ((0,) if columns else ())
    steps = tuple(checked_index("step", each, len(fit.path)) for each in one_or_more(step))
    asked += ["grow"] * bool(nodes and "multiway" not in asked) + ["prune"] * bool(steps)
    asked = [*(asked or USUAL_STAGES), *["importances"] * bool(importances)]
    stages: tuple[Stage, ...] = tuple(name for name in STAGES if name in asked)
    return Scope(stages, nodes, steps, columns, full, conditions)


def one_or_more(given: Any) -> list[Any]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(dict.fromkeys(given)) if several else [given]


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
