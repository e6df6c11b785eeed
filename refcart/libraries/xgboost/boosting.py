"""How an XGBoost model was trained [boost.xgboost]."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from refcart.auditing.boosting import bins as binning
from refcart.auditing.boosting import whole_model
from refcart.auditing.boosting.bins import LevelSearch, RowBins
from refcart.auditing.boosting.training import (
    BoostingSettings,
    LibraryTraits,
    Loss,
    SettingKind,
    Training,
    Unknown,
)
from refcart.auditing.results.findings import Finding
from refcart.errors import RefcartError
from refcart.formats.ensemble import UNIT_ROUNDOFF, Ensemble, Floats, Indices, as_float32
from refcart.libraries.boosted_inputs import (
    InputCells,
    Inputs,
    read_cells,
    starting_margins,
    targets,
)
from refcart.libraries.boosted_settings import Parameters, with_assumptions
from refcart.libraries.xgboost.reader import booster_of

TRAITS = LibraryTraits(arithmetic="float32", gain_floor=1e-6)

# Each setting's default, and then its other names. A report lists the main ones if it assumes them.
_MAIN: dict[str, tuple[Any, ...]] = {
    "eta": ("0.3", "learning_rate"),
    "lambda": ("1", "reg_lambda"),
    "alpha": ("0", "reg_alpha"),
    "gamma": ("0", "min_split_loss"),
    "min_child_weight": ("1",),
    "max_delta_step": ("0",),
    "max_depth": ("6",),
    "max_leaves": ("0", "max_leaf_nodes"),
    "grow_policy": ("depthwise",),
    "tree_method": ("auto",),
    "subsample": ("1",),
    "colsample_bytree": ("1",),
    "colsample_bylevel": ("1",),
    "colsample_bynode": ("1",),
}
_SETTINGS = _MAIN | {
    "max_bin": ("256",),
    "max_cat_to_onehot": ("4",),
    "max_cat_threshold": ("64",),
    "monotone_constraints": ("()",),
    "interaction_constraints": ("",),
    "process_type": ("default",),
    "device": ("cpu",),
    "base_margin": (None,),
    "missing": ("nan",),
}
_KINDS: dict[SettingKind, str] = {
    "learning_rate": "eta",
    "l2": "lambda",
    "l1": "alpha",
    "min_gain": "gamma",
    "min_hessian": "min_child_weight",
    "max_leaves": "max_leaves",
    "best_first": "grow_policy",
    "max_step": "max_delta_step",
    "tree_columns": "colsample_bytree",
    "node_columns": "colsample_bylevel colsample_bynode",
    "search": "max_depth tree_method monotone_constraints",
    "levels": "max_cat_to_onehot max_cat_threshold",
    "rows": "subsample",
    "steps": "eta lambda alpha max_delta_step monotone_constraints",
    "margins": "base_margin",
    "missing": "missing",
}
_LOSSES: dict[str | None, Loss] = {
    "reg:squarederror": "squared",
    "reg:linear": "squared",
    "reg:logistic": "logistic",
    "binary:logistic": "logistic",
    "binary:logitraw": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
}


def training_of(ensemble: Ensemble, model: Any, inputs: Inputs) -> Training:
    """`model` is a wrapper or a booster, or None for a file."""
    parameters = Parameters(_SETTINGS, _stated(ensemble, model), inputs.settings)
    rates = parameters.take_schedule("eta", ensemble)
    cells = read_cells(ensemble, inputs, absent_is_missing=True)
    if parameters.text("missing") != "nan":
        marker = np.float32(float(parameters.number("missing", None)))
        cells = cells._replace(X=np.where(marker == cells.X, np.nan, cells.X))
    thresholds, loss = binning.thresholds_of(ensemble), _LOSSES.get(ensemble.objective)
    parameters.assume_shape(ensemble, "max_depth")
    if "tree_method" in parameters.assumed:
        parameters.assumed["tree_method"] = _likely_method(cells.X, thresholds)
    given = targets(cells.y, loss, len(ensemble.base))
    y, weights = as_float32(given), as_float32(cells.weights)
    bins, notes = _bins(ensemble, parameters, cells, thresholds)
    training = Training(
        ensemble=ensemble,
        traits=TRAITS,
        settings=_settings(ensemble, parameters, loss or "squared"),
        tolerance=inputs.options.tolerance,
        X=cells.X,
        names=cells.names,
        y=y,
        weights=as_float32(weights * np.where(y[0] == 1, _positive_weight(ensemble), 1)),
        bins=bins,
        rates=[rate / _parallel_trees(ensemble) for rate in rates],
        start=ensemble.base[:, None],
        start_error=ensemble.base_error,
        unknowns=list(_unknowns(ensemble, parameters, model)),
        assumed=_assumed_loss(ensemble, parameters, model),
        was_continued=_was_continued(model),
        notes=[*cells.notes, *notes],
    )
    if parameters["base_margin"] is not None:
        start = as_float32(starting_margins(parameters["base_margin"], y.shape))
        training = replace(training, start=start, start_error=0.0)
    findings = list(_judge_start(training, model, weights))
    if any(each.verdict == "wrong" for each in findings) and _starts_at_half(ensemble):
        why = "XGBoost left the starting score at 1/2, as it does under a loss of your own."
        training, findings = training.without("gradients", why), []
    if model is not None and ensemble.link != "step":
        predict = partial(_predictions, model, ensemble, cells.X)
        findings.append(whole_model.judge_predictions(ensemble, cells.X, predict))
    if loss == "squared":
        findings += whole_model.judge_cast(given, weights, inputs.options.tolerance)
    training = replace(training, findings=findings)
    return with_assumptions(training, parameters, _KINDS, _MAIN)


def _assumed_loss(ensemble: Ensemble, given: Parameters, model: Any) -> dict[SettingKind, str]:
    """Only a fitted wrapper keeps a custom loss. But XGBoost estimates no start under one."""
    is_fitted_wrapper = hasattr(model, "get_booster") and not _MAIN.keys() & given.assumed.keys()
    may_estimate = ensemble.parameters.get("boost_from_average") == "1"
    if is_fitted_wrapper or (may_estimate and not _starts_at_half(ensemble)):
        return {}
    return {"loss": "a custom loss (obj)"}


def _starts_at_half(ensemble: Ensemble) -> bool:
    return set(ensemble.parameters["base_score"].strip("[]").split(",")) == {"5E-1"}


def _was_continued(model: Any) -> bool:
    asked = getattr(model, "n_estimators", None)
    return bool(asked and asked < booster_of(model).num_boosted_rounds())


def _stated(ensemble: Ensemble, model: Any) -> Mapping[str, Any]:
    """The settings that the model states. A loaded one has no metric, and shows the defaults."""
    if model is None:
        return {}
    stated = {name: _shortest(ensemble.parameters.get(name)) for name in _SETTINGS}
    stated = {name: value for name, value in stated.items() if value is not None}
    if json.loads(booster_of(model).save_config())["learner"]["metrics"]:
        return stated
    return {name: value for name, value in stated.items() if value != _SETTINGS[name][0]}


def _shortest(value: Any) -> Any:
    """The shortest decimal of the same float32, such as 0.3 for 0.300000012."""
    try:
        return np.format_float_positional(np.float32(float(value)), trim="-")
    except (TypeError, ValueError):
        return value


def _likely_method(X: Floats, thresholds: list[Floats]) -> str:
    """`hist` cuts at values of the column, and `exact` between them."""
    between = on = 0
    for column, used in zip(X.T, thresholds, strict=True):
        values = column[~np.isnan(column)]
        inside = used[(used > values.min(initial=np.inf)) & (used <= values.max(initial=-np.inf))]
        on, between = on + np.isin(inside, values).sum(), between + (~np.isin(inside, values)).sum()
    return "exact" if between > on / 4 and between else "hist"


def _positive_weight(ensemble: Ensemble) -> float:
    return float(np.float32(ensemble.parameters.get("scale_pos_weight", 1)))


def _parallel_trees(ensemble: Ensemble) -> int:
    return int(ensemble.parameters.get("num_parallel_tree", 1))


def _settings(ensemble: Ensemble, given: Parameters, loss: Loss) -> BoostingSettings:
    drawn, is_exact = ensemble.n_columns, given.text("tree_method") == "exact"
    shares = [given.number(f"colsample_by{each}") for each in ("tree", "level", "node")]
    for share in shares:
        drawn = max(1, int(np.float32(float(share)) * np.float32(drawn)))
    return BoostingSettings(
        loss=loss,
        hessian_factor=2 if loss == "softmax" else 1,
        learning_rate=given.number("eta") / _parallel_trees(ensemble),
        l2=given.number("lambda"),
        l1=Fraction(float(given.number("alpha"))),
        max_step=given.number("max_delta_step"),
        min_gain=given.number("gamma"),
        prunes=is_exact,
        min_hessian=Fraction(float(np.float32(float(given.number("min_child_weight"))))),
        max_depth=given.limit("max_depth"),
        max_leaves=None if is_exact else given.limit("max_leaves"),
        best_first=given.text("grow_policy") == "lossguide",
        columns_drawn=drawn if drawn < ensemble.n_columns else None,
        drawn_per_tree=shares[1:] == [1, 1],
    )


def _unknowns(ensemble: Ensemble, given: Parameters, model: Any) -> Iterator[Unknown]:
    if callable(getattr(model, "objective", None)):
        yield Unknown("gradients", "The loss is a function of your own.")
    elif ensemble.objective not in _LOSSES:
        yield Unknown("steps", f"refcart does not rebuild the objective {ensemble.objective}.")
    if ensemble.parameters.get("booster") == "dart":
        yield Unknown("steps", "dart drops trees at random, and rescales the others.")
    if given.number("subsample") < 1:
        yield Unknown("rows", "With subsample under 1, XGBoost's own generator draws the rows.")
    if given.has_nonzero("monotone_constraints"):
        yield Unknown("steps", "Monotonic constraints forbid splits and clip values.")
    if given.text("process_type") != "default":
        yield Unknown("steps", "The trees were updated after they were grown.")
    if given.text("device") != "cpu":
        yield Unknown("gradients", "On a GPU, XGBoost has other bins and other sums.")
    if given.number("max_delta_step") and given.number("alpha"):
        yield Unknown("steps", "Under max_delta_step, XGBoost's gain leaves out alpha.")
    if any(character.isdigit() for character in given.text("interaction_constraints")):
        yield Unknown("search", "Interaction constraints forbid splits.")
    if given.text("tree_method") == "approx":
        yield Unknown("search", "The approx method makes new bins in each round.")
    if _positive_weight(ensemble) != 1 and len(ensemble.base) > 1:
        yield Unknown("gradients", "scale_pos_weight gives each output its own weights.")


def _bins(
    ensemble: Ensemble, given: Parameters, cells: InputCells, thresholds: list[Floats]
) -> tuple[list[RowBins], list[str]]:
    """Each column's bins, and a note if they could not be rebuilt."""
    columns, method = list(cells.X.T), given.text("tree_method")
    if method == "exact":
        return [binning.at_midpoints(x) for x in columns], []
    bins, notes, is_hist = None, [], method in ("auto", "hist")
    if is_hist and ("max_bin" in given.known or not _MAIN.keys() & given.assumed.keys()):
        edges = _edges(cells, int(given.number("max_bin", 2)))
        bins = [binning.at_edges(*pair, strict=True) for pair in zip(columns, edges, strict=True)]
    if bins is None or not binning.fit_the_model(bins, thresholds):
        pairs = zip(columns, thresholds, strict=True)
        bins = [binning.at_own_thresholds(*pair, strict=True) for pair in pairs]
        advice = " Given max_bin, refcart rebuilds them." * ("max_bin" in given.assumed)
        notes = [binning.UNKNOWN_BINS_NOTE + advice] if is_hist else []
    for j in _categorical(ensemble):
        count = int(np.nanmax(columns[j], initial=0)) + 1
        search = LevelSearch("xgboost", most=int(given.number("max_cat_threshold")))
        if count < given.number("max_cat_to_onehot"):
            search = LevelSearch("single", tries_missing=True)
        bins[j] = binning.of_levels(columns[j], range(count), search)
    return bins, notes


