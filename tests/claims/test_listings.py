"""Listings as R and scikit-learn really print them, and with slips planted in them."""

import random
import re
import subprocess
from types import SimpleNamespace

import pytest

import refcart
from refcart.formats.documents import Dialect
from refcart.render.terminal.check import exact_shown
from refcart.worked.listings import reading
from refcart.worked.listings.model import Listed, ListedCondition, ListedNode, Program
from refcart.worked.printed import read_output
from tests.claims.helpers import EXAMPLES, saved, slip_names, table
from tests.claims.real_listings import from_rpart, from_sklearn, with_one_slip
from tests.needs import needs

STUDENTS = (EXAMPLES / "worked" / "students_listing.toml").read_text().split('"""')[1]
STUMP = (EXAMPLES / "worked" / "sine_stump.toml").read_text().split('"""')[1]
SINE = table("sine20", "y")


def check(text, keys=None, **own):
    return refcart.check({**(keys or {}), "listing": [{"text": text, **own}]})


def unexplained(report):
    return [result for result in report.wrong if "known_defect" not in slip_names(result)]


@pytest.fixture(scope="module")
def rpart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rpart")
    return from_rpart(folder, 12) + from_rpart(folder, 4, seed=1, missing=True)


@pytest.fixture(scope="module")
def sklearn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sklearn")
    return from_sklearn(folder, 12) + from_sklearn(folder, 4, seed=1, missing=True)


@needs("Rscript")
def test_rpart_raises_no_alarm(rpart):
    """[listing.rpart] [listing.with-data] [listing.cp-table] [listing.settings]"""
    for text, keys in rpart:
        with_data, without = check(text, keys), check(text)
        assert not unexplained(with_data) and not unexplained(without)
        splits = [each for each in with_data.claims if each.subject.endswith(", split")]
        assert len(splits) == text.count("*\n") - 1


@needs("Rscript")
def test_printcp_alone_is_checked_against_the_rows(rpart):
    rng = random.Random(0)
    for text, keys in rpart[:6]:
        alone = text[re.search(r"\w+ tree:", text).start() :]
        assert not unexplained(check(alone, keys))
        assert unexplained(check(with_one_slip(alone, r"^2 +\S+ +\d+ +(\S+)", rng), keys))


RPART_NUMBERS = {
    "n": r"\) .*?[^ =] (\d+) +[\d.e+]+ +(?:kind|-?\d\S* [ *]$)",
    "loss": r"\) .*?[^ =] \d+ +([\d.]+) +(?:kind|-?\d\S* [ *]$)",
    "share or mean": r"(-?[\d.]+)\)? [ *]$",
    "CP": r"^1 (\S+)",
    "rel error": r"^2 +\S+ +\d+ +(\S+)",
}


@needs("Rscript")
@pytest.mark.parametrize("pattern", RPART_NUMBERS.values(), ids=RPART_NUMBERS)
def test_a_slip_in_rpart_is_found(rpart, pattern):
    rng = random.Random(pattern)
    for text, keys in rpart[:6]:
        spoilt = with_one_slip(text, pattern, rng)
        assert unexplained(check(spoilt, keys)), spoilt
        assert "weights =" in text or unexplained(check(spoilt)), spoilt


@needs("Rscript")
def test_rparts_own_low_cp_is_wrong_and_named(tmp_path):
    script = (
        "library(rpart); f <- rpart(y ~ x, data.frame(x = 1:5, y = c(0, 1, 3, 0, 1)), "
        "minsplit = 2, cp = 0, xval = 0); print(f); printcp(f)"
    )
    text = subprocess.check_output(["Rscript", "-e", script], text=True)
    report = check(text, saved(tmp_path, "x,y\n1,0\n2,1\n3,3\n4,0\n5,1\n"))
    assert (str(report.wrong[0].exact), slip_names(report.wrong[0])) == ("11/36", ["known_defect"])


@needs("Rscript")
def test_rparts_own_data_sets(tmp_path):
    """Levels out of alphabetical order, names that R changes, knitr's prefix and three digits."""
    script = (
        "library(rpart); d <- kyphosis; names(d)[4] <- 'first bone'; d$old <- d$Age > 90; "
        "d$Age <- NULL; write.csv(d, 'k.csv', row.names = FALSE); d <- read.csv('k.csv'); "
        "d$Kyphosis <- factor(d$Kyphosis, c('present', 'absent')); print(rpart(Kyphosis ~ ., d)); "
        "cat('====='); write.csv(mtcars, 'm.csv', row.names = FALSE); "
        "print(rpart(mpg ~ ., mtcars), digits = 3)"
    )
    output = subprocess.check_output(["Rscript", "-e", script], text=True, cwd=tmp_path)
    bones, cars = re.sub("(?m)^", "## ", output).split("=====")
    assert check(bones, {"data": tmp_path / "k.csv", "target": "Kyphosis"}).passed, (
        "[listing.names]"
    )
    assert check(cars, {"data": tmp_path / "m.csv", "target": "mpg"}, digits=3).passed
    assert check(cars, {"data": tmp_path / "m.csv", "target": "mpg"}).passed
    assert not check(cars, {"data": tmp_path / "m.csv", "target": "mpg"}, digits=7).passed


