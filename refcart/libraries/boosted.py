"""Auditing a boosted model of any library, fitted or in its own file (spec/boosting.md)."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from refcart.auditing.results.report import Report
from refcart.errors import InputError
from refcart.formats.ensemble import NotPlainTrees
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.onnx.auditing import as_xgboost
from refcart.libraries.readers import library_of, read_ensemble
from refcart.libraries.reports import unchecked_report

LIBRARIES = {"XGBoost": "xgboost", "LightGBM": "lightgbm", "scikit-learn": "sklearn"}
"""Where each library's `boosting.py` is."""
_OF_SKLEARN = {"BaseGradientBoosting", "BaseHistGradientBoosting"}


def is_boosted(model: Any) -> bool:
    """Whether this is a gradient-boosted model. AdaBoost is not one."""
    kinds = {kind.__name__ for kind in type(model).__mro__}
    is_model = "Booster" in kinds or hasattr(model, "fit")
    return bool(kinds & _OF_SKLEARN or (is_model and library_of(model) in ("xgboost", "lightgbm")))


def audit_booster(model: Any, inputs: Inputs) -> Report:
    """Audit a fitted model, a `ModelFile`, or the parsed JSON of one."""
    # Every audit of a fitted model imports this module, so the boosted audit is loaded only here.
    from refcart.auditing.boosting.audit import audit_boosted

    if inputs.options.tolerance < 0:
        raise InputError("tolerance must be 0 or more.")
    try:
        ensemble = read_ensemble(model)
    except NotPlainTrees as why:
        return unchecked_report(str(why), "boost.scope")
    converted = as_xgboost(ensemble) if ensemble.library == "ONNX" else None
    ensemble = converted or ensemble
    if ensemble.library not in LIBRARIES:
        raise InputError(
            f"This {ensemble.library} model does not say how it was trained, and is neither one "
            "plain tree nor XGBoost's, so it has no audit. Audit the model that it was converted "
            "from, and compare the two with refcart compare."
        )
    if not ensemble.trees:
        raise InputError("The model has no trees.")
    if any(tree.value.shape[1] > 1 for tree in ensemble.trees):
        return unchecked_report("Each leaf of this model holds several outputs.", "boost.scope")
    library = import_module(f"refcart.libraries.{LIBRARIES[ensemble.library]}.boosting")
    training = library.training_of(ensemble, model if is_boosted(model) else None, inputs)
    if converted:
        assumed = (
            f"The ONNX file was taken for XGBoost's, with the objective {converted.objective}."
        )
        training = replace(training, notes=[assumed, *training.notes])
    return audit_boosted(training, inputs.workers)
