"""The map with its bridges filled in, a strip at a time.

A wide bridge is the track of a square brush. It grows up and down from its path, then sideways, and
stops at barriers. So every carved cell is joined to the path. Each is written a bounded number of
times, whatever the width.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.bridges.engine.brush import Brush, extent, steps_inland
from skerry.graph.paths import Paths
from skerry.labeling.labeling import BARRIER, LAND, WATER, Labeling, barrier_cells
from skerry.labeling.runs import Strip, is_set, unpack
from skerry.runtime.arrays import Array, ByteMatrix, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, lowest_bit


class ColumnSpans(NamedTuple):
    """Span i is column `cols[i]`, from row `tops[i]` to just before `bottoms[i]`."""

    cols: Annotated[Int64s, "spans"]
    tops: Annotated[Int64s, "spans"]
    bottoms: Annotated[Int64s, "spans"]


def carving(
    labeling: Labeling, paths: Paths, width: int
) -> tuple[Callable[[Strip, Any], Array], list[Any]]:
    """Return the task that carves a strip, and each strip's cells or spans for it."""
    cells = paths.cells
    if labeling.metric.stagger:
        cells = _with_rings(labeling, cells, width // 2)
        width = 1
    elif not labeling.neighbourhood.diagonal or width > 1:
        cells = np.concatenate([cells, _corner_cells(labeling, paths)])
    rows, cols = np.divmod(cells, labeling.metric.shape[1])
    if width == 1:
        return _carve_cells, [(rows[share], cols[share]) for share in labeling.by_strip(rows)]
    shape = labeling.metric.shape
    wrap = labeling.neighbourhood.wrap
    brush = Brush(min(width, 2 * max(shape)), *shape, labeling.border, wrap)
    in_water = labeling.look_up(rows, cols) == WATER
    inland = steps_inland(labeling, _shore_cells(labeling, paths), brush)
    rows, cols = np.divmod(np.concatenate([cells[in_water], inland]), shape[1])
    above, below = _barriers_above_and_below(labeling, rows, cols)
    tops, bottoms = np.array([extent(brush, row, shape[0], False) for row in range(shape[0])]).T
    spans = ColumnSpans(cols, np.maximum(tops[rows], above + 1), np.minimum(bottoms[rows], below))
    return partial(_carve_spans, brush), _cut_at_strips(labeling, _merge_spans(spans))


def _with_rings(labeling: Labeling, cells: Array, count: int) -> Array:
    """Add so many rings of neighbours around the water cells of paths on a staggered map."""
    if not count:
        return cells
    assert labeling.metric.stagger is not None
    a, b, _ = labeling.metric.stagger.neighbours(labeling.metric.shape)
    is_open = ~labeling.barriers().ravel()
    is_carved = np.zeros(len(is_open), bool)
    is_carved[cells] = np.ravel(labeling.labels())[cells] == 0
    for _ in range(min(count, len(is_open))):
        ring = np.append(a[is_carved[b]], b[is_carved[a]])
        ring = ring[is_open[ring] & ~is_carved[ring]]
        if not len(ring):
            break
        is_carved[ring] = True
    return np.flatnonzero(is_carved)


def _shore_cells(labeling: Labeling, paths: Paths) -> Array:
    """Return the land cells from which a path steps into water, or across a corner of it."""
    width = labeling.metric.shape[1]
    ends = np.stack(paths.steps()[:2])
    cells = np.concatenate([ends, ends // width * width + ends[::-1] % width])
    is_land = (labeling.look_up(*np.divmod(cells.ravel(), width)) == LAND).reshape(cells.shape)
    return np.unique(ends[is_land[:2] & (~is_land[1::-1] | ~is_land[2:].any(axis=0))])


def _corner_cells(labeling: Labeling, paths: Paths) -> Array:
    """Return one more cell for each diagonal step: land if there is some, and never a barrier.

    With `adjacency=4`, cells that touch at a corner are not joined without it.
    """
    width = labeling.metric.shape[1]
    before, after, _ = paths.steps()
    diagonal = (before // width != after // width) & (before % width != after % width)
    ends = np.stack([before[diagonal], after[diagonal]])
    sides: Array = ends // width * width + ends[::-1] % width
    if not sides.size:
        return sides.ravel()
    kinds = labeling.look_up(*np.divmod(sides.ravel(), width)).reshape(sides.shape)
    corners = np.where((kinds[0] == BARRIER) | (kinds[1] == LAND), sides[1], sides[0])
    passable: Array = corners[(kinds != BARRIER).any(axis=0)]
    return passable


def _barriers_above_and_below(labeling: Labeling, rows: Array, cols: Array) -> tuple[Array, Array]:
    """Return the row of the nearest barrier above and below each cell. The map's edges count."""
    height, width = labeling.metric.shape
    shares = labeling.by_strip(rows)
    cells = [(rows[share], cols[share]) for share in shares]
    found = list(labeling.strips.map(partial(_barriers_in_strip, height), cells))
    above, below = np.empty((2, len(rows)), np.int64)
    for nearest, side, nearer, edge in ((above, 0, np.maximum, -1), (below, 1, np.minimum, height)):
        passed = np.full(width, edge)
        for share, in_strip in list(zip(shares, found, strict=True))[:: 1 - 2 * side]:
            nearest[share] = passed[cols[share]]
            if in_strip:
                for_cells, for_columns = in_strip[side]
                nearest[share] = nearer(nearest[share], for_cells)
                passed = nearer(passed, for_columns)
    return above, below


def _barriers_in_strip(
    height: int, strip: Strip, cells: tuple[Array, Array]
) -> list[tuple[Array, Array]]:
    """Looking up, then down: return the nearest barrier's row from each cell and from outside."""
    if not len(strip.barrier):
        return []
    is_barrier = barrier_cells(strip)
    places = (cells[0] - strip.top, cells[1])
    numbers = np.arange(strip.top, strip.top + len(is_barrier), dtype=np.int32)[:, None]
    above = np.maximum.accumulate(np.where(is_barrier, numbers, -1))
    below = np.minimum.accumulate(np.where(is_barrier, numbers, height)[::-1])[::-1]
    return [(above[places], above[-1].copy()), (below[places], below[0].copy())]


def _merge_spans(column_spans: ColumnSpans) -> ColumnSpans:
    """Join the spans that overlap."""
    cols, tops, bottoms = column_spans
    order = np.lexsort((tops, cols))
    stride = bottoms.max(initial=0) + 1
    starts = (cols * stride + tops)[order]
    stops = np.maximum.accumulate((cols * stride + bottoms)[order])
    is_first = np.append(True, starts[1:] > stops[:-1])[: len(starts)]
    cols, tops = np.divmod(starts[is_first], stride)
    return ColumnSpans(cols, tops, stops[np.roll(is_first, -1)] % stride)


def _cut_at_strips(labeling: Labeling, column_spans: ColumnSpans) -> list[ColumnSpans]:
    cols, tops, bottoms = column_spans
    shares = []
    for top, bottom in labeling.strips.bounds:
        inside = np.flatnonzero((tops < bottom) & (bottoms > top))
        ends = (np.clip(rows[inside], top, bottom) - top for rows in (tops, bottoms))
        shares.append(ColumnSpans(cols[inside], *ends))
    return shares


def _carve_cells(strip: Strip, cells: tuple[Array, Array]) -> Array:
    carved = unpack(strip.land, strip.width)
    carved[cells[0] - strip.top, cells[1]] = True
    return carved


def _carve_spans(brush: Brush, strip: Strip, column_spans: ColumnSpans) -> Array:
    carved = unpack(strip.land, strip.width)
    marks = np.zeros_like(strip.land)
    _mark_spans(column_spans, marks)
    _widen_rows(marks, strip.barrier, brush, carved.view(np.uint8))
    return carved


@entry("marks")
def _mark_spans(column_spans: ColumnSpans, marks: Int64Matrix) -> None:
    for index in range(len(column_spans.cols)):
        col = column_spans.cols[index]
        for row in range(column_spans.tops[index], column_spans.bottoms[index]):
            marks[row, col >> 6] |= bit(col & 63)


@kernel
def _fill(line: Array, barrier: Array, row: int, start: int, stop: int, direction: int) -> int:
    """Fill a row's cells from `start` towards `stop`, and return where a barrier or `stop` is."""
    col = start
    while (stop - col) * direction > 0 and not (
        len(barrier) and is_set(barrier, row, col % len(line))
    ):
        line[col % len(line)] = 1
        col += direction
    return col


@entry("carved")
def _widen_rows(
    marks: Int64Matrix,
    barrier: Int64Matrix,
    brush: Brush,
    carved: ByteMatrix,
) -> None:
    """Fill west and east of each marked cell, but not what an earlier mark has filled."""
    width = carved.shape[1]
    # Columns outside the map stand for those across the seam.
    overhang = width if brush.wrap else 0
    for row in range(len(marks)):
        filled_to = -overhang
        for index in range(marks.shape[1]):
            word = marks[row, index]
            while word:
                col = 64 * index + lowest_bit(word)
                word &= word - 1
                start, stop = extent(brush, col, width, brush.wrap)
                _fill(carved[row], barrier, row, col, max(start, filled_to) - 1, -1)
                stop = min(stop, width + overhang)
                filled_to = _fill(carved[row], barrier, row, max(col, filled_to), stop, 1)
