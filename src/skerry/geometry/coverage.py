"""The exact share of each cell that a polygon covers.

Each side is cut at the lines between cells. A piece that goes down by `fall` covers that much of
every cell to its east, and less of its own. Over a closed ring those add up to the share inside it,
as in a font's rasterizer. So the time grows with the outlines, and not with the cells inside them.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int64s
from skerry.runtime.kernels import entry, kernel

_ON_A_LINE = 1e-7  # In cells. A corner so near to a line between cells was meant to be on it.
_DECIMALS = 11  # A share is rounded to these, so that a whole cell's is exactly 1.


class Coverage(NamedTuple):
    """Zone `zones[i]` covers `shares[i]` of each flat cell from `starts[i]` to `stops[i]`."""

    zones: Annotated[Int64s, "runs"]
    starts: Annotated[Int64s, "runs"]
    stops: Annotated[Int64s, "runs"]
    shares: Annotated[Floats, "runs"]

    def sums(self, values: Array, zone_count: int) -> Array:
        """Return each zone's sum over a map, in which a cell counts by its share."""
        sums = np.zeros(zone_count)
        _add_up(self, np.ascontiguousarray(values, float).ravel(), sums)
        return sums

    def by_cell(self) -> tuple[Array, Array, Array]:
        """Return a zone, a flat cell and a share for each cell that a zone covers any of."""
        counts = self.stops - self.starts
        runs = np.repeat(np.arange(len(counts)), counts)
        cells = np.arange(len(runs)) + (self.stops - np.cumsum(counts))[runs]
        return self.zones[runs], cells, self.shares[runs]


class _Pieces(NamedTuple):
    """Pieces of sides, each in one cell. A key is the zone's number and then the flat cell."""

    keys: Annotated[Int64s, "pieces"]
    falls: Annotated[Floats, "pieces"]
    own_shares: Annotated[Floats, "pieces"]


@entry("sums")
def _add_up(coverage: Coverage, values: Floats, sums: Floats) -> None:
    for run in range(len(coverage.zones)):
        total = 0.0
        for cell in range(coverage.starts[run], coverage.stops[run]):
            total += values[cell]
        sums[coverage.zones[run]] += total * coverage.shares[run]


@kernel
def _put(pieces: _Pieces, count: int, key: int, fall: float, own_share: float) -> int:
    """Count a piece, and store it if there is room. A first pass with no room only counts."""
    if count < len(pieces.keys):
        pieces.keys[count] = key
        pieces.falls[count] = fall
        pieces.own_shares[count] = own_share
    return count + 1


@kernel
def _cut_in_row(
    pieces: _Pieces, count: int, row_key: int, cols: int, west: float, east: float, fall: float
) -> int:
    """Cut the part of a side that is in one row. What is west of the map covers the whole row."""
    if east <= 0 or west >= cols:
        return _put(pieces, count, row_key + (0 if east <= 0 else cols), fall, fall)
    if east == west:
        col = math.floor(west)
        return _put(pieces, count, row_key + col, fall, fall * (col + 1 - west))
    slope = fall / (east - west)
    if west < 0:
        count = _put(pieces, count, row_key, -west * slope, -west * slope)
    if east > cols:
        count = _put(pieces, count, row_key + cols, (east - cols) * slope, 0.0)
    for col in range(math.floor(max(west, 0.0)), math.ceil(min(east, float(cols)))):
        left = max(west, float(col))
        right = min(east, col + 1.0)
        part = (right - left) * slope
        count = _put(pieces, count, row_key + col, part, part * (col + 1 - (left + right) / 2))
    return count


@entry("pieces")
def _cut_sides(
    sides: Annotated[FloatMatrix, "sides", 4],
    zones: Annotated[Int64s, "sides"],
    shape: tuple[int, int],
    pieces: _Pieces,
) -> int:
    """Cut sides at the lines between cells, and return how many pieces there are."""
    rows, cols = shape
    count = 0
    for side in range(len(sides)):
        x, y = sides[side, 0], sides[side, 1]
        down = sides[side, 3] - y
        top = max(min(y, sides[side, 3]), 0.0)
        bottom = min(max(y, sides[side, 3]), float(rows))
        if top >= bottom:
            continue
        slope = (sides[side, 2] - x) / down
        for row in range(math.floor(top), math.ceil(bottom)):
            upper = max(top, float(row))
            lower = min(bottom, row + 1.0)
            first = x + (upper - y) * slope
            last = x + (lower - y) * slope
            row_key = (zones[side] * rows + row) * (cols + 1)
            fall = math.copysign(lower - upper, down)
            count = _cut_in_row(
                pieces, count, row_key, cols, min(first, last), max(first, last), fall
            )
    return count


def _empty_pieces(count: int) -> _Pieces:
    return _Pieces(np.empty(count, np.int64), np.empty(count), np.empty(count))


@entry("runs")
def _sweep(pieces: _Pieces, order: Int64s, shape: tuple[int, int], runs: Coverage) -> int:
    """Go east along each zone's rows, with a run for each cut cell and each stretch between."""
    rows, cols = shape
    count = 0
    cover = own_share = fall = 0.0
    for place in range(len(order)):
        key = pieces.keys[order[place]]
        own_share += pieces.own_shares[order[place]]
        fall += pieces.falls[order[place]]
        following = pieces.keys[order[place + 1]] if place + 1 < len(order) else -1
        if following == key:
            continue
        line, col = divmod(key, cols + 1)
        zone, row = divmod(line, rows)
        is_last = following // (cols + 1) != line
        stop = col + 1 if is_last else col + following - key
        for first, end, share in ((col, col + 1, cover + own_share), (col + 1, stop, cover + fall)):
            if first < min(end, cols):
                runs.zones[count] = zone
                runs.starts[count] = row * cols + first
                runs.stops[count] = row * cols + min(end, cols)
                runs.shares[count] = abs(share)
                count += 1
        cover = 0.0 if is_last else cover + fall
        own_share = fall = 0.0
    return count


def coverage_of(starts: Array, ends: Array, zones: Array, shape: tuple[int, int]) -> Coverage:
    """Return how zones cover a map, from their sides as (col, row) from the map's corner.

    All of a zone's sides must have it on the same hand.
    """
    sides = np.concatenate([starts, ends], axis=1)
    lines = np.rint(sides)
    sides = np.where(np.abs(sides - lines) < _ON_A_LINE, lines, sides)
    zones = np.ascontiguousarray(zones, np.int64)
    pieces = _empty_pieces(_cut_sides(sides, zones, shape, _empty_pieces(0)))
    _cut_sides(sides, zones, shape, pieces)
    room = 2 * len(pieces.keys)
    runs = Coverage(*(np.empty(room, kind) for kind in ("i8", "i8", "i8", "f8")))
    count = _sweep(pieces, np.argsort(pieces.keys, kind="stable"), shape, runs)
    shares = runs.shares[:count].round(_DECIMALS)
    kept = np.flatnonzero(shares)
    return Coverage(runs.zones[kept], runs.starts[kept], runs.stops[kept], shares[kept])
