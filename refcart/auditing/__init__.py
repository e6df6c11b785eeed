"""Judging a *foreign* tree, which another program grew, against its data (spec/audit.md)."""