def _categorical(ensemble: Ensemble) -> set[int]:
    kinds = enumerate(ensemble.parameters.get("feature_types", "").split())
    split = {int(tree.column[node]) for tree in ensemble.trees for node in tree.levels}
    return split | {column for column, kind in kinds if kind == "c"}


def _edges(cells: InputCells, max_bin: int) -> list[Floats]:
    try:
        import xgboost
    except ImportError as error:
        raise RefcartError("To rebuild its bins, install XGBoost: pip install xgboost") from error

    weights = None if (cells.weights == 1).all() else cells.weights
    X = np.ascontiguousarray(np.where(np.isinf(cells.X), np.nan, cells.X), np.float32)
    starts, cuts = xgboost.QuantileDMatrix(X, weight=weights, max_bin=max_bin).get_quantile_cut()
    return np.split(cuts.astype(np.float64), starts[1:-1].astype(np.intp))


def _judge_start(training: Training, model: Any, weights: Floats) -> Iterator[Finding]:
    """The finding on the starting score, if XGBoost should have set it to the mean target."""
    ensemble, loss = training.ensemble, training.settings.loss
    release = tuple(int(each) for each in (ensemble.version or "0").split("."))
    is_mean = ensemble.parameters.get("boost_from_average") == "1" and release >= (3, 1)
    is_mean &= _positive_weight(ensemble) == 1 and ensemble.objective != "binary:logitraw"
    if is_mean and ensemble.objective in _LOSSES and not callable(getattr(model, "objective", 0)):
        adds_in_float32 = loss == "softmax" and bool(np.ptp(weights))
        error = 2 * len(weights) * UNIT_ROUNDOFF["float32"] * adds_in_float32
        if training.start.shape[1] == 1:
            yield whole_model.judge_start(ensemble, training.y, weights, error)


def _predictions(model: Any, ensemble: Ensemble, X: Floats, rows: Indices) -> Any:
    if not hasattr(model, "get_booster"):
        predict = model.inplace_predict
    elif not hasattr(model, "predict_proba"):
        predict = model.predict
    elif ensemble.link == "identity":
        predict = partial(model.predict, output_margin=True)
    else:
        predict = model.predict_proba
    return predict(X[rows], validate_features=False)
