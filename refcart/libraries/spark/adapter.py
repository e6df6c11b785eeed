"""Spark MLlib's decision trees with a bin for each value, behind the adapter protocol.

Spark runs in local mode, bound to 127.0.0.1, with its web page off.
"""

from __future__ import annotations

import json
import math
import os
import shutil
import sys
from typing import Any

DEEPEST = 30
DIALECT: dict[str, Any] = {
    "zero_gain": "stop",
    "threshold": "any",
    "min_gap_ulps": 1,
    # Its RandomForest.scala makes a leaf of a child whose impurity is under Utils.EPSILON.
    "purity_epsilon": sys.float_info.epsilon,
}
LOCAL = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def hello() -> dict[str, Any]:
    dialect = dict(DIALECT)
    if not hasattr(DecisionTreeClassifier, "pruneTree"):
        # These releases always merge sibling leaves that predict the same.
        dialect.update(always_prunes=True, prune_risk="misclassification")
    return {
        "protocol": 1,
        "name": "Spark MLlib",
        "version": spark.version,
        "criteria": ["gini", "entropy", "squared_error"],
        "settings": ["max_depth", "min_samples_leaf"],
        "supports": ["predict"],
        "dialect": dialect,
    }


def written(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def nodes_of(root: Any, value: Any) -> list[dict[str, Any]]:
    """Python's model has no nodes, so walk the JVM's."""
    order = [root]
    nodes = []
    for node in order:
        nodes.append({"value": value(node.prediction())})
        if node.impurity() != -1:  # Spark's mark for a node that had no valid split.
            nodes[-1]["impurity"] = written(node.impurity())
        if node.numDescendants():
            column, threshold = node.split().featureIndex(), written(node.split().threshold())
            split = {"column": column, "op": "<=", "threshold": threshold}
            nodes[-1].update(split=split, left=len(order), right=len(order) + 1)
            order += [node.leftChild(), node.rightChild()]
    return nodes


def fit(request: dict[str, Any]) -> dict[str, Any]:
    settings, rows = request["settings"], list(zip(request["X"], request["y"]))
    regression = settings["criterion"] == "squared_error"
    learner = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(
        impurity="variance" if regression else settings["criterion"],
        maxDepth=min(DEEPEST, settings.get("max_depth", DEEPEST)),
        minInstancesPerNode=max(1, settings.get("min_samples_leaf", 1)),
        maxBins=max(2, len(rows)),
    )
    if learner.hasParam("pruneTree"):
        learner.setParams(pruneTree=False)
    table = [(Vectors.dense(x), float(y)) for x, y in rows]
    model = learner.fit(spark.createDataFrame(table, ["features", "label"]))
    if model.depth == DEEPEST != settings.get("max_depth"):
        return {"unsupported": f"the tree may be deeper than {DEEPEST}"}
    value = written if regression else int
    return {
        "tree": {"nodes": nodes_of(model._java_obj.rootNode(), value)},
        "predictions": [value(model.predict(Vectors.dense(x))) for x in request["queries"]],
    }


def refuse(why: str) -> None:
    print(json.dumps({"error": why}))
    sys.exit()


if __name__ == "__main__":
    try:
        from pyspark.ml.classification import DecisionTreeClassifier
        from pyspark.ml.linalg import Vectors
        from pyspark.ml.regression import DecisionTreeRegressor
        from pyspark.sql import SparkSession
    except ImportError as error:
        refuse(f"{error}. Install it: {sys.executable} -m pip install pyspark numpy")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        refuse("Spark needs Java. On Debian or Ubuntu: apt-get install default-jre-headless")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    spark = SparkSession.builder.config(map=LOCAL).getOrCreate()
    for request in map(json.loads, sys.stdin):
        try:
            reply = hello() if request["op"] == "hello" else fit(request)
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps({"id": request.get("id"), **reply}), flush=True)
    spark.stop()
