"""One strip of rows as bits, and its runs of land joined into pieces of islands."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.graph.union_find import number_sets, singletons, unite
from skerry.labeling.bit_rows import (
    SPARE_PLACES,
    Ranks,
    bits_through,
    empty_cols,
    empty_ranks,
    list_word,
    rank_word,
)
from skerry.runtime.arrays import Array, Bools, ByteMatrix, Int32Matrix, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit, nonzero_bits, shift_down


class Changes(NamedTuple):
    """Where a strip's land changes. Most of a real map is open sea or inland."""

    busy: Array  # A bit for each word in which a row changes, or differs from a row beside it.
    row_starts: Array  # How many runs come before each row.
    tops: int  # How many land cells have none above them.


class Strip(NamedTuple):
    """Whole rows of a map, 64 cells to a word. Every row ends in at least one spare 0 bit."""

    top: int
    width: int
    land: Array
    barrier: Array  # No rows where the strip has no barrier.
    nodata: Array  # Likewise. It leaves out barriers, and an image's transparent ground.
    values_seen: frozenset[Any] = frozenset()  # See `LandMasks`.
    numbers: Array | None = None  # Each cell's island from 1, where the islands are given.
    changes: Changes | None = None  # For a task that needs them twice.


class Runs(NamedTuple):
    """Runs of land in reading order. Row r has those from `row_starts[r]` to the next row's."""

    row_starts: Int64s
    starts: Annotated[Int32s, "runs"]
    stops: Annotated[Int32s, "runs"]
    labels: Annotated[Int32s, "runs"]

    def rows(self) -> Array:
        """Return each run's row."""
        return np.repeat(np.arange(len(self.row_starts) - 1), np.diff(self.row_starts))


class Neighbourhood(NamedTuple):
    """Which cells are neighbours, beside those that share a side."""

    diagonal: bool
    wrap: bool


@entry("words")
def _pack(octets: Annotated[ByteMatrix, "rows"], words: Annotated[Int64Matrix, "rows"]) -> None:
    """Set bit `col % 64` of word `col // 64` for each byte that is not 0."""
    whole = words.shape[1] - 1
    for row in range(len(words)):
        cells = octets[row]
        packed = words[row]
        last = 0
        for index in range(whole):
            packed[index] = nonzero_bits(cells, 64 * index)
        for col in range(64 * whole, len(cells)):
            last |= bit(col & 63) * int(cells[col] != 0)
        packed[whole] = last


