"""A depth-first search that gives each node in turn its part, under a cap on the cut.

Parts are numbered in order of their first nodes. Each node of the frontier has a slot, which is a
bit. A piece that leaves the frontier can grow no more, so it must be the whole of its part.
"""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.sums import PartRule
from skerry.partitions.engine.boundary_table import IMPOSSIBLE, Bound, look_up
from skerry.partitions.engine.problem import PartitionProblem
from skerry.runtime.arrays import Array, Floats, Int8Matrix, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget
from skerry.runtime.primitives import bit, lowest_bit
from skerry.runtime.threads import stop_if_abandoned

MOST_PARTS = 127
SECONDS_A_STEP = 80e-9
_SLOTS = 62
_STEPS_AT_A_TIME = 1 << 20
_LABELS_AT_A_TIME = 1 << 19


class Layout(NamedTuple):
    """By node. Its edges to earlier nodes are those from `starts[n]` to the next node's."""

    slots: Annotated[Int64s, "nodes"]
    touched: Annotated[Int64s, "nodes"]  # The slots of its earlier neighbours.
    leaving: Annotated[Int64s, "nodes"]  # The slots that it is the last neighbour of.
    starts: Int64s
    earlier: Annotated[Int64s, "edges"]
    weights: Annotated[Int64s, "edges"]


class Space(NamedTuple):
    """`least_left[i]` is the least that the nodes from i on can add to each sum."""

    layout: Layout
    parts: int
    rule: PartRule
    least_left: Int64Matrix
    bound: Bound


class _Stack(NamedTuple):
    """By depth, which is how many nodes are placed."""

    labels: Annotated[Int64s, "depths"]  # The part that was tried last.
    last_labels: Annotated[Int64s, "depths"]
    opened: Annotated[Int64s, "depths"]
    cuts: Annotated[Int64s, "depths"]
    members: Annotated[Int64Matrix, "depths", "parts"]  # Slots. A closed part has none.
    masks: Annotated[Int64Matrix, "depths", "parts"]  # In the table.
    without: Annotated[Int64Matrix, "depths", "parts"]  # The table's value without the next node.
    all_without: Annotated[Int64s, "depths"]
    sums: Annotated[Int64Matrix, "depths"]  # By part and sum.
    pieces: Annotated[Int64Matrix, "depths"]  # By slot: all slots of its piece.
    least_over: Floats  # The lowest bound that was over the cap.


class Extensions(NamedTuple):
    """Longer prefixes, each with the index of the one that it extends, and a bound on its cut."""

    labels: Annotated[Int8Matrix, "found"]
    parents: Annotated[Int64s, "found"]
    bounds: Annotated[Floats, "found"]


@kernel
def _begin(space: Space, stack: _Stack, prefix: Array, depth: int) -> None:
    """Prepare to place a node: which parts to try, and each part's value if it is not chosen."""
    is_given = depth < len(prefix)
    stack.labels[depth] = prefix[depth] - 1 if is_given else -1
    stack.last_labels[depth] = (
        prefix[depth] if is_given else min(stack.opened[depth], space.parts - 1)
    )
    table = space.bound.table
    first_row = table.frontier.starts[depth]
    total = space.bound.prices_left[depth + 1]
    for part in range(space.parts):
        value = 0
        if stack.members[depth, part] or part >= stack.opened[depth]:
            mask = int(table.frontier.next_masks[first_row + stack.masks[depth, part], 0])
            amount = stack.sums[depth, part * len(space.rule.low) + space.bound.balanced]
            value = look_up(table, depth + 1, mask, amount)
        stack.without[depth, part] = value
        total += value
    stack.all_without[depth] = total


