"""Settings that a model does not state: reading them off it, and trying other values."""
