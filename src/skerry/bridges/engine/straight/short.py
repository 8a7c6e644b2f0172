"""The shortest bridges of a crowded strip, found on whole words of bits.

Where islands are many, bridges of a few cells join nearly all of them. Each gap's bridges come in
order, so they go straight into the forest. Only the longer ones need to be listed and sorted.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.forest import Growing, lead_to_roots, offer
from skerry.labeling.runs import Runs, Strip, runs_begun, shift_east
from skerry.runtime.arrays import Array, Int32Matrix, Int64Matrix
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit

LONGEST_GAP = 3
# The rows of a list of bridges. The last has the places of those that are worth offering.
_A, _B, _COL, _IS_UPRIGHT, _USEFUL = range(5)


class Shadows(NamedTuple):
    """A strip's land, smeared by some cells downward, upward and to the east."""

    down: Annotated[Int64Matrix, "rows", "words"]
    up: Annotated[Int64Matrix, "rows", "words"]
    east: Annotated[Int64Matrix, "rows", "words"]


class _Gap(NamedTuple):
    """The cells at which a bridge over so many cells ends, from above and from the west."""

    cells: int
    length: float
    from_above: Annotated[Int64Matrix, "rows", "words"]
    from_west: Annotated[Int64Matrix, "rows", "words"]


def _moved_down(words: Array, rows: int) -> Array:
    moved = np.zeros_like(words)
    moved[rows:] = words[: max(len(words) - rows, 0)]
    return moved


def _moved_east(words: Array, cells: int) -> Array:
    unsigned = words.view(np.uint64)
    moved = unsigned << cells
    moved[:, 1:] |= unsigned[:, :-1] >> (64 - cells)
    result: Array = moved.view(np.int64)
    return result


def shadows_of(land: Array, cells: int) -> Shadows:
    down, up, east = (land.copy() for _ in range(3)) if cells else (land, land, land)
    for step in range(1, cells + 1):
        down[step:] |= land[:-step]
        up[:-step] |= land[step:]
        east |= _moved_east(land, step)
    return Shadows(down, up, east)


def _gaps(strip: Strip, lengths: Array) -> Iterator[_Gap]:
    land = strip.land
    solid = land | strip.barrier if len(strip.barrier) else land
    open_above, open_west = land.copy(), land.copy()
    for cells, length in enumerate(lengths.tolist(), 1):
        open_above &= ~_moved_down(solid, cells)
        open_west &= ~_moved_east(solid, cells)
        if length < np.inf:
            from_above = open_above & _moved_down(land, cells + 1)
            yield _Gap(cells, length, from_above, open_west & _moved_east(land, cells + 1))


@kernel
def _run_starts(words: Array, index: int) -> int:
    return int(words[index] & ~shift_east(words[index], words[index - 1] if index else 0))


@entry("listed", "forest")
def _join_over(
    gap: _Gap,
    land: Int64Matrix,
    top: int,
    width: int,
    runs: Runs,
    listed: Annotated[Int32Matrix, 5],
    forest: Growing,
) -> None:
    """List each row's bridges by their end cells, and offer those whose islands were apart."""
    lead_to_roots(forest.parents)
    parents = forest.parents[len(forest.terminals) :]
    for row in range(len(land)):
        upper_row = max(row - gap.cells - 1, 0)
        words, upper = land[row], land[upper_row]
        run, upper_run = runs.row_starts[row], runs.row_starts[upper_row]
        count = 0
        for index in range(len(words)):
            starts, upper_starts = _run_starts(words, index), _run_starts(upper, index)
            from_above, from_west = gap.from_above[row, index], gap.from_west[row, index]
            left = from_above
            at = count
            while left:
                place = lowest_bit(left)
                left &= left - 1
                slot = np.uint64(at + count_bits(from_west & (bit(place) - 1)))
                other = np.uint64(upper_run + runs_begun(upper_starts, place) - 1)
                listed[_A, slot] = runs.labels[other]
                listed[_B, slot] = runs.labels[np.uint64(run + runs_begun(starts, place) - 1)]
                listed[_COL, slot] = 64 * index + place
                listed[_IS_UPRIGHT, slot] = 1
                at += 1
            left = from_west
            while left:
                place = lowest_bit(left)
                left &= left - 1
                slot = np.uint64(count + runs_begun(from_above, place))
                own = run + runs_begun(starts, place) - 1
                listed[_A, slot] = runs.labels[np.uint64(own - 1)]
                listed[_B, slot] = runs.labels[np.uint64(own)]
                listed[_COL, slot] = 64 * index + place
                listed[_IS_UPRIGHT, slot] = 0
                count += 1
            count += count_bits(from_above)
            run += count_bits(starts)
            upper_run += count_bits(upper_starts)
        kept = listed[_USEFUL]
        useful = 0
        for index in range(count):
            kept[np.uint64(useful)] = index
            a, b = np.uint32(listed[_A, index]), np.uint32(listed[_B, index])
            useful += int(parents[a] != parents[b])
        for index in range(useful):
            slot = np.uint64(kept[index])
            end = (top + row) * width + int(listed[_COL, slot])
            start = end - (gap.cells + 1) * (width if listed[_IS_UPRIGHT, slot] else 1)
            offer(forest, listed[_A, slot], listed[_B, slot], gap.length, start, end)


def join_over_short_gaps(strip: Strip, runs: Runs, lengths: Array, forest: Growing) -> None:
    """`lengths` has that of a bridge over 1, 2 and 3 cells, or infinity where none is allowed."""
    listed = np.empty((5, 2 * strip.width), np.int32)
    for gap in _gaps(strip, lengths):
        _join_over(gap, strip.land, strip.top, strip.width, runs, listed, forest)
