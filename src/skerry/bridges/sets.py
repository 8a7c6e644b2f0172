"""Disjoint sets in one array. A set's root is its lowest member, so roots keep reading order."""

import numpy as np

from skerry.grid import Array
from skerry.jit import kernel, sized


def singletons(count: int) -> Array:
    return np.arange(count, dtype=np.int32)


@kernel
def unite(parents: Array, first: int, second: int) -> bool:
    """Join two members' sets, and return whether they were apart.

    This is Rem's method: climb from whichever has the higher parent, and hang it on the other's.
    """
    high, low = parents[first], parents[second]
    while high != low:
        first, second = (first, second) if high > low else (second, first)
        high, low = max(high, low), min(high, low)
        parents[first] = low
        if first == high:
            return True
        first, high = high, parents[high]
    return False


@kernel
def _number_sets(parents: Array) -> int:
    count = 0
    for member in range(len(parents)):
        parent = parents[member]
        parents[member] = count
        parents[member] = parents[parent]  # Numbered already, being no later than the member.
        count += parent == member
    return count


def number_sets(parents: Array) -> int:
    """Replace each parent by the set's number, from 0 in order of roots. Return how many."""
    return int(sized(_number_sets, len(parents))(parents))
