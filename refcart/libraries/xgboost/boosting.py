"""How an XGBoost model was trained [boost.xgboost]."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting import bins as binning
from refcart.auditing.boosting import results
from refcart.auditing.boosting.bins import LevelSearch, RowBins
from refcart.auditing.boosting.recipe import Habits, Loss, Obstacle, Recipe, Training, Unsure, unit
from refcart.auditing.results.findings import Finding
from refcart.errors import RefcartError
from refcart.formats.ensemble import Ensemble, Floats
from refcart.libraries.boosted_inputs import (
    InputCells,
    Inputs,
    Parameters,
    as_single,
    read_cells,
    starting_margins,
    targets,
    with_assumptions,
)

HABITS = Habits(arithmetic="float32", gain_floor=1e-6)

_TOLD: dict[str, tuple[Any, ...]] = {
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
_SETTINGS = _TOLD | {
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
_UNSURE: dict[Unsure, str] = {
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
    outputs = len(ensemble.base)
    given = targets(cells.y, loss, outputs) if loss else np.zeros((outputs, len(cells.X)))
    y, weights = as_single(given), as_single(cells.weights)
    bins, notes = _bins(ensemble, parameters, cells, thresholds)
    training = Training(
        ensemble=ensemble,
        habits=HABITS,
        recipe=_recipe(ensemble, parameters, loss or "squared"),
        X=cells.X,
        names=cells.names,
        y=y,
        weights=as_single(weights * np.where(y[0] == 1, _positive_weight(ensemble), 1)),
        bins=bins,
        rates=[rate / _parallel_trees(ensemble) for rate in rates],
        start=ensemble.base[:, None],
        start_error=ensemble.base_error,
        obstacles=list(_obstacles(ensemble, parameters, model)),
        unsure=parameters.unsure(_UNSURE, "eta", _was_continued(model)),
        notes=[*cells.notes, *notes],
    )
    if parameters["base_margin"] is not None:
        start = as_single(starting_margins(parameters["base_margin"], y.shape))
        training = replace(training, start=start, start_error=0.0)
    findings = list(_findings(training, model, weights))
    if _never_started(ensemble, findings):
        why = "XGBoost left the starting score at 1/2, as it does under a loss of your own."
        training = replace(training, obstacles=[*training.obstacles, Obstacle(why, "gradients")])
        findings = [each for each in findings if each[0] != "start"]
    if loss == "squared":
        findings += [("numbers", f) for f in results.judge_cast(given, weights, inputs.tolerance)]
    training = replace(training, findings=findings)
    return with_assumptions(training, parameters, ("eta", "lambda", "alpha"), _TOLD)


def _booster(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model


def _was_continued(model: Any) -> bool:
    asked = getattr(model, "n_estimators", None)
    return bool(asked and asked < _booster(model).num_boosted_rounds())


def _stated(ensemble: Ensemble, model: Any) -> Mapping[str, Any]:
    """A booster that was loaded from a file shows the defaults, and has no metric."""
    if model is None:
        return {}
    stated = {name: _shortest(ensemble.parameters.get(name)) for name in _SETTINGS}
    stated = {name: value for name, value in stated.items() if value is not None}
    if json.loads(_booster(model).save_config())["learner"]["metrics"]:
        return stated
    return {name: value for name, value in stated.items() if value != _SETTINGS[name][0]}


def _shortest(value: Any) -> Any:
    """0.300000012 is the float32 0.3."""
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


def _recipe(ensemble: Ensemble, given: Parameters, loss: Loss) -> Recipe:
    drawn, is_exact = ensemble.n_columns, given.text("tree_method") == "exact"
    shares = [given.number(f"colsample_by{each}") for each in ("tree", "level", "node")]
    for share in shares:
        drawn = max(1, int(np.float32(float(share)) * np.float32(drawn)))
    return Recipe(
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


def _obstacles(ensemble: Ensemble, given: Parameters, model: Any) -> Iterator[Obstacle]:
    if callable(getattr(model, "objective", None)):
        yield Obstacle("The loss is a function of your own.", "gradients")
    elif ensemble.objective not in _LOSSES:
        yield Obstacle(f"refcart does not rebuild the objective {ensemble.objective}.", "steps")
    if ensemble.parameters.get("booster") == "dart":
        yield Obstacle("dart drops trees at random, and rescales the others.", "steps")
    if given.number("subsample") < 1:
        yield Obstacle("With subsample under 1, XGBoost's own generator draws the rows.", "rows")
    if given.lists_any("monotone_constraints"):
        yield Obstacle("Monotonic constraints forbid splits and clip values.", "steps")
    if given.text("process_type") != "default":
        yield Obstacle("The trees were updated after they were grown.", "steps")
    if given.text("device") != "cpu":
        yield Obstacle("On a GPU, XGBoost has other bins and other sums.", "gradients")
    if given.number("max_delta_step") and given.number("alpha"):
        yield Obstacle("Under max_delta_step, XGBoost's gain leaves out alpha.", "steps")
    if any(character.isdigit() for character in given.text("interaction_constraints")):
        yield Obstacle("Interaction constraints forbid splits.", "search")
    if given.text("tree_method") == "approx":
        yield Obstacle("The approx method makes new bins in each round.", "search")
    if _positive_weight(ensemble) != 1 and len(ensemble.base) > 1:
        yield Obstacle("scale_pos_weight gives each output its own weights.", "gradients")


def _bins(
    ensemble: Ensemble, given: Parameters, cells: InputCells, thresholds: list[Floats]
) -> tuple[list[RowBins], list[str]]:
    columns, notes = list(cells.X.T), list[str]()
    if given.text("tree_method") == "exact":
        return [binning.at_midpoints(x) for x in columns], notes
    bins = None
    is_hist = given.text("tree_method") in ("auto", "hist")
    if is_hist and ("max_bin" in given.known or not _TOLD.keys() & given.assumed.keys()):
        edges = _edges(cells, int(given.number("max_bin", 2)))
        bins = [binning.at_edges(*pair, strict=True) for pair in zip(columns, edges, strict=True)]
    if bins is None or not binning.fit_the_model(bins, thresholds):
        pairs = zip(columns, thresholds, strict=True)
        bins = [binning.at_own_thresholds(*pair, strict=True) for pair in pairs]
        notes += [
            binning.WEAKER + " Given max_bin, refcart rebuilds them." * ("max_bin" in given.assumed)
        ] * is_hist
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


def _findings(training: Training, model: Any, weights: Floats) -> Iterator[tuple[str, Finding]]:
    ensemble, loss = training.ensemble, training.recipe.loss
    release = tuple(int(each) for each in (ensemble.version or "0").split("."))
    is_mean = ensemble.parameters.get("boost_from_average") == "1" and release >= (3, 1)
    is_mean &= _positive_weight(ensemble) == 1 and ensemble.objective != "binary:logitraw"
    if is_mean and ensemble.objective in _LOSSES and not callable(getattr(model, "objective", 0)):
        adding = 2 * len(weights) * unit("float32") * (loss == "softmax" and bool(np.ptp(weights)))
        if training.start.shape[1] == 1:
            yield "start", results.judge_start(ensemble, training.y, weights, adding)
    if model is not None and ensemble.link != "step":
        rows = results.predicted_rows(len(training.X))
        observed = _predictions(model, ensemble, training.X[rows])
        yield "predictions", results.judge_predictions(ensemble, training.X, rows, observed)


def _never_started(ensemble: Ensemble, findings: list[tuple[str, Finding]]) -> bool:
    """A booster keeps no other sign of `train(obj=...)`."""
    is_off = any(part == "start" and each.verdict == "wrong" for part, each in findings)
    return is_off and set(ensemble.parameters["base_score"].strip("[]").split(",")) == {"5E-1"}


def _predictions(model: Any, ensemble: Ensemble, X: Floats) -> Any:
    if not hasattr(model, "get_booster"):
        return model.inplace_predict(X, validate_features=False)
    has_shares = hasattr(model, "predict_proba") and ensemble.link != "identity"
    if hasattr(model, "predict_proba") and not has_shares:
        return model.predict(X, output_margin=True, validate_features=False)
    return (model.predict_proba if has_shares else model.predict)(X, validate_features=False)
