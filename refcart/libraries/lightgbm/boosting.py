"""How a LightGBM model was trained [boost.lightgbm]."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing.boosting import whole_model
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.training import (
    BoostingSettings,
    LibraryTraits,
    Loss,
    SettingKind,
    Training,
    Unknown,
)
from refcart.formats.ensemble import Ensemble, Floats, as_float32
from refcart.formats.ensemble_rows import plain_name
from refcart.libraries.boosted_inputs import Inputs, read_cells, starting_margins, targets
from refcart.libraries.boosted_settings import Parameters, with_assumptions
from refcart.libraries.lightgbm.bins import binned
from refcart.libraries.lightgbm.reader import booster_of
from refcart.libraries.sklearn.parameters import class_factors

TRAITS = LibraryTraits(
    epsilon=1e-15,
    printed_digits=6,
    scales_inner_values=True,
    root_is_zero=True,
    counts_from_hessians=True,
    abandons_columns=True,
)

# Each setting's default, and then its other names. A report lists the main ones if it assumes them.
_MAIN: dict[str, tuple[Any, ...]] = {
    "learning_rate": ("0.1", "eta", "shrinkage_rate"),
    "lambda_l2": ("0", "reg_lambda", "lambda", "l2_regularization"),
    "lambda_l1": ("0", "reg_alpha", "l1_regularization"),
    "min_gain_to_split": ("0", "min_split_gain"),
    "min_sum_hessian_in_leaf": ("0.001", "min_child_weight", "min_sum_hessian", "min_hessian"),
    "max_delta_step": ("0", "max_tree_output", "max_leaf_output"),
    "min_data_in_leaf": ("20", "min_child_samples", "min_samples_leaf", "min_data"),
    "num_leaves": ("31", "max_leaves", "max_leaf_nodes"),
    "max_depth": ("-1",),
    "boost_from_average": ("true",),
    "bagging_fraction": ("1", "subsample"),
    "feature_fraction": ("1", "colsample_bytree"),
}
_REAL = tuple(_MAIN)[:6]
_SETTINGS = _MAIN | {
    "bagging_freq": ("1", "subsample_freq"),
    "feature_fraction_bynode": ("1", "colsample_bynode"),
    **dict.fromkeys(("pos_bagging_fraction", "neg_bagging_fraction", "num_machines"), ("1",)),
    **dict.fromkeys(("is_unbalance", "extra_trees", "use_quantized_grad", "path_smooth"), ("0",)),
    **dict.fromkeys(("zero_as_missing", "cegb_penalty_split"), ("0",)),
    **dict.fromkeys(("monotone_constraints", "interaction_constraints", "feature_contri"), ("",)),
    **dict.fromkeys(("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"), ("",)),
    **dict.fromkeys(("forcedsplits_filename", "forcedbins_filename", "max_bin_by_feature"), ("",)),
    **dict.fromkeys(("use_missing", "enable_bundle", "feature_pre_filter"), ("1",)),
    **dict.fromkeys(("is_enable_sparse", "data_random_seed", "scale_pos_weight"), ("1",)),
    "boosting": ("gbdt", "boosting_type"),
    "data_sample_strategy": ("bagging",),
    "device_type": ("cpu", "device"),
    "max_bin": ("255",),
    "min_data_in_bin": ("3",),
    "bin_construct_sample_cnt": ("200000", "subsample_for_bin"),
    "max_cat_to_onehot": ("4",),
    "max_cat_threshold": ("32",),
    "min_data_per_group": ("100",),
    "cat_l2": ("10",),
    "cat_smooth": ("10",),
    "init_score": (None,),
}
_KINDS: dict[SettingKind, str] = {
    "learning_rate": "learning_rate",
    "l2": "lambda_l2",
    "l1": "lambda_l1",
    "min_gain": "min_gain_to_split",
    "min_hessian": "min_sum_hessian_in_leaf",
    "min_rows": "min_data_in_leaf",
    "max_step": "max_delta_step",
    "tree_columns": "feature_fraction",
    "node_columns": "feature_fraction_bynode",
    "search": "max_depth num_leaves extra_trees",
    "levels": "max_cat_to_onehot max_cat_threshold cat_smooth cat_l2 min_data_per_group",
    "rows": "bagging_fraction",
    "steps": "learning_rate lambda_l2 lambda_l1 max_delta_step path_smooth monotone_constraints",
    "margins": "init_score boost_from_average is_unbalance scale_pos_weight",
}
_LOSSES: dict[str | None, Loss] = {
    "regression": "squared",
    "binary": "logistic",
    "cross_entropy": "logistic",
    "multiclassova": "logistic",
    "multiclass": "softmax",
}
_LEAST_SHARE = float(np.float32(1e-15))
_PRINTED_ERROR = 5e-6


def training_of(ensemble: Ensemble, model: Any, inputs: Inputs) -> Training:
    """`model` is a wrapper or a booster, or None for a file."""
    ensemble = _with_frames_levels(ensemble, inputs.X)
    parameters = Parameters(_SETTINGS, _stated(ensemble, model), inputs.settings)
    schedule = parameters.take_schedule("learning_rate", ensemble)
    parameters.assume_shape(ensemble, "max_depth", "num_leaves")
    if "learning_rate" in parameters.assumed and (rates := _shrinkages(ensemble)):
        parameters.known["learning_rate"] = rates[0]
        del parameters.assumed["learning_rate"]
    if isinstance(inputs.X, np.ndarray) and inputs.X.dtype.kind in "iu":
        inputs = inputs._replace(X=inputs.X.astype(np.float32))
    cells, loss, outputs = read_cells(ensemble, inputs), _loss(ensemble), len(ensemble.base)
    given = targets(cells.y, loss, outputs, getattr(model, "classes_", None))
    factors = class_factors(getattr(model, "class_weight", None), cells.y)
    y, weights = as_float32(given), as_float32(cells.weights * factors)
    X, bins, notes = binned(ensemble, parameters, cells.X)
    findings = list(whole_model.judge_cast(given, weights, inputs.options.tolerance))
    if model is not None:
        predict = booster_of(model).predict
        findings.append(
            whole_model.judge_predictions(ensemble, cells.X, lambda rows: predict(cells.X[rows]))
        )
    training = Training(
        ensemble=ensemble,
        traits=TRAITS,
        settings=_settings(ensemble, parameters, loss or "squared"),
        tolerance=inputs.options.tolerance,
        X=X,
        names=cells.names,
        y=y,
        weights=weights * _label_weights(ensemble, parameters, y[0]),
        bins=bins,
        rates=schedule,
        start=np.zeros((outputs, 1)),
        unknowns=list(_unknowns(ensemble, parameters, bool(schedule))),
        was_continued=_was_continued(ensemble),
        notes=notes,
        findings=findings,
    )
    training = _with_refit(_with_start(training, parameters, weights), model)
    return with_assumptions(training, parameters, _KINDS, _MAIN)


def _with_frames_levels(ensemble: Ensemble, X: Any) -> Ensemble:
    """The ensemble with its lists of levels assigned to the data frame's category columns.

    The model has a list for an ordered column too, and only the frame says which those are.
    """
    kinds = [str(kind) for kind in getattr(X, "dtypes", ())]
    columns = [j for j, kind in enumerate(kinds) if kind == "category"]
    levels = ensemble.parameters["pandas_categorical"]
    if not columns or len(columns) != len(levels):
        return ensemble
    if ensemble.names:
        places = {name: j for j, name in enumerate(ensemble.names)}
        columns = sorted(places.get(plain_name(str(X.columns[j])), j) for j in columns)
    return replace(ensemble, categories=dict(zip(columns, levels, strict=True)))


def _was_continued(ensemble: Ensemble) -> bool:
    asked = float(ensemble.parameters.get("num_iterations", "inf"))
    return asked * ensemble.trees_per_round < len(ensemble.trees)


def _loss(ensemble: Ensemble) -> Loss | None:
    return None if ensemble.link == "signed square" else _LOSSES.get(ensemble.objective)


def _stated(ensemble: Ensemble, model: Any) -> dict[str, Any]:
    """The settings that the model states. Its text has 6 digits, and a fresh booster has all."""
    stated = dict(ensemble.parameters)
    passed = getattr(booster_of(model), "params", {})
    for name in _REAL:
        for value in (passed.get(alias) for alias in (name, *_MAIN[name][1:])):
            if isinstance(value, float) and f"{value:g}" == stated.get(name):
                stated[name] = value
    return stated


def _is_cut_short(value: Any) -> bool:
    """Whether a number that was printed may have had more digits."""
    return float(f"{float(value):.4g}") != float(value) == float(f"{float(value):.6g}")


def _shrinkages(ensemble: Ensemble) -> list[float]:
    """The trees' learning rates. The first round's is left out: it is 1 if that holds the start."""
    later = ensemble.trees[ensemble.trees_per_round :]
    return [tree.shrinkage for tree in later if tree.shrinkage and len(tree.left) > 1]


def _label_weights(ensemble: Ensemble, given: Parameters, y: Floats) -> Any:
    """Each row's factor under `is_unbalance` and `scale_pos_weight`."""
    if ensemble.objective != "binary":
        return 1.0
    counts = np.bincount(y > 0, minlength=2)
    factors = counts.max() / counts if given.flag("is_unbalance") and counts.all() else np.ones(2)
    return np.where(y > 0, factors[1] * float(given.number("scale_pos_weight")), factors[0])


