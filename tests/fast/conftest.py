import pytest

from refcart.cart import engines


@pytest.fixture(autouse=True)
def filter_on_tiny_tables(monkeypatch):
    """Left alone, the fast engine would hand these tests' tables to the plain search."""
    monkeypatch.setattr(engines, "FEW_CELLS", 0)
    monkeypatch.setattr(engines, "FEW_ROWS", 0)
