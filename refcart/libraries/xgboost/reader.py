"""Reading XGBoost's models and their files, and running them in XGBoost [readers.xgboost]."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from refcart.formats.ensemble import (
    TO_FLOAT32,
    Ensemble,
    Floats,
    FloatTree,
    InputStep,
    Levels,
    NotPlainTrees,
    as_float32,
)
from refcart.formats.ensemble_rows import InputColumns
from refcart.formats.files import parse_json
from refcart.libraries.library import FileFormat, Runtime, release_of
from refcart.libraries.sklearn.adapter import release
from refcart.libraries.xgboost.ubjson import Decoder

_LINKS = {
    "binary:logistic": "logistic",
    "reg:logistic": "logistic",
    "binary:hinge": "step",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
    "count:poisson": "exp",
    "reg:gamma": "exp",
    "reg:tweedie": "exp",
    "survival:cox": "exp",
    "survival:aft": "exp",
}


_UBJSON = rb"\A\{[LlIUi]"
REFUSED_FILES = {
    rb"binf|.{4}[\x00-\xff]\x00\x00\x00.{1,2}\x00\x00.{100,200}(gbtree|dart)": (
        "is in XGBoost's old binary format. Load it in XGBoost 3.0 or earlier, and call "
        "save_model('model.json')"
    ),
    rb'booster\[0\]|0:(\[|leaf=)|\[\s*"?\s*\{\s*\\?"nodeid': (
        "is a dump of XGBoost's trees, which lacks the objective and the starting score. Give the "
        "file that save_model('model.json') writes"
    ),
}
"""How each file that is not read begins, and what to tell the user."""


def _from_bytes(data: bytes, name: str) -> Ensemble:
    is_binary = re.match(_UBJSON, data)
    return from_document(Decoder(data).value() if is_binary else parse_json(data, name))


def _load(data: bytes, trees: Ensemble | None) -> Runtime:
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


def booster_of(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model


def from_model(model: Any) -> Ensemble:
    """Read a `Booster`, or one of the scikit-learn wrappers."""
    booster = booster_of(model)
    ensemble = from_document(Decoder(bytes(booster.save_raw("ubj"))).value())
    settings = dict(_flat(json.loads(booster.save_config())))
    ensemble = replace(ensemble, parameters={**settings, **ensemble.parameters})
    if booster is model:
        return ensemble
    ensemble = ensemble.first_rounds(ensemble.best_round)
    if model.missing is not None and not np.isnan(model.missing):
        marker = np.full(ensemble.n_columns, as_float32(model.missing))
        ensemble = replace(ensemble, steps=(TO_FLOAT32, InputStep("blank", marker)))
    return ensemble


def from_document(document: Mapping[str, Any]) -> Ensemble:
    """Read a parsed model file. JSON has each float32 as a short decimal, so it is cast back."""
    learner = document["learner"]
    booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    if booster["name"] == "gblinear":
        raise NotPlainTrees("This XGBoost model is linear: it has no trees.")
    model = booster.get("gbtree", booster)["model"]
    objective = learner["objective"]["name"]
    link = _LINKS.get(objective, "identity")
    n_scores = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)), 1)
    _check_bookkeeping(model)
    scales = as_float32(booster.get("weight_drop", np.ones(len(model["trees"])))).tolist()
    trees = [_tree(*each) for each in zip(model["trees"], model["tree_info"], scales, strict=True)]
    start = np.broadcast_to(as_float32(sizes["base_score"].strip("[]").split(",")), n_scores)
    base, base_error = margin(start, link)
    parallel = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    best = learner.get("attributes", {}).get("best_iteration")
    is_binary = objective in ("binary:logistic", "binary:hinge") and n_scores == 1
    return Ensemble(
        "XGBoost",
        trees,
        int(sizes["num_feature"]),
        base,
        link,
        steps=(TO_FLOAT32,),
        stored="float32",
        base_error=base_error,
        classes=tuple(range(max(n_scores, 2))) if is_binary or link == "softmax" else None,
        names=tuple(learner.get("feature_names", ())) or None,
        categories=dict(_categories(model.get("cats", {}).get("enc", ()))),
        best_round=None if best is None else int(best) + 1,
        trees_per_round=parallel * (n_scores // trees[0].value.shape[1] if trees else 1),
        version=".".join(map(str, document["version"])),
        objective=objective,
        parameters={
            **dict(_flat(learner)),
            "booster": booster["name"],
            "objective": objective,
            "feature_types": " ".join(learner.get("feature_types", ())),
            "num_parallel_tree": str(parallel),
        },
    )


def _check_bookkeeping(model: Mapping[str, Any]) -> None:
    """Check the indices that XGBoost trusts. It crashes on a file in which they are wrong."""
    if sorted(tree["id"] for tree in model["trees"]) != list(range(len(model["trees"]))):
        raise ValueError("its trees are not numbered in order")
    ends = list(model.get("iteration_indptr", (0, len(model["trees"]))))
    if ends != sorted(ends) or (ends[0], ends[-1]) != (0, len(model["trees"])):
        raise ValueError("its rounds do not match its trees")
    for tree in model["trees"]:
        size, listed = int(tree["tree_param"]["num_nodes"]), np.array(tree.get("categories", ()))
        links = np.array([tree["left_children"], tree["right_children"], tree["parents"]])
        links[2, 0] = -1
        starts, counts = (np.array(tree.get(f"categories_{k}", ())) for k in ("segments", "sizes"))
        by_levels = np.flatnonzero(tree.get("split_type", ())).tolist()
        if (
            links.shape[1] != size
            or not -1 <= links.min() <= links.max() < size
            or (links[2, 1:] < 0).any()
            or by_levels != list(tree.get("categories_nodes", ()))
            or ((starts < 0) | (counts < 1) | (starts + counts > len(listed))).any()
            or not ((listed >= 0) & (listed < 2**24)).all()
        ):
            raise ValueError(f"the lists of nodes of tree {tree['id']} do not agree")


def margin(start: Floats, link: str) -> tuple[Floats, float]:
    """The starting score that XGBoost makes of `base_score`, and its error in float32."""
    if link not in ("logistic", "exp"):
        return start.copy(), 0.0
    with np.errstate(all="ignore"):
        score = np.log(start / (1 - start) if link == "logistic" else start)
        # 1/p - 1 cancels as p nears 1.
        cancelled = 1 / (1 - start) + 1 if link == "logistic" else 0
    return score, float(np.max(2.0**-23 * (abs(score) + cancelled)))


def _tree(tree: Mapping[str, Any], output: int, scale: float) -> FloatTree:
    left, right = (np.array(tree[f"{side}_children"], np.intp) for side in ("left", "right"))
    conditions, unscaled = as_float32(tree["split_conditions"]), as_float32(tree["base_weights"])
    width = max(int(tree["tree_param"].get("size_leaf_vector", 1)), 1)
    is_leaf = left < 0
    if width == 1:
        value = np.where(is_leaf, conditions, np.nan)[:, None]
    else:
        value = unscaled.reshape(-1, width).copy()
        if "leaf_weights" in tree:  # Then a leaf's right child is its index among these.
            value[is_leaf] = as_float32(tree["leaf_weights"]).reshape(-1, width)[right[is_leaf]]
    levels = {}
    parts = (tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*parts, strict=True):
        listed = frozenset(map(float, tree["categories"][start : start + size]))
        levels[int(node)] = Levels(frozenset(), listed, True, "floor")
    return FloatTree(
        left,
        np.where(is_leaf, -1, right),
        np.array(tree["split_indices"], np.intp),
        conditions,
        np.array(tree["default_left"], bool),
        value,
        int(output),
        scale,
        strict=np.ones(len(left), bool),
        levels=levels,
        gain=as_float32(tree["loss_changes"]) if len(tree.get("loss_changes", ())) else None,
        cover=as_float32(tree["sum_hessian"]) if len(tree.get("sum_hessian", ())) else None,
        unscaled=unscaled if width == 1 else None,
    )


def _categories(columns: Any) -> Iterator[tuple[int, list[Any]]]:
    """Each column's levels. XGBoost truncates any that are not ASCII, so those are left out."""
    for index, column in enumerate(columns):
        values = [int(each) for each in column["values"]]
        if "offsets" not in column:
            yield index, values
        elif values and min(values) >= 0:
            text = bytes(values).decode()
            yield index, [text[start:end] for start, end in pairwise(column["offsets"])]


def _flat(section: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The settings in nested sections, as pairs of a name and a text."""
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _flat(value)
        elif isinstance(value, str) and key != "name":
            yield key, value


_SIGNATURE = _UBJSON + rb'|"gradient_booster"\s*:'
FORMAT = FileFormat("XGBoost", _SIGNATURE, _from_bytes, "xgboost", _load)
