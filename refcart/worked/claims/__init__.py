"""The claims of a claims file: what each one means, and whether it holds (spec/claims.md)."""
