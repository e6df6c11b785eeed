"""A dialect's rules: lawful where declared, wrong elsewhere, priced, and no cover for damage."""

import json
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import msgspec
import numpy as np
import pytest

import refcart
from refcart.auditing.audit import audit_table
from refcart.auditing.results.documents import report_document
from refcart.cli import main
from refcart.conformance.running.judging import judge
from refcart.formats.documents import Answer, Dialect, Problem
from refcart.formats.reading import read_problem
from refcart.libraries.dialects import named_dialect
from tests.auditing.trees import audit, leaf, split, worst_finding
from tests.floatcart import CARTS, VARIATIONS, Adapter
from tests.golden.files import CASES, ROOT
from tests.law import damage
from tests.peers.libraries import connection, with_library

# Each cost was worked out from the golden case's few rows, as a sum of squares over the weight.
RULES = {
    "leaf-size-after-search": (
        "leaf_size",
        (50 + Fraction(4, 5) - Fraction(81, 2) - Fraction(2, 3)) / 5,
    ),
    "counts-from-hessians": ("leaf_count", 0),
    "weightless-rows-cut": None,
    "weightless-rows-fill-leaves": ("zero_weight", 0),
    "float32-outputs": None,
    "no-cut-between-neighbours": None,
    "never-looks-for-purity": ("splits_pure", 0),
    "depth-cap-of-three": ("depth_cap", Fraction(1, 2) / 5),
    "open-bins": ("max_bins", Fraction(5, 6) / 12),
    "abandons-columns": ("abandons_columns", Fraction(1, 4)),
    "stops-on-estimate": ("cp_stop", (5 - 3 * Fraction(25, 16)) / 4),
    "stays-on-tie": ("tied_majority", Fraction(66**2 - 50**2, 3)),
    "tries-sorted-levels": ("sorted_levels", Fraction(4, 4)),
}


def answer_of(name, problem):
    reply = Adapter(name).reply({"op": "fit", "id": 1, "queries": [], **problem})
    return json.loads(json.dumps(reply))


def audited(problem, reply, dialect, **options):
    table = read_problem(msgspec.convert(problem, Problem))
    answer, dialect = msgspec.convert(reply, Answer), msgspec.convert(dialect, Dialect)
    return audit_table(table, answer, problem["settings"], dialect, **options)


@pytest.mark.parametrize("name", RULES)
def test_a_choice_is_lawful_only_where_it_is_declared(name):
    """[audit.rule-costs]"""
    problem, dialect = CASES[name]["input"], VARIATIONS[name].dialect
    reply = answer_of(name, problem)
    report = audited(problem, reply, dialect)
    # An allowance explains a loss, and only a rule makes one lawful.
    assert report.passed or (name, report.verdict) == ("no-cut-between-neighbours", "harmful")
    assert audited(problem, reply, {}).verdict == "wrong"
    if RULES[name] is None:
        assert not report.rule_costs
        return
    key, cost = RULES[name]
    [entry] = report_document(report).rule_costs
    assert (entry.key, sum(each.cost for each in report.rule_costs if not each.is_nested)) == (
        key,
        cost,
    )
    assert f"The rule {key} [{entry.rule}]" in str(report)


def test_a_stop_at_no_gain_costs_the_branch_that_it_hides():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 2, 2, 0]
    report = audit([leaf(1)], X, y, dialect={"zero_gain": "stop"})
    assert report.passed
    assert [(each.key, each.cost, each.share) for each in report.rule_costs] == [
        ("zero_gain", 1, 1)
    ]
    assert not audit([leaf(1)], X, y, zero_gain="stop").rule_costs


@pytest.mark.parametrize("name", ["leaf-size-after-search", "depth-cap-of-three"])
def test_plain_cart_breaks_a_rule_that_forbids_a_split(name):
    problem = CASES[name]["input"]
    assert (
        audited(problem, answer_of("plain", problem), VARIATIONS[name].dialect).verdict == "wrong"
    )


