"""Improving a tree in a network: span its nodes afresh, or cut paths out and join the pieces.

The moves generalize key-path exchange and key-vertex elimination (Uchoa and Werneck, 2012).
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.union_find import singletons, unite
from skerry.runtime.arrays import Array, Bools, FloatMatrix, Floats, Int32Matrix, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.randomness import next_share
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph
from skerry.steiner.network import Network

_MOST_JUNCTIONS = 7  # That one move takes out of the tree.
_LARGEST_WINDOW = 3000  # Nodes, within which the pieces are joined again.
_WORK_AN_ARC = 25
_WORK_A_VISIT = 9


@entry("parents", "is_kept", "degrees", "last_edges")
def _span(
    a: Int64s,
    b: Int64s,
    is_terminal: Bools,
    parents: Int32s,
    is_kept: Bools,
    degrees: Int64s,
    last_edges: Int64s,
) -> None:
    """Keep a spanning forest of edges that are in order, less the branches with no terminal."""
    for edge in range(len(a)):
        is_kept[edge] = unite(parents, a[edge], b[edge])
        if is_kept[edge]:
            for node in (a[edge], b[edge]):
                degrees[node] += 1
                last_edges[node] ^= edge  # At a leaf, only its own edge is left in this.
    for first in range(len(degrees)):
        node = first
        while degrees[node] == 1 and not is_terminal[node]:
            edge = last_edges[node]
            is_kept[edge] = False
            degrees[node] = 0
            node = a[edge] + b[edge] - node
            degrees[node] -= 1
            last_edges[node] ^= edge


def spanning_tree(network: Network, nodes: Array) -> Array:
    """Return the edges of the shortest forest on some nodes, less branches with no terminal."""
    inside = np.zeros(network.node_count, bool)
    inside[nodes] = True
    edges = np.flatnonzero(inside[network.a] & inside[network.b])
    edges = edges[np.argsort(network.lengths[edges], kind="stable")]
    is_kept = np.empty(len(edges), bool)
    degrees, last_edges = np.zeros((2, len(inside)), np.int64)
    _span(
        network.a[edges],
        network.b[edges],
        network.is_terminal,
        singletons(len(inside)),
        is_kept,
        degrees,
        last_edges,
    )
    return edges[is_kept]


def nodes_of(network: Network, edges: Array) -> Array:
    return np.unique(np.concatenate([network.terminals, network.a[edges], network.b[edges]]))


class _Map(NamedTuple):
    graph: Graph
    lengths: Annotated[Floats, "arcs"]
    is_terminal: Bools


class _State(NamedTuple):
    """A tree, and room for one move on it."""

    in_tree: Bools  # By arc, in both directions.
    degrees: Annotated[Int32s, "nodes"]
    pieces: Annotated[Int32s, "nodes"]  # From 1 during a move, and 0 for a node that is in none.
    queue: Annotated[Int32s, "nodes"]
    listed: Annotated[Int32s, "nodes"]  # The nodes that have a piece.
    window: Annotated[Int32s, "nodes"]
    in_window: Annotated[Bools, "nodes"]
    distances: Annotated[FloatMatrix, 3, "nodes"]
    ways_back: Annotated[Int32Matrix, 3, "nodes"]
    changes: Int32s  # The arcs that the move has flipped.
    sets: Annotated[Int32s, "sets"]  # Of the pieces' first numbers, by union-find.
    waiting: Annotated[Int32s, "sets"]  # How many of a set's nodes are yet to be searched from.
    heap: Heap
    counters: Annotated[Int64s, 5]


_WORK, _CHANGES, _WINDOW, _LISTED = range(1, 5)  # The first is for random numbers.


@kernel
def _flip(space: _Map, state: _State, arc: int) -> float:
    """Add an edge to the tree or take it out, and return the change in length."""
    twin = space.graph.twins[arc]
    sign = -1 if state.in_tree[arc] else 1
    state.in_tree[arc] = state.in_tree[twin] = sign > 0
    state.degrees[space.graph.heads[arc]] += sign
    state.degrees[space.graph.heads[twin]] += sign
    state.changes[state.counters[_CHANGES]] = arc
    state.counters[_CHANGES] += 1
    return float(sign * space.lengths[arc])


@kernel
def _widen(state: _State, node: int) -> None:
    if not state.in_window[node]:
        state.in_window[node] = True
        state.window[state.counters[_WINDOW]] = node
        state.counters[_WINDOW] += 1


@kernel
def _cut_out(space: _Map, state: _State, start: int) -> float:
    """Take out the paths around a node through a few junctions. Open a window around them."""
    graph = space.graph
    junctions = int(_MOST_JUNCTIONS * next_share(state.counters) ** 2)
    change = 0.0
    scanned = 0
    _widen(state, start)
    while scanned < state.counters[_WINDOW]:
        node = state.window[scanned]
        scanned += 1
        is_junction = space.is_terminal[node] or state.degrees[node] > 1
        if is_junction and node != start:
            if not junctions:
                continue
            junctions -= 1
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            if state.in_tree[arc]:
                change += _flip(space, state, arc)
                _widen(state, int(graph.heads[arc]))
    room = (
        30 + 5 * scanned + min(int(next_share(state.counters) * scanned * scanned), _LARGEST_WINDOW)
    )
    scanned = 0
    while scanned < state.counters[_WINDOW] < room:
        node = state.window[scanned]
        scanned += 1
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            _widen(state, int(graph.heads[arc]))
    return change


@kernel
def _root(sets: Array, member: int) -> int:
    while sets[member] != member:
        sets[member] = sets[sets[member]]
        member = int(sets[member])
    return member


@kernel
def _list(state: _State, node: int, piece: int) -> None:
    state.pieces[node] = piece
    state.listed[state.counters[_LISTED]] = node
    state.counters[_LISTED] += 1


@kernel
def _unite_pieces(space: _Map, state: _State) -> None:
    """Unite the listed nodes that the tree still joins, by searching from all of them at once.

    The search ends once a single set is growing, so the largest piece is never gone through.
    """
    graph = space.graph
    growing = state.counters[_LISTED]
    scanned = 0
    while growing > 1:
        node = state.listed[scanned]
        scanned += 1
        own = _root(state.sets, int(state.pieces[node]))
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = int(graph.heads[arc])
            if state.in_tree[arc] and not state.pieces[other]:
                _list(state, other, own)
                state.waiting[own] += 1
            elif state.in_tree[arc] and _root(state.sets, int(state.pieces[other])) != own:
                theirs = _root(state.sets, int(state.pieces[other]))
                state.sets[theirs] = own
                growing -= int(state.waiting[theirs] > 0)
                state.waiting[own] += state.waiting[theirs]
        state.waiting[own] -= 1
        growing -= int(not state.waiting[own])
        state.counters[_WORK] += _WORK_A_VISIT * (graph.starts[node + 1] - graph.starts[node])


@kernel
def _name_pieces(space: _Map, state: _State) -> int:
    """Number the tree's pieces in the window, from a random one. Return how many there are."""
    width = state.counters[_WINDOW]
    offset = int(next_share(state.counters) * width)
    seeds = 0
    for index in range(width):
        node = int(state.window[(index + offset) % width])
        if state.degrees[node] or space.is_terminal[node]:
            seeds += 1
            _list(state, node, seeds)
            state.sets[seeds] = seeds
            state.waiting[seeds] = 1
    _unite_pieces(space, state)
    state.waiting[: seeds + 1] = 0
    count = 0
    for node in state.listed[:seeds]:
        root = _root(state.sets, int(state.pieces[node]))
        if not state.waiting[root]:
            count += 1
            state.waiting[root] = count
        state.pieces[node] = state.waiting[root]
    return count


