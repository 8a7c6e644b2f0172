"""The search of Redelmeier (1981), one step at a time, so that it can pause.

The group grows by taking a cell from a queue of its neighbours. The cells before that one in the
queue are thereby left out for good, so every connected set is met exactly once.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.adjacency import Adjacency, neighbour_range
from skerry.graph.board import UNUSABLE
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.rule import Rule, cells_needed
from skerry.runtime.arrays import Array, Bools, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import kernel

_SPLIT_SIZE = 9

# Looking ahead costs a flood fill, which pays only while much of the group is still to come.
_CELLS_WORTH_LOOKING_AHEAD = 9
_ROOM_WORTH_LOOKING_AHEAD = 4


class SearchSpace(NamedTuple):
    """The board and the rule, as kernels take them."""

    kinds: Annotated[Int32s, "nodes"]
    is_required: Annotated[Bools, "nodes"]
    required_count: int
    adjacency: Adjacency
    rule: Rule
    largest: int
    looks_ahead_from: int


class Task(NamedTuple):
    """The groups whose first cell is one of `roots`, or one share of them."""

    roots: Int64s
    share: int
    shares: int


class SearchStack(NamedTuple):
    """The search's arrays. Item s of an array by size describes the group's first s cells."""

    is_met: Bools  # By node: it is in the queue, or unusable.
    queue: Int64s
    spare_sums: Annotated[Int64s, "sums"]
    sums: Annotated[Int64Matrix, "sizes", "sums"]
    needed: Annotated[Int64s, "sizes"]  # What `cells_needed` says of those sums.
    missing: Annotated[Int64s, "sizes"]  # The required cells that are not yet taken.
    places: Annotated[Int64s, "sizes"]  # Where in the queue the next cell was taken from.
    queue_ends: Annotated[Int64s, "sizes"]


class Position(NamedTuple):
    """Where a search goes on. `queue[place:end]` may join the group; `end` is 0 between roots."""

    root_index: int = 0
    size: int = 0
    place: int = 0
    end: int = 0
    steps: int = 0  # That it may take before it pauses.


def search_space(problem: Problem) -> SearchSpace:
    board = problem.board
    rule = problem.rule
    is_required = np.zeros(len(board.kinds), bool)
    is_required[board.required] = True
    return SearchSpace(
        board.kinds, is_required, len(board.required), board.adjacency, rule, rule.largest,
        _CELLS_WORTH_LOOKING_AHEAD,
    )  # fmt: skip


def new_stack(space: SearchSpace) -> SearchStack:
    sums = np.zeros((space.largest + 1, len(space.rule.low)), np.int64)
    queue = np.empty(len(space.kinds) + 1, np.int64)
    by_size = np.zeros((4, len(sums)), np.int64)
    stack = SearchStack(space.kinds == UNUSABLE, queue, sums[0].copy(), sums, *by_size)
    stack.needed[0] = space.rule.smallest
    stack.missing[0] = space.required_count
    return stack


@kernel
def is_running(task: Task, at: Position) -> bool:
    return at.steps > 0 and at.root_index < len(task.roots)


@kernel
def cell_at(stack: SearchStack, index: int) -> int:
    """Return the cell that the group took after `index` others."""
    node: int = stack.queue[stack.places[index]]
    return node


@kernel
def moved_to(at: Position, place: int, steps_spent: int) -> Position:
    return Position(at.root_index, at.size, place, at.end, at.steps - steps_spent)


@kernel
def floor_of(space: SearchSpace, stack: SearchStack) -> int:
    """Return the node above which all others must be, so that a group has only one root."""
    root: int = stack.queue[0]
    return -1 if space.required_count else root


@kernel
def enqueue_neighbours(
    space: SearchSpace, stack: SearchStack, node: int, floor: int, end: int
) -> int:
    """Append a node's neighbours that are not yet met, and return the queue's new end."""
    first, stop, base = neighbour_range(space.adjacency, node)
    for edge in range(first, stop):
        other = base + space.adjacency.targets[edge]
        if other > floor and not stack.is_met[np.uint64(other)]:
            stack.queue[np.uint64(end)] = other
            stack.is_met[np.uint64(other)] = True
            end += 1
    return end


@kernel
def forget(stack: SearchStack, start: int, stop: int) -> None:
    """Let the nodes in a part of the queue be met again."""
    for place in range(start, stop):
        stack.is_met[np.uint64(stack.queue[np.uint64(place)])] = False


@kernel
def _falls_short(rule: Rule, sums: Array) -> bool:
    short = False
    for index in range(len(sums)):
        short |= sums[index] < rule.low[index]
    return short


@kernel
def _look_ahead(space: SearchSpace, stack: SearchStack, at: Position) -> Position:
    """Give up on this group's extensions unless enough cells, and the right ones, are in reach."""
    rule = space.rule
    sums = stack.spare_sums
    missing = stack.missing[at.size]
    for index in range(len(sums)):
        sums[index] = stack.sums[at.size, index]
    place = at.place
    tail = at.end
    level_end = at.end
    levels = space.largest - at.size
    while place < tail and (missing > 0 or _falls_short(rule, sums)):
        if place == level_end:
            level_end = tail
            levels -= 1
        node = stack.queue[place]
        place += 1
        missing -= int(space.is_required[node])
        for index in range(len(sums)):
            sums[index] += max(rule.terms[space.kinds[node], index], 0)
        if levels > 1:
            tail = enqueue_neighbours(space, stack, node, floor_of(space, stack), tail)
    forget(stack, at.end, tail)
    is_hopeless = missing > 0 or _falls_short(rule, sums)
    return moved_to(at, at.end if is_hopeless else at.place, place - at.place)


