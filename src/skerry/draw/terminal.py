"""Maps and groups as text."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from skerry.draw import palette
from skerry.draw.sketch import Sketch
from skerry.formatting import printable
from skerry.model.values import canonical
from skerry.runtime.arrays import Array

# Water; land in the upper half, the lower half and all of a character; a barrier; then bridges.
UNICODE_SYMBOLS = " \u2580\u2584\u2588\u2592\u2500\u2502\u2572\u2571\u253c"
ASCII_SYMBOLS = ".###X-|\\/+"
_BARRIER, _LEVEL, _UPRIGHT, _FALLING, _RISING, _CROSSING = range(4, 10)
_MOST_SEGMENTS = 100_000
_WHOLE_MAP_SIDE = 24


def fitting_scale(shape: tuple[int, int], lines: int, columns: int) -> int:
    """Return the cells to a pixel, at two pixels to a character if need be."""
    return max(1, -(-shape[0] // (2 * lines)), -(-shape[1] // columns))


def map_text(sketch: Sketch, lines: int, columns: int, symbols: str, colour: bool) -> str:
    canvas = sketch.canvas
    if sketch.scale == 1 and len(canvas) <= lines:
        stretch = 2 if 2 * canvas.shape[1] <= columns else 1
        upper = lower = np.repeat(canvas, stretch, axis=1)
        per_cell = (1.0, float(stretch))
    else:
        canvas = np.pad(canvas, ((0, len(canvas) % 2), (0, 0)))
        upper, lower = canvas[::2], canvas[1::2]
        per_cell = (0.5 / sketch.scale, 1 / sketch.scale)
    marks = (upper > 0) + 2 * (lower > 0)
    marks[(marks == 0) & ((upper < 0) | (lower < 0))] = _BARRIER
    _mark_bridges(marks, (sketch.unwrapped_segments()[0][-_MOST_SEGMENTS:] + 0.5) * per_cell)
    inks = np.array([0, *palette.NETWORKS_ON_TERMINALS])[np.maximum(np.maximum(upper, lower), 0)]
    inks[marks == _BARRIER] = palette.BARRIER_ON_TERMINALS
    inks[marks > _BARRIER] = palette.BRIDGE_ON_TERMINALS
    return "\n".join(_inked(*line, symbols) for line in zip(marks, inks * colour, strict=True))


def _mark_bridges(marks: Array, segments: Array) -> None:
    """Draw over water only, so that no island is hidden."""
    starts, spans = segments[:, 0], segments[:, 1] - segments[:, 0]
    down, east = np.abs(spans).T
    kinds = np.where(spans.prod(axis=1) > 0, _FALLING, _RISING)
    kinds[5 * down <= east], kinds[down >= 1.2 * east] = _LEVEL, _UPRIGHT
    samples = np.maximum(down, east).astype(int) + 2
    owners = np.repeat(np.arange(len(segments)), samples)
    along = (np.arange(len(owners)) - (np.cumsum(samples) - samples)[owners]) / (samples - 1)[
        owners
    ]
    rows, cols = np.floor(starts[owners] + spans[owners] * along[:, None]).astype(int).T
    shown = (cols >= 0) & (cols < marks.shape[1])
    drawn = np.zeros((_CROSSING, *marks.shape), bool)
    drawn[kinds[owners][shown], rows[shown], cols[shown]] = True
    lines = np.where(drawn[_LEVEL] & drawn[_UPRIGHT], _CROSSING, drawn.argmax(axis=0))
    np.copyto(marks, lines, where=marks == 0)


def _inked(marks: Array, inks: Array, symbols: str) -> str:
    parts = []
    for ink, pairs in groupby(
        zip(inks.tolist(), marks.tolist(), strict=True), lambda pair: pair[0]
    ):
        text = "".join(symbols[mark] for _, mark in pairs)
        parts.append(f"\x1b[38;5;{ink}m{text}\x1b[0m" if ink else text)
    return "".join(parts).rstrip()


def window_around(group: Sequence[tuple[int, int]], shape: Sequence[int]) -> tuple[slice, slice]:
    """Return all of a small map, or a group's surroundings on a large one."""
    rows, cols = (
        slice(0, side)
        if max(shape) <= _WHOLE_MAP_SIDE
        else slice(max(min(places) - 1, 0), min(max(places) + 2, side))
        for places, side in zip(zip(*group, strict=True), shape, strict=True)
    )
    return rows, cols


@lru_cache(1024)
def _shown(value: object) -> str:
    name = printable(canonical(value)).strip()
    return "#" if name in ("", ".") else name


def group_text(classes: Array, group: Sequence[tuple[int, int]], hexagons: bool) -> str:
    """Return a group's cells by their classes, among dots."""
    rows, cols = window_around(group, classes.shape)
    names = {cell: _shown(classes.item(cell)) for cell in group}
    width = max(map(len, names.values()))
    picture = [[".".rjust(width)] * (cols.stop - cols.start) for _ in range(rows.start, rows.stop)]
    for (row, col), name in names.items():
        picture[row - rows.start][col - cols.start] = name.rjust(width)
    lines = [
        " " * ((width + 1) // 2 * (row % 2) * hexagons) + " ".join(cells)
        for row, cells in enumerate(picture, rows.start)
    ]
    if (rows.stop - rows.start, cols.stop - cols.start) != classes.shape:
        lines.insert(0, f"from row {rows.start}, column {cols.start}:")
    return "\n".join(lines)


def partition_text(labels: Array, hexagons: bool) -> str:
    """Return each cell's part, and a dot for a cell that is in none."""
    width = len(str(labels.max()))
    return "\n".join(
        " " * ((width + 1) // 2 * (row % 2) * hexagons)
        + " ".join(str(part or ".").rjust(width) for part in parts)
        for row, parts in enumerate(labels.tolist())
    )


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """Return a table with each column aligned to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)
