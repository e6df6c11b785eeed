"""Compare the fast search with the plain one on seeded tables that are built to break a filter.

    python benchmarks/differential.py [PART ...] [--cases N] [--first SEED] [--jobs N]

The tests run the first few seeds of each part. The status is 1 if any case differs.
"""

import argparse
import sys
import traceback
import warnings
from pathlib import Path

from joblib import Parallel, delayed

from refcart.cart import engines

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.fast.answers import audits_differ, of_exact_cart, of_float_cart
from tests.fast.fits import differences
from tests.fast.tables import CRITERIA, hard_sample
from tests.floatcart import FAULTS, VARIATIONS


def in_turn(names, seed):
    return list(names)[seed % len(names)]


def small(seed):
    return differences(hard_sample(seed, in_turn(CRITERIA, seed)), folds=seed % 2 * 3)


def large(seed):
    return differences(hard_sample(seed, in_turn(CRITERIA, seed), most_rows=200))


def levels(seed):
    return differences(hard_sample(seed, in_turn(CRITERIA, seed), most_rows=60, most_levels=11))


def faults(seed):
    return audits_differ(of_float_cart(in_turn(FAULTS, seed), seed))


def variations(seed):
    return audits_differ(of_float_cart(in_turn(VARIATIONS, seed), seed))


def exact(seed):
    return audits_differ(of_exact_cart(in_turn(CRITERIA, seed), seed))


PARTS = {part.__name__: part for part in (small, large, levels, faults, variations, exact)}
_SLOWER = {"large": 10, "levels": 4}


def trouble(part, seed):
    # Left alone, the fast engine would hand the small tables to the plain search.
    engines.FEW_CELLS = engines.FEW_ROWS = 0
    try:
        with warnings.catch_warnings(action="error"):
            return part(seed)
    except Exception:
        return traceback.format_exc()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--cases", type=int, default=4000, help="of each part; fewer if it is slow")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    failures = 0
    for name in given.parts or PARTS:
        seeds = range(given.first, given.first + given.cases // _SLOWER.get(name, 1))
        calls = (delayed(trouble)(PARTS[name], seed) for seed in seeds)
        differing = 0
        for seed, found in zip(
            seeds, Parallel(given.jobs, return_as="generator")(calls), strict=True
        ):
            if found:
                differing += 1
                print(f"{name}, seed {seed}: {found}", flush=True)
        print(f"{name}: {differing} of {len(seeds):,} cases differ", flush=True)
        failures += differing
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
