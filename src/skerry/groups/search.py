"""Redelmeier's search as a kernel that can pause.

The group grows by taking a cell from a queue of its neighbours. The cells before that one in the
queue are thereby left out for good, so every connected set is met exactly once.
"""

from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.board import Neighbours, around
from skerry.groups.problem import NO_KIND, Rule
from skerry.jit import kernel

FREE, MET = 0, 1
END_OF_GROUP = -1
SPLIT_SIZE = 9

# Looking ahead costs a flood fill, which pays only while much of the group is still to come.
_CELLS_WORTH_LOOKING_AHEAD = 9
_ROOM_WORTH_LOOKING_AHEAD = 4


class Terrain(NamedTuple):
    """The board. `required` has a flag for each node, or is empty."""

    kinds: Array
    neighbours: Neighbours
    required: Array
    required_count: int


class Task(NamedTuple):
    """The groups whose first cell is one of `roots`, or one share of them."""

    roots: Array
    share: int
    shares: int


class Trail(NamedTuple):
    """The search's arrays. The last five have an item for each size of the group so far."""

    marks: Array
    queue: Array
    counts: Array
    spare_counts: Array
    places: Array  # Of the cell taken, in the queue.
    queue_ends: Array
    lacking: Array  # The cells that the quotas still ask for.
    scores: Array
    found_before: Array


class Position(NamedTuple):
    """Where a paused search goes on."""

    root_index: int = 0
    size: int = 0
    place: int = 0
    queue_end: int = 0
    required_taken: int = 0
    found: int = 0
    selected: int = 0


class Harvest(NamedTuple):
    """What to do with each group. An empty array turns its part off."""

    by: int
    histogram: Array
    per_cell: Array
    ranks: Array  # Write only the groups of these ranks, not all.
    output: Array
    weights: Array
    hopes: Array  # By size, the most weight that the cells still to come can add.


def new_trail(terrain: Terrain, rule: Rule) -> Trail:
    by_size = (np.zeros(rule.largest + 1, np.int64) for _ in range(5))
    by_kind = (np.zeros(len(rule.least), np.int64) for _ in range(2))
    marks = (terrain.kinds < 0).astype(np.uint8)
    trail = Trail(marks, np.empty(len(marks) + 1, np.int64), *by_kind, *by_size)
    trail.lacking[0] = rule.least.sum()
    return trail


@kernel
def _is_required(terrain: Terrain, node: int) -> int:
    return int(terrain.required[node]) if terrain.required_count else 0


@kernel
def majority_lead(rule: Rule, counts: Array | tuple[int, ...], size: int, kind: int) -> int:
    """Return by how many cells the majority leads once a cell is added; 1 if none is asked for."""
    if rule.majority == NO_KIND:
        return 1
    return 2 * (int(counts[rule.majority]) + int(kind == rule.majority)) - size - 1


@kernel
def _enqueue(terrain: Terrain, trail: Trail, node: int, floor: int, end: int) -> int:
    first, stop, base = around(terrain.neighbours, node)
    for link in range(first, stop):
        other = base + terrain.neighbours.links[link]
        if other > floor and trail.marks[other] == FREE:
            trail.queue[end], trail.marks[other] = other, MET
            end += 1
    return end


@kernel
def _forget(trail: Trail, start: int, stop: int) -> None:
    for place in range(start, stop):
        trail.marks[trail.queue[place]] = FREE


@kernel
def _can_finish(
    terrain: Terrain,
    rule: Rule,
    trail: Trail,
    size: int,
    place: int,
    end: int,
    floor: int,
    missing: int,
) -> bool:
    """Return whether enough cells, and the right ones, are still within reach."""
    wanted, lacking, counts = rule.smallest - size, trail.lacking[size], trail.spare_counts
    for kind in range(len(counts)):
        counts[kind] = trail.counts[kind]
    tail, level_end, steps = end, end, rule.largest - size
    while place < tail and (wanted > 0 or lacking > 0 or missing > 0):
        if place == level_end:
            level_end, steps = tail, steps - 1
        node = trail.queue[place]
        kind = terrain.kinds[node]
        place, wanted, missing = place + 1, wanted - 1, missing - _is_required(terrain, node)
        lacking -= int(counts[kind] < rule.least[kind])
        counts[kind] += 1
        if steps > 1:
            tail = _enqueue(terrain, trail, node, floor, tail)
    _forget(trail, end, tail)
    return bool(wanted <= 0 and lacking <= 0 and missing <= 0)


@kernel
def _survey_hopes(terrain: Terrain, rule: Rule, trail: Trail, harvest: Harvest, floor: int) -> int:
    """Set `hopes` from the heaviest cells in the root's reach. Return how many were weighed."""
    heaviest, kept = trail.scores, 0  # The scores are not in use yet.
    place, tail, level_end, steps = 0, 1, 1, rule.largest - 1
    while place < tail:
        if place == level_end:
            level_end, steps = tail, steps - 1
        node = trail.queue[place]
        if place:
            rank, kept = kept, min(kept + 1, rule.largest - 1)
            while rank and heaviest[rank - 1] < harvest.weights[node]:
                heaviest[rank], rank = heaviest[rank - 1], rank - 1
            heaviest[rank] = harvest.weights[node]
        place += 1
        if steps:
            tail = _enqueue(terrain, trail, node, floor, tail)
    _forget(trail, 1, tail)
    hope = taken = 0
    for size in range(rule.largest, 0, -1):
        while taken < min(kept, rule.largest - size) and (
            heaviest[taken] > 0 or size + taken < rule.smallest
        ):
            hope, taken = hope + heaviest[taken], taken + 1
        harvest.hopes[size] = hope
    trail.scores[0] = 0
    return tail


