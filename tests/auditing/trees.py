"""Answers to audit: the exact one to a problem, and small ones written by hand."""

import msgspec

import refcart
from refcart.auditing.audit import audit_table
from refcart.cart.fitting import fit_table
from refcart.cart.settings import Settings
from refcart.formats.documents import Dialect, FitDocument, Problem
from refcart.formats.reading import read_problem
from refcart.formats.writing import fit_document


def exact_answer(problem):
    """The problem's table, and what `fit --json` says about it, as plain JSON."""
    table = read_problem(msgspec.convert(problem, Problem))
    settings = Settings.of(problem["settings"])
    fit = fit_table(table, settings, folds=problem.get("folds"), search="plain")
    return table, msgspec.to_builtins(fit_document(fit))


def audit_answer(table, answer, dialect=None):
    document = msgspec.convert(answer, FitDocument)
    dialect = dialect or Dialect()
    return audit_table(table, document, document.settings, dialect, folds=document.folds)


def leaf(value, **numbers):
    return {"value": value, **numbers}


def split(threshold, left, right, column=0, op="<=", **more):
    question = {"column": column, "op": op, "threshold": threshold, **more}
    return {"split": question, "left": left, "right": right}


def audit(nodes, x, y, weights=None, *, answer=None, **options):
    """Audit nodes on one column `x`, or on rows."""
    X = x if isinstance(x[0], list) else [[cell] for cell in x]
    return refcart.audit({"tree": {"nodes": nodes}, **(answer or {})}, X, y, weights, **options)


def worst_finding(report):
    finding = report.findings[0]
    return finding.verdict, finding.rule, finding.cause
