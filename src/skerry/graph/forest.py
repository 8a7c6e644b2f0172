"""The spanning forest of many links that are in order but for their lengths."""

import numpy as np

from skerry.graph.links import Links, join_sets, kruskal, order_by_length
from skerry.graph.union_find import singletons
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry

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


@entry("shortest", "others", "parents")
def _split_off(
    links: Links, least: float, shortest: Int64s, others: Int64s, parents: Int32s
) -> tuple[int, int]:
    count = 0
    for index in range(len(links.a)):
        shortest[np.uint64(count)] = others[np.uint64(index - count)] = index
        count += int(links.length[index] == least)
    joined = join_sets(links, shortest[:count], parents)
    left = 0
    for member in range(len(parents)):  # A parent comes first, so this leads each to its root.
        parents[member] = parents[np.uint32(parents[member])]
    for index in range(len(links.a) - count):
        others[np.uint64(left)] = link = others[index]
        a, b = links.a[np.uint64(link)], links.b[np.uint64(link)]
        left += int(parents[np.uint32(a)] != parents[np.uint32(b)])
    return joined, left


def forest_of(links: Links, island_count: int, step: float | None) -> Array:
    """Return the forest of links that `order_by_length` could sort, with little sorting.

    Where islands are many, the links of the least length make most others needless.
    Where they are few, most links repeat a pair.
    """
    parents = singletons(island_count)
    first = np.empty(0, np.int64)
    if links.size > _LINKS_AN_ISLAND * island_count:
        others = without_repeats(links)
    else:
        first, others = np.empty((2, links.size), np.int64)
        joined, left = _split_off(links, links.length.min(initial=np.inf), first, others, parents)
        first = first[:joined]
        others = others[:left]
    others = others.take(order_by_length(links.length.take(others), step))
    return np.append(first, others[: kruskal(links, others, parents)])
