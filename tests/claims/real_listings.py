"""Random tables, and what R and scikit-learn really print for them."""

import random
import re
import subprocess
from decimal import Decimal
from typing import NamedTuple


class Printout(NamedTuple):
    text: str
    keys: dict
    """What a claims file would say of the data and the settings."""


def write_table(path, rng, classes, *, levels=True, missing=False):
    """Columns a, b and c are numbers, with many ties in a; d has levels; w is a weight."""
    lines = ["a,b,c,d,w,y"]
    for _ in range(rng.choice([30, 60, 120])):
        a, b, c = rng.randint(0, 6), round(rng.gauss(0, 2), 3), round(rng.uniform(1e3, 9e4), 1)
        d = rng.randrange(4)
        signal = a / 2 + b * (d % 2) + c / 4e4 + rng.gauss(0, 1)
        y = f"kind {int(abs(signal)) % classes}" if classes else round(signal, 2)
        level = ["north east", "south", "west 2", "(0,10]"][d] if levels else d
        shown = "" if missing and rng.random() < 0.15 else b
        lines.append(f'{a},{shown},{c},"{level}",{rng.choice([0.5, 1, 2.3])},{y}')
    path.write_text("\n".join(lines) + "\n")


_RPART = [
    ("", {}),
    (", minsplit=6", {"min_samples_split": 6}),
    (", minbucket=3, cp=0.005", {"min_samples_leaf": 3}),
    (", weights=w", {"weights": "w"}),
]
_RPART_CLASSES = [
    (', parms=list(split="information")', {"criterion": "entropy"}),
    (", parms=list(prior=c(.25,.75))", {"priors": ["1/4", "3/4"]}),
    (", parms=list(loss=matrix(c(0,3,1,0),2))", {"loss": [[0, 1], [3, 0]]}),
]


def from_rpart(folder, count, seed=0, missing=False):
    rng, script, all_keys = random.Random(seed), ["library(rpart); set.seed(1)"], []
    for number in range(count):
        classes, path = [0, 2, 3, 0, 2, 6][number % 6], folder / f"r{seed}-{number}.csv"
        write_table(path, rng, classes, missing=missing)
        arguments, keys = rng.choice(_RPART + (_RPART_CLASSES if classes == 2 else []))
        drop = {} if "weights" in keys else {"drop": ["w"]}
        all_keys.append({"data": str(path), "target": "y", **drop, **keys})
        script.append(
            f'rows <- read.csv("{path}"); fit <- rpart(y ~ a + b + c + d, rows{arguments}); '
            'print(fit); printcp(fit); cat("=====\\n")'
        )
    (folder / "fits.R").write_text("\n".join(script))
    output = subprocess.check_output(["Rscript", folder / "fits.R"], text=True)
    return list(map(Printout, output.split("=====\n"), all_keys))


def from_sklearn(folder, count, seed=0, missing=False):
    import pandas
    from sklearn import tree

    rng, printouts = random.Random(seed), []
    for number in range(count):
        classes, path = [0, 2, 3][number % 3], folder / f"s{seed}-{number}.csv"
        write_table(path, rng, classes, levels=False, missing=missing)
        rows = pandas.read_csv(path)
        criteria = ["gini", "entropy"] if classes else ["squared_error"]
        limit = rng.choice([{}, {"max_depth": 3}, {"min_samples_leaf": 4}, {"max_leaf_nodes": 6}])
        settings = {"criterion": rng.choice(criteria), **limit}
        kind = tree.DecisionTreeClassifier if classes else tree.DecisionTreeRegressor
        weighted = rng.random() < 0.3
        model = kind(random_state=number, **settings)
        model.fit(rows[list("abcd")], rows.y, sample_weight=rows.w if weighted else None)
        text = tree.export_text(
            model,
            feature_names=rng.choice([None, list("abcd")]),
            decimals=rng.choice([1, 2, 2, 4, 18]),
            spacing=rng.choice([1, 3, 3, 5]),
            show_weights=rng.random() < 0.7,
            max_depth=rng.choice([2, 10, 10, 30]),
        )
        keys = {"weights": "w"} if weighted else {"drop": ["w"]}
        printouts.append(Printout(text, {"data": str(path), "target": "y", **keys, **settings}))
    return printouts


def with_one_slip(text, pattern, rng):
    """`text` with the number in one match's first group made a third larger, plus 3 last digits."""
    found = rng.choice(list(re.finditer(pattern, text, re.M)))
    number = Decimal(found[1])
    unit = Decimal(1).scaleb(number.as_tuple().exponent)
    changed = f"{number + (abs(number) / 3).quantize(unit) + 3 * unit:f}"
    return text[: found.start(1)] + changed + text[found.end(1) :]
