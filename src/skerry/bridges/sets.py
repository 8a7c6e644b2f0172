"""Disjoint sets in one array. A set's root is its lowest member, so roots keep reading order."""

import numpy as np

from skerry.grid import Array
from skerry.jit import kernel, sized


def singletons(count: int) -> Array:
    return np.arange(count, dtype=np.int32)


@kernel
def find_root(parents: Array, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def unite(parents: Array, first: int, second: int) -> bool:
    """Join two members' sets, and return whether they were apart."""
    first, second = find_root(parents, first), find_root(parents, second)
    parents[max(first, second)] = min(first, second)
    return first != second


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