@kernel
def _share_of(trail: Trail, size: int, node: int, shares: int) -> int:
    mixed = int(node)
    for index in range(size):
        mixed = (mixed * 48271 + int(trail.queue[trail.places[index]])) % 2147483647
    return mixed * 48271 % 2147483647 % shares


@kernel
def _write(trail: Trail, size: int, output: Array, written: int) -> int:
    for index in range(size):
        output[written + index] = trail.queue[trail.places[index]]
    output[written + size] = END_OF_GROUP
    return written + size + 1


@kernel
def _count_last_cells(
    terrain: Terrain, rule: Rule, trail: Trail, size: int, place: int, end: int
) -> int:
    """Return how many cells of the queue complete the group. Most groups are counted here."""
    for kind in range(len(trail.counts)):
        count, lead = trail.counts[kind], majority_lead(rule, trail.counts, size, kind)
        fills = trail.lacking[size] == int(count < rule.least[kind])
        trail.spare_counts[kind] = fills & (count < rule.most[kind]) & (lead > 0)
    found = 0
    for node in trail.queue[place:end]:
        found += trail.spare_counts[terrain.kinds[node]]
    return found


@kernel
def search(
    terrain: Terrain,
    rule: Rule,
    task: Task,
    trail: Trail,
    position: Position,
    harvest: Harvest,
    to_beat: int,
    steps: int,
) -> tuple[Position, int]:
    """Go on for so many steps, or until the output is full. Return where, and how much is written.

    The task is done when `root_index` has passed its last root.
    """
    root_index, size, place, end, required_taken, found, selected = position
    queue, counts, written = trail.queue, trail.counts, 0
    split_size = max(1, min(SPLIT_SIZE, rule.largest - 1))
    only_counts = harvest.by < 0 and not len(harvest.output) and not len(harvest.per_cell)
    while steps > 0 and root_index < len(task.roots):
        steps -= 1
        floor = -1 if terrain.required_count else task.roots[root_index]
        if end == 0:
            queue[0], place, end = task.roots[root_index], 0, 1
            trail.marks[queue[0]] = MET
            if len(harvest.weights):
                steps -= _survey_hopes(terrain, rule, trail, harvest, floor)
        if place == end and size == 0:
            _forget(trail, 0, 1)
            root_index, end = root_index + 1, 0
            continue
        if place == end:  # Every way on is tried: put the last cell back, and leave it out.
            size -= 1
            node = queue[trail.places[size]]
            counts[terrain.kinds[node]] -= 1
            required_taken -= _is_required(terrain, node)
            if len(harvest.per_cell):
                harvest.per_cell[node] += found - trail.found_before[size]
            _forget(trail, trail.queue_ends[size], end)
            end = trail.queue_ends[size]
            place = end if _is_required(terrain, node) else trail.places[size] + 1
            far_to_go = max(rule.smallest - size, trail.lacking[size]) >= _CELLS_WORTH_LOOKING_AHEAD
            missing = terrain.required_count - required_taken
            if far_to_go or (missing and rule.largest - size >= _ROOM_WORTH_LOOKING_AHEAD):
                steps -= rule.largest - size
                if not _can_finish(terrain, rule, trail, size, place, end, floor, missing):
                    place = end
            continue

        node = queue[place]
        kind, room = terrain.kinds[node], rule.largest - size - 1
        lacking = trail.lacking[size] - int(counts[kind] < rule.least[kind])
        missing = terrain.required_count - required_taken - _is_required(terrain, node)
        lead = majority_lead(rule, counts, size, kind)
        hopeless = counts[kind] >= rule.most[kind] or max(lacking, missing, 1 - lead) > room
        if len(harvest.weights):
            trail.scores[size + 1] = trail.scores[size] + harvest.weights[node]
            hopeless |= trail.scores[size + 1] + harvest.hopes[size + 1] <= to_beat
        if task.shares > 1 and size + 1 == split_size:
            hopeless |= _share_of(trail, size, node, task.shares) != task.share
        trail.places[size], trail.found_before[size] = place, found
        place = end if _is_required(terrain, node) else place + 1
        if hopeless:
            continue

        is_mine = task.share == 0 or size + 1 >= split_size
        if is_mine and size + 1 >= rule.smallest and lacking + missing == 0 and lead > 0:
            key = size + 1 if harvest.by < 0 else counts[harvest.by] + int(kind == harvest.by)
            harvest.histogram[key] += 1
            if len(harvest.output):
                is_wanted = not len(harvest.weights) or trail.scores[size + 1] > to_beat
                if len(harvest.ranks):
                    is_wanted = selected < len(harvest.ranks) and harvest.ranks[selected] == found
                if is_wanted:
                    written = _write(trail, size + 1, harvest.output, written)
                    selected += 1
                    if written + rule.largest >= len(harvest.output):
                        steps = 0
            found += 1
            if not room and len(harvest.per_cell):
                harvest.per_cell[node] += 1
        if room:
            counts[kind] += 1
            required_taken = terrain.required_count - missing
            trail.queue_ends[size], trail.lacking[size + 1] = end, lacking
            place, end = trail.places[size] + 1, _enqueue(terrain, trail, node, floor, end)
            size += 1
            if room == 1 and only_counts and not missing:
                last_cells = _count_last_cells(terrain, rule, trail, size, place, end)
                harvest.histogram[size + 1] += last_cells
                found, place = found + last_cells, end
            if missing and room >= _ROOM_WORTH_LOOKING_AHEAD:
                steps -= room
                if not _can_finish(terrain, rule, trail, size, place, end, floor, missing):
                    place = end
    return Position(root_index, size, place, end, required_taken, found, selected), written
