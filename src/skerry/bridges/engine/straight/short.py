"""The shortest bridges of a crowded strip, found on whole words of bits.

Where islands are many, bridges of a few cells join nearly all of them. Each gap's bridges come in
order, so they go straight into the forest. Only the longer ones need to be listed and sorted.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.straight.row_ends import (
    RowEnds,
    empty_row_ends,
    island_at,
    place_of_front,
    place_of_top,
)
from skerry.graph.forest import Growing, lead_to_roots, offer
from skerry.labeling.bit_rows import Ranks, add_word, bits_through, empty_ranks, rank_word
from skerry.labeling.runs import Runs, Strip, run_starts_at
from skerry.runtime.arrays import Array, Int32Matrix, Int64Matrix
from skerry.runtime.kernels import entry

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


@entry("ends", "upper_starts", "listed", "forest")
def _join_over(
    gap: _Gap,
    land: Int64Matrix,
    top: int,
    width: int,
    runs: Runs,
    ends: RowEnds,
    upper_starts: Ranks,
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
        tops = fronts = 0
        for index in range(len(words)):
            run = rank_word(ends.run_starts, run, index, run_starts_at(words, index))
            upper_run = rank_word(upper_starts, upper_run, index, run_starts_at(upper, index))
            tops = add_word(ends.tops, tops, index, gap.from_above[row, index])
            fronts = add_word(ends.fronts, fronts, index, gap.from_west[row, index])
        for index in range(tops):
            col = ends.tops.cols[index]
            slot = np.uint64(place_of_top(ends, index))
            listed[_A, slot] = island_at(runs, upper_starts, col)
            listed[_B, slot] = island_at(runs, ends.run_starts, col)
            listed[_COL, slot] = col
            listed[_IS_UPRIGHT, slot] = 1
        for index in range(fronts):
            col = ends.fronts.cols[index]
            slot = np.uint64(place_of_front(ends, index))
            own_run = bits_through(ends.run_starts, col) - 1
            listed[_A, slot] = runs.labels[np.uint64(own_run - 1)]
            listed[_B, slot] = runs.labels[np.uint64(own_run)]
            listed[_COL, slot] = col
            listed[_IS_UPRIGHT, slot] = 0
        count = tops + fronts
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
    ends = empty_row_ends(strip.land.shape[1])
    upper_starts = empty_ranks(strip.land.shape[1])
    for gap in _gaps(strip, lengths):
        _join_over(
            gap, strip.land, strip.top, strip.width, runs, ends, upper_starts, listed, forest
        )
