"""Dropping edges that are longer than the special distance between their ends.

Cut a path at its terminals. Its special length is that of its longest piece. If a tree's edge is no
shorter than some other path's special length, one piece of that path can take the edge's place. The
test is that of Duin and Volgenant (1989).
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.union_find import singletons
from skerry.runtime.arrays import Array, Bools, FloatMatrix, Floats, Int32Matrix, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph
from skerry.steiner.network import Network

_NEAREST = 3
_MOST_ARCS_SEARCHED = 150
_WORK_AN_ARC = 25


class Nearest(NamedTuple):
    """Each node's nearest terminals in order, or -1 where there are no more.

    A terminal is its own.
    """

    terminals: Annotated[Int32Matrix, "nodes", 3]
    distances: Annotated[FloatMatrix, "nodes", 3]


@kernel
def _free_place(nearest: Nearest, node: int, terminal: int) -> int:
    """Return where a terminal goes in a node's list, or -1 if it is there or the list is full."""
    for place in range(_NEAREST):
        if nearest.terminals[node, place] == terminal:
            return -1
        if nearest.terminals[node, place] < 0:
            return place
    return -1


@entry("nearest", "heap")
def _spread(
    graph: Graph, lengths: Floats, is_terminal: Bools, nearest: Nearest, heap: Heap, size: int
) -> tuple[int, int]:
    """Go on with one search from all terminals. An item is a terminal and a node."""
    count = len(is_terminal)
    arcs = 0
    while size and _WORK_AN_ARC * arcs < SLICE:
        distance = heap.keys[0]
        terminal, node = divmod(int(heap.items[0]), count)
        drop_least(heap, size)
        size -= 1
        place = _free_place(nearest, node, terminal)
        if place < 0:
            continue
        nearest.terminals[node, place] = terminal
        nearest.distances[node, place] = distance
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            arcs += 1
            if _free_place(nearest, int(graph.heads[arc]), terminal) >= 0:
                push(heap, size, distance + lengths[arc], terminal * count + graph.heads[arc])
                size += 1
    return size, arcs


@entry("nearest", "heap")
def _leave_terminals(
    graph: Graph, lengths: Floats, terminals: Int64s, nearest: Nearest, heap: Heap
) -> int:
    size = 0
    for terminal in terminals:
        nearest.terminals[terminal, 0] = terminal
        nearest.distances[terminal, 0] = 0.0
        for arc in range(graph.starts[terminal], graph.starts[terminal + 1]):
            push(heap, size, lengths[arc], terminal * len(nearest.terminals) + graph.heads[arc])
            size += 1
    return size


def nearest_terminals(network: Network, effort: Effort) -> Nearest:
    shape = network.node_count, _NEAREST
    nearest = Nearest(np.full(shape, -1, np.int32), np.full(shape, np.inf))
    graph = network.graph
    lengths = network.instance.lengths
    heap = empty_heap(_NEAREST * len(lengths))
    size = _leave_terminals(graph, lengths, network.terminals, nearest, heap)
    while size:
        size, arcs = _spread(graph, lengths, network.is_terminal, nearest, heap, size)
        effort.spend(2 * _WORK_AN_ARC * arcs)
    return nearest


class _Merges(NamedTuple):
    """Kruskal's merges of terminals, by size and with no shortcuts, so each keeps its length."""

    parents: Annotated[Int32s, "nodes"]
    sizes: Annotated[Int32s, "nodes"]
    lengths: Annotated[Floats, "nodes"]  # At which it was hung on its parent.


@entry("merges")
def _merge_terminals(a: Int32s, b: Int32s, lengths: Floats, merges: _Merges) -> None:
    for link in range(len(a)):
        first = a[link]
        second = b[link]
        while merges.parents[first] != first:
            first = merges.parents[first]
        while merges.parents[second] != second:
            second = merges.parents[second]
        if merges.sizes[first] > merges.sizes[second]:
            first, second = second, first
        if first != second:
            merges.parents[first] = second
            merges.sizes[second] += merges.sizes[first]
            merges.lengths[first] = lengths[link]


@kernel
def _bottleneck(merges: _Merges, first: int, second: int, limit: float) -> float:
    """Return the special distance between two terminals, or at least `limit` if it is that long."""
    longest = 0.0
    while first != second and longest < limit:
        if merges.lengths[first] > merges.lengths[second]:
            first, second = second, first
        longest = merges.lengths[first]
        first = int(merges.parents[first])
    return longest


class TerminalPaths(NamedTuple):
    """Paths that go to a near terminal, along the terminals' spanning tree, and on to a node."""

    nearest: Nearest
    merges: _Merges


