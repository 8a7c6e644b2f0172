"""The moves of the local search: break a set, join its pieces, add paths and drop branches."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import (
    Bools,
    FloatMatrix,
    Floats,
    Int32Matrix,
    Int32s,
    Int64Matrix,
    Int64s,
)
from skerry.runtime.kernels import kernel
from skerry.runtime.primitives import shift_down
from skerry.steiner.instance import Instance

SIZE, WINDOW, RANDOM, WORK = range(4)
# Knuth's MMIX generator.
_MULTIPLIER = 6364136223846793005  # With the next, Knuth's linear congruential generator for MMIX.
_INCREMENT = 1442695040888963407
_SMALL_PIECE = 40
_MOST_SOURCES = 64
_WIDEST_WINDOW = 4000  # Nodes, within which the pieces are joined again.
_WORK_A_VISIT = 4
_WORK_A_STEP = 15
_FREE_GAIN = -1e300


class Guide(NamedTuple):
    """Paths are found by `lengths`, none of them negative. `weights` compare shortfalls."""

    lengths: Annotated[Floats, "nodes"]
    useful: Annotated[Bools, "nodes"]
    weights: Floats


class Candidate(NamedTuple):
    """A set of nodes that is being changed, and room for the searches that change it."""

    counters: Annotated[Int64s, 4]
    sums: Annotated[Int64s, "sums"]
    members: Annotated[Int32s, "nodes"]
    places: Annotated[Int32s, "nodes"]  # In `members`, or -1.
    window: Annotated[Int32s, "nodes"]  # The nodes around the break.
    in_window: Annotated[Bools, "nodes"]
    order: Annotated[Int32s, "nodes"]
    pieces: Annotated[Int32s, "nodes"]
    distances: Annotated[FloatMatrix, 3, "nodes"]  # Infinite between moves.
    parents: Annotated[Int32Matrix, 3, "nodes"]
    path_costs: Annotated[Floats, "nodes"]  # Of the path to a node, or the branch from it.
    path_sums: Annotated[Int64Matrix, "nodes", "sums"]
    heap: Heap


def empty_candidate(nodes: int, sums: int, seed: int) -> Candidate:
    members, window, order, pieces = np.empty((4, nodes), np.int32)
    return Candidate(
        np.array([0, 0, seed, 0], np.int64), np.zeros(sums, np.int64), members,
        np.full(nodes, -1, np.int32), window, np.zeros(nodes, bool), order, pieces,
        np.full((3, nodes), np.inf), np.empty((3, nodes), np.int32), np.empty(nodes),
        np.empty((nodes, sums), np.int64), empty_heap(nodes),
    )  # fmt: skip


@kernel
def uniform(counters: Int64s) -> float:
    """Return a random number from 0 to just below 1."""
    counters[RANDOM] = counters[RANDOM] * _MULTIPLIER + _INCREMENT
    number: float = shift_down(counters[RANDOM], 11) / 2.0**53
    return number


@kernel
def add(instance: Instance, state: Candidate, node: int) -> None:
    if state.places[node] < 0:
        size = state.counters[SIZE]
        state.members[size] = node
        state.places[node] = size
        state.counters[SIZE] = size + 1
        for index in range(len(state.sums)):
            state.sums[index] += instance.terms[node, index]


@kernel
def remove(instance: Instance, state: Candidate, node: int) -> None:
    state.counters[SIZE] -= 1
    last = state.members[state.counters[SIZE]]
    place = state.places[node]
    state.members[place] = last
    state.places[last] = place
    state.places[node] = -1
    for index in range(len(state.sums)):
        state.sums[index] -= instance.terms[node, index]


@kernel
def shortfall(needs: Int64s, weights: Floats, sums: Int64s, change: Int64s, sign: int) -> float:
    """Return how far the sums would fall short with a change: 0 only if they meet every need."""
    total = 0.0
    for index in range(len(needs)):
        total += weights[index] * max(needs[index] - sums[index] - sign * change[index], 0)
    return total


@kernel
def _price(cost: float, progress: float) -> float:
    """Rank a change by its cost for each unit of shortfall it makes up. Infinity rejects it."""
    if progress > 0:
        return cost / progress
    return _FREE_GAIN / (1 + 1 / -cost) if progress == 0 and cost < 0 else np.inf


@kernel
def _random_member(state: Candidate) -> int:
    member: int = state.members[int(uniform(state.counters) * state.counters[SIZE])]
    return member


@kernel
def _widen(state: Candidate, node: int) -> None:
    state.window[state.counters[WINDOW]] = node
    state.in_window[node] = True
    state.counters[WINDOW] += 1


@kernel
def close_window(state: Candidate) -> None:
    for node in state.window[: state.counters[WINDOW]]:
        state.in_window[node] = False
    state.counters[WINDOW] = 0


@kernel
def _is_loose_end(instance: Instance, guide: Guide, state: Candidate, node: int) -> bool:
    if guide.useful[node]:
        return False
    neighbours = 0
    for other in instance.graph.heads[
        instance.graph.starts[node] : instance.graph.starts[node + 1]
    ]:
        neighbours += int(state.places[other] >= 0)
    return neighbours <= 1


@kernel
def break_up(instance: Instance, guide: Guide, state: Candidate) -> None:
    """Remove the paths around a random member, through a few junctions. Open a window on them."""
    starts = instance.graph.starts
    heads = instance.graph.heads
    counters = state.counters
    junctions = int(16 * uniform(counters) ** 3)
    scanned = 0
    _widen(state, _random_member(state))
    while scanned < counters[WINDOW]:
        node = state.window[scanned]
        scanned += 1
        if not instance.required[node] and counters[SIZE] > 1:
            remove(instance, state, node)
        counters[WORK] += _WORK_A_VISIT * (starts[node + 1] - starts[node])
        for other in heads[starts[node] : starts[node + 1]]:
            if state.places[other] < 0 or state.in_window[other]:
                continue
            if _is_loose_end(instance, guide, state, other):
                _widen(state, other)
            elif junctions:
                _widen(state, other)
                junctions -= 1
    broken = counters[WINDOW]
    room = 20 + 6 * broken + min(int(uniform(counters) * broken * broken), _WIDEST_WINDOW)
    scanned = 0
    while scanned < counters[WINDOW] and (scanned < broken or counters[WINDOW] < room):
        node = state.window[scanned]
        scanned += 1
        counters[WORK] += _WORK_A_VISIT * (starts[node + 1] - starts[node])
        for other in heads[starts[node] : starts[node + 1]]:
            # A required node may be a whole island, whose far shore would fill the window.
            if not state.in_window[other] and (
                state.places[other] >= 0 or not instance.required[node]
            ):
                _widen(state, other)


@kernel
def _span(instance: Instance, state: Candidate, root: int, piece: int, first: int) -> int:
    """List a piece in `order` from `first` on, breadth first, with parents. Return its end."""
    starts = instance.graph.starts
    heads = instance.graph.heads
    order = state.order
    pieces = state.pieces
    places = state.places
    parents = state.parents[0]
    order[first] = root
    pieces[root] = piece
    parents[root] = root
    stop = first + 1
    arcs = 0
    while first < stop:
        node = order[first]
        first += 1
        arcs += starts[node + 1] - starts[node]
        for arc in range(starts[node], starts[node + 1]):
            other = heads[arc]
            if places[other] >= 0 and pieces[other] < 0:
                order[stop] = other
                pieces[other] = piece
                parents[other] = node
                stop += 1
    state.counters[WORK] += _WORK_A_VISIT * arcs
    return stop


@kernel
def _forget_pieces(state: Candidate) -> None:
    for node in state.members[: state.counters[SIZE]]:
        state.pieces[node] = -1


@kernel
def _number_pieces(instance: Instance, state: Candidate, drop_chance: float) -> int:
    """Number the pieces from a random place in the window. Small optional ones may be dropped."""
    _forget_pieces(state)
    count = 0
    width = state.counters[WINDOW]
    offset = int(uniform(state.counters) * width)
    for index in range(width):
        node = state.window[(index + offset) % width]
        if state.places[node] < 0 or state.pieces[node] >= 0:
            continue
        size = _span(instance, state, node, count, 0)
        stays = size > _SMALL_PIECE or size == state.counters[SIZE]
        for member in state.order[: min(size, _SMALL_PIECE)]:
            stays |= instance.required[member]
        if stays or uniform(state.counters) >= drop_chance:
            count += 1
        else:
            for member in state.order[:size]:
                remove(instance, state, member)
    return count


@kernel
def _search_window(
    instance: Instance, guide: Guide, state: Candidate, piece: int, noise: float
) -> None:
    """Find the shortest paths from a piece within the window. Members are crossed for free."""
    starts = instance.graph.starts
    heads = instance.graph.heads
    heap = state.heap
    distances = state.distances[piece]
    parents = state.parents[piece]
    size = arcs = 0
    for node in state.window[: state.counters[WINDOW]]:
        if state.places[node] >= 0 and state.pieces[node] == piece:
            distances[node] = 0.0
            parents[node] = node
            push(heap, size, 0.0, node)
            size += 1
    while size:
        distance = heap.keys[0]
        node = heap.items[0]
        drop_least(heap, size)
        size -= 1
        arcs += starts[node + 1] - starts[node]
        for arc in range(starts[node], starts[node + 1]):
            other = heads[arc]
            # Lengths are the nodes', so the first way to a node is its shortest.
            if state.in_window[other] and distances[other] == np.inf:
                distances[other] = distance
                parents[other] = node
                length = guide.lengths[other] * (1 + noise * uniform(state.counters))
                push(heap, size, distance + (length if state.places[other] < 0 else 0.0), other)
                size += 1
    state.counters[WORK] += _WORK_A_STEP * arcs


@kernel
def rejoin(instance: Instance, guide: Guide, state: Candidate, noise: float) -> bool:
    """Join the pieces three at a time, at the node nearest to all. Return whether it worked."""
    count = _number_pieces(instance, state, uniform(state.counters))
    while count > 1:
        ways = min(count, 3)
        for piece in range(ways):
            _search_window(instance, guide, state, piece, noise)
        least = np.inf
        junction = -1
        for node in state.window[: state.counters[WINDOW]]:
            total = guide.lengths[node] if state.places[node] < 0 else 0.0
            for piece in range(ways):
                total += state.distances[piece, node]
                state.distances[piece, node] = np.inf
            if total < least:
                least = total
                junction = node
        if junction < 0:
            return False
        add(instance, state, junction)
        for piece in range(ways):
            node = junction
            while state.parents[piece, node] != node:
                node = state.parents[piece, node]
                add(instance, state, node)
        count = 1 if count <= 3 else _number_pieces(instance, state, 0.0)
    return True


@kernel
def _start_paths(state: Candidate, node: int, count: int) -> int:
    if state.places[node] < 0 or state.distances[0, node] == 0:
        return count
    state.distances[0, node] = 0.0
    state.order[count] = node
    state.path_costs[node] = 0.0
    state.path_sums[node, :] = 0
    push(state.heap, count, 0.0, node)
    return count + 1


@kernel
def add_path(instance: Instance, guide: Guide, state: Candidate, noise: float, reach: int) -> bool:
    """Add the nearby path with the best price, and return whether there was one.

    While the sums fall short and no path helps, the search goes on to `reach` nodes.
    """
    starts = instance.graph.starts
    heads = instance.graph.heads
    heap = state.heap
    counters = state.counters
    distances = state.distances[0]
    parents = state.parents[0]
    path_sums = state.path_sums
    count = 0
    for index in range(min(counters[SIZE], _MOST_SOURCES)):
        is_few = counters[SIZE] <= _MOST_SOURCES
        count = _start_paths(
            state, state.members[index] if is_few else _random_member(state), count
        )
    for node in state.window[: min(counters[WINDOW], 4 * _MOST_SOURCES)]:
        count = _start_paths(state, node, count)
    lacking = shortfall(instance.needs, guide.weights, state.sums, state.sums, 0)
    size = count
    nearby = 3 * count + 50
    least = np.inf
    end = -1
    while size and (count < nearby or (end < 0 and lacking > 0 and count < reach)):
        distance = heap.keys[0]
        node = heap.items[0]
        drop_least(heap, size)
        size -= 1
        counters[WORK] += _WORK_A_STEP * (starts[node + 1] - starts[node])
        for other in heads[starts[node] : starts[node + 1]]:
            if state.places[other] >= 0 or distances[other] < np.inf:
                continue
            factor = 1 + noise * uniform(counters)
            distances[other] = distance + guide.lengths[other] * factor
            parents[other] = node
            state.order[count] = other
            push(heap, size, distances[other], other)
            count += 1
            size += 1
            state.path_costs[other] = state.path_costs[node] + instance.costs[other]
            for index in range(len(state.sums)):
                path_sums[other, index] = path_sums[node, index] + instance.terms[other, index]
            if guide.useful[other]:
                left = shortfall(instance.needs, guide.weights, state.sums, path_sums[other], 1)
                price = _price(state.path_costs[other] * factor, lacking - left)
                if price < least:
                    least = price
                    end = other
    heap.keys[:size] = np.inf
    for node in state.order[:count]:
        distances[node] = np.inf
    if end < 0:
        return False
    while state.places[end] < 0:
        add(instance, state, end)
        end = parents[end]
    return True


@kernel
def drop_branch(instance: Instance, guide: Guide, state: Candidate) -> bool:
    """Drop the branch of a spanning tree that has the best price. Return whether there was one."""
    size = state.counters[SIZE]
    parents = state.parents[0]
    sums = state.path_sums
    root = _random_member(state)
    offset = state.places[root]
    for index in range(size):
        node = state.members[index]
        state.pieces[node] = -1
        state.path_costs[node] = instance.costs[node]
        for term in range(len(state.sums)):
            sums[node, term] = instance.terms[node, term]
        if instance.required[node]:
            state.path_costs[node] = -np.inf  # So no branch that holds it is worth dropping.
            root = node if index <= offset or not instance.required[root] else root
    _span(instance, state, root, 0, 0)
    lacking = shortfall(instance.needs, guide.weights, state.sums, state.sums, 0)
    least = np.inf
    first = -1
    for index in range(size - 1, 0, -1):
        node = state.order[index]
        left = shortfall(instance.needs, guide.weights, state.sums, sums[node], -1)
        price = _price(-state.path_costs[node], lacking - left)
        if price < least:
            least = price
            first = index
        state.path_costs[parents[node]] += state.path_costs[node]
        for term in range(len(state.sums)):
            sums[parents[node], term] += sums[node, term]
    state.counters[WORK] += _WORK_A_STEP * size
    if first < 0:
        return False
    remove(instance, state, state.order[first])
    for node in state.order[first + 1 : size]:
        if state.places[parents[node]] < 0:
            remove(instance, state, node)
    return True
