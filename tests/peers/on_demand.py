"""Every bundled library at its newest release. CI does not collect this file.

Run `.ci/all-peers`, and then `pytest tests/peers/on_demand.py`.
"""

import os

import pytest

import refcart
from refcart.conformance.protocol.connection import CommandConnection
from refcart.conformance.results.table import runs_by_library
from refcart.conformance.running.judging import judge
from refcart.formats.reading import read_number
from refcart.libraries import BUNDLED
from refcart.libraries.dialects import named_dialect
from refcart.libraries.findings import settled_findings
from tests.peers.reproducers import ROOT, printed
from tests.peers.stumps import STUMPS

INSTALLED = ROOT / ".venv-peers"
NEWEST = INSTALLED / "newest/bin"
NAMES = [name for name in BUNDLED if name != "sklearn-sparse"]


@pytest.fixture(autouse=True)
def newest_programs(monkeypatch):
    monkeypatch.setenv("PATH", str(NEWEST), prepend=os.pathsep)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")


def command(name):
    return BUNDLED[name].command("python" if BUNDLED[name].program == "python" else None)


@pytest.mark.parametrize("name", NAMES)
def test_a_run_finds_only_what_its_page_explains(name):
    examples = 20 if name == "spark" else 100
    result = refcart.verify(command(name), examples=examples, golden=False, timeout=60)
    (account,) = runs_by_library([result])
    assert account.library.name == name
    assert (result.implementation.dialect or named_dialect("default")) == named_dialect(name)
    assert [group.name for group in account.unsettled(result) if group.fails] == []
    assert result.checked >= 0.7 * examples and not result.withheld


@pytest.mark.parametrize("defect", STUMPS)
def test_the_real_library_makes_the_mistake(defect):
    name, case, threshold, _ = STUMPS[defect]
    connection = CommandConnection(command(name), timeout=60)
    try:
        judgement = judge(connection, case)
    finally:
        connection.close()
    split = judgement.answer.tree.nodes[0].split
    assert (split and read_number(split.threshold)) == threshold
    assert {f.known for f in judgement.report.findings if f.verdict == "wrong"} == {defect}


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        pytest.param(name, each, id=f"{name}-{number}")
        for name in NAMES
        for number, each in enumerate(settled_findings(BUNDLED[name]))
    ],
)
def test_a_published_reproducer_prints_what_its_page_says(name, finding, tmp_path):
    is_fixed = (name, finding.kind) == ("sklearn", "bug")
    programs = INSTALLED / finding.release / "bin" if is_fixed else NEWEST
    assert printed(BUNDLED[name], finding.code, tmp_path, programs) == finding.output
    if is_fixed:
        assert printed(BUNDLED[name], finding.code, tmp_path, NEWEST).endswith(
            f"got {finding.expected}"
        )


def test_the_bug_of_mlpack_is_found_from_its_predictions_alone():
    result = refcart.verify(command("mlpack"), shows_tree=False, examples=30, golden=False)
    assert result.verdict == "wrong"
    assert min(len(group.example.case.input.y) for group in result.failures) == 2
