"""A finding as a few lines of Python that need only LightGBM."""

from collections.abc import Iterable

from refcart.libraries.findings import Subject, numpy_array
from refcart.libraries.lightgbm import adapter


def lines(subject: Subject) -> Iterable[str]:
    problem = subject.problem
    yield "import lightgbm, numpy as np"
    yield f"data = lightgbm.Dataset({numpy_array(problem.X)}, {numpy_array(problem.y)})"
    yield f"settings = {adapter.parameters(problem.settings, len(problem.y))}"
    yield "model = lightgbm.train(settings, data, 1)"
    yield 'print(model.dump_model()["tree_info"][0]["tree_structure"])'
    if subject.about_queries:
        yield f"print(model.predict({numpy_array(problem.queries)}))"