@kernel
def _search(space: _Map, state: _State, slot: int, piece: int, noise: float, limit: float) -> int:
    """Find the paths in the window from a piece. Queue the other pieces' nodes, and count them."""
    graph = space.graph
    size = 0
    found = 0
    for node in state.window[: state.counters[_WINDOW]]:
        state.distances[slot, node] = 0.0 if state.pieces[node] == piece else np.inf
        state.ways_back[slot, node] = -1
        if state.pieces[node] == piece:
            push(state.heap, size, 0.0, int(node))
            size += 1
    while size:
        distance = state.heap.keys[0]
        node = state.heap.items[0]
        drop_least(state.heap, size)
        size -= 1
        if distance > state.distances[slot, node]:
            continue
        if state.pieces[node] and state.pieces[node] != piece:
            state.queue[found] = node
            found += 1
            continue
        state.counters[_WORK] += _WORK_AN_ARC * (graph.starts[node + 1] - graph.starts[node])
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.heads[arc]
            if state.in_window[other] and distance + space.lengths[arc] < min(
                state.distances[slot, other], limit
            ):
                reached = distance + space.lengths[arc] * (1 + noise * next_share(state.counters))
                if reached < state.distances[slot, other]:
                    state.distances[slot, other] = reached
                    state.ways_back[slot, other] = graph.twins[arc]
                    push(state.heap, size, reached, int(other))
                    size += 1
    return found


@kernel
def _lay_path(space: _Map, state: _State, slot: int, node: int) -> float:
    """Add the path from a node of piece 1 back to the piece of a search, which becomes piece 1."""
    start = node
    while state.ways_back[slot, node] >= 0:  # Skip any of it that the tree has reached already.
        node = int(space.graph.heads[state.ways_back[slot, node]])
        if state.pieces[node] == 1:
            start = node
    change = 0.0
    joined = state.pieces[node]
    while start != node:
        arc = int(state.ways_back[slot, start])
        change += _flip(space, state, arc)
        start = int(space.graph.heads[arc])
        if not state.pieces[start]:
            _list(state, start, 1)
    for other in state.window[: state.counters[_WINDOW]]:
        if state.pieces[other] == joined:
            state.pieces[other] = 1
    return change


