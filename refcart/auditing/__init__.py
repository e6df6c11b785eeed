"""Judging a foreign tree against its data (spec/audit.md)."""
