"""Judging predictions without their tree, by finding a *witness*: a lawful tree that gives them."""
