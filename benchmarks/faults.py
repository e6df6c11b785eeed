"""Score `refcart verify` on the faults and lawful variations of tests/floatcart.

    python benchmarks/faults.py [NAME ...] [--only GROUP] [--basic] [--shrink] [--discover]
    python benchmarks/faults.py --predictions [NAME ...] [--only GROUP]

A fault is found if some generated case of the default run is `wrong`. The golden cases are left
out for faults, since many were written to catch just these; so the default run, which adds them,
does at least as well. With --shrink, a fault of small tables also needs a counterexample of at most
12 rows, or of as many as it needs. A variation must pass the whole default run.

With --predictions, no tree is shown. The faults that predictions cannot show are left out, and the
golden cases count too.

With --discover, a fault must be found under the dialect that the probes give it. One whose only
fault is to declare nothing must get its key instead, and pass its golden case.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed

import refcart
from refcart.conformance.api import connect, stored_golden_cases
from refcart.conformance.discovery.discover import discover
from refcart.conformance.golden.cases import golden_cases
from refcart.conformance.protocol.connection import TIMEOUT
from refcart.conformance.running.batches import generated_outcomes
from refcart.conformance.running.judging import judge
from refcart.conformance.running.outcomes import run_stored
from refcart.conformance.running.plan import Plan
from refcart.parallel import SERIAL
from refcart.render.verification.findings import boundary_text

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.floatcart import (
    CARTS,
    FAULTS,
    HIDDEN_FAULTS,
    OPTIMISED_VARIATIONS,
    VARIATIONS,
    Adapter,
)
from tests.floatcart.unseen import SHOWN_BY, UNSEEN

GROUPS = {
    "faults": FAULTS,
    "hidden": HIDDEN_FAULTS,
    "variations": VARIATIONS,
    "optimised": OPTIMISED_VARIATIONS,
}


UNDECLARED = {
    "min_gap": ["undeclared-gap", "gap-of-one-trillionth"],
    "input": ["undeclared-float32-input"],
    "target": ["undeclared-float32-target"],
    "arithmetic": ["compares-gains-in-float32", "search-sums-in-float32", "impurity-in-float32"],
    "threshold": [
        *("undeclared-lower-threshold", "threshold-from-whole-column"),
        *("threshold-to-six-decimals", "threshold-in-float32"),
    ],
    "abandons_columns": ["drops-column-that-gained-nothing"],
    "zero_weight_cuts": ["zero-weight-moves-threshold"],
    "zero_weight": ["zero-weight-rows-count"],
    "sorted_levels": ["sorts-levels-under-leaf-limit"],
    "unseen": ["missing-follows-more-rows"],
    "prune_risk": ["prunes-by-errors-undeclared"],
    "depth_cap": ["hidden-depth-limit-of-six", "hidden-depth-limit-of-ten"],
    "leaf_size": ["leaf-limit-after-search"],
    "limits": ["limits-count-weight-undeclared"],
    "zero_gain": ["zero-gain-stops-undeclared"],
    "splits_pure": ["splits-pure-nodes"],
    "decrease_epsilon": ["decrease-limit-has-slack"],
    "decrease_floor": ["undeclared-gain-floor"],
    "relative_gain_floor": ["gain-floor-relative-to-root"],
    "purity_epsilon": ["undeclared-purity-epsilon", "pure-below-machine-epsilon"],
    "max_surrogates": ["keeps-five-surrogates"],
}
"""The faults that are a lawful choice but for a word in the handshake, by its key."""


class Score(NamedTuple):
    name: str
    good: bool
    seconds: float
    remark: str


def first_failure(reply: Callable[..., Any], plan: Plan, timeout: float) -> str | None:
    """Where the run first fails, with nothing shrunk."""
    with (
        connect(reply, timeout=timeout) as connection,
        generated_outcomes(connection, plan, SERIAL) as outcomes,
    ):
        for number, outcome in enumerate(outcomes, start=1):
            for kind in (kind for kind in outcome.kinds if kind.status == "wrong"):
                size = f" of size {outcome.ladder_case.size:,}" if outcome.ladder_case else ""
                return f"case {number}, {outcome.name}{size}: {kind.rule}"
    return None


def golden_failure(reply: Callable[..., Any], name: str) -> str | None:
    """The first golden case that is `wrong`. The one that has the fault's name goes first."""
    with connect(reply) as connection:
        for fixed in sorted(stored_golden_cases(), key=lambda fixed: fixed.name != name):
            if run_stored(connection, Plan(), fixed).status == "wrong":
                return f"golden case {fixed.name}"
    return None


def reply_of(name: str, options: argparse.Namespace) -> Callable[..., Any]:
    return Adapter(name, options.basic, options.predictions).reply


