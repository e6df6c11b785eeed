"""A finding as a few lines of Python that need only PySpark."""

from collections.abc import Iterable

from refcart.libraries.findings import Subject, keywords


def lines(subject: Subject) -> Iterable[str]:
    problem, settings = subject.problem, subject.problem.settings
    module, kind = (
        ("classification", "Classifier") if subject.classifies else ("regression", "Regressor")
    )
    given = {
        "impurity": settings["criterion"] if subject.classifies else "variance",
        "maxDepth": min(30, settings.get("max_depth", 30)),
        "minInstancesPerNode": max(1, settings.get("min_samples_leaf", 1)),
        "maxBins": max(2, len(problem.y)),
    }
    dialect = subject.dialect
    if subject.classifies and not (dialect and dialect.always_prunes):
        given["pruneTree"] = False
    yield f"from pyspark.ml.{module} import DecisionTree{kind}"
    yield "from pyspark.ml.linalg import Vectors"
    yield "from pyspark.sql import SparkSession"
    yield 'spark = SparkSession.builder.master("local[1]").getOrCreate()'
    yield f"rows = [(Vectors.dense(x), float(y)) for x, y in zip({problem.X}, {problem.y})]"
    yield 'data = spark.createDataFrame(rows, ["features", "label"])'
    yield f"print(DecisionTree{kind}({keywords(given)}).fit(data).toDebugString)"
