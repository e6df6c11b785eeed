"""A finding as a few lines of Python that need only scikit-learn."""

from collections.abc import Iterable

from refcart.libraries.findings import Subject, keywords, numpy_array
from refcart.libraries.sklearn import adapter


def lines(subject: Subject) -> Iterable[str]:
    problem, version = subject.problem, subject.version
    kind = "DecisionTreeClassifier" if subject.classifies else "DecisionTreeRegressor"
    given = adapter.parameters(problem.settings, problem.y, version)
    if levels := [j for j, column in enumerate(problem.columns) if column.kind == "categorical"]:
        given["categorical_features"] = levels
    if subject.unpruned:
        del given["ccp_alpha"]
    data = (
        "X, y" if problem.weights is None else f"X, y, sample_weight={numpy_array(problem.weights)}"
    )
    sparse = "sparse" in subject.name
    matrix = "csr_matrix({})" if sparse else "{}"
    yield "import numpy as np"
    yield from ["from scipy.sparse import csr_matrix"] * sparse
    yield f"from sklearn.tree import {kind}"
    yield f"X, y = {matrix.format(numpy_array(problem.X))}, {numpy_array(problem.y)}"
    yield f"model = {kind}({keywords(given)}).fit({data})"
    if subject.about_queries:
        yield f"rows = {matrix.format(numpy_array(problem.queries))}"
        shares = ", model.predict_proba(rows)" * subject.classifies
        yield f"print(model.predict(rows){shares})"
        yield "print(model.apply(rows), model.decision_path(rows).indices)"
    elif subject.about_path:
        yield f"print(model.cost_complexity_pruning_path({data}))"
    elif subject.rule.startswith("importance."):
        yield "print(model.feature_importances_)"
    else:
        yield 'nodes = model.tree_.__getstate__()["nodes"]'
        yield "print(nodes.dtype.names, *nodes, model.tree_.value.tolist(), sep='\\n')"
