"""docs/verify.md and docs/ci.md say what the code does."""

import json
import re
from pathlib import Path

from refcart.auditing.results.baseline import Baseline
from refcart.conformance.generators.schedule import PROPERTIES, SMALL_CASES
from refcart.conformance.running.plan import RESTARTS
from refcart.formats.files import convert
from tests.conformance import helpers

DOCS = Path(__file__).parents[2] / "docs"
VERIFY, CI = ((DOCS / name).read_text("utf-8") for name in ("verify.md", "ci.md"))


def test_the_excerpts_are_from_the_tested_adapters():
    excerpts = re.findall(r"(?s)```text\n((?:const )?HELLO.*?)```", VERIFY)
    for excerpt, name in zip(excerpts, ("adapter.py", "adapter.mjs"), strict=True):
        source = (helpers.EXAMPLES / name).read_text()
        assert all(part.strip() in source for part in excerpt.split("\n\n"))


def test_every_property_and_default_is_stated():
    assert all(f"`{name}`" in VERIFY for name in PROPERTIES)
    assert f"{SMALL_CASES:,} small" in VERIFY
    assert f"{RESTARTS} by default" in VERIFY


def test_the_baseline_example_is_valid():
    [example] = re.findall(r"(?s)```json\n(.*?)```", CI)
    assert len(convert(json.loads(example), Baseline, "The example").failures) == 2
