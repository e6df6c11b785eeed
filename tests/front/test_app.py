"""What every command shares: help, exit statuses, pipes, colour and a quick start."""

import os
import re
import subprocess
import sys

import pytest

import refcart
from refcart.cli import main
from refcart.cli.app import COMMANDS

pytestmark = pytest.mark.slow

REFCART = [sys.executable, "-m", "refcart"]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "refcart", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def on_a_terminal(*arguments, **environment):
    pty = pytest.importorskip("pty")
    leader, follower = pty.openpty()
    plain = {"PATH": os.environ["PATH"], "TERM": "xterm", "PYTHONUTF8": "1"}
    command = [*REFCART, *map(str, arguments)]
    with subprocess.Popen(command, stdout=follower, stderr=follower, env=plain | environment):
        os.close(follower)
        shown = b""
        with open(leader, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(4096):
                    shown += chunk
            except OSError:  # Linux's way to say that the other end has closed.
                pass
    return shown.decode()


def test_version_and_overview(run):
    assert run("--version") == (0, f"refcart {refcart.__version__}\n", "")
    status, out, _ = run("--help")
    assert status == 0
    assert all(f"\n  {name} " in out for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example(run, name):
    status, out, _ = run(name, "--help")
    assert status == 0
    assert re.search(rf"refcart\s+{name}", out.partition("Usage: refcart")[2])


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_no_python_types(run, name):
    out = run(name, "--help")[1]
    assert not re.search(r"<(path|str|int|bool|list)|\{[A-Z]+\}|\[\[[A-Z]", out)


def test_a_mistyped_command(run):
    status, _, err = run("fitt")
    assert status == 2
    assert "fitt" in err


@pytest.mark.parametrize("error", [KeyError("bug"), EOFError(), MemoryError()])
def test_a_crash_is_never_status_1(monkeypatch, capsys, error):
    def crash(*_):
        raise error

    monkeypatch.setattr("refcart.cli.fit.fit_file", crash)
    assert main(["fit", "data.csv"]) == 2
    assert "Error: " in capsys.readouterr().err


def test_only_what_is_needed_is_imported(data):
    assert not {"numpy", "rich.console"} & imported_by("--help")
    heavy = {"sympy", "hypothesis", "joblib", "jinja2", "openpyxl", "clevercsv", "sklearn"}
    assert not heavy & imported_by("fit", data / "exam_scores.csv", "--target", "score")


@pytest.mark.parametrize("options", [[], ["--json"], ["--help"]])
def test_a_closed_pipe_is_quiet(data, options):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*REFCART, "fit", data / "exam_scores.csv", "--target", "score", *options]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_an_ascii_locale(file):
    command = [*REFCART, "fit", file("年齢,y\n1,1\n2,2\n"), "--target", "y"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert b"\\u5e74" in subprocess.check_output(command, env=ascii_only)
    assert "年齢".encode() in subprocess.check_output([*command, "--json"], env=ascii_only)


def test_colour_and_progress_on_a_terminal(run, data, tmp_path):
    table, tree, green = data / "exam_scores.csv", tmp_path / "tree.json", re.compile(r"\[(1;)?32m")
    shown = on_a_terminal("fit", table, "--target", "score", "--folds", "2", "--save", tree)
    assert "Reading" in shown
    assert "Fitting" in shown
    assert green.search(on_a_terminal("audit", tree, table))
    assert not green.search(on_a_terminal("audit", tree, table, NO_COLOR="1"))
    assert "\x1b" not in run("audit", tree, table).out
