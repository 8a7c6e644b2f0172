"""The spanning forest of one part of a map, whose links are in order but for their lengths.

Other parts can reach only some of its islands: the terminals. A link that joins a set with no
terminal is the shortest way out of that set, so it is sure to be in the whole map's forest.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.links import Links, order_by_length
from skerry.graph.union_find import absorb, singletons
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.floats import lesser
from skerry.runtime.kernels import entry, kernel

_RECENT_PAIRS = 1 << 11
_LINKS_AN_ISLAND = 6
_SLOWEST_DECLINE = 0.7  # In the links left, for which another round of the shortest pays.


@entry("kept", "pairs", "lengths")
def _drop_repeats(
    links: Links,
    kept: Int64s,
    pairs: Annotated[Int64s, "slots"],
    lengths: Annotated[Floats, "slots"],
) -> int:
    """A slot has the last pair of islands that fell into it, and that pair's least length."""
    count = 0
    for index in range(len(links.a)):
        a = int(links.a[index])
        b = int(links.b[index])
        length = links.length[index]
        pair = a << 32 | b
        slot = np.uint64((a * 40503 + b) & (len(pairs) - 1))
        to_beat = lengths[slot] if pairs[slot] == pair else np.inf
        pairs[slot] = pair
        lengths[slot] = lesser(length, to_beat)
        kept[np.uint64(count)] = index
        count += int(length < to_beat)
    return count


def without_repeats(links: Links) -> Array:
    """Return the indices of the finite links, less most that follow one as short for their pair."""
    kept = np.empty(links.size, np.int64)
    return kept[: _drop_repeats(links, kept, np.full(_RECENT_PAIRS, -1), np.empty(_RECENT_PAIRS))]


class PartForest(NamedTuple):
    """The sure links, and then the contested ones, which each join two sets with a terminal.

    `terminals` has a column for each contested link, with a terminal of either set.
    """

    links: Links
    terminals: Array

    @property
    def sure(self) -> Links:
        return self.links.take(slice(self.links.size - self.terminals.shape[1]))

    @property
    def contested(self) -> Links:
        return self.links.take(slice(self.sure.size, None))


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
    links: Links, least: float, shortest: Int64s, others: Int64s, sets: _Sets, contested: int
) -> tuple[int, int, int, float]:
    """Do as `_join` does for the links of the least length, and keep the others still of use.

    Also return how many those are, and their least length.
    """
    count = 0
    for index in range(len(others)):
        link = others[index]
        shortest[np.uint64(count)] = others[np.uint64(index - count)] = link
        count += int(links.length[np.uint64(link)] == least)
    sure, contested = _join(links, shortest[:count], sets, contested)
    parents = sets.parents
    for member in range(len(parents)):  # A parent comes first, so this leads each to its root.
        parents[member] = parents[np.uint32(parents[member])]
    roots = parents[len(sets.contested) :]
    left = 0
    for index in range(len(others) - count):
        others[np.uint64(left)] = link = others[index]
        a, b = links.a[np.uint64(link)], links.b[np.uint64(link)]
        left += int(roots[np.uint32(a)] != roots[np.uint32(b)])
    least = np.inf
    for link in others[:left]:
        least = lesser(least, links.length[np.uint64(link)])
    return sure, contested, left, least


def forest_of(links: Links, island_count: int, terminals: Array, step: float | None) -> PartForest:
    """Return the forest of links that `order_by_length` could sort, with little sorting.

    Where islands are many, the shortest links make most others needless.
    Where they are few, most links repeat a pair.
    """
    count = len(terminals)
    sets = _Sets(singletons(count + island_count), np.empty((count, 3), np.int64))
    sets.parents[count + terminals] = np.arange(count)
    sure = contested = 0
    has_few_islands = links.size > _LINKS_AN_ISLAND * island_count
    others = without_repeats(links) if has_few_islands else np.arange(links.size)
    kept = np.empty_like(others)
    least = np.inf if has_few_islands else links.length.min(initial=np.inf)
    while least < np.inf:
        before = len(others)
        more, contested, left, least = _join_shortest(
            links, least, kept[sure:], others, sets, contested
        )
        sure += more
        others = others[:left]
        if left > _SLOWEST_DECLINE * before or 2 * left < island_count:
            break
    order = kept[sure : sure + len(others)]
    order[:] = order_by_length(links.length, others, step)
    more, contested = _join_in_order(links, order, sets, contested)
    sure += more
    kept[sure : sure + contested] = sets.contested[:contested, 0]
    sides = sets.contested[:contested, 1:].T.copy()
    return PartForest(links.take(kept[: sure + contested]), terminals[sides])
