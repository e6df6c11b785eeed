"""The checks that concern a whole tree: its order of growth, importances and predictions."""
