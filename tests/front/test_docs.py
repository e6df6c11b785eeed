"""The `console` and `python` blocks of the README and docs/ are run, a page at a time.

They run in a scratch folder that holds a copy of examples/. Under a `$ command`, each line must be
part of its output, in that order. Spacing is free, and `...` stands for anything.
"""

import contextlib
import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import needs

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
PROGRAMS = {"Rscript": r"Rscript|verify rpart", "node": r"\bnode \S+js", "dot": r"--plot|\.plot\("}


def pages():
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        if blocks := BLOCK.findall(path.read_text(encoding="utf-8")):
            code = "".join(text for _, text in blocks)
            marks = [needs(name) for name, sign in PROGRAMS.items() if re.search(sign, code)]
            marks += [needs(module=name) for name in ("skl2onnx", "onnxmltools") if name in code]
            yield pytest.param(blocks, id=path.name, marks=marks)


def run_console(text):
    before, *parts = COMMAND.split(text)
    assert parts and not before.strip(), "A console block starts with `$ `."
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        result = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        )
        told = f"$ {command}\n{result.stdout}"
        # A command that finds something, or fails, must be shown with some of its output.
        allowed = [2] if "Error: " in shown else [0, 1] if shown.strip() else [0]
        assert result.returncode in allowed, told
        rest = " ".join(result.stdout.split())
        for piece in re.split(r"\n|\.\.\.", shown):
            if piece := " ".join(piece.split()):
                _, found, rest = rest.partition(piece)
                assert found, f"{piece!r} is not in the output, or not in its place.\n{told}"


def run_python(text, names):
    if not text.startswith(">>>"):
        exec(text, names)
        return
    session = doctest.DocTestParser().get_doctest(text, names, "the docs", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(session, clear_globs=False).failed
    names.update(session.globs)


@pytest.mark.slow
@pytest.mark.parametrize("blocks", list(pages()))
def test_the_examples_of_a_page_work(blocks, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    with contextlib.chdir(tmp_path):
        for language, text in blocks:
            if language == "console":
                run_console(text)
            else:
                run_python(text, names)


@pytest.mark.parametrize("text", ["$ echo a b\nb\na\n", "$ echo a\nc\n", "$ false\n"])
def test_a_stale_example_fails(text):
    with pytest.raises(AssertionError):
        run_console(text)


def test_every_link_between_pages_leads_somewhere():
    folders = ("", "docs/", "spec/", "golden/", "examples/*/")
    broken, count = [], 0
    for page in (path for folder in folders for path in ROOT.glob(f"{folder}*.md")):
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            target, count = page.parent / (file or page.name), count + 1
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert count > 50
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def absent_from_the_project(text):
    """The files, folders and classes that a page names in backticks, and that do not exist."""
    tops = ("refcart", "tests", "spec", "docs", "golden", "site")
    paths = [path for top in tops for path in (ROOT / top).rglob("*")]
    ends = [path.as_posix() + "/" * path.is_dir() for path in (*paths, *ROOT.iterdir())]
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("refcart/**/*.py"))
    files = re.findall(r"`([\w/]+(?:/|\.py|\.md))`", text)
    classes = re.findall(r"`([A-Z]\w+)`", text)
    return [name for name in files if not any(end.endswith(f"/{name}") for end in ends)] + [
        name for name in classes if not re.search(rf"^(class )?{name}\b", source, re.MULTILINE)
    ]


def test_the_architecture_names_only_what_exists():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    assert absent_from_the_project(page) == []
    stale = "`cart/gone.py`, `cart/fast/`, `gone/`, `Sample`, `Gone`"
    assert absent_from_the_project(stale) == ["cart/gone.py", "gone/", "Gone"]
