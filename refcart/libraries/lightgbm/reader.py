"""Reading LightGBM's models and their files, and running them in LightGBM [readers.lightgbm]."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.formats.ensemble import (
    Ensemble,
    Floats,
    FloatTree,
    InputStep,
    Levels,
    NotPlainTrees,
    bits_of,
)
from refcart.formats.files import parse_json
from refcart.libraries.library import FileFormat, Runtime, release_of
from refcart.libraries.lightgbm.adapter import ZERO

_LINKS = {
    "binary": "logistic",
    "multiclassova": "logistic",
    "cross_entropy": "logistic",
    "cross_entropy_lambda": "softplus",
    "multiclass": "softmax",
    "poisson": "exp",
    "gamma": "exp",
    "tweedie": "exp",
}
_MISSING_TYPES = ("None", "Zero", "NaN")
_LINEAR = "This LightGBM model has linear models in its leaves."


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def _load(data: bytes, trees: Ensemble | None) -> Runtime:
    import lightgbm

    # If an edit has left `tree_sizes` out of date, LightGBM ends the process. It can do without.
    text = re.sub(r"\ntree_sizes=.*", "", _decoded(data))
    return runtime_of(lightgbm.Booster(model_str=text))


def runtime_of(booster: Any) -> Runtime:
    return Runtime(
        release_of("lightgbm"), lambda rows, *_: booster.predict(rows), booster.num_feature()
    )


def booster_of(model: Any) -> Any:
    return getattr(model, "booster_", model)


def from_model(model: Any) -> Ensemble:
    """Read a `Booster`, or one of the scikit-learn wrappers."""
    booster = booster_of(model)
    ensemble = _from_text(booster.model_to_string(num_iteration=-1))
    if booster.best_iteration > 0:
        ensemble = ensemble.first_rounds(booster.best_iteration)
    if ensemble.classes and hasattr(model, "classes_"):
        ensemble = replace(ensemble, classes=tuple(model.classes_.tolist()))
    return ensemble


def _from_text(text: str) -> Ensemble:
    body, end, rest = text.partition("\nend of trees")
    if not end:
        raise ValueError("it is cut short")
    head, *trees = (_pairs(block) for block in re.split(r"\nTree=\d+\n", body))
    infos = head["feature_infos"].split(" ")
    frames = re.search(r"^pandas_categorical:(.*)", rest, re.MULTILINE)
    header = {
        **head,
        "average_output": "average_output" in head,
        "feature_names": head["feature_names"].split(" "),
        "pandas_categorical": json.loads(frames[1]) if frames else None,
    }
    parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", rest, re.MULTILINE))
    return _ensemble(header, trees, infos, parameters)


def from_document(document: Mapping[str, Any]) -> Ensemble:
    """Read the JSON that `dump_model()` gives."""
    described = document.get("feature_infos", {})
    infos = [_info(described.get(name)) for name in document["feature_names"]]
    return _ensemble(document, [_as_lists(tree) for tree in document["tree_info"]], infos, {})


def _pairs(block: str) -> dict[str, Any]:
    """The `key=value` lines of a block of the text."""
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _info(column: Mapping[str, Any] | None) -> str:
    """A column's range or levels, written as the text format has them."""
    if column is None:
        return "none"
    return ":".join(map(str, column["values"])) or f"[{column['min_value']}:{column['max_value']}]"


def _ensemble(
    header: Mapping[str, Any], trees: list[Any], infos: list[str], parameters: dict[str, str]
) -> Ensemble:
    objective, *options = header.get("objective", "custom").split(" ")
    link = "signed square" if "sqrt" in options else _LINKS.get(objective, "identity")
    width, n_columns = int(header["num_tree_per_iteration"]), int(header["max_feature_idx"]) + 1
    scale = width / len(trees) if header.get("average_output") and trees else 1.0
    has_classes = objective in ("binary", "multiclass", "multiclassova")
    coded = [j for j, info in enumerate(infos) if info != "none" and not info.startswith("[")]
    levels = header.get("pandas_categorical") or []
    if len(levels) > len(coded):  # A column with one level, or too few rows, is "none".
        coded = sorted(coded + [j for j, info in enumerate(infos) if info == "none"])
    names = tuple(header["feature_names"])
    if len(names) != n_columns:
        raise ValueError(f"it has {len(names)} names for {n_columns} columns")
    return Ensemble(
        "LightGBM",
        [_tree(tree, k % width, scale) for k, tree in enumerate(trees)],
        n_columns,
        np.zeros(width),
        link,
        slope=float(dict(each.partition(":")[::2] for each in options).get("sigmoid", 1)),
        steps=(InputStep("flush", np.full(n_columns, ZERO)),),
        classes=tuple(range(max(width, 2))) if has_classes else None,
        names=None if names == tuple(f"Column_{j}" for j in range(n_columns)) else names,
        categories=dict(zip(coded, levels, strict=True)) if len(coded) == len(levels) else {},
        trees_per_round=width,
        objective=objective,
        parameters={**parameters, "feature_infos": " ".join(infos), "pandas_categorical": levels},
    )


