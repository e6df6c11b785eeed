"""Generating the cases of a verification. schedule.py puts them in order.

A *property* is a named kind of case. It is either a family of small tables (families.py) or a
ladder of growing ones (ladders/). The other modules build their tables, settings and queries.
"""
