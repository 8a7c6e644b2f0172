"""A lower bound by the dual ascent of Wong (1984), with prizes.

Direct a tree away from its root, and let each arc cost what its head does, plus any length. If a
set of nodes holds a terminal but not the root, some arc of the tree enters it. So an amount may be
taken off every arc that enters the set, and added to the bound. What is left of an arc's cost is
its reduced cost. A node with a prize is a terminal until as much as its prize has been added for
it.

A terminal's set is the nodes that reach it at no reduced cost. Growing the set is Dijkstra's search
backward from the terminal. Terminals take turns, and the one with the fewest entering arcs goes
first. No order is best on every map, so a `Schedule` varies it.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.runtime.arrays import Array, Bools, FloatMatrix, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph

_WORK_AN_ARC = 12


class Schedule(NamedTuple):
    """A set's rank is `entering arcs / nodes ** roundness`.

    The set of the lowest rank grows, until its rank is `turn` times the next one's.
    """

    roundness: float
    turn: float


QUICK = Schedule(0.0, 1.25)
THOROUGH = tuple(Schedule(roundness, 1.02) for roundness in (0.3, 0.45, 0.0))


class Charges(NamedTuple):
    """What each turn took off the arcs, as shares of what it added to the bound.

    Weighted by those shares, a turn's arcs are used at least as much as its terminal is. Turn t has
    the entries from `ends[t - 1]` to `ends[t]`. Turns that do not fit are left out.
    """

    turn_count: Annotated[Int64s, 1]
    terminals: Annotated[Int32s, "turns"]
    ends: Annotated[Int64s, "turns"]
    arcs: Annotated[Int32s, "entries"]
    shares: Annotated[Floats, "entries"]


def room_for_charges(entries: int) -> Charges:
    turns = np.empty(entries // 4, np.int32), np.zeros(entries // 4, np.int64)
    return Charges(np.zeros(1, np.int64), *turns, np.empty(entries, np.int32), np.empty(entries))


class Dual(NamedTuple):
    """A tree costs `bound`, plus its arcs' `reduced` costs, plus the `prizes` that it goes without.

    If it has another root, `loads[root]` comes off that, since the sets that hold it do not count.
    """

    bound: float
    reduced: Array
    prizes: Array
    loads: Array
    own_loads: Array  # If asked for: the loads by node and terminal, in the terminals' order.


class Ascent(NamedTuple):
    entering: Floats  # `entering[a]` is the reduced cost of the twin of arc a.
    prizes: Annotated[Floats, "nodes"]  # Infinite for a required node.
    loads: Annotated[Floats, "nodes"]
    is_rooted: Annotated[Bools, "nodes"]  # The root reaches it at no reduced cost.
    waits_for: Annotated[Int32s, "nodes"]  # Itself while it takes turns, and -1 once it is done.
    first_waiter: Annotated[Int32s, "nodes"]
    next_waiter: Annotated[Int32s, "nodes"]
    is_follower: Annotated[Bools, "nodes"]  # It waits for the one whose turn it is.
    is_scanned: Annotated[Bools, "nodes"]
    distances: Annotated[Floats, "nodes"]
    parents: Annotated[Int32s, "nodes"]
    members: Annotated[Int32s, "nodes"]
    frontier: Heap
    turns: Heap
    terminal_numbers: Annotated[Int64s, "nodes"]
    own_loads: FloatMatrix


def quantum_for(total: float) -> float:
    """Return a number whose multiples add up without rounding, as far as a few times the total."""
    return math.ldexp(1, max(math.frexp(total)[1] - 50, -1070))


def dual_ascent(
    graph: Graph,
    costs: Array,
    required: Array,
    root: int,
    closed: Array,
    effort: Effort,
    charges: Charges | None = None,
    schedule: Schedule = QUICK,
    lengths: Array | None = None,
    by_terminal: bool = False,
) -> Dual:
    """Bound the trees from a root that use no `closed` arc. The root's own cost is left out."""
    lengths = np.zeros(1) if lengths is None or not len(lengths) else lengths[graph.twins]
    quantum = quantum_for(np.abs(costs).sum() + lengths.sum())
    costs = np.floor(costs / quantum) * quantum
    count = graph.node_count
    prizes = np.where(required, np.inf, np.maximum(-costs, 0))
    entering = np.repeat(np.maximum(costs, 0), np.diff(graph.starts))
    entering += np.floor(lengths / quantum) * quantum
    entering[closed[graph.twins]] = np.inf
    terminals = np.flatnonzero(prizes)
    is_rooted = np.arange(count) == root
    turns = empty_heap(len(terminals))
    turns.keys[: len(terminals)] = 0
    turns.items[: len(terminals)] = terminals
    waits_for, first_waiter, next_waiter = np.full((3, count), -1, np.int32)
    waits_for[terminals] = terminals
    ascent = Ascent(
        entering, prizes, np.zeros(count), is_rooted, waits_for, first_waiter, next_waiter,
        np.zeros(count, bool), np.zeros(count, bool), np.full(count, np.inf),
        np.empty(count, np.int32), np.empty(count, np.int32), empty_heap(len(entering)), turns,
        np.cumsum(prizes > 0) - 1, np.zeros((count, len(terminals) if by_terminal else 0)),
    )  # fmt: skip
    bound = float(np.minimum(costs, 0).sum())
    waiting = len(terminals)
    effort.spend(5 * len(entering))
    charges = charges or room_for_charges(0)
    while waiting:
        waiting, gain, arcs = _take_turns(graph, ascent, charges, schedule, waiting)
        bound += gain
        effort.spend(_WORK_AN_ARC * arcs)
    return Dual(bound, entering[graph.twins], prizes, ascent.loads, ascent.own_loads)


