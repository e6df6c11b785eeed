"""Implementations and cases that the tests of `verify` share."""

import json
import sys
from pathlib import Path

import refcart
from tests.conformance import fake
from tests.floatcart import Adapter

EXAMPLES = Path(__file__).parents[2] / "examples/adapters"
tiny = fake.EXAMPLE["reply"]


def faking(how, rows, *more):
    return [sys.executable, "-S", fake.__file__, how, str(rows), *map(str, more)]


def floatcart(name="plain", basic=False):
    adapter = Adapter(name, basic)
    return lambda request: adapter.hello() if request["op"] == "hello" else adapter.fit(request)


def changed(change):
    """The example CART, seeing each request to fit as `change` makes it."""
    return lambda request: tiny(request if request["op"] == "hello" else change(request))


def with_settings(request, **settings):
    return {**request, "settings": {**request["settings"], **settings}}


too_deep = changed(lambda r: with_settings(r, max_depth=r["settings"].get("max_depth", 98) + 1))
first_column_only = changed(lambda r: {**r, "X": [row[:1] for row in r["X"]]})


def search(implementation, examples=40, **options):
    return refcart.verify(implementation, examples=examples, golden=False, **options)


def case_files(folder, *sizes):
    """A valid case of each size, named by its place."""
    for place, n in enumerate(sizes):
        problem = {
            "columns": [{"name": "x", "kind": "numeric"}],
            "X": [[x] for x in range(n)],
            "y": [x % 2 for x in range(n)],
            "settings": {"criterion": "gini", "max_depth": 1},
        }
        case = {"format": 1, "name": f"case-{place}", "rules": [], "catches": "", "input": problem}
        (folder / f"{place:02}.json").write_text(json.dumps(case))
    return [folder]