@kernel
def _bound_with(space: Space, stack: _Stack, depth: int, part: int) -> float:
    """Return a bound on the whole cut if the node joins a part. Note the cut so far."""
    layout = space.layout
    table = space.bound.table
    value = stack.all_without[depth] - stack.without[depth, part]
    if value > IMPOSSIBLE // 2 or (part < stack.opened[depth] and not stack.members[depth, part]):
        return np.inf
    mask = int(
        table.frontier.next_masks[table.frontier.starts[depth] + stack.masks[depth, part], 1]
    )
    amount = stack.sums[depth, part * len(space.rule.low) + space.bound.balanced]
    value += look_up(table, depth + 1, mask, amount + table.amounts[depth])
    if value > IMPOSSIBLE // 2:
        return np.inf
    cut = stack.cuts[depth]
    for edge in range(layout.starts[depth], layout.starts[depth + 1]):
        cut += layout.weights[edge] if stack.labels[layout.earlier[edge]] != part else 0
    stack.cuts[depth + 1] = cut
    return float(cut + max(value - 1, 0) / (2 * space.bound.scale))  # The 1 allows for rounding.


@kernel
def _add_terms(space: Space, stack: _Stack, depth: int, part: int) -> bool:
    """Carry the sums to the next depth. Return whether the part can still keep under its bounds."""
    count = len(space.rule.low)
    column = 0
    while column < stack.sums.shape[1]:
        stack.sums[depth + 1, column] = stack.sums[depth, column]
        column += 1
    for index in range(count):
        total = stack.sums[depth, part * count + index] + space.rule.terms[depth, index]
        stack.sums[depth + 1, part * count + index] = total
        if total + space.least_left[depth + 1, index] > space.rule.high[index]:
            return False
    return True


@kernel
def _may_close(space: Space, sums: Array, part: int) -> bool:
    count = len(space.rule.low)
    for index in range(count):
        if not space.rule.low[index] <= sums[part * count + index] <= space.rule.high[index]:
            return False
    return True


@kernel
def _join_pieces(space: Space, stack: _Stack, depth: int, part: int) -> bool:
    """Carry the frontier to the next depth. Return false if a piece is cut off from its part."""
    layout = space.layout
    frontier = space.bound.table.frontier
    leaving = layout.leaving[depth]
    joined = bit(layout.slots[depth])
    touched = layout.touched[depth] & stack.members[depth, part]
    while touched:
        joined |= stack.pieces[depth, lowest_bit(touched)]
        touched &= ~joined
    staying = 0
    for other in range(space.parts):
        members = stack.members[depth, other] | (joined if other == part else 0)
        left = members & leaving
        while left:
            piece = joined if joined & left & -left else stack.pieces[depth, lowest_bit(left)]
            is_finished = not piece & ~leaving
            if is_finished and (
                piece != members or not _may_close(space, stack.sums[depth + 1], other)
            ):
                return False
            left &= ~piece
        stack.members[depth + 1, other] = members & ~leaving
        staying |= members & ~leaving
        row = frontier.starts[depth] + stack.masks[depth, other]
        stack.masks[depth + 1, other] = frontier.next_masks[row, int(other == part)]
    while staying:
        slot = lowest_bit(staying)
        piece = joined if joined & bit(slot) else stack.pieces[depth, slot]
        stack.pieces[depth + 1, slot] = piece & ~leaving
        staying &= staying - 1
    return True


@kernel
def _place(space: Space, stack: _Stack, depth: int, part: int) -> bool:
    stack.opened[depth + 1] = max(stack.opened[depth], part + 1)
    nodes_left = len(space.layout.slots) - depth - 1
    if space.parts - stack.opened[depth + 1] > nodes_left:
        return False
    return _add_terms(space, stack, depth, part) and _join_pieces(space, stack, depth, part)


@kernel
def _shared_length(prefixes: Array, index: int, most: int) -> int:
    length = 0
    while length < most and prefixes[index, length] == prefixes[index - 1, length]:
        length += 1
    return length


@entry("stack", "found")
def _extend(
    space: Space,
    stack: _Stack,
    prefixes: Int8Matrix,
    at: tuple[int, int],
    cap: int,
    found: Extensions,
) -> tuple[int, int, int, int]:
    """Go on from a prefix and a depth, or -1 at first. Return both, the finds and the steps."""
    index, depth = at
    start = prefixes.shape[1]
    count = steps = 0
    if depth < 0:
        depth = 0
        _begin(space, stack, prefixes[index], depth)
    while steps < _STEPS_AT_A_TIME and count < len(found.parents):
        if stack.labels[depth] == stack.last_labels[depth]:
            if depth > start:
                depth -= 1
                continue
            index += 1
            if index == len(prefixes):
                break
            depth = _shared_length(prefixes, index, depth)
            _begin(space, stack, prefixes[index], depth)
            continue
        stack.labels[depth] += 1
        steps += int(depth >= start)
        bound = _bound_with(space, stack, depth, stack.labels[depth])
        if bound > cap or stack.cuts[depth + 1] > cap:
            stack.least_over[0] = min(stack.least_over[0], bound)
        elif _place(space, stack, depth, stack.labels[depth]):
            if depth + 1 < found.labels.shape[1]:
                depth += 1
                _begin(space, stack, prefixes[index], depth)
                continue
            for node in range(depth + 1):
                found.labels[count, node] = stack.labels[node]
            found.parents[count] = index
            found.bounds[count] = bound
            count += 1
    return index, depth, count, steps


