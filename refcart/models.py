"""`refcart.audit`: a fitted model or a tree document, against its data."""

import os
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal

from refcart.auditing.audit import audit_table
from refcart.auditing.case import TOLERANCE, settings_of
from refcart.auditing.results.report import Report
from refcart.cart.fitting import Fit
from refcart.cart.settings import task_of
from refcart.cart.tree import Tree
from refcart.data.inputs import ColumnTypes, build_table, cells_for, table_like
from refcart.data.table import Table
from refcart.errors import InputError
from refcart.exact import to_rational
from refcart.formats.documents import FitDocument
from refcart.formats.reading import read_column, read_fit_document
from refcart.formats.writing import fit_document, tree_document
from refcart.libraries import defects_of
from refcart.libraries.boosted_inputs import AuditOptions, Inputs
from refcart.libraries.model_files import ModelFile, dialect_for, open_for_audit
from refcart.libraries.readers import is_model_mapping
from refcart.parallel import Progress, Workers


def audit(
    model: Any,
    X: Any,
    y: Any,
    weights: Any = None,
    *,
    path: bool = False,
    tolerance: Fraction | float | str = TOLERANCE,
    dialect: str | Mapping[str, Any] | None = None,
    columns: ColumnTypes | None = None,
    queries: Any = None,
    folds: Any = None,
    max_features: int | None = None,
    delivered_only: bool = False,
    search: Literal["fast", "plain"] = "fast",
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Report:
    """Follow a foreign tree down its data, and judge each decision and number exactly.

    `model` is one of these:

    - A fitted scikit-learn model. With `path`, its pruning path is audited too.
    - A tree document, as a mapping or a file's path. The arguments override its `settings`,
      `dialect` and `folds`. `queries` are the rows that its predictions are about, and
      `max_features` says how many columns each of its nodes sampled.
    - A boosted model of scikit-learn, XGBoost or LightGBM, or the file of one. `settings`, under
      that library's names, give what the model does not record: see docs/boosting.md.

    With `delivered_only`, the unpruned tree, the path and the selection table are not judged.
    """
    if path and delivered_only:
        raise InputError("The path is not part of the delivered tree: give one of the two options.")
    if max_features is not None and not (isinstance(max_features, Integral) and max_features > 0):
        raise InputError(f"max_features must be a whole number above 0, not {max_features!r}.")
    document = _opened(model)
    if not isinstance(document, FitDocument):
        options = AuditOptions(to_rational(tolerance), path, search, delivered_only)
        inputs = Inputs(X, y, weights, settings, options, Workers(jobs, scheduler, progress))
        for_documents = any(each is not None for each in (columns, queries, folds, max_features))
        return _audit_model(document, inputs, dialect, for_documents)
    if path and document.path is None:
        raise InputError("The document holds no path to audit.")
    given = settings_of(document, settings)
    table = _table(document, given.get("criterion"), X, y, weights, columns)
    return audit_table(
        table,
        document,
        given,
        dialect_for(document, dialect)[0],
        queries=None if queries is None else cells_for(table.columns, queries)[0],
        folds=document.folds if folds is None else list(folds),
        tolerance=tolerance,
        max_features=max_features,
        search=search,
        delivered_only=delivered_only,
        may_be_other_rows=True,
        defects=defects_of(document.name, document.version),
    )


def _audit_model(model: Any, inputs: Inputs, dialect: Any, for_documents: bool) -> Report:
    """Audit a library's own model. It refuses a dialect, and arguments that are for documents."""
    from refcart.libraries.boosted import LIBRARIES, audit_booster, is_boosted
    from refcart.libraries.sklearn.wrappers import audit_fitted

    is_file = isinstance(model, ModelFile) or is_model_mapping(model)
    if not (is_file or is_boosted(model)):
        if inputs.settings or dialect is not None or for_documents:
            raise InputError("A fitted model holds its own settings and dialect: give none.")
    elif inputs.options.path or for_documents:
        raise InputError("A boosted model takes no path, columns, queries, folds or max_features.")
    elif dialect not in (None, *LIBRARIES.values()):
        raise InputError("A boosted model has its library's dialect, and takes no other.")
    return (audit_booster if is_file else audit_fitted)(model, inputs)


def _opened(model: Any) -> Any:
    """The model as a tree document if it is one tree, and otherwise as its library has it."""
    if isinstance(model, str | os.PathLike):
        return open_for_audit(model)
    if isinstance(fit := getattr(model, "result_", model), Fit):
        return fit_document(fit)
    if isinstance(model, Tree):
        return FitDocument(tree=tree_document(model))
    if isinstance(model, Mapping) and not is_model_mapping(model):
        return read_fit_document(dict(model), "The tree")
    return model


def _table(
    document: FitDocument,
    criterion: str | None,
    X: Any,
    y: Any,
    weights: Any,
    columns: ColumnTypes | None,
) -> Table:
    """The data as a table. If the tree lists its columns, they get the same kinds and levels."""
    tree = document.tree
    if columns is None and tree.columns and tree.targets:
        listed = (tuple(map(read_column, each)) for each in (tree.columns, tree.targets))
        return table_like(Table(next(listed), [], next(listed), []), X, y, weights)
    task = None if criterion is None else task_of(criterion)
    return build_table(X, y, weights, task, columns)[0]
