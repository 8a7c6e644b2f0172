"""A map whose islands are numbered, and the later passes over its strips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skerry.bridges.links import Links
from skerry.bridges.runs import Runs, Strip, Touch, find_runs, pack, paint, unpack
from skerry.bridges.strips import Strips
from skerry.bridges.summary import Spanning, Survey
from skerry.grid import Array
from skerry.jit import expect
from skerry.land import confirm_guess
from skerry.ruler import Ruler

WATER, LAND, BARRIER = 0, 1, 2
_CELLS_A_STEP = 4


@dataclass(frozen=True)
class Archipelago:
    """Strips, with the island (from 0) that each piece of each strip belongs to."""

    strips: Strips
    ruler: Ruler
    touch: Touch
    cell_counts: Array
    piece_islands: list[Array]

    @property
    def count(self) -> int:
        return len(self.cell_counts)

    def runs(self) -> Iterator[tuple[int, Runs]]:
        """Yield each strip's top row and its runs, labelled by island."""
        return self.strips.map(partial(_island_runs, self.touch), self.piece_islands)

    def all_runs(self) -> Runs:
        """Return the runs of the whole map: memory in proportion to its shores."""
        parts = [runs for _, runs in self.runs()]
        per_row = np.concatenate([[0], *(np.diff(part.row_starts) for part in parts)])
        columns = zip(*(part[1:] for part in parts), strict=True)
        return Runs(np.cumsum(per_row), *map(np.concatenate, columns))

    def labels(self) -> Any:
        """Return the map of island numbers, from 1."""
        return self.strips.assemble(partial(_label, self.touch), np.int32, self.piece_islands)

    def label_blocks(self) -> Iterator[Array]:
        return self.strips.map(partial(_label, self.touch), self.piece_islands)

    def overview(self, colours: Array, scale: int) -> Array:
        """Return a small map of each island's colour, with 0 for water and -1 for barriers.

        A pixel covers `scale` cells a side, and shows land if any of them is land.
        """
        rows, cols = self.ruler.shape
        canvas = np.zeros((-(-rows // scale), -(-cols // scale)), np.int32)
        by_piece = [colours[islands].astype(np.int32) for islands in self.piece_islands]
        for row, block in self.strips.map(partial(_shrink, self.touch, scale), by_piece):
            window = canvas[row : row + len(block)]
            np.copyto(window, block, where=(block > 0) | (window == 0))
        return canvas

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


def survey(
    strips: Strips, ruler: Ruler, touch: Touch, min_cells: int = 1, spanning: Spanning | None = None
) -> tuple[Archipelago, Links | None]:
    """Number the islands and, with `spanning`, find the straight bridges in the same pass."""
    expect(ruler.shape[0] * ruler.shape[1] / _CELLS_A_STEP)
    if min_cells > 1:
        everything, _ = survey(strips, ruler, touch)
        large = everything.cell_counts >= min_cells
        kept = [large[islands] for islands in everything.piece_islands]
        strips = strips.changed(partial(_keep_pieces, touch), kept)
    method = Survey(ruler.shape[1], touch, spanning)
    summary = strips.reduce(method.summarize, method.merge)
    confirm_guess(summary.evidence)
    piece_islands = np.split(summary.piece_islands, np.cumsum(summary.piece_counts[:-1], dtype=int))
    archipelago = Archipelago(strips, ruler, touch, summary.cell_counts, piece_islands)
    return archipelago, summary.bridging.links if summary.bridging else None


def _island_runs(touch: Touch, strip: Strip, islands: Array) -> tuple[int, Runs]:
    runs, _ = find_runs(strip, touch)
    return strip.top, runs._replace(labels=islands[runs.labels])


def _label(touch: Touch, strip: Strip, islands: Array) -> Array:
    _, runs = _island_runs(touch, strip, islands)
    return paint(runs, runs.labels + 1, strip.width)


def _keep_pieces(touch: Touch, strip: Strip, kept: Array) -> Strip:
    runs, _ = find_runs(strip, touch)
    return strip._replace(land=pack(paint(runs, kept[runs.labels], strip.width)))


def _shrink(touch: Touch, scale: int, strip: Strip, colours: Array) -> tuple[int, Array]:
    row, skipped = divmod(strip.top, scale)
    runs, _ = find_runs(strip, touch)
    block = paint(runs, colours[runs.labels], strip.width, scale, skipped)
    if len(strip.barrier):
        walls, _ = find_runs(strip._replace(land=strip.barrier), touch)
        marks = paint(walls, np.full_like(walls.labels, -1), strip.width, scale, skipped)
        block = np.where(block == 0, marks, block)
    return row, block


def _look_up(strip: Strip, cells: tuple[Array, Array]) -> Array:
    rows, cols = cells[0] - strip.top, cells[1]
    kinds: Array = LAND * ((strip.land[rows, cols >> 6] >> (cols & 63)) & 1)
    if len(strip.barrier):
        kinds += BARRIER * ((strip.barrier[rows, cols >> 6] >> (cols & 63)) & 1)
    return kinds


def barrier_cells(strip: Strip) -> Array:
    """Return a strip's barriers as a boolean block."""
    if len(strip.barrier):
        return unpack(strip.barrier, strip.width)
    return np.zeros((len(strip.land), strip.width), bool)
