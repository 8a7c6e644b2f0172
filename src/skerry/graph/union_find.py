"""Disjoint sets in one array. A set's root is its lowest member, so roots keep reading order."""

import numpy as np

from skerry.runtime.arrays import Array, Int32s
from skerry.runtime.kernels import entry, kernel


def singletons(count: int) -> Array:
    return np.arange(count, dtype=np.int32)


@kernel
def unite(parents: Array, first: int, second: int) -> bool:
    """Join two members' sets, and return whether they were apart.

    This is Rem's method: climb from whichever has the higher parent, and hang it on the other's.
    """
    high, low = parents[np.uint64(first)], parents[np.uint64(second)]
    while high != low:
        first, second = (first, second) if high > low else (second, first)
        high, low = max(high, low), min(high, low)
        parents[np.uint64(first)] = low
        if first == high:
            return True
        first = high
        high = parents[np.uint64(high)]
    return False


@entry("parents")
def number_sets(parents: Int32s) -> int:
    """Replace each parent by the set's number, from 0 in order of roots. Return how many."""
    count = 0
    for member in range(len(parents)):
        parent = parents[member]
        parents[member] = count
        parents[member] = parents[parent]  # A parent comes no later, so it has its number.
        count += parent == member
    return count