def _settings(ensemble: Ensemble, given: Parameters, loss: Loss) -> BoostingSettings:
    drawn = usable = sum(info != "none" for info in ensemble.parameters["feature_infos"].split(" "))
    shares = [given.number(name) for name in ("feature_fraction", "feature_fraction_bynode")]
    for share in shares:
        drawn = max(1, int(drawn * float(share) + 0.5))
    outputs, numbers = len(ensemble.base), [*map(given.number, (*_REAL, "scale_pos_weight"))]
    is_cut_short = any(map(_is_cut_short, numbers))
    return BoostingSettings(
        loss=loss,
        slope=ensemble.slope,
        hessian_factor=outputs / (outputs - 1) if loss == "softmax" else 1,
        learning_rate=given.number("learning_rate"),
        l2=given.number("lambda_l2"),
        l1=Fraction(float(given.number("lambda_l1"))),
        max_step=max(given.number("max_delta_step", None), Fraction(0)),
        min_gain=given.number("min_gain_to_split"),
        min_hessian=given.number("min_sum_hessian_in_leaf"),
        min_rows=int(given.number("min_data_in_leaf")),
        max_depth=given.limit("max_depth"),
        max_leaves=given.limit("num_leaves"),
        columns_drawn=drawn + ensemble.n_columns - usable if drawn < usable else None,
        drawn_per_tree=shares[1] == 1,
        setting_error=_PRINTED_ERROR * is_cut_short,
    )


