"""Disjoint sets in one array. A set's root is its lowest member, so roots keep reading order."""

import numpy as np

from skerry.runtime.arrays import Array, Int32s
from skerry.runtime.kernels import entry, kernel


@entry("parents")
def _separate(parents: Int32s) -> None:
    for member in range(len(parents)):
        parents[member] = member


def singletons(count: int) -> Array:
    parents = np.empty(count, np.int32)
    _separate(parents)  # `numpy.arange` takes several times as long.
    return parents


@kernel
def absorb(parents: Array, first: int, second: int) -> tuple[int, int]:
    """Join two members' sets. Return the higher root and a lower member of the other set, or -1s.

    This is Rem's method: climb from whichever has the higher parent, and hang it on the other's.
    """
    high, low = parents[np.uint64(first)], parents[np.uint64(second)]
    while high != low:
        first, second = (first, second) if high > low else (second, first)
        high, low = max(high, low), min(high, low)
        parents[np.uint64(first)] = low
        if first == high:
            return high, low
        first = high
        high = parents[np.uint64(high)]
    return -1, -1


@kernel
def unite(parents: Array, first: int, second: int) -> bool:
    """Join two members' sets, and return whether they were apart."""
    return absorb(parents, first, second)[0] >= 0


@entry("parents")
def number_sets(parents: Int32s) -> int:
    """Replace each parent by the set's number, from 0 in order of roots. Return how many."""
    count = 0
    for member in range(len(parents)):
        parent = parents[member]
        parents[member] = count
        parents[member] = parents[np.uint32(parent)]  # A parent comes no later, so it is done.
        count += parent == member
    return count
