"""refcart's CPU time beside scikit-learn's, in one run: the figures of docs/speed.md.

Usage: python benchmarks/speed.py [PART ...] [--scale S] [--repeats N]
"""

import argparse
import gc
import os
import platform
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
import sklearn
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import refcart
from refcart.cart.fast.search import COUNTS

# rpart grows no deeper than 30, and is spared surrogates, competitors and cross-validation.
RPART = """
library(rpart)
given <- commandArgs(TRUE)
d <- as.data.frame(matrix(readBin(given[1], "double", file.size(given[1]) / 8), ncol = 21))
d$V21 <- factor(d$V21)
full <- list(minsplit = 2, minbucket = 1, cp = 0, maxcompete = 0, maxsurrogate = 0, xval = 0)
times <- replicate(as.integer(given[2]), sum(system.time(rpart(V21 ~ ., d, control = full))[1:2]))
cat(min(times))
"""


@cache
def classes(rows):
    return make_classification(rows, 20, n_informative=10, flip_y=0.05, random_state=0)


@cache
def numbers(rows):
    return make_friedman1(rows, 20, noise=1, random_state=0)


def model_for(criterion):
    kind = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    return kind(criterion=criterion, random_state=0)


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run(*command):
    subprocess.run([sys.executable, *map(str, command)], check=True, stdout=subprocess.DEVNULL)


def peak_memory(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


class Bench:
    def __init__(self, scale, repeats, folder):
        self.rows = round(100_000 * scale)
        self.repeats = repeats
        self.folder = folder
        self._fit_times = {}

    def seconds(self, work, repeats=None):
        """The least CPU time of a few runs."""
        times = []
        for _ in range(repeats or self.repeats):
            gc.collect()
            start = cpu_time()
            work()
            times.append(cpu_time() - start)
        return min(times)

    def data(self, criterion):
        return (classes if criterion in ("gini", "entropy") else numbers)(self.rows)

    def fitted(self, criterion):
        """scikit-learn's tree of the standard data, and the time of its fit."""
        if criterion not in self._fit_times:
            model = model_for(criterion)
            seconds = self.seconds(partial(model.fit, *self.data(criterion)))
            self._fit_times[criterion] = model, seconds
        return self._fit_times[criterion]

    def compare(self, what, work, theirs, repeats=None):
        COUNTS.clear()
        ours = self.seconds(work, repeats)
        share = f"{COUNTS['survived'] / COUNTS['estimated']:.2%}" if COUNTS["estimated"] else ""
        show(what, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}", share)

    def beside_fit(self, what, X, y, criterion, repeats=None):
        theirs = self.seconds(partial(model_for(criterion).fit, X, y), repeats)
        self.compare(what, partial(refcart.fit, X, y, criterion), theirs, repeats)


def show(what, *cells):
    print(f"{what:<52}", *(f"{cell:>10}" for cell in cells), flush=True)


def grow(bench):
    for criterion in ("gini", "entropy", "squared_error"):
        work, theirs = (
            partial(refcart.fit, *bench.data(criterion), criterion),
            bench.fitted(criterion)[1],
        )
        bench.compare(f"grow, {criterion}", work, theirs)
        bench.compare(
            "  and read every node's split, value and risk",
            lambda work=work: [(n.split, n.value, n.risk) for n in work().tree.nodes],
            theirs,
        )


def rpart(bench):
    found = shutil.which("Rscript") and subprocess.run(
        ["Rscript", "-e", "library(rpart)"], capture_output=True
    )
    if not found or found.returncode:
        show("rpart is not installed")
        return
    np.column_stack(bench.data("gini")).T.tofile(data := bench.folder / "columns")
    (script := bench.folder / "time.R").write_text(RPART)
    seconds = float(subprocess.check_output(["Rscript", script, data, str(bench.repeats)]))
    theirs = bench.fitted("gini")[1]
    show("rpart itself, gini", f"{seconds:.2f} s", f"{theirs:.2f} s", f"{seconds / theirs:.2f}")


def audit(bench):
    for criterion in ("gini", "entropy", "squared_error"):
        model, theirs = bench.fitted(criterion)
        work = partial(refcart.audit, model, *bench.data(criterion))
        bench.compare(f"audit its tree, {criterion}", work, theirs)


def path(bench):
    X, y = numbers(bench.rows // 5)
    theirs = bench.seconds(partial(model_for("squared_error").cost_complexity_pruning_path, X, y))

    def steps():
        return refcart.fit(X, y, "squared_error").path

    bench.compare(f"grow and prune, {len(X):,} rows", steps, theirs)
    bench.compare("  and read every step's risk", lambda: [s.risk for s in steps()], theirs)


def million(bench):
    X, y = classes(10 * bench.rows)
    bench.beside_fit(f"grow, gini, {len(X):,} rows", X, y, "gini", repeats=1)
    peak = peak_memory(partial(refcart.fit, X, y, "gini"))
    sizes = (f"{size / 2**20:.0f} MiB" for size in (peak, X.nbytes))
    show("  peak memory, beside the input array", *sizes, f"{peak / X.nbytes:.2f}")


def ties(bench):
    X, y = classes(bench.rows)
    bench.beside_fit("grow, gini, 0/1 columns", (X > 0).astype(float), y, "gini")
    bench.beside_fit("grow, gini, each column twice", np.tile(X[:, :10], 2), y, "gini")
    bench.beside_fit("grow, gini, digits", *load_digits(return_X_y=True), "gini", 20)
    X, y = numbers(bench.rows)
    bench.beside_fit(
        "grow, squared_error, 0/1 columns", (X > 0.5).astype(float), y, "squared_error"
    )
    bench.beside_fit(
        "grow, squared_error, each column twice", np.tile(X[:, :10], 2), y, "squared_error"
    )


def medians(bench):
    for rows in (bench.rows // 10, bench.rows // 5):
        bench.beside_fit(f"grow, absolute_error, {rows:,} rows", *numbers(rows), "absolute_error")


def start(bench):
    table = bench.folder / "ten.csv"
    table.write_text("x,y\n" + "".join(f"{k},{k * k % 7}\n" for k in range(10)))
    # An installed package has its bytecode, which a clone may lack. The first run writes it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(bench.folder)
    repeats = 5 * bench.repeats
    numpy = bench.seconds(partial(run, "-c", "import numpy"), repeats)
    for what, arguments in [
        ("--help", ["--help"]),
        ("fit, ten rows", ["fit", table, "--target", "y"]),
    ]:
        work = partial(run, "-m", "refcart", *arguments)
        bench.compare(f"refcart {what}, beside importing NumPy", work, numpy, repeats)


PARTS = {part.__name__: part for part in (grow, rpart, audit, path, million, ties, medians, start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the numbers of rows")
    parser.add_argument("--repeats", type=int, default=3, help="the least time of so many counts")
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    print(
        f"Python {platform.python_version()}, NumPy {np.__version__}, "
        f"scikit-learn {sklearn.__version__}, {platform.machine()}, {os.cpu_count()} cores"
    )
    show("", "refcart", "beside", "ratio", "exact")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.scale, given.repeats, Path(folder))
        for name in given.parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
