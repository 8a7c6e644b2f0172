"""An exact Steiner tree for up to some hundred terminals, by a dynamic program over their subsets.

A label is the cheapest tree that joins a node to a subset of the terminals. It either extends a
neighbour's label by one arc, or merges two labels of the same node, as in the method of Dreyfus and
Wagner. Labels are settled cheapest first, and most are never made, for one of three reasons:

- Its subset can be joined to other terminals more cheaply (Hougardy, Silvanus and Vygen, 2017).
- Its arcs' reduced costs, from dual ascent, are too much for a tree that beats the best one known.
- So is its cost, with what dual ascent says that the rest of the tree must pay.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, push
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit, shift_down
from skerry.runtime.randomness import random_word
from skerry.steiner.dual_ascent import QUICK, THOROUGH, dual_ascent
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph, distances_from
from skerry.steiner.instance import Instance

MOST_TERMINALS = 256

_BYTES_A_LABEL = 92
_LISTED_A_LABEL = 2
_LABELS_A_SUBSET = 8  # Room is kept for one subset for so many labels.
_WORK_AN_OFFER = 120
_WORK_A_COMPARISON = 4
_WORK_A_MERGE = 60
_ROUNDING = 1 + 1e-12
_NONE = -1
_GOLDEN = -7046029254386353131  # 2**64 over the golden ratio, which spreads keys evenly.
_LABELS, _SUBSETS, _QUEUED, _WORK, _LISTED = range(5)
_RUNNING, _FOUND, _EXHAUSTED, _FULL = range(4)


class Problem(NamedTuple):
    """The last terminal is the root, and terminal i is bit i of a subset's words.

    A label grows toward the root, so stepping along arc a puts its twin in the tree.
    """

    graph: Graph
    steps: Annotated[
        Floats, "arcs"
    ]  # What a step adds to a label's cost: its length and its tail's cost.
    reduced: Annotated[Floats, "arcs"]  # And to its reduced cost.
    node_costs: Annotated[Floats, "nodes"]
    room: Annotated[Floats, "nodes"]  # A label's reduced cost must be below its node's room.
    terminals: Annotated[Int64s, "terminals"]
    terminal_numbers: Annotated[Int32s, "nodes"]  # Or -1.
    between: Annotated[FloatMatrix, "terminals", "terminals"]
    by_distance: Annotated[Int64Matrix, "terminals", "terminals"]  # From each, nearest first.
    credits: Annotated[FloatMatrix, "nodes", "terminals"]  # What a terminal adds to a label's room.


class _Table(NamedTuple):
    """Numbers its keys from 0. A slot has a key's number plus 1, or 0 if it is empty."""

    keys: Int64s
    slots: Int32s


class _Subsets(NamedTuple):
    """A subset can be joined to its `witnesses`, which are other terminals, for its `limit`."""

    table: _Table  # Its keys are hashes of the members.
    members: Annotated[Int64Matrix, "subsets", "words"]
    limits: Annotated[Floats, "subsets"]
    witnesses: Annotated[Int64Matrix, "subsets", "words"]
    nearest: Annotated[Int32s, "subsets"]  # The other terminal that is closest to one of its own,
    gaps: Annotated[Floats, "subsets"]  # and how close.


class _Labels(NamedTuple):
    """A label's key is its subset's number times the nodes, plus its node."""

    table: _Table
    costs: Annotated[Floats, "labels"]  # Without its own node's cost.
    reduced: Annotated[Floats, "labels"]
    first_parts: Annotated[Int32s, "labels"]  # The labels that it was made from, or -1.
    second_parts: Annotated[Int32s, "labels"]


class _Settled(NamedTuple):
    """Each node's settled labels lie together, and move to twice the room when that is full."""

    starts: Annotated[Int64s, "nodes"]
    counts: Annotated[Int64s, "nodes"]
    members: Annotated[Int64Matrix, "places"]
    reduced: Annotated[Floats, "places"]
    labels: Annotated[Int32s, "places"]


class _State(NamedTuple):
    counters: Annotated[Int64s, 5]
    subsets: _Subsets
    labels: _Labels
    settled: _Settled
    queue: Heap


class Outcome(NamedTuple):
    """If the search `is_finished` with no `nodes`, no tree has a reduced cost within the gap."""

    is_finished: bool
    nodes: Array | None = None