@kernel
def _is_required(space: SearchSpace, node: int) -> bool:
    return space.required_count > 0 and bool(space.is_required[node])


@kernel
def pass_over(space: SearchSpace, stack: SearchStack, at: Position) -> Position:
    """Leave the queue's next cell out. With a required cell left out, no later one can help."""
    return moved_to(at, at.end if _is_required(space, stack.queue[at.place]) else at.place + 1, 1)


@kernel
def _backtrack(space: SearchSpace, stack: SearchStack, at: Position) -> Position:
    """Put the group's last cell back and leave it out, once every extension has been tried."""
    if at.size == 0:
        forget(stack, 0, 1)
        return Position(at.root_index + 1, 0, 0, 0, at.steps - 1)
    size = at.size - 1
    forget(stack, stack.queue_ends[size], at.end)
    at = Position(at.root_index, size, stack.places[size], stack.queue_ends[size], at.steps)
    return pass_over(space, stack, at)


@kernel
def _share_of(stack: SearchStack, size: int, shares: int) -> int:
    """Return the share that a group's extensions belong to, by a hash of its cells."""
    mixed = int(cell_at(stack, size - 1))
    for index in range(size - 1):
        mixed = (mixed * 48271 + int(cell_at(stack, index))) % 2147483647
    return mixed * 48271 % 2147483647 % shares


@kernel
def _take_next(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position
) -> tuple[Position, int]:
    """Add the queue's next cell, unless that is hopeless. Return as `step` does."""
    node = stack.queue[at.place]
    size = at.size + 1
    before = stack.sums[at.size]
    sums = stack.sums[size]
    terms = space.rule.terms[space.kinds[node]]
    for index in range(len(sums)):
        sums[index] = before[index] + terms[index]
    needed = cells_needed(space.rule, sums)
    missing = stack.missing[at.size] - int(_is_required(space, node))
    stack.places[at.size] = at.place
    # Tasks share out the groups of this size, with their extensions. Share 0 has the smaller ones.
    split_size = max(1, min(_SPLIT_SIZE, space.largest - 1))
    if max(needed, missing) > space.largest - size or (
        task.shares > 1 and size == split_size and _share_of(stack, size, task.shares) != task.share
    ):
        return pass_over(space, stack, at), 0
    is_group = needed + missing == 0 and (task.share == 0 or size >= split_size)
    if size == space.largest:
        return pass_over(space, stack, at), size if is_group else 0
    stack.needed[size] = needed
    stack.missing[size] = missing
    stack.queue_ends[at.size] = at.end
    end = enqueue_neighbours(space, stack, node, floor_of(space, stack), at.end)
    return Position(at.root_index, size, at.place + 1, end, at.steps - 1), size if is_group else 0


@kernel
def step(space: SearchSpace, task: Task, stack: SearchStack, at: Position) -> tuple[Position, int]:
    """Take one step. Return the new position, and the size of the group that it met, or 0.

    That group has the cells `cell_at(stack, i)` for i < size, and the sums `stack.sums[size]`.
    """
    found = 0
    may_be_far = True
    if at.end == 0:
        stack.queue[0] = task.roots[at.root_index]
        stack.is_met[stack.queue[0]] = True
        at = Position(at.root_index, 0, 0, 1, at.steps - 1)
    elif at.place < at.end:
        at, found = _take_next(space, task, stack, at)
        may_be_far = False
    else:
        at = _backtrack(space, stack, at)
    is_far = may_be_far and stack.needed[at.size] >= space.looks_ahead_from
    has_room = space.largest - at.size >= _ROOM_WORTH_LOOKING_AHEAD
    if (is_far or (stack.missing[at.size] and has_room)) and at.place < at.end:
        at = _look_ahead(space, stack, at)
    return at, found