@needs(module="sklearn")
def test_sklearn_raises_no_alarm(sklearn):
    """[listing.sklearn] [listing.floats]"""
    for text, keys in sklearn:
        assert check(text, keys).passed
        assert check(text).passed


@needs(module="sklearn")
def test_a_slip_in_sklearn_is_found(sklearn):
    rng = random.Random(0)
    for text, keys in sklearn:
        if re.search(number := r"\[(-?[\d.]+)", text):
            assert check(with_one_slip(text, number, rng), keys).wrong
        assert check(with_one_slip(text, r"<= (-?[\d.]+)", rng), keys).wrong


@needs(module="sklearn")
def test_every_tie_passes_and_a_second_best_split_does_not(tmp_path):
    """[listing.splits]"""
    from sklearn import datasets, tree

    iris = datasets.load_iris(as_frame=True)
    iris.frame.to_csv(tmp_path / "iris.csv", index=False)
    keys = {"data": tmp_path / "iris.csv", "target": "target"}

    def listing(**options):
        model = tree.DecisionTreeClassifier(**options).fit(iris.data, iris.target)
        return tree.export_text(model, feature_names=iris.feature_names, show_weights=True)

    tied = {listing(random_state=seed) for seed in range(5)}
    assert len(tied) > 1
    assert all(check(text, keys).passed for text in tied)
    wrong = check(listing(random_state=0, max_features=1, max_depth=2), keys).wrong
    assert wrong and all(result.subject.endswith(", split") for result in wrong)
    limited = check(listing(random_state=0, min_samples_leaf=12), keys).wrong
    assert slip_names(limited[0]) == ["setting"]
    # scikit-learn's own path is the peer here.
    model = tree.DecisionTreeClassifier(random_state=0)
    alphas = model.cost_complexity_pruning_path(iris.data, iris.target).ccp_alphas
    path = check(listing(random_state=0)).listings[0].path
    assert [float(row.alpha) for row in path] == pytest.approx(alphas)


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ("Man 15  7", "Man 15  8", "node 10, loss"),
        ("30  7 Under70", "30  7 Over70", "node 3, class"),
        ("0.8235294", "0.8253294", "node 4, share 1"),
        ("Under40 34", "Under40 43", "node 2, n"),
        ("5 Under70 (0.2380952 0.7619048)", "6 Under70 (0.2857143 0.7142857)", "node 5, share 1"),
        ("trial=Retry", "age=Retry", "node 1, conditions"),
    ],
)
def test_a_slip_is_placed_without_the_data(old, new, subject):
    assert any(each.subject.startswith(subject) for each in check(STUDENTS.replace(old, new)).wrong)


def test_a_miscopied_threshold_is_one_slip_and_not_a_cascade():
    (wrong,) = check(STUMP.replace("0.5352763", "0.3552763"), SINE).wrong
    assert (wrong.subject, slip_names(wrong)) == ("node 1, threshold", ["swapped_digits"])


def test_columns_that_the_fit_left_out():
    keys = table("exam_scores", "score") | {"min_samples_leaf": 1}
    text = (
        "1) root 10 5 ge70 (0.5 0.5)\n2) gender=male 6 2 ge70 (0.667 0.333) *\n"
        "3) gender=female 4 1 lt70 (0.25 0.75) *\n"
    )
    (wrong,) = check(text, keys).wrong
    assert (wrong.subject, slip_names(wrong)) == ("node 1, split", ["setting"])
    assert check(text, keys | {"drop": ["age"]}).passed
    for formula in ("gender", ". - age"):
        assert check(f"{text}rpart(formula = score ~ {formula}, data = d)", keys).passed


def test_a_program_does_not_truncate():
    assert check(STUMP.replace("0.6721920", "0.672"), SINE).passed
    assert not check(STUMP.replace("0.6855504", "0.685"), SINE).passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "These listings are read: .*Weka"),
        (STUDENTS.replace("3) trial=Retry", "6) trial=Retry"), "node 3 is not"),
        (STUDENTS + STUDENTS, "comes twice"),
        (STUMP.replace("0.6855504 *", "0.6855504"), "neither children nor"),
        (STUMP.replace(" 9 ", " "), "line 4: A node's line"),
        (STUMP.replace("x", "xx"), "Did you mean 'x'"),
        ("|--- x <= 1\n|   |--- value: [1]", "A branch is missing"),
        (STUMP.replace(" 20 ", " 21 ").replace(" 9 ", " 10 "), "fitted to 21 rows"),
        (STUMP + "CP nsplit error\n1 0.86814 0 1.00000", "line 6: This looks like a row"),
        ("|--- value: [1, 2]", "several outputs"),
    ],
)
def test_a_broken_listing(text, message):
    with pytest.raises(refcart.InputError, match=f"listing 1: .*{message}"):
        check(text, SINE)