def layout_of(problem: PartitionProblem) -> Layout | None:
    """Give each node a slot, or return `None` if the frontier is too wide or the parts too many."""
    edges = problem.edges()
    count = len(problem.graph)
    slots, touched, leaving = np.zeros((3, count), np.int64)
    used = 0
    for node, others in enumerate(problem.graph):
        slots[node] = slot = (~used & (used + 1)).bit_length() - 1
        if slot >= _SLOTS or problem.parts > MOST_PARTS:
            return None
        leaving[max(node, *others, 0)] |= 1 << slot
        used = (used | 1 << slot) & ~int(leaving[node])
    np.bitwise_or.at(touched, edges.b, 1 << slots[edges.a])
    starts = np.searchsorted(edges.b, np.arange(count + 1))
    return Layout(slots, touched, leaving, starts, edges.a, edges.weights)


def space_of(problem: PartitionProblem, layout: Layout, bound: Bound) -> Space:
    rule = problem.bounded_rule()
    losses = np.vstack([np.minimum(rule.terms, 0), np.zeros(len(rule.low), np.int64)])
    return Space(layout, problem.parts, rule, np.cumsum(losses[::-1], axis=0)[::-1].copy(), bound)


class Search:
    """One thread's search. `cap` may be lowered while it runs."""

    def __init__(self, space: Space, cap: int, budget: Budget) -> None:
        self.cap = cap
        self.steps = 0
        self.node_count = len(space.layout.slots)
        self._space = space
        self._budget = budget
        depths = self.node_count + 1
        labels, last_labels, opened, cuts, all_without = np.zeros((5, depths), np.int64)
        members, masks, without = np.zeros((3, depths, space.parts), np.int64)
        sums = np.zeros((depths, space.parts * len(space.rule.low)), np.int64)
        pieces = np.zeros((depths, space.layout.slots.max() + 1), np.int64)
        self._stack = _Stack(
            labels, last_labels, opened, cuts, members, masks, without, all_without, sums, pieces,
            np.array([math.inf]),
        )  # fmt: skip

    @property
    def least_over(self) -> float:
        """No partition that was passed over for its cut has a smaller one than this."""
        return float(self._stack.least_over[0])

    def batches(
        self, prefixes: Array, length: int, most: int | None = None
    ) -> Iterator[Extensions]:
        """Yield every way to extend some prefixes to a length, at most so many at a time."""
        room = most or _LABELS_AT_A_TIME // length + 1
        index = 0
        depth = -1
        while index < len(prefixes):
            stop_if_abandoned()
            self._budget.check_time()
            found = Extensions(
                np.empty((room, length), np.int8), np.empty(room, np.int64), np.empty(room)
            )
            index, depth, count, steps = _extend(
                self._space, self._stack, prefixes, (index, depth), self.cap, found
            )
            self.steps += steps
            yield Extensions(*(column[:count] for column in found))

    def extended(self, prefixes: Array, length: int) -> Extensions:
        """Return every way to extend one prefix or more."""
        return Extensions(*map(np.concatenate, zip(*self.batches(prefixes, length), strict=True)))

    def split(self, count: int) -> Array:
        """Return at least so many prefixes that cover the search, if it has them. None is whole."""
        prefixes = np.zeros((1, 0), np.int8)
        while 0 < len(prefixes) < count and prefixes.shape[1] < self.node_count - 1:
            prefixes = self.extended(prefixes, prefixes.shape[1] + 1).labels
        return prefixes
