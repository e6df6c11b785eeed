"""A finding as a few lines of R that need only rpart."""

from collections.abc import Iterable
from typing import Any

from refcart.formats.documents import Problem
from refcart.libraries.findings import Subject


def _r_vector(cells: Iterable[Any]) -> str:
    """R can misread a long decimal by a unit in the last place, so those go in hex."""

    def number(cell: Any) -> str:
        if cell is None:
            return "NA"
        short = f"{cell:.12g}"
        return short if float(short) == cell else float(cell).hex()

    return f"c({', '.join(map(number, cells))})"


def _r_frame(problem: Problem, rows: list[list[Any]]) -> str:
    columns = []
    for j, column in enumerate(problem.columns):
        cells = _r_vector(row[j] for row in rows)
        if column.kind != "numeric":
            kind = "ordered" if column.kind == "ordered" else "factor"
            cells = f"{kind}({cells}, levels = {_r_vector(column.levels or ())})"
        elif all(row[j] is None for row in rows):
            cells = f"as.numeric({cells})"
        columns.append(f"x{j} = {cells}")
    return f"data.frame({', '.join(columns)})"


def _arguments(subject: Subject) -> dict[str, Any]:
    problem, settings = subject.problem, subject.problem.settings
    parms = ['split = "information"'] * (settings["criterion"] == "entropy")
    if "priors" in settings:
        parms.append(f"prior = {_r_vector(settings['priors'])}")
    if "loss" in settings:
        parms.append(f"loss = rbind({', '.join(map(_r_vector, settings['loss']))})")
    gaps = any(None in row for row in problem.X)
    cp = -int(subject.classifies or gaps) if subject.unpruned else settings.get("cp", 0)
    return {
        "weights": problem.weights and _r_vector(problem.weights),
        "parms": f"list({', '.join(parms)})" if parms else None,
        "na.action": "na.pass" if gaps else None,
        "minsplit": max(2, settings.get("min_samples_split", 2)),
        "minbucket": max(1, settings.get("min_samples_leaf", 1)),
        "maxdepth": settings.get("max_depth"),
        "maxsurrogate": settings.get("max_surrogates"),
        "cp": _r_vector([cp])[2:-1],
        "xval": _r_vector(fold + 1 for fold in problem.folds) if problem.folds else 0,
    }


def lines(subject: Subject) -> Iterable[str]:
    problem, y = subject.problem, _r_vector(subject.problem.y)
    given = (f"{name} = {v}" for name, v in _arguments(subject).items() if v is not None)
    yield "library(rpart)"
    yield f"d <- {_r_frame(problem, problem.X)}"
    yield f"d$y <- {f'factor({y})' if subject.classifies else y}"
    yield f"fit <- rpart(y ~ ., d, {', '.join(given)})"
    if subject.about_queries:
        yield f"print(predict(fit, {_r_frame(problem, problem.queries or [])}))"
    elif subject.about_path:
        yield "print(fit$cptable)"
        if subject.rule.startswith("select."):
            yield "# The held-out risks per unit of weight, from row 0, the largest tree:"
            yield 'print(unname(rev(fit$cptable[, "xerror"])) * fit$frame$dev[1] / fit$frame$wt[1])'
    elif subject.rule.startswith("importance."):
        yield "print(fit$variable.importance)"
    else:
        yield "print(fit)"
        yield from ["print(fit$splits)"] * (subject.rule == "missing.surrogate")