def test_the_early_stop_is_lawful_without_the_unpruned_tree_and_no_other_stop_is():
    problem, dialect = CASES["stops-on-estimate"]["input"], {"cp_stop": "estimate"}
    reply = {"tree": answer_of("stops-on-estimate", problem)["tree"]}
    assert len(reply["tree"]["nodes"]) == 1
    assert [each.key for each in audited(problem, reply, dialect).rule_costs] == ["cp_stop"]
    assert audited(problem, answer_of("plain", problem), dialect).passed
    lower = problem | {"settings": problem["settings"] | {"cp": 0.25}}
    assert audited(lower, reply, dialect).verdict == "wrong"


def test_rows_stay_only_on_a_tie():
    nodes = [split(0.5, 1, 2, missing="stay"), leaf(0), leaf(2)]
    dialect = {"missing": "surrogate", "tied_majority": "stay"}
    assert audit(nodes, [0, 1, None], [0, 2, 9], dialect=dialect).passed
    report = audit(nodes, [0, 0, 1, None], [0, 0, 2, 9], dialect=dialect)
    assert worst_finding(report) == ("wrong", "missing.majority", "stranded-rows")


def test_without_its_bins_a_tree_must_still_beat_its_own_thresholds():
    x, y, dialect = list(range(8)), [0, 0, 0, 4, 4, 4, 4, 4], {"max_bins": 4}
    stump = [split(3.5, 1, 2), leaf(1), leaf(4)]
    report = audit(stump, x, y, dialect=dialect, max_depth=1)
    assert worst_finding(report) == ("harmful", "split.optimal", "unknown-bins")
    given = partial(audit, stump, x, y, dialect=dialect, max_depth=1)
    assert given(answer={"bins": [[1.5, 3.5, 5.5]]}).passed
    assert given(answer={"bins": [[2.5, 3.5, 5.5]]}).verdict == "wrong"
    assert audit(stump, x, y, dialect={"max_bins": 8}, max_depth=1).verdict == "wrong"
    deeper = [split(3.5, 1, 2), split(2.5, 3, 4), leaf(4), leaf(0), leaf(4)]
    assert audit(deeper, x, y, dialect=dialect).node_verdicts[0] == "wrong"
    with pytest.raises(refcart.InputError, match="one entry for each"):
        given(answer={"bins": []})


def test_an_allowance_goes_no_further_than_it_says():
    third, dialect = np.float32(1 / 3), {"output": "float32"}
    for value, verdict in ((third, "exact"), (np.nextafter(third, np.float32(1)), "wrong")):
        assert audit([leaf(float(value))], [0] * 3, [0, 0, 1], dialect=dialect).verdict == verdict
    for precision, step in (("float64", 2.0**-52), ("float32", 2.0**-23)):
        dialect = {"input": precision, "min_gap_ulps": 2}
        for sign, steps, verdict in ((1, 2, "harmful"), (-1, 2, "harmful"), (1, 3, "wrong")):
            x = [sign, sign * (1 + steps * step)]
            assert audit([leaf(0.5)], x, [0, 1], dialect=dialect).verdict == verdict


@dataclass
class Declaring(damage.Case):
    bins: list | None = None

    def audit(self, nodes):
        answer = {"tree": {"nodes": nodes}, "bins": self.bins}
        dialect = VARIATIONS[self.dialect].dialect
        return refcart.audit(answer, self.X, self.y, self.weights, dialect=dialect, **self.settings)


def problem_of(case):
    weights = None if case.weights is None else case.weights.tolist()
    columns = [{"name": f"x{j}", "kind": "numeric"} for j in range(case.X.shape[1])]
    table = {"X": case.X.tolist(), "y": case.y.tolist(), "weights": weights}
    return {"columns": columns, **table, "settings": case.settings}


def random_case(name, seed, n):
    r = np.random.default_rng(seed)
    X = r.integers(0, 12, (n, 2)).astype(float)
    y = (X[:, 0] > 5) + X[:, 1] / 6 + r.standard_normal(n)
    weights = r.choice([0, 1, 1, 2, 5] if "weightless" in name else [1, 1, 2, 5], n).astype(float)
    settings = {"criterion": "squared_error", "max_depth": 4, "min_samples_leaf": 1 + seed % 3}
    return Declaring(X, y, weights, settings, name)


