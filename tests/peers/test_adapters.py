"""The bundled adapters, on the real libraries."""

import ast
import json
import subprocess
import sys

import msgspec
import pytest

import refcart
from refcart.cli import main
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import Handshake, NoAnswer
from refcart.conformance.running.judging import judge
from refcart.conformance.running.plan import Plan
from refcart.libraries import BUNDLED, bundled_command, library_titled
from refcart.libraries.dialects import named_dialect
from refcart.libraries.findings import Subject
from tests.peers.libraries import NEEDS, connection, problem, with_library
from tests.peers.random_models import RELEASE

pytestmark = pytest.mark.slow

LIBRARIES = [with_library(name) for name in NEEDS]


@pytest.mark.parametrize("name", LIBRARIES)
def test_generated_cases_find_nothing_wrong_but_known_defects(name):
    library, plan = connection(name), Plan(stored=[], examples=30)
    cases = (turn.problem(library.capabilities, 0) for turn in plan.generated(library.capabilities))
    judgements = [judge(library, case) for case in cases]
    kinds = {kind for judgement in judgements for kind in judgement.findings()}
    lawful = ("tie", "rounding", "harmful", "unchecked", "unsupported")
    assert [kind for kind in kinds if kind.status not in lawful and not kind.known] == []
    assert sum(judgement.no_answer is None for judgement in judgements) >= 20


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_named_dialect_is_the_handshake(name):
    capabilities = connection(name).capabilities
    named = f"sklearn-{capabilities.handshake.version}" if name.startswith("sklearn") else name
    assert named_dialect(named) == capabilities.dialect
    assert library_titled(capabilities.handshake.name).title == BUNDLED[name].title


@pytest.mark.skipif(RELEASE < (1, 8), reason="older releases have other constants")
def test_the_plain_name_sklearn_is_the_handshake_of_a_current_release():
    handshake = connection("sklearn").capabilities.dialect
    if RELEASE < (1, 10):  # It has no categorical columns, so the key means nothing to it.
        handshake = msgspec.structs.replace(handshake, sorted_levels=True)
    assert named_dialect("sklearn") == handshake


@pytest.mark.parametrize("name", BUNDLED)
def test_each_record_finds_its_files(name):
    library = BUNDLED[name]
    assert library.script.is_file()
    assert bool(library.defects()) == library.script.with_name("defects.py").is_file()
    assert all(label.startswith(name.split("-")[0]) for label in library.defects())
    case = problem([[0, 1]], [0, 1])
    code = library.reproduction(Subject(case, "split.optimal", False, library.title, "1.9", None))
    assert bool(code) == library.script.with_name("reproducer.py").is_file()
    assert "refcart" not in (code or "")
    if code and library.language.markdown == "py":
        ast.parse(code)


def test_the_registry_imports_nothing_heavy():
    code = "import sys, refcart.libraries; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "refcart.libraries.rpart" in imported
    assert [name for name in ("numpy", "defects", "reproduc") if name in imported] == []


@pytest.mark.parametrize(
    ("version", "gap", "purity"),
    [
        ("0.22.2.post1", 1e-7, 1e-7),
        ("0.24.2", 1e-7, 0),
        ("1.7.2", 0, 2**-52),
        ("1.10rc1", 1e-7, 2**-52),
    ],
)
def test_the_dialect_of_scikit_learn_follows_its_release(version, gap, purity):
    dialect = named_dialect(f"sklearn-{version}")
    assert (dialect.min_gap, dialect.purity_epsilon) == (gap, purity)


def test_the_scikit_learn_adapter_is_python_3_7():
    ast.parse(BUNDLED["sklearn"].script.read_text(), feature_version=(3, 7))


@NEEDS["rpart"]
def test_doubles_cross_to_r_and_back_unchanged():
    y = [-0.626479299017697, 5e-324, 0.1 + 0.2, 1.7e150]
    for value in y:
        answer = connection("rpart").ask(problem([[0.0]], [value]))
        assert float.fromhex(answer.tree.nodes[0].value) == value


@pytest.mark.parametrize("name", [k for k, each in BUNDLED.items() if each.program == "python"])
def test_a_missing_library_gets_its_install_command(name):
    python, *script = bundled_command(name)
    ran = subprocess.run(
        [python, "-I", "-S", *script], input=b'{"op": "hello"}\n', capture_output=True
    )
    assert f"{sys.executable} -m pip install " in json.loads(ran.stdout)["error"]


@NEEDS["ml-cart"]
def test_ml_cart_is_looked_for_from_the_working_directory(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NODE_PATH", raising=False)
    assert main(["verify", "ml-cart"]) == 2
    assert "npm install ml-cart" in capsys.readouterr().err


@pytest.mark.parametrize("name", [k for k, each in BUNDLED.items() if each.program != "python"])
def test_a_missing_runtime_gets_its_install_command(name, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(refcart.RefcartError, match="apt-get install"):
        bundled_command(name)


def test_mistaken_names_get_a_message():
    with pytest.raises(refcart.InputError, match="Did you mean 'sklearn'"):
        bundled_command("sklean")
    with pytest.raises(refcart.InputError, match="no Python interpreter"):
        bundled_command("sklearn", "nowhere/python")
    with pytest.raises(refcart.InputError, match="Did you mean 'rpart'"):
        named_dialect("rprat")


def test_the_command_prints_a_script_that_exists(capsys):
    assert main(["adapters", "rpart"]) == 0
    assert capsys.readouterr().out.strip().endswith("rpart/adapter.R")


def test_a_golden_case_of_a_criterion_that_is_not_offered_is_unsupported_under_any_dialect():
    handshake = Handshake(protocol=1, name="", criteria=["gini"], dialect=named_dialect("rpart"))
    with pytest.raises(NoAnswer, match="does not offer second_order"):
        Capabilities(handshake).sendable(
            problem([[0]], [0], "second_order", settings={"reg_alpha": 1})
        )
