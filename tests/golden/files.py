"""The golden files as plain JSON, as a program without refcart would read them."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(ROOT.glob("golden/cases/*.json"))
}