def _with_start(training: Training, given: Parameters, weights: Floats) -> Training:
    """The model does not keep its starting score, so it is worked out [boost.start]."""
    if given["init_score"] is not None:
        return replace(training, start=starting_margins(given["init_score"], training.y.shape))
    settings, y = training.settings, training.y
    start, error = np.average(y, axis=1, weights=weights), (len(weights) + 8) * OWN_ERROR / 8
    if settings.loss == "squared":
        error *= float(np.average(abs(y[0]), weights=weights))
    elif settings.loss == "softmax":
        start, error = np.log(np.maximum(start, _LEAST_SHARE)), error + 40 * OWN_ERROR
    else:
        share = np.clip(start, _LEAST_SHARE, 1 - _LEAST_SHARE)
        start = np.log(share / (1 - share)) / settings.slope
        error = (error / float((1 - share).min()) + 40 * OWN_ERROR) / settings.slope
    is_used = given.flag("boost_from_average")
    return replace(
        training, start=start[:, None] * is_used, start_error=error, lone_root_values=start
    )


def _with_refit(training: Training, model: Any) -> Training:
    """Only the booster that `refit()` returned shows that it was called. A file does not."""
    passed = getattr(model, "params", {})
    if model is None or "data_random_seed" in passed:  # One that was loaded lists every setting.
        return replace(training, assumed={"refit": "refit()"})
    if "refit_decay_rate" not in passed:
        return training
    unknowns = [
        Unknown("steps", "refit() has replaced its leaves."),
        Unknown("rows", "Its splits are those of the rows before refit()."),
    ]
    return replace(training.on_unknown_rows(), unknowns=[*unknowns, *training.unknowns])


def _unknowns(ensemble: Ensemble, given: Parameters, has_schedule: bool) -> Iterator[Unknown]:
    if ensemble.objective in ("custom", "none"):
        yield Unknown("gradients", "The loss is a function of your own.")
    elif ensemble.link == "signed square":
        yield Unknown("steps", "refcart does not rebuild the loss under reg_sqrt.")
    elif _loss(ensemble) is None:
        yield Unknown("steps", f"refcart does not rebuild the objective {ensemble.objective}.")
    is_reweighted = given.flag("is_unbalance") or given.number("scale_pos_weight") != 1
    if is_reweighted and ensemble.objective == "multiclassova":
        yield Unknown("gradients", "Each class has its own weights.")
    if given.text("boosting") == "dart":
        yield Unknown("steps", "dart drops trees at random, and rescales the others.")
    elif len(set(_shrinkages(ensemble))) > 1 and not has_schedule:
        why = "The settings changed between rounds, and only the last are kept."
        yield Unknown("steps", f"{why} Give learning_rate as a list, with one for each round.")
    if given.text("boosting") == "rf" or any(tree.scale != 1 for tree in ensemble.trees):
        yield Unknown("steps", "LightGBM's random forest is not boosted.")
    shares = (given.number(f"{kind}bagging_fraction") for kind in ("", "pos_", "neg_"))
    is_bagged = given.flag("bagging_freq") and min(shares) < 1
    if is_bagged or "goss" in (given.text("boosting"), given.text("data_sample_strategy")):
        yield Unknown("rows", "LightGBM's own generator draws the rows of each tree.")
    if given.number("num_machines") > 1:
        yield Unknown("rows", "It was trained on several machines, each with its own rows.")
    if given.text("device_type") != "cpu":
        yield Unknown("steps", "On a GPU, LightGBM has other sums.")
    for name in ("monotone_constraints", "path_smooth", "use_quantized_grad", "feature_contri"):
        if given.has_nonzero(name) or given.text(name) == "true":
            yield Unknown("steps", f"{name} changes the gains or the values.")
    for name in ("cegb_penalty_split", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"):
        if given.has_nonzero(name):
            yield Unknown("steps", f"{name} changes the gains.")
    for name in ("extra_trees", "interaction_constraints", "forcedsplits_filename"):
        if given.flag(name):
            yield Unknown("search", f"With {name}, a split is not meant to be the best.")
    if any(
        tree.zero_is_missing is not None and tree.zero_is_missing.any() for tree in ensemble.trees
    ):
        yield Unknown("search", "refcart does not rebuild the search under zero_as_missing.")
