"""Score the default run of `refcart verify`, without golden cases, on the faults of cart.py.

    python benchmarks/fresh/score.py [FAULT ...] [--seed S]

The correct program is verified first, and its requests are kept. Each fault is then sent the same
requests, and only a reply that differs is audited again. That is far quicker than 30 runs.
"""

import argparse
import json
import sys
import time
from typing import Any

import cart

from refcart.conformance.api import connect
from refcart.conformance.protocol.connection import TIMEOUT
from refcart.conformance.results.verification import TROUBLES
from refcart.conformance.running.batches import generated_outcomes
from refcart.conformance.running.judging import judge
from refcart.conformance.running.plan import Plan
from refcart.formats.documents import Problem
from refcart.formats.files import convert
from refcart.parallel import SERIAL

HELLO = json.loads(cart.reply({"op": "hello"}))

Exchange = tuple[str, dict[str, Any], str]
"""The property, the request and the correct reply."""


def verified(seed: int) -> list[Exchange]:
    exchanges, pending = [], []

    def recording(request: dict[str, Any]) -> Any:
        pending.append((request, text := cart.reply(request)))
        return json.loads(text)

    with (
        connect(
            recording, **{key: HELLO[key] for key in ("criteria", "settings", "supports")}
        ) as to,
        generated_outcomes(to, Plan(seed=seed), SERIAL) as outcomes,
    ):
        for outcome in outcomes:
            name = outcome.name + (f" {outcome.ladder_case.size:,}" if outcome.ladder_case else "")
            if outcome.status in ("wrong", *TROUBLES) or outcome.ends_ladder:
                print(f"The correct program, {name}: {outcome.status}, {outcome.ends_ladder}")
            if outcome.status not in ("wrong", *TROUBLES):
                exchanges += [(name, *each) for each in pending]
            pending.clear()
    return exchanges


def first_failure(fault: str, exchanges: list[Exchange]) -> str | None:
    cart.FAULT = fault
    cart.CACHE.clear()
    too_slow = set()
    for name, request, correct in exchanges:
        start = time.process_time()
        if name.split()[0] in too_slow or (text := cart.reply(request)) == correct:
            continue
        if time.process_time() - start > TIMEOUT:  # A program would have been stopped.
            too_slow.add(name.split()[0])
            continue
        reply = {key: value for key, value in json.loads(text).items() if key != "id"}
        with connect(lambda asked, reply=reply: HELLO if asked["op"] == "hello" else reply) as to:
            if failures := judge(to, convert(request, Problem, "The request")).failures():
                return f"{name}: {failures[0].rule} {failures[0].cause}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faults", nargs="*", metavar="FAULT")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := [name for name in options.faults if name not in cart.FAULTS]:
        parser.error(f"cart.py has no {unknown[0]}")
    exchanges, faults, found = verified(options.seed), options.faults or cart.FAULTS, 0
    # The ladders first, where most of these show. Only they have a size in their name.
    exchanges.sort(key=lambda exchange: " " not in exchange[0])
    for fault in faults:
        where = first_failure(fault, exchanges)
        found += bool(where)
        print(f"{fault:24} {where or 'MISSED'}", flush=True)
    print(f"{found} of {len(faults)} are found.")
    return int(found < len(faults))


if __name__ == "__main__":
    sys.exit(main())