def find(name: str, options: argparse.Namespace) -> tuple[bool, str]:
    """The property that is meant to find a fault goes first: its cases are the default run's."""
    reply, meant = reply_of(name, options), getattr(CARTS[name], "found_by", None)
    meant = SHOWN_BY.get(name, meant) if options.predictions else meant
    if options.predictions and not meant and (where := golden_failure(reply, name)):
        return True, where
    for properties in ([meant], []) if meant else ([],):
        plan = Plan(properties=properties, seed=options.seed, examples=options.examples)
        if where := first_failure(reply, plan, options.timeout):
            return True, where
    return False, "MISSED"


def find_under_discovered(name: str, options: argparse.Namespace) -> tuple[bool, str]:
    """Its own golden case goes first. Under the declared dialect, `find` has the score."""
    with connect(Adapter(name, options.basic).reply, timeout=options.timeout) as connection:
        declared, found = connection.capabilities.dialect, discover(connection)
        key = next((key for key, names in UNDECLARED.items() if name in names), None)
        if found.dialect == declared:
            return key is None, "nothing new"
        connection.use(found.dialect)
        own = [case.input for case in golden_cases() if case.name == name and case.doubles]
        is_wrong = any(judge(connection, case).status == "wrong" for case in own)
        if key:
            is_found = getattr(found.dialect, key) != getattr(declared, key)
            return is_found and not is_wrong, f"lawful under {found.keys}"
        with generated_outcomes(connection, Plan(seed=options.seed), SERIAL) as outcomes:
            is_wrong = is_wrong or any(outcome.status == "wrong" for outcome in outcomes)
    return is_wrong, f"{'wrong' if is_wrong else 'MISSED'} under {found.keys}"


def find_and_shrink(name: str, options: argparse.Namespace) -> tuple[bool, str]:
    reply, cart = reply_of(name, options), CARTS[name]
    given = {"golden": False, "seed": options.seed, "timeout": options.timeout}
    given["properties"] = [cart.found_by] if name in HIDDEN_FAULTS else []
    for fail_fast in (True, False):
        # The first finding may need more rows than a later one, which a whole run reports too.
        result = refcart.verify(reply, fail_fast=fail_fast, **given)
        wrong = [group for group in result.findings if group.status == "wrong"]
        if least := min(wrong, key=lambda group: len(group.example.case.input.y), default=None):
            rows = len(least.example.case.input.y)
            remark = f"{rows:,} rows, {least.name}. {boundary_text(least)}"
            if rows <= getattr(cart, "rows_needed", rows):
                return True, remark
    return False, remark if least else "MISSED"


def passes(name: str, options: argparse.Namespace) -> tuple[bool, str]:
    reply = reply_of(name, options)
    given = {"properties": options.property, "golden": not options.property}
    given["examples"] = options.examples
    result = refcart.verify(reply, seed=options.seed, timeout=options.timeout, **given)
    alarms = [f"ALARM: {group.name} in {group.properties}" for group in result.failures]
    return result.passed, " ".join([*alarms, *result.withheld]) or f"{result.checked} cases"


def score(name: str, options: argparse.Namespace) -> Score:
    start, is_fault = time.process_time(), name in FAULTS | HIDDEN_FAULTS
    finder = (
        find_and_shrink if options.shrink else find_under_discovered if options.discover else find
    )
    good, remark = (finder if is_fault else passes)(name, options)
    return Score(name, good, time.process_time() - start, remark)


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--only", choices=GROUPS)
    parser.add_argument("--basic", action="store_true", help="offer only the basic features")
    parser.add_argument("--predictions", action="store_true", help="show no tree")
    parser.add_argument("--examples", type=int, help="generated cases, for a shorter run")
    parser.add_argument("--shrink", action="store_true", help="shrink what is found")
    parser.add_argument("--discover", action="store_true", help="find each fault's dialect first")
    parser.add_argument("--property", action="append", default=[], help="for the variations")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, help="less ends ladders sooner")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CARTS]:
        parser.error(f"tests/floatcart has no {unknown[0]}")
    return options


def main() -> int:
    options, scores = parsed(), []
    names = options.names or [
        name
        for name, cart in GROUPS.get(options.only, CARTS).items()
        if not options.basic or getattr(cart, "shows_in_basic", name in VARIATIONS)
        if not (options.predictions and name in UNSEEN)
    ]
    print(f"{'':4} {'name':40} CPU s")
    work = (delayed(score)(name, options) for name in names)
    for each in Parallel(options.jobs, return_as="generator")(work):
        scores.append(each)
        mark = "ok" if each.good else "BAD"
        print(f"{mark:4} {each.name:40} {each.seconds:5.1f} {each.remark}", flush=True)
    for group, carts in GROUPS.items():
        if good := [each.good for each in scores if each.name in carts]:
            print(f"{group}: {sum(good)} of {len(good)}")
    return int(not all(each.good for each in scores))


if __name__ == "__main__":
    sys.exit(main())
