"""The reference's answer to a problem, as a golden case holds it."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from refcart.cart.settings import Settings
from refcart.conformance.golden.cases import GoldenCase
from refcart.conformance.golden.flags import has_only_doubles, is_float_safe, is_tie_free
from refcart.conformance.translation import engine_split, reference_cells, reference_problem
from refcart.data.table import Column
from refcart.exact import exact_text
from refcart.formats.details import LinkStrength
from refcart.formats.documents import Answer, Case, NodeDocument, TreeDocument
from refcart.formats.reading import read_problem, read_rows
from refcart.formats.writing import path_document, selection_document, split_document, written
from refcart.reference.interface.fitting import Fit, Tree
from refcart.reference.interface.inputs import read_folds

_NODE_KEYS = ("left", "right", "n", "value", "shares", "impurity", "risk", "stop")


def golden_case(case: Case, source: str | None = None) -> GoldenCase:
    table = read_problem(case.input)
    problem, columns = reference_problem(table, Settings.of(case.input.settings)), table.columns
    fit = Fit(problem, read_folds(problem, table.n_rows, case.input.folds))
    queries = reference_cells(columns, read_rows(case.input.queries or [], len(columns)))
    doubles, by_surrogates = has_only_doubles(case.input), fit.settings.missing == "surrogate"
    return GoldenCase(
        **asdict(case),
        source=source,
        doubles=doubles,
        tie_free=is_tie_free(fit, queries),
        float_safe=doubles and is_float_safe(fit, table, queries),
        expected=_answer(fit, columns, queries),
        optimal_splits=[
            [split_document(engine_split(split), columns) for split in fit.optimal_splits(index)]
            if node.split
            else []
            for index, node in enumerate(fit.unpruned.nodes)
        ],
        links=[
            [LinkStrength(node=link.node, g=exact_text(link.strength)) for link in step.links]
            for step in fit.path
        ],
        surrogate_importances=written(fit.importances("surrogate")) if by_surrogates else None,
    )


def _answer(fit: Any, columns: Sequence[Column], queries: list[tuple[Any, ...]]) -> Answer:
    """The reference's path and selection have the engine's attributes, so its writers serve."""
    answer = Answer(
        tree=_tree(fit.tree, columns),
        unpruned=None if fit.tree is fit.unpruned else _tree(fit.unpruned, columns),
        path=path_document(fit.path),
        selection=fit.selection and selection_document(fit.selection),
        importances=list(map(exact_text, fit.importances())),
    )
    if queries:
        answer.decision_paths = list(map(fit.tree.route, queries))
        answer.leaves = [route[-1] for route in answer.decision_paths]
        leaves = [fit.tree.nodes[leaf] for leaf in answer.leaves]
        answer.predictions = [written(leaf.value) for leaf in leaves]
        if fit.tree.root.shares is not None:
            answer.probabilities = [written(leaf.shares) for leaf in leaves]
    return answer


def _tree(tree: Tree, columns: Sequence[Column]) -> TreeDocument:
    nodes = [
        NodeDocument(
            split=split_document(engine_split(node.split), columns) if node.split else None,
            weight=None if node.weight == node.n else written(node.weight),
            **{key: written(getattr(node, key)) for key in _NODE_KEYS},
        )
        for node in tree.nodes
    ]
    return TreeDocument(nodes=nodes)
