"""Frontier dynamic programming: the states that a sweep over a graph's nodes can be in.

The frontier is the nodes already passed that have a neighbour still to come. A state says which of
them are taken, and which of those are joined so far. `brackets` and `labels` are two encodings of a
state, and `automaton` numbers the states of either.
"""
