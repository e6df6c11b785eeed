"""CART as spec/cart.md defines it."""
