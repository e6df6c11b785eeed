"""Golden cases against reported.json: exact values that separate scripts worked out beforehand."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from tests.golden.files import CASES
from tests.witness import answered, assert_oracle_agrees

REPORTED = json.loads(Path(__file__).with_name("reported.json").read_text())
# Reported for x < t, and two of its held-out rows lie on thresholds [predict.route].
STRICTLY_LESS = ("uneven-loss-in-folds",)


def mirrored(case):
    X = [[x and -x for x in row] for row in case["input"]["X"]]
    assert_oracle_agrees(mirror := answered(case["input"] | {"X": X}))
    return mirror


def facts_of(case):
    answer = case["expected"]
    nodes = answer.get("unpruned", answer["tree"])["nodes"]
    splits = [node.get("split", {}) for node in nodes]
    root, root_risk = nodes[0], Fraction(answer["path"][-1]["risk"]) or 1
    children = [nodes[root[side]] for side in ("left", "right") if side in root]
    # rpart's table starts from the root alone, and gives risks as shares of the root's.
    rows = answer.get("selection", {}).get("rows", [])[::-1]
    xerror = [str(Fraction(row["risk"]) / root_risk) for row in rows]
    return {
        "columns": [split.get("column") for split in splits],
        "thresholds": [split.get("threshold") for split in splits],
        "n": [node["n"] for node in nodes],
        "impurities": [node["impurity"] for node in nodes],
        "values": [node["value"] for node in nodes if "stop" in node],
        "optimal": [len(tied) for tied in case["optimal_splits"]],
        "leaves": (len(nodes) + 1) // 2,
        "pruned_leaves": (len(answer["tree"]["nodes"]) + 1) // 2,
        "root_impurity": root["impurity"],
        "root_levels": splits[0].get("levels"),
        "root_optimal": [[s["column"], s.get("threshold")] for s in case["optimal_splits"][0]],
        "root_decrease": str(Fraction(root["risk"]) - sum(Fraction(c["risk"]) for c in children)),
        "path": [[step["alpha"], step["leaves"], step["risk"]] for step in answer["path"]],
        "cp_table": [
            [
                str(Fraction(s["alpha"]) / root_risk),
                s["leaves"] - 1,
                str(Fraction(s["risk"]) / root_risk),
            ]
            for s in reversed(answer["path"])
        ],
        "xerror": xerror,
        "xerror_of_root": xerror[0] if xerror else None,
        "predictions": answer.get("predictions"),
        "surrogate_importances": case.get("surrogate_importances"),
    }


@pytest.mark.parametrize("name", REPORTED)
def test_the_golden_case_has_the_reported_values(name):
    facts = facts_of(mirrored(CASES[name]) if name in STRICTLY_LESS else CASES[name])
    assert {key: facts[key] for key in REPORTED[name]} == REPORTED[name]


def test_a_held_out_row_that_lacks_the_column_is_charged():
    """[missing.majority]: it costs (3 - 6)², and the other fold (0 - 1)² + (6 - 1)²."""
    assert facts_of(CASES["held-out-row-is-missing"])["xerror"][1] == "35/54"
