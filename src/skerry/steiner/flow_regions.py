"""The region around each terminal in which its own flow is followed.

A *spot* is a node in one terminal's region, and an *inlet* is an arc into a spot. Both are listed
terminal by terminal. An inlet has the number of its arc's twin, so a node's inlets are in a row.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.steiner.graph import Graph


class Regions(NamedTuple):
    """The tail of an inlet from outside its region is one more spot, after all the others."""

    keys: Annotated[
        Int64s, "spots"
    ]  # The terminal's number times the nodes, plus the node. Rising.
    homes: Int64s  # Each terminal's own spot.
    starts: Int64s  # Of each spot's inlets.
    arcs: Annotated[Int32s, "inlets"]
    heads: Annotated[Int32s, "inlets"]
    tails: Annotated[Int32s, "inlets"]


def ranges(starts: Array, counts: Array) -> Array:
    """Return so many numbers from each start, one range after another."""
    numbers: Array = np.repeat(starts + counts - np.cumsum(counts), counts)
    return numbers + np.arange(len(numbers))


@entry("seen", "grown")
def _spread(graph: Graph, keys: Int64s, root: int, hops: int, seen: Int64s, grown: Int64s) -> int:
    """List the keys within some hops of these, but for the root's. Return how many fit."""
    nodes = len(seen)
    count = 0
    index = 0
    while index < len(keys) and count + nodes <= len(grown):
        offset = keys[index] - keys[index] % nodes
        seen[root] = offset
        scanned = count
        while index < len(keys) and keys[index] < offset + nodes:
            seen[keys[index] - offset] = offset
            grown[count] = keys[index]
            count += 1
            index += 1
        for _ in range(hops):
            stop = count
            for key in grown[scanned:stop]:
                for other in graph.heads[
                    graph.starts[key - offset] : graph.starts[key - offset + 1]
                ]:
                    if seen[other] != offset:
                        seen[other] = offset
                        grown[count] = offset + other
                        count += 1
            scanned = stop
    return count if index == len(keys) else -1


@entry("regions", "spots")
def _list_inlets(graph: Graph, regions: Regions, spots: Int32s) -> None:
    nodes = len(spots)
    outside = len(regions.keys)
    first = 0
    while first < outside:
        offset = regions.keys[first] - regions.keys[first] % nodes
        stop = first
        while stop < outside and regions.keys[stop] < offset + nodes:
            spots[regions.keys[stop] - offset] = stop
            stop += 1
        for spot in range(first, stop):
            arc = graph.starts[regions.keys[spot] - offset]
            for inlet in range(regions.starts[spot], regions.starts[spot + 1]):
                tail = spots[graph.heads[arc]]
                regions.arcs[inlet] = arc
                regions.heads[inlet] = spot
                regions.tails[inlet] = tail if tail >= first else outside
                arc += 1
        first = stop


def regions_around(
    graph: Graph, terminals: Array, root: int, keys: Array, hops: int, most_inlets: int
) -> Regions | None:
    """Return the regions within some hops of the keys and the terminals, unless too large."""
    nodes = graph.node_count
    homes = np.arange(len(terminals)) * nodes + terminals
    places = np.searchsorted(keys, homes)
    is_missing = np.append(keys, -1)[places] != homes
    keys = np.insert(keys, places[is_missing], homes[is_missing])
    grown = np.empty(most_inlets + nodes, np.int64)
    count = _spread(graph, keys, root, hops, np.full(nodes, -1), grown)
    if count < 0:
        return None
    keys = np.sort(grown[:count])
    starts = np.append(0, np.cumsum(np.diff(graph.starts)[keys % nodes]))
    if starts[-1] > most_inlets:
        return None
    regions = Regions(
        keys, np.searchsorted(keys, homes), starts, *np.empty((3, starts[-1]), np.int32)
    )
    _list_inlets(graph, regions, np.full(nodes, -1, np.int32))
    return regions


@entry("depths", "heap", "reached")
def _sound(regions: Regions, lengths: Floats, depths: Floats, heap: Heap, reached: Int64s) -> None:
    outside = len(regions.keys)
    for home in regions.homes:
        depths[outside] = np.inf
        depths[home] = 0.0
        push(heap, 0, 0.0, home)
        size = 1
        reached[0] = home
        count = 1
        while size and heap.keys[0] < depths[outside]:
            distance = heap.keys[0]
            spot = heap.items[0]
            drop_least(heap, size)
            size -= 1
            if distance > depths[spot]:
                continue
            for inlet in range(regions.starts[spot], regions.starts[spot + 1]):
                tail = regions.tails[inlet]
                if distance + lengths[inlet] < depths[tail]:
                    if depths[tail] == np.inf and tail != outside:
                        reached[count] = tail
                        count += 1
                    depths[tail] = distance + lengths[inlet]
                    push(heap, size, depths[tail], tail)
                    size += 1
        heap.keys[:size] = np.inf
        for spot in reached[:count]:
            depths[spot] = max(depths[outside] - depths[spot], 0.0)


def depths_of(regions: Regions, lengths: Array, graph: Graph) -> Array:
    """Return how much nearer each spot is to its terminal than the outside is, or 0 if no nearer.

    `lengths` are the inlets'. The last depth is the outside's.
    """
    depths = np.full(len(regions.keys) + 1, np.inf)
    _sound(
        regions,
        lengths,
        depths,
        empty_heap(len(graph.heads) + 1),
        np.empty(graph.node_count, np.int64),
    )
    depths[depths == np.inf] = 0
    depths[-1] = 0
    return depths
