"""The audit of many nodes at once, on the fast search. It passes nodes, and fails none."""
