"""Score `refcart verify` on the faults and lawful variations of tests/floatcart.

    python benchmarks/faults.py [NAME ...] [--only faults|variations] [--basic] [--jobs N]

A fault must be `wrong` with a counterexample of at most 12 rows, or of as many as it needs. The
golden cases are left out for faults, since many were written to catch just these; so the default
run, which adds them, does at least as well. A variation must pass the whole default run.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from joblib import Parallel, delayed

import refcart

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.floatcart import FAULTS, VARIATIONS, Adapter


class Score(NamedTuple):
    name: str
    good: bool
    cases: int
    rows: int | None
    seconds: float
    remark: str


def score_fault(name: str, basic: bool, seed: int) -> Score:
    start, adapter = time.process_time(), Adapter(name, basic)
    for fail_fast in (True, False):
        # The first finding may need more rows than a later one, which a whole run reports too.
        result = refcart.verify(adapter.reply, golden=False, fail_fast=fail_fast, seed=seed)
        wrong = [group for group in result.findings if group.status == "wrong"]
        least = min(wrong, key=lambda group: len(group.example.case.input.y), default=None)
        rows = least and len(least.example.case.input.y)
        if good := bool(rows and rows <= FAULTS[name].rows_needed):
            break
        if not result.stopped:
            break
    remark = least.name if least else f"MISSED: {result!r}"
    return Score(name, good, result.checked, rows, time.process_time() - start, remark)


def score_variation(name: str, basic: bool, seed: int) -> Score:
    start = time.process_time()
    result = refcart.verify(Adapter(name, basic).reply, seed=seed)
    remark = " ".join(f"ALARM: {group.name}" for group in result.failures) or result.verdict
    return Score(name, result.passed, result.checked, None, time.process_time() - start, remark)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--only", choices=["faults", "variations"])
    parser.add_argument("--basic", action="store_true", help="offer only the basic features")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    groups = {
        "faults": [
            name for name, cart in FAULTS.items() if cart.shows_in_basic or not options.basic
        ],
        "variations": list(VARIATIONS),
    }
    names = options.names or [n for g in groups if options.only in (None, g) for n in groups[g]]
    if unknown := [name for name in names if name not in FAULTS | VARIATIONS]:
        parser.error(f"tests/floatcart has no {unknown[0]}")
    work = (
        delayed(score_fault if name in FAULTS else score_variation)(
            name, options.basic, options.seed
        )
        for name in names
    )
    print(f"{'':4} {'name':36} cases rows CPU s")
    scores = []
    for score in Parallel(options.jobs, return_as="generator")(work):
        scores.append(score)
        figures = f"{score.cases:5} {score.rows or '':4} {score.seconds:5.1f}"
        print(
            f"{'ok' if score.good else 'BAD':4} {score.name:36} {figures} {score.remark}",
            flush=True,
        )
    summarise(scores)
    return int(not all(score.good for score in scores))


def summarise(scores: list[Score]) -> None:
    if faults := [score for score in scores if score.name in FAULTS]:
        rows = [score.rows for score in faults if score.rows] or [0]
        print(
            f"{sum(bool(score.rows) for score in faults)} of {len(faults)} faults are wrong, and "
            f"{sum(score.good for score in faults)} have a small enough counterexample "
            f"(median {median(rows):g} rows, most {max(rows)})."
        )
    if variations := [score.good for score in scores if score.name in VARIATIONS]:
        print(f"{sum(variations)} of {len(variations)} variations pass.")


if __name__ == "__main__":
    sys.exit(main())