def room_for(shape: tuple[int, ...]) -> Array:
    return np.empty((shape[0], shape[1] // 64 + 1), np.int64)


def pack(mask: Array | None, room: Array | None = None) -> Array:
    """Return a boolean block as rows of words, in the room that is given or in new."""
    if mask is None:
        return np.zeros((0, 0), np.int64)
    octets = np.ascontiguousarray(mask).view(np.uint8)
    words = room_for(mask.shape) if room is None else room
    _pack(octets, words)
    return words


def unpack(words: Array, width: int) -> Array:
    """Return rows of words as a boolean block."""
    octets = words.astype("<i8", copy=False).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little").view(bool)


@kernel
def is_set(words: Array, row: int, col: int) -> bool:
    return bool(words[row, col >> 6] & bit(col & 63))


@kernel
def shift_east(word: int, word_before: int) -> int:
    """Return the word whose every bit is that of its western neighbour."""
    moved: int = (word << 1) | shift_down(word_before, 63)
    return moved


@kernel
def east_at(words: Array, index: int) -> int:
    """Return one word of a row that has moved a cell to the east."""
    return shift_east(words[np.uint64(index)], words[np.uint64(index - 1)] if index else 0)


@kernel
def run_starts_at(words: Array, index: int) -> int:
    """Return the bits of a row's word at which a run begins."""
    return int(words[np.uint64(index)] & ~east_at(words, index))


@entry("flags", "busy", "row_starts")
def _find_changes(
    land: Int64Matrix, blank_row: Int64s, flags: ByteMatrix, busy: Int64Matrix, row_starts: Int64s
) -> int:
    marks = flags[0]
    tops = 0
    for row in range(len(land)):
        words = land[row]
        above = land[row - 1] if row else blank_row
        below = land[row + 1] if row + 1 < len(land) else blank_row
        marks[0] = (words[0] | above[0] | below[0]) != 0
        runs = count_bits(words[0] & ~(words[0] << 1))
        tops += count_bits(words[0] & ~above[0])
        here = words[1:]
        over = above[1:]
        under = below[1:]
        later = marks[1:]
        for index in range(len(here)):
            word = here[index]
            uniform = words[index] >> 63
            changes = (word ^ uniform) | (over[index] ^ word) | (under[index] ^ word)
            later[index] = (changes | (uniform ^ (above[index] >> 63))) != 0
            runs += count_bits(word & ~shift_east(word, words[index]))
            tops += count_bits(word & ~over[index])
        row_starts[row + 1] = row_starts[row] + runs
        for index in range(busy.shape[1]):
            busy[row, index] = nonzero_bits(marks, 64 * index)
    return tops


def changes_in(land: Array) -> Changes:
    busy = np.empty((len(land), -(-land.shape[1] // 64)), np.int64)
    row_starts = np.zeros(len(land) + 1, np.int64)
    flags = np.zeros((1, 64 * busy.shape[1]), np.uint8)
    return Changes(
        busy, row_starts, _find_changes(land, np.zeros_like(land[0]), flags, busy, row_starts)
    )


@kernel
def next_busy(busy: Array, row: int, block: int, waiting: int) -> tuple[int, int]:
    """Return the next block of 64 words with busy ones left, and their bits: 0 at the end."""
    while not waiting and block + 1 < busy.shape[1]:
        block += 1
        waiting = busy[row, np.uint64(block)]
    return block, waiting


class _Contacts(NamedTuple):
    """Where a row's runs first touch those above, and the beginnings of both rows' runs."""

    cols: Int32s
    lower: Ranks
    upper: Ranks


@entry("runs", "contacts")
def _trace_runs(
    land: Annotated[Int64Matrix, "rows", "words"],
    blank_row: Annotated[Int64s, "words"],
    busy: Annotated[Int64Matrix, "rows"],
    runs: Runs,
    contacts: _Contacts,
    diagonal: bool,
) -> None:
    """Record the runs, and unite each with those that it touches in the row above.

    Where two runs touch, one of them begins. So only the bits at which a run begins are tried,
    and counting the beginnings so far tells which two runs those are.
    """
    for row in range(len(land)):
        run = stopped = runs.row_starts[row]
        upper_run = runs.row_starts[max(row - 1, 0)]
        count = 0
        words = land[row]
        above = land[row - 1] if row else blank_row
        block, waiting = next_busy(busy, row, -1, 0)
        while waiting:
            index = 64 * block + lowest_bit(waiting)
            block, waiting = next_busy(busy, row, block, waiting & (waiting - 1))
            word = words[np.uint64(index)]
            upper = above[np.uint64(index)]
            east = east_at(words, index)
            upper_east = east_at(above, index)
            starts = word & ~east
            upper_starts = upper & ~upper_east
            touching = (starts & upper) | (upper_starts & word)
            if diagonal:
                touching |= (starts & upper_east) | (upper_starts & east)
            count = list_word(contacts.cols, count, index, touching)
            upper_run = rank_word(contacts.upper, upper_run, index, upper_starts)
            rank_word(contacts.lower, run, index, starts)
            run = list_word(runs.starts, run, index, starts)
            stopped = list_word(runs.stops, stopped, index, east & ~word)
        for col in contacts.cols[:count]:
            lower_one = bits_through(contacts.lower, col) - 1
            unite(runs.labels, lower_one, bits_through(contacts.upper, col) - 1)


@entry("runs")
def _unite_across_wrap(land: Int64Matrix, width: int, runs: Runs, diagonal: bool) -> None:
    """Unite runs that touch across the map's east and west edges."""
    reach = 1 if diagonal else 0
    for row in range(len(land)):
        if is_set(land, row, 0):
            for other in range(max(row - reach, 0), min(row + reach + 1, len(land))):
                if is_set(land, other, width - 1):
                    unite(runs.labels, runs.row_starts[row], runs.row_starts[other + 1] - 1)


def _runs_of_numbers(numbers: Array) -> Runs:
    rows, edges = np.nonzero(np.diff(numbers, axis=1, prepend=0, append=0))
    width = numbers.shape[1]
    labels = np.where(edges < width, numbers[rows, np.minimum(edges, width - 1)], 0)
    firsts = np.flatnonzero(labels)
    columns = edges[firsts], edges[firsts + 1], labels[firsts] - 1
    row_starts = np.searchsorted(rows[firsts], np.arange(len(numbers) + 1))
    return Runs(row_starts, *(column.astype(np.int32) for column in columns))


def find_runs(strip: Strip, neighbourhood: Neighbourhood) -> tuple[Runs, int]:
    """Return a strip's runs, labelled from 0 by piece in reading order, and the piece count.

    Where the islands are given, each is one piece, and runs of two islands may abut.
    """
    if strip.numbers is not None:
        return _runs_of_numbers(strip.numbers), int(strip.numbers.max())
    land = strip.land
    busy, row_starts, _ = strip.changes or changes_in(land)
    count = int(row_starts[-1])
    room = count + SPARE_PLACES
    runs = Runs(row_starts, np.empty(room, np.int32), np.empty(room, np.int32), singletons(room))
    words = land.shape[1]
    contacts = _Contacts(empty_cols(words), empty_ranks(words), empty_ranks(words))
    _trace_runs(land, np.zeros_like(land[0]), busy, runs, contacts, neighbourhood.diagonal)
    runs = Runs(row_starts, *(column[:count] for column in runs[1:]))
    if neighbourhood.wrap:
        _unite_across_wrap(land, strip.width, runs, neighbourhood.diagonal)
    return runs, number_sets(runs.labels)


@entry("canvas")
def _paint(runs: Runs, colours: Int32s, canvas: Int32Matrix, scale: int, skipped: int) -> None:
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
    canvas = np.zeros((-(-rows // scale), -(-width // scale)), np.int32)
    _paint(runs, colours, canvas, scale, skipped)
    return canvas


@entry("cell_counts")
def _add_lengths(runs: Runs, cell_counts: Int64s) -> None:
    for run in range(len(runs.labels)):
        cell_counts[np.uint32(runs.labels[run])] += runs.stops[run] - runs.starts[run]


def count_cells(runs: Runs, pieces: int) -> Array:
    """Return the cells in each piece."""
    cell_counts = np.zeros(pieces, np.int64)
    _add_lengths(runs, cell_counts)
    return cell_counts


@entry("land")
def clear_runs(land: Int64Matrix, runs: Runs, cleared: Bools) -> None:
    """Turn the marked runs into water."""
    for row in range(len(land)):
        for run in range(runs.row_starts[row], runs.row_starts[row + 1]):
            if cleared[run]:
                for col in range(runs.starts[run], runs.stops[run]):
                    land[row, col >> 6] &= ~bit(col & 63)
