"""Candidate bridges as columns, their one order, and Kruskal's spanning forest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skerry.bridges.sets import number_sets, singletons, unite
from skerry.grid import Array
from skerry.jit import kernel, sized


class Links(NamedTuple):
    """Bridges from cell `start` of island `a` to cell `end` of island `b`.

    Islands count from 0, and a cell is `row * width + col`. The order of links is by length,
    then `end`, then `start`. It has no ties, so a forest does not depend on the order of work.
    """

    a: Array
    b: Array
    length: Array
    start: Array
    end: Array

    @property
    def size(self) -> int:
        return len(self.a)

    def take(self, which: Array | slice) -> "Links":
        return Links(*(column[which] for column in self))


def blank_links(count: int) -> Links:
    return Links(*(np.empty(count, kind) for kind in ("i4", "i4", "f8", "i8", "i8")))


def join_links(parts: Sequence[Links]) -> Links:
    return Links(*map(np.concatenate, zip(blank_links(0), *parts, strict=True)))


@kernel
def put_link(links: Links, at: int, a: int, b: int, length: float, start: int, end: int) -> None:
    links.a[at] = a
    links.b[at] = b
    links.length[at] = length
    links.start[at] = start
    links.end[at] = end


@kernel
def comes_before(links: Links, length: float, start: int, end: int, other: int) -> bool:
    """Return whether a link so described is earlier in the order than a stored one."""
    if length != links.length[other]:
        return bool(length < links.length[other])
    if end != links.end[other]:
        return bool(end < links.end[other])
    return bool(start < links.start[other])


def full_order(links: Links) -> Array:
    """Return the indices of any links, in order."""
    return np.lexsort((links.start, links.end, links.length))


@kernel
def _counting_sort(lengths: Array, scale: float, places: Array, order: Array) -> None:
    for length in lengths:
        places[np.uint64(length * scale + 1.5)] += 1
    for steps in range(1, len(places)):
        places[steps] += places[steps - 1]
    for index in range(len(lengths)):
        bucket = np.uint64(lengths[index] * scale + 0.5)
        order[np.uint64(places[bucket])] = index
        places[bucket] += 1


def order_by_length(lengths: Array, step: float | None) -> Array:
    """Return the order of links that, within each length, are in order already.

    Lengths that are all multiples of `step` are sorted by counting.
    """
    if not step or (most := round(lengths.max(initial=0) / step)) > 8 * len(lengths):
        return np.argsort(lengths, kind="stable")
    order = np.empty(len(lengths), np.int64)
    sized(_counting_sort, len(order) + most)(lengths, 1 / step, np.zeros(most + 2, np.int64), order)
    return order


@kernel
def _gather(links: Links, which: Array, taken: Links) -> None:
    for at in range(len(which)):
        link = np.uint64(which[at])
        a, b, length = links.a[link], links.b[link], links.length[link]
        put_link(taken, at, a, b, length, links.start[link], links.end[link])


def gathered(links: Links, which: Array) -> Links:
    """Return `links.take(which)` for an array of indices, in one pass instead of five."""
    taken = blank_links(len(which))
    sized(_gather, len(which))(links, which, taken)
    return taken


@kernel
def _interleave(links: Links, many: Array, few: Array, order: Array) -> None:
    taken = 0
    for index in range(len(few)):
        link = few[index]
        length, start, end = links.length[link], links.start[link], links.end[link]
        while taken < len(many) and not comes_before(links, length, start, end, many[taken]):
            order[taken + index] = many[taken]
            taken += 1
        order[taken + index] = link
    for rest in range(taken, len(many)):
        order[rest + len(few)] = many[rest]


def interleave(links: Links, many: Array, few: Array) -> Array:
    """Merge two lists of indices that are each in order."""
    order = np.empty(len(many) + len(few), np.int64)
    sized(_interleave, len(order))(links, many, few, order)
    return order


@kernel
def _kruskal(links: Links, order: Array, parents: Array) -> int:
    """Move the links that join two sets to the front of `order`, and return how many."""
    count = 0
    for index in range(len(order)):
        link = order[index]
        order[count] = link
        count += unite(parents, links.a[link], links.b[link])
    return count


def forest_of(links: Links, order: Array, island_count: int) -> Array:
    """Return, in order, the indices of the minimum spanning forest. `order` is used up."""
    count = sized(_kruskal, 3 * len(order))(links, order, singletons(island_count))
    return order[:count]


def first_of_each_pair(links: Links, order: Array, island_count: int) -> Array:
    """Return, in order, the index of the shortest link between each two islands."""
    a, b = links.a[order].astype(np.int64), links.b[order].astype(np.int64)
    firsts = np.unique(np.minimum(a, b) * island_count + np.maximum(a, b), return_index=True)[1]
    firsts.sort()
    kept: Array = order[firsts[a[firsts] != b[firsts]]]
    return kept


def networks_of(links: Links, island_count: int) -> Array:
    """Return each island's network, from 0 in order of first island."""
    parents = singletons(island_count)
    sized(_kruskal, 3 * links.size)(links, np.arange(links.size), parents)
    number_sets(parents)
    return parents


@kernel
def _tabulate(links: Links, width: int, whole: bool, table: Array, reals: Array) -> None:
    for index in range(len(table)):
        a, b, start, end = links.a[index], links.b[index], links.start[index], links.end[index]
        table[index, 0], table[index, 1] = min(a, b) + 1, max(a, b) + 1
        if whole:
            table[index, 2] = int(links.length[index])
        else:
            reals[index, 2] = links.length[index]
        start, end = (start, end) if a < b else (end, start)
        table[index, 3], table[index, 5] = start // width, end // width
        table[index, 4] = start - table[index, 3] * width
        table[index, 6] = end - table[index, 5] * width


def tabulate(links: Links, width: int, columns: int, whole: bool) -> Array:
    """Return rows of words that begin: two islands from 1, the length, two cells as row and col.

    The lower island comes first. The length is an integer if `whole`, else a double's bits.
    """
    table = np.empty((links.size, columns), np.int64)
    sized(_tabulate, 2 * links.size)(links, width, whole, table, table.view(np.float64))
    return table
