"""A finding as a few lines of JavaScript that need only ml-cart."""

import json
from collections.abc import Iterable

from refcart.libraries.findings import Subject


def lines(subject: Subject) -> Iterable[str]:
    problem, settings = subject.problem, subject.problem.settings
    kind = "DecisionTreeClassifier" if subject.classifies else "DecisionTreeRegression"
    given = {"minNumSamples": max(2, settings.get("min_samples_split", 2)) - 1, "gainThreshold": 0}
    given |= {"maxDepth": settings["max_depth"]} if "max_depth" in settings else {}
    yield f'const {{ {kind} }} = require("ml-cart");'
    yield f"const model = new {kind}({json.dumps(given)});"
    yield f"model.train({problem.X}, {problem.y});"
    yield 'const show = (t) => !t.left ? "leaf"'
    yield "  : `(x${t.splitColumn} < ${t.splitValue} ? ${show(t.left)} : ${show(t.right)})`;"
    yield f"console.log(show(model.root), model.predict({problem.queries or problem.X}));"