@kernel
def _join_more(space: _Map, state: _State, noise: float, limit: float) -> tuple[int, float]:
    """Join piece 1 to its nearest piece, or its two nearest by a junction. Return how many."""
    found = _search(space, state, 0, 1, noise, limit)
    if not found:
        return 0, np.inf
    nearest = int(state.queue[0])
    second = int(state.pieces[nearest])
    index = 1
    while index < found and state.pieces[state.queue[index]] == second:
        index += 1
    junction = nearest
    ways = 1
    if index < found:
        third = int(state.pieces[state.queue[index]])
        least = state.distances[0, nearest] + state.distances[0, state.queue[index]]
        _search(space, state, 1, second, noise, min(least, limit))
        for node in state.window[: state.counters[_WINDOW]]:
            if state.pieces[node] == third:
                least = min(least, state.distances[0, nearest] + state.distances[1, node])
        _search(space, state, 2, third, noise, min(least, limit))
        for node in state.window[: state.counters[_WINDOW]]:
            total = state.distances[0, node] + state.distances[1, node] + state.distances[2, node]
            if total < least and not state.pieces[node]:
                least = total
                junction = int(node)
                ways = 2
    change = _reach(space, state, junction)
    if ways == 2:
        change += _lay_path(space, state, 1, junction) + _lay_path(space, state, 2, junction)
    return ways, change


@kernel
def _reach(space: _Map, state: _State, node: int) -> float:
    """Add the path of the first search, from piece 1 to a node. Its piece, if any, joins too."""
    joined = state.pieces[node]
    change = 0.0
    while state.ways_back[0, node] >= 0:
        if not state.pieces[node]:
            _list(state, node, 1)
        change += _flip(space, state, int(state.ways_back[0, node]))
        node = int(space.graph.heads[state.ways_back[0, node]])
    for other in state.window[: state.counters[_WINDOW]]:
        if joined and state.pieces[other] == joined:
            state.pieces[other] = 1
    return change


@kernel
def _trim(space: _Map, state: _State) -> float:
    """Drop the branches that start in the window and end in no terminal."""
    change = 0.0
    for first in state.window[: state.counters[_WINDOW]]:
        node = int(first)
        while state.degrees[node] == 1 and not space.is_terminal[node]:
            arc = space.graph.starts[node]
            while not state.in_tree[arc]:
                arc += 1
            change += _flip(space, state, arc)
            node = int(space.graph.heads[arc])
    return change


@entry("state")
def _improve(space: _Map, state: _State, temperature: float, work: float) -> int:
    """Make moves for a while. Keep those that lengthen the tree by less than a random margin."""
    counters = state.counters
    counters[_WORK] = 0
    while counters[_WORK] < work:
        start = int(next_share(state.counters) * len(state.degrees))
        counters[_WORK] += 2 * _WORK_A_VISIT
        if not state.degrees[start]:
            continue
        counters[_CHANGES] = counters[_WINDOW] = counters[_LISTED] = 0
        margin = temperature * next_share(state.counters) ** 3
        noise = 1e-3 + 0.3 * next_share(state.counters) ** 3
        change = _cut_out(space, state, start)
        apart = _name_pieces(space, state) - 1
        while apart > 0 and change <= margin:
            joined, more = _join_more(
                space, state, noise, (margin - change) * (1.01 + noise) + 1e-300
            )
            apart -= joined
            change += more
        if apart or change + _trim(space, state) > margin:
            for index in range(counters[_CHANGES] - 1, -1, -1):
                _flip(space, state, int(state.changes[index]))
        for node in state.window[: counters[_WINDOW]]:
            state.in_window[node] = False
        for node in state.listed[: counters[_LISTED]]:
            state.pieces[node] = 0
    return int(counters[_WORK])


def improve_tree(
    network: Network, edges: Array, work: float, heat: float, seed: int, effort: Effort
) -> Array:
    """Return a tree after annealing.

    `heat` is the first margin, in mean lengths between terminals.
    """
    if not len(edges):
        return edges
    count = network.node_count
    is_chosen = np.zeros(len(network.a), bool)
    is_chosen[edges] = True
    ends = np.append(network.a[edges], network.b[edges])
    pieces, queue, listed, window = np.zeros((4, count), np.int32)
    sets, waiting = np.zeros((2, count + 1), np.int32)
    state = _State(
        is_chosen[network.arc_edges], np.bincount(ends, minlength=count).astype(np.int32),
        pieces, queue, listed, window, np.zeros(count, bool), np.empty((3, count)),
        np.empty((3, count), np.int32), np.empty(8 * count, np.int32), sets, waiting,
        empty_heap(count + 2 * len(network.a)), np.array([seed << 36, 0, 0, 0, 0]),
    )  # fmt: skip
    space = _Map(network.graph, network.instance.lengths, network.is_terminal)
    first = heat * network.lengths[edges].sum() / len(network.terminals)
    steps = max(8, int(work / SLICE))
    for step in range(steps):
        temperature = first * max(1 - (step + 2) / steps, 0)
        effort.spend(_improve(space, state, temperature, work / steps))
    return spanning_tree(network, np.flatnonzero(state.degrees))