def problem_for(
    instance: Instance, root: int, closed: Array, cutoff: float, effort: Effort
) -> Problem | None:
    """Gather what the search needs, or return `None` if plainly no tree costs less than `cutoff`.

    The required nodes are the terminals, and must cost 0.
    """
    graph = instance.graph
    ascend = partial(
        dual_ascent, graph, instance.costs, instance.required, root, closed, effort, None
    )
    duals = (ascend(schedule, instance.lengths, True) for schedule in (QUICK, *THOROUGH))
    dual = max(duals, key=lambda dual: dual.bound)
    if dual.bound >= cutoff:
        return None
    terminals = np.flatnonzero(instance.required)
    order = np.argsort(terminals == root, kind="stable")
    terminals = terminals[order]
    steps = instance.arc_costs()[graph.twins]
    between = np.array(
        [distances_from(graph, steps, end, effort)[terminals] for end in terminals.tolist()]
    )
    from_root = distances_from(graph, dual.reduced, root, effort)
    room = np.full(graph.node_count, -np.inf)
    np.subtract(cutoff - dual.bound, from_root, out=room, where=from_root < np.inf)
    numbers = np.full(graph.node_count, _NONE, np.int32)
    numbers[terminals] = np.arange(len(terminals))
    # The rest of the tree need not enter a terminal's sets, except those with the label's node.
    loads = dual.own_loads[:, order]
    credits = np.ascontiguousarray(loads[terminals, np.arange(len(terminals))] - loads)
    reduced = dual.reduced[graph.twins]
    return Problem(
        graph,
        steps,
        reduced,
        instance.costs,
        room,
        terminals,
        numbers,
        between,
        np.argsort(between, kind="stable"),
        credits,
    )


def cheapest_tree(problem: Problem, most_work: float, memory: float, effort: Effort) -> Outcome:
    """Search until the tree is found, or the work or the memory is used up."""
    return next(filter(None, search_steps(problem, most_work, memory, effort)))


