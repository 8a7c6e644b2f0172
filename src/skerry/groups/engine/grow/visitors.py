"""What each question does with the groups that the search meets.

Each entry point runs until its task is done or its steps are spent, and returns where it stopped.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.groups.engine.grow.search import (
    Position,
    SearchSpace,
    SearchStack,
    Task,
    cell_at,
    enqueue_neighbours,
    floor_of,
    forget,
    is_running,
    moved_to,
    pass_over,
    step,
)
from skerry.groups.engine.rule import SIZE, Rule
from skerry.runtime.arrays import Array, Int64s
from skerry.runtime.kernels import entry, kernel

END_OF_GROUP = -1


class Counters(NamedTuple):
    """`below[s]` counts the groups met so far that begin with the group's first s cells.

    A count moves down to `below[s - 1]` when cell s is put back.
    """

    per_cell: Int64s
    below: Int64s


class WeightBounds(NamedTuple):
    """By size: the weight of the group so far, and the most that further cells can add."""

    weights: Annotated[Int64s, "sizes"]
    upper_bounds: Annotated[Int64s, "sizes"]


@kernel
def _lacks_one_cell(space: SearchSpace, stack: SearchStack, at: Position) -> bool:
    """Return whether any further cell is the last. Such groups are counted without steps."""
    return 0 < at.size == space.largest - 1 and not stack.missing[at.size]


@kernel
def _completes(rule: Rule, sums: Array, terms: Array) -> bool:
    """Do as `cells_needed(rule, sums + terms) == 0` does at the largest size, with no branch."""
    fits = True
    index = SIZE + 1
    while index < len(sums):
        total = sums[index] + terms[index]
        fits &= (rule.low[index] <= total) & (total <= rule.high[index])
        index += 1
    return fits


@entry("stack", "histogram")
def count_groups(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position, by: int, histogram: Int64s
) -> Position:
    """Count the groups by the value of one sum."""
    while is_running(task, at):
        at, size = step(space, task, stack, at)
        if size:
            histogram[stack.sums[size, by]] += 1
        if _lacks_one_cell(space, stack, at):
            sums = stack.sums[at.size]
            if len(sums) == SIZE + 1:
                histogram[space.largest] += at.end - at.place
            else:
                for node in stack.queue[at.place : at.end]:
                    terms = space.rule.terms[np.uint64(space.kinds[np.uint64(node)])]
                    histogram[np.uint64(sums[by] + terms[by])] += _completes(
                        space.rule, sums, terms
                    )
            at = moved_to(at, at.end, 0)
    return at


@entry("stack", "counters")
def count_per_cell(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position, counters: Counters
) -> Position:
    """Credit a cell, when it is put back, with all the groups that were met while it was held."""
    per_cell, below = counters
    while is_running(task, at):
        leaving = at.size if at.place == at.end else 0
        at, size = step(space, task, stack, at)
        below[size] += 1  # With no group this counts into item 0, which is never read.
        if size == space.largest:
            leaving = size
        if leaving:
            per_cell[cell_at(stack, leaving - 1)] += below[leaving]
            below[leaving - 1] += below[leaving]
            below[leaving] = 0
        if _lacks_one_cell(space, stack, at):
            for node in stack.queue[at.place : at.end]:
                terms = space.rule.terms[space.kinds[node]]
                is_group = _completes(space.rule, stack.sums[at.size], terms)
                per_cell[node] += is_group
                below[at.size] += is_group
            at = moved_to(at, at.end, 0)
    return at


@kernel
def _write_group(stack: SearchStack, size: int, output: Array, written: int) -> int:
    for index in range(size):
        output[written + index] = cell_at(stack, index)
    output[written + size] = END_OF_GROUP
    return written + size + 1


@entry("stack", "output")
def list_groups(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position, output: Int64s
) -> tuple[Position, int]:
    """Write every group, and pause when the output is full. Also return how much is written."""
    written = 0
    while is_running(task, at) and written + space.largest < len(output):
        at, size = step(space, task, stack, at)
        if size:
            written = _write_group(stack, size, output, written)
    return at, written


@entry("stack", "output")
def skip_groups(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position, count: int, output: Int64s
) -> tuple[Position, int]:
    """Pass `count` groups, and write the last of them. Also return how many are left to pass."""
    while is_running(task, at) and count:
        at, size = step(space, task, stack, at)
        count -= int(size > 0)
        if not count:
            _write_group(stack, size, output, 0)
    return at, count


@kernel
def _set_upper_bounds(
    space: SearchSpace, stack: SearchStack, weights: Array, bounds: WeightBounds
) -> int:
    """Bound by the heaviest cells within the root's reach. Return how many cells were weighed."""
    # No weights are in use at a new root.
    heaviest = bounds.weights
    kept = 0
    place = 0
    tail = 1
    level_end = 1
    levels = space.largest - 1
    while place < tail:
        if place == level_end:
            level_end = tail
            levels -= 1
        node = stack.queue[place]
        if place:
            rank = kept
            kept = min(kept + 1, space.largest - 1)
            while rank and heaviest[rank - 1] < weights[node]:
                heaviest[rank] = heaviest[rank - 1]
                rank -= 1
            heaviest[rank] = weights[node]
        place += 1
        if levels:
            tail = enqueue_neighbours(space, stack, node, floor_of(space, stack), tail)
    forget(stack, 1, tail)
    bound = taken = 0
    for size in range(space.largest, 0, -1):
        while taken < min(kept, space.largest - size) and (
            heaviest[taken] > 0 or size + taken < space.rule.low[SIZE]
        ):
            bound += heaviest[taken]
            taken += 1
        bounds.upper_bounds[size] = bound
    bounds.weights[0] = 0
    return tail


@entry("stack", "bounds", "output")
def find_heavier(
    space: SearchSpace,
    task: Task,
    stack: SearchStack,
    at: Position,
    weights: Int64s,
    bounds: WeightBounds,
    to_beat: int,
    output: Int64s,
) -> tuple[Position, int]:
    """Pause at the next group that weighs more than `to_beat`. Also return how much is written."""
    while is_running(task, at):
        if at.place < at.end:
            weight = bounds.weights[at.size] + weights[stack.queue[at.place]]
            bounds.weights[at.size + 1] = weight
            if weight + bounds.upper_bounds[at.size + 1] <= to_beat:
                at = pass_over(space, stack, at)
                continue
        is_new_root = at.end == 0
        at, size = step(space, task, stack, at)
        if is_new_root and at.place < at.end:
            at = moved_to(at, at.place, _set_upper_bounds(space, stack, weights, bounds))
        if size and bounds.weights[size] > to_beat:
            return at, _write_group(stack, size, output, 0)
    return at, 0
