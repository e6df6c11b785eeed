"""Auditing another library's own model, fitted or in its file."""

from typing import Any

from refcart.auditing.results.report import Report
from refcart.errors import InputError
from refcart.libraries.boosted import audit_booster, is_boosted
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.model_files import ModelFile
from refcart.libraries.readers import is_model_mapping
from refcart.libraries.sklearn.audit import audit_model
from refcart.libraries.sklearn.reader import ignoring_names
from refcart.libraries.sklearn.trees import TreeAuditOptions
from refcart.parallel import Workers


@ignoring_names()  # Queries and refits are arrays, whatever the model was fitted on.
def audit_library_model(
    model: Any,
    inputs: Inputs,
    options: TreeAuditOptions,
    workers: Workers,
    dialect: Any,
    has_document_arguments: bool,
) -> Report:
    """The last two arguments are only checked: such a model has its own dialect and columns."""
    if isinstance(model, ModelFile) or is_model_mapping(model) or is_boosted(model):
        if options.path or has_document_arguments:
            raise InputError(
                "A boosted model takes no path, columns, queries, folds or max_features."
            )
        if dialect not in (None, "xgboost", "lightgbm", "sklearn"):
            raise InputError("A boosted model has its library's dialect, and takes no other.")
        return audit_booster(model, inputs, workers)
    if inputs.settings or dialect is not None or has_document_arguments:
        raise InputError("A fitted model holds its own settings and dialect: give none.")
    return audit_model(model, inputs, options, workers)