def search_steps(
    problem: Problem, most_work: float, memory: float, effort: Effort
) -> Iterator[Outcome | None]:
    """Do as `cheapest_tree` does, but yield `None` after each slice, and the outcome last."""
    nodes = problem.graph.node_count
    if len(problem.terminals) == 1:
        yield Outcome(True, problem.terminals)
        return
    subset_count = 2 ** (len(problem.terminals) - 1)
    words = -(-len(problem.terminals) // 64)
    most_labels = int(
        min(memory / (_BYTES_A_LABEL + 20 * words), most_work / _WORK_AN_OFFER, 2**29)
    )
    label_count = min(subset_count * nodes, most_labels) + MOST_TERMINALS
    subset_count = min(subset_count, most_labels // _LABELS_A_SUBSET) + MOST_TERMINALS
    state = _empty_state(label_count, subset_count, nodes, words)
    _start(problem, state)
    work = 0
    status = _RUNNING
    while status == _RUNNING and work < most_work:
        yield None
        status, label = _settle(problem, state)
        work += state.counters[_WORK]
        effort.spend(state.counters[_WORK])
    if status == _FOUND:
        yield Outcome(True, _nodes_of(state.labels, label, nodes))
    else:
        yield Outcome(status == _EXHAUSTED)


def _empty_table(count: int) -> _Table:
    slots = 1 << int(1.5 * count).bit_length()
    return _Table(np.empty(count, np.int64), np.zeros(slots, np.int32))


def _empty_state(label_count: int, subset_count: int, nodes: int, words: int) -> _State:
    """Nothing is written here that need not be, so a small search touches little memory."""
    subsets = _Subsets(
        _empty_table(subset_count),
        members=np.empty((subset_count, words), np.int64),
        limits=np.empty(subset_count),
        witnesses=np.empty((subset_count, words), np.int64),
        nearest=np.empty(subset_count, np.int32),
        gaps=np.empty(subset_count),
    )
    labels = _Labels(
        _empty_table(label_count),
        costs=np.empty(label_count),
        reduced=np.empty(label_count),
        first_parts=np.empty(label_count, np.int32),
        second_parts=np.empty(label_count, np.int32),
    )
    room = _LISTED_A_LABEL * label_count + 8 * nodes
    starts, counts = np.zeros((2, nodes), np.int64)
    settled = _Settled(
        starts, counts, np.empty((room, words), np.int64), np.empty(room), np.empty(room, np.int32)
    )
    places = label_count + 1000
    queue = Heap(np.empty(places), np.empty(places, np.int64))
    return _State(np.zeros(5, np.int64), subsets, labels, settled, queue)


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
def _has(sets: Array, row: int, terminal: int) -> bool:
    return bool(sets[row, terminal >> 6] & bit(terminal & 63))


@kernel
def _size(sets: Array, row: int) -> int:
    size = 0
    for word in range(sets.shape[1]):
        size += count_bits(sets[row, word])
    return size


@kernel
def _overlap(first: Array, row: int, second: Array, other_row: int) -> bool:
    common = word = 0
    while word < first.shape[1]:
        common |= (
            first[np.uint64(row), np.uint64(word)] & second[np.uint64(other_row), np.uint64(word)]
        )
        word += 1
    return common != 0


@kernel
def _find_subset(state: _State, key: int) -> int:
    """Return the number of the subset in the first free row, and add it if it is new."""
    subsets = state.subsets
    free = int(state.counters[_SUBSETS])
    slot = _slot_of(subsets.table, key)
    while subsets.table.slots[slot]:
        number = int(subsets.table.slots[slot]) - 1
        word = 0
        while (
            word < subsets.members.shape[1]
            and subsets.members[number, word] == subsets.members[free, word]
        ):
            word += 1
        if word == subsets.members.shape[1]:
            return number
        slot = (slot + 1) & (len(subsets.table.slots) - 1)
    state.counters[_SUBSETS] += 1
    subsets.table.slots[slot] = free + 1
    subsets.table.keys[free] = key
    subsets.limits[free] = np.inf
    subsets.nearest[free] = _NONE
    subsets.witnesses[free, :] = 0
    return free


@kernel
def _find_nearest(problem: Problem, state: _State, subset: int) -> None:
    subsets = state.subsets
    subsets.gaps[subset] = np.inf
    subsets.nearest[subset] = len(problem.terminals) - 1
    for word in range(subsets.members.shape[1]):
        rest = subsets.members[subset, word]
        while rest:
            own = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            place = 0
            while _has(subsets.members, subset, problem.by_distance[own, place]):
                place += 1
            other = problem.by_distance[own, place]
            if problem.between[own, other] < subsets.gaps[subset]:
                subsets.gaps[subset] = problem.between[own, other]
                subsets.nearest[subset] = other
            state.counters[_WORK] += 5 + place


@kernel
def _join_to_terminal(subsets: _Subsets, subset: int, limit: float, witness: int) -> None:
    if limit < subsets.limits[subset]:
        subsets.limits[subset] = limit
        subsets.witnesses[subset, :] = 0
        subsets.witnesses[subset, witness >> 6] = bit(witness & 63)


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
    key = subset * len(state.settled.starts) + node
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
        state.subsets.members[terminal, :] = 0
        state.subsets.members[terminal, terminal >> 6] = bit(terminal & 63)
        subset = _find_subset(state, random_word(terminal + 1))
        _offer(state, subset, problem.terminals[terminal], 0.0, 0.0, _NONE, _NONE)


@kernel
def _has_room(problem: Problem, members: Array, subset: int, node: int, cost: float) -> bool:
    """Return whether a label's cost, with the least that the rest must pay, is under the cutoff."""
    room = problem.room[node]
    for word in range(members.shape[1]):
        rest = members[subset, word]
        while rest and room <= cost:
            room += problem.credits[node, np.uint64(64 * word + lowest_bit(rest))]
            rest &= rest - 1
    return bool(cost < room)


@kernel
def _extend(problem: Problem, state: _State, label: int, subset: int, node: int) -> bool:
    limit = state.subsets.limits[subset] * _ROUNDING
    for arc in range(problem.graph.starts[node], problem.graph.starts[node + 1]):
        other = int(problem.graph.heads[arc])
        reduced = state.labels.reduced[label] + problem.reduced[arc]
        cost = state.labels.costs[label] + problem.steps[arc]
        if reduced >= problem.room[other] or cost > limit:
            continue
        has_room = _has_room(problem, state.subsets.members, subset, other, cost)
        if has_room and not _offer(state, subset, other, cost, reduced, label, _NONE):
            return False
    return True


@kernel
def _merge_pair(
    problem: Problem, state: _State, label: int, subset: int, other: int, node: int
) -> bool:
    labels = state.labels
    subsets = state.subsets
    state.counters[_WORK] += _WORK_A_MERGE
    theirs = labels.table.keys[other] // len(problem.room)
    limit = subsets.limits[subset] + subsets.limits[theirs]
    members = subsets.members
    witnesses = subsets.witnesses
    if _overlap(witnesses, subset, members, theirs) and _overlap(
        witnesses, theirs, members, subset
    ):
        limit = np.inf  # Each may be joined only to the other.
    cost = labels.costs[label] + labels.costs[other]
    if cost > limit * _ROUNDING:
        return True
    free = state.counters[_SUBSETS]
    if free == len(members):
        return False
    for word in range(members.shape[1]):
        members[free, word] = members[subset, word] | members[theirs, word]
    if not _has_room(problem, members, free, node, cost):
        return True
    merged = _find_subset(state, subsets.table.keys[subset] ^ subsets.table.keys[theirs])
    if limit < subsets.limits[merged]:
        subsets.limits[merged] = limit
        for word in range(members.shape[1]):
            witnesses[merged, word] = (
                witnesses[subset, word] | witnesses[theirs, word]
            ) & ~members[merged, word]
    return _offer(
        state, merged, node, cost, labels.reduced[label] + labels.reduced[other], label, other
    )


@kernel
def _list_as_settled(state: _State, label: int, subset: int, node: int) -> bool:
    settled = state.settled
    count = settled.counts[node]
    if not count or (count >= 4 and not count & (count - 1)):
        start = state.counters[_LISTED]
        state.counters[_LISTED] += max(2 * count, 4)
        if state.counters[_LISTED] > len(settled.labels):
            return False
        for index in range(count):
            for word in range(settled.members.shape[1]):
                settled.members[start + index, word] = settled.members[
                    settled.starts[node] + index, word
                ]
            settled.reduced[start + index] = settled.reduced[settled.starts[node] + index]
            settled.labels[start + index] = settled.labels[settled.starts[node] + index]
        settled.starts[node] = start
    place = settled.starts[node] + count
    for word in range(settled.members.shape[1]):
        settled.members[place, word] = state.subsets.members[subset, word]
    settled.reduced[place] = state.labels.reduced[label]
    settled.labels[place] = label
    settled.counts[node] += 1
    return True


@kernel
def _merge(problem: Problem, state: _State, label: int, subset: int, node: int) -> bool:
    """Merge a label with each one at its node that is settled, and shares no terminal with it."""
    settled = state.settled
    room = problem.room[node] - state.labels.reduced[label]
    state.counters[_WORK] += _WORK_A_COMPARISON * settled.counts[node]
    for place in range(settled.starts[node], settled.starts[node] + settled.counts[node]):
        if _overlap(state.subsets.members, subset, settled.members, place):
            continue
        other = int(settled.labels[place])
        if settled.reduced[place] < room and not _merge_pair(
            problem, state, label, subset, other, node
        ):
            return False
    return _list_as_settled(state, label, subset, node)


@entry("state")
def _settle(problem: Problem, state: _State) -> tuple[int, int]:
    """Work for a slice. Return how the search stands, and the whole tree's label once found."""
    labels = state.labels
    subsets = state.subsets
    counters = state.counters
    root = problem.terminals[-1]
    counters[_WORK] = 0
    while counters[_WORK] < SLICE:
        if not counters[_QUEUED]:
            return _EXHAUSTED, _NONE
        cost = state.queue.keys[0]
        label = int(state.queue.items[0])
        drop_least(state.queue, counters[_QUEUED])
        counters[_QUEUED] -= 1
        counters[_WORK] += _WORK_AN_OFFER
        subset, node = divmod(int(labels.table.keys[label]), len(problem.room))
        if cost > labels.costs[label] or cost > subsets.limits[subset] * _ROUNDING:
            continue
        if node == root and _size(subsets.members, subset) == len(problem.terminals) - 1:
            return _FOUND, label
        if subsets.nearest[subset] == _NONE:
            _find_nearest(problem, state, subset)
        terminal = int(problem.terminal_numbers[node])
        if terminal != _NONE and not _has(subsets.members, subset, terminal):
            _join_to_terminal(subsets, subset, cost, terminal)
        to_nearest = cost + problem.node_costs[node] + subsets.gaps[subset]
        _join_to_terminal(subsets, subset, to_nearest, int(subsets.nearest[subset]))
        if not _extend(problem, state, label, subset, node):
            return _FULL, _NONE
        if not _merge(problem, state, label, subset, node):
            return _FULL, _NONE
    return _RUNNING, _NONE
