"""Bit planes that follow a shape at every position of a block at once.

The plane (size, counter, m) has a bit set where the shape so far, of that size, covers at most m
of the counter's cells. A `Program` makes only the planes that some test will need.
"""

from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.problem import Problem
from skerry.groups.shapes import Shapes
from skerry.jit import count_bits, kernel, lowest_bit, shift_down

ONES, ZEROS, HITS = 0, 1, 2
_UNUSABLE_COUNTER = 0


class Program(NamedTuple):
    """Three tables. The rows of table t for a size are `starts[t, size]` to the next size's."""

    starts: Array
    updates: Array  # Counter, new plane, its plane before, and the plane of m - 1 before.
    tests: Array  # Plane, and a word that flips it or not.
    reports: Array  # Plane; the hits within it are added to the row's total.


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
def slide_block(
    shapes: Shapes,
    program: Program,
    clear: Array,
    first_word: int,
    planes: Array,
    path: Array,
    totals: Array,
    selection: Selection,
    progress: tuple[int, int, int],
    steps: int,
) -> tuple[int, int, int]:
    """Try so many shapes at a block's positions. `clear[counter]` has the cells not counted.

    `progress` holds the next shape, the groups found and the groups selected.
    """
    shape, found, selected = progress
    starts, stop = program.starts, min(shape + steps, len(shapes.sizes))
    while shape < stop:
        size, offset = int(shapes.sizes[shape]), shapes.offsets[shape]
        path[size - 1], fits = offset, True
        for row in range(starts[0, size], starts[0, size + 1]):
            counter, new, same, fewer = program.updates[row]
            cells = clear[counter, first_word + (offset >> 6) :]
            alive = _update(planes[new], planes[same], planes[fewer], cells, offset & 63)
            if counter == _UNUSABLE_COUNTER and not alive:
                fits = False
                break
        if not fits:
            shape = shapes.ends[shape]
            continue
        shape += 1
        hits = ONES
        for row in range(starts[1, size], starts[1, size + 1]):
            plane, flip = program.tests[row]
            if hits != ONES:
                # The result alternates between two planes, since loops in place do not vectorize.
                result = len(planes) - 1 if hits == HITS else HITS
                _test(planes[result], planes[hits], planes[plane], flip)
                plane = result
            hits = plane
        count = 0
        for row in range(starts[2, size], starts[2, size + 1]):
            count = _count_both(planes[hits], planes[program.reports[row, 0]])
            totals[row] += count
        while selected < len(selection.ranks) and selection.ranks[selected] < found + count:
            position = 64 * first_word + _nth_bit(planes[hits], selection.ranks[selected] - found)
            for index in range(size):
                selection.nodes[selected, index] = position + path[index]
            selected += 1
        found += count
    return shape, found, selected
