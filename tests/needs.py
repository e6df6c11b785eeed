"""Tests that need an outside program or library skip without it, and say so. In CI they fail."""

import importlib.util
import os
import shutil

import pytest


def needs(program=None, *, module=None, present=None):
    """`present` overrides the look-up, for things that are neither programs nor modules."""
    if present is None:
        present = shutil.which(program) if program else importlib.util.find_spec(module)
    absent = not present and not os.environ.get("REFCART_NEEDS_ALL")
    return pytest.mark.skipif(absent, reason=f"{program or module} is not installed")