def _numbers(tree: Mapping[str, Any], key: str) -> Floats:
    listed = tree.get(key, ())
    return np.array(listed.split() if isinstance(listed, str) else listed, dtype=np.float64)


def _tree(tree: Mapping[str, Any], output: int, scale: float) -> FloatTree:
    """Build a tree in which the splits keep their numbers, and the leaves come after them."""
    if tree.get("is_linear", "0") != "0":
        raise NotPlainTrees(_LINEAR)
    n_leaves = len(_numbers(tree, "leaf_value"))
    n_splits = n_leaves - 1

    def padded(key: str, filler: float) -> Floats:
        return np.concatenate([_numbers(tree, key)[:n_splits], np.full(n_leaves, filler)])

    def children(key: str) -> Any:
        given = _numbers(tree, key).astype(np.intp)
        return np.concatenate([np.where(given < 0, n_splits + ~given, given), [-1] * n_leaves])

    def reported(name: str) -> Floats | None:
        both = np.concatenate([_numbers(tree, f"{kind}_{name}") for kind in ("internal", "leaf")])
        return both if len(both) == n_splits + n_leaves else None

    kind, threshold = padded("decision_type", 0).astype(np.intp), padded("threshold", np.nan)
    is_categorical, missing_type = kind & 1 > 0, kind >> 2 & 3
    # With no missing type, NaN is read as 0. At a categorical split it always goes right.
    missing_left = np.where(missing_type == 0, threshold >= 0, kind & 2 > 0) & ~is_categorical
    value = reported("value")
    if value is None:
        value = np.concatenate([np.full(n_splits, np.nan), _numbers(tree, "leaf_value")])
    return FloatTree(
        children("left_child"),
        children("right_child"),
        padded("split_feature", 0).astype(np.intp),
        threshold,
        missing_left,
        value[:, None],
        output,
        scale,
        zero_is_missing=(missing_type == 1) & ~is_categorical,
        levels={
            node: Levels(_left_levels(tree, int(threshold[node])), frozenset(), False, "trunc")
            for node in np.flatnonzero(is_categorical).tolist()
        },
        ids=np.concatenate([np.arange(n_splits), np.arange(n_leaves)]),
        gain=padded("split_gain", np.nan) if "split_gain" in tree else None,
        cover=reported("weight"),
        count=reported("count"),
        shrinkage=float(tree.get("shrinkage", 1)),
    )


def _left_levels(tree: Mapping[str, Any], index: int) -> frozenset[float]:
    if "level_sets" in tree:
        return frozenset(tree["level_sets"][index])
    start, end = _numbers(tree, "cat_boundaries").astype(np.intp)[index : index + 2]
    bits = bits_of(_numbers(tree, "cat_threshold")[start:end])
    return frozenset(map(float, np.flatnonzero(bits)))


def _as_lists(tree: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a nested tree of the JSON into the lists that the text format has."""
    nodes = [tree["tree_structure"]]
    for node in nodes:
        if "leaf_const" in node:
            raise NotPlainTrees(_LINEAR)
        nodes += [node[side] for side in ("left_child", "right_child") if "leaf_value" not in node]
    splits = sorted((n for n in nodes if "leaf_value" not in n), key=lambda n: n["split_index"])
    leaves = sorted((n for n in nodes if "leaf_value" in n), key=lambda n: n.get("leaf_index", 0))
    number = {id(node): k for k, node in enumerate(splits)}
    number |= {id(node): ~k for k, node in enumerate(leaves)}
    lists: dict[str, Any] = {
        key: [node[key] for node in group]
        for group in (splits, leaves)
        for key in (group[0] if group else ())
    }
    for side in ("left_child", "right_child"):
        lists[side] = [number[id(node[side])] for node in splits]
    lists |= {"threshold": [], "decision_type": [], "level_sets": []}
    for node in splits:
        is_categorical, threshold = node["decision_type"] == "==", node["threshold"]
        if is_categorical:
            lists["level_sets"].append([float(each) for each in str(threshold).split("||")])
        lists["threshold"].append(
            len(lists["level_sets"]) - 1 if is_categorical else float(threshold)
        )
        missing_type = _MISSING_TYPES.index(node["missing_type"])
        lists["decision_type"].append(is_categorical + 2 * node["default_left"] + 4 * missing_type)
    return lists | {"shrinkage": tree.get("shrinkage", 1)}


_TEXT, _JSON = rb"\A(\xef\xbb\xbf)?\s*tree\r?\n", rb'"num_tree_per_iteration"\s*:'
FORMATS = [
    FileFormat("LightGBM", _TEXT, lambda data, _: _from_text(_decoded(data)), "lightgbm", _load),
    # LightGBM cannot load its own JSON.
    FileFormat("LightGBM", _JSON, lambda data, name: from_document(parse_json(data, name))),
]
