"""Fits for the tests of the working and the pictures."""

import random
from functools import cache
from pathlib import Path

import msgspec

import refcart
from refcart.cart.fitting import fit_table
from refcart.cart.settings import Settings
from refcart.formats.documents import Problem
from refcart.formats.reading import read_problem
from tests.problems import random_problem

DATA = Path(__file__).parents[2] / "examples" / "data"

HOSTILE = [
    r"\input{/etc/hostname} & $x^2$ #1 % _a ~",
    "<script>alert(1)</script> &amp; <b>",
    '[link](x) *b* `c` a|b "q" \\N \\',
    r"$\frac{$ \end{document} !` -- ",
    "_hidden \x1b[31m[bold]\nline :smile:",
]
SHOWN = [label.replace("\x1b", r"\x1b").replace("\n", r"\n") for label in HOSTILE]


@cache
def random_fit(seed, criterion=None):
    problem = random_problem(random.Random(seed), criterion)
    table = read_problem(msgspec.convert(problem, Problem))
    return problem, fit_table(table, Settings.of(problem["settings"]), folds=problem.get("folds"))


def labelled_fit(labels, **settings):
    """Two columns and a target, whose names, levels and classes are the five labels."""
    import pandas as pd

    X = pd.DataFrame({labels[0]: range(10), labels[1]: [labels[k // 2] for k in range(10)]})
    y = pd.DataFrame({labels[2]: [labels[k] for k in (0, 0, 1, 1, 2, 3, 4, 4, 3, 0)]})
    return refcart.fit(X, y, **settings)


def flowed(explanation):
    """The text with no line breaks and single spaces."""
    return " ".join(explanation.to_text(10_000).split())
