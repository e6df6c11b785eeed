"""Finding an implementation's dialect [protocol.discover].

A *probe* sends a few fixed small tables, on which the values of one key give different answers.
"""