def test_a_wrapped_call_is_not_taken_for_a_node():
    call = "rpart(formula = y ~ a + I(b == \n    1) + c, data = d)\n\n"
    plain, wrapped = check(STUDENTS), check(call + STUDENTS)
    assert wrapped.counts == plain.counts


def stump(threshold, left, right):
    return (
        f"|--- x <= {threshold}\n|   |--- value: [{left}]\n"
        f"|--- x >  {threshold}\n|   |--- value: [{right}]\n"
    )


def statuses(report, what):
    return [each.status for each in report.claims if each.subject.endswith(f", {what}")]


def test_a_vague_threshold_may_be_the_best_cut_that_the_program_can_see(tmp_path):
    """Every cut prints as 0.00, and the five best are under scikit-learn's least gap."""
    x = [0, 100, *range(200, 207)]
    rows = "".join(f"{a}e-8,{y}\n" for a, y in zip(x, [0, 0, 0, 0, 0, 0, 9, 9, 9], strict=True))
    keys = saved(tmp_path, "x,y\n" + rows) | {"max_depth": 1}
    report = check(stump("0.00", "0.00", "3.86"), keys)
    assert not report.wrong and statuses(report, "split") == ["uncheckable"]
    assert check(stump("0.00", "0.00", "3.96"), keys).wrong


@pytest.mark.parametrize(
    ("value", "status"), [("2.00", "exact"), ("1.00", "rounded"), ("0.99", "wrong")]
)
def test_any_median_will_do(tmp_path, value, status):
    """[listing.floats]"""
    keys = saved(tmp_path, "x,y\n1,1\n1,3\n2,9\n") | {"criterion": "absolute_error"}
    assert statuses(check(stump("1.50", value, "9.00"), keys), "value") == [status, "exact"]


def test_a_deviance_is_checked_under_a_large_offset(tmp_path):
    keys = saved(tmp_path, "x,y\n1,1000000001\n2,1000000002\n3,1000000006\n")
    for deviance, status in [("14", "exact"), ("14.01", "wrong")]:
        assert statuses(check(f"1) root 3 {deviance} 1000000003 *", keys), "deviance") == [status]


def test_a_new_format_needs_only_its_parser(tmp_path, monkeypatch):
    def read(lines, digits):
        threshold, *means = lines[0][1].split()[1:]
        root = ListedNode("root")
        for op, mean in zip(("<=", ">"), means, strict=True):
            condition = ListedCondition(f"x {op}", "x", op, threshold, read_output(threshold))
            root.children.append(ListedNode(op, condition, value=read_output(mean)))
        return Listed(Program("stumper", Dialect()), "regression", [root, *root.children])

    parser = SimpleNamespace(recognises=lambda line: line.startswith("stump "), read=read)
    monkeypatch.setattr(reading, "_PARSERS", (parser,))
    keys = saved(tmp_path, "x,y\n1,1\n2,2\n3,9\n")
    assert check("stump 2.5 1.5 9.0", keys).passed and check("stump 2.5 1.5 9.0").passed
    assert [each.subject for each in check("stump 1.5 1.0 5.5", keys).wrong] == ["root, split"]


def test_a_float32_threshold_is_shown_as_a_decimal(tmp_path):
    """In float32, 87430.1 is 87430.1015625 and 87431.1 is 87431.1015625."""
    keys = saved(tmp_path, "x,y\n1,0\n87430.1,0\n87431.1,9\n")
    (split,) = check(stump("43715.55", "0.00", "4.50"), keys).wrong
    assert split.exact == "x <= 87430.6015625"
    (threshold,) = check(stump("87430.70", "0.00", "9.00"), keys).wrong
    assert exact_shown(threshold) == "≈ 87430.6016"


SUMMARY = """Node number 1: 10 observations
predicted class=a expected loss=0.4 P(node) =1
class counts: 6 4
probabilities: 0.600 0.400
left son=2 (6 obs) right son=3 (4 obs)
x < 6.5 to the left, improve=4.8, (0 missing)
Node number 2: 6 observations
predicted class=a expected loss=0 P(node) =0.6
class counts: 6 0
probabilities: 1.000 0.000
Node number 3: 4 observations
predicted class=b expected loss=0 P(node) =0.4
class counts: 0 4
probabilities: 0.000 1.000"""


@pytest.mark.parametrize("line", re.findall("predicted.*", SUMMARY))
def test_a_node_without_its_label_raises_no_alarm(line):
    text = SUMMARY.replace(line, "")
    assert check(text).passed
    assert check(text.replace("probabilities: 0.000", "probabilities: 0.100")).wrong


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("predicted class=b", "node 3 does not have as many"),
        ("probabilities: 0.000", "Node 3 needs a mean"),
    ],
)
def test_a_mean_among_classes_is_refused(old, message):
    with pytest.raises(refcart.InputError, match=message):
        check(SUMMARY[: SUMMARY.index(old)] + "mean=1, MSE=0")


def test_a_damaged_option_of_weka_is_no_traceback():
    tree = "x < 2.5: a(2.0/0.0)\nx >= 2.5: b(2.0/0.0)"
    assert check(f"Options: -C 1..\n\n{tree}").counts == check(tree).counts
