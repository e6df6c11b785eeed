"""Each known defect, on the real library: settled by brute force, and labelled [known.label]."""

import json
import math
from pathlib import Path

import msgspec
import pytest

from refcart.auditing.audit import audit_table
from refcart.conformance.running.judging import judge
from refcart.formats.documents import Answer, Dialect, Problem
from refcart.formats.reading import read_number, read_problem, read_rows
from refcart.libraries import BUNDLED, defects_of
from refcart.libraries.dialects import named_dialect
from tests.oracle import Oracle, cells
from tests.peers.libraries import NEEDS, connection, problem, with_library
from tests.peers.random_models import RELEASE
from tests.peers.stumps import STUMPS

# Each of these gives one thing as the library reports it, and as brute force finds it.


def leaves(answer, oracle, case):
    return [(len(answer.tree.nodes) + 1) // 2], [len(oracle.result().leaves)]


def root_threshold(answer, oracle, case):
    (best,) = oracle.root.optimal
    return [answer.tree.nodes[0].split.threshold], [best.threshold]


def root_children(answer, oracle, case):
    root = answer.tree.nodes[0]
    sizes = sorted(answer.tree.nodes[child].n for child in (root.left, root.right))
    return sizes, sorted(len(child.rows) for child in oracle.root.children)


def rows_in_children(answer, oracle, case):
    return [sum(root_children(answer, oracle, case)[0])], [len(oracle.given)]


def rows_in_left_child(answer, oracle, case):
    levels = answer.tree.nodes[0].split.levels
    return [answer.tree.nodes[1].n], [sum(row[0] in levels for row in case.X)]


def last_alpha(answer, oracle, case):
    return [answer.path[-1].alpha], [oracle.path()[-1].alpha]


def held_out_risks(answer, oracle, case):
    return [row.risk for row in answer.selection.rows], [r for r, _ in oracle.cross_validate()[0]]


def finite_errors(answer, oracle, case):
    finite = [row for row in answer.selection.rows if row.se_squared != "nan"]
    return [len(finite)], [len(oracle.cross_validate()[0])]


def surrogates(answer, oracle, case):
    return [len(answer.tree.nodes[0].split.surrogates)], [len(oracle.root.surrogates)]


def surrogate_threshold(answer, oracle, case):
    observed = answer.tree.nodes[0].split.surrogates[0].threshold
    return [observed], [oracle.root.surrogates[0].threshold]


def root_shares(answer, oracle, case):
    return answer.tree.nodes[0].shares, oracle.shares(oracle.rows, 0)


def prediction(answer, oracle, case):
    leaf = oracle.result().leaf(oracle.root, cells(case.queries[0]))
    return answer.predictions, [oracle.value(leaf.rows, 0)]


def upto(count):
    return list(range(count))


CASES = {
    "rpart-low-cp": (last_alpha, problem([upto(5)], [0, 1, 3, 0, 1])),
    "rpart-transposed-loss": (
        held_out_risks,
        problem(
            [[0, 1, 2, 7, 8, 9]],
            [0, 0, 0, 1, 1, 1],
            "gini",
            settings={"loss": [[0, 1], [3, 0]]},
            folds=[0, 1, 2, 0, 1, 2],
        ),
    ),
    "rpart-first-xerror": (
        held_out_risks,
        problem([[1, 1, 2, 2] * 2], [0, 10, 10, 0, 0, 10, 10, 1], folds=[0, 1] * 4),
    ),
    "rpart-fold-cp": (
        held_out_risks,
        problem([[0, 2, 4, 6, 8, 6]], [1, 10, 31, 0, 10, 40], folds=[0, 2, 0, 2, 1, 3]),
    ),
    "rpart-factor-surrogate": (
        surrogates,
        problem([upto(4), [0, 0, 1, 1]], [0, 0, 1, 1], kinds="nc"),
    ),
    "rpart-stranded-rows": (
        root_children,
        problem([[0, 0, 1, None]], [0, 0, 1, 0], settings={"max_surrogates": 0}),
    ),
    "rpart-predict-majority": (
        prediction,
        problem([[0, 0, 1, None]], [0, 0, 1, 1], weights=[1, 1, 5, 1], queries=[[None]]),
    ),
    "rpart-light-class": (root_shares, problem([[0, 0]], [0, 1], "gini", weights=[0.25, 0.75])),
    "rpart-adjacent-doubles": (
        root_children,
        problem([[0, 0, 0, 1, math.nextafter(1, 2)]], [0, 0, 0, 1, 10], settings={"max_depth": 1}),
    ),
    "rpart-entropy-nan": (
        root_threshold,
        problem([upto(3)], [0, 0, 1], "entropy", weights=[0.3, 2, 1]),
    ),
    "rpart-xstd-nan": (
        finite_errors,
        problem([upto(2)], [0, 1], "gini", weights=[2, 1.2], folds=[0, 1]),
    ),
    "rpart-zero-weight-surrogate": (
        surrogate_threshold,
        problem([[0, 0, 0, 1, 1], [0, 1, 2, 5, 6]], [0, 0, 0, 1, 1], weights=[1, 1, 0, 1, 1]),
    ),
    "rpart-zero-weight-level": (
        rows_in_children,
        problem([[0, 0, 1, 2, None]], [0, 0, 1, 1, 0], kinds="c", weights=[1, 1, 1, 0, 1]),
    ),
    "rpart-ordered-midpoint": (
        rows_in_left_child,
        problem([[0, 1, 2, 3, 3]], [0, 0, 0, 1, 1], kinds="o", weights=[1, 1, 0, 1, 1]),
    ),
    "lightgbm-adjacent-doubles": (leaves, problem([[1, math.nextafter(1, 2)]], [0, 1])),
    "ml-cart-error-as-gain": (leaves, problem([upto(2)], [0, 9])),
    "ml-cart-tied-values": (leaves, problem([[1, 1, 2]], [0, 1, 1], "gini")),
    "ml-cart-parent-gain": (leaves, problem([upto(8)], [0, 1, 1, 1, 0, 0, 1, 0], "gini")),
}
DEFECTS = {label: defect for each in BUNDLED.values() for label, defect in each.defects().items()}
PARAMETERS = [
    with_library(name, label, label=label)
    for name, library in BUNDLED.items()
    for label in library.defects()
    if label in CASES
]


# For each defect that scikit-learn has fixed, the real answer of a release that had it.
FIXED = json.loads(Path(__file__).with_name("old_sklearn.json").read_text())


def labels(report):
    return {finding.known for finding in report.findings if finding.verdict == "wrong"}


def test_every_defect_has_a_test():
    assert set(DEFECTS) == {*CASES, *FIXED, *STUMPS}


@pytest.mark.parametrize(("library", "defect"), PARAMETERS)
def test_brute_force_agrees_that_the_library_is_wrong(library, defect):
    measure, case = CASES[defect]
    written = msgspec.to_builtins(case)
    written["settings"] |= {"zero_gain": "stop", "missing": "surrogate", "min_samples_surrogate": 2}
    if case.settings["criterion"] != "squared_error":
        written["settings"]["prune_risk"] = "misclassification"
    observed, exact = measure(connection(library).ask(case), Oracle(written), case)
    assert len(observed) == len(exact)
    assert max(abs(read_number(a) - b) for a, b in zip(observed, exact, strict=True)) > 0.001


@pytest.mark.parametrize(("library", "defect"), PARAMETERS)
def test_the_finding_stays_wrong_and_gets_its_label(library, defect):
    case = CASES[defect][1]
    report = judge(
        connection(library), msgspec.structs.replace(case, queries=case.queries or [])
    ).report
    assert report.verdict == "wrong"
    assert labels(report) == {defect}


IN_FOLDS = {
    "rpart-entropy-nan": problem(
        [[0, 0, 0, 1, 1], [0, 1, 1, 0, 1]],
        [0, 0, 2, 1, 2],
        "entropy",
        weights=[1, 0.2, 1, 1, 1],
        folds=upto(5),
        queries=[],
    ),
}


@pytest.mark.slow
@NEEDS["rpart"]
@pytest.mark.parametrize("defect", IN_FOLDS)
def test_a_defect_that_shows_only_in_a_fold_gets_its_label(defect):
    report = judge(connection("rpart"), IN_FOLDS[defect]).report
    assert {f.rule for f in report.findings if f.verdict == "wrong"} == {"select.risk"}
    assert labels(report) == {defect}


@pytest.mark.slow
@NEEDS["lightgbm"]
def test_a_bin_that_a_run_of_neighbouring_doubles_widens_gets_the_label():
    x = [2.0**24 + steps * 2.0**-28 for steps in (1, 2, 0, 5)]
    report = judge(connection("lightgbm"), problem([[0, 0, 1, 1], x], [0, 0, 0, 1])).report
    assert labels(report) == {"lightgbm-adjacent-doubles"}


def audited(case, answer, dialect, implementation):
    queries = read_rows(case.queries, len(case.columns)) if case.queries else None
    given = {"queries": queries, "folds": case.folds, "defects": defects_of(*implementation)}
    return audit_table(read_problem(case), answer, case.settings, dialect, **given)


@pytest.mark.slow
@NEEDS["rpart"]
@pytest.mark.parametrize(
    ("defect", "spoil"),
    [
        ("rpart-low-cp", lambda answer: setattr(answer.path[-1], "alpha", 0.34)),
        ("rpart-transposed-loss", lambda answer: setattr(answer.selection.rows[-1], "risk", 1.4)),
        ("rpart-light-class", lambda answer: setattr(answer.tree.nodes[0], "shares", [0.2, 0.8])),
    ],
)
def test_a_value_that_the_model_does_not_give_gets_no_label(defect, spoil):
    case, rpart = CASES[defect][1], connection("rpart")
    answer = rpart.ask(case)
    assert labels(audited(case, answer, rpart.capabilities.dialect, ("other", "1"))) == {None}
    spoil(answer)
    assert None in labels(audited(case, answer, rpart.capabilities.dialect, ("rpart", "4")))


@pytest.mark.parametrize(
    ("version", "x", "label"),
    [
        ("1.7.2", [1, 1, None], "sklearn-missing-cut"),
        ("1.8.0", [1, 1, None], None),
        ("1.7.2", [1, 2, None], None),
    ],
)
def test_the_missing_cut_is_known_only_where_it_was_seen(version, x, label):
    """[known.trigger]"""
    stump = msgspec.convert({"tree": {"nodes": [{"value": 0}]}}, Answer)
    report = audited(problem([x], [0, 0, 1], "gini"), stump, Dialect(), ("scikit-learn", version))
    assert labels(report) == {label}


@pytest.mark.parametrize(("way", "label"), [([0, 2], "sklearn-decision-path"), ([0], None)])
def test_a_decision_path_is_known_only_if_it_sends_nan_right(way, label):
    case = problem([[0, 0, 1]], [0, 0, 1], queries=[[None]])
    answer = msgspec.structs.replace(connection("sklearn").ask(case), decision_paths=[way])
    assert labels(audited(case, answer, Dialect(), ("scikit-learn", "1.7.2"))) == {label}


@pytest.mark.parametrize("defect", FIXED)
def test_a_fixed_defect_is_labelled_in_a_release_that_had_it_and_not_after(defect):
    version, fixed_in = FIXED[defect]["version"], DEFECTS[defect].releases[1]
    case = msgspec.convert(FIXED[defect]["problem"], Problem)
    given = (
        case,
        msgspec.convert(FIXED[defect]["answer"], Answer),
        named_dialect(f"sklearn-{version}"),
    )
    found = labels(audited(*given, ("scikit-learn", version)))
    assert defect in found
    assert None not in found
    assert defect not in labels(audited(*given, ("scikit-learn", fixed_in)))


@pytest.mark.skipif(RELEASE < (1, 9), reason="this release has some of the defects")
@pytest.mark.parametrize("defect", FIXED)
def test_a_release_with_the_fix_is_right_on_the_same_problem(defect):
    report = judge(connection("sklearn"), msgspec.convert(FIXED[defect]["problem"], Problem)).report
    assert report.verdict in ("exact", "tie", "rounding")


def _stump_labels(defect, threshold):
    name, case, _, _ = STUMPS[defect]
    nodes = [{"value": 0}]
    if threshold is not None:
        op = "<" if name.startswith(("r-tree", "weka")) else "<="
        split = {"column": 0, "op": op, "threshold": threshold}
        nodes = [{"split": split, "left": 1, "right": 2}, {"value": 0}, {"value": 0}]
    answer = msgspec.convert({"tree": {"nodes": nodes}}, Answer)
    report = audited(case, answer, named_dialect(name), (BUNDLED[name].title, "1"))
    at_root = (f for f in report.findings if f.node == 0 and f.rule.startswith(("split", "stop")))
    return {finding.known for finding in at_root if finding.verdict == "wrong"}


@pytest.mark.parametrize("defect", STUMPS)
def test_a_heavy_librarys_own_mistake_gets_its_label_and_another_mistake_gets_none(defect):
    _, _, observed, other = STUMPS[defect]
    assert _stump_labels(defect, observed) == {defect}
    assert _stump_labels(defect, other) == {None}
