"""Problems that are likely to show a fault. families.py puts the other modules together."""