KEPT = ("split", "left", "right", "value")
OTHERWISE = ("stops-on-estimate", "stays-on-tie", "tries-sorted-levels")
BY_THRESHOLDS = [*(name for name in RULES if name not in OTHERWISE), "keeps-weightless-rows"]


def breaches(name, seeds, n):
    found, tried = [], 0
    for seed in seeds:
        case = random_case(name, seed, n)
        reply = answer_of(name, problem_of(case))
        case.bins, nodes = reply.get("bins"), reply["tree"]["nodes"]
        # What a node reports would give the damage away.
        nodes = [{key: node[key] for key in node if key in KEPT} for node in nodes]
        for node in nodes:
            node.get("split", {}).pop("missing", None)
            node.get("split", {}).pop("surrogates", None)
        found += [] if case.audit(nodes).passed else [("sound", seed)]
        weighty = case.weights > 0
        priced = damage.Case(
            case.X[weighty], case.y[weighty], case.weights[weighty], case.settings, ""
        )
        for kind, damaged, is_costly in damage.damages(priced, nodes, seed):
            tried += bool(is_costly)
            found += [(kind, seed)] if is_costly and case.audit(damaged).passed else []
    return found, tried


@pytest.mark.parametrize("name", BY_THRESHOLDS)
@pytest.mark.parametrize(("seeds", "n"), [(3, 16), pytest.param(9, 100, marks=pytest.mark.slow)])
def test_costly_damage_fails_under_each_rule(name, seeds, n):
    """[audit.harmful]"""
    found, tried = breaches(name, range(seeds), n)
    assert found == [] and tried >= seeds


@pytest.mark.parametrize("name", ["stays-on-tie", "tries-sorted-levels"])
@pytest.mark.parametrize("damaged", ["split", "stop"])
def test_costly_damage_fails_with_missing_values_and_levels(name, damaged, monkeypatch):
    """The program itself takes its worst split, or stops, at the root's children."""
    costs = []

    class Damaged(VARIATIONS[name]):
        def choose(self, node, splits):
            best, worst = super().choose(node, splits), min(splits, key=lambda each: each.gain)
            if node.depth != 1:
                return best
            costs.append((best.gain - worst.gain * (damaged == "split")) / self.risk(node.rows))
            return worst if damaged == "split" else None

    monkeypatch.setitem(CARTS, "damaged", Damaged)
    followed = 0
    for seed in range(8):
        r = np.random.default_rng(seed)
        cells = r.choice([0, 1, 2, 3, 4, 5, *[None] * 2 * (name == "stays-on-tie")], (12, 1))
        kind = {"kind": "categorical", "levels": [*range(6)]} if "levels" in name else {}
        problem = {
            "columns": [{"name": "x", "kind": "numeric"} | kind],
            "X": cells.tolist(),
            "y": r.standard_normal(12).tolist(),
            "settings": {"criterion": "squared_error", "min_samples_leaf": 1 + 2 * bool(kind)},
        }
        sound = audited(problem, answer_of(name, problem), Damaged.dialect)
        assert sound.passed
        followed += len(sound.rule_costs)
        costs.clear()
        report = audited(problem, answer_of("damaged", problem), Damaged.dialect)
        assert report.passed == (max(costs, default=0) < 1e-9)
    assert followed


@pytest.mark.parametrize("parts", [("tree",), ("tree", "unpruned")])
def test_a_costly_stop_fails_under_the_early_stop(parts):
    """Each twig of a sound tree outlasts α, so to cut it off is damage."""
    tried = 0
    for seed in range(6):
        problem = problem_of(random_case("", seed, 20))
        problem["settings"] |= {"cp": 0.04}
        whole = answer_of("stops-on-estimate", problem)
        reply, nodes = {part: whole[part] for part in parts}, whole["tree"]["nodes"]
        assert audited(problem, reply, {"cp_stop": "estimate"}).passed
        for index, node in enumerate(nodes):
            below = [nodes[node[side]] for side in ("left", "right") if side in node]
            gain = node["risk"] - sum(child["risk"] for child in below) - 0.04 * nodes[0]["risk"]
            if below and gain > 0.002 * node["risk"]:
                reply["tree"] = {"nodes": damage._with_branch(nodes, index, [leaf(node["value"])])}
                assert not audited(problem, reply, {"cp_stop": "estimate"}).passed
                tried += 1
    assert tried > 10


