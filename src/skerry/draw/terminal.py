"""Maps and groups as text."""

import unicodedata
from collections import Counter
from itertools import groupby

import numpy as np

from skerry.draw import palette
from skerry.draw.sketch import Sketch
from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array

# Water; land in the upper half, the lower half and all of a character; a barrier; bridges by
# their direction; an extra bridge; a filled cell.
UNICODE_SYMBOLS = " \u2580\u2584\u2588\u2592\u2500\u2502\u2572\u2571\u253c*\u2591"
ASCII_SYMBOLS = ".###X-|\\/+*o"
_BARRIER, _LEVEL, _UPRIGHT, _FALLING, _RISING, _CROSSING, _EXTRA, _FILLED = range(4, 12)
_MOST_SEGMENTS = 100_000


def fitting_scale(shape: tuple[int, int], lines: int, columns: int) -> int:
    """Return the cells to a pixel, at two pixels to a character if need be."""
    return max(1, -(-shape[0] // (2 * lines)), -(-shape[1] // columns))


def map_text(
    sketch: Sketch, lines: int, columns: int, symbols: str, colour: bool, own: Array | None = None
) -> str:
    """Return a map and its links as text, within so many lines and columns.

    `own` has the map's own character for each cell, which is drawn if there is room.
    """
    canvas = sketch.canvas
    if own is not None and (sketch.scale > 1 or len(canvas) > lines):
        symbols = _with_commonest(symbols, own, sketch)
        own = None
    if sketch.scale == 1 and len(canvas) <= lines:
        stretch = 2 if 2 * canvas.shape[1] <= columns and own is None else 1
        upper = lower = np.repeat(canvas, stretch, axis=1)
        per_cell = (1.0, float(stretch))
    else:
        canvas = np.pad(canvas, ((0, len(canvas) % 2), (0, 0)))
        upper = canvas[::2]
        lower = canvas[1::2]
        per_cell = (0.5 / sketch.scale, 1 / sketch.scale)
    marks = np.where(upper > 0, 1, 0) + np.where(lower > 0, 2, 0)
    marks[(marks == 0) & ((upper < 0) | (lower < 0))] = _BARRIER
    _mark_links(marks, sketch, per_cell)
    inks = np.array([0, *palette.NETWORKS_ON_TERMINALS])[np.maximum(np.maximum(upper, lower), 0)]
    inks[marks == _BARRIER] = palette.BARRIER_ON_TERMINALS
    inks[marks > _BARRIER] = palette.BRIDGE_ON_TERMINALS
    inks[marks == _EXTRA] = palette.EXTRA_BRIDGE_ON_TERMINALS
    characters = np.array(list(symbols), object)[marks]
    if own is not None:
        characters = np.where(marks > _BARRIER, characters * _columns_of(own), own)
    if not colour:
        inks[:] = 0
    drawn = [_add_inks(*line) for line in zip(characters, inks, strict=True)]
    return _indent_rows(drawn, sketch.stagger, int(per_cell[1] == 2))


def _columns_of(characters: Array) -> int:
    return 2 if unicodedata.east_asian_width(str(characters.flat[0])[:1] or " ") in "WF" else 1


def _with_commonest(symbols: str, own: Array, sketch: Sketch) -> str:
    """Return the symbols for a reduced text map.

    A reduced map in plain letters takes the commonest character of its land and its water.
    """
    if symbols != ASCII_SYMBOLS or _columns_of(own) > 1:
        return symbols
    corners = own[:: sketch.scale, :: sketch.scale]
    water = Counter(corners[sketch.canvas == 0].tolist()).most_common(1)
    on_land = Counter(corners[sketch.canvas > 0].tolist())
    land = [each for each, _ in on_land.most_common(2) if each != water[0][0]] if water else []
    return water[0][0][0] + 3 * land[0][0] + symbols[_BARRIER:] if land else symbols


def _mark_links(marks: Array, sketch: Sketch, per_cell: tuple[float, float]) -> None:
    drawn = np.zeros_like(marks)
    if sketch.filled is not None:
        for across in (0.25, 0.75):
            drawn[tuple(((sketch.filled + np.array([0.5, across])) * per_cell).astype(int).T)] = (
                _FILLED
            )
    else:
        segments, indices = (each[-_MOST_SEGMENTS:] for each in sketch.unwrapped_segments())
        segments = (segments + 0.5) * per_cell
        extras = np.zeros_like(marks)
        is_extra = (
            np.zeros(len(indices), bool) if sketch.is_extra is None else sketch.is_extra[indices]
        )
        _mark_bridges(drawn, segments[~is_extra])
        _mark_bridges(extras, segments[is_extra])
        drawn[(drawn == 0) & (extras > 0)] = _EXTRA
    np.copyto(marks, drawn, where=marks == 0)  # No island is hidden.


def _mark_bridges(marks: Array, segments: Array) -> None:
    starts = segments[:, 0]
    spans = segments[:, 1] - segments[:, 0]
    down, east = np.abs(spans).T
    kinds = np.where(spans.prod(axis=1) > 0, _FALLING, _RISING)
    kinds[5 * down <= east] = _LEVEL
    kinds[down >= 1.2 * east] = _UPRIGHT
    samples = np.maximum(down, east).astype(int) + 2
    owners = np.repeat(np.arange(len(segments)), samples)
    along = (np.arange(len(owners)) - (np.cumsum(samples) - samples)[owners]) / (samples - 1)[
        owners
    ]
    rows, cols = np.floor(starts[owners] + spans[owners] * along[:, None]).astype(int).T
    shown = (cols >= 0) & (cols < marks.shape[1])
    drawn = np.zeros((_CROSSING, *marks.shape), bool)
    drawn[kinds[owners][shown], rows[shown], cols[shown]] = True
    marks[:] = np.where(drawn[_LEVEL] & drawn[_UPRIGHT], _CROSSING, drawn.argmax(axis=0))


def _add_inks(characters: Array, inks: Array) -> str:
    parts = []
    for ink, pairs in groupby(
        zip(inks.tolist(), characters.tolist(), strict=True), lambda pair: pair[0]
    ):
        text = "".join(character for _, character in pairs)
        parts.append(f"\x1b[38;5;{ink}m{text}\x1b[0m" if ink else text)
    return "".join(parts).rstrip()


def partition_text(labels: Array, stagger: Stagger | None) -> str:
    """Return each cell's part, and a dot for a cell that is in none."""
    width = len(str(labels.max()))
    lines = [" ".join(str(part or ".").rjust(width) for part in row) for row in labels.tolist()]
    return _indent_rows(lines, stagger, (width + 1) // 2)


def _indent_rows(lines: list[str], stagger: Stagger | None, spaces: int) -> str:
    """Join rows of cells, with the shifted ones further to the right."""
    parity = stagger.indented_rows if stagger else -1
    return "\n".join(" " * spaces + x if row % 2 == parity else x for row, x in enumerate(lines))
