"""Foreign answers to audit: a float CART's, on hard numbers, and then tampered with."""

import math
import random

import msgspec

from refcart.auditing.audit import audit_table
from refcart.errors import InputError
from refcart.formats.documents import Answer, Dialect, Problem
from refcart.formats.reading import read_problem
from tests.fast.tables import NUMBERS
from tests.floatcart import Adapter
from tests.problems import CLASSIFYING, random_problem

_DOUBLES = ["doubles", "one ulp apart", "offset of 1e15", "rounded tenths", "near 1e-300"]


def hard_problem(r):
    problem = random_problem(r, r.choice([None, "gini", "squared_error"]), most_rows=24)
    settings = problem["settings"]
    for key in ("queries", "folds"):
        problem.pop(key, None)
    if r.random() < 0.7:
        problem["columns"] = [{"name": c["name"], "kind": "numeric"} for c in problem["columns"]]
        settings.pop("missing", None)
    if r.random() < 0.3 and problem["columns"][0]["kind"] == "numeric":
        draw = NUMBERS[r.choice(_DOUBLES)]
        problem["X"] = [[draw(r), *row[1:]] for row in problem["X"]]
    if r.random() < 0.5 and settings["criterion"] not in CLASSIFYING:
        draw = NUMBERS[r.choice(_DOUBLES)]
        problem["y"] = [abs(draw(r)) for _ in problem["y"]]
    if r.random() < 0.2:
        problem["weights"] = [r.random() * r.choice([1, 1, 1e-3]) for _ in problem["y"]]
        settings.pop("priors", None)
    return problem


def _moved(r, number):
    """Off by anything from an ulp to far past every slack, or in another form."""
    if isinstance(number, list):
        return [_moved(r, each) if r.random() < 0.5 else each for each in number]
    if isinstance(number, int):
        return r.choice([number + 1, str(number), float(number)])
    if isinstance(number, str) or not math.isfinite(number):
        return number
    step = r.choice([-1, 1]) * 2 ** r.uniform(-53, -36)
    return r.choice([number * (1 + step), number + step, number + step, number.hex(), "nan"])


def tamper(r, answer):
    for node in answer["tree"]["nodes"]:
        for holder in (node, node.get("split") or {}):
            for key in ("n", "weight", "impurity", "risk", "value", "shares", "threshold"):
                if holder.get(key) is not None and r.random() < 0.04:
                    holder[key] = _moved(r, holder[key])
        if node.get("split") and r.random() < 0.1:
            node["split"]["missing"] = r.choice(["left", "right", "stay"])
    if answer.get("importances"):
        answer["importances"] = _moved(r, answer["importances"])


def audit_arguments(name, seed):
    """The arguments of `audit_table` for one answer of the float CART; None if it gives none."""
    r, adapter = random.Random(f"{name} {seed}"), Adapter(name)
    problem = hard_problem(r)
    try:
        answer = adapter.fit(problem)
    except (ArithmeticError, ValueError):
        return None
    if "tree" not in answer:
        return None
    answer.pop("path", None)
    if r.random() < 0.5:
        tamper(r, answer)
    dialect = {**adapter.hello().get("dialect", {})}
    if r.random() < 0.3:
        dialect |= r.choice([{"unseen": "more_rows"}, {"inherited_sums": True}, {"unseen": "any"}])
    return {
        "table": read_problem(msgspec.convert(problem, Problem)),
        "answer": msgspec.convert(answer, Answer),
        "settings": problem["settings"],
        "dialect": msgspec.convert(dialect, Dialect),
        "max_features": r.choice([None, None, None, 1, 2]),
    }


def contents(report):
    return +report.checks, report.node_verdicts, report.covered, report.findings, report.listed(2)


def outcome(arguments, search):
    try:
        return contents(audit_table(**arguments, search=search))
    except InputError as error:
        return str(error)
