"""Bit planes that follow a shape at every position of a block at once.

The plane (size, counter, m) has a bit set where the shape so far, of that size, covers at most m
of the counter's cells. A `Program` makes only the planes that some test will need.
"""

from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.problem import Problem
from skerry.jit import count_bits, kernel, lowest_bit, shift_down

ONES, ZEROS, HITS = 0, 1, 2
_UNUSABLE_COUNTER = 0


class Program(NamedTuple):
    """Three tables. The rows of table t for a size are `starts[t, size]` to the next size's."""

    starts: Array
    updates: Array  # Counter, new plane, its plane before, and the plane of m - 1 before.
    tests: Array  # Plane, and a word that flips it or not.
    reports: Array  # Plane; the hits within it are added to the row's total.


class Block(NamedTuple):
    """Some words of positions. `clear[counter]` has a bit for each cell that it does not count."""

    first_word: int
    clear: Array
    planes: Array
    totals: Array


class Walk(NamedTuple):
    """The arrays of the walk over shapes, whose cells are offsets from the first."""

    links: Array
    met: Array
    queue: Array
    places: Array
    queue_ends: Array


class Selection(NamedTuple):
    """Ranks within a block, and where to write the nodes of those groups."""

    ranks: Array
    nodes: Array


def compile_program(problem: Problem, by: int) -> tuple[Program, list[int], int]:
    """Return the program, the kind of each counter after the first, and the number of planes.

    A size has one report, or with `by` one for each m up to the size.
    """
    rule = problem.rule
    kinds = sorted({*problem.quota_kinds, *([by] if by >= 0 else [])})
    planes: dict[tuple[int, int, int], int] = {}
    tables: list[list[list[tuple[int, ...]]]] = [
        [[] for _ in range(rule.largest + 1)] for _ in "utr"
    ]
    updates, tests, reports = tables

    def plane(size: int, counter: int, most: int) -> int:
        if not 0 <= most < size:
            return ZEROS if most < 0 else ONES
        if (size, counter, most) not in planes:
            before = plane(size - 1, counter, most), plane(size - 1, counter, most - 1)
            planes[size, counter, most] = HITS + 1 + len(planes)
            updates[size].append((counter, planes[size, counter, most], *before))
        return planes[size, counter, most]

    for size in range(1, rule.largest + 1):
        usable = plane(size, _UNUSABLE_COUNTER, 0)  # So it is each size's first update.
        if size < rule.smallest:
            continue
        wanted = [(usable, 0)]
        for counter, kind in enumerate(kinds, 1):
            least, most = rule.bounds(kind, size)
            wanted += [(plane(size, counter, most), 0), (plane(size, counter, least - 1), -1)]
        tests[size] = [test for test in wanted if test not in ((ONES, 0), (ZEROS, -1))]
        reports[size] = [(ONES,)]
        if by >= 0:
            reports[size] = [(plane(size, kinds.index(by) + 1, m),) for m in range(size + 1)]
    starts = np.array([np.cumsum([0, *map(len, table)]) for table in tables])
    flat = (np.array([row for rows in table for row in rows], np.int64) for table in tables)
    return Program(starts, *flat), kinds, HITS + 2 + len(planes)


@kernel
def _update(new: Array, same: Array, fewer: Array, clear: Array, place: int) -> int:
    """Add a cell: at most m if it was so and the cell is clear, or if it was at most m - 1."""
    following, alive = clear[1:], 0
    for index in range(len(new)):
        shifted = shift_down(clear[index], place) | (following[index] << 1) << (63 - place)
        word = (same[index] & shifted) | fewer[index]
        new[index] = word
        alive |= word
    return alive


@kernel
def _test(hits: Array, passed: Array, plane: Array, flip: int) -> None:
    for index in range(len(hits)):
        hits[index] = passed[index] & (plane[index] ^ flip)


@kernel
def _count_both(first: Array, second: Array) -> int:
    count = 0
    for index in range(len(first)):
        count += count_bits(first[index] & second[index])
    return count


@kernel
def _nth_bit(words: Array, rank: int) -> int:
    index = 0
    while count_bits(words[index]) <= rank:
        rank -= count_bits(words[index])
        index += 1
    word = words[index]
    for _ in range(rank):
        word &= word - 1
    return 64 * index + lowest_bit(word)


@kernel
def _add_cell(program: Program, block: Block, size: int, offset: int) -> bool:
    """Make a shape's planes from its parent's. Return whether it fits anywhere in the block."""
    planes = block.planes
    for row in range(program.starts[0, size], program.starts[0, size + 1]):
        counter, new, same, fewer = program.updates[row]
        cells = block.clear[counter, block.first_word + (offset >> 6) :]
        alive = _update(planes[new], planes[same], planes[fewer], cells, offset & 63)
        if counter == _UNUSABLE_COUNTER and not alive:
            return False
    return True


@kernel
def _report(program: Program, block: Block, size: int) -> tuple[int, int]:
    """Add up the positions at which a shape meets the rule. Return their plane and number."""
    planes, hits, count = block.planes, ONES, 0
    for row in range(program.starts[1, size], program.starts[1, size + 1]):
        plane, flip = program.tests[row]
        if hits != ONES:
            # The result alternates between two planes, since loops in place do not vectorize.
            result = len(planes) - 1 if hits == HITS else HITS
            _test(planes[result], planes[hits], planes[plane], flip)
            plane = result
        hits = plane
    for row in range(program.starts[2, size], program.starts[2, size + 1]):
        count = _count_both(planes[hits], planes[program.reports[row, 0]])
        block.totals[row] += count
    return hits, count


@kernel
def slide_block(
    program: Program,
    block: Block,
    walk: Walk,
    selection: Selection,
    position: tuple[int, int, int, int, int],
    steps: int,
) -> tuple[int, int, int, int, int]:
    """Walk Redelmeier's tree of the shapes whose lowest offset is 0, for so many steps.

    `position` holds the shape's size, the place in the queue and its end, and the groups found
    and selected. The walk is over when the queue is empty.
    """
    size, place, end, found, selected = position
    for _ in range(steps):
        if place == end and not size:
            return 0, 0, 0, found, selected
        if place == end:
            size -= 1
            for stale in range(walk.queue_ends[size], end):
                walk.met[walk.queue[stale]] = False
            place, end = walk.places[size] + 1, walk.queue_ends[size]
            continue
        offset, walk.places[size], walk.queue_ends[size] = walk.queue[place], place, end
        place += 1
        if not _add_cell(program, block, size + 1, offset):
            continue
        hits, count = _report(program, block, size + 1)
        while selected < len(selection.ranks) and selection.ranks[selected] < found + count:
            corner = _nth_bit(block.planes[hits], selection.ranks[selected] - found)
            for index in range(size + 1):
                node = 64 * block.first_word + corner + walk.queue[walk.places[index]]
                selection.nodes[selected, index] = node
            selected += 1
        found += count
        if size + 1 < len(walk.places):
            size += 1
            for link in walk.links:
                if offset + link > 0 and not walk.met[offset + link]:
                    walk.queue[end], walk.met[offset + link] = offset + link, True
                    end += 1
    return size, place, end, found, selected
