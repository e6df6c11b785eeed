"""Where spec/ and golden/ are, in a wheel and in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

SPEC = _ROOT / "spec"
GOLDEN = _ROOT / "golden"
ADAPTERS = _PACKAGE / "adapters"
