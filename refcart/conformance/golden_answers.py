"""The exact answer to a problem, as a golden case holds it."""

import numpy as np

from refcart.cart.fitting import Fit, fit_table
from refcart.cart.settings import Settings
from refcart.cart.table import Cells
from refcart.conformance.golden import GoldenCase, LinkDocument
from refcart.conformance.golden_marks import has_only_doubles, is_float_safe, is_tie_free
from refcart.exact import exact_text
from refcart.formats import writing
from refcart.formats.documents import Answer, Case, Problem, TreeDocument
from refcart.formats.reading import read_problem, read_rows


def fit_problem(problem: Problem) -> Fit:
    """By the plain search, so that the golden files can judge the fast one."""
    settings = Settings.of(problem.settings)
    return fit_table(read_problem(problem), settings, folds=problem.folds, search="plain")


def golden_case(case: Case, source: str | None = None) -> GoldenCase:
    fit = fit_problem(case.input)
    queries = read_rows(case.input.queries or [], len(case.input.columns))
    doubles = has_only_doubles(case.input)
    by_surrogate = fit.settings.missing == "surrogate"
    return GoldenCase(
        **{name: getattr(case, name) for name in Case.__struct_fields__},
        source=source,
        doubles=doubles,
        tie_free=is_tie_free(fit, queries),
        float_safe=doubles and is_float_safe(fit, queries),
        expected=_answer(fit, queries),
        optimal_splits=[
            [writing.split_document(split, fit.table.columns) for split in fit.optimal_splits(at)]
            if node.split
            else []
            for at, node in enumerate(fit.unpruned.nodes)
        ],
        links=[
            [
                LinkDocument(node=each.node, strength=exact_text(each.strength))
                for each in step.links
            ]
            for step in fit.path
        ],
        surrogate_importances=writing.written(fit.importances("surrogate"))
        if by_surrogate
        else None,
    )


def _answer(fit: Fit, queries: list[Cells]) -> Answer:
    whole = writing.fit_document(fit)
    answer = Answer(
        tree=TreeDocument(nodes=whole.tree.nodes),
        unpruned=whole.unpruned and TreeDocument(nodes=whole.unpruned.nodes),
        path=whole.path,
        selection=whole.selection,
        importances=[exact_text(share) for share in fit.importances()],
    )
    if count := len(queries[0]):
        routes: list[list[int]] = [[] for _ in range(count)]
        for place, rows in fit.tree.route(queries, np.arange(count)):
            for row in rows:
                routes[row].append(place)
        answer.decision_paths = routes
        answer.leaves = [route[-1] for route in routes]
        leaves = [fit.tree.nodes[leaf] for leaf in answer.leaves]
        answer.predictions = [writing.written(leaf.value) for leaf in leaves]
        if fit.table.task == "classification":
            answer.probabilities = [writing.written(leaf.shares) for leaf in leaves]
    return answer
