"""Auditing a boosted model of any library, fitted or in its own file (spec/boosting.md)."""

from dataclasses import replace
from typing import Any

from refcart.auditing.boosting.audit import audit_boosted
from refcart.auditing.results.report import Report
from refcart.errors import InputError
from refcart.formats.ensemble import NotPlainTrees
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.lightgbm import boosting as lightgbm
from refcart.libraries.onnx.auditing import as_xgboost
from refcart.libraries.readers import library_of, read_ensemble
from refcart.libraries.reports import unchecked_report
from refcart.libraries.sklearn import boosting as sklearn
from refcart.libraries.xgboost import boosting as xgboost
from refcart.parallel import Workers

_TRAININGS = {
    "XGBoost": xgboost.training_of,
    "LightGBM": lightgbm.training_of,
    "scikit-learn": sklearn.training_of,
}
_OF_SKLEARN = {"BaseGradientBoosting", "BaseHistGradientBoosting"}


def is_boosted(model: Any) -> bool:
    """Whether it is a gradient booster. AdaBoost is none."""
    kinds = {kind.__name__ for kind in type(model).__mro__}
    is_model = "Booster" in kinds or hasattr(model, "fit")
    return bool(kinds & _OF_SKLEARN or (is_model and library_of(model) in ("xgboost", "lightgbm")))


def audit_booster(model: Any, inputs: Inputs, workers: Workers) -> Report:
    """`model` is fitted, or is a `ModelFile`, or is the parsed JSON of one."""
    if inputs.tolerance < 0:
        raise InputError("tolerance must be 0 or more.")
    try:
        ensemble = read_ensemble(model)
    except NotPlainTrees as why:
        return unchecked_report(str(why), "boost.scope")
    converted = as_xgboost(ensemble) if ensemble.library == "ONNX" else None
    ensemble = converted or ensemble
    if ensemble.library not in _TRAININGS:
        raise InputError(
            f"This {ensemble.library} model does not say how it was trained, and is neither one "
            "plain tree nor XGBoost's, so it has no audit. Audit the model that it was converted "
            "from, and hold the two against each other with refcart compare."
        )
    if not ensemble.trees:
        raise InputError("The model has no trees.")
    if any(tree.value.shape[1] > 1 for tree in ensemble.trees):
        return unchecked_report("Each leaf of this model holds several outputs.", "boost.scope")
    training = _TRAININGS[ensemble.library](ensemble, model if is_boosted(model) else None, inputs)
    if converted:
        assumed = (
            f"The ONNX file was taken for XGBoost's, with the objective {converted.objective}."
        )
        training = replace(training, notes=[assumed, *training.notes])
    return audit_boosted(training, inputs.tolerance, workers)
