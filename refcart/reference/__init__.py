"""CART as spec/cart.md defines it, written to be read beside that page. It is slow.

Each rule is a short function whose docstring names it. Read the files in this order:

    nodes.py      data, impurities, a node's numbers, priors and losses
    splits.py     candidate splits, the best split, missing values
    trees.py      stops, growth, prediction
    pruning.py    the pruning path, choosing a tree, importance

`settings.py` lists the defaults. `interface/` turns a caller's lists into rows, refuses bad input,
and calls the rules. Every number is a Fraction, or an exact sum of logarithms.
"""

from refcart.reference.interface.fitting import fit

__all__ = ["fit"]
