"""An exact Steiner tree for up to 63 terminals, by a dynamic program over their subsets.

A label is the cheapest tree that joins a node to a subset of the terminals. It either extends a
neighbour's label by one arc, or merges two labels of the same node, as in the method of Dreyfus and
Wagner. Labels are settled cheapest first, and most are never made, for one of two reasons:

- Its subset can be joined to other terminals more cheaply (Hougardy, Silvanus and Vygen, 2017).
- Its arcs' reduced costs, from dual ascent, are too much for a tree that beats the best one known.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, push
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, lowest_bit, shift_down
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph, distances_from

MOST_TERMINALS = 63

_BYTES_A_LABEL = 64
_LABELS_A_SUBSET = 16  # Room is kept for one subset for so many labels.
_WORK_AN_OFFER = 60
_WORK_A_COMPARISON = 35
_ROUNDING = 1 + 1e-12
_NONE = -1
_GOLDEN = -7046029254386353131  # 2**64 over the golden ratio, which spreads keys evenly.
_LABELS, _SUBSETS, _QUEUED, _WORK = range(4)
_RUNNING, _FOUND, _EXHAUSTED, _FULL = range(4)


class Problem(NamedTuple):
    """The last terminal is the root, and terminal i is bit i of a subset.

    A label grows toward the root, so stepping along arc a puts its twin in the tree.
    """

    graph: Graph
    steps: Annotated[Floats, "arcs"]  # What a step adds to a label's cost: its tail's cost.
    reduced: Annotated[Floats, "arcs"]  # And to its reduced cost.
    node_costs: Annotated[Floats, "nodes"]
    room: Annotated[Floats, "nodes"]  # A label's reduced cost must be below its node's room.
    terminals: Annotated[Int64s, "terminals"]
    terminal_numbers: Annotated[Int32s, "nodes"]  # Or -1.
    between: Annotated[FloatMatrix, "terminals", "terminals"]


class _Table(NamedTuple):
    """Numbers its keys from 0. A slot has a key's number plus 1, or 0 if it is empty."""

    keys: Int64s
    slots: Int32s


class _Subsets(NamedTuple):
    """A subset can be joined to its `witnesses`, which are other terminals, for its `limit`."""

    table: _Table
    limits: Annotated[Floats, "subsets"]
    witnesses: Annotated[Int64s, "subsets"]
    nearest: Annotated[Int32s, "subsets"]  # The other terminal that is closest to one of its own,
    gaps: Annotated[Floats, "subsets"]  # and how close.


class _Labels(NamedTuple):
    """A label's key is its subset's number times the nodes, plus its node."""

    table: _Table
    costs: Annotated[Floats, "labels"]  # Without its own node's cost.
    reduced: Annotated[Floats, "labels"]
    first_parts: Annotated[Int32s, "labels"]  # The labels that it was made from, or -1.
    second_parts: Annotated[Int32s, "labels"]
    earlier: Annotated[Int32s, "labels"]  # The one that was settled before it at its node.
    latest: Int32s  # By node.


class _State(NamedTuple):
    counters: Annotated[Int64s, 4]
    subsets: _Subsets
    labels: _Labels
    queue: Heap


class Outcome(NamedTuple):
    """If the search `is_finished` with no `nodes`, no tree has a reduced cost within the gap."""

    is_finished: bool
    nodes: Array | None = None


def problem_for(
    graph: Graph, costs: Array, terminals: Array, reduced: Array, gap: float, effort: Effort
) -> Problem:
    """Gather what the search over subsets of terminals needs.

    Terminals must cost 0. `reduced` are the arcs' reduced costs, away from the last terminal.
    """
    steps = costs[graph.tails]
    between = np.array([distances_from(graph, steps, end, effort)[terminals] for end in terminals])
    from_root = distances_from(graph, reduced, terminals[-1], effort)
    room = np.full(graph.node_count, -np.inf)
    np.subtract(gap, from_root, out=room, where=from_root < np.inf)
    numbers = np.full(graph.node_count, _NONE, np.int32)
    numbers[terminals] = np.arange(len(terminals))
    return Problem(graph, steps, reduced[graph.twins], costs, room, terminals, numbers, between)