@entry("ascent", "charges")
def _take_turns(
    graph: Graph, ascent: Ascent, charges: Charges, schedule: Schedule, waiting: int
) -> tuple[int, float, int]:
    """Return how many terminals still wait, the gain in the bound, and the arcs tried."""
    turns = ascent.turns
    gain = 0.0
    arcs = 0
    while waiting and _WORK_AN_ARC * arcs < SLICE:
        terminal = turns.items[0]
        drop_least(turns, waiting)
        waiting -= 1
        radius, count, size, outcome, rank = _grow_set(
            graph, ascent, terminal, schedule.roundness, schedule.turn * turns.keys[0]
        )
        if radius == np.inf:
            return 0, radius, arcs  # No arc leads to a required node.
        if radius and charges.turn_count[0] < len(charges.ends):
            _record(graph, ascent, charges, terminal, radius, count)
        arcs += _charge(graph, ascent, radius, count, size)
        ascent.prizes[terminal] -= radius
        gain += radius
        ascent.waits_for[terminal] = outcome
        if outcome == terminal:
            push(turns, waiting, rank, terminal)
            waiting += 1
        elif outcome >= 0:
            ascent.next_waiter[terminal] = ascent.first_waiter[outcome]
            ascent.first_waiter[outcome] = terminal
        else:
            waiter = ascent.first_waiter[terminal]
            while waiter >= 0:
                ascent.waits_for[waiter] = waiter
                push(turns, waiting, 0.0, waiter)
                waiter = ascent.next_waiter[waiter]
                waiting += 1
    return waiting, gain, arcs


@kernel
def _follows(ascent: Ascent, node: int, terminal: int) -> bool:
    """Return whether a node waits for a terminal, directly or through others."""
    leader = node
    while ascent.waits_for[leader] != leader and not ascent.is_follower[leader]:
        leader = ascent.waits_for[leader]
    ascent.is_follower[node] = leader == terminal or ascent.is_follower[leader]
    return bool(ascent.is_follower[node])


@kernel
def _grow_set(
    graph: Graph, ascent: Ascent, terminal: int, roundness: float, last_rank: float
) -> tuple[float, int, int, int, float]:
    """Return the radius, the sizes of the set and its frontier, whom it waits for, and its rank.

    It waits for itself if it has more to do, another terminal that it reached, or -1 at the root.
    """
    distances = ascent.distances
    members = ascent.members
    frontier = ascent.frontier
    distances[terminal] = 0.0
    members[0] = terminal
    radius = 0.0
    scanned = 0
    count = 1
    size = 0
    cut = 0
    while True:
        while scanned < count:
            node = members[scanned]
            scanned += 1
            ascent.is_scanned[node] = True
            if ascent.is_rooted[node]:
                while node != terminal:
                    node = ascent.parents[node]
                    ascent.is_rooted[node] = True
                return radius, count, size, -1, 0.0
            if ascent.waits_for[node] >= 0 and not _follows(ascent, node, terminal):
                return radius, count, size, int(node), 0.0
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.heads[arc]
                reached = radius + ascent.entering[arc]
                if ascent.is_scanned[other]:
                    cut -= int(ascent.entering[graph.twins[arc]] < np.inf)
                    continue
                cut += int(reached < np.inf)
                if reached < distances[other]:
                    distances[other] = reached
                    ascent.parents[other] = node
                    if reached == radius:
                        members[count] = other
                        count += 1
                    else:
                        push(frontier, size, reached, other)
                        size += 1
        while size and frontier.keys[0] > distances[frontier.items[0]]:
            drop_least(frontier, size)
            size -= 1
        if frontier.keys[0] > radius and cut > last_rank:
            rank = cut / count**roundness if roundness else float(cut)
            if rank > last_rank:
                return radius, count, size, terminal, rank
        if frontier.keys[0] > ascent.prizes[terminal] or not size:
            return ascent.prizes[terminal], count, size, -1, 0.0
        radius = frontier.keys[0]
        members[count] = frontier.items[0]
        drop_least(frontier, size)
        count += 1
        size -= 1


@kernel
def _record(
    graph: Graph, ascent: Ascent, charges: Charges, terminal: int, radius: float, count: int
) -> None:
    turn = charges.turn_count[0]
    distances = ascent.distances
    end = charges.ends[turn - 1] if turn else 0
    for node in ascent.members[:count]:
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            charge = min(distances[graph.heads[arc]], radius) - distances[node]
            if charge > 0 and ascent.entering[arc] < np.inf:
                if end == len(charges.arcs):
                    return
                charges.arcs[end] = graph.twins[arc]
                charges.shares[end] = charge / radius
                end += 1
    charges.terminals[turn] = terminal
    charges.ends[turn] = end
    charges.turn_count[0] = turn + 1


@kernel
def _charge(graph: Graph, ascent: Ascent, radius: float, count: int, size: int) -> int:
    """Take the growth off the arcs, and clear the search. Return how many arcs the set has."""
    distances = ascent.distances
    arcs = 0
    for node in ascent.members[:count]:
        arcs += graph.starts[node + 1] - graph.starts[node]
        if distances[node] < radius:
            ascent.loads[node] += radius - distances[node]
            if ascent.own_loads.shape[1]:
                terminal = ascent.terminal_numbers[ascent.members[0]]
                ascent.own_loads[node, terminal] += radius - distances[node]
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                until = min(distances[graph.heads[arc]], radius)
                ascent.entering[arc] -= max(until - distances[node], 0.0)
    for node in ascent.members[:count]:
        distances[node] = np.inf
        ascent.is_follower[node] = False
        ascent.is_scanned[node] = False
    for place in range(size):
        distances[ascent.frontier.items[place]] = ascent.frontier.keys[place] = np.inf
    return arcs
