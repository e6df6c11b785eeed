"""The checks of the nodes of one boosted tree. Each is a class of the form in `base.py`."""
