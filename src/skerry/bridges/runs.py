"""One strip of rows as bits, and its runs of land joined into pieces of islands."""

from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.sets import number_sets, singletons, unite
from skerry.grid import Array
from skerry.jit import bit, count_bits, kernel, lowest_bit, nonzero_bits, shift_down, sized


class Strip(NamedTuple):
    """Whole rows of a map, 64 cells to a word. Every row ends in at least one spare 0 bit."""

    top: int
    width: int
    land: Array
    barrier: Array  # No rows where the strip has no barrier.
    evidence: frozenset[Any] = frozenset()


class Runs(NamedTuple):
    """Runs of land in reading order. Row r has those from `row_starts[r]` to the next row's."""

    row_starts: Array
    starts: Array
    stops: Array
    labels: Array

    def rows(self) -> Array:
        """Return each run's row."""
        return np.repeat(np.arange(len(self.row_starts) - 1), np.diff(self.row_starts))


class Touch(NamedTuple):
    """Which cells are neighbours, beside those that share a side."""

    diagonal: bool
    wrap: bool


@kernel
def _pack(octets: Array, words: Array) -> None:
    whole = words.shape[1] - 1
    for row in range(len(words)):
        cells, packed, last = octets[row], words[row], 0
        for index in range(whole):
            packed[index] = nonzero_bits(cells, 64 * index)
        for col in range(64 * whole, len(cells)):
            last |= bit(col & 63) * int(cells[col] != 0)
        packed[whole] = last