def cheapest_tree(problem: Problem, most_work: float, memory: float, effort: Effort) -> Outcome:
    """Search until the tree is found, or the work or the memory is used up."""
    nodes = problem.graph.node_count
    if len(problem.terminals) == 1:
        return Outcome(True, problem.terminals)
    subset_count = 2 ** (len(problem.terminals) - 1)
    most_labels = int(min(memory / _BYTES_A_LABEL, most_work / _WORK_AN_OFFER, 2**29))
    label_count = min(subset_count * nodes, most_labels) + MOST_TERMINALS
    subset_count = min(subset_count, most_labels // _LABELS_A_SUBSET) + MOST_TERMINALS
    state = _empty_state(label_count, subset_count, nodes)
    _start(problem, state)
    work = 0
    while work < most_work:
        status, label = _settle(problem, state)
        work += state.counters[_WORK]
        effort.spend(state.counters[_WORK])
        if status == _FOUND:
            return Outcome(True, _nodes_of(state.labels, label, nodes))
        if status != _RUNNING:
            return Outcome(status == _EXHAUSTED)
    return Outcome(False)


def _empty_table(count: int) -> _Table:
    slots = 1 << int(1.5 * count).bit_length()
    return _Table(np.empty(count, np.int64), np.zeros(slots, np.int32))


def _empty_state(label_count: int, subset_count: int, nodes: int) -> _State:
    """Nothing is written here that need not be, so a small search touches little memory."""
    subsets = _Subsets(
        _empty_table(subset_count),
        limits=np.empty(subset_count),
        witnesses=np.empty(subset_count, np.int64),
        nearest=np.empty(subset_count, np.int32),
        gaps=np.empty(subset_count),
    )
    labels = _Labels(
        _empty_table(label_count),
        costs=np.empty(label_count),
        reduced=np.empty(label_count),
        first_parts=np.empty(label_count, np.int32),
        second_parts=np.empty(label_count, np.int32),
        earlier=np.empty(label_count, np.int32),
        latest=np.full(nodes, _NONE, np.int32),
    )
    places = label_count + 1000
    queue = Heap(np.empty(places), np.empty(places, np.int64))
    return _State(np.zeros(4, np.int64), subsets, labels, queue)


def _nodes_of(labels: _Labels, label: int, node_count: int) -> Array:
    parts = [label]
    for part in parts:
        parts += [x for x in (labels.first_parts[part], labels.second_parts[part]) if x != _NONE]
    return np.unique(labels.table.keys[parts] % node_count)


@kernel
def _slot_of(table: _Table, key: int) -> int:
    """Return the slot that has a key, or else the empty one where it belongs."""
    mask = len(table.slots) - 1
    mixed = int(np.int64(key) * np.int64(_GOLDEN))
    slot: int = shift_down(mixed, 32) & mask
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _subset_number(problem: Problem, state: _State, members: int) -> int:
    """Return a subset's number, and add it if it is new. With no room for it, return -1."""
    subsets = state.subsets
    slot = _slot_of(subsets.table, members)
    if subsets.table.slots[slot]:
        return int(subsets.table.slots[slot]) - 1
    number = int(state.counters[_SUBSETS])
    if number == len(subsets.limits):
        return _NONE
    state.counters[_SUBSETS] += 1
    subsets.table.slots[slot] = number + 1
    subsets.table.keys[number] = members
    subsets.limits[number] = np.inf
    subsets.witnesses[number] = 0
    subsets.gaps[number] = np.inf
    subsets.nearest[number] = 0
    rest = members
    while rest:
        own = lowest_bit(rest)
        rest &= rest - 1
        for other in range(len(problem.terminals)):
            if not members & bit(other) and problem.between[own, other] < subsets.gaps[number]:
                subsets.gaps[number] = problem.between[own, other]
                subsets.nearest[number] = other
        state.counters[_WORK] += len(problem.terminals)
    return number


@kernel
def _lower_limit(subsets: _Subsets, number: int, limit: float, witnesses: int) -> None:
    if limit < subsets.limits[number]:
        subsets.limits[number] = limit
        subsets.witnesses[number] = witnesses


@kernel
def _offer(
    state: _State, subset: int, node: int, cost: float, reduced: float, first: int, second: int
) -> bool:
    """Make a label, or make it cheaper. Return `False` if there is no room for it."""
    labels = state.labels
    counters = state.counters
    if cost > state.subsets.limits[subset] * _ROUNDING:
        return True
    counters[_WORK] += _WORK_AN_OFFER
    key = subset * len(labels.latest) + node
    slot = _slot_of(labels.table, key)
    label = int(labels.table.slots[slot]) - 1
    if label != _NONE and labels.costs[label] <= cost:
        return True
    queued = counters[_QUEUED]
    if counters[_LABELS] == len(labels.costs) or queued + 5 >= len(state.queue.keys):
        return False
    if label == _NONE:
        label = int(counters[_LABELS])
        counters[_LABELS] += 1
        labels.table.slots[slot] = label + 1
        labels.table.keys[label] = key
    labels.costs[label] = cost
    labels.reduced[label] = reduced
    labels.first_parts[label] = first
    labels.second_parts[label] = second
    state.queue.keys[queued + 1 : queued + 5] = np.inf  # The heap reads a few unused places.
    push(state.queue, queued, cost, label)
    counters[_QUEUED] += 1
    return True


@entry("state")
def _start(problem: Problem, state: _State) -> None:
    for terminal in range(len(problem.terminals) - 1):
        subset = _subset_number(problem, state, bit(terminal))
        _offer(state, subset, problem.terminals[terminal], 0.0, 0.0, _NONE, _NONE)


@kernel
def _extend(problem: Problem, state: _State, label: int, subset: int, node: int) -> bool:
    for arc in range(problem.graph.starts[node], problem.graph.starts[node + 1]):
        other = int(problem.graph.heads[arc])
        reduced = state.labels.reduced[label] + problem.reduced[arc]
        if reduced < problem.room[other]:
            cost = state.labels.costs[label] + problem.steps[arc]
            if not _offer(state, subset, other, cost, reduced, label, _NONE):
                return False
    return True


@kernel
def _merge(problem: Problem, state: _State, label: int, subset: int, node: int) -> bool:
    """Merge a label with each one at its node that is settled, and shares no terminal with it."""
    labels = state.labels
    subsets = state.subsets
    members = subsets.table.keys[subset]
    other = int(labels.latest[node])
    while other != _NONE:
        state.counters[_WORK] += _WORK_A_COMPARISON
        theirs = labels.table.keys[other] // len(labels.latest)
        their_members = subsets.table.keys[theirs]
        reduced = labels.reduced[label] + labels.reduced[other]
        if not members & their_members and reduced < problem.room[node]:
            both = members | their_members
            witnesses = (subsets.witnesses[subset] | subsets.witnesses[theirs]) & ~both
            limit = subsets.limits[subset] + subsets.limits[theirs]
            if subsets.witnesses[subset] & their_members and subsets.witnesses[theirs] & members:
                limit = np.inf  # Each may be joined only to the other.
            cost = labels.costs[label] + labels.costs[other]
            if cost <= limit * _ROUNDING:
                merged = _subset_number(problem, state, both)
                if merged == _NONE:
                    return False
                _lower_limit(subsets, merged, limit, witnesses)
                if not _offer(state, merged, node, cost, reduced, label, other):
                    return False
        other = int(labels.earlier[other])
    labels.earlier[label] = labels.latest[node]
    labels.latest[node] = label
    return True


@entry("state")
def _settle(problem: Problem, state: _State) -> tuple[int, int]:
    """Work for a slice. Return how the search stands, and the whole tree's label once found."""
    labels = state.labels
    subsets = state.subsets
    counters = state.counters
    everything = bit(len(problem.terminals) - 1) - 1
    counters[_WORK] = 0
    while counters[_WORK] < SLICE:
        if not counters[_QUEUED]:
            return _EXHAUSTED, _NONE
        cost = state.queue.keys[0]
        label = int(state.queue.items[0])
        drop_least(state.queue, counters[_QUEUED])
        counters[_QUEUED] -= 1
        counters[_WORK] += _WORK_AN_OFFER
        subset, node = divmod(int(labels.table.keys[label]), len(labels.latest))
        if cost > labels.costs[label] or cost > subsets.limits[subset] * _ROUNDING:
            continue
        members = subsets.table.keys[subset]
        if members == everything and node == problem.terminals[-1]:
            return _FOUND, label
        terminal = int(problem.terminal_numbers[node])
        if terminal != _NONE and not members & bit(terminal):
            _lower_limit(subsets, subset, cost, bit(terminal))
        to_nearest = cost + problem.node_costs[node] + subsets.gaps[subset]
        _lower_limit(subsets, subset, to_nearest, bit(int(subsets.nearest[subset])))
        if not _extend(problem, state, label, subset, node):
            return _FULL, _NONE
        if not _merge(problem, state, label, subset, node):
            return _FULL, _NONE
    return _RUNNING, _NONE
