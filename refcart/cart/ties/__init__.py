"""The ties of a grown tree: how many there are, and what they could change."""
