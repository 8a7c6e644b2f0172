"""The spanning forest of one part of a map, whose links are in order but for their lengths.

Other parts can reach only some of its islands: the terminals. A link that joins a set with no
terminal is the shortest way out of that set, so it is sure to be in the whole map's forest.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.links import Links, order_by_length
from skerry.graph.union_find import absorb, singletons
from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel

_RECENT_PAIRS = 1 << 11
_LINKS_AN_ISLAND = 6


@entry("kept", "recent")
def _drop_repeats(links: Links, kept: Int64s, recent: Int64s) -> int:
    count = 0
    for index in range(len(links.a)):
        a = links.a[index]
        b = links.b[index]
        length = links.length[index]
        if a == b:
            continue
        slot = np.uint64((a * 40503 + b) & (len(recent) - 1))
        earlier = np.uint64(recent[slot])
        is_repeat = (
            (links.a[earlier] == a) & (links.b[earlier] == b) & (links.length[earlier] <= length)
        )
        recent[slot] = earlier if is_repeat else np.uint64(index)
        kept[np.uint64(count)] = index
        count += int((index == 0) | (not is_repeat))
    return count


def without_repeats(links: Links) -> Array:
    """Return the indices of the links, less most that follow one as short between their islands."""
    kept = np.empty(links.size, np.int64)
    return kept[: _drop_repeats(links, kept, np.zeros(_RECENT_PAIRS, np.int64))]


class PartForest(NamedTuple):
    """The `contested` links each join two sets with a terminal, and `terminals` has one of each."""

    sure: Links
    contested: Links
    terminals: Array


class _Sets(NamedTuple):
    """Kruskal's sets. Terminal t is also member t, so a set with one has a low root.

    Island i is member `len(contested) + i`.
    """

    parents: Int32s
    contested: Annotated[Int64Matrix, None, 3]  # A link, and a terminal on each side.


@kernel
def _join(links: Links, order: Array, sets: _Sets, contested: int) -> tuple[int, int]:
    """Move the sure links to the front of `order`. Return their count, and the new `contested`."""
    terminals = len(sets.contested)
    sure = 0
    for index in range(len(order)):
        order[np.uint64(sure)] = link = order[index]
        a, b = links.a[np.uint64(link)], links.b[np.uint64(link)]
        root, other = absorb(sets.parents, terminals + a, terminals + b)
        sure += int(root >= terminals)
        if 0 <= root < terminals:
            sets.contested[contested, 0] = link
            sets.contested[contested, 1] = root
            sets.contested[contested, 2] = other
            contested += 1
    return sure, contested


@entry("order", "sets")
def _join_in_order(links: Links, order: Int64s, sets: _Sets, contested: int) -> tuple[int, int]:
    return _join(links, order, sets, contested)


@entry("shortest", "others", "sets")
def _join_shortest(
    links: Links, least: float, shortest: Int64s, others: Int64s, sets: _Sets
) -> tuple[int, int, int]:
    """Do as `_join` does for the links of the least length. Also count the others still of use."""
    count = 0
    for index in range(len(links.a)):
        shortest[np.uint64(count)] = others[np.uint64(index - count)] = index
        count += int(links.length[index] == least)
    sure, contested = _join(links, shortest[:count], sets, 0)
    parents = sets.parents
    for member in range(len(parents)):  # A parent comes first, so this leads each to its root.
        parents[member] = parents[np.uint32(parents[member])]
    roots = parents[len(sets.contested) :]
    left = 0
    for index in range(len(links.a) - count):
        others[np.uint64(left)] = link = others[index]
        a, b = links.a[np.uint64(link)], links.b[np.uint64(link)]
        left += int(roots[np.uint32(a)] != roots[np.uint32(b)])
    return sure, contested, left


def forest_of(links: Links, island_count: int, terminals: Array, step: float | None) -> PartForest:
    """Return the forest of links that `order_by_length` could sort, with little sorting.

    Where islands are many, the links of the least length make most others needless.
    Where they are few, most links repeat a pair.
    """
    count = len(terminals)
    sets = _Sets(singletons(count + island_count), np.empty((count, 3), np.int64))
    sets.parents[count + terminals] = np.arange(count)
    sure = contested = 0
    if links.size > _LINKS_AN_ISLAND * island_count:
        kept = others = without_repeats(links)
    else:
        kept, others = np.empty((2, links.size), np.int64)
        least = links.length.min(initial=np.inf)
        sure, contested, left = _join_shortest(links, least, kept, others, sets)
        others = others[:left]
    order = kept[sure : sure + len(others)]
    order[:] = order_by_length(links.length, others, step)
    more, contested = _join_in_order(links, order, sets, contested)
    which, *sides = sets.contested[:contested].T.copy()
    return PartForest(
        links.take(kept[: sure + more]), links.take(which), terminals[np.array(sides)]
    )
