"""What a release stored still opens whole [document.format].

The files of format-1/ are frozen. A new format gets a folder of its own, and these stay.
"""

import json
import tomllib
from fractions import Fraction
from pathlib import Path

import msgspec
import pytest
from jsonschema import validate

import refcart
from refcart.cli import main
from refcart.cli.golden import DOCUMENTS
from refcart.formats.files import read_document
from tests.conformance.helpers import tiny, too_deep
from tests.spec.pages import ROOT

FROZEN = Path(__file__).parent / "format-1"
KINDS = {path.name: path.stem for path in FROZEN.glob("*.json")}


def leaves(document, place=()):
    """Every value of a document, with the keys that lead to it."""
    if not document or not isinstance(document, dict | list):
        return [(place, document)]
    items = document.items() if isinstance(document, dict) else enumerate(document)
    return [leaf for key, each in items for leaf in leaves(each, (*place, key))]


@pytest.mark.parametrize("name", sorted(KINDS))
def test_nothing_is_lost_in_reading(name):
    stored = json.loads((FROZEN / name).read_bytes())
    validate(stored, json.loads((ROOT / f"spec/schemas/{KINDS[name]}.json").read_bytes()))
    read = read_document(FROZEN / name, DOCUMENTS[KINDS[name]])
    kept = dict(leaves(json.loads(msgspec.json.encode(read))))
    assert [place for place, value in leaves(stored) if kept.get(place) != value] == []


def test_a_saved_tree_predicts():
    tree = refcart.load(FROZEN / "tree.json")
    rows = {"dose": ["0.5", None], "size": ["S", "L"], "site": ["east", "north"]}
    assert tree.predict(rows) == [3, Fraction(4 * 1 + 6 * 2, 3)]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("audit fit.json data.csv --weights w", 0),
        ("audit tree.json data.csv --weights w", 0),
        ("audit tree.json data.csv --weights w --dialect dialect.json", 1),
        ("predict fit.json data.csv", 0),
        ("conformance verify.json", 1),
    ],
)
def test_the_commands_take_them(monkeypatch, arguments, status):
    monkeypatch.chdir(FROZEN)
    assert main(arguments.split()) == status


def test_a_case_replays_and_its_baseline_excuses_its_kind():
    cases, baseline = [FROZEN / "case.json"], FROZEN / "baseline.json"
    assert refcart.verify(tiny, cases=cases).passed
    assert refcart.verify(too_deep, cases=cases).failures[0].rule == "stop.max-depth"
    result = refcart.verify(too_deep, examples=40, golden=False, baseline=baseline)
    assert (result.verdict, result.passed) == ("wrong", True)


def test_claims_keep_their_statuses():
    stored = json.loads((FROZEN / "check.json").read_bytes())["claims"]
    statuses = [claim.status for claim in refcart.check(FROZEN / "claims.toml").claims]
    assert statuses == [claim["status"] for claim in stored] == ["rounded", "rounded", "wrong"]


@pytest.mark.parametrize("name", sorted(KINDS.keys() - {"dialect.json"}))
def test_an_unknown_format_is_named(tmp_path, name):
    stored = json.loads((FROZEN / name).read_bytes())
    assert stored["format"] == 1
    (tmp_path / name).write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(refcart.InputError, match="has format 2"):
        read_document(tmp_path / name, DOCUMENTS[KINDS[name]])


def test_an_unknown_format_of_claims_is_named():
    keys = tomllib.loads((FROZEN / "claims.toml").read_text())
    with pytest.raises(refcart.InputError, match="has format 2"):
        refcart.check(keys | {"format": 2})
