"""Running a published reproducer, with nothing of refcart in reach."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RUNNERS = {"py": ["python3", "-I"], "r": ["Rscript"], "js": ["node"], "sh": ["sh"]}


def printed(library, code, folder, programs=None):
    """The last line of its output. `programs` is a folder with another Python and another R."""
    path = os.pathsep.join(map(str, [programs or Path(sys.executable).parent, os.environ["PATH"]]))
    (folder / "reproducer").write_text(code)
    ran = subprocess.run(
        [*RUNNERS[library.language.markdown], "reproducer"],
        cwd=folder,
        env={**os.environ, "PATH": path, "NODE_PATH": str(ROOT / "node_modules")},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()[-1].strip()