@pytest.mark.slow
@pytest.mark.parametrize("name", [*RULES, "secret-bins"])
def test_both_searches_agree_under_each_rule(name):
    problem = problem_of(random_case(name, 1, 150))
    reply, dialect = answer_of(name, problem), VARIATIONS[name].dialect
    fast, plain = (audited(problem, reply, dialect, search=each) for each in ("fast", "plain"))
    assert (+fast.checks, fast.rule_costs) == (+plain.checks, plain.rule_costs)


def test_a_fit_that_the_first_release_exported_gets_the_rules_that_it_could_not_declare():
    dialect = msgspec.to_builtins(named_dialect("rpart"))
    old = {
        key: dialect[key] for key in dialect.keys() - {"sorted_levels", "cp_stop", "tied_majority"}
    }
    exported = partial(audit, [leaf(1.5)], [0, 1, 2, 3], [1, 3, 0, 2], cp="0.32")
    assert exported(answer={"name": "rpart", "dialect": old}).passed
    assert exported(answer={"name": "other", "dialect": old}).verdict == "wrong"


MULTIWAY = [{"split": {"column": 0}, "children": [1, 2, 3]}, leaf(0), leaf(1), leaf(2)]


@pytest.mark.parametrize("tree", [{"nodes": MULTIWAY}, {"children": {"a": 0, "b": 1, "c": 2}}])
def test_a_multiway_tree_is_told_that_it_is_not_cart(tree, tmp_path, capsys):
    """[document.multiway]"""
    (tmp_path / "tree.json").write_text(json.dumps(tree))
    (tmp_path / "data.csv").write_text("x,y\na,0\nb,1\nc,2\n")
    assert main(["audit", str(tmp_path / "tree.json"), str(tmp_path / "data.csv")]) == 2
    assert "Node 0 has 3 children. A multiway tree" in " ".join(capsys.readouterr().err.split())
    with pytest.raises(refcart.RefcartError, match=r"^Node 0 has 3 children.* is not CART"):
        refcart.verify(lambda request: {"tree": tree}, criteria=["gini"])


@pytest.mark.parametrize(
    ("library", "case"),
    [
        with_library("rpart", "stops-on-estimate"),
        with_library("rpart", "stays-on-tie"),
        with_library("rpart", "tries-sorted-levels"),
        with_library("lightgbm", "abandons-columns"),
    ],
)
def test_a_documented_choice_of_a_real_library_is_a_rule_and_no_defect(library, case):
    to = connection(library)
    problem = to.capabilities.sendable(msgspec.convert(CASES[case]["input"], Problem))
    report = judge(to, problem).report
    assert report.passed
    assert {each.key for each in report.rule_costs} == {RULES[case][0]}


def test_a_baseline_and_a_report_that_name_a_former_defect_still_open(tmp_path):
    entry = {"rule": "prune.subtree", "cause": "pruned-too-much", "known": "rpart-early-stop"}
    (baseline := tmp_path / "baseline.json").write_text(
        json.dumps({"format": 1, "failures": [entry]})
    )
    result = refcart.verify(Adapter().reply, examples=2, golden=False, baseline=baseline)
    assert result.passed and result.now_passing == [":".join(entry.values())]
    stored = json.loads((ROOT / "tests/promises/format-1/verify.json").read_text("utf-8"))
    stored["implementation"]["name"] = "rpart"
    stored["findings"][0]["known"] = stored["findings"][0]["finding"]["known"] = entry["known"]
    (report := tmp_path / "report.json").write_text(json.dumps(stored))
    assert main(["conformance", str(report), "--markdown", str(tmp_path / "page.md")]) == 1
    assert any(entry["known"] in page.read_text("utf-8") for page in tmp_path.rglob("*.md"))
