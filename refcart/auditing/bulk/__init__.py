"""The audit of many nodes at once, on the fast search. It only ever confirms the plain judge."""
