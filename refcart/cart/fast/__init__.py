"""The fast search: floats rule candidates out, and exact arithmetic decides among the rest.

It treats all the nodes of one depth together. spec/fast-search.md proves that its answers are
those of the plain search. Its words:

- A *layer* is the nodes of one depth.
- A *line* is a layer's rows, node after node, each node's sorted by one column.
- A *cut position* is an index in a line, and stands for the cut just after that row.
- An *estimate* is a candidate's gain in floats. The *filter* keeps the *survivors*: those
  candidates that the bound on the estimates cannot rule out.
"""
