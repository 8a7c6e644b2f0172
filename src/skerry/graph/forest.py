"""The spanning forest of one part of a map, whose links are in order but for their lengths.

Other parts can reach only some of its islands: the terminals. A link that joins a set with no
terminal is the shortest way out of that set, so it is sure to be in the whole map's forest.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.links import Links, empty_links, order_by_length, put_link
from skerry.graph.union_find import singletons
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.floats import lesser
from skerry.runtime.kernels import entry, kernel

_RECENT_PAIRS = 1 << 11


class _Recent(NamedTuple):
    """A slot has the last pair of islands that fell into it, and that pair's shortest link."""

    pairs: Annotated[Int64s, "slots"]
    lengths: Annotated[Floats, "slots"]
    places: Annotated[Int64s, "slots"]  # Among the kept links.


@entry("kept", "recent")
def _drop_repeats(links: Links, kept: Int64s, recent: _Recent) -> int:
    """`kept` has a spare place at its end, which takes the writes that mean nothing."""
    count = 0
    for index in range(len(links.a)):
        a = int(links.a[index])
        b = int(links.b[index])
        length = links.length[index]
        pair = a << 32 | b
        slot = np.uint64((a * 40503 + b) & (len(recent.pairs) - 1))
        is_known = recent.pairs[slot] == pair
        to_beat = recent.lengths[slot] if is_known else np.inf
        is_shorter = int(length < to_beat)
        beaten = recent.places[slot]
        is_beaten = is_shorter & int(to_beat < np.inf)
        kept[np.uint64(len(links.a) + is_beaten * (beaten - len(links.a)))] = -1
        recent.pairs[slot] = pair
        recent.lengths[slot] = lesser(length, to_beat)
        recent.places[slot] = beaten + is_shorter * (count - beaten)
        kept[np.uint64(count)] = index
        count += is_shorter
    left = 0
    for place in range(count):
        kept[np.uint64(left)] = link = kept[place]
        left += int(link >= 0)
    return left


def without_repeats(links: Links) -> Array:
    """Return the indices of the finite links, less most that another of their pair beats."""
    kept = np.empty(links.size + 1, np.int64)
    pairs, places = np.full((2, _RECENT_PAIRS), -1)
    return kept[: _drop_repeats(links, kept, _Recent(pairs, np.empty(_RECENT_PAIRS), places))]


class PartForest(NamedTuple):
    """The sure links in order, and the contested ones, which each join two sets with a terminal.

    `terminals` has a column for each contested link, with a terminal of either set.
    """

    sure: Links
    contested: Links
    terminals: Array


class Growing(NamedTuple):
    """A forest under way, with Kruskal's sets. Its links must be offered in order.

    Terminal t is also member t, so a set with one has a low root. Island i is member
    `len(terminals) + i`.
    """

    parents: Int32s
    terminals: Annotated[Int64s, "terminals"]
    sure: Links
    contested: Links
    sides: Annotated[Int64Matrix, 2, "terminals"]
    counts: Annotated[Int64s, 2]


_SURE, _CONTESTED = range(2)


def empty_forest(island_count: int, terminals: Array) -> Growing:
    count = len(terminals)
    parents = singletons(count + island_count)
    parents[count + terminals] = np.arange(count)
    sure = empty_links(island_count - count + 1)  # A needless link is written, and not counted.
    sides = np.empty((2, count), np.int64)
    return Growing(parents, terminals, sure, empty_links(count), sides, np.zeros(2, np.int64))


@kernel
def _root_of(parents: Array, member: int) -> int:
    """Three steps are nearly always enough, and taking them untested spares a wrong guess."""
    root = parents[np.uint32(parents[np.uint32(parents[np.uint32(member)])])]
    while parents[np.uint32(root)] != root:
        parents[np.uint32(root)] = parents[np.uint32(parents[np.uint32(root)])]
        root = parents[np.uint32(root)]
    parents[np.uint32(member)] = root
    return int(root)


@kernel
def offer(forest: Growing, a: int, b: int, length: float, start: int, end: int) -> None:
    """Add a link, unless its islands are joined already."""
    first = len(forest.terminals)
    root_a, root_b = _root_of(forest.parents, first + a), _root_of(forest.parents, first + b)
    high, low = max(root_a, root_b), min(root_a, root_b)
    forest.parents[np.uint32(high)] = low
    put_link(forest.sure, forest.counts[_SURE], a, b, length, start, end)
    forest.counts[_SURE] += int((high != low) & (high >= first))
    if (high != low) & (high < first):
        at = forest.counts[_CONTESTED]
        put_link(forest.contested, at, a, b, length, start, end)
        forest.sides[0, at] = forest.terminals[high]
        forest.sides[1, at] = forest.terminals[low]
        forest.counts[_CONTESTED] += 1


@kernel
def lead_to_roots(parents: Array) -> None:
    for member in range(len(parents)):  # A parent comes first, so it is done.
        parents[member] = parents[np.uint32(parents[member])]


@entry("forest", "kept")
def _list_apart(links: Links, forest: Growing, kept: Int64s) -> int:
    lead_to_roots(forest.parents)
    roots = forest.parents[len(forest.terminals) :]
    count = 0
    for link in range(len(links.a)):
        kept[np.uint64(count)] = link
        count += int(roots[np.uint32(links.a[link])] != roots[np.uint32(links.b[link])])
    return count


@entry("forest")
def _offer_in_order(links: Links, order: Int64s, forest: Growing) -> None:
    for index in order:
        link = np.uint64(index)
        a, b = links.a[link], links.b[link]
        offer(forest, a, b, links.length[link], links.start[link], links.end[link])


def completed(forest: Growing, links: Links, step: float | None) -> PartForest:
    """Return a forest with its last links, which `order_by_length` can sort.

    Most need no sorting: its first links have joined their islands, or else they repeat a pair.
    """
    if forest.counts.any():
        useful = np.empty(links.size, np.int64)
        useful = useful[: _list_apart(links, forest, useful)]
    else:
        useful = without_repeats(links)
    links = links.take(useful)  # Out of order, the few are quicker to reach on their own.
    _offer_in_order(links, order_by_length(links.length, np.arange(links.size), step), forest)
    sure, contested = forest.counts.tolist()
    return PartForest(
        forest.sure.take(slice(sure)),
        forest.contested.take(np.arange(contested)),
        forest.sides[:, :contested].copy(),
    )
