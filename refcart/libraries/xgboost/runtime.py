"""Running a model in XGBoost itself [compare.running]."""

from codecs import BOM_UTF8
from typing import Any

from refcart.formats.ensemble import Ensemble, Floats
from refcart.formats.ensemble_rows import InputColumns
from refcart.libraries.file_format import Runtime, release_of
from refcart.libraries.sklearn.adapter import release


def load(data: bytes, trees: Ensemble | None) -> Runtime:
    import xgboost

    if trees and release(xgboost.__version__)[:2] < release(trees.version or "")[:2]:
        raise ValueError("a later release saved it")
    return runtime_of(xgboost.Booster(model_file=bytearray(data.removeprefix(BOM_UTF8))))


def runtime_of(booster: Any) -> Runtime:
    from xgboost import DMatrix

    def predict(rows: Floats, columns: InputColumns, trees: Ensemble | None) -> Any:
        rounds = (trees.n_predicting or 0) // trees.trees_per_round if trees else 0
        # This objective gives only labels, so the probabilities come from its scores.
        wants_scores = trees is not None and trees.objective == "multi:softmax"
        values = booster.predict(
            DMatrix(rows),
            output_margin=wants_scores,
            validate_features=False,
            iteration_range=(0, rounds),
        )
        return trees.linked(values) if trees and wants_scores else values

    return Runtime(release_of("xgboost"), predict, booster.num_features())
