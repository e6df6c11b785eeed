"""A finding as a few lines of Python that need only XGBoost."""

from collections.abc import Iterable

from refcart.libraries.findings import Subject, numpy_array
from refcart.libraries.xgboost import adapter


def lines(subject: Subject) -> Iterable[str]:
    problem = subject.problem
    settings = adapter.parameters(problem.settings, len(problem.y))
    yield "import numpy as np, xgboost"
    yield f"data = xgboost.DMatrix({numpy_array(problem.X)}, {numpy_array(problem.y)})"
    yield f"model = xgboost.train({settings}, data, 1)"
    yield "print(model.get_dump()[0])"
    if subject.about_queries:
        yield f"print(model.predict(xgboost.DMatrix({numpy_array(problem.queries)})))"