def pack(mask: Array | None) -> Array:
    """Return a boolean block as rows of words."""
    if mask is None:
        return np.zeros((0, 0), np.int64)
    octets = np.ascontiguousarray(mask).view(np.uint8)
    octets.flags.writeable = False  # So that the kernel is compiled for one kind of array.
    words = np.empty((len(mask), mask.shape[1] // 64 + 1), np.int64)
    sized(_pack, words.size + 32 * len(words))(octets, words)
    return words


def unpack(words: Array, width: int) -> Array:
    """Return rows of words as a boolean block."""
    octets = words.astype("<i8", copy=False).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little").view(bool)


@kernel
def is_set(words: Array, row: int, col: int) -> bool:
    return bool(words[row, col >> 6] & bit(col & 63))


@kernel
def moved_east(word: int, word_before: int) -> int:
    """Return the word whose every bit is that of its western neighbour."""
    moved: int = (word << 1) | shift_down(word_before, 63)
    return moved


@kernel
def runs_begun(run_starts: int, place: int) -> int:
    """Return how many of a word's runs begin at or before a bit."""
    return count_bits(run_starts << (63 - place))


@kernel
def past_the_calm(words: Array, above: Array, below: Array, index: int) -> int:
    """Return the first word from `index` at which a row changes, or differs from those beside it.

    Most of a real map is open sea or inland. The last word always counts as a change.
    """
    calm = words[index - 1] >> 63 if index else 0
    if index and above[index - 1] >> 63 != calm:
        return index  # A run above may begin just here.
    words, above, below, count = words[index:], above[index:], below[index:], 0
    while count < len(words) - 1 and not (
        (words[count] ^ calm) | (above[count] ^ calm) | (below[count] ^ calm)
    ):
        count += 1
    return index + count


@kernel
def _count_runs(land: Array, row_starts: Array) -> None:
    for row in range(len(land)):
        words = land[row]
        count = count_bits(words[0] & ~(words[0] << 1))
        later = words[1:]
        for index in range(len(later)):
            count += count_bits(later[index] & ~moved_east(later[index], words[index]))
        row_starts[row + 1] = row_starts[row] + count


@kernel
def _trace_runs(land: Array, sea: Array, runs: Runs, diagonal: bool) -> None:
    """Record the runs, and unite each with those that it touches in the row above.

    Where two runs touch, one of them begins. So only the bits at which a run begins are tried,
    and counting the beginnings so far tells which two runs those are.
    """
    for row in range(len(land)):
        run = stopped = runs.row_starts[row]
        upper_run = runs.row_starts[max(row - 1, 0)]
        words, above = land[row], land[row - 1] if row else sea
        index = 0
        while index < len(words):
            index = past_the_calm(words, above, above, index)
            word, upper = words[index], above[index]
            east = moved_east(word, words[index - 1] if index else 0)
            upper_east = moved_east(upper, above[index - 1] if index else 0)
            starts, upper_starts = word & ~east, upper & ~upper_east
            contacts = (starts & upper) | (upper_starts & word)
            if diagonal:
                contacts |= (starts & upper_east) | (upper_starts & east)
            while contacts:
                place = lowest_bit(contacts)
                contacts &= contacts - 1
                lower_one = run + runs_begun(starts, place) - 1
                unite(runs.labels, lower_one, upper_run + runs_begun(upper_starts, place) - 1)
            upper_run += count_bits(upper_starts)
            run = _record_columns(starts, 64 * index, runs.starts, run)
            stopped = _record_columns(east & ~word, 64 * index, runs.stops, stopped)
            index += 1


@kernel
def _record_columns(word: int, first_col: int, columns: Array, count: int) -> int:
    while word:
        columns[count] = first_col + lowest_bit(word)
        word &= word - 1
        count += 1
    return count


@kernel
def _unite_around(land: Array, width: int, runs: Runs, diagonal: bool) -> None:
    """Unite runs that touch across the map's east and west edges."""
    reach = 1 if diagonal else 0
    for row in range(len(land)):
        if is_set(land, row, 0):
            for other in range(max(row - reach, 0), min(row + reach + 1, len(land))):
                if is_set(land, other, width - 1):
                    unite(runs.labels, runs.row_starts[row], runs.row_starts[other + 1] - 1)


def find_runs(strip: Strip, touch: Touch) -> tuple[Runs, int]:
    """Return a strip's runs, labelled from 0 by piece in reading order, and the piece count."""
    land = strip.land
    row_starts = np.zeros(len(land) + 1, np.int64)
    sized(_count_runs, land.size)(land, row_starts)
    count = int(row_starts[-1])
    runs = Runs(row_starts, np.empty(count, np.int32), np.empty(count, np.int32), singletons(count))
    sized(_trace_runs, 3 * (land.size + count))(land, np.zeros_like(land[0]), runs, touch.diagonal)
    if touch.wrap:
        sized(_unite_around, len(land))(land, strip.width, runs, touch.diagonal)
    return runs, number_sets(runs.labels)


@kernel
def _paint(runs: Runs, colours: Array, canvas: Array, scale: int, skipped: int) -> None:
    for row in range(len(runs.row_starts) - 1):
        line = canvas[(row + skipped) // scale]
        for run in range(runs.row_starts[row], runs.row_starts[row + 1]):
            cells = line[runs.starts[run] // scale : (runs.stops[run] - 1) // scale + 1]
            colour = colours[run]
            for index in range(len(cells)):
                cells[index] = colour


def paint(runs: Runs, colours: Array, width: int, scale: int = 1, skipped: int = 0) -> Array:
    """Return a block that is 0 but for each run's colour, with `scale` cells a side to a pixel.

    The first pixel row begins `skipped` rows above the runs.
    """
    rows = len(runs.row_starts) - 1 + skipped
    canvas = np.zeros((-(-rows // scale), -(-width // scale)), colours.dtype)
    sized(_paint, len(colours) + canvas.size // 16)(runs, colours, canvas, scale, skipped)
    return canvas


@kernel
def _add_lengths(runs: Runs, cell_counts: Array) -> None:
    for run in range(len(runs.labels)):
        cell_counts[runs.labels[run]] += runs.stops[run] - runs.starts[run]


def count_cells(runs: Runs, pieces: int) -> Array:
    """Return the cells in each piece."""
    cell_counts = np.zeros(pieces, np.int64)
    sized(_add_lengths, len(runs.labels))(runs, cell_counts)
    return cell_counts
