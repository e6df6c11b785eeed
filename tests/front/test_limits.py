"""Past a limit the refusal is quick and clear; below it, everything works (docs/limits.md)."""

import io
import json
import os
import subprocess
import sys
import zipfile
from fractions import Fraction

import pytest
from scipy import sparse
from sympy import primerange

import refcart
from refcart import LimitError, limits

CPU_SECONDS = 20
MEMORY = 2 * 2**30

# One process meets every case, so that Python and NumPy start once.
CAPPED = f"""
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY}, {MEMORY}))
from refcart.cli import main
for arguments in json.loads(sys.argv[1]):
    print(main(arguments), file=sys.stderr)
"""


def table(x, y):
    return "x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))


def swollen_workbook():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = limits.DOCUMENT_BYTES + 1
    return packed.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps a process's memory.")
def test_refusals_under_caps_on_time_and_memory(file):
    primes = list(primerange(40_000))
    small, huge = file(table([1, 2], [1, 2]), "small.csv"), file("", "huge.csv")
    os.truncate(huge, limits.DOCUMENT_BYTES + 1)
    tables = {
        "exponent 999999999": table(["1e999999999"], [1]),
        "exponent -999999999": table([1], ["0x1p-999999999"]),
        "1,000,000 characters": table(["9" * 10**6], [1]),
        "common denominator": table(primes, [f"1/{prime}" for prime in primes]),
        "every subset": table([f"level{k % 40}" for k in range(120)], "abc" * 40),
        "unpacks to more": swollen_workbook(),
    }
    cases = {
        text: ["fit", file(content, f"{k}.csv")] for k, (text, content) in enumerate(tables.items())
    }
    cases |= {
        "max_depth: The exponent": ["fit", small, "--max-depth", "1e888888888"],
        "limit": ["fit", huge],
        "/dev/zero": ["audit", "/dev/zero", small],
        "nested too deeply": ["audit", file("[" * 10**6, "nested.json"), small],
        "exponent 777777777": [
            "audit",
            file('{"nodes":[{"value":"1e777777777"}]}', "e.json"),
            small,
        ],
    }
    arguments = json.dumps([[*map(str, case), "--target", "y"] for case in cases.values()])
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, arguments], capture_output=True, text=True, env=environment
    )
    messages = result.stderr.split("\n2\n")
    assert (result.returncode, messages.pop()) == (0, "")
    for expected, message in zip(cases, messages, strict=True):
        assert expected in message


def test_a_sparse_matrix_too_large_to_make_dense():
    with pytest.raises(LimitError, match="sparse"):
        refcart.fit(sparse.coo_array((10**6, 10**6)), [0])


def test_numbers_past_pythons_limit_on_digits(run, file, tmp_path):
    long = "1." + "0" * 4_999 + "1"
    path = file(table([1, long, "1e5000"], [long, 0, 0]))
    options = "--target", "y", "--folds", "loo", "--save", tmp_path / "tree.json"
    assert run("fit", path, *options, "--exact").status == 0
    tree = file(run("fit", path, *options, "--json").out, "fit.json")
    assert refcart.load(tree).root.split.threshold == 1 + Fraction(1, 2 * 10**5_000)
    assert run("audit", tree, path).status == 0
    assert run("predict", tree, path).status == 0


def test_many_levels_where_the_order_of_levels_settles_it(run, file):
    path = file(table([f"level{k % 300}" for k in range(600)], "ab" * 300))
    assert "2 leaves" in run("fit", path, "--target", "y").out


def test_the_page_states_every_limit(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            assert f"{value // 2**20} MiB" in page if "BYTES" in name else f"{value:,}" in page, (
                name
            )
