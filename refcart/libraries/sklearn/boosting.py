"""How scikit-learn's GradientBoosting or HistGradientBoosting was trained [boost.sklearn]."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from refcart.auditing.boosting import bins as binning
from refcart.auditing.boosting import whole_model
from refcart.auditing.boosting.bins import LevelSearch, RowBins
from refcart.auditing.boosting.training import (
    BoostingSettings,
    LibraryTraits,
    Loss,
    Training,
    Unknown,
)
from refcart.errors import InputError
from refcart.formats.ensemble import Ensemble, Flags, Floats, Indices, as_float32
from refcart.libraries.boosted_inputs import Inputs, read_cells, targets
from refcart.libraries.sklearn.adapter import has_classes
from refcart.libraries.sklearn.parameters import class_factors, row_limit, unknown_parameters
from refcart.libraries.sklearn.reader import predicted_numbers

HISTOGRAM_TRAITS = LibraryTraits(
    epsilon=1e-15, root_is_zero=True, omits_root_score=True, unseen_to_more_rows=True
)
TREE_TRAITS = LibraryTraits(gradients="float64", gain_floor=2.0**-52, first_order_splits=True)

_SHARED = (
    *("loss", "learning_rate", "max_depth", "max_leaf_nodes", "min_samples_leaf", "max_features"),
    *("warm_start", "validation_fraction", "n_iter_no_change", "tol", "verbose", "random_state"),
)
_OF_HISTOGRAMS = (
    *("max_iter", "l2_regularization", "max_bins", "categorical_features", "monotonic_cst"),
    *("interaction_cst", "early_stopping", "scoring", "class_weight", "quantile"),
)
_OF_TREES = (
    *("n_estimators", "subsample", "criterion", "min_samples_split", "min_weight_fraction_leaf"),
    *("min_impurity_decrease", "init", "alpha", "ccp_alpha"),
)
_LEAST_HESSIAN = Fraction(1, 1000)
_LEAST_SUPPORT = 10
_LEAST_GAP = 1e-7


def training_of(ensemble: Ensemble, model: Any, inputs: Inputs) -> Training:
    if inputs.settings:
        raise InputError("A fitted scikit-learn model holds its own settings: give none.")
    has_bins, outputs = hasattr(model, "_bin_mapper"), len(ensemble.base)
    whole = read_cells(ensemble, inputs)
    weights = whole.weights * class_factors(getattr(model, "class_weight", None), whole.y)
    loss: Loss = ("softmax" if outputs > 1 else "logistic") if has_classes(model) else "squared"
    y = targets(whole.y, loss, outputs, getattr(model, "classes_", None))
    rows = _training_rows(model, ensemble, y, has_bins)
    kept = slice(None) if rows is None else rows
    cells = whole._replace(X=np.asfortranarray(whole.X[kept]), weights=weights[kept])
    unknowns = [*_unknowns(model, has_bins)]
    if rows is None:
        why = "Without a random_state, the rows held out for early stopping cannot be found again."
        unknowns.append(Unknown("rows", why))
    training = Training(
        ensemble=ensemble,
        traits=HISTOGRAM_TRAITS if has_bins else TREE_TRAITS,
        settings=BoostingSettings(
            loss=loss, max_depth=model.max_depth, max_leaves=model.max_leaf_nodes
        ),
        tolerance=inputs.options.tolerance,
        X=cells.X,
        names=cells.names,
        y=np.ascontiguousarray(y[:, kept]),
        weights=cells.weights,
        bins=(),
        start=ensemble.base[:, None],
        unknowns=unknowns,
        assumed={"earlier_rounds": "warm_start"} if model.warm_start else {},
        was_continued=model.warm_start,
        notes=[*cells.notes, *_notes(model, len(whole.X) - len(cells.X))],
    )
    predict = partial(_predictions, model, ensemble, inputs.X, whole.X)
    findings = [whole_model.judge_predictions(ensemble, whole.X, predict)]
    if training.knows("gradients") and getattr(model, "init", None) is None:
        findings.append(whole_model.judge_start(ensemble, training.y, cells.weights))
    return (_of_histograms if has_bins else _of_trees)(replace(training, findings=findings), model)


def _notes(model: Any, held_out: int) -> Iterator[str]:
    if held_out:
        yield f"Early stopping held out {held_out:,} rows, which no tree saw."
    if model.warm_start:
        yield "Assumed: each warm start had these rows and these parameters."


def _predictions(model: Any, ensemble: Ensemble, X: Any, cells: Floats, rows: Indices) -> Any:
    """A model that encodes levels itself is given rows of the user's X, and not their codes."""
    from sklearn.utils import _safe_indexing

    asked = cells[rows]
    if getattr(model, "_preprocessor", None) is not None:
        asked = _safe_indexing(X, rows)
        asked = asked[list(ensemble.names)] if ensemble.names else asked
    return predicted_numbers(model, asked)