def terminal_paths(network: Network, nearest: Nearest) -> TerminalPaths:
    a, b = nearest.terminals[network.a, 0], nearest.terminals[network.b, 0]
    between = np.flatnonzero(a != b)
    links = nearest.distances[network.a, 0] + network.lengths + nearest.distances[network.b, 0]
    order = between[np.argsort(links[between])]
    count = network.node_count
    merges = _Merges(singletons(count), np.ones(count, np.int32), np.full(count, np.inf))
    _merge_terminals(a[order], b[order], links[order], merges)
    return TerminalPaths(nearest, merges)


@kernel
def special_length(paths: TerminalPaths, first: int, second: int, limit: float) -> float:
    """Return the least special length of such a path between two nodes, or `limit` if less."""
    nearest = paths.nearest
    for ours in range(_NEAREST):
        for theirs in range(_NEAREST):
            ends = max(nearest.distances[first, ours], nearest.distances[second, theirs])
            if ends >= limit:
                break
            start = int(nearest.terminals[first, ours])
            stop = int(nearest.terminals[second, theirs])
            limit = min(limit, max(ends, _bottleneck(paths.merges, start, stop, limit)))
    return limit


@entry("is_gone")
def _mark_long_edges(
    a: Int64s, b: Int64s, lengths: Floats, paths: TerminalPaths, is_gone: Bools
) -> None:
    """Mark edges. The path found may use the edge itself, so it must be strictly shorter."""
    for edge in range(len(a)):
        is_gone[edge] = special_length(paths, a[edge], b[edge], lengths[edge]) < lengths[edge]


def by_terminal_paths(network: Network, nearest: Nearest, effort: Effort) -> Network:
    """Drop the edges that a path through the terminals' spanning tree beats."""
    is_gone = np.zeros(len(network.a), bool)
    paths = terminal_paths(network, nearest)
    _mark_long_edges(network.a, network.b, network.lengths, paths, is_gone)
    effort.spend(100 * len(is_gone))
    return network.only(np.flatnonzero(~is_gone)) if is_gone.any() else network


class _Scratch(NamedTuple):
    distances: Floats  # From the last terminal on the way. It is infinite between searches.
    seen: Int32s
    heap: Heap


@kernel
def _has_detour(
    graph: Graph, lengths: Array, is_terminal: Array, first: int, work: _Scratch
) -> tuple[bool, int]:
    """Search near an arc's tail for a path to its head that is no longer. Count the arcs tried."""
    limit = lengths[first]
    lengths[first] = lengths[graph.twins[first]] = np.inf
    goal = graph.heads[first]
    work.seen[0] = graph.heads[graph.twins[first]]
    work.distances[work.seen[0]] = 0.0
    push(work.heap, 0, 0.0, int(work.seen[0]))
    size = count = 1
    arcs = 0
    while size and arcs < _MOST_ARCS_SEARCHED and work.distances[goal] == np.inf:
        distance = work.heap.keys[0]
        node = work.heap.items[0]
        drop_least(work.heap, size)
        size -= 1
        stop = min(graph.starts[node + 1], graph.starts[node] + _MOST_ARCS_SEARCHED)
        for arc in range(graph.starts[node], stop):
            other = graph.heads[arc]
            reached = 0.0 if is_terminal[other] else distance + lengths[arc]
            if distance + lengths[arc] <= limit and reached < work.distances[other]:
                work.distances[other] = reached
                work.seen[count] = other
                push(work.heap, size, reached, int(other))
                count += 1
                size += 1
        arcs += stop - graph.starts[node]
    is_found = work.distances[goal] < np.inf
    work.heap.keys[:size] = np.inf
    for index in range(count):
        work.distances[work.seen[index]] = np.inf
    if not is_found:
        lengths[first] = lengths[graph.twins[first]] = limit
    return bool(is_found), arcs


@entry("lengths", "work")
def _mark_detours(
    graph: Graph, lengths: Floats, is_terminal: Bools, first: int, work: _Scratch
) -> tuple[int, int]:
    """Make infinite the arcs that have a detour.

    Each later search avoids them, so ties are safe.
    """
    tried = 0
    while first < len(lengths) and _WORK_AN_ARC * tried < SLICE:
        if lengths[first] < np.inf:
            tried += _has_detour(graph, lengths, is_terminal, first, work)[1]
        first += 1
    return first, tried


def by_detours(network: Network, effort: Effort) -> Network:
    """Drop the edges that a path nearby equals or beats."""
    lengths = network.instance.lengths.copy()
    room = 2 * _MOST_ARCS_SEARCHED + 2
    work = _Scratch(np.full(network.node_count, np.inf), np.empty(room, np.int32), empty_heap(room))
    first = 0
    while first < len(lengths):
        first, tried = _mark_detours(network.graph, lengths, network.is_terminal, first, work)
        effort.spend(_WORK_AN_ARC * tried / 3)
    stays = np.ones(len(network.a), bool)
    stays[network.arc_edges[lengths == np.inf]] = False
    return network if stays.all() else network.only(np.flatnonzero(stays))
