"""Frontier dynamic programming. Transitions are built apart from what flows through them.

A state says which cells of the frontier are in the group, and which of those are joined so far.
`brackets` and `labels` are two encodings of it, `automaton` numbers the states of either, and
`flows` carries counts or weights along the transitions.
"""