def _training_rows(model: Any, ensemble: Ensemble, y: Floats, has_bins: bool) -> Any:
    """The rows that early stopping did not hold out, in the model's order; None without a seed."""
    from sklearn.model_selection import train_test_split

    rows = np.arange(y.shape[1])
    if has_bins:
        splits = model.do_early_stopping_ and model.validation_fraction is not None
        splits = splits and ensemble.trees[0].count[0] != len(rows)  # type: ignore[index]
    else:
        splits = model.n_iter_no_change is not None
    seed = model._random_seed if has_bins else model.random_state
    if not splits or not isinstance(seed, Integral):
        return None if splits else rows
    classes = (y.argmax(axis=0) if len(y) > 1 else y[0]) if has_classes(model) else None
    try:
        size = model.validation_fraction
        return train_test_split(rows, test_size=size, stratify=classes, random_state=seed)[0]
    except ValueError as error:
        raise InputError(f"The model cannot have been fitted on these data: {error}") from None


def _unknowns(model: Any, has_bins: bool) -> Iterator[Unknown]:
    if model.loss not in ("squared_error", "log_loss"):
        name = model.loss if isinstance(model.loss, str) else type(model.loss).__name__
        yield Unknown("steps", f"refcart does not rebuild the loss {name}.")
    known = (*_SHARED, *(_OF_HISTOGRAMS if has_bins else _OF_TREES))
    if why := unknown_parameters(model, known, any_words=True):
        yield Unknown("steps", why)
    if has_bins:
        given = model.monotonic_cst
        if np.any(list(given.values()) if isinstance(given, dict) else given):
            yield Unknown("steps", "Monotonic constraints forbid splits and clip values.")
        if model.interaction_cst is not None:
            yield Unknown("search", "Interaction constraints forbid splits.")
        return
    if model.subsample < 1 and (model.warm_start or not isinstance(model.random_state, Integral)):
        yield Unknown("rows", "Without a random_state, each round's rows cannot be drawn again.")
    if model.ccp_alpha:
        yield Unknown("search", "The trees were pruned by ccp_alpha.")
    if model.min_impurity_decrease and model.estimators_[0, 0].criterion == "friedman_mse":
        yield Unknown("search", "With min_impurity_decrease, friedman_mse is not squared error.")


def _of_histograms(training: Training, model: Any) -> Training:
    """Add what is particular to HistGradientBoosting."""
    width = training.ensemble.n_columns
    drawn = math.ceil(getattr(model, "max_features", 1.0) * width)
    training = training.with_settings(
        learning_rate=Fraction(str(model.learning_rate)),
        l2=Fraction(str(model.l2_regularization)),
        min_hessian=_LEAST_HESSIAN,
        min_rows=model.min_samples_leaf,
        columns_drawn=drawn if drawn < width else None,
    )
    bins = [each for _, each in sorted(_bins(training, model))]
    return replace(training, bins=bins, weights=as_float32(training.weights))


def _bins(training: Training, model: Any) -> Iterator[tuple[int, RowBins]]:
    """Each column's index and bins. The model lists its categorical columns first."""
    is_coded = model.is_categorical_
    if is_coded is None:
        is_coded = np.zeros(len(training.names), dtype=bool)
    for index, j in enumerate(np.argsort(~is_coded, kind="stable").tolist()):
        x = training.X[:, j]
        if is_coded[j]:
            search = LevelSearch("sklearn", smooth=_LEAST_SUPPORT)
            yield j, binning.of_levels(x, np.unique(x[~np.isnan(x)]).tolist(), search)
        else:
            yield j, binning.at_edges(x, model._bin_mapper.bin_thresholds_[index], strict=False)


def _of_trees(training: Training, model: Any) -> Training:
    """Add what is particular to GradientBoosting, which stores leaves without the learning rate."""
    outputs, n_rows = training.y.shape
    training = training.with_settings(
        hessian_factor=outputs / (outputs - 1) if outputs > 1 else 1,
        min_gain=Fraction(model.min_impurity_decrease),
        min_hessian=Fraction(model.min_weight_fraction_leaf),
        limits_are_shares=True,
        min_rows=row_limit(model.min_samples_leaf, n_rows),
        min_rows_to_split=row_limit(model.min_samples_split, n_rows),
        columns_drawn=model.max_features_ if model.max_features_ < len(training.names) else None,
    )
    bins = [binning.at_midpoints(x, _LEAST_GAP) for x in training.X.T]
    bags = list(_bags(model, training.weights > 0)) if training.knows("rows") else None
    return replace(training, bins=bins, bags=bags)


def _bags(model: Any, has_weight: Flags) -> Iterator[Flags]:
    """The rows of each round. A round draws its rows, and then each of its trees draws a seed."""
    from sklearn.ensemble._gradient_boosting import _random_sample_mask

    if model.subsample >= 1:
        yield from [has_weight] * len(model.estimators_)
        return
    random, size = np.random.RandomState(model.random_state), len(has_weight)
    for trees in model.estimators_:
        drawn = _random_sample_mask(size, max(1, int(model.subsample * size)), random)
        yield has_weight & drawn.astype(bool)
        for _ in trees:
            random.randint(0, np.iinfo(np.int32).max)
