"""Worked solutions, and printed claims held against them."""
