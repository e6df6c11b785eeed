"""Verifying a whole implementation: golden files, the protocol and the search."""
