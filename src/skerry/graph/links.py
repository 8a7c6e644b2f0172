"""Links between islands as columns, and the one order that all routes put them in."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.radix import lexical_order
from skerry.graph.union_find import number_sets, singletons, unite
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel

_LINKS_WORTH_RADIX = 2000
_MOST_STEPS = 1 << 14


class Links(NamedTuple):
    """Links from cell `start` of island `a` to cell `end` of island `b`.

    Islands count from 0, and a cell is `row * width + col`. The order of links is by length,
    then `end`, then `start`. It has no ties, so a forest does not depend on the order of work.
    """

    a: Annotated[Int32s, "links"]
    b: Annotated[Int32s, "links"]
    length: Annotated[Floats, "links"]
    start: Annotated[Int64s, "links"]
    end: Annotated[Int64s, "links"]

    @property
    def size(self) -> int:
        return len(self.a)

    def take(self, which: Array | slice) -> "Links":
        """Return a view of a slice, or a copy of the links at some indices."""
        if isinstance(which, slice):
            return Links(*(column[which] for column in self))
        if not len(which):  # Most strips of open sea keep such a result, so they share one.
            return _NO_LINKS
        taken = empty_links(len(which))
        _gather(self, which, taken)  # One pass, where NumPy would take five.
        return taken

    def compacted(self, which: Array) -> "Links":
        """Return the links at some rising indices. If those are most, they overwrite these."""
        if 2 * len(which) < self.size:
            return self.take(which)
        _gather(self, which, taken := self.take(slice(len(which))))
        return taken


def empty_links(count: int) -> Links:
    words = np.empty((4, count), np.int64)  # One large block is quicker to get than five small.
    a, b = words[0].view(np.int32).reshape(2, count)
    return Links(a, b, words[1].view(float), words[2], words[3])


_NO_LINKS = empty_links(0)


def concatenate_links(parts: Sequence[Links]) -> Links:
    return Links(*map(np.concatenate, zip(_NO_LINKS, *parts, strict=True)))


@kernel
def put_link(links: Links, at: int, a: int, b: int, length: float, start: int, end: int) -> None:
    place = np.uint64(at)  # An unsigned index needs no test for a negative one.
    links.a[place] = a
    links.b[place] = b
    links.length[place] = length
    links.start[place] = start
    links.end[place] = end


@entry("taken")
def _gather(links: Links, which: Int64s, taken: Links) -> None:
    for at in range(len(which)):
        link = np.uint64(which[at])
        a = links.a[link]
        b = links.b[link]
        length = links.length[link]
        put_link(taken, at, a, b, length, links.start[link], links.end[link])


@kernel
def comes_before(links: Links, length: float, start: int, end: int, other: int) -> bool:
    """Return whether a link of this length and these cells comes before link `other`."""
    if length != links.length[other]:
        return bool(length < links.length[other])
    if end != links.end[other]:
        return bool(end < links.end[other])
    return bool(start < links.start[other])


def full_order(links: Links) -> Array:
    """Return the indices of any links, in order."""
    if links.size < _LINKS_WORTH_RADIX:
        return np.lexsort((links.start, links.end, links.length))
    # Floats that are not negative are in the order of their bits. Adding 0 turns -0.0 into 0.0.
    return lexical_order(links.start, links.end, (links.length + 0.0).view(np.int64))


@entry("places", "order")
def _counting_sort(
    lengths: Floats,
    which: Annotated[Int64s, "links"],
    scale: float,
    places: Int64s,
    order: Annotated[Int64s, "links"],
) -> bool:
    """Sort stably by `round(length * scale)`, unless `places` is too short for that."""
    for link in which:
        steps = lengths[np.uint64(link)] * scale + 1.5
        if steps >= len(places):
            return False
        places[np.uint64(steps)] += 1
    for bucket in range(1, len(places)):
        places[bucket] += places[bucket - 1]
    for link in which:
        at = np.uint64(lengths[np.uint64(link)] * scale + 0.5)
        order[np.uint64(places[at])] = link
        places[at] += 1
    return True


def order_by_length(lengths: Array, which: Array, step: float | None) -> Array:
    """Sort the indices of some links, of which those of equal length are in order already.

    Lengths that are all small multiples of `step` are sorted by counting.
    """
    order = np.empty_like(which)
    places = np.zeros(min(8 * len(which), _MOST_STEPS), np.int64)
    if step and _counting_sort(lengths, which, 1 / step, places, order):
        return order
    return which.take(np.argsort(lengths.take(which), kind="stable"))


@entry("order", "parents")
def kruskal(links: Links, order: Int64s, parents: Int32s) -> int:
    """Move the links that join two sets to the front of `order`, and return how many."""
    count = 0
    for index in range(len(order)):
        order[np.uint64(count)] = link = order[index]
        count += unite(parents, links.a[np.uint64(link)], links.b[np.uint64(link)])
    return count


def networks_of(links: Links, island_count: int) -> Array:
    """Return each island's network, from 0 in order of first island."""
    parents = singletons(island_count)
    kruskal(links, np.arange(links.size), parents)
    number_sets(parents)
    return parents


def links_between(a: Array, b: Array, length: Array) -> Links:
    """Return links that have no cells."""
    start, end = np.zeros((2, len(a)), np.int64)
    return Links(a.astype(np.int32), b.astype(np.int32), length.astype(float), start, end)
