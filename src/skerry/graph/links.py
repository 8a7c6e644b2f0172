"""Links between islands as columns, and the one order that all routes put them in."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.union_find import number_sets, singletons, unite
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel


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
    return Links(*(np.empty(count, kind) for kind in ("i4", "i4", "f8", "i8", "i8")))


def concatenate_links(parts: Sequence[Links]) -> Links:
    return Links(*map(np.concatenate, zip(empty_links(0), *parts, strict=True)))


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
    return np.lexsort((links.start, links.end, links.length))


@entry("places", "order")
def _counting_sort(
    lengths: Annotated[Floats, "links"],
    scale: float,
    places: Int64s,
    order: Annotated[Int64s, "links"],
) -> None:
    """Sort stably by `round(length * scale)`. `places` becomes the next free place of each."""
    for length in lengths:
        places[np.uint64(length * scale + 1.5)] += 1
    for steps in range(1, len(places)):
        places[steps] += places[steps - 1]
    for index in range(len(lengths)):
        bucket = np.uint64(lengths[index] * scale + 0.5)
        order[np.uint64(places[bucket])] = index
        places[bucket] += 1


def order_by_length(lengths: Array, step: float | None) -> Array:
    """Return the order of links in which those of equal length are in order already.

    Lengths that are all multiples of `step` are sorted by counting.
    """
    if not step or (most := round(lengths.max(initial=0) / step)) > 8 * len(lengths):
        return np.argsort(lengths, kind="stable")
    order = np.empty(len(lengths), np.int64)
    _counting_sort(lengths, 1 / step, np.zeros(most + 2, np.int64), order)
    return order


@kernel
def join_sets(links: Links, order: Array, parents: Array) -> int:
    count = 0
    for index in range(len(order)):
        order[np.uint64(count)] = link = order[index]
        count += unite(parents, links.a[np.uint64(link)], links.b[np.uint64(link)])
    return count


@entry("order", "parents")
def kruskal(links: Links, order: Int64s, parents: Int32s) -> int:
    """Move the links that join two sets to the front of `order`, and return how many."""
    return join_sets(links, order, parents)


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
