"""The pages of the spec, and the rules that they define."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("spec/*.md"))}
NAME = r"[a-z]+\.[a-z0-9]+(?:-[a-z0-9]+)*"
DEFINED = [name for text in PAGES.values() for name in re.findall(rf"\*\*\[({NAME})\]\*\*", text)]
