"""Groups as text: their cells by class, among dots."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.formatting import printable
from skerry.model.stagger import Stagger
from skerry.model.values import canonical
from skerry.runtime.arrays import Array, Int32Matrix, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry

_WHOLE_MAP_SIDE = 24
_SPACE, _DOT, _NEWLINE = b" .\n"


class _Pictures(NamedTuple):
    offsets: Int64s
    cells: Annotated[Int64s, "members"]
    names: Annotated[Int64s, "members"]  # Each one's row in `letters`.
    letters: Int32Matrix  # Code points, aligned to the right.
    windows: Annotated[Int64Matrix, "groups", 4]
    widths: Annotated[Int64s, "groups"]  # Of a cell.


def _windows(offsets: Array, cells: Array, shape: Sequence[int]) -> Array:
    """Return the top, left, bottom and right: all of a small map, or a group's surroundings."""
    if max(shape) <= _WHOLE_MAP_SIDE:
        return np.tile([0, 0, *shape], (len(offsets) - 1, 1))
    places = np.stack(np.divmod(cells, shape[1]), axis=1)
    low = np.minimum.reduceat(places, offsets[:-1])
    high = np.maximum.reduceat(places, offsets[:-1])
    return np.concatenate([np.maximum(low - 1, 0), np.minimum(high + 2, shape)], axis=1)


def window_around(group: Sequence[tuple[int, int]], shape: Sequence[int]) -> tuple[slice, slice]:
    top, left, bottom, right = _windows(
        np.array([0, len(group)]), np.dot(group, (shape[1], 1)), shape
    )[0].tolist()
    return slice(top, bottom), slice(left, right)


def _cell_text(value: object) -> str:
    name = printable(canonical(value)).strip()
    return "#" if name in ("", ".") else name


def groups_text(classes: Array, offsets: Array, cells: Array, stagger: Stagger | None) -> str:
    """Return the pictures of some groups, which are flat cells in order, between blank lines."""
    if classes.size > len(cells):
        held, names = np.unique(classes.flat[cells], return_inverse=True)
    else:
        held, kinds = np.unique(classes.ravel(), return_inverse=True)
        names = kinds[cells]
    shown = list(map(_cell_text, held.tolist()))
    lengths = np.array(list(map(len, shown)))
    letters = np.array([each.rjust(lengths.max()) for each in shown]).view(np.int32)
    windows = _windows(offsets, cells, classes.shape)
    widths = np.maximum.reduceat(lengths[names], offsets[:-1])
    pictures = _Pictures(offsets, cells, names, letters.reshape(len(shown), -1), windows, widths)
    sides = windows[:, 2:] - windows[:, :2]
    text = np.empty((sides[:, 0] * (sides[:, 1] + 1) * (widths + 1)).sum(), np.int32)
    count = _draw(pictures, classes.shape[1], stagger.indented_rows if stagger else -1, text)
    drawn = str(text[: count - 2].data, "utf-32-le")
    is_whole = (sides == classes.shape).all(axis=1)
    if is_whole.all():
        return drawn
    parts = zip(drawn.split("\n\n"), is_whole.tolist(), *windows.T[:2].tolist(), strict=True)
    return "\n\n".join(
        part if whole else f"from row {top}, column {left}:\n{part}"
        for part, whole, top, left in parts
    )


@entry("text")
def _draw(pictures: _Pictures, cols: int, indented: int, text: Int32s) -> int:
    count = 0
    longest = pictures.letters.shape[1]
    for group in range(len(pictures.widths)):
        member = pictures.offsets[group]
        width = pictures.widths[group]
        for row in range(pictures.windows[group, 0], pictures.windows[group, 2]):
            if row & 1 == indented:
                for _ in range((width + 1) // 2):
                    text[count] = _SPACE
                    count += 1
            left = pictures.windows[group, 1]
            right = pictures.windows[group, 3]
            line = text[count : count + (right - left) * (width + 1)]
            for place in range(len(line)):
                line[place] = _SPACE
            for col in range(right - left):
                line[np.uint64(col * (width + 1) + width - 1)] = _DOT
            while (
                member < pictures.offsets[group + 1] and pictures.cells[member] < row * cols + right
            ):
                first = (pictures.cells[member] - row * cols - left) * (width + 1)
                for place in range(width):
                    line[first + place] = pictures.letters[
                        pictures.names[member], longest - width + place
                    ]
                member += 1
            count += len(line)
            line[-1] = _NEWLINE
        text[count] = _NEWLINE
        count += 1
    return count
