"""The fast search: floats rule candidates out, and exact arithmetic decides among the rest.

It treats all the nodes of one depth together. spec/fast-search.md proves that its answers are
those of the plain search.
"""
