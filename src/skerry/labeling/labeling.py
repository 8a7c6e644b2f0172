"""A map whose islands are numbered, and the later passes over its strips."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from skerry.labeling.labeler import Collector, StripLabeler
from skerry.labeling.runs import (
    Neighbourhood,
    Runs,
    Strip,
    clear_runs,
    find_runs,
    pack,
    paint,
    unpack,
)
from skerry.labeling.strips import Strips
from skerry.model.land import confirm_guess
from skerry.model.metric import Metric
from skerry.model.polygons import Outlines
from skerry.runtime.arrays import Array

WATER = 0
LAND = 1
BARRIER = 2


@dataclass(frozen=True)
class Labeling:
    """Strips, with the island (from 0) that each piece of each strip belongs to."""

    strips: Strips
    metric: Metric
    neighbourhood: Neighbourhood
    cell_counts: Array
    piece_islands: list[Array]
    has_nodata: bool
    is_given: bool = False  # Whether ids or polygons gave the islands, which may then touch.
    ids: Array | None = None  # The user's names for the islands, in rising order.
    outlines: Outlines | None = None  # If the islands are polygons, which the cells only draw.
    border: int = 0  # In so many outer rows and columns, all water is barrier.

    @property
    def count(self) -> int:
        return len(self.cell_counts)

    def runs(self) -> Iterator[tuple[int, Runs]]:
        """Yield each strip's top row and its runs, labelled by island."""
        return self.strips.map(partial(_island_runs, self.neighbourhood), self.piece_islands)

    def all_runs(self) -> Runs:
        """Return the runs of the whole map: memory in proportion to its shores."""
        parts = [runs for _, runs in self.runs()]
        per_row = np.concatenate([[0], *(np.diff(part.row_starts) for part in parts)])
        columns = zip(*(part[1:] for part in parts), strict=True)
        return Runs(np.cumsum(per_row), *map(np.concatenate, columns))

    def labels(self) -> Any:
        """Return the map of island numbers, from 1."""
        return self.strips.assemble(
            partial(_label, self.neighbourhood), np.int32, self.piece_islands
        )

    def barriers(self) -> Array:
        return np.asarray(self.strips.assemble(barrier_cells, bool))

    def label_blocks(self) -> Iterator[Array]:
        return self.strips.map(partial(_label, self.neighbourhood), self.piece_islands)

    def overview(self, colours: Array, scale: int) -> Array:
        """Return a small map of each island's colour, with 0 for water and -1 for barriers.

        A pixel covers `scale` cells a side, and shows land if any of them is land.
        """
        rows, cols = self.metric.shape
        canvas = np.zeros((-(-rows // scale), -(-cols // scale)), np.int32)
        by_piece = [colours[islands].astype(np.int32) for islands in self.piece_islands]
        for row, block in self.strips.map(partial(_shrink, self.neighbourhood, scale), by_piece):
            window = canvas[row : row + len(block)]
            np.copyto(window, block, where=(block > 0) | (window == 0))
        return canvas

    def strips_without(self, dropped: Array) -> Strips:
        """Return the strips with the marked islands turned into water."""
        by_piece = [dropped[islands] for islands in self.piece_islands]
        return self.strips.changed(partial(_clear_pieces, self.neighbourhood), by_piece)

    def with_barriers(self, barriers: Array) -> "Labeling":
        """Return the same islands, with other barriers, which are packed into words."""
        by_strip = [barriers[top:bottom] for top, bottom in self.strips.bounds]
        return replace(self, strips=self.strips.changed(_with_barrier, by_strip))

    def is_inside_border(self, rows: Array, cols: Array) -> Array:
        return inside_border(self.metric.shape, self.border, rows, cols)

    def by_strip(self, rows: Array) -> list[Array]:
        """Return, for each strip, the indices of the rows that lie in it."""
        order = np.argsort(rows, kind="stable")
        tops = [top for top, _ in self.strips.bounds[1:]]
        return np.split(order, np.searchsorted(rows[order], tops))

    def look_up(self, rows: Array, cols: Array) -> Array:
        """Return `WATER`, `LAND` or `BARRIER` for each cell."""
        shares = self.by_strip(rows)
        kinds = np.empty(len(rows), np.int8)
        cells = [(rows[share], cols[share]) for share in shares]
        for share, found in zip(shares, self.strips.map(_look_up, cells), strict=True):
            kinds[share] = found
        return kinds

    def first_nodata(self, rows: Array, cols: Array) -> tuple[int, int] | None:
        """Return the first of these cells that has no data. Later strips are then not read."""
        cells = [(rows[share], cols[share]) for share in self.by_strip(rows)]
        return next(filter(None, self.strips.map(_first_nodata, cells)), None)


def inside_border(shape: tuple[int, int], border: int, rows: Array, cols: Array) -> Array:
    inside: Array = (np.minimum(rows, shape[0] - 1 - rows) >= border) & (
        np.minimum(cols, shape[1] - 1 - cols) >= border
    )
    return inside


def with_border(shape: tuple[int, int], border: int, strip: Strip) -> Strip:
    """Make barriers of the water in the outer rows and columns."""
    rows, cols = np.ogrid[strip.top : strip.top + len(strip.land), : strip.width]
    wall = pack(~inside_border(shape, border, rows, cols)) & ~strip.land
    return strip._replace(barrier=wall | strip.barrier if len(strip.barrier) else wall)


def label_strips(
    strips: Strips, metric: Metric, neighbourhood: Neighbourhood, collector: Collector | None = None
) -> tuple[Labeling, Any]:
    """Number the islands in one pass. Return them, and what the collector found."""
    labeler = StripLabeler(metric.shape[1], neighbourhood, collector)
    summary = strips.reduce(labeler.summarize, labeler.merge)
    confirm_guess(summary.values_seen)
    piece_islands = np.split(summary.piece_islands, np.cumsum(summary.piece_counts[:-1], dtype=int))
    labeling = Labeling(
        strips, metric, neighbourhood, summary.cell_counts, piece_islands, summary.has_nodata
    )
    return labeling, summary.findings


def _island_runs(neighbourhood: Neighbourhood, strip: Strip, islands: Array) -> tuple[int, Runs]:
    runs, _ = find_runs(strip, neighbourhood)
    return strip.top, runs._replace(labels=islands[runs.labels])


def _label(neighbourhood: Neighbourhood, strip: Strip, islands: Array) -> Array:
    _, runs = _island_runs(neighbourhood, strip, islands)
    return paint(runs, runs.labels + 1, strip.width)


def _clear_pieces(neighbourhood: Neighbourhood, strip: Strip, cleared: Array) -> Strip:
    runs, _ = find_runs(strip, neighbourhood)
    land = strip.land.copy()
    clear_runs(land, runs, cleared[runs.labels])
    return strip._replace(land=land)


def _with_barrier(strip: Strip, barrier: Array) -> Strip:
    return strip._replace(barrier=barrier)


def _shrink(
    neighbourhood: Neighbourhood, scale: int, strip: Strip, colours: Array
) -> tuple[int, Array]:
    row, skipped = divmod(strip.top, scale)
    runs, _ = find_runs(strip, neighbourhood)
    block = paint(runs, colours[runs.labels], strip.width, scale, skipped)
    if len(strip.barrier):
        walls, _ = find_runs(strip._replace(land=strip.barrier, numbers=None), neighbourhood)
        marks = paint(walls, np.full_like(walls.labels, -1), strip.width, scale, skipped)
        block = np.where(block == 0, marks, block)
    return row, block


def _bits_at(words: Array, rows: Array, cols: Array) -> Array:
    bits: Array = (words[rows, cols >> 6] >> (cols & 63)) & 1 if len(words) else np.zeros_like(rows)
    return bits


def _look_up(strip: Strip, cells: tuple[Array, Array]) -> Array:
    rows, cols = cells[0] - strip.top, cells[1]
    kinds: Array = LAND * _bits_at(strip.land, rows, cols)
    kinds += BARRIER * _bits_at(strip.barrier, rows, cols)
    return kinds


def _first_nodata(strip: Strip, cells: tuple[Array, Array]) -> tuple[int, int] | None:
    found = np.flatnonzero(_bits_at(strip.nodata, cells[0] - strip.top, cells[1]))
    return (int(cells[0][found[0]]), int(cells[1][found[0]])) if len(found) else None


def barrier_cells(strip: Strip) -> Array:
    """Return a strip's barriers as a boolean block."""
    if len(strip.barrier):
        return unpack(strip.barrier, strip.width)
    return np.zeros((len(strip.land), strip.width), bool)
